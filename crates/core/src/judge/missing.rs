//! What stands between a look and a proof.

use std::time::Duration;

use lastword_base::Problem;

use crate::site::Unfinished;

/// The evidence that is missing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MissingEvidence {
    /// The read failed, or the page has not loaded.
    Reading,
    Layout,
    Turn,
    /// The page shows these in-flight signals.
    InFlight(String),
    StreamOpen,
    StreamUnfinished(Unfinished),
    /// Only the stream's true end can prove an answer on this site, and none was heard.
    StreamEnd,
    /// The stream delivered more than the page shows.
    PageBehind,
    /// The page has lost its connection, which says nothing about the answer.
    Connection(Problem),
    DoneMark,
    Answer,
    /// The answer was found by its behaviour, and the traffic does not bear it out.
    Carried,
    /// Part of a code block is not in the page.
    Folded,
    /// A research plan waits to be started.
    Plan,
    /// Research is announced, and there is no report under the site's completion mark.
    Report,
    /// The answer is in a side panel that is shut.
    Panel,
    /// The answer has settled, and the saved chat is yet to be heard.
    Check,
    SavedUnfinished,
    /// No true end was read, and the saved chat cannot be had, or cannot tell.
    Unconfirmed,
    /// A failure is showing, but not yet for long enough.
    Confirming,
    /// Everything holds, and must go on holding for this long.
    Settling(Duration),
}

impl MissingEvidence {
    /// Whether the answer is visibly going on.
    pub fn is_streaming(&self) -> bool {
        matches!(self, Self::InFlight(_) | Self::Plan | Self::StreamOpen | Self::StreamUnfinished(Unfinished::Handoff))
    }
}

/// A clause that can follow "because". It holds no words of the chat or of the site.
impl std::fmt::Display for MissingEvidence {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::InFlight(signs) => {
                return write!(f, "the page shows that the answer is still being written ({signs})");
            }
            Self::Reading => "the page could not be read, or has not loaded",
            Self::Layout => "the page matches no known layout",
            Self::Turn => "our turn is not on the page",
            Self::StreamOpen => "the answer's stream is still open",
            Self::StreamUnfinished(Unfinished::Handoff) => {
                "the answer went on somewhere else, and the page shows no more yet"
            }
            Self::StreamUnfinished(_) => {
                "the answer's stream stopped short, and the page shows no more than it had delivered"
            }
            Self::StreamEnd => {
                "its stream was not heard to end, and on this site a broken answer looks like a whole one"
            }
            Self::PageBehind => "the page shows less than the answer's stream delivered",
            Self::Connection(_) => "the page has lost its connection to the site",
            Self::DoneMark => "the turn shows no done mark",
            Self::Answer => "the turn shows no answer",
            Self::Carried => "the site's rules no longer fit its page, and its traffic does not bear the answer out",
            Self::Folded => "part of a code block is not in the page",
            Self::Plan => "a research plan waits to be started",
            Self::Report => "there is no report under the site's completion mark",
            Self::Panel => "the answer is in a side panel that is shut",
            Self::Check => "the saved chat has yet to confirm the answer",
            Self::SavedUnfinished => "the site has saved the answer as unfinished, so someone may have stopped it",
            Self::Unconfirmed => "its stream was not heard to end, and no saved chat confirms that the answer is whole",
            Self::Confirming => "something seems to be wrong, and has not lasted long enough to be believed",
            Self::Settling(_) => "the answer looks finished, and must stay the same a little longer",
        })
    }
}
