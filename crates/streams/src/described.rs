//! Follows a stream by the events that a site's file describes.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use lastword_base::{Code, Problem};
use lastword_core::site::{Heard, Saved, Stream, Unfinished};
use lastword_ports::browser::{Flow, Traffic};
use lastword_ports::site::StreamParser;
use serde_json::Value;
use serde_json_path::JsonPath;

use crate::failure::{error_text, failed, stopped, truncated};
use crate::framing::Event;
use crate::response::Response;
use crate::rules::{EventRule, Framing, Meaning, Source, StreamRules};

pub struct DescribedParser {
    rules: Arc<StreamRules>,
    /// The responses that are under way, by channel.
    responses: HashMap<u64, (Response, Purpose)>,
    answers: Vec<Answer>,
    conversation: Option<String>,
    /// Every chat counts.
    is_recording: bool,
    /// How many events each rule has fitted.
    pub fitted: BTreeMap<String, usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Send,
    /// It stands in for a socket, as Socket.IO's polling does.
    Poll,
}

#[derive(Default)]
struct Answer {
    /// Where its last event came from.
    channel: u64,
    /// It has a response to itself, and is over when that is.
    owns_channel: bool,
    id: Option<String>,
    chat: Option<String>,
    text: String,
    events: u64,
    ending: Option<Ending>,
}

#[derive(PartialEq)]
enum Ending {
    True,
    Short(Unfinished),
    Failed(Problem),
}

impl EventRule {
    fn fits(&self, Event { name, data }: &Event) -> bool {
        let is_one_of = |found: &Value, wanted: &Value| {
            found == wanted || wanted.as_array().is_some_and(|choices| choices.contains(found))
        };
        let is_set = |found: &&Value| !matches!(found, Value::Null | Value::Bool(false));
        let is_text = matches!(self.means, Meaning::Text | Meaning::WholeText);
        // A server-sent event with no name of its own has this one.
        self.name.as_deref().is_none_or(|wanted| wanted == name.as_deref().unwrap_or("message"))
            && self.when.0.iter().all(|(path, wanted)| path.query(data).iter().any(|found| is_one_of(found, wanted)))
            && self.has.iter().all(|path| path.query(data).iter().any(is_set))
            && (!is_text || !texts(self.text.as_ref(), data).is_empty())
    }
}

/// A piece of plain text such as `42` has been read as a number.
fn texts(path: Option<&JsonPath>, data: &Value) -> Vec<String> {
    let found = path.into_iter().flat_map(|path| path.query(data).all());
    let text = |found: &Value| found.as_str().map(str::to_owned).or(found.as_number().map(ToString::to_string));
    found.filter_map(text).collect()
}

impl Answer {
    /// It has not ended, or may be taken up again on another connection.
    fn may_go_on(&self) -> bool {
        matches!(self.ending, None | Some(Ending::Short(Unfinished::Cut | Unfinished::Handoff)))
    }

    /// A failure is final, whatever follows it.
    fn apply(&mut self, rule: &EventRule, data: &Value, rules: &StreamRules) {
        self.events += 1;
        let ending = match rule.means {
            Meaning::Start if self.may_go_on() => None,
            Meaning::Text => match texts(rule.text.as_ref(), data).concat() {
                more if more.is_empty() => return,
                more => {
                    self.text += &more;
                    None
                }
            },
            Meaning::WholeText => {
                self.text = texts(rule.text.as_ref(), data).join("\n\n");
                if self.ending != Some(Ending::Short(Unfinished::Cut)) {
                    return;
                }
                None
            }
            Meaning::Error => {
                let told = rule.text.as_ref().or(rule.has.as_ref()).and_then(|path| path.query(data).first());
                Some(Ending::Failed(failed(rules, &error_text(told.unwrap_or(data)), Code::TurnError)))
            }
            Meaning::Length => Some(Ending::Failed(truncated())),
            Meaning::Stopped => Some(Ending::Failed(stopped())),
            Meaning::Handoff => Some(Ending::Short(Unfinished::Handoff)),
            // The end of a response that has handed off is not the answer's.
            Meaning::End | Meaning::Close if self.owns_channel && self.ending.is_some() => return,
            Meaning::End if self.may_go_on() => Some(Ending::True),
            Meaning::Close if self.may_go_on() => Some(Ending::Short(Unfinished::Closed)),
            Meaning::Start | Meaning::End | Meaning::Close => return,
        };
        if !matches!(self.ending, Some(Ending::Failed(_))) {
            self.ending = ending;
        }
    }
}

impl DescribedParser {
    pub fn new(source: &Source) -> Self {
        Self {
            fitted: source.rules.events.keys().map(|name| (name.clone(), 0)).collect(),
            rules: source.rules.clone(),
            responses: HashMap::new(),
            answers: Vec::new(),
            conversation: source.chat.clone(),
            is_recording: source.is_recording,
        }
    }

    fn is_shared(&self) -> bool {
        self.rules.shared || matches!(self.rules.framing, Framing::Socket | Framing::SocketIo)
    }

    /// `asked` says that the event is in the response to a request of this page, and so is about our chat.
    fn take(&mut self, event: &Event, channel: u64, asked: bool) {
        let [id, chat] = [&self.rules.id, &self.rules.chat].map(|path| texts(path.as_ref(), &event.data).pop());
        if asked {
            self.conversation = self.conversation.take().or(chat.clone());
        }
        let mut fitting: Vec<_> = self.rules.events.iter().filter(|(_, rule)| rule.fits(event)).collect();
        fitting.sort_by_key(|(_, rule)| rule.means);
        let owner = self.answers.iter().position(|answer| answer.owns_channel && answer.channel == channel);
        for (name, rule) in fitting {
            *self.fitted.entry(name.clone()).or_default() += 1;
            let is_meant = |answer: &Answer| {
                (id.is_none() || answer.id == id) && (chat.is_none() || answer.chat.is_none() || answer.chat == chat)
            };
            let latest = self.answers.iter().rposition(is_meant);
            let is_ending = matches!(rule.means, Meaning::End | Meaning::Close | Meaning::Handoff);
            let begins_anew = |at: &usize| rule.means == Meaning::Start && !self.answers[*at].may_go_on();
            let meant: Vec<usize> = match (owner, latest.filter(|at| !begins_anew(at))) {
                (Some(owner), _) => vec![owner],
                // An end that names no answer is that of all.
                _ if is_ending => (0..self.answers.len()).filter(|at| is_meant(&self.answers[*at])).collect(),
                (None, Some(latest)) => vec![latest],
                (None, None) => {
                    self.answers.push(Answer { id: id.clone(), chat: chat.clone(), ..Answer::default() });
                    vec![self.answers.len() - 1]
                }
            };
            for at in meant {
                self.answers[at].channel = channel;
                self.answers[at].apply(rule, &event.data, &self.rules);
            }
        }
    }

    fn take_piece(&mut self, channel: u64, piece: Option<&str>) {
        let Some((response, purpose)) = self.responses.get_mut(&channel) else { return };
        let asked = *purpose == Purpose::Send && !self.rules.shared;
        response.feed(piece).iter().for_each(|event| self.take(event, channel, asked));
    }

    fn close(&mut self, channel: u64, cleanly: bool) {
        let send = self.responses.remove(&channel).filter(|(_, purpose)| *purpose == Purpose::Send);
        let is_its_own = |answer: &Answer| answer.owns_channel && answer.channel == channel;
        if let Some(problem) = send.and_then(|(response, _)| response.refusal(&self.rules)) {
            self.answers.retain(|answer| !is_its_own(answer));
            return self.answers.push(Answer { ending: Some(Ending::Failed(problem)), ..Answer::default() });
        }
        self.answers.retain(|answer| !(cleanly && is_its_own(answer) && answer.events == 0));
        for answer in self.answers.iter_mut().filter(|answer| answer.channel == channel && answer.ending.is_none()) {
            answer.ending = match (cleanly, answer.owns_channel) {
                (false, _) => Some(Ending::Short(Unfinished::Cut)),
                (true, true) if self.rules.ends_at_close => Some(Ending::True),
                (true, true) => Some(Ending::Short(Unfinished::Closed)),
                // The page will ask again, as it does when it polls.
                (true, false) => None,
            };
        }
    }
}

impl StreamParser for DescribedParser {
    fn feed(&mut self, Traffic { channel, flow, .. }: &Traffic) {
        let (channel, framing) = (*channel, self.rules.framing);
        match flow {
            Flow::Request(path) => {
                let is_poll = framing == Framing::SocketIo && path.contains("socket.io");
                let purpose = if is_poll { Purpose::Poll } else { Purpose::Send };
                self.responses.insert(channel, (Response::new(framing), purpose));
                if !self.is_shared() {
                    self.answers.retain(|answer| answer.ending != Some(Ending::Short(Unfinished::Handoff)));
                    self.answers.push(Answer { channel, owns_channel: true, ..Answer::default() });
                }
            }
            Flow::Status(status) => self.responses.get_mut(&channel).into_iter().for_each(|it| it.0.status = *status),
            Flow::Data(piece) => {
                // It was opened before the prompt went.
                if self.is_shared() {
                    self.responses.entry(channel).or_insert_with(|| (Response::new(framing), Purpose::Poll));
                }
                self.take_piece(channel, Some(piece));
            }
            Flow::End => {
                self.take_piece(channel, None);
                self.close(channel, true);
            }
            Flow::Cut | Flow::Closed => self.close(channel, false),
            Flow::In(message) => {
                Event::of_message(framing, message).iter().for_each(|it| self.take(it, channel, false))
            }
            _ => {}
        }
    }

    fn answers(&self, chat: Option<&str>, _shown: &str) -> Vec<Heard> {
        let ours = chat.or(self.conversation.as_deref());
        let is_ours = |answer: &&Answer| {
            answer.chat.is_none() || answer.chat.as_deref() == ours || (self.is_recording && ours.is_none())
        };
        let report = |answer: &Answer| {
            let said = self.rules.shown(&answer.text);
            let told = || Some(said.clone()).filter(|_| answer.events > 0);
            let stream = match &answer.ending {
                None => Stream::Open { events: answer.events },
                Some(Ending::True) => Stream::Ended { answer: told() },
                Some(Ending::Short(how)) => Stream::Unfinished { how: *how, said: told() },
                Some(Ending::Failed(problem)) => Stream::Failed(problem.clone()),
            };
            Heard { stream, said }
        };
        self.answers.iter().filter(is_ours).map(report).collect()
    }

    fn conversation(&self) -> Option<&str> {
        self.conversation.as_deref()
    }

    fn saved(&self, _prompt: &str) -> Option<Saved> {
        None
    }
}
