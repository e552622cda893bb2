//! Works out the section `stream` of a site's file from the traffic of turns whose answers are known.
//!
//! A guess is kept only if, replayed, it gives each answer and never ends one early.

use std::sync::LazyLock;

use lastword_base::Code;
use lastword_core::judge::heard;
use lastword_core::site::Stream;
use lastword_core::text::{gist, is_within};
use lastword_ports::browser::{Flow, Traffic};
use lastword_ports::site::StreamParser;
use regex::Regex;
use serde_json::{Map, Value, json};

use crate::framing::{Event, Framer};
use crate::rules::{Framing, StreamRules};
use crate::traffic::TrafficParser;

const FRAMINGS: [(Framing, &str); 6] = [
    (Framing::Sse, "sse"),
    (Framing::JsonLines, "json-lines"),
    (Framing::LengthPrefixed, "length-prefixed"),
    (Framing::SocketIo, "socket.io"),
    (Framing::Socket, "socket"),
    (Framing::Text, "text"),
];

/// The keys that say what kind of thing an event, or a part of one, is.
const KINDS: [&str; 9] = ["type", "role", "kind", "event", "msg", "op", "channel", "status", "state"];

const SOCKETS: &str = "^wss?://";

static SAYS_END: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new("(?i)(?:^|[^a-z])(?:stop|end|eos)|done|complet|finish|final|End").ok());

fn says_end(word: &str) -> bool {
    word.len() <= 40 && SAYS_END.as_ref().is_some_and(|end| end.is_match(word))
}

/// One turn: what the tab's traffic was while it ran, and the answer that the page showed.
pub struct Example<'a> {
    pub traffic: &'a [Traffic],
    pub answer: &'a str,
}

/// A value in an event that is no list and no object.
struct Field<'a> {
    path: String,
    /// The path of what holds it.
    within: String,
    key: &'a str,
    value: &'a Value,
}

fn fields(data: &Value) -> Vec<Field<'_>> {
    let (mut found, mut waiting) =
        (Vec::new(), vec![Field { path: "$".into(), within: "$".into(), key: "", value: data }]);
    while let Some(field) = waiting.pop() {
        let inner = |step: String, key, value| Field {
            path: field.path.clone() + &step,
            within: field.path.clone(),
            key,
            value,
        };
        match field.value {
            Value::Object(object) => waiting.extend(object.iter().rev().map(|(key, value)| {
                let is_plain =
                    key.starts_with(char::is_alphabetic) && key.chars().all(|c| c.is_alphanumeric() || c == '_');
                inner(if is_plain { format!(".{key}") } else { format!("[{}]", json!(key)) }, key, value)
            })),
            // A list that grows, as a chat's history does, has the news at its end.
            Value::Array(items) => waiting.extend(items.iter().enumerate().rev().map(|(at, value)| {
                inner(if at > 0 && at + 1 == items.len() { "[-1]".into() } else { format!("[{at}]") }, field.key, value)
            })),
            _ => found.push(field),
        }
    }
    found
}

/// The events that have a text at one path.
struct Run {
    rule: Map<String, Value>,
    events: Vec<usize>,
    texts: Vec<String>,
}

fn rule_for(event: &Event, when: Map<String, Value>) -> Map<String, Value> {
    let name = event.name.as_deref().filter(|name| *name != "message").map(|name| ("name".to_owned(), json!(name)));
    name.into_iter().chain((!when.is_empty()).then(|| ("when".to_owned(), when.into()))).collect()
}

/// With `by_kind`, events count together only if they say that they are of one kind.
fn runs(events: &[Event], by_kind: bool) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    for (at, event) in events.iter().enumerate() {
        let fields = fields(&event.data);
        for field in &fields {
            let text = match field.value {
                Value::String(text) if !text.is_empty() => text.clone(),
                Value::Number(number) if field.path == "$" => number.to_string(),
                _ => continue,
            };
            let is_kind = |it: &&Field| {
                by_kind && KINDS.contains(&it.key) && it.value.is_string() && field.within.starts_with(&it.within)
            };
            let kinds = fields.iter().filter(is_kind).filter(|it| it.path != field.path);
            let mut rule = rule_for(event, kinds.map(|it| (it.path.clone(), it.value.clone())).collect());
            rule.insert("text".into(), json!(field.path));
            let known = runs.iter().position(|run| run.rule == rule).unwrap_or_else(|| {
                runs.push(Run { rule, events: Vec::new(), texts: Vec::new() });
                runs.len() - 1
            });
            runs[known].events.push(at);
            runs[known].texts.push(text);
        }
    }
    runs
}

/// The page may leave out a little, such as the name of a code block's language, and add a little.
fn is_answer(said: &str, answer: &str) -> bool {
    let (said, answer) = (gist(said), gist(answer));
    let (short, long) = if said.len() < answer.len() { (&said, &answer) } else { (&answer, &said) };
    !short.is_empty() && short.len() * 10 >= long.len() * 8 && is_within(short, long)
}

fn meaning(means: &str, rule: &Map<String, Value>) -> Value {
    std::iter::once(("means".to_owned(), json!(means))).chain(rule.clone()).collect()
}

/// The ways in which these events could carry the answer, each with its rule and the events that fit it.
fn texts(events: &[Event], answer: &str) -> Vec<(&'static str, Run)> {
    let classify = |run: Run| {
        let path = run.rule["text"].as_str().unwrap_or_default().to_lowercase();
        let is_piece =
            run.texts.len() > 1 || path == "$" || ["delta", "token", "chunk"].iter().any(|it| path.contains(it));
        if is_piece && is_answer(&run.texts.concat(), answer) {
            Some(("text", run))
        } else {
            is_answer(run.texts.last()?, answer).then_some(("whole-text", run))
        }
    };
    let mut found: Vec<_> =
        [true, false].into_iter().flat_map(|by_kind| runs(events, by_kind)).filter_map(classify).collect();
    found.sort_by_key(|(means, run)| {
        (*means != "text", endings(events, run).is_empty(), !run.rule.contains_key("when"))
    });
    found
}

/// The rules for how an answer ends, from the events that follow its text. Empty if none of them says so.
fn endings(events: &[Event], run: &Run) -> Map<String, Value> {
    let (first, last) = (run.events[0], run.events[run.events.len() - 1]);
    let later = || events[last..].iter().flat_map(|event| fields(&event.data).into_iter().map(move |it| (event, it)));
    // A marker such as `[DONE]` also follows an answer that hit a limit, so a stated reason comes first.
    let is_reason = |it: &Field| it.key.to_lowercase().ends_with("reason") && says_end(it.key) && it.value.is_string();
    if let Some((_, Field { path, value, .. })) = later().find(|(_, it)| is_reason(it)) {
        let mut natural = vec!["stop", "STOP", "end_turn", "stop_sequence"];
        natural.extend(value.as_str().filter(|seen| says_end(seen) && !natural.contains(seen)));
        let reasons = [
            ("end", natural),
            ("length", vec!["length", "max_tokens", "MAX_TOKENS", "max_output_tokens"]),
            ("handoff", vec!["tool_calls", "tool_use", "tool-calls"]),
        ];
        return reasons
            .into_iter()
            .map(|(means, it)| (means.into(), json!({"means": means, "when": {&path: it}})))
            .collect();
    }
    let ending = |event: &Event| {
        let fields = fields(&event.data);
        let is_sign = |it: &&Field| match it.value {
            Value::Bool(set) => *set && says_end(it.key),
            Value::String(word) => (KINDS.contains(&it.key) || it.path == "$") && says_end(word),
            _ => false,
        };
        let signs: Vec<&Field> = fields.iter().filter(is_sign).collect();
        let outcome = fields.iter().find(is_outcome);
        let when = signs.iter().copied().chain(outcome).map(|it| (it.path.clone(), it.value.clone())).collect();
        let is_end = !signs.is_empty() || event.name.as_deref().is_some_and(says_end);
        is_end.then(|| rule_for(event, when))
    };
    // A whole text can be sent more than once, but a piece of one has no end before it.
    let is_repeated = run.texts.first() == run.texts.last();
    let is_new = |rule: &Map<_, _>| is_repeated || !events[first..last].iter().filter_map(ending).any(|it| it == *rule);
    let found = match ending(&events[last]).filter(is_new) {
        // Other events can end in the same way, so the one that holds the answer is asked for.
        Some(mut rule) => {
            let kinds = run.rule.get("when").and_then(Value::as_object).cloned().unwrap_or_default();
            if let Value::Object(when) = rule.entry("when").or_insert(json!({})) {
                when.extend(kinds);
            }
            if is_repeated {
                rule.insert("has".into(), run.rule["text"].clone());
            }
            Some(rule)
        }
        None => events[last..].iter().rev().filter_map(ending).find(is_new),
    };
    found.map(|rule| ("end".to_owned(), meaning("end", &rule))).into_iter().collect()
}

fn is_outcome(field: &&Field) -> bool {
    matches!(field.key, "success" | "ok") && field.within == "$" && field.value == true
}

/// The rules for a failure. No test prompt shows one, so they go by what is usual.
fn failures(events: &[Event]) -> Map<String, Value> {
    let outcome = events.iter().find_map(|event| Some(fields(&event.data).iter().find(is_outcome)?.path.clone()));
    let failed = outcome.map(|path| json!({"means": "error", "when": {path: false}, "text": "$..['error','message']"}));
    let rules = [
        ("error", Some(json!({"means": "error", "has": "$.error"}))),
        ("error-type", Some(json!({"means": "error", "when": {"$.type": "error"}}))),
        ("error-event", Some(json!({"means": "error", "name": "error"}))),
        ("failed", failed),
    ];
    rules.into_iter().filter_map(|(name, rule)| Some((name.to_owned(), rule?))).collect()
}

fn events_on(channel: u64, framing: Framing, traffic: &[Traffic]) -> Vec<Event> {
    let is_socket = matches!(framing, Framing::Socket | Framing::SocketIo);
    let (mut framer, mut events) = (Framer::new(framing), Vec::new());
    for Traffic { flow, .. } in traffic.iter().filter(|it| it.channel == channel) {
        match flow {
            Flow::In(message) if is_socket => events.extend(Event::of_message(framing, message)),
            Flow::Data(piece) if framing != Framing::Socket => events.extend(framer.feed(piece)),
            _ => {}
        }
    }
    events.extend(framer.finish());
    events
}

fn path_of(traffic: &Traffic) -> Option<&str> {
    match &traffic.flow {
        Flow::Request(path) | Flow::Prompt(path) | Flow::Unlisted(path) => Some(path),
        _ => None,
    }
}

/// The pattern of a path, with anything in place of a step that holds an id or escaped text.
fn tap_for(path: &str) -> String {
    let varies = |step: &str| step.contains('%') || step.chars().filter(char::is_ascii_digit).count() > 2;
    let steps = path.split('/').map(|step| if varies(step) { "[^/]+".into() } else { regex::escape(step) });
    format!("{}(\\?|$)", steps.collect::<Vec<_>>().join("/"))
}

/// Whether the rules end this answer when it is whole, and no sooner.
fn replays(rules: &StreamRules, Example { traffic, answer }: &Example) -> bool {
    let mut parser = TrafficParser::new(rules, None);
    let (mut stream, mut passed_over) = (Stream::Unheard, Vec::new());
    for traffic in *traffic {
        match path_of(traffic) {
            Some(path) if rules.taps.iter().any(|tap| tap.is_match(path)) => {
                parser.feed(&Traffic { flow: Flow::Request(path.to_owned()), ..*traffic });
            }
            Some(_) => passed_over.push(traffic.channel),
            None if passed_over.contains(&traffic.channel) => {}
            None => parser.feed(traffic),
        }
        stream = heard::behind(answer, parser.answers(None, answer));
        let is_early =
            |said: &str| !is_answer(said, answer) && (!rules.shared || gist(answer).starts_with(&gist(said)));
        if matches!(&stream, Stream::Ended { answer: Some(said) } if is_early(said)) {
            return false;
        }
    }
    // A small model can run into its limit on any prompt.
    matches!(&stream, Stream::Ended { answer: Some(said) } if is_answer(said, answer))
        || matches!(stream, Stream::Failed(it) if it.code == Code::Truncated)
}

/// The section for a site that had these turns in one chat, oldest first. `None` if no guess holds.
pub fn infer(examples: &[Example]) -> Option<Value> {
    let last = examples.last()?;
    let mut channels: Vec<u64> = last.traffic.iter().map(|traffic| traffic.channel).collect();
    channels.sort_unstable();
    channels.dedup();
    let mut guesses = Vec::new();
    for (channel, (framing, framing_name)) in channels.into_iter().flat_map(|it| FRAMINGS.map(|framing| (it, framing)))
    {
        let events = events_on(channel, framing, last.traffic);
        let begins = |traffic: &&Traffic| traffic.channel == channel && path_of(traffic).is_some();
        let path = examples.iter().flat_map(|example| example.traffic).find(begins).and_then(path_of);
        let is_socket = matches!(framing, Framing::Socket | Framing::SocketIo);
        let is_shared = is_socket || !last.traffic.iter().any(|traffic| begins(&traffic));
        let taps: Vec<String> = path.map(tap_for).into_iter().chain(is_socket.then(|| SOCKETS.to_owned())).collect();
        // A response can carry the events of several tasks, each of which ends.
        let sharings = if is_shared { &[true][..] } else { &[false, true] };
        let ways = texts(&events, last.answer);
        for ((means, run), &is_shared) in ways.iter().flat_map(|way| sharings.iter().map(move |it| (way, it))) {
            // Lines of plain text would lose their breaks.
            if framing == Framing::JsonLines && run.rule["text"] == "$" && !run.rule.contains_key("name") {
                continue;
            }
            let endings = endings(&events, run);
            let mut section = json!({"taps": taps, "framing": framing_name, "verbatim": true});
            if is_shared {
                section["shared"] = (!is_socket).into();
                let names_answer =
                    |it: &Field| ["message_id", "messageId", "event_id", "response_id"].contains(&it.key);
                section["id"] =
                    json!(fields(&events[run.events[0]].data).into_iter().find(names_answer).map(|it| it.path));
            } else if endings.is_empty() {
                section["endsAtClose"] = true.into();
            }
            let error = failures(&events);
            section["events"] =
                [("text".to_owned(), meaning(means, &run.rule))].into_iter().chain(endings).chain(error).collect();
            section["notText"] = r"(?s)^\s*<think>.*?(?:</think>|$)".into();
            guesses.push(section);
        }
    }
    guesses.sort_by_key(|section| section["endsAtClose"] == true);
    guesses.into_iter().find(|section| {
        let rules = serde_json::from_value::<StreamRules>(section.clone());
        rules.is_ok_and(|rules| rules.can_end() && examples.iter().all(|example| replays(&rules, example)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const ANSWER: &str = "Steep it for two minutes.\n\nThen pour.";

    fn traffic(token: fn(&str) -> String, end: &str) -> Vec<Traffic> {
        let pieces = ANSWER.split_inclusive(' ').map(token).chain([end.to_owned()]).map(Flow::Data);
        let flows =
            [Flow::Prompt("/api/chat/12345".into()), Flow::Status(200)].into_iter().chain(pieces).chain([Flow::End]);
        (1..).zip(flows).map(|(serial, flow)| Traffic { serial, channel: 1, flow }).collect()
    }

    #[test]
    fn a_learned_stream_ends_a_whole_answer_and_no_broken_one() {
        type Token = fn(&str) -> String;
        let history = |success: bool| {
            let data = json!([null, [{"role": "user", "content": "Tea?"}, {"role": "assistant", "content": ANSWER}]]);
            let event = json!({"msg": "process_completed", "success": success, "output": {"data": data}});
            format!("data: {event}\n\ndata: {}\n\n", json!({"msg": "close_stream"}))
        };
        let cases: [(&str, Token, String, String); 5] = [
            (
                "a reason",
                |word| format!("data: {}\n\n", json!({"choices": [{"delta": {"content": word}}]})),
                "data: {\"choices\": [{\"finish_reason\": \"stop\"}]}\n\ndata: [DONE]\n\n".into(),
                "data: {\"choices\": [{\"finish_reason\": \"length\"}]}\n\ndata: [DONE]\n\n".into(),
            ),
            (
                "a flag",
                |word| format!("{}\n", json!({"t": word, "done": false})),
                "{\"done\": true}\n".into(),
                String::new(),
            ),
            (
                "a named event",
                |word| format!("event: token\ndata: {}\n\n", json!(word)),
                "event: end\ndata: 1\n\n".into(),
                "event: ping\ndata: 1\n\n".into(),
            ),
            ("a history", |_| "data: {\"msg\": \"generating\"}\n\n".into(), history(true), history(false)),
            (
                "a marker",
                |word| format!("data: {}\n\n", json!({"type": "text", "v": word})),
                "data: [DONE]\n\n".into(),
                "data: {\"error\": \"no\"}\n\ndata: [DONE]\n\n".into(),
            ),
        ];
        for (name, token, end, broken) in cases {
            let section = infer(&[Example { traffic: &traffic(token, &end), answer: ANSWER }]).expect(name);
            assert_eq!((&section["taps"], &section["endsAtClose"]), (&json!([r"/api/chat/[^/]+(\?|$)"]), &Value::Null));
            let mut parser = TrafficParser::new(&serde_json::from_value(section).unwrap(), None);
            for traffic in traffic(token, &broken) {
                parser.feed(&Traffic {
                    flow: path_of(&traffic).map_or(traffic.flow.clone(), |it| Flow::Request(it.into())),
                    ..traffic
                });
            }
            assert!(!matches!(heard::behind(ANSWER, parser.answers(None, ANSWER)), Stream::Ended { .. }), "{name}");
        }
    }

    #[test]
    fn plain_text_ends_at_its_close_and_other_text_teaches_nothing() {
        let plain = traffic(str::to_owned, "");
        let section = infer(&[Example { traffic: &plain, answer: ANSWER }]).unwrap();
        assert_eq!((&section["framing"], &section["endsAtClose"]), (&json!("text"), &json!(true)));
        assert_eq!(infer(&[Example { traffic: &plain, answer: "Another answer altogether." }]), None);
    }
}
