//! Why a batch does not begin.

use lastword_base::{Code, Problem};
use serde::Serialize;

/// One thing wrong with a batch file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Mistake {
    pub(crate) row: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) column: Option<String>,
    pub(crate) message: String,
}

impl Mistake {
    pub(crate) fn new(row: usize, column: &str, message: impl Into<String>) -> Self {
        Self { row, column: Some(column.to_owned()).filter(|column| !column.is_empty()), message: message.into() }
    }
}

/// The problem's message lists the mistakes too.
#[derive(Debug)]
pub struct Refusal {
    pub problem: Box<Problem>,
    pub mistakes: Vec<Mistake>,
}

impl Refusal {
    /// Passes if there are no mistakes.
    pub(crate) fn of(code: Code, mut mistakes: Vec<Mistake>) -> Result<(), Self> {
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
