//! The streams that a site's file describes.

use lastword_core::site::Stream;
use lastword_ports::browser::Flow;
use lastword_ports::site::StreamParser;
use lastword_streams::StreamRules;
use serde_json::{Value, json};

use super::stream_formats::{parse_by, response, sse};
use crate::rules::load::built_in;

/// Each answer as its state and its text.
fn answers_in(rules: &StreamRules, flows: &[Vec<(u64, Flow)>]) -> String {
    let state = |stream: &Stream| match stream {
        Stream::Open { .. } => "open".to_owned(),
        Stream::Ended { .. } => "ended".to_owned(),
        Stream::Unfinished { how, .. } => format!("{how:?}").to_lowercase(),
        Stream::Failed(problem) => problem.code.as_str().to_owned(),
        other => panic!("{other:?}"),
    };
    let answers = parse_by(rules, flows).answers(None, "");
    answers.iter().map(|it| format!("{}:{}", state(&it.stream), it.said)).collect::<Vec<_>>().join(" | ")
}

fn rules(section: Value) -> StreamRules {
    serde_json::from_value(section).unwrap()
}

#[test]
fn a_response_of_its_own_ends_only_with_the_event_that_says_so() {
    let chunk = |delta: Value, finish: Value| json!({"choices": [{"delta": delta, "finish_reason": finish}]});
    let says = |text: &str| chunk(json!({"content": text}), Value::Null);
    let ends = |reason: &str| chunk(json!({}), reason.into());
    let begun = [chunk(json!({"reasoning_content": "Hm."}), Value::Null), says("Two"), says(" minutes")];
    let done = || json!("[DONE]");
    let cases = [
        (vec![], None, "open:Two minutes"),
        (vec![ends("stop"), done()], Some(Flow::End), "ended:Two minutes"),
        (vec![ends("stop")], Some(Flow::Cut), "ended:Two minutes"),
        (vec![chunk(json!({"content": "."}), "stop".into())], None, "ended:Two minutes."),
        (vec![ends("length"), ends("stop")], Some(Flow::End), "provider.truncated:Two minutes"),
        (vec![json!({"error": {"message": "no"}}), says("!"), ends("stop")], None, "provider.turn-error:Two minutes!"),
        (vec![ends("tool_calls"), done()], Some(Flow::End), "handoff:Two minutes"),
        (vec![done()], Some(Flow::End), "closed:Two minutes"),
        (vec![], Some(Flow::Cut), "cut:Two minutes"),
    ];
    let llama = built_in("llama-cpp").stream;
    for (more, last, expected) in cases {
        let body = response(1, "/", 200, &sse(&[&begun[..], &more].concat()));
        assert_eq!(answers_in(&llama, &[body, last.into_iter().map(|flow| (1, flow)).collect()]), expected);
    }
    let whole = |channel, status, events: &[Value]| {
        [response(channel, "/", status, &sse(events)), vec![(channel, Flow::End)]].concat()
    };
    let after_a_tool =
        [whole(1, 200, &[says("Wait."), ends("tool_calls")]), whole(2, 200, &[says("Two"), ends("stop")])];
    assert_eq!(answers_in(&llama, &after_a_tool), "ended:Two");
    assert_eq!(answers_in(&llama, &[whole(1, 429, &[])]), "provider.rate-limited:");
    assert_eq!(answers_in(&llama, &[whole(1, 200, &[json!({"kind": 7})])]), "");
    let of_an_earlier_turn = whole(1, 200, &[says("Old"), ends("stop")]).split_off(2);
    assert_eq!(answers_in(&llama, &[of_an_earlier_turn]), "");
}

#[test]
fn a_socket_is_read_for_our_chat_only_and_through_a_reconnection() {
    let on = |channel, chat: &str, kind: &str, data: Value| {
        let event = json!({"chat_id": chat, "message_id": format!("{chat}1"), "data": {"type": kind, "data": data}});
        vec![(channel, Flow::In(format!("42{}", json!(["events", event]))))]
    };
    let says = |channel, chat, text: &str| {
        on(channel, chat, "response:completion", json!({"type": "response.output_text.delta", "delta": text}))
    };
    let ends = |channel, chat| on(channel, chat, "chat:completion", json!({"choices": [{"finish_reason": "stop"}]}));
    let done = |channel, text: &str| {
        let output = json!([{"type": "reasoning", "content": [{"text": "Hm."}]}, {"type": "message", "content": [{"text": text}]}]);
        on(channel, "ours", "chat:completion", json!({"done": true, "output": output}))
    };
    let asked = [response(9, "/api/chat/completions", 200, r#"{"chat_id": "ours"}"#), vec![(9, Flow::End)]].concat();
    let begun = [says(1, "ours", "Two"), says(1, "theirs", "No"), ends(1, "theirs")].concat();
    let dropped = || vec![(1, Flow::Closed)];
    let cases = [
        (vec![], "open:Two"),
        (vec![ends(1, "ours"), done(1, "Two.")], "ended:Two."),
        (vec![done(1, "Two")], "closed:Two"),
        (vec![on(1, "ours", "chat:tasks:cancel", Value::Null), done(1, "Two")], "turn.stopped:Two"),
        (vec![dropped()], "cut:Two"),
        (vec![dropped(), says(2, "ours", "."), ends(2, "ours"), done(2, "Two minutes.")], "ended:Two minutes."),
    ];
    let webui = built_in("open-webui").stream;
    for (more, expected) in cases {
        assert_eq!(answers_in(&webui, &[vec![begun.clone(), asked.clone()], more].concat()), expected);
    }
    assert_eq!(answers_in(&webui, &[begun]), "", "until the page has named its chat");
}

#[test]
fn a_shared_response_tells_its_answers_apart() {
    let history = |text: &str| json!([null, [{"role": "user"}, {"role": "assistant", "content": [{"text": text}]}]]);
    let event = |id: &str, kind: &str, success: bool, output: Value| json!({"msg": format!("process_{kind}"), "event_id": id, "success": success, "output": output});
    let diff = json!({"data": [[], [["append", [1, "content", 0, "text"], " minutes"]]]});
    let begun = [
        event("a", "generating", true, json!({"data": history("Two")})),
        event("b", "completed", true, json!({"data": [{"interactive": true}]})),
        event("a", "generating", true, diff),
    ];
    let cases = [
        (None, "cut:Two minutes"),
        (Some(event("a", "completed", true, json!({"data": history("Two minutes.")}))), "ended:Two minutes."),
        (Some(event("a", "completed", false, json!({"error": null}))), "provider.turn-error:Two minutes"),
        (Some(event("a", "completed", true, json!({}))), "turn.stopped:Two minutes"),
    ];
    for (last, expected) in cases {
        let body = response(1, "/", 200, &sse(&[&begun[..], last.as_slice()].concat()));
        // It may have been opened before the prompt went.
        for skipped in [0, 2] {
            let flows = [body[skipped..].to_vec(), vec![(1, Flow::Cut)]];
            assert_eq!(answers_in(&built_in("gradio").stream, &flows), expected);
        }
    }
}

#[test]
fn plain_text_ends_with_its_response_and_polls_do_not() {
    let plain =
        rules(json!({"framing": "text", "endsAtClose": true, "events": {"all": {"means": "text", "text": "$"}}}));
    for (last, expected) in [(Flow::End, "ended:1.50 \"a\""), (Flow::Cut, "cut:1.50 \"a\"")] {
        assert_eq!(answers_in(&plain, &[response(1, "/", 200, "1.50 \"a\""), vec![(1, last)]]), expected);
    }
    let events = json!({"token": {"means": "text", "name": "token", "text": "$.text"}, "over": {"means": "end", "name": "over"}});
    let polled = rules(json!({"framing": "socket.io", "id": "$.id", "events": events}));
    let poll =
        |channel, status, body| [response(channel, "/socket.io/", status, body), vec![(channel, Flow::End)]].concat();
    let first = poll(1, 200, "42[\"over\"]\u{1e}42[\"token\",{\"id\":1,\"text\":\"A\"}]");
    assert_eq!(answers_in(&polled, &[first.clone(), poll(2, 400, "{}")]), "open:A");
    let second = poll(2, 200, "42[\"token\",{\"id\":2,\"text\":\"B\"}]\u{1e}42[\"over\"]");
    assert_eq!(answers_in(&polled, &[first, second]), "ended:A | ended:B");
}
