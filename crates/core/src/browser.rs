//! What the engine needs from a browser. Every call has a deadline of its own.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Code, Problem};

/// The attribute by which a snapshot names an element that can be acted on.
pub const HANDLE_ATTRIBUTE: &str = "data-lw-ref";

/// Names a row's very node, on a site that gives its messages no ids.
pub const NODE_ATTRIBUTE: &str = "data-lw-node";

/// How many prompts the page holds before the one in this row.
pub const PLACE_ATTRIBUTE: &str = "data-lw-place";

/// An element of a snapshot. It goes stale with its document.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Handle(pub String);

#[derive(Debug, thiserror::Error)]
pub enum BrowserError {
    #[error("the tab was closed, crashed or stopped responding")]
    TabGone,
    /// The driver or the browser went away; attaching again may work.
    #[error("the connection to the browser broke: {0}")]
    Disconnected(String),
    /// This call failed, as it does during a navigation; the next may work.
    #[error("the page could not be read: {0}")]
    Interrupted(String),
    #[error(transparent)]
    Failed(#[from] Problem),
}

impl From<BrowserError> for Problem {
    fn from(error: BrowserError) -> Self {
        match error {
            BrowserError::Failed(problem) => problem,
            other => Problem::new(Code::BrowserUnreachable, other.to_string()),
        }
    }
}

pub type Result<T> = std::result::Result<T, BrowserError>;

/// Which parts of a page a snapshot copies.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Probe {
    /// Parts outside the transcript.
    pub parts: Vec<Part>,
    /// The transcript's rows.
    pub rows: String,
    /// A prompt, which is a row or is in one.
    pub prompt: String,
    /// Subtrees that are never copied, such as cached pages.
    pub ignore: Option<String>,
    /// The attributes that carry a row's ids. With none, each prompt's row gets [`NODE_ATTRIBUTE`] and
    /// [`PLACE_ATTRIBUTE`].
    pub id_attributes: Vec<String>,
    /// The copy starts at the row with the first of these ids that is found; failing that it holds the last few rows.
    pub focus: Vec<String>,
    pub virtual_code: Option<VirtualCode>,
}

impl Probe {
    /// The same, but for the whole page.
    #[must_use]
    pub fn whole_page(self) -> Self {
        Self { parts: vec![Part { css: "html".into(), words: Vec::new(), bare: false, rowless: false }], ..self }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Part {
    pub css: String,
    /// If not empty, only elements whose text or label holds one of these lower-case phrases.
    pub words: Vec<String>,
    /// Copy the first match's tag and attributes only.
    pub bare: bool,
    /// Copy it only from a page with no transcript.
    pub rowless: bool,
}

/// The selectors of a code block that mounts only the lines in view.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct VirtualCode {
    pub content: String,
    pub line: String,
    pub gap: String,
}

/// How long a look waits for something to happen before it copies the page.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pace {
    /// A change to the page ends the wait no sooner than this. The end of a stream ends it at once.
    pub at_least: Duration,
    pub at_most: Duration,
}

impl Pace {
    pub const NOW: Self = Self::millis(0, 0);
    /// For steps that expect the page to react in a moment.
    pub const BRISK: Self = Self::millis(15, 100);

    pub const fn millis(at_least: u64, at_most: u64) -> Self {
        Self { at_least: Duration::from_millis(at_least), at_most: Duration::from_millis(at_most) }
    }
}

#[derive(Clone, Debug)]
pub struct Snapshot {
    pub url: String,
    /// Changes with every page load.
    pub document: String,
    /// The copied parts. The same allocation as last time if nothing changed.
    pub html: Arc<str>,
    /// The document has loaded.
    pub loaded: bool,
    /// None of the page's own requests is under way, streams aside.
    pub idle: bool,
    /// One of its requests to the site has failed.
    pub faulted: bool,
    /// A request that carries a file is under way.
    pub uploading: bool,
    pub online: bool,
    /// The browser is showing its own error page.
    pub unreachable: bool,
    /// The streams have been listened to since the document began to load.
    pub heard_all: bool,
    /// What the tapped streams did since the last look at this document.
    pub traffic: Vec<Traffic>,
}

/// The requests and sockets to listen to, as regular expressions over their URLs.
pub type Taps = [String];

/// One thing that happened on a tapped request or socket. It can hold secrets, so it is never stored.
#[derive(Clone, PartialEq, Eq, Deserialize)]
pub struct Traffic {
    /// Its place among all of the document's traffic, from 1. Old entries can be dropped.
    pub serial: u64,
    /// Which request or socket.
    pub channel: u64,
    #[serde(flatten)]
    pub flow: Flow,
}

impl std::fmt::Debug for Traffic {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Traffic({})", self.serial)
    }
}

#[derive(Clone, PartialEq, Eq, Deserialize)]
#[serde(tag = "kind", content = "value", rename_all = "lowercase")]
pub enum Flow {
    /// A request began, to this path.
    Request(String),
    /// A request or a socket at an address that is not tapped has carried the prompt to this path.
    Prompt(String),
    /// A response from this path is not tapped, but it streams, or it names the chat.
    Unlisted(String),
    Status(u16),
    /// A piece of a response's body.
    Data(String),
    /// The response ended cleanly.
    End,
    /// The response was cut, or the page abandoned it.
    Cut,
    /// A socket frame from the site.
    In(String),
    /// A socket frame from the page.
    Out(String),
    /// A socket closed.
    Closed,
    /// Someone else pressed a button outside the transcript. This is a snapshot of it and of the last rows.
    Press(String),
    /// Someone followed a link, or went back or forward.
    Left,
    /// The document is a reload of the one before it.
    Reloaded,
}

/// A way to put text into an editor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Entry {
    /// Paste events that carry HTML, in pieces too small to become an attachment.
    Paste,
    /// The Quill instance on the element.
    Quill,
    /// The Tiptap instance on the element.
    Tiptap,
    /// One paragraph node for each line.
    Nodes,
    /// The browser's own text insertion, which is slow on many lines.
    InsertText,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    /// With the focus in the wrong place it would send, so it is pressed only on a target that has taken the focus.
    Enter,
    Escape,
    Left,
    Right,
}

/// What makes a page act, and must not happen twice.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trigger {
    Button(Handle),
    /// The Enter key, in this editor.
    Enter(Handle),
    /// A message to the page's window, which carries the prompt itself.
    Message(serde_json::Map<String, serde_json::Value>),
}

impl Trigger {
    /// The value in a message that stands for the prompt.
    pub const PROMPT: &str = "$prompt";

    pub(crate) fn carrying(&self, prompt: &str) -> Self {
        let mut filled = self.clone();
        if let Self::Message(fields) = &mut filled {
            fields.values_mut().filter(|value| **value == Self::PROMPT).for_each(|value| *value = prompt.into());
        }
        filled
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Click {
    Landed,
    /// The element provably got no click: it was gone or covered, or the page had changed.
    Missed,
}

#[async_trait]
pub trait Tab: Send + Sync {
    fn id(&self) -> &str;

    async fn look(&mut self, probe: &Probe, pace: Pace) -> Result<Snapshot>;

    /// Starts loading `url`, also if the tab is already there.
    async fn go(&mut self, url: &str) -> Result<()>;

    /// Empties the editor.
    async fn clear(&mut self, editor: &Handle) -> Result<()>;

    /// Adds text to the editor. `false` means that this editor has no such way; `true` proves nothing.
    async fn enter(&mut self, editor: &Handle, text: &str, how: Entry) -> Result<bool>;

    /// Clicks with real pointer input.
    async fn click(&mut self, target: &Handle) -> Result<Click>;

    async fn hover(&mut self, target: &Handle) -> Result<()>;

    /// Presses a key, after giving `target` the focus if there is one.
    async fn press(&mut self, key: Key, target: Option<&Handle>) -> Result<()>;

    /// Gives files to a file input, or to the file chooser that a click on `target` would open.
    async fn upload(&mut self, target: &Handle, paths: &[&str]) -> Result<()>;

    /// Acts only if the page is still as the last look saw it, and has the page remember that under `token`. Every
    /// trigger counts as a click.
    async fn trigger_once(&mut self, trigger: &Trigger, token: &str) -> Result<Click>;

    /// Whether the click under `token` landed in this document. If it has not, it never will.
    async fn settle_click(&mut self, token: &str) -> Result<Click>;

    /// Whether the button went down for the click under `token`, and never came up. That counts as landed.
    async fn is_half_click(&mut self, _token: &str) -> Result<bool> {
        Ok(false)
    }

    /// Where the page's links lead, in its order, leaving out those in the probe's rows.
    async fn links(&mut self, probe: &Probe) -> Result<Vec<String>>;

    /// Presses a Copy button and returns what it would have put on the clipboard, which stays as it is.
    async fn copy(&mut self, button: &Handle) -> Result<Option<String>>;

    /// The HTML of the innermost frame in this one. `None` if the frame has gone.
    async fn read_frame(&mut self, frame: &Handle) -> Result<Option<String>>;

    /// Clicks an element of what `read_frame` returned.
    async fn click_in_frame(&mut self, frame: &Handle, target: &Handle) -> Result<Click>;

    /// Has the browser's downloads go to this folder, and keeps other processes from changing that, until `None`.
    async fn download_into(&mut self, folder: Option<&Path>) -> Result<()>;

    /// Fetches an address with the page's own session.
    async fn fetch(&mut self, url: &str, into: &Path) -> Result<()>;

    /// Scrolls the transcript in search of the probe's focus, a little further with each `attempt`.
    async fn seek(&mut self, probe: &Probe, attempt: u32) -> Result<()>;

    /// Scrolls through a virtualised code block in the probe's focus, so that later snapshots hold all of it.
    async fn unfold(&mut self, probe: &Probe) -> Result<()>;

    /// Lets go of the tab and leaves it open.
    async fn detach(self: Box<Self>);
}

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct BrowserStatus {
    pub running: bool,
    /// Whether lastword starts and stops this browser itself.
    pub managed: bool,
    pub address: Option<String>,
    pub version: Option<String>,
    pub profile: Option<String>,
    pub tabs: usize,
}

/// Resolves when the person says that they have finished.
pub type Finished<'a> = std::pin::Pin<Box<dyn Future<Output = ()> + Send + 'a>>;

#[async_trait]
pub trait Browser: Send + Sync {
    /// Opens an empty tab, starting the browser if that is lastword's to do. It does not wait for a remote end
    /// that is full, but fails with [`Code::BrowserFull`].
    async fn open(&self, taps: &Taps) -> Result<Box<dyn Tab>>;

    async fn attach(&self, tab: &str, taps: &Taps) -> Result<Box<dyn Tab>>;

    /// Where a tab is, if it is still there.
    async fn address_of(&self, tab: &str) -> Option<String>;

    /// Closes a tab if it is still there.
    async fn close(&self, tab: &str);

    /// Notes that a tab holds the only copy of its chat, so that it is never closed for not responding.
    fn spare(&self, _tab: &str) {}

    /// Whether the tab takes up a place on another machine, where nobody is looking. Such a tab is never left open
    /// for a person or for a later turn.
    fn is_remote(&self, _tab: &str) -> bool {
        false
    }

    /// Refuses a file that could not reach a new tab, without touching the browser.
    fn check_upload(&self, _name: &str, _bytes: u64) -> std::result::Result<(), Problem> {
        Ok(())
    }

    async fn status(&self) -> BrowserStatus;

    /// Ends the browser that lastword started, or its sessions on a remote end. Says whether one was running.
    async fn stop(&self) -> Result<bool>;

    /// Shows `url` to the person with no automation attached, until they close the window or `finished` resolves.
    async fn hand_over(&self, url: &str, finished: Finished<'_>) -> Result<()>;
}
