//! Progress on stderr: a live line on a terminal, and a few plain lines otherwise.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{HumanCount, ProgressBar, ProgressStyle};
use lastword_core::report::{Model, Phase};
use lastword_engine::Event;
use lastword_terminal::{inert, note};

/// A log gets a line for each new phase, and otherwise one this often.
const HEARTBEAT: Duration = Duration::from_secs(300);

/// Starts drawing `bar`, unless stderr is no terminal.
pub fn start(bar: &ProgressBar, template: &str) {
    if !bar.is_hidden() {
        bar.set_style(ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_spinner()));
        bar.enable_steady_tick(Duration::from_millis(250));
    }
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Progress {
    started: Instant,
    pub bar: ProgressBar,
    pub state: Mutex<State>,
}

#[derive(Default)]
pub struct State {
    /// The session and turn that the command has got as far as.
    pub turn: Option<(String, usize)>,
    /// It has listed what packed context left out.
    pub told_left_out: bool,
    told: Vec<Phase>,
    told_at: Duration,
    step: String,
}

impl Progress {
    pub fn new() -> Self {
        Self { started: Instant::now(), bar: ProgressBar::new_spinner(), state: Mutex::default() }
    }

    pub fn show(&self, event: &Event) {
        let (mut state, elapsed, is_live) = (lock(&self.state), self.started.elapsed(), !self.bar.is_hidden());
        let log = |text: String| note(&format!("{:.1}s {text}", elapsed.as_secs_f32()));
        // Suspending the bar draws it, which must wait until there is a turn.
        let has_bar = state.turn.is_some();
        let say = |text: String| if has_bar { self.bar.suspend(|| note(&text)) } else { note(&text) };
        match event {
            Event::Turn { session_id, turn, vendor } => {
                say(format!("session {session_id} ({vendor}, turn {turn})"));
                if state.turn.replace((session_id.clone(), *turn)).is_none() {
                    start(&self.bar, "{spinner} {elapsed_precise} {wide_msg}");
                    self.bar.set_message("opening the page");
                }
            }
            Event::Progress { phase, chars } => {
                let length = (*chars > 0).then(|| format!(", {} characters", HumanCount(*chars as u64)));
                let text = format!("{phase}{}", length.unwrap_or_default());
                if is_live {
                    self.bar.set_message(format!("{text}{}", state.step));
                } else if !state.told.contains(phase) || elapsed - state.told_at >= HEARTBEAT {
                    log(text);
                    state.told.push(*phase);
                    state.told_at = elapsed;
                }
            }
            Event::Model(Model { requested, observed }) => {
                let requested = requested.as_deref().unwrap_or("none");
                state.step.clear();
                say(format!("model: {} (requested: {requested})", observed.as_deref().unwrap_or("not shown")));
            }
            Event::LeftOut(files) => {
                files.iter().for_each(|file| say(format!("left out: {file}")));
                state.told_left_out = true;
            }
            Event::Queued(step) | Event::Step(step) if is_live => state.step = format!(": {}", inert(step)),
            Event::Queued(why) => {
                log(format!("queued: {why}"));
                state.told.push(Phase::Queued);
            }
            Event::Step(step) => log(format!("researching: {step}")),
            // Warnings are part of the result.
            Event::Warning(_) => {}
        }
    }
}
