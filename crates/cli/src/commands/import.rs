//! `sessions import`.

use lastword_base::Problem;
use lastword_engine::Engine;

use crate::args::Import;
use crate::output::{Output, note, ok_with};
use crate::setup::path_from;

pub async fn run(engine: &Engine, Import { path }: &Import, output: Output) -> Result<u8, Problem> {
    let usual = || path_from("BROWSER_AGENT_HOME").or_else(|| Some(dirs::home_dir()?.join(".browser-agent")));
    let source = path.clone().or_else(usual).ok_or_else(|| Problem::input("name agbrowse's home folder"))?;
    let import = engine.import(&source).await?;
    let printed = output.either(&ok_with(&import), || {
        import.warnings.iter().for_each(|warning| note(&format!("warning: {warning}")));
        import.skipped.iter().for_each(|why| note(&format!("skipped {why}")));
        let [new, known, skipped] = [&import.imported, &import.unchanged, &import.skipped].map(Vec::len);
        if new > 0 {
            note("their answers are not proven until you poll them");
        }
        format!("imported {new} session(s) from {}; {known} here already, {skipped} skipped", import.source.display())
    });
    Ok(printed.code)
}
