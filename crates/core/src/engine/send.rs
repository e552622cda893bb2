//! Turns a request into a stored turn, and has it sent once however often it is repeated.

use std::time::Duration;

use super::compose::Sender;
use super::wait::{Goal, Waiter};
use super::{Call, Engine};
use crate::provider::Provider;
use crate::session::{Outcome, Session, Turn, TurnId};
use crate::store::{Keyed, Lock, Text};
use crate::{Code, Problem, Report, Request, Sent, sha256};

/// How long a wait with no timeout lasts. Slow models work for over an hour.
const DEADLINE: Duration = Duration::from_secs(2 * 3600);

/// A turn for this request, with the send lock if it is this call's to send.
struct Claim {
    session: Session,
    id: TurnId,
    lock: Option<Lock>,
}

impl Engine {
    /// An error means that no turn was made.
    pub(super) async fn submit(&self, request: &Request, goal: Goal, call: Call<'_>) -> Result<Report, Problem> {
        let vendor = request.vendor.as_deref();
        let earlier = request.session.as_deref().map(|prefix| self.choose(Some(prefix), vendor)).transpose()?;
        let provider = self.provider(earlier.as_ref().map(|session| session.vendor.as_str()).or(vendor))?;
        let prompt = request.checked_prompt(&*provider)?;

        let claim = || self.claim(request, earlier.as_ref(), &*provider, &prompt);
        let Claim { mut session, mut id, mut lock } = claim()?;
        call.announce(&session, &id);
        if lock.is_none() {
            let report = Waiter::run(self, session.clone(), id.clone(), None, goal, call).await;
            if report.error.as_ref().is_none_or(|error| error.error_code != Code::NotSent) {
                return Ok(report);
            }
            Claim { session, id, lock } = claim()?;
        }
        let mut page = None;
        if let Some(_sending) = lock {
            let sender = Sender { engine: self, provider, id: &id, prompt: &prompt, call };
            page = match sender.deliver().await {
                Ok(page) => page,
                Err(problem) => return Ok(self.give_up_unsent(&session, &id, problem).await),
            };
        }
        Ok(Waiter::run(self, session, id, page, goal, call).await)
    }

    fn claim(
        &self,
        request: &Request,
        earlier: Option<&Session>,
        provider: &dyn Provider,
        prompt: &str,
    ) -> Result<Claim, Problem> {
        let turn = Turn::new(prompt, DEADLINE);
        let fresh = |turn| match earlier {
            Some(session) => self.add_turn(&session.latest(), turn, prompt, false),
            None => {
                let session = Session::new(provider.vendor(), provider.start_url(), turn);
                Ok(Claim { lock: Some(self.store.create(&session, prompt)?), id: session.latest(), session })
            }
        };
        let Some(key) = &request.idempotency_key else { return fresh(turn) };
        let fingerprint = sha256(format!("{}\0{}\0{prompt}", provider.vendor(), earlier.map_or("", |s| &s.id)));

        let _keys = self.store.keys_lock()?;
        let claim = match self.store.key(key)? {
            None => fresh(turn)?,
            Some(keyed) if keyed.request != fingerprint => {
                let message = format!("the key {key:?} belongs to another request, in session {}", keyed.turn.session);
                return Err(Problem::new(Code::KeyConflict, message));
            }
            Some(Keyed { turn: id, .. }) => {
                let session = self.store.load_turn(&id)?;
                if session.turn(&id).sent() != Sent::No {
                    return Ok(Claim { session, id, lock: None });
                }
                self.add_turn(&id, turn, prompt, true)?
            }
        };
        if let Err(problem) = self.store.save_key(key, &Keyed { turn: claim.id.clone(), request: fingerprint }) {
            let _ = self.store.update(&claim.id, |session| session.turn_mut(&claim.id).fail_unsent(problem.clone()));
            return Err(problem);
        }
        Ok(claim)
    }

    /// Adds a turn to the session of `after`. With `retry`, it takes that unsent turn's place if it is the latest.
    fn add_turn(&self, after: &TurnId, turn: Turn, prompt: &str, retry: bool) -> Result<Claim, Problem> {
        let busy =
            || Problem::new(Code::SessionBusy, format!("session {} is still waiting for an answer", after.session));
        let lock = self.store.wait_for_send_lock(&after.session)?.ok_or_else(busy)?;
        let session = self.store.try_update(after, |session| {
            let latest = session.latest();
            let last = session.turn_mut(&latest);
            last.abandon_if_unclicked();
            if *last.outcome() == Outcome::Running {
                return Err(busy());
            }
            if retry && latest == *after {
                session.turns.pop();
            }
            session.turns.push(turn);
            self.store.save_text(&session.latest(), Text::Prompt, prompt)
        })?;
        Ok(Claim { id: session.latest(), session, lock: Some(lock) })
    }

    async fn give_up_unsent(&self, session: &Session, id: &TurnId, problem: Problem) -> Report {
        let mut spare_tab = None;
        let stored = self.store.update(id, |session| {
            session.turn_mut(id).fail_unsent(problem.clone());
            // A chat with turns but no address lives only in its tab.
            if session.reopen_at().is_some() || session.turns.iter().all(|turn| turn.binding.is_none()) {
                spare_tab = session.tab.take();
            }
        });
        if let Some(tab) = spare_tab {
            self.retire(&session.vendor, &tab, problem.code).await;
        }
        match stored {
            Ok(session) => session.report(id),
            Err(_) => Report { sent: Sent::No, ..session.report(id) }.failed(problem),
        }
    }

    /// Closes a tab that `code` made useless, unless a person needs it. One such tab is kept for each vendor.
    pub(super) async fn retire(&self, vendor: &str, tab: &str, code: Code) {
        let spare =
            if code.needs_the_tab() { self.store.keep_tab(vendor, tab).ok().flatten() } else { Some(tab.to_owned()) };
        if let Some(tab) = spare {
            self.browser.close(&tab).await;
        }
    }
}
