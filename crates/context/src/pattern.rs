//! Reads the paths and globs of a selection.
//!
//! A glob is matched one name at a time, so that a walk knows which folders cannot hold a match.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{fs, io};

use globset::{GlobBuilder, GlobMatcher};
use lastword_base::Problem;

use super::paths::{Base, quoted};

/// Each pair of braces multiplies the count, so a short pattern could ask for millions.
const MAX_ALTERNATIVES: usize = 256;
/// The places reached in a glob, and its end, are the bits of a `u64`.
const MAX_PARTS: usize = 63;

#[derive(Default)]
pub(super) struct Patterns {
    /// The files named outright.
    pub files: Vec<PathBuf>,
    pub searches: Vec<Search>,
    exclusions: Vec<Glob>,
}

/// A folder or a glob, which has to match something.
pub(super) struct Search {
    pub pattern: String,
    /// One for each alternative of its braces.
    pub globs: Vec<Glob>,
}

pub(super) struct Glob {
    /// Where matching starts. An exclusion that applies at any depth has none.
    pub root: Option<PathBuf>,
    parts: Vec<Part>,
    folders_only: bool,
}

enum Part {
    AnyDepth,
    /// The name as written always matches, since `[id]` is a common name for a folder.
    Name(OsString, Option<GlobMatcher>),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    No,
    /// A folder that may hold a match.
    Below,
    /// It matches, or a folder above it does.
    Yes,
}

impl Patterns {
    pub fn parse(base: &Base, patterns: &[String]) -> Result<Self, Problem> {
        let mut parsed = Self::default();
        for pattern in patterns {
            match pattern.strip_prefix('!') {
                _ if matches!(pattern.as_str(), "" | "!") => return Err(Problem::input("a context pattern is empty")),
                Some(rest) if existing(base, pattern).is_none() => {
                    // `!/dist` is an absolute path to a shell and the base's `dist` to git. Both are kept out.
                    let anchored = rest.starts_with('/').then(|| format!(".{rest}"));
                    for text in anchored.as_deref().into_iter().chain([rest]) {
                        parsed.exclusions.extend(exclusion(base, text).map_err(|why| bad_glob(pattern, &why))?);
                    }
                }
                _ => parsed.include(base, pattern)?,
            }
        }
        if parsed.files.is_empty() && parsed.searches.is_empty() {
            let given: Vec<_> = patterns.iter().map(|pattern| quoted(pattern)).collect();
            let given = if given.is_empty() { String::new() } else { format!(" besides {}", given.join(", ")) };
            return Err(Problem::input(format!("the context needs a path to include{given}, such as `.`")));
        }
        Ok(parsed)
    }

    pub fn excludes(&self, base: &Base, path: &Path, is_folder: bool) -> bool {
        self.exclusions.iter().any(|glob| glob.fit(base, path, is_folder) == Fit::Yes)
    }

    fn include(&mut self, base: &Base, pattern: &str) -> Result<(), Problem> {
        let globs = match existing(base, pattern) {
            None if pattern.contains(['*', '?', '[', '{']) => {
                globs(base, &pattern.replace('\\', "/")).map_err(|why| bad_glob(pattern, &why))?
            }
            found => {
                let path = found.unwrap_or_else(|| base.folder.join(pattern.replace('\\', "/")));
                base.permit(&path, pattern)?;
                if !fs::metadata(&path).map_err(|error| missing(pattern, &error))?.is_dir() {
                    self.files.push(path);
                    return Ok(());
                }
                vec![Glob::all_of(path)]
            }
        };
        for root in globs.iter().flat_map(|glob| &glob.root) {
            base.permit(root, pattern)?;
        }
        self.searches.push(Search { pattern: pattern.to_owned(), globs });
        Ok(())
    }
}

impl Glob {
    fn all_of(path: PathBuf) -> Self {
        Self { root: Some(path), parts: Vec::new(), folders_only: false }
    }

    fn new(root: Option<PathBuf>, text: &str) -> Result<Self, String> {
        let names = text.split('/').filter(|name| !matches!(*name, "" | "."));
        let parts = names.map(Part::new).collect::<Result<Vec<_>, _>>()?;
        if parts.len() > MAX_PARTS {
            return Err(format!("it is more than {MAX_PARTS} folders deep"));
        }
        Ok(Self { root, parts, folders_only: text.ends_with('/') })
    }

    pub fn fit(&self, base: &Base, path: &Path, is_folder: bool) -> Fit {
        let below = match &self.root {
            Some(root) => path.strip_prefix(root).ok(),
            None => Some(base.route(path).1),
        };
        let Some(below) = below else { return Fit::No };
        let end = 1 << self.parts.len();
        let mut places = self.skip_depths(1);
        for name in below {
            if places & end != 0 {
                return Fit::Yes;
            }
            places = self.step(places, name);
        }
        // `docs/` and `docs/**` do not match a file called `docs`.
        let wants_folder = self.folders_only || matches!(self.parts.last(), Some(Part::AnyDepth));
        if places & end != 0 && (is_folder || !wants_folder) {
            Fit::Yes
        } else if places != 0 && is_folder {
            Fit::Below
        } else {
            Fit::No
        }
    }

    fn step(&self, places: u64, name: &OsStr) -> u64 {
        let reached = self.parts.iter().enumerate().filter(|(at, _)| places & (1 << at) != 0);
        self.skip_depths(reached.fold(0, |next, (at, part)| match part {
            Part::AnyDepth => next | (1 << at),
            Part::Name(text, glob) if text == name || glob.as_ref().is_some_and(|glob| glob.is_match(name)) => {
                next | (2 << at)
            }
            Part::Name(..) => next,
        }))
    }

    /// `**` also matches no folder at all.
    fn skip_depths(&self, places: u64) -> u64 {
        let depths = self.parts.iter().enumerate().filter(|(_, part)| matches!(part, Part::AnyDepth));
        depths.fold(places, |places, (at, _)| places | ((places & (1 << at)) << 1))
    }
}

impl Part {
    fn new(name: &str) -> Result<Self, String> {
        if name == "**" {
            return Ok(Self::AnyDepth);
        }
        if !name.contains(['*', '?', '[']) {
            return Ok(Self::Name(name.into(), None));
        }
        let glob = GlobBuilder::new(name).build().map_err(|error| error.kind().to_string())?;
        // Compiling one matcher panics on a glob that is too large, where building a set reports it.
        globset::GlobSetBuilder::new().add(glob.clone()).build().map_err(|error| error.kind().to_string())?;
        Ok(Self::Name(name.into(), Some(glob.compile_matcher())))
    }
}

/// What the text names when it is taken literally.
fn existing(base: &Base, text: &str) -> Option<PathBuf> {
    let found = |text: &String| fs::symlink_metadata(base.folder.join(text)).is_ok();
    [text.to_owned(), text.replace('\\', "/")].into_iter().find(found).map(|text| base.resolve(Path::new(&text)))
}

fn exclusion(base: &Base, text: &str) -> Result<Vec<Glob>, String> {
    let slashed = text.replace('\\', "/");
    let name = slashed.trim_end_matches('/');
    let bare = !name.contains('/') && !matches!(name, "" | "." | "..");
    match existing(base, text) {
        Some(_) if bare => {
            let parts = vec![Part::AnyDepth, Part::Name(name.into(), None)];
            Ok(vec![Glob { root: None, parts, folders_only: slashed.ends_with('/') }])
        }
        Some(path) => Ok(vec![Glob::all_of(path)]),
        None if bare || slashed.starts_with("**/") => {
            alternatives(&slashed)?.iter().map(|text| Glob::new(None, &format!("**/{text}"))).collect()
        }
        None => globs(base, &slashed),
    }
}

fn globs(base: &Base, text: &str) -> Result<Vec<Glob>, String> {
    let (start, rest) = split_at_folders(&base.folder, text);
    let glob = |text: &String| {
        let (root, rest) = split_at_folders(&start, text);
        Glob::new(Some(base.resolve(root.strip_prefix(&base.folder).unwrap_or(&root))), rest)
    };
    alternatives(rest)?.iter().map(glob).collect()
}

/// Takes off the leading folders that exist as written.
fn split_at_folders<'a>(from: &Path, text: &'a str) -> (PathBuf, &'a str) {
    let splits = text.rmatch_indices('/').map(|(at, _)| (from.join(&text[..=at]), &text[at + 1..]));
    splits.into_iter().find(|(folder, _)| folder.is_dir()).unwrap_or((from.to_owned(), text))
}

/// Expands braces as a shell does, so that an alternative may hold `/`.
fn alternatives(text: &str) -> Result<Vec<String>, String> {
    let (mut done, mut todo) = (Vec::new(), vec![text.to_owned()]);
    while let Some(text) = todo.pop() {
        let cuts = first_braces(&text)?;
        if let [open, .., close] = cuts[..] {
            let choices = cuts.windows(2).map(|cut| &text[cut[0] + 1..cut[1]]);
            todo.extend(
                choices.take(MAX_ALTERNATIVES + 1).map(|one| [&text[..open], one, &text[close + 1..]].concat()),
            );
        } else {
            done.push(text);
        }
        if done.len() + todo.len() > MAX_ALTERNATIVES {
            return Err(format!("its braces give more than {MAX_ALTERNATIVES} alternatives"));
        }
    }
    Ok(done)
}

/// Where the first braces open, have their own commas, and close.
fn first_braces(text: &str) -> Result<Vec<usize>, String> {
    let (mut cuts, mut depth, mut in_class) = (Vec::new(), 0, false);
    for (at, c) in text.char_indices() {
        match c {
            '[' | ']' => in_class = c == '[',
            _ if in_class => {}
            '{' => {
                cuts.extend((depth == 0).then_some(at));
                depth += 1;
            }
            ',' if depth == 1 => cuts.push(at),
            '}' if depth == 1 => {
                cuts.push(at);
                return Ok(cuts);
            }
            '}' if depth > 1 => depth -= 1,
            _ => {}
        }
    }
    if depth == 0 { Ok(cuts) } else { Err("a `{` is never closed".to_owned()) }
}

fn bad_glob(pattern: &str, why: &str) -> Problem {
    Problem::input(format!("the context pattern {} is not a valid glob: {why}", quoted(pattern)))
}

fn missing(pattern: &str, error: &io::Error) -> Problem {
    let cause = match error.kind() {
        io::ErrorKind::NotFound if pattern.contains(',') => "does not exist; give each path on its own".to_owned(),
        io::ErrorKind::NotFound => "does not exist".to_owned(),
        _ => format!("cannot be read: {error}"),
    };
    Problem::input(format!("the context path {} {cause}", quoted(pattern)))
}
