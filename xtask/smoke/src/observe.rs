//! The commands of a smoke run, in order. Nothing is judged here.

use anyhow::{Context, Result, bail};
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::evidence::{Evidence, shows_stop};
use crate::private;
use crate::runner::{ITEMS, LAST_LINE, Reply, Runner};

pub async fn follow(runner: &Runner, vendor: &str, model: Option<&str>) -> Result<Evidence> {
    let (began, (_, version)) = (Timestamp::now(), runner.run(&["--version"]).await?);
    let prompt = format!(
        "Write a numbered list of {ITEMS} facts about tea, each of about thirty words. Answer in the chat itself, use \
         no tools, and do not shorten the list. After it write one last line that says only: {LAST_LINE}"
    );
    let mut send = vec!["send", "--vendor", vendor, "--prompt", &prompt];
    send.extend(model.into_iter().flat_map(|model| ["--model", model]));
    let sent = succeeded("send", runner.json(&send).await?)?;
    let session = sent["sessionId"].as_str().context("`lastword send` gave no session")?;

    eprintln!("session {session}: waiting for words and Stop");
    let poll = async || runner.json(&["poll", session, "--timeout", "1"]).await;
    // On a real site Stop can be gone for a while after a preamble. The replica would wait for us for ever.
    let before = loop {
        let polled = poll().await?;
        let is_running = polled.last()["status"] == "polling";
        if is_running && polled.last()["partialText"].as_str().is_none_or(str::is_empty) {
            continue;
        }
        let page = snapshot(runner, session, vendor).await?;
        if !is_running || shows_stop(&page) || !runner.is_live() {
            break page;
        }
    };

    eprintln!("polling and watching");
    let (poll, watch) = (poll().await?, runner.json(&["watch", session, "--timeout", "1"]).await?);
    let after = snapshot(runner, session, vendor).await?;

    eprintln!("waiting for the end");
    runner.let_finish();
    let last = runner.json(&["poll", session]).await?;
    if let Some(message) = last.last()["error"]["message"].as_str() {
        eprintln!("the last poll failed: {message}");
    }
    let (live, vendor, version) = (runner.is_live(), vendor.to_owned(), version.trim().to_owned());
    Ok(Evidence { live, vendor, version, began, before, poll, watch, after, last })
}

fn succeeded(command: &str, reply: Reply) -> Result<Value> {
    let [message, hint] = ["message", "retryHint"].map(|key| reply.last()["error"][key].as_str().unwrap_or("unknown"));
    if reply.exit != Some(0) {
        bail!("`lastword {command}` failed: {message}\nnext: {hint}");
    }
    Ok(reply.last().clone())
}

/// The page without its words, and what the rules make of exactly that.
async fn snapshot(runner: &Runner, session: &str, vendor: &str) -> Result<Value> {
    let captured = succeeded("capture", runner.json(&["capture", session, "--redact"]).await?)?;
    let html = private::without_ids(captured["html"].as_str().unwrap_or_default());
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("page.html");
    std::fs::write(&file, &html)?;
    let read = runner.json(&["inspect", &file.to_string_lossy(), "--vendor", vendor]).await?;
    let read = read.last();
    Ok(json!({"layout": read["layout"], "state": read["state"], "signals": read["signals"], "html": html}))
}
