//! Claude's format. An account has one of two transports: server-sent `events`, or a protobuf `timeline`.

mod chat;
mod ending;
mod events;
mod timeline;

use std::collections::HashSet;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use lastword_core::site::{Heard, Saved, Stream};
use lastword_ports::browser::{Flow, Traffic};
use lastword_ports::site::StreamParser;

use crate::formats::FormatParser;
use crate::response::Response;
use crate::rules::{Framing, Source, StreamRules};
pub use events::Events;
use timeline::Timeline;

pub struct Transports {
    rules: Arc<StreamRules>,
    events: FormatParser<Events>,
    timeline: Timeline,
    /// The channels of the timeline, and of the actions that feed it.
    calls: HashSet<u64>,
    action: Option<Action>,
}

/// The latest call by which the page has asked for something, such as an answer.
struct Action {
    channel: u64,
    response: Response,
    is_over: bool,
}

impl Transports {
    pub fn new(source: &Source) -> Self {
        let (events, timeline) = (FormatParser::new(source), Timeline::new(source));
        Self { rules: source.rules.clone(), events, timeline, calls: HashSet::new(), action: None }
    }

    /// Actions are of many kinds, so one counts only while the timeline has no turn to tell of.
    fn action_alone(&self) -> Option<Heard> {
        let stream = match self.action.as_ref()? {
            Action { is_over: false, .. } => Stream::Open { events: 0 },
            Action { response, .. } => Stream::Failed(self.timeline.explain(response.refusal(&self.rules)?)),
        };
        Some(Heard { stream, said: String::new() })
    }
}

impl StreamParser for Transports {
    fn feed(&mut self, traffic: &Traffic) {
        let channel = traffic.channel;
        match (&traffic.flow, self.action.as_mut().filter(|action| action.channel == channel)) {
            (Flow::Request(path), _) if path.ends_with("/PerformAction") => {
                self.calls.insert(channel);
                self.action = Some(Action { channel, response: Response::new(Framing::Text), is_over: false });
            }
            (Flow::Request(path), _) if path.ends_with("/StreamTimeline") => _ = self.calls.insert(channel),
            (Flow::Status(status), Some(action)) => action.response.status = *status,
            (Flow::Data(piece), Some(action)) => _ = action.response.feed(Some(piece)),
            (flow, Some(action)) => action.is_over |= matches!(flow, Flow::End | Flow::Cut),
            (Flow::Bytes(piece), None) => {
                self.timeline.feed(channel, &BASE64_STANDARD.decode(piece).unwrap_or_default())
            }
            (flow, None) => {
                if matches!(flow, Flow::End | Flow::Cut) {
                    self.timeline.close(channel, *flow == Flow::Cut);
                }
                if !self.calls.contains(&channel) {
                    self.events.feed(traffic);
                }
            }
        }
    }

    fn answers(&self, chat: Option<&str>, shown: &str) -> Vec<Heard> {
        let mut answers = self.events.answers(chat, shown);
        if let Some(newer) = self.timeline.answer().or_else(|| self.action_alone()) {
            answers.retain(|older| older.stream != Stream::Unheard);
            answers.push(newer);
        }
        answers
    }

    fn conversation(&self) -> Option<&str> {
        self.events.conversation().or_else(|| self.timeline.conversation())
    }

    fn saved(&self, prompt: &str) -> Option<Saved> {
        self.timeline.saved(prompt).or_else(|| self.events.saved(prompt))
    }
}
