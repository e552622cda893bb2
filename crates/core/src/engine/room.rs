//! Remote browsers are few, so a turn waits for one and gives it back as soon as it is over.

use std::time::Duration;

use tokio::time::Instant;

use super::send::DEADLINE;
use super::{Call, Engine, Event};
use crate::browser::{self, BrowserError, Tab, Taps};
use crate::session::{Session, TurnId};
use crate::{Code, Phase, Problem};

const ASK_EVERY: Duration = Duration::from_secs(1);

const LOOK_EVERY: Duration = Duration::from_secs(10);

/// Waits before the next try, unless the command's time is up.
async fn pause(full: Problem, call: Call<'_>, told: &mut bool) -> Result<(), Problem> {
    if call.started.elapsed() >= call.wait.timeout.unwrap_or(DEADLINE) {
        return Err(full);
    }
    if !std::mem::replace(told, true) {
        (call.events)(Event::Queued(full.message));
    }
    (call.events)(Event::Progress { phase: Phase::Queued, chars: 0 });
    tokio::time::sleep(ASK_EVERY).await;
    Ok(())
}

impl Engine {
    /// Opens a tab once there is room for one.
    pub(super) async fn open_tab(&self, taps: &Taps, call: Call<'_>) -> browser::Result<Box<dyn Tab>> {
        let mut told = false;
        loop {
            match self.browser.open(taps).await {
                Err(BrowserError::Failed(full)) if full.code == Code::BrowserFull => {
                    pause(full, call, &mut told).await?
                }
                opened => return opened,
            }
        }
    }

    /// The same for a turn that is yet to be sent. It makes room by storing the answers that nobody waits for.
    pub(super) async fn open_tab_to_send(
        &self,
        id: &TurnId,
        taps: &Taps,
        call: Call<'_>,
    ) -> browser::Result<Box<dyn Tab>> {
        let (mut told, mut next_look) = (false, Instant::now());
        loop {
            let full = match self.browser.open(taps).await {
                Err(BrowserError::Failed(full)) if full.code == Code::BrowserFull => full,
                opened => return opened,
            };
            if let Some(stopped) = self.store.load_turn(id)?.turn(id).problem() {
                return Err(stopped.clone().into());
            }
            if Instant::now() >= next_look {
                let mut freed = false;
                for vendor in self.sites.vendors() {
                    freed = freed || Box::pin(self.look_at_unattended(&vendor)).await;
                }
                if freed {
                    continue;
                }
                next_look = Instant::now() + LOOK_EVERY;
            }
            pause(full, call, &mut told).await?;
        }
    }

    /// Closes the remote tab of a turn that is over, whatever it shows.
    pub(super) async fn give_back(&self, session: &Session, id: &TurnId) {
        let Some(tab) = session.tab.as_ref().filter(|tab| self.browser.is_remote(tab)) else { return };
        // Its files are to be had from nowhere else.
        if session.turn(id).lacks_files() && session.reopen_at().is_none() {
            return;
        }
        // Another waiter that is still fetching the turn's files gives the tab back itself.
        let Ok(Some(_alone)) = self.store.try_lock(&format!("after-{}", id.session)) else { return };
        let mut released = false;
        // If this fails, the next command on the session comes here again.
        let _ = self.store.update(id, |session| {
            let over = session.latest() == *id && session.turn(id).is_finished();
            released = over && session.tab.take_if(|ours| ours == tab).is_some();
        });
        if released {
            self.browser.close(tab).await;
        }
    }
}
