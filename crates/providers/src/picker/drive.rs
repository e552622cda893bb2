//! Works the picker: opens it, finds what a wish names, selects it and reads it back.

use std::time::Duration;

use lastword_base::{Code, Problem};
use lastword_core::model::{AvailableModels, Choice, ModelChoice, Selection};
use lastword_ports::browser::{BrowserError, Key, Result};

use super::Axis;
use super::menu::{Menu, Row};
use super::model_choice::{Plan, Target};
use super::slider::Slider;
use crate::controls::{Controls, REACTION};
use crate::rules::PickerRules;

/// How long a menu must stay the same before it is taken as whole. Menus fill in steps.
const FILLED: Duration = Duration::from_millis(120);

struct Driver<'a, 'h> {
    controls: &'a mut Controls<'h>,
    rules: &'h PickerRules,
    menu: Menu,
    /// Everything that has been seen, for a refusal to list.
    offer: AvailableModels,
    /// The selected model and effort, as last seen.
    current: [Option<String>; 2],
    changed: bool,
    /// How often the button may ignore a click.
    most_clicks: usize,
}

/// Why a target is not selected.
enum Miss {
    Absent,
    Refused(Problem),
}

pub(crate) async fn choose(controls: &mut Controls<'_>, plan: &Plan) -> Result<Selection> {
    let mut driver = Driver::new(controls);
    let chosen = driver.choose(plan).await;
    driver.close_after(chosen).await
}

pub(crate) async fn selection(controls: &mut Controls<'_>) -> Result<Selection> {
    // A send can go on without this reading, so a picker that does not open must not cost it much time.
    let mut driver = Driver { most_clicks: 2, ..Driver::new(controls) };
    let labels = driver.read().await;
    // The click may have opened a menu that the rules do not know, which would stay over the Send button.
    if labels.is_err() && !driver.menu.open && driver.menu.button.is_some() {
        driver.controls.tab.press(Key::Escape, None).await?;
    }
    driver.close_after(labels).await.map(|labels| driver.with_button(labels))
}

pub(crate) async fn offer(controls: &mut Controls<'_>) -> Result<AvailableModels> {
    let mut driver = Driver::new(controls);
    let surveyed = driver.survey().await;
    driver.close_after(surveyed).await.map(|()| driver.offer)
}

impl<'a, 'h> Driver<'a, 'h> {
    fn new(controls: &'a mut Controls<'h>) -> Self {
        Self {
            rules: &controls.rules.picker,
            controls,
            menu: Menu::default(),
            offer: AvailableModels::default(),
            current: Default::default(),
            changed: false,
            most_clicks: 5,
        }
    }

    async fn choose(&mut self, plan: &Plan) -> Result<Selection> {
        let mut absent = String::new();
        for (number, targets) in plan.readings.iter().enumerate() {
            let is_last = number + 1 == plan.readings.len();
            match self.select_all(targets, is_last).await? {
                Ok(observed) => return Ok(observed),
                Err((word, Miss::Absent)) => absent = word,
                Err((_, Miss::Refused(problem))) => return Err(self.listing(problem).await),
            }
        }
        Err(self.listing(Problem::new(Code::ModelMismatch, format!("the picker has no {absent:?}"))).await)
    }

    /// Goes over the targets until a pass on a freshly opened menu finds nothing to change.
    async fn select_all(
        &mut self,
        targets: &[Target],
        may_slide: bool,
    ) -> Result<std::result::Result<Selection, (String, Miss)>> {
        let refused = |why: String| Ok(Err((String::new(), Miss::Refused(Problem::new(Code::ModelMismatch, why)))));
        for _ in 0..4 {
            (self.changed, self.current) = Default::default();
            let labels = self.read().await?;
            for target in targets {
                if let Err(miss) = self.select(target, may_slide).await? {
                    return Ok(Err((target.word.clone(), miss)));
                }
            }
            self.close().await?;
            if self.changed {
                continue;
            }
            let observed = self.current.iter().flatten().map(String::as_str).collect::<Vec<_>>().join(" ");
            // An effort sits on top of a model, and the two together can be a legacy one.
            if targets.iter().all(|target| target.by_alias) && self.rules.is_legacy(&observed) {
                return refused(format!("the picker gives the legacy model {observed:?}; name the model too"));
            }
            return Ok(Ok(self.with_button(labels)));
        }
        refused("the picker does not keep the choice".into())
    }

    /// The selected labels, from as little of the picker as tells them.
    async fn read(&mut self) -> Result<ModelChoice> {
        let has_efforts = !self.rules.efforts.is_empty();
        if !has_efforts && self.rules.doors.is_empty() {
            self.await_button().await?;
            let text = self.menu.button.as_ref().map(|(_, text, _)| text.clone());
            return Ok(ModelChoice { model: text.filter(|text| !text.is_empty()), effort: None });
        }
        let (mut labels, mut tried) = (ModelChoice::default(), Vec::new());
        loop {
            self.open().await?;
            labels.model = labels.model.or_else(|| self.menu.selected(Axis::Model));
            labels.effort = labels.effort.or_else(|| self.menu.selected(Axis::Effort));
            let is_whole = labels.model.is_some() && (labels.effort.is_some() || !has_efforts);
            let door = self.menu.doors.iter().find(|door| !tried.contains(&door.name));
            let Some(door) = door.filter(|_| !is_whole && tried.len() < 3).cloned() else { return Ok(labels) };
            tried.push(door.name);
            self.controls.activate(&door.handle).await?;
            self.react().await?;
        }
    }

    fn with_button(&self, labels: ModelChoice) -> Selection {
        let button = self.menu.button.as_ref().map(|(_, text, _)| text.clone());
        Selection { labels, button: button.filter(|text| !text.is_empty()) }
    }

    async fn select(&mut self, target: &Target, may_slide: bool) -> Result<std::result::Result<(), Miss>> {
        let (mut tried, mut clicks, mut reopened) = (Vec::new(), 0, false);
        loop {
            self.open().await?;
            let row = self.menu.best(self.rules, target).cloned();
            let slides = may_slide && target.axis != Some(Axis::Model);
            let slider = self.menu.slider.clone().filter(|_| slides);
            if slider.as_ref().is_some_and(|slider| self.is_at(slider, target)) {
                return Ok(Ok(()));
            }
            match row {
                Some(row) if row.locked || row.capped => return Ok(Err(Miss::Refused(self.why_closed(&row).await))),
                Some(row) if self.menu.is_selected(&row) => {
                    self.current[row.axis as usize] = Some(row.label);
                    return Ok(Ok(()));
                }
                Some(row) if clicks == 2 => {
                    let why = format!("{:?} was clicked, and the picker does not show it as selected", row.label);
                    return Ok(Err(Miss::Refused(Problem::new(Code::ModelMismatch, why))));
                }
                Some(row) if row.usable => {
                    (self.changed, clicks, tried) = (true, clicks + 1, Vec::new());
                    self.controls.activate(&row.handle).await?;
                    self.react().await?;
                    continue;
                }
                _ => {}
            }
            // A label of no known kind is looked for among the rows first, which changes nothing.
            let door = self.menu.doors.iter().find(|door| !tried.contains(&door.name)).cloned();
            match (slider, door) {
                (Some(slider), door) if slider.usable && (target.axis.is_some() || door.is_none()) => {
                    return self.slide(target).await;
                }
                (Some(slider), _) if !slider.usable && !reopened && (target.axis.is_some() || !tried.is_empty()) => {
                    reopened = true;
                    self.back_to_slider().await?;
                }
                (_, Some(door)) if tried.len() < 8 => {
                    tried.push(door.name);
                    self.controls.activate(&door.handle).await?;
                    self.react().await?;
                }
                _ => return Ok(Err(Miss::Absent)),
            }
        }
    }

    fn is_at(&self, slider: &Slider, target: &Target) -> bool {
        slider.settled && !slider.is_locked(slider.at) && target.rank(self.rules, &slider.label).is_some()
    }

    /// The view that is not showing is inert. Reopening the menu, or picking the model that is selected, leaves it.
    async fn back_to_slider(&mut self) -> Result<()> {
        self.close().await?;
        self.open().await?;
        let selected = self.menu.rows.iter().find(|row| row.usable && row.selected && row.axis == Axis::Model);
        if let Some(row) = selected.filter(|_| self.menu.slider.as_ref().is_some_and(|slider| !slider.usable)).cloned()
        {
            self.controls.activate(&row.handle).await?;
            self.react().await?;
        }
        Ok(())
    }

    /// Looks for the target on the slider, and puts the thumb back if it is not there.
    async fn slide(&mut self, target: &Target) -> Result<std::result::Result<(), Miss>> {
        let Some(start) = self.menu.slider.clone() else { return Ok(Err(Miss::Absent)) };
        let up = target
            .effort(self.rules)
            .zip(self.rules.effort_labelled(&start.label))
            .is_none_or(|(wanted, here)| wanted > here);
        for up in [up, !up] {
            while let Some(slider) = self.step(up).await? {
                if self.is_at(&slider, target) {
                    self.changed = true;
                    return Ok(Ok(()));
                }
            }
        }
        self.return_to(start.at).await?;
        Ok(Err(Miss::Absent))
    }

    async fn return_to(&mut self, stop: usize) -> Result<()> {
        while let Some(at) = self.menu.slider.as_ref().map(|slider| slider.at).filter(|at| *at != stop) {
            if self.step(stop > at).await?.is_none() {
                break;
            }
        }
        Ok(())
    }

    /// Moves the thumb by one stop. `None` if it goes no further.
    async fn step(&mut self, up: bool) -> Result<Option<Slider>> {
        let Some(before) = self.menu.slider.clone().filter(|slider| slider.usable && slider.can_move(up)) else {
            return Ok(None);
        };
        self.controls.tab.press(if up { Key::Right } else { Key::Left }, Some(&before.handle)).await?;
        let moved = |slider: &Slider| slider.settled && slider.at == if up { before.at + 1 } else { before.at - 1 };
        self.until(REACTION, |menu| menu.slider.as_ref().is_some_and(moved)).await?;
        Ok(self.menu.slider.clone().filter(moved))
    }

    async fn why_closed(&mut self, row: &Row) -> Problem {
        if row.locked {
            return Problem::new(Code::ModelMismatch, format!("{:?} is locked for this account", row.label));
        }
        // The time of the reset is in a tooltip.
        if row.usable && self.controls.tab.hover(&row.handle).await.is_ok() {
            let _ = self.until(REACTION, |menu| menu.tooltip.is_some()).await;
        }
        let told = self.menu.tooltip.iter().map(|tooltip| format!(": {tooltip:?}")).collect::<String>();
        Problem::new(Code::Quota, format!("{:?} is not available now{told}", row.label))
    }

    /// Opens every door and visits every stop, leaving the choice as it was.
    async fn survey(&mut self) -> Result<()> {
        self.close().await?;
        self.offer = AvailableModels::default();
        self.open().await?;
        if self.menu.slider.as_ref().is_some_and(|slider| !slider.usable) {
            self.back_to_slider().await?;
        }
        if let Some(start) = self.menu.slider.clone() {
            while self.step(false).await?.is_some() {}
            let mut stops = Vec::from_iter(self.menu.slider.clone());
            while let Some(stop) = self.step(true).await? {
                stops.push(stop);
            }
            self.return_to(start.at).await?;
            let choice = |stop: Slider| Choice {
                selected: stop.at == start.at,
                available: !stop.is_locked(stop.at),
                label: stop.label,
            };
            self.offer.efforts = stops.into_iter().map(choice).collect();
            self.menu.add_to(&mut self.offer);
        }
        let mut tried = Vec::new();
        while let Some(door) =
            self.menu.doors.iter().find(|door| !tried.contains(&door.name)).filter(|_| tried.len() < 8).cloned()
        {
            tried.push(door.name);
            self.controls.activate(&door.handle).await?;
            self.react().await?;
            self.open().await?;
        }
        Ok(())
    }

    /// The refusal, with all that is on offer.
    async fn listing(&mut self, mut problem: Problem) -> BrowserError {
        let seen = self.offer.clone();
        let offer = if self.survey().await.is_ok() { &self.offer } else { &seen };
        let name = |choice: &Choice| {
            if choice.available { choice.label.clone() } else { format!("{} (unavailable)", choice.label) }
        };
        for (kind, choices) in [("models", &offer.models), ("efforts", &offer.efforts)] {
            if !choices.is_empty() {
                problem.message +=
                    &format!("; its {kind} are {}", choices.iter().map(name).collect::<Vec<_>>().join(", "));
            }
            problem.offered.extend(choices.iter().filter(|choice| choice.available).map(|choice| choice.label.clone()));
        }
        problem.into()
    }

    async fn until(&mut self, limit: Duration, done: impl Fn(&Menu) -> bool + Send + Sync) -> Result<bool> {
        self.menu = self.controls.until(limit, Menu::read, &done).await?;
        self.menu.add_to(&mut self.offer);
        for axis in [Axis::Model, Axis::Effort] {
            let known = &mut self.current[axis as usize];
            *known = self.menu.current(axis).or(known.take());
        }
        Ok(done(&self.menu))
    }

    /// Waits for a click to show, and for what it began to end.
    async fn react(&mut self) -> Result<()> {
        let mut patience = REACTION;
        for _ in 0..10 {
            let before = self.menu.clone();
            if !self.until(std::mem::replace(&mut patience, FILLED), |menu| *menu != before).await? {
                break;
            }
        }
        Ok(())
    }

    async fn await_button(&mut self) -> Result<()> {
        match self
            .until(self.controls.rules.timing.ready_ms.get() / 4, |menu| menu.button.is_some() || menu.open)
            .await?
        {
            true => Ok(()),
            false => Err(Problem::new(Code::ModelMismatch, "the page has no model picker").into()),
        }
    }

    async fn open(&mut self) -> Result<()> {
        self.await_button().await?;
        let is_filled = |menu: &Menu| {
            !menu.rows.is_empty() || !menu.doors.is_empty() || menu.slider.as_ref().is_some_and(|slider| slider.settled)
        };
        // The button can ignore its first click, and a second one while it is expanded would shut the menu.
        for _ in 0..self.most_clicks {
            if self.menu.is_closing() {
                self.until(REACTION, |menu| !menu.is_closing()).await?;
            }
            if is_filled(&self.menu) {
                return Ok(());
            }
            if let Some((button, _, false)) = self.menu.button.as_ref().filter(|_| !self.menu.open) {
                self.controls.tab.click(button).await?;
            }
            if self.until(REACTION, is_filled).await? {
                let first = self.menu.clone();
                if self.until(FILLED, |menu| *menu != first).await? {
                    self.until(FILLED * 3, |_| false).await?;
                }
            }
        }
        Err(Problem::new(Code::ModelMismatch, "the model picker does not open").into())
    }

    async fn close(&mut self) -> Result<()> {
        self.controls.close_menus().await?;
        self.until(Duration::ZERO, |_| true).await.map(drop)
    }

    async fn close_after<T>(&mut self, outcome: Result<T>) -> Result<T> {
        let closed = self.close().await;
        outcome.and_then(|value| closed.map(|()| value))
    }
}
