//! What a wait remembers, grouped by how long it stays true.

use std::mem::Discriminant;
use std::time::Duration;

use jiff::Timestamp;
use lastword_base::Code;

use super::protocol::Overheard;
use crate::judge::{GAP, MissingEvidence};
use crate::page::{Answer, Reply};
use crate::reading::PageReading;
use crate::report::Phase;
use crate::time::{Debounce, Now};

/// Lasts as long as one load of the page.
#[derive(Default)]
pub(super) struct Document {
    pub name: String,
    pub overheard: Overheard,
    pub scrolls: u32,
    /// How often a side panel's chip has been clicked.
    pub openings: u32,
    /// A look that is waiting for its frame to be read.
    pub framed: Option<PageReading>,
    pub fetching: Fetching,
}

/// How far the documents behind a reply's cards have been read.
#[derive(Default)]
pub(super) struct Fetching {
    /// The reply's text and its cards' titles. What was read holds only while they stay the same.
    pub subject: (String, Vec<String>),
    pub read: Vec<Option<Answer>>,
    /// What the panel showed before it could have shown the next card's document, if that is known.
    pub before: Option<Option<Answer>>,
    /// When the next card was last clicked, and how often.
    pub clicked: Option<(Duration, u32)>,
    pub shown: Debounce<Option<Answer>>,
    /// The panel shows the next card's document, which has yet to stay the same.
    pub is_arriving: bool,
}

/// Which turn of the page is ours.
#[derive(Default)]
pub(super) struct Tracking {
    /// Our turn has been seen since the tab was last sent anywhere.
    pub seen: bool,
    pub last_seen: Duration,
    pub id: Debounce<Option<String>>,
    /// A person has added a prompt after ours, so the page's stream and its Stop are not ours.
    pub superseded: bool,
    /// The prompts whose answers were running when someone else pressed Stop.
    pub stopped: Vec<String>,
    /// The page has said that the click landed.
    pub click_landed: bool,
}

/// Where the tab is, and how it got there.
#[derive(Default)]
pub(super) struct Navigation {
    /// When this wait last sent the tab to the chat's address, and how often since the turn was last seen.
    pub steered: Option<(Duration, u32)>,
    pub away: Debounce<Code>,
    pub disconnected: Debounce<()>,
    /// The clock or the network had a gap, and the answer has not moved since.
    pub disturbed: bool,
    /// A document that lacks the prompt, and was loaded too soon after the click for that to count.
    pub loaded_early: Option<String>,
    /// Why the turn had been given up before this wait, until it is seen again.
    pub earlier_problem: Option<Code>,
    pub searched: bool,
    /// The page has been reloaded to shut a side panel.
    pub shut_panel: bool,
}

/// How far the answer has got.
pub(super) struct Progress {
    pub phase: Phase,
    pub partial: Option<String>,
    pub step: Option<String>,
    /// Our reply as last seen, if its answer is somewhere else.
    pub reply: Option<Reply>,
    pub missing: Debounce<Discriminant<MissingEvidence>>,
    /// Set after a first proof that calls for one more look, with the Copy button's text.
    pub rechecking: Option<Option<String>>,
    /// When the prompt was first seen on the page.
    pub sent_at: Option<Duration>,
}

/// The judge's time. The steady clock stands still while a laptop sleeps, so the wall clock counts too.
pub(super) struct Clock {
    pub now: Now,
    /// When the wait runs out, on the steady clock.
    pub limit: Duration,
    judged: Duration,
    last_look: (Duration, Timestamp),
}

impl Clock {
    pub fn start(now: Now) -> Self {
        Self { now, limit: now.steady, judged: Duration::ZERO, last_look: (now.steady, now.wall) }
    }

    /// The time of a look, and whether too long has passed since the last.
    pub fn look(&mut self) -> (Duration, bool) {
        let (steady, wall) = std::mem::replace(&mut self.last_look, (self.now.steady, self.now.wall));
        let slept = Some(self.now.since_wall(wall)).filter(|passed| *passed > GAP);
        let passed = self.now.since(steady).max(slept.unwrap_or_default());
        self.judged += passed;
        (self.judged, passed > GAP)
    }
}

impl Progress {
    pub fn new(phase: Phase) -> Self {
        let (partial, step, reply, missing, rechecking, sent_at) = Default::default();
        Self { phase, partial, step, reply, missing, rechecking, sent_at }
    }

    pub fn shows_research(&self) -> bool {
        self.reply.as_ref().is_some_and(|reply| reply.research.is_shown())
    }
}
