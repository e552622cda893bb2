//! What a wait may do about missing evidence. None of it can complete a turn.

use std::time::Duration;

use lastword_base::Problem;

use super::protocol::{Action, Control, Goal};
use super::{Stage, Waiter};
use crate::judge::MissingEvidence;
use crate::judge::recovery::{Situation, Step};
use crate::reading::PageReading;
use crate::session::Change;
use crate::site::{Stream, Unfinished};
use crate::text::TextFingerprint;

/// How long a page gets to react to Stop before that is pressed again.
const STOPPING: Duration = Duration::from_secs(3);

const BETWEEN_SCROLLS: Duration = Duration::from_millis(300);

impl Waiter {
    pub(super) fn mend(&mut self, reading: Option<&PageReading>, missing: &MissingEvidence) -> Result<(), Problem> {
        let lasted = self.progress.missing.see(std::mem::discriminant(missing), self.clock.now);
        if self.turn().binding().is_none() {
            return self.await_commit(reading, lasted);
        }
        let has_turns = reading.is_some_and(|reading| !reading.view.exchanges.is_empty());
        match missing {
            MissingEvidence::Check => {
                self.reload();
                return Ok(());
            }
            MissingEvidence::Plan if self.setup.goal == Goal::Answer => self.start_plan(),
            MissingEvidence::Panel => self.open_panel(lasted)?,
            MissingEvidence::InFlight(_) if self.setup.goal == Goal::Stop => self.press_stop(reading, lasted),
            MissingEvidence::Folded => self.ask(Action::Unfold),
            MissingEvidence::Turn if has_turns && lasted >= BETWEEN_SCROLLS * (self.document.scrolls + 1) => {
                self.ask(Action::Scroll(self.document.scrolls));
                self.document.scrolls += 1;
            }
            // The chat was opened while the answer was going on, so it confirms nothing. Pages flash these signs as they load.
            MissingEvidence::InFlight(_)
                if lasted >= self.setup.timing.settle_ms.get() && self.recovery.settled.is_some() =>
            {
                self.recovery.settled = None;
                self.store_recovery();
            }
            // A reloaded page may have no stream to say that this look is false.
            MissingEvidence::StreamOpen if lasted >= self.setup.timing.settle_ms.get() => {
                let shown = self.progress.partial.as_deref().map(TextFingerprint::of);
                if std::mem::replace(&mut self.recovery.running_at, shown) != self.recovery.running_at {
                    self.store_recovery();
                }
            }
            _ => {}
        }
        let situation = self.situation(reading, missing, lasted);
        match self.recovery.next(&situation, &self.setup.timing, self.clock.now.wall) {
            Step::Wait => Ok(()),
            Step::Reload => {
                self.reload();
                Ok(())
            }
            Step::GiveUp(problem) => Err(problem),
        }
    }

    fn situation<'a>(
        &self,
        reading: Option<&'a PageReading>,
        missing: &'a MissingEvidence,
        lasted: Duration,
    ) -> Situation<'a> {
        let stream = &self.document.overheard.stream;
        let out_of_touch =
            reading.and_then(|reading| reading.view.exchanges.last()).is_some_and(|last| last.reply.out_of_touch);
        let stream_is_over = matches!(stream, Stream::Ended { .. } | Stream::Unfinished { how: Unfinished::Cut, .. });
        let is_plain_reply =
            *missing != MissingEvidence::Turn && self.progress.reply.is_none() && !self.turn().research;
        Situation {
            missing,
            document: reading.map(|reading| reading.snapshot.document.as_str()),
            lasted,
            out_of_step: self.navigation.disturbed || out_of_touch || (stream_is_over && is_plain_reply),
            // The page holds what was heard, and on some apps it is the page that keeps the answer going.
            can_reload: self.session.reopen_at().is_some()
                && !(self.setup.evidence.stream_required && self.tracking.seen),
            online: reading.is_none_or(|reading| reading.snapshot.online),
            streaming: matches!(stream, Stream::Open { .. }),
            temporary: self.session.temporary,
        }
    }

    fn press_stop(&mut self, reading: Option<&PageReading>, lasted: Duration) {
        let stop = reading.and_then(|reading| reading.view.composer.as_ref()?.stop.clone());
        let pressed_before = self.turn().stop_pressed;
        if let Some(stop) = stop.filter(|_| !self.tracking.superseded && (!pressed_before || lasted >= STOPPING)) {
            // Stored first, so that the fragment cannot be proven even if this process dies now.
            self.store(Change::StopPressed(true));
            self.ask(Action::Click(Control::Stop(stop)));
            self.stage = Stage::Stopping(pressed_before);
            self.progress.missing.reset();
        }
    }
}
