//! Results on stdout and messages on stderr. A closed pipe is no reason to panic.

use std::borrow::Cow;
use std::io::{IsTerminal, Write};

use lastword_core::report::{Report, Sent, Status};
use serde::Serialize;
use serde_json::{Value, json};

use crate::profile::{advice, advised, command};

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

pub struct Printed {
    pub code: u8,
    /// All of it reached stdout.
    pub delivered: bool,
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

pub fn note(text: &str) {
    let _ = writeln!(std::io::stderr(), "{}", inert(text));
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

impl Output {
    /// Prints `value` if JSON was asked for, and otherwise `text`.
    pub fn either(self, value: &impl Serialize, text: impl FnOnce() -> String) -> Printed {
        let text = if self.json { serde_json::to_string_pretty(value).unwrap_or_default() } else { text() };
        let delivered = text.is_empty() || line(&text);
        Printed { code: u8::from(!delivered), delivered }
    }

    /// Without JSON, stdout gets the proven answer or the id of a send, and nothing else.
    pub fn report(self, report: &Report) -> Printed {
        let printed = self.either(&advised(report), || {
            explain(report, &note);
            let id = report.session_id.clone().filter(|_| report.status == Status::Sent);
            report.answer_text.clone().or(id).unwrap_or_default()
        });
        if let Some(id) = report.session_id.as_ref().filter(|_| !printed.delivered) {
            let poll = command(&format!("poll {id}"));
            note(&format!("lastword: stdout could not be written; `{poll}` prints the result again"));
        }
        Printed { code: report.exit_code().max(printed.code), ..printed }
    }
}

/// Tells a person what a result that is not an answer means.
pub fn explain(report: &Report, note: &dyn Fn(&str)) {
    let routine = ["recovery-deferred-", "response-recovered-", "watcher-"];
    for warning in report.warnings.iter().filter(|warning| !routine.iter().any(|start| warning.starts_with(start))) {
        note(&format!("warning: {warning}"));
    }
    report.excluded.iter().for_each(|file| note(&format!("left out: {file}")));
    let saved = report.files.iter().map(|file| &file.path).chain(&report.outputs);
    saved.for_each(|path| note(&format!("saved: {path}")));
    if let Some(archive) = report.archive.as_ref().filter(|archive| archive.reason != "archive-disabled") {
        note(&format!("{} ({})", if archive.archived { "archived" } else { "not archived" }, archive.reason));
    }
    if let Some(error) = &report.error {
        note(&format!("{}: {} [{}]", report.status, advice(&error.message), error.error_code.as_str()));
        if let Some(at) = error.reset_at {
            note(&format!("resets: {}", at.to_zoned(jiff::tz::TimeZone::system()).strftime("%a %d %b %H:%M %Z")));
        }
        if report.turn.is_some() {
            note(match report.sent {
                Sent::Yes => "sent: yes",
                Sent::No => "sent: no",
                Sent::Unknown => "sent: unknown, so do not send it again yet",
            });
        }
        error.capture.iter().for_each(|path| note(&format!("redacted capture: {path}")));
        note(&format!("next: {}", advice(&error.retry_hint)));
    } else if let (Some(phase), Some(id)) = (report.phase, &report.session_id) {
        note(&format!("still running ({phase}); collect the answer with: {}", command(&format!("poll {id}"))));
    }
}
