//! ChatGPT's slider. Its range varies by plan and by quota, so only its own words name a stop.

use lastword_markdown::dom;
use lastword_ports::browser::Handle;
use scraper::ElementRef;

use crate::read::element::{first_match, handle, is_usable};
use crate::rules::{PickerRules, SliderRules};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Slider {
    pub handle: Handle,
    /// The stop, from 0, and the last one.
    pub at: usize,
    pub last: usize,
    /// The effort at this stop.
    pub label: String,
    /// The description agrees with the thumb. It lags behind it for a moment.
    pub settled: bool,
    pub usable: bool,
    locked: Vec<bool>,
}

impl Slider {
    pub fn read(rules: &PickerRules, shape: &SliderRules, control: ElementRef, menu: ElementRef) -> Option<Self> {
        let thumb = shape.thumb.select(control).next()?;
        let number = |name| dom::attr(thumb, name).and_then(|value| value.parse::<usize>().ok());
        let least = number("aria-valuemin").unwrap_or(0);
        let at = number("aria-valuenow")?.checked_sub(least)?;
        let described_by = dom::attr(control, "aria-describedby").and_then(|ids| ids.split_whitespace().next());
        let described =
            menu.descendent_elements().find(|each| described_by.is_some() && dom::attr(*each, "id") == described_by);
        let description = described.map(dom::text).or_else(|| dom::attr(thumb, "aria-valuetext").map(str::to_owned))?;
        let (name, place) = description.split_once([',', '，', '、']).unwrap_or((&description, ""));
        // "3 of 5" in English, and the other way round in Korean; the place is never more than the count.
        let place = place.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse::<usize>().ok()).min();
        Some(Self {
            handle: handle(control),
            last: number("aria-valuemax")?.checked_sub(least)?,
            label: rules.split_effort(name).map_or(name, |(_, effort)| effort).trim().to_owned(),
            settled: place.is_none_or(|place| place == at + 1),
            usable: is_usable(control) && dom::attr(control, "aria-disabled") != Some("true"),
            locked: shape.ticks.select(control).map(|tick| first_match(tick, &rules.locked).is_some()).collect(),
            at,
        })
    }

    pub fn is_locked(&self, stop: usize) -> bool {
        self.locked.get(stop) == Some(&true)
    }

    /// Whether there is a stop to move to. A locked one would open a dialog about upgrading.
    pub fn can_move(&self, up: bool) -> bool {
        if up { self.at < self.last && !self.is_locked(self.at + 1) } else { self.at > 0 }
    }
}
