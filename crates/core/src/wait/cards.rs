//! Fetches the documents that a reply shows only as cards, one after the other, from the side panel.
//!
//! The panel does not say whose document it shows. So one counts for a card only if it appeared after that card was
//! clicked, or while a turn with no other card was running.

use lastword_base::{Code, Problem};

use super::Waiter;
use super::protocol::{Action, Control};
use super::state::Fetching;
use crate::page::{Reply, Research};
use crate::reading::PageReading;
use crate::site::Stream;

const MOST_CLICKS: u32 = 3;

impl Waiter {
    /// Notes what the panel shows. Returns the reply with its documents once all have been read.
    pub(super) fn with_documents(&mut self, reading: &PageReading, reply: &Reply) -> Option<Reply> {
        let (now, cards, shown) = (self.clock.now, &reply.documents.cards, &reply.documents.shown);
        let is_first_turn = !self.session.joined && self.setup.id.number == 1 && !self.tracking.superseded;
        let is_running = !reply.in_flight.is_empty()
            || reply.research == Research::Running
            || (!self.tracking.superseded
                && (!reading.view.in_flight.is_empty()
                    || matches!(self.document.overheard.stream, Stream::Open { .. })));
        let fetching = &mut self.document.fetching;
        let subject = (reply.answer.markdown.clone(), cards.iter().map(|card| card.title.clone()).collect());
        if is_running || fetching.subject != subject {
            let before = fetching.before.take().filter(|_| fetching.clicked.is_none() && fetching.read.is_empty());
            let is_early = !reply.in_flight.is_empty() && cards.is_empty();
            let before = before.or_else(|| is_first_turn.then_some(None)).or_else(|| is_early.then(|| shown.clone()));
            *fetching = Fetching { subject, before, ..Fetching::default() };
        }
        if is_running || cards.is_empty() {
            return None;
        }
        let is_steady = fetching.shown.see(shown.clone(), now) >= self.setup.timing.settle_ms.get() / 3;
        let is_new = shown.is_some() && fetching.before.as_ref().is_some_and(|before| before != shown);
        fetching.is_arriving = is_new && (fetching.clicked.is_some() || cards.len() == 1);
        if fetching.is_arriving && is_steady && fetching.read.len() < cards.len() {
            fetching.read.push(shown.clone());
            (fetching.before, fetching.clicked, fetching.is_arriving) = Default::default();
        }
        (fetching.read.len() == cards.len()).then(|| {
            let mut whole = reply.clone();
            whole.take_documents(&fetching.read);
            whole
        })
    }

    /// Clicks the next card. A click can also shut the panel, which the one after it then opens.
    pub(super) fn open_card(&mut self, reply: &Reply) -> Result<(), Problem> {
        let (now, fetching) = (self.clock.now, &mut self.document.fetching);
        let patience = self.setup.timing.late_signs_ms.get();
        let is_due = !fetching.is_arriving && fetching.clicked.is_none_or(|(at, _)| now.since(at) >= patience);
        let Some(card) = reply.documents.cards.get(fetching.read.len()).filter(|_| is_due) else { return Ok(()) };
        let clicks = fetching.clicked.map_or(0, |(_, clicks)| clicks);
        if clicks < MOST_CLICKS {
            (fetching.before, fetching.clicked) = (Some(reply.documents.shown.clone()), Some((now.steady, clicks + 1)));
            self.ask(Action::Click(Control::OpenPanel(card.open.clone())));
        } else if reply.documents.shown.is_some()
            && self.session.reopen_at().is_some()
            && !std::mem::replace(&mut self.navigation.shut_panel, true)
        {
            // The panel may have shown this card's document all along.
            self.reload();
        } else if card.downloads && reply.research != Research::Reported {
            fetching.read.push(None);
            (fetching.before, fetching.clicked) = (None, None);
        } else {
            let says =
                format!("part of the answer is a document in a side panel that cannot be read: {:?}", card.title);
            return Err(Problem::new(Code::AnswerElsewhere, says));
        }
        Ok(())
    }
}
