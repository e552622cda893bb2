//! Takes on a chat that was begun by hand.

use std::time::Duration;

use lastword_base::{Code, Problem};
use lastword_core::report::{Report, Status};
use lastword_core::session::{Binding, Conversation, Session, Turn};
use lastword_core::site::Location;
use lastword_core::wait::Goal;

use crate::call::{Call, Events, Wait};
use crate::engine::Engine;
use crate::handover::Handover;
use crate::request::DEADLINE;
use crate::wait::WaitLoop;

impl Engine {
    /// Makes the chat's last prompt a session's first turn. With no timeout it looks once, and a turn that is
    /// still running is reported as `sent`.
    pub async fn adopt(&self, url: &str, wait: Wait, events: Events<'_>) -> Report {
        let once = Wait { timeout: wait.timeout.or(Some(Duration::ZERO)), ..wait.clone() };
        let (session, handover) = match self.take_on(url).await {
            Ok(taken) => taken,
            Err(problem) => return problem.into(),
        };
        let id = session.latest();
        let call = Call::new(&once, events);
        call.announce(&session, &id);
        let mut report = WaitLoop::run(self, session, id, handover, Goal::Answer, call).await;
        if wait.timeout.is_none() {
            report.warnings.retain(|warning| !warning.is_routine());
            if report.status == Status::Polling {
                return report.into_sent();
            }
        }
        report
    }

    async fn take_on(&self, address: &str) -> Result<(Session, Handover), Problem> {
        let site = self.site_of(address, None)?;
        let Location::Conversation { id, url } = site.urls().locate(address) else {
            return Err(Problem::input(format!("{address:?} is not the address of a saved chat")));
        };
        let mut visit = self.visit_url(site.clone(), &url).await?;
        let tab = visit.page.tab.id().to_owned();
        let stored = visit.come_to_rest().await.and_then(|reading| {
            let none = || Problem::new(Code::LoadFailed, format!("the site shows no chat at {url}"));
            let last = reading.view.exchanges.last().filter(|last| reading.is_at(&id) && last.id.is_some());
            let last = last.ok_or_else(|| reading.obstacle().cloned().unwrap_or_else(none))?;
            let prompt = last.prompt.as_deref().unwrap_or_default().trim();
            let mut turn = Turn::new(prompt, DEADLINE, jiff::Timestamp::now());
            turn.research = last.reply.research.is_shown();
            turn.confirm(Binding { id: last.id.clone(), firm: true });
            let mut session = Session::new(ulid::Ulid::new().to_string(), &site.info().vendor, url.clone(), turn);
            (session.conversation, session.tab, session.joined) = (Some(Conversation { id, url }), Some(tab), true);
            self.store.create(&session, prompt).map(|_| session)
        });
        match stored {
            Ok(session) => Ok((session, Handover { page: Some(visit.page), ..Handover::default() })),
            Err(problem) => {
                self.leave(visit).await;
                Err(problem)
            }
        }
    }
}
