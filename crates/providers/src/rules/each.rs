//! Lists every selector and signal in a site's rules. The schema says which values those are, so none is missed.

use serde_json::{Value, json};

use super::Rules;

/// A selector or a signal, in the form of a signal, with its path in the rules file.
pub(crate) fn each_rule(rules: &Value) -> Vec<(String, Value)> {
    let (schema, mut found) = (schemars::schema_for!(Rules).to_value(), Vec::new());
    walk(&schema, &schema, rules, "", &mut found);
    found
}

fn walk(root: &Value, schema: &Value, value: &Value, path: &str, found: &mut Vec<(String, Value)>) {
    if let Some(reference) = schema["$ref"].as_str() {
        match (reference.rsplit('/').next(), value) {
            (Some("Css"), Value::String(_)) => return found.push((path.to_owned(), json!({"css": value}))),
            (Some("Signal"), Value::Object(_)) => return found.push((path.to_owned(), value.clone())),
            _ => walk(root, root.pointer(reference.trim_start_matches('#')).unwrap_or_default(), value, path, found),
        }
    }
    for choice in ["anyOf", "oneOf", "allOf"].iter().filter_map(|key| schema[key].as_array()).flatten() {
        walk(root, choice, value, path, found);
    }
    for item in value.as_array().into_iter().flatten() {
        walk(root, &schema["items"], item, path, found);
    }
    for (key, field) in value.as_object().into_iter().flatten() {
        let inner = schema["properties"].get(key).unwrap_or(&schema["additionalProperties"]);
        walk(root, inner, field, format!("{path}.{key}").trim_start_matches('.'), found);
    }
}
