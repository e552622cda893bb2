//! The outline of a page's traffic: sizes, endings and the names of fields, but no values.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::browser::{Flow, Traffic};

const MOST_EXCHANGES: usize = 12;
const MOST_NAMES: usize = 60;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct StreamShapes(Vec<Shape>);

/// One request or socket.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Shape {
    #[serde(skip)]
    channel: (String, u64),
    /// A page that is attached again repeats its traffic.
    #[serde(skip)]
    serial: u64,
    /// With `*` for each part that could be an id.
    path: String,
    status: Option<u16>,
    pieces: u64,
    bytes: u64,
    ending: Option<String>,
    names: BTreeSet<String>,
}

impl StreamShapes {
    pub fn feed(&mut self, document: &str, traffic: &Traffic) {
        if matches!(traffic.flow, Flow::Press(_) | Flow::Left | Flow::Reloaded | Flow::Out(_)) {
            return;
        }
        let is_ours = |shape: &Shape| shape.channel.0 == document && shape.channel.1 == traffic.channel;
        if !self.0.iter().any(is_ours) {
            if self.0.len() == MOST_EXCHANGES {
                // The first is usually the answer's.
                self.0.remove(1);
            }
            self.0.push(Shape { channel: (document.to_owned(), traffic.channel), ..Shape::default() });
        }
        let Some(shape) = self.0.iter_mut().find(|shape| is_ours(shape) && shape.serial < traffic.serial) else {
            return;
        };
        shape.serial = traffic.serial;
        match &traffic.flow {
            Flow::Request(path) | Flow::Prompt(path) | Flow::Unlisted(path) => {
                let parts = path.split(['?', '#']).next().unwrap_or_default().split('/');
                shape.path = parts
                    .map(|part| if part.is_empty() || is_name(part) { part } else { "*" })
                    .collect::<Vec<_>>()
                    .join("/");
            }
            Flow::Status(status) => shape.status = Some(*status),
            Flow::Data(piece) | Flow::Bytes(piece) | Flow::In(piece) => {
                (shape.pieces, shape.bytes) = (shape.pieces + 1, shape.bytes + piece.len() as u64);
                let room = MOST_NAMES.saturating_sub(shape.names.len());
                let new: Vec<_> = names_in(piece).filter(|name| !shape.names.contains(*name)).take(room).collect();
                shape.names.extend(new.into_iter().map(str::to_owned));
            }
            Flow::Cut => shape.ending = Some("cut".into()),
            _ => shape.ending = Some("closed".into()),
        }
    }

    /// Forgets the names that occur in `text`. A stream of plain text can carry JSON that is part of the answer.
    pub fn forget_words_of(&mut self, text: &str) {
        self.0.iter_mut().for_each(|shape| shape.names.retain(|name| !text.contains(&format!("\"{name}\""))));
    }
}

/// Ids and tokens have digits, or are long.
fn is_name(word: &str) -> bool {
    (1..=32).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_-.".contains(&byte))
}

/// The keys of JSON objects, leaving out those inside strings, whose quotes are escaped.
fn names_in(piece: &str) -> impl Iterator<Item = &str> {
    piece.split("\":").zip(piece.matches("\":")).filter_map(|(before, _)| {
        let (rest, name) = before.rsplit_once('"')?;
        (rest.trim_end().ends_with(['{', ',']) && is_name(name)).then_some(name)
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_shape_has_names_and_sizes_and_no_values() {
        let event = r#"data: {"token": "eyJhbGciOi", "v": "say {\"secret\": 1}", "6f1c-22aa": {"parts": ["tea"]}}"#;
        let flows = [
            Flow::Request("/api/c/6f1c-22aa/answer?key=abc".into()),
            Flow::Status(200),
            Flow::Data(event.into()),
            Flow::Data(r#"{"brew": 2}"#.into()),
            Flow::Cut,
        ];
        let mut shapes = StreamShapes::default();
        flows
            .into_iter()
            .zip(1..)
            .for_each(|(flow, serial)| shapes.feed("page", &Traffic { serial, channel: 7, flow }));
        shapes.forget_words_of(r#"Use {"brew": 2} here."#);
        let expected = json!([{
            "path": "/api/c/*/answer", "status": 200, "pieces": 2, "bytes": event.len() + 11, "ending": "cut",
            "names": ["parts", "token", "v"],
        }]);
        assert_eq!(json!(shapes), expected);
    }
}
