//! Puts together what the engine is told about a page.

use lastword_core::page::{Assurance, PageView};
use url::Url;

use super::page::Page;
use super::{composer, turns};

impl Page<'_> {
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
            by_behaviour: Vec::new(),
        }
    }
}
