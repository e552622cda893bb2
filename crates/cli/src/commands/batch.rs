//! `batch`. Stdout gets the path of each answer, or with `--json` a line for each row and one for the end.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::ProgressBar;
use lastword_base::{Destination, Problem, decode};
use lastword_batch::{Batch, BatchEvent, Common, Format, MOST_BYTES, Options, Refusal, RowResult, Run, Summary, Tally};
use lastword_core::model::ModelChoice;
use lastword_core::report::{Report, Sent, Status};
use lastword_engine::html::{self, Card};
use lastword_engine::{Engine, Wait};
use lastword_terminal::{
    INTERRUPTED, Output, advice, advised, inert, json_line, line, note, unless_interrupted, warn, with,
};
use serde::Serialize;
use serde_json::{Value, json};

use crate::files::written;
use crate::progress::{self, lock};
use crate::{args, report};

/// How often a log gets the tally.
const HEARTBEAT: Duration = Duration::from_secs(30);

pub async fn run(engine: &Engine, args: &args::Batch, output: Output) -> u8 {
    let mut sent = Sent::No;
    attempt(engine, args, &mut sent, output).await.unwrap_or_else(|Refusal { problem, mistakes }| {
        let report = Report { sent, ..(*problem).into() };
        if !output.json {
            return report::print(&report, output).code;
        }
        json_line(&with(typed("batch.error", &report), json!({"mistakes": mistakes})));
        report.exit_code()
    })
}

/// `sent` becomes unknown once rows may have been sent.
async fn attempt(engine: &Engine, args: &args::Batch, sent: &mut Sent, output: Output) -> Result<u8, Refusal> {
    let batch = check(engine, args).await?;
    warn(&batch.warnings);
    check_outputs(&batch, args)?;
    let Some(folder) = args.output_dir.as_deref().filter(|_| !args.dry_run) else {
        return Ok(dry_run(&batch, output));
    };
    let wait = Wait { timeout: args.timeout, navigate: args.navigate, archive: args.archive, ..Wait::default() };
    let mut run = Run::open(engine, &batch, folder, Options { retry_failed: args.retry_failed, wait })?;
    // Only now, since it may lie in the output folder.
    let report = args.report.as_deref().map(Destination::check).transpose()?;
    warn(&run.warnings);

    *sent = Sent::Unknown;
    let progress = BatchProgress::new(batch.rows.len(), folder, output);
    let show = |event: BatchEvent<'_>| progress.show(event);
    let worked = unless_interrupted(run.work(&show)).await;
    progress.bar.finish_and_clear();
    let interrupted = worked.is_none();
    if interrupted {
        unless_interrupted(engine.put_pickers_back()).await;
    }
    let summary = worked.transpose().and(run.finish(&show))?;
    let reported = match report {
        Some(file) => written(file.write(page(&args.file, &run)?.as_bytes())),
        None => true,
    };
    conclude(&summary, output);
    let code = summary.exit_code().max(u8::from(!reported));
    Ok(if interrupted && summary.status != Status::Complete { INTERRUPTED } else { code })
}

async fn check(engine: &Engine, args: &args::Batch) -> Result<Batch, Refusal> {
    let extension = args.file.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    if ["xlsx", "xlsm", "xls", "ods", "numbers"].contains(&&*extension) {
        return Err(Problem::input(format!("{} is a workbook; save the sheet as CSV", args.file.display())).into());
    }
    let text = match args.file.to_str() {
        Some("-") => decode::read(std::io::stdin().lock(), "stdin", MOST_BYTES)?,
        _ => decode::read_file(&args.file, "the batch file", MOST_BYTES)?,
    };
    let format = match args.format.as_deref().map(str::to_lowercase).as_deref() {
        None => Format::of(&args.file, &text),
        Some("text") => Format::Lines,
        Some("jsonl") => Format::Json,
        Some(_) => Format::Table,
    };
    let common = Common {
        vendor: args.vendor.clone(),
        model_choice: ModelChoice { model: args.model.clone(), effort: args.effort.clone() },
        allow_secrets: args.allow_secrets,
        base: args.file.parent().map(Path::to_owned).unwrap_or_default(),
    };
    Batch::check(engine, &text, format, &common).await
}

/// The tables and the report must replace neither an input nor each other.
fn check_outputs(batch: &Batch, args: &args::Batch) -> Result<(), Problem> {
    let file = if args.file == Path::new("-") { Path::new("/dev/stdin") } else { &args.file };
    let inputs = || batch.files().map(|path| path.as_path()).chain([file]);
    let whole = |path: &Path| std::path::absolute(path).ok();
    let tables: Vec<_> = args.output_dir.iter().flat_map(|folder| Run::tables(folder)).collect();
    for table in tables.iter().filter(|table| table.is_file()) {
        Destination::check(table)?.spare(inputs())?;
    }
    let Some(report) = &args.report else { return Ok(()) };
    if tables.iter().any(|table| whole(table) == whole(report)) {
        return Err(Problem::input(format!("the report would replace {}, a table of results", report.display())));
    }
    // The output folder is made when the run begins, and so is every folder above it.
    let folders = whole(report).zip(args.output_dir.as_deref().and_then(whole));
    if folders.is_some_and(|(report, made)| report.parent().is_some_and(|it| !it.exists() && made.starts_with(it))) {
        return Ok(());
    }
    Destination::check(report)?.spare(inputs())
}

fn dry_run(batch: &Batch, output: Output) -> u8 {
    let delivered = batch.rows.iter().all(|row| {
        if output.json {
            return json_line(row);
        }
        let words = row.prompt.split_whitespace().collect::<Vec<_>>().join(" ");
        let opening: String = words.chars().take(80).collect();
        let more = if opening.len() < words.len() { "…" } else { "" };
        line(&format!("{} ({}): {opening}{more}", row.id, row.settings()))
    });
    if batch.has_row_without_model() {
        let gets = "the one in your settings, or else the site's choice when the batch begins";
        note(&format!("a row that names no model gets {gets}"));
    }
    note(&format!("dry run: {} checked, and nothing sent", rows(batch.rows.len())));
    u8::from(!delivered)
}

fn page(file: &Path, run: &Run) -> Result<String, Problem> {
    let results: Vec<_> = run.results().collect::<Result<_, _>>()?;
    let cards =
        results.iter().map(|it| Card { title: &it.id, prompt: &it.prompt, report: &it.report, times: it.times });
    Ok(html::page(&file.file_name().unwrap_or_default().to_string_lossy(), &cards.collect::<Vec<_>>()))
}

fn conclude(summary: &Summary, output: Output) {
    if output.json {
        let ok = matches!(summary.status, Status::Complete | Status::Polling);
        json_line(&with(typed("batch.end", summary), json!({"ok": ok})));
    }
    note(&format!("{}: {}; see {}", summary.status, counts(summary.tally), summary.tables[0]));
    if summary.tally.running + summary.tally.waiting + summary.tally.failed > summary.spent {
        note("next: run the same command again to go on; no row is sent twice");
    }
    if summary.spent > 0 {
        let rows = rows(summary.spent);
        note(&format!(
            "next: --retry-failed looks again at the {rows} that went and failed, and sends what has no answer"
        ));
    }
}

fn rows(count: usize) -> String {
    format!("{count} row{}", if count == 1 { "" } else { "s" })
}

fn counts(Tally { done, running, waiting, failed }: Tally) -> String {
    format!("{done} done, {running} running, {waiting} waiting, {failed} failed")
}

/// `type`, then the fields of `value`.
fn typed(kind: &str, value: &impl Serialize) -> Value {
    with(json!({"type": kind}), advised(value))
}

fn log(last: &Mutex<Option<Instant>>, text: &str) {
    let mut last = lock(last);
    if last.is_none_or(|at| at.elapsed() >= HEARTBEAT) {
        *last = Some(Instant::now());
        note(text);
    }
}

/// A bar on a terminal, and a plain line now and then otherwise.
struct BatchProgress<'a> {
    bar: ProgressBar,
    folder: &'a Path,
    output: Output,
    /// When the log last got a tally, and a reason for waiting.
    logged: [Mutex<Option<Instant>>; 2],
    /// The lines about models that have been shown.
    models: Mutex<HashSet<String>>,
}

impl<'a> BatchProgress<'a> {
    fn new(rows: usize, folder: &'a Path, output: Output) -> Self {
        let bar = ProgressBar::new(rows as u64);
        progress::start(&bar, "{elapsed_precise} {wide_bar} {msg}\n{prefix}");
        Self { bar, folder, output, logged: Default::default(), models: Mutex::default() }
    }

    /// A stdout that has gone costs nothing: the folder has it all.
    fn show(&self, event: BatchEvent<'_>) {
        match event {
            BatchEvent::Tally(tally) if self.bar.is_hidden() => log(&self.logged[0], &counts(tally)),
            BatchEvent::Tally(tally) => {
                self.bar.set_position((tally.done + tally.failed) as u64);
                self.bar.set_message(counts(tally));
                self.bar.set_prefix("");
            }
            BatchEvent::Queued(why) if self.bar.is_hidden() => log(&self.logged[1], why),
            BatchEvent::Queued(why) => self.bar.set_prefix(inert(why).into_owned()),
            BatchEvent::Model { vendor, model } => {
                let line = format!("model: {model} ({vendor})");
                if lock(&self.models).insert(line.clone()) {
                    self.bar.suspend(|| note(&line));
                }
            }
            BatchEvent::Row { result, now } => self.bar.suspend(|| {
                if self.output.json {
                    json_line(&typed("batch.row", result));
                } else if let Some(file) = &result.answer_file {
                    line(&self.folder.join(file).display().to_string());
                } else if let Some(error) = result.report.error.as_ref().filter(|_| now) {
                    let (RowResult { row, id, .. }, code) = (result, error.error_code.as_str());
                    let (message, sent) = (advice(&error.message), result.report.sent);
                    note(&format!("row {row} ({id}): {message} [{code}]; sent: {sent}"));
                }
            }),
            BatchEvent::Paused { vendor, error, until } => self.bar.suspend(|| {
                if self.output.json {
                    json_line(&typed("batch.paused", &json!({"vendor": vendor, "error": error, "until": until})));
                }
                note(&format!("{vendor} is paused: {} [{}]", advice(&error.message), error.error_code.as_str()));
                note(&match until.map(|at| at.to_zoned(jiff::tz::TimeZone::system())) {
                    Some(at) => format!("{vendor} is tried again from {}", at.strftime("%a %H:%M:%S")),
                    None => format!("next: {}", advice(&error.retry_hint)),
                });
            }),
        }
    }
}
