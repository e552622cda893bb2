//! Rebuilds ChatGPT's messages from its "v1" deltas.

use std::collections::HashMap;

use serde_json::Value;

#[derive(Default)]
pub struct Deltas {
    /// Each is `{"message": …}`, in the order in which they began.
    entries: Vec<Value>,
    /// Which entry each slot writes to. One stream can interleave several messages.
    slots: HashMap<u64, usize>,
    /// A delta that leaves out its slot, path or operation repeats the last.
    slot: u64,
    path: String,
    operation: String,
}

impl Deltas {
    pub fn messages(&self) -> impl DoubleEndedIterator<Item = &Value> {
        self.entries.iter().map(|entry| &entry["message"])
    }

    /// A message that is sent again, as after a resume, replaces its earlier copy.
    pub fn put(&mut self, entry: &Value) {
        let known = self.messages().position(|message| message["id"] == entry["message"]["id"]);
        let at = known.unwrap_or(self.entries.len());
        self.entries.resize(self.entries.len().max(at + 1), Value::Null);
        self.entries[at] = entry.clone();
        self.slots.insert(self.slot, at);
    }

    /// Says whether the delta could be applied.
    pub fn apply(&mut self, delta: &Value) -> bool {
        self.slot = delta["c"].as_u64().unwrap_or(self.slot);
        for (field, last) in [("p", &mut self.path), ("o", &mut self.operation)] {
            if let Some(given) = delta[field].as_str() {
                given.clone_into(last);
            }
        }
        let value = &delta["v"];
        if value["message"].is_object() {
            self.put(value);
            return true;
        }
        let Some(entry) = self.slots.get(&self.slot).and_then(|at| self.entries.get_mut(*at)) else { return false };
        let is_patch = |changes: &&Vec<Value>| !changes.is_empty() && changes.iter().all(|it| it["o"].is_string());
        let Some(changes) = value.as_array().filter(is_patch) else {
            edit(entry, &self.path, &self.operation, value);
            return true;
        };
        for change in changes {
            let [path, operation] = ["p", "o"].map(|field| change[field].as_str().unwrap_or_default());
            edit(entry, path, operation, &change["v"]);
        }
        true
    }
}

fn edit(entry: &mut Value, path: &str, operation: &str, value: &Value) {
    match (operation, entry.pointer_mut(path), value) {
        ("append", Some(Value::String(text)), Value::String(more)) => text.push_str(more),
        ("append", Some(Value::Array(items)), Value::Array(more)) => items.extend_from_slice(more),
        ("append", Some(Value::Object(fields)), Value::Object(more)) => fields.extend(more.clone()),
        ("truncate", Some(Value::String(text)), Value::Number(length)) => {
            let units: Vec<u16> = text.encode_utf16().take(length.as_u64().unwrap_or(0) as usize).collect();
            *text = String::from_utf16_lossy(&units);
        }
        ("remove", Some(target), _) => *target = Value::Null,
        ("add" | "replace" | "append", Some(target), _) => *target = value.clone(),
        ("add" | "replace" | "append", None, _) => {
            match path.rsplit_once('/').map(|(parent, key)| (entry.pointer_mut(parent), key)) {
                Some((Some(Value::Object(fields)), key)) => drop(fields.insert(key.to_owned(), value.clone())),
                Some((Some(Value::Array(items)), _)) => items.push(value.clone()),
                _ => {}
            }
        }
        _ => {}
    }
}
