//! `sessions import`. agbrowse's store is only read.

mod record;

use std::path::PathBuf;

use lastword_base::Problem;
use lastword_engine::Engine;
use lastword_terminal::values::path_from;
use lastword_terminal::{Output, note, warn, with};
use serde_json::json;

#[derive(clap::Args)]
pub struct Import {
    /// agbrowse's home folder, or its web-ai-sessions.json [default: BROWSER_AGENT_HOME, or else ~/.browser-agent]
    path: Option<PathBuf>,
}

impl Import {
    pub async fn run(self, engine: &Engine, output: Output) -> Result<u8, Problem> {
        let usual = || path_from("BROWSER_AGENT_HOME").or_else(|| Some(dirs::home_dir()?.join(".browser-agent")));
        let source = self.path.or_else(usual).ok_or_else(|| Problem::input("name agbrowse's home folder"))?;
        let ((source, records), vendors) = (record::read(&source)?, engine.vendors().known);
        let sessions: Vec<_> = records.iter().map(|record| record::convert(record, &vendors)).collect();
        let import = engine.import(&sessions).await?;
        Ok(output.either(&with(json!({"ok": true, "source": source.to_string_lossy()}), json!(import)), || {
            warn(&import.warnings);
            import.skipped.iter().for_each(|why| note(&format!("skipped {why}")));
            let [new, known, skipped] = [&import.imported, &import.unchanged, &import.skipped].map(Vec::len);
            if new > 0 {
                note("their answers are not proven until you poll them");
            }
            format!("imported {new} session(s) from {}; {known} here already, {skipped} skipped", source.display())
        }))
    }
}
