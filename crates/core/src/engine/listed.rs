//! Tells a turn's chat from the others in the site's list.
//!
//! The id of one of our prompts settles it. A prompt's text does not, since scripts repeat their prompts: the chat
//! must also be newer than the click, and the only one that could be ours.

#[cfg(test)]
mod tests;

use std::collections::HashSet;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::page::Page;
use crate::page::Exchange;
use crate::provider::Location;
use crate::session::{Conversation, Intent, Session, Turn, TurnId};
use crate::store::{Store, Text};
use crate::text::{is_prompt, shows_prompt};
use crate::{Problem, browser, sha256};

/// ChatGPT limits an account that opens six chats at once.
const MOST_OPENED: usize = 5;

/// How much of the list is remembered.
const MOST_LISTED: usize = 100;

/// A prompt that was clicked this long before ours may still have been listed after it.
const LISTING_LAG: SignedDuration = SignedDuration::from_mins(5);

/// The chats that a page links to outside its transcript, in the page's order, which is newest first.
pub(super) async fn chats_on(page: &mut Page) -> browser::Result<Vec<Conversation>> {
    let mut seen = HashSet::new();
    let chats = page.tab.links(&page.probe).await?.into_iter().filter_map(|link| match page.provider.locate(&link) {
        Location::Conversation { id, url } if seen.insert(id.clone()) => Some(Conversation { id, url }),
        _ => None,
    });
    Ok(chats.collect())
}

/// The chats that were listed before a click. They are the user's own, so only hashes are kept.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ChatList(Vec<String>);

impl ChatList {
    pub fn of(chats: &[Conversation]) -> Self {
        Self(chats.iter().take(MOST_LISTED).map(|chat| Self::mark(&chat.id)).collect())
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

/// The chats that could be ours.
pub(super) struct Candidates {
    chats: Vec<Conversation>,
    /// Each is known to have been listed after the click.
    new: bool,
}

impl Candidates {
    pub fn to_open(&self) -> &[Conversation] {
        &self.chats[..self.chats.len().min(MOST_OPENED)]
    }
}

/// A listed chat, as its page showed it.
pub(super) struct Opened {
    pub chat: Conversation,
    pub exchanges: Vec<Exchange>,
}

#[derive(Debug, PartialEq)]
pub(super) enum Finding {
    Ours {
        chat: Conversation,
        by_prompt: bool,
    },
    /// With the chats that show the prompt and cannot be told to be ours.
    Missing(Vec<Conversation>),
    /// The site lists this chat and does not open it, so it may be ours.
    Shut(Conversation),
    /// The page lists no chats.
    Unlisted,
}

/// A turn whose chat is looked for.
pub(super) struct Wanted<'a> {
    session: &'a Session,
    turn: &'a Turn,
    intent: &'a Intent,
    prompt: &'a str,
    /// The prompt has an id that its chat must show.
    named: bool,
}

impl<'a> Wanted<'a> {
    /// `None` if nothing could show a chat to be this turn's.
    pub fn new(session: &'a Session, id: &TurnId, prompt: &'a str, is_lasting: impl Fn(&str) -> bool) -> Option<Self> {
        let turn = session.turn(id);
        let named = turn.binding.as_ref().is_some_and(|it| it.firm || it.id.as_deref().is_some_and(is_lasting));
        let wanted = Self { session, turn, intent: turn.intent.as_ref()?, prompt, named };
        (!session.listed.is_empty() || !wanted.ids().is_empty()).then_some(wanted)
    }

    /// The site's ids for the session's prompts.
    pub fn ids(&self) -> Vec<String> {
        self.session.turns.iter().rev().filter_map(|turn| turn.binding.as_ref()?.id.clone()).collect()
    }

    pub fn is_named_in(&self, opened: &Opened) -> bool {
        let ids = self.ids();
        opened.exchanges.iter().any(|exchange| exchange.id.as_ref().is_some_and(|id| ids.contains(id)))
    }

    /// The vendor's other sessions.
    fn others(&self, store: &Store) -> Result<Vec<Session>, Problem> {
        let others = store.ids()?.into_iter().filter(|id| *id != self.session.id).filter_map(|id| store.load(&id).ok());
        Ok(others.filter(|other| other.vendor == self.session.vendor).collect())
    }

    pub fn candidates(&self, list: &[Conversation], store: &Store) -> Result<Candidates, Problem> {
        let before = &self.session.listed;
        // What stands below all that was listed is older, and has only now been loaded.
        let known = list.iter().rposition(|chat| before.has(&chat.id));
        let owned = owned_by(&self.others(store)?);
        let above = list[..known.unwrap_or(list.len())].iter();
        let chats = above.filter(|chat| !before.has(&chat.id) && !owned.contains(&chat.id)).cloned().collect();
        Ok(Candidates { chats, new: known.is_some() })
    }

    pub fn choose(&self, candidates: &Candidates, opened: &[Opened], store: &Store) -> Result<Finding, Problem> {
        if let Some(named) = opened.iter().find(|opened| self.is_named_in(opened)) {
            return Ok(Finding::Ours { chat: named.chat.clone(), by_prompt: false });
        }
        // Another session may have learned its address while the chats were being opened.
        let others = self.others(store)?;
        let owned = owned_by(&others);
        let free = || opened.iter().filter(|it| candidates.chats.contains(&it.chat) && !owned.contains(&it.chat.id));
        let showing = |test: fn(&str, &str) -> bool| {
            let shows = |exchange: &Exchange| exchange.prompt.as_deref().is_some_and(|it| test(it, self.prompt));
            free().filter(|opened| opened.exchanges.iter().any(shows)).collect::<Vec<_>>()
        };
        // After the deadline, a person may well have asked again by hand.
        let may_go_by_text = candidates.new
            && candidates.chats.len() <= MOST_OPENED
            && self.intent.earlier.is_empty()
            && !self.named
            && Timestamp::now() <= self.turn.deadline;
        Ok(match showing(is_prompt)[..] {
            [only]
                if may_go_by_text && self.is_all_of(only) && !others.iter().any(|it| self.has_rival_in(it, store)) =>
            {
                Finding::Ours { chat: only.chat.clone(), by_prompt: true }
            }
            _ => Finding::Missing(showing(shows_prompt).into_iter().map(|alike| alike.chat.clone()).collect()),
        })
    }

    /// Whether the chat holds one prompt, with the turn's files.
    fn is_all_of(&self, opened: &Opened) -> bool {
        let [only] = &opened.exchanges[..] else { return false };
        self.turn.attachments.iter().all(|file| {
            only.beside_prompt.iter().any(|label| file.is_named_by(label)) || (file.is_picture() && only.pictures > 0)
        })
    }

    /// Whether that session has sent the same prompt, and has no address either.
    fn has_rival_in(&self, other: &Session, store: &Store) -> bool {
        let first = TurnId { session: other.id.clone(), number: 1 };
        let lately =
            other.turn(&first).intent.as_ref().is_some_and(|it| self.intent.at.duration_since(it.at) < LISTING_LAG);
        let alike = || store.text(&first, Text::Prompt).map_or(true, |theirs| is_prompt(&theirs, self.prompt));
        other.reopen_at().is_none() && !other.temporary && lately && alike()
    }
}

fn owned_by(sessions: &[Session]) -> HashSet<String> {
    // Whoever adopts a chat or joins it has not begun it.
    let begun = sessions.iter().filter(|session| !session.joined);
    begun.filter_map(Session::reopen_at).map(|chat| chat.id.clone()).collect()
}
