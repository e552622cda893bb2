//! `sessions`: lastword's store, shown as agbrowse's records.

use std::time::Duration;

use jiff::Timestamp;
use lastword_base::Code;
use lastword_core::report::{Report, Status};
use lastword_engine::{Action, Details, Wait};
use serde_json::{Value, json};

use super::args::{Collect, One, Sessions};
use super::environment::completed;
use super::failure::{explained, kind_of};
use super::target::Aim;
use super::{Failure, Layer, Outcome, iso, results, with, with_any};
use crate::output::{inert, note};
use crate::profile::advice;

pub const STATUSES: [&str; 10] =
    ["sent", "polling", "complete", "completed", "timeout", "error", "crashed", "blocked", "failed", "partial"];

/// A record's `status`.
pub fn status(details: &Details, report: &Report) -> &'static str {
    let polled = report.warnings.iter().any(|warning| warning.starts_with("recovery-deferred-"));
    match (report.status, report.error.as_ref().map(|error| error.error_code)) {
        (Status::Complete, _) => "complete",
        (Status::Sent | Status::Polling, _) if polled => "polling",
        (Status::Sent | Status::Polling, _) => "sent",
        (Status::Blocked, _) => "blocked",
        (Status::Unproven, _) if details.imported && report.partial_text.is_some() => "partial",
        (Status::Unproven, _) => "timeout",
        (Status::Error, Some(Code::TabLost)) => "crashed",
        (Status::Stopped, _) | (_, Some(Code::ResearchNotStarted)) => "failed",
        (Status::Error, _) => "error",
    }
}

impl Layer {
    fn record(&self, details: &Details, report: &Report) -> Value {
        let (summary, model) = (&details.summary, report.model.clone().unwrap_or_default());
        let (created, updated) = (iso(summary.created_at), iso(summary.updated_at));
        let envelope = with_any(
            json!({"assistantCount": results::earlier_answers(details)}),
            json!({"model": model.requested, "filePath": report.attachments.first().map(|file| &file.path),
                   "fileCount": Some(report.attachments.len()).filter(|count| *count > 0)}),
        );
        let error =
            report.error.as_ref().map(|it| json!({"errorCode": kind_of(it.error_code)[0], "message": it.message}));
        let text = report.answer_text.as_ref().or(report.partial_text.as_ref());
        let saved_at = details.completed_at.map(iso);
        let answer = self.engine.answer_path(report).map(|path| {
            json!({"kind": if details.research { "report" } else { "transcript" }, "label": "answer.md",
                   "path": path.to_string_lossy(), "mimeType": "text/markdown",
                   "sizeBytes": path.metadata().map_or(0, |file| file.len()), "savedAt": saved_at})
        });
        let files = report.files.iter().map(|file| {
            json!({"kind": if super::images::is_picture(&file.name) { "image" } else { "file" }, "label": file.name,
                   "path": file.path, "sizeBytes": file.size_bytes, "savedAt": saved_at})
        });
        let record = json!({
            "sessionId": summary.session_id, "vendor": summary.vendor, "createdAt": created, "updatedAt": updated,
            "deadlineAt": iso(details.deadline), "targetId": details.tab, "tabId": details.tab,
            "tabState": {"createdAt": created, "lastActiveAt": updated},
            "originalUrl": details.start_url, "conversationUrl": summary.url,
            "promptHash": details.prompt_sha256.as_ref().map(|hash| format!("sha256:{hash}")),
            "envelopeSummary": envelope,
            "status": status(details, report), "answer": report.answer_text, "lastError": error,
            "warnings": report.warnings, "lastDomHash": null, "lastAxHash": null, "lastStreamingState": report.phase,
            "lastResponseCharCount": text.map_or(0, |text| text.chars().count()), "trace": [],
            "artifacts": answer.into_iter().chain(files).collect::<Vec<_>>(),
        });
        let selection = model.requested.as_ref().zip(model.observed.as_ref()).filter(|_| !details.imported);
        let selection = selection.map(|(asked, shown)| {
            json!({"requestedModel": asked, "resolvedLabel": shown, "verified": true, "capturedAt": iso(details.asked_at)})
        });
        let more = json!({
            "completedAt": saved_at, "archived": report.archive.as_ref().is_some_and(|it| it.archived).then_some(true),
            "researchMode": details.research.then_some("deep"), "modelSelection": selection,
            "followUpCount": Some(summary.turns - 1).filter(|count| *count > 0), "partialText": report.partial_text,
        });
        with_any(record, more)
    }

    /// The named session, once the policy has let it be looked at.
    fn one(&self, One { named, target }: &One) -> Result<(Aim, Details, Wait), Failure> {
        let id = named.id.as_deref().or(target.session.as_deref()).unwrap_or_default();
        let aim = self.aim(Some(id), target)?;
        let policy = self.permit(target, &aim.subject(None), Action::default())?;
        let wait = Collect::default().wait(&aim.vendor, target, &policy)?;
        Ok((aim, self.engine.details(id)?, wait))
    }

    pub(super) async fn sessions(&self, command: Sessions) -> Outcome {
        match command {
            Sessions::List { vendor, status, limit } => self.list(vendor.as_deref(), status.as_deref(), limit),
            Sessions::Show(one) => {
                let details = self.one(&one)?.1;
                let report = self.engine.stored(&details.summary.session_id);
                let record = self.record(&details, &report);
                let code =
                    self.print(&json!({"ok": true, "status": "show", "session": record}), || format!("{record:#}"));
                if code == 0 {
                    self.engine.mark_collected(&report);
                }
                Ok(code)
            }
            Sessions::Prune { older_than } => {
                let pruned = self.engine.prune(older_than, false).await?;
                let (removed, remaining) = (pruned.removed.len(), self.engine.list(None)?.sessions.len());
                let result = json!({
                    "ok": true, "status": "pruned", "removed": removed, "remaining": remaining,
                    "olderThanMs": u64::try_from(older_than.as_millis()).unwrap_or(u64::MAX),
                    "spared": pruned.spared, "warnings": pruned.warnings,
                });
                let spared = pruned.spared.len();
                Ok(self
                    .print(&result, || format!("pruned {removed} (remaining {remaining}, {spared} never collected)")))
            }
            Sessions::Resume { named, poll } => {
                self.poll(named.id.as_deref().or(poll.target.session.as_deref()), &poll).await
            }
            Sessions::Reattach(one) => self.reattach(&one).await,
            Sessions::Doctor(one) => self.diagnose(&one),
            Sessions::Import(import) => Ok(crate::commands::import::run(&self.engine, &import, self.output).await?),
        }
    }

    fn list(&self, vendor: Option<&str>, wanted: Option<&str>, limit: Option<usize>) -> Outcome {
        self.vendor(vendor)?;
        let mut listing = self.engine.list(vendor)?;
        let wanted = wanted.map(|status| if status == "completed" { "complete" } else { status });
        let newest = listing.sessions.iter().rev().filter_map(|summary| {
            let details = self.engine.details(&summary.session_id);
            let details = details.map_err(|problem| listing.warnings.push(problem.message)).ok()?;
            Some(self.record(&details, &self.engine.stored(&summary.session_id)))
        });
        let fitting = newest.filter(|record| wanted.is_none_or(|wanted| record["status"] == wanted));
        let mut records: Vec<Value> = fitting.take(limit.unwrap_or(usize::MAX)).collect();
        records.reverse();
        let result = json!({"ok": true, "status": "list", "sessions": records, "warnings": listing.warnings});
        Ok(self.print(&result, || {
            listing.warnings.iter().for_each(|warning| note(&format!("warning: {warning}")));
            let row = |record: &Value| {
                let cells = ["sessionId", "vendor", "status", "createdAt", "conversationUrl"];
                inert(cells.map(|cell| record[cell].as_str().unwrap_or_default()).join("  ").trim_end()).into_owned()
            };
            records.iter().map(row).collect::<Vec<_>>().join("\n")
        }))
    }

    async fn reattach(&self, one: &One) -> Outcome {
        let (aim, before, wait) = self.one(one)?;
        let report = self.look(&aim, Wait { timeout: Some(Duration::ZERO), ..wait }).await?;
        let after = self.details_of(&report)?;
        let status = match results::status(&report, &after)? {
            "conversation-mismatch" => "reattach-mismatch",
            "tab-crashed" => "reattach-failed",
            _ if after.imported && after.tab.is_none() && !report.ok => "reattach-failed",
            _ => "reattached",
        };
        let recovered = after.tab.is_some() && after.tab != before.tab;
        let strategy = match &after.tab {
            None => "stored",
            Some(_) if recovered => "new-tab",
            Some(_) => "existing-tab",
        };
        let result = json!({
            "ok": status == "reattached", "status": status, "sessionId": aim.id(), "targetId": after.tab,
            "url": results::url(&after), "recovered": recovered, "strategy": strategy,
            "warnings": ([aim.warnings.clone(), report.warnings].concat()),
        });
        let error = report.error.as_ref().map(explained);
        let result = with_any(result, json!({"conversationUrl": report.url, "error": error}));
        Ok(self.print(&result, || results::plain(&result)))
    }

    fn diagnose(&self, one: &One) -> Outcome {
        let (aim, details, _) = self.one(one)?;
        let id = &details.summary.session_id;
        let report = self.engine.stored(id);
        let bare = |url: &str| url.split(['?', '#']).next().unwrap_or_default().to_owned();
        let urls = json!({"originalUrl": bare(&details.start_url), "conversationUrl": report.url.as_deref().map(bare)});
        let mut session = with(self.record(&details, &report), urls);
        if let Value::Object(fields) = &mut session {
            fields.retain(|name, _| name != "answer" && name != "partialText");
        }
        let watched = self.engine.claim_watch(id)?.is_none();
        let late = report.status == Status::Polling && details.deadline < Timestamp::now();
        let summary = format!("{}{}", status(&details, &report), if late { ", past its deadline" } else { "" });
        let poll = details.owed.then(|| advice(&format!("run `lastword web-ai poll --session {id} --navigate`")));
        let next = Vec::from_iter(report.error.map(|error| completed(&error.retry_hint)).or(poll));
        let result = json!({
            "ok": true, "status": "session-doctor", "sessionId": id, "vendor": aim.vendor, "summary": summary,
            "session": session, "target": {"targetId": details.tab, "url": bare(results::url(&details))},
            "lock": {"held": watched}, "activeCommands": Vec::from_iter(watched.then(|| json!({"command": "watch"}))),
            "recommendations": next,
        });
        Ok(self.print(&result, || [vec![format!("session {id}: {summary}")], next.clone()].concat().join("\n")))
    }
}
