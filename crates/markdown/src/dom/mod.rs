//! Parses pages, and asks questions of their elements. Knows no site.

mod css;
mod element;
mod parse;
mod signal;

pub use css::Css;
pub use element::*;
pub use parse::{MAX_BYTES, MAX_DEPTH, parse};
pub use signal::{Signal, Words, short_text};
