//! Whether a tab is where its session belongs.

use lastword_base::{Code, Problem};
use lastword_core::session::Session;
use lastword_core::site::Location;

use crate::page::PageReading;
use crate::readiness::bare;

pub(crate) enum Place {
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
    pub fn of(reading: &PageReading, session: &Session) -> Self {
        let url = &reading.snapshot.url;
        let moved =
            || Self::Away(Problem::new(Code::TabMoved, format!("the session's tab has moved to {}", bare(url))));
        match (&reading.location, session.conversation.as_ref().or(session.announced.as_ref())) {
            _ if reading.snapshot.unreachable => Self::Nowhere,
            (Location::Obstacle(problem), _) => Self::Away(problem.clone()),
            (Location::Conversation { id, .. }, Some(ours)) if *id == ours.id => Self::Ours,
            (Location::Conversation { id, .. }, None) if !session.listed.has(id) => Self::Unnamed,
            (Location::Site, _) if session.conversation.is_none() => Self::Unnamed,
            _ => moved(),
        }
    }
}
