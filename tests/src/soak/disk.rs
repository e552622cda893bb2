//! Breaks a run's home folder in ways that need no privileges, and mends it again.
//!
//! The broken and the whole change places in one step, so lastword never meets a file that is merely missing.

use std::fs;
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, RenameFlags, renameat_with};
use serde_json::Value;

/// The files of a run's turn, as `docs/store.md` lays them out.
pub(super) struct Files<'a> {
    pub home: &'a Path,
    /// The turn's number.
    pub number: usize,
}

impl Files<'_> {
    /// The entry whose name sorts last, which among sessions is the newest.
    fn last_in(&self, folder: &str) -> Option<PathBuf> {
        let entries = fs::read_dir(self.home.join(folder)).ok()?.flatten();
        entries.filter(|entry| !entry.file_name().to_string_lossy().starts_with('.')).map(|entry| entry.path()).max()
    }

    fn session(&self) -> Option<PathBuf> {
        self.last_in("sessions")
    }

    pub fn turn(&self) -> Option<PathBuf> {
        Some(self.session()?.join(format!("turn-{}", self.number)))
    }

    /// Null if it cannot be read.
    pub fn record(&self) -> Value {
        let bytes = self.session().and_then(|session| fs::read(session.join("session.json")).ok());
        serde_json::from_slice(&bytes.unwrap_or_default()).unwrap_or_default()
    }

    pub fn turn_in_record(&self) -> Value {
        self.record()["turns"][self.number - 1].clone()
    }
}

/// Something broken at `path`, with the original kept aside.
pub(super) struct Broken {
    pub path: PathBuf,
    aside: PathBuf,
    /// What a damaged file holds.
    content: Option<Vec<u8>>,
}

impl Broken {
    fn exchange(&self) -> bool {
        renameat_with(CWD, &self.path, CWD, &self.aside, RenameFlags::EXCHANGE).is_ok()
    }

    /// Puts the original back, unless a write that was already under way has replaced the damage.
    pub fn restore(&self) -> bool {
        let still_broken = |content: &Vec<u8>| fs::read(&self.path).is_ok_and(|now| now == *content);
        self.content.as_ref().is_none_or(still_broken) && self.exchange()
    }
}

/// Makes every call on one folder fail, by a link to itself in its place.
pub(super) fn fail(files: &Files<'_>, variant: usize) -> Option<Broken> {
    let [sessions, keys, locks] = ["sessions", "keys", "locks"].map(|name| Some(files.home.join(name)));
    let path = pick([sessions, files.session(), files.session(), files.turn(), keys, locks], variant)?;
    let aside = files.home.join("failing");
    std::os::unix::fs::symlink(path.file_name()?, &aside).ok()?;
    Some(Broken { path, aside, content: None }).filter(Broken::exchange)
}

/// Cuts one file short, empties it, or fills it with zeros, as a crash of the machine can.
pub(super) fn damage(files: &Files<'_>, variant: usize) -> Option<Broken> {
    let record = files.session().map(|session| session.join("session.json"));
    let answer = files.turn().map(|turn| turn.join("answer.md"));
    let path = pick([record.clone(), record, files.last_in("keys"), answer], variant / 3)?;
    let whole = fs::read(&path).ok()?;
    let content = match variant % 3 {
        0 => whole[..whole.len() / 2].to_vec(),
        1 => Vec::new(),
        _ => vec![0; whole.len()],
    };
    let aside = files.home.join("undamaged");
    fs::write(&aside, &content).ok()?;
    Some(Broken { path, aside, content: Some(content) }).filter(Broken::exchange)
}

fn pick<const N: usize>(paths: [Option<PathBuf>; N], variant: usize) -> Option<PathBuf> {
    let there: Vec<_> = paths.into_iter().flatten().filter(|path| path.exists()).collect();
    there.get(variant.checked_rem(there.len())?).cloned()
}
