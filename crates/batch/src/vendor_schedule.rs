//! One vendor's line of rows: what each ending means for it, and when its next row may start.
//!
//! It reads no clock. The engine paces the sends themselves; this decides what is worth asking it for.

use std::collections::VecDeque;
use std::time::Duration;

use jiff::Timestamp;
use lastword_base::{Code, Problem};
use lastword_core::report::{Report, Sent, Status};
use tokio::time::Instant;

/// How long a limit is waited out.
const LONGEST_LIMIT: Duration = Duration::from_secs(24 * 3600);

/// How long after asking for a person the site is looked at again. Each look replaces the tab that was left for them.
const FIRST_RECHECK: Duration = Duration::from_secs(300);

/// How many rows in a row may be spent with no answer.
const MOST_FAILURES: u32 = 10;

/// How many pauses an outage gets: 6 s in all at a site that has never worked, and 34 minutes at one that has.
const MOST_PAUSES: [u32; 2] = [2, 10];

/// Why a row has no ending of its own yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Setback {
    /// Time lifts it, and nothing was sent.
    Limit,
    Person,
    /// The network, the site or the browser failed, and may come back.
    Outage,
}

impl Setback {
    pub fn of(report: &Report) -> Option<Self> {
        use Code::*;
        let unsent = report.sent == Sent::No;
        match report.error.as_ref()?.error_code {
            SignedOut | Subscription | TabStuck | BrowserNotFound | DriverNotFound => Some(Self::Person),
            code if code.needs_the_tab() => Some(Self::Person),
            BrowserUnreachable | BrowserBusy | LoadFailed | ConnectionLost => Some(Self::Outage),
            UnknownLayout | NoComposer | RequestFailed | Overloaded | NotSent | StoreIo if unsent => Some(Self::Outage),
            _ => (unsent && report.status == Status::Blocked).then_some(Self::Limit),
        }
    }
}

/// Whether a look at a sent row found it failed, as opposed to finding it running or not getting to see it.
pub(super) fn may_send_again(report: &Report) -> bool {
    let unseen = |code: Code| {
        matches!(code, Code::UnknownLayout | Code::TabMoved | Code::LoadFailed | Code::PageTooLarge)
            || ["browser.", "store.", "rules."].iter().any(|family| code.as_str().starts_with(family))
    };
    report.error.as_ref().is_some_and(|error| !unseen(error.error_code)) && Setback::of(report) != Some(Setback::Person)
}

/// Why no row of a vendor starts.
#[derive(Clone, Debug)]
pub(super) struct Hold {
    pub problem: Problem,
    /// When one row tries again, if any does.
    pub until: Option<Instant>,
    /// When a try is expected to get through.
    pub lifts: Option<Instant>,
    /// The batch stays for it, even with nothing else to do.
    pub awaited: bool,
}

#[derive(Default)]
pub(super) struct VendorSchedule {
    pub line: VecDeque<usize>,
    pub flying: usize,
    /// Those in flight that the site has not taken yet.
    pub starting: usize,
    /// It stays after its time is up, until a row gets through.
    pub hold: Option<Hold>,
    /// The kind of setback, since when, and how many pauses it has cost.
    trouble: Option<(Setback, Instant, u32)>,
    has_worked: bool,
    failures: u32,
}

impl VendorSchedule {
    fn is_held(&self, now: Instant) -> bool {
        self.hold.as_ref().is_some_and(|hold| hold.until.is_none_or(|until| now < until))
    }

    /// After a pause, one row goes ahead to find out.
    pub fn has_room(&self, most: usize, now: Instant) -> bool {
        !self.is_held(now) && self.flying < most.max(1) && (self.hold.is_none() || self.starting == 0)
    }

    /// The site has taken a prompt.
    pub fn took_a_prompt(&mut self, now: Instant) {
        self.has_worked = true;
        if !self.is_held(now) {
            (self.hold, self.trouble) = (None, None);
        }
    }

    /// Pauses the lane. Returns whether that is news: rows that were in flight together meet the same wall.
    pub fn set_back(&mut self, setback: Setback, problem: Problem, now: Instant, wall_clock: Timestamp) -> bool {
        let outranks = setback == Setback::Person && self.hold.as_ref().is_some_and(|hold| hold.awaited);
        if self.is_held(now) && !outranks {
            return false;
        }
        let same = self.trouble.filter(|(kind, ..)| *kind == setback);
        let (since, pauses) = same.map_or((now, 0), |(_, since, pauses)| (since, pauses));
        let doubled = |first: Duration, most: u64| (first * 2u32.pow(pauses.min(16))).min(Duration::from_secs(most));
        let reset = problem.reset_at.and_then(|at| Duration::try_from(at.duration_since(wall_clock)).ok());
        let reset = reset.unwrap_or_default();
        let (pause, awaited) = match setback {
            Setback::Person => (doubled(FIRST_RECHECK, 3600), false),
            Setback::Outage if pauses >= MOST_PAUSES[usize::from(self.has_worked)] => (FIRST_RECHECK, false),
            Setback::Outage => (doubled(Duration::from_secs(2), 3600), true),
            // The engine turns a try away until the reset, with no page opened, and a person can end that early.
            Setback::Limit => (doubled(Duration::from_secs(1), 60), now - since + reset <= LONGEST_LIMIT),
        };
        self.trouble = Some((setback, since, pauses + 1));
        let is_repeat = |last: &Hold| last.awaited == awaited && last.problem == problem;
        let is_news = setback == Setback::Outage || !self.hold.as_ref().is_some_and(is_repeat);
        self.hold = Some(Hold { problem, until: Some(now + pause), lifts: now.checked_add(pause.max(reset)), awaited });
        is_news
    }

    /// Counts the ending of a row that this run sent. Returns whether that halts the lane.
    pub fn spent(&mut self, report: &Report) -> bool {
        self.failures = if report.error.is_some() { self.failures + 1 } else { 0 };
        let Some(last) = report.error.as_ref().filter(|_| self.failures == MOST_FAILURES) else { return false };
        let message = format!("{MOST_FAILURES} prompts in a row brought no answer; the last: {}", last.message);
        self.hold =
            Some(Hold { problem: Problem::new(Code::BatchHalted, message), until: None, lifts: None, awaited: false });
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_batch_stays_only_so_long_for_trouble_that_never_ends() {
        let cases = [
            (Setback::Limit, false, 24 * 60),
            (Setback::Outage, true, 34),
            (Setback::Outage, false, 0),
            (Setback::Person, true, 0),
        ];
        for (setback, has_worked, minutes) in cases {
            let (mut vendor_schedule, began) =
                (VendorSchedule { has_worked, ..VendorSchedule::default() }, Instant::now());
            let mut now = began;
            for _ in 0..10_000 {
                vendor_schedule.set_back(setback, Problem::input("no"), now, Timestamp::now());
                assert!(!vendor_schedule.has_room(3, now));
                let Some(Hold { until: Some(until), awaited: true, .. }) = vendor_schedule.hold else { break };
                now = until;
            }
            assert_eq!((now - began).as_secs() / 60, minutes, "{setback:?}");
        }
    }
}
