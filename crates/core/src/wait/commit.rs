//! Finds out whether a prompt went, for a turn that the page has not shown yet.

use std::time::Duration;

use lastword_base::{Code, Problem};

use super::Waiter;
use super::protocol::Action;
use crate::reading::PageReading;
use crate::session::Change;
use crate::site::Stream;
use crate::text::shows_prompt;

impl Waiter {
    /// Asks the page about a click whose sender did not live to see it land.
    pub(super) fn ask_about_click(&mut self, reading: &PageReading) {
        if self.turn().binding().is_none() && !self.tracking.click_landed && self.clicked_in(&reading.snapshot.document)
        {
            self.actions.extend(self.token().map(Action::AskClick));
        }
    }

    /// The next round finds the turn ended, so nothing else that this one had in mind is needed.
    pub(super) fn never_went(&mut self, why: &'static str) {
        self.note(format!("found that nothing was sent: {why}"));
        self.actions.retain(|action| matches!(action, Action::Store(_)));
        self.actions.extend(self.token().map(|token| Action::Store(Change::NeverWent { token, why }.into())));
    }

    /// Gives up on a prompt that does not appear. Commits can be late, so that takes its time.
    pub(super) fn await_commit(&mut self, reading: Option<&PageReading>, lasted: Duration) -> Result<(), Problem> {
        let Some(intent) = self.turn().intent().cloned() else { return Ok(()) };
        let timing = self.setup.timing;
        if reading.is_some_and(|reading| reading.snapshot.unreachable) && self.session.reopen_at().is_some() {
            return if lasted < timing.reload_ms.get() { Ok(()) } else { self.steer() };
        }
        let (waited, limit) = (self.clock.now.since_wall(intent.at), timing.commit_ms.get());
        let is_opening = self.since_steered().is_some_and(|since| since < timing.ready_ms.get())
            && reading.is_none_or(|reading| reading.view.exchanges.is_empty());
        let stream = &self.document.overheard.stream;
        if waited < limit
            || lasted < limit.min(timing.late_signs_ms.get())
            || is_opening
            || matches!(stream, Stream::Open { .. })
        {
            return Ok(());
        }
        match reading {
            // A page may send on the press alone, but then it empties its composer or makes a request.
            Some(PageReading { snapshot, view, .. }) if snapshot.document == intent.document => {
                let kept =
                    view.composer.as_ref().is_some_and(|composer| shows_prompt(&composer.text, &self.setup.prompt));
                if kept && *stream == Stream::Unheard && view.in_flight.is_empty() {
                    self.ask(Action::AskHalfClick(intent.token));
                }
            }
            // A chat that was loaded afresh, long after the click, is the site's own word on what it has.
            Some(PageReading { snapshot, view, .. })
                if view
                    .exchanges
                    .last()
                    .is_some_and(|last| last.id.is_some() && last.id.as_ref() == intent.earlier.last()) =>
            {
                let loaded_late = self.since_steered().is_some_and(|since| waited.saturating_sub(since) >= limit);
                if self.navigation.loaded_early.replace(snapshot.document.clone()).as_ref() != Some(&snapshot.document)
                    && loaded_late
                {
                    self.never_went("the chat was reopened, and the site does not have the prompt");
                    return Ok(());
                }
                return self.steer();
            }
            _ => {}
        }
        Err(Problem::new(Code::CommitNotVerified, "Send was clicked, but the prompt has not appeared on the page"))
    }
}
