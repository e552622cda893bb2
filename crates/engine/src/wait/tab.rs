//! Keeps a tab in hand through closings, crashes and lost connections.

use std::time::Duration;

use lastword_base::{Code, Problem};
use lastword_core::site::Stream;
use lastword_ports::browser::{self, BrowserError, Pace};
use tokio::time::Instant;

use super::Waiter;
use crate::page::{Page, PageReading};

/// How long the browser may be out of reach before the wait says so.
const OUT_OF_REACH: Duration = Duration::from_secs(5);

/// How often a tab is reopened or steered back without our turn coming into sight.
const MOST_STEERS: u32 = 4;

impl Waiter<'_> {
    /// `None` is a read that failed in a way that the next may mend.
    pub(super) async fn look(&mut self, pace: Pace) -> Result<Option<PageReading>, Problem> {
        let error = match self.try_look(pace).await {
            Ok(reading) => {
                self.disconnected.reset();
                return Ok(Some(reading));
            }
            Err(error) => error,
        };
        if !matches!(error, BrowserError::Interrupted(_)) {
            self.let_go().await;
        }
        match error {
            BrowserError::Failed(problem) => return Err(problem),
            BrowserError::Disconnected(_) if self.disconnected.see(()) > OUT_OF_REACH => return Err(error.into()),
            BrowserError::Disconnected(_) => tokio::time::sleep(Duration::from_millis(200)).await,
            BrowserError::Interrupted(_) | BrowserError::TabGone => tokio::time::sleep(Duration::from_millis(20)).await,
        }
        Ok(None)
    }

    /// Drops the page and what was heard in it. The tab stays as it is.
    pub(super) async fn let_go(&mut self) {
        (self.stream_parser, self.stream) = (None, Stream::Unheard);
        if let Some(page) = self.page.take() {
            page.tab.detach().await;
        }
    }

    async fn try_look(&mut self, pace: Pace) -> browser::Result<PageReading> {
        let turn = self.turn();
        let anchor = turn.intent.as_ref().and_then(|intent| intent.earlier.last().cloned());
        let ours = turn.binding.as_ref().and_then(|binding| binding.id.clone());
        let page = match self.page.take() {
            Some(page) => page,
            None => self.regain().await?,
        };
        let page = self.page.insert(page);
        page.focus(ours.into_iter().chain(anchor).collect());
        page.look(pace).await
    }

    /// The session's tab, or a new one at the chat's address.
    async fn regain(&mut self) -> browser::Result<Page> {
        let (browser, site) = (&self.engine.browser, self.site.clone());
        let lost = self.session.tab.clone();
        if let Some(tab) = &lost {
            match browser.attach(tab, site.taps()).await {
                Err(BrowserError::TabGone) => {}
                attached => return Ok(Page::new(attached?, site)),
            }
        }
        let Some(url) = self.session.reopen_at().map(|chat| chat.url.clone()) else {
            return Err(
                Problem::new(Code::TabLost, "the tab is gone, and the chat had no address yet to reopen").into()
            );
        };
        self.count_steer()?;
        let mut tab = self.engine.open_tab(site.taps(), self.call).await?;
        let new = tab.id().to_owned();
        let stored = self.update(|session, id| {
            if session.tab == lost && !session.turn(id).is_finished() {
                session.tab = Some(new.clone());
            }
        });
        if self.session.tab.as_ref() != Some(&new) {
            tab.detach().await;
            browser.close(&new).await;
            stored?;
            return Err(BrowserError::Interrupted("another process has reopened the chat".into()));
        }
        tab.go(&url).await.map(|()| Page::new(tab, site))
    }

    fn count_steer(&mut self) -> Result<(), Problem> {
        let count = self.steered.map_or(0, |(_, count)| count) + 1;
        if count > MOST_STEERS {
            return Err(Problem::new(Code::LoadFailed, "the chat does not stay open at its address"));
        }
        self.steered = Some((Instant::now(), count));
        Ok(())
    }

    /// Sends a tab that is elsewhere back to the chat.
    pub(super) async fn steer(&mut self) -> Result<(), Problem> {
        self.count_steer()?;
        self.away.reset();
        self.reload().await
    }

    pub(super) async fn reload(&mut self) -> Result<(), Problem> {
        self.store_recovery()?;
        (self.disturbed, self.sighted, self.seeks, self.openings) = (false, false, 0, 0);
        self.missing.reset();
        if let (Some(page), Some(chat)) = (&mut self.page, self.session.reopen_at()) {
            // If this fails, the next look meets the same error and recovers from it.
            let _ = page.tab.go(&chat.url).await;
        }
        Ok(())
    }

    /// A stream's evidence goes with its document, but what it said of the turn stays true.
    pub(super) fn store_recovery(&mut self) -> Result<(), Problem> {
        let recovery = self.recovery.clone();
        self.update(|session, id| session.turn_mut(id).recovery = recovery)
    }
}
