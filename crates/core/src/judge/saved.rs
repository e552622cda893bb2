//! Confirms an answer whose true end was not read.
//!
//! A page can look finished for any length of time, and some done marks are on a stopped answer too. So once the
//! answer has settled, its chat is opened afresh, and the page's own request for it is overheard.

use lastword_base::{Problem, sha256};
use serde::{Deserialize, Serialize};

use crate::page::Reply;
use crate::site::Saved;

/// An answer that settled in one document, and was then reloaded.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Settled {
    document: String,
    sha256: String,
}

impl Settled {
    pub fn new(document: &str, reply: &Reply) -> Self {
        Self { document: document.to_owned(), sha256: sha256(&reply.answer.markdown) }
    }

    /// Whether `document` was loaded after this very answer had settled.
    pub fn precedes(&self, document: &str, reply: &Reply) -> bool {
        self.document != document && self.sha256 == sha256(&reply.answer.markdown)
    }
}

/// What the saved chat says of an answer.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Check<Failure = Problem> {
    /// It is not needed.
    #[default]
    Silent,
    Due,
    /// The site has saved the settled answer as finished.
    Passed,
    /// The saved form was not read, but the chat opened with the settled answer and no stream.
    Shown,
    /// The site has the answer as stopped or still running, and does not say which.
    Unfinished,
    Failed(Failure),
    /// The chat cannot be opened afresh, or would look the same if the answer had been stopped.
    Unavailable,
}

/// What is known when a reply is checked.
pub struct Grounds {
    /// How the chat that this document loaded has the reply.
    pub saved: Option<Saved>,
    /// The document was loaded after the reply had settled, and heard from its start. Otherwise `saved` may be out
    /// of date.
    pub fresh: bool,
    /// The document has had a stream of the answer, which so was running when it loaded.
    pub streamed: bool,
    pub may_be_stopped: bool,
    pub has_address: bool,
}

impl Check {
    pub(super) fn map<T>(self, convert: impl FnOnce(Problem) -> T) -> Check<T> {
        match self {
            Self::Silent => Check::Silent,
            Self::Due => Check::Due,
            Self::Passed => Check::Passed,
            Self::Shown => Check::Shown,
            Self::Unfinished => Check::Unfinished,
            Self::Failed(problem) => Check::Failed(convert(problem)),
            Self::Unavailable => Check::Unavailable,
        }
    }

    pub fn of(Grounds { saved, fresh, streamed, may_be_stopped, has_address }: Grounds) -> Self {
        match saved {
            _ if !has_address => Self::Unavailable,
            Some(Saved::Finished) if fresh => Self::Passed,
            // The chat was opened after the answer's end.
            Some(Saved::Finished) if !streamed => Self::Silent,
            _ if !fresh => Self::Due,
            Some(Saved::Failed(problem)) => Self::Failed(problem),
            Some(Saved::Unfinished) => Self::Unfinished,
            _ if streamed => Self::Unfinished,
            Some(Saved::NotStopped) => Self::Shown,
            _ if may_be_stopped => Self::Unavailable,
            _ => Self::Shown,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use lastword_base::Code;

    #[test]
    fn only_a_chat_that_was_opened_after_the_end_confirms_an_answer() {
        let problem = Problem::new(Code::Stopped, "test");
        let stopped = || Some(Saved::Failed(problem.clone()));
        let cases = [
            ("where it was sent", "", None, Check::Due),
            ("a temporary chat", "unnamed", None, Check::Unavailable),
            ("reopened after the end", "blind", Some(Saved::Finished), Check::Silent),
            ("the same, and asked again since", "streamed", Some(Saved::Finished), Check::Due),
            ("reopened midway", "", Some(Saved::Unfinished), Check::Due),
            ("stopped, and perhaps continued since", "", stopped(), Check::Due),
            ("reopened before the reply was saved", "", Some(Saved::Unclear), Check::Due),
            ("its loading is not overheard", "fresh", None, Check::Shown),
            ("nor understood", "fresh", Some(Saved::Unclear), Check::Shown),
            ("and a stop would not show", "blind fresh", Some(Saved::Unclear), Check::Unavailable),
            ("but the saved reply rules one out", "blind fresh", Some(Saved::NotStopped), Check::Shown),
            ("and it took up a stream", "fresh streamed", None, Check::Unfinished),
            ("finished", "blind fresh", Some(Saved::Finished), Check::Passed),
            ("unfinished", "fresh", Some(Saved::Unfinished), Check::Unfinished),
            ("stopped", "blind fresh", stopped(), Check::Failed(problem.clone())),
        ];
        for (name, facts, saved, expected) in cases {
            let [fresh, streamed, may_be_stopped, unnamed] =
                ["fresh", "streamed", "blind", "unnamed"].map(|fact| facts.contains(fact));
            let grounds = Grounds { saved, fresh, streamed, may_be_stopped, has_address: !unnamed };
            assert_eq!(Check::of(grounds), expected, "{name}");
        }
    }

    #[test]
    fn a_reload_counts_only_for_the_answer_that_had_settled() {
        let [settled, grown] = ["Two", "Two minutes."].map(|text| {
            let mut reply = Reply::default();
            reply.answer.markdown = text.into();
            reply
        });
        let mark = Settled::new("one", &settled);
        let counts =
            [("two", &settled), ("one", &settled), ("two", &grown)].map(|(at, reply)| mark.precedes(at, reply));
        assert_eq!(counts, [true, false, false]);
    }
}
