//! The turns that cannot be left until a command comes for them: a temporary chat has no other copy of its answer,
//! and a research may have a plan to start.

use std::time::Duration;

use jiff::Timestamp;
use lastword_base::Code;
use lastword_core::pacing::TurnStates;
use lastword_core::session::{Outcome, Session};
use lastword_core::wait::Goal;

use crate::call::{Call, Wait};
use crate::engine::Engine;
use crate::handover::Handover;
use crate::wait::WaitLoop;

/// How soon a wait in the background gives way to a command.
const CHECK_EVERY: Duration = Duration::from_millis(250);

/// How long it pauses after it has ended by itself, in case the turn needs another.
const BETWEEN_WAITS: Duration = Duration::from_secs(5);

impl Engine {
    fn needs_attending(&self, session: &Session) -> bool {
        let turn = session.latest_turn();
        let may_be_running = match turn.outcome() {
            Outcome::Running => true,
            Outcome::Failed { problem, .. } => matches!(problem.code, Code::BrowserUnreachable | Code::StoreIo),
            Outcome::Complete { .. } => false,
        };
        let cannot_be_left = session.temporary || (turn.research && turn.deadline > Timestamp::now());
        may_be_running && cannot_be_left && turn.intent().is_some() && self.store.is_unattended(&session.id)
    }

    /// The sessions in this engine's own browser that [`Engine::attend`] is for.
    pub async fn sessions_to_attend(&self) -> Vec<String> {
        let mut found = Vec::new();
        for vendor in self.sites.vendors() {
            for id in self.store.queue(&vendor).places {
                if let Ok(session) = self.store.load_turn(&id)
                    && self.needs_attending(&session)
                    && let Some(tab) = session.tab.filter(|tab| !self.browser.is_remote(tab))
                    && self.browser.address_of(&tab).await.is_some()
                {
                    found.push(session.id);
                }
            }
        }
        found
    }

    /// Waits for a session's answer until a command takes the turn up. The answer is stored, and stays uncollected.
    pub async fn attend(&self, session: &str) {
        let Ok(session) = self.store.load(session) else { return };
        let id = session.latest();
        let wait = Wait { timeout: Some(Duration::MAX), skip_files: true, background: true, ..Wait::default() };
        let waiting = async {
            WaitLoop::run(self, session, id.clone(), Handover::default(), Goal::Answer, Call::new(&wait, &|_| {}))
                .await;
            if self.store.load_turn(&id).is_ok_and(|session| !session.turn(&id).is_finished()) {
                tokio::time::sleep(BETWEEN_WAITS).await;
            }
        };
        // A wait that has ended the turn is left to tidy up after it.
        let goes_on = |session: Session| session.turn(&id).is_finished() || self.needs_attending(&session);
        let giving_way = async {
            while self.store.load_turn(&id).is_ok_and(goes_on) {
                tokio::time::sleep(CHECK_EVERY).await;
            }
        };
        tokio::select! { () = waiting => {}, () = giving_way => {} }
    }

    /// Whether closing a browser with these tabs would end a running turn, or a chat that cannot be opened again.
    pub fn needs_browser(&self, tabs: &[String]) -> bool {
        let needs_it = |session: Session| {
            let id = session.latest();
            let is_answered = session.turns.iter().any(|turn| turn.is_complete());
            let is_worth_keeping = (session.temporary && is_answered) || session.turn(&id).may_hold_an_answer();
            let is_only_copy = session.reopen_at().is_none() && is_worth_keeping;
            match &session.tab {
                Some(tab) => tabs.contains(tab) && (is_only_copy || self.store.is_running(&id)),
                None => *session.turn(&id).outcome() == Outcome::Running && self.store.is_waiting(&id),
            }
        };
        self.store.sessions().map_or(true, |mut sessions| sessions.any(needs_it))
    }
}
