//! Every crate in the lock file, for any platform, can be shipped in a binary whose own code is MIT.

use anyhow::Result;
use serde_json::Value;
use spdx::{Expression, ParseMode};

use super::findings::{none_of, packages};

const ALLOWED: &[&str] = &[
    "0BSD",
    "Apache-2.0",
    "BSD-2-Clause",
    "BSD-3-Clause",
    // A list of root certificates.
    "CDLA-Permissive-2.0",
    "ISC",
    "MIT",
    "MIT-0",
    // It binds only its own files, which we do not change.
    "MPL-2.0",
    "Unicode-3.0",
    "Zlib",
];

pub fn check(metadata: &Value) -> Result<String> {
    let packages = packages(metadata)?;
    let finding = |package: &Value| {
        let [name, version] = ["name", "version"].map(|key| package[key].as_str().unwrap_or_default());
        match package["license"].as_str() {
            Some(licence) if is_allowed(licence) => None,
            Some(licence) => Some(format!("{name} {version} is under {licence}, which is not allowed")),
            None => Some(format!("{name} {version} names no licence")),
        }
    };
    none_of(&packages.iter().filter_map(finding).collect::<Vec<_>>())?;
    Ok(format!("{} crates", packages.len()))
}

fn is_allowed(licence: &str) -> bool {
    // Older crates write `/` for OR.
    Expression::parse_mode(licence, ParseMode::LAX)
        .is_ok_and(|terms| terms.evaluate(|term| term.license.id().is_some_and(|id| ALLOWED.contains(&id.name))))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_crate_that_we_cannot_ship_is_named() {
        let cases = [
            (Some("MIT"), true),
            (Some("Unlicense/MIT"), true),
            (Some("MIT OR LGPL-2.1-or-later"), true),
            (Some("(GPL-2.0-only OR MIT) AND Unicode-3.0"), true),
            (Some("GPL-3.0-only"), false),
            (Some("MIT AND GPL-3.0-only"), false),
            (Some("(MIT OR Apache-2.0) AND AGPL-3.0-only"), false),
            (Some("LicenseRef-MIT"), false),
            (Some("ask the author"), false),
            (None, false),
        ];
        for (licence, allowed) in cases {
            match check(&json!({"packages": [{"name": "tea", "version": "1.2.3", "license": licence}]})) {
                Ok(_) => assert!(allowed, "{licence:?}"),
                Err(error) => assert!(!allowed && error.to_string().starts_with("tea 1.2.3 "), "{licence:?}: {error}"),
            }
        }
        assert!(check(&json!({"packages": []})).is_err());
    }
}
