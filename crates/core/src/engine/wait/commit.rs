//! Finds out whether a prompt went, for a turn that the page has not shown yet.

use std::time::Duration;

use jiff::Timestamp;

use super::Waiter;
use crate::browser::Click;
use crate::engine::page::Sight;
use crate::provider::Stream;
use crate::{Code, Problem};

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
    pub(super) async fn settle_click(&mut self, sight: &Sight) -> Result<(), Problem> {
        let intent = self.turn().intent.clone().filter(|intent| intent.document == sight.snapshot.document);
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
    pub(super) async fn await_commit(&mut self, sight: Option<&Sight>, lasted: Duration) -> Result<(), Problem> {
        let Some(intent) = &self.turn().intent else { return Ok(()) };
        let waited = Duration::try_from(Timestamp::now().duration_since(intent.at)).unwrap_or_default();
        let limit = self.timing.commit_ms.get();
        if waited < limit
            || lasted < limit.min(self.timing.late_signs_ms.get())
            || matches!(self.stream, Stream::Open { .. })
        {
            return Ok(());
        }
        // A chat that was loaded afresh, long after the click, is the site's own word on what it has.
        let fresh = sight.filter(|sight| sight.snapshot.document != intent.document);
        let last = fresh.and_then(|sight| sight.view.exchanges.last()?.id.as_ref());
        let loaded_late = self.steered.is_some_and(|(at, _)| waited.saturating_sub(at.elapsed()) >= limit);
        if last.is_some() && last == intent.earlier.last() {
            if loaded_late {
                return self.never_went("the chat was reopened, and the site does not have the prompt");
            }
            return self.steer().await;
        }
        Err(Problem::new(Code::CommitNotVerified, "Send was clicked, but the prompt has not appeared on the page"))
    }
}
