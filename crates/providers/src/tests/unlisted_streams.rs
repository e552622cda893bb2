//! Exchanges at addresses that the rules do not list.

use lastword_core::site::{Saved, Stream};
use lastword_ports::browser::{Flow, Traffic};
use lastword_ports::site::StreamParser;
use lastword_streams::TrafficParser;
use serde_json::json;

use crate::rules::load::built_in;

const PAGE: &str = "Steep the **leaves** for two minutes, [Tea](u) then pour the café's pot.";

fn parse(flows: impl IntoIterator<Item = Flow>) -> TrafficParser {
    let mut traffic = TrafficParser::new(&built_in("grok").stream, None);
    for (serial, flow) in (1..).zip(flows) {
        traffic.feed(&Traffic { serial, channel: 1, flow });
    }
    traffic
}

fn streams(flows: impl IntoIterator<Item = Flow>, page: &str) -> Vec<Stream> {
    parse(flows).answers(None, page).into_iter().map(|answer| answer.stream).collect()
}

fn unlisted(body: &str) -> Vec<Flow> {
    let pieces = body.split_inclusive(' ').map(|piece| Flow::Data(piece.into()));
    [Flow::Unlisted("/x".into()), Flow::Status(200)].into_iter().chain(pieces).collect()
}

#[test]
fn f1_an_open_response_vetoes_if_it_carries_the_pages_text_in_any_framing() {
    let said = "Steep the **leaves** for two minutes, then pour the café's pot.";
    let each = |frame: fn(&str) -> String| said.split_inclusive(' ').map(frame).collect::<String>();
    let cases = [
        ("plain text", said.to_owned(), PAGE, true),
        ("events", each(|word| format!("data: {word}\n\n")), PAGE, true),
        ("tokens", each(|word| format!("{}\n", json!({"id": "a1", "n": 1, "x": {"y": word}}))), PAGE, true),
        ("JSON in JSON", json!([json!([format!("Hm.\n{said}")]).to_string()]).to_string(), PAGE, true),
        ("escaped", r#"{"a": "\u4f60\u597d"}"#.into(), "你好", true),
        ("a feed of other things", r#"{"unread": 2, "note": "Steep prices for tea"}"#.into(), PAGE, false),
        ("a short answer that it has in passing", r#"{"a": "Yes or no"}"#.into(), "Yes", false),
        ("no answer yet", said.to_owned(), "", false),
    ];
    for (name, body, page, vetoes) in cases {
        assert_eq!(
            streams(unlisted(&body), page),
            Vec::from_iter(vetoes.then_some(Stream::Open { events: 0 })),
            "{name}"
        );
        assert_eq!(streams([unlisted(&body), vec![Flow::End]].concat(), page), [], "{name}, once it is over");
    }
}

#[test]
fn f1_a_request_with_our_prompt_vetoes_until_it_is_over_and_a_socket_does_not() {
    let asked = || Flow::Prompt("/x".into());
    assert_eq!(streams([asked()], PAGE), [Stream::Open { events: 0 }]);
    assert_eq!(streams([asked(), Flow::Status(500), Flow::End], PAGE), [], "a failure of what may be telemetry");
    assert_eq!(streams([asked(), Flow::Out("Tea?".into())], PAGE), []);
}

#[test]
fn a_known_format_at_a_new_address_is_believed_only_about_the_pages_text() {
    let answering = |text: &str| {
        let line = json!({"result": {"conversation": {"conversationId": "c"}, "modelResponse": {"message": text}}});
        [Flow::Prompt("/x".into()), Flow::Status(200), Flow::Data(format!("{line}\n")), Flow::End]
    };
    let said = "Steep the leaves for two minutes, then pour the pot.";
    assert_eq!(streams(answering(said), said), [Stream::Ended { answer: Some(said.into()) }]);
    assert_eq!(streams(answering("Steep the leaves for two minutes"), &said.repeat(2)), [], "a title");
    assert_eq!(parse(answering(said)).conversation(), Some("c"));
    let anothers = [Flow::Unlisted("/x".into())].into_iter().chain(answering(said).into_iter().skip(1));
    assert_eq!(parse(anothers).conversation(), None, "it did not carry our prompt");
}

#[test]
fn a_saved_chat_is_known_at_a_new_address() {
    let chat = json!({"responses": [{"parentResponseId": "a", "partial": true}]}).to_string();
    let traffic = parse([unlisted(&chat), vec![Flow::End]].concat());
    assert_eq!([traffic.saved("a"), traffic.saved("b")], [Some(Saved::Unfinished), None]);
}
