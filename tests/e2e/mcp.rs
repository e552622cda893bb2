//! The MCP server, through the official TypeScript client with its default settings.

use lastword_replica::Layout::*;
use lastword_replica::{Gate, Research, Script, picture};
use lastword_tests::mcp::{Client, HttpServer, Reply};
use lastword_tests::{ANSWER, Case, PROMPT, Run, each, rows, soon};
use serde_json::{Value, json};

use crate::OPENING;
use crate::doctor::failed;

async fn on_chatgpt(check: impl AsyncFn(&Case)) {
    each([rows("mcp", &[ChatGptShell], ())], async |case, ()| check(case).await).await;
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("not a list: {value}"))
}

#[tokio::test]
async fn v1_v4_the_tools_exist_and_share_one_strict_policy() {
    on_chatgpt(async |case| {
        let mut client = Client::stdio(case, &[]).await;
        let listed = client.request("listTools", Value::Null).await.unwrap();
        let tools = list(&listed["tools"]);
        let names =
            ["snapshot", "click_ref", "submit_prompt", "wait_response", "copy_markdown", "doctor", "session_resume"];
        for name in names {
            assert!(tools.iter().any(|tool| tool["name"] == format!("web_ai_{name}")), "{name}");
        }
        let policy = &tools[0]["inputSchema"]["properties"]["policy"];
        assert_eq!(policy["additionalProperties"], false);
        for tool in tools {
            let (name, input) = (&tool["name"], &tool["inputSchema"]);
            assert_eq!(input["additionalProperties"], false, "{name}");
            assert_eq!(input["properties"]["policy"], *policy, "{name}");
            for field in ["provider", "vendor"] {
                assert_eq!(
                    input["properties"][field]["enum"],
                    json!(["chatgpt", "gemini", "grok", "claude", "llama-cpp", "open-webui", "gradio"]),
                    "{name}"
                );
            }
            assert!(tool["outputSchema"].is_object() && tool["annotations"]["readOnlyHint"].is_boolean(), "{name}");
        }
        let error = client.request("callTool", json!({"name": "web_ai_submit"})).await.unwrap_err();
        assert!(error.contains("did you mean `web_ai_submit_prompt`"), "{error}");
        client.close().await;
    })
    .await;
}

#[tokio::test]
async fn v2_v5_a_wrong_field_is_refused_by_name_before_anything_runs() {
    on_chatgpt(async |case| {
        let mut client = Client::stdio(case, &[]).await;
        let listed = client.request("listTools", Value::Null).await.unwrap();
        for tool in list(&listed["tools"]) {
            let tool = tool["name"].as_str().unwrap().trim_start_matches("web_ai_");
            let cases = [
                (json!({"polciy": {}}), "unknown field `polciy` (did you mean `policy`?)"),
                (json!({"policy": {"allowUpload": false}}), "`policy.allowUpload` (did you mean `allowUploads`?)"),
                (json!({"provider": "gemnii"}), "`provider` cannot be \"gemnii\" (did you mean `gemini`?)"),
                (json!({"unsafeAllow": ["evaluate"]}), "`unsafeAllow` is never taken from a client"),
                (json!({"policy": {"unsafeAllow": []}}), "`unsafeAllow` is never taken from a client"),
                (json!({"policy": "none"}), "`policy` must be an object"),
            ];
            for (arguments, message) in cases {
                client.call(tool, arguments).await.fails_with("input.invalid", message);
            }
        }
        case.write("notes.txt", "Two minutes.");
        let cases = [
            (json!({"prompt": null}), "input.invalid", "\"prompt\" is a required"),
            (json!({"prompt": " ", "system": "Be brief."}), "input.invalid", "`prompt` is empty"),
            (json!({"timeout": -1}), "input.invalid", "`timeout`"),
            (json!({"filePaths": "notes.txt"}), "input.invalid", "`filePaths`"),
            (json!({"surface": "work"}), "input.invalid", "`surface`"),
            (json!({"provider": "grok", "vendor": "gemini"}), "input.invalid", "disagree"),
            (json!({"effort": "high", "reasoningEffort": "low"}), "input.invalid", "disagree"),
            (json!({"provider": "grok", "family": "o3"}), "capability.unsupported", "`family`"),
            (json!({"filePath": "notes.txt", "inlineOnly": true}), "input.invalid", "`inlineOnly`"),
            (json!({"filePath": "notes.txt", "maxUploadFileSize": 3}), "input.invalid", "`maxUploadFileSize`"),
            (json!({"sessionId": "nothing"}), "session.not-found", "nothing"),
        ];
        for (mut arguments, code, message) in cases {
            arguments.as_object_mut().unwrap().entry("prompt").or_insert(PROMPT.into());
            client.call("submit_prompt", arguments).await.fails_with(code, message).has("/sent", "no");
        }
        client.call("list_sessions", json!({})).await.has("/sessions", json!([]));
        assert_eq!(case.replica.page_loads(), 0);
        client.close().await;
    })
    .await;
}

#[tokio::test]
async fn v3_v4_a_client_can_only_tighten_the_owners_limits() {
    on_chatgpt(async |case| {
        let [chatgpt, grok] = [ChatGptShell, GrokB].map(|layout| case.replica.origin(layout.site()));
        case.write("policy.json", json!({"deniedOrigins": [grok], "allowUploads": "explicit-only"}).to_string());
        case.write("shared/notes.txt", "Two minutes.");
        case.write("private.txt", "Not for upload.");
        std::os::unix::fs::symlink(case.path("private.txt"), case.path("shared/link.txt")).unwrap();
        let mut client = Client::stdio(case, &["--policy", "policy.json", "--root", "shared"]).await;
        let file = "notes.txt";
        let cases = [
            (
                json!({"vendor": "grok", "policy": {"allowedOrigins": [grok], "deniedOrigins": []}}),
                "policy.origin-denied",
            ),
            (json!({"contextPaths": ["."], "policy": {"allowUploads": true}}), "policy.upload-explicit-required"),
            (json!({"policy": {"deniedOrigins": [chatgpt]}}), "policy.origin-denied"),
            (json!({"policy": {"allowedOrigins": [grok]}}), "policy.origin-not-allowed"),
            (json!({"filePath": file, "policy": {"allowUploads": false}}), "policy.upload-denied"),
            (json!({"contextPaths": [file], "policy": {"allowFileAccess": false}}), "policy.file-access-denied"),
            (json!({"policy": {"deniedOrigins": ["chatgpt.localhost"]}}), "input.invalid"),
            (json!({"policy": {"version": 2}}), "input.invalid"),
            (json!({"filePath": "../private.txt"}), "input.path-denied"),
            (json!({"filePath": "link.txt"}), "input.path-denied"),
            (json!({"contextPaths": ["../private.txt"]}), "input.path-denied"),
            (json!({"url": chatgpt.replace("chatgpt.", "other.")}), "input.invalid"),
        ];
        for (mut arguments, code) in cases {
            arguments["prompt"] = PROMPT.into();
            client.call("submit_prompt", arguments).await.fails_with(code, "");
        }
        let secret = client.call("submit_prompt", json!({"prompt": concat!("DB_PASSWORD=", "Summer2031")})).await;
        assert!(!secret.fails_with("context.secret", "").value.to_string().contains("--allow-secrets"));
        for tool in ["snapshot", "doctor"] {
            client.call(tool, json!({"provider": "grok"})).await.fails_with("policy.origin-denied", "");
        }
        for url in [format!("{chatgpt}/?q=hello"), chatgpt.replace("chatgpt.", "other.")] {
            client.call("snapshot", json!({"url": url})).await.fails_with("input.invalid", &url);
        }
        let copy = json!({"url": chatgpt, "policy": {"allowClipboardWrite": false}});
        client.call("copy_markdown", copy).await.fails_with("policy.clipboard-write-intercept-denied", "");
        assert_eq!(case.replica.page_loads(), 0);
        client.close().await;

        case.write("policy.json", format!("\u{feff}{}", json!({"allowUpload": false})));
        let refused = case.run(&["mcp", "--json", "--policy", "policy.json"]).await;
        assert!(refused.exits(2).stdout.is_empty() && refused.stderr.contains("`allowUpload`"), "{refused}");
    })
    .await;
}

#[tokio::test]
async fn v3_what_is_accepted_reaches_the_site_once() {
    on_chatgpt(async |case| {
        for name in ["a.txt", "b.txt", "src/tea.rs"] {
            case.write(name, format!("// {name}"));
        }
        let mut client = Client::stdio(case, &[]).await;
        let arguments = json!({
            "prompt": PROMPT, "vendor": "chatgpt", "family": "gpt-5.5", "model": "thinking", "reasoningEffort": "medium",
            "system": "Be brief.",
            "context": "It is sencha.", "filePath": "a.txt", "filePaths": ["b.txt"], "contextPaths": ["src/*.rs"],
            "idempotencyKey": "tea", "timeout": 0, "url": null, "policy": {"version": 1},
        });
        let session = client.submit(arguments.clone()).await;
        assert_eq!(client.submit(arguments.clone()).await, session);
        let answered = client.outcome(&session).await;
        assert_eq!(std::fs::read_to_string(answered.answers(ANSWER).text("answerPath")).unwrap().trim_end(), ANSWER);
        let mut refused = arguments.clone();
        refused["inlineOnly"] = json!(true);
        client.call("submit_prompt", refused).await.has("/error/errorCode", "input.invalid").has("/sent", "unknown");
        client.call("submit_prompt", arguments).await.has("/sessionId", &*session).answers(ANSWER);
        let received = case.latest();
        assert_eq!((case.replica.received().len(), received.files.len()), (1, 2));
        assert_eq!([received.model, received.effort], ["GPT-5.5", "Medium"]);
        for text in [PROMPT, "Be brief.", "It is sencha.", "// src/tea.rs"] {
            assert!(received.prompt.contains(text), "no {text:?} in {}", received.prompt);
        }

        case.replica.answer("black", Script::says("Four minutes."));
        client
            .submit(json!({"prompt": "And black tea?", "sessionId": session, "archive": "always", "timeout": 0}))
            .await;
        client.outcome(&session).await.answers("Four minutes.").has("/turn", 2).has("/archive/archived", true);
        assert_eq!(case.latest().prompt, "And black tea?");
        client.call("read_answer", json!({"sessionId": session, "turn": 1})).await.answers(ANSWER);
        client
            .call("read_answer", json!({"sessionId": session, "turn": 3}))
            .await
            .fails_with("input.invalid", "no turn 3");
        client.close().await;
    })
    .await;
}

#[tokio::test]
async fn v3_research_is_asked_for_and_files_are_fetched_only_where_the_policy_allows() {
    on_chatgpt(async |case| {
        let report = "Growers agree on about two minutes. ".repeat(8);
        case.replica.answer("report", Script::says("It has started.").research(Research::new("Tea", &report)));
        case.replica.answer_by_default(Script::says(ANSWER).image(&picture(7)));
        let mut client = Client::stdio(case, &[]).await;
        let session = client.submit(json!({"prompt": "A report on tea", "research": "deep"})).await;
        assert!(client.outcome(&session).await.text("answerText").contains(report.trim_end()));
        assert_eq!(case.latest().tools, ["research"]);

        let policy = json!({"allowDownloads": false});
        let session = client.submit(json!({"prompt": PROMPT, "policy": policy})).await;
        let refused =
            client.call("wait_response", json!({"sessionId": session, "timeout": 50, "policy": policy})).await;
        assert!(refused.has("/files", json!([])).value["warnings"].to_string().contains("allowDownloads"));
        let fetched = client.outcome(&session).await;
        assert!(std::fs::read(fetched.value["files"][0]["path"].as_str().unwrap()).unwrap() == picture(7));
        client.close().await;
    })
    .await;
}

/// Over 200,000 characters, some of them wide, with no two paragraphs alike.
fn long_answer() -> String {
    let paragraph =
        |number| format!("Part {number}: {}the end.", "the \"緑茶\" steeps in water below the boil, ".repeat(25));
    (1..=200).map(paragraph).collect::<Vec<_>>().join("\n\n")
}

/// The answer that begins with `first`, read page by page. Only the last page lets `prune` have the session.
async fn read_whole(case: &Case, client: &mut Client, first: Reply) -> String {
    first.has("/status", "complete").has("/page", 1).has("/answerText", Value::Null);
    let (session, pages, mut whole) =
        (first.text("sessionId"), first.value["pages"].as_u64().unwrap(), first.text("answerPart"));
    assert!(first.text("next").contains("web_ai_read_answer"));
    let prune = ["sessions", "prune", "--older-than", "0", "--json"];
    case.run(&prune).await.has("/spared", json!([session]));
    for page in 2..=pages {
        let reply = client.call("read_answer", json!({"sessionId": session, "page": page})).await;
        assert_eq!(reply.value["next"].is_null(), page == pages);
        whole += &reply.text("answerPart");
    }
    let beyond = client.call("read_answer", json!({"sessionId": session, "page": pages + 1})).await;
    beyond.fails_with("input.invalid", "no page");
    let uri = first.text("answerUri");
    assert_eq!(client.request("listResources", Value::Null).await.unwrap()["resources"][0]["uri"], uri);
    let resource = client.request("readResource", json!({"uri": uri})).await.unwrap();
    assert!(resource["contents"][0]["text"] == whole, "the resource differs from the pages");
    assert!(std::fs::read_to_string(first.text("answerPath")).unwrap() == whole, "the file differs from the pages");
    case.run(&prune).await.has("/removed", json!([session]));
    assert!(client.request("readResource", json!({"uri": uri})).await.is_err());
    whole.trim_end().to_owned()
}

fn hold_long_answer(case: &Case) -> (Gate, String) {
    let (gate, answer) = (Gate::new(), long_answer());
    assert!(answer.chars().count() > 200_000);
    let (opening, rest) = answer.split_at(answer.find("Part 3:").unwrap());
    case.replica.answer_by_default(Script::says(opening).hold(&gate).say(rest));
    (gate, answer)
}

#[tokio::test]
async fn a_long_answer_outlasts_several_waits_and_arrives_whole_over_stdio() {
    on_chatgpt(async |case| {
        let (gate, answer) = hold_long_answer(case);
        let mut client = Client::stdio(case, &[]).await;
        let session = client.submit(json!({"prompt": PROMPT})).await;
        for tool in ["wait_response", "session_resume", "wait_response"] {
            let waited = client.call(tool, json!({"sessionId": session, "timeout": 0.5})).await;
            waited.has("/status", "polling").has("/ok", true).has("/answerText", Value::Null);
            assert!(!waited.is_error && waited.text("next").contains("web_ai_wait_response"), "{}", waited.value);
        }
        gate.release();
        let first = client.outcome(&session).await;
        assert!(read_whole(case, &mut client, first).await == answer, "the pages do not join to the answer");
        case.received(&[PROMPT]);
        client.close().await;
    })
    .await;
}

#[tokio::test]
async fn a_long_answer_outlasts_a_killed_server_and_arrives_whole_over_http() {
    on_chatgpt(async |case| {
        let (gate, answer) = hold_long_answer(case);
        let server = HttpServer::start(case).await;
        let mut client = Client::http(case, &server).await;
        let session = client.submit(json!({"prompt": PROMPT})).await;
        let waiting = client.begin("wait_response", json!({"sessionId": session})).await;
        client.progress(waiting, "writing").await;
        let token = server.token.clone();
        server.kill().await;
        gate.release();

        let server = HttpServer::start(case).await;
        assert!(server.token == token, "the token changed");
        let mut client = Client::http(case, &server).await;
        client.call("list_sessions", json!({})).await.has("/sessions/0/sessionId", &*session);
        let first = client.outcome(&session).await;
        assert!(read_whole(case, &mut client, first).await == answer, "the pages do not join to the answer");
        case.received(&[PROMPT]);
    })
    .await;
}

#[tokio::test]
async fn http_conforms_and_checks_token_host_and_origin() {
    on_chatgpt(async |case| {
        let server = HttpServer::start(case).await;
        let bearer = format!("Bearer {}", server.token);
        let (host, token) = (("Host", "localhost"), ("Authorization", &*bearer));
        let cases: [(&[_], _); 6] = [
            (&[host, token], 200),
            (&[host], 401),
            (&[host, ("Authorization", "Bearer not-the-right-token")], 401),
            (&[("Host", "other.example"), token], 403),
            (&[host, token, ("Origin", "https://other.example")], 403),
            (&[host, token, ("Origin", "null")], 403),
        ];
        for (row, (headers, status)) in cases.into_iter().enumerate() {
            assert_eq!(server.status_of_ping(headers).await, status, "row {row}");
        }
        let generic = ["server-initialize", "ping", "tools-list", "resources-list", "dns-rebinding-protection"];
        server.conforms(case, &generic).await;
        let weak = case.start_with(&[("LASTWORD_MCP_TOKEN", "")], &["mcp", "--http", "127.0.0.1:0"]).finish().await;
        assert!(weak.exits(2).stderr.contains("token"), "{weak}");
    })
    .await;
}

/// Has a server on stdio begin a send as request 2, with no client around it.
async fn type_submit(server: &mut Run) {
    let client =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "0"}});
    let submit = json!({"name": "web_ai_submit_prompt", "arguments": {"prompt": PROMPT, "timeout": 40}});
    for message in [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": submit}),
    ] {
        server.type_in(format!("{message}\n")).await;
    }
}

#[tokio::test]
async fn a_send_outlives_its_client_and_the_command_line_collects_it() {
    each([rows("a slow page", &[ChatGptShell], ()).page(|page| page.editor_after_ms = 1000)], async |case, ()| {
        let mut server = case.start(&["mcp"]);
        type_submit(&mut server).await;
        server.reaches(case.replica.loaded(1)).await;
        let cancel = json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 2}});
        server.type_in(format!("{cancel}\n")).await;
        server.signal("TERM");
        let ended = server.finish().await;
        assert!(ended.exits(0).lines().iter().all(|line| line["jsonrpc"] == "2.0"), "{ended}");
        case.received(&[PROMPT]);
        case.run(&["poll", "--json"]).await.answers(ANSWER);
    })
    .await;
}

#[tokio::test]
async fn agbrowses_server_takes_no_default_from_the_config() {
    on_chatgpt(async |case| {
        std::fs::write(case.home().join("config.toml"), "vendor = 'grok'\narchive = 'always'").unwrap();
        let mut server = case.start(&["web-ai", "mcp-server"]);
        type_submit(&mut server).await;
        server.reaches(case.replica.ended(PROMPT)).await;
        server.finish().await.exits(0);
        case.run(&["poll", "--json"]).await.answers(ANSWER).has("/vendor", "chatgpt");
        assert_eq!(case.replica.archived(), [""; 0]);
    })
    .await;
}

#[tokio::test]
async fn eight_waits_on_a_session_of_the_command_line_hold_up_no_other_call() {
    on_chatgpt(async |case| {
        let gate = case.hold_midway();
        let session = case.send().await;
        let mut client = Client::stdio(case, &[]).await;
        let mut waits = Vec::new();
        for _ in 0..9 {
            waits.push(client.begin("wait_response", json!({"sessionId": session, "timeout": 600})).await);
        }
        for wait in &waits {
            client.progress(*wait, "writing").await;
        }
        client.cancel(waits.remove(0)).await;
        client.request("ping", Value::Null).await.unwrap();
        client.call("list_sessions", json!({})).await.has("/sessions/0/status", "polling");
        client.call("read_answer", json!({"sessionId": session})).await.has("/status", "polling");
        assert!(!waits.iter().any(|wait| client.has_ended(*wait)), "a wait ended before the answer did");
        gate.release();
        for wait in waits {
            client.reply(wait).await.answers(ANSWER);
        }
        case.pressed_nothing();
        client.close().await;
    })
    .await;
}

#[tokio::test]
async fn a_refusal_after_the_id_was_returned_is_reported_by_the_wait() {
    each([rows("a guest", &[ChatGptShell], ()).page(|page| page.signed_out = true)], async |case, ()| {
        let mut client = Client::stdio(case, &[]).await;
        let session = client.call("submit_prompt", json!({"prompt": PROMPT, "timeout": 0})).await.text("sessionId");
        client.outcome(&session).await.fails_with("provider.signed-out", "").has("/sent", "no");
        let diagnosis = client.call("doctor", json!({})).await;
        assert_eq!(failed(&diagnosis.has("/ok", false).value), ["sign-in"]);
        case.received(&[]);
        client.close().await;
    })
    .await;
}

fn reference(snapshot: &Reply, name: &str) -> Value {
    let found = list(&snapshot.value["refs"]).iter().rfind(|each| each["name"] == name);
    let found = found.unwrap_or_else(|| panic!("no {name:?} in {}", snapshot.value));
    json!({"snapshotId": snapshot.value["snapshotId"], "ref": found["ref"]})
}

#[tokio::test]
async fn f9_copy_and_snapshot_give_no_unproven_text_and_stop_stops() {
    on_chatgpt(async |case| {
        let gate = case.hold_midway();
        let mut client = Client::stdio(case, &[]).await;
        let session = case.send().await;
        case.tab().await.shows(OPENING).await;
        let copied = client.call("copy_markdown", json!({"timeout": 0})).await;
        copied.has("/status", "polling").has("/answerText", Value::Null);
        let snapshot = client.call("snapshot", json!({"sessionId": session, "interactive": false})).await;
        assert!(!snapshot.value.to_string().contains(OPENING), "{}", snapshot.value);
        client.call("click_ref", reference(&snapshot, "Stop")).await.fails_with("session.busy", "running");
        gate.release();
        client.call("copy_markdown", json!({"sessionId": session})).await.answers(ANSWER);
        assert_eq!(case.pressed(), ["copy"]);

        case.hold_midway();
        let session = case.send().await;
        assert!(!client.call("stop", json!({"sessionId": session})).await.has("/status", "stopped").is_error);
        assert_eq!(case.pressed(), ["copy", "stop"]);
        client.close().await;
    })
    .await;
}

#[tokio::test]
async fn a_click_takes_only_a_fresh_ref_to_a_harmless_control() {
    each([rows("a draft", &[ChatGptShell], ()).page(|page| page.draft = "Unsent words".into())], async |case, ()| {
        let url = case.replica.begin_by_hand(case.site(), PROMPT);
        soon("the answer", case.replica.ended(PROMPT)).await;
        let mut client = Client::stdio(case, &[]).await;
        let earlier = client.call("snapshot", json!({})).await;
        client.call("click_ref", reference(&earlier, "Send")).await.fails_with("snapshot.click-refused", "it sends");

        let snapshot = client.call("snapshot", json!({"url": url, "compact": false, "interactive": false})).await;
        for private in ["sonnet", "profile", "Unsent", PROMPT, ANSWER] {
            assert!(!snapshot.value.to_string().contains(private), "{private:?} is in {}", snapshot.value);
        }
        let picker = "Select ChatGPT model";
        client.call("click_ref", reference(&earlier, picker)).await.fails_with("snapshot.stale-ref", "latest");
        for name in ["Regenerate response", "Share", "More actions"] {
            client.call("click_ref", reference(&snapshot, name)).await.fails_with("snapshot.click-refused", name);
        }
        case.pressed_nothing();
        client.call("click_ref", reference(&snapshot, picker)).await.has("/ok", true);
        client.call("click_ref", reference(&snapshot, picker)).await.fails_with("snapshot.stale-ref", "spent");
        assert_eq!(case.replica.pressed(), ["picker"]);

        let snapshot = client.call("snapshot", json!({"rootSelector": "form"})).await;
        assert!(snapshot.text("text").contains("[expanded]") && !snapshot.text("text").contains("Share"));
        let devtools = case.devtools().await;
        let tab = devtools.tab_at(&url).await;
        tab.evaluate("document.querySelector('[data-codex-intelligence-trigger]').ariaLabel = 'Poista'").await;
        client.call("click_ref", reference(&snapshot, picker)).await.fails_with("snapshot.stale-ref", "changed");
        assert_eq!(devtools.tabs_at("http").await.len(), 1, "tabs pile up");
        case.received(&[PROMPT]);
        client.close().await;
    })
    .await;
}
