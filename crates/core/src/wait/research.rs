//! Follows an answer that is not in the reply to our prompt: behind a plan, in a frame, or in a side panel.

use std::borrow::Cow;
use std::time::Duration;

use lastword_base::{Code, Problem};

use super::protocol::{Action, Control};
use super::{Stage, Waiter};
use crate::page::{Exchange, Reply, Research};
use crate::reading::PageReading;
use crate::session::Change;

/// How long a panel gets to open before its chip is clicked again, and how often that is tried.
const OPENING: Duration = Duration::from_secs(2);
const MOST_OPENINGS: u32 = 4;

impl Waiter {
    /// Our exchange with the reply that answers it, and whether a person has added a prompt after that.
    pub(super) fn answering<'r>(&self, reading: &'r PageReading, ours: &'r Exchange) -> (Cow<'r, Exchange>, bool) {
        let mut later =
            reading.view.exchanges.iter().skip_while(|exchange| !std::ptr::eq(*exchange, ours)).skip(1).peekable();
        let mut found = Cow::Borrowed(ours);
        // Starting a plan makes a turn of its own on some sites. Only a plan that was started leads to one.
        let leads_on = |next: &&Exchange| {
            let reply = &next.reply;
            reply.research.is_shown()
                || reply.panel.is_some()
                || reply.answer.markdown.is_empty()
                || self.turn().plan_started.is_some()
        };
        while matches!(found.reply, Reply { research: Research::Planned { .. }, frame: None, .. })
            && let Some(next) = later.next_if(leads_on)
        {
            found.to_mut().reply = next.reply.clone();
        }
        // An earlier turn's document can have the same title.
        let could_be_anothers = (self.session.joined || self.setup.id.number > 1) && self.document.openings == 0;
        if could_be_anothers && found.reply.panel.as_ref().is_some_and(|panel| panel.open && !panel.certain) {
            found.to_mut().reply.panel.iter_mut().for_each(|panel| panel.open = false);
        }
        (found, later.any(|later| later.prompt.is_some()))
    }

    /// The attempt is stored first, and is repeated only if the page still offers Start much later.
    pub(super) fn start_plan(&mut self) {
        let Some(Reply { research: Research::Planned { start: Some(start) }, frame, .. }) = &self.progress.reply else {
            return;
        };
        let control = Control::StartPlan { start: start.clone(), frame: frame.clone() };
        let (before, at) = (self.turn().plan_started, self.clock.now.wall);
        if before.is_none_or(|before| at.duration_since(before).unsigned_abs() >= self.setup.timing.commit_ms.get()) {
            self.store(Change::PlanStarted { before, at: Some(at) });
            self.ask(Action::Click(control));
            self.stage = Stage::StartingPlan { before, at };
        }
    }

    pub(super) fn open_panel(&mut self, lasted: Duration) -> Result<(), Problem> {
        if let Some(reply) = self.progress.reply.clone().filter(|reply| !reply.documents.cards.is_empty()) {
            return self.open_card(&reply);
        }
        let chip = self.progress.reply.as_ref().and_then(|reply| Some(reply.panel.as_ref()?.chip.clone()));
        let Some(chip) = chip.filter(|_| lasted >= OPENING * self.document.openings) else { return Ok(()) };
        if self.document.openings == MOST_OPENINGS {
            return Err(Problem::new(
                Code::AnswerElsewhere,
                "the answer is a document in a side panel that cannot be read",
            ));
        }
        self.document.openings += 1;
        self.ask(Action::Click(Control::OpenPanel(chip)));
        Ok(())
    }
}
