//! What a wait may do about missing evidence. None of it can complete a turn, or send one.

use std::time::Duration;

use jiff::Timestamp;
use lastword_base::Problem;
use lastword_core::judge::MissingEvidence;
use lastword_core::judge::recovery::{Situation, Step};
use lastword_core::site::{Stream, Unfinished};
use lastword_core::text::TextFingerprint;
use lastword_ports::browser::{BrowserError, Click};

use super::{Goal, Waiter};
use crate::page::PageReading;

impl Waiter<'_> {
    /// Does what can be done about the missing evidence.
    pub(super) async fn act(
        &mut self,
        reading: Option<&PageReading>,
        missing: &MissingEvidence,
    ) -> Result<(), Problem> {
        let lasted = self.missing.see(std::mem::discriminant(missing));
        if self.turn().binding.is_none() {
            return self.await_commit(reading, lasted).await;
        }
        match missing {
            MissingEvidence::Plan if self.goal == Goal::Answer => self.start_plan().await?,
            // A reloaded page may have no stream to say that this look is false.
            MissingEvidence::StreamOpen if lasted >= self.timing.settle_ms.get() => {
                let shown = self.partial.as_deref().map(TextFingerprint::of);
                if std::mem::replace(&mut self.recovery.running_at, shown) != self.recovery.running_at {
                    self.store_recovery()?;
                }
            }
            MissingEvidence::Check => return self.reload().await,
            MissingEvidence::Panel => self.open_panel(lasted).await?,
            _ => {}
        }
        if let Some(reading) = reading {
            // The next look meets any other error again, and recovers from it.
            if let Err(BrowserError::Failed(problem)) = self.touch(reading, missing, lasted).await {
                return Err(problem);
            }
        }
        let online = reading.is_none_or(|reading| reading.snapshot.online);
        let out_of_touch =
            reading.is_some_and(|reading| reading.view.exchanges.last().is_some_and(|last| last.reply.out_of_touch));
        let stream_is_over =
            matches!(self.stream, Stream::Ended { .. } | Stream::Unfinished { how: Unfinished::Cut, .. });
        let situation = Situation {
            missing,
            lasted,
            out_of_step: self.disturbed
                || out_of_touch
                || (stream_is_over
                    && *missing != MissingEvidence::Turn
                    && self.reply.is_none()
                    && !self.turn().research),
            // The page holds what was heard, and on some apps it is the page that keeps the answer going.
            can_reload: self.session.reopen_at().is_some()
                && !(self.site.traits().evidence.stream_required && self.sighted),
            online,
            streaming: matches!(self.stream, Stream::Open { .. }),
            temporary: self.session.temporary,
        };
        match self.recovery.next(&situation, &self.timing, Timestamp::now()) {
            Step::Wait => Ok(()),
            Step::Reload => self.reload().await,
            Step::GiveUp(problem) => Err(problem),
        }
    }

    /// The few things that a wait may do in the page: scroll, and press Stop when that is its goal.
    async fn touch(
        &mut self,
        reading: &PageReading,
        missing: &MissingEvidence,
        lasted: Duration,
    ) -> lastword_ports::browser::Result<()> {
        let stop = reading.view.composer.as_ref().and_then(|composer| composer.stop.as_ref());
        if let Some(stop) = stop
            .filter(|_| self.goal == Goal::Stop && !self.superseded && matches!(missing, MissingEvidence::InFlight(_)))
        {
            let pressed_before = self.turn().stop_pressed;
            if pressed_before && lasted < Duration::from_secs(3) {
                return Ok(());
            }
            // Stored first, so that the fragment cannot be proven even if this process dies now.
            self.update(|session, id| session.turn_mut(id).stop_pressed = true)?;
            self.missing.reset();
            if let Some(page) = &mut self.page
                && page.tab.click(stop).await? == Click::Missed
            {
                self.update(|session, id| session.turn_mut(id).stop_pressed = pressed_before)?;
            }
            return Ok(());
        }
        let Some(page) = &mut self.page else { return Ok(()) };
        match missing {
            MissingEvidence::Folded => page.tab.unfold(&page.probe).await,
            MissingEvidence::Turn
                if !reading.view.exchanges.is_empty() && lasted >= Duration::from_millis(300) * (self.seeks + 1) =>
            {
                self.seeks += 1;
                page.tab.seek(&page.probe, self.seeks - 1).await
            }
            _ => Ok(()),
        }
    }
}
