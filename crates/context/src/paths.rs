//! Gives each file one spelling, and keeps a selection inside the allowed folders.

use std::fs;
use std::path::{Component, Path, PathBuf};

use lastword_base::{Code, Problem};

use crate::selection::Selection;

pub(super) struct Base {
    /// Absolute, with symlinks resolved.
    pub folder: PathBuf,
    roots: Option<Vec<PathBuf>>,
}

impl Base {
    pub fn new(selection: &Selection) -> Result<Self, Problem> {
        let folder = fs::canonicalize(&selection.base).map_err(|error| {
            Problem::input(format!("the working directory `{}` cannot be read: {error}", selection.base.display()))
        })?;
        // A root that does not exist holds nothing, so it allows nothing.
        let real = |roots: &Vec<PathBuf>| roots.iter().flat_map(|root| fs::canonicalize(folder.join(root))).collect();
        Ok(Self { roots: selection.roots.as_ref().map(real), folder })
    }

    /// The absolute path without `.` or `..`. Links keep their names, except
    /// linked folders outside the base, which may be another way into it.
    pub fn resolve(&self, path: &Path) -> PathBuf {
        let mut at = self.folder.clone();
        for part in path.components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir => {
                    if at.is_symlink() {
                        at = fs::canonicalize(&at).unwrap_or(at);
                    }
                    at.pop();
                }
                Component::Prefix(_) | Component::RootDir => at.push(part),
                Component::Normal(name) => {
                    at.push(name);
                    if !at.starts_with(&self.folder) && at.is_dir() {
                        at = fs::canonicalize(&at).unwrap_or(at);
                    }
                }
            }
        }
        at
    }

    /// A missing path is judged by its nearest existing folder, so that the
    /// answer does not reveal what exists outside the roots.
    pub fn permit(&self, path: &Path, pattern: &str) -> Result<(), Problem> {
        let Some(roots) = &self.roots else { return Ok(()) };
        let real = path.ancestors().find_map(|path| fs::canonicalize(path).ok());
        if real.is_some_and(|real| roots.iter().any(|root| real.starts_with(root))) {
            return Ok(());
        }
        let allowed: Vec<_> = roots.iter().map(|root| quoted(&root.to_string_lossy())).collect();
        let allowed = if allowed.is_empty() { "none; `--root` names one".to_owned() } else { allowed.join(", ") };
        let message = format!("{} leads outside the allowed folders ({allowed})", quoted(pattern));
        Err(Problem::new(Code::PathDenied, message))
    }

    /// How many folders up from the base a resolved path branches off, and its way down from there.
    pub fn route<'a>(&self, path: &'a Path) -> (usize, &'a Path) {
        let down = |(up, folder)| Some((up, path.strip_prefix(folder).ok()?));
        self.folder.ancestors().enumerate().find_map(down).unwrap_or((0, path))
    }

    /// A resolved path as it is reported.
    pub fn relative(&self, path: &Path) -> String {
        let (up, down) = self.route(path);
        let down = down.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        let whole = "../".repeat(up) + &down;
        if whole.is_empty() { ".".to_owned() } else { whole.trim_end_matches('/').to_owned() }
    }
}

/// A name as a Markdown code span on one line, safe for a terminal too.
pub(super) fn quoted(name: &str) -> String {
    let mut text = String::new();
    for c in name.chars() {
        // Separators and direction overrides can make a name look like another line or another name.
        if c.is_control() || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}') {
            text.extend(c.escape_default());
        } else {
            text.push(c);
        }
    }
    let ticks = ticks_around(&text, 1);
    let pad = if text.contains('`') { " " } else { "" };
    format!("{ticks}{pad}{text}{pad}{ticks}")
}

/// A run of backticks that nothing in `text` can close.
pub fn ticks_around(text: &str, at_least: usize) -> String {
    let longest = text.as_bytes().split(|&byte| byte != b'`').map(<[u8]>::len).max().unwrap_or(0);
    "`".repeat(at_least.max(longest + 1))
}
