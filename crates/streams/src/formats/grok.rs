//! Grok's format: a long-lived socket that carries several chats, or, before that, JSON lines.

use lastword_base::Code;
use lastword_core::site::{Saved, Stream, Unfinished};
use serde_json::Value;

use super::{Connection, Format, Role, Turn};
use crate::failure::{error_text, stopped};
use crate::framing::Event;
use crate::rules::Framing;

#[derive(Default)]
pub struct Events {
    /// The socket session of our chat.
    session: Option<Value>,
    /// The `event_id` of the page's request, which the site echoes.
    asked: Option<Value>,
    response: Option<Value>,
    /// The latest session that was given a chat, and that chat. It can come before the prompt that makes it ours.
    attached: Option<(Value, String)>,
    text: String,
    finished: bool,
    /// The page has asked for a running answer again. Until that delivers, what was said still stands.
    reconnecting: bool,
}

/// The whole reply under another key. It is the assistant's message, and says whether it is partial.
fn reply_in(response: &Value) -> &Value {
    let is_reply = |it: &&Value| {
        let is_prompt = it["sender"].as_str().is_none_or(|sender| !sender.eq_ignore_ascii_case("assistant"));
        !is_prompt && it["partial"].is_boolean() && it["message"].is_string()
    };
    response.as_object().into_iter().flat_map(|fields| fields.values()).find(is_reply).unwrap_or(&Value::Null)
}

impl Events {
    fn begin(&mut self) {
        (self.text, self.finished) = (String::new(), false);
    }

    fn is_ours(&self, frame: &Value) -> bool {
        let event = &frame["event"];
        let named = [&event["response_id"], &event["response"]["id"]].into_iter().find(|id| !id.is_null());
        match (named, &self.response) {
            (Some(id), Some(ours)) => id == ours,
            _ => self.session.as_ref().is_some_and(|ours| *ours == frame["session_id"]),
        }
    }
}

impl Format for Events {
    const FRAMING: Framing = Framing::JsonLines;

    fn request(&mut self, path: &str) -> Role {
        if !path.contains("/reconnect-response") {
            self.begin();
            return Role::Send;
        }
        self.reconnecting = true;
        Role::Resume
    }

    fn event(&mut self, Event { data: line, .. }: &Event, turn: &mut Turn) -> bool {
        if std::mem::take(&mut self.reconnecting) {
            self.begin();
        }
        if line["error"].is_object() {
            turn.fail(&error_text(&line["error"]), Code::TurnError);
        }
        let result = &line["result"];
        let named = result["conversation"]["conversationId"].as_str();
        turn.name_chat(named);
        let response = result.get("response").unwrap_or(result);
        self.text.extend(response["token"].as_str().filter(|_| response["isThinking"] != true));
        let whole = response.get("modelResponse").unwrap_or_else(|| reply_in(response));
        // A reconnection opens with a reply that is empty and has no sender, and yet is not marked as partial.
        let is_blank = whole["message"] == "" && whole["sender"].as_str().is_none_or(str::is_empty);
        if whole["streamErrors"].get(0).is_some() {
            turn.fail(&error_text(&whole["streamErrors"]), Code::TurnError);
        } else if whole["partial"] == true {
            turn.failure = Some(stopped());
        } else if let Some(message) = whole["message"].as_str().filter(|_| !is_blank) {
            (self.text, self.finished) = (message.to_owned(), true);
        }
        named.is_some() || response["token"].is_string() || whole.is_object()
    }

    fn frame(&mut self, frame: &Value, outgoing: bool, channel: u64, turn: &mut Turn) {
        let event = &frame["event"];
        let kind = event["type"].as_str().unwrap_or_default();
        if outgoing {
            if kind == "response.create" {
                self.begin();
                (self.session, self.asked, self.response) =
                    (Some(frame["session_id"].clone()), event.get("event_id").cloned(), None);
                turn.failure = None;
            }
            return;
        }
        if kind == "conversation.attached" {
            let named = [&event["conversation"]["id"], &event["conversation_id"]].into_iter().find_map(Value::as_str);
            self.attached = named.map(|id| (frame["session_id"].clone(), id.to_owned()));
            if named.is_some() && named == turn.conversation.as_deref() {
                self.session = Some(frame["session_id"].clone());
            }
            return;
        }
        if turn.is_recording && kind == "response.created" && self.asked.is_none() {
            (self.session, self.response) = (Some(frame["session_id"].clone()), None);
        }
        let echo = event.get("client_event_id").zip(self.asked.as_ref()).filter(|_| kind == "response.created");
        if !echo.map_or_else(|| self.is_ours(frame), |(echoed, asked)| echoed == asked) {
            return;
        }
        let attached = self.attached.take_if(|(session, _)| *session == frame["session_id"]);
        turn.name_chat(attached.as_ref().map(|(_, id)| id.as_str()));
        match kind {
            "response.created" | "response.chunk" if !self.finished => {
                if kind == "response.created" {
                    self.begin();
                    self.response = event["response"].get("id").cloned();
                }
                let chunk = &event["chunk"]["text"];
                let on_channel =
                    [chunk, &event["chunk"]].into_iter().any(|it| it["channel"] == "CHANNEL_ASSISTANT_RESPONSE");
                self.text.extend(chunk["text"].as_str().filter(|_| on_channel));
                (turn.connection, turn.events) = (Connection::Open(channel), turn.events + 1);
            }
            // Only this is the verdict: `streaming: false` comes before the last tokens.
            "response.done" => match event["response"]["status"].as_str() {
                Some("completed") => self.finished = true,
                Some("cancelled" | "canceled") => turn.failure = Some(stopped()),
                Some(status) if turn.failure.is_none() => {
                    let details = error_text(&event["response"]["status_details"]);
                    turn.fail(format!("{status} {details}").trim_end(), Code::TurnError);
                }
                _ => turn.connection = Connection::Over(Unfinished::Closed),
            },
            "response.grok.output" if !event["output"]["stream_error"].is_null() => {
                let error = &event["output"]["stream_error"];
                let kinds: Vec<&str> = error.as_object().into_iter().flatten().map(|(kind, _)| kind.as_str()).collect();
                turn.fail(format!("{} {}", error_text(error), kinds.join(" ")).trim(), Code::TurnError);
            }
            "error" if !self.finished => turn.fail(&error_text(event), Code::RequestFailed),
            "session.ended" if turn.connection == Connection::Open(channel) => {
                turn.connection = Connection::Over(Unfinished::Cut)
            }
            _ => {}
        }
    }

    fn ending(&self, turn: &Turn) -> Option<Stream> {
        self.finished.then(|| turn.ended(Some(&self.text)))
    }

    fn said(&self) -> String {
        self.text.clone()
    }

    /// A prompt can have several replies, of which the last is shown.
    fn saved(chat: &Value) -> Vec<(String, Saved)> {
        let reply = |response: &Value| {
            let state = if response["partial"].as_bool()? { Saved::Unfinished } else { Saved::Finished };
            Some((response["parentResponseId"].as_str()?.to_owned(), state))
        };
        chat["responses"].as_array().into_iter().flatten().filter_map(reply).collect()
    }
}
