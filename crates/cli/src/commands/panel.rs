//! `ask` and `send` with a list of vendors, and `--report`.

use std::io::IsTerminal;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use indicatif::{HumanCount, MultiProgress, ProgressBar, ProgressStyle};
use lastword_core::html::{self, Card};
use lastword_core::panel::{self, Answer, Seat, Until};
use lastword_core::{Engine, Event, Phase, Problem, Report, Request, Status, Wait};
use serde_json::json;

use crate::file::Destination;
use crate::output::{Output, explain, inert, note, ok_with};
use crate::profile::{advice, advised};
use crate::signal::INTERRUPTED;

/// Where the result goes besides stdout.
#[derive(Default)]
pub struct Files {
    pub markdown: Option<Destination>,
    pub report: Option<Destination>,
}

/// The seats of a panel. A list of one, such as `chatgpt:pro`, is no panel and only fills the request in.
pub fn seats(engine: &Engine, request: &mut Request) -> Result<Option<Vec<Seat>>, Problem> {
    let Some(list) = request.vendor.as_deref().filter(|vendor| panel::is_list(vendor)) else { return Ok(None) };
    let seats = panel::seats(list, &engine.vendors())?;
    if let [only] = &seats[..] {
        *request = only.fill(request);
        return Ok(None);
    }
    Ok(Some(seats))
}

pub async fn dry_run(engine: &Engine, seats: &[Seat], request: &Request, output: Output) -> Result<u8, Problem> {
    let (mut runs, mut code, mut prompt) = (Vec::new(), 0, String::new());
    for (label, request) in panel::requests(seats, request)? {
        let run = engine.dry_run(&request).await.map_err(Report::from);
        let mut shown = run.as_ref().map_or_else(advised, ok_with);
        shown["label"] = json!(label);
        runs.push(shown);
        match run {
            Ok(run) if !output.json => {
                note(&super::dry_run::describe(&run));
                prompt = run.prompt;
            }
            Ok(_) => {}
            Err(refusal) => {
                code = refusal.exit_code();
                tell(&label, &refusal, output);
            }
        }
    }
    Ok(output.either(&json!({"ok": code == 0, "panel": runs}), || prompt).code.max(code))
}

pub async fn run(
    engine: &Engine,
    (seats, request): (&[Seat], &Request),
    waiting: (Until, Wait),
    files: Files,
    output: Output,
) -> Result<u8, Problem> {
    let (requests, until) = (panel::requests(seats, request)?, waiting.0);
    let (lines, interrupted) = (Lines::new(seats), AtomicBool::new(false));
    let stop = async {
        if tokio::signal::ctrl_c().await.is_err() {
            std::future::pending::<()>().await;
        }
        interrupted.store(true, Ordering::Relaxed);
    };
    let answers = panel::ask(engine, &requests, waiting, stop, &|at, event| lines.show(at, &event)).await;
    drop(lines);

    let status = panel::overall(answers.iter().map(|answer| answer.report.status));
    answers.iter().for_each(|Answer { label, report, .. }| tell(label, report, output));
    let members: Vec<_> = answers.iter().map(advised).collect();
    let whole = json!({"ok": answers.iter().all(|answer| answer.report.ok), "status": status, "panel": members});
    let printed = output.either(&whole, || match until {
        Until::Answered => panel::markdown(&answers, advice),
        Until::Sent => {
            let went = answers.iter().filter(|answer| answer.report.ok);
            went.filter_map(|answer| answer.report.session_id.as_deref()).collect::<Vec<_>>().join("\n")
        }
    });
    let any = answers.iter().any(|answer| answer.report.status == Status::Complete);
    let saved = files.markdown.filter(|_| any).is_none_or(|file| written(&file, &panel::markdown(&answers, advice)));
    let saved = saved & files.report.is_none_or(|file| write_report(&file, &request.prompt, &answers));
    if printed.delivered && saved && until == Until::Answered {
        answers.iter().for_each(|answer| engine.mark_collected(&answer.report));
    }
    let code = panel::exit_code(&answers).max(printed.code).max(u8::from(!saved));
    Ok(if interrupted.into_inner() && status != Status::Complete { INTERRUPTED } else { code })
}

/// Says whether it was written.
pub fn write_report(file: &Destination, prompt: &str, answers: &[Answer]) -> bool {
    let cards =
        answers.iter().map(|Answer { label, report, times }| Card { title: label, prompt, report, times: *times });
    let title = answers.iter().map(|answer| &*answer.label).collect::<Vec<_>>().join(", ");
    written(file, &html::page(&title, &cards.collect::<Vec<_>>()))
}

/// A file that cannot be written must not cost the answers that go to stdout.
pub fn written(file: &Destination, text: &str) -> bool {
    file.write(text.as_bytes()).inspect_err(|problem| note(&format!("lastword: {problem}"))).is_ok()
}

fn tell(label: &str, report: &Report, output: Output) {
    if !output.json {
        explain(report, &|line| note(&format!("{label}: {line}")));
    }
}

/// A live line for each seat on a terminal, and otherwise a plain line for each new phase.
struct Lines {
    live: Option<MultiProgress>,
    seats: Vec<(String, ProgressBar, Mutex<Vec<String>>)>,
}

impl Lines {
    fn new(seats: &[Seat]) -> Self {
        let live = std::io::stderr().is_terminal().then(MultiProgress::new);
        let style = ProgressStyle::with_template("{spinner} {elapsed_precise} {prefix}: {wide_msg}");
        let style = style.unwrap_or_else(|_| ProgressStyle::default_spinner());
        let seat = |seat: &Seat| {
            let bar = live.as_ref().map_or_else(ProgressBar::hidden, |live| {
                let bar = live.add(ProgressBar::new_spinner().with_style(style.clone()));
                bar.enable_steady_tick(Duration::from_millis(250));
                bar.with_prefix(inert(&seat.label()).into_owned()).with_message("opening the page")
            });
            (seat.label(), bar, Mutex::default())
        };
        Self { seats: seats.iter().map(seat).collect(), live }
    }

    fn show(&self, at: usize, event: &Event) {
        let (label, bar, told) = &self.seats[at];
        let line = match event {
            Event::Turn { session_id, .. } => format!("{label}: session {session_id}"),
            Event::Progress { phase: Phase::Queued, .. } => return,
            Event::Progress { phase, chars } if self.live.is_some() => {
                return bar.set_message(format!("{phase}, {} characters", HumanCount(*chars as u64)));
            }
            Event::Progress { phase, .. } => format!("{label}: {phase}"),
            Event::Queued(why) if self.live.is_some() => return bar.set_message(format!("queued: {}", inert(why))),
            Event::Queued(why) => format!("{label}: queued: {why}"),
            _ => return,
        };
        let mut told = told.lock().unwrap_or_else(PoisonError::into_inner);
        if !told.contains(&line) {
            bar.suspend(|| note(&line));
            told.push(line);
        }
    }
}

impl Drop for Lines {
    fn drop(&mut self) {
        self.seats.iter().for_each(|(_, bar, _)| bar.finish_and_clear());
    }
}
