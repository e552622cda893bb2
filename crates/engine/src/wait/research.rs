//! Follows an answer that is not in the reply to our prompt: behind a plan, in a frame, or in a side panel.

use std::borrow::Cow;
use std::time::Duration;

use jiff::Timestamp;
use lastword_base::{Code, Problem};
use lastword_core::page::{Exchange, Research};
use lastword_ports::browser::Click;

use super::Waiter;
use crate::page::PageReading;

/// How long a panel gets to open before its chip is clicked again, and how often that is tried.
const OPENING: Duration = Duration::from_secs(2);
const MOST_OPENINGS: u32 = 4;

impl Waiter<'_> {
    /// Our exchange with the reply that answers it, and whether a person has added a prompt after that.
    pub(super) async fn answering<'s>(
        &mut self,
        reading: &'s PageReading,
        ours: &'s Exchange,
    ) -> (Cow<'s, Exchange>, bool) {
        // An iterator that holds a closure across an await would keep the wait from being spawned.
        let before = reading.view.exchanges.iter().take_while(|exchange| !std::ptr::eq(*exchange, ours)).count();
        let mut onwards = reading.view.exchanges.iter().skip(before).peekable();
        let mut holder = ours;
        // Starting a plan makes a turn of its own on some sites. Only a plan that was started leads to one.
        while let Some(exchange) = onwards.next() {
            holder = exchange;
            let is_plan = matches!(exchange.reply.research, Research::Planned { .. }) && exchange.reply.frame.is_none();
            let leads_on = |next: &&Exchange| {
                next.reply.research.is_shown()
                    || next.reply.panel.is_some()
                    || next.reply.answer.markdown.is_empty()
                    || self.turn().plan_started.is_some()
            };
            if !is_plan || !onwards.peek().is_some_and(leads_on) {
                break;
            }
        }
        let superseded = onwards.any(|later| later.prompt.is_some());
        let mut found = Cow::Borrowed(ours);
        if !std::ptr::eq(holder, ours) {
            found.to_mut().reply = holder.reply.clone();
        }
        if let (Some(frame), Some(page)) = (&holder.reply.frame, &mut self.page)
            && let Ok(Some(html)) = page.tab.read_frame(frame).await
        {
            self.site.read_frame(&html, &mut found.to_mut().reply);
        }
        // An earlier turn's document can have the same title.
        let could_be_anothers = self.session.joined || self.id.number > 1;
        if holder.reply.panel.as_ref().is_some_and(|panel| panel.open && !panel.certain)
            && could_be_anothers
            && self.openings == 0
        {
            found.to_mut().reply.panel.iter_mut().for_each(|panel| panel.open = false);
        }
        (found, superseded)
    }

    /// Starts the plan. The attempt is stored first, and is repeated only if the page still offers Start much later.
    pub(super) async fn start_plan(&mut self) -> Result<(), Problem> {
        let Some((Research::Planned { start: Some(start) }, frame)) =
            self.reply.as_ref().map(|reply| (reply.research.clone(), reply.frame.clone()))
        else {
            return Ok(());
        };
        let (now, before, mut ours) = (Timestamp::now(), self.turn().plan_started, false);
        if before.is_some_and(|at| now.duration_since(at).unsigned_abs() < self.timing.commit_ms.get()) {
            return Ok(());
        }
        self.update(|session, id| {
            let started = &mut session.turn_mut(id).plan_started;
            ours = *started == before;
            *started = if ours { Some(now) } else { *started };
        })?;
        let Some(page) = self.page.as_mut().filter(|_| ours) else { return Ok(()) };
        let clicked = match &frame {
            Some(frame) => page.tab.click_in_frame(frame, &start).await,
            None => page.tab.click(&start).await,
        };
        if matches!(clicked, Ok(Click::Missed)) {
            self.update(|session, id| session.turn_mut(id).plan_started = before)?;
        }
        Ok(())
    }

    pub(super) async fn open_panel(&mut self, lasted: Duration) -> Result<(), Problem> {
        let (Some(panel), Some(page)) = (self.reply.as_ref().and_then(|reply| reply.panel.as_ref()), &mut self.page)
        else {
            return Ok(());
        };
        if lasted < OPENING * self.openings {
            return Ok(());
        }
        if self.openings == MOST_OPENINGS {
            return Err(Problem::new(
                Code::AnswerElsewhere,
                "the answer is a document in a side panel that cannot be read",
            ));
        }
        self.openings += 1;
        // If the click fails, the panel stays shut and it is tried again.
        let _ = page.tab.click(&panel.chip).await;
        Ok(())
    }
}
