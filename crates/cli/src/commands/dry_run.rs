//! `--dry-run`: the prompt on stdout, and what goes with it on stderr.

use lastword_base::Problem;
use lastword_core::report::Report;
use lastword_engine::{DryRun, Engine, Request};
use lastword_terminal::{Output, advised, note, ok_with, warn, with};
use serde_json::json;

use crate::report::explain;

pub async fn run(engine: &Engine, request: &Request, output: Output) -> Result<u8, Problem> {
    let run = engine.dry_run(request).await?;
    Ok(output.either(&ok_with(&run), || describe(run)))
}

pub async fn of_panel(engine: &Engine, members: &[(String, Request)], output: Output) -> u8 {
    let (mut runs, mut code, mut prompt) = (Vec::new(), 0, String::new());
    for (label, request) in members {
        let run = engine.dry_run(request).await.map_err(Report::from);
        runs.push(with(run.as_ref().map_or_else(advised, ok_with), json!({"label": label})));
        code = run.as_ref().err().map_or(code, Report::exit_code);
        match run {
            _ if output.json => {}
            Ok(run) => prompt = describe(run),
            Err(refusal) => explain(&refusal, &|line| note(&format!("{label}: {line}"))),
        }
    }
    output.either(&json!({"ok": code == 0, "panel": runs}), || prompt).max(code)
}

/// Prints all but the prompt, and returns that.
fn describe(run: DryRun) -> String {
    note(&format!("dry run: nothing is sent to {} ({})", run.vendor, run.url));
    run.model.iter().for_each(|model| note(&format!("model: {model}")));
    run.effort.iter().for_each(|effort| note(&format!("effort: {effort}")));
    run.files.iter().for_each(|file| note(&format!("{}: {} ({} bytes)", file.via, file.path, file.size_bytes)));
    run.excluded.iter().for_each(|left| note(&format!("left out: {} ({})", left.path, left.reason.as_str())));
    warn(&run.warnings);
    if run.estimated_tokens > 0 {
        note(&format!("context: about {} tokens", run.estimated_tokens));
    }
    run.prompt
}
