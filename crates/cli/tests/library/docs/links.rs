//! Every link between the manual's pages leads to a page, and to a heading if it names one.

use std::collections::BTreeMap;

use pulldown_cmark::{Event, Parser, Tag};

/// Whether the page has a heading to which GitHub gives this anchor.
fn has_anchor(page: &str, anchor: &str) -> bool {
    let headings = page.lines().filter(|line| line.starts_with('#')).map(|line| line.trim_start_matches(['#', ' ']));
    let is_dropped = |c: char| !c.is_alphanumeric() && !" -_".contains(c);
    headings.map(|text| text.to_lowercase().replace(is_dropped, "").replace(' ', "-")).any(|text| text == anchor)
}

/// The name of the page that a relative `path` in the page `from` means.
fn resolve(from: &str, path: &str) -> String {
    if path.is_empty() {
        return from.to_owned();
    }
    let mut parts: Vec<&str> = from.split('/').collect();
    parts.pop();
    for part in path.split('/') {
        if part != ".." || parts.pop().is_none() {
            parts.push(part);
        }
    }
    parts.join("/")
}

fn broken(pages: &BTreeMap<String, String>) -> Vec<String> {
    let mut found = Vec::new();
    for (name, text) in pages {
        for event in Parser::new(text) {
            let Event::Start(Tag::Link { dest_url, .. }) = event else { continue };
            let (path, anchor) = dest_url.split_once('#').unwrap_or((&dest_url, ""));
            let page = pages.get(&resolve(name, path));
            if !path.contains("://") && !page.is_some_and(|page| anchor.is_empty() || has_anchor(page, anchor)) {
                found.push(format!("{name}: {dest_url}"));
            }
        }
    }
    found
}

#[test]
fn every_link_in_the_manual_leads_somewhere() {
    assert_eq!(broken(&super::manual::files()), [""; 0]);
}

#[test]
fn a_missing_page_or_heading_is_named() {
    let good = "## 1. A `flag`\n[a](#1-a-flag) [b](../README.md#top) [c](a.md) [d](https://example.com/#x)";
    let pages = [("docs/a.md", good), ("README.md", "# Top\n[a](a.md) [b](docs/a.md#top) [c](../README.md)")];
    let pages = pages.map(|(name, text)| (name.to_owned(), text.to_owned())).into();
    assert_eq!(broken(&pages), ["README.md: a.md", "README.md: docs/a.md#top", "README.md: ../README.md"]);
}
