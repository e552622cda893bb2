//! The chats that a site listed before a click, by which a new chat is told from older ones.

use lastword_base::sha256;
use serde::{Deserialize, Serialize};

/// How much of the list is remembered.
const MOST_LISTED: usize = 100;

/// The chats that were listed before a click. They are the user's own, so only hashes are kept.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChatList(Vec<String>);

impl ChatList {
    pub fn of<'a>(ids: impl IntoIterator<Item = &'a str>) -> Self {
        Self(ids.into_iter().take(MOST_LISTED).map(Self::mark).collect())
    }

    fn mark(id: &str) -> String {
        sha256(id).chars().take(12).collect()
    }

    pub fn has(&self, id: &str) -> bool {
        self.0.contains(&Self::mark(id))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
