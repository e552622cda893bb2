//! `send`, `query`, `poll` and `stop`.

use std::path::Path;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use lastword_core::{
    Action, ArchiveMode, Code, Details, Event, Policy, Problem, Report, Request, Sent, Status, Wait, private_dir,
};
use serde_json::{Value, json};

use super::args::{Collect, Poll, Query, Question, Target};
use super::choice::Chosen;
use super::failure::PREFLIGHT;
use super::package::Composed;
use super::target::Aim;
use super::{Failure, Layer, Outcome, environment, results, with, with_any};
use crate::file::Destination;
use crate::output::note;

/// The name under which a package is uploaded.
pub const PACKAGE_FILE: &str = "web-ai-context-package.md";

const HEARTBEAT: Duration = Duration::from_secs(30);

/// A question that has passed every check that needs no browser.
pub struct Plan {
    pub vendor: String,
    pub composed: Composed,
    pub warnings: Vec<String>,
    session: Option<String>,
    chosen: Chosen,
    wait: Wait,
}

pub fn until(deadline: Timestamp) -> Duration {
    Duration::try_from(deadline.duration_since(Timestamp::now())).unwrap_or_default()
}

fn after(time: Duration) -> Timestamp {
    Timestamp::now().saturating_add(time).unwrap_or(Timestamp::MAX)
}

impl Collect {
    fn timeout(&self) -> Option<Duration> {
        self.timeout.or(self.thinking_time)
    }

    /// The deadline that these flags set, if they set one.
    pub fn deadline(&self) -> Option<Timestamp> {
        self.deadline.or(self.timeout().map(after))
    }

    /// A wait's length, for a turn with this deadline.
    fn length(&self, deadline: Timestamp) -> Duration {
        self.timeout().unwrap_or_else(|| until(self.deadline.unwrap_or(deadline)).max(Duration::from_secs(1)))
    }

    pub fn action(&self) -> Action<'static> {
        Action { copy: self.allow_copy_markdown_fallback, ..Action::default() }
    }

    /// How to wait, but not for how long.
    pub fn wait(&self, vendor: &str, target: &Target, policy: &Policy) -> Result<Wait, Failure> {
        if vendor != "chatgpt" && self.archive == Some(ArchiveMode::Always) {
            return Err(Failure::unsupported("--archive always", "only a chat on chatgpt can be archived").on(vendor));
        }
        Ok(Wait {
            navigate: target.navigate,
            copy: self.allow_copy_markdown_fallback,
            archive: self.archive.filter(|_| vendor == "chatgpt"),
            skip_files: !policy.allows_downloads(),
            ..Wait::default()
        })
    }
}

/// Runs `work` with agbrowse's heartbeat on stderr. Ctrl-C leaves the answer running.
pub async fn attend(session: &OnceLock<String>, work: impl Future<Output = Report>) -> Result<Report, Failure> {
    let started = Instant::now();
    let beating = async {
        loop {
            tokio::time::sleep(HEARTBEAT).await;
            note(&format!("[poll] {}s, still waiting", started.elapsed().as_secs()));
        }
    };
    tokio::select! {
        biased;
        Ok(()) = tokio::signal::ctrl_c() => Err(Failure::interrupted(session.get())),
        report = work => Ok(report),
        never = beating => never,
    }
}

impl Layer {
    pub(super) fn plan(&self, question: &Question, preview: bool) -> Result<Plan, Failure> {
        let Question { target, files, collect, .. } = question;
        let aim = self.aim(target.session.as_deref(), target)?;
        let chosen = question.choice.check(&aim.vendor)?;
        let patterns = files.patterns()?;
        let action = Action { files: &files.file, context: &patterns, ..collect.action() };
        let policy = self.permit(target, &aim.subject(question.url.as_ref()), action)?;
        let wait = collect.wait(&aim.vendor, target, &policy)?;
        let composed = question.compose(&aim.vendor, &patterns, preview)?;
        let session = aim.id().map(str::to_owned);
        let warnings = [aim.warnings, composed.warnings()].concat();
        Ok(Plan { vendor: aim.vendor, composed, warnings, session, chosen, wait })
    }

    /// A plan that can be sent.
    fn plan_to_send(&self, question: &Question) -> Result<Plan, Failure> {
        environment::check_for_sending()?;
        let (files, target) = (&question.files, &question.target);
        let vendor = self.aim(target.session.as_deref(), target)?.vendor;
        if vendor == "grok" && files.has_package() && !files.allow_grok_context_pack {
            let kind = ["grok.context-pack-not-allowed", "grok-context-pack-not-allowed", "inline-only-or-allow-flag"];
            return Err(Failure::new(kind, "a package goes to grok only with --allow-grok-context-pack").on(&vendor));
        }
        let plan = self.plan(question, false)?;
        let refuse = |why: String| Err(Failure::new(PREFLIGHT, why).on(&vendor));
        if !files.inline_only && files.file.is_empty() && !files.has_package() {
            return refuse("send and query need --inline-only, a --file or a context package".into());
        }
        if !files.file.is_empty() && plan.composed.upload().is_some() {
            return refuse("--file does not go with an uploaded package; add --context-transport inline".into());
        }
        let mut sizes = Vec::from_iter(plan.composed.upload().map(|text| (Path::new(PACKAGE_FILE), text.len() as u64)));
        for path in &files.file {
            match path.metadata() {
                Ok(found) if found.is_file() && found.len() > 0 => sizes.push((path, found.len())),
                Ok(_) => return refuse(format!("{} is empty, or is not a file", path.display())),
                Err(error) => return refuse(format!("the file {} cannot be read: {}", path.display(), error.kind())),
            }
        }
        let most = files.max_upload_file_size.unwrap_or(u64::MAX);
        match sizes.iter().find(|(_, size)| *size > most) {
            Some((path, size)) => {
                refuse(format!("{} has {size} bytes, and --max-upload-file-size is {most}", path.display()))
            }
            None => Ok(plan),
        }
    }

    /// Sends the planned question, and with `answer` waits for that. `archive` is whether the chat may be archived.
    async fn submit(&self, question: &Question, plan: &Plan, answer: bool, archive: bool) -> Result<Report, Failure> {
        let staged = plan.composed.upload().map(|text| self.stage(text)).transpose()?;
        let package = staged.iter().map(|folder| folder.path().join(PACKAGE_FILE));
        let request = Request {
            prompt: plan.composed.text.clone(),
            session: plan.session.clone(),
            url: question.url.clone(),
            wish: plan.chosen.wish.clone(),
            web_search: plan.chosen.web_search,
            research: plan.chosen.research,
            files: question.files.file.iter().cloned().chain(package).collect(),
            // The package's files have been checked one by one.
            allow_secrets: question.files.allow_secrets || staged.is_some(),
            upload_timeout: question.attachment_upload_timeout_ms.map(Duration::from_millis),
            ..Request::default()
        };
        self.turn(request, &question.collect, plan, answer, archive).await
    }

    async fn turn(
        &self,
        request: Request,
        collect: &Collect,
        plan: &Plan,
        answer: bool,
        archive: bool,
    ) -> Result<Report, Failure> {
        let archives = archive && plan.vendor == "chatgpt";
        let archive = if archives { collect.archive.unwrap_or(ArchiveMode::Auto) } else { ArchiveMode::Never };
        let deadline = collect.deadline().unwrap_or_else(|| after(plan.chosen.allowed));
        let request =
            Request { vendor: Some(plan.vendor.clone()), archive: Some(archive), deadline: Some(deadline), ..request };
        let wait = Wait { timeout: answer.then(|| collect.length(deadline)), archive: None, ..plan.wait.clone() };
        let session = OnceLock::new();
        let events = |event| {
            if let Event::Turn { session_id, .. } = event {
                session.get_or_init(|| session_id);
            }
        };
        let sending = async {
            match answer {
                true => self.engine.ask(&request, wait, &events).await,
                false => self.engine.send(&request, wait, &events).await,
            }
        };
        let report = attend(&session, sending).await?;
        match Failure::of(&report).filter(|_| !answer || report.sent != Sent::Yes) {
            Some(failure) => Err(failure.on(&plan.vendor)),
            None => Ok(report),
        }
    }

    /// The package as a private file, which lasts as long as the folder.
    fn stage(&self, text: &str) -> Result<tempfile::TempDir, Problem> {
        let staged = private_dir(&self.home).and_then(|()| {
            let folder = tempfile::Builder::new().prefix(".package-").tempdir_in(&self.home)?;
            std::fs::write(folder.path().join(PACKAGE_FILE), text).map(|()| folder)
        });
        staged.map_err(|error| Problem::new(Code::StoreIo, format!("cannot write in {}: {error}", self.home.display())))
    }

    /// The session of a report. Losing it now must not read as if nothing had been sent.
    pub(super) fn details_of(&self, report: &Report) -> Result<Details, Failure> {
        self.engine.details(report.session_id.as_deref().unwrap_or_default()).map_err(|problem| {
            let failure = Failure::of(report).or_else(|| Failure::of(&report.clone().failed(problem.clone())));
            failure.unwrap_or_else(|| problem.into())
        })
    }

    /// Prints a result on a turn, and notes that the answers in `reports` have been handed over.
    fn hand_over(&self, result: &Value, reports: &[Report]) -> u8 {
        let code = self.print(result, || {
            if let Some(id) = result["sessionId"].as_str().filter(|_| result["status"] != "complete") {
                let why = result["error"].as_str().map(|why| format!(": {why}")).unwrap_or_default();
                note(&format!("[web-ai] session {id}{why}"));
            }
            results::plain(result)
        });
        // Plain output carries the last answer alone.
        let shown = if self.output.json { reports.len() } else { usize::from(result["status"] == "complete") };
        reports.iter().rev().take(shown).filter(|_| code == 0).for_each(|report| self.engine.mark_collected(report));
        code
    }

    fn report_files(&self, question: &Question, plan: &Plan) {
        let wanted = question.files.files_report && !self.output.json;
        plan.composed.inventory().iter().filter(|_| wanted).for_each(|line| note(line));
    }

    pub(super) async fn send(&self, question: &Question) -> Outcome {
        let plan = self.plan_to_send(question)?;
        let report = self.submit(question, &plan, false, true).await?;
        // A wait that ran out before the prompt showed is no send to rely on.
        if report.sent != Sent::Yes {
            let unseen = Problem::new(Code::CommitNotVerified, "the prompt has not appeared on the page");
            return Err(Failure::of(&report.failed(unseen.clone())).unwrap_or_else(|| unseen.into()));
        }
        let result = results::base("sent", &report, &self.details_of(&report)?, &plan.warnings);
        self.report_files(question, &plan);
        Ok(self.hand_over(&with_any(result, json!({"contextPack": plan.composed.summary()})), &[]))
    }

    pub(super) async fn query(&self, Query { question, follow_up, output_image }: &Query) -> Outcome {
        let plan = self.plan_to_send(question)?;
        let refuse =
            |stage, hint, why| Err(Failure::new(["capability.unsupported", stage, hint], why).on(&plan.vendor));
        if !follow_up.is_empty() && plan.vendor != "chatgpt" {
            return refuse("multi-turn", "use-chatgpt-or-inline-prompt", "--follow-up is for chatgpt; use --session");
        }
        if !follow_up.is_empty() && plan.chosen.research {
            return refuse("deep-research", "choose-research-or-follow-ups", "--follow-up does not go with research");
        }
        if follow_up.iter().any(|prompt| prompt.trim().is_empty()) {
            return Err(Problem::input("a --follow-up is empty").into());
        }
        output_image.as_deref().map(Destination::check).transpose()?;

        let mut reports = vec![self.submit(question, &plan, true, follow_up.is_empty()).await?];
        let mut result = results::waited(&reports[0], &self.details_of(&reports[0])?, &plan.warnings)?;
        let (first, mut turns) = (result["answerText"].clone(), Vec::new());
        for (index, prompt) in follow_up.iter().enumerate() {
            if result["status"] != "complete" {
                break;
            }
            let request =
                Request { prompt: prompt.clone(), session: reports[0].session_id.clone(), ..Request::default() };
            let asked = self.turn(request, &question.collect, &plan, true, index + 1 == follow_up.len()).await;
            let next = asked.and_then(|report| {
                let next = results::waited(&report, &self.details_of(&report)?, &plan.warnings);
                reports.push(report);
                next
            });
            result = match next {
                Ok(next) => next,
                // Raising it would lose the answers so far.
                Err(failure) => failure.after_answers(&result)?,
            };
            let answer = Some(&result["answerText"]).filter(|_| result["status"] == "complete");
            turns.push(json!({"index": index, "prompt": prompt, "answer": answer, "status": result["status"],
                              "warnings": result["warnings"]}));
        }
        if !follow_up.is_empty() {
            let ending = if result["status"] == "complete" { "complete" } else { "partial" };
            let first = Some(first).filter(|_| reports[0].status == Status::Complete);
            let more =
                json!({"followUpCount": turns.len(), "turns": turns, "finalStatus": ending, "firstAnswer": first});
            result = with(result, more);
        }
        if let Some(path) = output_image.as_deref().filter(|_| result["status"] == "complete") {
            save_images(&reports, path)?;
        }
        self.report_files(question, &plan);
        Ok(self.hand_over(&with_any(result, json!({"contextPack": plan.composed.summary()})), &reports))
    }

    pub(super) async fn poll(&self, session: Option<&str>, Poll { target, output_image, collect }: &Poll) -> Outcome {
        let aim = self.aim_at_active(session, target)?;
        let policy = self.permit(target, &aim.subject(None), collect.action())?;
        let Some(details) = &aim.session else {
            let kind = ["provider.poll-timeout", "poll", "poll-or-resume"];
            let message = format!("no session on {} awaits an answer; send first, or give --session", aim.vendor);
            return Err(Failure::new(kind, message).on(&aim.vendor));
        };
        output_image.as_deref().map(Destination::check).transpose()?;
        let wait =
            Wait { timeout: Some(collect.length(details.deadline)), ..collect.wait(&aim.vendor, target, &policy)? };
        let reports = [self.look(&aim, wait).await?];
        let result = results::waited(&reports[0], &self.details_of(&reports[0])?, &aim.warnings)?;
        if let Some(path) = output_image.as_deref().filter(|_| result["status"] == "complete") {
            save_images(&reports, path)?;
        }
        Ok(self.hand_over(&result, &reports))
    }

    /// One wait on the session in `aim`.
    pub(super) async fn look(&self, aim: &Aim, wait: Wait) -> Result<Report, Failure> {
        let session = aim.id().map(str::to_owned).map(OnceLock::from).unwrap_or_default();
        attend(&session, self.engine.poll(aim.id(), None, wait, &|_| {})).await
    }

    pub(super) async fn stop(&self, target: &Target) -> Outcome {
        let aim = self.aim_at_active(target.session.as_deref(), target)?;
        let policy = self.permit(target, &aim.subject(None), Action::default())?;
        let result = json!({"ok": true, "vendor": aim.vendor, "status": "blocked", "url": ""});
        let Some(details) = &aim.session else {
            let result = with(result, json!({"warnings": ["nothing-to-stop: no session awaits an answer"]}));
            return Ok(self.print(&result, || results::plain(&result)));
        };
        let wait = Collect::default().wait(&aim.vendor, target, &policy)?;
        let report = self.engine.stop_with(aim.id(), None, wait, &|_| {}).await;
        let mut warnings = [aim.warnings.clone(), report.warnings.clone()].concat();
        let stopped = report.status == Status::Stopped;
        if !stopped {
            let status = results::status(&report, details)?;
            if let Some(failure) = Failure::of(&report).filter(|_| status != "failed") {
                return Err(failure);
            }
            warnings.push(format!("nothing-to-stop: the turn had already ended as {status}"));
        }
        let more = json!({"url": report.url.as_deref().unwrap_or(results::url(details)), "sessionId": aim.id(),
                          "targetId": details.tab, "interrupt": stopped, "warnings": warnings});
        let result = with(result, more);
        Ok(self.print(&result, || results::plain(&result)))
    }
}

pub fn is_picture(name: &str) -> bool {
    [".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".svg"].iter().any(|end| name.to_lowercase().ends_with(end))
}

/// Copies the answers' pictures to `path`, and to numbered forms of it.
fn save_images(reports: &[Report], path: &Path) -> Result<(), Failure> {
    let failure = |why: String| {
        let kind = ["provider.image-output", "image-output", "check-generated-image-or-disable-output-image"];
        let session = reports.first().and_then(|report| report.session_id.as_ref());
        Failure::new(kind, format!("{why}; the answer is stored, and a poll prints it"))
            .with_evidence(json!({"sessionId": session, "sent": Sent::Yes}))
    };
    let pictures: Vec<_> = reports.iter().flat_map(|report| &report.files).filter(|it| is_picture(&it.name)).collect();
    if pictures.is_empty() {
        return Err(failure("--output-image was given, but no image was saved from the answer".into()));
    }
    for (picture, number) in pictures.into_iter().zip(1..) {
        let mut name = path.file_stem().unwrap_or_default().to_owned();
        name.push(format!("-{number}"));
        if let Some(extension) = path.extension() {
            name.push(".");
            name.push(extension);
        }
        let path = if number == 1 { path.to_owned() } else { path.with_file_name(name) };
        let bytes = std::fs::read(&picture.path).map_err(|error| failure(format!("{}: {error}", picture.path)))?;
        Destination::check(&path).and_then(|file| file.write(&bytes)).map_err(|problem| failure(problem.message))?;
    }
    Ok(())
}
