//! The keeper of lastword's own browser: whom it admits, what it does between commands, and when it ends.

use std::fs;

use lastword_replica::Layout::*;
use lastword_replica::{Gate, Research, Script, Wire};
use lastword_tests::{ANSWER, Case, PROMPT, each, other_user, processes, rows, soon, until};

async fn keeper_and_browser_end(case: &Case) {
    let are_gone =
        || processes::keepers_of(case.home()).is_empty() && processes::browsers_under(case.home()).is_empty();
    until("the keeper and the browser to end", async || are_gone().then_some(())).await;
}

/// Waits for the answer to be stored, with no command that would wait for it.
async fn answer_is_stored(case: &Case, session: &str) {
    let answer = case.home().join("sessions").join(session).join("turn-1/answer.md");
    until("the stored answer", async || answer.exists().then_some(())).await;
}

#[tokio::test]
async fn another_user_cannot_reach_the_browser_unless_the_port_is_opened() {
    for (open_port, expected) in [("0", &[][..]), ("1", &["browser"])] {
        let case = Case::with_whole_browser(Gemini).await;
        let gate = case.hold_midway();
        let mut asking = case.start_with(&[("LASTWORD_OPEN_PORT", open_port)], &["ask", "--json", "--prompt", PROMPT]);
        asking.reaches(gate.reached()).await;
        assert_eq!(Vec::from_iter(other_user::reaches(&case)), expected, "with LASTWORD_OPEN_PORT={open_port}");
        gate.release();
        asking.finish().await.answers(ANSWER);

        let noted = fs::read_to_string(case.home().join("browser/endpoints.json")).expect("the browser's note");
        let noted: serde_json::Value = serde_json::from_str(&noted).expect("JSON");
        let status = case.run(&["browser", "status", "--json"]).await;
        assert!(noted[0]["secret"].as_str().is_none_or(|secret| !status.stdout.contains(secret)), "{status}");
    }
}

#[tokio::test]
async fn a_wait_outlives_the_keeper_and_a_keeper_does_not_outlive_its_folder() {
    let case = Case::with_whole_browser(Gemini).await;
    let gate = case.hold_midway();
    let session = case.send().await;
    let mut polling = case.start(&["poll", &session, "--json"]);
    polling.reaches(case.driver()).await;
    let first = processes::keepers_of(case.home());
    processes::signal("KILL", &first);
    polling.reaches(case.replica.loaded(2)).await;
    gate.release();
    polling.finish().await.answers(ANSWER);
    case.received(&[PROMPT]);
    let second = processes::keepers_of(case.home());
    assert!(first.len() == 1 && second.len() == 1 && first != second, "{first:?} and then {second:?}");

    fs::rename(case.home().join("browser"), case.home().join("deleted")).expect("the folder is moved away");
    keeper_and_browser_end(&case).await;
}

#[tokio::test]
async fn a_temporary_chats_answer_is_stored_with_no_command_waiting() {
    let case = Case::with_whole_browser(ChatGptShell).await;
    let gate = case.hold_midway();
    let session = case.start_prompt("send", PROMPT, &["--temporary"]).finish().await.exits(0).session();
    // A command that waits in another tab does not stand in for the keeper.
    let slow = Gate::new();
    case.replica.answer("Slow?", Script::says("Yes").hold(&slow).say("."));
    let mut other = case.start_prompt("ask", "Slow?", &[]);
    other.reaches(slow.reached()).await;
    case.poll(&session, &["--timeout", "1"]).await.is_polling();
    gate.release();
    answer_is_stored(&case, &session).await;
    slow.release();
    other.finish().await.answers("Yes.");
    case.run(&["browser", "stop", "--force"]).await.exits(0);
    keeper_and_browser_end(&case).await;
    // With no session named, only an answer that nobody has had is found.
    case.run(&["poll", "--json"]).await.answers(ANSWER);
    case.received(&[PROMPT, "Slow?"]);
}

#[tokio::test]
async fn a_research_is_started_and_stored_with_no_command_waiting() {
    let case = Case::with_whole_browser(Gemini).await;
    let finding = "Growers agree on two minutes, well below the boil. ".repeat(5);
    let planning = Gate::new();
    let script = Script::says("Here is").hold(&planning).say(" a plan.");
    case.replica.answer_by_default(script.research(Research::new("Steeping", &finding)));
    let session = case.start_prompt("send", PROMPT, &["--research", "deep"]).finish().await.exits(0).session();
    planning.release();
    answer_is_stored(&case, &session).await;
    assert!(case.poll(&session, &[]).await.answer().contains(finding.trim()));
    assert_eq!(case.pressed(), ["start"]);
}

#[tokio::test]
async fn an_unused_browser_is_closed_unless_a_turn_runs_or_a_temporary_chat_is_kept() {
    let case = Case::with_whole_browser(ChatGptShell).await;
    fs::write(case.home().join("config.toml"), "browser-idle = '2s'").expect("a config");
    let is_open = |profile: &str| !processes::browsers_under(&case.home().join("profiles").join(profile)).is_empty();
    let gate = Gate::new();
    case.replica.answer("Slow?", Script::says("Yes").hold(&gate).say("."));
    let running = case.start_prompt("send", "Slow?", &["--profile", "running"]).finish().await.exits(0).session();
    case.ask_with(&["--profile", "temporary", "--temporary"]).await.answers(ANSWER);
    // This one is used last, so the others have been unused for longer.
    case.ask_with(&["--profile", "unused"]).await.answers(ANSWER);
    until("the unused browser to close", async || (!is_open("unused")).then_some(())).await;
    assert!(is_open("running") && is_open("temporary"));

    gate.release();
    case.poll(&running, &["--profile", "running"]).await.answers("Yes.");
    case.run(&["sessions", "prune", "--older-than", "0", "--profile", "temporary"]).await.exits(0);
    keeper_and_browser_end(&case).await;
}

#[tokio::test]
async fn a_tab_is_heard_through_a_reload_and_freed_of_an_alert_between_commands() {
    each([rows("mid-answer", &[Gemini], ())], async |case, ()| {
        let gate = case.hold_midway();
        let session = case.send().await;
        let tab = case.tab().await;
        tab.evaluate("window.before = true").await;
        tab.reload().await;
        tab.until("!window.before && document.readyState === 'complete'").await;
        let heard = "Object.getOwnPropertySymbols(window).some((name) => name.description.startsWith('lastword'))";
        assert_eq!(tab.evaluate(heard).await, true);

        tab.evaluate("void setTimeout(() => { alert('Still there?'); window.answered = true; })").await;
        gate.release();
        soon("the answer's end", case.replica.ended(PROMPT)).await;
        case.run(&["doctor", "--session", &session]).await;
        assert_eq!(tab.evaluate("window.answered").await, true);
        case.poll(&session, &[]).await.answers(ANSWER);
    })
    .await;
}

#[tokio::test]
async fn a_workers_stream_that_ends_between_commands_has_been_heard() {
    let in_worker = |name| rows(name, &[ChatGptShell], ()).page(|page| page.wire = Wire::InWorker);
    each([in_worker("under a keeper"), in_worker("attached").attached()], async |case, ()| {
        let gate = case.hold_midway();
        let session = case.send().await;
        gate.release();
        soon("the answer's end", case.replica.ended(PROMPT)).await;
        case.poll(&session, &[]).await.answers(ANSWER).has("/proof/streamEnded", true);
    })
    .await;
}

#[tokio::test]
async fn a_turn_in_a_browser_with_an_open_port_is_collected_there() {
    let case = Case::with_whole_browser(ChatGptShell).await;
    let gate = case.hold_midway();
    let sending =
        case.start_with(&[("LASTWORD_OPEN_PORT", "1")], &["send", "--json", "--temporary", "--prompt", PROMPT]);
    let session = sending.finish().await.exits(0).session();
    gate.release();
    case.poll(&session, &[]).await.answers(ANSWER);
    assert_eq!(processes::keepers_of(case.home()), [0; 0]);
    case.run(&["browser", "stop"]).await.exits(0);
    case.ask().await.answers(ANSWER);
    assert_eq!(processes::keepers_of(case.home()).len(), 1);
}
