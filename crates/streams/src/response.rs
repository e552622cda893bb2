//! One HTTP response as it arrives: its events, or its body if the status is an error.

use lastword_base::{Code, Problem};

use crate::failure::{error_text, failed};
use crate::framing::{Event, Framer};
use crate::rules::{Framing, StreamRules};

pub struct Response {
    pub status: u16,
    framer: Framer,
    error_body: String,
}

impl Response {
    pub fn new(framing: Framing) -> Self {
        Self { status: 0, framer: Framer::new(framing), error_body: String::new() }
    }

    /// The events that this piece completes. `None` is the response's end.
    pub fn feed(&mut self, piece: Option<&str>) -> Vec<Event> {
        if self.status >= 400 {
            self.error_body.extend(piece);
            return Vec::new();
        }
        match piece {
            Some(piece) => self.framer.feed(piece),
            None => self.framer.finish(),
        }
    }

    /// Why the request was refused, if it was.
    pub fn refusal(&self, rules: &StreamRules) -> Option<Problem> {
        let code = match self.status {
            status if status < 400 => return None,
            401 => Code::SignedOut,
            429 => Code::RateLimited,
            _ => Code::RequestFailed,
        };
        let body = serde_json::from_str(&self.error_body).unwrap_or_default();
        Some(failed(rules, format!("HTTP {} {}", self.status, error_text(&body)).trim_end(), code))
    }
}
