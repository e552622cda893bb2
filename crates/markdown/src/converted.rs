//! The result of a conversion, and what collects its sources, warnings and images, each once.

use std::collections::{HashMap, HashSet};

use lastword_core::page::{Answer, Source};
use lastword_core::warning::Warning;

use crate::dom;

/// A warning quotes the page, which can be of any length.
const MAX_DETAIL_CHARS: usize = 200;

/// An answer as Markdown, with what was found in it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Converted {
    /// Has no blank line or line break at either end.
    pub markdown: String,
    /// What the answer cites, each URL once. A numbered citation is a position in this list, counted from 1.
    pub sources: Vec<Source>,
    /// What the Markdown lacks, each as `kebab-code: short detail`.
    pub warnings: Vec<Warning>,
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

#[derive(Default)]
pub struct Findings {
    pub converted: Converted,
    source_numbers: HashMap<String, usize>,
    warned: HashSet<Warning>,
}

impl Findings {
    pub fn warn(&mut self, kind: impl FnOnce(String) -> Warning, detail: &str) {
        let detail: String = dom::fold(detail).chars().take(MAX_DETAIL_CHARS).collect();
        let warning = kind(detail);
        if self.warned.insert(warning.clone()) {
            self.converted.warnings.push(warning);
        }
    }

    /// Lists a source and returns its number, counted from 1.
    pub fn cite(&mut self, title: &str, url: &str) -> usize {
        // A text fragment picks out a passage, and two passages of a page are one source.
        let url = url.split_once(":~:").map_or(url, |(page, _)| page.trim_end_matches('#'));
        let sources = &mut self.converted.sources;
        *self.source_numbers.entry(url.to_owned()).or_insert_with(|| {
            sources.push(Source { title: title.to_owned(), url: url.to_owned() });
            sources.len()
        })
    }
}
