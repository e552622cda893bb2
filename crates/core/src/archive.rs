//! Decides whether a chat is archived once its answer is saved.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ArchiveMode {
    /// Only a one-shot chat outside a project.
    Auto,
    Always,
    #[default]
    Never,
}

impl std::str::FromStr for ArchiveMode {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim().to_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "always" => Ok(Self::Always),
            "never" => Ok(Self::Never),
            _ => Err(format!("the archive mode is auto, always or never, not {text:?}")),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Archive {
    pub should_archive: bool,
    pub reason: String,
    /// The site confirmed it.
    pub archived: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Facts {
    pub mode: ArchiveMode,
    pub has_url: bool,
    pub temporary: bool,
    /// The answer and all its files are on disk.
    pub saved: bool,
    /// The answer does not fit its schema, and a repair may follow in this chat.
    pub awaits_repair: bool,
    pub multi_turn: bool,
    pub research: bool,
    pub in_project: bool,
    pub complete: bool,
}

/// The first row that holds decides.
pub fn decide(facts: Facts) -> Archive {
    let rows = [
        (facts.mode == ArchiveMode::Never, false, "archive-disabled"),
        // A temporary chat has no address to keep, but that is not why it stays.
        (!facts.has_url && !facts.temporary, false, "no-conversation-url"),
        (facts.temporary, false, "temporary-chat"),
        (!facts.saved, false, "artifact-save-failed"),
        (facts.awaits_repair, false, "session-not-completed"),
        (facts.mode == ArchiveMode::Always, true, "archive-forced"),
        (facts.multi_turn, false, "multi-turn-session"),
        (facts.research, false, "deep-research-session"),
        (facts.in_project, false, "project-chat"),
        (!facts.complete, false, "session-not-completed"),
    ];
    let (_, should_archive, reason) =
        rows.into_iter().find(|row| row.0).unwrap_or((true, true, "auto-archive-one-shot"));
    Archive { should_archive, reason: reason.to_owned(), archived: false }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a1_a2_the_first_reason_that_holds_decides() {
        // Everything speaks against archiving at first, and each step lifts the objection before it.
        let mut facts =
            Facts { awaits_repair: true, multi_turn: true, research: true, in_project: true, ..Facts::default() };
        type Step = (fn(&mut Facts), bool, &'static str);
        let steps: [Step; 11] = [
            (|_| {}, false, "archive-disabled"),
            (|facts| facts.mode = ArchiveMode::Always, false, "no-conversation-url"),
            (|facts| (facts.has_url, facts.temporary) = (true, true), false, "temporary-chat"),
            (|facts| facts.temporary = false, false, "artifact-save-failed"),
            (|facts| facts.saved = true, false, "session-not-completed"),
            (|facts| facts.awaits_repair = false, true, "archive-forced"),
            (|facts| facts.mode = ArchiveMode::Auto, false, "multi-turn-session"),
            (|facts| facts.multi_turn = false, false, "deep-research-session"),
            (|facts| facts.research = false, false, "project-chat"),
            (|facts| facts.in_project = false, false, "session-not-completed"),
            (|facts| facts.complete = true, true, "auto-archive-one-shot"),
        ];
        for (change, should_archive, reason) in steps {
            change(&mut facts);
            assert_eq!(decide(facts), Archive { should_archive, reason: reason.into(), archived: false });
        }
    }
}
