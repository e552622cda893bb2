//! The tabs that are left open on purpose, so that their number stays bounded.

use std::fs;

use crate::locks::LockName;
use crate::{Result, Store, is_id, write};

impl Store {
    /// Notes the tab that is left open for a person, and returns the one that it replaces.
    pub fn keep_tab(&self, vendor: &str, tab: &str) -> Result<Option<String>> {
        let _lock = self.lock(LockName::KeptTabs)?;
        let path = self.home.join("kept-tabs").join(vendor);
        let earlier = fs::read_to_string(&path).ok().filter(|earlier| earlier != tab);
        write(&path, tab.as_bytes())?;
        Ok(earlier)
    }

    /// Notes that a session's chat is open, and returns those before it that are past the vendor's `most` latest.
    pub fn keep_chat_open(&self, vendor: &str, session: &str, most: usize) -> Result<Vec<String>> {
        let _lock = self.lock(LockName::KeptTabs)?;
        let path = self.home.join("open-chats").join(vendor);
        let listed = fs::read_to_string(&path).unwrap_or_default();
        let others = listed.lines().filter(|id| is_id(id) && *id != session);
        let mut kept: Vec<String> = std::iter::once(session).chain(others).map(str::to_owned).collect();
        let older = kept.split_off(most.min(kept.len()));
        write(&path, kept.join("\n").as_bytes())?;
        Ok(older)
    }
}
