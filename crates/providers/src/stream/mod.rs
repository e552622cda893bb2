//! Follows each site's answer stream. The formats are private and will change, so
//! whatever is not understood makes no witness, and never an error.

mod chatgpt;
mod delta;
mod gemini;
mod grok;
mod saved;
#[cfg(test)]
mod tests;

use lastword_core::browser::{Flow, Traffic};
use lastword_core::provider::{Saved, Stream, Unfinished, Witness};
use lastword_core::{Code, Problem};
use serde_json::Value;

use crate::rules::{StreamRules, normalise};
use saved::SavedChat;

pub(crate) fn witness(vendor: &str, rules: &StreamRules, conversation: Option<&str>) -> Box<dyn Witness> {
    let turn = Turn {
        rules: rules.clone(),
        conversation: conversation.map(str::to_owned),
        link: Link::None,
        events: 0,
        failure: None,
    };
    match vendor {
        "gemini" => Box::new(Listener::<gemini::Frames>::new(turn)),
        "grok" => Box::new(Listener::<grok::Events>::new(turn)),
        _ => Box::new(Listener::<chatgpt::Events>::new(turn)),
    }
}

fn stopped() -> Problem {
    Problem::new(Code::Stopped, "the answer was stopped before its end")
}

/// One site's wire format.
trait Format: Default + Send + Sync {
    /// A request began at this path. Says whether it is a send, whose refusal fails the turn.
    fn request(&mut self, path: &str) -> bool;

    /// One line of a response. Says whether it was understood.
    fn line(&mut self, line: &str, turn: &mut Turn) -> bool;

    /// One frame of a socket.
    fn frame(&mut self, _frame: &Value, _outgoing: bool, _channel: u64, _turn: &mut Turn) {}

    /// How the answer has ended, if the site has said so.
    fn ending(&self, turn: &Turn) -> Option<Stream>;

    /// The last text that was streamed.
    fn said(&self) -> String;

    /// Each prompt's id in a chat that the page has loaded, with how its reply stands.
    fn saved(_chat: &Value) -> Vec<(String, Saved)> {
        Vec::new()
    }
}

/// The connection that the answer is on.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Link {
    None,
    Open(u64),
    Over(Unfinished),
}

/// What is known of the turn, whatever the format.
struct Turn {
    rules: StreamRules,
    conversation: Option<String>,
    link: Link,
    events: u64,
    failure: Option<Problem>,
}

impl Turn {
    fn fail(&mut self, words: &str, otherwise: Code) {
        let lower = normalise(words);
        let known =
            self.rules.errors.values().find(|error| error.has.iter().any(|phrase| lower.contains(&normalise(phrase))));
        let words: String = words.chars().take(300).collect();
        self.failure = Some(Problem::new(
            known.map_or(otherwise, |error| error.code),
            format!("the site's answer failed: {words:?}"),
        ));
    }

    /// The text as the page will show it.
    fn shown(&self, text: &str) -> String {
        self.rules.not_text.0.replace_all(text, "").into_owned()
    }

    fn ended(&self, answer: Option<&str>) -> Stream {
        Stream::Ended { answer: answer.map(|text| self.shown(text)) }
    }
}

/// The latest request.
struct Request {
    channel: u64,
    is_send: bool,
    /// Where the answer was before it, and still is if it is a resume that is refused.
    before: Link,
    status: u16,
    /// The start of a line, or the body of a refusal.
    pending: String,
    understood: bool,
    misunderstood: bool,
}

struct Listener<F> {
    turn: Turn,
    request: Option<Request>,
    format: F,
    saved: SavedChat,
}

impl<F: Format> Listener<F> {
    fn new(turn: Turn) -> Self {
        let saved = SavedChat::new(turn.rules.saved.as_ref().map(|saved| saved.request.clone()), F::saved);
        Self { turn, request: None, format: F::default(), saved }
    }

    fn lines(&mut self, data: &str) {
        let Some(request) = &mut self.request else { return };
        for piece in data.split_inclusive('\n') {
            request.pending.push_str(piece);
            if piece.ends_with('\n') && request.status < 400 {
                let line = std::mem::take(&mut request.pending);
                let understood = self.format.line(line.trim_end(), &mut self.turn);
                self.turn.events += u64::from(understood);
                request.understood |= understood;
                request.misunderstood |= !understood && line.contains(['{', '[']);
            }
        }
    }

    fn close(&mut self, how: Unfinished) {
        self.lines("\n");
        let Some(request) = &self.request else { return };
        if request.status >= 400 {
            self.turn.link =
                if matches!(request.before, Link::Over(_)) && !request.is_send { request.before } else { Link::None };
            if request.is_send {
                let code = match request.status {
                    401 => Code::SignedOut,
                    429 => Code::RateLimited,
                    _ => Code::RequestFailed,
                };
                let body = serde_json::from_str(&request.pending).unwrap_or_default();
                self.turn.fail(format!("HTTP {} {}", request.status, words_of(&body)).trim_end(), code);
            }
        } else if self.turn.link == Link::Open(request.channel) {
            self.turn.link = Link::Over(how);
        }
    }
}

impl<F: Format> Witness for Listener<F> {
    fn hear(&mut self, traffic: &Traffic) {
        if self.saved.hear(traffic) {
            return;
        }
        let channel = traffic.channel;
        let request = self.request.as_mut().filter(|request| request.channel == channel);
        match (&traffic.flow, request) {
            (Flow::Request(path), _) => {
                let is_send = self.format.request(path);
                self.request = Some(Request {
                    channel,
                    is_send,
                    before: self.turn.link,
                    status: 0,
                    pending: String::new(),
                    understood: false,
                    misunderstood: false,
                });
                (self.turn.link, self.turn.failure) = (Link::Open(channel), None);
            }
            (Flow::Status(status), Some(request)) => request.status = *status,
            (Flow::Data(data), Some(_)) => self.lines(data),
            (Flow::End, Some(_)) => self.close(Unfinished::Closed),
            (Flow::Cut, Some(_)) => self.close(Unfinished::Cut),
            (Flow::In(text) | Flow::Out(text), _) => {
                if let Ok(frame) = serde_json::from_str(text) {
                    self.format.frame(&frame, matches!(traffic.flow, Flow::Out(_)), channel, &mut self.turn);
                }
            }
            (Flow::Closed, _) if self.turn.link == Link::Open(channel) => self.turn.link = Link::Over(Unfinished::Cut),
            _ => {}
        }
    }

    fn state(&self) -> Stream {
        let turn = &self.turn;
        if let Some(ending) = turn.failure.clone().map(Stream::Failed).or_else(|| self.format.ending(turn)) {
            return ending;
        }
        let said = || Some(turn.shown(&self.format.said())).filter(|_| turn.events > 0);
        let unreadable = |channel| {
            let request = self.request.as_ref().filter(|request| request.channel == channel);
            request.is_some_and(|request| !request.understood && (request.misunderstood || !request.pending.is_empty()))
        };
        match turn.link {
            Link::None => Stream::NoWitness,
            Link::Open(channel) if unreadable(channel) => Stream::Unreadable,
            Link::Open(_) => Stream::Open { events: turn.events },
            Link::Over(Unfinished::Closed) if turn.events == 0 => Stream::NoWitness,
            Link::Over(how) => Stream::Unfinished { how, said: said() },
        }
    }

    fn conversation(&self) -> Option<&str> {
        self.turn.conversation.as_deref()
    }

    fn saved(&self, prompt: &str) -> Option<Saved> {
        self.saved.reply_to(prompt)
    }
}

/// The words of an error, without the rest of its payload, which could hold anything.
fn words_of(error: &Value) -> String {
    match error {
        Value::String(text) => text.clone(),
        Value::Object(fields) => {
            let telling =
                ["detail", "error", "code", "reason", "kind", "message"].iter().filter_map(|key| fields.get(*key));
            let wait = fields
                .get("clears_in")
                .and_then(Value::as_u64)
                .map(|seconds| format!("resets in {} minutes", seconds.div_ceil(60)));
            telling.map(words_of).chain(wait).filter(|words| !words.is_empty()).collect::<Vec<_>>().join(": ")
        }
        _ => String::new(),
    }
}
