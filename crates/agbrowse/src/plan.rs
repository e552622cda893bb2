//! The checks of a question that need no browser.

use std::path::Path;

use lastword_engine::{Action, Wait};
use lastword_terminal::note;

use crate::args::Question;
use crate::choice::Chosen;
use crate::environment::{GLOBAL_MAX, VENDOR_MAX, variable};
use crate::failure::{Failure, PREFLIGHT};
use crate::package::{Composed, PACKAGE_FILE};
use crate::runner::Runner;

/// A question that has passed every check that needs no browser.
pub struct Plan<'q> {
    pub question: &'q Question,
    pub vendor: String,
    pub composed: Composed,
    pub warnings: Vec<String>,
    pub session: Option<String>,
    pub chosen: Chosen,
    pub wait: Wait,
}

impl Plan<'_> {
    /// For `--files-report`.
    pub fn report_files(&self) {
        self.composed.inventory().iter().filter(|_| self.question.files.files_report).for_each(|line| note(line));
    }
}

impl Runner {
    pub(crate) fn plan<'q>(&self, question: &'q Question, preview: bool) -> Result<Plan<'q>, Failure> {
        let Question { target, files, collect, .. } = question;
        let scope = self.scope(target.session.as_deref(), target)?;
        let chosen = question.choice.check(&scope.vendor)?;
        let patterns = files.patterns()?;
        let action = Action { files: &files.file, context: &patterns, copy: collect.allow_copy_markdown_fallback };
        let wait = self.permit(target, &scope.subject(question.url.as_ref()), action, collect.archive)?;
        let composed = question.compose(&scope.vendor, &patterns, preview)?;
        let session = scope.id().map(str::to_owned);
        Ok(Plan { question, vendor: scope.vendor, composed, warnings: scope.warnings, session, chosen, wait })
    }

    /// A plan that can be sent.
    pub(crate) fn plan_to_send<'q>(&self, question: &'q Question) -> Result<Plan<'q>, Failure> {
        // These variables would change how a prompt is sent, and have no counterpart.
        if variable("AGBROWSE_REUSE_TAB").is_some_and(|value| value == "1") {
            return Err(Failure::unsupported("AGBROWSE_REUSE_TAB=1", "it uses only tabs of its own, so unset that"));
        }
        if variable(GLOBAL_MAX).is_some() {
            let instead = format!("it counts chats by vendor, so set {VENDOR_MAX} instead");
            return Err(Failure::unsupported(GLOBAL_MAX, &instead));
        }
        let (files, target) = (&question.files, &question.target);
        let vendor = self.scope(target.session.as_deref(), target)?.vendor;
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
        let Some((path, size)) = sizes.iter().find(|(_, size)| *size > most) else { return Ok(plan) };
        refuse(format!("{} has {size} bytes, and --max-upload-file-size is {most}", path.display()))
    }
}
