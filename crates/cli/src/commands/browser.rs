//! `login`, `browser status` and `browser stop`.

use lastword_core::{Engine, Problem, Report};
use serde_json::json;

use crate::args::{Browser, Login};
use crate::output::{Output, note};

pub async fn login(engine: &Engine, login: Login, output: Output) -> Result<u8, Problem> {
    let vendor = engine.vendor(login.site.or(login.vendor).as_deref())?;
    let entered = async {
        note(&format!("Sign in to {vendor} in the browser window. Then close that window, or press Enter here."));
        let line = tokio::task::spawn_blocking(|| std::io::stdin().read_line(&mut String::new())).await;
        // With no keyboard, only closing the window ends the wait.
        if !matches!(line, Ok(Ok(1..))) {
            std::future::pending::<()>().await;
        }
    };
    Ok(match engine.login(&vendor, Box::pin(entered)).await {
        Ok(()) => {
            output
                .either(&json!({"ok": true, "vendor": vendor, "signedIn": true}), || format!("signed in to {vendor}"))
                .code
        }
        Err(problem) => output.report(&Report::on(&vendor, problem)).code,
    })
}

pub async fn run(engine: &Engine, command: Browser, output: Output) -> Result<u8, Problem> {
    let printed = match command {
        Browser::Status => {
            let status = engine.browser_status().await;
            let mut value = json!(status);
            value["ok"] = json!(true);
            output.either(&value, || {
                let at = status.address.iter().map(|address| format!(" at {address}")).collect::<String>();
                let profile = status.profile.iter().map(|profile| format!("\nprofile: {profile}")).collect::<String>();
                match &status.version {
                    Some(version) => format!("running{at}: {version}, {} tab(s){profile}", status.tabs),
                    None => format!("not running{at}{profile}"),
                }
            })
        }
        Browser::Stop { force } => {
            let stopped = engine.stop_browser(force).await?;
            output.either(&json!({"ok": true, "stopped": stopped}), || {
                if stopped { "stopped" } else { "not running" }.to_owned()
            })
        }
    };
    Ok(printed.code)
}
