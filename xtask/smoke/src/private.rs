//! Takes out of the evidence whatever could name the account, the chat or the machine.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::{Map, Value, json};

/// Fields that hold only lastword's own words, and numbers.
const HARMLESS: &str = "type terminal capturedAt ok status vendor turn sent phase chars recoverable retryHint \
    responseStableMs layout doneMarks streamEnded sha256 rules requested observed";

/// A result or an event, with only the fields that are known to be harmless. Even a list of facts can greet its reader
/// by name, so a text is given by its length.
pub fn public(result: &Value) -> Value {
    let mut kept = Map::new();
    for (key, value) in result.as_object().into_iter().flatten() {
        let (key, value) = match key.as_str() {
            "answerText" => ("answerChars", json!(value.as_str().map(|text| text.chars().count()))),
            "partialText" => ("partialChars", json!(value.as_str().map(|text| text.chars().count()))),
            "url" => ("origin", json!(origin(value).map(|origin| origin.ascii_serialization()))),
            "warnings" => (key.as_str(), value.as_array().into_iter().flatten().map(code_of).collect()),
            "error" => (key.as_str(), json!({"errorCode": value["errorCode"]})),
            "proof" | "model" => (key.as_str(), public(value)),
            key if HARMLESS.split(' ').any(|name| name == key) => (key, value.clone()),
            _ => continue,
        };
        kept.insert(key.to_owned(), value);
    }
    kept.into()
}

pub fn origin(url: &Value) -> Option<url::Origin> {
    Some(url::Url::parse(url.as_str()?).ok()?.origin())
}

/// A warning is a code, and then perhaps a detail.
fn code_of(warning: &Value) -> Option<&str> {
    warning.as_str()?.split([':', ' ']).next()
}

/// Numbers the sites' ids of messages and chats, which a redacted capture keeps.
pub fn without_ids(html: &str) -> String {
    static ID: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{16,}").expect("a pattern"));
    let mut seen: Vec<String> = Vec::new();
    let numbered = ID.replace_all(html, |found: &Captures| {
        if !seen.iter().any(|id| *id == found[0]) {
            seen.push(found[0].to_owned());
        }
        format!("{:016x}", seen.iter().take_while(|id| **id != found[0]).count())
    });
    numbered.into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_known_to_be_harmless_is_kept() {
        let result = json!({
            "status": "complete", "sessionId": "01K", "url": "https://site.example/u/2/app/abc?hl=en",
            "answerText": "Hé, reader", "files": [{"path": "/home/user/a.png"}], "aNewField": "user@site.example",
            "warnings": ["draft-saved: /home/user/draft.md"], "proof": {"turnId": "abc", "streamEnded": true},
            "error": {"errorCode": "store.io", "message": "/home/user is full", "retryHint": "see /home/user"},
        });
        let expected = json!({
            "status": "complete", "origin": "https://site.example", "answerChars": 10, "warnings": ["draft-saved"],
            "proof": {"streamEnded": true}, "error": {"errorCode": "store.io"},
        });
        assert_eq!(public(&result), expected);
    }

    #[test]
    fn ids_are_replaced_and_stay_apart() {
        let html = "<p id=r_0123456789abcdef key=6a3cb94e-f428-83ee-a333-c8179e1d8e47 for=0123456789abcdef class=face>";
        assert_eq!(without_ids(html), "<p id=r_0000000000000000 key=0000000000000001 for=0000000000000000 class=face>");
    }
}
