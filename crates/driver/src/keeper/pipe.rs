//! A browser that speaks the debugging protocol on its descriptors 3 and 4. It ends when they close.

use std::ffi::OsString;
use std::process::Stdio;
use std::sync::Arc;
use std::time::{Duration, Instant};

use lastword_base::Problem;
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, Command};
use tokio::sync::mpsc;

use super::router::Router;
use crate::folder::Folder;
use crate::process::{PROFILE_IN_USE, PROFILE_TAKEN, START_LIMIT, STOP_LIMIT, TICK};

/// Without unsafe code, only a shell can give a child more than three descriptors.
const MOVE_DESCRIPTORS: &str = r#"exec "$0" "$@" 3<&0 4>&1 </dev/null >/dev/null"#;

/// How long the browser of a keeper that was killed gets to let go of the profile.
const HANDOVER: Duration = Duration::from_secs(9);

pub(super) struct PipedBrowser {
    child: Child,
    pub router: Arc<Router>,
    /// Such as `Chrome/156.0.8078.73`.
    pub product: String,
}

impl PipedBrowser {
    pub async fn start(folder: &Folder, words: &[OsString]) -> Result<Self, Problem> {
        let started = Instant::now();
        loop {
            // A browser that found its profile taken would open a window in the one that has it.
            while folder.profile_is_open() && started.elapsed() < HANDOVER {
                tokio::time::sleep(TICK * 4).await;
            }
            if folder.profile_is_open() {
                return Err(folder.failure("cannot start, because its profile is open in another window"));
            }
            let mut browser = Self::spawn(folder, words)?;
            match tokio::time::timeout(START_LIMIT, browser.await_first_tab()).await {
                Ok(Some(product)) => return Ok(Self { product, ..browser }),
                Ok(None) => {}
                Err(_) => return Err(folder.failure("does not answer on its debugging pipe")),
            }
            match tokio::time::timeout(STOP_LIMIT, browser.child.wait()).await {
                Ok(Ok(status)) if !status.success() && status.code() != Some(PROFILE_IN_USE) => {
                    return Err(folder.failure(format!("ended at once ({status})")));
                }
                Ok(_) if started.elapsed() < HANDOVER / 3 => tokio::time::sleep(HANDOVER / 3).await,
                Ok(_) => return Err(folder.failure(PROFILE_TAKEN)),
                Err(_) => return Err(folder.failure("was started by a program that closes its debugging pipe")),
            }
        }
    }

    fn spawn(folder: &Folder, words: &[OsString]) -> Result<Self, Problem> {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", MOVE_DESCRIPTORS]).args(words).kill_on_drop(true);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(folder.open_log()?);
        let mut child = command.spawn().map_err(|error| folder.failure(format!("did not start ({error})")))?;
        let pipes = child.stdin.take().zip(child.stdout.take());
        let (mut input, output) = pipes.ok_or_else(|| folder.failure("has no debugging pipe"))?;
        let (to_browser, mut outgoing) = mpsc::unbounded_channel::<String>();
        let router = Arc::new(Router::new(to_browser));
        // A message ends with a zero byte.
        tokio::spawn(async move {
            while let Some(message) = outgoing.recv().await
                && input.write_all((message + "\0").as_bytes()).await.is_ok()
            {}
        });
        let receiver = router.clone();
        tokio::spawn(async move {
            let mut messages = BufReader::new(output).split(0);
            while let Ok(Some(message)) = messages.next_segment().await {
                receiver.deliver(&String::from_utf8_lossy(&message));
            }
            receiver.end();
        });
        Ok(Self { child, router, product: String::new() })
    }

    /// Returns the browser's name and version, or `None` if the pipe has closed.
    async fn await_first_tab(&self) -> Option<String> {
        while self.router.tabs().await?.is_empty() {
            tokio::time::sleep(TICK).await;
        }
        Some(self.router.call("Browser.getVersion", json!({})).await?["product"].as_str()?.to_owned())
    }

    /// An orderly end lets the browser write its cookies down. One that takes too long is killed.
    pub async fn end(mut self, orderly: bool) {
        if orderly {
            let closing = async {
                self.router.call("Browser.close", json!({})).await;
                self.router.ended().await;
                self.child.wait().await
            };
            let _ = tokio::time::timeout(STOP_LIMIT, closing).await;
        }
        // It fails for a browser that has ended.
        let _ = self.child.kill().await;
    }
}
