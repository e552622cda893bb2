//! Tries the real site files on the Markdown converter and the stream parsers.

mod claude_streams;
mod described_streams;
mod markdown;
mod stream_formats;
mod unlisted_streams;
