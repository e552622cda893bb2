//! `sessions`: lastword's store, shown as agbrowse's records.

use std::time::Duration;

use jiff::Timestamp;
use lastword_core::report::{Report, Status};
use lastword_engine::{Details, Wait};
use serde_json::{Value, json};

use lastword_terminal::{inert, suggested, warn, with};

use crate::args::{Collect, One, Sessions};
use crate::environment::advice;
use crate::failure::{Failure, explained, kind_of};
use crate::images::is_picture;
use crate::json::{iso, with_any};
use crate::results::{self, record_status};
use crate::runner::{Outcome, Runner};
use crate::scope::Scope;

impl Runner {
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
            json!({"kind": if is_picture(&file.name) { "image" } else { "file" }, "label": file.name,
                   "path": file.path, "sizeBytes": file.size_bytes, "savedAt": saved_at})
        });
        let record = json!({
            "sessionId": summary.session_id, "vendor": summary.vendor, "createdAt": created, "updatedAt": updated,
            "deadlineAt": iso(details.deadline), "targetId": details.tab, "tabId": details.tab,
            "tabState": {"createdAt": created, "lastActiveAt": updated},
            "originalUrl": details.start_url, "conversationUrl": summary.url,
            "promptHash": details.prompt_sha256.as_ref().map(|hash| format!("sha256:{hash}")),
            "envelopeSummary": envelope,
            "status": record_status(details, report), "answer": report.answer_text, "lastError": error,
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
    fn one(&self, One { id, target }: &One) -> Result<(Scope, Details, Wait), Failure> {
        let id = id.as_deref().or(target.session.as_deref()).unwrap_or_default();
        let scope = self.scope(Some(id), target)?;
        let wait = self.permit_wait(target, &scope, &Collect::default())?;
        Ok((scope, self.engine.details(id)?, wait))
    }

    pub(crate) async fn sessions(&self, command: Sessions) -> Outcome {
        match command {
            Sessions::List { vendor, status, limit } => self.list(vendor.as_deref(), status.as_deref(), limit),
            Sessions::Show(one) => {
                let details = self.one(&one)?.1;
                let report = self.engine.stored(&details.summary.session_id);
                let record = self.record(&details, &report);
                let result = json!({"ok": true, "status": "show", "session": record});
                let code = self.output.either(&result, || format!("{record:#}"));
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
                let text = format!("pruned {removed} (remaining {remaining}, {} never collected)", pruned.spared.len());
                Ok(self.output.either(&result, || text))
            }
            Sessions::Resume { id, poll } => self.poll(id.as_deref().or(poll.target.session.as_deref()), &poll).await,
            Sessions::Reattach(one) => self.reattach(&one).await,
            Sessions::Doctor(one) => self.diagnose(&one),
            Sessions::Import(import) => Ok(import.run(&self.engine, self.output).await?),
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
        Ok(self.output.either(&result, || {
            warn(&listing.warnings);
            let row = |record: &Value| {
                let cells = ["sessionId", "vendor", "status", "createdAt", "conversationUrl"];
                inert(cells.map(|cell| record[cell].as_str().unwrap_or_default()).join("  ").trim_end()).into_owned()
            };
            records.iter().map(row).collect::<Vec<_>>().join("\n")
        }))
    }

    async fn reattach(&self, one: &One) -> Outcome {
        let (scope, before, wait) = self.one(one)?;
        let report = self.look(&scope, Wait { timeout: Some(Duration::ZERO), ..wait }).await?;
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
            "ok": status == "reattached", "status": status, "sessionId": scope.id(), "targetId": after.tab,
            "url": results::url(&after), "recovered": recovered, "strategy": strategy,
            "warnings": results::warnings_of(&scope.warnings, &report),
        });
        let error = report.error.as_ref().map(explained);
        let result = with_any(result, json!({"conversationUrl": report.url, "error": error}));
        Ok(self.output.either(&result, || results::plain(&result)))
    }

    fn diagnose(&self, one: &One) -> Outcome {
        let (scope, details, _) = self.one(one)?;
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
        let summary = format!("{}{}", record_status(&details, &report), if late { ", past its deadline" } else { "" });
        let poll =
            details.owed.then(|| format!("run `{}`", suggested(&format!("web-ai poll --session {id} --navigate"))));
        let next = Vec::from_iter(report.error.map(|error| advice(&error.retry_hint)).or(poll));
        let result = json!({
            "ok": true, "status": "session-doctor", "sessionId": id, "vendor": scope.vendor, "summary": summary,
            "session": session, "target": {"targetId": details.tab, "url": bare(results::url(&details))},
            "lock": {"held": watched}, "activeCommands": Vec::from_iter(watched.then(|| json!({"command": "watch"}))),
            "recommendations": next,
        });
        Ok(self.output.either(&result, || [vec![format!("session {id}: {summary}")], next.clone()].concat().join("\n")))
    }
}
