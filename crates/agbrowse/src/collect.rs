//! How, and for how long, agbrowse's flags say to wait.

use std::time::Duration;

use jiff::Timestamp;
use lastword_base::saturating_add;

use crate::args::Collect;

pub fn until(deadline: Timestamp) -> Duration {
    Duration::try_from(deadline.duration_since(Timestamp::now())).unwrap_or_default()
}

impl Collect {
    fn timeout(&self) -> Option<Duration> {
        self.timeout.or(self.thinking_time)
    }

    /// The deadline that these flags set, if they set one.
    pub fn deadline(&self) -> Option<Timestamp> {
        self.deadline.or(self.timeout().map(|timeout| saturating_add(Timestamp::now(), timeout)))
    }

    /// A wait's length, for a turn with this deadline.
    pub fn length(&self, deadline: Timestamp) -> Duration {
        self.timeout().unwrap_or_else(|| until(self.deadline.unwrap_or(deadline)).max(Duration::from_secs(1)))
    }
}
