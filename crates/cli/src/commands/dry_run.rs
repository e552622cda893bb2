//! `--dry-run`: the prompt on stdout, and what goes with it on stderr.

use std::fmt::Write;

use lastword_base::Problem;
use lastword_engine::{DryRun, Engine, Request};

use crate::output::{Output, note, ok_with};

pub async fn run(engine: &Engine, request: &Request, output: Output) -> Result<u8, Problem> {
    let run = engine.dry_run(request).await?;
    let printed = output.either(&ok_with(&run), || {
        note(&describe(&run));
        run.prompt.clone()
    });
    Ok(printed.code)
}

pub fn describe(run: &DryRun) -> String {
    let mut text = format!("dry run: nothing is sent to {} ({})", run.vendor, run.url);
    for (name, value) in [("model", &run.model), ("effort", &run.effort)] {
        text.extend(value.iter().map(|value| format!("\n{name}: {value}")));
    }
    for file in &run.files {
        let _ = write!(text, "\n{}: {} ({} bytes)", file.via, file.path, file.size_bytes);
    }
    for left in &run.excluded {
        let _ = write!(text, "\nleft out: {} ({})", left.path, left.reason.as_str());
    }
    text.extend(run.warnings.iter().map(|warning| format!("\nwarning: {warning}")));
    text.extend((run.estimated_tokens > 0).then(|| format!("\ncontext: about {} tokens", run.estimated_tokens)));
    text
}
