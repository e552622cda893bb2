//! Sites that a user adds.

use std::fs;
use std::sync::Arc;

use lastword_replica::Layout::*;
use lastword_tests::backend::{Backend, Step};
use lastword_tests::mcp::Client;
use lastword_tests::{ANSWER, Case, Output, PROMPT, each, rows, until};
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use crate::{OPENING, REST};

fn save(case: &Case, name: &str, text: &str) {
    fs::create_dir_all(case.home().join("sites")).unwrap();
    fs::write(case.home().join("sites").join(name), text).unwrap();
}

/// Adds the site `plain` with the guide's own example, for the page at this path.
async fn plain_page(case: &Case, path: &str, mut patch: Value) -> Backend {
    let guide = include_str!("../../docs/sites.md");
    let example =
        guide.split("```json\n").map(|block| block.split("```").next().unwrap()).find(|it| it.contains("\"turns\""));
    let example = example.expect("the guide has an example");
    assert!(example.lines().count() < 40);
    save(case, "plain.json", example);
    let backend = Backend::start(None).await;
    patch["urls"] = json!({"origins": [format!("http://127.0.0.1:{}", backend.port)], "start": path});
    patch["timing"] = json!({"reloadMs": 300, "readyMs": 20_000});
    fs::write(case.home().join("rules/plain.json"), patch.to_string()).unwrap();
    backend
}

async fn ask(case: &Case, backend: &Backend, prompt: &str, last: &[Step], flags: &[&str]) -> Output {
    backend.script(prompt, [&[Step::Say(OPENING.into())], last].concat());
    case.run(&[&["ask", "--json", "--vendor", "plain", "--prompt", prompt], flags].concat()).await
}

#[tokio::test]
async fn f3_f5_a_page_with_no_ids_no_address_and_no_done_mark_is_proven_by_its_stream() {
    let bare = json!({"composer": {"send": null}, "stream": {"taps": ["/events/"]}});
    let table = [
        rows("the guide's page", &[Gemini], ("/plain/", json!({}))),
        rows("Enter, an EventSource and nodes that are replaced", &[Gemini], ("/plain/bare", bare)),
    ];
    each(table, async |case, (path, patch)| {
        let backend = plain_page(case, path, patch).await;
        let whole = |rest: &str| [Step::Say(rest.into()), Step::Finish("stop")];
        let first = ask(case, &backend, "Tea", &whole(REST), &[]).await;
        let session = first.answers(ANSWER).has("/proof/streamEnded", true).has("/url", ()).session();
        ask(case, &backend, "Tea", &whole(" cups."), &["--session", &session]).await.answers("About two cups.");
        assert_eq!(backend.take_asked().len(), 2);
        let broken = [
            (Some(Step::Finish("length")), "provider.truncated"),
            (Some(Step::Fail), "provider.turn-error"),
            (Some(Step::Reset), "provider.connection-lost"),
            (None, "provider.connection-lost"),
        ];
        for (last, code) in broken {
            ask(case, &backend, "Broken", last.as_slice(), &[]).await.fails_with(code);
            assert_eq!(backend.take_asked().len(), 1, "{code}");
        }
    })
    .await;
}

#[tokio::test]
async fn f1_an_open_stream_vetoes_and_one_that_is_not_heard_proves_nothing() {
    each([rows("a page that always looks finished", &[Gemini], ())], async |case, ()| {
        let backend =
            plain_page(case, "/plain/bare", json!({"composer": {"send": null}, "stream": {"taps": ["/events/"]}}))
                .await;
        let gate = Arc::new(Semaphore::new(0));
        let steps = [Step::Hold(gate.clone()), Step::Say(REST.into()), Step::Finish("stop")];
        let session = ask(case, &backend, "Held", &steps, &["--timeout", "5"]).await.is_polling().session();
        gate.close();
        case.poll(&session, &[]).await.answers(ANSWER);

        let backend = plain_page(case, "/plain/bare", json!({"composer": {"send": null}})).await;
        ask(case, &backend, "Untapped", &steps, &[]).await.answers(ANSWER).has("/proof/streamEnded", true);

        let unreadable = json!({"composer": {"send": null}, "stream": {"framing": "socket"}});
        let backend = plain_page(case, "/plain/bare", unreadable).await;
        ask(case, &backend, "Unheard", &steps, &[]).await.fails_with("turn.unproven").has("/partialText", ANSWER);
    })
    .await;
}

#[tokio::test]
async fn a_learned_site_gives_whole_answers_and_no_broken_one() {
    each([rows("the guide's page", &[Gemini], ())], async |case, ()| {
        let backend = Backend::start(None).await;
        let url = format!("http://127.0.0.1:{}/plain/", backend.port);
        let learn = ["sites", "learn", "plain", "--json", "--url", &url];
        case.run(&learn).await.fails_with("input.invalid").mentions("/error/message", "--yes");
        let learned = case.start(&[&learn[..], &["--yes"]].concat()).finish_whenever().await;
        learned.exits(0).mentions("/unlearned", "address").has("/check/proof/byBehaviour", ());
        assert_eq!(backend.take_asked().len(), 3);
        ask(case, &backend, "Tea", &[Step::Say(REST.into()), Step::Finish("stop")], &[]).await.answers(ANSWER);
        ask(case, &backend, "Long", &[Step::Finish("length")], &[]).await.fails_with("provider.truncated");
    })
    .await;
}

#[tokio::test]
async fn only_the_latest_chats_with_no_address_keep_their_tabs() {
    each([rows("one open chat", &[Gemini], ())], async |case, ()| {
        let backend = plain_page(case, "/plain/", json!({"pacing": {"openChats": 1}})).await;
        let finish = [Step::Finish("stop")];
        let older = ask(case, &backend, "Older", &finish, &[]).await.answers(OPENING).session();
        let newer = ask(case, &backend, "Newer", &finish, &[]).await.answers(OPENING).session();
        let (devtools, origin) = (case.devtools().await, format!("http://127.0.0.1:{}", backend.port));
        until("the older tab to close", async || (devtools.tabs_at(&origin).await.len() == 1).then_some(())).await;
        ask(case, &backend, "More", &finish, &["--session", &older]).await.fails_with("tab.lost").has("/sent", "no");
        ask(case, &backend, "More", &finish, &["--session", &newer]).await.answers(OPENING);
    })
    .await;
}

#[tokio::test]
async fn an_added_site_works_in_every_command_and_is_no_part_of_all() {
    each([rows("like Gemini", &[Gemini], ())], async |case, ()| {
        let url = case.replica.origin(case.site());
        case.run(&["sites", "add", "Work", "--like", "gemini", "--url", &url, "--json"])
            .await
            .has("/name", "work")
            .exits(0);
        fs::write(case.home().join("config.toml"), "vendor = 'work'\n[work]\nchats-at-once = 2").unwrap();
        case.run(&["ask", "--json", "--prompt", PROMPT])
            .await
            .answers(ANSWER)
            .has("/vendor", "work")
            .mentions("/proof/rules", "work@");
        case.run(&["doctor", "work", "--json"]).await.has("/ok", true);
        case.run(&["limits", "--json"]).await.has("/vendors/7/vendor", "work");
        assert!(case.run(&["completions", "bash"]).await.stdout.contains("gradio work"));

        let mut client = Client::stdio(case, &[]).await;
        let session = client.submit(json!({"provider": "work", "prompt": PROMPT})).await;
        client.outcome(&session).await.answers(ANSWER).has("/vendor", "work");
        client.close().await;

        case.write("rows.txt", "One?\n");
        let planned = case.run(&["batch", "rows.txt", "--vendor", "all", "--dry-run", "--json"]).await;
        assert!(planned.exits(0).stdout.contains("grok") && !planned.stdout.contains("\"work\""), "{planned}");
        assert!(!planned.stdout.contains("gradio"), "{planned}");
    })
    .await;
}

#[tokio::test]
async fn a_broken_file_spoils_only_its_own_site() {
    let case = Case::headless(Gemini).await;
    save(&case, "broken.json", r#"{"extends": "gradio", "turns": {"prompts": ".a"}}"#);
    save(&case, "My Site.json", "{}");
    save(&case, "Fine.JSON", "\u{feff}{\"extends\": \"gradio\"}\r\n");
    let listed = case.run(&["sites", "list", "--json"]).await;
    listed.exits(0).has("/sites/7/name", "fine").has("/sites/7/error", ()).has("/sites/7/inAll", false);
    listed.mentions("/sites/8/error", "prompts").mentions("/warnings", "My Site.json");
    let dry_run =
        async |flags: &[&str]| case.run(&[&["ask", "--dry-run", "--json", "--prompt", PROMPT], flags].concat()).await;
    dry_run(&["--vendor", "broken"]).await.fails_with("rules.invalid").mentions("/error/message", "broken.json");
    dry_run(&["--vendor", "fine"]).await.exits(0);
    dry_run(&["--vendor", "all"]).await.exits(0);
    dry_run(&["--url", "http://127.0.0.1:8080/#/chat/1"]).await.has("/vendor", "llama-cpp");
    dry_run(&["--url", "http://127.0.0.1:8080/"])
        .await
        .fails_with("input.invalid")
        .mentions("/error/message", "open-webui");
    case.write("page.html", "<model-response>Hi</model-response>");
    case.run(&["inspect", "page.html", "--json"]).await.has("/vendor", "gemini");
    case.run(&["limits"]).await.exits(0);

    for flags in [["--model", "large"], ["--file", "page.html"], ["--research", "deep"]] {
        dry_run(&[&["--vendor", "fine"], &flags[..]].concat()).await.fails_with("capability.unsupported");
    }
    assert_eq!(dry_run(&["--vendor", "llama-cpp"]).await.warned("prompt-trimmed"), 0);
    let indented = case.run(&["ask", "--dry-run", "--json", "--vendor", "llama-cpp", "--prompt", "  a"]).await;
    assert_eq!(indented.warned("prompt-trimmed"), 1);
}

#[tokio::test]
async fn sites_add_refuses_what_would_not_work_and_overwrites_nothing() {
    let case = Case::headless(Gemini).await;
    let add = async |name: &str, like: &[&str], url: &str| {
        case.run(&[&["sites", "add", name, "--json", "--url", url], like].concat()).await
    };
    let (gradio, url) = (["--like", "gradio"], "http://127.0.0.1:1/chat");
    let file = add("mine", &gradio, url).await.exits(0).text("file");
    let before = fs::read(&file).unwrap();
    let table: [(&str, &[&str], &str, &str); 9] = [
        ("mine", &gradio, "http://127.0.0.1:2", "has a file already"),
        ("all", &gradio, url, "already means"),
        ("model", &gradio, url, "already means"),
        ("../up", &gradio, url, "no name"),
        ("grok", &gradio, url, "built-in"),
        ("other", &["--like", "clippy"], url, "clippy"),
        ("other", &gradio, "localhost:7860", "http://"),
        ("other", &gradio, "http://ann:secret@127.0.0.1:1", "credentials"),
        ("other", &["--like", "llama-cpp"], "http://127.0.0.1:1/#/chat/12", "one chat"),
    ];
    for (name, like, url, why) in table {
        let refused = add(name, like, url).await;
        assert!(!refused.fails_with("input.invalid").mentions("/error/message", why).stdout.contains("secret"));
    }
    assert_eq!(fs::read(&file).unwrap(), before);
    add("llama-cpp", &[], "http://127.0.0.1:2").await.exits(0);
    add("starter", &[], "http://127.0.0.1:3").await.exits(0);
    let listed = case.run(&["sites", "list", "--json"]).await;
    listed
        .has("/sites/4/url", "http://127.0.0.1:2/")
        .has("/sites/7/url", url)
        .has("/sites/8/url", "http://127.0.0.1:3/");
    listed.has("/sites/9", ());
}
