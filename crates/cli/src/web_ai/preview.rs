//! `render`, `context-dry-run` and `context-render`. They need no browser and write nothing.

use serde_json::json;

use super::args::Preview;
use super::failure::BUDGET;
use super::package::{PACKAGE_FILE, absolute};
use super::{Failure, Layer, Outcome, with_any};
use crate::output::{Output, note};

impl Preview {
    fn output(&self, usual: Output) -> Output {
        Output { json: usual.json || self.dry_run.as_deref() == Some("json") }
    }
}

impl Layer {
    pub(super) fn render(&self, preview: &Preview) -> Outcome {
        let question = &preview.question;
        let plan = self.plan(question, false)?;
        let (text, warnings) = (&plan.composed.text, [question.texts.omissions(), plan.warnings].concat());
        let rendered = json!({"markdown": text, "composerText": text, "estimatedChars": text.chars().count(), "warnings": warnings});
        let result = json!({"ok": true, "vendor": plan.vendor, "status": "rendered", "rendered": rendered, "warnings": warnings});
        let result = with_any(result, json!({"contextPack": plan.composed.summary()}));
        let printed = preview.output(self.output).either(&result, || {
            if !warnings.is_empty() {
                note(&format!("[warnings] {}", warnings.join(", ")));
            }
            plan.composed.inventory().iter().filter(|_| question.files.files_report).for_each(|line| note(line));
            text.clone()
        });
        Ok(printed.code)
    }

    pub(super) fn preview_context(&self, preview: &Preview, render: bool) -> Outcome {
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
        let printed = preview.output(self.output).either(&result, || {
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
        });
        Ok(printed.code)
    }
}
