//! What an element means to a reader of chat pages: whether it shows, what it says, and what takes its click.

use lastword_markdown::dom::{self, Css};
use lastword_ports::browser::{HANDLE_ATTRIBUTE, Handle};
use scraper::ElementRef;

/// Besides what hides an element outright, pages fold notices away by clipping them to no height.
pub(crate) fn is_hidden(element: ElementRef) -> bool {
    dom::hides(element)
        || (dom::style(element, "height") == Some("0px") && dom::style(element, "overflow") == Some("hidden"))
}

/// Whether it is in the view that is showing.
pub(crate) fn is_usable(element: ElementRef) -> bool {
    !dom::upwards(element).any(|each| is_hidden(each) || dom::attr(each, "inert").is_some())
}

pub(crate) fn handle(element: ElementRef) -> Handle {
    Handle(dom::attr(element, HANDLE_ATTRIBUTE).unwrap_or_default().to_owned())
}

/// Some sites put the state on a host element around the button.
pub(crate) fn is_disabled(element: ElementRef) -> bool {
    std::iter::once(element).chain(element.parent().and_then(ElementRef::wrap)).any(|each| {
        let set = |name| dom::attr(each, name).is_some_and(|value| value != "false");
        ["disabled", "aria-disabled", "data-disabled", "data-trigger-disabled"].into_iter().any(set)
    })
}

fn nearby(element: ElementRef<'_>) -> impl Iterator<Item = ElementRef<'_>> {
    element.descendent_elements().chain(dom::ancestors(element))
}

/// The button that a signal's element is, holds or sits in.
pub(crate) fn button(element: ElementRef) -> ElementRef {
    nearby(element).find(|each| each.value().name() == "button").unwrap_or(element)
}

/// What takes the click for an element: itself, a control in it, or the control that it is in.
pub(crate) fn click_target(element: ElementRef) -> Handle {
    nearby(element).find(|each| dom::attr(*each, HANDLE_ATTRIBUTE).is_some()).map(handle).unwrap_or_default()
}

/// Each text and label under `root` and outside what is `closed`. Any of them may hold a file's name.
pub(super) fn labels(root: ElementRef, closed: impl Fn(ElementRef) -> bool) -> Vec<String> {
    let nodes = std::iter::once(*root).chain(dom::descend(root, |inner| !closed(inner)));
    let words = nodes.flat_map(|node| {
        let named =
            ["aria-label", "title", "alt"].into_iter().filter_map(move |name| dom::attr(ElementRef::wrap(node)?, name));
        node.value().as_text().map(|text| &**text).into_iter().chain(named)
    });
    words.map(dom::fold).filter(|label| !label.is_empty()).collect()
}

/// The texts of an element that a person reads as separate: a name, then a badge or a blurb.
pub(crate) fn separate_texts(element: ElementRef) -> Vec<String> {
    let shown = |inner: ElementRef| {
        dom::attr(inner, "aria-hidden") != Some("true")
            && inner.value().name() != "mat-icon"
            && !inner.value().classes().any(|class| class == "sr-only")
    };
    let holders = std::iter::once(element)
        .chain(dom::descend(element, shown).filter_map(ElementRef::wrap).filter(|inner| shown(*inner)));
    let own = |holder: ElementRef| {
        dom::fold(&holder.children().filter_map(|node| node.value().as_text()).map(|text| &**text).collect::<String>())
    };
    holders.map(own).filter(|text| !text.is_empty()).collect()
}

/// The outermost visible matches in `root` or at it, looked for everywhere but in what is `closed`.
pub(crate) fn outermost<'a>(
    root: ElementRef<'a>,
    css: &Css,
    closed: impl Fn(ElementRef) -> bool,
) -> Vec<ElementRef<'a>> {
    let (mut found, mut waiting) = (Vec::new(), vec![root]);
    while let Some(element) = waiting.pop() {
        if is_hidden(element) || closed(element) {
            continue;
        }
        if css.matches(element) {
            found.push(element);
        } else {
            waiting.extend(element.children().rev().filter_map(ElementRef::wrap));
        }
    }
    found
}

/// The outermost visible matches in each of the roots or at it.
pub(crate) fn visible_in<'a>(roots: &[ElementRef<'a>], css: &Css) -> Vec<ElementRef<'a>> {
    roots.iter().flat_map(|root| outermost(*root, css, |_| false)).collect()
}

/// The first match in `root` or at it, hidden or not.
pub(crate) fn first_match<'a>(root: ElementRef<'a>, css: &Css) -> Option<ElementRef<'a>> {
    root.descendent_elements().find(|element| css.matches(*element))
}
