//! What a wait is told, and what it can ask for.

use std::time::Duration;

use lastword_base::Problem;

use crate::browser::{BrowserError, Click, Handle, Pace};
use crate::event::Event;
use crate::ids::TurnId;
use crate::judge::{MissingEvidence, Proven};
use crate::page::Reply;
use crate::reading::PageReading;
use crate::session::{Change, Conversation, Session};
use crate::site::{Evidence, Saved, Stream, Timing};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// The prompt is on the page.
    Sent,
    Answer,
    Stop,
}

/// What stays the same throughout a wait.
pub struct Setup {
    pub id: TurnId,
    pub prompt: String,
    pub goal: Goal,
    /// Counted from the start of the command. With none, the wait lasts until the turn's deadline.
    pub timeout: Option<Duration>,
    /// A tab that has moved elsewhere may be steered back.
    pub navigate: bool,
    /// Look once more after the proof.
    pub recheck: bool,
    pub timing: Timing,
    pub evidence: Evidence,
    /// Names the rules in force, for the proof.
    pub rules: String,
    /// The project or assistant that the chat was begun in.
    pub home: Option<String>,
}

/// Each action but the last is answered with one input. There is none that sends a prompt.
#[derive(Debug)]
pub enum Action {
    /// Read the record. With `check_sender`, first fail the turn if its sender has died before its click.
    Load {
        check_sender: bool,
    },
    Store(Box<Change>),
    /// Look at the session's tab, beginning at the prompt with one of the ids in `focus`.
    Read {
        focus: Vec<String>,
        pace: Pace,
    },
    /// Add to this reply what its frame holds.
    ReadFrame(Box<Reply>),
    /// Open the chat in a new tab, and store that as the session's.
    Reopen(String),
    /// Load the chat's address in the tab.
    Reload(String),
    Click(Control),
    /// Scroll in search of our turn, further with each attempt.
    Scroll(u32),
    /// Scroll through a code block that is only partly in the page.
    Unfold,
    /// Ask the page whether the click under this token landed.
    AskClick(String),
    /// Ask whether the button went down for that click, and never came up.
    AskHalfClick(String),
    Copy(Handle),
    /// Look for the turn in a second tab until `limit`. `lost` is the result if it is not to be found.
    Search {
        lost: Problem,
        limit: Duration,
    },
    Sleep(Duration),
    Emit(Event),
    Finish(Ending),
}

/// All that a wait may press.
#[derive(Debug)]
pub enum Control {
    Stop(Handle),
    StartPlan { start: Handle, frame: Option<Handle> },
    OpenPanel(Handle),
}

#[derive(Debug)]
pub enum Input {
    /// The action has nothing to tell, or failed in a way that the next look meets again.
    Done,
    Record(Box<Session>),
    /// Another process is still sending the turn.
    SenderAtWork(Box<Session>),
    Page(Box<(PageReading, Overheard)>),
    Frame(Box<Reply>),
    /// The browser says that the session has no tab.
    NoTab,
    PageError(BrowserError),
    /// The control that was to be pressed provably got no click.
    Missed,
    /// What became of the click on Send.
    SendClick(Click),
    HalfClick,
    Copied(Option<String>),
    /// The search has found the turn, and the record has its tab.
    Found,
    SearchTimedOut,
    Failed(Problem),
}

/// What a document's traffic has said since our click.
#[derive(Clone, Debug, Default)]
pub struct Overheard {
    pub stream: Stream,
    /// The chat, as the stream named it.
    pub chat: Option<Conversation>,
    /// How the site had saved the replies to these prompts when the page loaded the chat.
    pub saved: Vec<(String, Saved)>,
    /// The prompts whose answers were running when someone else pressed Stop.
    pub stopped: Vec<String>,
    /// The document is the one that was clicked in, or a reload, and nobody has followed a link in it since.
    pub stayed: bool,
    /// Someone else has pressed a button outside the transcript.
    pub pressed: bool,
}

#[derive(Debug)]
pub enum Ending {
    Proven(Box<Proven>),
    /// The store has the ending: another process got there first, or the prompt never went.
    Stored,
    Sent,
    OutOfTime(MissingEvidence),
    Failed(Problem),
}

impl Action {
    /// What a trace says of it.
    pub(super) fn describe(&self) -> Option<&'static str> {
        Some(match self {
            Self::Reopen(_) => "opened the chat in a new tab, since its own was gone",
            Self::Reload(_) => "opened the chat afresh",
            Self::Click(Control::Stop(_)) => "pressed Stop",
            Self::Click(Control::StartPlan { .. }) => "started the research plan",
            Self::Click(Control::OpenPanel(_)) => "opened the side panel",
            Self::Copy(_) => "pressed Copy",
            Self::Search { .. } => "looked for the chat in a second tab",
            Self::Finish(Ending::Stored) => "found that the turn had ended",
            Self::Finish(Ending::Sent) => "left the turn running, with its prompt on the page",
            Self::Finish(Ending::OutOfTime(_)) => "ran out of time, and left the turn running",
            _ => return None,
        })
    }
}
