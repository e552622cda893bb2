//! How a turn is named.

use serde::{Deserialize, Serialize};

/// One turn of one session. Turns count from 1.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TurnId {
    pub session: String,
    pub number: usize,
}
