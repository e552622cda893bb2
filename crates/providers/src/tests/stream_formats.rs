//! The streams of the sites whose format is code.

use lastword_base::{Code, Problem};
use lastword_core::site::{Saved, Stream, Unfinished};
use lastword_ports::browser::{Flow, Traffic};
use lastword_ports::site::StreamParser;
use lastword_streams::{StreamRules, TrafficParser};
use serde_json::{Value, json};

use crate::rules::load::built_in;

pub(super) fn stream_of(vendor: &str, flows: &[Vec<(u64, Flow)>]) -> Stream {
    last_stream(&parse(vendor, flows))
}

fn last_stream(parser: &TrafficParser) -> Stream {
    parser.answers(None, "").pop().map_or(Stream::Unheard, |answer| answer.stream)
}

pub(super) fn parse(vendor: &str, flows: &[Vec<(u64, Flow)>]) -> TrafficParser {
    parse_by(&built_in(vendor).stream, flows)
}

pub(super) fn parse_by(rules: &StreamRules, flows: &[Vec<(u64, Flow)>]) -> TrafficParser {
    let mut parser = TrafficParser::new(rules, None);
    for (serial, (channel, flow)) in (1..).zip(flows.concat()) {
        parser.feed(&Traffic { serial, channel, flow });
    }
    parser
}

/// A response on `channel`, delivered three characters at a time.
pub(super) fn response(channel: u64, path: &str, status: u16, body: &str) -> Vec<(u64, Flow)> {
    let characters: Vec<char> = body.chars().collect();
    let pieces = characters.chunks(3).map(|piece| Flow::Data(piece.iter().collect()));
    [Flow::Request(path.into()), Flow::Status(status)].into_iter().chain(pieces).map(|flow| (channel, flow)).collect()
}

pub(super) fn sse(events: &[Value]) -> String {
    events.iter().map(|event| format!("event: delta\ndata: {event}\n\n").replace("\"[DONE]\"", "[DONE]")).collect()
}

fn opens(id: &str, slot: u64, channel: &str, text: &str) -> Value {
    let content = json!({"content_type": "text", "parts": [text]});
    let message = json!({"id": id, "author": {"role": "assistant"}, "channel": channel, "content": content, "status": "in_progress", "metadata": {}});
    json!({"p": "", "o": "add", "c": slot, "v": {"message": message}})
}

fn closes(finish: &str) -> Value {
    let set = |path: &str, value: Value| json!({"p": format!("/message/{path}"), "o": "replace", "v": value});
    let changes = [
        set("status", json!("finished_successfully")),
        set("end_turn", json!(true)),
        set("metadata/finish_details", json!({"type": finish})),
    ];
    json!({"p": "", "o": "patch", "v": changes})
}

pub(super) fn ended(text: &str) -> Stream {
    Stream::Ended { answer: Some(text.into()) }
}

pub(super) fn short(how: Unfinished, said: &str) -> Stream {
    Stream::Unfinished { how, said: Some(said.into()) }
}

pub(super) fn code(stream: Stream) -> Code {
    match stream {
        Stream::Failed(problem) => problem.code,
        other => panic!("{other:?}"),
    }
}

#[test]
fn chatgpt_ends_only_with_a_closed_final_message() {
    let begun = [
        opens("a", 0, "commentary", "I will check."),
        opens("b", 1, "final", "Two"),
        json!({"p": "/message/content/parts/0", "o": "append", "v": " min"}),
        json!({"v": "utes\u{e200}cite\u{e202}turn0\u{e201}"}),
    ];
    let send = |more: &[Value]| response(1, "/f/conversation", 200, &sse(&[&begun, more].concat()));
    let done = || json!("[DONE]");
    let over = |flow| vec![(1, flow)];
    assert!(matches!(stream_of("chatgpt", &[send(&[closes("stop")])]), Stream::Open { .. }), "more can follow");
    assert_eq!(stream_of("chatgpt", &[send(&[closes("stop"), done()])]), ended("Two minutes"));
    assert_eq!(
        stream_of("chatgpt", &[send(&[closes("stop"), done()]), over(Flow::Cut)]),
        ended("Two minutes"),
        "the page hangs up"
    );
    assert_eq!(stream_of("chatgpt", &[send(&[]), over(Flow::Cut)]), short(Unfinished::Cut, "Two minutes"));
    assert_eq!(
        stream_of("chatgpt", &[send(&[]), over(Flow::End)]),
        short(Unfinished::Cut, "Two minutes"),
        "closed by a proxy"
    );
    assert_eq!(stream_of("chatgpt", &[send(&[done()]), over(Flow::End)]), short(Unfinished::Closed, "Two minutes"));
    assert_eq!(code(stream_of("chatgpt", &[send(&[closes("interrupted"), done()])])), Code::Stopped);
    assert_eq!(code(stream_of("chatgpt", &[send(&[closes("max_tokens"), done()])])), Code::Truncated);
    assert_eq!(code(stream_of("chatgpt", &[send(&[json!({"error": "Something went wrong"})])])), Code::TurnError);
}

#[test]
fn chatgpt_is_followed_through_a_handoff() {
    let handoff = json!({"type": "stream_handoff", "options": [{"topic_id": "ours"}]});
    let first = [
        response(1, "/f/conversation", 200, &sse(&[opens("b", 0, "final", "Two"), handoff, json!("[DONE]")])),
        vec![(1, Flow::End)],
    ]
    .concat();
    let frame = |topic: &str, inner: Value| {
        (2, Flow::In(json!([{"topic_id": topic, "payload": {"payload": inner}}]).to_string()))
    };
    let item =
        |id: &str, event: Value| json!({"type": "stream-item", "stream_item_id": id, "encoded_item": sse(&[event])});
    let more = || frame("ours", item("1", json!({"p": "/message/content/parts/0", "o": "append", "v": " minutes"})));
    let done = |topic| frame(topic, json!({"type": "done"}));

    assert_eq!(stream_of("chatgpt", &[first.clone(), vec![done("theirs")]]), short(Unfinished::Handoff, "Two"));
    assert!(matches!(stream_of("chatgpt", &[first.clone(), vec![more()]]), Stream::Open { .. }));
    let socket = vec![more(), more(), frame("ours", item("2", closes("stop"))), done("ours")];
    assert_eq!(stream_of("chatgpt", &[first.clone(), socket]), ended("Two minutes"));
    let Flow::In(begun) = more().1 else { panic!() };
    let catchups: Value = serde_json::from_str(&begun).unwrap();
    let subscribed = (2, Flow::In(json!([{"type": "reply", "reply": {"catchups": catchups}}]).to_string()));
    let socket = vec![subscribed, frame("ours", item("2", closes("stop"))), done("ours")];
    assert_eq!(stream_of("chatgpt", &[first.clone(), socket]), ended("Two minutes"), "begun before the subscription");
    let error = frame("ours", json!({"type": "error", "message": "Too many requests"}));
    assert_eq!(code(stream_of("chatgpt", &[first.clone(), vec![more(), error]])), Code::RateLimited);
    let refused = [response(3, "/f/conversation/resume", 404, "{}"), vec![(3, Flow::End)]].concat();
    assert_eq!(stream_of("chatgpt", &[first.clone(), refused]), short(Unfinished::Handoff, "Two"));
    let resumed = response(
        3,
        "/f/conversation/resume",
        200,
        &sse(&[opens("b", 0, "final", "Two minutes"), closes("stop"), json!("[DONE]")]),
    );
    assert_eq!(stream_of("chatgpt", &[first, resumed]), ended("Two minutes"));
}

#[test]
fn the_labels_of_a_form_are_no_part_of_what_chatgpt_said() {
    let source = "<text>Which tea?</text><radio value=\"g\">Green</radio><button onClick={() => go()}>Choose</button>";
    let mut message = opens("a", 0, "final", source);
    message["v"]["message"]["metadata"]["model_dil_v2"] =
        json!({"fallbackMarkdown": "Which tea?\n\nGreen\n\n[Choose]"});
    let body = sse(&[message, closes("stop"), json!("[DONE]")]);
    assert_eq!(stream_of("chatgpt", &[response(1, "/f/conversation", 200, &body)]), ended("Which tea?"));
}

#[test]
fn a_refusal_fails_the_turn_and_an_unknown_format_proves_nothing() {
    for vendor in ["chatgpt", "gemini", "grok"] {
        let end = || vec![(1, Flow::End)];
        assert_eq!(code(stream_of(vendor, &[response(1, "/send", 429, "{}"), end()])), Code::RateLimited);
        let strange = || response(1, "/send", 200, "data: {\"kind\": 7}\n[[\"x\"]]\n");
        assert_eq!(stream_of(vendor, &[strange()]), Stream::Open { events: 0 }, "{vendor}");
        assert_eq!(stream_of(vendor, &[strange(), end()]), Stream::Unheard, "{vendor}");
    }
    let gone = response(1, "/f/conversation/resume", 410, "{}");
    assert_eq!(stream_of("chatgpt", &[gone, vec![(1, Flow::End)]]), Stream::Unheard);
}

#[test]
fn gemini_ends_with_a_finished_candidate() {
    let frame = |text: &str, state: u8| {
        let reply = json!([null, ["c_1", "r_1"], null, null, [["rc_1", [text], 0, 0, 0, 0, 0, 0, [state]]]]);
        vec![
            response(
                1,
                "/StreamGenerate",
                200,
                &format!(")]}}'\n99\n{}\n", json!([["wrb.fr", null, reply.to_string()]])),
            ),
            vec![(1, Flow::End)],
        ]
    };
    assert_eq!(stream_of("gemini", &frame("Two minutes", 2)), ended("Two minutes"));
    assert_eq!(stream_of("gemini", &frame("Two", 1)), short(Unfinished::Closed, "Two"));
    let job = "On it. http://googleusercontent.com/agentic_processing_chip/0";
    assert_eq!(stream_of("gemini", &frame(job, 2)), short(Unfinished::Handoff, "On it. "));
    let canvas = "Here. http://googleusercontent.com/immersive_entry_chip/0";
    assert_eq!(stream_of("gemini", &frame(canvas, 2)), ended("Here. "));
    assert_eq!(stream_of("gemini", &frame("Two.<FollowUp label=\"a > b?\" query=\"More\"/>", 2)), ended("Two."));
    assert_eq!(
        stream_of("gemini", &frame("Two.<ElicitationsGroup message=\"Mo", 1)),
        short(Unfinished::Closed, "Two.")
    );

    let mut canned = vec![Value::Null; 32];
    (canned[4], canned[31]) = (json!([["rc_1", ["Sorry."], 0, 0, 0, 0, 0, 0, [2]]]), json!(true));
    let body = json!([["wrb.fr", null, json!(canned).to_string()]]).to_string();
    assert_eq!(code(stream_of("gemini", &[response(1, "/StreamGenerate", 200, &body)])), Code::TurnError);
}

#[test]
fn grok_is_followed_through_a_reconnection() {
    let reply = |message: &str, sender: &str, errors: Value| json!({"modelResponse": {"message": message, "sender": sender, "partial": false, "streamErrors": errors}});
    let lines = |channel, path, status, responses: &[Value]| {
        let body: String = responses.iter().map(|it| format!("{}\n", json!({"result": {"response": it}}))).collect();
        response(channel, path, status, &body)
    };
    let cut = [lines(1, "/new", 200, &[json!({"token": "Two"})]), vec![(1, Flow::Cut)]].concat();
    let again = |status, last: &[Value]| {
        let opening = [reply("", "", json!([])), json!({"token": "Two min"})];
        stream_of(
            "grok",
            &[
                cut.clone(),
                lines(2, "/reconnect-response-v2/r", status, &[&opening, last].concat()),
                vec![(2, Flow::End)],
            ],
        )
    };
    assert_eq!(again(200, &[]), short(Unfinished::Closed, "Two min"));
    assert_eq!(again(200, &[reply("Two minutes", "assistant", json!([]))]), ended("Two minutes"));
    assert_eq!(code(again(200, &[reply("Two", "assistant", json!([{"message": "High demand"}]))])), Code::Overloaded);
    assert_eq!(again(404, &[]), short(Unfinished::Cut, "Two"));
}

#[test]
fn grok_ends_with_the_done_event_of_our_response() {
    let event = |event: Value| (1, Flow::In(json!({"session_id": "s", "event": event}).to_string()));
    let chunk = |id: &str, channel: &str, text: &str| {
        event(
            json!({"type": "response.chunk", "response_id": id, "chunk": {"text": {"channel": channel, "text": text}}}),
        )
    };
    let done = |id: &str, status: &str| {
        vec![event(json!({"type": "response.done", "response": {"id": id, "status": status}}))]
    };
    let begun = vec![
        (1, Flow::Out(json!({"session_id": "s", "event": {"type": "response.create", "event_id": "e"}}).to_string())),
        event(json!({"type": "response.created", "client_event_id": "e", "response": {"id": "r"}})),
        chunk("r", "CHANNEL_ASSISTANT_THINKING", "Hm."),
        chunk("other", "CHANNEL_ASSISTANT_RESPONSE", "No."),
        chunk("r", "CHANNEL_ASSISTANT_RESPONSE", "Two minutes"),
        event(json!({"type": "conversation.live.updated", "streaming": false})),
    ];
    assert!(matches!(stream_of("grok", &[begun.clone(), done("other", "completed")]), Stream::Open { .. }));
    assert_eq!(stream_of("grok", &[begun.clone(), done("r", "completed")]), ended("Two minutes"));
    assert_eq!(code(stream_of("grok", &[begun.clone(), done("r", "failed")])), Code::TurnError);
    assert_eq!(stream_of("grok", &[begun, vec![(1, Flow::Closed)]]), short(Unfinished::Cut, "Two minutes"));
}

#[test]
fn the_chat_that_a_page_loads_says_how_each_reply_ended_and_is_no_stream() {
    const ID: &str = "6a3cb94e-f428-83ee-a333-c8179e1d8e47";
    let prompt = |id: &str| json!({"id": id, "author": {"role": "user"}});
    let answer = |status: &str, finish: &str| {
        let mut message = opens("m", 0, "final", "Two")["v"]["message"].take();
        (message["status"], message["end_turn"]) = (json!(status), json!(true));
        message["metadata"]["finish_details"] = json!({"type": finish});
        message
    };
    let done = |finish| answer("finished_successfully", finish);
    let messages = json!([
        done("stop"),
        prompt("a"),
        done("stop"),
        prompt("b"),
        done("stop"),
        done("interrupted"),
        prompt("c"),
        answer("in_progress", ""),
        prompt("d"),
    ]);
    let reply = |parent: &str, partial: bool| json!({"parentResponseId": parent, "partial": partial});
    let responses = json!([reply("a", true), reply("a", false), reply("b", true), {"parentResponseId": "c"}]);
    let listed = messages.as_array().unwrap();
    let mut nodes: serde_json::Map<_, _> = (listed.iter().zip(1..))
        .map(|(message, at)| (at.to_string(), json!({"message": message, "parent": (at - 1).to_string()})))
        .collect();
    nodes.insert("another branch".into(), json!({"message": done("interrupted"), "parent": "1"}));
    let turn = |id: &str, text: &str, state: u8| {
        json!([["c_1", format!("r_{id}")], null, null, [[["rc_1", [text], 0, 0, 0, 0, 0, 0, [state]]]]])
    };
    let turns = json!([[turn("a", "Tea", 2), turn("b", "T", 1), turn("c", "/agentic_processing_chip/0", 2)]]);
    let stopped = || Problem::new(Code::Stopped, "the answer was stopped before its end");
    use Saved::*;
    let cases = [
        (
            "chatgpt",
            format!("/backend-api/conversation/{ID}"),
            json!({"mapping": nodes, "current_node": listed.len().to_string()}),
            [Finished, Failed(stopped()), Unfinished, Unclear],
        ),
        (
            "gemini",
            "/_/BardChatUi/data/batchexecute".into(),
            json!([["wrb.fr", "hNvQHb", turns.to_string()]]),
            [Finished, Unfinished, Unclear, Unclear],
        ),
        (
            "chatgpt",
            format!("/backend-api/conversations/{ID}"),
            json!({"messages": messages}),
            [Finished, Failed(stopped()), Unfinished, Unclear],
        ),
        (
            "grok",
            format!("/rest/app-chat/conversations/{ID}/load-responses"),
            json!({"responses": responses}),
            [Finished, Unfinished, Unclear, Unclear],
        ),
    ];
    for (vendor, path, chat, expected) in cases {
        let loading = response(1, &path, 200, &chat.to_string());
        assert_eq!(parse(vendor, std::slice::from_ref(&loading)).saved("a"), None, "{vendor}");
        let parser = parse(vendor, &[loading, vec![(1, Flow::End)]]);
        assert_eq!(["response-a", "b", "c", "d"].map(|id| parser.saved(id)), expected.map(Some), "{vendor}");
        assert_eq!(last_stream(&parser), Stream::Unheard, "{vendor}");
        let refused = parse(vendor, &[response(1, &path, 429, "<html>"), vec![(1, Flow::End)]]);
        assert_eq!((refused.saved("a"), last_stream(&refused)), (Some(Unclear), Stream::Unheard), "{vendor}");
    }
}
