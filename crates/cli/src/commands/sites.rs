//! `sites list`, `sites add` and `sites learn`.

use lastword_base::Problem;
use lastword_providers::Listed;
use lastword_terminal::{Output, advice, note, warn};
use serde_json::json;

use crate::args::Sites;
use crate::setup::Setup;

pub async fn run(setup: &Setup, command: Sites, output: Output) -> Result<u8, Problem> {
    let catalogue = setup.catalogue();
    Ok(match command {
        Sites::Learn(learn) => super::learn::run(setup, learn, output).await?,
        Sites::List => {
            let (sites, warnings) = (catalogue.list(), catalogue.unread_files());
            output.either(&json!({"ok": true, "sites": sites, "warnings": warnings}), || {
                warn(&warnings);
                table(&sites)
            })
        }
        Sites::Add { name, like, url } => {
            let path = catalogue.add(&name, like.as_deref(), &url)?.display().to_string();
            output.either(&json!({"ok": true, "name": name, "file": path}), || {
                note(&advice(&format!(
                    "next: edit this file where the page differs, and run `lastword doctor {name}`"
                )));
                path.clone()
            })
        }
    })
}

fn table(sites: &[Listed]) -> String {
    let widest = |text: fn(&Listed) -> &str| sites.iter().map(|site| text(site).len()).max().unwrap_or(0);
    let (names, urls) = (widest(|site| &site.name), widest(|site| site.url.as_deref().unwrap_or_default()));
    let line = |Listed { name, in_all, url, file, extends, error, .. }: &Listed| {
        if let Some(error) = error {
            return format!("{name:names$}  broken: {error}");
        }
        let notes = [
            Some(file.clone().unwrap_or_else(|| "built in".to_owned())),
            extends.as_ref().map(|base| format!("extends {base}")),
            in_all.then(|| "part of all".to_owned()),
        ];
        let notes: Vec<String> = notes.into_iter().flatten().collect();
        format!("{name:names$}  {:urls$}  {}", url.as_deref().unwrap_or_default(), notes.join(", "))
    };
    sites.iter().map(line).collect::<Vec<_>>().join("\n")
}
