//! The table that ends a run of gates.

use std::time::Duration;

use anyhow::{Result, ensure};

/// Each has a note for the table.
pub enum Outcome {
    Passed(String),
    Failed(String),
    Skipped(String),
}

pub struct Row {
    pub name: String,
    pub outcome: Outcome,
    pub time: Duration,
}

impl Row {
    fn result_and_note(&self) -> (&str, &str) {
        match &self.outcome {
            Outcome::Passed(note) => ("passed", note),
            Outcome::Failed(note) => ("FAILED", note),
            Outcome::Skipped(note) => ("skipped", note),
        }
    }
}

pub fn table(rows: &[Row]) -> String {
    let mut lines = vec![format!("{:<14}{:<8}{:>9}", "Gate", "Result", "Time")];
    for row in rows {
        let (result, note) = row.result_and_note();
        let note = match note.split_once('\n') {
            Some((first, rest)) => format!("{first} (and {} more above)", rest.lines().count()),
            None => note.to_owned(),
        };
        let line = format!("{:<14}{result:<8}{:>7.1} s  {note}", row.name, row.time.as_secs_f64());
        lines.push(line.trim_end().to_owned());
    }
    let count = |result| rows.iter().filter(|row| row.result_and_note().0 == result).count();
    let (passed, failed, skipped) = (count("passed"), count("FAILED"), count("skipped"));
    let seconds = rows.iter().map(|row| row.time).sum::<Duration>().as_secs_f64();
    lines.push(format!("{passed} passed, {failed} failed, {skipped} skipped in {seconds:.1} s"));
    lines.join("\n")
}

pub fn verdict(rows: &[Row]) -> Result<()> {
    let failed = rows.iter().filter(|row| matches!(row.outcome, Outcome::Failed(_)));
    let names: Vec<&str> = failed.map(|row| row.name.as_str()).collect();
    ensure!(names.is_empty(), "run `cargo xtask gate {}` to try again", names.join(" "));
    Ok(())
}
