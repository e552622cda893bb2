//! Plays one schedule: a caller asks under one key until it has an answer, and the result is held against the truth.

use std::time::Duration;

use lastword_core::report::Sent;
use lastword_core::session::{Session, Turn};
use lastword_core::site::{Evidence, Millis, Timing};
use lastword_core::{compose, wait};

use super::plan::{Chat, Fate, Fault, Plan};
use super::site::{PROMPT, PROMPT_ID, Site, our_chat};
use super::world::{OldFault, World};

const TIMING: Timing = Timing {
    settle_ms: Millis(1000),
    short_settle_ms: Millis(100),
    unreadable_settle_ms: Millis(3000),
    reload_ms: Millis(1000),
    stall_ms: Millis(8000),
    ready_ms: Millis(4000),
    commit_ms: Millis(3000),
    late_signs_ms: Millis(300),
    id_swap_ms: Millis(1500),
};

/// How many commands the caller runs in vain, once its short waits and all the faults are over.
const PATIENCE: u32 = 2;
const MOST_ACTIONS: u32 = 20_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Answered,
    /// The site had no whole answer, and none was claimed.
    SiteFailed,
    /// A fault took the page between the stored intent and the site.
    NeverArrived,
    /// A fault took the only page that could have led to the answer, or proven it.
    OutOfReach,
    FalseComplete,
    SecondSend,
    FalseUnsent,
    Lost,
    Hang,
}

impl Outcome {
    pub fn is_failure(self) -> bool {
        self >= Self::FalseComplete
    }
}

/// A seed's plan, with one more crash if `crash_after` numbers an action.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Schedule {
    pub seed: u64,
    pub crash_after: Option<u32>,
}

struct Run<'a> {
    world: World,
    log: Option<&'a mut Vec<String>>,
    answer: Option<String>,
}

impl Schedule {
    /// The outcome, and how many actions it took. `log` gets each of them.
    pub fn play(self, old_fault: Option<OldFault>, log: Option<&mut Vec<String>>) -> (Outcome, u32) {
        let mut plan = Plan::draw(self.seed);
        plan.faults.extend(self.crash_after.map(|action| (action, Fault::Crash)));
        let mut record = Session::new("S".into(), "site", "/".into(), new_turn(0));
        record.temporary = plan.chat == Chat::Temporary;
        record.conversation = (plan.chat == Chat::FollowUp).then(our_chat);
        let site = Site { plan, sends: Vec::new(), other_prompt: None, cut_is_known: false };
        let (page, page_taken, now, not_counted, actions, hazards) = Default::default();
        let world = World {
            site,
            id: record.latest(),
            record,
            old_fault,
            page,
            page_taken,
            now,
            not_counted,
            actions,
            hazards,
        };
        let mut run = Run { world, log, answer: None };
        run.note(|world| format!("{:?}", world.site.plan));
        (run.play(), run.world.actions)
    }
}

/// Plays `count` schedules: from `seed` on, each seed's plan as it is and then with a crash after each of its actions.
pub fn schedules(seed: u64, count: usize, old_fault: Option<OldFault>) -> impl Iterator<Item = (Schedule, Outcome)> {
    let of_seed = move |seed| {
        let whole = Schedule { seed, crash_after: None };
        let (outcome, actions) = whole.play(old_fault, None);
        // What follows in a long run is the same wait over again.
        let crashes = (0..actions.min(150)).map(move |action| Schedule { seed, crash_after: Some(action) });
        std::iter::once((whole, outcome)).chain(crashes.map(move |it| (it, it.play(old_fault, None).0)))
    };
    (seed..).flat_map(of_seed).take(count)
}

fn new_turn(now: u64) -> Turn {
    Turn::new(PROMPT, Duration::from_secs(60), jiff::Timestamp::from_millisecond(now as i64).unwrap())
}

impl Run<'_> {
    fn note(&mut self, line: impl FnOnce(&World) -> String) {
        if let Some(log) = &mut self.log {
            log.push(format!("{:>4} {:>6} ms  {}", self.world.actions, self.world.now, line(&self.world)));
        }
    }

    fn turn(&mut self) -> &mut Turn {
        self.world.record.turn_mut(&self.world.id)
    }

    fn play(&mut self) -> Outcome {
        let (mut tries, mut is_first) = (0, true);
        while tries < PATIENCE && self.world.actions < MOST_ACTIONS {
            self.world.begin_command();
            let timeout = self.world.site.plan.timeouts.pop().map(Duration::from_millis);
            let is_calm = timeout.is_none() && self.world.is_calm();
            let is_unsent = std::mem::take(&mut is_first) || self.turn().sent() == Sent::No;
            let lived = match is_unsent {
                true if !self.world.site.sends.is_empty() => return Outcome::FalseUnsent,
                true => self.send(timeout),
                false if self.turn().is_finished() => break,
                false => self.wait(timeout, false),
            };
            self.note(|world| {
                format!("the command ends: {:?}", lived.map(|()| world.record.turn(&world.id).outcome()))
            });
            tries += u32::from(lived.is_some() && is_calm && self.turn().sent() != Sent::No);
        }
        self.outcome()
    }

    /// `None` if the process dies.
    fn send(&mut self, timeout: Option<Duration>) -> Option<()> {
        *self.turn() = new_turn(self.world.now);
        let (features, switches, uploads, upload_timeout, chooses_model, requested) = Default::default();
        let (prompt, nonce) = (PROMPT.into(), self.world.actions.to_string());
        let setup = compose::Setup {
            prompt,
            features,
            switches,
            uploads,
            upload_timeout,
            chooses_model,
            requested,
            timeout,
            timing: TIMING,
            nonce,
        };
        let mut sender = compose::Sender::new(setup, self.world.time());
        loop {
            let action = sender.poll_action();
            self.note(|_| format!("{action:?}"));
            let input = match action {
                compose::Action::Finish(compose::Ending::Clicked { landed }) => return self.wait(timeout, landed),
                compose::Action::Finish(compose::Ending::Unsent { problem, .. }) => {
                    let now = self.world.time().wall;
                    self.turn().fail_unsent(problem, now);
                    return Some(());
                }
                action => self.world.for_send(action).unwrap_or_else(compose::Input::Error),
            };
            self.lives_on()?;
            sender.handle(self.world.time(), input);
        }
    }

    fn wait(&mut self, timeout: Option<Duration>, click_landed: bool) -> Option<()> {
        let earlier_problem = self.turn().problem().map(|problem| problem.code);
        self.turn().resume();
        let (id, prompt, goal, evidence) =
            (self.world.id.clone(), PROMPT.into(), wait::Goal::Answer, Evidence::default());
        let (rules, home, recheck) = Default::default();
        let setup =
            wait::Setup { id, prompt, goal, timeout, navigate: true, recheck, timing: TIMING, evidence, rules, home };
        let mut waiter =
            wait::Waiter::new(setup, self.world.record.clone(), earlier_problem, click_landed, self.world.time());
        loop {
            let action = waiter.poll_action();
            self.note(|_| format!("{action:?}"));
            let input = match action {
                wait::Action::Finish(ending) => {
                    self.world.site.cut_is_known |= self.world.hazards.cut_shown;
                    let now = self.world.time().wall;
                    match &ending {
                        wait::Ending::Proven(_) if self.world.check_disk().is_err() => {}
                        wait::Ending::Proven(proven) => {
                            self.answer = self.turn().complete(proven, now).then(|| proven.answer().markdown.clone())
                        }
                        _ => _ = self.world.store(waiter.last_change(&ending)),
                    }
                    return self.lives_on();
                }
                action => self.world.for_wait(action).unwrap_or_else(wait::Input::Failed),
            };
            if let wait::Input::Page(page) = &input {
                self.note(|_| {
                    let turns: Vec<_> = page
                        .0
                        .view
                        .exchanges
                        .iter()
                        .map(|it| (&it.id, &it.reply.answer.markdown, &it.reply.done_marks))
                        .collect();
                    format!("  document {} at {:?}: {turns:?} {:?}", page.0.snapshot.document, page.0.location, page.1)
                });
            }
            self.lives_on()?;
            waiter.handle(self.world.time(), input);
        }
    }

    fn lives_on(&mut self) -> Option<()> {
        (self.world.after_action() && self.world.actions < MOST_ACTIONS).then_some(())
    }

    fn outcome(&self) -> Outcome {
        let World { site, record, id, page_taken, actions, .. } = &self.world;
        let can_be_told = record.reopen_at().is_some() || record.turn(id).prompt_id().is_some_and(|id| id == PROMPT_ID);
        match (&self.answer, site.truth()) {
            _ if site.sends.len() > 1 => Outcome::SecondSend,
            (Some(answer), truth) if Some(answer) != truth.as_ref() => Outcome::FalseComplete,
            (Some(_), _) => Outcome::Answered,
            _ if *actions >= MOST_ACTIONS => Outcome::Hang,
            _ if site.sends.is_empty() && *page_taken => Outcome::NeverArrived,
            _ if site.sends.is_empty() => Outcome::Lost,
            (None, None) => Outcome::SiteFailed,
            // A temporary chat has no saved copy.
            _ if record.temporary && (*page_taken || matches!(site.plan.fate, Fate::Cut(_))) => Outcome::OutOfReach,
            _ if *page_taken && !can_be_told => Outcome::OutOfReach,
            _ => Outcome::Lost,
        }
    }
}
