//! Arithmetic on times that cannot overflow.

use std::time::Duration;

use jiff::Timestamp;

/// The moment `time` after `start`, or the last that there is.
pub fn saturating_add(start: Timestamp, time: Duration) -> Timestamp {
    start.saturating_add(time).unwrap_or(Timestamp::MAX)
}
