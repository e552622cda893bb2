//! `demo`: the real engine and a real browser, pointed at the replica by ordinary configuration.

use std::path::Path;

use lastword_base::{Code, Problem, private_dir};
use lastword_core::report::Report;
use lastword_engine::{Engine, Request, Wait};
use lastword_replica::{Replica, Script, Site};
use serde_json::json;

use super::turn::with_progress;
use crate::args::{Demo, Global};
use crate::output::{Output, line, note};
use crate::setup::Setup;
use crate::signal::told_to_end;

const LOOPBACK_ONLY: &str = "--host-resolver-rules=MAP *.localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1";

const SCRIPTED: &str = "scripted-answer: it came from an offline imitation of the site, and no model was asked";

pub async fn run(demo: Demo, global: &Global, output: Output) -> Result<u8, Problem> {
    let failed = |error: std::io::Error| Problem::new(Code::StoreIo, format!("the demo cannot start: {error}"));
    let home = tempfile::Builder::new().prefix("lastword-demo-").tempdir().map_err(failed)?;
    let replica = Replica::start().await.map_err(failed)?;
    replica.answer_by_default(Script::hard_case());
    point_at(&replica, home.path()).map_err(failed)?;

    let no_screen =
        cfg!(target_os = "linux") && ["DISPLAY", "WAYLAND_DISPLAY"].iter().all(|name| std::env::var_os(name).is_none());
    let global = Global {
        attach: None,
        webdriver: None,
        profile: None,
        headless: global.headless || no_screen,
        ..global.clone()
    };
    let mut setup = Setup::in_home(home.path().to_owned(), &global)?;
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
    let mut ended =
        with_progress(engine, None, async |events| engine.ask(&request, Wait::default(), events).await).await;
    if ended.interrupted {
        return ended.close(engine, 1, false);
    }
    if output.json {
        ended.report.warnings.push(SCRIPTED.to_owned());
    }
    let code = ended.print(engine, output);
    if let (false, Report { proof: Some(proof), response_stable_ms: Some(stable), .. }) = (output.json, &ended.report) {
        let stream = if proof.stream_ended { "delivered its true end" } else { "not seen to end" };
        line(&format!(
            "\n---\nProof\n  turn        {} ({} layout)\n  done marks  {}\n  stream      {stream}\n  unchanged   {stable} ms\n  sha256      {}\n\n\
             This answer is scripted: it came from an offline imitation of the site, and no model was asked.",
            proof.turn_id,
            proof.layout,
            proof.done_marks.join(", "),
            proof.sha256,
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
    if output.json {
        crate::output::json_line(&value)
    } else {
        line(&variables.iter().map(assign).collect::<Vec<_>>().join("\n"))
    };
    told_to_end().await;
    0
}
