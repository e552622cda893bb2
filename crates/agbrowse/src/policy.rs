//! `--policy` and `--unsafe-allow`.

use std::path::Path;

use lastword_base::decode;
use lastword_core::archive::ArchiveMode;
use lastword_engine::{Action, Policy, Subject, Wait};
use serde_json::{Map, Value};

use crate::args::{Allowance, Collect, Target};
use crate::failure::Failure;
use crate::runner::Runner;
use crate::scope::Scope;

impl Runner {
    /// Refuses what the command's policy forbids, and says how to wait, but not for how long.
    pub(crate) fn permit(
        &self,
        target: &Target,
        subject: &Subject,
        action: Action,
        archive: Option<ArchiveMode>,
    ) -> Result<Wait, Failure> {
        let policy = target.policy.as_deref().map(|path| load(path, &target.unsafe_allow)).transpose()?;
        let policy = policy.unwrap_or_default();
        let vendor = self.engine.permit(&[&policy], subject, action)?;
        if vendor != "chatgpt" && archive == Some(ArchiveMode::Always) {
            return Err(Failure::unsupported("--archive always", "only a chat on chatgpt can be archived").on(&vendor));
        }
        let (archive, skip_files) = (archive.filter(|_| vendor == "chatgpt"), !policy.allows_downloads());
        Ok(Wait { navigate: target.navigate, copy: action.copy, archive, skip_files, ..Wait::default() })
    }

    /// The same for a command that sends nothing.
    pub(crate) fn permit_wait(&self, target: &Target, scope: &Scope, collect: &Collect) -> Result<Wait, Failure> {
        let action = Action { copy: collect.allow_copy_markdown_fallback, ..Action::default() };
        self.permit(target, &scope.subject(None), action, collect.archive)
    }
}

fn load(path: &Path, allowed: &[Allowance]) -> Result<Policy, Failure> {
    let refuse = |code, why: &dyn std::fmt::Display| {
        Failure::new([code, "policy-load", "policy"], format!("the policy file {}: {why}", path.display()))
    };
    let misshapen = |why: &dyn std::fmt::Display| refuse("policy.invalid-shape", why);
    let inside = match (path.canonicalize(), Path::new(".").canonicalize()) {
        (Ok(real), Ok(here)) => real.starts_with(here),
        _ => path.is_relative() && !path.components().any(|part| part == std::path::Component::ParentDir),
    };
    if !inside {
        return Err(refuse("policy.path-traversal", &"it must be a file under the working directory"));
    }
    let text = decode::read_file(path, "the file", 1 << 20).map_err(|problem| misshapen(&problem))?;
    let mut fields: Map<String, Value> = serde_json::from_str(&text).map_err(|error| misshapen(&error))?;
    if let Some(version) = fields.get("version").filter(|version| **version != 1) {
        return Err(refuse("policy.version-unsupported", &format!("its version is {version}, and only 1 is known")));
    }
    for allowance in allowed {
        let field = match allowance {
            Allowance::Evaluate => "allowEvaluate",
            Allowance::FileAccess => "allowFileAccess",
            Allowance::ClipboardWriteIntercept => "allowClipboardWrite",
            Allowance::ClipboardRead => "allowClipboardRead",
        };
        fields.insert(field.to_owned(), true.into());
    }
    let policy: Policy = serde_path_to_error::deserialize(Value::Object(fields)).map_err(|error| {
        let unknown = error.inner().to_string().starts_with("unknown field");
        if unknown { refuse("policy.unknown-key", &error) } else { misshapen(&error) }
    })?;
    policy.validate().map_err(|problem| misshapen(&problem))?;
    Ok(policy)
}
