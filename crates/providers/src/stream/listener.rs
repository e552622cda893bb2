//! What the formats that are code have in common: which connection the answer is on, and how that ended.

use std::collections::HashMap;

use lastword_base::{Code, Problem};
use lastword_core::site::{Heard, Saved, Stream, Unfinished};
use lastword_ports::browser::{Flow, Traffic};
use lastword_ports::site::StreamParser;
use serde_json::Value;

use super::Source;
use super::failure::{failed, refused};
use super::framing::{Event, Framer};
use super::saved::SavedChat;
use crate::rules::{Framing, StreamRules};

/// One wire format.
pub(super) trait Format: Default + Send + Sync {
    const FRAMING: Framing;

    /// A request began at this path.
    fn request(&mut self, path: &str) -> Role;

    /// One event of the answer's response. Says whether it was understood.
    fn event(&mut self, event: &Event, turn: &mut Turn) -> bool;

    /// One frame of a socket, or one event of a response that stands in for a socket.
    fn frame(&mut self, frame: &Value, outgoing: bool, channel: u64, turn: &mut Turn);

    /// How the answer has ended, if the site has said so.
    fn ending(&self, turn: &Turn) -> Option<Stream>;

    /// The last text that was streamed.
    fn said(&self) -> String;

    /// Each prompt's id in a chat that the page has loaded, with how its reply stands.
    fn saved(chat: &Value) -> Vec<(String, Saved)>;
}

/// What a request is to the answer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// Its refusal fails the turn.
    Send,
    Resume,
    /// It stands in for a socket, so its beginning and its end mean nothing.
    Socket,
}

/// The connection that the answer is on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Link {
    None,
    Open(u64),
    Over(Unfinished),
}

/// What is known of the turn, whatever the format.
pub(super) struct Turn {
    pub rules: StreamRules,
    pub conversation: Option<String>,
    /// The first answer that is heard may be taken for ours.
    pub is_recording: bool,
    pub link: Link,
    pub events: u64,
    pub failure: Option<Problem>,
}

impl Turn {
    pub fn fail(&mut self, words: &str, otherwise: Code) {
        self.failure = Some(failed(&self.rules, words, otherwise));
    }

    pub fn ended(&self, answer: Option<&str>) -> Stream {
        Stream::Ended { answer: answer.map(|text| self.rules.shown(text)) }
    }

    pub fn short(&self, how: Unfinished, said: &str) -> Stream {
        Stream::Unfinished { how, said: Some(self.rules.shown(said)) }
    }
}

/// The latest send or resume.
struct Request {
    channel: u64,
    role: Role,
    /// Where the answer was before it, and still is if it is a resume that is refused.
    before: Link,
    status: u16,
    framer: Framer,
    /// The body, if the status is an error.
    refusal: String,
}

pub(super) struct Listener<F> {
    turn: Turn,
    request: Option<Request>,
    /// Every other response. One that stands in for a socket may have begun before the prompt went.
    others: HashMap<u64, Framer>,
    format: F,
    saved: SavedChat,
}

impl<F: Format> Listener<F> {
    pub fn new(rules: &StreamRules, source: Source) -> Self {
        let turn = Turn {
            rules: rules.clone(),
            conversation: source.chat(),
            is_recording: matches!(source, Source::Recording),
            link: Link::None,
            events: 0,
            failure: None,
        };
        let saved = SavedChat::new(rules.saved.as_ref().map(|saved| saved.request.clone()), F::saved);
        Self { turn, request: None, others: HashMap::new(), format: F::default(), saved }
    }

    fn begin(&mut self, channel: u64, role: Role) {
        let (framer, before) = (Framer::new(F::FRAMING), self.turn.link);
        self.request = Some(Request { channel, role, before, status: 0, framer, refusal: String::new() });
        (self.turn.link, self.turn.failure) = (Link::Open(channel), None);
    }

    /// `None` is the response's end.
    fn take_piece(&mut self, piece: Option<&str>) {
        let Some(request) = &mut self.request else { return };
        if request.status >= 400 {
            return request.refusal.extend(piece);
        }
        let events = match piece {
            Some(piece) => request.framer.feed(piece),
            None => request.framer.finish(),
        };
        for event in events {
            let understood = self.format.event(&event, &mut self.turn);
            self.turn.events += u64::from(understood);
        }
    }

    fn close(&mut self, how: Unfinished) {
        self.take_piece(None);
        let Some(request) = &self.request else { return };
        if request.status >= 400 {
            let is_send = request.role == Role::Send;
            self.turn.link =
                if matches!(request.before, Link::Over(_)) && !is_send { request.before } else { Link::None };
            if is_send {
                self.turn.failure = Some(refused(&self.turn.rules, request.status, &request.refusal));
            }
        } else if self.turn.link == Link::Open(request.channel) {
            self.turn.link = Link::Over(how);
        }
    }

    fn state(&self, said: &str) -> Stream {
        let turn = &self.turn;
        if let Some(ending) = turn.failure.clone().map(Stream::Failed).or_else(|| self.format.ending(turn)) {
            return ending;
        }
        match turn.link {
            Link::None => Stream::Unheard,
            Link::Open(_) => Stream::Open { events: turn.events },
            Link::Over(Unfinished::Closed) if turn.events == 0 => Stream::Unheard,
            Link::Over(how) => Stream::Unfinished { how, said: Some(said.to_owned()).filter(|_| turn.events > 0) },
        }
    }
}

impl<F: Format> StreamParser for Listener<F> {
    fn feed(&mut self, traffic: &Traffic) {
        if self.saved.hear(traffic) {
            return;
        }
        let channel = traffic.channel;
        let request = self.request.as_mut().filter(|request| request.channel == channel);
        match (&traffic.flow, request) {
            (Flow::Request(path), _) => match self.format.request(path) {
                Role::Socket => {}
                role => self.begin(channel, role),
            },
            (Flow::Status(status), Some(request)) => request.status = *status,
            (Flow::Data(data), Some(_)) => self.take_piece(Some(data)),
            (Flow::Data(data), None) => {
                for event in self.others.entry(channel).or_insert_with(|| Framer::new(F::FRAMING)).feed(data) {
                    self.format.frame(&event.data, false, channel, &mut self.turn);
                }
            }
            (Flow::End, Some(_)) => self.close(Unfinished::Closed),
            (Flow::Cut, Some(_)) => self.close(Unfinished::Cut),
            (Flow::In(text) | Flow::Out(text), _) => {
                if let Ok(frame) = serde_json::from_str(text) {
                    self.format.frame(&frame, matches!(traffic.flow, Flow::Out(_)), channel, &mut self.turn);
                }
            }
            (Flow::Closed | Flow::Cut, _) if self.turn.link == Link::Open(channel) => {
                self.turn.link = Link::Over(Unfinished::Cut);
            }
            _ => {}
        }
    }

    fn answers(&self, _chat: Option<&str>, _shown: &str) -> Vec<Heard> {
        let said = self.turn.rules.shown(&self.format.said());
        vec![Heard { stream: self.state(&said), said }]
    }

    fn conversation(&self) -> Option<&str> {
        self.turn.conversation.as_deref()
    }

    fn saved(&self, prompt: &str) -> Option<Saved> {
        self.saved.reply_to(prompt)
    }
}
