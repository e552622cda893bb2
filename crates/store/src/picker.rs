//! For each vendor, the latest change that lastword has made to the account's choice of model.

use std::fs;
use std::path::PathBuf;

use lastword_core::model::Selection;
use serde::{Deserialize, Serialize};

use crate::{Result, Store, write_json};

/// Stored before the picker is touched, by a command that holds the picker's lock alone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PickerChange {
    pub id: String,
    /// The account's own choice.
    pub before: Selection,
    /// What the picker was left at. `None` while it is being moved.
    pub after: Option<Selection>,
    pub undone: bool,
    /// The tab in which it is being undone.
    pub tab: Option<String>,
}

impl PickerChange {
    /// The account's own choice, given what a new chat shows that was loaded after this change.
    pub fn own_choice<'a>(&'a self, shown: &'a Selection) -> &'a Selection {
        // Anything but what lastword left has been chosen by the person since.
        let is_left_over = !self.undone && self.after.as_ref().is_none_or(|after| after.holds_in(shown));
        if is_left_over { &self.before } else { shown }
    }
}

impl Store {
    fn picker_path(&self, vendor: &str) -> PathBuf {
        self.home.join("pickers").join(format!("{vendor}.json"))
    }

    /// One that cannot be read has nothing to put back.
    pub fn picker_change(&self, vendor: &str) -> Option<PickerChange> {
        serde_json::from_slice(&fs::read(self.picker_path(vendor)).ok()?).ok()
    }

    pub fn save_picker_change(&self, vendor: &str, change: &PickerChange) -> Result<()> {
        write_json(&self.picker_path(vendor), change)
    }
}
