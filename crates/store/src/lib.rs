//! The sessions on disk: a folder each, with a record and each turn's texts.
//!
//! Damage is reported and never overwritten, and one bad session hides no other.

mod downloads;
pub mod picker;
mod send_queue;
#[cfg(test)]
mod tests;
pub mod viewer;

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use lastword_base::{Code, Lock, Problem, io_problem, private_dir, sha256, write_atomically};
use lastword_core::archive::Archive;
use lastword_core::generated::point_at;
use lastword_core::ids::TurnId;
use lastword_core::judge::{Proof, Proven};
use lastword_core::report::Report;
use lastword_core::session::{Outcome, Session, VERSION};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use downloads::keep_as_new;

type Result<T> = std::result::Result<T, Problem>;

/// The name under which packed context is stored and uploaded.
pub const CONTEXT_FILE: &str = "context.md";

const RECORD: &str = "session.json";

/// The texts that a turn's folder holds.
#[derive(Clone, Copy)]
pub enum Text {
    Prompt,
    Partial,
    /// Packed context that goes as a file.
    Context,
    /// What was in the composer before it was cleared.
    Draft,
    /// A redacted capture of a page that was not understood.
    Capture,
    /// The answer as agbrowse had stored it.
    Imported,
    /// The paths of the files that went into the prompt or with it, as JSON.
    Inputs,
}

/// What an idempotency key stands for.
#[derive(Serialize, Deserialize)]
pub struct KeyRecord {
    pub turn: TurnId,
    /// A hash of the request.
    pub request: String,
    /// A hash of what its files held. Earlier releases stored none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub content: Option<String>,
}

pub struct Store {
    home: PathBuf,
}

impl Store {
    /// Nothing is created until something is stored.
    pub fn new(home: PathBuf) -> Self {
        Self { home }
    }

    fn folder(&self, session: &str) -> PathBuf {
        self.home.join("sessions").join(session)
    }

    /// A folder that the disk fails to show may well be there, and its key must not be free to send again.
    fn is_gone(&self, session: &str) -> bool {
        fs::symlink_metadata(self.folder(session)).is_err_and(|error| error.kind() == ErrorKind::NotFound)
    }

    pub fn turn_folder(&self, id: &TurnId) -> PathBuf {
        self.folder(&id.session).join(format!("turn-{}", id.number))
    }

    pub fn text_path(&self, id: &TurnId, text: Text) -> PathBuf {
        self.turn_folder(id).join(match text {
            Text::Prompt => "prompt.md",
            Text::Partial => "partial.md",
            Text::Context => CONTEXT_FILE,
            Text::Draft => "draft.md",
            Text::Capture => "capture.html",
            Text::Imported => "imported.md",
            Text::Inputs => "inputs.json",
        })
    }

    pub fn answer_path(&self, id: &TurnId) -> PathBuf {
        self.turn_folder(id).join("answer.md")
    }

    /// The ids of all sessions, oldest first.
    pub fn ids(&self) -> Result<Vec<String>> {
        let folder = self.home.join("sessions");
        let entries = match fs::read_dir(&folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            other => other.map_err(|error| io_problem("list", &folder, &error))?,
        };
        let names = entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
        let mut ids: Vec<String> = names.filter(|name| is_id(name)).collect();
        ids.sort_unstable();
        Ok(ids)
    }

    /// The session with this id, or this unique prefix of one, in any case.
    pub fn find(&self, prefix: &str) -> Result<Session> {
        let wanted = prefix.trim().to_ascii_uppercase();
        if is_id(&wanted) && self.folder(&wanted).is_dir() {
            return self.load(&wanted);
        }
        let ids: Vec<String> = self.ids()?.into_iter().filter(|id| id.starts_with(&wanted)).collect();
        match ids.as_slice() {
            [id] if !wanted.is_empty() => self.load(id),
            [_, _, ..] if !wanted.is_empty() => Err(ambiguous(&format!("{prefix:?} begins"), &ids)),
            _ => Err(Problem::new(Code::SessionNotFound, format!("there is no session {prefix:?}"))),
        }
    }

    pub fn load(&self, id: &str) -> Result<Session> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let path = self.folder(id).join(RECORD);
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound && self.is_gone(id) => {
                return Err(Problem::new(Code::SessionNotFound, format!("there is no session {id:?}")));
            }
            Err(error) if error.kind() == ErrorKind::NotFound => return Err(damaged(&path, "it is missing")),
            other => other.map_err(|error| io_problem("read", &path, &error))?,
        };
        let parsed = parse::<Session>(&path, &bytes);
        let version = match &parsed {
            Ok(session) => session.version,
            Err(_) => parse::<Versioned>(&path, &bytes)?.version,
        };
        if version > VERSION {
            let message = format!("{} has format {version}, and this lastword reads up to {VERSION}", path.display());
            return Err(Problem::new(Code::StoreNewer, message));
        }
        let session = parsed?;
        if session.id != id || session.turns.is_empty() {
            return Err(damaged(&path, "it has another id, or no turn"));
        }
        Ok(session)
    }

    /// Loads the session that holds this turn.
    pub fn load_turn(&self, id: &TurnId) -> Result<Session> {
        let session = self.load(&id.session)?;
        if (1..=session.turns.len()).contains(&id.number) {
            return Ok(session);
        }
        Err(damaged(&self.folder(&id.session).join(RECORD), &format!("it has no turn {}", id.number)))
    }

    /// Stores a new session, which appears whole and with its send lock held.
    pub fn create(&self, session: &Session, prompt: &str) -> Result<Lock> {
        let (staging, folder) = (self.folder(&format!(".{}", session.id)), self.folder(&session.id));
        write(&staging.join("turn-1").join("prompt.md"), prompt.as_bytes())?;
        write_json(&staging.join(RECORD), session)?;
        let lock = Lock::take(&self.lock_path(&format!("send-{}", session.id))?)?;
        fs::rename(&staging, &folder).map_err(|error| io_problem("create", &folder, &error))?;
        Ok(lock)
    }

    /// Lays a text of its first turn ready, to appear with the session when that is created.
    pub fn stage_text(&self, session: &str, text: Text, content: &str) -> Result<()> {
        self.save_text(&TurnId { session: format!(".{session}"), number: 1 }, text, content)
    }

    /// Changes the record that holds this turn, as it is on disk now, under its lock.
    pub fn update(&self, id: &TurnId, change: impl FnOnce(&mut Session)) -> Result<Session> {
        self.try_update(id, |session| {
            change(session);
            Ok(())
        })
    }

    pub fn try_update(&self, id: &TurnId, change: impl FnOnce(&mut Session) -> Result<()>) -> Result<Session> {
        let _lock = Lock::take(&self.lock_path(&format!("record-{}", id.session))?)?;
        let before = self.load_turn(id)?;
        let mut session = before.clone();
        change(&mut session)?;
        if session != before {
            session.updated_at = jiff::Timestamp::now();
            write_json(&self.folder(&id.session).join(RECORD), &session)?;
        }
        Ok(session)
    }

    /// Stores the answer and then the record that vouches for it, unless the turn has ended in another way.
    pub fn complete(&self, id: &TurnId, proven: &Proven, decide: impl FnOnce(&Session) -> Archive) -> Result<Session> {
        self.try_update(id, |session| {
            let turn = session.turn_mut(id);
            if !turn.is_finished() && !turn.stop_pressed {
                write(&self.answer_path(id), proven.answer().markdown.as_bytes())?;
                turn.complete(proven);
                session.turn_mut(id).archive = Some(decide(session));
                let _ = fs::remove_file(self.text_path(id, Text::Partial));
            }
            Ok(())
        })
    }

    /// The turn's result with its text. An answer that no longer matches its proof is damage.
    pub fn report(&self, session: &Session, id: &TurnId) -> Report {
        let report = session.report(id);
        let Outcome::Complete { proof, .. } = session.turn(id).outcome() else {
            return Report {
                partial_text: [Text::Partial, Text::Imported]
                    .into_iter()
                    .find_map(|text| self.text(id, text).ok().filter(|text| !text.is_empty())),
                ..report
            };
        };
        let path = self.answer_path(id);
        let damaged = |path: &Path, why: &str| match session.reopen_at() {
            Some(chat) if session.latest() == *id => damaged(path, why)
                .advising(format!("`lastword sessions adopt {}` reads the answer from the site again", chat.url)),
            Some(chat) => damaged(path, why).advising(format!("restore the file, or read the answer at {}", chat.url)),
            None => damaged(path, why),
        };
        match fs::read_to_string(&path) {
            Ok(text) if sha256(&text) == proof.sha256 => {
                let text = point_at(text, &session.turn(id).files);
                Report {
                    proof: Some(Proof { sha256: sha256(&text), ..proof.clone() }),
                    answer_text: Some(text),
                    ..report
                }
            }
            Ok(_) => report.failed(damaged(&path, "it is not the text that was proven")),
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::InvalidData) => {
                report.failed(damaged(&path, &error.to_string()))
            }
            Err(error) => report.failed(io_problem("read", &path, &error)),
        }
    }

    pub fn text(&self, id: &TurnId, text: Text) -> Result<String> {
        let path = self.text_path(id, text);
        fs::read_to_string(&path).map_err(|error| io_problem("read", &path, &error))
    }

    pub fn save_text(&self, id: &TurnId, text: Text, content: &str) -> Result<()> {
        write(&self.text_path(id, text), content.as_bytes())
    }

    fn lock_path(&self, name: &str) -> Result<PathBuf> {
        let folder = self.home.join("locks");
        private_dir(&folder).map_err(|error| io_problem("create", &folder, &error))?;
        Ok(folder.join(name))
    }

    /// Held from a turn's creation until its click, so that a sender that is slow can be told from one that died.
    pub fn try_send_lock(&self, session: &str) -> Result<Option<Lock>> {
        Lock::try_take(&self.lock_path(&format!("send-{session}"))?)
    }

    /// The same, allowing for a waiter that holds it for a moment to see whether it is free.
    pub fn wait_for_send_lock(&self, session: &str) -> Result<Option<Lock>> {
        self.wait_for_lock(&format!("send-{session}"))
    }

    pub fn wait_for_lock(&self, name: &str) -> Result<Option<Lock>> {
        Lock::take_within(&self.lock_path(name)?, Duration::from_millis(500))
    }

    pub fn try_lock(&self, name: &str) -> Result<Option<Lock>> {
        Lock::try_take(&self.lock_path(name)?)
    }

    /// Shared by the commands that are going to write the session's answer to this file themselves.
    pub fn output_lock_path(&self, session: &str, output: &Path) -> Result<PathBuf> {
        let folder = self.lock_path(&format!("outputs-{session}"))?;
        private_dir(&folder).map_err(|error| io_problem("create", &folder, &error))?;
        Ok(folder.join(sha256(output.as_os_str().as_encoded_bytes())))
    }

    /// Held while a remembered output is written and noted.
    pub fn outputs_lock(&self) -> Result<Lock> {
        Lock::take(&self.lock_path("outputs")?)
    }

    /// Held while a key is looked up and claimed.
    pub fn keys_lock(&self) -> Result<Lock> {
        Lock::take(&self.lock_path("keys")?)
    }

    fn key_path(&self, key: &str) -> PathBuf {
        self.home.join("keys").join(format!("{}.json", sha256(key)))
    }

    pub fn key(&self, key: &str) -> Result<Option<KeyRecord>> {
        let path = self.key_path(key);
        let key_record: KeyRecord = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            other => parse(&path, &other.map_err(|error| io_problem("read", &path, &error))?)?,
        };
        if !is_id(&key_record.turn.session) {
            return Err(damaged(&path, "it names no session"));
        }
        Ok(Some(key_record).filter(|key_record| !self.is_gone(&key_record.turn.session)))
    }

    pub fn save_key(&self, key: &str, key_record: &KeyRecord) -> Result<()> {
        write_json(&self.key_path(key), key_record)
    }

    /// Notes the tab that is left open for a person, and returns the one that it replaces.
    pub fn keep_tab(&self, vendor: &str, tab: &str) -> Result<Option<String>> {
        let _lock = Lock::take(&self.lock_path("kept-tabs")?)?;
        let path = self.home.join("kept-tabs").join(vendor);
        let earlier = fs::read_to_string(&path).ok().filter(|earlier| earlier != tab);
        write(&path, tab.as_bytes())?;
        Ok(earlier)
    }

    /// Notes that a session's chat is open, and returns those before it that are past the vendor's `most` latest.
    pub fn keep_chat_open(&self, vendor: &str, session: &str, most: usize) -> Result<Vec<String>> {
        let _lock = Lock::take(&self.lock_path("kept-tabs")?)?;
        let path = self.home.join("open-chats").join(vendor);
        let listed = fs::read_to_string(&path).unwrap_or_default();
        let others = listed.lines().filter(|id| is_id(id) && *id != session);
        let mut kept: Vec<String> = std::iter::once(session).chain(others).map(str::to_owned).collect();
        let older = kept.split_off(most.min(kept.len()));
        write(&path, kept.join("\n").as_bytes())?;
        Ok(older)
    }

    /// Removes a session in one step, so that no half of one is ever seen.
    pub fn remove(&self, id: &str) -> Result<()> {
        let (folder, doomed) = (self.folder(id), self.folder(&format!(".{id}")));
        let removed = fs::rename(&folder, &doomed).and_then(|()| fs::remove_dir_all(&doomed));
        removed.map_err(|error| io_problem("remove", &folder, &error))?;
        for lock in ["send", "record", "after", "attend", "watch", "search"] {
            let _ = fs::remove_file(self.lock_path(&format!("{lock}-{id}"))?);
        }
        let _ = fs::remove_dir_all(self.lock_path(&format!("outputs-{id}"))?);
        Ok(())
    }

    /// Forgets the keys whose sessions are gone.
    pub fn sweep_keys(&self) -> Result<()> {
        let _lock = self.keys_lock()?;
        for path in fs::read_dir(self.home.join("keys")).into_iter().flatten().flatten().map(|entry| entry.path()) {
            let key_record = fs::read(&path).ok().and_then(|bytes| parse::<KeyRecord>(&path, &bytes).ok());
            if key_record.is_some_and(|key_record| self.is_gone(&key_record.turn.session)) {
                fs::remove_file(&path).map_err(|error| io_problem("remove", &path, &error))?;
            }
        }
        Ok(())
    }
}

pub fn is_id(name: &str) -> bool {
    name.len() == 26 && name.bytes().all(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase())
}

pub fn ambiguous(what: &str, ids: &[String]) -> Problem {
    let shown = ids[ids.len().saturating_sub(10)..].join(", ");
    Problem::new(Code::SessionAmbiguous, format!("{what} {} sessions: {shown}", ids.len()))
}

fn damaged(path: &Path, why: &str) -> Problem {
    Problem::new(Code::StoreDamaged, format!("{} is damaged: {why}", path.display()))
}

fn parse<T: DeserializeOwned>(path: &Path, bytes: &[u8]) -> Result<T> {
    serde_json::from_slice(bytes).map_err(|error| damaged(path, &error.to_string()))
}

fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let written = path.parent().map_or(Ok(()), private_dir).and_then(|()| write_atomically(path, bytes));
    written.map_err(|error| io_problem("write", path, &error))
}

fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write(path, &serde_json::to_vec_pretty(value).map_err(|error| io_problem("write", path, &error.into()))?)
}
