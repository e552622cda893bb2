//! Reads the response with which a page loads its chat, and learns from it how each reply ended.

use std::collections::HashMap;

use lastword_core::site::Saved;
use lastword_ports::browser::{Flow, Traffic};
use serde_json::Value;

use crate::framing::Framer;
use crate::rules::Framing;

/// Each prompt's id in one value of a response, with how its reply stands.
type Reader = fn(&Value) -> Vec<(String, Saved)>;

pub struct SavedChat {
    read: Reader,
    /// The responses that are under way, by channel.
    bodies: HashMap<u64, String>,
    /// `None` until a chat has been read.
    replies: Option<HashMap<String, Saved>>,
}

impl SavedChat {
    pub fn new(read: Reader) -> Self {
        Self { read, bodies: HashMap::new(), replies: None }
    }

    /// The response on this channel may hold the chat.
    pub fn expect(&mut self, channel: u64) {
        self.bodies.insert(channel, String::new());
    }

    /// Says whether the traffic belongs to such a response.
    pub fn feed(&mut self, Traffic { channel, flow, .. }: &Traffic) -> bool {
        let Some(body) = self.bodies.get_mut(channel) else { return false };
        match flow {
            Flow::Data(data) => body.push_str(data),
            Flow::End | Flow::Cut => {
                let values = Framer::new(Framing::LengthPrefixed).feed(body);
                self.replies.get_or_insert_default().extend(values.iter().flat_map(|it| (self.read)(&it.data)));
                self.bodies.remove(channel);
            }
            _ => {}
        }
        true
    }

    /// A page may put a prefix before an id.
    pub fn reply_to(&self, prompt: &str) -> Option<Saved> {
        let ours = self.replies.as_ref()?.iter().find(|(id, _)| !id.is_empty() && prompt.ends_with(*id));
        Some(ours.map_or(Saved::Unclear, |(_, saved)| saved.clone()))
    }
}
