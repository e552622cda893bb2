//! Turns the text of a batch file into cells. What the cells mean is for `check`.

mod json;
mod lines;
pub(crate) mod sheet;
mod table;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::path::Path;

use lastword_base::Problem;

use sheet::{Sheet, trimmed};

/// The largest batch file.
pub const MOST_BYTES: u64 = 64 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// CSV or TSV, with a header.
    Table,
    /// JSON Lines, or one JSON array.
    Json,
    /// A prompt on each line.
    Lines,
    /// The same, but only if the text is plainly a list of prompts.
    PlainList,
    /// The file's name says that it is none of these.
    Other,
}

impl Format {
    /// By the file's extension, or else by its text: spreadsheets save tab-separated `.txt` files.
    pub fn of(path: &Path, text: &str) -> Self {
        let text = &unfenced(text);
        match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "csv" | "tsv" | "tab" => Self::Table,
            "jsonl" | "ndjson" | "json" => Self::Json,
            _ if json::is_likely(text) => Self::Json,
            _ if table::is_likely(text) => Self::Table,
            "" | "txt" | "text" | "md" | "markdown" | "list" | "lst" | "prompts" => Self::PlainList,
            _ => Self::Other,
        }
    }

    pub(crate) fn read(self, text: &str) -> Result<Sheet, Problem> {
        let mut sheet = Sheet::default();
        match self {
            Self::Table => table::read(&unfenced(text), &mut sheet)?,
            Self::Json => json::read(&unfenced(text), &mut sheet)?,
            Self::Lines => lines::read(text, &mut sheet)?,
            Self::PlainList => {
                let text = unfenced(text);
                lines::check(&text).and_then(|()| lines::read(&text, &mut sheet))?;
            }
            Self::Other => return Err(lines::not_a_list("its name says that it is another kind of file")),
        }
        if sheet.rows.is_empty() && sheet.mistakes.is_empty() {
            return Err(Problem::input("the batch file has no prompts"));
        }
        if !sheet.ignored.is_empty() {
            sheet.warnings.push(format!("columns-ignored: {}", sheet.ignored.join(", ")));
        }
        Ok(sheet)
    }
}

/// What is copied from a chat often comes in a code fence. Its lines keep their numbers.
fn unfenced(text: &str) -> Cow<'_, str> {
    let is_fence = |line: &str| line.starts_with(['`', '~']) && lines::is_decoration(trimmed(line));
    let start = text.len() - text.trim_start().len();
    let inside = text.trim().split_once('\n').and_then(|(first, rest)| Some((first, rest.rsplit_once('\n')?)));
    match inside {
        Some((first, (inside, last))) if is_fence(first) && is_fence(last) => {
            format!("{}\n{inside}", &text[..start]).into()
        }
        _ => text.into(),
    }
}
