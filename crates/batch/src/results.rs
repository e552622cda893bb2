//! The results table: JSON Lines with every text exact, and CSV for a spreadsheet.

use std::borrow::Cow;
use std::io::{self, Write};
use std::sync::LazyLock;

use lastword_core::report::{Report, Sent, Status};
use lastword_engine::Times;
use regex::Regex;
use serde::Serialize;

/// Excel holds 32,767 UTF-16 units in a cell, and spills the rest into rows of their own.
const LONGEST_CELL: usize = 32_000;

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RowResult {
    pub row: usize,
    pub id: String,
    pub prompt: String,
    /// Relative to the output folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answer_file: Option<String>,
    #[serde(flatten)]
    pub report: Report,
    #[serde(flatten)]
    pub times: Times,
}

pub(super) fn json_lines(file: &mut dyn Write, results: impl Iterator<Item = io::Result<RowResult>>) -> io::Result<()> {
    for result in results {
        serde_json::to_writer(&mut *file, &result?)?;
        file.write_all(b"\n")?;
    }
    Ok(())
}

pub(super) fn csv(file: &mut dyn Write, results: impl Iterator<Item = io::Result<RowResult>>) -> io::Result<()> {
    // Without the mark, Excel reads UTF-8 as the local code page.
    file.write_all("\u{feff}".as_bytes())?;
    file.write_all(
        b"row,id,status,vendor,model,prompt,answer,answer_file,sent,seconds,session,url,error_code,error\r\n",
    )?;
    let mut builder = csv::WriterBuilder::new();
    let mut writer =
        builder.quote_style(csv::QuoteStyle::NonNumeric).terminator(csv::Terminator::CRLF).from_writer(file);
    for result in results {
        let RowResult { row, id, prompt, answer_file, report, times } = result?;
        let is_queued = report.status == Status::Polling && report.sent == Sent::No;
        let (code, error) = report.error.map(|error| (error.error_code.as_str().to_owned(), error.message)).unzip();
        let cells = [
            Some(row.to_string()),
            Some(id),
            Some(if is_queued { "queued".to_owned() } else { report.status.to_string() }),
            report.vendor,
            report.model.and_then(|model| model.observed.or(model.requested)),
            Some(prompt),
            report.answer_text,
            answer_file,
            Some(report.sent.to_string()),
            times.seconds().map(|seconds| format!("{seconds:.0}")),
            report.session_id,
            report.url,
            code,
            error,
        ];
        writer.write_record(cells.iter().map(|cell| as_text(cell.as_deref().unwrap_or_default()).into_owned()))?;
    }
    writer.flush()
}

/// A cell that a spreadsheet neither runs as a formula nor rewrites as another number or a date.
fn as_text(cell: &str) -> Cow<'_, str> {
    static REWRITTEN: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r"^(0[0-9]+|[0-9]{16,}|[0-9.]+[eE][+-]?[0-9]+|[0-9]+([-/:][0-9]+)+|[0-9]+[.,][0-9]*0)$").ok()
    });
    let start = cell.trim_start_matches(|c: char| c.is_whitespace() || c.is_control() || c == '\u{feff}');
    let is_live = start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
        || cell.starts_with(['\t', '\r'])
        || REWRITTEN.as_ref().is_some_and(|rewritten| rewritten.is_match(cell.trim()));
    let mut units = 0;
    let cut = cell.char_indices().find(|(_, c)| {
        units += c.len_utf16();
        units > LONGEST_CELL
    });
    let cell: Cow<'_, str> = match cut {
        Some((at, _)) => format!("{}\n[cut here: results.jsonl has all of it]", &cell[..at]).into(),
        None => cell.into(),
    };
    if is_live { format!("'{cell}").into() } else { cell }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text_in_a_spreadsheet() {
        for live in ["=1+1", "+1", "- a list", "@SUM(A1)", " \n=1", "\tx", "＝1", "007", "1e5", "3-4", "1/2", "1.10"] {
            assert_eq!(as_text(live), format!("'{live}"));
        }
        for plain in ["", "0", "42", "2.5", "a=b", "Two - three", "01K5A"] {
            assert_eq!(as_text(plain), plain);
        }
        let long = as_text(&"🫖".repeat(20_000)).into_owned();
        assert!(long.encode_utf16().count() < 32_767 && long.ends_with("all of it]"));
    }
}
