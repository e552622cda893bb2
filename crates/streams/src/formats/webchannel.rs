//! Reads the updates of a reply out of a WebChannel's batch: `[[number, ["base64 of protobuf"]], …]`.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use crate::protobuf::field;

/// Paths of field numbers: from a message to its update, and from there on.
const UPDATE: &[u64] = &[2, 7, 1];
const IS_FINAL: &[u64] = &[1];
const TEXT: &[u64] = &[4, 4, 5, 2, 1];
const STATUS: &[u64] = &[4, 4, 5, 9, 1];

pub struct Update {
    pub text: String,
    pub finished: bool,
}

/// Updates with no text, such as the one that brings the chat's title, are left out.
pub fn updates(batch: &Value) -> impl Iterator<Item = Update> {
    batch.as_array().into_iter().flatten().filter_map(|entry| {
        let message = BASE64_STANDARD.decode(entry[1][0].as_str()?).ok()?;
        let update = field(&message, UPDATE)?;
        let text = String::from_utf8_lossy(field(update, TEXT)?).into_owned();
        Some(Update { text, finished: field(update, IS_FINAL) == Some(&[1]) && field(update, STATUS) == Some(&[2]) })
    })
}
