//! What the site's saved chat adds to a page that looks finished.
//!
//! Some done marks are on a stopped answer too. With no stream to tell the two apart, the page is reloaded once it
//! has settled, and its own request for the chat is overheard.

use serde::{Deserialize, Serialize};

use crate::page::Reply;
use crate::provider::Saved;
use crate::{Problem, sha256};

/// An answer that settled in one document, and was then reloaded.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Settled {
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

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Check {
    /// It is not needed, or cannot be had.
    #[default]
    Silent,
    Due,
    Passed,
    /// The site has the answer as stopped or still running, and does not say which.
    Unfinished,
    Failed(Problem),
}

/// What is known when a reply is checked.
pub(crate) struct Grounds<'a> {
    pub reply: &'a Reply,
    /// How the chat that this document loaded has the reply.
    pub saved: Option<Saved>,
    /// The document was loaded after the reply had settled. Otherwise `saved` may be out of date.
    pub fresh: bool,
    /// The prompt was sent from this document, which so had no reply to load.
    pub sent_here: bool,
}

impl Check {
    pub fn of(Grounds { reply, saved, fresh, sent_here }: Grounds<'_>) -> Self {
        match saved {
            Some(Saved::Finished) if fresh => Self::Passed,
            Some(Saved::Unfinished) if fresh => Self::Unfinished,
            Some(Saved::Failed(problem)) if fresh => Self::Failed(problem),
            _ if fresh => Self::Silent,
            Some(Saved::Failed(_)) => Self::Due,
            Some(Saved::Unfinished | Saved::Unclear) if reply.may_be_stopped => Self::Due,
            None if reply.may_be_stopped && sent_here => Self::Due,
            _ => Self::Silent,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Code;

    #[test]
    fn a_saved_chat_speaks_only_if_it_was_loaded_after_the_answer_settled() {
        let problem = Problem::new(Code::Stopped, "test");
        let stopped = || Some(Saved::Failed(problem.clone()));
        let cases = [
            ("where it was sent", "blind sent", None, Check::Due),
            ("where it was sent, under a telling mark", "sent", None, Check::Silent),
            ("a page whose loading cannot be overheard", "blind", None, Check::Silent),
            ("the same after the reload", "blind fresh", None, Check::Silent),
            ("reopened after the end", "blind", Some(Saved::Finished), Check::Silent),
            ("reopened midway", "blind", Some(Saved::Unfinished), Check::Due),
            ("reopened midway, under a telling mark", "", Some(Saved::Unfinished), Check::Silent),
            ("stopped, and perhaps continued since", "", stopped(), Check::Due),
            ("reopened before the reply was saved", "blind", Some(Saved::Unclear), Check::Due),
            ("in a form that is not understood", "blind fresh", Some(Saved::Unclear), Check::Silent),
            ("finished", "blind fresh", Some(Saved::Finished), Check::Passed),
            ("unfinished", "blind fresh", Some(Saved::Unfinished), Check::Unfinished),
            ("stopped", "blind fresh", stopped(), Check::Failed(problem.clone())),
        ];
        for (name, facts, saved, expected) in cases {
            let reply = &Reply { may_be_stopped: facts.contains("blind"), ..Reply::default() };
            let grounds = Grounds { reply, saved, fresh: facts.contains("fresh"), sent_here: facts.contains("sent") };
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
