//! Parses pages within stated limits, and asks questions of their elements. Knows no site.

use std::borrow::Cow;

use ego_tree::NodeRef;
use ego_tree::iter::Edge;
use html5ever::tendril::{StrTendril, TendrilSink};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use scraper::{ElementRef, Html, HtmlTreeSink, Node, Selector};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub const MAX_BYTES: usize = 64 * 1024 * 1024;

/// Several times the depth of a real page, and shallow enough for code that recurses over the tree.
pub const MAX_DEPTH: usize = 256;

/// The parser reopens unclosed formatting tags in every later paragraph, so size alone does not bound the tree.
pub const MAX_NODES: usize = 8_000_000;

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

/// An attribute's value. Quicker than `ElementRef::attr`, which interns the name on every call.
pub fn attr<'a>(element: ElementRef<'a>, name: &str) -> Option<&'a str> {
    element.value().attrs().find(|(key, _)| *key == name).map(|(_, value)| value)
}

/// The value that the element's inline style gives a property, without `!important`.
pub fn style<'a>(element: ElementRef<'a>, property: &str) -> Option<&'a str> {
    let declarations = attr(element, "style")?.rsplit(';');
    let (_, value) = declarations
        .filter_map(|declaration| declaration.split_once(':'))
        .find(|(name, _)| name.trim().eq_ignore_ascii_case(property))?;
    value.split('!').next().map(str::trim)
}

/// Whether this element itself is hidden. Its ancestors are not consulted.
pub fn hides(element: ElementRef) -> bool {
    let styled = |property, value| style(element, property).is_some_and(|set| set.eq_ignore_ascii_case(value));
    element.value().attrs().any(|(name, _)| match name {
        "hidden" | "data-lw-hidden" => true,
        "style" => styled("display", "none") || styled("visibility", "hidden"),
        _ => false,
    })
}

/// Whether an element's content is for the browser and never for the reader.
pub fn is_inert(element: ElementRef) -> bool {
    matches!(element.value().name(), "script" | "style" | "template" | "noscript" | "head" | "title")
}

/// Whether browsers set an element on lines of its own by default.
pub fn is_block(element: ElementRef) -> bool {
    let name = element.value().name();
    matches!(name, "div" | "p" | "pre" | "blockquote" | "hr" | "h1" | "h2" | "h3" | "h4" | "h5" | "h6")
        || matches!(name, "ul" | "ol" | "menu" | "li" | "dl" | "dt" | "dd" | "table" | "caption" | "tr" | "td" | "th")
        || matches!(name, "section" | "article" | "aside" | "main" | "nav" | "header" | "footer" | "address")
        || matches!(name, "figure" | "figcaption" | "details" | "summary" | "form" | "fieldset" | "dialog")
}

/// The nodes under `root` in document order, without the content of elements that `enter` turns down.
pub fn descend<'a>(
    root: ElementRef<'a>,
    mut enter: impl FnMut(ElementRef<'a>) -> bool,
) -> impl Iterator<Item = NodeRef<'a, Node>> {
    let mut next = root.first_child();
    std::iter::from_fn(move || {
        let node = next?;
        next = node.first_child().filter(|_| ElementRef::wrap(node).is_some_and(&mut enter)).or_else(|| {
            let upwards = std::iter::once(node).chain(node.ancestors());
            upwards.take_while(|above| above.id() != root.id()).find_map(|above| above.next_sibling())
        });
        Some(node)
    })
}

/// The text that shows inside an element, with each run of whitespace and each block's edge as one space.
pub fn text(element: ElementRef) -> String {
    let separates = |element: ElementRef| (is_block(element) || element.value().name() == "br") && !hides(element);
    let mut text = String::new();
    for node in descend(element, |inner| !hides(inner) && !is_inert(inner)) {
        if [Some(node), node.prev_sibling()].into_iter().flatten().filter_map(ElementRef::wrap).any(separates) {
            text.push(' ');
        }
        if let Node::Text(piece) = node.value() {
            text.push_str(piece);
        }
    }
    fold(&text)
}

/// Trims a text and turns each run of whitespace in it into one space.
pub fn fold(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A list of CSS selectors, parsed once.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Css {
    source: String,
    selector: Selector,
    /// One for each selector in the list. Nearly every element fails them all, far quicker than a full match.
    clues: Vec<Clue>,
    /// Those that an element with no attributes can fit, which most elements of an answer are.
    bare_clues: Vec<Clue>,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a CSS selector that lastword can use")]
pub struct BadCss(String);

impl std::str::FromStr for Css {
    type Err = BadCss;

    fn from_str(source: &str) -> Result<Self, BadCss> {
        let selector = Selector::parse(source).map_err(|_| BadCss(source.to_owned()))?;
        let clues = clues(source);
        let bare_clues = clues.iter().filter(|clue| matches!(clue, Clue::Unknown | Clue::Tag(_))).cloned().collect();
        Ok(Self { source: source.to_owned(), selector, clues, bare_clues })
    }
}

impl Css {
    pub fn as_str(&self) -> &str {
        &self.source
    }

    pub fn matches(&self, element: ElementRef) -> bool {
        let clues = if element.value().attrs.is_empty() { &self.bare_clues } else { &self.clues };
        clues.iter().any(|clue| clue.fits(element)) && self.selector.matches(&element)
    }

    /// The matching descendants of `root`, in document order. `root` itself is not among them.
    pub fn select<'a>(&self, root: ElementRef<'a>) -> impl Iterator<Item = ElementRef<'a>> {
        root.descendent_elements().skip(1).filter(|element| self.matches(*element))
    }
}

impl<'de> Deserialize<'de> for Css {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

impl Serialize for Css {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl JsonSchema for Css {
    fn schema_name() -> Cow<'static, str> {
        "Css".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "minLength": 1, "description": "A list of CSS selectors."})
    }
}

/// Something that every element matched by a selector has.
#[derive(Debug, Clone, PartialEq, Eq)]
enum Clue {
    Unknown,
    Tag(String),
    Attribute(String),
    InClass(String),
}

impl Clue {
    fn fits(&self, element: ElementRef) -> bool {
        match self {
            Self::Unknown => true,
            Self::Tag(name) => element.value().name().eq_ignore_ascii_case(name),
            Self::Attribute(name) => element.value().attrs().any(|(key, _)| key.eq_ignore_ascii_case(name)),
            Self::InClass(name) => attr(element, "class").is_some_and(|classes| classes.contains(name.as_str())),
        }
    }
}

/// Takes a clue from the last compound of each selector in a valid list.
fn clues(source: &str) -> Vec<Clue> {
    // Comments, namespaces and numeric escapes are too rare to be worth following.
    let numeric_escape = source.split('\\').skip(1).any(|rest| rest.starts_with(|c: char| c.is_ascii_hexdigit()));
    if numeric_escape || source.contains("/*") || source.contains('|') {
        return vec![Clue::Unknown];
    }
    let name_at = |at: usize| {
        let rest = &source[at..];
        let end = rest.find(|c: char| c.is_ascii() && !c.is_ascii_alphanumeric() && !"-_".contains(c));
        let (name, after) = rest.split_at(end.unwrap_or(rest.len()));
        (!name.is_empty() && !after.starts_with('\\')).then(|| name.to_owned())
    };
    let mut clues = Vec::new();
    let (mut clue, mut starts_compound, mut depth, mut quote) = (Clue::Unknown, true, 0, None);
    let mut chars = source.char_indices();
    while let Some((at, c)) = chars.next() {
        if depth == 0 {
            if c == ',' {
                clues.push(std::mem::replace(&mut clue, Clue::Unknown));
            }
            if c.is_ascii_whitespace() || ",>+~".contains(c) {
                starts_compound = true;
                continue;
            }
            if std::mem::take(&mut starts_compound) {
                clue = name_at(at).map_or(Clue::Unknown, Clue::Tag);
            }
            match c {
                '.' => clue = name_at(at + 1).map_or(clue, Clue::InClass),
                '#' => clue = Clue::Attribute("id".to_owned()),
                '[' => clue = name_at(at + 1).map_or(clue, Clue::Attribute),
                _ => {}
            }
        }
        match (c, quote) {
            ('\\', _) => _ = chars.next(),
            (_, Some(open)) if c == open => quote = None,
            ('"' | '\'', None) => quote = Some(c),
            ('(' | '[', None) => depth += 1,
            (')' | ']', None) => depth -= 1,
            _ => {}
        }
    }
    clues.push(clue);
    clues
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first(page: &Html) -> ElementRef<'_> {
        "body > *".parse::<Css>().unwrap().select(page.root_element()).next().unwrap()
    }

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
    fn clues_never_change_what_a_selector_matches() {
        let page = parse(
            r#"<div id=a class="x group/y !m 1st" data-k="p, q]"><p class=z><b>1</b></p><p hidden></p></div>
               <svg viewBox="0 0 1 1"><foreignObject></foreignObject></svg>"#,
        )
        .unwrap();
        let selectors = [
            "*",
            "DIV",
            "#a",
            ".x > .z",
            ".x b , p ",
            ".z + *",
            ".x :not(p)",
            ":is(b, .z)",
            "div:has(> p.z b)",
            "p:not([hidden])",
            r".group\/y",
            r".\31 st",
            "[class~='!m']",
            "[data-k='p, q]'] b",
            "[ DATA-K ]",
            "[id|=a]",
            "[viewBox]",
            "foreignObject",
            "p:nth-child(2n + 1)",
            ".x /* , i */ b",
        ];
        for source in selectors {
            let css: Css = source.parse().unwrap();
            let expected: Vec<_> = page.root_element().select(&css.selector).collect();
            assert!(!expected.is_empty(), "{source}");
            assert_eq!(css.select(page.root_element()).collect::<Vec<_>>(), expected, "{source}");
        }
    }

    #[test]
    fn a_bad_selector_is_named() {
        let error = serde_json::from_str::<Css>(r#""p >""#).unwrap_err();
        assert!(error.to_string().starts_with("`p >` is not a CSS selector"), "{error}");
    }

    #[test]
    fn only_its_own_attributes_hide_an_element() {
        let cases = [
            ("hidden", true),
            ("data-lw-hidden", true),
            ("style='color:red; DISPLAY : none !important'", true),
            ("style='visibility:hidden'", true),
            ("style='display:none; display:block'", false),
            ("style='content-visibility:hidden; overflow:hidden'", false),
            ("aria-hidden=true", false),
        ];
        for (attributes, hidden) in cases {
            assert_eq!(hides(first(&parse(&format!("<p {attributes}>")).unwrap())), hidden, "{attributes}");
        }
    }

    #[test]
    fn text_is_what_shows() {
        let page = parse("<div> a<b>b</b>\n c<p>d</p>e<br>f<i hidden>g</i><style>h</style></div>i").unwrap();
        assert_eq!(text(first(&page)), "ab c d e f");
    }

    #[test]
    fn a_tag_with_endless_attributes_is_refused_and_a_long_value_is_not() {
        let attributes: String = (0..50_000).map(|n| format!(" a{n}=1")).collect();
        assert_eq!(parse(&format!("<p{attributes}>x")).err(), Some(PageLimit::Attributes));
        assert!(parse(&format!("<p title='{attributes}'>{attributes}")).is_ok());
    }
}
