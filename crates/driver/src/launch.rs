//! Starts and stops lastword's own browser, on a profile of its own.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use lastword_core::browser::{BrowserError, Finished};
use lastword_core::{Code, Problem, private_dir, write_atomically};
use serde::{Deserialize, Serialize};
use tokio::process::{Child, Command};

use crate::devtools::DevTools;
use crate::{Config, find, lock};

const START_LIMIT: Duration = Duration::from_secs(45);
const STOP_LIMIT: Duration = Duration::from_secs(20);
const TICK: Duration = Duration::from_millis(25);

/// How many ports are kept of starts that were never seen to end. Each is tried by every later command.
const MOST_ENDPOINTS: usize = 8;

/// How Chrome exits when another Chrome has its profile.
const PROFILE_IN_USE: i32 = 21;

/// Grok moves its buttons in windows under 1,280 pixels wide.
pub(crate) const ALWAYS: [&str; 4] =
    ["--no-first-run", "--no-default-browser-check", "--hide-crash-restore-bubble", "--window-size=1360,960"];

/// A covered window or a hidden tab must go on drawing its answer.
pub(crate) const UNTHROTTLED: [&str; 3] = [
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
];

/// Where the browser listens. The port is chosen here because not every Chrome writes down its own choice.
#[derive(Clone, Serialize, Deserialize)]
struct Endpoint {
    port: u16,
    /// Tells our browser from another that has since taken the port.
    identity: Option<String>,
}

pub(crate) struct Launcher<'a> {
    pub config: &'a Config,
    pub http: &'a reqwest::Client,
}

pub(crate) fn profile(config: &Config) -> PathBuf {
    config.folder.join("profile")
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
    fn path(&self, name: &str) -> PathBuf {
        self.config.folder.join(name)
    }

    fn unwritable(&self, error: std::io::Error) -> Problem {
        Problem::new(Code::StoreIo, format!("cannot write in {}: {error}", self.config.folder.display()))
    }

    /// Where our browser may be, the latest start first. One that did not answer may only have been slow, and it would
    /// keep the profile from every later one, so none is forgotten until a browser has answered.
    fn endpoints(&self) -> Result<Vec<Endpoint>, Problem> {
        let path = self.path("endpoints.json");
        match fs::read(&path) {
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
                Err(Problem::new(Code::StoreIo, format!("cannot read {}: {error}", path.display())))
            }
            read => Ok(serde_json::from_slice(&read.unwrap_or_default()).unwrap_or_default()),
        }
    }

    /// `None` only if it is certain that our browser is at none of its ports.
    pub async fn running(&self) -> Result<Option<DevTools>, BrowserError> {
        let mut found = Ok(None);
        for endpoint in self.endpoints()? {
            match self.ours_at(&endpoint).await {
                Ok(Some(browser)) => return Ok(Some(browser)),
                Ok(None) => {}
                Err(silence) => found = Err(silence),
            }
        }
        found
    }

    async fn ours_at(&self, endpoint: &Endpoint) -> Result<Option<DevTools>, BrowserError> {
        let browser = DevTools::find(self.http, &format!("127.0.0.1:{}", endpoint.port)).await?;
        let announced = |browser: &DevTools| {
            fs::read(self.path("browser.log"))
                .is_ok_and(|log| String::from_utf8_lossy(&log).contains(&browser.identity))
        };
        Ok(browser.filter(|browser| {
            endpoint.identity.as_ref().map_or_else(|| announced(browser), |identity| *identity == browser.identity)
        }))
    }

    fn note_endpoints(&self, endpoints: &[Endpoint]) -> Result<(), Problem> {
        let text = serde_json::to_vec(endpoints).map_err(|error| self.unwritable(error.into()))?;
        write_atomically(&self.path("endpoints.json"), &text).map_err(|error| self.unwritable(error))
    }

    /// Held while the browser starts or stops, and for the whole of a sign-in.
    async fn lock(&self) -> Result<File, Problem> {
        private_dir(&self.config.folder).map_err(|error| self.unwritable(error))?;
        let lock = lock::take(&self.path("launch.lock"), START_LIMIT).await.map_err(|error| self.unwritable(error))?;
        let busy = "another lastword command, probably `login`, has the browser";
        lock.ok_or_else(|| Problem::new(Code::BrowserBusy, busy))
    }

    fn command(&self, visible: bool) -> Result<Command, Problem> {
        let mut command = Command::new(find::browser(self.config)?);
        let no_screen = ["DISPLAY", "WAYLAND_DISPLAY"]
            .iter()
            .all(|name| std::env::var_os(name).is_none_or(|value| value.is_empty()));
        if visible && cfg!(target_os = "linux") && no_screen {
            let message =
                "there is no display to show the browser on: set DISPLAY, or use --headless once you are signed in";
            return Err(Problem::new(Code::BrowserUnreachable, message));
        }
        let profile = std::path::absolute(profile(self.config)).map_err(|error| self.unwritable(error))?;
        let mut data_dir = std::ffi::OsString::from("--user-data-dir=");
        data_dir.push(profile);
        // A browser whose start was never seen to finish is known only by what it wrote there.
        if self.endpoints()?.iter().all(|endpoint| endpoint.identity.is_some()) {
            File::create(self.path("browser.log")).map_err(|error| self.unwritable(error))?;
        }
        let log = File::options().create(true).append(true).open(self.path("browser.log"));
        let log = log.map_err(|error| self.unwritable(error))?;
        // Chrome refuses to run as root with its sandbox on.
        if is_roots(&self.path("browser.log")) {
            command.arg("--no-sandbox");
        }
        command.arg(data_dir).args(ALWAYS).args(&self.config.browser_args);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(log);
        Ok(command)
    }

    fn failure(&self, what: impl std::fmt::Display) -> Problem {
        let log = self.path("browser.log");
        Problem::new(Code::BrowserUnreachable, format!("the browser {what}; its messages are in {}", log.display()))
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
        let free = std::net::TcpListener::bind("127.0.0.1:0").and_then(|listener| listener.local_addr());
        let port = free.map_err(|error| self.failure(format!("has no port to use ({error})")))?.port();
        let mut command = self.command(!self.config.headless)?;
        command.args(UNTHROTTLED).args(self.config.headless.then_some("--headless=new"));
        command.arg(format!("--remote-debugging-port={port}")).arg("about:blank");
        #[cfg(unix)]
        command.process_group(0);
        // DETACHED_PROCESS and CREATE_NEW_PROCESS_GROUP.
        #[cfg(windows)]
        command.creation_flags(0x0000_0208);
        let earlier = self.endpoints()?;
        self.note_endpoints(&[&[Endpoint { port, identity: None }], &earlier[..]].concat())?;
        let (launched, left_behind) = match command.spawn() {
            Ok(mut child) => {
                let launched = self.await_browser(&mut child, port, &earlier).await;
                (launched, child.try_wait().is_ok_and(|status| status.is_some_and(|status| status.success())))
            }
            Err(error) => (Err(self.failure(format!("did not start ({error})"))), false),
        };
        match &launched {
            Ok((port, browser)) => {
                self.note_endpoints(&[Endpoint { port: *port, identity: Some(browser.identity.clone()) }])?;
            }
            // A launcher that ended well may have left a browser that is still starting.
            Err(_) if left_behind && earlier.len() < MOST_ENDPOINTS => {}
            Err(_) => self.note_endpoints(&earlier)?,
        }
        launched.map(|(_, browser)| browser)
    }

    /// Waits for the new browser, or for an earlier one that has beaten it to the profile.
    async fn await_browser(
        &self,
        child: &mut Child,
        port: u16,
        earlier: &[Endpoint],
    ) -> Result<(u16, DevTools), Problem> {
        let started = Instant::now();
        while started.elapsed() < START_LIMIT {
            if let Ok(Some(browser)) = DevTools::find(self.http, &format!("127.0.0.1:{port}")).await
                && browser.tabs().await.is_ok_and(|tabs| !tabs.is_empty())
            {
                return Ok((port, browser));
            }
            if let Ok(Some(status)) = child.try_wait() {
                if !status.success() && status.code() != Some(PROFILE_IN_USE) {
                    return Err(self.failure(format!("ended at once ({status})")));
                }
                for endpoint in earlier {
                    if let Ok(Some(browser)) = self.ours_at(endpoint).await
                        && browser.tabs().await.is_ok_and(|tabs| !tabs.is_empty())
                    {
                        return Ok((endpoint.port, browser));
                    }
                }
                // A launcher may exit while its browser starts, so this gets a few seconds.
                if started.elapsed() > START_LIMIT / 5 {
                    return Err(self.failure("ended at once, as it does when its profile is open in another window"));
                }
            }
            tokio::time::sleep(TICK).await;
        }
        end(child).await;
        Err(self.failure("did not open its debugging port"))
    }

    pub async fn stop(&self) -> Result<bool, Problem> {
        if self.running().await?.is_none() {
            return Ok(false);
        }
        let _lock = self.lock().await?;
        self.stop_locked().await
    }

    async fn stop_locked(&self) -> Result<bool, Problem> {
        let Some(browser) = self.running().await? else { return Ok(false) };
        browser.close_browser().await;
        // The port closes before the profile is let go.
        let holds_profile = || {
            ["SingletonLock", "lockfile"].iter().any(|name| profile(self.config).join(name).symlink_metadata().is_ok())
        };
        let started = Instant::now();
        while (matches!(self.running().await, Ok(Some(_))) || holds_profile()) && started.elapsed() < STOP_LIMIT {
            tokio::time::sleep(TICK).await;
        }
        if matches!(self.running().await, Ok(Some(_))) {
            return Err(self.failure("does not close"));
        }
        let _ = fs::remove_dir_all(self.path("tabs"));
        Ok(true)
    }

    /// The sites can refuse a sign-in under automation, so this browser has no debugging port and no driver.
    pub async fn hand_over(&self, url: &str, finished: Finished<'_>) -> Result<(), Problem> {
        let _lock = self.lock().await?;
        self.stop_locked().await?;
        let spawned = self.command(true)?.arg(url).spawn();
        let mut child = spawned.map_err(|error| self.failure(format!("did not start ({error})")))?;
        tokio::select! {
            _ = child.wait() => {}
            () = finished => end(&mut child).await,
        }
        Ok(())
    }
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
