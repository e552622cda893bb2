//! Reads a page by a site's rules. Live snapshots and saved pages take this same path.

mod answer;
mod artifacts;
mod composer;
mod notices;
mod scope;
#[cfg(test)]
mod tests;
pub(crate) mod turns;

use lastword_base::{Code, Problem};
use lastword_core::page::{Assurance, Obstacle, PageView};
use lastword_ports::browser::{Handle, Part, Probe, VirtualCode};
use scraper::{ElementRef, Html};
use url::Url;

use crate::dom::{self, Css};
use crate::rules::{Named, Rules, Signal};
pub(crate) use composer::{acting, button, handle, is_disabled};
pub(crate) use scope::{Scope, is_hidden};

pub(crate) fn parse(html: &str) -> Result<Html, Problem> {
    dom::parse(html).map_err(|limit| Problem::new(Code::PageTooLarge, limit.to_string()))
}

pub(crate) fn panel_of(rules: &Rules) -> Option<&Css> {
    Some(&rules.research.as_ref()?.panel.as_ref()?.css)
}

/// A page split into its transcript and the rest.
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
                || panel_of(rules).is_some_and(|css| css.matches(element))
        };
        let around = Scope::new(&[document.root_element()], Box::new(quoted), |element, hidden| {
            let is_row = rules.turns.rows.matches(element);
            rows.extend(Some(element).filter(|_| is_row && !hidden && !ignored(element)));
            !is_row && !ignored(element)
        });
        let shows = |css: &Css| {
            around.visible(css).next().is_some()
                || rows.iter().any(|row| css.matches(*row) || css.select(*row).next().is_some())
        };
        let layout = rules.layouts.iter().find(|(_, css)| shows(css)).map(|(name, _)| name.as_str());
        Self { rules, rows, around, layout }
    }

    /// The side panel, if one is open.
    pub fn panel(&self) -> Option<ElementRef<'a>> {
        self.around.visible(panel_of(self.rules)?).next()
    }

    fn applies(&self, signal: &Signal) -> bool {
        !(signal.rowless && !self.rows.is_empty() || signal.appless && (self.layout.is_some() || !self.rows.is_empty()))
    }

    pub fn shows(&self, signals: &Named<Signal>) -> bool {
        signals.values().any(|signal| self.applies(signal) && self.around.find(signal).is_some())
    }

    /// The first visible control that one of these signals names, unless it is disabled.
    pub fn control(&self, signals: &Named<Signal>) -> Option<Handle> {
        signals
            .values()
            .find_map(|signal| self.around.find(signal))
            .filter(|found| !composer::is_disabled(*found))
            .map(composer::acting)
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

    pub fn in_flight(&self) -> Vec<String> {
        self.around.names(&self.rules.composer.stop)
    }

    pub fn view(&self, url: &str) -> PageView {
        let base = Url::parse(url).ok();
        let groups = turns::group(&self.rows, &self.rules.turns);
        PageView {
            exchanges: groups.iter().map(|group| group.exchange(self, base.as_ref())).collect(),
            ..self.surroundings()
        }
    }

    /// The view without its exchanges.
    pub fn surroundings(&self) -> PageView {
        let page = &self.rules.page;
        let account = match &page.account {
            None => Assurance::Shown,
            Some(account) if self.shows(&account.signs) => Assurance::Shown,
            Some(account) if account.required => Assurance::Required,
            Some(account) if self.shows(&account.doubts) => Assurance::Doubted,
            Some(_) => Assurance::Unshown,
        };
        // Only a new chat has a toggle to wait for.
        let toggle = page
            .mode
            .as_ref()
            .filter(|mode| self.rows.is_empty() && mode.layouts.iter().any(|name| Some(name.as_str()) == self.layout));
        PageView {
            layout: self.layout.map(str::to_owned),
            booting: self.shows(&page.booting),
            obstacles: self.obstacles().into_iter().map(|(_, obstacle)| obstacle).collect(),
            dismiss: self.control(&page.dismiss),
            account,
            mode: if toggle.is_none_or(|mode| self.shows(&mode.signs)) { Assurance::Shown } else { Assurance::Unshown },
            composer: composer::read(self),
            in_flight: self.in_flight(),
            exchanges: Vec::new(),
        }
    }
}

/// What the page script must copy for a reading to equal that of the whole page.
pub(crate) fn probe(rules: &Rules, focus: &[String]) -> Probe {
    let part = |css: &Css, bare| Part { css: css.as_str().to_owned(), words: Vec::new(), bare, rowless: false };
    let (page, composer) = (&rules.page, &rules.composer);
    let presence = [&page.booting]
        .into_iter()
        .chain(page.account.iter().flat_map(|account| [&account.signs, &account.doubts]))
        .chain(page.mode.iter().map(|mode| &mode.signs));
    let parts = (rules.layouts.values().map(|css| part(css, true)))
        .chain(presence.flat_map(Named::values).map(|signal| Part { bare: !signal.reads(), ..signal.part() }))
        .chain(page.obstacles.values().map(|trouble| trouble.when.part()))
        .chain(
            composer.stop.values().chain(rules.uploads.errors.values()).chain(page.dismiss.values()).map(Signal::part),
        )
        .chain(
            rules
                .tools
                .all()
                .flat_map(|(_, tool)| tool.on.values())
                .map(|signal| Part { bare: !signal.reads(), ..signal.part() }),
        )
        .chain(
            composer
                .editors
                .values()
                .chain(&composer.send)
                .chain([&rules.uploads.chips])
                .chain(panel_of(rules))
                .chain(rules.picker.buttons.values())
                .map(|css| part(css, false)),
        );
    let text = |css: &Css| css.as_str().to_owned();
    Probe {
        parts: parts.collect(),
        rows: text(&rules.turns.rows),
        prompt: text(&rules.turns.prompt),
        ignore: page.ignore.as_ref().map(text),
        id_attributes: rules.turns.ids.values().map(|id| id.attribute.clone()).collect(),
        focus: focus.to_vec(),
        virtual_code: (rules.markup.virtual_code.as_ref()).map(|code| VirtualCode {
            content: text(&code.content),
            line: text(&code.line),
            gap: text(&code.gap),
        }),
    }
}
