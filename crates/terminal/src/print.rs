//! Results on stdout and messages on stderr. A closed pipe is no reason to panic.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{IsTerminal, Write};

use serde::Serialize;
use serde_json::{Value, json};

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

impl Output {
    /// Prints `value` if JSON was asked for, and otherwise `text`. The exit code is 0 if all of it reached stdout.
    pub fn either(self, value: &impl Serialize, text: impl FnOnce() -> String) -> u8 {
        let text = if self.json { serde_json::to_string_pretty(value).unwrap_or_default() } else { text() };
        u8::from(!text.is_empty() && !line(&text))
    }
}

/// Text from a page or a prompt must not drive the terminal.
pub fn inert(text: &str) -> Cow<'_, str> {
    let drives = |c: char| c.is_control() && c != '\n' && c != '\t';
    if text.contains(drives) { text.replace(drives, "\u{fffd}").into() } else { text.into() }
}

/// Prints a line on stdout, exactly as it is unless that is a terminal. Says whether it got there.
pub fn line(text: &str) -> bool {
    let mut stdout = std::io::stdout().lock();
    let text = if stdout.is_terminal() { inert(text) } else { text.into() };
    writeln!(stdout, "{text}").and_then(|()| stdout.flush()).is_ok()
}

pub fn json_line(value: &impl Serialize) -> bool {
    serde_json::to_string(value).is_ok_and(|text| line(&text))
}

/// Prints a line on stderr.
pub fn note(text: &str) {
    let _ = writeln!(std::io::stderr(), "{}", inert(text));
}

pub fn warn(warnings: &[impl Display]) {
    warnings.iter().for_each(|warning| note(&format!("warning: {warning}")));
}

/// Sets further fields of a JSON object.
pub fn with(mut object: Value, more: Value) -> Value {
    if let (Value::Object(fields), Value::Object(more)) = (&mut object, more) {
        fields.extend(more);
    }
    object
}

/// The JSON of a success: `ok`, then the fields of `value`.
pub fn ok_with(value: &impl Serialize) -> Value {
    with(json!({"ok": true}), json!(value))
}

/// What clap has to say, on one line and without the usage.
pub fn cause_of(error: &clap::Error) -> String {
    let text = error.render().to_string();
    let cause = text.split("\nUsage:").next().and_then(|text| text.split("\nFor more").next()).unwrap_or_default();
    cause.trim_start_matches("error: ").split_whitespace().collect::<Vec<_>>().join(" ")
}
