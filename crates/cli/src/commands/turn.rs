//! `ask`, `send`, `poll` and `stop`.

use std::path::{Path, PathBuf};

use lastword_base::{Destination, Problem};
use lastword_batch::panel::{Seat, Until};
use lastword_core::model::ModelChoice;
use lastword_core::report::{Report, Status};
use lastword_core::session::Form;
use lastword_engine::answers::Answer;
use lastword_engine::{Engine, Event, OutputFile, Request};

use super::panel::{self, Files};
use crate::args::{Ask, Poll, Question, Stop};
use crate::output::{Output, note};
use crate::progress::Progress;
use crate::signal::INTERRUPTED;
use crate::{profile, prompt};

/// How a command on a turn ended.
pub struct Ended {
    pub report: Report,
    pub interrupted: bool,
    told_left_out: bool,
}

impl Ended {
    /// Runs `work` until it ends or Ctrl-C is pressed, which leaves the answer running.
    pub async fn of(
        engine: &Engine,
        progress: &Progress,
        key: Option<&str>,
        work: impl Future<Output = Report>,
    ) -> Self {
        let finished = tokio::select! {
            biased;
            Ok(()) = tokio::signal::ctrl_c() => None,
            report = work => Some(report),
        };
        progress.finish();
        let interrupted = finished.is_none();
        if interrupted {
            super::put_pickers_back(engine).await;
        }
        let report = finished.unwrap_or_else(|| engine.interrupted(progress.turn(), key));
        Self { report, interrupted, told_left_out: progress.told_left_out() }
    }

    /// Writes a proven answer to `file`. If that fails the answer stays stored, and uncollected.
    pub fn saved_to(mut self, file: Option<&OutputFile>) -> Self {
        let Some((file, answer)) = file.zip(self.report.answer_text.as_ref()) else { return self };
        if let Err(problem) = file.write(answer, [&self.report]) {
            return Self { report: self.report.failed(problem), ..self };
        }
        self.report.outputs.push(file.destination().path().display().to_string());
        self
    }

    /// The exit code, once `delivered` says whether the result reached its reader.
    pub fn close(&self, engine: &Engine, code: u8, delivered: bool) -> u8 {
        if delivered {
            engine.mark_collected(&self.report);
        }
        if self.interrupted && self.report.status != Status::Complete { INTERRUPTED } else { code }
    }

    pub fn print(&self, engine: &Engine, output: Output) -> u8 {
        if let (true, true, Some(id)) = (self.interrupted, output.json, &self.report.session_id) {
            note(&format!("interrupted; collect the answer with: {}", profile::command(&format!("poll {id}"))));
        }
        let mut report = self.report.clone();
        report.excluded.retain(|_| output.json || !self.told_left_out);
        let printed = output.report(&report);
        self.close(engine, printed.code, printed.delivered)
    }
}

/// The file for the answer of a `poll` or a `watch`.
pub fn poll_output<'a>(
    engine: &'a Engine,
    Poll { target, saving, .. }: &Poll,
) -> Result<Option<OutputFile<'a>>, Problem> {
    let Some(file) = saving.output.as_deref().map(Destination::check).transpose()? else { return Ok(None) };
    engine.spare_inputs(&file, target.session(), target.vendor.as_deref())?;
    Ok(Some(OutputFile::new(engine, file, Form::Markdown)))
}

/// The file that the prompt is read from, by its name or as stdin.
fn prompt_source(question: &Question) -> Option<PathBuf> {
    let stdin = Path::new("/dev/stdin");
    question.prompt_file.clone().or_else(|| (question.prompt.is_none() && stdin.is_file()).then(|| stdin.to_owned()))
}

async fn request(question: &Question) -> Result<Request, Problem> {
    Ok(Request {
        prompt: prompt::read(question).await?,
        vendor: question.vendor.clone(),
        session: question.session.clone(),
        idempotency_key: question.idempotency_key.clone(),
        model_choice: ModelChoice { model: question.model.clone(), effort: question.effort.clone() },
        web_search: question.web_search,
        research: question.research.is_some(),
        files: question.file.clone(),
        context: question.context.clone(),
        allow_secrets: question.allow_secrets,
        max_tokens: question.max_tokens,
        url: question.url.clone(),
        temporary: question.temporary,
        archive: question.waiting.archive,
        read_from: prompt_source(question).into_iter().collect(),
        ..Request::default()
    })
}

pub async fn with_progress(
    engine: &Engine,
    key: Option<&str>,
    work: impl AsyncFnOnce(&(dyn Fn(Event) + Send + Sync)) -> Report,
) -> Ended {
    let progress = Progress::new();
    Ended::of(engine, &progress, key, work(&|event| progress.show(&event))).await
}

pub async fn ask(engine: &Engine, Ask { question, saving, report }: &Ask, output: Output) -> Result<u8, Problem> {
    let mut request = request(question).await?;
    let files = Files::check(engine, saving.output.as_deref(), report.as_deref(), &request.prompt)?;
    request.outputs = files.each().map(|file| file.destination().clone()).collect();
    let seats = panel::seats(engine, &mut request)?;
    if question.dry_run {
        return dry_run(engine, seats.as_deref(), &request, output).await;
    }
    if let Some(seats) = seats {
        let waiting = (Until::Answered, (&question.waiting).into());
        return panel::run(engine, (&seats, &request), waiting, files, output).await;
    }
    let ended = with_progress(engine, request.idempotency_key.as_deref(), async |events| {
        let events = |event| {
            files.each().for_each(|file| file.remember(&event, None));
            events(event);
        };
        engine.ask(&request, (&question.waiting).into(), &events).await
    })
    .await;
    let reported = files.report.as_ref().is_none_or(|file| {
        let (report, times) = (ended.report.clone(), engine.times(&ended.report));
        let label = report.vendor.clone().unwrap_or_else(|| "lastword".to_owned());
        panel::write_report(file, &request.prompt, &[Answer { label, report, times }])
    });
    Ok(ended.saved_to(files.markdown.as_ref()).print(engine, output).max(u8::from(!reported)))
}

/// Prints a refusal, whose `sent` depends on what its idempotency key has already sent.
pub fn or_refused(engine: &Engine, question: &Question, outcome: Result<u8, Problem>, output: Output) -> u8 {
    outcome.unwrap_or_else(|problem| output.report(&engine.refused(question.idempotency_key.as_deref(), problem)).code)
}

async fn dry_run(engine: &Engine, seats: Option<&[Seat]>, request: &Request, output: Output) -> Result<u8, Problem> {
    match seats {
        Some(seats) => panel::dry_run(engine, seats, request, output).await,
        None => super::dry_run::run(engine, request, output).await,
    }
}

pub async fn send(engine: &Engine, question: &Question, output: Output) -> Result<u8, Problem> {
    let mut request = request(question).await?;
    let seats = panel::seats(engine, &mut request)?;
    if question.dry_run {
        return dry_run(engine, seats.as_deref(), &request, output).await;
    }
    if let Some(seats) = seats {
        let waiting = (Until::Sent, (&question.waiting).into());
        return panel::run(engine, (&seats, &request), waiting, Files::default(), output).await;
    }
    let mut ended = with_progress(engine, request.idempotency_key.as_deref(), async |events| {
        engine.send(&request, (&question.waiting).into(), events).await
    })
    .await;
    // Scripts take stdout for the id, also when the answer is already there.
    if !output.json && ended.report.status == Status::Complete {
        ended.report = Report { status: Status::Sent, answer_text: None, ..ended.report };
    }
    Ok(ended.print(engine, output))
}

pub async fn poll(engine: &Engine, poll: &Poll, output: Output) -> Result<u8, Problem> {
    let (Poll { target, waiting, .. }, file) = (poll, poll_output(engine, poll)?);
    let ended = with_progress(engine, None, async |events| {
        let events = |event| {
            file.iter().for_each(|file| file.remember(&event, None));
            events(event);
        };
        engine.poll(target.session(), target.vendor.as_deref(), waiting.into(), &events).await
    })
    .await;
    Ok(ended.saved_to(file.as_ref()).print(engine, output))
}

pub async fn stop(engine: &Engine, Stop { target, navigate }: &Stop, output: Output) -> u8 {
    let (session, vendor) = (target.session(), target.vendor.as_deref());
    with_progress(engine, None, async |events| engine.stop(session, vendor, *navigate, events).await)
        .await
        .print(engine, output)
}
