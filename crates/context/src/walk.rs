//! Finds the files of one folder or glob. Follows no symlink, and enters no folder that it leaves out.

use std::collections::BTreeMap;
use std::fs::{self, FileType};
use std::path::{Path, PathBuf};

use lastword_base::Problem;

use super::gitignore::Rules;
use super::packer::Packer;
use super::paths::{Base, quoted};
use super::pattern::{Fit, Glob, Patterns, Search};
use crate::secrets;
use crate::selection::Reason;

const VERSION_CONTROL: [&str; 5] = [".git", ".hg", ".svn", ".jj", ".bzr"];

pub(super) fn search(search: &Search, patterns: &Patterns, base: &Base, packer: &mut Packer) -> Result<(), Problem> {
    let mut by_root: BTreeMap<&Path, Vec<&Glob>> = BTreeMap::new();
    for glob in &search.globs {
        by_root.entry(glob.root.as_deref().unwrap_or(&base.folder)).or_default().push(glob);
    }
    let mut walk = Walk { patterns, base, packer, matched: false, unsearched: None };
    for (root, globs) in by_root {
        walk.tree(root, &globs)?;
    }
    if walk.matched {
        return Ok(());
    }
    let note = walk.unsearched.map(|(path, reason)| {
        format!(" outside the folders that are left out, such as {} ({reason})", quoted(&base.relative(&path)))
    });
    let pattern = quoted(&search.pattern);
    Err(Problem::input(format!("the context pattern {pattern} matches no file{}", note.unwrap_or_default())))
}

struct Walk<'a, 'p> {
    patterns: &'a Patterns,
    base: &'a Base,
    packer: &'a mut Packer<'p>,
    matched: bool,
    /// A folder that was left out and might have held a match.
    unsearched: Option<(PathBuf, Reason)>,
}

impl Walk<'_, '_> {
    /// The user spelled out the root, so it is entered even if it is a link or git ignores it.
    fn tree(&mut self, root: &Path, globs: &[&Glob]) -> Result<(), Problem> {
        if self.patterns.excludes(self.base, root, true) {
            self.leave_out(root, true, Fit::Yes, Reason::ExcludedByPattern);
            return Ok(());
        }
        let real = fs::canonicalize(root).unwrap_or_else(|_| root.to_owned());
        if secrets::in_secret_folder(&real) {
            self.leave_out(root, true, Fit::Yes, Reason::SecretName);
            return Ok(());
        }
        let mut folders = vec![(root.to_owned(), Rules::above(&real)?, real)];
        while let Some((folder, rules, real_folder)) = folders.pop() {
            let Ok(entries) = fs::read_dir(&real_folder) else {
                self.leave_out(&folder, true, Fit::Yes, Reason::Unreadable);
                continue;
            };
            let rules = rules.enter(&real_folder)?;
            for entry in entries {
                let Ok((kind, name)) = entry.and_then(|entry| Ok((entry.file_type()?, entry.file_name()))) else {
                    self.leave_out(&folder, true, Fit::Yes, Reason::Unreadable);
                    continue;
                };
                let (path, real) = (folder.join(&name), real_folder.join(&name));
                // A link that may lead to matches is listed, so that their absence is explained.
                let holds_files = kind.is_dir() || (kind.is_symlink() && real.is_dir());
                let fit = globs.iter().map(|glob| glob.fit(self.base, &path, holds_files)).max().unwrap_or(Fit::No);
                if fit == Fit::No {
                    continue;
                }
                if let Some(reason) = self.reason_to_leave_out(&path, &real, kind, &rules) {
                    self.leave_out(&path, kind.is_dir(), fit, reason);
                } else if kind.is_dir() {
                    folders.push((path, rules.clone(), real));
                } else {
                    self.matched = true;
                    self.packer.add_found(&path);
                }
            }
        }
        Ok(())
    }

    fn reason_to_leave_out(&self, path: &Path, real: &Path, kind: FileType, rules: &Rules) -> Option<Reason> {
        let is_secret = if kind.is_dir() { secrets::in_secret_folder } else { secrets::has_secret_name };
        if self.patterns.excludes(self.base, path, kind.is_dir()) {
            Some(Reason::ExcludedByPattern)
        } else if path.file_name().is_some_and(|name| VERSION_CONTROL.iter().any(|own| name == *own)) {
            Some(Reason::VersionControl)
        } else if kind.is_symlink() {
            Some(Reason::Symlink)
        } else if is_secret(real) {
            Some(Reason::SecretName)
        } else {
            rules.ignores(real, kind.is_dir()).then_some(Reason::GitIgnored)
        }
    }

    fn leave_out(&mut self, path: &Path, is_folder: bool, fit: Fit, reason: Reason) {
        self.matched |= fit == Fit::Yes;
        if reason != Reason::VersionControl {
            self.unsearched.get_or_insert_with(|| (path.to_owned(), reason));
        }
        self.packer.leave_out(path, is_folder, reason);
    }
}
