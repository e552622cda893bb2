//! Starts and stops lastword's own browser, on a profile of its own.

mod display;
mod kept;
mod open_port;

use std::fs;
use std::path::Path;
use std::process::Stdio;
use std::time::Instant;

use lastword_base::{Code, Lock, Problem, private_dir};
use lastword_ports::browser::{BrowserError, Finished};
use tokio::process::Command;
use tracing::info;

use crate::config::Config;
use crate::devtools::DevTools;
use crate::find;
use crate::folder::{DebugPort, Folder};
use crate::process::{START_LIMIT, STOP_LIMIT, TICK, end};

/// Chrome deletes the cookies that it cannot decrypt, and it cannot reach the desktop's keyring from cron or ssh.
const NO_KEYRING: &str = "--password-store=basic";

/// Grok moves its buttons in windows under 1,280 pixels wide.
pub(crate) const ALWAYS: [&str; 4] =
    ["--no-first-run", "--no-default-browser-check", "--hide-crash-restore-bubble", "--window-size=1360,960"];

/// A covered window or a hidden tab must go on drawing its answer.
pub(crate) const UNTHROTTLED: [&str; 3] = [
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
];

pub(crate) struct Launcher<'a> {
    pub config: &'a Config,
    pub http: &'a reqwest::Client,
    pub folder: Folder,
}

/// Whether a file that this process has made belongs to root.
#[cfg(unix)]
pub(crate) fn is_owned_by_root(path: &Path) -> bool {
    path.metadata().is_ok_and(|ours| std::os::unix::fs::MetadataExt::uid(&ours) == 0)
}

#[cfg(not(unix))]
pub(crate) fn is_owned_by_root(_: &Path) -> bool {
    false
}

impl Launcher<'_> {
    /// `None` only if it is certain that our browser is at none of its ports.
    pub async fn running(&self) -> Result<Option<DevTools>, BrowserError> {
        let mut found = Ok(None);
        for endpoint in self.folder.endpoints()? {
            match self.ours_at(&endpoint).await {
                Ok(Some(browser)) => return Ok(Some(browser)),
                Ok(None) => {}
                Err(silence) => found = Err(silence),
            }
        }
        found
    }

    async fn ours_at(&self, endpoint: &DebugPort) -> Result<Option<DevTools>, BrowserError> {
        if endpoint.secret.is_some() && !self.folder.may_have_keeper() {
            return Ok(None);
        }
        let browser =
            DevTools::find(self.http, &format!("127.0.0.1:{}", endpoint.port), endpoint.secret.clone()).await?;
        let announced = |browser: &DevTools| {
            fs::read(self.folder.log()).is_ok_and(|log| String::from_utf8_lossy(&log).contains(&browser.identity))
        };
        Ok(browser.filter(|browser| {
            endpoint.identity.as_ref().map_or_else(|| announced(browser), |identity| *identity == browser.identity)
        }))
    }

    /// Held while the browser starts or stops, and for the whole of a sign-in.
    async fn lock(&self) -> Result<Lock, Problem> {
        private_dir(&self.folder.0).map_err(|error| self.folder.unwritable(error))?;
        let lock = Lock::wait(&self.folder.0.join("launch.lock"), START_LIMIT).await?;
        let busy = "another lastword command, probably `login`, has the browser";
        lock.ok_or_else(|| Problem::new(Code::BrowserBusy, busy))
    }

    fn command(&self, signing_in: bool) -> Result<Command, Problem> {
        let mut command = Command::new(find::browser(self.config)?);
        if cfg!(target_os = "linux") {
            command.arg(NO_KEYRING).envs(missing_locale());
            if signing_in || !self.config.headless {
                command.envs(display::variables(&self.folder.0, signing_in)?);
            }
        }
        let folder = std::path::absolute(&self.folder.0).map_err(|error| self.folder.unwritable(error))?;
        let mut data_dir = std::ffi::OsString::from("--user-data-dir=");
        data_dir.push(Folder(folder).profile());
        // Chrome refuses to run as root with its sandbox on.
        if is_owned_by_root(&self.folder.0.join("launch.lock")) {
            command.arg("--no-sandbox");
        }
        command.arg(data_dir).args(ALWAYS).args(&self.config.browser_args).stdin(Stdio::null()).stdout(Stdio::null());
        Ok(command)
    }

    /// The browser for lastword to drive, by the way that the flag `debugging` opens.
    fn automated(&self, debugging: &str) -> Result<Command, Problem> {
        let mut command = self.command(false)?;
        let headless = self.config.headless.then_some("--headless=new");
        command.args(UNTHROTTLED).args(headless).args([debugging, "about:blank"]);
        Ok(command)
    }

    /// The running browser, started if need be. It outlives this process.
    pub async fn start(&self) -> Result<DevTools, Problem> {
        if let Ok(Some(browser)) = self.running().await {
            return Ok(browser);
        }
        let _lock = self.lock().await?;
        if let Ok(Some(browser)) = self.running().await {
            return Ok(browser);
        }
        info!(headless = self.config.headless, keeper = self.config.keeper.is_some(), "starting the browser");
        let started = match &self.config.keeper {
            Some(keeper) => self.start_kept(keeper).await,
            None => self.start_with_open_port().await,
        };
        started.inspect_err(|problem| info!(%problem, "the browser did not start"))
    }

    pub async fn stop(&self) -> Result<bool, Problem> {
        if self.running().await?.is_none() {
            return Ok(false);
        }
        let _lock = self.lock().await?;
        self.stop_locked().await
    }

    async fn stop_locked(&self) -> Result<bool, Problem> {
        let running = self.running().await?;
        if let Some(browser) = &running {
            info!(browser = browser.product, "stopping the browser");
            browser.close_browser().await;
        }
        // A port closes before the profile is let go. A keeper outlasts its browser, and kills one that will not end.
        let holds_profile = || {
            let is_locked = |name: &&str| self.folder.profile().join(name).symlink_metadata().is_ok();
            running.as_ref().is_some_and(|browser| !browser.is_kept())
                && ["SingletonLock", "lockfile"].iter().any(is_locked)
        };
        let is_up = async || self.folder.may_have_keeper() || matches!(self.running().await, Ok(Some(_)));
        let started = Instant::now();
        while (is_up().await || holds_profile()) && started.elapsed() < STOP_LIMIT + STOP_LIMIT / 4 {
            tokio::time::sleep(TICK).await;
        }
        if is_up().await {
            return Err(self.folder.failure("does not close"));
        }
        let _ = fs::remove_dir_all(self.folder.0.join("tabs"));
        Ok(running.is_some())
    }

    /// The sites can refuse a sign-in under automation, so this browser has no debugging port and no driver.
    pub async fn hand_over(&self, url: &str, finished: Finished<'_>) -> Result<(), Problem> {
        let _lock = self.lock().await?;
        self.stop_locked().await?;
        let spawned = self.command(true)?.arg(url).stderr(self.folder.open_log()?).spawn();
        let mut child = spawned.map_err(|error| self.folder.failure(format!("did not start ({error})")))?;
        tokio::select! {
            _ = child.wait() => {}
            () = finished => end(&mut child).await,
        }
        Ok(())
    }
}

/// In the plain locale that cron and MCP clients leave, Chrome on Linux loses every file name that is not ASCII.
fn missing_locale() -> Option<(&'static str, &'static str)> {
    let set = |name| Some((name, std::env::var_os(name).filter(|value| !value.is_empty())?));
    match ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().find_map(set) {
        Some((_, locale)) if locale != "C" && locale != "POSIX" => None,
        Some(("LC_ALL", _)) => Some(("LC_ALL", "C.UTF-8")),
        _ => Some(("LC_CTYPE", "C.UTF-8")),
    }
}
