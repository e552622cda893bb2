//! Compares texts that a page has redrawn, where only the words can be expected to survive.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// The SHA-256 of `bytes`, in lower-case hexadecimal.
pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

/// The characters of a Markdown text that any rendering of it keeps, in order.
pub(crate) fn gist(markdown: &str) -> Vec<char> {
    let mut kept = Vec::new();
    for line in markdown.lines() {
        let mut rest = without_list_number(line);
        loop {
            let (shown, address) = rest.split_once("](").unwrap_or((rest, ""));
            let lasting = shown.chars().filter(|c| c.is_alphanumeric() || ".,;?{}=。".contains(*c));
            kept.extend(lasting.flat_map(char::to_lowercase));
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

/// Whether all of `part` occurs in `whole` in order, with anything in between.
pub(crate) fn is_within(part: &[char], whole: &[char]) -> bool {
    let mut rest = whole.iter();
    part.iter().all(|wanted| rest.any(|c| c == wanted))
}

fn head(text: &[char], count: usize) -> &[char] {
    &text[..text.len().min(count)]
}

/// Enough of a text to recognise it later without keeping it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Outline {
    head: String,
    tail: String,
    length: usize,
}

impl Outline {
    const EDGE: usize = 24;

    pub fn of(markdown: &str) -> Self {
        let gist = gist(markdown);
        let tail = &gist[gist.len().saturating_sub(Self::EDGE)..];
        Self { head: head(&gist, Self::EDGE).iter().collect(), tail: tail.iter().collect(), length: gist.len() }
    }

    /// Whether `page` ends as this text does.
    pub fn ends(&self, page: &str) -> bool {
        self.length > 0 && Self::of(page).tail.ends_with(&self.tail)
    }

    /// Whether `page` shows this text, or a beginning of it, and nothing after.
    pub fn covers(&self, page: &str) -> bool {
        let page = Self::of(page);
        let begins_alike = self.head.starts_with(&page.head);
        self.length > 0 && (page.tail.ends_with(&self.tail) || (begins_alike && page.length <= self.length))
    }
}

/// Whether a prompt's bubble shows `prompt`. Bubbles render Markdown, add pills and collapse long text.
pub(crate) fn shows_prompt(bubble: &str, prompt: &str) -> bool {
    let letters = |text: &str| -> Vec<char> { gist(text).into_iter().filter(|c| c.is_alphanumeric()).collect() };
    let (shown, sent) = (letters(bubble), letters(prompt));
    if shown.is_empty() || sent.is_empty() {
        return shown.is_empty() == sent.is_empty() && !bubble.trim().is_empty();
    }
    let shortened = shown.len() >= 60 && is_within(head(&shown, 400), &sent);
    let decorated = is_within(head(&sent, 400), head(&shown, sent.len().min(400) + 40));
    let rendered = prompt.contains(['`', '$', '\\', '<', '[', '&']) && {
        let (shown, sent) = (head(&shown, 200), head(&sent, 200));
        common_length(shown, sent) * 10 >= shown.len().min(sent.len()) * 7
    };
    shortened || decorated || rendered || shown == sent
}

/// Whether a bubble shows all of `prompt` and nothing else, but for its spacing and its marks for code.
pub(crate) fn is_prompt(bubble: &str, prompt: &str) -> bool {
    let counts = |c: &char| !c.is_whitespace() && *c != '`';
    bubble.chars().filter(counts).eq(prompt.chars().filter(counts))
}

/// The length of the longest common subsequence.
fn common_length(a: &[char], b: &[char]) -> usize {
    let mut row = vec![0; b.len() + 1];
    for x in a {
        let mut diagonal = 0;
        for (at, y) in b.iter().enumerate() {
            let best = if x == y { diagonal + 1 } else { row[at].max(row[at + 1]) };
            diagonal = std::mem::replace(&mut row[at + 1], best);
        }
    }
    row[b.len()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bubble_is_matched_to_its_prompt() {
        let long = "Every cup of tea cools at its own pace, and this one is no different at all. ".repeat(40);
        let collapsed = format!("{}… {}", &long[..100], &long[2000..2600]);
        let cases = [
            ("the same", "What is 2+2?", "What is 2+2?", true),
            ("another question", "What is 3+3?", "What is 2+2?", false),
            (
                "rendered",
                "Steps mix bake see the guide",
                "# Steps\n1. mix\n2. bake\nsee [the guide](http://a.b/c)",
                true,
            ),
            ("code with a header", "Review Rust Copy fn main() {}", "Review\n```rs\nfn main() {}\n```", true),
            ("behind a pill", "Deep research How do mills work?", "How do mills work?", true),
            ("collapsed", &collapsed, &long, true),
            ("no letters", "🫖?", "🫖?", true),
            ("not drawn yet", "", "What is 2+2?", false),
        ];
        for (name, bubble, prompt, expected) in cases {
            assert_eq!(shows_prompt(bubble, prompt), expected, "{name}");
        }
    }

    #[test]
    fn an_outline_covers_its_text_and_nothing_longer() {
        let outline = Outline::of("A cup loses heat **fastest** in the first");
        assert!(outline.covers("A cup loses heat fastest in the first"));
        assert!(outline.covers("A cup loses"));
        assert!(outline.covers("I will check.\n\nA cup loses heat fastest in the first"));
        assert!(!outline.covers("A cup loses heat fastest in the first minute."));
        assert!(!outline.covers("Two minutes."));
        assert!(!Outline::of("").covers("Two minutes."));
    }
}
