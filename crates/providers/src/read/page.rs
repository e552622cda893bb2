//! A page, split into its transcript and the rest.

use lastword_base::{Code, Problem};
use lastword_core::page::{Obstacle, Reach};
use lastword_markdown::dom::{self, Css, Signal};
use lastword_ports::browser::Handle;
use lastword_ports::rules::Named;
use scraper::{ElementRef, Html};

use super::element::{click_target, is_disabled, separate_texts};
use super::scope::Scope;
use crate::rules::Rules;

pub(crate) fn parse(html: &str) -> Result<Html, Problem> {
    dom::parse(html).map_err(|limit| Problem::new(Code::PageTooLarge, limit.to_string()))
}

pub(crate) struct Page<'a> {
    pub rules: &'a Rules,
    pub rows: Vec<ElementRef<'a>>,
    /// Everything outside the rows.
    pub around: Scope<'a>,
    pub layout: Option<&'a str>,
}

impl<'a> Page<'a> {
    pub fn new(document: &'a Html, rules: &'a Rules) -> Self {
        let ignored = |element| rules.page.ignore.as_ref().is_some_and(|ignore| ignore.matches(element));
        let mut rows = Vec::new();
        let editors = |element: ElementRef| rules.composer.editors.values().any(|editor| editor.matches(element));
        let quoted = move |element: ElementRef| {
            editors(element)
                || rules.turns.rows.matches(element)
                || rules.panel().is_some_and(|css| css.matches(element))
        };
        let around = Scope::new(&[document.root_element()], Box::new(quoted), |element, hidden| {
            let is_row = rules.turns.rows.matches(element);
            rows.extend(Some(element).filter(|_| is_row && !hidden && !ignored(element)));
            !is_row && !ignored(element)
        });
        let shows = |css: &Css| {
            around.visible(css).next().is_some() || rows.iter().any(|row| css.matches(*row) || css.is_in(*row))
        };
        let layout = rules.layouts.iter().find(|(_, css)| shows(css)).map(|(name, _)| name.as_str());
        Self { rules, rows, around, layout }
    }

    /// The side panel, if one is open.
    pub fn panel(&self) -> Option<ElementRef<'a>> {
        self.around.visible(self.rules.panel()?).next()
    }

    fn applies(&self, signal: &Signal) -> bool {
        !(signal.rowless && !self.rows.is_empty() || signal.appless && (self.layout.is_some() || !self.rows.is_empty()))
    }

    pub fn shows(&self, signals: &Named<Signal>) -> bool {
        signals.values().any(|signal| self.applies(signal) && self.around.find(signal).is_some())
    }

    /// The first visible control that one of these signals names, unless it is disabled.
    pub fn control(&self, signals: &Named<Signal>) -> Option<Handle> {
        self.around.first(signals).filter(|found| !is_disabled(*found)).map(click_target)
    }

    /// Each with the name of its rule.
    pub fn obstacles(&self) -> Vec<(&'a str, Obstacle)> {
        let found = self.rules.page.obstacles.iter().filter(|(_, trouble)| self.applies(&trouble.when));
        let mut found: Vec<_> = found
            .filter_map(|(name, trouble)| {
                Some((name.as_str(), Obstacle { problem: self.around.problem(trouble)?, reach: trouble.reach }))
            })
            .collect();
        // That a dialog is open says the least.
        found.sort_by_key(|(_, obstacle)| obstacle.problem.code == Code::Dialog);
        found
    }

    /// The obstacles that count on any page, as opposed to only on one that is blank.
    pub fn firm_obstacles(&self) -> impl Iterator<Item = (&'a str, Problem)> {
        let firm = self.obstacles().into_iter().filter(|(_, obstacle)| obstacle.reach != Reach::Blank);
        firm.map(|(name, obstacle)| (name, obstacle.problem))
    }

    pub fn in_flight(&self) -> Vec<String> {
        self.around.names(&self.rules.composer.stop)
    }

    /// The button that opens the model picker.
    pub fn picker_button(&self) -> Option<ElementRef<'a>> {
        self.rules.picker.buttons.values().find_map(|css| self.around.visible(css).last())
    }

    pub fn picker_text(&self) -> Option<String> {
        self.picker_button().map(|button| separate_texts(button).join(" ")).filter(|text| !text.is_empty())
    }

    pub fn open_menus(&self) -> usize {
        self.around.visible(&self.rules.picker.menu).count()
    }
}
