//! `send` and `query`.

use std::sync::OnceLock;

use jiff::Timestamp;
use lastword_base::{Code, Destination, Problem, private_dir, saturating_add};
use lastword_core::archive::ArchiveMode;
use lastword_core::report::{LeftOut, Report, Sent, Status};
use lastword_engine::{Event, Request, Wait};
use serde_json::{Value, json};

use super::args::{Collect, Query, Question};
use super::package::PACKAGE_FILE;
use super::plan::Plan;
use super::turn::attend;
use super::{Failure, Layer, Outcome, environment, images, results, with, with_any};
use crate::output::note;

impl Layer {
    /// Sends the planned question, and with `answer` waits for that. `archive` is whether the chat may be archived.
    async fn submit(&self, question: &Question, plan: &Plan, answer: bool, archive: bool) -> Result<Report, Failure> {
        let staged = plan.composed.upload().map(|text| self.stage(text)).transpose()?;
        let package = staged.iter().map(|folder| folder.path().join(PACKAGE_FILE));
        let request = Request {
            prompt: plan.composed.text.clone(),
            session: plan.session.clone(),
            url: question.url.clone(),
            model_choice: plan.chosen.model_choice.clone(),
            web_search: plan.chosen.web_search,
            research: plan.chosen.research,
            files: question.files.file.iter().cloned().chain(package).collect(),
            allow_secrets: question.files.allow_secrets,
            upload_timeout: environment::upload_timeout(question.attachment_upload_timeout_ms)?,
            read_from: plan.composed.files().map(|file| file.path.clone().into()).collect(),
            left_out: plan.composed.excluded().iter().filter_map(left_out).collect(),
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
        let deadline = collect.deadline().unwrap_or_else(|| saturating_add(Timestamp::now(), plan.chosen.allowed));
        let request =
            Request { vendor: Some(plan.vendor.clone()), archive: Some(archive), deadline: Some(deadline), ..request };
        let wait = Wait { timeout: answer.then(|| collect.length(deadline)), archive: None, ..plan.wait.clone() };
        let session = OnceLock::new();
        let events = |event| match event {
            Event::Turn { session_id, .. } => _ = session.get_or_init(|| session_id),
            Event::LeftOut(files) if !self.output.json => {
                files.iter().for_each(|it| note(&format!("[web-ai] left out: {it}")))
            }
            _ => {}
        };
        let sending = async {
            match answer {
                true => self.engine.ask(&request, wait, &events).await,
                false => self.engine.send(&request, wait, &events).await,
            }
        };
        let attended = attend(&session, sending).await;
        if attended.is_err() {
            crate::commands::put_pickers_back(&self.engine).await;
        }
        let report = attended?;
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
        if let Some(path) = output_image {
            Destination::check(path)?.spare(&question.files.file)?;
        }

        let mut reports = vec![self.submit(question, &plan, true, follow_up.is_empty()).await?];
        let mut result = results::waited(&reports[0], &self.details_of(&reports[0])?, &plan.warnings)?;
        let (first, mut turns) = (result["answerText"].clone(), Vec::new());
        for (index, prompt) in follow_up.iter().enumerate() {
            if result["status"] != "complete" {
                break;
            }
            let request = Request {
                prompt: prompt.clone(),
                session: reports[0].session_id.clone(),
                allow_secrets: question.files.allow_secrets,
                ..Request::default()
            };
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
            images::save(&self.engine, &reports, path)?;
        }
        self.report_files(question, &plan);
        Ok(self.hand_over(&with_any(result, json!({"contextPack": plan.composed.summary()})), &reports))
    }
}

fn left_out(entry: &Value) -> Option<LeftOut> {
    Some(LeftOut { path: entry["relativePath"].as_str()?.to_owned(), reason: entry["reason"].as_str()?.to_owned() })
}
