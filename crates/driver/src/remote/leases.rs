//! A note of each remote session that lastword has begun, by which any later process finds it or ends it.

use std::fs;
use std::io;
use std::path::PathBuf;
use std::time::Duration;

use lastword_base::{private_dir, write_atomically};
use serde::{Deserialize, Serialize};

use crate::endpoint::Endpoint;
use crate::link::PendingSession;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Lease {
    pub session: String,
    /// Where the session is, without credentials.
    pub address: String,
    /// The name of the [`PendingSession`] that it began as.
    #[serde(rename = "ticket")]
    pub pending: String,
    /// The handle of our tab, once there is one.
    pub window: Option<String>,
    /// The browser was there before the session, so ending the session does not close the tab.
    pub shared: bool,
    /// Nothing needs it any more. The note stays until the session and its tab are known to be gone.
    pub released: bool,
}

impl Lease {
    /// `None` if `session` is no id.
    pub fn new(session: &str, endpoint: &Endpoint, pending: &PendingSession) -> Option<Self> {
        let (session, address, pending) = (session.to_owned(), endpoint.to_string(), pending.name.clone());
        is_id(&session).then_some(Self { session, address, pending, window: None, shared: false, released: false })
    }
}

/// An id comes from a server and from stored records, and goes into paths and URLs.
fn is_id(text: &str) -> bool {
    (1..=128).contains(&text.len()) && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
}

pub(super) struct Leases {
    pub folder: PathBuf,
}

impl Leases {
    fn path(&self, session: &str) -> PathBuf {
        self.folder.join(format!("{session}.json"))
    }

    pub fn lock_path(&self, name: &str) -> PathBuf {
        self.folder.join(format!("{name}.lock"))
    }

    pub fn get(&self, session: &str) -> Option<Lease> {
        let bytes = fs::read(self.path(Some(session).filter(|session| is_id(session))?)).ok()?;
        serde_json::from_slice(&bytes).ok().filter(|lease: &Lease| lease.session == session)
    }

    pub fn at(&self, address: &str) -> Vec<Lease> {
        let names = fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.file_name());
        let leases = names.filter_map(|name| self.get(name.to_str()?.strip_suffix(".json")?));
        leases.filter(|lease| lease.address == address).collect()
    }

    pub fn save(&self, lease: &Lease) -> io::Result<()> {
        private_dir(&self.folder)?;
        write_atomically(&self.path(&lease.session), &serde_json::to_vec(lease)?)
    }

    pub fn age(&self, lease: &Lease) -> Duration {
        let written = fs::metadata(self.path(&lease.session)).and_then(|file| file.modified());
        written.ok().and_then(|at| at.elapsed().ok()).unwrap_or_default()
    }

    pub fn forget(&self, lease: &Lease) {
        // A note that stays is met again by the next sweep.
        let _ = fs::remove_file(self.path(&lease.session));
        let _ = fs::remove_file(self.lock_path(&lease.session));
    }
}
