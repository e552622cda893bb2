//! The way to one remote session, which other processes may be using too.

mod pending;
pub(crate) mod transfer;

use std::path::PathBuf;

pub(crate) use pending::{CAPABILITY, PendingSession};

use crate::endpoint::Endpoint;

pub(crate) struct Link {
    pub endpoint: Endpoint,
    pub session: String,
    /// Held while the session is inside a frame.
    pub frame_lock: PathBuf,
    /// Held from the request for a new session until its tab is first sent somewhere, by when a record names it.
    pub pending: Option<PendingSession>,
}
