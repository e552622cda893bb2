//! The commands, as one API that every front end shares.

mod adopt;
mod after;
mod bind;
mod capture;
mod compose;
mod details;
mod doctor;
mod gate;
mod import;
mod inputs;
mod keyed;
mod listed;
mod lookup;
mod manage;
mod outputs;
mod page;
mod picker;
mod place;
mod prepare;
mod queue;
mod room;
mod send;
mod snapshot;
#[cfg(test)]
mod tests;
mod wait;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use crate::browser::Browser;
use crate::line::Others;
use crate::provider::{Provider, Sites};
use crate::session::{Session, TurnId};
use crate::store::{Lock, Store, ambiguous};
use crate::{ArchiveMode, Code, Defaults, LeftOut, Model, Phase, Problem, Report, Request};
pub use capture::Subject;
pub use details::Details;
pub use doctor::Diagnosis;
pub use import::Import;
pub use keyed::Times;
pub(crate) use listed::ChatList;
pub use manage::{Listing, Pruned, Summary, Transcript};
pub use outputs::OutputFile;
pub use prepare::{DryRun, Listed};
pub use queue::Usage;
pub use snapshot::{PageSnapshot, Ref};
use wait::Goal;

/// How long `stop` waits for the page to confirm.
const STOP_LIMIT: Duration = Duration::from_secs(15);

/// Something worth telling the user while a command runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// The turn that the command is about. It comes before any click.
    Turn {
        session_id: String,
        turn: usize,
        vendor: String,
    },
    /// `chars` is the length of the answer so far.
    Progress {
        phase: Phase,
        chars: usize,
    },
    /// What packed context leaves out. It comes before the prompt joins the line.
    LeftOut(Vec<LeftOut>),
    /// Why the prompt has to wait before it is sent.
    Queued(String),
    /// A research has moved on to this step.
    Step(String),
    /// What the picker shows, just before the click.
    Model(Model),
    Warning(String),
}

pub type Events<'a> = &'a (dyn Fn(Event) + Send + Sync);

/// How to wait.
#[derive(Clone, Debug, Default)]
pub struct Wait {
    /// `None` waits until the turn ends or its deadline passes. Zero looks once.
    pub timeout: Option<Duration>,
    /// A tab that has moved elsewhere may be steered back.
    pub navigate: bool,
    /// Look once more after the proof, and go on waiting if the page has changed its mind.
    pub recheck: bool,
    /// Take the text from the page's Copy button, if it agrees with the page. The turn remembers this.
    pub copy: bool,
    /// Replaces the mode that the turn was sent with.
    pub archive: Option<ArchiveMode>,
    /// Where generated files go, in place of the turn's folder. The turn remembers this.
    pub output_dir: Option<PathBuf>,
    /// Leave generated files on the site. A later wait can still fetch them.
    pub skip_files: bool,
    /// Nobody is waiting for this, so the turn still counts as unattended.
    pub background: bool,
}

/// One command's wait, its start, and where its events go.
#[derive(Clone, Copy)]
struct Call<'a> {
    wait: &'a Wait,
    started: Instant,
    events: Events<'a>,
}

impl<'a> Call<'a> {
    fn new(wait: &'a Wait, events: Events<'a>) -> Self {
        Self { wait, started: Instant::now(), events }
    }

    fn announce(&self, session: &Session, id: &TurnId) {
        (self.events)(Event::Turn { session_id: id.session.clone(), turn: id.number, vendor: session.vendor.clone() });
    }
}

/// Dropping any of its futures is as safe as killing the process: the turn can be picked up again.
pub struct Engine {
    store: Store,
    browser: Arc<dyn Browser>,
    sites: Arc<dyn Sites>,
    defaults: Defaults,
}

impl Engine {
    pub fn new(home: PathBuf, browser: Arc<dyn Browser>, sites: Arc<dyn Sites>, defaults: Defaults) -> Self {
        Self { store: Store::new(home), browser, sites, defaults }
    }

    /// Sends the prompt and waits for its answer.
    pub async fn ask(&self, request: &Request, wait: Wait, events: Events<'_>) -> Report {
        self.submit(request, Goal::Answer, Call::new(&wait, events))
            .await
            .unwrap_or_else(|why| self.refused(request.idempotency_key.as_deref(), why))
    }

    /// Sends the prompt and returns once it is on the page.
    pub async fn send(&self, request: &Request, wait: Wait, events: Events<'_>) -> Report {
        self.submit(request, Goal::Sent, Call::new(&wait, events))
            .await
            .unwrap_or_else(|why| self.refused(request.idempotency_key.as_deref(), why))
    }

    /// Waits for the latest turn of a session, or of the only active one. It never sends.
    pub async fn poll(&self, session: Option<&str>, vendor: Option<&str>, wait: Wait, events: Events<'_>) -> Report {
        self.pick_up(session, vendor, Goal::Answer, Call::new(&wait, events)).await
    }

    /// Presses Stop and confirms it. An answer that has already finished is returned instead.
    pub async fn stop(
        &self,
        session: Option<&str>,
        vendor: Option<&str>,
        navigate: bool,
        events: Events<'_>,
    ) -> Report {
        self.stop_with(session, vendor, Wait { navigate, ..Wait::default() }, events).await
    }

    /// The same, where `wait` says what to do with an answer that has finished. Its timeout is not used.
    pub async fn stop_with(
        &self,
        session: Option<&str>,
        vendor: Option<&str>,
        wait: Wait,
        events: Events<'_>,
    ) -> Report {
        let wait = Wait { timeout: Some(STOP_LIMIT), ..wait };
        self.pick_up(session, vendor, Goal::Stop, Call::new(&wait, events)).await
    }

    /// What the store knows of a session's latest turn. It needs no browser.
    pub fn stored(&self, session: &str) -> Report {
        self.store.find(session).map_or_else(lost_track, |session| self.settled(&session.latest()))
    }

    /// Fails a turn whose sender died before its intent, and so sent nothing. `None` while a sender is at work.
    fn settle_unsent(&self, id: &TurnId) -> Result<Option<Session>, Problem> {
        let Some(_no_sender) = self.store.try_send_lock(&id.session)? else { return Ok(None) };
        self.store.update(id, |session| session.turn_mut(id).abandon_if_unclicked()).map(Some)
    }

    /// Notes that this result has reached its caller, so that `prune` may remove it.
    pub fn mark_collected(&self, report: &Report) {
        let (Some(session), Some(number), Some(_)) = (&report.session_id, report.turn, &report.answer_text) else {
            return;
        };
        let id = TurnId { session: session.clone(), number };
        // A failure only means that the session is kept for longer.
        let _ = self.store.update(&id, |session| session.turn_mut(&id).collected = true);
    }

    async fn pick_up(&self, session: Option<&str>, vendor: Option<&str>, goal: Goal, call: Call<'_>) -> Report {
        let session = match self.choose(session, vendor) {
            Ok(session) => session,
            Err(problem) => return lost_track(problem),
        };
        let id = session.latest();
        call.announce(&session, &id);
        if goal == Goal::Stop && session.turn(&id).intent.is_none() {
            // Its sender stores an intent only in a turn that has not ended. If this fails, the wait says why.
            let _ = self.store.update(&id, |session| session.turn_mut(&id).withdraw());
        }
        let (session, handover) = match session.turn(&id).unfound_import() {
            None => (session, compose::Handover::default()),
            Some(imported) => match self.find_imported(&session, &id, imported).await {
                Ok(found) => found,
                Err(problem) => return self.store.report(&session, &id).failed(problem),
            },
        };
        self.wait_for(session, id, handover, goal, call).await
    }

    /// For a lock that is held across work in the browser.
    async fn patient_lock(&self, name: &str) -> Result<Lock, Problem> {
        let started = Instant::now();
        while started.elapsed() < Duration::from_secs(300) {
            if let Some(lock) = self.store.try_lock(name)? {
                return Ok(lock);
            }
            tokio::time::sleep(Duration::from_millis(25)).await;
        }
        Err(Problem::new(Code::BrowserBusy, format!("another lastword command has held the lock {name} for minutes")))
    }

    fn provider(&self, vendor: Option<&str>) -> Result<Arc<dyn Provider>, Problem> {
        self.sites.provider(&self.vendor(vendor)?)
    }

    /// The vendor that is meant: the one named, if there is such a vendor, or else the default.
    pub fn vendor(&self, named: Option<&str>) -> Result<String, Problem> {
        let (vendors, named) = (self.sites.vendors(), named.or(self.defaults.vendor.as_deref()));
        let found = vendors.iter().find(|vendor| named.is_none_or(|named| named == *vendor));
        let unknown =
            || format!("there is no vendor {:?}; the vendors are {}", named.unwrap_or_default(), vendors.join(", "));
        found.cloned().ok_or_else(|| Problem::input(unknown()))
    }

    /// The named session, or else the only one that owes an answer.
    fn choose(&self, session: Option<&str>, vendor: Option<&str>) -> Result<Session, Problem> {
        self.vendor(vendor)?;
        if let Some(prefix) = session {
            let session = self.store.find(prefix)?;
            return match vendor.filter(|vendor| *vendor != session.vendor) {
                Some(other) => {
                    Err(Problem::input(format!("session {} is on {}, not {other}", session.id, session.vendor)))
                }
                None => Ok(session),
            };
        }
        let mut unreadable = None;
        let mut owed: Vec<Session> = (self.store.ids()?.iter())
            .filter_map(|id| self.store.load(id).map_err(|problem| unreadable = Some(problem)).ok())
            .filter(|session| vendor.is_none_or(|vendor| vendor == session.vendor))
            .filter(|session| session.turn(&session.latest()).is_owed())
            .collect();
        // Turns that were abandoned long ago, or before their send, must not make every later command ambiguous.
        let recent = |session: &Session| {
            let (id, turn) = (session.latest(), session.turn(&session.latest()));
            let unsent = turn.intent.is_none() && turn.binding.is_none() && !self.store.is_waiting(&id);
            turn.deadline > jiff::Timestamp::now() && !unsent
        };
        if owed.iter().any(recent) {
            owed.retain(recent);
        }
        if owed.len() > 1 {
            let ids: Vec<String> = owed.into_iter().map(|session| session.id).collect();
            return Err(ambiguous("no session was named, and an answer is awaited in", &ids));
        }
        // A record that cannot be read may be the active one.
        let none = || Problem::new(Code::SessionNotFound, "no session was named, and none is active");
        owed.pop().ok_or_else(|| unreadable.unwrap_or_else(none))
    }
}

/// A record that cannot be read may stand for a prompt that was sent.
fn lost_track(problem: Problem) -> Report {
    let sent = if problem.code.is_input() { crate::Sent::No } else { crate::Sent::Unknown };
    Report { sent, ..problem.into() }
}
