//! Models and efforts, as a caller names them and as a site's picker shows them.

use crate::warning::Warning;
use serde::{Deserialize, Serialize};

/// A model and an effort, as aliases or as labels of the picker.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ModelChoice {
    pub model: Option<String>,
    pub effort: Option<String>,
}

impl ModelChoice {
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
    pub labels: ModelChoice,
    /// What the picker's button reads, which can leave out the model or the effort.
    pub button: Option<String>,
}

impl Selection {
    pub fn describe(&self) -> Option<String> {
        self.labels.describe().or_else(|| self.button.clone())
    }

    /// Whether `shown` is this selection, as far as both are known.
    pub fn holds_in(&self, shown: &Self) -> bool {
        let same = |ours: &Option<String>, theirs: &Option<String>| ours.is_none() || ours == theirs;
        if self.labels.is_empty() || shown.labels.is_empty() {
            return same(&self.button, &shown.button) || self.button == shown.describe();
        }
        same(&self.labels.model, &shown.labels.model) && same(&self.labels.effort, &shown.labels.effort)
    }
}

#[derive(Clone, Debug, Default)]
pub struct CheckedChoice {
    /// The model can work for over an hour.
    pub slow: bool,
    pub warnings: Vec<Warning>,
}

/// What a picker offers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct AvailableModels {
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
