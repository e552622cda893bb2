//! What a provider reads from a page, in terms that hold for every site.

use lastword_base::Problem;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::browser::{Entry, Handle, Trigger};
use crate::generated::Offered;
use crate::site::Feature;
use crate::warning::Warning;

/// One reading of a page.
#[derive(Clone, Debug, Default)]
pub struct PageView {
    /// `None` when no known layout matches: neither idle nor signed out.
    pub layout: Option<String>,
    /// The app says that it is still starting.
    pub booting: bool,
    /// Page-wide trouble, the most telling first.
    pub obstacles: Vec<Obstacle>,
    /// What closes a notice that the rules know to be harmless.
    pub dismiss: Option<Handle>,
    pub account: Assurance,
    /// Whether the composer is known to be in the ordinary chat mode.
    pub mode: Assurance,
    pub composer: Option<Composer>,
    /// Page-wide in-flight signals, by rule name.
    pub in_flight: Vec<String>,
    /// The exchanges that are on the page, oldest first.
    pub exchanges: Vec<Exchange>,
    /// The rules that found nothing, by their paths, and whose parts were found by their behaviour.
    pub by_behaviour: Vec<&'static str>,
}

/// How far the page vouches for something whose contrary can mount late.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Assurance {
    #[default]
    Shown,
    /// No sign either way, so late signs must be waited for.
    Unshown,
    /// No sign where there usually is one, so that wait is a long one.
    Doubted,
    /// No sign, and nothing may be sent without one.
    Required,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Obstacle {
    pub problem: Problem,
    pub reach: Reach,
}

/// What an obstacle stands in the way of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Reach {
    /// Sending and completing.
    #[default]
    All,
    /// The same, unless the answer is visibly going on or its stream has ended well. Toasts can be about anything.
    Unvouched,
    /// Sending. It also explains a turn that is missing or at a standstill, but never costs a finished answer.
    Idle,
    /// Sending only.
    Send,
    /// Nothing by itself. It explains a page whose app never appears.
    Blank,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Composer {
    pub editor: Handle,
    /// The ways to put text into this editor, best first.
    pub entry: Vec<Entry>,
    pub text: String,
    /// What sends, if it is there and enabled.
    pub send: Option<Trigger>,
    pub stop: Option<Handle>,
    pub attachments: Vec<Chip>,
    /// A notice that an upload has failed.
    pub upload_error: Option<String>,
    /// What the picker's button reads.
    pub model: Option<String>,
    /// What is switched on.
    pub features: Vec<Feature>,
}

/// A file in the composer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chip {
    /// Its texts and labels, any of which may hold the file's name.
    pub labels: Vec<String>,
    pub state: ChipState,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChipState {
    Uploading,
    Failed,
    /// Neither mark shows.
    Still,
}

/// A prompt and what answers it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Exchange {
    /// The site's id for the prompt. A site may give none at first, or a provisional one.
    pub id: Option<String>,
    /// Set on a site that has no ids, where `id` names the prompt's node: how many prompts come before this one.
    pub place: Option<usize>,
    /// The prompt as its bubble shows it; `None` while the bubble is unmounted.
    pub prompt: Option<String>,
    /// The texts and labels around the bubble, where attached files are named.
    pub beside_prompt: Vec<String>,
    /// How many pictures the prompt shows.
    pub pictures: usize,
    /// The page holds only a spacer where the reply belongs.
    pub unmounted: bool,
    pub reply: Reply,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reply {
    pub answer: Answer,
    /// The done marks in this turn, by rule name.
    pub done_marks: Vec<String>,
    /// A stopped answer would have the same done marks, and the site's saved chat could tell.
    pub may_be_stopped: bool,
    /// The in-flight signals in this turn, by rule name. A placeholder that means "still working" is one.
    pub in_flight: Vec<String>,
    pub problem: Option<Problem>,
    /// The page says that it has lost touch with the answer.
    pub out_of_touch: bool,
    /// The text is a status word, so it is an answer only if the stream says the same.
    pub placeholder: bool,
    /// The answer is an image that has not loaded yet.
    pub loading: bool,
    /// A code block is only partly in the page and has not been scrolled yet.
    pub folded: bool,
    /// It was found by its behaviour, and its text is not what an exchange that ended cleanly has carried.
    pub uncarried: bool,
    /// The reply's own Copy button.
    pub copy: Option<Handle>,
    pub research: Research,
    /// What the research is doing now.
    pub step: Option<String>,
    /// The frame that holds, or will hold, the real answer.
    pub frame: Option<Handle>,
    /// The real answer is a document in a side panel.
    pub panel: Option<Panel>,
    pub documents: Documents,
    pub artifacts: Vec<Artifact>,
}

/// The parts of an answer that the reply shows only as cards. A side panel shows one at a time, and does not say which.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Documents {
    /// Those whose documents are not in the answer yet.
    pub cards: Vec<Card>,
    /// What the panel shows now.
    pub shown: Option<Answer>,
    /// The reply's own text, once documents have been added to it. A stream carries no more than that.
    pub chat: Option<Answer>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Card {
    pub title: String,
    /// What opens its document.
    pub open: Handle,
    /// The document is among the reply's files too.
    pub downloads: bool,
}

/// How far a reply shows research to have got.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Research<Control = Handle> {
    /// An ordinary reply.
    #[default]
    Absent,
    /// A reply that reads like a question back.
    Question,
    /// A reply that reads like a carrier, a status line or a tool's wrapper.
    Hinted,
    /// There is a place for a report, and no finished report in it.
    Announced,
    Planned {
        /// `None` once it has been pressed.
        start: Option<Control>,
    },
    Running,
    /// The answer is a report under the site's own completion mark.
    Reported,
}

impl Research {
    /// The page itself shows research, as opposed to a text that only sounds like it.
    pub fn is_shown(&self) -> bool {
        !matches!(self, Self::Absent | Self::Question | Self::Hinted)
    }

    pub(crate) fn without_handles(&self) -> Research<bool> {
        match self {
            Self::Absent => Research::Absent,
            Self::Question => Research::Question,
            Self::Hinted => Research::Hinted,
            Self::Announced => Research::Announced,
            Self::Planned { start } => Research::Planned { start: start.as_ref().map(|_| true) },
            Self::Running => Research::Running,
            Self::Reported => Research::Reported,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Panel {
    /// What opens it.
    pub chip: Handle,
    /// It shows a document with the chip's title, which is then part of the answer.
    pub open: bool,
    /// The page also marks this chip as the open one.
    pub certain: bool,
}

/// A generated image or file, and the way to it: an address, or a control that downloads it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Artifact {
    pub offered: Offered,
    pub url: Option<String>,
    pub control: Option<Handle>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Answer {
    pub markdown: String,
    pub sources: Vec<Source>,
    /// What the page shows but the Markdown cannot hold.
    pub warnings: Vec<Warning>,
    pub files: Vec<Offered>,
}

/// A page that an answer cites.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Source {
    pub title: String,
    pub url: String,
}
