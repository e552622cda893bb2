//! The process that holds lastword's own browser by a pipe, so that the browser needs no open port.
//!
//! It serves the debugging protocol on loopback, under a secret path that only this user can read.

mod pipe;
mod ready_tabs;
mod router;
mod server;
mod tab_users;

use std::ffi::OsString;
use std::io::Write;
use std::sync::Arc;
use std::time::{Duration, Instant};

use lastword_base::{Code, Lock, Problem};
use serde::{Deserialize, Serialize};
use tokio::task::JoinHandle;
use tracing::info;

use crate::folder::{DebugPort, Folder};
use crate::secret;
use pipe::PipedBrowser;
pub(crate) use ready_tabs::Preparation;
use server::Server;

const CHECK_EVERY: Duration = Duration::from_secs(1);

/// How often the store is asked again about an unused browser that it says is needed.
const ASK_AGAIN: Duration = Duration::from_secs(60);

/// What a keeper reads from its stdin. It answers on its stdout, with a `Result<(), Problem>`.
#[derive(Serialize, Deserialize)]
pub(crate) struct StartRequest {
    pub folder: OsString,
    /// The browser's program and its arguments.
    pub browser: Vec<OsString>,
    pub idle: Duration,
}

pub struct Keeper {
    folder: Folder,
    idle: Duration,
    endpoint: DebugPort,
    browser: PipedBrowser,
    server: Arc<Server>,
    serving: JoinHandle<()>,
    /// There is one keeper for each profile.
    _lock: Lock,
}

impl Keeper {
    /// Starts the browser that stdin describes, and says on stdout how that went.
    pub async fn start() -> Option<Self> {
        let request: StartRequest = serde_json::from_reader(std::io::stdin().lock()).ok()?;
        let started = Self::launch(request).await;
        // A starter that has been killed leaves the browser to the next command.
        let _ = writeln!(std::io::stdout(), "{}", serde_json::json!(started.as_ref().map(drop)));
        started.ok()
    }

    async fn launch(request: StartRequest) -> Result<Self, Problem> {
        let folder = Folder(request.folder.into());
        let lock = Lock::wait(&folder.keeper_lock(), CHECK_EVERY).await?;
        let lock = lock.ok_or_else(|| Problem::new(Code::BrowserBusy, "another keeper has the browser"))?;
        std::fs::write(folder.keeper_pid(), std::process::id().to_string())
            .map_err(|error| folder.unwritable(error))?;

        let no_port = |error| folder.failure(format!("has no port to use ({error})"));
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.map_err(no_port)?;
        let address = listener.local_addr().map_err(no_port)?;
        let (secret, name) = (secret::generate()?, secret::generate()?);
        let browser = PipedBrowser::start(&folder, &request.browser).await?;
        let server = Arc::new(Server::new(&browser, address, &secret, &name));
        let endpoint =
            DebugPort { port: address.port(), identity: Some(server.identity.clone()), secret: Some(secret) };
        folder.save_endpoints(std::slice::from_ref(&endpoint))?;
        info!(browser = browser.product, "the keeper has started the browser");
        let serving = tokio::spawn(server.clone().serve(listener));
        Ok(Self { folder, idle: request.idle, endpoint, browser, server, serving, _lock: lock })
    }

    /// Returns when the browser has ended or ought to. `is_needed` is given the tabs of one that has gone unused.
    pub async fn serve(&self, is_needed: impl Fn(&[String]) -> bool) {
        let checks = async {
            let mut next_question = Instant::now();
            loop {
                tokio::time::sleep(CHECK_EVERY).await;
                if self.has_lost_its_folder() {
                    return "its folder is gone";
                }
                self.restore_endpoint();
                // A browser that is too busy to say is asked again.
                let _ = tokio::time::timeout(CHECK_EVERY, self.server.forget_closed_tabs()).await;
                if self.is_unused() && Instant::now() >= next_question {
                    let tabs = tokio::time::timeout(CHECK_EVERY, self.browser.router.tabs()).await.ok().flatten();
                    if tabs.is_some_and(|tabs| !is_needed(&tabs)) && self.is_unused() {
                        return "the browser is unused";
                    }
                    next_question = Instant::now() + self.idle.min(ASK_AGAIN);
                }
            }
        };
        let why = tokio::select! {
            why = checks => why,
            () = self.browser.router.ended() => "the browser has ended",
            () = self.server.stop.notified() => "a command asked for it",
        };
        info!(why, "the keeper is stopping");
    }

    /// Gives a test for whether some tab is open with no command connected to it, though one has been.
    pub fn watch_for_tabs_left_alone(&self) -> impl Fn() -> bool + Send + use<> {
        let users = self.server.tab_users.clone();
        move || !users.left_alone().is_empty()
    }

    fn is_unused(&self) -> bool {
        self.browser.router.unused_for() >= self.idle
    }

    /// The folder has been deleted, and perhaps made again for another keeper.
    fn has_lost_its_folder(&self) -> bool {
        match std::fs::read_to_string(self.folder.keeper_pid()) {
            Ok(holder) => holder != std::process::id().to_string(),
            Err(error) => error.kind() == std::io::ErrorKind::NotFound,
        }
    }

    /// Without its note, no command could reach this browser or start another.
    fn restore_endpoint(&self) {
        if self.folder.endpoints().is_ok_and(|noted| !noted.contains(&self.endpoint)) {
            // The next check tries again.
            let _ = self.folder.save_endpoints(std::slice::from_ref(&self.endpoint));
        }
    }

    pub async fn close(self) {
        self.serving.abort();
        // An orderly end would write the profile out again, in a folder that was meant to be gone.
        let orderly = !self.has_lost_its_folder();
        self.browser.end(orderly).await;
    }
}
