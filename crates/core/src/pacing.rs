//! One vendor's queue: who may send next, so that all processes together stay gentle with the account.
//!
//! Reads no clock or file: callers pass in the time, and what has become of each turn.

use std::time::Duration;

use jiff::Timestamp;
use lastword_base::{Code, Problem, saturating_add};
use serde::{Deserialize, Serialize};

use crate::ids::TurnId;

/// A limit that is met again within this long of the last pause's end doubles the pause.
const RELAPSE: Duration = Duration::from_secs(600);
const MOST_DOUBLINGS: u32 = 4;

/// How gently one vendor is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pacing {
    pub chats_at_once: usize,
    /// The least time between two sends.
    pub send_gap: Duration,
    /// The first pause after a limit whose notice names no reset.
    pub limit_pause: Duration,
}

impl Default for Pacing {
    /// ChatGPT has been seen to object to six chats at once.
    fn default() -> Self {
        Self { chats_at_once: 3, send_gap: Duration::from_secs(2), limit_pause: Duration::from_secs(30) }
    }
}

/// What the user has set of a vendor's pacing. The rest is the site's own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PacingSettings {
    pub chats_at_once: Option<usize>,
    pub send_gap: Option<Duration>,
    pub limit_pause: Option<Duration>,
}

impl PacingSettings {
    pub fn over(self, usual: Pacing) -> Pacing {
        Pacing {
            chats_at_once: self.chats_at_once.unwrap_or(usual.chats_at_once),
            send_gap: self.send_gap.unwrap_or(usual.send_gap),
            limit_pause: self.limit_pause.unwrap_or(usual.limit_pause),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct SendQueue {
    /// The turns that were let through, and may still be running.
    pub places: Vec<TurnId>,
    /// First come, first served.
    pub waiting: Vec<TurnId>,
    last_admitted: Option<Timestamp>,
    last_click: Option<Timestamp>,
    pub pauses: Vec<Pause>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Pause {
    /// What the site said.
    pub problem: Problem,
    pub until: Timestamp,
    /// A quota is counted for each model and for research, so it holds back only requests for the same.
    pub only: Option<String>,
    doublings: u32,
}

/// Why a turn may not be sent yet.
#[derive(Clone, Debug, PartialEq)]
pub enum Hold {
    Paused(Box<Pause>),
    /// So many turns came earlier.
    Behind(usize),
    /// It is next, and so many chats are running.
    Full(usize),
    /// It is next, and the last send was too recent by this much.
    Gap(Duration),
}

/// What the store and the locks say of other turns.
pub trait TurnStates {
    fn is_running(&self, id: &TurnId) -> bool;
    /// Its process is still there.
    fn is_waiting(&self, id: &TurnId) -> bool;
}

impl SendQueue {
    /// Gives the turn a place, or says why not. `wants` names the model and mode that it asks for.
    pub fn admit(
        &mut self,
        id: &TurnId,
        wants: &str,
        pacing: Pacing,
        others: &impl TurnStates,
        now: Timestamp,
    ) -> Result<(), Hold> {
        // A turn that was never sent can be tried again under its old number.
        self.places.retain(|other| other != id);
        let applies = |pause: &&Pause| pause.until > now && pause.only.as_ref().is_none_or(|only| only == wants);
        if let Some(pause) = self.pauses.iter().filter(applies).max_by_key(|pause| pause.until).cloned() {
            self.leave(id);
            return Err(Hold::Paused(pause.into()));
        }
        let mut ahead = self.waiting.iter().position(|other| other == id).unwrap_or_else(|| {
            self.waiting.push(id.clone());
            self.waiting.len() - 1
        });
        while ahead > 0 && !others.is_waiting(&self.waiting[ahead - 1]) {
            ahead -= 1;
            self.waiting.remove(ahead);
        }
        if ahead > 0 {
            return Err(Hold::Behind(ahead));
        }
        if self.places.len() >= pacing.chats_at_once {
            self.places.retain(|other| others.is_running(other));
        }
        if self.places.len() >= pacing.chats_at_once {
            return Err(Hold::Full(self.places.len()));
        }
        space(&mut self.last_admitted, pacing.send_gap, now).map_err(Hold::Gap)?;
        self.leave(id);
        self.places.push(id.clone());
        Ok(())
    }

    /// Pages take different times to load, so the gap is kept again at the click. An error is the time left.
    pub fn click(&mut self, pacing: Pacing, now: Timestamp) -> Result<(), Duration> {
        space(&mut self.last_click, pacing.send_gap, now)
    }

    pub fn leave(&mut self, id: &TurnId) {
        self.waiting.retain(|other| other != id);
    }

    /// Pauses the vendor for a rate limit or quota that a turn has met.
    pub fn pause(&mut self, problem: &Problem, wants: &str, pacing: Pacing, now: Timestamp) {
        self.pauses.retain(|pause| saturating_add(pause.until, RELAPSE) > now);
        let only = (problem.code == Code::Quota).then(|| wants.to_owned());
        let earlier = self.pauses.iter().position(|pause| pause.only == only).map(|at| self.pauses.remove(at));
        // Turns that were under way together meet the same limit, which is no reason to wait longer.
        let doublings = earlier.as_ref().map_or(0, |pause| pause.doublings + u32::from(pause.until <= now));
        let doublings = doublings.min(MOST_DOUBLINGS);
        let until = problem.reset_at.filter(|at| *at > now);
        let until = until.unwrap_or(saturating_add(now, doubled(pacing.limit_pause, doublings)));
        let pause = Pause { problem: problem.clone(), until, only, doublings };
        self.pauses.push(earlier.filter(|earlier| earlier.until > until).unwrap_or(pause));
    }
}

/// A pause that began as `first` and has been met again so many times.
pub fn doubled(first: Duration, times: u32) -> Duration {
    first.saturating_mul(1 << times.min(16))
}

/// Notes `now` if the gap has passed.
fn space(last: &mut Option<Timestamp>, gap: Duration, now: Timestamp) -> Result<(), Duration> {
    // A clock that was set back must not hold everything up.
    *last = last.map(|last| last.min(now));
    if let Some(due) = last.map(|last| saturating_add(last, gap)).filter(|due| *due > now) {
        return Err(due.duration_since(now).unsigned_abs());
    }
    *last = Some(now);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);
    const PACING: Pacing = Pacing { chats_at_once: 2, send_gap: SECOND, limit_pause: Duration::from_secs(30) };

    /// The turns that are over, or whose process is gone.
    struct Gone(&'static str);

    impl TurnStates for Gone {
        fn is_running(&self, id: &TurnId) -> bool {
            !self.0.contains(&id.session)
        }

        fn is_waiting(&self, id: &TurnId) -> bool {
            self.is_running(id)
        }
    }

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    fn admit(line: &mut SendQueue, name: &str, wants: &str, gone: &'static str, second: i64) -> Result<(), Hold> {
        line.admit(&TurnId { session: name.into(), number: 1 }, wants, PACING, &Gone(gone), at(second))
    }

    #[test]
    fn turns_go_in_order_spaced_and_no_more_than_the_limit_at_once() {
        let steps = [
            ("a", "", 0, Ok(())),
            ("b", "", 0, Err(Hold::Gap(SECOND))),
            ("c", "", 1, Err(Hold::Behind(1))),
            ("b", "", 1, Ok(())),
            ("c", "", 5, Err(Hold::Full(2))),
            ("d", "", 5, Err(Hold::Behind(1))),
            ("e", "a", 6, Err(Hold::Behind(2))),
            ("e", "acd", 6, Ok(())),
            ("f", "acd", 9, Err(Hold::Full(2))),
        ];
        let mut line = SendQueue::default();
        for (name, gone, second, expected) in steps {
            assert_eq!(admit(&mut line, name, "", gone, second), expected, "{name} at {second}");
        }
    }

    #[test]
    fn clicks_are_spaced_even_when_the_clock_is_set_back() {
        let mut line = SendQueue::default();
        let clicks = [100, 100, 101, 7, 8].map(|second| line.click(PACING, at(second)));
        assert_eq!(clicks, [Ok(()), Err(SECOND), Ok(()), Err(SECOND), Ok(())]);
    }

    #[test]
    fn a_limit_with_no_reset_pauses_for_longer_each_time_it_comes_back() {
        let (mut line, limit) = (SendQueue::default(), Problem::new(Code::RateLimited, "Too many requests"));
        let met = [(0, 30), (10, 40), (40, 100), (100, 220), (220, 460), (460, 940), (940, 1420), (2020, 2050)];
        for (second, until) in met {
            line.pause(&limit, "pro", PACING, at(second));
            let held = admit(&mut line, "a", "instant", "", until - 1);
            assert!(matches!(&held, Err(Hold::Paused(pause)) if pause.until == at(until)), "{second}: {held:?}");
        }
        assert_eq!(admit(&mut line, "a", "instant", "", 2050), Ok(()));
    }

    #[test]
    fn a_quota_holds_its_own_model_until_the_reset_and_nobody_behind_it() {
        let mut line = SendQueue::default();
        assert_eq!(admit(&mut line, "a", "pro", "", 0), Ok(()));
        assert_eq!(admit(&mut line, "b", "pro", "", 0), Err(Hold::Gap(SECOND)));
        let quota = Problem::new(Code::Quota, "Limit reached");
        line.pause(&Problem { reset_at: Some(at(9000)), ..quota.clone() }, "pro", PACING, at(1));
        line.pause(&quota, "pro", PACING, at(2));
        assert!(matches!(admit(&mut line, "b", "pro", "a", 8999), Err(Hold::Paused(_))));
        assert_eq!(admit(&mut line, "c", "instant", "a", 8999), Ok(()));
        assert_eq!(admit(&mut line, "b", "pro", "a", 9000), Ok(()));
    }
}
