//! Finds and signals the processes that one test has caused, by the temporary folder that only they know.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

/// Sends a signal such as `KILL` or `STOP`.
pub fn signal(name: &str, pids: &[u32]) {
    if pids.is_empty() {
        return;
    }
    let mut kill = Command::new("sh");
    kill.args(["-c", r#"kill -s "$0" "$@""#, name]).args(pids.iter().map(u32::to_string));
    // It fails for a process that has just ended by itself, which is no fault.
    kill.stderr(Stdio::null()).status().expect("sh runs");
}

/// The chromedrivers that a lastword with this home has started.
pub fn drivers_of(home: &Path) -> Vec<u32> {
    let variable = format!("LASTWORD_HOME={}\0", home.display());
    all()
        .filter(|&pid| read(pid, "comm").trim() == "chromedriver" && read(pid, "environ").contains(&variable))
        .collect()
}

/// Each process of the browsers whose profiles lie under this folder, with its command line.
pub fn browsers_under(folder: &Path) -> Vec<(u32, String)> {
    let flag = format!("--user-data-dir={}", folder.display());
    all().map(|pid| (pid, read(pid, "cmdline"))).filter(|(_, command)| command.contains(&flag)).collect()
}

pub fn kill_browsers_under(folder: &Path) {
    signal("KILL", &browsers_under(folder).into_iter().map(|(pid, _)| pid).collect::<Vec<_>>());
}

fn all() -> impl Iterator<Item = u32> {
    fs::read_dir("/proc")
        .expect("/proc is mounted")
        .flatten()
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

fn read(pid: u32, file: &str) -> String {
    String::from_utf8_lossy(&fs::read(format!("/proc/{pid}/{file}")).unwrap_or_default()).into_owned()
}
