//! One successful look at a tab, as its site's rules read it.

use std::sync::Arc;

use lastword_base::Problem;

use crate::browser::Snapshot;
use crate::page::{PageView, Reach};
use crate::site::Location;

#[derive(Clone, Debug)]
pub struct PageReading {
    pub snapshot: Snapshot,
    pub view: Arc<PageView>,
    pub location: Location,
    /// The project, assistant or account that the address is in.
    pub home: Option<String>,
    /// The copied parts differ from those of the look before.
    pub changed: bool,
    /// The serial of the document's latest traffic.
    pub last_serial: u64,
}

impl PageReading {
    pub fn is_at(&self, chat: &str) -> bool {
        matches!(&self.location, Location::Conversation { id, .. } if id == chat)
    }

    /// What the address or the page says is in the way.
    pub fn obstacle(&self) -> Option<&Problem> {
        match &self.location {
            Location::Obstacle(problem) => Some(problem),
            _ => self.view.obstacles.iter().find(|it| it.reach != Reach::Blank).map(|it| &it.problem),
        }
    }

    /// The address without its query, which can hold tokens.
    pub fn bare_url(&self) -> &str {
        bare(&self.snapshot.url)
    }
}

/// An address without its query, which can hold tokens.
pub fn bare(url: &str) -> &str {
    url.split(['?', '#']).next().unwrap_or(url)
}
