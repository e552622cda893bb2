//! Finds the answer's exchange at an address that the rules do not list, by what it carries: our prompt, or the text
//! that the page shows.
//!
//! While such an exchange is open it vetoes, whatever its format. Each has a reader of its own, so that an unrelated
//! one cannot disturb the others, and the reader is believed only about the text that the page shows.

use std::collections::{BTreeMap, HashMap};

use lastword_core::site::{Heard, Saved, Stream};
use lastword_ports::browser::{Flow, Traffic};
use lastword_ports::site::StreamParser;

use super::{Source, stream_parser};
use crate::rules::StreamRules;

/// How many letters in a row are compared.
const WINDOW: usize = 24;

/// An answer with fewer letters could be in any text, so a response must end with it.
const DISTINCT: usize = 12;

/// How many exchanges that are over are remembered.
const MOST_ENDED: usize = 16;

pub(crate) struct AllTraffic {
    rules: StreamRules,
    chat: Option<String>,
    listed: Box<dyn StreamParser>,
    /// By the serial of their beginning.
    exchanges: BTreeMap<u64, Exchange>,
    /// Those that are open, by channel.
    open: HashMap<u64, u64>,
}

struct Exchange {
    has_prompt: bool,
    /// A socket outlives its answers, so that it is open says nothing.
    is_socket: bool,
    reader: Box<dyn StreamParser>,
    /// Reads it as the request that loads the chat.
    saved: Box<dyn StreamParser>,
    carried: Carried,
}

/// The letters of a response, in whatever framing. Tokens come between the same JSON key, so each key has its own.
#[derive(Default)]
struct Carried {
    /// Text outside quotes has the empty key.
    by_key: HashMap<String, String>,
    key: String,
    /// The string that is being read, or has just been.
    quoted: Option<String>,
    in_quotes: bool,
    /// What has followed a backslash so far.
    escape: Option<String>,
}

fn letters(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter(|c| c.is_alphanumeric())
}

impl Carried {
    fn feed(&mut self, piece: &str) {
        for c in piece.replace("data:", "").chars() {
            match (self.escape.take(), c) {
                // JSON inside JSON doubles its backslashes.
                (escape, '\\') if escape.as_ref().is_none_or(String::is_empty) => self.escape = Some(String::new()),
                (Some(mut escape), _) if c == 'u' || !escape.is_empty() => {
                    escape.push(c);
                    match escape.get(1..).filter(|digits| digits.len() >= 4) {
                        Some(digits) => self.push(u32::from_str_radix(digits, 16).ok().and_then(char::from_u32)),
                        None => self.escape = Some(escape),
                    }
                }
                (Some(_), _) => {}
                (None, '"') if self.in_quotes => self.in_quotes = false,
                (None, _) if self.in_quotes => self.push(Some(c)),
                (None, ':') => self.key = self.quoted.take().unwrap_or_default(),
                (None, _) => {
                    if let Some(value) = self.quoted.take() {
                        *self.by_key.entry(self.key.clone()).or_default() += &value;
                    }
                    (self.in_quotes, self.quoted) = (c == '"', (c == '"').then(String::new));
                    self.push(Some(c));
                }
            }
        }
    }

    fn push(&mut self, c: Option<char>) {
        let Some(c) = c.filter(|c| c.is_alphanumeric()) else { return };
        match &mut self.quoted {
            Some(quoted) => quoted.push(c),
            None => self.by_key.entry(String::new()).or_default().push(c),
        }
    }

    fn holds(&self, shown: &Shown) -> bool {
        self.by_key.values().chain(&self.quoted).any(|text| shown.is_in(text))
    }
}

/// Runs of letters from the beginning, the middle and the end of the page's answer. Links and citations can spoil
/// some of them.
struct Shown(Vec<String>);

impl Shown {
    fn new(markdown: &str) -> Self {
        let all: Vec<char> = letters(markdown).collect();
        let last = all.len().saturating_sub(WINDOW);
        let run = |from: usize| all[from..].iter().take(WINDOW).collect();
        Self((0..=4).map(|quarter| run(last * quarter / 4)).filter(|run: &String| !run.is_empty()).collect())
    }

    fn is_in(&self, carried: &str) -> bool {
        let is_distinct = |run: &str| run.chars().count() >= DISTINCT;
        self.0.iter().any(|run| if is_distinct(run) { carried.contains(run) } else { carried.ends_with(run) })
    }

    /// Whether `said` is the page's answer, and not a title that shares some of its words.
    fn is_told_by(&self, said: &str) -> bool {
        let said: String = letters(said).collect();
        self.0.iter().filter(|run| said.contains(*run)).count() * 2 > self.0.len()
    }
}

impl AllTraffic {
    pub fn new(rules: &StreamRules, chat: Option<&str>) -> Self {
        let (listed, exchanges, open) = (stream_parser(rules, Source::Page(chat)), BTreeMap::new(), HashMap::new());
        Self { rules: rules.clone(), chat: chat.map(str::to_owned), listed, exchanges, open }
    }

    fn forget_old_exchanges(&mut self) {
        let is_over = |serial: &u64| !self.open.values().any(|open| open == serial);
        let unasked = self.exchanges.iter().rev().filter(|(serial, it)| !it.has_prompt && is_over(serial));
        for serial in unasked.skip(MOST_ENDED).map(|(serial, _)| *serial).collect::<Vec<_>>() {
            self.exchanges.remove(&serial);
        }
    }
}

impl StreamParser for AllTraffic {
    fn feed(&mut self, traffic: &Traffic) {
        let Traffic { serial, channel, flow } = traffic;
        if let Flow::Prompt(_) | Flow::Unlisted(_) = flow {
            let [reader, saved] = [(); 2].map(|()| stream_parser(&self.rules, Source::Page(self.chat.as_deref())));
            let (has_prompt, carried) = (matches!(flow, Flow::Prompt(_)), Carried::default());
            self.exchanges.insert(*serial, Exchange { has_prompt, is_socket: false, reader, saved, carried });
            self.open.insert(*channel, *serial);
        }
        let Some(exchange) = self.open.get(channel).and_then(|serial| self.exchanges.get_mut(serial)) else {
            return self.listed.feed(traffic);
        };
        match flow {
            Flow::Prompt(path) | Flow::Unlisted(path) => {
                exchange.reader.feed(&Traffic { flow: Flow::Request(path.clone()), ..traffic.clone() });
                return exchange.saved.feed(traffic);
            }
            Flow::Out(_) if !exchange.is_socket => {
                (exchange.is_socket, exchange.reader) =
                    (true, stream_parser(&self.rules, Source::Page(self.chat.as_deref())));
            }
            Flow::Data(piece) => exchange.carried.feed(piece),
            _ => {}
        }
        exchange.reader.feed(traffic);
        if !exchange.has_prompt {
            exchange.saved.feed(traffic);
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
        let page = Shown::new(if self.exchanges.is_empty() { "" } else { shown });
        for (serial, exchange) in &self.exchanges {
            let read = exchange.reader.answers(chat, shown).into_iter().filter(|it| match it.stream {
                Stream::Unheard => false,
                Stream::Open { events } => events > 0 && (exchange.has_prompt || page.is_told_by(&it.said)),
                _ => page.is_told_by(&it.said),
            });
            let known = answers.len();
            answers.extend(read);
            let is_open = !exchange.is_socket && self.open.values().any(|open| open == serial);
            if answers.len() == known && is_open && (exchange.has_prompt || exchange.carried.holds(&page)) {
                answers.push(Heard { stream: Stream::Open { events: 0 }, said: String::new() });
            }
        }
        answers
    }

    fn conversation(&self) -> Option<&str> {
        let asked = self.exchanges.values().filter(|exchange| exchange.has_prompt);
        self.listed.conversation().or_else(|| asked.filter_map(|exchange| exchange.reader.conversation()).next())
    }

    fn saved(&self, prompt: &str) -> Option<Saved> {
        let moved =
            || self.exchanges.values().rev().find_map(|it| it.saved.saved(prompt).filter(|it| *it != Saved::Unclear));
        self.listed.saved(prompt).or_else(moved)
    }
}

#[cfg(test)]
mod tests;
