//! Values as agbrowse's JavaScript writes them.

use serde_json::Value;

/// Sets those of the fields that are not null.
pub fn with_any(object: Value, mut more: Value) -> Value {
    if let Value::Object(fields) = &mut more {
        fields.retain(|_, value| !value.is_null());
    }
    lastword_terminal::with(object, more)
}

pub fn iso(at: jiff::Timestamp) -> String {
    format!("{at:.3}")
}
