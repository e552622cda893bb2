//! The recordings in `../shared/streams`, which are the stream readers' only contact with the real sites, and HAR files.

use std::path::Path;
use std::process::Command;

use lastword_ports::site::Sites;
use lastword_providers::{Catalogue, End};
use serde_json::{Value, json};

/// Those of the sites that are built in, each with its site and its label.
fn recordings() -> impl Iterator<Item = (std::path::PathBuf, String, Value)> {
    let sites = Catalogue::new(None).vendors();
    let all = crate::labelled("streams").into_iter();
    all.map(|(path, labels)| (path, labels["site"].as_str().unwrap().to_owned(), labels["expect"].clone()))
        .filter(move |(_, site, _)| sites.contains(site))
}

fn inspect(file: &Path, site: &str) -> Value {
    let home = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_lastword"));
    command.env("LASTWORD_HOME", home.path()).args(["inspect", "--stream", "--json", "--vendor", site]).arg(file);
    let output = command.output().unwrap();
    let result: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(output.status.code(), Some(if result["ok"] == true { 0 } else { 2 }), "{result}");
    result
}

fn inspect_text(text: &str, site: &str) -> Value {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    inspect(file.path(), site)
}

#[test]
fn every_recording_is_read_as_labelled() {
    for (path, site, label) in recordings() {
        let read = inspect(&path, &site);
        // A stop leaves no marker on the wire.
        let end = if label["end"] == "stopped" { &json!("cut") } else { &label["end"] };
        assert_eq!((&read["end"], &read["warnings"]), (end, &json!([])), "{}", path.display());
        let last_words = label["textEndsWith"].as_str().unwrap_or_default();
        assert!(read["text"].as_str().unwrap().ends_with(last_words), "{}: {read}", path.display());
    }
}

#[test]
fn no_recording_is_finished_before_its_text_and_its_end_have_come() {
    let sites = Catalogue::new(None);
    for (path, site, _) in recordings() {
        let text = std::fs::read_to_string(&path).unwrap();
        let whole = sites.inspect_stream(&text, &site).unwrap();
        // Every event ends at one of these, and many are inside one.
        let cuts = text.match_indices(['\n', ']', '}']).map(|(at, _)| at + 1);
        let ends: Vec<End> = cuts
            .map(|at| {
                let part = sites.inspect_stream(&text[..at], &site).unwrap();
                let is_right = part.end == End::Cut || (part.end, &part.text) == (whole.end, &whole.text);
                assert!(is_right, "{} cut at byte {at}: {part:?}", path.display());
                part.end
            })
            .collect();
        assert_eq!(ends.first(), Some(&End::Cut), "{}", path.display());
    }
}

fn har(entries: &[Value]) -> String {
    serde_json::to_string_pretty(&json!({"log": {"version": "1.2", "entries": entries}})).unwrap()
}

fn request(second: u32, url: &str, response: Value) -> Value {
    let request = json!({"method": "POST", "url": url, "headers": [{"name": "Authorization", "value": "secret"}]});
    json!({"startedDateTime": format!("2026-01-01T00:00:{second:02}.000Z"), "request": request, "response": response})
}

#[test]
fn a_recording_inside_a_har_file_is_read_the_same() {
    for (path, site, _) in recordings() {
        let text = std::fs::read_to_string(&path).unwrap();
        let body = json!({"status": 200, "content": {"text": text}});
        let entry = match (site.as_str(), path.file_name().unwrap().to_str().unwrap()) {
            ("chatgpt", "signed-out.ndjson") => {
                request(1, "https://chatgpt.com/unauth-mweb/conversation/updates", body)
            }
            ("chatgpt", _) => request(1, "https://chatgpt.com/backend-api/f/conversation", body),
            ("gemini", "webchannel-short-answer.txt") => request(1, "https://a.example/v1/processSession?VER=8", body),
            ("gemini", _) => request(1, "https://gemini.google.com/_/StreamGenerate?at=secret", body),
            ("claude", _) => request(1, "https://claude.ai/api/organizations/1/chat_conversations/2/completion", body),
            (_, "reconnect-opening.ndjson") => {
                request(1, "https://grok.com/rest/app-chat/conversations/reconnect-response-v2/1", body)
            }
            (_, "short-answer.ndjson") => request(1, "https://grok.com/rest/app-chat/conversations/new", body),
            _ => {
                let mut socket = request(1, "wss://grok.com/ws/mgw/", json!({"status": 101}));
                let message = |line| json!({"type": "receive", "time": 1_767_225_602.5, "opcode": 1, "data": line});
                socket["_webSocketMessages"] = text.lines().map(message).collect();
                socket
            }
        };
        let other = request(0, "https://a.example/telemetry", json!({"status": 500, "content": {}}));
        assert_eq!(inspect_text(&har(&[other, entry]), &site), inspect(&path, &site), "{}", path.display());
    }
}

#[test]
fn a_har_file_is_judged_by_its_last_answer_or_says_what_it_lacks() {
    let chat = |second, response| request(second, "http://127.0.0.1:8080/v1/chat/completions", response);
    let says = |text: &str, finish: &str| {
        let event = json!({"choices": [{"delta": {"content": text}, "finish_reason": finish}]});
        json!({"status": 200, "content": {"text": format!("data: {event}\n\n")}})
    };
    let encoded = "ZGF0YTogeyJjaG9pY2VzIjpbeyJkZWx0YSI6eyJjb250ZW50IjoiVHdvIn19XX0KCg==";
    let broken =
        json!({"status": 200, "_error": "net::ERR_FAILED", "content": {"text": encoded, "encoding": "base64"}});
    let cases = [
        (vec![chat(2, says("Two", "length")), chat(1, says("One", "stop"))], ["length", "Two", "several-answers"]),
        (vec![chat(1, broken)], ["cut", "Two", ""]),
        (vec![chat(1, json!({"status": 429, "content": {}}))], ["error", "", ""]),
        (vec![chat(1, json!({"status": 200, "content": {}}))], ["cut", "", "body-not-saved"]),
    ];
    for (entries, [end, text, warning]) in cases {
        let read = inspect_text(&har(&entries), "llama-cpp");
        assert_eq!([&read["end"], &read["text"]], [end, text], "{read}");
        assert_eq!(read["warnings"][0].as_str().and_then(|it| it.split(':').next()).unwrap_or_default(), warning);
    }
    let elsewhere = har(&[request(1, "http://127.0.0.1/api/talk?key=secret", says("One", "stop"))]);
    for (text, told) in [(&elsewhere[..], "answer: /api/talk"), (&elsewhere[..60], "damaged"), (" ", "empty")] {
        let refusal = inspect_text(text, "llama-cpp");
        assert!(refusal["error"]["message"].as_str().unwrap().contains(told), "{refusal}");
        assert!(!refusal.to_string().contains("secret"), "{refusal}");
    }
    assert!(inspect_text("<html>", "grok")["warnings"][0].as_str().unwrap().starts_with("stream-not-understood"));
}
