//! The sites, their layouts, and the shapes of their addresses and ids.

use std::hash::{BuildHasher, RandomState};

use serde::Serialize;

/// A site that the replica imitates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Site {
    ChatGpt,
    Gemini,
    Grok,
    Claude,
}

impl Site {
    pub const ALL: [Self; 4] = [Self::ChatGpt, Self::Gemini, Self::Grok, Self::Claude];

    /// The site's name in lower case, which is also its host under `.localhost`.
    pub fn name(self) -> &'static str {
        match self {
            Self::ChatGpt => "chatgpt",
            Self::Gemini => "gemini",
            Self::Grok => "grok",
            Self::Claude => "claude",
        }
    }

    /// The newest layout that a signed-in user gets.
    pub fn layout(self) -> Layout {
        match self {
            Self::ChatGpt => Layout::ChatGptShell,
            Self::Gemini => Layout::Gemini,
            Self::Grok => Layout::GrokB,
            Self::Claude => Layout::ClaudeB,
        }
    }

    /// The path of a new chat.
    pub(crate) fn start_path(self) -> &'static str {
        match self {
            Self::ChatGpt | Self::Grok => "/",
            Self::Gemini => "/app",
            Self::Claude => "/new",
        }
    }

    pub(crate) fn from_host(host: &str) -> Option<Self> {
        let name = host.split(':').next()?.strip_suffix(".localhost")?.rsplit('.').next()?;
        Self::ALL.into_iter().find(|site| site.name() == name)
    }

    /// A fresh id for a conversation or a message.
    pub(crate) fn new_id(self) -> String {
        let random = || format!("{:016x}", RandomState::new().hash_one(()));
        let (a, b) = (random(), random());
        let uuid = |version| format!("{}-{}-{version}{}-a{}-{}", &a[..8], &a[8..12], &a[13..], &b[..3], &b[4..]);
        match self {
            Self::ChatGpt => uuid(8),
            Self::Grok | Self::Claude => uuid(4),
            Self::Gemini => a,
        }
    }
}

/// One front end of one site.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Layout {
    /// ChatGPT's app shell, whose turns carry their state in an attribute.
    ChatGptShell,
    /// The app shell's first form, in which only the action row marks a finished turn.
    ChatGptShellWithoutState,
    ChatGptClassic,
    /// What a signed-out visitor gets.
    ChatGptGuest,
    Gemini,
    GrokA,
    GrokB,
    /// Its turns have no ids, and its answers come as server-sent events.
    ClaudeA,
    /// Its answers come on the timeline.
    ClaudeB,
    /// The rows and the composer of B, around the messages of A.
    ClaudeMixed,
}

impl Layout {
    pub const CLAUDE: [Self; 3] = [Self::ClaudeA, Self::ClaudeB, Self::ClaudeMixed];

    /// Every layout that a signed-in user can meet on the other sites.
    pub const SIGNED_IN: [Self; 6] = [
        Self::ChatGptShell,
        Self::ChatGptShellWithoutState,
        Self::ChatGptClassic,
        Self::Gemini,
        Self::GrokA,
        Self::GrokB,
    ];

    pub fn site(self) -> Site {
        match self {
            Self::ChatGptShell | Self::ChatGptShellWithoutState | Self::ChatGptClassic | Self::ChatGptGuest => {
                Site::ChatGpt
            }
            Self::Gemini => Site::Gemini,
            Self::GrokA | Self::GrokB => Site::Grok,
            Self::ClaudeA | Self::ClaudeB | Self::ClaudeMixed => Site::Claude,
        }
    }
}
