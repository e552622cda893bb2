//! Starts and stops lastword's own browser, on a profile of its own.

mod display;
mod folder;
mod kept;
mod open_port;

use std::fs::{self, File};
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use lastword_base::{Code, Problem, private_dir};
use lastword_ports::browser::{BrowserError, Finished};
use tokio::process::{Child, Command};

use crate::devtools::DevTools;
use crate::{Config, find, lock};
pub(crate) use folder::{Endpoint, Folder};

pub(crate) const START_LIMIT: Duration = Duration::from_secs(45);
pub(crate) const STOP_LIMIT: Duration = Duration::from_secs(20);
pub(crate) const TICK: Duration = Duration::from_millis(25);

/// How Chrome exits when another Chrome has its profile.
pub(crate) const PROFILE_IN_USE: i32 = 21;
pub(crate) const PROFILE_TAKEN: &str = "ended at once, as it does when its profile is open in another window";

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
pub(crate) fn is_roots(path: &Path) -> bool {
    path.metadata().is_ok_and(|ours| std::os::unix::fs::MetadataExt::uid(&ours) == 0)
}

#[cfg(not(unix))]
pub(crate) fn is_roots(_: &Path) -> bool {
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

    async fn ours_at(&self, endpoint: &Endpoint) -> Result<Option<DevTools>, BrowserError> {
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
    async fn lock(&self) -> Result<File, Problem> {
        let unwritable = |error| self.folder.unwritable(error);
        private_dir(&self.folder.0).map_err(unwritable)?;
        let lock = lock::take(&self.folder.0.join("launch.lock"), START_LIMIT).await.map_err(unwritable)?;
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
        if is_roots(&self.folder.0.join("launch.lock")) {
            command.arg("--no-sandbox");
        }
        command.arg(data_dir).args(ALWAYS).args(&self.config.browser_args).stdin(Stdio::null()).stdout(Stdio::null());
        Ok(command)
    }

    /// The browser for lastword to drive, by the way that the flag `debugging` opens.
    fn automated(&self, debugging: &str) -> Result<Command, Problem> {
        let mut command = self.command(false)?;
        command
            .args(UNTHROTTLED)
            .args(self.config.headless.then_some("--headless=new"))
            .args([debugging, "about:blank"]);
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
        match &self.config.keeper {
            Some(keeper) => self.start_kept(keeper).await,
            None => self.start_with_open_port().await,
        }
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

/// Keeps a signal that is meant for this command from a process that is to outlive it.
fn detach(command: &mut Command) {
    #[cfg(unix)]
    command.process_group(0);
    // DETACHED_PROCESS and CREATE_NEW_PROCESS_GROUP.
    #[cfg(windows)]
    command.creation_flags(0x0000_0208);
}

/// Asks the browser to end, so that it writes its cookies down, and kills it only if it will not.
async fn end(child: &mut Child) {
    if let Some(pid) = child.id() {
        // Chrome takes SIGINT as an ordinary exit, but SIGTERM as the end of the session, which skips that writing.
        let (program, args) =
            if cfg!(windows) { ("taskkill", vec!["/PID"]) } else { ("/bin/sh", vec!["-c", "kill -INT $0"]) };
        let _ = Command::new(program)
            .args(args)
            .arg(pid.to_string())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .status()
            .await;
    }
    if tokio::time::timeout(STOP_LIMIT, child.wait()).await.is_err() {
        let _ = child.kill().await;
    }
}
