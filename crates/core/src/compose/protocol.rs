//! What a send is told, and what it can ask for.

use std::time::Duration;

use lastword_base::Problem;

use crate::attachment::Attachment;
use crate::browser::{BrowserError, Click, Entry, Handle, Pace, Trigger};
use crate::event::Event;
use crate::model::Selection;
use crate::readiness::Chat;
use crate::reading::PageReading;
use crate::session::{Change, ChatList};
use crate::site::{Feature, Timing};

/// What stays the same throughout a send.
pub struct Setup {
    /// Exactly what goes into the composer.
    pub prompt: String,
    pub features: Vec<Feature>,
    /// Those of the features that are switched on in the page, as opposed to by the address.
    pub switches: Vec<Feature>,
    pub uploads: Vec<Attachment>,
    pub upload_timeout: Option<Duration>,
    /// The request names a model or an effort.
    pub chooses_model: bool,
    /// The model that was asked for, in words.
    pub requested: Option<String>,
    pub timeout: Option<Duration>,
    pub timing: Timing,
    /// No other send has it. The tokens that name clicks are made from it.
    pub nonce: String,
}

/// Each action but the last is answered with one input.
#[derive(Debug)]
pub enum Action {
    /// Take the session's own tab if it still shows the chat, and otherwise a new one.
    Open,
    Read(Pace),
    /// Close a notice that the rules know to be harmless.
    Dismiss(Handle),
    TurnOn(Feature),
    TurnOff(Feature),
    /// Hand the files to the page.
    Attach,
    /// Save a draft that lastword did not write.
    KeepDraft(String),
    Clear(Handle),
    /// Put the prompt into this editor.
    Enter(Handle, Entry),
    /// Bring the picker, whose button reads so, to the turn's model, and keep other commands from moving it.
    SelectModel(Option<String>),
    /// Claim this moment for a click, unless the site's last send was too recent.
    ClaimGap,
    /// List the chats that the page links to.
    ListChats,
    Store(Box<Change>),
    /// Send, but only if the page is as the last look saw it. The page remembers the click under the token.
    Send {
        trigger: Trigger,
        token: String,
    },
    Sleep(Duration),
    Emit(Event),
    Finish(Ending),
}

#[derive(Debug)]
pub enum Input {
    Done,
    Opened(Chat),
    /// `keeps_model` says that the session or batch has a model that must not change.
    Page {
        reading: Box<PageReading>,
        keeps_model: bool,
    },
    /// Whether the editor has that way of entry.
    Entered(bool),
    Model(Selection),
    TooSoon,
    Chats(ChatList),
    Clicked(Click),
    Error(BrowserError),
}

#[derive(Debug)]
pub enum Ending {
    /// If the click is not known to have landed, only the page can say what became of it, and the wait asks it.
    Clicked { landed: bool },
    /// Nothing was sent. The sites keep drafts, so an editor that holds the prompt is to be cleared.
    Unsent { problem: Problem, editor: Option<Handle> },
}

impl Action {
    /// What a trace says of it.
    pub(super) fn describe(&self) -> Option<String> {
        Some(match self {
            Self::Open => "opened the page".into(),
            Self::Dismiss(_) => "closed a notice".into(),
            Self::TurnOn(feature) => format!("switched {feature} on"),
            Self::TurnOff(feature) => format!("switched {feature} off"),
            Self::Attach => "attached the files".into(),
            Self::KeepDraft(_) => "saved a draft that was in the composer".into(),
            Self::Enter(..) => "entered the prompt".into(),
            Self::SelectModel(_) => "checked the model in the picker".into(),
            Self::Send { .. } => "clicked Send".into(),
            Self::Finish(Ending::Clicked { landed: false }) => "lost touch with the page during the click".into(),
            Self::Finish(Ending::Unsent { problem, .. }) => {
                format!("sent nothing, and ended with {}", problem.code.as_str())
            }
            _ => return None,
        })
    }
}
