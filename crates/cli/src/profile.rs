//! `--profile NAME`: one account, with a browser and a store of its own.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use lastword_base::Problem;
use serde::Serialize;
use serde_json::{Value, json};

const DEFAULT: &str = "default";

/// The profile that this process was told to use, if the commands that it suggests have to name one.
static NAMED: OnceLock<String> = OnceLock::new();

/// A name that is safe as a folder on every platform, and as a word in a shell.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct Profile(String);

impl Default for Profile {
    fn default() -> Self {
        Self(DEFAULT.to_owned())
    }
}

impl TryFrom<String> for Profile {
    type Error = Problem;

    /// Letter case does not count, because it does not on some file systems.
    fn try_from(text: String) -> Result<Self, Problem> {
        let name = text.trim().to_ascii_lowercase();
        let plain = |c: char| c.is_ascii_alphanumeric();
        let fits = name.len() <= 64 && name.starts_with(plain) && name.ends_with(plain);
        if !fits || !name.chars().all(|c| plain(c) || "-_.@".contains(c)) {
            let shown: String = text.chars().take(80).collect();
            return Err(Problem::input(format!(
                "the profile name {shown:?} must be 1 to 64 ASCII letters and digits, with - _ . or @ between them"
            )));
        }
        let stem = name.split('.').next().unwrap_or_default();
        if matches!(
            stem.as_bytes(),
            b"con" | b"prn" | b"aux" | b"nul" | [b'c', b'o', b'm', b'0'..=b'9'] | [b'l', b'p', b't', b'0'..=b'9']
        ) {
            return Err(Problem::input(format!("the profile name {name:?} is a device on Windows; choose another")));
        }
        Ok(Self(name))
    }
}

impl Profile {
    pub fn name(&self) -> &str {
        &self.0
    }

    pub fn is_default(&self) -> bool {
        self.0 == DEFAULT
    }

    /// Where all that belongs to the account is kept.
    pub fn folder(&self, home: &Path) -> PathBuf {
        if self.is_default() { home.to_owned() } else { home.join("profiles").join(&self.0) }
    }

    /// Has [`advice`] name this profile from now on.
    pub fn name_in_advice(&self) {
        NAMED.get_or_init(|| self.0.clone());
    }
}

/// The command line that runs `words` in this process's profile.
pub fn command(words: &str) -> String {
    NAMED.get().map_or_else(|| format!("lastword {words}"), |name| format!("lastword --profile {name} {words}"))
}

/// Makes the commands that `text` suggests, in backticks, run in this process's profile.
pub fn advice(text: &str) -> String {
    text.replace("`lastword ", &format!("`{}", command("")))
}

/// A result's JSON, with [`advice`] applied to its error and never to an answer.
pub fn advised(result: &impl Serialize) -> Value {
    let mut result = json!(result);
    for pointer in ["/error/message", "/error/retryHint"] {
        if let Some(Value::String(text)) = result.pointer_mut(pointer) {
            *text = advice(text);
        }
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    fn folder(name: &str) -> Result<PathBuf, Problem> {
        Profile::try_from(name.to_owned()).map(|profile| profile.folder(Path::new("home")))
    }

    #[test]
    fn a_name_is_one_folder_inside_the_home() {
        for (name, expected) in [(" Work ", "work"), ("ann.b@uni-x.example", "ann.b@uni-x.example"), ("com10", "com10")]
        {
            assert_eq!(folder(name), Ok(Path::new("home").join("profiles").join(expected)));
        }
        assert_eq!(folder("DEFAULT"), Ok("home".into()));
        let long = "a".repeat(65);
        let hostile =
            ["", ".", "..", "../a", "a/../b", "/etc", "a\\b", "c:a", "a.", "-a", "a b", "a\0b", "é", "NUL", "com1.a"];
        for name in hostile.into_iter().chain([long.as_str()]) {
            assert!(folder(name).is_err(), "{name:?}");
        }
    }
}
