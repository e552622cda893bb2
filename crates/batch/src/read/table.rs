//! CSV, TSV and Markdown tables. The header says which separator is in use, and whatever is above it is a title.

use lastword_base::Problem;

use super::lines::is_decoration;
use super::sheet::{Cells, Column, Sheet, is_blank, trimmed};
use crate::refusal::Mistake;

const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];

/// For a table of one column, whose cells a spreadsheet quotes only for its own separator. No text holds it.
const NO_SEPARATOR: char = '\0';

/// How many lines with something in them are searched for the header.
const HEADER_WITHIN: usize = 20;

struct Header {
    offset: usize,
    row: usize,
    separator: char,
    known_columns: usize,
    /// How many lines above it have something in them.
    titles: usize,
}

/// The line with a `prompt` cell that names the most columns, and the first of several such.
fn header(text: &str) -> Option<Header> {
    let starts =
        text.split_inclusive('\n').scan(0, |end, line| Some((std::mem::replace(end, *end + line.len()), line)));
    let is_filled = |line: &str| line.contains(|c: char| !c.is_whitespace() && c != '"' && !SEPARATORS.contains(&c));
    let lines = starts.zip(1..).filter(|((_, line), _)| is_filled(line)).take(HEADER_WITHIN);
    let candidates = lines.enumerate().flat_map(|(titles, ((offset, line), row))| {
        SEPARATORS.into_iter().filter_map(move |separator| {
            let known = || line.split(separator).filter_map(|cell| Column::named(trimmed(cell).trim_matches('"')));
            let separator =
                if line.contains(SEPARATORS) { line.contains(separator).then_some(separator)? } else { NO_SEPARATOR };
            let header = Header { offset, row, separator, known_columns: known().count(), titles };
            known().any(|column| column == Column::Prompt).then_some(header)
        })
    });
    candidates.min_by_key(|header| std::cmp::Reverse(header.known_columns))
}

/// Whether it has a header that no list of prompts would have by chance.
pub(super) fn is_likely(text: &str) -> bool {
    header(text).is_some_and(|Header { offset, known_columns, separator, titles, .. }| {
        let line = text[offset..].lines().next().unwrap_or_default();
        let is_name = |cell: &str| cell.split_whitespace().count() <= 4 && !trimmed(cell).ends_with(['?', '.', '!']);
        let is_only_names = line.split(separator).all(is_name) && (titles == 0 || separator != NO_SEPARATOR);
        known_columns > 1 || separator == '\t' || is_only_names
    })
}

pub(super) fn read(text: &str, sheet: &mut Sheet) -> Result<(), Problem> {
    let Some(Header { offset, row: first, separator, titles, .. }) = header(text) else {
        let opening: String = trimmed(text).lines().next().unwrap_or_default().chars().take(80).collect();
        return Err(Problem::input(format!(
            "the batch file has no header with a `prompt` column, and begins {opening:?}; add one, or read it as a \
             prompt per line with `--format text`"
        )));
    };
    if titles > 0 {
        sheet.warnings.push(format!("title-skipped: the header is row {first}, and what stands above it is not asked"));
    }
    let (above, table) = text.split_at(offset);
    let is_markdown = separator == '|' && table.lines().nth(1).is_some_and(is_rule);
    let (regular, broken) =
        if is_markdown { from_markdown(table, first) } else { regularised(table, separator, first) };
    let titles: Vec<_> = above.lines().map(|line| title_of(line, separator)).filter(|it| !it.is_empty()).collect();
    let mut reader = csv::ReaderBuilder::new();
    let mut reader =
        reader.has_headers(false).flexible(true).delimiter(separator as u8).from_reader(regular.as_bytes());
    let (mut record, mut columns, mut width) = (csv::StringRecord::new(), Vec::new(), 0);
    for row in first.. {
        if !reader.read_record(&mut record).map_err(|error| Problem::input(format!("row {row}: {error}")))? {
            break;
        }
        let filled = record.iter().enumerate().filter(|(_, cell)| !trimmed(cell).is_empty());
        let Some((last, _)) = filled.last() else { continue };
        if row == first {
            let mut taken = Vec::new();
            for name in &record {
                let column = sheet.column(row, name, &mut taken);
                columns.push(column.or_else(|mistake| sheet.add(Err(mistake)).map(|()| None))?);
            }
            width = last + 1;
        } else if last >= width {
            let why = format!("the header has no such column; a cell with {separator:?} in it needs \"quotes\"");
            sheet.add(Err(Mistake::new(row, &(last + 1).to_string(), why)))?;
        // Files that were joined repeat their header, and the title above it.
        } else if last + 1 < width || !record.iter().map(Column::named).zip(&columns).all(|(is, was)| is == *was) {
            let mut cells = Cells { row, ..Cells::default() };
            let known = columns.iter().zip(&record).filter_map(|(column, cell)| Some(((*column)?, cell)));
            known.for_each(|(column, cell)| cells.set(column, cell));
            let line = || record.iter().collect::<Vec<_>>().join(&separator.to_string());
            let is_header = record.iter().any(|cell| Column::named(cell) == Some(Column::Prompt))
                && (Column::named(&cells.prompt).is_some() || record.iter().filter_map(Column::named).count() > 1);
            if is_header {
                let why = "this is a header with other columns than the first; make them alike";
                sheet.add(Err(Mistake::new(row, "", why)))?;
            } else if is_decoration(&cells.prompt) {
                let why = "this is a rule or a fence, not a prompt; remove the row";
                sheet.add(Err(Mistake::new(row, "prompt", why)))?;
            } else if titles.is_empty() || !titles.contains(&title_of(&line(), separator)) {
                sheet.add(Ok(cells))?;
            }
        }
    }
    sheet.mistakes.extend(broken);
    Ok(())
}

fn title_of(line: &str, separator: char) -> &str {
    line.trim_matches(|c| is_blank(c) || c == separator || c == '"')
}

/// Whether this is the line under a Markdown table's header.
fn is_rule(line: &str) -> bool {
    line.contains('-') && line.contains('|') && line.chars().all(|c| "|-: ".contains(c))
}

/// A Markdown table in the form that `regularised` gives. Quotes mean nothing in it, and `\|` is a bar in a cell.
fn from_markdown(text: &str, first: usize) -> (String, Option<Mistake>) {
    let mut table = String::with_capacity(text.len());
    for (line, row) in text.lines().map(trimmed).zip(first..) {
        if !line.is_empty() && !line.contains('|') {
            let why = "the table has ended, and this line is no row of it; remove it";
            return (table, Some(Mistake::new(row, "", why)));
        }
        let line = if is_rule(line) { String::new() } else { line.replace("\\|", &NO_SEPARATOR.to_string()) };
        let cells = line.strip_prefix('|').unwrap_or(&line).split('|');
        let quoted: Vec<_> =
            cells.map(|cell| format!("\"{}\"", cell.replace('"', "\"\"").replace(NO_SEPARATOR, "|"))).collect();
        table.extend([quoted.join("|").as_str(), "\n"]);
    }
    (table, None)
}

/// The same table with no spaces outside its quotes, and with a cell in each empty line so that rows keep their
/// numbers. It ends before a quote that is left open, which the `csv` crate would let swallow the rows below.
fn regularised(mut rest: &str, separator: char, mut row: usize) -> (String, Option<Mistake>) {
    let (mut table, mut row_start, mut column) = (String::with_capacity(rest.len()), 0, 1);
    let (ends, is_space) = ([separator, '\n'], |c: char| is_blank(c) && c != separator && c != '\n');
    while !rest.is_empty() {
        rest = rest.trim_start_matches(is_space);
        let quoted = rest.starts_with('"').then(|| quoted_length(rest).map(|length| rest.split_at(length)));
        match quoted.map(|cell| cell.map(|(cell, after)| (cell, after.trim_start_matches(is_space)))) {
            Some(Some((cell, after))) if after.is_empty() || after.starts_with(ends) => {
                table.push_str(cell);
                rest = after;
            }
            // Such as `"Carpe diem" means what?`, typed by hand, is taken as it stands.
            Some(cell) if cell.is_none_or(|(cell, _)| cell.contains(ends)) => {
                table.truncate(row_start);
                let why =
                    "a quote opens here and does not close at the cell's end; write a quote inside quotes as \"\"";
                return (table, Some(Mistake::new(row, &column.to_string(), why)));
            }
            _ => {
                let (cell, after) = rest.split_at(rest.find(ends).unwrap_or(rest.len()));
                table.extend(["\"", &cell.replace('"', "\"\""), "\""]);
                rest = after;
            }
        }
        let mut after = rest.chars();
        let end = after.next();
        table.extend(end);
        (rest, column) = (after.as_str(), column + 1);
        if end == Some('\n') {
            (row, row_start, column) = (row + 1, table.len(), 1);
        }
    }
    (table, None)
}

/// The length of the quoted text that `text` begins with.
fn quoted_length(text: &str) -> Option<usize> {
    let mut at = 1;
    loop {
        at += text[at..].find('"')? + 1;
        if !text[at..].starts_with('"') {
            return Some(at);
        }
        at += 1;
    }
}
