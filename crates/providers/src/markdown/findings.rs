//! Collects what a conversion finds besides text: sources, warnings and images, each once.

use std::collections::{HashMap, HashSet};

use super::{Converted, Source};
use crate::dom;

/// A warning quotes the page, which can be of any length.
const MAX_DETAIL_CHARS: usize = 200;

#[derive(Default)]
pub struct Findings {
    pub converted: Converted,
    source_numbers: HashMap<String, usize>,
    warned: HashSet<String>,
}

impl Findings {
    pub fn warn(&mut self, code: &str, detail: &str) {
        let detail: String = dom::fold(detail).chars().take(MAX_DETAIL_CHARS).collect();
        let warning = format!("{code}: {detail}");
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
