//! The rules for answers that are not plain replies: research reports, documents and generated files.

use lastword_markdown::dom::{Css, Signal};
use lastword_ports::rules::{Named, Pattern};
use schemars::JsonSchema;
use serde::Deserialize;

/// Patterns see text in lower case, with whitespace folded and plain apostrophes.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct ResearchRules {
    /// No report is shorter than this.
    pub least_chars: usize,
    /// How a tool call's wrapper begins.
    pub wrappers: Vec<String>,
    /// A first line that says that work is going on.
    pub status_lines: Named<Pattern>,
    /// A short reply that only says that the research has begun.
    pub carrier: Option<Pattern>,
    /// A short reply that asks something, even with no question mark.
    pub question: Pattern,
    pub frame: Option<FrameRules>,
    pub panel: Option<PanelRules>,
}

/// A report in a frame of the turn.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct FrameRules {
    pub css: Css,
    /// These are looked for in the frame.
    pub start: Named<Signal>,
    pub running: Named<Signal>,
    /// The site's completion mark, at the top of the frame.
    pub completed: Pattern,
    /// The lines between that mark and the report.
    pub counters: Pattern,
}

/// A plan in a turn, and a document in a side panel that a turn's chip points at.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct PanelRules {
    pub plan: Css,
    /// The plan's button.
    pub start: Css,
    pub chip: Css,
    /// These four are in the chip.
    pub chip_title: Css,
    pub running: Css,
    pub completed: Css,
    /// Its document is the one that the panel shows.
    pub selected: Css,
    pub css: Css,
    /// These are in the panel.
    pub title: Css,
    pub report: Css,
    /// The report's completion mark.
    pub end: Css,
    pub canvas: Css,
    pub busy: Css,
    /// What the research is doing. The last one counts.
    pub step: Css,
}

/// Parts of an answer that a reply shows only as cards. A click on one shows its document in a side panel.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct DocumentRules {
    pub card: Css,
    /// These two are in the card.
    pub title: Css,
    #[serde(default)]
    pub download: Css,
    pub panel: Css,
    /// The document, which is the panel or is in it.
    pub content: Css,
    /// What a reply shows of a research, whose report will be a card.
    #[serde(default)]
    pub research: Named<Signal>,
    /// The research's completion mark.
    #[serde(default)]
    pub researched: Named<Signal>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct GeneratedRules {
    /// A picture that the model made, as opposed to one that it found.
    pub images: Css,
    /// The button beside a picture that downloads it at full size.
    pub full_size: Option<Css>,
    /// A control or a link that gives a file. Matches inside a match do not count.
    pub files: Option<Css>,
    /// The attributes, on it or in it, that hold the file's name.
    #[serde(default)]
    pub name_attributes: Vec<String>,
    /// The download button of a preview that such a control may open instead.
    #[serde(default)]
    pub preview_download: Named<Signal>,
}
