//! How a browser's process starts and ends, with a keeper or without.

use std::process::Stdio;
use std::time::Duration;

use tokio::process::{Child, Command};

pub(crate) const START_LIMIT: Duration = Duration::from_secs(45);
pub(crate) const STOP_LIMIT: Duration = Duration::from_secs(20);
pub(crate) const TICK: Duration = Duration::from_millis(25);

/// How Chrome exits when another Chrome has its profile.
pub(crate) const PROFILE_IN_USE: i32 = 21;
pub(crate) const PROFILE_TAKEN: &str = "ended at once, as it does when its profile is open in another window";

/// Keeps a signal that is meant for this command from a process that is to outlive it.
pub(crate) fn detach(command: &mut Command) {
    #[cfg(unix)]
    command.process_group(0);
    // DETACHED_PROCESS and CREATE_NEW_PROCESS_GROUP.
    #[cfg(windows)]
    command.creation_flags(0x0000_0208);
}

/// Asks the browser to end, so that it writes its cookies down, and kills it only if it will not.
pub(crate) async fn end(child: &mut Child) {
    if let Some(pid) = child.id() {
        // Chrome takes SIGINT as an ordinary exit, but SIGTERM as the end of the session, which skips that writing.
        let (program, args) =
            if cfg!(windows) { ("taskkill", vec!["/PID"]) } else { ("/bin/sh", vec!["-c", "kill -INT $0"]) };
        let mut command = Command::new(program);
        let _ = command.args(args).arg(pid.to_string()).stdout(Stdio::null()).stderr(Stdio::null()).status().await;
    }
    if tokio::time::timeout(STOP_LIMIT, child.wait()).await.is_err() {
        let _ = child.kill().await;
    }
}
