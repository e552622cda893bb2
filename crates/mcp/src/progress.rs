//! Follows the engine's events for one call, and passes them on to a client that asked for progress.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use lastword_core::report::Report;
use lastword_engine::{Engine, Event};
use rmcp::model::ProgressNotificationParam;
use tokio::sync::watch;

use crate::call::Call;

/// The least and the most time between two notifications. Some clients extend their timeout on each one.
const SPACING: Duration = Duration::from_millis(500);
const HEARTBEAT: Duration = Duration::from_secs(5);

#[derive(Clone, Default)]
struct Seen {
    turn: Option<(String, usize)>,
    state: String,
    /// What a research is doing, or why the prompt is queued.
    step: Option<String>,
}

pub struct Progress(watch::Receiver<Seen>);

impl Progress {
    /// With the function to give to the engine.
    pub fn new() -> (Self, impl Fn(Event) + Send + Sync + 'static) {
        let (sender, receiver) = watch::channel(Seen { state: "starting".into(), ..Seen::default() });
        let note = move |event| match event {
            Event::Turn { session_id, turn, .. } => sender.send_modify(|seen| seen.turn = Some((session_id, turn))),
            Event::Progress { phase, chars } => {
                let state = format!("{phase}, {chars} characters");
                sender.send_if_modified(|seen| std::mem::replace(&mut seen.state, state) != seen.state);
            }
            Event::Step(step) | Event::Queued(step) => sender.send_modify(|seen| seen.step = Some(step)),
            Event::Model(_) => sender.send_modify(|seen| seen.step = None),
            _ => {}
        };
        (Self(receiver), note)
    }

    /// For several waits in one call, with the function to call as each ends.
    pub fn of_many(count: usize) -> (impl Fn() + Send + Sync, Self) {
        let state = move |ended| format!("{ended} of {count} waits have ended");
        let (sender, receiver) = watch::channel(Seen { state: state(0), ..Seen::default() });
        let ended = AtomicUsize::new(0);
        let end = move || sender.send_modify(|seen| seen.state = state(ended.fetch_add(1, Ordering::Relaxed) + 1));
        (end, Self(receiver))
    }

    pub fn has_turn(&self) -> bool {
        self.0.borrow().turn.is_some()
    }

    /// What the store knows of the work's own turn, which need not be its session's latest.
    pub fn stored(&self, engine: &Engine) -> Option<Report> {
        let (session, turn) = self.0.borrow().turn.clone()?;
        Some(engine.stored_turn(&session, turn))
    }

    /// Resolves once the work has a session, and never if it ends without one.
    pub async fn announced(&self) {
        if self.0.clone().wait_for(|seen| seen.turn.is_some()).await.is_err() {
            std::future::pending().await
        }
    }

    /// Resolves only when the call is cancelled.
    pub async fn relay(&self, Call { context, silent, .. }: &Call) {
        let notifying = async {
            let Some(token) = context.meta.get_progress_token().filter(|_| !silent) else { return };
            let mut receiver = self.0.clone();
            for count in 1..u32::MAX {
                let Seen { turn, mut state, step } = receiver.borrow_and_update().clone();
                state.extend(step.map(|step| format!(" ({step})")));
                let message = turn.map_or_else(|| state.clone(), |(id, _)| format!("session {id}: {state}"));
                let note = ProgressNotificationParam::new(token.clone(), count.into()).with_message(message);
                // A client that has gone cancels the call by itself.
                let _ = context.peer.notify_progress(note).await;
                tokio::time::sleep(SPACING).await;
                let _ = tokio::time::timeout(HEARTBEAT - SPACING, receiver.changed()).await;
            }
        };
        context.ct.run_until_cancelled(notifying).await;
        context.ct.cancelled().await;
    }
}
