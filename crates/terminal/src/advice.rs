//! The commands that a message suggests must run in the profile that this process uses.

use std::sync::OnceLock;

use serde::Serialize;
use serde_json::{Value, json};

static NAMED: OnceLock<String> = OnceLock::new();

/// For a profile that was named outright. Any other is chosen again without a flag.
pub fn name_profile_in_advice(name: &str) {
    NAMED.get_or_init(|| name.to_owned());
}

/// The command line that runs `words` in this process's profile.
pub fn suggested(words: &str) -> String {
    NAMED.get().map_or_else(|| format!("lastword {words}"), |name| format!("lastword --profile {name} {words}"))
}

/// Makes the commands that `text` suggests, in backticks, run in this process's profile.
pub fn advice(text: &str) -> String {
    text.replace("`lastword ", &format!("`{}", suggested("")))
}

/// A result's JSON, with [`advice`] applied to its error and never to an answer.
pub fn advised(result: &impl Serialize) -> Value {
    let mut result = json!(result);
    for pointer in ["/error/message", "/error/retryHint"] {
        if let Some(Value::String(text)) = result.pointer_mut(pointer) {
            *text = advice(text);
        }
    }
    result
}
