//! Finds the tab to send from.

use super::Sender;
use crate::browser::{self, BrowserError, Pace};
use crate::engine::gate::Chat;
use crate::engine::page::Page;
use crate::provider::Location;
use crate::session::Session;
use crate::{Code, Problem};

impl Sender<'_> {
    /// The session's own tab if it still shows the chat, and otherwise a new one.
    pub(super) async fn open(&self) -> browser::Result<(Page, Chat)> {
        let (store, browser) = (&self.engine.store, &self.engine.browser);
        let session = store.load_turn(self.id)?;
        let has_history = session.conversation.is_some() || session.turns.iter().any(|turn| turn.binding.is_some());
        let home = self.asked.provider.home_of(&session.start_url).filter(|_| !has_history);
        let mut chat =
            Chat { id: session.reopen_at().map(|chat| chat.id.clone()), has_history, home, under_cap: false };
        if let Some(tab) = &session.tab {
            match browser.attach(tab, self.asked.provider.taps()).await {
                Ok(tab) => {
                    let mut page = Page::new(tab, self.asked.provider.clone());
                    if self.can_go_on_in(&mut page, &session, &mut chat).await? {
                        return Ok((page, chat));
                    }
                    let left = page.tab.id().to_owned();
                    page.tab.detach().await;
                    if browser.is_remote(&left) {
                        browser.close(&left).await;
                    }
                }
                Err(BrowserError::TabGone) => {}
                Err(error) => return Err(error),
            }
        }
        if has_history && chat.id.is_none() {
            let message = "the chat has no address to reopen and its tab is gone, so it cannot be continued";
            return Err(Problem::new(Code::TabLost, message).into());
        }
        let tab = self.engine.open_tab_to_send(self.id, self.asked.provider.taps(), self.call).await?;
        let mut page = Page::new(tab, self.asked.provider.clone());
        if let Err(problem) = store.update(self.id, |session| session.tab = Some(page.tab.id().to_owned())) {
            browser.close(page.tab.id()).await;
            return Err(problem.into());
        }
        page.tab.go(session.reopen_at().map_or(&session.start_url, |chat| &chat.url)).await?;
        Ok((page, chat))
    }

    async fn can_go_on_in(&self, page: &mut Page, session: &Session, chat: &mut Chat) -> browser::Result<bool> {
        let earlier = session.turns.iter().rev().find_map(|turn| turn.binding.as_ref()?.id.clone());
        page.focus(earlier.iter().cloned().collect());
        let sight = page.look(Pace::NOW).await?;
        page.focus(Vec::new());
        let shows_earlier = earlier.is_some() && sight.view.exchanges.iter().any(|exchange| exchange.id == earlier);
        Ok(match (sight.location, &chat.id) {
            (Location::Conversation { id, .. }, Some(ours)) => id == *ours,
            // The address arrived after the last turn was collected.
            (Location::Conversation { id, .. }, None) if shows_earlier => {
                chat.id = Some(id);
                true
            }
            (Location::Site, None) => shows_earlier || !chat.has_history,
            _ => false,
        })
    }
}
