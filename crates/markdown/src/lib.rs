//! Turns the body of an answer back into the Markdown that the model wrote.
//!
//! There is one converter, and what differs between sites is data ([`Markup`]). It does not find the answer in the
//! page or judge it. `walk` reads elements into the tree of `blocks`, which is then written out.

mod blocks;
mod citations;
mod code;
mod converted;
pub mod dom;
mod escape;
mod fields;
mod flow;
mod inline;
mod links;
mod markup;
mod math;
#[cfg(test)]
mod round_trip;
mod table;
mod walk;

use scraper::ElementRef;
use url::Url;

pub use converted::{Converted, Image};
pub use fields::text as field_text;
pub use links::destination;
pub use markup::Markup;
pub use walk::Role;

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
