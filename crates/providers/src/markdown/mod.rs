//! Turns the body of an answer back into the Markdown that the model wrote.
//!
//! There is one converter, and what differs between sites is data ([`Markup`]). It does not find the answer in the
//! page or judge it. `walk` reads elements into the tree of `blocks`, which is then written out.

mod blocks;
mod citations;
mod code;
mod escape;
mod fields;
mod findings;
mod flow;
mod inline;
mod links;
mod markup;
mod math;
#[cfg(test)]
mod round_trip;
mod table;
#[cfg(test)]
mod tests;
mod walk;

use lastword_core::page::{Answer, Source};
use scraper::ElementRef;
use url::Url;

pub use fields::text as field_text;
pub use links::destination;
pub use markup::Markup;

/// An answer as Markdown, with what was found in it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Converted {
    /// Has no blank line or line break at either end.
    pub markdown: String,
    /// What the answer cites, each URL once. A numbered citation is a position in this list, counted from 1.
    pub sources: Vec<Source>,
    /// What the Markdown lacks, each as `kebab-code: short detail`.
    pub warnings: Vec<String>,
    pub images: Vec<Image>,
    /// Part of a virtualised code block was not in the page.
    pub has_gaps: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Image {
    /// Empty if the page gives no address. Such an image is not in the Markdown.
    pub src: String,
    pub alt: String,
    /// The browser had decoded it. A saved page does not say.
    pub loaded: bool,
}

impl From<Converted> for Answer {
    fn from(Converted { markdown, sources, warnings, .. }: Converted) -> Self {
        Self { markdown, sources, warnings, files: Vec::new() }
    }
}

/// The web page that a link leads to, without wrappers and tracking.
pub fn cited_address(href: &str, markup: &Markup) -> Option<String> {
    links::Addresses { markup, base: None }.target(href).filter(|address| links::is_web(address))
}

/// Converts an answer's body elements, in order. Relative addresses are resolved against `base`.
///
/// The elements must come from [`crate::dom::parse`], whose nesting limit bounds the recursion here.
pub fn convert(bodies: &[ElementRef], markup: &Markup, base: Option<&Url>) -> Converted {
    convert_reply(bodies, &|_| Role::Body, markup, base)
}

/// What an element outside the bodies is to the answer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Body,
    /// It only lays out what it holds, whatever its tag.
    Frame,
    /// It is read as it would be in a body.
    Text,
    LeftOut,
}

/// Converts the bodies in a reply's rows, and the text around them.
pub fn convert_reply(
    rows: &[ElementRef],
    role: &dyn Fn(ElementRef) -> Role,
    markup: &Markup,
    base: Option<&Url>,
) -> Converted {
    let (blocks, mut converted) = walk::read(rows, role, markup, base);
    converted.markdown = blocks::write(&blocks, &converted.images);
    converted
}
