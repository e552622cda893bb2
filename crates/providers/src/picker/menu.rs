//! Reads the picker as it stands.

use lastword_core::model::{AvailableModels, Choice};
use lastword_markdown::dom;
use lastword_ports::browser::Handle;
use scraper::ElementRef;

use super::plan::{Axis, Target};
use super::slider::Slider;
use crate::read::Page;
use crate::read::element::{button, first_match, handle, is_usable, separate_texts};
use crate::rules::PickerRules;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Row {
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

impl Row {
    pub fn is_closed(&self) -> bool {
        self.locked || self.capped
    }
}

/// A row that leads to more rows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Submenu {
    pub name: String,
    /// The model that it names, if it does.
    model: Option<String>,
    effort: Option<String>,
    pub handle: Handle,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Menu {
    pub button: Option<Handle>,
    pub button_text: Option<String>,
    /// The button says that its menu is open.
    pub expanded: bool,
    pub open: bool,
    pub rows: Vec<Row>,
    /// Those that can be used and are shut.
    pub submenus: Vec<Submenu>,
    pub slider: Option<Slider>,
    /// The text of a tooltip that is showing.
    pub tooltip: Option<String>,
}

pub(crate) const TOOLTIP: &str = "[role=tooltip]";

impl Menu {
    pub fn read(page: &Page) -> Self {
        let (rules, trigger) = (&page.rules.picker, page.picker_button());
        let all: Vec<ElementRef> = page.around.visible(&rules.menu).collect();
        // A menu that says whose it is must be the button's, or a submenu of one that is.
        let is_ours = |menu: &&ElementRef| {
            let owners = trigger.iter().chain(&all).flat_map(|root| root.descendent_elements());
            let mut ids = owners.filter_map(|owner| dom::attr(owner, "id"));
            trigger.is_none_or(|trigger| dom::attr(trigger, "id").is_none())
                || dom::attr(**menu, "aria-labelledby").is_none_or(|owner| ids.any(|id| id == owner))
        };
        let menus: Vec<ElementRef> = all.iter().filter(is_ours).copied().collect();
        let mut found = Self {
            button: trigger.map(button).map(handle),
            button_text: page.picker_text(),
            expanded: trigger.map(button).is_some_and(|it| dom::attr(it, "aria-expanded") == Some("true")),
            open: !menus.is_empty(),
            tooltip: TOOLTIP.parse().ok().and_then(|css| page.around.visible(&css).map(dom::text).next()),
            ..Self::default()
        };
        for (number, menu) in menus.iter().enumerate() {
            let own = dom::descend(*menu, |inner| !menus.contains(&inner)).filter_map(ElementRef::wrap);
            own.for_each(|element| found.add_element(rules, element, number, *menu));
        }
        if rules.button_decides {
            let chosen = rules.key(found.button_text.as_deref().unwrap_or_default());
            found.rows.iter_mut().for_each(|row| row.selected = rules.key(&row.label) == chosen);
        }
        found
    }

    fn add_element(&mut self, rules: &PickerRules, element: ElementRef, menu: usize, root: ElementRef) {
        if let Some(slider) = rules.slider.as_ref().filter(|slider| slider.control.matches(element)) {
            self.slider = self.slider.take().or_else(|| Slider::read(rules, slider, element, root));
        } else if rules.doors.values().any(|submenu| submenu.matches(element)) {
            let texts = separate_texts(element);
            let name =
                dom::attr(element, "aria-label").map(str::to_owned).or(texts.first().cloned()).unwrap_or_default();
            let effort = texts.iter().find(|text| rules.effort_labelled(text).is_some()).cloned();
            let model = texts.into_iter().find(|text| text.contains(char::is_numeric));
            if is_usable(element) && dom::attr(element, "aria-expanded") != Some("true") {
                self.submenus.push(Submenu { name, model, effort, handle: handle(element) });
            }
        } else if rules.rows.matches(element) {
            let texts = separate_texts(element);
            let named = rules.label.as_ref().and_then(|css| css.select(element).next()).map(dom::text);
            let Some(label) = named.or(texts.first().cloned()) else { return };
            if rules.not_choices.iter().any(|word| rules.key(word) == rules.key(&label)) {
                return;
            }
            let is_model = match &rules.model_rows {
                Some(css) => css.matches(element),
                None => rules.effort_labelled(&label).is_none(),
            };
            let is_version = |text: &String| rules.key(text).chars().all(|c| c.is_numeric() || c == '.');
            let marked = |css| first_match(element, css).is_some();
            let says_locked = texts.iter().skip(1).any(|text| rules.lists(&rules.locked_words, &rules.key(text)));
            self.rows.push(Row {
                badge: texts.into_iter().nth(1).filter(is_version),
                axis: if is_model { Axis::Model } else { Axis::Effort },
                selected: marked(&rules.selected),
                locked: marked(&rules.locked) || says_locked,
                capped: rules.capped.as_ref().is_some_and(marked),
                usable: is_usable(element),
                handle: handle(element),
                label,
                menu,
            });
        }
    }

    /// A menu that fades out stays on the page for a moment, inert, and no longer follows the choice.
    pub fn is_closing(&self) -> bool {
        let has_only_rows = !self.rows.is_empty() && self.submenus.is_empty() && self.slider.is_none();
        has_only_rows && self.rows.iter().all(|row| !row.usable)
    }

    /// There is a slider, in a view that is not showing.
    pub fn hides_slider(&self) -> bool {
        self.slider.as_ref().is_some_and(|slider| !slider.usable)
    }

    /// The row that satisfies `target` best.
    pub fn best(&self, rules: &PickerRules, target: &Target) -> Option<&Row> {
        let is_legacy =
            |row: &Row| row.badge.as_ref().is_some_and(|badge| rules.is_legacy(&format!("{badge} {}", row.label)));
        let is_eligible =
            |row: &&Row| target.axis.is_none_or(|axis| axis == row.axis) && !(target.by_alias && is_legacy(row));
        let ranked = self.rows.iter().filter(is_eligible).filter_map(|row| {
            // Where any label will do, one that is open to the account and already selected comes first.
            let preference = target.any.then_some((row.is_closed(), row.is_closed() || !row.selected));
            Some(((preference, target.rank(rules, &row.label)?, !row.selected), row))
        });
        ranked.min_by_key(|(rank, _)| *rank).map(|(_, row)| row)
    }

    /// Two rows that are both selected prove neither.
    pub fn is_selected(&self, row: &Row) -> bool {
        let is_rival = |other: &&Row| other.selected && (other.axis, other.menu) == (row.axis, row.menu);
        row.selected && self.rows.iter().filter(is_rival).count() == 1
    }

    pub fn current(&self, axis: Axis) -> Option<String> {
        let row = self.rows.iter().find(|row| row.axis == axis && row.selected).map(|row| row.label.clone());
        row.or_else(|| match axis {
            Axis::Model => self.submenus.iter().find_map(|submenu| submenu.model.clone()),
            Axis::Effort => self.slider.as_ref().map(|slider| slider.label.clone()),
        })
    }

    /// The label that is selected on an axis, if this reading leaves no doubt of it.
    pub fn selected(&self, axis: Axis) -> Option<String> {
        if let Some(slider) = self.slider.as_ref().filter(|slider| axis == Axis::Effort && slider.settled) {
            return Some(slider.label.clone());
        }
        if self.rows.iter().any(|row| row.axis == axis && row.selected) {
            return self.rows.iter().find(|row| row.axis == axis && self.is_selected(row)).map(|row| row.label.clone());
        }
        // A submenu that names both has a text that is no row's label.
        self.submenus.iter().find_map(|submenu| match (axis, &submenu.model, &submenu.effort) {
            (Axis::Model, Some(label), None) | (Axis::Effort, None, Some(label)) => Some(label.clone()),
            _ => None,
        })
    }

    /// Adds what this reading shows to `choices`. Of a slider it shows only the current stop.
    pub fn add_to(&self, choices: &mut AvailableModels) {
        let stop = self.slider.iter().map(|slider| (Axis::Effort, &slider.label, true, !slider.is_locked(slider.at)));
        let rows = self.rows.iter().map(|row| (row.axis, &row.label, row.selected, !row.is_closed()));
        for (axis, label, selected, available) in stop.chain(rows) {
            let list = if axis == Axis::Model { &mut choices.models } else { &mut choices.efforts };
            if !list.iter().any(|known| known.label == *label) {
                list.push(Choice { label: label.clone(), selected, available });
            }
        }
    }
}
