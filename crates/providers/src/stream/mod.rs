//! Follows a site's answer stream. Formats change, so whatever is not understood makes no witness, and never an error.
//!
//! `described` reads a stream by the events that a site's file lists. `listener` runs the formats that are code.
//! `unlisted` finds the answer among the exchanges at addresses that the file does not know.

mod chatgpt;
mod delta;
mod described;
mod failure;
mod framing;
mod gemini;
mod grok;
mod har;
mod listener;
mod recording;
mod saved;
#[cfg(test)]
mod tests;
mod unlisted;
mod webchannel;

use lastword_ports::site::StreamParser;

use crate::rules::{self, StreamRules};

use described::Described;
use listener::Listener;
pub use recording::{End, Recording};
pub(crate) use unlisted::AllTraffic;

/// Whose traffic is heard.
#[derive(Clone, Copy)]
pub(crate) enum Source<'a> {
    /// A page's, in this chat if that is known.
    Page(Option<&'a str>),
    /// A recording's, which may lack the request that would say which answer is ours.
    Recording,
}

pub(crate) fn stream_parser(rules: &StreamRules, source: Source) -> Box<dyn StreamParser> {
    match rules.format {
        Some(rules::Format::ChatgptDeltas) => Box::new(Listener::<chatgpt::Events>::new(rules, source)),
        Some(rules::Format::GeminiFrames) => Box::new(Listener::<gemini::Frames>::new(rules, source)),
        Some(rules::Format::GrokEvents) => Box::new(Listener::<grok::Events>::new(rules, source)),
        None => Box::new(Described::new(rules, source)),
    }
}

impl Source<'_> {
    fn chat(self) -> Option<String> {
        match self {
            Self::Page(chat) => chat.map(str::to_owned),
            Self::Recording => None,
        }
    }
}
