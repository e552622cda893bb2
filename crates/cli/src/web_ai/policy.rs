//! `--policy` and `--unsafe-allow`.

use std::path::Path;

use lastword_base::decode;
use lastword_engine::{Action, Policy, Subject};
use serde_json::{Map, Value};

use super::args::{Lift, Target};
use super::{Failure, Layer};

impl Layer {
    /// Refuses what the command's policy forbids, and returns that policy.
    pub(super) fn permit(&self, target: &Target, subject: &Subject, action: Action) -> Result<Policy, Failure> {
        let policy = target.policy.as_deref().map(|path| load(path, &target.unsafe_allow)).transpose()?;
        let policy = policy.unwrap_or_default();
        self.engine.permit(&[&policy], subject, action)?;
        Ok(policy)
    }
}

fn load(path: &Path, lifted: &[Lift]) -> Result<Policy, Failure> {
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
    for lift in lifted {
        let field = match lift {
            Lift::Evaluate => "allowEvaluate",
            Lift::FileAccess => "allowFileAccess",
            Lift::ClipboardWriteIntercept => "allowClipboardWrite",
            Lift::ClipboardRead => "allowClipboardRead",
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
