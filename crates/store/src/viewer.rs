//! What the store keeps of snapshots: for each vendor, the tab opened for them and the latest one's refs.

use std::path::{Path, PathBuf};

use fs_err as fs;
use serde::{Deserialize, Serialize};

use crate::{Result, Store, write, write_json};

#[derive(Default, Serialize, Deserialize)]
pub struct Viewer {
    pub tab: Option<String>,
    /// The address that the tab was opened for.
    pub opened_at: String,
    pub latest: Option<Taken>,
}

/// A snapshot, as far as a click needs it.
#[derive(Serialize, Deserialize)]
pub struct Taken {
    pub id: String,
    pub tab: String,
    /// The session whose own tab that is.
    pub session: Option<String>,
    pub document: String,
    pub url: String,
    /// `@e1` comes first.
    pub refs: Vec<Noted>,
}

#[derive(Serialize, Deserialize)]
pub struct Noted {
    pub handle: String,
    pub role: String,
    pub name: String,
}

impl Store {
    pub fn home(&self) -> &Path {
        &self.home
    }

    /// Writes a file and removes it again.
    pub fn check_writable(&self) -> Result<()> {
        let path = self.home.join(format!(".check-{}", ulid::Ulid::new()));
        write(&path, b"")?;
        Ok(fs::remove_file(&path)?)
    }

    fn viewer_path(&self, vendor: &str) -> PathBuf {
        self.home.join("snapshots").join(format!("{vendor}.json"))
    }

    /// It holds nothing that another snapshot would not bring back, so one that cannot be read counts as none.
    pub fn viewer(&self, vendor: &str) -> Viewer {
        let bytes = fs::read(self.viewer_path(vendor)).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    pub fn save_viewer(&self, vendor: &str, viewer: &Viewer) -> Result<()> {
        write_json(&self.viewer_path(vendor), viewer)
    }
}
