//! One thing to look for in a page: a selector, and what the element must say.

use lastword_ports::browser::Part;
use lastword_ports::rules::{Pattern, normalise};
use schemars::JsonSchema;
use scraper::{ElementRef, Node};
use serde::Deserialize;

use super::css::Css;
use super::element::{attr, descend, fold, hides, is_block, is_inert};

/// No label or notice is longer than this, so no more of an element is read.
const LONGEST_NOTICE: usize = 3000;

/// Texts are compared in lower case, with whitespace folded and without a closing full stop or ellipsis.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Signal {
    pub css: Css,
    /// The whole text is one of these,
    #[serde(default)]
    is: Vec<String>,
    /// or it begins with one of these,
    #[serde(default)]
    starts: Vec<String>,
    /// or it holds one of these,
    #[serde(default)]
    has: Vec<String>,
    /// or it matches this.
    pattern: Option<Pattern>,
    /// It holds none of these.
    #[serde(default)]
    not: Vec<String>,
    #[serde(default)]
    pub of: Words,
    /// How many elements must match.
    #[serde(default)]
    pub at_least: usize,
    /// Being in the page is enough.
    #[serde(default)]
    pub even_hidden: bool,
    /// It may be inside an answer's body or its reasoning, and not only around them.
    #[serde(default)]
    pub in_body: bool,
    /// It counts only on a page with no transcript.
    #[serde(default)]
    pub rowless: bool,
    /// It counts only on a page that matches no layout.
    #[serde(default)]
    pub appless: bool,
}

/// Which text of an element is compared.
#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Words {
    #[default]
    TextOrLabel,
    Text,
    /// Its `aria-label`.
    Label,
    /// Its text without the prompt, the answer and the reasoning.
    Leftover,
}

impl Signal {
    fn phrases(&self) -> impl Iterator<Item = &String> {
        self.is.iter().chain(&self.starts).chain(&self.has)
    }

    /// Whether it asks anything of the element's words.
    pub fn reads(&self) -> bool {
        self.phrases().next().is_some() || self.pattern.is_some()
    }

    pub fn matches(&self, element: ElementRef) -> bool {
        self.matches_outside(element, &|_| false)
    }

    /// The same, but text inside elements that are `quoted` does not count.
    pub fn matches_outside(&self, element: ElementRef, quoted: &dyn Fn(ElementRef) -> bool) -> bool {
        if !self.css.matches(element) {
            return false;
        }
        if !self.reads() && self.not.is_empty() {
            return true;
        }
        let label = attr(element, "aria-label").filter(|_| matches!(self.of, Words::TextOrLabel | Words::Label));
        let text = (self.of != Words::Label).then(|| short_text(element, quoted)).flatten();
        let texts: Vec<String> = label.into_iter().chain(text.as_deref()).map(normalise).collect();
        let any = |phrases: &[String], test: fn(&str, &str) -> bool| {
            phrases.iter().map(|phrase| normalise(phrase)).any(|phrase| texts.iter().any(|text| test(text, &phrase)))
        };
        let says = any(&self.is, |text, phrase| text == phrase)
            || any(&self.starts, |text, phrase| text.starts_with(phrase))
            || any(&self.has, |text, phrase| text.contains(phrase))
            || self.pattern.as_ref().is_some_and(|pattern| texts.iter().any(|text| pattern.is_match(text)));
        (says || !self.reads()) && !any(&self.not, |text, phrase| text.contains(phrase))
    }

    /// What the page script must copy for this signal to be found.
    pub fn part(&self) -> Part {
        let words = self.phrases().filter(|_| self.pattern.is_none()).map(|phrase| normalise(phrase)).collect();
        Part { words, rowless: self.rowless || self.appless, ..Part::new(self.css.as_str()) }
    }
}

/// The visible text of an element, outside what is `quoted`. `None` if it is too long to be a label or a notice.
pub fn short_text(element: ElementRef, quoted: &dyn Fn(ElementRef) -> bool) -> Option<String> {
    let mut text = String::new();
    let separates = |element: ElementRef| is_block(element) || matches!(element.value().name(), "br" | "button");
    for node in descend(element, |inner| !hides(inner) && !is_inert(inner) && !quoted(inner)) {
        if [Some(node), node.prev_sibling()].into_iter().flatten().filter_map(ElementRef::wrap).any(separates)
            && !text.ends_with(' ')
        {
            text.push(' ');
        }
        if let Node::Text(piece) = node.value() {
            text.push_str(if piece.trim().is_empty() { " " } else { piece });
        }
        if text.len() > LONGEST_NOTICE {
            return None;
        }
    }
    Some(fold(&text))
}
