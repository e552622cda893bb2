//! A report's text: the tests that can show a text to be no report, which never prove one, and its list of sources.

use lastword_core::page::{Answer, Reply, Research};
use lastword_markdown::destination;
use lastword_ports::rules::normalise;

use crate::rules::ResearchRules;

/// A question, or a note that research has begun, is never longer than this.
const LONGEST_NOTE: usize = 2000;

/// One of the places where a report might be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Candidate<'a> {
    pub text: &'a str,
    /// The site's own completion mark stands over it.
    pub marked: bool,
}

/// The words of a text's opening, without the Markdown around them.
fn opening(text: &str) -> String {
    let start: String = text.chars().take(LONGEST_NOTE).filter(|c| !"*_#\\".contains(*c)).collect();
    normalise(&start)
}

/// One near its start, or two anywhere. An ordinary reply often ends with a single question.
fn has_question_marks(opening: &str) -> bool {
    let mut marks = opening.chars().enumerate().filter(|(_, c)| matches!(c, '?' | '？'));
    marks.next().is_some_and(|(at, _)| at <= 400 || marks.next().is_some())
}

impl ResearchRules {
    pub(super) fn is_wrapper(&self, text: &str) -> bool {
        let opening = opening(text);
        let opening = opening.strip_prefix("answer:").unwrap_or(&opening).trim_start();
        self.wrappers.iter().any(|wrapper| opening.starts_with(&normalise(wrapper)))
    }

    fn is_status(&self, text: &str) -> bool {
        let first = opening(text.trim_start().lines().next().unwrap_or_default());
        self.status_lines.values().any(|status| status.is_match(&first))
    }

    /// Whether nothing in the text speaks against its being a report. One that has the mark may open with any words.
    pub(super) fn could_be_report(&self, candidate: Candidate) -> bool {
        let text = candidate.text.replace("\r\n", "\n");
        let paragraphs = text.trim().split("\n\n").map(|part| part.trim_matches('\n')).filter(|part| !part.is_empty());
        let length = paragraphs.collect::<Vec<_>>().join("\n\n").chars().count();
        length >= self.least_chars && !self.is_wrapper(&text) && (candidate.marked || !self.is_status(&text))
    }

    /// The report and `true`, or else the longer text and `false`.
    pub(super) fn choose<'a>(&self, turn: &'a str, frame: Candidate<'a>) -> (&'a str, bool) {
        let completed = frame.marked && self.could_be_report(frame);
        (if completed || frame.text.chars().count() > turn.chars().count() { frame.text } else { turn }, completed)
    }

    /// What a plain reply means, if research was asked for.
    pub fn stage_of(&self, text: &str) -> Research {
        let (opening, is_note) = (opening(text), text.len() <= LONGEST_NOTE);
        if self.is_wrapper(text) || (is_note && self.carrier.as_ref().is_some_and(|carrier| carrier.is_match(&opening)))
        {
            Research::Hinted
        } else if is_note && (has_question_marks(&opening) || self.question.is_match(&opening)) {
            Research::Question
        } else if is_note && self.is_status(text) {
            Research::Hinted
        } else {
            Research::Absent
        }
    }
}

/// Makes `report` the reply's answer.
pub(super) fn set_report(reply: &mut Reply, report: Answer) {
    (reply.answer, reply.research) = (with_sources(report), Research::Reported);
    reply.done_marks.push("research-completed".to_owned());
}

/// Ends a report with its sources, numbered as its citations are.
pub(super) fn with_sources(mut report: Answer) -> Answer {
    if !report.sources.is_empty() {
        report.markdown.push_str("\n\n## Sources\n");
    }
    let escaped = |c: char| "\\[]*_`<$".contains(c).then_some('\\').into_iter().chain([c]);
    for (source, number) in report.sources.iter().zip(1..) {
        let title: String = source.title.chars().flat_map(escaped).collect();
        report.markdown += &format!("\n{number}. [{title}]({})", destination(&source.url, None));
    }
    report
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::load::built_in;

    fn rules() -> ResearchRules {
        built_in("chatgpt").research.unwrap()
    }

    /// The opening, and enough after it to be well past the length floor.
    fn long(opening: &str) -> String {
        format!("{opening}\nDeep Research App\n{}", "Tidal mills ground grain twice a day.\n".repeat(12))
    }

    fn passes(text: &str, marked: bool) -> bool {
        rules().could_be_report(Candidate { text, marked })
    }

    #[test]
    fn r1_r2_r3_r4_a_long_wrapper_is_no_report() {
        for marker in ["Called tool", "Used tool", "Użyto narzędzia", "Narzędzie wywołane"] {
            assert!(long(marker).len() > 400 && !passes(&long(marker), true), "{marker}");
        }
    }

    #[test]
    fn r5_r6_r7_the_marker_is_seen_behind_a_prefix_in_any_case_and_spacing() {
        for marker in ["Answer: Called tool", "CALLED Tool", "UŻYTO NARZĘDZIA", "Called \t\n\u{a0}tool"] {
            assert!(rules().is_wrapper(marker), "bare: {marker}");
            assert!(!passes(&long(marker), true), "whole: {marker}");
        }
    }

    #[test]
    fn r8_r9_r10_a_report_may_mention_a_tool_or_open_with_json_or_code() {
        for opening in ["The miller called tool makers often.", "{\"mills\": 12}", "```json\n{}\n```"] {
            assert!(passes(&long(opening), false), "{opening}");
        }
    }

    #[test]
    fn r11_a_short_text_is_no_report() {
        assert!(!passes(&"é".repeat(119), true));
        assert!(!passes(&format!("{}\r\n\r\n\r\n\r\n\r\nb", "a".repeat(116)), true), "blank lines do not count");
        assert!(passes(&"é".repeat(120), true));
    }

    #[test]
    fn r12_a_status_line_rejects_a_text_unless_it_has_the_completion_mark() {
        let statuses = [
            "Reading habits in Europe",
            "Please wait…",
            "Starting deep research now",
            "I’ll look into it",
            "Let me dig deeper",
            "Here’s my research plan",
            "## Research plan",
            "Plan: mills first",
            "Researched 12 sources",
        ];
        for status in statuses {
            assert!(!passes(&long(status), false), "{status}");
            assert!(passes(&long(status), true), "{status}");
        }
        for opening in ["Readings of the tide", "Researched 12 sources on mills", "Planets and tides"] {
            assert!(passes(&long(opening), false), "{opening}");
        }
    }

    #[test]
    fn r13_r14_the_frames_report_wins_and_otherwise_the_longer_text_stays_incomplete() {
        let (wrapper, report) = (long("Called tool") + &long(""), long("Tidal mills"));
        assert_eq!(rules().choose(&wrapper, Candidate { text: &report, marked: true }), (&*report, true));
        assert_eq!(rules().choose(&wrapper, Candidate { text: &report, marked: false }), (&*wrapper, false));
        let shorter = long("Used tool");
        assert_eq!(rules().choose(&wrapper, Candidate { text: &shorter, marked: true }), (&*wrapper, false));
        assert_eq!(rules().choose(&shorter, Candidate { text: &wrapper, marked: true }), (&*wrapper, false));
    }

    #[test]
    fn a_plain_reply_is_a_carrier_a_question_or_an_ordinary_answer() {
        let essay = format!("{} Would you like more?", "Mills ground grain. ".repeat(30));
        let two_questions = format!("{essay} 哪个世纪？");
        let cases = [
            ("Deep Research has started working on your query. Anything else?", Research::Hinted),
            ("I’ll start with the mills of Brittany.", Research::Hinted),
            ("Before I begin: which century do you mean?", Research::Question),
            ("Please specify the region and the period.", Research::Question),
            ("Tidal mills ground grain.", Research::Absent),
            (&essay, Research::Absent),
            (&two_questions, Research::Question),
        ];
        for (text, expected) in cases {
            assert_eq!(rules().stage_of(text), expected, "{text}");
        }
    }
}
