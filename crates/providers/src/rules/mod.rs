//! A site's rules: everything that lastword knows about its pages, as data.
//!
//! These types are the schema. Lists of rules are maps keyed by a name, so that a
//! user's patch can change, add or remove one of them.

mod controls;
#[cfg(test)]
mod coverage;
mod each;
mod load;
mod research;
mod signal;

use indexmap::IndexMap;
use lastword_core::Code;
use lastword_core::browser::Entry;
use lastword_core::page::Reach;
use lastword_core::provider::Timing;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::dom::Css;
use crate::markdown::Markup;
pub(crate) use controls::{ArchiveRules, EffortRule, ModelRule, PickerRules, SliderRules, Tool, Tools, UploadRules};
pub(crate) use each::each_rule;
pub(crate) use load::{BUILT_IN, Loaded, Source, load};
pub(crate) use research::{FrameRules, GeneratedRules, ResearchRules};
pub(crate) use signal::{Pattern, Signal, Words, normalise, short_text};

/// Rules by name, in the order in which they are tried.
pub(crate) type Named<T> = IndexMap<String, T>;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Rules {
    pub urls: Urls,
    pub timing: Timing,
    /// What each layout is recognised by. The first that matches names the page.
    pub layouts: Named<Css>,
    /// What a saved piece of a page is recognised by.
    pub fragments: Css,
    pub page: PageRules,
    pub composer: ComposerRules,
    pub picker: PickerRules,
    pub tools: Tools,
    pub uploads: UploadRules,
    pub archive: Option<ArchiveRules>,
    pub turns: TurnRules,
    pub research: Option<ResearchRules>,
    pub generated: GeneratedRules,
    pub stream: StreamRules,
    pub markup: Markup,
}

/// Patterns see the path and query of an address on one of the origins, and the whole of any other.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Urls {
    /// Scheme, host and port. New chats begin on the first.
    #[schemars(length(min = 1))]
    pub origins: Vec<String>,
    /// The path of a new chat.
    pub start: String,
    /// A durable chat, with the groups `before` and `id`.
    pub conversation: Pattern,
    /// What stands before a chat's id, by where the chat began.
    pub becomes: Named<Becomes>,
    /// A page on which a chat can begin.
    pub begins: Pattern,
    /// The project, assistant or account that an address is in: its groups, joined.
    pub home: Pattern,
    /// Query parameters that would send a prompt as the page loads.
    pub prefills: Vec<String>,
    /// The query parameter that, set to `true`, begins a chat that is not saved.
    pub temporary: Option<String>,
    pub obstacles: Named<UrlObstacle>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Becomes {
    pub start: Pattern,
    /// `$1` stands for the first group of `start`.
    pub conversation: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct UrlObstacle {
    pub code: Code,
    pub says: String,
    pub pattern: Pattern,
}

/// These are looked for outside the transcript only, since prompts and answers can quote anything.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct PageRules {
    /// Cached pages, which are never read.
    pub ignore: Option<Css>,
    /// The chat history and the account, which a capture leaves out.
    pub private: Css,
    pub clicks: controls::ClickRules,
    #[serde(default)]
    pub booting: Named<Signal>,
    pub account: AccountRules,
    pub mode: Option<ModeRules>,
    pub obstacles: Named<Trouble>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct AccountRules {
    /// Any one shows a signed-in account. With none, lastword waits for late signs of a guest.
    pub signs: Named<Signal>,
    /// With no sign, any one of these makes that wait a long one.
    #[serde(default)]
    pub doubts: Named<Signal>,
    /// Nothing is sent without a sign.
    #[serde(default)]
    pub required: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ModeRules {
    /// Any one shows that a new chat is an ordinary chat. With none, lastword waits for the toggle to mount.
    pub signs: Named<Signal>,
    /// The layouts that can have such a toggle.
    pub layouts: Vec<String>,
}

/// A blocked or failed state.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Trouble {
    pub code: Code,
    /// The message, to which the site's own words are added.
    pub says: String,
    pub when: Signal,
    #[serde(default)]
    pub reach: Reach,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct ComposerRules {
    /// The first rule with exactly one visible match gives the editor.
    pub editors: Named<Css>,
    #[schemars(length(min = 1))]
    pub entry: Vec<Entry>,
    /// The most UTF-16 units that the editor keeps.
    pub limit: Option<usize>,
    /// Things in the editor that are not part of the prompt.
    pub not_text: Option<Css>,
    pub send: Css,
    /// Each is also an in-flight signal.
    pub stop: Named<Signal>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct TurnRules {
    /// The transcript's rows. Matches inside a match do not count.
    pub rows: Css,
    /// A row that holds both a prompt and its reply.
    pub whole: Option<Css>,
    /// A prompt with its own controls.
    pub prompt: Css,
    /// The prompt's text.
    pub bubble: Css,
    /// A reply. A row with neither a prompt nor a reply is a spacer for one that is unmounted.
    pub reply: Css,
    /// Two of these after one prompt are alternatives, not parts of one answer.
    pub one_reply: Option<Css>,
    /// Where a prompt's id is. The first that is there counts.
    pub ids: Named<IdRule>,
    /// The ids that are never provisional. A chat that lacks such an id of ours is not ours, whatever its prompt.
    pub lasting_id: Option<Pattern>,
    /// The elements that make up the answer. Matches inside a match do not count.
    pub body: Css,
    /// The same, for a saved piece that has no rows.
    pub loose_body: Css,
    /// Reasoning and the like: never the answer, and never read as a notice.
    pub asides: Css,
    pub done: Named<Signal>,
    /// The reply's own Copy button.
    pub copy: Named<Signal>,
    pub in_flight: Named<Signal>,
    /// The page has lost touch with a running answer, and a reload may mend that.
    #[serde(default)]
    pub out_of_touch: Named<Signal>,
    /// Tried on each of an answer's body elements: it is a status line, not an answer.
    #[serde(default)]
    pub placeholders: Named<Signal>,
    pub problems: Named<Trouble>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct IdRule {
    pub css: Css,
    pub attribute: String,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct StreamRules {
    /// The addresses of the requests and sockets that carry answers. The browser matches these too.
    pub taps: Vec<Pattern>,
    /// What an error in the stream means.
    pub errors: Named<StreamError>,
    /// Markers in the streamed text that the page does not show.
    pub not_text: Pattern,
    pub saved: Option<SavedRules>,
}

/// With no stream, a stopped answer is told from a finished one by reloading the page and overhearing this request.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct SavedRules {
    /// The path of the request by which the page loads a chat.
    pub request: Pattern,
    /// The done marks that make the reload needless, or useless.
    pub not_with: Vec<String>,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct StreamError {
    pub code: Code,
    pub has: Vec<String>,
}
