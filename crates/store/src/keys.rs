//! Idempotency keys, each a file that names the turn that it stands for.

use std::io::ErrorKind;
use std::path::PathBuf;

use fs_err as fs;
use lastword_base::sha256;
use lastword_core::ids::TurnId;
use serde::{Deserialize, Serialize};

use crate::locks::LockName;
use crate::{Result, Store, damaged, is_id, parse, write_json};

/// What an idempotency key stands for.
#[derive(Serialize, Deserialize)]
pub struct KeyRecord {
    pub turn: TurnId,
    /// A hash of the request.
    pub request: String,
    /// A hash of what its files held. Earlier releases stored none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub content: Option<String>,
}

impl Store {
    pub(crate) fn key_path(&self, key: &str) -> PathBuf {
        self.home.join("keys").join(format!("{}.json", sha256(key)))
    }

    pub fn key(&self, key: &str) -> Result<Option<KeyRecord>> {
        let path = self.key_path(key);
        let key_record: KeyRecord = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            other => parse(&path, &other?)?,
        };
        if !is_id(&key_record.turn.session) {
            return Err(damaged(&path, "it names no session"));
        }
        Ok(Some(key_record).filter(|key_record| !self.is_gone(&key_record.turn.session)))
    }

    pub fn save_key(&self, key: &str, key_record: &KeyRecord) -> Result<()> {
        write_json(&self.key_path(key), key_record)
    }

    /// Forgets the keys whose sessions are gone.
    pub fn sweep_keys(&self) -> Result<()> {
        let _lock = self.lock(LockName::Keys)?;
        for path in fs::read_dir(self.home.join("keys")).into_iter().flatten().flatten().map(|entry| entry.path()) {
            let key_record = fs::read(&path).ok().and_then(|bytes| parse::<KeyRecord>(&path, &bytes).ok());
            if key_record.is_some_and(|key_record| self.is_gone(&key_record.turn.session)) {
                fs::remove_file(&path)?;
            }
        }
        Ok(())
    }
}
