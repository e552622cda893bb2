//! Claude's two transports. No recording of the timeline exists, so its events are written from a public schema.

use base64::prelude::{BASE64_STANDARD, Engine};
use lastword_base::Code;
use lastword_core::site::{Saved, Stream, Unfinished};
use lastword_ports::browser::Flow;
use lastword_ports::site::StreamParser;
use serde_json::{Value, json};

use super::stream_formats::{code, ended, parse, response, short, sse, stream_of};

const CHAT: &str = "/api/organizations/1/chat_conversations/6a3cb94e-f428-83ee-a333-c8179e1d8e47";

fn outcome(stream: Stream) -> String {
    match stream {
        Stream::Ended { answer } => answer.unwrap_or_default(),
        Stream::Failed(problem) => problem.code.as_str().to_owned(),
        Stream::Unfinished { how, .. } => format!("{how:?}"),
        Stream::Open { .. } => "open".into(),
        Stream::Unheard => "unheard".into(),
    }
}

#[test]
fn the_events_end_well_only_with_end_turn() {
    let block = |block: Value| json!({"type": "content_block_start", "content_block": block});
    let says = |text: &str| block(json!({"type": "text", "text": text}));
    let tool = |name: &str| block(json!({"type": "tool_use", "name": name}));
    let limit = json!({"type": "message_limit", "message_limit": {"type": "exceeded_limit", "resetsAt": 1}});
    let thought = json!({"type": "content_block_delta", "delta": {"type": "thinking_delta", "thinking": "Hm"}});
    let cases = [
        (vec![thought, tool("web_search"), says("Two"), says(" minutes.")], "end_turn", "One.\n\nTwo minutes."),
        (vec![limit.clone()], "end_turn", "One."),
        (vec![limit], "", "provider.quota"),
        (vec![], "max_tokens", "provider.truncated"),
        (vec![], "tool_use_limit", "provider.tool-limit"),
        (vec![], "user_canceled", "turn.stopped"),
        (vec![], "refusal", "provider.turn-error"),
        (vec![], "a_new_reason", "Closed"),
        (vec![tool("repl")], "tool_use", "Handoff"),
        (vec![tool("launch_extended_search_task")], "end_turn", "Handoff"),
        (vec![tool("ask_user_input_v0")], "end_turn", "provider.question"),
        (vec![json!({"type": "model_fallback"})], "end_turn", "provider.model-switched"),
        (vec![json!({"type": "error", "error": {"type": "overloaded_error"}})], "", "provider.overloaded"),
    ];
    for (middle, reason, expected) in cases {
        let end = [json!({"type": "message_delta", "delta": {"stop_reason": reason}}), json!({"type": "message_stop"})];
        let body = sse(&[&[json!({"type": "message_start"}), says("One.")], &middle[..], &end].concat());
        let stream = stream_of("claude", &[response(1, &format!("{CHAT}/completion"), 200, &body)]);
        assert_eq!(outcome(stream), expected, "{body}");
    }
}

#[test]
fn a_refused_send_tells_when_its_limit_lifts() {
    let body = json!({"error": {"message": json!({"type": "exceeded_limit", "resetsAt": 1_800_000_000}).to_string()}});
    for path in [&format!("{CHAT}/completion"), "/ConversationService/PerformAction"] {
        let flows = [response(1, path, 429, &body.to_string()), vec![(1, Flow::End)]];
        let Stream::Failed(problem) = stream_of("claude", &flows) else { panic!("{path}") };
        assert_eq!((problem.code, problem.reset_at.map(|at| at.as_second())), (Code::Quota, Some(1_800_000_000)));
    }
}

#[test]
fn the_saved_tree_is_read_along_its_current_branch() {
    let message = |id: &str, parent: &str, reason: Option<&str>, text: &str| {
        let (sender, content) = (if id.starts_with('q') { "human" } else { "assistant" }, json!([{"text": text}]));
        json!({"uuid": id, "parent_message_uuid": parent, "sender": sender, "stop_reason": reason, "content": content})
    };
    let tree = json!({"current_leaf_message_uuid": "divider", "chat_messages": [
        message("q1", "", None, "Tea?"),
        message("shown", "q1", Some("user_canceled"), "Warm"),
        message("other", "q1", Some("end_turn"), "Warm it."),
        message("q2", "shown", None, "And?"),
        message("last", "q2", Some("end_turn"), "Pour."),
        message("divider", "last", None, ""),
    ]});
    let parser = parse("claude", &[response(1, CHAT, 200, &tree.to_string()), vec![(1, Flow::End)]]);
    assert!(matches!(parser.saved("q1"), Some(Saved::Failed(problem)) if problem.code == Code::Stopped));
    let others = ["q2", "place-1", "place-0"].map(|prompt| parser.saved(prompt).unwrap());
    assert_eq!(others, [Saved::Finished, Saved::Finished, Saved::Unclear]);
}

/// A protobuf message from an object whose keys are field numbers. A list is a repeated field.
fn encode(message: &Value) -> Vec<u8> {
    fn varint(number: u64) -> Vec<u8> {
        if number < 0x80 { vec![number as u8] } else { [vec![number as u8 | 0x80], varint(number >> 7)].concat() }
    }
    let field = |key: u64, value: &Value| match value.as_u64() {
        Some(number) => [varint(key << 3), varint(number)].concat(),
        None => {
            let bytes = value.as_str().map_or_else(|| encode(value), |text| text.into());
            [varint(key << 3 | 2), varint(bytes.len() as u64), bytes].concat()
        }
    };
    let each = |(key, value): (&String, &Value)| -> Vec<u8> {
        let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        values.iter().flat_map(|value| field(key.parse().unwrap(), value)).collect()
    };
    message.as_object().unwrap().iter().flat_map(each).collect()
}

/// These events on a timeline, three bytes at a time.
fn timeline(channel: u64, events: &[Value]) -> Vec<(u64, Flow)> {
    let frame = |event| {
        let message = encode(&json!({"1": event}));
        [&[0], &(message.len() as u32).to_be_bytes()[..], &message].concat()
    };
    let bytes: Vec<u8> = events.iter().flat_map(frame).collect();
    bytes.chunks(3).map(|piece| (channel, Flow::Bytes(BASE64_STANDARD.encode(piece)))).collect()
}

fn status(status: u64) -> Value {
    json!({"1": {"2": {"1": "chat", "3": status}}})
}

fn reply(stop_reason: u64) -> Value {
    json!({"1": "a", "3": 2, "4": 1, "6": u64::from(stop_reason > 0), "7": stop_reason, "11": "q"})
}

/// The whole chat, whose reply has a thought and then this text.
fn snapshot(status: u64, stop_reason: u64, text: &str) -> Value {
    json!({"1": {
        "1": 1,
        "2": {"1": "chat", "3": status},
        "3": [{"1": "q", "3": 1}, reply(stop_reason)],
        "4": [{"1": "steps", "2": "a", "4": 2}, {"1": "body", "2": "a", "3": 1, "4": 1}],
        "5": [{"1": "thought", "2": "steps", "9": "Hm"}, {"1": "text", "2": "body", "9": text}],
    }})
}

#[test]
fn the_timeline_ends_well_only_with_an_idle_chat_and_a_complete_reply() {
    let ends = |stop_reason| json!({"1": {"3": reply(stop_reason)}});
    let divider = json!({"1": {"3": {"1": "divider", "3": 2, "4": 2, "11": "a"}}});
    let limit = json!({"4": {"1": 3, "2": {"1": 1_800_000_000}}});
    let cases = [
        (vec![ends(1), status(1)], "Two minutes."),
        (vec![limit.clone(), ends(1), divider, status(1)], "Two minutes."),
        (vec![ends(1)], "open"),
        (vec![status(1)], "open"),
        (vec![ends(2), status(1)], "provider.truncated"),
        (vec![ends(4), status(1)], "provider.turn-error"),
        (vec![ends(10), status(1)], "turn.stopped"),
        (vec![ends(12), status(1)], "provider.tool-limit"),
        (vec![ends(99), status(1)], "Closed"),
        (vec![limit, ends(11), status(1)], "provider.quota"),
        (vec![ends(1), status(3)], "provider.question"),
        (vec![json!({"8": {"2": {"1": "haiku"}}}), ends(1), status(1)], "provider.model-switched"),
    ];
    for (end, expected) in cases {
        let events = [&[snapshot(2, 0, "Two"), json!({"2": {"1": "text", "2": " minutes."}})], &end[..]].concat();
        let flows = timeline(1, &events);
        assert_eq!(outcome(stream_of("claude", std::slice::from_ref(&flows))), expected, "{end:?}");
        let early = stream_of("claude", &[flows[..flows.len() - 1].to_vec(), vec![(1, Flow::End)]]);
        assert_eq!(outcome(early), "open", "{end:?}");
    }
}

#[test]
fn the_timelines_opening_and_closing_mean_nothing() {
    let (running, finished) = (timeline(1, &[snapshot(2, 0, "Two")]), timeline(2, &[snapshot(1, 1, "Two minutes.")]));
    let cut = vec![(1, Flow::Cut)];
    assert_eq!(stream_of("claude", &[running.clone(), cut.clone()]), short(Unfinished::Cut, "Two"));
    assert_eq!(stream_of("claude", &[running.clone(), cut, finished.clone()]), ended("Two minutes."));
    let stopped = timeline(2, &[snapshot(1, 10, "Two")]);
    assert_eq!(code(stream_of("claude", &[running.clone(), vec![(1, Flow::End)], stopped])), Code::Stopped);

    let another = timeline(2, &[json!({"1": {"2": {"1": "another", "3": 1}, "3": reply(1)}})]);
    assert_eq!(outcome(stream_of("claude", &[running, another])), "open", "another chat's end");
    assert_eq!(stream_of("claude", std::slice::from_ref(&finished)), Stream::Unheard, "perhaps an earlier turn");
    assert_eq!(parse("claude", &[finished]).saved("q"), Some(Saved::Finished));
}
