//! A batch file's columns and cells.

use lastword_base::Problem;

use crate::refusal::Mistake;

pub const MOST_ROWS: usize = 100_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Column {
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
pub fn trimmed(cell: &str) -> &str {
    cell.trim_matches(is_blank)
}

pub fn is_blank(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}')
}

impl Column {
    pub fn named(name: &str) -> Option<Self> {
        let name = trimmed(name);
        COLUMNS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, column)| *column)
    }
}

/// One row's cells. A blank one is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cells {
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
    pub fn set(&mut self, column: Column, text: &str) {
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
pub struct Sheet {
    pub rows: Vec<Cells>,
    pub mistakes: Vec<Mistake>,
    pub warnings: Vec<String>,
    /// The first few columns that mean nothing to lastword.
    pub ignored: Vec<String>,
}

impl Sheet {
    pub fn add(&mut self, row: Result<Cells, Mistake>) -> Result<(), Problem> {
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
    pub fn column(&mut self, row: usize, name: &str, taken: &mut Vec<Column>) -> Result<Option<Column>, Mistake> {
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
        let near = COLUMNS.iter().find(|(known, _)| is_near(known) && !OWN_WORDS.contains(&lower.as_str()));
        if let Some((known, _)) = near {
            let why = format!("did you mean `{known}`? If not, give it a less similar name");
            return Err(Mistake::new(row, &name, why));
        }
        self.ignored.extend((self.ignored.len() < 20).then_some(name));
        Ok(None)
    }
}

pub fn too_many_rows() -> Problem {
    Problem::input(format!("the batch file has more than {MOST_ROWS} rows; split it"))
}
