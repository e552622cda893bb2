//! `login`, `models`, `browser status` and `browser stop`.

use lastword_base::Problem;
use lastword_core::report::Report;
use lastword_engine::Engine;
use serde_json::json;

use crate::args::{Browser, Vendor};
use crate::output::{Output, note, ok_with};

pub async fn login(engine: &Engine, vendor: &Vendor, output: Output) -> Result<u8, Problem> {
    let vendor = engine.vendor(vendor.named())?;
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

pub async fn models(engine: &Engine, vendor: &Vendor, output: Output) -> Result<u8, Problem> {
    let vendor = engine.vendor(vendor.named())?;
    let offer = match engine.models(Some(&vendor)).await {
        Ok(offer) => offer,
        Err(problem) => return Ok(output.report(&Report::on(&vendor, problem)).code),
    };
    let value = json!({"ok": true, "vendor": vendor, "models": offer.models, "efforts": offer.efforts});
    let printed = output.either(&value, || {
        let mut lines = Vec::new();
        for (flag, choices) in [("--model", &offer.models), ("--effort", &offer.efforts)] {
            lines.extend((!choices.is_empty()).then(|| flag.to_owned()));
            lines.extend(choices.iter().map(|choice| {
                let (mark, closed) =
                    (if choice.selected { '*' } else { ' ' }, if choice.available { "" } else { " (unavailable)" });
                format!("  {mark} {}{closed}", choice.label)
            }));
        }
        lines.join("\n")
    });
    Ok(printed.code)
}

pub async fn run(engine: &Engine, command: Browser, output: Output) -> Result<u8, Problem> {
    let printed = match command {
        Browser::Status => {
            let status = engine.browser_status().await;
            output.either(&ok_with(&status), || {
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
