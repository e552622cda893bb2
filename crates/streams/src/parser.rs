//! Chooses the code that reads a stream, by the format that the site's rules name.

use lastword_ports::site::StreamParser;

use crate::described::DescribedParser;
use crate::formats::{Format, FormatParser, chatgpt, claude, gemini, grok};
use crate::rules::{self, Source};
use crate::saved::SavedChat;

pub fn parser_for(source: &Source) -> Box<dyn StreamParser> {
    match source.rules.format {
        Some(rules::Format::ChatgptDeltas) => Box::new(FormatParser::<chatgpt::Events>::new(source)),
        Some(rules::Format::GeminiFrames) => Box::new(FormatParser::<gemini::Frames>::new(source)),
        Some(rules::Format::GrokEvents) => Box::new(FormatParser::<grok::Events>::new(source)),
        Some(rules::Format::ClaudeMessages) => Box::new(claude::Transports::new(source)),
        None => Box::new(DescribedParser::new(source)),
    }
}

pub fn saved_chat_for(format: rules::Format) -> SavedChat {
    SavedChat::new(match format {
        rules::Format::ChatgptDeltas => chatgpt::Events::saved,
        rules::Format::GeminiFrames => gemini::Frames::saved,
        rules::Format::GrokEvents => grok::Events::saved,
        rules::Format::ClaudeMessages => claude::Events::saved,
    })
}
