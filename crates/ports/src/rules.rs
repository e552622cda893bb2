//! What every section of a site's file is written with: named lists, patterns and phrases.

use std::borrow::Cow;
use std::ops::Deref;

use indexmap::IndexMap;
use regex::Regex;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer};

/// Rules by name, in the order in which they are tried.
pub type Named<T> = IndexMap<String, T>;

/// A phrase as it is compared: in lower case, with whitespace folded and without a closing full stop or ellipsis.
pub fn normalise(text: &str) -> String {
    let folded = text.split_whitespace().collect::<Vec<_>>().join(" ");
    folded.to_lowercase().replace('’', "'").trim_end_matches(['.', '…', ' ']).to_owned()
}

/// A regular expression.
#[derive(Clone)]
pub struct Pattern(Regex);

impl Deref for Pattern {
    type Target = Regex;

    fn deref(&self) -> &Regex {
        &self.0
    }
}

impl<'de> Deserialize<'de> for Pattern {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Regex::new(&String::deserialize(deserializer)?).map(Self).map_err(serde::de::Error::custom)
    }
}

impl JsonSchema for Pattern {
    fn schema_name() -> Cow<'static, str> {
        "Pattern".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "minLength": 1, "description": "A regular expression."})
    }
}
