//! The older transport: server-sent events in the response to the send, and the saved chat as a tree of messages.

use lastword_base::{Code, Problem};
use lastword_core::site::{Saved, Stream, key_of_place};
use serde_json::Value;

use super::ending::{Ending, switched, usage_limit};
use crate::failure::error_text;
use crate::formats::{Format, Role, Turn};
use crate::framing::Event;
use crate::rules::Framing;

#[derive(Default)]
pub struct Events {
    /// The chat that the request's path names. The site has it only once a reply begins.
    chat: Option<String>,
    text: String,
    /// A block of text has opened, and has had none yet.
    opens_body: bool,
    last_tool: String,
    stop_reason: String,
    is_over: bool,
    switched: Option<Problem>,
    limit: Option<Problem>,
}

impl Events {
    fn write(&mut self, text: &Value) {
        let Some(text) = text.as_str().filter(|text| !text.is_empty()) else { return };
        // A citation splits a sentence into blocks, so only a block after a tool or a thought begins a paragraph.
        if std::mem::take(&mut self.opens_body) && !self.text.is_empty() {
            self.text.push_str("\n\n");
        }
        self.text.push_str(text);
        self.last_tool.clear();
    }
}

fn word(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

impl Format for Events {
    const FRAMING: Framing = Framing::Sse;

    fn request(&mut self, path: &str) -> Role {
        let chat = path.split('/').skip_while(|part| *part != "chat_conversations").nth(1);
        *self = Self { chat: chat.map(str::to_owned), ..Self::default() };
        Role::Send
    }

    fn event(&mut self, Event { data, .. }: &Event, turn: &mut Turn) -> bool {
        let (block, delta) = (&data["content_block"], &data["delta"]);
        match word(&data["type"]) {
            "message_start" => {
                turn.name_chat(self.chat.as_deref());
                (self.is_over, self.opens_body, self.stop_reason) = (false, true, String::new());
            }
            "content_block_start" => match word(&block["type"]) {
                "text" => self.write(&block["text"]),
                "tool_use" => (self.opens_body, self.last_tool) = (true, word(&block["name"]).to_owned()),
                _ => self.opens_body = true,
            },
            "content_block_delta" if delta["type"] == "text_delta" => self.write(&delta["text"]),
            "content_block_delta" | "content_block_stop" => {}
            "message_delta" => word(&delta["stop_reason"]).clone_into(&mut self.stop_reason),
            "message_stop" => self.is_over = true,
            "model_fallback" => self.switched = Some(switched(word(&data["to"]["model"]))),
            // It follows the last answer that the limit allows too, so it only explains a failure.
            "message_limit" if data["message_limit"]["type"] == "exceeded_limit" => {
                self.limit = Some(usage_limit(data["message_limit"]["resetsAt"].as_u64().unwrap_or(0)));
            }
            "error" => {
                turn.fail(format!("{} {}", word(&data["error"]["type"]), error_text(data)).trim(), Code::TurnError);
                turn.failure = self.limit.clone().or(turn.failure.take());
            }
            _ => return false,
        }
        true
    }

    fn frame(&mut self, _: &Value, _: bool, _: u64, _: &mut Turn) {}

    fn ending(&self, _: &Turn) -> Option<Stream> {
        let ending = match (Ending::of(&self.stop_reason, &self.last_tool), &self.limit) {
            (Ending::Unknown, Some(limit)) => Ending::Failed(limit.clone()),
            (ending, _) => ending.unless(self.switched.as_ref()),
        };
        self.is_over.then(|| ending.into_stream(self.said()))
    }

    fn said(&self) -> String {
        self.text.clone()
    }

    /// The tree holds every branch, and the page shows the one that ends at its current leaf.
    fn saved(chat: &Value) -> Vec<(String, Saved)> {
        let messages = chat["chat_messages"].as_array().map_or(&[][..], Vec::as_slice);
        let named = |id: &Value| messages.iter().find(|message| id.is_string() && message["uuid"] == *id);
        let leaf = named(&chat["current_leaf_message_uuid"]);
        let branch = std::iter::successors(leaf, |message| named(&message["parent_message_uuid"])).take(messages.len());
        let (mut found, mut reply) = (Vec::new(), None);
        for message in branch {
            if message["sender"] == "human" {
                found.push((word(&message["uuid"]).to_owned(), reply.take().unwrap_or(Saved::Unfinished)));
            } else if reply.is_none() {
                reply = saved_reply(message);
            }
        }
        let by_place = found.first().map(|(_, last)| (key_of_place(found.len() - 1), last.clone()));
        found.extend(by_place);
        found
    }
}

/// `None` for the empty message that compaction puts after a reply.
fn saved_reply(message: &Value) -> Option<Saved> {
    let blocks = message["content"].as_array().map_or(&[][..], Vec::as_slice);
    let is_said = |block: &&Value| block["type"] == "tool_use" || !word(&block["text"]).is_empty();
    let last = blocks.iter().rfind(is_said);
    match (Ending::of(word(&message["stop_reason"]), last.map_or("", |block| word(&block["name"]))), last) {
        (Ending::Finished | Ending::Unknown, None) => None,
        (Ending::Unknown, _) if message["stop_reason"].is_string() => Some(Saved::Unclear),
        (ending, _) => Some(ending.into_saved()),
    }
}
