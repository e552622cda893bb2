//! ChatGPT's Work, asked for as a model.

use lastword_replica::Layout::*;
use lastword_replica::{Language, PickerQuirk, Site, ToolsFault, Work};
use lastword_tests::mcp::Client;
use lastword_tests::{ANSWER, Case, PROMPT, each, rows, until};
use serde_json::json;

use crate::web_ai::web_ai;

const OWN: Work = Work { power: 2, fast: false };

/// Waits until the account is as it was. The page tells the server a moment after it shows so.
async fn is_put_back(case: &Case, work_mode: bool) {
    let as_it_was =
        async || Some(case.replica.page(Site::ChatGpt)).filter(|it| (it.work_mode, it.work) == (work_mode, OWN));
    until("the account's own settings", as_it_was).await;
}

#[tokio::test]
async fn a_task_goes_at_its_power_and_speed_and_the_account_is_put_back() {
    let table = [
        rows("from Chat", &[ChatGptShell], false),
        rows("in Chinese", &[ChatGptClassic], false).page(|page| page.language = Language::Chinese),
        rows("from Work", &[ChatGptClassic], true).page(|page| page.work_mode = true),
    ];
    each(table, async |case, was_in_work| {
        case.write("notes.txt", "Sencha");
        let asked = case.ask_with(&["--model", "work-fast", "--effort", "4", "--file", "notes.txt"]).await;
        asked.answers(ANSWER).has("/model/observed", "work-fast 4");
        assert_eq!((case.latest().work, case.latest().files.len()), (Some(Work { power: 4, fast: true }), 1));
        is_put_back(case, was_in_work).await;

        case.follow_up(&asked.session(), "And black tea?").await.answers(ANSWER);
        assert_eq!(case.latest().work, Some(Work { power: 4, fast: true }));
        is_put_back(case, was_in_work).await;
        case.ask_with(&["--session", &asked.session(), "--model", "pro"]).await.fails_with("input.invalid");
        case.received(&[PROMPT, "And black tea?"]);
    })
    .await;
}

#[tokio::test]
async fn a_task_that_cannot_be_set_up_as_asked_is_not_sent() {
    let shell = |name, power, code| rows(name, &[ChatGptShell], (power, code));
    let table = [
        shell("a toggle that does nothing", "4", "provider.mode-unavailable")
            .page(|page| page.tools = Some(ToolsFault::IgnoresChoice)),
        shell("a slider that stays", "4", "provider.model-mismatch")
            .page(|page| page.picker = Some(PickerQuirk::IgnoresChoice)),
        shell("a power past the last", "7", "provider.model-mismatch"),
    ];
    each(table, async |case, (power, code)| {
        case.ask_with(&["--model", "work", "--effort", power]).await.fails_with(code).has("/sent", "no");
        case.received(&[]);
        is_put_back(case, false).await;
    })
    .await;
}

#[tokio::test]
async fn a_chat_stays_a_chat_after_a_task_was_killed_halfway() {
    each([rows("killed in Work", &[ChatGptShell], ())], async |case, ()| {
        // The upload keeps the sender at work after it has switched.
        case.write("notes.txt", "Sencha");
        let mut task = case.start_prompt("ask", "A task", &["--model", "work", "--effort", "6", "--file", "notes.txt"]);
        task.reaches(until("the switch", async || case.replica.page(Site::ChatGpt).work_mode.then_some(()))).await;
        task.signal("KILL");
        task.finish().await;

        let chat = case.ask().await;
        chat.answers(ANSWER);
        assert_eq!((&*case.latest().prompt, case.latest().work), (PROMPT, None));
        is_put_back(case, false).await;
        let refused = case.ask_with(&["--session", &chat.session(), "--model", "work"]).await;
        refused.fails_with("provider.mode-unavailable").has("/sent", "no");
    })
    .await;
}

#[tokio::test]
async fn web_ai_sends_a_task_with_no_envelope_and_polls_it() {
    each([rows("work send", &[ChatGptShell], ())], async |case, ()| {
        let gate = case.hold_midway();
        let sent = web_ai(case, "work send --prompt Survey --power 5").await;
        sent.exits(0).has("/status", "work-sent").has("/power", 5).has("/speed", "standard");
        sent.has("/model", "GPT-5.6 Sol").has("/effort", "Extra High").has("/taskId", case.latest().conversation);
        assert_eq!((&*case.latest().prompt, case.latest().work), ("Survey", Some(Work { power: 5, fast: false })));
        let poll = format!("poll --session {}", sent.session());
        web_ai(case, &format!("{poll} --timeout 0")).await.has("/status", "polling");
        gate.release();
        web_ai(case, &poll).await.exits(0).has("/answerText", ANSWER).has("/surface", "work");
        assert_eq!(case.replica.archived(), [""; 0]);
    })
    .await;
}

#[tokio::test]
async fn agbrowses_server_sends_a_task_and_waits_for_it() {
    each([rows("work_send", &[ChatGptShell], ())], async |case, ()| {
        let mut client = Client::of_agbrowse(case).await;
        let sent = client.call("work_send", json!({"prompt": PROMPT, "power": 3, "speed": "fast"})).await;
        assert_eq!(case.latest().work, Some(Work { power: 3, fast: true }));
        client.call("wait_response", json!({"sessionId": sent.text("sessionId")})).await.answers(ANSWER);
        client.close().await;
        is_put_back(case, false).await;
        case.received(&[PROMPT]);
    })
    .await;
}
