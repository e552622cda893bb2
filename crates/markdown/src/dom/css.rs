//! The selectors of the rules, and a quick test that spares most elements a full match.

use std::borrow::Cow;

use html5ever::{LocalName, local_name};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use scraper::node::Element;
use scraper::{ElementRef, Selector};
use serde::{Deserialize, Deserializer};

/// A list of CSS selectors, parsed once.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Css {
    source: String,
    selector: Selector,
    /// One for each selector in the list. Nearly every element fails them all, far quicker than a full match.
    prefilters: Vec<Prefilter>,
    /// Those that an element with no attributes can fit, which most elements of an answer are.
    bare_prefilters: Vec<Prefilter>,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a CSS selector that lastword can use")]
pub struct BadCss(String);

impl std::str::FromStr for Css {
    type Err = BadCss;

    fn from_str(source: &str) -> Result<Self, BadCss> {
        let selector = Selector::parse(source).map_err(|_| BadCss(source.to_owned()))?;
        let prefilters = prefilters(source);
        let bare_prefilters = prefilters
            .iter()
            .filter(|filter| matches!(filter, Prefilter::Unknown | Prefilter::Tag(_)))
            .cloned()
            .collect();
        Ok(Self { source: source.to_owned(), selector, prefilters, bare_prefilters })
    }
}

/// Stands for a rule that a site leaves out.
const NOTHING: &str = ":not(*)";

impl Default for Css {
    fn default() -> Self {
        let selector = Selector::parse(NOTHING).expect("a valid selector");
        Self { source: NOTHING.to_owned(), selector, prefilters: Vec::new(), bare_prefilters: Vec::new() }
    }
}

impl Css {
    pub fn any_of<'a>(all: impl IntoIterator<Item = &'a Self>) -> Self {
        all.into_iter().map(Self::as_str).collect::<Vec<_>>().join(", ").parse().unwrap_or_default()
    }

    pub fn is_unset(&self) -> bool {
        self.source == NOTHING
    }

    pub fn as_str(&self) -> &str {
        &self.source
    }

    pub fn matches(&self, element: ElementRef) -> bool {
        let value = element.value();
        let prefilters = if value.attrs.is_empty() { &self.bare_prefilters } else { &self.prefilters };
        prefilters.iter().any(|filter| filter.fits(value)) && self.selector.matches(&element)
    }

    /// The matching descendants of `root`, in document order. `root` itself is not among them.
    pub fn select<'a>(&self, root: ElementRef<'a>) -> impl Iterator<Item = ElementRef<'a>> {
        root.descendent_elements().skip(1).filter(|element| self.matches(*element))
    }

    /// Whether a descendant of `root` matches.
    pub fn is_in(&self, root: ElementRef) -> bool {
        self.select(root).next().is_some()
    }
}

impl<'de> Deserialize<'de> for Css {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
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
enum Prefilter {
    Unknown,
    Tag(Name),
    Attribute(Name),
    InClass(String),
}

/// As it is written, which an SVG element must match, and in lower case for HTML. Interned names compare at once.
#[derive(Debug, Clone, PartialEq, Eq)]
struct Name([LocalName; 2]);

impl Name {
    fn new(written: &str) -> Self {
        Self([written.into(), written.to_ascii_lowercase().into()])
    }
}

impl Prefilter {
    fn fits(&self, element: &Element) -> bool {
        match self {
            Self::Unknown => true,
            Self::Tag(Name(names)) => names.contains(&element.name.local),
            Self::Attribute(Name(names)) => element.attrs.iter().any(|(key, _)| names.contains(&key.local)),
            Self::InClass(name) => (element.attrs.iter())
                .any(|(key, classes)| key.local == local_name!("class") && classes.contains(name.as_str())),
        }
    }
}

/// Takes a prefilter from the last compound of each selector in a valid list.
fn prefilters(source: &str) -> Vec<Prefilter> {
    // Comments, namespaces and numeric escapes are too rare to be worth following.
    let numeric_escape = source.split('\\').skip(1).any(|rest| rest.starts_with(|c: char| c.is_ascii_hexdigit()));
    if numeric_escape || source.contains("/*") || source.contains('|') {
        return vec![Prefilter::Unknown];
    }
    let name_at = |at: usize| {
        let rest = &source[at..];
        let end = rest.find(|c: char| c.is_ascii() && !c.is_ascii_alphanumeric() && !"-_".contains(c));
        let (name, after) = rest.split_at(end.unwrap_or(rest.len()));
        (!name.is_empty() && !after.starts_with('\\')).then_some(name)
    };
    let mut prefilters = Vec::new();
    let (mut filter, mut starts_compound, mut depth, mut quote) = (Prefilter::Unknown, true, 0, None);
    let mut chars = source.char_indices();
    while let Some((at, c)) = chars.next() {
        if depth == 0 {
            if c == ',' {
                prefilters.push(std::mem::replace(&mut filter, Prefilter::Unknown));
            }
            if c.is_ascii_whitespace() || ",>+~".contains(c) {
                starts_compound = true;
                continue;
            }
            if std::mem::take(&mut starts_compound) {
                filter = name_at(at).map(Name::new).map_or(Prefilter::Unknown, Prefilter::Tag);
            }
            match c {
                '.' => filter = name_at(at + 1).map(str::to_owned).map_or(filter, Prefilter::InClass),
                '#' => filter = Prefilter::Attribute(Name::new("id")),
                '[' => filter = name_at(at + 1).map(Name::new).map_or(filter, Prefilter::Attribute),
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
    prefilters.push(filter);
    prefilters
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dom::parse;

    #[test]
    fn prefilters_never_change_what_a_selector_matches() {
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
}
