//! Whether the page shows all that the stream delivered.

use serde::{Deserialize, Serialize};

use crate::text::{gist, is_within, with_links};

/// How much of a text's end is compared.
const TAIL: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Agreement {
    /// Everything that the stream said is on the page.
    Whole,
    /// The page stops before the stream's end.
    Behind,
    /// The two differ in ways that rendering can explain, so the stream vouches for nothing.
    Unclear,
}

/// Whether everything that the stream said is on the page.
pub fn shows_all(stream: &str, page: &str) -> bool {
    Agreement::between(stream, page) == Agreement::Whole
}

impl Agreement {
    pub fn between(stream: &str, page: &str) -> Self {
        let (stream, page) = (gist(stream), gist(&without_citations(page, stream)));
        if stream.is_empty() {
            return Self::Unclear;
        }
        let tail = &stream[stream.len().saturating_sub(TAIL)..];
        // A widget's words can follow the last words, or sit among them.
        let ends_alike = is_within(tail, &page[page.len().saturating_sub(TAIL * 8)..]);
        if is_within(&stream, &page) && ends_alike {
            return Self::Whole;
        }
        // The page may add a preamble of its own, so only its last words are looked up.
        let last_words = &page[page.len().saturating_sub(TAIL * 2)..];
        let stops_early = last_words.is_empty() || stream.windows(last_words.len()).any(|words| words == last_words);
        let a_beginning = stream.starts_with(&page) && page.len() < stream.len();
        if a_beginning || (!page.ends_with(tail) && (stops_early || page.len() * 2 < stream.len())) {
            Self::Behind
        } else {
            Self::Unclear
        }
    }
}

/// The page without the links that the stream did not spell out.
fn without_citations(page: &str, stream: &str) -> String {
    let mut labels = Vec::new();
    let prose = with_links(stream, |label, _| {
        labels.push(gist(label));
        false
    });
    with_links(page, |label, address| match labels.iter().position(|spelled| *spelled == gist(label)) {
        Some(at) => {
            labels.remove(at);
            true
        }
        // A bare address, or a link by reference.
        None => prose.contains(&format!("[{label}]")) || (address.contains(label) && prose.contains(label)),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_page_is_compared_with_the_stream() {
        let said = "1. Warm the **pot** first.\n1. Steep for [two minutes](https://a.example/?utm=x), then pour.";
        let cases = [
            (
                "redrawn",
                "1. Warm the **pot** first.\n2. Steep for [two minutes](https://a.example/), then pour.",
                Agreement::Whole,
            ),
            (
                "with extras",
                "I will check.\n\nWarm the pot first. Steep for two minutes, then pour. [Tea](u)",
                Agreement::Whole,
            ),
            ("one character short", "Warm the pot first. Steep for two minutes, then pour", Agreement::Behind),
            (
                "a fragment after a preamble",
                "I will check.\n\nWarm the pot first. Steep for two minutes, th",
                Agreement::Behind,
            ),
            ("nothing yet", "", Agreement::Behind),
            ("a fragment with a citation", "Warm the pot first. [Tea](u)", Agreement::Behind),
            (
                "a citation that spells the missing words",
                "Warm the pot first. Steep for [two minutes](u), [The Modern Pouring Guide.](v)",
                Agreement::Behind,
            ),
            ("a widget in place of words", "Warm the first. Steep for two minutes, then pour.", Agreement::Unclear),
        ];
        for (name, page, expected) in cases {
            assert_eq!(Agreement::between(said, page), expected, "{name}");
        }
        assert_eq!(Agreement::between("Again and again. Again and again.", "Again and again."), Agreement::Behind);
        let linked = "See [https://a.example/tea](https://a.example/tea)";
        assert_eq!(Agreement::between("See https://a.example/tea", linked), Agreement::Whole);
        let refrain = "Stir the pot again and again. ";
        assert_eq!(Agreement::between(&refrain.repeat(3), &refrain.repeat(2)), Agreement::Behind);
    }

    #[test]
    fn a_page_that_differs_is_behind_only_if_it_stops_early_or_is_far_shorter() {
        let said = "Warm the pot first with boiling water, add one spoon for each cup, and steep for two minutes.";
        let cited = |times| format!("{said} {}", "[Tea Board](u) ".repeat(times));
        let cases = [
            ("a row of citations after the end", cited(10), Agreement::Whole),
            ("far more text after the end", format!("{said} {}", "Tea Board ".repeat(40)), Agreement::Unclear),
            ("a short status line", "Searching the web for tea and for cups".into(), Agreement::Behind),
            (
                "other words, over half as many",
                "Here is a chart that shows how long each tea takes".into(),
                Agreement::Unclear,
            ),
            ("a widget in place of all but the end", "and steep for two minutes.".into(), Agreement::Unclear),
            (
                "a last phrase in common",
                "The widget tells you how much to put in: one spoon for each cup,".into(),
                Agreement::Unclear,
            ),
            (
                "a fragment after a long preamble",
                format!("I will look that up for you. {}", &said[..66]),
                Agreement::Behind,
            ),
        ];
        for (name, page, expected) in cases {
            assert_eq!(shows_all(said, &page), expected == Agreement::Whole, "{name}");
            assert_eq!(Agreement::between(said, &page), expected, "{name}");
        }
    }
}
