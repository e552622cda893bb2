//! The one wait loop. Every way of collecting an answer runs through it, and it never sends.
//!
//! It holds no lock while it waits: any number of processes may watch one turn,
//! and the first to store an ending decides it for all.

mod commit;
mod follow;
mod tab;

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use tokio::time::Instant;

use super::page::{Lasting, Page, Sight};
use super::{Call, Engine, Event};
use crate::browser::{BrowserError, Click, Pace};
use crate::judge::recovery::{Recovery, Situation, Step};
use crate::judge::{GAP, Judge, Lack, Proven, Verdict};
use crate::provider::{Provider, Stream, Timing, Unfinished, Witness};
use crate::session::{Outcome, Session, Turn, TurnId};
use crate::store::Text;
use crate::{Code, Phase, Problem, Report, Sent, Status};

/// How long past its timeout a wait may go, to get a first reading or to finish a settle that is under way.
const OVERTIME: Duration = Duration::from_secs(10);

/// How long a wait with no timeout lasts once the turn's deadline has passed.
const LATE_WAIT: Duration = Duration::from_secs(150);

/// How long `send` waits for the chat's durable address.
const ADDRESS_WAIT: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Goal {
    /// The prompt is on the page.
    Sent,
    Answer,
    Stop,
}

/// How the loop ends, short of a problem.
enum Ending {
    Proven(Box<Proven>),
    /// The store has the ending: another process got there first, or the prompt never went.
    Stored,
    Sent,
    OutOfTime(Lack),
}

pub(super) struct Waiter<'a> {
    engine: &'a Engine,
    provider: Arc<dyn Provider>,
    timing: Timing,
    session: Session,
    id: TurnId,
    prompt: String,
    goal: Goal,
    call: Call<'a>,
    page: Option<Page>,
    /// The document being heard, and its witness.
    witness: Option<(String, Box<dyn Witness>)>,
    stream: Stream,
    judge: Judge,
    recovery: Recovery,
    clock: Clock,
    /// The clock or the network had a gap, and the answer has not moved since.
    disturbed: bool,
    /// Our turn has been seen in this wait.
    sighted: bool,
    /// The page has said that the click landed.
    click_landed: bool,
    /// Why the turn had been given up before this wait.
    earlier_problem: Option<Code>,
    /// When this wait last sent the tab to the chat's address, and how often since the turn was last seen.
    steered: Option<(Instant, u32)>,
    seeks: u32,
    partial: Option<String>,
    phase: Phase,
    lack: Lasting<std::mem::Discriminant<Lack>>,
    away: Lasting<Code>,
    bound: Lasting<Option<String>>,
    disconnected: Lasting<()>,
}

impl<'a> Waiter<'a> {
    pub async fn run(
        engine: &'a Engine,
        session: Session,
        id: TurnId,
        page: Option<Page>,
        goal: Goal,
        call: Call<'a>,
    ) -> Report {
        if session.turn(&id).is_finished() {
            return engine.store.report(&session, &id);
        }
        let fallback = session.report(&id);
        match Self::new(engine, session, id, page, goal, call) {
            Ok(mut waiter) => {
                let ending = waiter.wait().await;
                waiter.conclude(ending).await
            }
            Err(problem) => fallback.failed(problem),
        }
    }

    fn new(
        engine: &'a Engine,
        session: Session,
        id: TurnId,
        page: Option<Page>,
        goal: Goal,
        call: Call<'a>,
    ) -> Result<Self, Problem> {
        let provider = engine.provider(Some(&session.vendor))?;
        let earlier_problem = session.turn(&id).problem().map(|problem| problem.code);
        let session = engine.store.update(&id, |session| {
            let turn = session.turn_mut(&id);
            turn.resume();
            turn.copy |= call.wait.copy && !turn.is_finished();
        })?;
        let turn = session.turn(&id);
        Ok(Self {
            timing: provider.timing(),
            judge: Judge::new(provider.timing(), provider.rules()),
            prompt: engine.store.text(&id, Text::Prompt)?,
            recovery: turn.recovery.clone(),
            phase: turn.phase,
            click_landed: page.is_some(),
            witness: None,
            stream: Stream::NoWitness,
            clock: Clock::start(),
            disturbed: false,
            sighted: false,
            steered: None,
            seeks: 0,
            partial: None,
            lack: Lasting::default(),
            away: Lasting::default(),
            bound: Lasting::default(),
            disconnected: Lasting::default(),
            engine,
            provider,
            earlier_problem,
            session,
            id,
            goal,
            call,
            page,
        })
    }

    fn turn(&self) -> &Turn {
        self.session.turn(&self.id)
    }

    fn update(&mut self, change: impl FnOnce(&mut Session, &TurnId)) -> Result<(), Problem> {
        self.session = self.engine.store.update(&self.id, |session| change(session, &self.id))?;
        Ok(())
    }

    /// When the wait runs out. A command that has just sent always gets to look at what came of it.
    fn limit(&self) -> Instant {
        let by_deadline = || {
            let left = Duration::try_from(self.turn().deadline.duration_since(Timestamp::now())).unwrap_or_default();
            Instant::now() + left.max(LATE_WAIT)
        };
        let by_timeout = |timeout: Duration| self.call.started + timeout.min(Duration::from_secs(u32::MAX.into()));
        self.call.wait.timeout.map_or_else(by_deadline, by_timeout).max(Instant::now())
    }

    async fn wait(&mut self) -> Result<Ending, Problem> {
        let limit = self.limit();
        let mut pace = Pace::NOW;
        // Set after a first proof, by whatever has to be followed by one more look.
        let mut rechecking: Option<Option<String>> = None;
        let mut sent_at = None;
        loop {
            self.session = self.engine.store.load_turn(&self.id)?;
            let sending = self.await_sender()?;
            if self.turn().is_finished() {
                return Ok(Ending::Stored);
            }
            let sight = if sending {
                tokio::time::sleep(Duration::from_millis(100)).await;
                None
            } else {
                self.look(pace).await?
            };
            let now = self.clock.read(&mut self.disturbed);
            let verdict = self.follow(sight.as_ref(), now).await?;

            let lack = match verdict {
                Verdict::Proven(_) if (self.call.wait.recheck || self.turn().copy) && rechecking.is_none() => {
                    (pace, rechecking) = (Pace::millis(0, 100), Some(self.copy(sight.as_ref()).await));
                    continue;
                }
                Verdict::Proven(mut proven) => {
                    if Instant::now() > limit {
                        self.warn("response-recovered-after-timeout")?;
                    }
                    if self.turn().copy {
                        proven.take_copy(rechecking.flatten().as_deref());
                    }
                    return Ok(Ending::Proven(proven));
                }
                Verdict::Failed(problem) => return Err(problem),
                Verdict::Waiting(lack) => lack,
            };
            if rechecking.take().is_some() && self.call.wait.recheck && is_streaming(&lack) {
                self.warn("watcher-complete-deferred-streaming")?;
            }
            self.tell_progress(&lack);

            let doubtful = matches!(lack, Lack::Confirming | Lack::Connection(_));
            if self.goal == Goal::Sent && self.turn().binding.is_some() && !doubtful {
                let waited = sent_at.get_or_insert_with(Instant::now).elapsed();
                if self.session.conversation.is_some() || waited >= ADDRESS_WAIT {
                    return Ok(Ending::Sent);
                }
            }
            if !sending {
                self.act(sight.as_ref(), &lack).await?;
            }
            let late = Instant::now().checked_duration_since(limit);
            if late.is_some_and(|late| sending || late >= OVERTIME || !self.deserves_overtime(&lack)) {
                return Ok(Ending::OutOfTime(lack));
            }
            pace = self.pace(sight.as_ref(), &lack);
            if late.is_none() {
                pace.at_most = pace.at_most.min(limit.saturating_duration_since(Instant::now()));
            }
        }
    }

    fn deserves_overtime(&self, lack: &Lack) -> bool {
        match lack {
            Lack::Settling(left) => *left <= self.timing.settle_ms.get(),
            Lack::Confirming | Lack::Folded => true,
            Lack::Sight | Lack::Layout | Lack::Turn => !self.sighted,
            _ => self.goal == Goal::Stop && self.turn().stop_pressed,
        }
    }

    /// Reads are cheap while the page is still, and are spaced by their size while it streams.
    fn pace(&self, sight: Option<&Sight>, lack: &Lack) -> Pace {
        let size = sight.map_or(0, |sight| sight.snapshot.html.len() as u64);
        let spacing = (size / 1000).min(1500);
        match lack {
            Lack::Settling(left) => {
                let left = u64::try_from(left.as_millis()).unwrap_or(u64::MAX).clamp(5, 500) + 1;
                Pace::millis(left.min(50 + spacing), left)
            }
            Lack::Confirming | Lack::Folded | Lack::Sight => Pace::millis(50, 200),
            Lack::Layout | Lack::Turn => Pace::millis(30, 500),
            _ if self.goal != Goal::Answer || matches!(self.stream, Stream::Ended { .. }) => {
                Pace::millis(20 + spacing, 500)
            }
            _ => Pace::millis(250 + spacing, 2000),
        }
    }

    /// Does what can be done about the missing evidence.
    async fn act(&mut self, sight: Option<&Sight>, lack: &Lack) -> Result<(), Problem> {
        let lasted = self.lack.see(std::mem::discriminant(lack));
        if self.turn().binding.is_none() {
            return self.await_commit(sight, lasted).await;
        }
        if let Some(sight) = sight {
            // The next look meets any other error again, and recovers from it.
            if let Err(BrowserError::Failed(problem)) = self.touch(sight, lack, lasted).await {
                return Err(problem);
            }
        }
        let online = sight.is_none_or(|sight| sight.snapshot.online);
        let out_of_touch =
            sight.is_some_and(|sight| sight.view.exchanges.last().is_some_and(|last| last.reply.out_of_touch));
        let stream_is_over =
            matches!(self.stream, Stream::Ended { .. } | Stream::Unfinished { how: Unfinished::Cut, .. });
        let situation = Situation {
            lack,
            lasted,
            out_of_step: self.disturbed || out_of_touch || (stream_is_over && *lack != Lack::Turn),
            can_reload: self.session.reopen_at().is_some(),
            online,
        };
        match self.recovery.next(&situation, &self.timing, Timestamp::now()) {
            Step::Wait => Ok(()),
            Step::Reload => self.reload().await,
            Step::GiveUp(problem) => Err(problem),
        }
    }

    /// The few things that a wait may do in the page: scroll, and press Stop when that is its goal.
    async fn touch(&mut self, sight: &Sight, lack: &Lack, lasted: Duration) -> crate::browser::Result<()> {
        let stop = sight.view.composer.as_ref().and_then(|composer| composer.stop.as_ref());
        let ours_is_last = sight
            .view
            .exchanges
            .last()
            .is_some_and(|last| Some(&last.id) == self.turn().binding.as_ref().map(|b| &b.id));
        if let Some(stop) =
            stop.filter(|_| self.goal == Goal::Stop && ours_is_last && matches!(lack, Lack::InFlight(_)))
        {
            let pressed_before = self.turn().stop_pressed;
            if pressed_before && lasted < Duration::from_secs(3) {
                return Ok(());
            }
            // Stored first, so that the fragment cannot be proven even if this process dies now.
            self.update(|session, id| session.turn_mut(id).stop_pressed = true)?;
            self.lack.reset();
            if let Some(page) = &mut self.page
                && page.tab.click(stop).await? == Click::Missed
            {
                self.update(|session, id| session.turn_mut(id).stop_pressed = pressed_before)?;
            }
            return Ok(());
        }
        let Some(page) = &mut self.page else { return Ok(()) };
        match lack {
            Lack::Folded => page.tab.unfold(&page.probe).await,
            Lack::Turn
                if !sight.view.exchanges.is_empty() && lasted >= Duration::from_millis(300) * (self.seeks + 1) =>
            {
                self.seeks += 1;
                page.tab.seek(&page.probe, self.seeks - 1).await
            }
            _ => Ok(()),
        }
    }

    /// The text of our reply's Copy button, if that was asked for and can be had.
    async fn copy(&mut self, sight: Option<&Sight>) -> Option<String> {
        let id = &self.turn().binding.as_ref().filter(|_| self.turn().copy)?.id;
        let button = sight?.view.exchanges.iter().find(|exchange| exchange.id == *id)?.reply.copy.as_ref()?;
        let text = self.page.as_mut()?.tab.copy(button).await.ok()??;
        Some(self.provider.without_markers(&text))
    }

    fn tell_progress(&mut self, lack: &Lack) {
        let chars = self.partial.as_deref().map_or(0, |text| text.chars().count());
        self.phase = match lack {
            _ if self.turn().binding.is_none() => Phase::Queued,
            Lack::Settling(_) => Phase::Settling,
            _ if chars > 0 => Phase::Writing,
            _ => Phase::Thinking,
        };
        (self.call.events)(Event::Progress { phase: self.phase, chars });
    }

    fn warn(&mut self, warning: &str) -> Result<(), Problem> {
        (self.call.events)(Event::Warning(warning.to_owned()));
        self.update(|session, id| session.turn_mut(id).warn(warning))
    }

    /// Stores the ending, lets go of the tab, and closes it if the turn is over and the chat can do without it.
    async fn conclude(mut self, ending: Result<Ending, Problem>) -> Report {
        let (store, id) = (&self.engine.store, self.id.clone());
        let ending = match ending {
            Ok(Ending::OutOfTime(_)) if self.goal == Goal::Stop => {
                let why = if self.turn().stop_pressed {
                    "the page goes on answering"
                } else {
                    "the page offers no Stop button"
                };
                Err(Problem::new(Code::StopUnconfirmed, why))
            }
            Ok(Ending::OutOfTime(_)) if self.goal == Goal::Sent && self.turn().binding.is_some() => Ok(Ending::Sent),
            other => other,
        };
        if !matches!(ending, Ok(Ending::Proven(_) | Ending::Stored))
            && let Some(text) = &self.partial
        {
            // A courtesy copy: the page has the text, so losing it loses nothing.
            let _ = store.save_text(&id, Text::Partial, text);
        }
        let stored = match &ending {
            Ok(Ending::Proven(proven)) => store.complete(&id, proven),
            _ => store.update(&id, |session| self.note(session.turn_mut(&id), &ending)),
        };
        let tab = self.page.take().map(|page| page.tab);
        let in_our_chat = tab.as_ref().map(|tab| tab.id().to_owned()).filter(|_| self.sighted);
        if let Some(tab) = tab {
            tab.detach().await;
        }
        let session = match stored {
            Ok(session) => session,
            Err(unstored) => {
                let problem = ending.err().unwrap_or(unstored);
                return Report { partial_text: self.partial, ..self.session.report(&id) }.failed(problem);
            }
        };
        let keeps_chat = session.reopen_at().is_some()
            || !matches!(session.turn(&id).outcome(), Outcome::Complete { .. }) && id.number == 1;
        let unsent = session.tab.clone().filter(|_| session.turn(&id).sent() == Sent::No);
        if let Some(tab) = in_our_chat.or(unsent).filter(|_| session.turn(&id).is_finished() && keeps_chat) {
            let mut released = false;
            let _ = store.update(&id, |session| {
                released = session.latest() == id && session.tab.take_if(|ours| *ours == tab).is_some();
            });
            if released {
                self.engine.browser.close(&tab).await;
            }
        }
        let report = store.report(&session, &id);
        match ending {
            Ok(Ending::Sent) if report.status == Status::Polling => Report {
                status: Status::Sent,
                phase: None,
                recoverable: None,
                retry_hint: None,
                partial_text: None,
                ..report
            },
            _ => report,
        }
    }

    fn note(&self, turn: &mut Turn, ending: &Result<Ending, Problem>) {
        if turn.is_finished() || turn.intent != self.turn().intent {
            return;
        }
        (turn.phase, turn.recovery) = (self.phase, self.recovery.clone());
        match ending {
            Err(problem) => turn.fail(problem.clone()),
            Ok(Ending::OutOfTime(lack)) if is_streaming(lack) => turn.warn("recovery-deferred-streaming"),
            Ok(Ending::OutOfTime(_)) if turn.binding.is_some() => turn.warn("recovery-deferred-unverified"),
            Ok(_) => {}
        }
    }
}

fn is_streaming(lack: &Lack) -> bool {
    matches!(lack, Lack::InFlight(_) | Lack::StreamOpen | Lack::StreamUnfinished(Unfinished::Handoff))
}

/// The judge's time. The monotonic clock stands still while a laptop sleeps, so the wall clock counts too.
struct Clock {
    elapsed: Duration,
    last: (Instant, SystemTime),
}

impl Clock {
    fn start() -> Self {
        Self { elapsed: Duration::ZERO, last: (Instant::now(), SystemTime::now()) }
    }

    /// Sets `gap` if too long has passed since the last reading.
    fn read(&mut self, gap: &mut bool) -> Duration {
        let (steady, wall) = std::mem::replace(&mut self.last, (Instant::now(), SystemTime::now()));
        let slept = wall.elapsed().ok().filter(|passed| *passed > GAP);
        let passed = steady.elapsed().max(slept.unwrap_or_default());
        *gap |= passed > GAP;
        self.elapsed += passed;
        self.elapsed
    }
}
