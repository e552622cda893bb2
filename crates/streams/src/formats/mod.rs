//! The wire formats that a site's file cannot describe, and what they have in common: which connection the answer is
//! on, and how that ended.

pub mod chatgpt;
pub mod claude;
mod delta;
pub mod gemini;
pub mod grok;
mod webchannel;

use std::collections::HashMap;
use std::sync::Arc;

use lastword_base::{Code, Problem};
use lastword_core::site::{Heard, Saved, Stream, Unfinished};
use lastword_ports::browser::{Flow, Traffic};
use lastword_ports::site::StreamParser;
use serde_json::Value;

use crate::failure::failed;
use crate::framing::{Event, Framer};
use crate::response::Response;
use crate::rules::{Framing, Source, StreamRules};
use crate::saved::SavedChat;

/// One wire format.
pub trait Format: Default + Send + Sync {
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
pub enum Role {
    /// Its refusal fails the turn.
    Send,
    Resume,
    /// It stands in for a socket, so its beginning and its end mean nothing.
    Socket,
}

/// The connection that the answer is on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Connection {
    None,
    Open(u64),
    Over(Unfinished),
}

/// What is known of the turn, whatever the format.
pub struct Turn {
    rules: Arc<StreamRules>,
    pub conversation: Option<String>,
    /// The first answer may be taken for ours.
    pub is_recording: bool,
    pub connection: Connection,
    pub events: u64,
    pub failure: Option<Problem>,
}

impl Turn {
    /// The first id that the stream gives the chat is kept.
    pub fn name_chat(&mut self, id: Option<&str>) {
        self.conversation = self.conversation.take().or(id.map(str::to_owned));
    }

    pub fn fail(&mut self, words: &str, otherwise: Code) {
        self.failure = Some(failed(&self.rules, words, otherwise));
    }

    pub fn ended(&self, answer: Option<&str>) -> Stream {
        Stream::Ended { answer: answer.map(|text| self.rules.shown(text)) }
    }

    pub fn unfinished(&self, how: Unfinished, said: &str) -> Stream {
        Stream::Unfinished { how, said: Some(self.rules.shown(said)) }
    }
}

/// The latest send or resume.
struct Request {
    channel: u64,
    role: Role,
    /// Where the answer was before it, and still is if it is a resume that is refused.
    before: Connection,
    response: Response,
}

pub struct FormatParser<F> {
    turn: Turn,
    request: Option<Request>,
    /// Every other response. One that stands in for a socket may have begun before the prompt went.
    others: HashMap<u64, Framer>,
    format: F,
    saved: SavedChat,
}

impl<F: Format> FormatParser<F> {
    pub fn new(source: &Source) -> Self {
        let Source { rules, chat: conversation, is_recording } = source.clone();
        let turn = Turn { rules, conversation, is_recording, connection: Connection::None, events: 0, failure: None };
        Self { turn, request: None, others: HashMap::new(), format: F::default(), saved: SavedChat::new(F::saved) }
    }

    fn begin(&mut self, channel: u64, role: Role) {
        self.request =
            Some(Request { channel, role, before: self.turn.connection, response: Response::new(F::FRAMING) });
        (self.turn.connection, self.turn.failure) = (Connection::Open(channel), None);
    }

    /// `None` is the response's end.
    fn take_piece(&mut self, piece: Option<&str>) {
        for event in self.request.iter_mut().flat_map(|request| request.response.feed(piece)) {
            let understood = self.format.event(&event, &mut self.turn);
            self.turn.events += u64::from(understood);
        }
    }

    fn close(&mut self, how: Unfinished) {
        self.take_piece(None);
        let Some(request) = &self.request else { return };
        if let Some(problem) = request.response.refusal(&self.turn.rules) {
            match (request.role, request.before) {
                (Role::Send, _) => (self.turn.connection, self.turn.failure) = (Connection::None, Some(problem)),
                (_, before @ Connection::Over(_)) => self.turn.connection = before,
                _ => self.turn.connection = Connection::None,
            }
        } else if self.turn.connection == Connection::Open(request.channel) {
            self.turn.connection = Connection::Over(how);
        }
    }

    fn state(&self, said: &str) -> Stream {
        let turn = &self.turn;
        if let Some(ending) = turn.failure.clone().map(Stream::Failed).or_else(|| self.format.ending(turn)) {
            return ending;
        }
        match turn.connection {
            Connection::None => Stream::Unheard,
            Connection::Open(_) => Stream::Open { events: turn.events },
            Connection::Over(Unfinished::Closed) if turn.events == 0 => Stream::Unheard,
            Connection::Over(how) => {
                Stream::Unfinished { how, said: Some(said.to_owned()).filter(|_| turn.events > 0) }
            }
        }
    }
}

impl<F: Format> StreamParser for FormatParser<F> {
    fn feed(&mut self, traffic: &Traffic) {
        let loads_chat = |path: &str| self.turn.rules.saved.iter().any(|saved| saved.request.is_match(path));
        if matches!(&traffic.flow, Flow::Request(path) if loads_chat(path)) {
            self.saved.expect(traffic.channel);
        }
        if self.saved.feed(traffic) {
            return;
        }
        let channel = traffic.channel;
        let request = self.request.as_mut().filter(|request| request.channel == channel);
        match (&traffic.flow, request) {
            (Flow::Request(path), _) => match self.format.request(path) {
                Role::Socket => {}
                role => self.begin(channel, role),
            },
            (Flow::Status(status), Some(request)) => request.response.status = *status,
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
            (Flow::Closed | Flow::Cut, _) if self.turn.connection == Connection::Open(channel) => {
                self.turn.connection = Connection::Over(Unfinished::Cut);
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
