//! JSON Lines, objects of several lines each, or one JSON array. A row is an object, or a string that is its prompt.

use lastword_base::Problem;
use serde::de::{Deserialize, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use super::sheet::{Cells, Column, Sheet, trimmed};
use crate::refusal::Mistake;

/// A row's fields in order. A map would keep only the last of two with one name.
struct Fields(Vec<(String, Value)>);

impl<'de> Deserialize<'de> for Fields {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Fields {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("an object with a `prompt`")
    }

    fn visit_str<E>(self, prompt: &str) -> Result<Self, E> {
        Ok(Self(vec![("prompt".to_owned(), prompt.into())]))
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(field) = map.next_entry()? {
            self.0.push(field);
        }
        Ok(self)
    }
}

/// Adds an array's rows as they are read, so that one of any length ends at the limit on rows.
struct Rows<'a> {
    sheet: &'a mut Sheet,
    refusal: &'a mut Option<Problem>,
}

impl<'de> Visitor<'de> for Rows<'_> {
    type Value = ();

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        for row in 1.. {
            let Some(fields) = items.next_element()? else { break };
            let cells = cells(row, fields, self.sheet);
            if let Err(problem) = self.sheet.add(cells) {
                return Err(A::Error::custom(&self.refusal.insert(problem).message));
            }
        }
        Ok(())
    }
}

/// Whether it begins as an object, or an array of rows, does.
pub(super) fn is_likely(text: &str) -> bool {
    let text = text.trim_start();
    let first = text.strip_prefix('[').unwrap_or(text).trim_start();
    first.strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with('"'))
        || (text.starts_with('[') && first.starts_with('"'))
}

pub(super) fn read(text: &str, sheet: &mut Sheet) -> Result<(), Problem> {
    if text.trim_start().starts_with('[') {
        let (mut reader, mut refusal) = (serde_json::Deserializer::from_str(text), None);
        let read = reader.deserialize_seq(Rows { sheet, refusal: &mut refusal }).and_then(|()| reader.end());
        let not_rows = |error| Problem::input(format!("the batch file is not a JSON array of rows: {error}"));
        return read.map_err(|error| refusal.unwrap_or_else(|| not_rows(error)));
    }
    let mut first = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    if first.next().is_some_and(|value| value.is_ok()) && text[..first.byte_offset()].trim().contains('\n') {
        return read_objects(text, sheet);
    }
    for (line, row) in text.lines().map(trimmed).zip(1..).filter(|(line, _)| !line.is_empty()) {
        let fields = serde_json::from_str(line).map_err(|error| {
            let why = error.to_string().replace(" at line 1 column ", " at character ");
            Mistake::new(row, "", format!("the line is not one whole JSON object: {why}"))
        });
        let cells = fields.and_then(|fields| cells(row, fields, sheet));
        sheet.add(cells)?;
    }
    Ok(())
}

/// Objects that take several lines each, numbered in their order.
fn read_objects(text: &str, sheet: &mut Sheet) -> Result<(), Problem> {
    for (fields, row) in serde_json::Deserializer::from_str(text).into_iter().zip(1..) {
        let fields = fields.map_err(|error| Problem::input(format!("the batch file is not JSON: {error}")))?;
        let cells = cells(row, fields, sheet);
        sheet.add(cells)?;
    }
    Ok(())
}

fn cells(row: usize, Fields(fields): Fields, sheet: &mut Sheet) -> Result<Cells, Mistake> {
    let (mut cells, mut taken) = (Cells { row, ..Cells::default() }, Vec::new());
    for (name, value) in fields {
        let Some(column) = sheet.column(row, &name, &mut taken)? else { continue };
        match (column, value) {
            (_, Value::Null) => {}
            // Spaces inside a JSON string are meant.
            (Column::Prompt, Value::String(prompt)) => cells.prompt = prompt,
            (_, Value::String(text)) => cells.set(column, &text),
            (Column::Id | Column::Model | Column::Research, Value::Number(number)) => {
                cells.set(column, &number.to_string());
            }
            (Column::Research, Value::Bool(wanted)) => cells.set(column, &wanted.to_string()),
            (Column::File, Value::Array(files)) if files.iter().all(Value::is_string) => {
                files.iter().filter_map(Value::as_str).for_each(|file| cells.set(column, file));
            }
            _ => return Err(Mistake::new(row, &name, "the value must be a string")),
        }
    }
    Ok(cells)
}
