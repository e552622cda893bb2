//! Looks for a turn in a second tab, since its own may yet come back to life, and moves there if it is found.

use std::time::Duration;

use lastword_base::{Code, Problem};
use lastword_core::judge::MissingEvidence;
use lastword_core::page::Reach;
use lastword_core::session::Conversation;
use lastword_core::site::Location;
use lastword_ports::browser::{self, BrowserError, Pace};
use tokio::time::{Instant, sleep, timeout_at};

use super::{Ending, OVERTIME, Waiter};
use crate::bind::Search;
use crate::page::{Page, PageReading};

impl Waiter<'_> {
    /// Whether the site may have a turn that this problem has cut us off from.
    pub(super) fn is_worth_a_search(&self, problem: &Problem) -> bool {
        self.may_be_listed(problem) || (problem.code == Code::CommitNotVerified && self.session.reopen_at().is_some())
    }

    /// `None` means that there is something new to wait for. `lost` is the result if the turn is not to be found.
    pub(super) async fn search(&mut self, lost: Problem) -> Result<Option<Ending>, Problem> {
        let (limit, chat, tab) = (self.limit(), self.session.reopen_at().cloned(), self.session.tab.clone());
        let _alone = loop {
            match self.engine.store.try_lock(&format!("search-{}", self.id.session))? {
                Some(lock) => break lock,
                None if Instant::now() >= limit => return Ok(Some(Ending::OutOfTime(MissingEvidence::Reading))),
                None => sleep(Duration::from_millis(100)).await,
            }
        };
        self.session = self.engine.store.load_turn(&self.id)?;
        match chat {
            _ if self.turn().is_finished() => Ok(None),
            None if self.session.reopen_at().is_some() => Ok(None),
            None => self.search_history(lost, limit).await,
            Some(_) if self.session.tab != tab => {
                self.let_go().await;
                self.missing.reset();
                Ok(None)
            }
            Some(chat) => {
                let found = timeout_at(self.search_limit(limit), self.search_chat(&chat)).await;
                self.close_search_tab().await;
                // The page that was clicked is still there and may yet send, so this never makes the prompt unsent.
                if matches!(found, Ok(Ok(true))) { Ok(None) } else { Err(lost) }
            }
        }
    }

    /// A search gets the time to load a page, however little of the wait is left.
    pub(super) fn search_limit(&self, limit: Instant) -> Instant {
        (limit + OVERTIME).max(Instant::now() + self.timing.ready_ms.get())
    }

    /// Whether the chat, loaded afresh, has the prompt that the turn's own page does not show.
    async fn search_chat(&mut self, chat: &Conversation) -> browser::Result<bool> {
        let mut page = self.open_search_tab().await?;
        let intent = self.turn().intent.as_ref();
        page.focus(intent.and_then(|intent| intent.earlier.last().cloned()).into_iter().collect());
        let reading = self.open_chat(&mut page, chat).await;
        page.tab.detach().await;
        let search = Search { prompt: &self.prompt, intent, binding: None, chat_is_ours: true, heard_here: false };
        let found = reading?.is_some_and(|reading| search.find(&reading.view.exchanges).is_some());
        if found {
            self.move_to_search_tab().await?;
        }
        Ok(found)
    }

    pub(super) async fn open_search_tab(&mut self) -> browser::Result<Page> {
        self.close_search_tab().await;
        let taps = self.site.taps();
        let tab = match self.session.tab {
            Some(_) => self.engine.browser.open(taps).await?,
            None => self.engine.open_tab(taps, self.call).await?,
        };
        let id = tab.id().to_owned();
        if let Err(problem) = self.update(|session, _| session.search_tab = Some(id.clone())) {
            tab.detach().await;
            self.engine.browser.close(&id).await;
            return Err(problem.into());
        }
        Ok(Page::new(tab, self.site.clone()))
    }

    pub(super) async fn move_to_search_tab(&mut self) -> Result<(), Problem> {
        self.recovery.start_over();
        self.store_recovery()?;
        let tab = self.session.search_tab.clone();
        (self.sighted, self.disturbed) = (false, false);
        self.missing.reset();
        self.replace_tab(tab).await
    }

    /// `None` if the site turns us away, as it does from a chat that has been deleted.
    pub(super) async fn open_chat(&self, page: &mut Page, chat: &Conversation) -> browser::Result<Option<PageReading>> {
        page.tab.go(&chat.url).await?;
        let settled_at = Instant::now() + self.timing.late_signs_ms.get();
        let is_open = |reading: &PageReading| {
            is_at(reading, chat) && reading.view.exchanges.iter().any(|it| it.id.is_some() && it.prompt.is_some())
        };
        let answered =
            |reading: &PageReading| is_open(reading) || (Instant::now() >= settled_at && turns_away(reading));
        Ok(Some(self.look_until(page, "a chat", answered).await?).filter(is_open))
    }

    pub(super) async fn look_until(
        &self,
        page: &mut Page,
        what: &str,
        shown: impl Fn(&PageReading) -> bool,
    ) -> browser::Result<PageReading> {
        let began = Instant::now();
        let failed = || Problem::new(Code::LoadFailed, format!("{what} did not load"));
        loop {
            let late = began.elapsed() >= self.timing.ready_ms.get() / 2;
            let reading = match page.look(Pace::BRISK).await {
                Err(BrowserError::Interrupted(_)) if !late => continue,
                reading => reading?,
            };
            if shown(&reading) {
                return Ok(reading);
            }
            let told = match &reading.location {
                Location::Obstacle(problem) => Some(problem),
                _ => reading.view.obstacles.iter().find(|it| it.reach != Reach::Blank).map(|it| &it.problem),
            };
            // Apps flash notices while they start.
            let lasting = told.is_some() && began.elapsed() >= self.timing.late_signs_ms.get();
            if late || lasting || reading.snapshot.unreachable {
                return Err(told.filter(|told| !told.code.is_final()).cloned().unwrap_or_else(failed).into());
            }
        }
    }

    /// Closes the turn's tab, and gives it this one instead.
    pub(super) async fn replace_tab(&mut self, new: Option<String>) -> Result<(), Problem> {
        self.let_go().await;
        let mut old = None;
        self.update(|session, _| {
            session.search_tab.take_if(|searching| new.as_ref() == Some(searching));
            old = std::mem::replace(&mut session.tab, new);
        })?;
        if let Some(old) = old {
            self.engine.browser.close(&old).await;
        }
        Ok(())
    }

    /// It may be one that a killed search has left.
    pub(super) async fn close_search_tab(&mut self) {
        if let Some(tab) = self.session.search_tab.take() {
            self.engine.browser.close(&tab).await;
            // A note of a tab that is gone does no harm.
            let _ = self.update(|session, _| session.search_tab = None);
        }
    }
}

/// Whether a page that was sent to a chat has gone to the start page instead, or says that the chat does not load.
fn turns_away(reading: &PageReading) -> bool {
    let at_start = reading.location == Location::Site && reading.snapshot.loaded && reading.view.composer.is_some();
    at_start || reading.view.obstacles.iter().any(|it| it.reach != Reach::Blank && it.problem.code == Code::LoadFailed)
}

pub(super) fn is_at(reading: &PageReading, chat: &Conversation) -> bool {
    matches!(&reading.location, Location::Conversation { id, .. } if *id == chat.id)
}
