//! What a front end can ask before or after a command, with no browser.

use std::path::PathBuf;

use lastword_base::Problem;
use lastword_core::ids::TurnId;
use lastword_core::report::Report;

use crate::capture::Subject;
use crate::engine::{Engine, lost_track};
use crate::policy::{Action, Policy};

/// The names that a list can hold.
#[derive(Clone, Debug)]
pub struct Vendors {
    pub known: Vec<String>,
    /// Those that `all` stands for.
    pub all: Vec<String>,
}

impl Engine {
    pub fn vendors(&self) -> Vendors {
        Vendors { known: self.sites.vendors(), all: self.sites.meant_by_all() }
    }

    pub fn has_families(&self, vendor: &str) -> Result<bool, Problem> {
        Ok(self.site(Some(vendor))?.info().traits.has_families)
    }

    /// The id of the named session, or else of the only one that owes an answer.
    pub fn session_id(&self, session: Option<&str>, vendor: Option<&str>) -> Result<String, Problem> {
        self.choose(session, vendor).map(|session| session.id)
    }

    /// Refuses an action that any of the policies forbids, and otherwise names the vendor that it is about.
    /// A subject with no session and no URL is a new chat.
    pub fn permit(&self, policies: &[&Policy], subject: &Subject, action: Action) -> Result<String, Problem> {
        let vendor = subject.vendor.as_deref();
        let session = subject.session.as_deref().map(|prefix| self.choose(Some(prefix), vendor)).transpose()?;
        let site = match &subject.url {
            Some(url) => self.site_of(url, vendor)?,
            None => self.site(session.as_ref().map(|session| session.vendor.as_str()).or(vendor))?,
        };
        let start = site.urls().start_url();
        let stored = session.as_ref().map(|session| session.reopen_at().map_or(&session.start_url, |chat| &chat.url));
        let url = subject.url.as_ref().or(stored).unwrap_or(&start);
        policies.iter().try_for_each(|policy| policy.check(url, &start, action))?;
        Ok(site.info().vendor.clone())
    }

    /// What the store knows of one turn, counted from 1.
    pub fn stored_turn(&self, session: &str, number: usize) -> Report {
        match self.store.find(session) {
            Ok(session) if (1..=session.turns.len()).contains(&number) => {
                self.store.report(&session, &TurnId { session: session.id.clone(), number })
            }
            Ok(session) => {
                let (id, last) = (&session.id, session.turns.len());
                Problem::input(format!("session {id} has no turn {number}; its last is {last}")).into()
            }
            Err(problem) => lost_track(problem),
        }
    }

    /// The file that holds this result's answer, if it has one.
    pub fn answer_path(&self, report: &Report) -> Option<PathBuf> {
        report.answer_text.as_ref()?;
        let path = self.store.answer_path(&TurnId { session: report.session_id.clone()?, number: report.turn? });
        Some(std::path::absolute(&path).unwrap_or(path))
    }
}
