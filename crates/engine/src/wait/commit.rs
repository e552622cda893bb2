//! Finds out whether a prompt went, for a turn that the page has not shown yet.

use std::time::Duration;

use jiff::Timestamp;
use lastword_base::{Code, Problem};
use lastword_core::site::Stream;
use lastword_core::text::shows_prompt;
use lastword_ports::browser::Click;

use super::Waiter;
use crate::page::PageReading;

impl Waiter<'_> {
    /// Whether another process is still sending this turn.
    pub(super) fn await_sender(&mut self) -> Result<bool, Problem> {
        if self.click_landed || self.turn().binding.is_some() || self.turn().is_finished() {
            return Ok(false);
        }
        let Some(session) = self.engine.settle_unsent(&self.id)? else { return Ok(true) };
        self.session = session;
        Ok(false)
    }

    /// Asks the page about a click whose sender did not live to see it land.
    pub(super) async fn settle_click(&mut self, reading: &PageReading) -> Result<(), Problem> {
        let intent = self.turn().intent.clone().filter(|intent| intent.document == reading.snapshot.document);
        let (Some(intent), Some(page), false) = (intent, &mut self.page, self.click_landed) else { return Ok(()) };
        match page.tab.settle_click(&intent.token).await {
            Ok(Click::Landed) => self.click_landed = true,
            Ok(Click::Missed) => self.never_went("its sender ended before it clicked Send")?,
            Err(_) => {}
        }
        Ok(())
    }

    fn never_went(&mut self, why: &str) -> Result<(), Problem> {
        let judged = self.turn().intent.clone();
        self.update(|session, id| {
            let turn = session.turn_mut(id);
            if turn.intent == judged {
                turn.fail_unsent(Problem::new(Code::NotSent, why));
            }
        })
    }

    /// Gives up on a prompt that does not appear. Commits can be late, so that takes its time.
    pub(super) async fn await_commit(
        &mut self,
        reading: Option<&PageReading>,
        lasted: Duration,
    ) -> Result<(), Problem> {
        let Some(intent) = self.turn().intent.clone() else { return Ok(()) };
        if reading.is_some_and(|reading| reading.snapshot.unreachable) && self.session.reopen_at().is_some() {
            return if lasted < self.timing.reload_ms.get() { Ok(()) } else { self.steer().await };
        }
        let waited = Duration::try_from(Timestamp::now().duration_since(intent.at)).unwrap_or_default();
        let limit = self.timing.commit_ms.get();
        let opening = self.steered.is_some_and(|(at, _)| at.elapsed() < self.timing.ready_ms.get())
            && reading.is_none_or(|reading| reading.view.exchanges.is_empty());
        if waited < limit
            || lasted < limit.min(self.timing.late_signs_ms.get())
            || opening
            || matches!(self.stream, Stream::Open { .. })
        {
            return Ok(());
        }
        if let Some(reading) = reading.filter(|reading| reading.snapshot.document == intent.document)
            && self.was_only_pressed(reading, &intent.token).await
        {
            return self.never_went("its sender ended half-way through the click, and the page did nothing");
        }
        // A chat that was loaded afresh, long after the click, is the site's own word on what it has.
        let fresh = reading.filter(|reading| reading.snapshot.document != intent.document);
        let last = fresh.and_then(|reading| reading.view.exchanges.last()?.id.as_ref());
        if last.is_some() && last == intent.earlier.last() {
            let document = fresh.map(|reading| reading.snapshot.document.clone());
            let loaded_late = self.steered.is_some_and(|(at, _)| waited.saturating_sub(at.elapsed()) >= limit);
            if loaded_late && document != self.loaded_early {
                return self.never_went("the chat was reopened, and the site does not have the prompt");
            }
            self.loaded_early = document;
            return self.steer().await;
        }
        Err(Problem::new(Code::CommitNotVerified, "Send was clicked, but the prompt has not appeared on the page"))
    }

    /// A page may send on the press alone, but then it empties its composer or makes a request.
    async fn was_only_pressed(&mut self, reading: &PageReading, token: &str) -> bool {
        let kept = reading.view.composer.as_ref().is_some_and(|composer| shows_prompt(&composer.text, &self.prompt));
        let untouched = kept && self.stream == Stream::Unheard && reading.view.in_flight.is_empty();
        match &mut self.page {
            Some(page) if untouched => page.tab.is_half_click(token).await.is_ok_and(|half| half),
            _ => false,
        }
    }
}
