//! Whether a tab is where its session belongs.

use super::gate::bare;
use super::page::Sight;
use crate::provider::Location;
use crate::session::Session;
use crate::{Code, Problem};

pub(super) enum Place {
    /// Our chat, by its durable id.
    Ours,
    /// Our chat as far as the address can tell, since none is known yet.
    Unnamed,
    /// Nothing has loaded.
    Nowhere,
    Away(Problem),
}

impl Place {
    /// The only legal moves are from a start page, through a transient address, to one durable id.
    pub fn of(sight: &Sight, session: &Session) -> Self {
        let url = &sight.snapshot.url;
        let moved =
            || Self::Away(Problem::new(Code::TabMoved, format!("the session's tab has moved to {}", bare(url))));
        match (&sight.location, session.conversation.as_ref().or(session.announced.as_ref())) {
            _ if sight.snapshot.unreachable => Self::Nowhere,
            (Location::Obstacle(problem), _) => Self::Away(problem.clone()),
            (Location::Conversation { id, .. }, Some(ours)) if *id == ours.id => Self::Ours,
            (Location::Conversation { id, .. }, None) if !session.listed.has(id) => Self::Unnamed,
            (Location::Site, _) if session.conversation.is_none() => Self::Unnamed,
            _ => moved(),
        }
    }
}
