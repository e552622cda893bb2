//! Compares texts that a page has redrawn, where only the words can be expected to survive.

mod prompt;

use serde::{Deserialize, Serialize};

pub use prompt::shows_prompt;

/// The characters of a Markdown text that any rendering of it keeps, in order.
pub fn gist(markdown: &str) -> Vec<char> {
    kept_of(markdown, |c| c.is_alphanumeric() || ".,;?{}=。".contains(c))
}

/// These characters of a Markdown text, in lower case, but for those in a list's numbers or a link's address.
fn kept_of(markdown: &str, counts: fn(char) -> bool) -> Vec<char> {
    let mut kept = Vec::new();
    for line in markdown.lines() {
        let mut rest = without_list_number(line);
        loop {
            let (shown, address) = rest.split_once("](").unwrap_or((rest, ""));
            kept.extend(shown.chars().filter(|c| counts(*c)).flat_map(char::to_lowercase));
            match address.split_once(')') {
                Some((_, after)) => rest = after,
                None => break,
            }
        }
    }
    kept
}

fn without_list_number(line: &str) -> &str {
    let line = line.trim_start_matches([' ', '\t', '>']);
    let after = line.trim_start_matches(|c: char| c.is_ascii_digit());
    if after.len() == line.len() {
        return line;
    }
    after.strip_prefix(". ").or_else(|| after.strip_prefix(") ")).unwrap_or(line)
}

/// A Markdown text with only those links of which `keep` approves, given the label and the address.
pub fn with_links(markdown: &str, mut keep: impl FnMut(&str, &str) -> bool) -> String {
    let (mut kept, mut rest) = (String::new(), markdown);
    while let Some((before, after)) = rest.split_once("](") {
        let Some((address, after)) = after.split_once(')') else { break };
        // A label can hold brackets, as a numbered citation's does.
        let mut depth = 1;
        let opens = before.rfind(|c| {
            depth += i32::from(c == ']') - i32::from(c == '[');
            depth == 0
        });
        match opens {
            Some(at) if !keep(&before[at + 1..], address) => kept += &before[..at],
            _ => kept += &rest[..rest.len() - after.len()],
        }
        rest = after;
    }
    kept + rest
}

/// Whether all of `part` occurs in `whole` in order, with anything in between.
pub fn is_within(part: &[char], whole: &[char]) -> bool {
    let mut rest = whole.iter();
    part.iter().all(|wanted| rest.any(|c| c == wanted))
}

fn head(text: &[char], count: usize) -> &[char] {
    &text[..text.len().min(count)]
}

/// Enough of a text to recognise it later without keeping it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TextFingerprint {
    #[serde(flatten)]
    all: Edges,
    /// Of the text without its links, if it has any. A page adds citations that its stream did not spell out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    prose: Option<Edges>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Edges {
    head: String,
    tail: String,
    length: usize,
}

impl Edges {
    const SIZE: usize = 24;

    fn of(markdown: &str) -> Self {
        let gist = gist(markdown);
        let tail = &gist[gist.len().saturating_sub(Self::SIZE)..];
        Self { head: head(&gist, Self::SIZE).iter().collect(), tail: tail.iter().collect(), length: gist.len() }
    }

    fn ends(&self, page: &Self) -> bool {
        self.length > 0 && page.tail.ends_with(&self.tail)
    }

    fn covers(&self, page: &Self) -> bool {
        self.ends(page) || (self.length > 0 && self.head.starts_with(&page.head) && page.length <= self.length)
    }
}

impl TextFingerprint {
    pub fn of(markdown: &str) -> Self {
        let prose = with_links(markdown, |_, _| false);
        Self { all: Edges::of(markdown), prose: (prose != markdown).then(|| Edges::of(&prose)) }
    }

    fn compare(&self, page: &str, test: fn(&Edges, &Edges) -> bool) -> bool {
        let page = Self::of(page);
        test(&self.all, &page.all)
            || test(self.prose.as_ref().unwrap_or(&self.all), page.prose.as_ref().unwrap_or(&page.all))
    }

    /// Whether `page` ends as this text does.
    pub fn ends(&self, page: &str) -> bool {
        self.compare(page, Edges::ends)
    }

    /// Whether `page` shows this text, or a beginning of it, and no prose after.
    pub fn covers(&self, page: &str) -> bool {
        self.compare(page, Edges::covers)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outline_covers_its_text_and_nothing_longer() {
        let outline = TextFingerprint::of("A cup loses heat **fastest** in the first");
        assert!(outline.covers("A cup loses heat fastest in the first"));
        assert!(outline.covers("A cup loses"));
        assert!(outline.covers("I will check.\n\nA cup loses heat fastest in the first"));
        assert!(!outline.covers("A cup loses heat fastest in the first minute."));
        assert!(!outline.covers("Two minutes."));
        assert!(!TextFingerprint::of("").covers("Two minutes."));
    }

    #[test]
    fn a_citation_is_no_prose_beyond_a_cut() {
        let cases = [
            ("Warm the pot first.", "Warm the pot first. [Tea](u)", true),
            ("Warm the pot first.", "Warm [\\[1\\]](u) the pot first. [[2]](v)", true),
            ("Warm the [pot](p) first.", "Warm the [pot](p) [Tea](u) first. [Tea](u)", true),
            ("Warm the pot first.", "Warm the pot first. [Tea](u) Then pour.", false),
        ];
        for (said, page, covered) in cases {
            assert_eq!(TextFingerprint::of(said).covers(page), covered, "{page}");
        }
    }

    #[test]
    fn an_outline_that_was_stored_with_no_prose_still_covers() {
        let stored: TextFingerprint =
            serde_json::from_str(r#"{"head": "warmit.", "tail": "warmit.", "length": 7}"#).unwrap();
        assert!(stored.covers("Warm it. [Tea](u)"));
    }
}
