//! `--webdriver`, with a plain chromedriver as the remote end. `grid.rs` has a real Grid.

use std::fs;
use std::path::Path;

use lastword_replica::Layout::*;
use lastword_replica::{Gate, Research, Script, Upload};
use lastword_tests::webdriver::{Server, free_port};
use lastword_tests::{ANSWER, Case, PROMPT, each, processes, rows, until};
use serde_json::Value;

const PASSWORD: &str = "hunter2";

fn holds_password(path: &Path) -> bool {
    match fs::read_dir(path) {
        Ok(entries) => entries.flatten().any(|entry| holds_password(&entry.path())),
        Err(_) => String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).contains(PASSWORD),
    }
}

fn stored_turn(case: &Case, session: &str) -> Value {
    let record = fs::read(case.home().join("sessions").join(session).join("session.json")).expect("its record");
    serde_json::from_slice::<Value>(&record).expect("JSON")["turns"][0].take()
}

#[tokio::test]
async fn a_turn_outlives_its_process_and_its_machine_and_files_travel_both_ways() {
    let (case, node) = (Case::headless(ChatGptShell).await, Server::chromedriver().await);
    let url = node.url().replace("://", &format!("://ann:{PASSWORD}@"));
    let (gate, made) = (Gate::new(), (0..=255).cycle().take(3_500_000).collect::<Vec<u8>>());
    case.replica.answer(PROMPT, Script::says(ANSWER).file("pots.zip", &made).hold(&gate));
    let upload = Upload { name: "thé 緑茶.txt".to_owned(), bytes: b"Steep.\r\n".to_vec() };
    case.write(&upload.name, &upload.bytes);

    let flags = ["--webdriver", &url, "--file", &upload.name, "--idempotency-key", "tea"];
    let mut asking = case.start_prompt("ask", PROMPT, &flags);
    asking.reaches(gate.reached()).await;
    asking.signal("KILL");
    asking.finish().await;
    assert!(case.latest().files == [upload.clone()], "the file differs");
    let mut in_folders =
        fs::read_dir(node.folder()).expect("its folder").flatten().flat_map(|it| fs::read_dir(it.path()));
    let copied = in_folders.any(|inner| inner.flatten().any(|it| it.path().join(&upload.name).exists()));
    assert!(copied, "the file did not go through the driver");

    let session = case.start_prompt("send", PROMPT, &flags).finish().await.has("/status", "sent").session();
    assert_eq!((node.sessions().await.len(), case.replica.page_loads()), (1, 1));
    assert!(!holds_password(case.home()));
    gate.release();
    // The tab is found where it is, with or without the flag.
    let polled = case.poll(&session, &[]).await;
    assert!(polled.answer().starts_with(ANSWER), "{polled}");
    let saved = polled.has("/files/0/name", "pots.zip").json()["files"][0]["path"].as_str().map(fs::read);
    assert!(saved.is_some_and(|saved| saved.is_ok_and(|saved| saved == made)), "the download differs\n{polled}");
    assert_eq!(node.sessions().await, [""; 0]);

    let gate = case.hold_midway();
    case.run(&["send", "--session", &session, "--prompt", "And black?", "--webdriver", &url]).await.exits(0);
    drop(node);
    gate.release();
    let unreached = case.poll(&session, &["--webdriver", &url]).await;
    unreached.fails_with("browser.unreachable").has("/sent", "yes");
    assert!(!(unreached.stdout + &unreached.stderr).contains(PASSWORD));
    let other = Server::chromedriver().await;
    case.poll(&session, &["--webdriver", &other.url()]).await.answers(ANSWER);
    case.received(&[PROMPT, "And black?"]);
    assert_eq!(other.sessions().await, [""; 0]);
    assert_eq!(processes::browsers_under(case.home()), [], "a browser was started on this machine");
}

#[tokio::test]
async fn a_browser_that_runs_on_the_node_is_left_with_no_tab_and_no_session() {
    let node = Server::chromedriver().await;
    let url = node.url();
    each([rows("shared", &[ChatGptShell], ()).attached()], async |case, ()| {
        let remote = ["--webdriver", url.as_str()];
        let tabs = async || case.devtools().await.tabs().await.len();
        let before = tabs().await;
        let report = Research::new("Steeping", &"Growers agree on two minutes, well below the boil. ".repeat(5));
        case.replica.answer("In depth", Script::says("It has started.").research(report));
        let sent = case.start_prompt("send", "In depth?", &["--webdriver", &url, "--research", "deep"]).finish().await;
        let session = sent.exits(0).session();

        // As a Grid does with a session that is idle for too long.
        node.request("DELETE", &format!("session/{}", node.sessions().await[0])).await;
        case.poll(&session, &[]).await.fails_with("browser.unreachable").mentions("/error/message", &url);
        let polled = case.poll(&session, &remote).await;
        assert!(polled.answer().contains("Growers agree"), "{polled}");

        case.ask_with(&["--webdriver", &url, "--temporary"]).await.answers(ANSWER);
        case.received(&["In depth?", PROMPT]);
        assert_eq!(node.sessions().await, [""; 0]);
        until("our tabs to close", async || (tabs().await == before).then_some(())).await;
    })
    .await;
}

#[tokio::test]
async fn turns_queue_for_the_one_browser_that_a_data_folder_allows() {
    let (mut case, node) = (Case::headless(Gemini).await, Server::chromedriver().await);
    case.browser_args.push(format!("--user-data-dir={}", node.folder().join("signed-in").display()));
    let url = node.url();
    let remote = ["--webdriver", url.as_str()];

    // Its process dies before it can learn the session's id.
    let mut killed = case.start_prompt("send", "Never sent?", &remote);
    let starts = until("a browser", async || processes::browsers_under(node.folder()).pop());
    killed.reaches(starts).await;
    killed.signal("KILL");
    killed.finish().await;

    let gate = case.hold_midway();
    let session = case.start_prompt("send", PROMPT, &remote).finish().await.exits(0).session();
    assert_eq!(node.sessions().await.len(), 1);
    let mut patient = case.start_prompt("send", "Patient?", &remote);
    // Its look at the turn in its way leaves a warning there.
    let has_looked = async || stored_turn(&case, &session)["warnings"][0].as_str().map(drop);
    patient.reaches(until("a look at the first turn", has_looked)).await;
    let queued = case.run(&["sessions", "list", "--json"]).await.json()["sessions"][2]["sessionId"].take();
    let queued = queued.as_str().expect("the third session");
    let deadline = stored_turn(&case, queued)["deadline"].take();
    let hasty = case.start_prompt("ask", "Hasty?", &["--webdriver", &url, "--timeout", "0"]).finish().await;
    hasty.has("/error/errorCode", "browser.full").has("/sent", "no").exits(4);
    gate.release();
    // It makes room by storing the answer that nobody waits for.
    patient.finish().await.exits(0).has("/sessionId", queued);
    assert_ne!(stored_turn(&case, queued)["deadline"], deadline, "the wait was taken from the answer's time");
    case.poll(&session, &remote).await.answers(ANSWER);
    case.received(&[PROMPT, "Patient?"]);

    case.run(&["browser", "status", "--json", "--webdriver", &url]).await.has("/running", true).has("/tabs", 1);
    case.run(&["browser", "stop", "--force", "--webdriver", &url]).await.exits(0);
    assert_eq!(node.sessions().await, [""; 0]);
}

#[tokio::test]
async fn a_row_that_is_sent_again_gives_back_the_session_of_its_first_try() {
    let (case, node) = (Case::headless(ChatGptShell).await, Server::chromedriver().await);
    let url = node.url();
    let batch = ["batch", "rows.csv", "--output-dir", "out", "--webdriver", &url];
    case.write("rows.csv", format!("prompt,research\n{PROMPT},deep\n"));
    case.replica.answer_by_default(Script::says("Before I start: do you mean green tea?"));
    case.run(&batch).await.exits(4);
    assert_eq!(node.sessions().await.len(), 1);

    let report = Research::new("Steeping", &"Growers agree on two minutes, well below the boil. ".repeat(5));
    case.replica.answer_by_default(Script::says("It has started.").research(report));
    case.run(&[&batch[..], &["--retry-failed"]].concat()).await.exits(0);
    case.received(&[PROMPT; 2]);
    assert_eq!(node.sessions().await, [""; 0]);
}

#[tokio::test]
async fn what_cannot_work_is_refused_by_name_and_without_the_password() {
    let case = Case::headless(ChatGptShell).await;
    let nowhere = format!("http://ann:{PASSWORD}@127.0.0.1:{}", free_port());
    let site = case.replica.origin(case.site()).replace("chatgpt.localhost", "127.0.0.1");
    let large = fs::File::create(case.path("large.bin")).and_then(|file| file.set_len((64 << 20) + 1));
    large.expect("a large file");
    let table = [
        (&["login"][..], nowhere.clone(), "capability.unsupported", "login"),
        (&["ask", "--prompt", PROMPT], nowhere.clone(), "browser.unreachable", "127.0.0.1"),
        (&["ask", "--prompt", PROMPT, "--file", "large.bin"], nowhere.clone(), "capability.unsupported", "large.bin"),
        (&["ask", "--prompt", PROMPT], site, "browser.unreachable", "no WebDriver"),
        (&["ask", "--prompt", PROMPT], nowhere.replace("http", "ws"), "input.invalid", "--webdriver"),
    ];
    for (command, url, code, named) in table {
        let refused = case.start_with(&[("LASTWORD_WEBDRIVER", &url)], &[command, &["--json"]].concat()).finish().await;
        refused.fails_with(code).has("/sent", "no").mentions("/error/message", named);
        assert!(!(refused.stdout + &refused.stderr).contains(PASSWORD));
    }
    let help = case.start_with(&[("LASTWORD_WEBDRIVER", &nowhere)], &["ask", "--help"]).finish().await;
    assert!(help.stdout.contains("LASTWORD_WEBDRIVER") && !help.stdout.contains(PASSWORD), "{help}");
    assert!(!holds_password(case.home()));
    case.received(&[]);
}
