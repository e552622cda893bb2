//! How, and for how long, agbrowse's flags say to wait.

use std::time::Duration;

use jiff::Timestamp;
use lastword_base::saturating_add;
use lastword_core::archive::ArchiveMode;
use lastword_engine::{Action, Policy, Wait};

use super::Failure;
use super::args::{Collect, Target};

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

    pub fn action(&self) -> Action<'static> {
        Action { copy: self.allow_copy_markdown_fallback, ..Action::default() }
    }

    /// How to wait, but not for how long.
    pub fn wait(&self, vendor: &str, target: &Target, policy: &Policy) -> Result<Wait, Failure> {
        if vendor != "chatgpt" && self.archive == Some(ArchiveMode::Always) {
            return Err(Failure::unsupported("--archive always", "only a chat on chatgpt can be archived").on(vendor));
        }
        Ok(Wait {
            navigate: target.navigate,
            copy: self.allow_copy_markdown_fallback,
            archive: self.archive.filter(|_| vendor == "chatgpt"),
            skip_files: !policy.allows_downloads(),
            ..Wait::default()
        })
    }
}
