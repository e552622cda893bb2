//! Time as the state machines are told it.

use std::time::Duration;

use jiff::Timestamp;

#[derive(Clone, Copy, Debug, Default)]
pub struct Now {
    /// Since the command began, by a clock that never jumps. It stands still while a laptop sleeps.
    pub steady: Duration,
    pub wall: Timestamp,
}

impl Now {
    pub(crate) fn since(self, steady: Duration) -> Duration {
        self.steady.saturating_sub(steady)
    }

    pub(crate) fn since_wall(self, wall: Timestamp) -> Duration {
        self.wall.duration_since(wall).try_into().unwrap_or_default()
    }
}

/// Times a state that must last before it is acted on.
pub struct Debounce<T>(Option<(T, Duration)>);

impl<T> Default for Debounce<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: PartialEq> Debounce<T> {
    /// How long `state` has held without a break.
    pub fn see(&mut self, state: T, now: Now) -> Duration {
        let same = self.0.take().filter(|(earlier, _)| *earlier == state);
        now.since(self.0.insert(same.unwrap_or((state, now.steady))).1)
    }

    pub fn reset(&mut self) {
        self.0 = None;
    }
}
