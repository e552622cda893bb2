//! `limits`.

use lastword_base::Problem;
use lastword_engine::{Engine, Usage};
use lastword_terminal::Output;
use serde_json::json;

pub fn run(engine: &Engine, resume: Option<&str>, output: Output) -> Result<u8, Problem> {
    resume.map(|vendor| engine.resume(vendor)).transpose()?;
    let usage = engine.usage();
    let text = || usage.iter().map(lines).collect::<Vec<_>>().join("\n");
    Ok(output.either(&json!({"ok": true, "vendors": usage}), text))
}

fn lines(Usage { vendor, chats_at_once, send_gap_seconds, running, queued, pauses }: &Usage) -> String {
    let details = [("running: ", running), ("queued: ", queued), ("", pauses)];
    let details = details.iter().flat_map(|(label, items)| items.iter().map(move |item| format!("\n  {label}{item}")));
    let (count, details) = (running.len(), details.collect::<String>());
    format!("{vendor}: {count} of {chats_at_once} chats running, sends {send_gap_seconds} s apart{details}")
}
