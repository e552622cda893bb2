//! `sites learn`.

use std::io::IsTerminal;
use std::time::Duration;

use lastword_base::{Code, Problem};
use lastword_core::report::Status;
use lastword_engine::{Request, Wait};
use lastword_providers::{Catalogue, Learned};
use lastword_terminal::{Output, advice, note};
use serde_json::json;

use crate::args::Learn;
use crate::setup::Setup;

const PROMPTS: [&str; 2] = [
    "Reply with a two-line Python code block, and then the area of a circle as a LaTeX display formula.",
    "Reply with one short sentence about tea.",
];

const CHECK: &str = "What is the capital of France?";
const CHECK_LIMIT: Duration = Duration::from_secs(120);

pub async fn run(setup: &Setup, Learn { name, url, yes }: Learn, output: Output) -> Result<u8, Problem> {
    let catalogue = setup.catalogue();
    let scratch = tempfile::tempdir().map_err(|error| Problem::new(Code::StoreIo, error.to_string()))?;
    catalogue.draft(&name, &url, scratch.path())?;
    note(&format!("this sends {} short test prompts to the chat at that address", PROMPTS.len() + 1));
    if !yes && !is_agreed()? {
        return Err(Problem::input("nothing was sent, since the test prompts were declined"));
    }
    let sample =
        setup.engine_in(scratch.path()).sample(&name, &PROMPTS).await.map_err(|problem| match problem.code {
            Code::SignedOut => problem.advising(format!(
                "run `lastword sites add {name} --url URL` and `lastword login {name}`, and then this command again"
            )),
            _ => problem.advising(format!("write the file by hand, from `lastword sites add {name} --url URL`")),
        })?;
    let Learned { file, unlearned } = catalogue.learn(&name, &url, &Catalogue::new(Some(scratch.path())), &sample)?;

    let request = Request { vendor: Some(name.clone()), prompt: CHECK.into(), ..Request::default() };
    let (engine, wait) = (setup.engine(), Wait { timeout: Some(CHECK_LIMIT), ..Wait::default() });
    let checked = engine.ask(&request, wait, &|_| {}).await;
    engine.mark_collected(&checked);
    let (ok, file) = (checked.status == Status::Complete, file.display().to_string());
    let result = json!({"ok": ok, "name": name, "file": file, "unlearned": unlearned, "check": checked});
    let code = output.either(&result, || {
        unlearned.iter().for_each(|what| note(&format!("not learned: {what}")));
        let why = checked.error.as_ref().map_or("it ran out of time", |error| &error.message);
        note(&advice(&match ok {
            true => format!("the check passed; next: `lastword ask --vendor {name} \"...\"`"),
            false => format!("the check failed: {why}; next: edit the file, and run `lastword doctor {name}`"),
        }));
        file.clone()
    });
    Ok(code.max(u8::from(!ok)))
}

fn is_agreed() -> Result<bool, Problem> {
    if !std::io::stdin().is_terminal() {
        return Err(Problem::input("nothing was sent, since nobody can be asked; add --yes to send the test prompts"));
    }
    note("go on? [y/N]");
    let mut answer = String::new();
    Ok(std::io::stdin().read_line(&mut answer).is_ok() && ["y", "yes"].contains(&&*answer.trim().to_lowercase()))
}
