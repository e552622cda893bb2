//! The ignore rules in force in one folder, inside a git repository or not.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use ignore::gitignore::{Gitignore, GitignoreBuilder, gitconfig_excludes_path};
use lastword_base::{Problem, decode};

use super::paths::quoted;

const MAX_BYTES: u64 = 10_000_000;

/// Each file's rules with the folder they apply to, weakest first.
#[derive(Clone, Default)]
pub(super) struct Rules(Vec<Rc<(PathBuf, Gitignore)>>);

impl Rules {
    /// The rules that `folder` inherits: up to the top of its repository, or of the disk if it is in none.
    pub fn above(folder: &Path) -> Result<Self, Problem> {
        let chain: Vec<_> = folder.ancestors().collect();
        let count = chain.iter().position(|folder| is_repository(folder)).map_or(chain.len(), |top| top + 1);
        let global = Self::global(folder)?;
        chain.iter().take(count).skip(1).rev().try_fold(global, |rules, folder| rules.enter(folder))
    }

    /// The rules of the user's global ignore file, as they apply under `top`.
    fn global(top: &Path) -> Result<Self, Problem> {
        let mut rules = Self::default();
        gitconfig_excludes_path().map_or(Ok(()), |file| rules.add(top, &file))?;
        Ok(rules)
    }

    /// Adds the folder's own rules. A repository inside another starts afresh, as it does for git.
    pub fn enter(mut self, folder: &Path) -> Result<Self, Problem> {
        if is_repository(folder) {
            self = Self::global(folder)?;
            self.add(folder, &git_folder(folder).join("info/exclude"))?;
        }
        self.add(folder, &folder.join(".gitignore"))?;
        Ok(self)
    }

    pub fn ignores(&self, path: &Path, is_folder: bool) -> bool {
        let verdicts = self.0.iter().rev().filter_map(|level| {
            let (folder, rules) = &**level;
            Some(rules.matched(path.strip_prefix(folder).ok()?, is_folder))
        });
        verdicts.into_iter().find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }

    /// Rules that cannot be read are an error, because going on would send what they keep private.
    fn add(&mut self, folder: &Path, file: &Path) -> Result<(), Problem> {
        let unusable = |why: String| {
            Problem::input(format!("the ignore file {} cannot be used: {why}", quoted(&file.to_string_lossy())))
        };
        let Some(text) = read(file).map_err(|error| unusable(error.to_string()))? else { return Ok(()) };
        let mut rules = GitignoreBuilder::new(".");
        for line in text.lines() {
            // Like git, take braces literally and pass over a line that is no pattern.
            let line = line.replace("\\{", "{").replace("\\}", "}").replace('{', "\\{").replace('}', "\\}");
            let _ = rules.add_line(None, &line);
        }
        self.0.push(Rc::new((folder.to_owned(), rules.build().map_err(|error| unusable(error.to_string()))?)));
        Ok(())
    }
}

fn is_repository(folder: &Path) -> bool {
    folder.join(".git").exists()
}

/// In a worktree or a submodule, `.git` is a file that points to the real folder.
fn git_folder(top: &Path) -> PathBuf {
    let git = top.join(".git");
    let Ok(Some(pointer)) = read(&git) else { return git };
    let own = top.join(pointer.trim_start_matches("gitdir:").trim());
    match read(&own.join("commondir")) {
        Ok(Some(shared)) => own.join(shared.trim()),
        _ => own,
    }
}

fn read(file: &Path) -> io::Result<Option<String>> {
    match fs::metadata(file) {
        Ok(metadata) if metadata.len() > MAX_BYTES => Err(io::ErrorKind::FileTooLarge.into()),
        Ok(metadata) if metadata.is_file() => {
            let bytes = fs::read(file)?;
            // A comment in an unknown encoding must not switch off the rules around it. Nor must the zero
            // bytes of UTF-16 that has no byte order mark, as when PowerShell appends a line.
            Ok(Some(decode::text(&bytes).unwrap_or_else(|_| String::from_utf8_lossy(&bytes).replace('\0', ""))))
        }
        _ => Ok(None),
    }
}
