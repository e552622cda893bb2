//! ChatGPT: server-sent events, which may hand off to a resume request or a socket.

use std::collections::HashSet;

use lastword_core::provider::{Saved, Stream, Unfinished};
use lastword_core::{Code, Problem};
use serde_json::Value;

use super::delta::Deltas;
use super::{Format, Link, Turn, stopped, words_of};

#[derive(Default)]
pub(super) struct Events {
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
}

fn is_spoken(message: &Value) -> bool {
    message["author"]["role"] == "assistant"
        && message["recipient"].as_str().is_none_or(|recipient| recipient == "all")
        && matches!(message["content"]["content_type"].as_str(), Some("text" | "multimodal_text"))
        && message["metadata"]["is_visually_hidden_from_conversation"] != true
}

fn is_answer(message: &Value) -> bool {
    is_spoken(message) && message["channel"].as_str().is_none_or(|channel| channel == "final")
}

/// `None` for a message that is made of components and has no readable form.
fn text_of(message: &Value) -> Option<String> {
    match &message["metadata"]["model_dil_v2"] {
        Value::Null => Some(message["content"]["parts"].as_array()?.iter().filter_map(Value::as_str).collect()),
        components => components["fallbackMarkdown"].as_str().map(str::to_owned),
    }
}

/// How a reply stands, by its last answer message.
fn standing(last: &Value) -> Saved {
    match last["metadata"]["finish_details"]["type"].as_str() {
        Some("interrupted") => Saved::Failed(stopped()),
        Some("max_tokens") => Saved::Failed(Problem::new(Code::Truncated, "the answer hit the length limit")),
        _ if last["status"] == "finished_successfully" && last["end_turn"] == true => Saved::Finished,
        _ if last["status"] == "in_progress" => Saved::Unfinished,
        _ => Saved::Unclear,
    }
}

impl Events {
    fn event(&mut self, event: &Value, turn: &mut Turn) -> bool {
        if std::mem::take(&mut self.resuming) {
            (self.handed_off, self.marked_end) = (false, false);
        }
        let named = [&event["conversation_id"], &event["v"]["conversation_id"]].into_iter().find_map(Value::as_str);
        turn.conversation = turn.conversation.take().or(named.map(str::to_owned));
        if let Some(error) =
            [&event["error"], &event["v"]["error"]].into_iter().find(|error| error.is_string() || error.is_object())
        {
            turn.fail(&words_of(error), Code::TurnError);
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

    fn envelope(&mut self, envelope: &Value, channel: u64, turn: &mut Turn) {
        if !envelope["topic_id"].as_str().is_some_and(|topic| self.topics.contains(topic)) {
            return;
        }
        let inner = &envelope["payload"]["payload"];
        let kind = inner["type"].as_str().unwrap_or_default();
        if !matches!(kind, "stream-item" | "heartbeat" | "done" | "conversation-turn-complete") {
            return;
        }
        if self.handed_off || matches!(turn.link, Link::Over(Unfinished::Cut)) {
            (turn.link, self.marked_end) = (Link::Open(channel), false);
        }
        let is_new = inner["stream_item_id"].as_str().is_none_or(|id| self.items_seen.insert(id.to_owned()));
        for line in inner["encoded_item"].as_str().filter(|_| is_new).unwrap_or_default().lines() {
            turn.events += u64::from(self.line(line, turn));
        }
        self.handed_off = false;
        if matches!(kind, "done" | "conversation-turn-complete") {
            (turn.link, self.marked_end) = (Link::Over(Unfinished::Closed), true);
        }
    }
}

impl Format for Events {
    fn request(&mut self, path: &str) -> bool {
        let is_send = !path.ends_with("/resume");
        if is_send {
            *self = Self::default();
        }
        self.resuming = !is_send;
        is_send
    }

    fn line(&mut self, line: &str, turn: &mut Turn) -> bool {
        match line.strip_prefix("data:").map(str::trim) {
            Some("[DONE]") => {
                self.marked_end = true;
                false
            }
            Some(data) => serde_json::from_str(data).is_ok_and(|event| self.event(&event, turn)),
            None => false,
        }
    }

    fn frame(&mut self, frame: &Value, outgoing: bool, channel: u64, turn: &mut Turn) {
        let envelopes = frame.as_array().map_or(std::slice::from_ref(frame), Vec::as_slice);
        envelopes.iter().filter(|_| !outgoing).for_each(|envelope| self.envelope(envelope, channel, turn));
    }

    fn ending(&self, turn: &Turn) -> Option<Stream> {
        if !self.marked_end && matches!(turn.link, Link::Open(_)) {
            return None;
        }
        let short = |how| Some(Stream::Unfinished { how, said: Some(turn.shown(&self.said())) });
        let running = |message: &Value| message["status"] == "in_progress";
        let in_background =
            self.deltas.messages().any(|message| running(message) && !message["metadata"]["async_source"].is_null());
        if self.handed_off || in_background {
            return short(Unfinished::Handoff);
        }
        match standing(self.deltas.messages().rfind(|message| is_answer(message))?) {
            Saved::Failed(problem) => Some(Stream::Failed(problem)),
            Saved::Finished => {
                let parts: Option<Vec<String>> =
                    self.deltas.messages().filter(|message| is_answer(message)).map(text_of).collect();
                Some(turn.ended(parts.map(|parts| parts.join("\n\n")).as_deref()))
            }
            Saved::Unfinished if !self.marked_end && turn.link != Link::None => short(Unfinished::Cut),
            Saved::Unfinished | Saved::Unclear => None,
        }
    }

    fn said(&self) -> String {
        let spoken = self.deltas.messages().rev().filter(|message| is_spoken(message));
        spoken.filter_map(text_of).find(|text| !text.is_empty()).unwrap_or_default()
    }

    fn saved(chat: &Value) -> Vec<(String, Saved)> {
        let messages = chat["messages"].as_array().map_or(&[][..], Vec::as_slice);
        let reply = |exchange: &[Value]| {
            let last = exchange.iter().rfind(|message| is_answer(message))?;
            Some((exchange.first()?["id"].as_str()?.to_owned(), standing(last)))
        };
        messages.chunk_by(|_, next| next["author"]["role"] != "user").filter_map(reply).collect()
    }
}
