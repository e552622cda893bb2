//! The one wait loop. Every way of collecting an answer runs through it, and it never sends.
//!
//! It shuts nobody out while it waits: any number of processes may watch one turn,
//! and the first to store an ending decides it for all.

mod act;
mod commit;
mod conclude;
mod follow;
mod history;
mod research;
mod search;
mod tab;

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use lastword_base::{Code, Lock, Problem};
use lastword_core::ids::TurnId;
use lastword_core::judge::recovery::Recovery;
use lastword_core::judge::{GAP, Judge, MissingEvidence, Proven, Verdict};
use lastword_core::page::Reply;
use lastword_core::report::{Phase, Report};
use lastword_core::session::{Session, Turn};
use lastword_core::site::{Stream, Timing, Unfinished};
use lastword_ports::browser::Pace;
use lastword_ports::site::{Site, StreamParser};
use lastword_store::Text;
use tokio::time::Instant;

use crate::call::{Call, Event};
use crate::compose::Handover;
use crate::engine::Engine;
use crate::page::{Debounce, Page, PageReading};

/// How long past its timeout a wait may go, to get a first reading or to finish a settle that is under way.
pub(crate) const OVERTIME: Duration = Duration::from_secs(10);

/// How much of that a page gets to show an answer whose stream has ended. A hidden tab paints only once it is attached.
const CATCH_UP: Duration = Duration::from_secs(3);

/// How long a wait with no timeout lasts once the turn's deadline has passed.
const LATE_WAIT: Duration = Duration::from_secs(150);

/// How long `send` waits for the chat's durable address.
const ADDRESS_WAIT: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Goal {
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
    OutOfTime(MissingEvidence),
}

pub(crate) struct Waiter<'a> {
    engine: &'a Engine,
    site: Arc<dyn Site>,
    timing: Timing,
    session: Session,
    id: TurnId,
    prompt: String,
    goal: Goal,
    call: Call<'a>,
    page: Option<Page>,
    /// Held from the choice of a model until the prompt shows.
    picker: Option<Lock>,
    /// The document being heard, and its witness.
    stream_parser: Option<(String, Box<dyn StreamParser>)>,
    stream: Stream,
    /// The document is the one that was clicked in, or a reload, and nobody has followed a link in it since.
    stayed: bool,
    /// The prompts whose answers were running when someone else pressed Stop.
    stops_seen: Vec<String>,
    judge: Judge,
    recovery: Recovery,
    clock: Clock,
    /// The clock or the network had a gap, and the answer has not moved since.
    disturbed: bool,
    /// Our turn has been seen in this wait.
    sighted: bool,
    last_sighted: Instant,
    /// A person has added a prompt after ours, so the page's stream and its Stop are not ours.
    superseded: bool,
    /// The page has said that the click landed.
    click_landed: bool,
    /// Why the turn had been given up before this wait.
    earlier_problem: Option<Code>,
    /// When this wait last sent the tab to the chat's address, and how often since the turn was last seen.
    steered: Option<(Instant, u32)>,
    /// A document that lacks the prompt, and was loaded too soon after the click for that to count.
    loaded_early: Option<String>,
    seeks: u32,
    /// How often a side panel's chip has been clicked.
    openings: u32,
    /// Our reply as last seen, if its answer is somewhere else.
    reply: Option<Reply>,
    step: Option<String>,
    partial: Option<String>,
    phase: Phase,
    missing: Debounce<std::mem::Discriminant<MissingEvidence>>,
    away: Debounce<Code>,
    bound: Debounce<Option<String>>,
    disconnected: Debounce<()>,
}

impl<'a> Waiter<'a> {
    pub async fn run(
        engine: &'a Engine,
        session: Session,
        id: TurnId,
        handover: Handover,
        goal: Goal,
        call: Call<'a>,
    ) -> Report {
        if session.turn(&id).is_finished() {
            let session = engine.after_proof(session, &id, None, call.wait).await;
            engine.give_back(&session, &id).await;
            return engine.store.report(&session, &id);
        }
        let fallback = session.report(&id);
        let _attending = (!call.wait.background).then(|| engine.store.attend(&id.session));
        match Self::new(engine, session, id, handover, goal, call) {
            Ok(mut waiter) => {
                let ending = match waiter.wait().await {
                    Err(lost) if waiter.is_worth_a_search(&lost) => match waiter.search(lost).await.transpose() {
                        Some(ending) => ending,
                        None => waiter.wait().await,
                    },
                    ending => ending,
                };
                waiter.conclude(ending).await
            }
            Err(problem) => fallback.failed(problem),
        }
    }

    fn new(
        engine: &'a Engine,
        session: Session,
        id: TurnId,
        handover: Handover,
        goal: Goal,
        call: Call<'a>,
    ) -> Result<Self, Problem> {
        let site = engine.site(Some(&session.vendor))?;
        let earlier_problem = session.turn(&id).problem().map(|problem| problem.code);
        let session = engine.store.update(&id, |session| {
            let turn = session.turn_mut(&id);
            turn.resume();
            if !turn.is_finished() {
                turn.copy |= call.wait.copy;
                turn.output_dir = call
                    .wait
                    .output_dir
                    .as_ref()
                    .and_then(|folder| std::path::absolute(folder).ok())
                    .or(turn.output_dir.take());
                turn.archive_mode = call.wait.archive.unwrap_or(turn.archive_mode);
            }
        })?;
        session.tab.iter().filter(|_| session.temporary).for_each(|tab| engine.browser.spare(tab));
        let turn = session.turn(&id);
        Ok(Self {
            timing: site.timing(),
            judge: Judge::new(site.timing(), site.rules()),
            prompt: engine.store.text(&id, Text::Prompt)?,
            recovery: turn.recovery.clone(),
            phase: turn.phase,
            click_landed: handover.page.is_some(),
            picker: handover.picker,
            stream_parser: None,
            stream: Stream::Unheard,
            stayed: false,
            stops_seen: Vec::new(),
            clock: Clock::start(),
            disturbed: false,
            sighted: false,
            last_sighted: Instant::now(),
            superseded: false,
            steered: None,
            loaded_early: None,
            seeks: 0,
            openings: 0,
            reply: None,
            step: None,
            partial: None,
            missing: Debounce::default(),
            away: Debounce::default(),
            bound: Debounce::default(),
            disconnected: Debounce::default(),
            engine,
            site,
            earlier_problem,
            session,
            id,
            goal,
            call,
            page: handover.page,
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
            let reading = if sending {
                tokio::time::sleep(Duration::from_millis(100)).await;
                None
            } else {
                self.look(pace).await?
            };
            let now = self.clock.read(&mut self.disturbed);
            let verdict = self.follow(reading.as_ref(), now).await?;

            let missing = match verdict {
                Verdict::Proven(_) if (self.call.wait.recheck || self.turn().copy) && rechecking.is_none() => {
                    (pace, rechecking) = (Pace::millis(0, 100), Some(self.copy(reading.as_ref()).await));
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
                Verdict::Waiting(missing) => missing,
            };
            if rechecking.take().is_some() && self.call.wait.recheck && is_streaming(&missing) {
                self.warn("watcher-complete-deferred-streaming")?;
            }
            self.tell_progress(&missing);

            let doubtful = matches!(missing, MissingEvidence::Confirming | MissingEvidence::Connection(_));
            if self.goal == Goal::Sent && self.turn().binding.is_some() && !doubtful {
                let waited = sent_at.get_or_insert_with(Instant::now).elapsed();
                if self.session.conversation.is_some() || self.session.temporary || waited >= ADDRESS_WAIT {
                    return Ok(Ending::Sent);
                }
            }
            if !sending {
                self.act(reading.as_ref(), &missing).await?;
            }
            let late = Instant::now().checked_duration_since(limit);
            if late.is_some_and(|late| sending || late >= OVERTIME || !self.deserves_overtime(&missing, late)) {
                return Ok(Ending::OutOfTime(missing));
            }
            pace = self.pace(reading.as_ref(), &missing);
            if late.is_none() {
                pace.at_most = pace.at_most.min(limit.saturating_duration_since(Instant::now()));
            }
        }
    }

    fn deserves_overtime(&self, missing: &MissingEvidence, late: Duration) -> bool {
        match missing {
            _ if matches!(self.stream, Stream::Ended { .. }) && late < CATCH_UP => true,
            MissingEvidence::Settling(left) => *left <= self.timing.settle_ms.get(),
            MissingEvidence::Confirming | MissingEvidence::Folded | MissingEvidence::Panel => true,
            // The reload that mends it is due in a moment.
            MissingEvidence::Check => true,
            MissingEvidence::Reading | MissingEvidence::Layout | MissingEvidence::Turn => !self.sighted,
            _ => self.goal == Goal::Stop && self.turn().stop_pressed,
        }
    }

    /// Reads are cheap while the page is still, and are spaced by their size while it streams.
    fn pace(&self, reading: Option<&PageReading>, missing: &MissingEvidence) -> Pace {
        let size = reading.map_or(0, |reading| reading.snapshot.html.len() as u64);
        let spacing = (size / 1000).min(1500);
        match missing {
            MissingEvidence::Settling(left) => {
                let left = u64::try_from(left.as_millis()).unwrap_or(u64::MAX).clamp(5, 500) + 1;
                Pace::millis(left.min(50 + spacing), left)
            }
            MissingEvidence::Confirming
            | MissingEvidence::Folded
            | MissingEvidence::Reading
            | MissingEvidence::Check => Pace::millis(50, 200),
            MissingEvidence::Layout | MissingEvidence::Turn | MissingEvidence::Panel => Pace::millis(30, 500),
            // A frame's changes do not wake a look.
            _ if self.reply.is_some() => Pace::millis(1000, 1500),
            _ if self.goal != Goal::Answer || matches!(self.stream, Stream::Ended { .. }) || self.address_is_due() => {
                Pace::millis(20 + spacing, 500)
            }
            _ => Pace::millis(250 + spacing, 2000),
        }
    }

    /// Until a new chat's address is stored, an accident to its tab costs a search, which can fail.
    fn address_is_due(&self) -> bool {
        let recent = |at| Timestamp::now().duration_since(at).unsigned_abs() < ADDRESS_WAIT;
        let clicked_lately = self.turn().intent.as_ref().is_some_and(|intent| recent(intent.at));
        clicked_lately && !self.session.temporary && self.session.reopen_at().is_none()
    }

    /// The text of our reply's Copy button, if that was asked for and can be had.
    async fn copy(&mut self, reading: Option<&PageReading>) -> Option<String> {
        let id = &self.turn().binding.as_ref().filter(|_| self.turn().copy)?.id;
        let button = reading?.view.exchanges.iter().find(|exchange| exchange.id == *id)?.reply.copy.as_ref()?;
        let text = self.page.as_mut()?.tab.copy(button).await.ok()??;
        Some(self.site.without_markers(&text))
    }

    fn tell_progress(&mut self, missing: &MissingEvidence) {
        let chars = self.partial.as_deref().map_or(0, |text| text.chars().count());
        self.phase = match missing {
            _ if self.turn().binding.is_none() => Phase::Queued,
            MissingEvidence::Settling(_) => Phase::Settling,
            _ if self.turn().research || self.reply.as_ref().is_some_and(|reply| reply.research.is_shown()) => {
                Phase::Researching
            }
            _ if chars > 0 => Phase::Writing,
            _ => Phase::Thinking,
        };
        (self.call.events)(Event::Progress { phase: self.phase, chars });
    }

    fn warn(&mut self, warning: &str) -> Result<(), Problem> {
        (self.call.events)(Event::Warning(warning.to_owned()));
        self.update(|session, id| session.turn_mut(id).warn(warning))
    }
}

fn is_streaming(missing: &MissingEvidence) -> bool {
    matches!(
        missing,
        MissingEvidence::InFlight(_)
            | MissingEvidence::Plan
            | MissingEvidence::StreamOpen
            | MissingEvidence::StreamUnfinished(Unfinished::Handoff)
    )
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
