//! Turns the text of a batch file into cells. What the cells mean is for `check`.

mod json;
mod lines;
mod table;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::path::Path;

use lastword_base::Problem;

use crate::Mistake;

/// The largest batch file.
pub const MOST_BYTES: u64 = 64 << 20;

pub(super) const MOST_ROWS: usize = 100_000;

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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Column {
    Prompt,
    Id,
    Vendor,
    Model,
    Effort,
    File,
    Research,
}

const COLUMNS: [(&str, Column); 9] = [
    ("prompt", Column::Prompt),
    ("id", Column::Id),
    ("vendor", Column::Vendor),
    ("model", Column::Model),
    ("effort", Column::Effort),
    ("file", Column::File),
    ("research", Column::Research),
    ("files", Column::File),
    ("provider", Column::Vendor),
];

/// Words that are one letter away from a column, and that a sheet can well mean as they are.
const OWN_WORDS: [&str; 13] =
    ["mode", "modal", "motel", "film", "fill", "fine", "fire", "five", "mile", "pile", "tile", "filed", "provided"];

/// A cell without the spaces around it, seen or unseen.
fn trimmed(cell: &str) -> &str {
    cell.trim_matches(is_blank)
}

fn is_blank(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}')
}

impl Column {
    fn named(name: &str) -> Option<Self> {
        let name = trimmed(name);
        COLUMNS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, column)| *column)
    }
}

/// One row's cells. A blank one is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Cells {
    pub row: usize,
    pub prompt: String,
    pub id: String,
    pub vendor: String,
    pub model: String,
    pub effort: String,
    pub files: Vec<String>,
    pub research: String,
}

impl Cells {
    fn set(&mut self, column: Column, text: &str) {
        let text = trimmed(text);
        match column {
            Column::Prompt => self.prompt = text.to_owned(),
            Column::Id => self.id = text.to_owned(),
            Column::Vendor => self.vendor = text.to_lowercase(),
            Column::Model => self.model = text.to_lowercase(),
            Column::Effort => self.effort = text.to_lowercase(),
            Column::Research => self.research = text.to_lowercase(),
            Column::File => {
                self.files.extend(text.lines().map(trimmed).filter(|file| !file.is_empty()).map(str::to_owned));
            }
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Sheet {
    pub rows: Vec<Cells>,
    pub mistakes: Vec<Mistake>,
    pub warnings: Vec<String>,
    /// The first few columns that mean nothing to lastword.
    ignored: Vec<String>,
}

impl Sheet {
    pub fn read(text: &str, format: Format) -> Result<Self, Problem> {
        let mut sheet = Self::default();
        match format {
            Format::Table => table::read(&unfenced(text), &mut sheet)?,
            Format::Json => json::read(&unfenced(text), &mut sheet)?,
            Format::Lines => lines::read(text, &mut sheet)?,
            Format::PlainList => {
                let text = unfenced(text);
                lines::check(&text).and_then(|()| lines::read(&text, &mut sheet))?;
            }
            Format::Other => return Err(lines::not_a_list("its name says that it is another kind of file")),
        }
        if sheet.rows.is_empty() && sheet.mistakes.is_empty() {
            return Err(Problem::input("the batch file has no prompts"));
        }
        if !sheet.ignored.is_empty() {
            sheet.warnings.push(format!("columns-ignored: {}", sheet.ignored.join(", ")));
        }
        Ok(sheet)
    }

    fn add(&mut self, row: Result<Cells, Mistake>) -> Result<(), Problem> {
        if self.rows.len() + self.mistakes.len() >= MOST_ROWS {
            return Err(too_many_rows());
        }
        match row {
            Ok(cells) => self.rows.push(cells),
            Err(mistake) => self.mistakes.push(mistake),
        }
        Ok(())
    }

    /// What a header's cell or a JSON key stands for. A sheet may have columns of its own, but a near miss is refused:
    /// ignoring `modle` would send every row to the wrong model.
    fn column(&mut self, row: usize, name: &str, taken: &mut Vec<Column>) -> Result<Option<Column>, Mistake> {
        let name: String = trimmed(name).chars().take(40).collect();
        if let Some(column) = Column::named(&name) {
            if !taken.contains(&column) {
                taken.push(column);
            } else if column != Column::File {
                return Err(Mistake::new(row, &name, "this column is given twice; remove or rename one"));
            }
            return Ok(Some(column));
        }
        if name.is_empty() || self.ignored.contains(&name) {
            return Ok(None);
        }
        let lower = name.to_lowercase();
        let is_near = |known: &str| known.len() > 2 && strsim::osa_distance(known, &lower) == 1;
        match COLUMNS.iter().find(|(known, _)| is_near(known) && !OWN_WORDS.contains(&lower.as_str())) {
            Some((known, _)) => {
                Err(Mistake::new(row, &name, format!("did you mean `{known}`? If not, give it a less similar name")))
            }
            None => {
                self.ignored.extend((self.ignored.len() < 20).then_some(name));
                Ok(None)
            }
        }
    }
}

pub(super) fn too_many_rows() -> Problem {
    Problem::input(format!("the batch file has more than {MOST_ROWS} rows; split it"))
}
