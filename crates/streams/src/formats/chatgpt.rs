//! ChatGPT's format: server-sent events, which may hand off to a resume request or a socket. A guest gets JSON lines.

use std::collections::HashSet;
use std::sync::LazyLock;

use lastword_base::Code;
use lastword_core::site::{Saved, Stream, Unfinished};
use regex::Regex;
use serde_json::Value;

use super::delta::Deltas;
use super::{Connection, Format, Role, Turn};
use crate::failure::{error_text, stopped, truncated};
use crate::framing::{Event, Framer};
use crate::rules::Framing;

/// The label of a form's control, in the source of a message that is made of components.
static LABEL: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(">([^<>]+)</(?:radio|checkbox|button)>").ok());

#[derive(Default)]
pub struct Events {
    deltas: Deltas,
    /// The current connection has handed off, so its `[DONE]` is not the end.
    handed_off: bool,
    /// The site has marked the end of the current connection.
    marked_end: bool,
    /// A resume has been asked for. Until it delivers, what the last connection said still stands.
    resuming: bool,
    /// The socket carries all of the account's chats. These are ours.
    topics: HashSet<String>,
    items_seen: HashSet<String>,
    guest: Option<GuestReply>,
}

#[derive(Default)]
struct GuestReply {
    text: String,
    finished: bool,
}

fn is_addressed_to_user(message: &Value) -> bool {
    message["author"]["role"] == "assistant"
        && message["recipient"].as_str().is_none_or(|recipient| recipient == "all")
        && matches!(message["content"]["content_type"].as_str(), Some("text" | "multimodal_text"))
        && message["metadata"]["is_visually_hidden_from_conversation"] != true
}

fn is_answer(message: &Value) -> bool {
    is_addressed_to_user(message) && message["channel"].as_str().is_none_or(|channel| channel == "final")
}

/// `None` for a message that is made of components and has no readable form.
fn text_of(message: &Value) -> Option<String> {
    let source = message["content"]["parts"].as_array().map(|parts| parts.iter().filter_map(Value::as_str).collect());
    match &message["metadata"]["model_dil_v2"] {
        Value::Null => source,
        components => Some(without_labels(components["fallbackMarkdown"].as_str()?, &source.unwrap_or_default())),
    }
}

/// The readable form gives each control of a form a paragraph, with a button's in brackets.
fn without_labels(markdown: &str, source: &str) -> String {
    let found = LABEL.iter().flat_map(|label| label.captures_iter(source));
    let labels: HashSet<&str> = found.filter_map(|found| Some(found.get(1)?.as_str().trim())).collect();
    let is_label = |paragraph: &str| labels.contains(paragraph.trim().trim_start_matches('[').trim_end_matches(']'));
    markdown.split("\n\n").filter(|paragraph| !is_label(paragraph)).collect::<Vec<_>>().join("\n\n")
}

/// How a reply stands, by its last answer message.
fn state_of(last: &Value) -> Saved {
    match last["metadata"]["finish_details"]["type"].as_str() {
        Some("interrupted") => Saved::Failed(stopped()),
        Some("max_tokens") => Saved::Failed(truncated()),
        _ if last["status"] == "finished_successfully" && last["end_turn"] == true => Saved::Finished,
        _ if last["status"] == "in_progress" => Saved::Unfinished,
        Some("stop") if last["end_turn"] != false => Saved::NotStopped,
        _ => Saved::Unclear,
    }
}

/// The messages that a chat in the form of a tree shows, oldest first.
fn current_branch(chat: &Value) -> Vec<&Value> {
    let Some(nodes) = chat["mapping"].as_object() else { return Vec::new() };
    let node = |id: &Value| nodes.get(id.as_str()?);
    let upwards = std::iter::successors(node(&chat["current_node"]), |child| node(&child["parent"]));
    let mut messages: Vec<_> = upwards.take(nodes.len()).map(|node| &node["message"]).collect();
    messages.reverse();
    messages
}

impl Events {
    fn data(&mut self, event: &Value, turn: &mut Turn) -> bool {
        if std::mem::take(&mut self.resuming) {
            (self.handed_off, self.marked_end) = (false, false);
        }
        let named = [&event["conversation_id"], &event["v"]["conversation_id"]].into_iter().find_map(Value::as_str);
        turn.name_chat(named);
        if let Some(error) =
            [&event["error"], &event["v"]["error"]].into_iter().find(|error| error.is_string() || error.is_object())
        {
            turn.fail(&error_text(error), Code::TurnError);
            return true;
        }
        match event["type"].as_str() {
            Some("stream_handoff") => {
                self.handed_off = true;
                let options = event["options"].as_array().into_iter().flatten();
                self.topics.extend(options.filter_map(|option| option["topic_id"].as_str()).map(str::to_owned));
            }
            Some("message_stream_complete") => self.marked_end = true,
            Some("input_message" | "resume_conversation_token") => {}
            Some(_) => return false,
            None if event["message"].is_object() => self.deltas.put(event),
            None => return event.get("v").is_some() && self.deltas.apply(event),
        }
        true
    }

    fn guest_line(&mut self, line: &Value, turn: &mut Turn) -> bool {
        let (Some(kind @ ("control" | "content")), true) = (line["type"].as_str(), line["version"] == 1) else {
            return false;
        };
        let (reply, detail) = (self.guest.get_or_insert_default(), &line["detail"]);
        turn.name_chat(detail["conversationId"].as_str());
        if kind == "content" && line["mode"] == "replace" {
            reply.text.clear();
        }
        reply.text.extend(line["markdown"].as_str());
        match detail["terminalKind"].as_str() {
            Some("complete") => reply.finished = true,
            Some(other) => turn.fail(other, Code::TurnError),
            None => {}
        }
        true
    }

    fn envelope(&mut self, envelope: &Value, channel: u64, turn: &mut Turn) {
        // The reply to a subscription holds what the topic has carried so far.
        for earlier in envelope["reply"]["catchups"].as_array().into_iter().flatten() {
            self.envelope(earlier, channel, turn);
        }
        let Some(topic) = envelope["topic_id"].as_str() else { return };
        let inner = &envelope["payload"]["payload"];
        let kind = inner["type"].as_str().unwrap_or_default();
        if turn.is_recording && self.topics.is_empty() && kind == "stream-item" {
            self.handed_off = self.topics.insert(topic.to_owned());
        }
        if !self.topics.contains(topic) {
            return;
        }
        if kind == "error" {
            return turn.fail(&error_text(inner), Code::TurnError);
        }
        if !matches!(kind, "stream-item" | "heartbeat" | "done" | "conversation-turn-complete") {
            return;
        }
        if self.handed_off || matches!(turn.connection, Connection::Over(Unfinished::Cut)) {
            (turn.connection, self.marked_end) = (Connection::Open(channel), false);
        }
        let is_new = inner["stream_item_id"].as_str().is_none_or(|id| self.items_seen.insert(id.to_owned()));
        let (mut lines, item) = (Framer::new(Self::FRAMING), inner["encoded_item"].as_str().filter(|_| is_new));
        for event in lines.feed(item.unwrap_or_default()).into_iter().chain(lines.finish()) {
            turn.events += u64::from(self.event(&event, turn));
        }
        self.handed_off = false;
        if matches!(kind, "done" | "conversation-turn-complete") {
            (turn.connection, self.marked_end) = (Connection::Over(Unfinished::Closed), true);
        }
    }
}

impl Format for Events {
    /// Each `data:` line is whole, so this takes in both kinds of response.
    const FRAMING: Framing = Framing::JsonLines;

    fn request(&mut self, path: &str) -> Role {
        let is_send = !path.ends_with("/resume");
        if is_send {
            *self = Self::default();
        }
        self.resuming = !is_send;
        if is_send { Role::Send } else { Role::Resume }
    }

    fn event(&mut self, Event { name, data }: &Event, turn: &mut Turn) -> bool {
        match name.as_deref() {
            Some("data") if data == "[DONE]" => {
                self.marked_end = true;
                false
            }
            Some("data") => data.is_object() && self.data(data, turn),
            Some(_) => false,
            None => self.guest_line(data, turn),
        }
    }

    fn frame(&mut self, frame: &Value, outgoing: bool, channel: u64, turn: &mut Turn) {
        let envelopes = frame.as_array().map_or(std::slice::from_ref(frame), Vec::as_slice);
        envelopes.iter().filter(|_| !outgoing).for_each(|envelope| self.envelope(envelope, channel, turn));
    }

    fn ending(&self, turn: &Turn) -> Option<Stream> {
        if let Some(reply) = &self.guest {
            return reply.finished.then(|| turn.ended(Some(&reply.text)));
        }
        if !self.marked_end && matches!(turn.connection, Connection::Open(_)) {
            return None;
        }
        let unfinished = |how| Some(turn.unfinished(how, &self.said()));
        let running = |message: &Value| message["status"] == "in_progress";
        let in_background =
            self.deltas.messages().any(|message| running(message) && !message["metadata"]["async_source"].is_null());
        if self.handed_off || in_background {
            return unfinished(Unfinished::Handoff);
        }
        let last = self.deltas.messages().rfind(|message| is_answer(message))?;
        match state_of(last) {
            // Why a message ended can come in an event of its own, after it has closed.
            Saved::Finished if !self.marked_end && last["metadata"]["finish_details"].is_null() => {
                unfinished(Unfinished::Cut)
            }
            Saved::Failed(problem) => Some(Stream::Failed(problem)),
            Saved::Finished => {
                let parts: Option<Vec<String>> =
                    self.deltas.messages().filter(|message| is_answer(message)).map(text_of).collect();
                Some(turn.ended(parts.map(|parts| parts.join("\n\n")).as_deref()))
            }
            Saved::Unfinished if !self.marked_end && turn.connection != Connection::None => unfinished(Unfinished::Cut),
            Saved::Unfinished | Saved::NotStopped | Saved::Unclear => None,
        }
    }

    fn said(&self) -> String {
        if let Some(reply) = &self.guest {
            return reply.text.clone();
        }
        let addressed = self.deltas.messages().rev().filter(|message| is_addressed_to_user(message));
        addressed.filter_map(text_of).find(|text| !text.is_empty()).unwrap_or_default()
    }

    fn saved(chat: &Value) -> Vec<(String, Saved)> {
        let messages = chat["messages"].as_array().map_or_else(|| current_branch(chat), |all| all.iter().collect());
        let reply = |exchange: &[&Value]| {
            let last = exchange.iter().rfind(|message| is_answer(message))?;
            Some((exchange.first()?["id"].as_str()?.to_owned(), state_of(last)))
        };
        messages.chunk_by(|_, next| next["author"]["role"] != "user").filter_map(reply).collect()
    }
}
