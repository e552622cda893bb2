//! `poll` and `stop`, and what every command that waits on a turn shares.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use lastword_base::Destination;
use lastword_core::report::{Report, Status};
use lastword_engine::{Action, Details, Wait};
use serde_json::{Value, json};

use super::args::{Collect, Poll, Target};
use super::target::Aim;
use super::{Failure, Layer, Outcome, images, results, with};
use crate::output::note;

const HEARTBEAT: Duration = Duration::from_secs(30);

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
    /// The session of a report. Losing it now must not read as if nothing had been sent.
    pub(super) fn details_of(&self, report: &Report) -> Result<Details, Failure> {
        self.engine.details(report.session_id.as_deref().unwrap_or_default()).map_err(|problem| {
            let failure = Failure::of(report).or_else(|| Failure::of(&report.clone().failed(problem.clone())));
            failure.unwrap_or_else(|| problem.into())
        })
    }

    /// Prints a result on a turn, and notes that the answers in `reports` have been handed over.
    pub(super) fn hand_over(&self, result: &Value, reports: &[Report]) -> u8 {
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

    pub(super) async fn poll(&self, session: Option<&str>, Poll { target, output_image, collect }: &Poll) -> Outcome {
        let aim = self.aim_at_active(session, target)?;
        let policy = self.permit(target, &aim.subject(None), collect.action())?;
        let Some(details) = &aim.session else {
            let kind = ["provider.poll-timeout", "poll", "poll-or-resume"];
            let message = format!("no session on {} awaits an answer; send first, or give --session", aim.vendor);
            return Err(Failure::new(kind, message).on(&aim.vendor));
        };
        if let Some(path) = output_image {
            self.engine.spare_inputs(&Destination::check(path)?, aim.id(), None)?;
        }
        let wait =
            Wait { timeout: Some(collect.length(details.deadline)), ..collect.wait(&aim.vendor, target, &policy)? };
        let reports = [self.look(&aim, wait).await?];
        let result = results::waited(&reports[0], &self.details_of(&reports[0])?, &aim.warnings)?;
        if let Some(path) = output_image.as_deref().filter(|_| result["status"] == "complete") {
            images::save(&self.engine, &reports, path)?;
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
