//! Finds secrets by their own shape: private keys, and the tokens that services issue.
//!
//! The shapes are those of the `redact-secret` crate, and a few looser ones.

use std::sync::LazyLock;

use redact_secret::{BuiltInRegistry, DefaultPolicy, DetectionSelection};
use regex::bytes::Regex;

use super::value::is_placeholder;

/// These go by a secret's surroundings, which `assigned` judges with fewer false alarms.
const BY_SURROUNDINGS: [&str; 3] = ["generic-token", "connection-string", "bearer-token"];

static MAINTAINED: LazyLock<BuiltInRegistry> = LazyLock::new(|| {
    let wanted = DetectionSelection::exclude(BY_SURROUNDINGS);
    let registry = BuiltInRegistry::with_built_in().expect("the built-in detectors are valid");
    registry.with_detection(&wanted).expect("the detectors exist")
});

/// For keys that are cut short, quoted or in a diff, and for tokens whose length has changed or may change. Each has a
/// text that every match holds. Its group is the secret part, and `<<` stands for the start of a word.
const LOOSE: &[(&str, &str, &str)] = &[
    // Code that only mentions the header has no key after it.
    (PRIVATE_KEY, "PRIVATE KEY", r"BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)? ?-{4,}(?s:.){0,200}?([A-Za-z0-9+/]{40,})"),
    (PRIVATE_KEY, "PRIVATE KEY", r"BEGIN [A-Z0-9 ]*PRIVATE KEY-{5}(?:\r|\n|\\r|\\n)+[ \t-]*([A-Za-z0-9+/]{16,})"),
    (PRIVATE_KEY, "Private-Lines", r"Private-Lines: \d+\s+([A-Za-z0-9+/]{40,})"),
    (PRIVATE_KEY, "AGE-SECRET", r"AGE-SECRET-KEY-1([A-Z0-9]{40,})"),
    (PRIVATE_KEY, "LS0tLS1", r#"(?:client-key-data|tls\.key)"?: *"?LS0tLS1([A-Za-z0-9+/]{40,})"#),
    ("an AWS key", "IA", r"<<(?:AKIA|ASIA)([A-Z0-9]{16})\b"),
    ("a GitHub token", "_", r"<<(?:gh[pousr]|github_pat)_([A-Za-z0-9]{20}\w{10,})"),
    ("a GitLab token", "glpat-", r"<<glpat-([\w-]{20,})"),
    ("an AI service's key", "sk-", r"<<sk-((?:ant|proj|svcacct|admin|or-v1)-[\w-]{24,}|[A-Za-z0-9]{32,})"),
    ("a Google key", "AIza", r"<<AIza([\w-]{35})(?:[^\w+/]|$)"),
    ("a Slack token", "xox", r"<<xox[abeprs]-(\d[A-Za-z0-9-]{16,})"),
    (
        "a webhook",
        "hooks",
        r"(?:hooks\.slack\.com/services/T\w+/B\w+|discord(?:app)?\.com/api/webhooks/\d+)/([\w-]{20,})",
    ),
    ("a JSON Web Token", "eyJ", r"<<eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.([\w-]{16,})"),
    (TOKEN, "_", r"<<(?:gsk|hf|r8|npm|do[opr]_v1|shp(?:at|ss|ca))_([A-Za-z0-9]{32,})"),
    (TOKEN, "_", r"<<(?:[sr]k_(?:live|test)|whsec|dckr_pat)_([A-Za-z0-9][A-Za-z0-9-]{19,})"),
    (TOKEN, "-", r"<<(?:(?:xai|pplx)-([A-Za-z0-9]{34,})|(?:GOCSPX-|xapp-\d|pypi-AgE)([\w-]{24,}))"),
    (TOKEN, ".", r"<<(?:ya29|hvs|SG\.[\w-]{22})\.([\w-]{24,})"),
];
const PRIVATE_KEY: &str = "a private key";
const TOKEN: &str = "a service's token";

static COMPILED: [std::sync::OnceLock<Regex>; LOOSE.len()] = [const { std::sync::OnceLock::new() }; LOOSE.len()];

/// No shape has fewer characters in a row than this.
const SHORTEST: usize = 16;

/// The kind and offset of each secret.
pub fn find(text: &str) -> impl Iterator<Item = (String, usize)> {
    let text = if text.split_ascii_whitespace().any(|word| word.len() >= SHORTEST) { text } else { "" };
    let present = LOOSE.iter().zip(&COMPILED).filter(move |((_, hint, _), _)| text.contains(hint));
    let loose = present.flat_map(move |((kind, _, shape), compiled)| {
        // Inside a string literal a word can follow `\n`, and inside a URL `%3D`.
        let expanded = || format!("(?-u){}", shape.replace("<<", r"(?:\b|_|\\[nrt]|%[0-9A-F]{2})"));
        let regex = compiled.get_or_init(|| Regex::new(&expanded()).expect("the shapes are valid"));
        regex.captures_iter(text.as_bytes()).filter_map(move |found| {
            let secret = String::from_utf8_lossy(found.iter().skip(1).flatten().next()?.as_bytes());
            (!is_placeholder(&secret)).then_some(((*kind).to_owned(), found.get(0)?.start()))
        })
    });
    loose.chain(std::iter::once(text).filter(|text| !text.is_empty()).flat_map(maintained))
}

fn maintained(text: &str) -> Vec<(String, usize)> {
    // A scan fails only where there are more secrets than it will list.
    let Ok(findings) = MAINTAINED.scan(text, &DefaultPolicy) else { return vec![(TOKEN.to_owned(), 0)] };
    let real = findings.iter().filter(|finding| {
        let secret = text.get(finding.range().start()..finding.range().end()).unwrap_or_default();
        // The loose shapes find every private key that has a body.
        finding.detector() != "private-key" && !is_placeholder(secret)
    });
    real.map(|finding| (format!("a secret ({})", finding.type_name().replace('_', " ")), finding.range().start()))
        .collect()
}
