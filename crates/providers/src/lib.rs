//! What lastword knows about each site: its rules, how to read its pages and streams,
//! and how to turn its answers into Markdown.

mod dom;
mod markdown;
mod read;
mod rules;
mod site;
mod stream;
mod urls;

pub use site::Catalogue;
