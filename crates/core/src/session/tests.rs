use std::time::Duration;

use jiff::Timestamp;
use lastword_base::{Code, Problem};
use serde_json::{Value, json};

use super::*;
use crate::attachment::Attachment;
use crate::fixtures::proven;
use crate::generated::{Offered, SavedFile};
use crate::page::{Answer, Source};
use crate::report::Sent;

const NOW: Timestamp = Timestamp::UNIX_EPOCH;

/// A turn after these events, in order.
fn after(events: &str) -> Turn {
    let mut turn = Turn::new("Tea?", Duration::ZERO, NOW);
    let problem = |code| Problem::new(code, "test");
    for event in events.split_whitespace() {
        match event {
            "click" => turn.set_intent(Intent::default()),
            "shown" => turn.confirm(Binding { id: Some("u1".into()), firm: true }),
            "proven" => {
                _ = turn.complete(&proven(Answer { markdown: "Two minutes.".into(), ..Answer::default() }), NOW)
            }
            "collected" => turn.collected = true,
            "imported" => turn.imported = Some(Imported { record: String::new(), finished: true, only_turn: true }),
            "signed-out" => turn.fail(problem(Code::SignedOut), NOW),
            "limited" => turn.fail(problem(Code::RateLimited), NOW),
            "error" => turn.fail(problem(Code::TurnError), NOW),
            "refused" => turn.fail_unsent(problem(Code::Dialog), NOW),
            "abandoned" => turn.abandon_if_unclicked(NOW),
            "withdrawn" => turn.withdraw(NOW),
            "resumed" => turn.resume(),
            other => panic!("no event {other}"),
        }
    }
    turn
}

#[test]
fn only_a_prompt_that_provably_never_left_counts_as_unsent() {
    let cases = [
        ("", Sent::Unknown, None),
        ("abandoned", Sent::No, Some(Code::NotSent)),
        ("withdrawn", Sent::No, Some(Code::Stopped)),
        ("click refused", Sent::No, Some(Code::Dialog)),
        ("click abandoned withdrawn", Sent::Unknown, None),
        ("click signed-out", Sent::Unknown, Some(Code::SignedOut)),
        ("click error refused", Sent::Unknown, Some(Code::TurnError)),
        ("click shown refused", Sent::Yes, None),
        ("refused resumed", Sent::No, Some(Code::Dialog)),
        ("click shown signed-out resumed", Sent::Yes, None),
        ("click shown error resumed proven signed-out", Sent::Yes, Some(Code::TurnError)),
        ("click shown proven error", Sent::Yes, None),
    ];
    for (events, sent, code) in cases {
        let turn = after(events);
        assert_eq!((turn.sent(), turn.problem().map(|problem| problem.code)), (sent, code), "{events}");
    }
}

#[test]
fn an_answer_is_owed_until_it_is_collected_or_cannot_come() {
    // Whether it is owed, and whether a follow-up would hide an answer that is not stored.
    let cases = [
        ("click shown", true, true),
        ("click shown signed-out", true, true),
        ("click shown limited", true, false),
        ("click shown error", false, false),
        ("refused", false, false),
        ("click shown proven", true, false),
        ("click shown proven collected", false, false),
        ("click imported", true, true),
        ("click imported collected", false, true),
        ("click imported collected shown proven", true, false),
    ];
    for (events, owed, in_the_page) in cases {
        let turn = after(events);
        assert_eq!((turn.is_owed(), turn.may_hold_an_answer()), (owed, in_the_page), "{events}");
    }
    let unfound = ["click", "imported", "imported shown"].map(|events| after(events).unfound_import().is_some());
    assert_eq!(unfound, [false, true, false]);
}

#[test]
fn a_report_says_what_the_record_knows() {
    let mut session = Session::new("S".into(), "site", "https://site.example/".into(), after("click shown"));
    let id = session.latest();
    let shown = |session: &Session| serde_json::to_value(session.report(&id)).unwrap();
    session.announced = Some(Conversation { id: "1".into(), url: "https://site.example/c/1".into() });
    let running = json!({
        "ok": true, "status": "polling", "vendor": "site", "sessionId": id.session, "turn": 1, "sent": "yes",
        "url": "https://site.example/c/1", "phase": "queued", "model": {"requested": null, "observed": null},
        "sources": [], "files": [], "warnings": [], "recoverable": true, "retryHint": "watch-or-poll",
    });
    assert_eq!(shown(&session), running);
    session.temporary = true;
    assert_eq!(shown(&session)["url"], Value::Null, "a temporary chat cannot be reopened");

    let turn = session.turn_mut(&id);
    let file = |name: &str, confirmed| Attachment { name: name.into(), path: String::new(), size_bytes: 1, confirmed };
    turn.attachments = vec![file("seen.txt", true), file("unseen.txt", false)];
    turn.complete(
        &proven(Answer {
            markdown: "Two minutes.".into(),
            sources: vec![Source { title: "Tea".into(), url: "https://tea.example/".into() }],
            warnings: vec![
                String::from("file-not-included: a.csv").into(),
                String::from("widget").into(),
                String::from("widget").into(),
            ],
            files: vec![Offered { name: Some("a.csv".into()), link: None }],
        }),
        NOW,
    );
    assert!(turn.lacks_files());
    let complete = shown(&session);
    let warnings = [
        "widget",
        "attachment-unconfirmed: the sent turn does not show unseen.txt",
        "download-failed: a.csv: not fetched yet; the next poll tries again",
    ];
    assert_eq!(complete["warnings"], json!(warnings));
    assert_eq!(complete["sources"], json!([{"title": "Tea", "url": "https://tea.example/"}]));
    assert_eq!((&complete["responseStableMs"], &complete["proof"]["turnId"]), (&json!(3000), &json!("u1")));
    assert_eq!(complete["attachments"][1]["name"], "unseen.txt");

    let saved = SavedFile { name: "a.csv".into(), path: "/out/a.csv".into(), size_bytes: 1, sha256: "0".into() };
    session.turn_mut(&id).files[0].saved = Some(saved.clone());
    assert!(!session.turn(&id).lacks_files());
    let report = session.report(&id);
    assert_eq!((report.files, report.warnings.len()), (vec![saved], 2));
}
