//! The one wait, as a state machine. Every way of collecting an answer runs through it, and it cannot send.
//!
//! The caller takes an action from [`Waiter::poll_action`], carries it out, and gives the result to
//! [`Waiter::handle`], until the action is `Finish`. A round loads the record, reads the page, has the judge rule on
//! it, and does what can be done about missing evidence.
//!
//! Any number of processes may wait for one turn. The first to store an ending decides it for all.

mod cards;
mod commit;
mod follow;
mod mend;
mod protocol;
mod research;
mod round;
mod state;
mod tab;

use std::collections::VecDeque;
use std::time::Duration;

use jiff::Timestamp;
use lastword_base::{Code, Problem};

use crate::browser::{Click, Pace};
use crate::judge::recovery::Recovery;
use crate::judge::{Judge, MissingEvidence};
use crate::session::{Change, Session, Turn};
use crate::time::Now;
use crate::trace::CommandTrace;
use crate::warning::Warning;
pub use protocol::{Action, Control, Ending, Goal, Input, Overheard, Setup};
use state::{Clock, Document, Navigation, Progress, Tracking};

/// How long past its timeout a wait may go, to get a first reading or to finish a settle that is under way.
pub const OVERTIME: Duration = Duration::from_secs(10);

/// How long a wait with no timeout lasts once the turn's deadline has passed.
const LATE_WAIT: Duration = Duration::from_secs(150);

/// What the input that comes next is an answer to, where its kind does not say.
enum Stage {
    Loading,
    /// With whether Stop had been pressed before.
    Stopping(bool),
    /// With when the plan had been started before, and the attempt that is being stored.
    StartingPlan {
        before: Option<Timestamp>,
        at: Timestamp,
    },
    Following,
}

pub struct Waiter {
    setup: Setup,
    /// The record as last loaded, with the changes that have been asked for since.
    session: Session,
    stage: Stage,
    actions: VecDeque<Action>,
    pace: Pace,
    clock: Clock,
    judge: Judge,
    recovery: Recovery,
    document: Document,
    tracking: Tracking,
    navigation: Navigation,
    progress: Progress,
    pub trace: CommandTrace,
}

/// What a wait knew when it finished.
pub struct Leftovers {
    /// What the page showed of the answer.
    pub partial: Option<String>,
    pub step: Option<String>,
    /// The tab was last seen to show our turn.
    pub in_our_chat: bool,
    /// Why the turn had been given up before this wait, if it has not been seen since.
    pub earlier_problem: Option<Code>,
}

impl Waiter {
    /// `earlier_problem` is why the turn had been given up, and `click_landed` says that this process has just sent it.
    pub fn new(setup: Setup, session: Session, earlier_problem: Option<Code>, click_landed: bool, now: Now) -> Self {
        let turn = session.turn(&setup.id);
        let mut waiter = Self {
            stage: Stage::Following,
            actions: VecDeque::new(),
            pace: Pace::NOW,
            clock: Clock::start(now),
            judge: Judge::new(setup.timing, &setup.rules),
            recovery: turn.recovery.clone(),
            document: Document::default(),
            tracking: Tracking { click_landed, ..Tracking::default() },
            navigation: Navigation { earlier_problem, ..Navigation::default() },
            progress: Progress::new(turn.phase),
            trace: CommandTrace::new(setup.timing, now.wall),
            setup,
            session,
        };
        waiter.clock.limit = waiter.limit();
        waiter
    }

    pub fn poll_action(&mut self) -> Action {
        let action = self.actions.pop_front().unwrap_or_else(|| {
            self.stage = Stage::Loading;
            Action::Load { check_sender: !self.tracking.click_landed && self.turn().binding().is_none() }
        });
        match (&action, action.describe()) {
            (Action::Finish(Ending::Failed(problem)), _) => self.note(format!("ended with {}", problem.code.as_str())),
            (_, Some(what)) => self.note(what),
            _ => {}
        }
        action
    }

    pub fn handle(&mut self, now: Now, input: Input) {
        self.clock.now = now;
        if let Err(problem) = self.take(input) {
            self.fail(problem);
        }
    }

    fn take(&mut self, input: Input) -> Result<(), Problem> {
        match input {
            Input::Done => {}
            Input::Record(session) => self.take_record(*session),
            Input::SenderAtWork(session) => self.await_sender(*session),
            Input::Page(page) => self.take_page(page.0, page.1)?,
            Input::Frame(reply) => {
                self.document.framed.take().map_or(Ok(()), |reading| self.follow(reading, Some(*reply)))?
            }
            Input::NoTab => self.reopen()?,
            Input::PageError(error) => self.take_page_error(error)?,
            Input::Missed => self.undo_press(),
            Input::SendClick(Click::Landed) => self.tracking.click_landed = true,
            Input::SendClick(Click::Missed) => self.never_went("its sender ended before it clicked Send"),
            Input::HalfClick => {
                self.never_went("its sender ended half-way through the click, and the page did nothing")
            }
            Input::Copied(text) => self.progress.rechecking = Some(text),
            Input::Found => self.start_over(),
            Input::SearchTimedOut => self.time_out(MissingEvidence::Reading),
            Input::Failed(problem) => {
                self.actions.clear();
                return Err(problem);
            }
        }
        Ok(())
    }

    /// What to store for any ending but a proof.
    pub fn last_change(&self, ending: &Ending) -> Change {
        let (problem, warning) = match ending {
            Ending::Failed(problem) => (Some(problem.clone()), None),
            Ending::OutOfTime(missing) if missing.is_streaming() => (None, Some(Warning::StillStreaming)),
            Ending::OutOfTime(_) if self.turn().binding().is_some() => (None, Some(Warning::StillUnverified)),
            _ => (None, None),
        };
        Change::Unanswered {
            token: self.token(),
            phase: self.progress.phase,
            recovery: self.recovery.clone(),
            problem,
            warning,
        }
    }

    pub fn leftovers(&mut self) -> Leftovers {
        let (partial, step) = (self.progress.partial.take(), self.progress.step.take());
        Leftovers { partial, step, in_our_chat: self.tracking.seen, earlier_problem: self.navigation.earlier_problem }
    }

    fn take_record(&mut self, session: Session) {
        self.session = session;
        match self.stage {
            Stage::Loading if self.turn().is_finished() => self.ask(Action::Finish(Ending::Stored)),
            Stage::Loading => self.read(),
            // The attempt has just been stored, unless another process was first.
            Stage::StartingPlan { at, .. } if self.turn().plan_started != Some(at) => {
                self.actions.pop_front_if(|next| matches!(next, Action::Click(_)));
            }
            _ => {}
        }
    }

    fn undo_press(&mut self) {
        let undo = match self.stage {
            Stage::Stopping(before) => Change::StopPressed(before),
            Stage::StartingPlan { before, at } => Change::PlanStarted { before: Some(at), at: before },
            Stage::Loading | Stage::Following => return,
        };
        self.actions.push_front(Action::Store(undo.into()));
    }

    fn turn(&self) -> &Turn {
        self.session.turn(&self.setup.id)
    }

    fn token(&self) -> Option<String> {
        self.turn().intent().map(|intent| intent.token.clone())
    }

    /// Whether Send was clicked in this document.
    fn clicked_in(&self, document: &str) -> bool {
        self.turn().intent().is_some_and(|intent| intent.document == document)
    }

    fn ask(&mut self, action: Action) {
        self.actions.push_back(action);
    }

    /// The rest of the round goes on as if it were stored. If it cannot be, no later action is taken.
    fn store(&mut self, change: Change) {
        // Only an intent can be refused.
        let _ = change.clone().apply(&mut self.session, &self.setup.id, self.clock.now.wall);
        self.ask(Action::Store(change.into()));
    }

    /// A stream's evidence goes with its document, but what it said of the turn stays true.
    fn store_recovery(&mut self) {
        self.store(Change::Recovery(self.recovery.clone()));
    }

    fn note(&mut self, what: impl Into<String>) {
        self.trace.note(what, self.clock.now.wall);
    }

    /// When the wait runs out. A command that has just sent always gets to look at what came of it.
    fn limit(&self) -> Duration {
        let now = self.clock.now;
        let left = Duration::try_from(self.turn().deadline.duration_since(now.wall)).unwrap_or_default();
        let by_timeout = self.setup.timeout.map(|timeout| timeout.min(Duration::from_secs(u32::MAX.into())));
        by_timeout.unwrap_or(now.steady + left.max(LATE_WAIT)).max(now.steady)
    }

    /// Ends the wait, unless the site may have a turn that this problem has only cut us off from.
    fn fail(&mut self, lost: Problem) {
        let session = &self.session;
        let is_cut_off =
            matches!(lost.code, Code::TabLost | Code::Unproven | Code::CommitNotVerified | Code::ConnectionLost)
                || (lost.code == Code::TabMoved && self.setup.navigate);
        let can_be_told = !session.listed.is_empty() || session.turns.iter().any(|turn| turn.prompt_id().is_some());
        let may_be_found = match session.reopen_at() {
            Some(_) => lost.code == Code::CommitNotVerified,
            None => is_cut_off && !session.temporary && can_be_told && self.turn().intent().is_some(),
        };
        if may_be_found && !std::mem::replace(&mut self.navigation.searched, true) {
            return self.ask(Action::Search { lost, limit: self.limit() });
        }
        self.ask(Action::Finish(Ending::Failed(lost)));
    }

    /// The turn has a new page, which deserves its own time.
    fn start_over(&mut self) {
        self.recovery.start_over();
        self.progress.missing.reset();
        (self.document, self.pace, self.clock.limit) = (Document::default(), Pace::NOW, self.limit());
        (self.tracking.seen, self.navigation.disturbed) = (false, false);
    }
}
