//! Reads the built-in rules, and a user's patch over them.

use std::path::{Path, PathBuf};

use lastword_core::{Code, Problem, decode, sha256};
use serde_json::Value;

use super::Rules;

/// Each vendor and its rules. The first is the default.
pub(crate) const BUILT_IN: [(&str, &str); 3] = [
    ("chatgpt", include_str!("../../sites/chatgpt/rules.json")),
    ("gemini", include_str!("../../sites/gemini/rules.json")),
    ("grok", include_str!("../../sites/grok/rules.json")),
];

pub(crate) struct Loaded {
    pub rules: Rules,
    /// Such as `chatgpt@1a2b3c4d`, with `+user@…` after it if a patch is in force.
    pub name: String,
    pub source: Source,
}

/// The JSON that the rules were read from.
pub(crate) struct Source {
    pub merged: Value,
    /// The user's file, and what it holds.
    pub patch: Option<(PathBuf, Value)>,
}

/// A patch is `<folder>/<vendor>.json`, a JSON merge patch (RFC 7396).
pub(crate) fn load(vendor: &str, folder: Option<&Path>) -> Result<Loaded, Problem> {
    let Some((_, built_in)) = BUILT_IN.iter().find(|(name, _)| *name == vendor) else {
        let known = BUILT_IN.map(|(name, _)| name).join(", ");
        return Err(Problem::input(format!("there is no vendor {vendor:?}; the vendors are {known}")));
    };
    let mut name = format!("{vendor}@{}", &sha256(built_in)[..8]);
    let path =
        folder.map(|folder| folder.join(format!("{vendor}.json"))).filter(|path| path.symlink_metadata().is_ok());
    let origin =
        path.as_ref().map_or_else(|| format!("the built-in rules of {vendor}"), |path| path.display().to_string());
    let invalid = |why: String| Problem::new(Code::InvalidRules, format!("{origin}: {why}"));

    let mut merged: Value = serde_json::from_str(built_in).map_err(|error| invalid(error.to_string()))?;
    let mut applied = None;
    if let Some(path) = &path {
        let text = decode::read_file(path, "the rules file", 1 << 20)
            .map_err(|problem| Problem { code: Code::InvalidRules, ..problem })?
            .text;
        let patch: Value = serde_json::from_str(&text).map_err(|error| invalid(error.to_string()))?;
        name += &format!("+user@{}", &sha256(patch.to_string())[..8]);
        applied = Some((path.clone(), patch.clone()));
        merge(&mut merged, patch);
        // The built-in rules are checked by a test, which spares every command the cost.
        check(&merged).map_err(invalid)?;
    }
    let rules: Rules = serde_path_to_error::deserialize(&merged)
        .map_err(|error| invalid(format!("at {}: {}", error.path(), error.inner())))?;
    let is_origin =
        |origin: &&String| url::Url::parse(origin).is_ok_and(|url| url.origin().ascii_serialization() == **origin);
    if let Some(bad) = rules.urls.origins.iter().find(|origin| !is_origin(origin)) {
        return Err(invalid(format!("at urls.origins: {bad:?} is not an origin such as \"https://example.com\"")));
    }
    Ok(Loaded { rules, name, source: Source { merged, patch: applied } })
}

fn merge(target: &mut Value, patch: Value) {
    let Value::Object(changes) = patch else {
        *target = patch;
        return;
    };
    let mut fields = if let Value::Object(fields) = target.take() { fields } else { serde_json::Map::new() };
    for (key, change) in changes {
        if change.is_null() {
            fields.shift_remove(&key);
        } else {
            merge(fields.entry(key).or_insert(Value::Null), change);
        }
    }
    *target = Value::Object(fields);
}

fn check(rules: &Value) -> Result<(), String> {
    let validator =
        jsonschema::validator_for(schemars::schema_for!(Rules).as_value()).map_err(|error| error.to_string())?;
    let mistakes: Vec<String> = (validator.iter_errors(rules).take(5))
        .map(|error| {
            let path = error.instance_path().as_str().trim_start_matches('/').replace('/', ".");
            format!("at {}: {}", if path.is_empty() { "the top" } else { &path }, error.masked())
        })
        .collect();
    if mistakes.is_empty() { Ok(()) } else { Err(mistakes.join("; ")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_built_in_rules_fit_the_schema() {
        for (vendor, text) in BUILT_IN {
            assert_eq!(check(&serde_json::from_str(text).unwrap()), Ok(()), "{vendor}");
            assert!(load(vendor, None).unwrap().name.starts_with(vendor));
        }
    }

    fn patched(patch: &str) -> Result<Loaded, Problem> {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("gemini.json"), patch).unwrap();
        load("gemini", Some(folder.path()))
    }

    #[test]
    fn a_patch_changes_adds_and_removes_single_rules() {
        let loaded =
            patched(r#"{"timing": {"settleMs": 7}, "turns": {"done": {"footer": null, "mine": {"css": ".end"}}}}"#)
                .unwrap();
        assert_eq!(loaded.rules.timing.settle_ms.0, 7);
        assert_eq!(loaded.rules.turns.done.keys().collect::<Vec<_>>(), ["action-bar", "mine"]);
        assert!(loaded.name.contains("+user@"));
    }

    #[test]
    fn a_mistake_in_a_patch_is_refused_with_its_path() {
        let cases = [
            (r#"{"turns": {"done": {"footer": {"ccs": "a"}}}}"#, ["turns.done.footer", "ccs"]),
            (r#"{"turns": {"done": {"footer": {"css": "a[["}}}}"#, ["turns.done.footer.css", "a[["]),
            (r#"{"timing": {"settleMs": 0}}"#, ["timing.settleMs", "minimum"]),
            (r#"{"urls": {"origins": []}}"#, ["urls.origins", "less than"]),
            (r#"{"urls": {"origins": ["gemini.example"]}}"#, ["urls.origins", "gemini.example"]),
            ("{\n  \"timing\": ,", ["gemini.json", "line 2"]),
        ];
        for (patch, named) in cases {
            let problem = patched(patch).err().unwrap();
            assert_eq!(problem.code, Code::InvalidRules);
            assert!(named.iter().all(|part| problem.message.contains(part)), "{problem}");
        }
    }
}
