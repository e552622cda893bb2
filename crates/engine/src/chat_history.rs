//! Tells a turn's chat from the others in the site's list.
//!
//! Only the id of one of our prompts settles it. A prompt's text does not, since scripts and people repeat their
//! prompts, so a chat that merely shows it is named and left alone.

#[cfg(test)]
mod tests;

use std::collections::HashSet;

use lastword_base::Problem;
use lastword_core::page::Exchange;
use lastword_core::session::{Conversation, Session};
use lastword_core::site::Location;
use lastword_core::text::shows_prompt;
use lastword_ports::browser;
use lastword_store::Store;

use crate::page::Page;

/// ChatGPT limits an account that opens six chats at once.
const MOST_OPENED: usize = 5;

/// The chats that a page links to outside its transcript, in the page's order, which is newest first.
pub(crate) async fn chats_on(page: &mut Page) -> browser::Result<Vec<Conversation>> {
    let mut seen = HashSet::new();
    let chats =
        page.tab.links(&page.probe).await?.into_iter().filter_map(|link| match page.site.urls().locate(&link) {
            Location::Conversation { id, url } if seen.insert(id.clone()) => Some(Conversation { id, url }),
            _ => None,
        });
    Ok(chats.collect())
}

/// A listed chat, as its page showed it.
pub(crate) struct Opened {
    pub chat: Conversation,
    pub exchanges: Vec<Exchange>,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Finding {
    Ours(Conversation),
    /// With the chats that show the prompt and cannot be told to be ours.
    Missing(Vec<Conversation>),
    /// The site lists this chat and does not open it, so it may be ours.
    Shut(Conversation),
    /// The page lists no chats.
    Unlisted,
}

/// A turn whose chat is looked for.
pub(crate) struct Wanted<'a> {
    session: &'a Session,
    prompt: &'a str,
}

impl<'a> Wanted<'a> {
    /// `None` if nothing could tell its chat from the older ones.
    pub fn new(session: &'a Session, prompt: &'a str) -> Option<Self> {
        let wanted = Self { session, prompt };
        (!session.listed.is_empty() || !wanted.ids().is_empty()).then_some(wanted)
    }

    /// The site's ids for the session's prompts.
    pub fn ids(&self) -> Vec<String> {
        self.session.turns.iter().rev().filter_map(|turn| turn.prompt_id().cloned()).collect()
    }

    pub fn is_named_in(&self, opened: &Opened) -> bool {
        let ids = self.ids();
        // A node's name means nothing in another document.
        let mut named = opened.exchanges.iter().filter(|exchange| exchange.place.is_none());
        named.any(|exchange| exchange.id.as_ref().is_some_and(|id| ids.contains(id)))
    }

    /// The newest chats that were not listed before the click, and that no other session began.
    pub fn candidates(&self, list: &[Conversation], store: &Store) -> Result<Vec<Conversation>, Problem> {
        let before = &self.session.listed;
        // What stands below all that was listed is older, and has only now been loaded.
        let known = list.iter().rposition(|chat| before.has(&chat.id));
        let others = store.sessions()?.filter(|other| other.id != self.session.id);
        // Whoever adopts a chat or joins it has not begun it.
        let begun = others.filter(|other| other.vendor == self.session.vendor && !other.joined);
        let owned: HashSet<String> = begun.filter_map(|other| Some(other.reopen_at()?.id.clone())).collect();
        let above = list[..known.unwrap_or(list.len())].iter();
        Ok(above.filter(|chat| !before.has(&chat.id) && !owned.contains(&chat.id)).take(MOST_OPENED).cloned().collect())
    }

    pub fn choose(&self, opened: &[Opened]) -> Finding {
        if let Some(named) = opened.iter().find(|opened| self.is_named_in(opened)) {
            return Finding::Ours(named.chat.clone());
        }
        let shows = |exchange: &Exchange| exchange.prompt.as_deref().is_some_and(|it| shows_prompt(it, self.prompt));
        let alike = opened.iter().filter(|opened| opened.exchanges.iter().any(shows));
        Finding::Missing(alike.map(|alike| alike.chat.clone()).collect())
    }
}
