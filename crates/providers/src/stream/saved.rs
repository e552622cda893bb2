//! Overhears the request by which a page loads its chat, and learns from it how each reply ended.

use std::collections::HashMap;

use lastword_core::site::Saved;
use lastword_ports::browser::{Flow, Traffic};
use serde_json::Value;

use super::framing::Framer;
use crate::rules::{Framing, Pattern};

/// Each prompt's id in one value of a response, with how its reply stands.
pub(super) type Reader = fn(&Value) -> Vec<(String, Saved)>;

pub(super) struct SavedChat {
    request: Option<Pattern>,
    read: Reader,
    /// The responses that are under way, by channel.
    bodies: HashMap<u64, String>,
    /// `None` until a chat has been heard.
    replies: Option<HashMap<String, Saved>>,
}

impl SavedChat {
    pub fn new(request: Option<Pattern>, read: Reader) -> Self {
        Self { request, read, bodies: HashMap::new(), replies: None }
    }

    /// Says whether the traffic is of such a request. One at an unlisted address may turn out to be.
    pub fn hear(&mut self, Traffic { channel, flow, .. }: &Traffic) -> bool {
        let is_meant = |path: &str| self.request.as_ref().is_some_and(|ours| ours.0.is_match(path));
        if matches!(flow, Flow::Unlisted(_)) || matches!(flow, Flow::Request(path) if is_meant(path)) {
            self.bodies.insert(*channel, String::new());
        }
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
