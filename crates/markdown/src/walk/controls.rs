//! Reads buttons and form fields. What one shows is part of the answer, unless a rule names it as a control.

use scraper::ElementRef;

use super::{Walker, any};
use crate::dom;
use crate::fields::{self, is_of_type};

impl Walker<'_> {
    pub(super) fn control(&mut self, element: ElementRef) {
        let is = |kind: &str| is_of_type(element, kind) || dom::attr(element, "role") == Some(kind);
        // Side by side, controls are set apart by their margins.
        if element.prev_sibling().and_then(ElementRef::wrap).is_some_and(dom::is_button) {
            self.flow.space();
        }
        if is("checkbox") || is("radio") {
            self.tick_box(element);
        }
        if !dom::is_button(element) {
            self.field(element);
        } else if self.markup.is_control(element) {
            self.pictures(element);
        } else {
            self.children(element);
        }
    }

    fn tick_box(&mut self, element: ElementRef) {
        let ticked = dom::attr(element, "aria-checked") == Some("true") || dom::attr(element, "checked").is_some();
        match &mut self.item {
            Some(item) if item.start == self.flow.written() => _ = item.task.get_or_insert(ticked),
            _ => self.flow.text(if ticked { "[x] " } else { "[ ] " }),
        }
    }

    fn field(&mut self, field: ElementRef) {
        if let Some(text) = fields::text(field) {
            self.flow.space();
            self.lines(&text);
            self.flow.space();
        }
    }

    /// Reads only the text fields of a part that is left out. The subject of a letter stands among its buttons.
    pub(super) fn text_fields(&mut self, part: ElementRef) {
        let inside = dom::descend(part, |inner| !dom::hides(inner)).filter_map(ElementRef::wrap);
        let is_field = |inner: &ElementRef| matches!(inner.value().name(), "input" | "textarea") && !dom::hides(*inner);
        for field in std::iter::once(part).chain(inside).filter(is_field) {
            let before = self.flow.enter_block();
            self.field(field);
            self.flow.leave_block(before);
        }
    }

    /// A picture is often a button that enlarges it.
    fn pictures(&mut self, control: ElementRef) {
        for child in control.child_elements() {
            if !dom::hides(child) && !self.widget(child) && !any(&self.markup.omit, child) {
                if child.value().name() == "img" { self.image(child) } else { self.pictures(child) }
            }
        }
    }
}
