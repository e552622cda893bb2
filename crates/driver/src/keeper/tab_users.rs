//! Counts the commands that are connected to each tab, so that the keeper knows when one has been left alone.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// A tab is here from its first command on.
#[derive(Clone, Default)]
pub(super) struct TabUsers(Arc<Mutex<HashMap<String, usize>>>);

/// One command's connection, until it is dropped.
pub(super) struct TabUse {
    users: TabUsers,
    tab: String,
}

impl TabUsers {
    fn counts(&self) -> MutexGuard<'_, HashMap<String, usize>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn enter(&self, tab: &str) -> TabUse {
        *self.counts().entry(tab.to_owned()).or_default() += 1;
        TabUse { users: self.clone(), tab: tab.to_owned() }
    }

    pub fn forget(&self, tab: &str) {
        self.counts().remove(tab);
    }

    /// The tabs that a command has used, and that have none now.
    pub fn left_alone(&self) -> Vec<String> {
        self.counts().iter().filter(|(_, count)| **count == 0).map(|(tab, _)| tab.clone()).collect()
    }
}

impl Drop for TabUse {
    fn drop(&mut self) {
        self.users.counts().entry(std::mem::take(&mut self.tab)).and_modify(|count| *count = count.saturating_sub(1));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tab_is_left_alone_from_its_last_command_until_it_closes() {
        let users = TabUsers::default();
        let (first, second, closing) = (users.enter("a"), users.enter("a"), users.enter("b"));
        drop(first);
        assert!(users.left_alone().is_empty());
        users.forget("b");
        drop((second, closing));
        assert_eq!(users.left_alone(), ["a"]);
        users.forget("a");
        assert!(users.left_alone().is_empty());
    }
}
