//! Which of the answers in a page's traffic is the one that the page shows.

use crate::site::{Heard, Stream};
use crate::text::TextFingerprint;

/// Any that is open vetoes. Of the rest, one that the page does not show never outranks a failure.
pub fn behind(page: &str, mut heard: Vec<Heard>) -> Stream {
    if heard.len() < 2 {
        return heard.pop().map(|only| only.stream).unwrap_or_default();
    }
    let rank = |Heard { stream, said }: &Heard| {
        let outline = TextFingerprint::of(said);
        let shown = !page.trim().is_empty() && outline.covers(page);
        let is_open = matches!(stream, Stream::Open { .. });
        (is_open, outline.ends(page), shown, !shown && !matches!(stream, Stream::Ended { .. }), said.len())
    };
    heard.into_iter().max_by_key(rank).map(|best| best.stream).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use lastword_base::{Code, Problem};

    #[test]
    fn a_request_for_a_title_is_never_taken_for_the_answer() {
        let ended = |said: &str| Heard { stream: Stream::Ended { answer: Some(said.into()) }, said: said.into() };
        let failed =
            |said: &str| Heard { stream: Stream::Failed(Problem::new(Code::Truncated, "")), said: said.into() };
        let open = Heard { stream: Stream::Open { events: 0 }, said: String::new() };
        let cases = [
            ("a fragment that ends like its title", "Steep the tea", [failed("Steep the tea"), ended("Tea")], 0),
            ("a title that begins like the answer", "Yes", [ended("Yes"), ended("Yesterday's tea")], 0),
            ("a title that fails", "Yes", [ended("Yes"), failed("A question of tea")], 0),
            ("a page that lags", "Steep", [ended("A long title about tea"), ended("Steep it.")], 1),
            ("a notice in place of the answer", "Sorry", [failed(""), ended("Tea")], 0),
            ("an answer that was made again", "Two minutes.", [failed("Steep the tea for"), ended("Two minutes.")], 1),
            ("another that is still open", "Yes", [ended("Yes"), open], 1),
        ];
        for (name, page, heard, expected) in cases {
            assert_eq!(behind(page, heard.to_vec()), heard[expected].stream, "{name}");
        }
    }
}
