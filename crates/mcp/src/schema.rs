//! Schemas from types, in the plain form that every client's validator takes: no references, dialect or formats.

use rmcp::model::JsonObject;
use schemars::generate::SchemaSettings;
use schemars::transform::{RecursiveTransform, Transform};
use schemars::{JsonSchema, Schema};
use serde_json::{Value, json};

fn generate<T: JsonSchema>(settings: SchemaSettings, each: impl FnMut(&mut Schema)) -> JsonObject {
    let settings = settings.with(|settings| (settings.inline_subschemas, settings.meta_schema) = (true, None));
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    RecursiveTransform(each).transform(&mut schema);
    schema.remove("title");
    schema.remove("description");
    std::mem::take(schema.ensure_object())
}

pub fn of_input<T: JsonSchema>() -> JsonObject {
    generate::<T>(SchemaSettings::draft2020_12(), |schema| {
        let Some(schema) = schema.as_object_mut() else { return };
        schema.shift_remove("format");
        if schema.get("default").is_some_and(Value::is_null) {
            schema.shift_remove("default");
        }
        without_null(schema);
        if let Some(Value::String(text)) = schema.get_mut("description") {
            *text = text.replace('\n', " ");
        }
    })
}

/// Some models' APIs refuse a union of types, and leaving a field out says the same as null.
fn without_null(schema: &mut JsonObject) {
    let nothing = [json!("null"), Value::Null, json!({"type": "null"})];
    for keyword in ["type", "enum", "anyOf"] {
        let Some(Value::Array(options)) = schema.get_mut(keyword) else { continue };
        options.retain(|option| !nothing.contains(option));
        match (keyword, options.as_slice()) {
            ("type", [only]) => schema[keyword] = only.clone(),
            ("anyOf", [Value::Object(only)]) => {
                let only = only.clone();
                schema.shift_remove(keyword);
                for (key, value) in only {
                    schema.entry(key).or_insert(value);
                }
                without_null(schema);
            }
            _ => {}
        }
    }
}

/// Clients check failures against it too, so it holds the fields of both, and demands only `ok`.
pub fn of_output<Success: JsonSchema, Failure: JsonSchema>() -> JsonObject {
    fn properties<T: JsonSchema>() -> JsonObject {
        let mut schema = generate::<T>(SchemaSettings::draft2020_12().for_serialize(), |schema| {
            schema.remove("format");
        });
        if let Some(Value::Object(properties)) = schema.remove("properties") { properties } else { JsonObject::new() }
    }
    let mut all = properties::<Failure>();
    all.extend(properties::<Success>());
    let fields = [("type", json!("object")), ("properties", all.into()), ("required", json!(["ok"]))];
    fields.into_iter().map(|(keyword, value)| (keyword.to_owned(), value)).collect()
}
