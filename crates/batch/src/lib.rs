//! Many prompts from one file, asked once each however often the batch is killed and run again.
//!
//! [`Batch::check`] reads and checks a file with no browser. A [`Run`] works through it in an output folder.

mod check;
mod folder;
pub mod panel;
mod read;
mod results;
mod resume;
mod run;
#[cfg(test)]
mod tests;
mod vendor_schedule;

use std::path::PathBuf;

pub use check::Common;
use lastword_base::{Code, Problem, sha256};
use lastword_core::model::ModelChoice;
use lastword_engine::Request;
pub use read::{Format, MOST_BYTES};
pub use results::RowResult;
pub use run::{News, Options, Run, Summary, Tally};
use serde::Serialize;

/// Rows that have passed every check.
#[derive(Debug)]
pub struct Batch {
    pub rows: Vec<Row>,
    pub warnings: Vec<String>,
}

impl Batch {
    /// Whether any row leaves its model to the settings or to the site.
    pub fn leaves_a_model_open(&self) -> bool {
        self.rows.iter().any(|row| row.model_choice.model.is_none())
    }

    /// The files that its rows upload.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.rows.iter().flat_map(|row| &row.paths)
    }
}

/// One prompt for one vendor. It serialises alike from every way of saving its file.
#[derive(Clone, Debug, Serialize)]
pub struct Row {
    /// Where a spreadsheet or an editor shows it, counted from 1.
    #[serde(skip)]
    number: usize,
    /// The file's own id for it, or else one made from what it asks.
    pub id: String,
    vendor: String,
    #[serde(flatten)]
    model_choice: ModelChoice,
    /// As the batch file names them.
    files: Vec<String>,
    research: bool,
    pub prompt: String,
    #[serde(skip)]
    has_own_id: bool,
    /// The id as a file's name, without an extension.
    #[serde(skip)]
    stem: String,
    #[serde(skip)]
    paths: Vec<PathBuf>,
    #[serde(skip)]
    allow_secrets: bool,
}

impl Row {
    /// Everything that it asks for but the prompt, such as `gemini, model pro`.
    pub fn settings(&self) -> String {
        let mut parts = vec![self.vendor.clone()];
        parts.extend(self.model_choice.model.iter().map(|model| format!("model {model}")));
        parts.extend(self.model_choice.effort.iter().map(|effort| format!("effort {effort}")));
        parts.extend(self.research.then(|| "research".to_owned()));
        parts.extend(self.files.iter().map(|file| format!("file {file}")));
        parts.join(", ")
    }

    /// Tells its question from every other, wherever it stands and whatever it is called. Output folders store it.
    fn question(&self) -> String {
        let Self { vendor, model_choice: ModelChoice { model, effort }, files, research, prompt, .. } = self;
        sha256(serde_json::json!([vendor, model, effort, files, research, prompt]).to_string())
    }

    fn answer_file(&self) -> String {
        format!("{}.md", self.stem)
    }

    fn request(&self, key: Option<String>) -> Request {
        Request {
            vendor: Some(self.vendor.clone()),
            prompt: self.prompt.clone(),
            idempotency_key: key,
            model_choice: self.model_choice.clone(),
            research: self.research,
            files: self.paths.clone(),
            allow_secrets: self.allow_secrets,
            ..Request::default()
        }
    }
}

/// One thing wrong with a batch file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Mistake {
    row: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    column: Option<String>,
    message: String,
}

impl Mistake {
    fn new(row: usize, column: &str, message: impl Into<String>) -> Self {
        Self { row, column: Some(column.to_owned()).filter(|column| !column.is_empty()), message: message.into() }
    }
}

/// Why a batch does not begin. The problem's message lists the mistakes too.
#[derive(Debug)]
pub struct Refusal {
    pub problem: Box<Problem>,
    pub mistakes: Vec<Mistake>,
}

impl Refusal {
    /// Passes if there are no mistakes.
    fn of(code: Code, mut mistakes: Vec<Mistake>) -> Result<(), Self> {
        const MOST_LISTED: usize = 200;
        mistakes.sort_by_key(|mistake| mistake.row);
        mistakes.dedup();
        let mut lines = vec![match mistakes.len() {
            0 => return Ok(()),
            1 => "nothing was sent, because of 1 mistake:".to_owned(),
            count => format!("nothing was sent, because of {count} mistakes:"),
        }];
        lines.extend(mistakes.iter().take(MOST_LISTED).map(|Mistake { row, column, message }| match column {
            Some(column) => format!("  row {row}, column {column}: {message}"),
            None => format!("  row {row}: {message}"),
        }));
        if mistakes.len() > MOST_LISTED {
            lines.push(format!("  and {} more, which --json lists", mistakes.len() - MOST_LISTED));
        }
        Err(Self { problem: Box::new(Problem::new(code, lines.join("\n"))), mistakes })
    }
}

impl From<Problem> for Refusal {
    fn from(problem: Problem) -> Self {
        Self { problem: Box::new(problem), mistakes: Vec::new() }
    }
}
