//! What the engine needs from a site.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::browser::{self, Probe, Tab, Taps, Traffic};
use crate::outline::{Checkup, Extent, Item};
use crate::page::{Artifact, PageView, Reply};
use crate::{Pacing, Problem};

/// The sites that an engine can drive.
pub trait Sites: Send + Sync {
    /// Their names; the first is the default.
    fn vendors(&self) -> Vec<String>;

    /// Those that `all` stands for.
    fn meant_by_all(&self) -> Vec<String>;

    fn provider(&self, vendor: &str) -> Result<Arc<dyn Provider>, Problem>;

    /// The file in which the user can change a site's rules.
    fn file_to_edit(&self, vendor: &str) -> PathBuf;
}

/// What sets one site apart from another, where the engine has to know.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traits {
    pub evidence: Evidence,
    pub pacing: Pacing,
    /// Set if no chat ever gets an address. So many finished chats keep their tabs, for a follow-up.
    pub open_chats: Option<usize>,
    pub refuses_files: bool,
    /// It removes the white space around a prompt as it sends.
    pub trims_prompts: bool,
    /// Its picker has families of models, each with its own tiers.
    pub has_families: bool,
}

/// What can prove an answer on a site.
#[derive(Clone, Copy, Debug, Default)]
pub struct Evidence {
    /// The page has no done mark, so the stream's true end stands for one.
    pub unmarked: bool,
    /// A broken answer looks like a whole one, so nothing completes without the stream's true end.
    pub stream_required: bool,
    /// The stream's text is the answer as the model wrote it.
    pub stream_verbatim: bool,
    /// The done mark never shows before the end, so it is enough in a chat that cannot be opened afresh.
    pub page_proves: bool,
}

#[async_trait]
pub trait Provider: Send + Sync {
    /// The name that `--vendor` takes.
    fn vendor(&self) -> &str;

    /// Names the rules in force, for the proof.
    fn rules(&self) -> &str;

    fn timing(&self) -> Timing;

    fn traits(&self) -> Traits;

    /// The most UTF-16 units that the site's editor keeps, if it cuts prompts.
    fn prompt_limit(&self) -> Option<usize>;

    /// Where a new chat begins.
    fn start_url(&self) -> String;

    fn locate(&self, url: &str) -> Location;

    /// The address that the chat `id`, begun at `start_url`, will have.
    fn conversation_url(&self, start_url: &str, id: &str) -> Option<String>;

    /// The project, assistant or account that a chat at or from this address belongs to, which is empty for an
    /// ordinary chat. `None` if no chat is there or can begin there.
    fn home_of(&self, url: &str) -> Option<String>;

    /// Whether a prompt that is shown with this id keeps it, however new the prompt is.
    fn is_lasting(&self, id: &str) -> bool;

    /// Whether the address itself asks for a temporary chat.
    fn is_temporary(&self, url: &str) -> bool;

    /// Where a temporary chat begins that would otherwise begin at `url`.
    fn temporary_url(&self, url: &str) -> String;

    /// Refuses what no picker of this site could satisfy.
    fn check_wish(&self, wish: &Wish) -> Result<CheckedWish, Problem>;

    fn check_feature(&self, feature: Feature) -> Result<(), Problem>;

    /// Refuses files, given by name and size, that are past the site's limits.
    fn check_uploads(&self, files: &[(&str, u64)]) -> Result<(), Problem>;

    /// Whether the feature is switched on in the page, as opposed to by the address.
    fn is_switch(&self, feature: Feature) -> bool;

    async fn turn_on(&self, tab: &mut dyn Tab, feature: Feature) -> browser::Result<()>;

    async fn turn_off(&self, tab: &mut dyn Tab, feature: Feature) -> browser::Result<()>;

    /// Sets the picker, reads it back from a freshly opened menu, and returns what it showed.
    async fn choose(&self, tab: &mut dyn Tab, wish: &Wish) -> browser::Result<Selection>;

    /// The same for a selection that the picker has shown before. No other label will do.
    async fn reselect(&self, tab: &mut dyn Tab, selection: &Selection) -> browser::Result<Selection>;

    /// What is selected. The picker is opened only if its button cannot tell.
    async fn selection(&self, tab: &mut dyn Tab) -> browser::Result<Selection>;

    async fn offer(&self, tab: &mut dyn Tab) -> browser::Result<Offer>;

    async fn attach(&self, tab: &mut dyn Tab, paths: &[&str]) -> browser::Result<()>;

    /// Brings a generated image or file into the empty `folder`.
    async fn fetch(&self, tab: &mut dyn Tab, artifact: &Artifact, folder: &Path) -> browser::Result<PathBuf>;

    /// Archives the chat that the tab shows, and sees the site confirm it.
    async fn archive(&self, tab: &mut dyn Tab) -> browser::Result<()>;

    /// What to copy from the page, beginning at the prompt with one of the ids in `focus`.
    fn probe(&self, focus: &[String]) -> Probe;

    fn taps(&self) -> &Taps;

    fn read(&self, html: &str, url: &str) -> Result<PageView, Problem>;

    /// Adds to a reply what the HTML of its frame holds.
    fn read_frame(&self, html: &str, reply: &mut Reply);

    /// The site's own Markdown without the markers that only its page can resolve.
    fn without_markers(&self, markdown: &str) -> String;

    /// A whole page without account details, chat history or tokens, and with `redact` without the chat's words.
    fn sanitise(&self, html: &str, redact: bool) -> Result<String, Problem>;

    /// A whole page's controls, each with the reason, if there is one, not to click it.
    fn outline(&self, html: &str, extent: &Extent) -> Result<Vec<Item>, Problem>;

    /// Whether each of the main rules matches a whole page.
    fn check_rules(&self, html: &str, url: &str) -> Result<Checkup, Problem>;

    /// A reader for one document's traffic, in the chat `conversation` if that is known.
    fn witness(&self, conversation: Option<&str>) -> Box<dyn Witness>;
}

/// A model and an effort, as aliases or as labels of the picker.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wish {
    pub model: Option<String>,
    pub effort: Option<String>,
}

impl Wish {
    pub fn is_empty(&self) -> bool {
        self.model.is_none() && self.effort.is_none()
    }

    pub fn describe(&self) -> Option<String> {
        let parts: Vec<&str> = [&self.model, &self.effort].into_iter().flatten().map(String::as_str).collect();
        (!parts.is_empty()).then(|| parts.join(" "))
    }
}

/// What a picker shows as selected, in its own words.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Selection {
    /// Empty if the menu could not be read.
    #[serde(flatten)]
    pub labels: Wish,
    /// What the picker's button reads, which can leave out the model or the effort.
    pub button: Option<String>,
}

impl Selection {
    pub fn describe(&self) -> Option<String> {
        self.labels.describe().or_else(|| self.button.clone())
    }

    /// Whether `shown` is this selection, as far as both are known.
    pub(crate) fn holds_in(&self, shown: &Self) -> bool {
        let same = |ours: &Option<String>, theirs: &Option<String>| ours.is_none() || ours == theirs;
        if self.labels.is_empty() || shown.labels.is_empty() {
            return same(&self.button, &shown.button) || self.button == shown.describe();
        }
        same(&self.labels.model, &shown.labels.model) && same(&self.labels.effort, &shown.labels.effort)
    }
}

#[derive(Clone, Debug, Default)]
pub struct CheckedWish {
    /// The model can work for over an hour.
    pub slow: bool,
    pub warnings: Vec<String>,
}

/// What a picker offers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Offer {
    pub models: Vec<Choice>,
    pub efforts: Vec<Choice>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Choice {
    pub label: String,
    pub selected: bool,
    /// Neither locked nor capped.
    pub available: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Feature {
    Temporary,
    WebSearch,
    Research,
}

impl std::fmt::Display for Feature {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Temporary => "temporary chat",
            Self::WebSearch => "web search",
            Self::Research => "Deep Research",
        })
    }
}

/// What an address is to a site.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Location {
    /// On the site, with no durable chat: a start page, or an id that will be replaced.
    Site,
    /// A chat that can be reopened at `url`.
    Conversation {
        id: String,
        url: String,
    },
    /// A sign-in page, a human check or the like.
    Obstacle(Problem),
    Foreign,
}

/// Follows the page's own answer stream.
pub trait Witness: Send + Sync {
    fn hear(&mut self, traffic: &Traffic);

    /// The answers that have been heard, oldest first. A connection can carry several chats, and `chat` is ours.
    /// An exchange at an unknown address is told by carrying the answer that is `shown` on the page.
    fn answers(&self, chat: Option<&str>, shown: &str) -> Vec<Heard>;

    /// The id that the stream gave the chat.
    fn conversation(&self) -> Option<&str>;

    /// How the reply to the prompt with this id stood when the page loaded the chat, if that was overheard.
    fn saved(&self, prompt: &str) -> Option<Saved>;
}

/// One answer in a page's traffic. A page can ask for others besides ours, such as a title for the chat.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Heard {
    pub stream: Stream,
    /// Its text so far.
    pub said: String,
}

/// A reply as the site has saved it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Saved {
    Finished,
    /// Its last message ended of itself. Whether the turn did is not understood.
    NotStopped,
    /// Running, or stopped on a site that saves the two alike.
    Unfinished,
    Failed(Problem),
    /// The chat lacks it, or has it in a form that is not understood.
    Unclear,
}

/// What the answer stream has to say. Texts are Markdown, as far as they could be followed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Stream {
    /// Unseen, or closed without having been understood.
    #[default]
    NoWitness,
    /// `events` grows with each event that is understood.
    Open {
        events: u64,
    },
    /// It stopped short of its true end, after `said`.
    Unfinished {
        how: Unfinished,
        said: Option<String>,
    },
    /// It delivered its true end.
    Ended {
        answer: Option<String>,
    },
    Failed(Problem),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unfinished {
    /// The answer goes on somewhere else: on another connection, or as a background job.
    Handoff,
    /// The connection broke, or the page abandoned it.
    Cut,
    /// It closed cleanly, but without the end marker.
    Closed,
}

/// A site's waits, in milliseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Timing {
    /// How long a finished page must stay the same before, and after, its chat is opened afresh to confirm it.
    pub settle_ms: Millis,
    /// The same, when the stream has delivered its true end and the page agrees.
    pub short_settle_ms: Millis,
    /// After a sleep or an outage, how long an open stream may say nothing readable before the page is reloaded.
    pub unreadable_settle_ms: Millis,
    /// How long a page that is known to be out of step may stay the same before it is reloaded.
    pub reload_ms: Millis,
    /// How long nothing may change before a turn is `unproven`, or a running one is reloaded.
    pub stall_ms: Millis,
    /// How long a page may take to offer its composer. One that shows no sign of loading gets a quarter of it.
    pub ready_ms: Millis,
    /// How long a sent prompt may take to appear.
    pub commit_ms: Millis,
    /// How long signs of a guest or of the wrong mode may take to mount after the composer.
    pub late_signs_ms: Millis,
    /// How long the site may take to replace a new message's provisional id.
    pub id_swap_ms: Millis,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Millis(#[schemars(range(min = 1))] pub u32);

impl Millis {
    pub fn get(self) -> Duration {
        Duration::from_millis(self.0.into())
    }
}
