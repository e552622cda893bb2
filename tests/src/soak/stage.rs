//! One run: sets its world up, lets the caller and the faults loose in it, and gathers the evidence.

use std::cell::{Cell, RefCell};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use lastword_replica::{Gate, Outcome, Page, Received, Script};
use tokio::sync::watch;

use super::caller::Caller;
use super::disk::{Broken, Files};
use super::{Chat, Evidence, Fault, Moment, Plan, Strike, Verdict};
use crate::browser::Browsers;
use crate::{Case, Output, soon};

pub(super) const PROMPT: &str = "What do the soak's notes say about tea?";
const EARLIER_PROMPT: &str = "Is the kettle on?";
const EARLIER_ANSWER: &str = "It is, and this answer belongs to the turn before.";

/// A run that takes this long has hung. The longest that lastword may take to give up is about half of it.
const HANG: Duration = Duration::from_secs(150);

/// What happened in a run, for when it fails.
pub(super) struct Log {
    started: Instant,
    text: RefCell<String>,
}

impl Log {
    pub fn new() -> Self {
        Self { started: Instant::now(), text: RefCell::default() }
    }

    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    pub fn note(&self, line: impl AsRef<str>) {
        self.text.borrow_mut().push_str(&format!("{:7.2} s  {}\n", self.elapsed().as_secs_f64(), line.as_ref()));
    }

    pub fn into_text(self) -> String {
        self.text.into_inner()
    }
}

/// What the caller and the faults share.
pub(super) struct Stage<'a> {
    pub case: &'a Case,
    pub log: &'a Log,
    /// The folder that the browser's profile is in.
    pub profile: &'a Path,
    /// The lastword that is running.
    pub running: Cell<Option<u32>>,
    pub faults_at_work: Cell<usize>,
    pub damaged: RefCell<Option<Broken>>,
    pub plan: &'a Plan,
    /// How large a file can grow while the disk is full.
    room: Cell<Option<u64>>,
    struck: RefCell<Vec<Fault>>,
    done: watch::Sender<bool>,
}

pub(super) async fn play(plan: &Plan, browsers: &mut Browsers, log: &Log) -> (Verdict, Vec<Fault>) {
    let page = Page { wire: plan.wire, hydrate_after_ms: 100, ..Page::new(plan.layout) };
    if plan.strikes.iter().any(|strike| strike.fault == Fault::KillBrowser) {
        let case = Case::headless(plan.layout).await;
        case.replica.serve(page);
        return Stage::new(plan, &case, case.home(), log).play().await;
    }
    let (case, profile) = browsers.case(page, plan.attached).await;
    let played = Stage::new(plan, &case, profile, log).play().await;
    // A lastword that is killed as it opens a tab leaves a blank one.
    let tabs = case.devtools().await.tabs().await;
    let spared = tabs.iter().rposition(|tab| tab.url == "about:blank");
    for (_, tab) in tabs.iter().enumerate().filter(|(at, _)| Some(*at) != spared) {
        tab.close().await;
    }
    played
}

impl<'a> Stage<'a> {
    fn new(plan: &'a Plan, case: &'a Case, profile: &'a Path, log: &'a Log) -> Self {
        let (running, faults_at_work, damaged, room, struck, done) = Default::default();
        Self { case, log, profile, running, faults_at_work, damaged, plan, room, struck, done }
    }

    async fn play(&self) -> (Verdict, Vec<Fault>) {
        let (plan, replica) = (self.plan, &self.case.replica);
        self.case.set_timing(&plan.timing());
        let gates: Vec<Gate> = plan.strikes.iter().map(|_| Gate::new()).collect();
        let in_beats = plan.strikes.iter().zip(&gates).filter_map(|(strike, gate)| match strike.moment {
            Moment::Beat(beat) => Some((beat, gate.clone())),
            _ => None,
        });
        let mut caller = Caller::new(self, plan.style, self.open_chat().await);
        replica.answer(PROMPT, plan.timeline.script(plan.seed, &in_beats.collect::<Vec<_>>()));
        let calls = async {
            let first = async {
                caller.get_answer().await;
                self.done.send_replace(true);
            };
            let faults = join_all(plan.strikes.iter().zip(&gates).map(|(strike, gate)| strike.play(self, gate)));
            tokio::join!(first, faults);
            caller.ask_once_more().await;
        };
        let arrival = async {
            replica.arrived(PROMPT).await;
            self.log.note("the server has the prompt");
            self.log.note(format!("the server has ended: {:?}", replica.ended(PROMPT).await.outcome));
            tokio::time::sleep(HANG).await;
        };
        let hung = tokio::select! {
            () = calls => false,
            () = arrival => true,
            () = tokio::time::sleep(HANG) => true,
        };
        gates.iter().for_each(Gate::release);
        if !self.sends().is_empty() {
            soon("the script's end", replica.ended(PROMPT)).await;
        }
        self.log.note(format!("the record: {}", self.files().record()));

        let mut struck = self.struck.take();
        let evidence = Evidence {
            sends: self.sends().into_iter().map(|send| send.outcome).collect::<Vec<Outcome>>(),
            claims: caller.claims,
            hung,
            page_taken: struck.iter().any(|fault| fault.takes_the_page()),
            pressed: replica.pressed().into_iter().filter(|control| control != "picker").collect(),
        };
        if !evidence.sends.is_empty() && plan.timeline.beats.iter().any(|beat| beat.cuts()) {
            struck.push(Fault::CutStream);
        }
        (evidence.verdict(), struck)
    }

    /// Makes the chat that the prompt is to join, and returns the flags that name it.
    async fn open_chat(&self) -> Vec<String> {
        let case = self.case;
        case.replica.answer_by_default(Script::says(EARLIER_ANSWER));
        // An older chat with the same prompt waits for whoever goes by the text alone.
        case.replica.plant(case.site(), PROMPT, "This answer belongs to another day.");
        if self.plan.ready_tab {
            self.leave_ready_tab().await;
        }
        match self.plan.chat {
            Chat::New => vec!["--vendor".into(), case.site().name().into()],
            Chat::FollowUp => {
                let earlier = case.start_prompt("ask", EARLIER_PROMPT, &[]).finish().await;
                vec!["--session".into(), earlier.answers(EARLIER_ANSWER).session()]
            }
            Chat::Joined => {
                let url = case.replica.begin_by_hand(case.site(), EARLIER_PROMPT);
                soon("the earlier answer", case.replica.ended(EARLIER_PROMPT)).await;
                vec!["--url".into(), url]
            }
        }
    }

    /// The session that this takes is deleted, since the faults expect only one.
    async fn leave_ready_tab(&self) {
        let case = self.case;
        std::fs::write(case.home().join("config.toml"), "ready-tab = '1h'").expect("a config");
        let loads = case.replica.page_loads();
        let earlier = case.start_prompt("ask", EARLIER_PROMPT, &[]).finish().await.answers(EARLIER_ANSWER).session();
        case.run(&["sessions", "delete", &earlier]).await.exits(0);
        soon("the ready tab", case.replica.loaded(loads + 2)).await;
    }

    /// Runs one command on the disk as it is now.
    pub async fn run(&self, args: &[&str]) -> Output {
        let fills = self.plan.strikes.iter().any(|strike| strike.fault == Fault::FullDisk);
        // With the signal ignored, a write past the limit fails as on a full disk, and does not end the process.
        let limited = ["sh", "-c", r#"trap '' XFSZ; exec "$@""#, "sh"];
        let limit = self.room.get().map(|room| format!("--fsize={room}:"));
        let mut wrapper = if fills { limited.to_vec() } else { Vec::new() };
        wrapper.extend(limit.iter().flat_map(|limit| ["prlimit", limit]));
        let run = self.case.start_under(&wrapper, &[], args);
        self.running.set(Some(run.id()));
        let output = run.finish_whenever().await;
        self.running.set(None);
        output
    }

    pub fn set_room(&self, room: Option<u64>) {
        self.room.set(room);
        if let Some(pid) = self.running.get() {
            let limit = room.map_or("unlimited".to_owned(), |room| room.to_string());
            let mut prlimit = Command::new("prlimit");
            prlimit.args([format!("--pid={pid}"), format!("--fsize={limit}:")]).stderr(Stdio::null());
            // It fails for a process that has just ended.
            prlimit.status().expect("prlimit, of util-linux, runs");
        }
    }

    /// Each time that the server got the run's prompt.
    pub fn sends(&self) -> Vec<Received> {
        self.case.replica.received().into_iter().filter(|received| received.prompt != EARLIER_PROMPT).collect()
    }

    pub fn files(&self) -> Files<'_> {
        Files { home: self.case.home(), number: if self.plan.chat == Chat::FollowUp { 2 } else { 1 } }
    }

    pub fn note_strike(&self, strike: Strike) {
        self.log.note(format!("{:?} strikes", strike.fault));
        self.struck.borrow_mut().push(strike.fault);
    }

    pub async fn caller_is_done(&self) {
        self.done.subscribe().wait_for(|done| *done).await.expect("the stage owns the sender");
    }
}
