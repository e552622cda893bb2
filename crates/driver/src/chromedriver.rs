//! A chromedriver that matches the running browser and cannot outlive this process. It ends with its last session.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use lastword_base::{Code, Problem};
use serde_json::json;
use thirtyfour::Capabilities;
use thirtyfour::manager::{Status, StdioMode, WebDriverManager};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use crate::config::Config;
use crate::devtools::DevTools;
use crate::webdriver::brief;
use crate::{find, secret};

pub(crate) struct Chromedriver {
    pub url: String,
    major_version: String,
    process: Mutex<Process>,
}

impl Chromedriver {
    /// The chosen driver, else an installed one that matches, else one that thirtyfour's manager fetches.
    pub async fn start(config: &Config, browser: &DevTools) -> Result<Self, Problem> {
        let wanted = browser.major_version();
        let fetched =
            config.folder.join(format!("driver-for-{}{wanted}", if browser.is_edge() { "edge-" } else { "" }));
        let candidates = match &config.chromedriver {
            Some(chosen) => vec![chosen.clone()],
            None => find::drivers(browser.is_edge())
                .into_iter()
                .chain(std::fs::read_to_string(&fetched).map(PathBuf::from))
                .collect(),
        };
        let mut rejected = Vec::new();
        for path in candidates {
            // A driver can be killed as it starts, which says nothing against the file.
            let spawned = match Self::spawn(&path).await {
                Err(_) => Self::spawn(&path).await,
                spawned => spawned,
            };
            match spawned {
                Ok(driver) if driver.major_version == wanted => return Ok(driver),
                Ok(driver) => rejected.push(format!("{} is version {}", path.display(), driver.major_version)),
                Err(why) => rejected.push(format!("{} {why}", path.display())),
            }
        }
        if config.chromedriver.is_none() {
            match fetch(browser).await {
                Ok(path) => {
                    // Without this note the manager is simply asked again.
                    let _ = lastword_base::write_atomically(&fetched, path.to_string_lossy().as_bytes());
                    match Self::spawn(&path).await {
                        Ok(driver) => return Ok(driver),
                        Err(why) => rejected.push(format!("{} {why}", path.display())),
                    }
                }
                Err(why) => rejected.push(format!("none could be downloaded: {why}")),
            }
        }
        let message = format!("there is no driver for {}: {}", browser.product, rejected.join("; "));
        Err(Problem::new(Code::DriverNotFound, message))
    }

    pub fn is_fit_for(&self, browser: &DevTools) -> bool {
        let alive = self.process.lock().is_ok_and(|mut process| matches!(process.child.try_wait(), Ok(None)));
        alive && self.major_version == browser.major_version()
    }

    /// The driver announces its version and the port that it chose.
    async fn spawn(path: &Path) -> Result<Self, String> {
        // Whoever can reach a driver can have it run any program.
        let base = secret::generate().map_err(|problem| problem.message)?;
        let mut process =
            Process::spawn(path, &format!("--url-base={base}")).map_err(|error| format!("does not start ({error})"))?;
        let mut lines = BufReader::new(process.child.stdout.take().ok_or("has no output")?).lines();
        let announcement = async {
            let mut major_version = String::new();
            while let Ok(Some(line)) = lines.next_line().await {
                if let Some((_, port)) = line.split_once("successfully on port ") {
                    return Some((major_version, port.trim_end_matches('.').parse::<u16>().ok()?));
                }
                let version =
                    line.split(' ').find(|word| word.split('.').count() == 4).filter(|_| line.starts_with("Starting"));
                major_version.extend(version.and_then(|version| version.split('.').next()));
            }
            None
        };
        let announced = tokio::time::timeout(Duration::from_secs(20), announcement).await.ok().flatten();
        let (major_version, port) = announced.ok_or("does not start")?;
        // A driver whose output is not read would block on it.
        tokio::spawn(async move { while let Ok(Some(_)) = lines.next_line().await {} });
        tracing::debug!(path = %path.display(), major_version, "started chromedriver");
        Ok(Self { url: format!("http://127.0.0.1:{port}/{base}/"), major_version, process: Mutex::new(process) })
    }
}

pub(crate) fn capabilities(browser: &DevTools) -> Capabilities {
    let (name, options) =
        if browser.is_edge() { ("MicrosoftEdge", "ms:edgeOptions") } else { ("chrome", "goog:chromeOptions") };
    // `webSocketUrl` must never be among these: asking for BiDi blanks one of the browser's tabs.
    let asked = json!({
        "browserName": name,
        "pageLoadStrategy": "none",
        "unhandledPromptBehavior": "dismiss",
        options: {"debuggerAddress": browser.address},
    });
    serde_json::from_value(asked).unwrap_or_default()
}

/// The manager relies on `Drop` to end its driver, so it is used only to get the file.
async fn fetch(browser: &DevTools) -> Result<PathBuf, String> {
    let found = Arc::new(OnceLock::new());
    let note = found.clone();
    let manager = (WebDriverManager::builder().exact(browser.major_version()).stdio(StdioMode::Null))
        .on_status(move |status| {
            if let Status::DriverProcessSpawned { binary, .. } = status {
                note.get_or_init(|| binary.clone());
            }
        })
        .build();
    let launching = async { manager.launch(capabilities(browser)).await?.quit().await };
    let launched = tokio::time::timeout(Duration::from_secs(120), launching).await;
    found.get().cloned().ok_or_else(|| match launched {
        Ok(Err(error)) => brief(&error),
        _ => "timed out".to_owned(),
    })
}

/// The driver's process, which ends when this is dropped or this process dies in any way.
struct Process {
    child: Child,
    #[cfg(windows)]
    _job: win32job::Job,
}

impl Process {
    /// A shell stands between, and kills the driver when the pipe from this process closes. It has a process
    /// group of its own, so that a signal for ours cannot end the shell and spare the driver.
    #[cfg(unix)]
    fn spawn(path: &Path, flag: &str) -> std::io::Result<Self> {
        const GUARD: &str = r#"exec 3<&0
            "$DRIVER" --port=0 "$FLAG" 3<&- & driver=$!
            (read -r _ <&3; kill -9 $driver) >/dev/null & reader=$!
            wait $driver; kill $reader; wait"#;
        let mut command = Command::new("/bin/sh");
        command.args(["-c", GUARD]).env("DRIVER", path).env("FLAG", flag).process_group(0);
        Ok(Self { child: command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()? })
    }

    #[cfg(windows)]
    fn spawn(path: &Path, flag: &str) -> std::io::Result<Self> {
        let mut command = Command::new(path);
        command.args(["--port=0", flag]).kill_on_drop(true);
        let child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let job = win32job::Job::create_with_limit_info(win32job::ExtendedLimitInfo::new().limit_kill_on_job_close())?;
        job.assign_process(child.raw_handle().ok_or(std::io::ErrorKind::NotFound)? as isize)?;
        Ok(Self { child, _job: job })
    }
}
