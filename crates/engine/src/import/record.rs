//! Reads agbrowse's `web-ai-sessions.json`. A field of an unexpected type counts as absent, and costs no text.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use lastword_base::{Problem, decode};
use serde_json::Value;

const STORE_FILE: &str = "web-ai-sessions.json";
const MOST_BYTES: u64 = 256 << 20;

/// The store's path and its records. `source` is the file, or the folder that holds it.
pub(super) fn read(source: &Path) -> Result<(PathBuf, Vec<Value>), Problem> {
    let path = if source.is_dir() { source.join(STORE_FILE) } else { source.to_owned() };
    let refuse = |why: &str| Problem::input(format!("agbrowse's store `{}` {why}", path.display()));
    let text = decode::read_file(&path, "agbrowse's store", MOST_BYTES)?;
    if text.trim().is_empty() {
        return Err(refuse("is empty"));
    }
    let mut store: Value = serde_json::from_str(&without_lone_surrogates(text))
        .map_err(|error| refuse(&format!("is damaged: {error}")))?;
    if let Some(version) = store.get("version").filter(|version| version.as_f64() != Some(1.0)) {
        return Err(refuse(&format!("has the version {version}, and only 1 is known")));
    }
    match store.get_mut("sessions").map(Value::take) {
        Some(Value::Array(records)) => Ok((path, records)),
        _ => Err(refuse("has no list called `sessions`")),
    }
}

/// JavaScript writes half of a cut emoji as an escape, which no Rust string can hold.
fn without_lone_surrogates(mut json: String) -> String {
    let unit = |json: &str, at: usize| u16::from_str_radix(json.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let mut from = 0;
    while let Some(at) = json.as_bytes().iter().skip(from).position(|byte| *byte == b'\\').map(|at| from + at) {
        from = at + 2;
        match (unit(&json, at), unit(&json, at + 6)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => from = at + 12,
            (Some(0xD800..=0xDFFF), _) => json.replace_range(at..at + 6, "\\ufffd"),
            _ => {}
        }
    }
    json
}

#[derive(Clone, Copy)]
pub(super) struct Record<'a>(pub &'a Value);

impl<'a> Record<'a> {
    pub fn text(self, pointer: &str) -> Option<&'a str> {
        self.0.pointer(pointer)?.as_str().filter(|text| !text.trim().is_empty())
    }

    pub fn word(self, pointer: &str) -> Option<String> {
        self.text(pointer).map(|text| text.trim().to_lowercase())
    }

    pub fn time(self, pointer: &str) -> Option<Timestamp> {
        self.text(pointer)?.trim().parse().ok()
    }

    /// Whether the chat is known to have had more than this one prompt.
    pub fn has_other_turns(self) -> bool {
        let counts = ["/envelopeSummary/assistantCount", "/followUpCount"];
        counts.iter().filter_map(|count| self.0.pointer(count)).any(|count| !count.is_null() && *count != 0)
    }
}
