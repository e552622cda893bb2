//! `ask`, `send`, `poll` and `stop`.

use std::path::Path;

use lastword_base::Problem;
use lastword_batch::panel::Until;
use lastword_core::model::ModelChoice;
use lastword_core::report::{Report, Status};
use lastword_engine::answers::Answer;
use lastword_engine::{Engine, Events, Request, Wait};
use lastword_terminal::{INTERRUPTED, Output, note, suggested, unless_interrupted};

use super::{dry_run, panel};
use crate::args::{Ask, Poll, Question, Stop};
use crate::files::Files;
use crate::progress::{Progress, lock};
use crate::{prompt, report};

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
        let finished = unless_interrupted(work).await;
        progress.bar.finish_and_clear();
        let interrupted = finished.is_none();
        if interrupted {
            // Ctrl-C can come between the change of a picker and its undoing.
            unless_interrupted(engine.put_pickers_back()).await;
        }
        let state = lock(&progress.state);
        let report = finished.unwrap_or_else(|| engine.interrupted(state.turn.clone(), key));
        Self { report, interrupted, told_left_out: state.told_left_out }
    }

    /// Writes a proven answer to its file. If that fails the answer stays stored, and uncollected.
    pub fn saved_to(mut self, files: &Files) -> Self {
        let Some((file, answer)) = files.markdown.as_ref().zip(self.report.answer_text.as_ref()) else { return self };
        match file.write(answer, [&self.report]) {
            Ok(()) => self.report.outputs.push(file.destination().path().display().to_string()),
            Err(problem) => self.report = self.report.failed(problem),
        }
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
            note(&format!("interrupted; collect the answer with: {}", suggested(&format!("poll {id}"))));
        }
        let mut report = self.report.clone();
        report.excluded.retain(|_| output.json || !self.told_left_out);
        let printed = report::print(&report, output);
        self.close(engine, printed.code, printed.delivered)
    }
}

pub async fn with_progress(engine: &Engine, key: Option<&str>, work: impl AsyncFnOnce(Events) -> Report) -> Ended {
    let progress = Progress::new();
    Ended::of(engine, &progress, key, work(&|event| progress.show(&event))).await
}

async fn request(question: &Question) -> Result<Request, Problem> {
    let stdin = Path::new("/dev/stdin");
    let redirected = || (question.prompt.is_none() && stdin.is_file()).then(|| stdin.to_owned());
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
        read_from: Vec::from_iter(question.prompt_file.clone().or_else(redirected)),
        ..Request::default()
    })
}

/// `ask`, or `send` if it goes only until the prompt is sent.
pub async fn ask(engine: &Engine, ask: &Ask, until: Until, output: Output) -> u8 {
    // A refusal's `sent` depends on what its idempotency key has already sent.
    let refuse = |problem| report::print(&engine.refused(ask.question.idempotency_key.as_deref(), problem), output);
    try_ask(engine, ask, until, output).await.unwrap_or_else(|problem| refuse(problem).code)
}

async fn try_ask(engine: &Engine, ask: &Ask, until: Until, output: Output) -> Result<u8, Problem> {
    let (mut request, wait) = (request(&ask.question).await?, Wait::from(&ask.question.waiting));
    let files = Files::check(engine, ask.saving.output.as_deref(), ask.report.as_deref(), &request.prompt)?;
    request.outputs = files.each().map(|file| file.destination().clone()).collect();
    match (lastword_batch::panel::split(engine, &mut request)?, ask.question.dry_run) {
        (Some(members), true) => return Ok(dry_run::of_panel(engine, &members, output).await),
        (Some(members), false) => return Ok(panel::run(engine, &members, (until, wait), &files, output).await),
        (None, true) => return dry_run::run(engine, &request, output).await,
        (None, false) => {}
    }
    let work = async |show: Events<'_>| until.run(engine, &request, wait, &files.remembered_by(show)).await;
    let mut ended = with_progress(engine, request.idempotency_key.as_deref(), work).await;
    // Scripts take the stdout of `send` for the id, also when the answer is already there.
    if until == Until::Sent && !output.json && ended.report.status == Status::Complete {
        ended.report = Report { status: Status::Sent, answer_text: None, ..ended.report };
    }
    let reported = files.report.is_none() || {
        let (report, times) = (ended.report.clone(), engine.times(&ended.report));
        let label = report.vendor.clone().unwrap_or_else(|| "lastword".to_owned());
        files.write_report(&request.prompt, &[Answer { label, report, times }])
    };
    Ok(ended.saved_to(&files).print(engine, output).max(u8::from(!reported)))
}

pub async fn poll(engine: &Engine, poll: &Poll, output: Output) -> Result<u8, Problem> {
    let (Poll { target, waiting, .. }, files) = (poll, Files::of_poll(engine, poll)?);
    let work = async |show: Events<'_>| {
        engine.poll(target.session(), target.vendor.as_deref(), waiting.into(), &files.remembered_by(show)).await
    };
    Ok(with_progress(engine, None, work).await.saved_to(&files).print(engine, output))
}

pub async fn stop(engine: &Engine, Stop { target, navigate }: &Stop, output: Output) -> u8 {
    let wait = Wait { navigate: *navigate, ..Wait::default() };
    let work = async |show: Events<'_>| engine.stop_with(target.session(), target.vendor.as_deref(), wait, show).await;
    with_progress(engine, None, work).await.print(engine, output)
}
