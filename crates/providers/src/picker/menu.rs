//! Reads the picker as it stands.

use lastword_core::model::{AvailableModels, Choice};
use lastword_ports::browser::{Handle, Part};
use scraper::ElementRef;

use super::Axis;
use super::model_choice::Target;
use super::slider::Slider;
use crate::dom::{self, Css};
use crate::read::{Page, button, handle, is_hidden};
use crate::rules::PickerRules;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Row {
    pub label: String,
    /// A version that the row shows beside its label.
    badge: Option<String>,
    pub axis: Axis,
    /// Which menu it is in.
    menu: usize,
    pub selected: bool,
    pub locked: bool,
    pub capped: bool,
    /// It is in the view that is showing.
    pub usable: bool,
    pub handle: Handle,
}

/// A row that leads to more rows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Door {
    pub name: String,
    /// The model that it names, if it does.
    model: Option<String>,
    effort: Option<String>,
    pub handle: Handle,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Menu {
    /// The button, its text, and whether it says that its menu is open.
    pub(super) button: Option<(Handle, String, bool)>,
    pub(super) open: bool,
    pub(super) rows: Vec<Row>,
    /// Those that can be used and are shut.
    pub(super) doors: Vec<Door>,
    pub(super) slider: Option<Slider>,
    /// The text of a tooltip that is showing.
    pub(super) tooltip: Option<String>,
}

const TOOLTIP: &str = "[role=tooltip]";

/// What the page script must copy besides the usual parts.
pub(crate) fn parts(rules: &PickerRules) -> [Part; 2] {
    [rules.menu.as_str(), TOOLTIP].map(|css| Part {
        css: css.to_owned(),
        words: Vec::new(),
        bare: false,
        rowless: false,
    })
}

/// The texts of an element that a person reads as separate: a name, then a badge or a blurb.
fn pieces(element: ElementRef) -> Vec<String> {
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

fn trigger<'a>(page: &Page<'a>) -> Option<ElementRef<'a>> {
    page.rules.picker.buttons.values().find_map(|css| page.around.visible(css).last())
}

pub(crate) fn button_text(page: &Page) -> Option<String> {
    trigger(page).map(|trigger| pieces(trigger).join(" ")).filter(|text| !text.is_empty())
}

pub(super) fn marked(element: ElementRef, css: &Css) -> bool {
    element.descendent_elements().any(|each| css.matches(each))
}

pub(super) fn is_usable(element: ElementRef) -> bool {
    let mut upwards = std::iter::once(element).chain(element.ancestors().filter_map(ElementRef::wrap));
    !upwards.any(|each| is_hidden(each) || dom::attr(each, "inert").is_some())
}

impl Menu {
    pub fn first_text(row: ElementRef) -> Option<String> {
        pieces(row).into_iter().next()
    }

    pub fn read(page: &Page) -> Self {
        let (rules, trigger) = (&page.rules.picker, trigger(page));
        let all: Vec<ElementRef> = page.around.visible(&rules.menu).collect();
        // A menu that says whose it is must be the button's, or a submenu of one that is.
        let is_ours = |menu: &&ElementRef| {
            let owners = trigger.iter().chain(&all).flat_map(|root| root.descendent_elements());
            let mut ids = owners.filter_map(|owner| dom::attr(owner, "id"));
            trigger.is_none_or(|trigger| dom::attr(trigger, "id").is_none())
                || dom::attr(**menu, "aria-labelledby").is_none_or(|owner| ids.any(|id| id == owner))
        };
        let menus: Vec<ElementRef> = all.iter().filter(is_ours).copied().collect();
        let text = button_text(page).unwrap_or_default();
        let mut found = Self {
            button: trigger
                .map(button)
                .map(|it| (handle(it), text.clone(), dom::attr(it, "aria-expanded") == Some("true"))),
            open: !menus.is_empty(),
            tooltip: TOOLTIP.parse().ok().and_then(|css| page.around.visible(&css).map(dom::text).next()),
            ..Self::default()
        };
        for (number, menu) in menus.iter().enumerate() {
            let own = dom::descend(*menu, |inner| !menus.contains(&inner)).filter_map(ElementRef::wrap);
            own.for_each(|element| found.take_in(rules, element, number, *menu));
        }
        if rules.button_decides {
            found.rows.iter_mut().for_each(|row| row.selected = rules.key(&row.label) == rules.key(&text));
        }
        found
    }

    fn take_in(&mut self, rules: &PickerRules, element: ElementRef, menu: usize, root: ElementRef) {
        if let Some(slider) = rules.slider.as_ref().filter(|slider| slider.control.matches(element)) {
            self.slider = self.slider.take().or_else(|| Slider::read(rules, slider, element, root));
        } else if rules.doors.values().any(|door| door.fits(element, &|_| false)) {
            let texts = pieces(element);
            let name =
                dom::attr(element, "aria-label").map(str::to_owned).or(texts.first().cloned()).unwrap_or_default();
            let effort = texts.iter().find(|text| rules.effort_labelled(text).is_some()).cloned();
            let model = texts.into_iter().find(|text| text.contains(char::is_numeric));
            if is_usable(element) && dom::attr(element, "aria-expanded") != Some("true") {
                self.doors.push(Door { name, model, effort, handle: handle(element) });
            }
        } else if rules.rows.matches(element) {
            let texts = pieces(element);
            let named = rules.label.as_ref().and_then(|css| css.select(element).next()).map(dom::text);
            let Some(label) = named.or(texts.first().cloned()) else { return };
            if rules.not_choices.iter().any(|word| rules.key(word) == rules.key(&label)) {
                return;
            }
            let is_model = rules
                .model_rows
                .as_ref()
                .map_or_else(|| rules.effort_labelled(&label).is_none(), |css| css.matches(element));
            self.rows.push(Row {
                badge: texts
                    .into_iter()
                    .nth(1)
                    .filter(|text| rules.key(text).chars().all(|c| c.is_numeric() || c == '.')),
                axis: if is_model { Axis::Model } else { Axis::Effort },
                selected: marked(element, &rules.selected),
                locked: marked(element, &rules.locked),
                capped: rules.capped.as_ref().is_some_and(|css| marked(element, css)),
                usable: is_usable(element),
                handle: handle(element),
                label,
                menu,
            });
        }
    }

    /// A menu that fades out stays on the page for a moment, inert, and no longer follows the choice.
    pub(super) fn is_closing(&self) -> bool {
        let has_only_rows = !self.rows.is_empty() && self.doors.is_empty() && self.slider.is_none();
        has_only_rows && self.rows.iter().all(|row| !row.usable)
    }

    /// The row that satisfies `target` best.
    pub(super) fn best(&self, rules: &PickerRules, target: &Target) -> Option<&Row> {
        let is_legacy =
            |row: &Row| row.badge.as_ref().is_some_and(|badge| rules.is_legacy(&format!("{badge} {}", row.label)));
        let rows = self
            .rows
            .iter()
            .filter(|row| target.axis.is_none_or(|axis| axis == row.axis) && !(target.by_alias && is_legacy(row)));
        let ranked = rows.filter_map(|row| {
            let closed = row.locked || row.capped;
            Some((
                (
                    target.any && (closed || !row.selected),
                    target.any && closed,
                    target.rank(rules, &row.label)?,
                    !row.selected,
                ),
                row,
            ))
        });
        ranked.min_by_key(|(rank, _)| *rank).map(|(_, row)| row)
    }

    /// Two rows that are both selected prove neither.
    pub(super) fn is_selected(&self, row: &Row) -> bool {
        row.selected
            && self
                .rows
                .iter()
                .filter(|other| other.selected && (other.axis, other.menu) == (row.axis, row.menu))
                .count()
                == 1
    }

    pub(super) fn current(&self, axis: Axis) -> Option<String> {
        let row = self.rows.iter().find(|row| row.axis == axis && row.selected).map(|row| row.label.clone());
        row.or_else(|| match axis {
            Axis::Model => self.doors.iter().find_map(|door| door.model.clone()),
            Axis::Effort => self.slider.as_ref().map(|slider| slider.label.clone()),
        })
    }

    /// The label that is selected on an axis, if this reading leaves no doubt of it.
    pub(super) fn selected(&self, axis: Axis) -> Option<String> {
        if let Some(slider) = self.slider.as_ref().filter(|slider| axis == Axis::Effort && slider.settled) {
            return Some(slider.label.clone());
        }
        if self.rows.iter().any(|row| row.axis == axis && row.selected) {
            return self.rows.iter().find(|row| row.axis == axis && self.is_selected(row)).map(|row| row.label.clone());
        }
        // A door that names both has a text that is no row's label.
        self.doors.iter().find_map(|door| match (axis, &door.model, &door.effort) {
            (Axis::Model, Some(label), None) | (Axis::Effort, None, Some(label)) => Some(label.clone()),
            _ => None,
        })
    }

    /// Adds what this reading shows to `offer`. Of a slider it shows only the current stop.
    pub fn add_to(&self, offer: &mut AvailableModels) {
        let stop = self.slider.iter().map(|slider| (Axis::Effort, &slider.label, true, !slider.is_locked(slider.at)));
        for (axis, label, selected, available) in
            stop.chain(self.rows.iter().map(|row| (row.axis, &row.label, row.selected, !row.locked && !row.capped)))
        {
            let list = if axis == Axis::Model { &mut offer.models } else { &mut offer.efforts };
            if !list.iter().any(|known| known.label == *label) {
                list.push(Choice { label: label.clone(), selected, available });
            }
        }
    }
}
