//! `inspect` and `capture`.

use std::path::Path;

use lastword_base::{Code, Destination, Problem};
use lastword_core::report::Report;
use lastword_engine::{BugReport, Engine, Subject};
use lastword_providers::{Catalogue, State, read_recording, read_saved};
use lastword_terminal::{Output, note, ok_with, warn};
use serde_json::json;

use crate::args::{Capture, Inspect};

fn inspect_stream(catalogue: &Catalogue, file: &Path, vendor: &str, output: Output) -> Result<u8, Problem> {
    let recording = catalogue.inspect_stream(&read_recording(file)?, vendor)?;
    let value = ok_with(&recording);
    Ok(output.either(&value, || {
        let why = recording.problem.iter().map(|problem| format!(" ({problem})")).collect::<String>();
        note(&format!("end: {}{why}", value["end"].as_str().unwrap_or_default()));
        recording.events.iter().for_each(|(rule, count)| note(&format!("the rule {rule} fits {count} event(s)")));
        warn(&recording.warnings);
        recording.text.clone()
    }))
}

pub fn inspect(catalogue: &Catalogue, inspect: &Inspect, output: Output) -> Result<u8, Problem> {
    let Inspect { file, vendor, turn, stream } = inspect;
    if let (true, Some(vendor)) = (stream, vendor) {
        return inspect_stream(catalogue, file, vendor, output);
    }
    let text = read_saved(file)?;
    if let Some(report) = BugReport::parse(&text) {
        return Ok(super::explain::replay(catalogue, &report?, output));
    }
    let inspection = catalogue.inspect(&text, vendor.as_deref(), *turn)?;
    let unknown = inspection.problem.clone().filter(|problem| problem.code == Code::UnknownLayout).map(Report::from);
    let mut value = ok_with(&inspection);
    if let Some(mut error) = unknown.and_then(|report| report.error) {
        error.retry_hint =
            "if this is a piece of an answer, name its site with --vendor, and for a recorded stream add --stream; otherwise the site may have changed".into();
        (value["ok"], value["error"]) = (json!(false), json!(error));
    }
    let code = output.either(&value, || {
        if inspection.state != State::Finished {
            let why = inspection.problem.iter().map(|problem| format!(" ({problem})")).collect::<String>();
            note(&format!("state: {}{why}", value["state"].as_str().unwrap_or_default()));
        }
        value["error"]["retryHint"].as_str().into_iter().for_each(|hint| note(&format!("next: {hint}")));
        warn(&inspection.warnings);
        inspection.markdown.clone()
    });
    Ok(code.max(u8::from(value["ok"] == false)))
}

pub async fn capture(engine: &Engine, capture: &Capture, output: Output) -> Result<u8, Problem> {
    let destination = capture.output.as_deref().map(Destination::check).transpose()?;
    let (session, vendor) = (capture.target.session().map(str::to_owned), capture.target.vendor.clone());
    let html = engine.capture(&Subject { session, vendor, url: capture.url.clone() }, capture.redact).await?;
    if !capture.redact {
        note("The capture holds the chat's words; --redact masks them. Read it before you share it.");
    }
    let Some(destination) = destination else {
        return Ok(output.either(&json!({"ok": true, "html": html}), || html.clone()));
    };
    destination.write(html.as_bytes())?;
    let path = destination.path().display().to_string();
    Ok(output.either(&json!({"ok": true, "path": path}), || path.clone()))
}
