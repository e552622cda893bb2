//! Reads all of a page's traffic: the exchanges at the addresses that the rules list, and any other that carries our
//! prompt or the text that the page shows.
//!
//! While such an unlisted exchange is open it vetoes, whatever its format. Each has a parser of its own, so that an
//! unrelated one cannot disturb the others, and that parser is believed only about the text that the page shows.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use lastword_core::site::{Heard, Saved, Stream};
use lastword_ports::browser::{Flow, Traffic};
use lastword_ports::site::StreamParser;
use tracing::debug;

use crate::parser::{parser_for, saved_chat_for};
use crate::rules::{Source, StreamRules};
use crate::sample::{PageSample, ResponseLetters};
use crate::saved::SavedChat;

/// How many exchanges that are over are remembered.
const MOST_ENDED: usize = 16;

pub struct TrafficParser {
    source: Source,
    listed: Box<dyn StreamParser>,
    /// The unlisted ones, by the serial of their beginning.
    exchanges: BTreeMap<u64, Exchange>,
    /// Those that are open, by channel.
    open: HashMap<u64, u64>,
}

struct Exchange {
    has_prompt: bool,
    /// A socket outlives its answers, so that it is open says nothing.
    is_socket: bool,
    /// One answer can run over several such responses, so the one parser that outlasts them reads them all.
    is_binary: bool,
    parser: Box<dyn StreamParser>,
    /// Reads it as the request that loads the chat, if it could be that.
    saved: Option<SavedChat>,
    letters: ResponseLetters,
}

impl TrafficParser {
    pub fn new(rules: &StreamRules, chat: Option<&str>) -> Self {
        let source = Source { rules: Arc::new(rules.clone()), chat: chat.map(str::to_owned), is_recording: false };
        Self { listed: parser_for(&source), source, exchanges: BTreeMap::new(), open: HashMap::new() }
    }

    fn begin_unlisted(&mut self, traffic: &Traffic, path: &str, has_prompt: bool) {
        let mut parser = parser_for(&self.source);
        parser.feed(&Traffic { flow: Flow::Request(path.to_owned()), ..*traffic });
        let mut saved = self.source.rules.format.filter(|_| !has_prompt).map(saved_chat_for);
        saved.iter_mut().for_each(|saved| saved.expect(traffic.channel));
        let exchange = Exchange {
            has_prompt,
            is_socket: false,
            is_binary: false,
            parser,
            saved,
            letters: ResponseLetters::default(),
        };
        self.exchanges.insert(traffic.serial, exchange);
        self.open.insert(traffic.channel, traffic.serial);
    }

    fn forget_old_exchanges(&mut self) {
        let is_over = |serial: &u64| !self.open.values().any(|open| open == serial);
        let unasked = self.exchanges.iter().rev().filter(|(serial, it)| !it.has_prompt && is_over(serial));
        for serial in unasked.skip(MOST_ENDED).map(|(serial, _)| *serial).collect::<Vec<_>>() {
            self.exchanges.remove(&serial);
        }
    }
}

impl StreamParser for TrafficParser {
    fn feed(&mut self, traffic: &Traffic) {
        let Traffic { channel, flow, .. } = traffic;
        if let Flow::Prompt(path) | Flow::Unlisted(path) = flow {
            let has_prompt = matches!(flow, Flow::Prompt(_));
            debug!(channel, path, has_prompt, "an exchange began at an unlisted address");
            return self.begin_unlisted(traffic, path, has_prompt);
        }
        let Some(exchange) = self.open.get(channel).and_then(|serial| self.exchanges.get_mut(serial)) else {
            self.listed.feed(traffic);
            return log(&self.source.rules, &*self.listed, traffic);
        };
        match flow {
            Flow::Out(_) if !exchange.is_socket => {
                (exchange.is_socket, exchange.parser) = (true, parser_for(&self.source))
            }
            Flow::Data(piece) => exchange.letters.feed(piece),
            Flow::Bytes(_) => exchange.is_binary = true,
            _ => {}
        }
        if exchange.is_binary {
            self.listed.feed(traffic);
        }
        if !matches!(flow, Flow::Bytes(_)) {
            exchange.parser.feed(traffic);
        }
        log(&self.source.rules, &*exchange.parser, traffic);
        if let Some(saved) = &mut exchange.saved {
            saved.feed(traffic);
        }
        if matches!(flow, Flow::End | Flow::Cut | Flow::Closed) {
            self.open.remove(channel);
            self.forget_old_exchanges();
        }
    }

    fn answers(&self, chat: Option<&str>, shown: &str) -> Vec<Heard> {
        let mut answers = self.listed.answers(chat, shown);
        if answers.iter().any(|listed| matches!(listed.stream, Stream::Ended { .. } | Stream::Failed(_))) {
            return answers;
        }
        answers.retain(|listed| listed.stream != Stream::Unheard);
        let page = PageSample::new(if self.exchanges.is_empty() { "" } else { shown });
        for (serial, exchange) in &self.exchanges {
            let read = exchange.parser.answers(chat, shown).into_iter().filter(|it| match it.stream {
                Stream::Unheard => false,
                Stream::Open { events } => events > 0 && (exchange.has_prompt || page.is_same_answer(&it.said)),
                _ => page.is_same_answer(&it.said),
            });
            let known = answers.len();
            answers.extend(read);
            let is_open = !exchange.is_socket && self.open.values().any(|open| open == serial);
            if answers.len() == known && is_open && (exchange.has_prompt || exchange.letters.holds(&page)) {
                answers.push(Heard { stream: Stream::Open { events: 0 }, said: String::new() });
            }
        }
        answers
    }

    fn conversation(&self) -> Option<&str> {
        let asked = self.exchanges.values().filter(|exchange| exchange.has_prompt);
        self.listed.conversation().or_else(|| asked.filter_map(|exchange| exchange.parser.conversation()).next())
    }

    fn saved(&self, prompt: &str) -> Option<Saved> {
        let mut unlisted = self.exchanges.values().rev().filter_map(|it| it.saved.as_ref()?.reply_to(prompt));
        self.listed.saved(prompt).or_else(|| unlisted.find(|saved| *saved != Saved::Unclear))
    }
}

/// Logs how an exchange begins and ends, and none of what it carries.
fn log(rules: &StreamRules, parser: &dyn StreamParser, Traffic { channel, flow, .. }: &Traffic) {
    let state = |answer: Heard| match answer.stream {
        Stream::Unheard => "not understood".to_owned(),
        Stream::Open { events } => format!("open after {events} events"),
        Stream::Unfinished { how, .. } => format!("{how:?}"),
        Stream::Ended { .. } => "ended".to_owned(),
        Stream::Failed(problem) => problem.code.as_str().to_owned(),
    };
    match flow {
        Flow::Request(path) => debug!(channel, path, "an exchange began at a listed address"),
        Flow::Status(status) => debug!(channel, status, "a response began"),
        Flow::End | Flow::Cut | Flow::Closed => debug!(
            channel,
            cleanly = *flow == Flow::End,
            format = rules.format.map_or_else(|| format!("{:?}", rules.framing), |format| format!("{format:?}")),
            answers = ?parser.answers(None, "").into_iter().map(state).collect::<Vec<_>>(),
            "an exchange ended"
        ),
        _ => {}
    }
}
