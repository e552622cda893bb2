//! `ask` and `send` with a list of vendors, and `--report`.

use std::io::IsTerminal;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use indicatif::{HumanCount, MultiProgress, ProgressBar, ProgressStyle};
use lastword_base::{Destination, Problem};
use lastword_batch::panel::{self, Seat, Until};
use lastword_core::report::{Model, Phase, Report, Status};
use lastword_core::session::Form;
use lastword_engine::answers::Answer;
use lastword_engine::{Engine, Event, OutputFile, Request, Wait, html};
use serde_json::json;

use crate::output::{Output, explain, inert, note, ok_with};
use crate::profile::{advice, advised};
use crate::signal::INTERRUPTED;

/// Where the result goes besides stdout.
#[derive(Default)]
pub struct Files<'a> {
    pub markdown: Option<OutputFile<'a>>,
    pub report: Option<OutputFile<'a>>,
}

impl<'a> Files<'a> {
    pub fn check(
        engine: &'a Engine,
        markdown: Option<&Path>,
        report: Option<&Path>,
        prompt: &str,
    ) -> Result<Self, Problem> {
        let (markdown, report) =
            (markdown.map(Destination::check).transpose()?, report.map(Destination::check).transpose()?);
        if markdown.is_some() && markdown == report {
            return Err(Problem::input("--output and --report name the same file"));
        }
        Ok(Self {
            markdown: markdown.map(|file| OutputFile::new(engine, file, Form::Markdown)),
            report: report.map(|file| OutputFile::new(engine, file, Form::Report { prompt: prompt.to_owned() })),
        })
    }

    pub fn each(&self) -> impl Iterator<Item = &OutputFile<'a>> {
        self.markdown.iter().chain(&self.report)
    }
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
    files: Files<'_>,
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
    let events = |at: usize, event| {
        files.each().for_each(|file| file.remember(&event, Some((at, &requests[at].0))));
        lines.show(at, &event);
    };
    let answers = panel::ask(engine, &requests, waiting, stop, &events).await;
    let told_left_out = lines.told_left_out.load(Ordering::Relaxed);
    drop(lines);
    if interrupted.load(Ordering::Relaxed) {
        super::put_pickers_back(engine).await;
    }

    let status = panel::overall(answers.iter().map(|answer| answer.report.status));
    for Answer { label, mut report, .. } in answers.clone() {
        report.excluded.retain(|_| !told_left_out);
        tell(&label, &report, output);
    }
    let members: Vec<_> = answers.iter().map(advised).collect();
    let whole = json!({"ok": answers.iter().all(|answer| answer.report.ok), "status": status, "panel": members});
    let printed = output.either(&whole, || match until {
        Until::Answered => lastword_engine::answers::markdown(&answers, advice),
        Until::Sent => {
            let went = answers.iter().filter(|answer| answer.report.ok);
            went.filter_map(|answer| answer.report.session_id.as_deref()).collect::<Vec<_>>().join("\n")
        }
    });
    let any = answers.iter().any(|answer| answer.report.status == Status::Complete);
    let saved = files
        .markdown
        .filter(|_| any)
        .is_none_or(|file| write(&file, &lastword_engine::answers::markdown(&answers, advice), &answers));
    let saved = saved & files.report.is_none_or(|file| write_report(&file, &request.prompt, &answers));
    if printed.delivered && saved && until == Until::Answered {
        answers.iter().for_each(|answer| engine.mark_collected(&answer.report));
    }
    let code = panel::exit_code(&answers).max(printed.code).max(u8::from(!saved));
    Ok(if interrupted.into_inner() && status != Status::Complete { INTERRUPTED } else { code })
}

/// Says whether all is well.
pub fn write_report(file: &OutputFile, prompt: &str, answers: &[Answer]) -> bool {
    // A request that made no turn may have been refused for this very file, or before it was checked.
    answers.iter().all(|answer| answer.report.session_id.is_none())
        || write(file, &html::side_by_side(prompt, answers), answers)
}

fn write(file: &OutputFile, text: &str, answers: &[Answer]) -> bool {
    written(file.write(text, answers.iter().map(|answer| &answer.report)))
}

/// A file that cannot be written must not cost the answers that go to stdout.
pub fn written(outcome: Result<(), Problem>) -> bool {
    outcome.inspect_err(|problem| note(&format!("lastword: {problem}"))).is_ok()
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
    /// Every seat gets the same context, so one tells for all.
    told_left_out: AtomicBool,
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
        Self { seats: seats.iter().map(seat).collect(), live, told_left_out: AtomicBool::new(false) }
    }

    fn show(&self, at: usize, event: &Event) {
        let (label, bar, told) = &self.seats[at];
        let line = match event {
            Event::Turn { session_id, .. } => format!("{label}: session {session_id}"),
            Event::LeftOut(files) if !self.told_left_out.swap(true, Ordering::Relaxed) => {
                return bar.suspend(|| files.iter().for_each(|file| note(&format!("left out: {file}"))));
            }
            Event::Model(Model { observed: Some(model), .. }) => format!("{label}: model: {model}"),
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
