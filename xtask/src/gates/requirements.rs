//! Every row of the requirements has a test that runs, and whose name begins with the row's id.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};

use super::findings::none_of;

/// A section's letter and a row's number.
type Id = (char, u32);

/// `listed` and `ignored` are what the test binaries print for `--list`, without and with `--ignored`.
pub fn check(page: &str, listed: &str, ignored: &str) -> Result<String> {
    let rows = rows(page)?;
    let ignored: BTreeSet<&str> = ignored.lines().collect();
    let tests = listed.lines().filter(|line| !ignored.contains(line)).filter_map(|line| line.strip_suffix(": test"));
    let (mut tested, mut findings) = (BTreeSet::new(), Vec::new());
    for test in tests {
        let name = test.rsplit("::").next().unwrap_or(test);
        let in_a_section = |id: &Id| rows.iter().any(|row| row.0 == id.0);
        for (letter, number) in name.split('_').map_while(id).take_while(in_a_section) {
            if !rows.contains(&(letter, number)) {
                findings.push(format!("{test} is named for {letter}{number}, which is no requirement"));
            }
            tested.insert((letter, number));
        }
    }
    findings.extend(rows.difference(&tested).map(|(letter, number)| {
        format!("{letter}{number} has no test: none begins with {}{number}_", letter.to_ascii_lowercase())
    }));
    none_of(&findings)?;
    Ok(format!("{} rows", rows.len()))
}

fn id(word: &str) -> Option<Id> {
    let letter = word.chars().next().filter(char::is_ascii_alphabetic)?;
    Some((letter.to_ascii_uppercase(), word[1..].parse().ok()?))
}

/// The ids in the first column of the tables, where a cell can be `F1`, `R9, R10` or `R2–R4`.
fn rows(page: &str) -> Result<BTreeSet<Id>> {
    let cells = page.lines().filter_map(|line| line.trim().strip_prefix('|')?.split('|').next());
    let mut rows = BTreeSet::new();
    for part in cells.filter(|cell| cell.contains(char::is_numeric)).flat_map(|cell| cell.split(',')) {
        let (first, last) = part.split_once(['–', '-']).unwrap_or((part, part));
        let range = id(first.trim()).zip(id(last.trim())).filter(|(first, last)| first.0 == last.0 && first <= last);
        let (first, last) = range.with_context(|| format!("{:?} is not an id or a range of ids", part.trim()))?;
        rows.extend((first.1..=last.1).map(|number| (first.0, number)));
    }
    ensure!(!rows.is_empty(), "the requirements have no rows");
    Ok(rows)
}

#[cfg(test)]
mod tests {
    use super::*;

    const PAGE: &str = "| # | Rule |\r\n|---|---|\r\n| F1 | See F7 |\r\n| R2–R4 | … |\r\n| R9, R10 | … |\r\n";
    const OTHERS: &str = "text::r2_r3_r4_wrappers: test\nr9_r10_openings: test\nh1_is_a_heading: test\n";

    #[test]
    fn a_row_without_a_test_is_named() {
        let untested = Err("F1 has no test: none begins with f1_");
        let cases = [
            ("all there", "judge::f1_stop: test", "", Ok("6 rows")),
            ("missing", "", "", untested),
            ("ignored", "judge::f1_stop: test", "judge::f1_stop: test", untested),
            ("only in the middle of a name", "stop_as_in_f1: test", "", untested),
            ("only a module's name", "f1_rows::stop: test", "", untested),
            ("no such row", "f1_f12_stop: test", "", Err("f1_f12_stop is named for F12, which is no requirement")),
        ];
        for (name, listed, ignored, expected) in cases {
            let found = check(PAGE, &format!("{OTHERS}{listed}"), ignored).map_err(|error| error.to_string());
            assert_eq!(found.as_deref().map_err(String::as_str), expected, "{name}");
        }
    }

    #[test]
    fn every_id_of_a_range_needs_its_test() {
        let error = check(PAGE, "f1_r2_r4_r9_r10_all: test", "").unwrap_err();
        assert_eq!(error.to_string(), "R3 has no test: none begins with r3_");
    }

    #[test]
    fn a_page_that_cannot_be_read_does_not_pass() {
        for page in ["", "| F1 and F2 | … |", "| R4–R2 | … |"] {
            assert!(rows(page).is_err(), "{page}");
        }
    }
}
