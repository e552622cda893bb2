//! Where each vendor's line is kept, and how the store tells what has become of the turns in it.

use std::fs;

use jiff::Timestamp;
use lastword_base::Lock;
use lastword_core::ids::TurnId;
use lastword_core::pacing::{SendQueue, TurnStates};
use lastword_core::session::Outcome;

use crate::{Result, Store, write_json};

impl Store {
    /// A line only paces later sends, so one that cannot be read counts as empty.
    pub fn line(&self, vendor: &str) -> SendQueue {
        serde_json::from_slice(&fs::read(self.queue_path(vendor)).unwrap_or_default()).unwrap_or_default()
    }

    /// Changes the line as it is on disk now, under its lock.
    pub fn update_queue<T>(&self, vendor: &str, change: impl FnOnce(&mut SendQueue) -> T) -> Result<T> {
        let _lock = Lock::take(&self.lock_path(&format!("line-{vendor}"))?)?;
        let before = self.line(vendor);
        let mut line = before.clone();
        let outcome = change(&mut line);
        if line != before {
            write_json(&self.queue_path(vendor), &line)?;
        }
        Ok(outcome)
    }

    fn queue_path(&self, vendor: &str) -> std::path::PathBuf {
        self.home.join("lines").join(format!("{vendor}.json"))
    }

    /// Says, for as long as it is held, that somebody is waiting for the session's answer. Any number can hold it.
    pub fn attend(&self, session: &str) -> Option<Lock> {
        Lock::share(&self.lock_path(&format!("attend-{session}")).ok()?)
    }

    /// No process is sending in this session or waiting for it.
    pub fn is_unattended(&self, session: &str) -> bool {
        [format!("send-{session}"), format!("attend-{session}")]
            .iter()
            .all(|name| self.try_lock(name).is_ok_and(|free| free.is_some()))
    }
}

impl TurnStates for Store {
    fn is_running(&self, id: &TurnId) -> bool {
        self.load_turn(id).is_ok_and(|session| {
            let turn = session.turn(id);
            *turn.outcome() == Outcome::Running
                && turn.deadline > Timestamp::now()
                && (turn.intent.is_some() || self.is_waiting(id))
        })
    }

    fn is_waiting(&self, id: &TurnId) -> bool {
        super::is_id(&id.session) && self.try_send_lock(&id.session).is_ok_and(|free| free.is_none())
    }
}
