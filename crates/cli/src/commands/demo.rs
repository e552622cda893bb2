//! `demo`: the real engine and a real browser, pointed at the replica by ordinary configuration.

use std::path::Path;

use lastword_base::{Code, Problem, private_dir};
use lastword_core::judge::Proof;
use lastword_core::report::Report;
use lastword_core::warning::Warning;
use lastword_engine::{Engine, Request, Wait};
use lastword_replica::{Replica, Script, Site};
use lastword_terminal::{Output, line, note, told_to_end};
use serde_json::json;

use super::turn::with_progress;
use crate::args::{Demo, Global};
use crate::setup::Setup;

const LOOPBACK_ONLY: &str = "--host-resolver-rules=MAP *.localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1";

const SCRIPTED: &str = "it came from an offline imitation of the site, and no model was asked";

pub async fn run(demo: Demo, global: &Global, output: Output) -> Result<u8, Problem> {
    let failed = |error: std::io::Error| Problem::new(Code::StoreIo, format!("the demo cannot start: {error}"));
    let home = tempfile::Builder::new().prefix("lastword-demo-").tempdir().map_err(failed)?;
    let replica = Replica::start().await.map_err(failed)?;
    replica.answer_by_default(Script::hard_case());
    point_at(&replica, home.path()).map_err(failed)?;

    let has_screen = ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|name| std::env::var_os(name).is_some());
    let headless = global.headless || (cfg!(target_os = "linux") && !has_screen);
    let mut setup = Setup::new(Some(home.path().to_owned()), &Global { headless, ..Global::default() })?;
    setup.browser.browser_args.extend([LOOPBACK_ONLY, "--no-proxy-server"].map(str::to_owned));
    let engine = setup.engine();
    let code = if demo.serve { serve(&setup, &replica, output).await } else { ask(&engine, demo, output).await };
    // The profile is about to be deleted, whether or not this works.
    let _ = engine.stop_browser(true).await;
    Ok(code)
}

fn point_at(replica: &Replica, home: &Path) -> std::io::Result<()> {
    let rules = home.join("rules");
    private_dir(&rules)?;
    Site::ALL.into_iter().try_for_each(|site| {
        let patch = json!({"urls": {"origins": [replica.origin(site)]}});
        std::fs::write(rules.join(format!("{}.json", site.name())), patch.to_string())
    })
}

async fn ask(engine: &Engine, demo: Demo, output: Output) -> u8 {
    note("The page will write a preamble, pause, and show its Copy button too early. lastword waits for the proof.");
    let prompt = demo.prompt.unwrap_or_else(|| "When is an answer really finished?".to_owned());
    let request = Request { vendor: demo.vendor, prompt, ..Request::default() };
    let mut ended = with_progress(engine, None, async |show| engine.ask(&request, Wait::default(), show).await).await;
    if ended.interrupted {
        return ended.close(engine, 1, false);
    }
    if output.json {
        ended.report.warnings.push(Warning::ScriptedAnswer(SCRIPTED.to_string()));
    }
    let code = ended.print(engine, output);
    if let (false, Report { proof: Some(proof), response_stable_ms: Some(stable), .. }) = (output.json, &ended.report) {
        let stream = if proof.stream_ended { "delivered its true end" } else { "not seen to end" };
        let (Proof { turn_id, layout, sha256, .. }, marks) = (proof, proof.done_marks.join(", "));
        line(&format!(
            "\n---\nProof\n  turn        {turn_id} ({layout} layout)\n  done marks  {marks}\n  stream      {stream}\n  \
             unchanged   {stable} ms\n  sha256      {sha256}\n\nThis answer is scripted: {SCRIPTED}."
        ));
    }
    code
}

async fn serve(setup: &Setup, replica: &Replica, output: Output) -> u8 {
    let mut variables = vec![
        ("LASTWORD_HOME", setup.home.display().to_string()),
        ("LASTWORD_BROWSER_ARGS", json!(setup.browser.browser_args).to_string()),
    ];
    variables.extend(setup.browser.headless.then(|| ("LASTWORD_HEADLESS", "1".to_owned())));
    let environment: serde_json::Value = variables.iter().cloned().collect();
    let origins: serde_json::Value = Site::ALL.into_iter().map(|site| (site.name(), replica.origin(site))).collect();
    note(
        "The imitation is up until Ctrl-C, and its answers are scripted. In another shell, set this and run any command:",
    );
    let assign = |(name, value): &(&str, String)| {
        if cfg!(windows) {
            format!("$env:{name} = '{}'", value.replace('\'', "''"))
        } else {
            format!("export {name}='{}'", value.replace('\'', r"'\''"))
        }
    };
    let value = json!({"ok": true, "env": environment, "origins": origins});
    line(&if output.json { value.to_string() } else { variables.iter().map(assign).collect::<Vec<_>>().join("\n") });
    told_to_end().await;
    0
}
