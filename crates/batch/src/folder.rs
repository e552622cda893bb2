//! The output folder: the answers, and under `.lastword` a record of each row that has been begun.
//!
//! A record holds its row's whole result, so a finished row needs neither its session nor its Markdown file.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use fs_err as fs;
use lastword_base::{Access, Code, Lock, Problem, Readers, STAGED, private_dir, replace_file, sha256};
use lastword_core::report::Report;
use lastword_engine::{Times, UsualModel};
use serde::{Deserialize, Serialize};

use crate::row::Row;

const VERSION: u32 = 1;

/// The tables, which are rewritten from the records.
pub(super) const CSV: &str = "results.csv";
pub(super) const JSON_LINES: &str = "results.jsonl";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Record {
    pub version: u32,
    /// Names the record. It is stored before the row is first asked.
    pub name: String,
    /// How often `--retry-failed` has given the row a new key.
    pub retries: u32,
    pub id: String,
    pub question: String,
    pub prompt_sha256: String,
    pub settings: String,
    /// Stored before the click. With one, a key that the store has forgotten may belong to a prompt that went.
    pub session: Option<String>,
    pub result: Option<Report>,
    pub times: Times,
    /// What the answer's file was last called.
    pub file: Option<String>,
    /// The model that its vendor's rows began with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usual_model: Option<UsualModel>,
    /// A hash of each file that it uploaded.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub uploaded: Vec<String>,
}

impl Record {
    pub fn new(name: &str, row: &Row) -> Self {
        Self {
            version: VERSION,
            name: name.to_owned(),
            id: row.id.clone(),
            question: row.question(),
            prompt_sha256: sha256(&row.prompt),
            settings: row.settings(),
            ..Self::default()
        }
    }

    /// The idempotency key.
    pub fn key(&self) -> String {
        format!("batch {} {}", self.name, self.retries)
    }

    pub fn answer(&self) -> Option<&str> {
        self.result.as_ref()?.answer_text.as_deref()
    }
}

/// Held by one batch at a time.
pub(super) struct Folder {
    root: PathBuf,
    own: PathBuf,
    _lock: Lock,
}

impl Folder {
    pub fn open(root: &Path) -> Result<Self, Problem> {
        let own = root.join(".lastword");
        let rows = own.join("rows");
        let foreign = [CSV, JSON_LINES].map(|table| root.join(table)).into_iter().find(|table| table.exists());
        if let Some(table) = foreign.filter(|_| !rows.exists()) {
            return Err(Problem::input(format!(
                "{} is there with no record of a batch that wrote it; move it, or use another output folder",
                table.display()
            )));
        }
        let made = fs::create_dir_all(root).and_then(|()| private_dir(&rows));
        made.map_err(|error| Problem::input(format!("cannot write to {}: {}", root.display(), error.kind())))?;
        let busy = || Problem::new(Code::BatchBusy, format!("another batch is running in {}", root.display()));
        let _lock = Lock::take_as(&own.join("lock"), Access::Alone, Duration::from_secs(1))?.ok_or_else(busy)?;
        // What a killed batch was writing.
        for entry in fs::read_dir(&own).into_iter().flatten().flatten() {
            if entry.file_name().to_string_lossy().starts_with(STAGED) {
                let _ = fs::remove_file(entry.path());
            }
        }
        Ok(Self { root: root.to_owned(), own, _lock })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    fn record_path(&self, name: &str) -> PathBuf {
        self.own.join("rows").join(format!("{name}.json"))
    }

    /// The names of all records, oldest first.
    pub fn names(&self) -> Result<Vec<String>, Problem> {
        let entries = fs::read_dir(self.own.join("rows"))?.collect::<io::Result<Vec<_>>>()?;
        let name = |entry: &fs::DirEntry| Some(entry.file_name().to_str()?.strip_suffix(".json")?.to_owned());
        let is_ours = |name: &String| ulid::Ulid::from_string(name).is_ok();
        let mut names: Vec<String> = entries.iter().filter_map(name).filter(is_ours).collect();
        names.sort_unstable();
        Ok(names)
    }

    /// Damage stops the batch, since the record may be all that says that its row was sent.
    pub fn load(&self, name: &str) -> Result<Option<Record>, Problem> {
        let path = self.record_path(name);
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            other => other?,
        };
        let why = match serde_json::from_slice::<Record>(&bytes) {
            Ok(record) if record.version > VERSION => {
                return Err(Problem::new(Code::StoreNewer, format!("{} is from a newer lastword", path.display())));
            }
            Ok(record) if record.name == name => return Ok(Some(record)),
            Ok(_) => "it has another name".to_owned(),
            Err(error) => error.to_string(),
        };
        Err(Problem::new(Code::BatchDamaged, format!("{} is damaged: {why}", path.display())))
    }

    pub fn save(&self, record: &Record) -> Result<(), Problem> {
        self.replace(&self.record_path(&record.name), |file| Ok(serde_json::to_writer(file, record)?))
    }

    pub fn forget(&self, record: &Record) -> Result<(), Problem> {
        Ok(fs::remove_file(self.record_path(&record.name))?)
    }

    /// Replaces a file in one step, so that a crash leaves the old content or the new.
    pub fn replace(&self, path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Problem> {
        Ok(replace_file(path, &self.own, Readers::Usual, fill)?)
    }

    /// Saves the record, and then its answer as the row's file.
    pub fn save_with_answer(&self, record: &mut Record, row: &Row) -> Result<(), Problem> {
        record.file = record.answer().map(|_| row.answer_file());
        self.save(record)?;
        let Some(answer) = record.answer() else { return Ok(()) };
        self.replace(&self.path(&row.answer_file()), |file| file.write_all(answer.as_bytes()))
    }
}
