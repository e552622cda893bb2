//! Turns what a stream says of a failure into a problem.

use lastword_base::{Code, Problem};
use lastword_ports::rules::normalise;
use serde_json::Value;

use crate::rules::StreamRules;

pub fn stopped() -> Problem {
    Problem::new(Code::Stopped, "the answer was stopped before its end")
}

pub fn truncated() -> Problem {
    Problem::new(Code::Truncated, "the answer hit the length limit")
}

/// The site's rules may know the words.
pub fn failed(rules: &StreamRules, words: &str, otherwise: Code) -> Problem {
    let lower = normalise(words);
    let known = rules.errors.values().find(|error| error.has.iter().any(|phrase| lower.contains(&normalise(phrase))));
    let reset_at = reset_time(words);
    let words: String = words.chars().take(300).collect();
    let quoted = if words.is_empty() { words } else { format!(": {words:?}") };
    let code = known.map_or(otherwise, |error| error.code);
    Problem { reset_at, ..Problem::new(code, format!("the site's answer failed{quoted}")) }
}

/// An error's words can be JSON that says when a limit lifts, in seconds since 1970.
fn reset_time(words: &str) -> Option<jiff::Timestamp> {
    let details: Value = serde_json::from_str(words.get(words.find('{')?..)?).ok()?;
    jiff::Timestamp::from_second(details["resetsAt"].as_i64()?).ok()
}

/// The words of an error, without the rest of its payload, which could hold anything.
pub fn error_text(error: &Value) -> String {
    match error {
        Value::String(text) => text.clone(),
        Value::Array(errors) => errors.first().map(error_text).unwrap_or_default(),
        Value::Object(fields) => {
            let named =
                ["detail", "error", "code", "reason", "kind", "message"].iter().filter_map(|key| fields.get(*key));
            let wait = fields
                .get("clears_in")
                .and_then(Value::as_u64)
                .map(|seconds| format!("resets in {} minutes", seconds.div_ceil(60)));
            named.map(error_text).chain(wait).filter(|words| !words.is_empty()).collect::<Vec<_>>().join(": ")
        }
        _ => String::new(),
    }
}
