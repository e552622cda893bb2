//! `render`, `context-dry-run` and `context-render`. They need no browser and write nothing.

use lastword_terminal::{Output, note};
use serde_json::json;

use crate::args::Preview;
use crate::failure::{BUDGET, Failure};
use crate::json::with_any;
use crate::package::{PACKAGE_FILE, absolute};
use crate::runner::{Outcome, Runner};

impl Preview {
    fn output(&self, usual: Output) -> Output {
        Output { json: usual.json || self.dry_run.as_deref() == Some("json") }
    }
}

impl Runner {
    pub(crate) fn render(&self, preview: &Preview) -> Outcome {
        let question = &preview.question;
        let plan = self.plan(question, false)?;
        let (text, warnings) = (&plan.composed.text, [question.texts.omissions(), plan.warnings.clone()].concat());
        let rendered = json!({"markdown": text, "composerText": text, "estimatedChars": text.chars().count(), "warnings": warnings});
        let result = json!({"ok": true, "vendor": plan.vendor, "status": "rendered", "rendered": rendered, "warnings": warnings});
        let result = with_any(result, json!({"contextPack": plan.composed.summary()}));
        Ok(preview.output(self.output).either(&result, || {
            if !warnings.is_empty() {
                note(&format!("[warnings] {}", warnings.join(", ")));
            }
            plan.report_files();
            text.clone()
        }))
    }

    pub(crate) fn preview_context(&self, preview: &Preview, render: bool) -> Outcome {
        let question = &preview.question;
        if !question.files.has_package() {
            return Err(Failure::new(BUDGET, "there is no package: give --context-from-files or --context-file"));
        }
        let plan = self.plan(question, true)?;
        let composed = &plan.composed;
        let files = composed.files().map(|file| {
            json!({"path": absolute(&file.path), "relativePath": file.path, "sizeBytes": file.size_bytes,
                   "estimatedTokens": file.estimated_tokens, "language": file.language})
        });
        let attachments = composed
            .upload()
            .map(|text| json!({"path": PACKAGE_FILE, "displayPath": PACKAGE_FILE, "sizeBytes": text.len()}));
        let (budget, transport) = (composed.budget(), if composed.inline { "inline" } else { "upload" });
        let result = json!({
            "ok": !composed.is_over_budget(), "status": if render { "rendered" } else { "dry-run" },
            "vendor": plan.vendor, "budget": budget, "transport": transport, "files": files.collect::<Vec<_>>(),
            "attachments": Vec::from_iter(attachments), "excluded": composed.excluded(), "warnings": plan.warnings,
        });
        let full = render || preview.full || preview.dry_run.as_deref() == Some("full");
        let texts =
            json!({"composerText": full.then_some(&composed.text), "packageText": composed.upload().filter(|_| full)});
        let result = with_any(with_any(result, json!({"model": question.choice.model})), texts);
        Ok(preview.output(self.output).either(&result, || {
            let head = format!(
                "[context-dry-run] {} files, about {} of {} tokens ({}), transport {transport}",
                composed.files().count(),
                budget["estimatedTokens"],
                budget["maxInputTokens"],
                budget["status"].as_str().unwrap_or_default(),
            );
            let listed = composed.inventory().into_iter().filter(|_| !full || question.files.files_report);
            let report = std::iter::once(head).chain(listed).collect::<Vec<_>>().join("\n");
            if !full {
                return report;
            }
            if question.files.files_report || composed.is_over_budget() {
                note(&report);
            }
            composed.upload().unwrap_or(&composed.text).to_owned()
        }))
    }
}
