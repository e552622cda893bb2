//! Remote browsers are few, so a turn waits for one and gives it back as soon as it is over.

use std::time::Duration;

use jiff::Timestamp;
use lastword_base::{Code, saturating_add};
use lastword_core::ids::TurnId;
use lastword_core::session::{Session, Turn};
use lastword_ports::browser::{self, BrowserError, Tab, Taps};
use lastword_store::{KeyRecord, LockName};

use crate::call::Call;
use crate::engine::Engine;
use crate::queue::Queued;
use crate::request::DEADLINE;

const ASK_EVERY: Duration = Duration::from_secs(1);

impl Engine {
    /// Opens a tab once there is room. A turn that is yet to be sent makes room, by storing answers that nobody waits for.
    pub(crate) async fn open_tab(
        &self,
        unsent: Option<&TurnId>,
        taps: &Taps,
        call: Call<'_>,
    ) -> browser::Result<Box<dyn Tab>> {
        let mut queued = Queued::new(self, unsent, call, saturating_add(Timestamp::now(), DEADLINE));
        loop {
            let full = match self.browser.open(taps).await {
                Err(BrowserError::Failed(full)) if full.code == Code::BrowserFull => full,
                opened => {
                    // A deadline that stays as it was only ends a wait sooner, and is no reason to lose the tab.
                    let _ = queued.finish();
                    return opened;
                }
            };
            if queued.make_room(&self.sites.vendors()).await {
                continue;
            }
            if queued.is_late() {
                return Err(full.into());
            }
            queued.sleep(full.message, ASK_EVERY).await?;
        }
    }

    /// Closes the remote tab of a turn that is over, whatever it shows.
    pub(crate) async fn give_back(&self, session: &Session, id: &TurnId) {
        let Some(tab) = session.tab.as_ref().filter(|tab| self.browser.is_remote(tab)) else { return };
        // Its files are to be had from nowhere else.
        if session.turn(id).lacks_files() && session.reopen_at().is_none() {
            return;
        }
        // Another waiter that is still fetching the turn's files gives the tab back itself.
        let Ok(Some(_alone)) = self.store.try_lock(LockName::PostAnswer(&id.session)) else { return };
        self.close_after(id, tab, Turn::is_finished).await;
    }

    /// Closes the remote tab of the failed turn under an idempotency key, which will not be polled again.
    pub async fn abandon_key(&self, key: &str) {
        if let Ok(Some(KeyRecord { turn: id, .. })) = self.store.key(key)
            && let Ok(Session { tab: Some(tab), .. }) = self.store.load_turn(&id)
            && self.browser.is_remote(&tab)
        {
            self.close_after(&id, &tab, |turn| turn.problem().is_some()).await;
        }
    }

    /// Takes the tab out of the session and closes it, unless a follow-up or another try has taken it over.
    pub(crate) async fn close_after(&self, id: &TurnId, tab: &str, is_over: fn(&Turn) -> bool) {
        let mut released = false;
        // If this fails the record keeps the tab, for a later command to close.
        let _ = self.store.update(id, |session| {
            let over = session.latest() == *id && is_over(session.turn(id));
            released = over && session.tab.take_if(|ours| ours == tab).is_some();
        });
        if released {
            self.browser.close(tab).await;
        }
    }
}
