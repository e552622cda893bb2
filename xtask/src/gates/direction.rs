//! Which crate may depend on which. Dependencies for tests and build scripts count too.

use anyhow::Result;
use serde_json::Value;

/// Each crate of the workspace, and those of the workspace that it may use.
const MAY_USE: &[(&str, &[&str])] = &[
    ("lastword-core", &[]),
    ("lastword-providers", &["lastword-core"]),
    ("lastword-driver", &["lastword-core"]),
    ("lastword-mcp", &["lastword-core"]),
    ("lastword-replica", &[]),
    ("lastword", &["lastword-core", "lastword-providers", "lastword-driver", "lastword-mcp", "lastword-replica"]),
    // These know the product only as a user does.
    ("lastword-tests", &["lastword-replica"]),
    ("lastword-smoke", &["lastword-replica"]),
    ("xtask", &[]),
];

/// Outside crates, and the only ones of ours that may use them. Libraries have typed errors.
const CONFINED: &[(&str, &[&str])] =
    &[("thirtyfour", &["lastword-driver"]), ("anyhow", &["lastword", "lastword-tests", "lastword-smoke", "xtask"])];

fn entry(table: &[(&str, &'static [&'static str])], name: &str) -> Option<&'static [&'static str]> {
    table.iter().find(|(key, _)| *key == name).map(|(_, names)| *names)
}

pub fn check(metadata: &Value) -> Result<String> {
    let ours: Vec<&Value> = super::packages(metadata)?.iter().filter(|package| package["source"].is_null()).collect();
    let mut findings = Vec::new();
    for package in &ours {
        let name = package["name"].as_str().unwrap_or_default();
        let Some(allowed) = entry(MAY_USE, name) else {
            findings.push(format!("{name} has no place yet: add it to xtask/src/gates/direction.rs"));
            continue;
        };
        for used in package["dependencies"].as_array().into_iter().flatten().filter_map(|used| used["name"].as_str()) {
            let is_ours = ours.iter().any(|package| package["name"] == used);
            let is_for_others = entry(CONFINED, used).is_some_and(|users| !users.contains(&name));
            if is_for_others || (is_ours && !allowed.contains(&used)) {
                findings.push(format!("{name} must not depend on {used}"));
            }
        }
    }
    super::none_of(&findings)?;
    Ok(format!("{} crates", ours.len()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_dependency_in_the_wrong_direction_is_named() {
        let cases = [
            ("lastword-providers", "lastword-core", Ok("4 crates")),
            ("lastword-driver", "thirtyfour", Ok("4 crates")),
            ("lastword-core", "serde", Ok("4 crates")),
            ("lastword-core", "lastword-driver", Err("lastword-core must not depend on lastword-driver")),
            ("lastword-mcp", "lastword-providers", Err("lastword-mcp must not depend on lastword-providers")),
            ("lastword-replica", "lastword-core", Err("lastword-replica must not depend on lastword-core")),
            ("lastword", "thirtyfour", Err("lastword must not depend on thirtyfour")),
            ("lastword-core", "anyhow", Err("lastword-core must not depend on anyhow")),
            ("lastword-new", "serde", Err("lastword-new has no place yet: add it to xtask/src/gates/direction.rs")),
        ];
        for (name, used, expected) in cases {
            let metadata = json!({"packages": [
                {"name": "lastword-core"}, {"name": "lastword-driver"}, {"name": "lastword-providers"},
                {"name": "serde", "source": "registry", "dependencies": [{"name": "anyhow"}]},
                {"name": name, "dependencies": [{"name": used}]},
            ]});
            let found = check(&metadata).map_err(|error| error.to_string());
            assert_eq!(found.as_deref().map_err(String::as_str), expected, "{name} on {used}");
        }
    }
}
