//! The one check for secrets, in prompts, packed files and uploads. What it returns never contains the secret.

mod assigned;
mod names;
mod shapes;
#[cfg(test)]
pub(super) mod tests;
mod upload;
mod value;

use std::path::Path;
use std::{fmt, fs};

use lastword_base::{Code, Problem};

use super::paths::quoted;
pub(super) use names::{has_secret_name, in_secret_folder};

/// Why something must not be sent. As text, it reads on from that thing's name.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Finding {
    Name,
    Content {
        kind: String,
        line: usize,
    },
    /// In the file of this name in an archive.
    Member(String, Box<Finding>),
    Unchecked(String),
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name => f.write_str("is the kind of file that holds secrets"),
            Self::Content { kind, line } => write!(f, "holds what looks like {kind} on line {line}"),
            Self::Member(name, finding) => write!(f, "contains {}, which {finding}", quoted(name)),
            Self::Unchecked(why) => write!(f, "cannot be checked for secrets: {why}"),
        }
    }
}

impl Finding {
    pub fn refusal(&self, what: &str) -> Problem {
        Problem::new(Code::ContextSecret, format!("{what} {self}; `--allow-secrets` sends it all the same"))
    }
}

/// Refuses a prompt that holds a secret.
pub fn check_prompt(prompt: &str) -> Result<(), Problem> {
    find(prompt).map_or(Ok(()), |finding| Err(finding.refusal("the prompt")))
}

/// Refuses a file whose name says that it holds secrets.
pub fn check_name(path: &Path) -> Result<(), Problem> {
    if is_or_links_to_secret_name(path) { Err(Finding::Name.refusal(&quoted(&path.to_string_lossy()))) } else { Ok(()) }
}

/// Refuses a regular file that holds a secret, or that cannot be looked into. Blocks on the disk.
pub fn check_upload(path: &Path) -> Result<(), Problem> {
    upload::check(path).map_or(Ok(()), |finding| Err(finding.refusal(&quoted(&path.to_string_lossy()))))
}

pub(super) fn is_or_links_to_secret_name(path: &Path) -> bool {
    has_secret_name(path) || fs::canonicalize(path).is_ok_and(|real| has_secret_name(&real))
}

pub(super) fn find(text: &str) -> Option<Finding> {
    let (kind, at) = secrets_in(text).next()?;
    Some(Finding::Content { kind, line: 1 + text.bytes().take(at).filter(|&byte| byte == b'\n').count() })
}

/// The kind and offset of each secret.
fn secrets_in(text: &str) -> impl Iterator<Item = (String, usize)> {
    let by_place = assigned::find(text).chain(diffs_of_secret_files(text));
    shapes::find(text).chain(by_place.map(|(kind, at)| (kind.to_owned(), at)))
}

fn diffs_of_secret_files(text: &str) -> impl Iterator<Item = (&'static str, usize)> {
    text.match_indices("\n+++ ").filter_map(|(at, _)| {
        let old = text[..at].rsplit('\n').next()?.strip_prefix("--- ")?;
        let new = text[at + "\n+++ ".len()..].lines().next()?;
        let is_secret = |header: &str| {
            header.split('\t').next().is_some_and(|path| has_secret_name(Path::new(path.trim().trim_matches('"'))))
        };
        (is_secret(old) || is_secret(new)).then_some(("a diff of a file of secrets", at + 1))
    })
}
