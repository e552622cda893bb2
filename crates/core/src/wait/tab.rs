//! Keeps the turn's chat in a tab, through closings, crashes, lost connections and a person's clicks.

use std::time::Duration;

use lastword_base::{Code, Problem};

use super::Waiter;
use super::protocol::Action;
use super::state::Document;
use crate::browser::BrowserError;
use crate::judge::MissingEvidence;
use crate::page::Reach;
use crate::reading::PageReading;
use crate::report::Status;
use crate::site::{Location, Stream};

/// How long the browser may be out of reach before the wait says so.
const OUT_OF_REACH: Duration = Duration::from_secs(5);

/// How long a tab must be elsewhere before that counts. Addresses pass through odd states.
const AWAY: Duration = Duration::from_millis(800);

/// How often a tab is reopened or steered back without our turn being seen.
const MOST_STEERS: u32 = 4;

impl Waiter {
    /// A browser that does not answer may still hold the only copy of the answer, so that never ends a turn for good.
    pub(super) fn take_page_error(&mut self, error: BrowserError) -> Result<(), Problem> {
        self.actions.clear();
        if !matches!(error, BrowserError::Interrupted(_)) {
            self.document = Document::default();
        }
        let pause = match error {
            BrowserError::Failed(problem) => return Err(problem),
            BrowserError::Disconnected(_) if self.navigation.disconnected.see((), self.clock.now) > OUT_OF_REACH => {
                return Err(error.into());
            }
            BrowserError::Disconnected(_) => 200,
            BrowserError::Interrupted(_) | BrowserError::TabGone => 20,
        };
        self.ask(Action::Sleep(Duration::from_millis(pause)));
        let verdict = self.observe_nothing();
        self.end_round(None, verdict)
    }

    pub(super) fn reopen(&mut self) -> Result<(), Problem> {
        let lost = || Problem::new(Code::TabLost, "the tab is gone, and the chat had no address yet to reopen");
        let url = self.session.reopen_at().ok_or_else(lost)?.url.clone();
        self.count_steer()?;
        self.ask(Action::Reopen(url));
        self.read();
        Ok(())
    }

    fn count_steer(&mut self) -> Result<(), Problem> {
        let count = self.navigation.steered.map_or(0, |(_, count)| count) + 1;
        if count > MOST_STEERS {
            return Err(Problem::new(Code::LoadFailed, "the chat does not stay open at its address"));
        }
        self.navigation.steered = Some((self.clock.now.steady, count));
        Ok(())
    }

    /// How long ago this wait sent the tab to the chat, if the turn has not been seen since.
    pub(super) fn since_steered(&self) -> Option<Duration> {
        self.navigation.steered.map(|(at, _)| self.clock.now.since(at))
    }

    /// Sends a tab that is elsewhere back to the chat.
    pub(super) fn steer(&mut self) -> Result<(), Problem> {
        self.count_steer()?;
        self.navigation.away.reset();
        self.reload();
        Ok(())
    }

    pub(super) fn reload(&mut self) {
        self.store_recovery();
        (self.navigation.disturbed, self.tracking.seen) = (false, false);
        self.progress.missing.reset();
        self.actions.extend(self.session.reopen_at().map(|chat| Action::Reload(chat.url.clone())));
    }

    /// With no durable address to compare, a tab has strayed if it shows another chat or was loaded afresh.
    pub(super) fn strayed(&self, reading: &PageReading) -> Option<Problem> {
        let view = &reading.view;
        let in_another_chat = matches!(reading.location, Location::Conversation { .. }) && !view.exchanges.is_empty();
        let streaming = !view.in_flight.is_empty() || matches!(self.document.overheard.stream, Stream::Open { .. });
        if in_another_chat && self.turn().binding().is_some() && !streaming {
            return Some(Problem::new(Code::TabMoved, "the session's tab has moved to another chat"));
        }
        // A transient address does not open again.
        let shown = view.composer.is_some() || view.obstacles.iter().any(|it| it.problem.code == Code::LoadFailed);
        let blank = reading.location == Location::Site && shown && view.exchanges.is_empty();
        (blank && !self.clicked_in(&reading.snapshot.document))
            .then(|| Problem::new(Code::TabLost, "the page was reloaded before the chat had an address"))
    }

    /// Steers a tab that is elsewhere back if that is allowed, and otherwise says where it is.
    pub(super) fn come_back(&mut self, reading: &PageReading, problem: Problem) -> Result<MissingEvidence, Problem> {
        self.tracking.seen = false;
        let lasted = self.navigation.away.see(problem.code, self.clock.now);
        let (is_blank, is_recent) = (reading.snapshot.url == "about:blank", lasted < AWAY * 4);
        let on_its_way = self.since_steered().is_some_and(|since| since < self.setup.timing.ready_ms.get());
        if (on_its_way && (is_blank || !reading.snapshot.loaded || is_recent)) || (is_blank && is_recent) {
            return Ok(MissingEvidence::Reading);
        }
        if lasted < AWAY {
            return Ok(MissingEvidence::Confirming);
        }
        if self.navigation.steered.is_some() {
            // It was sent to the chat and ended up here, so this is the site's answer.
            let told =
                reading.view.obstacles.iter().find(|it| it.reach != Reach::Blank && it.problem.code != Code::Dialog);
            return Err(match (problem.code, told) {
                (Code::TabMoved | Code::TabLost, Some(told)) => told.problem.clone(),
                (Code::TabMoved | Code::TabLost, None) => {
                    Problem::new(Code::LoadFailed, "the site does not open the chat at its address")
                }
                _ => problem,
            });
        }
        // After a sign-in or a check, or a reload that lost a transient address, it was the site that moved the tab.
        let was_blocked = |code| Status::of(code) == Status::Blocked || code == Code::LoadFailed;
        let by_the_site = problem.code == Code::TabLost || self.navigation.earlier_problem.is_some_and(was_blocked);
        if self.session.reopen_at().is_some()
            && (by_the_site || (self.setup.navigate && problem.code == Code::TabMoved))
        {
            return self.steer().map(|()| MissingEvidence::Reading);
        }
        Err(problem)
    }
}
