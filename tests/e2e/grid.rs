//! A real Selenium Grid: a hub and two nodes of one browser each, set up as `docs/browser.md` says.

use std::ffi::OsString;
use std::fs;
use std::process::Command;

use lastword_replica::Layout::*;
use lastword_replica::{Gate, Script, Upload};
use lastword_tests::webdriver::{Server, free_port};
use lastword_tests::{Case, processes, until};
use serde_json::{Value, json};

async fn start_grid(jar: &OsString) -> (Server, Vec<Server>) {
    let [publish, subscribe] = [(); 2].map(|()| format!("tcp://127.0.0.1:{}", free_port()));
    let selenium = |role: &str, port: u16| {
        let mut command = Command::new("java");
        command.args(["-XX:TieredStopAtLevel=1", "-Djava.io.tmpdir=.", "-jar"]).arg(jar).arg(role);
        command.args(["--host", "127.0.0.1", "--port", &port.to_string()]);
        command.args(["--publish-events", &publish, "--subscribe-events", &subscribe]);
        command.env("SE_OFFLINE", "true").env("LC_ALL", "C.UTF-8");
        command
    };
    let hub = Server::start(|_, port| {
        let mut command = selenium("hub", port);
        command.args(["--username", "ann", "--password", "s/cret"]);
        command
    });
    let node = |_| {
        Server::start(|folder, port| {
            // Chrome does not start as root with its sandbox on.
            let args = [format!("--user-data-dir={}/signed-in", folder.display()), "--no-sandbox".to_owned()];
            let stereotype =
                json!({"browserName": "chrome", "lastword:profile": "default", "goog:chromeOptions": {"args": args}});
            let driver = which::which("chromedriver").expect("chromedriver is installed");
            let config = format!(
                "[node]\ndetect-drivers = false\nmax-sessions = 1\n[[node.driver-configuration]]\n\
                 display-name = 'Chrome'\nmax-sessions = 1\nwebdriver-executable = {driver:?}\nstereotype = '{stereotype}'\n"
            );
            fs::write(folder.join("node.toml"), config).expect("the node's config is written");
            let mut command = selenium("node", port);
            command.args(["--config", "node.toml", "--hub", &hub.url()]);
            command
        })
    };
    let nodes = (0..2).map(node).collect();
    (hub, nodes)
}

fn has_a_browser(node: &Server) -> bool {
    !processes::browsers_under(node.folder()).is_empty()
}

async fn every_slot_is_free(nodes: &[Server]) {
    for node in nodes {
        let status = node.get("status").await.expect("the node's status");
        assert!(status["node"]["slots"][0]["session"].is_null() && status["node"]["slots"][0].is_object(), "{status}");
    }
}

#[tokio::test]
#[ignore = "needs Java and the Selenium server: run `cargo xtask grid`"]
async fn a_grid_spreads_a_batch_over_its_nodes_and_a_lost_node_loses_no_answer() {
    let (hub, mut nodes) = start_grid(&std::env::var_os("SELENIUM_JAR").expect("SELENIUM_JAR is set")).await;
    let (case, url) = (Case::headless(ChatGptShell).await, hub.url().replace("://", "://ann:s%2Fcret@"));
    let remote = ["--webdriver", url.as_str()];
    let status = async || case.run(&["browser", "status", "--webdriver", &url]).await.stdout;
    until("two nodes", async || status().await.contains("2 node(s)").then_some(())).await;
    case.ask_with(&["--webdriver", &hub.url()])
        .await
        .fails_with("browser.unreachable")
        .mentions("/error/message", "401");
    case.ask_with(&["--webdriver", &url, "--profile", "work"]).await.mentions("/error/message", "no node");

    // Its process dies before it can learn the session's id, which must not cost a slot.
    let mut killed = case.start_prompt("send", "Never sent?", &remote);
    killed.reaches(until("a browser", async || nodes.iter().any(has_a_browser).then_some(()))).await;
    killed.signal("KILL");
    killed.finish().await;

    let (gate, upload) = (Gate::new(), Upload { name: "thé 緑茶.txt".to_owned(), bytes: b"Steep.\r\n".to_vec() });
    case.write(&upload.name, &upload.bytes);
    let row = |n: u8| {
        let prompt = format!("Question {n}?");
        case.replica.answer(&prompt, Script::says(&format!("Answer {n}.")).file("pots.zip", &[n; 9]).hold(&gate));
        format!("q{n},{prompt},{}\n", upload.name)
    };
    case.write("rows.csv", format!("id,prompt,file\n{}", [0, 1, 2].map(row).concat()));
    let batch = ["batch", "rows.csv", "--output-dir", "out", "--webdriver", &url];
    let mut killed = case.start(&batch);
    killed.reaches(gate.reached_by(2)).await;
    assert!(nodes.iter().all(has_a_browser));
    killed.signal("KILL");
    killed.finish().await;
    gate.release();
    case.run(&batch).await.exits(0);
    for n in 0..3 {
        let read = |name: String| fs::read(case.path(&name)).unwrap_or_else(|error| panic!("{name}: {error}"));
        assert!(read(format!("out/q{n}.md")).starts_with(format!("Answer {n}.").as_bytes()));
        assert_eq!(read(format!("out/q{n}.files/pots.zip")), [n; 9]);
    }
    assert!(case.replica.received().iter().all(|received| received.files == [upload.clone()]));
    every_slot_is_free(&nodes).await;

    until("the browsers to end", async || (!nodes.iter().any(has_a_browser)).then_some(())).await;
    // Each node is in the middle of an answer when one of them is lost, and two more rows are waiting.
    let gate = Gate::new();
    let row = |n: u8| {
        case.replica.answer(&format!("Question {n}?"), Script::says("Answer").hold(&gate).say(&format!(" {n}.")));
        format!("q{n},Question {n}?\n")
    };
    case.write("more.csv", format!("id,prompt\n{}", [3, 4, 5, 6].map(row).concat()));
    let mut batch = case.start(&["batch", "more.csv", "--output-dir", "more", "--webdriver", &url]);
    batch.reaches(gate.reached_by(2)).await;
    let can_be_reopened = async || {
        let listed = case.run(&["sessions", "list", "--batch", "more", "--json"]).await.json();
        let has_address = |session: &&Value| session["status"] != "complete" && session["url"].is_string();
        (listed["sessions"].as_array()?.iter().filter(has_address).count() == 2).then_some(())
    };
    batch.reaches(until("both chats' addresses", can_be_reopened)).await;
    assert!(nodes.iter().all(has_a_browser));
    drop(nodes.pop());
    gate.release();
    batch.finish().await.exits(0);
    for n in 3..7 {
        let answer = fs::read_to_string(case.path(&format!("more/q{n}.md"))).expect("an answer");
        assert_eq!(answer.trim_end(), format!("Answer {n}."));
    }
    let mut prompts = Vec::from_iter(case.replica.received().into_iter().map(|received| received.prompt));
    prompts.sort();
    assert_eq!(prompts, Vec::from_iter((0..7).map(|n| format!("Question {n}?"))));
    every_slot_is_free(&nodes).await;
}
