//! Parses a page within stated limits, so that none can take unbounded time, memory or stack.

use ego_tree::iter::Edge;
use html5ever::tendril::{StrTendril, TendrilSink};
use scraper::{Html, HtmlTreeSink};

pub const MAX_BYTES: usize = 64 * 1024 * 1024;

/// Several times the depth of a real page, and shallow enough for code that recurses over the tree.
pub const MAX_DEPTH: usize = 256;

/// The parser reopens unclosed formatting tags in every later paragraph, so size alone does not bound the tree.
const MAX_NODES: usize = 8_000_000;

/// The parser compares each attribute of a tag with all before it.
const MAX_ATTRIBUTES: usize = 1000;

/// How much the parser reads between two checks of the limits.
const CHUNK: usize = 4096;

/// Why a page was refused.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum PageLimit {
    #[error("the page is larger than the limit of {} MB", MAX_BYTES >> 20)]
    Size,
    #[error("the page nests elements deeper than the limit of {MAX_DEPTH}")]
    Depth,
    #[error("the page expands to more nodes than the limit of {MAX_NODES}, or of one for each of its bytes")]
    Nodes,
    #[error("the page has a tag with more attributes than the limit of {MAX_ATTRIBUTES}")]
    Attributes,
}

/// Parses a document, or a fragment as the body of one.
pub fn parse(html: &str) -> Result<Html, PageLimit> {
    if html.len() > MAX_BYTES {
        return Err(PageLimit::Size);
    }
    let mut parser = html5ever::parse_document(HtmlTreeSink::new(Html::new_document()), Default::default());
    let (mut read, mut checked, mut stalled_at) = (0, 0, None);
    while read < html.len() {
        let end = html.ceil_char_boundary(read + CHUNK);
        parser.process(StrTendril::from_slice(&html[read..end]));
        read = end;

        // Each tag costs the parser time in proportion to its depth, so waiting for the end would be quadratic.
        let page = parser.tokenizer.sink.sink.0.borrow();
        let nodes = page.tree.nodes().len();
        let newest = page.tree.nodes().rev().take(nodes - checked).find(|node| node.value().is_element());
        if newest.is_some_and(|node| node.ancestors().nth(MAX_DEPTH).is_some()) {
            return Err(PageLimit::Depth);
        }
        if nodes > MAX_NODES.min(read + CHUNK) {
            return Err(PageLimit::Nodes);
        }
        // Only a piece that gave no node can be in the middle of so long a tag. It is looked at once.
        if nodes > checked {
            stalled_at = None;
        } else if stalled_at.replace(read).is_none() && has_too_many_attributes(html, read) {
            return Err(PageLimit::Attributes);
        }
        checked = nodes;
    }
    let page = parser.finish();
    if too_deep(&page) { Err(PageLimit::Depth) } else { Ok(page) }
}

/// Whether the last tag that begins before `at` is past the limit.
fn has_too_many_attributes(html: &str, at: usize) -> bool {
    let tag = html[..at].rfind('<').map_or("", |start| &html[start + 1..]);
    let (mut quote, mut count, mut apart) = (None, 0, false);
    for c in tag.chars().take_while(|_| tag.starts_with(|c: char| c.is_ascii_alphabetic())) {
        match (c, quote) {
            (_, Some(open)) => quote = Some(open).filter(|open| *open != c),
            ('"' | '\'', None) => quote = Some(c),
            ('>' | '<', None) => break,
            _ => count += usize::from(apart && !c.is_ascii_whitespace()),
        }
        apart = quote.is_none() && (c.is_ascii_whitespace() || "\"'/".contains(c));
    }
    count > MAX_ATTRIBUTES
}

fn too_deep(page: &Html) -> bool {
    let mut depth = 0;
    page.tree.root().traverse().any(|edge| {
        match edge {
            Edge::Open(node) if node.value().is_element() => depth += 1,
            Edge::Close(node) if node.value().is_element() => depth -= 1,
            _ => {}
        }
        depth > MAX_DEPTH
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_past_a_limit_are_refused() {
        let reopened: String = (0..200).map(|n| format!("<b id={n}>")).collect();
        let cases = [
            ("deepest allowed", "<div>".repeat(MAX_DEPTH - 2) + "x", None),
            ("one deeper", "<div>".repeat(MAX_DEPTH - 1), Some(PageLimit::Depth)),
            ("deep, then shallow", "<i>".repeat(300) + &"</i>".repeat(300) + "<p>", Some(PageLimit::Depth)),
            ("would take hours to parse", "<div>".repeat(2_000_000), Some(PageLimit::Depth)),
            ("deep templates", "<template>".repeat(100_000), Some(PageLimit::Depth)),
            ("tags that multiply", format!("<p>{reopened}{}", "<p>x".repeat(100_000)), Some(PageLimit::Nodes)),
            ("a character across two chunks", "語".repeat(CHUNK), None),
            ("too large", " ".repeat(MAX_BYTES + 1), Some(PageLimit::Size)),
            ("empty", String::new(), None),
        ];
        for (name, html, limit) in cases {
            assert_eq!(parse(&html).err(), limit, "{name}");
        }
    }

    #[test]
    fn a_tag_with_endless_attributes_is_refused_and_a_long_value_is_not() {
        let attributes: String = (0..50_000).map(|n| format!(" a{n}=1")).collect();
        assert_eq!(parse(&format!("<p{attributes}>x")).err(), Some(PageLimit::Attributes));
        assert!(parse(&format!("<p title='{attributes}'>{attributes}")).is_ok());
    }
}
