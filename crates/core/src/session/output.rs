//! A file that a turn's answer is to be written to, by whichever command gets the answer.

use crate::warning::Warning;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Output {
    pub path: PathBuf,
    pub form: Form,
    /// Set if the file holds the answers of a whole panel.
    pub panel: Option<PanelPlace>,
    /// The hash of what may be replaced: what the file held when it was named, or what lastword has written since.
    pub replaces: Option<String>,
    pub state: OutputState,
}

/// What a file for a result holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Form {
    Markdown,
    /// The HTML report, which shows the prompt without its packed context.
    Report {
        prompt: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PanelPlace {
    pub id: String,
    pub place: usize,
    pub label: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum OutputState {
    Due,
    /// The last try failed for this reason, and the next poll tries again.
    Failed(String),
    Written,
    /// Something else has been put in the file since it was named, and stays.
    Taken,
}

impl Output {
    pub fn is_due(&self) -> bool {
        matches!(self.state, OutputState::Due | OutputState::Failed(_))
    }

    pub fn written_path(&self) -> Option<String> {
        (self.state == OutputState::Written).then(|| self.path.display().to_string())
    }

    pub fn warning(&self) -> Option<Warning> {
        match &self.state {
            OutputState::Due | OutputState::Written => None,
            OutputState::Failed(why) => Some(Warning::OutputNotWritten(format!("{why}; the next poll tries again"))),
            OutputState::Taken => Some(Warning::OutputNotWritten(format!(
                "{} has changed since it was named, and was left as it is",
                self.path.display()
            ))),
        }
    }
}
