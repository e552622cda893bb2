//! The commands that send a prompt, collect its answer or stop it.

use std::time::Duration;

use lastword_core::report::Report;
use lastword_core::wait::Goal;

use crate::call::{Call, Events, Wait};
use crate::engine::{Engine, lost_track};
use crate::handover::Handover;
use crate::request::Request;

/// How long `stop` waits for the page to confirm.
const STOP_LIMIT: Duration = Duration::from_secs(15);

impl Engine {
    /// Sends the prompt and waits for its answer.
    pub async fn ask(&self, request: &Request, wait: Wait, events: Events<'_>) -> Report {
        self.submit(request, Goal::Answer, Call::new(&wait, events))
            .await
            .unwrap_or_else(|why| self.refused(request.idempotency_key.as_deref(), why))
    }

    /// Sends the prompt and returns once it is on the page.
    pub async fn send(&self, request: &Request, wait: Wait, events: Events<'_>) -> Report {
        self.submit(request, Goal::Sent, Call::new(&wait, events))
            .await
            .unwrap_or_else(|why| self.refused(request.idempotency_key.as_deref(), why))
    }

    /// Waits for the latest turn of a session, or of the only active one. It never sends.
    pub async fn poll(&self, session: Option<&str>, vendor: Option<&str>, wait: Wait, events: Events<'_>) -> Report {
        self.pick_up(session, vendor, Goal::Answer, Call::new(&wait, events)).await
    }

    /// Presses Stop and confirms it. An answer that has already finished is returned instead, as `wait` says.
    /// Its timeout is not used.
    pub async fn stop_with(
        &self,
        session: Option<&str>,
        vendor: Option<&str>,
        wait: Wait,
        events: Events<'_>,
    ) -> Report {
        let wait = Wait { timeout: Some(STOP_LIMIT), ..wait };
        self.pick_up(session, vendor, Goal::Stop, Call::new(&wait, events)).await
    }

    pub(crate) async fn pick_up(
        &self,
        session: Option<&str>,
        vendor: Option<&str>,
        goal: Goal,
        call: Call<'_>,
    ) -> Report {
        let session = match self.choose(session, vendor) {
            Ok(session) => session,
            Err(problem) => return lost_track(problem),
        };
        let id = session.latest();
        call.announce(&session, &id);
        if goal == Goal::Stop && session.turn(&id).is_unclicked() {
            // Its sender stores an intent only in a turn that has not ended. If this fails, the wait says why.
            let _ = self.store.update(&id, |session| session.turn_mut(&id).withdraw(jiff::Timestamp::now()));
        }
        let (session, handover) = match session.turn(&id).unfound_import() {
            None => (session, Handover::default()),
            Some(imported) => match self.find_imported(&session, &id, imported).await {
                Ok(found) => found,
                Err(problem) => return self.store.report(&session, &id).failed(problem),
            },
        };
        self.wait_for(session, id, handover, goal, call).await
    }
}
