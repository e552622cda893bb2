//! The checks of a question that need no browser.

use std::path::Path;

use lastword_engine::{Action, Wait};

use super::args::Question;
use super::choice::Chosen;
use super::failure::PREFLIGHT;
use super::package::{Composed, PACKAGE_FILE};
use super::{Failure, Layer, environment};

/// A question that has passed every check that needs no browser.
pub struct Plan {
    pub vendor: String,
    pub composed: Composed,
    pub warnings: Vec<String>,
    pub session: Option<String>,
    pub chosen: Chosen,
    pub wait: Wait,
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
        Ok(Plan { vendor: aim.vendor, composed, warnings: aim.warnings, session, chosen, wait })
    }

    /// A plan that can be sent.
    pub(super) fn plan_to_send(&self, question: &Question) -> Result<Plan, Failure> {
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
}
