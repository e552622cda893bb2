//! Gemini: one request whose frames each hold the whole answer so far.

use lastword_core::Code;
use lastword_core::provider::{Stream, Unfinished};
use serde_json::Value;

use super::{Format, Turn};

/// In the text of a reply whose real answer comes from a background job.
const JOB_MARKER: &str = "/agentic_processing_chip/";

#[derive(Default)]
pub(super) struct Frames {
    text: String,
    finished: bool,
}

impl Format for Frames {
    fn request(&mut self, _path: &str) -> bool {
        *self = Self::default();
        true
    }

    fn line(&mut self, line: &str, turn: &mut Turn) -> bool {
        let Ok(Value::Array(frames)) = serde_json::from_str(line) else { return false };
        let mut understood = false;
        for frame in frames.iter().filter(|frame| frame[0] == "wrb.fr") {
            if let Some(code) = frame[5][2][0][1][0].as_u64() {
                turn.fail(&format!("error {code}"), Code::TurnError);
            }
            let reply: Value = frame[2].as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default();
            let named = reply[1][0].as_str().and_then(|id| id.strip_prefix("c_"));
            turn.conversation = turn.conversation.take().or(named.map(str::to_owned));
            let candidate = &reply[4][0];
            if let Some(text) = candidate[1][0].as_str() {
                text.clone_into(&mut self.text);
                self.finished = candidate[8][0] == 2;
            }
            understood |= named.is_some() || candidate[1][0].is_string();
        }
        understood
    }

    fn ending(&self, turn: &Turn) -> Option<Stream> {
        if self.text.contains(JOB_MARKER) {
            return Some(Stream::Unfinished { how: Unfinished::Handoff, said: Some(turn.shown(&self.text)) });
        }
        self.finished.then(|| turn.ended(Some(&self.text)))
    }

    fn said(&self) -> String {
        self.text.clone()
    }
}
