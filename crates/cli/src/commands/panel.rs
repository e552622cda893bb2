//! `ask` and `send` with a list of vendors.

use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use indicatif::{HumanCount, MultiProgress, ProgressBar};
use lastword_batch::panel::{self, Until};
use lastword_core::report::{Model, Phase, Status};
use lastword_engine::answers::{Answer, markdown};
use lastword_engine::{Engine, Event, Request, Wait};
use lastword_terminal::{INTERRUPTED, Output, advice, advised, inert, note, unless_interrupted};
use serde_json::json;

use crate::files::{self, Files};
use crate::progress::{self, lock};
use crate::report::explain;

/// Each member is a label and a request.
pub async fn run(
    engine: &Engine,
    members: &[(String, Request)],
    (until, wait): (Until, Wait),
    files: &Files<'_>,
    output: Output,
) -> u8 {
    let (progress, mut interrupted) = (PanelProgress::new(members), false);
    let stop = async { interrupted = unless_interrupted(std::future::pending::<()>()).await.is_none() };
    let events = |at: usize, event| {
        files.each().for_each(|file| file.remember(&event, Some((at, &members[at].0))));
        progress.show(at, &members[at].0, &event);
    };
    let answers = panel::ask(engine, members, (until, wait), stop, &events).await;
    progress.bars.iter().for_each(ProgressBar::finish_and_clear);
    if interrupted {
        unless_interrupted(engine.put_pickers_back()).await;
    }

    let status = panel::overall(answers.iter().map(|answer| answer.report.status));
    let results: Vec<_> = answers.iter().map(advised).collect();
    let whole = json!({"ok": answers.iter().all(|answer| answer.report.ok), "status": status, "panel": results});
    let code = output.either(&whole, || {
        for Answer { label, mut report, .. } in answers.clone() {
            report.excluded.retain(|_| !progress.told_left_out.load(Ordering::Relaxed));
            explain(&report, &|line| note(&format!("{label}: {line}")));
        }
        let ids = answers.iter().filter(|it| it.report.ok).filter_map(|it| it.report.session_id.as_deref());
        if until == Until::Sent { ids.collect::<Vec<_>>().join("\n") } else { markdown(&answers, advice) }
    });
    let file = files.markdown.as_ref().filter(|_| answers.iter().any(|it| it.report.status == Status::Complete));
    let saved = file.is_none_or(|file| files::write(file, &markdown(&answers, advice), &answers));
    let saved = saved & files.write_report(&members[0].1.prompt, &answers);
    if code == 0 && saved && until == Until::Answered {
        answers.iter().for_each(|answer| engine.mark_collected(&answer.report));
    }
    let code = panel::exit_code(&answers).max(code).max(u8::from(!saved));
    if interrupted && status != Status::Complete { INTERRUPTED } else { code }
}

/// A live line for each member on a terminal, and otherwise a plain line for each new phase.
struct PanelProgress {
    bars: Vec<ProgressBar>,
    told: Mutex<HashSet<String>>,
    /// Every member gets the same context, so it is listed once.
    told_left_out: AtomicBool,
}

impl PanelProgress {
    fn new(members: &[(String, Request)]) -> Self {
        let all = MultiProgress::new();
        let bar = |(label, _): &(String, Request)| {
            let bar = all.add(ProgressBar::new_spinner());
            progress::start(&bar, "{spinner} {elapsed_precise} {prefix}: {wide_msg}");
            bar.with_prefix(inert(label).into_owned()).with_message("opening the page")
        };
        Self { bars: members.iter().map(bar).collect(), told: Mutex::default(), told_left_out: AtomicBool::new(false) }
    }

    fn show(&self, at: usize, label: &str, event: &Event) {
        let bar = &self.bars[at];
        let line = match event {
            Event::Turn { session_id, .. } => format!("{label}: session {session_id}"),
            Event::LeftOut(files) if !self.told_left_out.swap(true, Ordering::Relaxed) => {
                return bar.suspend(|| files.iter().for_each(|file| note(&format!("left out: {file}"))));
            }
            Event::Model(Model { observed: Some(model), .. }) => format!("{label}: model: {model}"),
            Event::Progress { phase: Phase::Queued, .. } => return,
            Event::Progress { phase, chars } if !bar.is_hidden() => {
                return bar.set_message(format!("{phase}, {} characters", HumanCount(*chars as u64)));
            }
            Event::Progress { phase, .. } => format!("{label}: {phase}"),
            Event::Queued(why) if !bar.is_hidden() => return bar.set_message(format!("queued: {}", inert(why))),
            Event::Queued(why) => format!("{label}: queued: {why}"),
            _ => return,
        };
        if lock(&self.told).insert(line.clone()) {
            bar.suspend(|| note(&line));
        }
    }
}
