//! Lets the model's own Markdown, from the Copy button or the stream, stand for the page's if it says the same.

use lastword_base::sha256;

use super::Proven;
use crate::page::Answer;
use crate::text::{gist, is_within};
use crate::warning::Warning;

impl Proven {
    /// Keeps the page's own Markdown, with a warning, unless the copy has all of it and little else.
    pub fn take_copy(&mut self, copied: Option<&str>) {
        let warning = match copied.map(|text| text.replace("\r\n", "\n")).filter(|text| !text.trim().is_empty()) {
            None => {
                Warning::CopyUnavailable("the Copy button gave no text, so the answer was read from the page".into())
            }
            Some(text) if !says_the_same(&text, &self.answer) => Warning::CopyMismatch(
                "the Copy button gave another text than the page shows, so the answer was read from the page".into(),
            ),
            Some(text) => {
                self.answer.markdown = text.trim_matches('\n').to_owned();
                self.proof.sha256 = sha256(&self.answer.markdown);
                (self.proof.copied, self.proof.from_stream) = (true, false);
                return;
            }
        };
        self.answer.warnings.push(warning);
    }
}

fn says_the_same(copied: &str, answer: &Answer) -> bool {
    let (copy, whole) = (gist(&comparable(copied)), gist(&comparable(&answer.markdown)));
    has_the_words(copied, answer) && copy.len() <= whole.len() + whole.len() / 20
}

/// Whether `source` is a text, and lacks nothing that the page shows.
pub fn holds_all_of(source: &str, answer: &Answer) -> bool {
    let has_pictures = source.matches("![").count() >= answer.markdown.matches("![").count();
    !source.trim().is_empty() && has_pictures && has_the_words(source, answer)
}

fn has_the_words(source: &str, answer: &Answer) -> bool {
    is_within(&gist(&without_citations(&comparable(&answer.markdown), answer)), &gist(&comparable(source)))
}

impl Answer {
    /// Warnings of what the page drew in place of its source no longer hold.
    pub(super) fn written_as(&self, source: &str) -> Self {
        let warnings = self.warnings.iter().filter(|it| !it.is_of_drawn_source()).cloned();
        let markdown = source.trim_start_matches(['\r', '\n']).trim_end().to_owned();
        Self { markdown, warnings: warnings.collect(), ..self.clone() }
    }
}

/// Without what the two spell differently by nature: the names of languages, and link definitions.
fn comparable(markdown: &str) -> String {
    let is_definition = |line: &str| line.starts_with('[') && line.contains("]: http");
    let kept = markdown.lines().filter(|line| !line.trim_start().starts_with("```") && !is_definition(line));
    kept.collect::<Vec<_>>().join("\n")
}

/// A copy can leave citations out, or give them other labels.
fn without_citations(markdown: &str, answer: &Answer) -> String {
    let cited: std::collections::HashSet<&str> = answer.sources.iter().map(|source| source.url.as_str()).collect();
    let mut kept = String::new();
    let mut rest = markdown;
    while let Some((before, (address, after))) =
        rest.split_once("](").and_then(|(before, link)| Some((before, link.split_once(')')?)))
    {
        let label_at = before.rfind('[').filter(|_| cited.contains(address));
        kept.push_str(&before[..label_at.unwrap_or(before.len())]);
        rest = after;
    }
    kept + rest
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::page::Source;

    #[test]
    fn f9_a_copy_must_hold_the_whole_answer_and_no_other() {
        let markdown =
            "Steep for **two** minutes. [Tea Board](https://tea.example/a)\n\n```python\npour()\n```\n\nThen drink."
                .into();
        let sources = vec![Source { title: "Tea".into(), url: "https://tea.example/a".into() }];
        let answer = Answer { markdown, sources, ..Answer::default() };
        let cases = [
            ("another spelling", "Steep for __two__ minutes.\n\n```py\npour()\n```\nThen drink.", true),
            (
                "with references",
                "Steep for two minutes. ([Tea][1])\n```\npour()\n```\nThen drink.\n\n[1]: https://tea.example/a \"All about tea\"",
                true,
            ),
            ("the code block's button", "pour()", false),
            ("cut short", "Steep for two minutes.\n```\npour()\n```\nThen", false),
            ("another number", "Steep for ten minutes.\n```\npour()\n```\nThen drink.", false),
            (
                "with another turn",
                "Use fresh water every time. Steep for two minutes.\n```\npour()\n```\nThen drink.",
                false,
            ),
        ];
        for (name, copied, expected) in cases {
            assert_eq!(says_the_same(copied, &answer), expected, "{name}");
        }
    }

    #[test]
    fn a_copy_may_add_a_twentieth_and_may_drop_no_line() {
        let body = "Steep it. ".repeat(25);
        let answer = Answer { markdown: format!("[Note] Warm it.\n{body}"), ..Answer::default() };
        assert!(says_the_same(&format!("{} Tea Council", answer.markdown), &answer));
        assert!(!says_the_same(&format!("{} Tea Councils", answer.markdown), &answer));
        assert!(!says_the_same(&body, &answer), "a line that only begins like a link definition");
    }
}
