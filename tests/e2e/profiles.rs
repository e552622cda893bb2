//! `--profile` keeps accounts apart.

use std::fs;

use lastword_replica::Layout::*;
use lastword_tests::mcp::Client;
use lastword_tests::{ANSWER, Case, PROMPT, each, processes, rows};
use serde_json::json;

#[tokio::test]
async fn a_profile_has_its_own_browser_and_sessions_under_the_users_config_and_rules() {
    let case = Case::headless(Gemini).await;
    // The address is the default profile's, and no browser's.
    let address = case.replica.origin(case.site()).replace("gemini.localhost", "127.0.0.1");
    fs::write(case.home().join("config.toml"), format!("vendor = 'gemini'\nattach = '{address}'")).expect("a config");
    let gate = case.hold_midway();
    let sent = case.run(&["send", "--json", "--prompt", PROMPT, "--profile", "Work"]).await;
    let session = sent.has("/vendor", "gemini").exits(0).session();
    assert!(!processes::browsers_under(&case.home().join("profiles/work/browser")).is_empty());

    for other in ["default", "home"] {
        case.poll(&session, &["--profile", other]).await.fails_with("session.not-found");
        let follow_up =
            case.run(&["ask", "--json", "--session", &session, "--prompt", "And?", "--profile", other]).await;
        follow_up.fails_with("session.not-found");
        case.run(&["browser", "status", "--json", "--profile", other]).await.has("/running", false);
    }
    let running = case.run(&["poll", &session, "--timeout", "0", "--profile", "work"]).await;
    assert!(running.exits(3).stderr.contains(&format!("lastword --profile work poll {session}")), "{running}");
    gate.release();
    case.start_with(&[("LASTWORD_PROFILE", "work")], &["poll", "--json"]).finish().await.answers(ANSWER);

    for hostile in ["../outside", "/tmp", ""] {
        case.ask_with(&["--profile", hostile]).await.fails_with("input.invalid").mentions("/error/message", "profile");
    }
    case.received(&[PROMPT]);
    assert!(!case.home().join("sessions").exists());
}

#[tokio::test]
async fn every_front_end_names_the_profile_in_the_commands_that_it_suggests() {
    each([rows("a guest", &[ChatGptShell], ()).page(|page| page.signed_out = true).attached()], async |case, ()| {
        let mut client = Client::stdio(case, &["--profile", "work"]).await;
        let session = client.call("submit_prompt", json!({"prompt": PROMPT, "timeout": 0})).await.text("sessionId");
        let mut said = vec![
            ("an MCP wait".to_owned(), client.outcome(&session).await.value.to_string()),
            ("the MCP doctor".to_owned(), client.call("doctor", json!({})).await.value.to_string()),
        ];
        client.close().await;

        case.write("prompts.txt", PROMPT);
        let lines = [
            "poll ID",
            "poll ID --json",
            "watch ID --json",
            "sessions show ID --json",
            "doctor --json",
            "ask --prompt Hi --vendor chatgpt,chatgpt:pro",
            "ask --prompt Hi --vendor chatgpt,chatgpt:pro --json",
            "batch prompts.txt --output-dir answers --json",
            "web-ai poll --session ID",
            "web-ai sessions doctor ID",
            "web-ai status --json",
        ];
        for line in lines {
            let words = format!("--profile work {}", line.replace("ID", &session));
            let output = case.run(&words.split(' ').collect::<Vec<_>>()).await;
            said.push((line.to_owned(), output.stdout + &output.stderr));
        }
        said.retain(|(_, text)| text.contains("`lastword login") || !text.contains("`lastword --profile work login"));
        assert_eq!(said, []);
    })
    .await;
}
