//! Finds the sessions of processes that died between asking for one and using it.
//!
//! A pending session has a file that its process keeps locked. Its name goes into the request as a capability.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde_json::Value;

pub(crate) const CAPABILITY: &str = "lastword:ticket";

pub(crate) struct PendingSession {
    pub name: String,
    path: PathBuf,
    file: File,
}

impl PendingSession {
    pub fn new(folder: &Path, address: &str) -> io::Result<Self> {
        let name = format!("{:016x}", RandomState::new().hash_one(SystemTime::now()));
        let path = folder.join(format!("{name}.ticket"));
        let mut file = File::options().create_new(true).write(true).open(&path)?;
        file.lock()?;
        file.write_all(address.as_bytes())?;
        Ok(Self { name, path, file })
    }

    /// Those for this address that nobody holds.
    pub fn abandoned(folder: &Path, address: &str) -> Vec<Self> {
        let take = |path: PathBuf| {
            let name = path.file_name()?.to_str()?.strip_suffix(".ticket")?.to_owned();
            let file = File::open(&path).ok()?;
            file.try_lock().ok()?;
            // Its holder may have finished with it since it was opened.
            (path.exists() && io::read_to_string(&file).ok()? == address).then_some(Self { name, path, file })
        };
        fs::read_dir(folder).into_iter().flatten().flatten().filter_map(|entry| take(entry.path())).collect()
    }

    pub fn age(&self) -> Duration {
        self.file.metadata().and_then(|file| file.modified()).ok().and_then(|at| at.elapsed().ok()).unwrap_or_default()
    }

    /// Its session is accounted for, or there is none.
    pub fn finish(self) {
        let _ = fs::remove_file(&self.path);
    }

    /// The id of its session in a Grid's status, or in chromedriver's list of sessions.
    pub fn session_in<'a>(&self, listing: &'a Value) -> Option<&'a str> {
        let items = |value: &'a Value| value.as_array().into_iter().flatten();
        let on_nodes = items(&listing["nodes"]).flat_map(|node| items(&node["slots"])).map(|slot| &slot["session"]);
        let ours = items(listing).chain(on_nodes).find(|session| session["capabilities"][CAPABILITY] == *self.name)?;
        ours["sessionId"].as_str().or(ours["id"].as_str())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_one_that_was_dropped_unfinished_leads_to_its_session() {
        let folder = tempfile::tempdir().unwrap();
        let [_held, finished, dropped, elsewhere] =
            ["here", "here", "here", "there"].map(|address| PendingSession::new(folder.path(), address).unwrap());
        let name = dropped.name.clone();
        finished.finish();
        drop((dropped, elsewhere));
        let found = PendingSession::abandoned(folder.path(), "here");
        assert_eq!(found.iter().map(|pending| &pending.name).collect::<Vec<_>>(), [&name]);

        let session = |id: &str, pending: &str| json!({"sessionId": id, "capabilities": {CAPABILITY: pending}});
        let slots =
            json!([{"session": null}, {"session": session("theirs", "0")}, {"session": session("ours", &name)}]);
        assert_eq!(found[0].session_in(&json!({"nodes": [{"slots": slots}]})), Some("ours"));
        assert_eq!(found[0].session_in(&json!([session("theirs", "0")])), None);
    }
}
