//! Stores how a wait ended, and tidies up after it.

use lastword_base::{Code, Problem};
use lastword_core::report::{Report, Sent, Status};
use lastword_core::session::{Outcome, Session, Turn};
use lastword_store::Text;

use super::{Ending, Goal, Waiter, is_streaming};

/// So many chats that a site has failed keep their tabs, and older ones can be opened at their addresses.
const FAILED_CHATS_OPEN: usize = 10;

impl Waiter<'_> {
    pub(super) async fn conclude(mut self, ending: Result<Ending, Problem>) -> Report {
        let (engine, id) = (self.engine, self.id.clone());
        self.picker = None;
        let mut ending = match ending {
            Ok(Ending::OutOfTime(_)) if self.goal == Goal::Stop => {
                let why = if self.turn().stop_pressed {
                    "the page goes on answering"
                } else {
                    "the page offers no Stop button"
                };
                Err(Problem::new(Code::StopUnconfirmed, why))
            }
            Ok(Ending::OutOfTime(_)) if self.goal == Goal::Sent && self.turn().binding.is_some() => Ok(Ending::Sent),
            other => other,
        };
        if !matches!(ending, Ok(Ending::Proven(_) | Ending::Stored))
            && let Some(text) = &self.partial
        {
            // A courtesy copy: the page has the text, so losing it loses nothing.
            let _ = engine.store.save_text(&id, Text::Partial, text);
        }
        if let (Err(problem), Some(page)) = (&mut ending, &mut self.page) {
            engine.add_capture(problem, page, &id).await;
        }
        // A notice that an earlier wait has already read says nothing about now.
        if let Some(problem) = ending.as_ref().err().filter(|problem| Some(problem.code) != self.earlier_problem) {
            engine.pause_after(&self.session, &id, problem);
        }
        let mut stored = match &ending {
            Ok(Ending::Proven(proven)) => {
                engine.store.complete(&id, proven, |session| engine.archive_decision(session, &id))
            }
            _ => engine.store.update(&id, |session| self.note(session.turn_mut(&id), &ending)),
        };
        let mut page = self.page.take();
        if let (Ok(session), Ok(Ending::Proven(_) | Ending::Stored)) = (&mut stored, &ending) {
            let shows_turn = page.as_mut().filter(|_| matches!(ending, Ok(Ending::Proven(_))));
            *session = engine.after_proof(session.clone(), &id, shows_turn, self.call.wait).await;
        }
        let in_our_chat = page.as_ref().map(|page| page.tab.id().to_owned()).filter(|_| self.sighted);
        if let Some(page) = page {
            page.tab.detach().await;
        }
        let session = match stored {
            Ok(session) => session,
            Err(unstored) => {
                let problem = ending.err().unwrap_or(unstored);
                return Report { partial_text: self.partial, ..self.session.report(&id) }.failed(problem);
            }
        };
        match &session.tab {
            Some(tab) if engine.browser.is_remote(tab) => engine.give_back(&session, &id).await,
            _ => self.close_tab(&session, in_our_chat).await,
        }
        match (ending, engine.store.report(&session, &id)) {
            (Ok(Ending::Sent), report) if report.status == Status::Polling => report.into_sent(),
            (_, report) => Report { step: self.step.filter(|_| report.status == Status::Polling), ..report },
        }
    }

    /// Closes the tab of a turn that is over, unless it is all that is left of a chat that could go on.
    async fn close_tab(&self, session: &Session, in_our_chat: Option<String>) {
        let turn = session.turn(&self.id);
        let unsent = session.tab.clone().filter(|_| turn.sent() == Sent::No);
        // A person may want to see what the site said, and press Retry.
        let failed = turn.sent() != Sent::No && turn.problem().is_some_and(|it| it.code != Code::Stopped);
        let came_to_nothing = self.id.number == 1 && !matches!(turn.outcome(), Outcome::Complete { .. });
        let spare = !failed && (session.reopen_at().is_some() || came_to_nothing);
        let most = self.site.traits().open_chats.or(failed.then_some(FAILED_CHATS_OPEN));
        match (in_our_chat.or(unsent), most) {
            _ if !turn.is_finished() => {}
            (Some(tab), _) if spare => self.engine.close_after(&self.id, &tab, Turn::is_finished).await,
            (Some(_), Some(most)) => self.close_older_chats(session, most).await,
            _ => {}
        }
    }

    /// A chat that has failed, or has no address, would otherwise keep its tab for good.
    async fn close_older_chats(&self, latest: &Session, most: usize) {
        let store = &self.engine.store;
        let older = store.keep_chat_open(&latest.vendor, &latest.id, most).unwrap_or_default();
        for session in older.iter().filter_map(|id| store.load(id).ok()) {
            if let Some(tab) = &session.tab {
                self.engine.close_after(&session.latest(), tab, Turn::is_finished).await;
            }
        }
    }

    fn note(&self, turn: &mut Turn, ending: &Result<Ending, Problem>) {
        if turn.is_finished() || turn.intent != self.turn().intent {
            return;
        }
        (turn.phase, turn.recovery) = (self.phase, self.recovery.clone());
        match ending {
            Err(problem) => turn.fail(problem.clone()),
            Ok(Ending::OutOfTime(missing)) if is_streaming(missing) => turn.warn("recovery-deferred-streaming"),
            Ok(Ending::OutOfTime(_)) if turn.binding.is_some() => turn.warn("recovery-deferred-unverified"),
            Ok(_) => {}
        }
    }
}
