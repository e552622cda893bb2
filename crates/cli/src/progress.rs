//! Progress on stderr: a live line on a terminal, and a few plain lines otherwise.

use std::io::IsTerminal;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{HumanCount, ProgressBar, ProgressStyle};
use lastword_core::report::{Model, Phase};
use lastword_engine::Event;

use crate::output::{inert, note};

/// A log gets a line for each new phase, and otherwise one this often.
const HEARTBEAT: Duration = Duration::from_secs(300);

pub struct Progress {
    started: Instant,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    bar: Option<ProgressBar>,
    turn: Option<(String, usize)>,
    told: Vec<Phase>,
    told_at: Duration,
    step: String,
    told_left_out: bool,
}

impl Progress {
    pub fn new() -> Self {
        Self { started: Instant::now(), state: Mutex::default() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The session and turn that the command has got as far as.
    pub fn turn(&self) -> Option<(String, usize)> {
        self.state().turn.clone()
    }

    /// Whether it has listed what packed context left out.
    pub fn told_left_out(&self) -> bool {
        self.state().told_left_out
    }

    pub fn show(&self, event: &Event) {
        let mut state = self.state();
        match event {
            Event::Turn { session_id, turn, vendor } => {
                state.say(&format!("session {session_id} ({vendor}, turn {turn})"));
                state.turn = Some((session_id.clone(), *turn));
                if std::io::stderr().is_terminal() && state.bar.is_none() {
                    let style = ProgressStyle::with_template("{spinner} {elapsed_precise} {wide_msg}");
                    let bar = ProgressBar::new_spinner()
                        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()));
                    bar.set_message("opening the page");
                    bar.enable_steady_tick(Duration::from_millis(250));
                    state.bar = Some(bar);
                }
            }
            Event::Progress { phase, chars } => {
                let length =
                    if *chars > 0 { format!(", {} characters", HumanCount(*chars as u64)) } else { String::new() };
                let elapsed = self.started.elapsed();
                if let Some(bar) = &state.bar {
                    bar.set_message(format!("{phase}{length}{}", state.step));
                } else if !state.told.contains(phase) || elapsed - state.told_at >= HEARTBEAT {
                    note(&format!("{:.1}s {phase}{length}", elapsed.as_secs_f32()));
                    state.told.push(*phase);
                    state.told_at = elapsed;
                }
            }
            Event::Model(Model { requested, observed }) => {
                let (requested, observed) =
                    (requested.as_deref().unwrap_or("none"), observed.as_deref().unwrap_or("not shown"));
                state.step.clear();
                state.say(&format!("model: {observed} (requested: {requested})"));
            }
            Event::LeftOut(files) => {
                files.iter().for_each(|file| state.say(&format!("left out: {file}")));
                state.told_left_out = true;
            }
            Event::Queued(why) if state.bar.is_some() => state.step = format!(": {}", inert(why)),
            Event::Queued(why) => {
                note(&format!("{:.1}s queued: {why}", self.started.elapsed().as_secs_f32()));
                state.told.push(Phase::Queued);
            }
            Event::Step(step) if state.bar.is_some() => state.step = format!(": {}", inert(step)),
            Event::Step(step) => note(&format!("{:.1}s researching: {step}", self.started.elapsed().as_secs_f32())),
            // Warnings are part of the result.
            Event::Warning(_) => {}
        }
    }

    /// Prints something without tearing the live line.
    pub fn aside(&self, print: impl FnOnce()) {
        match &self.state().bar {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }

    pub fn finish(&self) {
        if let Some(bar) = self.state().bar.take() {
            bar.finish_and_clear();
        }
    }
}

impl State {
    fn say(&self, text: &str) {
        match &self.bar {
            Some(bar) => bar.suspend(|| note(text)),
            None => note(text),
        }
    }
}
