//! The newer transport: protobuf events on a response that the page opens as it loads, and opens again now and then.
//!
//! So neither its opening nor its closing says anything of a turn. Each opening begins with the whole chat, which
//! also serves as the saved chat.

use std::collections::{HashMap, HashSet};

use lastword_base::{Code, Problem};
use lastword_core::site::{Heard, Saved, Stream, Unfinished};

use super::chat::{Chat, chat_of, is_snapshot};
use super::ending::{Ending, switched, usage_limit};
use crate::envelopes::Envelopes;
use crate::failure::failed;
use crate::protobuf::{field, fields, number, text};
use crate::rules::Source;

/// The kinds of event.
const UPDATE: u64 = 1;
const APPEND: u64 = 2;
const ERROR: u64 = 3;
const MESSAGE_LIMIT: u64 = 4;
const ACKNOWLEDGEMENT: u64 = 5;
const MODEL_FALLBACK: u64 = 8;

pub struct Timeline {
    source: Source,
    connections: HashMap<u64, Envelopes>,
    /// The connections that carry another chat.
    foreign: HashSet<u64>,
    chat: Chat,
    has_snapshot: bool,
    /// A turn has been heard to run. Until then, the chat's last reply may be an earlier turn's.
    is_live: bool,
    /// The connection that last carried the chat, and whether it has broken.
    latest: Option<(u64, bool)>,
    events: u64,
    error: Option<Problem>,
    /// The site did not take the prompt.
    refusal: Option<Problem>,
    limit: Option<Problem>,
    switched: Option<Problem>,
}

impl Timeline {
    pub fn new(source: &Source) -> Self {
        let (connections, foreign, chat, has_snapshot, latest, events) = Default::default();
        let (error, refusal, limit, switched) = Default::default();
        let (source, is_live) = (source.clone(), source.is_recording);
        Self {
            source,
            connections,
            foreign,
            chat,
            has_snapshot,
            is_live,
            latest,
            events,
            error,
            refusal,
            limit,
            switched,
        }
    }

    pub fn feed(&mut self, channel: u64, piece: &[u8]) {
        for message in self.connections.entry(channel).or_default().feed(piece) {
            for (kind, event) in fields(field(&message, &[1]).unwrap_or_default()) {
                let named =
                    Some(kind).filter(|kind| *kind == UPDATE).map(|_| chat_of(event)).filter(|id| !id.is_empty());
                if self.source.chat.as_ref().zip(named.as_ref()).is_some_and(|(ours, named)| ours != named) {
                    self.foreign.insert(channel);
                }
                if self.foreign.contains(&channel) {
                    return;
                }
                self.latest = Some((channel, false));
                self.take(kind, event);
                self.source.chat = self.source.chat.take().or(named.filter(|_| self.is_live));
            }
        }
    }

    pub fn close(&mut self, channel: u64, is_cut: bool) {
        self.connections.remove(&channel);
        self.latest.iter_mut().filter(|(latest, _)| *latest == channel).for_each(|latest| latest.1 = is_cut);
    }

    fn take(&mut self, kind: u64, event: &[u8]) {
        let problem = |error: &[u8], code| {
            failed(&self.source.rules, format!("{} {}", text(error, &[2]), text(error, &[3])).trim(), code)
        };
        match kind {
            UPDATE => self.update(event),
            APPEND => {
                self.chat.append(event);
                self.events += 1;
            }
            ERROR => self.error = Some(problem(event, Code::TurnError)),
            ACKNOWLEDGEMENT => self.refusal = field(event, &[3, 1]).map(|error| problem(error, Code::RequestFailed)),
            // It can come in the middle of a turn that goes on to its end, so it only explains a failure.
            MESSAGE_LIMIT => self.limit = (number(event, &[1]) == 3).then(|| usage_limit(number(event, &[2, 1]))),
            MODEL_FALLBACK => self.switched = Some(switched(&text(event, &[2, 1]))),
            _ => {}
        }
    }

    fn update(&mut self, update: &[u8]) {
        let (was_busy, before) = (self.chat.is_busy(), is_snapshot(update).then(|| self.chat.clone()));
        self.chat.update(update);
        self.has_snapshot |= before.is_some();
        self.is_live |= self.chat.is_busy() || (before.is_none() && self.chat.has_open_reply());
        self.events += u64::from(before.as_ref() != Some(&self.chat));
        if self.chat.is_busy() && !was_busy {
            self.error = None;
        }
    }

    /// A limit explains a failure better than the failure's own words.
    pub fn explain(&self, problem: Problem) -> Problem {
        let is_vague = matches!(problem.code, Code::TurnError | Code::RequestFailed | Code::RateLimited | Code::Quota);
        self.limit.clone().filter(|_| is_vague && problem.reset_at.is_none()).unwrap_or(problem)
    }

    /// `None` until a turn has been heard.
    pub fn answer(&self) -> Option<Heard> {
        if !self.is_live {
            return Some(Heard { stream: Stream::Failed(self.explain(self.refusal.clone()?)), said: String::new() });
        }
        let said = self.chat.said();
        let stream = match (self.chat.ending().map(|it| it.unless(self.switched.as_ref())), &self.error) {
            (Some(Ending::Failed(problem)), error) => {
                let told = error.clone().filter(|_| problem.code == Code::TurnError);
                Stream::Failed(self.explain(told.unwrap_or(problem)))
            }
            (Some(ending), _) => ending.into_stream(said.clone()),
            (None, Some(error)) if !self.chat.is_busy() => Stream::Failed(self.explain(error.clone())),
            _ if self.latest.is_some_and(|(_, is_cut)| is_cut) => {
                Stream::Unfinished { how: Unfinished::Cut, said: Some(said.clone()) }
            }
            _ if self.events == 0 => return None,
            _ => Stream::Open { events: self.events },
        };
        Some(Heard { stream, said })
    }

    pub fn conversation(&self) -> Option<&str> {
        self.source.chat.as_deref()
    }

    pub fn saved(&self, prompt: &str) -> Option<Saved> {
        self.has_snapshot.then(|| self.chat.saved(prompt))
    }
}
