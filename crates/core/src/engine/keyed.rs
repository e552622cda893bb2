//! Turns as a batch or a panel finds them again. Nothing here sends.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::compose::Handover;
use super::wait::{Goal, Waiter};
use super::{Call, Engine, Events, Wait, lost_track};
use crate::session::{Outcome, Session, TurnId};
use crate::{Problem, Report};

/// When a turn was sent, and when it ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Times {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sent_at: Option<Timestamp>,
    /// When lastword saw the end, which is later than the end itself if nothing was watching.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ended_at: Option<Timestamp>,
}

impl Times {
    pub(crate) fn seconds(&self) -> Option<f64> {
        Some(self.ended_at?.duration_since(self.sent_at?).as_secs_f64().max(0.0))
    }
}

impl Engine {
    fn keyed(&self, key: &str) -> Result<Option<(Session, TurnId)>, Problem> {
        let Some(id) = self.store.key(key)?.map(|keyed| keyed.turn) else { return Ok(None) };
        Ok(Some((self.store.load_turn(&id)?, id)))
    }

    /// Waits for the turn that an idempotency key stands for, whatever has been asked in its session since.
    pub(crate) async fn poll_key(&self, key: &str, wait: Wait, events: Events<'_>) -> Option<Report> {
        Some(match self.keyed(key).transpose()? {
            Ok((session, id)) => {
                Waiter::run(self, session, id, Handover::default(), Goal::Answer, Call::new(&wait, events)).await
            }
            Err(problem) => lost_track(problem),
        })
    }

    /// What the store knows of that turn.
    pub(crate) fn stored_key(&self, key: &str) -> Option<Report> {
        let settled = self.keyed(key).transpose()?.and_then(|(session, id)| {
            let session = self.settle_unsent(&id)?.unwrap_or(session);
            Ok(self.store.report(&session, &id))
        });
        Some(settled.unwrap_or_else(lost_track))
    }

    pub fn times(&self, report: &Report) -> Times {
        let id = report.session_id.clone().zip(report.turn).map(|(session, number)| TurnId { session, number });
        let Some((session, id)) = id.and_then(|id| Some((self.store.load_turn(&id).ok()?, id))) else {
            return Times::default();
        };
        let turn = session.turn(&id);
        let ended_at = match turn.outcome() {
            Outcome::Running => None,
            Outcome::Complete { at, .. } | Outcome::Failed { at, .. } => Some(*at),
        };
        Times { sent_at: turn.intent.as_ref().map(|intent| intent.at), ended_at }
    }
}
