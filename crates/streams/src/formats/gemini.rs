//! Gemini's format: updates that each hold the whole answer so far, as nested arrays or over a WebChannel.

use lastword_base::Code;
use lastword_core::site::{Saved, Stream, Unfinished};
use serde_json::Value;

use super::webchannel::{self, Update};
use super::{Connection, Format, Role, Turn};
use crate::framing::Event;
use crate::rules::Framing;

/// In the text of a reply whose real answer comes from a background job.
const JOB_MARKER: &str = "/agentic_processing_chip/";

/// The stage of a research that has been started. Its text has only the chip that a Canvas has too.
const RESEARCH_RUNNING: u64 = 3;

/// A candidate's states.
const RUNNING: u64 = 1;
const FINISHED: u64 = 2;

#[derive(Default)]
pub struct Frames {
    text: String,
    finished: bool,
    researching: bool,
}

impl Frames {
    fn reply(&mut self, reply: &Value, turn: &mut Turn) -> bool {
        let named = reply[1][0].as_str().and_then(|id| id.strip_prefix("c_"));
        turn.name_chat(named);
        let candidate = &reply[4][0];
        let Some(text) = candidate[1][0].as_str() else { return named.is_some() };
        text.clone_into(&mut self.text);
        self.finished = candidate[8][0] == FINISHED;
        // Fields with high numbers are in an object at the end of their list.
        let extras = candidate[12].as_array().and_then(|fields| fields.last());
        self.researching = extras.is_some_and(|extras| extras["70"] == RESEARCH_RUNNING);
        // One client's notes say that this marks a canned error. No recorded answer has it.
        if reply[31] == true {
            turn.fail(text, Code::TurnError);
        }
        true
    }
}

impl Format for Frames {
    const FRAMING: Framing = Framing::LengthPrefixed;

    fn request(&mut self, path: &str) -> Role {
        if path.contains("/processSession") {
            return Role::Socket;
        }
        *self = Self::default();
        Role::Send
    }

    fn event(&mut self, event: &Event, turn: &mut Turn) -> bool {
        let mut understood = false;
        for frame in event.data.as_array().into_iter().flatten().filter(|frame| frame[0] == "wrb.fr") {
            // A code can follow an answer that has finished well.
            if let Some(code) = frame[5][2][0][1][0].as_u64().filter(|_| !self.finished) {
                turn.fail(&format!("error {code}"), Code::TurnError);
            }
            let reply = frame[2].as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default();
            understood |= self.reply(&reply, turn);
        }
        understood
    }

    fn frame(&mut self, batch: &Value, _outgoing: bool, channel: u64, turn: &mut Turn) {
        for Update { text, finished } in webchannel::updates(batch) {
            (self.text, self.finished) = (text, finished);
            (turn.connection, turn.events) = (Connection::Open(channel), turn.events + 1);
        }
    }

    fn ending(&self, turn: &Turn) -> Option<Stream> {
        if self.text.contains(JOB_MARKER) || (self.researching && self.finished) {
            return Some(turn.unfinished(Unfinished::Handoff, &self.text));
        }
        self.finished.then(|| turn.ended(Some(&self.text)))
    }

    fn said(&self) -> String {
        self.text.clone()
    }

    /// A saved turn has its ids and its candidate as the stream gives them.
    fn saved(frames: &Value) -> Vec<(String, Saved)> {
        let reply = |turn: &Value| {
            let candidate = &turn[3][0][0];
            let is_placeholder = candidate[1][0].as_str()?.contains(JOB_MARKER);
            let state = match candidate[8][0].as_u64() {
                Some(FINISHED) if !is_placeholder => Saved::Finished,
                Some(RUNNING) => Saved::Unfinished,
                _ => Saved::Unclear,
            };
            Some((turn[0][1].as_str()?.strip_prefix("r_")?.to_owned(), state))
        };
        let chats = frames.as_array().into_iter().flatten().filter_map(|frame| frame[2].as_str());
        let chats = chats.filter_map(|chat| serde_json::from_str::<Value>(chat).ok());
        chats.flat_map(|chat| chat[0].as_array().into_iter().flatten().filter_map(reply).collect::<Vec<_>>()).collect()
    }
}
