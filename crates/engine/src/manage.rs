//! The commands that look after the store and the browser.

use std::time::Duration;

use jiff::Timestamp;
use lastword_base::{Code, Problem};
use lastword_core::ids::TurnId;
use lastword_core::readiness::Chat;
use lastword_core::report::{Report, Sent, Status};
use lastword_core::session::{Session, Turn};
use lastword_ports::browser::{BrowserStatus, Finished};
use lastword_store::{LockName, Text};
use schemars::JsonSchema;
use serde::Serialize;

use crate::engine::Engine;

/// A session at a glance, by its latest turn.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub session_id: String,
    pub vendor: String,
    pub status: Status,
    pub sent: Sent,
    pub turns: usize,
    /// The start of the first prompt.
    pub title: String,
    pub url: Option<String>,
    #[schemars(with = "String")]
    pub created_at: Timestamp,
    #[schemars(with = "String")]
    pub updated_at: Timestamp,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Listing {
    /// Oldest first.
    pub sessions: Vec<Summary>,
    /// The sessions that could not be read, and why.
    pub warnings: Vec<String>,
}

/// A whole conversation.
#[derive(Clone, Debug)]
pub struct Transcript {
    pub summary: Summary,
    /// Each turn's prompt and result.
    pub turns: Vec<(String, Report)>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Pruned {
    pub removed: Vec<String>,
    /// Old enough, but with an answer that nobody has collected.
    pub spared: Vec<String>,
    pub warnings: Vec<String>,
}

pub(crate) fn summarise(session: &Session) -> Summary {
    let report = session.report(&session.latest());
    Summary {
        session_id: session.id.clone(),
        vendor: session.vendor.clone(),
        status: report.status,
        sent: report.sent,
        turns: session.turns.len(),
        title: session.turns.first().map(|turn| turn.title.clone()).unwrap_or_default(),
        url: report.url,
        created_at: session.created_at,
        updated_at: session.updated_at,
    }
}

impl Engine {
    /// Every session that can be read. The others are named in `warnings`.
    fn sessions<'a>(&'a self, warnings: &'a mut Vec<String>) -> Result<impl Iterator<Item = Session> + 'a, Problem> {
        let note = |problem: Problem| format!("{}: {problem}", problem.code.as_str());
        Ok(self
            .store
            .ids()?
            .into_iter()
            .filter_map(move |id| self.store.load(&id).map_err(|p| warnings.push(note(p))).ok()))
    }

    pub fn list(&self, vendor: Option<&str>) -> Result<Listing, Problem> {
        let mut warnings = Vec::new();
        vendor.map(|vendor| self.vendor(Some(vendor))).transpose()?;
        let wanted = |session: &Session| vendor.is_none_or(|vendor| vendor == session.vendor);
        let sessions = self.sessions(&mut warnings)?.filter(wanted).map(|session| summarise(&session)).collect();
        Ok(Listing { sessions, warnings })
    }

    pub fn transcript(&self, session: &str) -> Result<Transcript, Problem> {
        let session = self.store.find(session)?;
        let turns = (1..=session.turns.len()).map(|number| {
            let id = TurnId { session: session.id.clone(), number };
            Ok((self.store.text(&id, Text::Prompt)?, self.store.report(&session, &id)))
        });
        Ok(Transcript { summary: summarise(&session), turns: turns.collect::<Result<_, Problem>>()? })
    }

    /// Removes the sessions untouched for `age`. Only `uncollected` lets it take an answer that nobody has had.
    pub async fn prune(&self, age: Duration, uncollected: bool) -> Result<Pruned, Problem> {
        let mut pruned = Pruned::default();
        let before = Timestamp::now().saturating_sub(age).unwrap_or(Timestamp::MIN);
        let old: Vec<String> =
            self.sessions(&mut pruned.warnings)?.filter(|s| s.updated_at <= before).map(|s| s.id).collect();
        for id in old {
            // The lock keeps a follow-up from starting in a session that is about to go.
            let lock = self.store.try_lock(LockName::Send(&id))?;
            let Ok(mut session) = self.store.load(&id) else { continue };
            session
                .turns
                .iter_mut()
                .filter(|_| lock.is_some())
                .for_each(|turn| turn.abandon_if_unclicked(Timestamp::now()));
            if lock.is_none()
                || (!uncollected && (session.latest_turn().is_owed() || session.turns.iter().any(Turn::is_uncollected)))
            {
                pruned.spared.push(id);
                continue;
            }
            self.store.remove(&id)?;
            self.close_if_unmoved(&session).await;
            pruned.removed.push(id);
        }
        if !pruned.removed.is_empty() {
            self.store.sweep_keys()?;
        }
        Ok(pruned)
    }

    /// A tab that has been taken elsewhere is the user's now.
    async fn close_if_unmoved(&self, session: &Session) {
        let (Some(tab), Ok(site)) = (&session.tab, self.site(Some(&session.vendor))) else { return };
        if self.browser.is_remote(tab) {
            return self.browser.close(tab).await;
        }
        let Some(url) = self.browser.address_of(tab).await else { return };
        let unmoved = match site.urls().locate(&url) {
            lastword_core::site::Location::Conversation { id, .. } => {
                session.reopen_at().is_some_and(|chat| chat.id == id)
            }
            location => location == lastword_core::site::Location::Site && session.conversation.is_none(),
        };
        if unmoved {
            self.browser.close(tab).await;
        }
    }

    fn refuse_while_running(&self, what: &str) -> Result<(), Problem> {
        let running = |session: &Session| {
            let turn = session.latest_turn();
            turn.is_live(Timestamp::now())
                && (turn.intent().is_some() || self.store.is_locked(LockName::Send(&session.id)))
        };
        match self.sessions(&mut Vec::new())?.find(running) {
            Some(session) => {
                let message =
                    format!("{what} would close the browser under session {}, which is still running", session.id);
                Err(Problem::new(Code::SessionBusy, message).in_session(&session.id))
            }
            None => Ok(()),
        }
    }

    pub async fn browser_status(&self) -> BrowserStatus {
        self.browser.status().await
    }

    /// Ends lastword's own browser, and says whether it was running.
    pub async fn stop_browser(&self, force: bool) -> Result<bool, Problem> {
        if !force && self.browser.status().await.running {
            self.refuse_while_running("stopping now")?;
        }
        Ok(self.browser.stop().await?)
    }

    /// Lets the person sign in with no automation attached, then checks the result.
    pub async fn login(&self, vendor: &str, finished: Finished<'_>) -> Result<(), Problem> {
        let site = self.site(Some(vendor))?;
        let status = self.browser.status().await;
        if status.managed && status.running {
            self.refuse_while_running("signing in")?;
        }
        self.browser.hand_over(&site.urls().start_url(), finished).await?;

        let mut visit = self.visit_url(site.clone(), &site.urls().start_url()).await?;
        let checked = visit.await_ready(Chat::for_a_look()).await.map(drop);
        self.leave_after(visit, &checked).await;
        // It may be another account now.
        checked.and_then(|()| self.resume(vendor))
    }
}
