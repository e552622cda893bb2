//! Judges a recorded answer stream with no browser, by the parser that a live page's traffic gets.

use std::collections::BTreeMap;
use std::sync::Arc;

use lastword_base::{Code, Problem};
use lastword_core::site::{Heard, Stream, Unfinished};
use lastword_ports::browser::{Flow, Traffic};
use lastword_ports::site::StreamParser;
use serde::Serialize;

use crate::described::DescribedParser;
use crate::har;
use crate::parser::parser_for;
use crate::rules::{Source, StreamRules};

/// How a recorded answer ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum End {
    Finished,
    /// It goes on somewhere that the recording does not cover.
    Handoff,
    Error,
    Stopped,
    Length,
    /// The recording stops before any end.
    Cut,
}

#[derive(Clone, Debug, Serialize)]
pub struct Recording {
    pub vendor: String,
    pub end: End,
    pub text: String,
    pub warnings: Vec<String>,
    /// How many events each of the site's rules fitted, if it describes its stream.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub events: BTreeMap<String, usize>,
    /// What the stream said of its failure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<Problem>,
}

struct Replay {
    answers: Vec<Heard>,
    events: BTreeMap<String, usize>,
}

fn replay(rules: &StreamRules, flows: impl IntoIterator<Item = (u64, Flow)>) -> Replay {
    let play = |parser: &mut dyn StreamParser| {
        for ((channel, flow), serial) in flows.into_iter().zip(1..) {
            parser.feed(&Traffic { serial, channel, flow });
        }
        let mut answers = parser.answers(None, "");
        answers.retain(|it| !matches!(it.stream, Stream::Unheard | Stream::Unfinished { said: None, .. }));
        answers
    };
    let source = Source { rules: Arc::new(rules.clone()), chat: None, is_recording: true };
    if rules.format.is_some() {
        return Replay { answers: play(&mut *parser_for(&source)), events: BTreeMap::new() };
    }
    let mut described = DescribedParser::new(&source);
    Replay { answers: play(&mut described), events: described.fitted }
}

/// A bare recording does not say what carried it: a send's response, a socket, or a response that stands in for one.
fn replay_bare(rules: &StreamRules, text: &str) -> Replay {
    let body = || (1, Flow::Data(text.to_owned()));
    let ways: [&dyn Fn() -> Replay; 3] = [
        &|| replay(rules, [(1, Flow::Request("/".into())), (1, Flow::Status(200)), body(), (1, Flow::End)]),
        &|| replay(rules, text.lines().map(|line| (1, Flow::In(line.to_owned())))),
        &|| replay(rules, [body()]),
    ];
    ways.iter().map(|way| way()).find(|replay| !replay.answers.is_empty()).unwrap_or_else(ways[0])
}

impl Recording {
    /// `text` is a response's body, a socket's messages one to a line, or a HAR file. Its last answer is judged.
    pub fn read(text: &str, rules: &StreamRules, vendor: &str) -> Result<Self, Problem> {
        let archive = har::read(text, &rules.taps)?;
        if rules.format.is_none() && rules.events.is_empty() {
            return Err(Problem::input(format!("the rules of {vendor} do not describe a stream: add `stream.events`")));
        }
        let mut warnings = Vec::new();
        let Replay { mut answers, events } = match archive {
            Some(har::Archive { flows, bodiless }) => {
                let lost =
                    |path| format!("body-not-saved: the HAR file has no body for {path}, as when a page hangs up");
                warnings.extend(bodiless.last().map(lost));
                replay(rules, flows)
            }
            None => replay_bare(rules, text),
        };
        match answers.len() {
            0 => warnings.push(format!("stream-not-understood: it holds no event that the rules of {vendor} know")),
            1 => {}
            count => warnings.push(format!("several-answers: it holds {count}, and this is the last")),
        }
        let Heard { stream, said } = answers.pop().unwrap_or(Heard { stream: Stream::Unheard, said: String::new() });
        let (end, text, problem) = match stream {
            Stream::Ended { answer } => (End::Finished, answer.unwrap_or(said), None),
            Stream::Unfinished { how: Unfinished::Handoff, .. } => (End::Handoff, said, None),
            Stream::Failed(problem) if problem.code == Code::Stopped => (End::Stopped, said, Some(problem)),
            Stream::Failed(problem) if problem.code == Code::Truncated => (End::Length, said, Some(problem)),
            Stream::Failed(problem) => (End::Error, said, Some(problem)),
            _ => (End::Cut, said, None),
        };
        Ok(Self { vendor: vendor.to_owned(), end, text: text.trim_end().to_owned(), warnings, events, problem })
    }
}
