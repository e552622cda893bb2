//! What lastword knows about each site: its rules, and how to turn its pages into Markdown.

mod dom;
mod markdown;
