//! Where each vendor's queue is kept, and how the store tells what has become of the turns in it.

use std::fs;

use jiff::Timestamp;
use lastword_core::ids::TurnId;
use lastword_core::pacing::{SendQueue, TurnStates};

use crate::locks::LockName;
use crate::{Result, Store, write_json};

impl Store {
    /// A queue only paces later sends, so one that cannot be read counts as empty.
    pub fn queue(&self, vendor: &str) -> SendQueue {
        serde_json::from_slice(&fs::read(self.queue_path(vendor)).unwrap_or_default()).unwrap_or_default()
    }

    /// Changes the queue as it is on disk now, under its lock.
    pub fn update_queue<T>(&self, vendor: &str, change: impl FnOnce(&mut SendQueue) -> T) -> Result<T> {
        let _lock = self.lock(LockName::Queue(vendor))?;
        let before = self.queue(vendor);
        let mut queue = before.clone();
        let outcome = change(&mut queue);
        if queue != before {
            write_json(&self.queue_path(vendor), &queue)?;
        }
        Ok(outcome)
    }

    fn queue_path(&self, vendor: &str) -> std::path::PathBuf {
        self.home.join("lines").join(format!("{vendor}.json"))
    }

    /// No process is sending in this session or waiting for it.
    pub fn is_unattended(&self, session: &str) -> bool {
        [LockName::Send(session), LockName::Attend(session)]
            .into_iter()
            .all(|name| self.try_lock(name).is_ok_and(|free| free.is_some()))
    }
}

impl TurnStates for Store {
    fn is_running(&self, id: &TurnId) -> bool {
        self.load_turn(id).is_ok_and(|session| {
            let turn = session.turn(id);
            turn.is_live(Timestamp::now()) && (turn.intent().is_some() || self.is_waiting(id))
        })
    }

    fn is_waiting(&self, id: &TurnId) -> bool {
        super::is_id(&id.session) && self.is_locked(LockName::Send(&id.session))
    }
}
