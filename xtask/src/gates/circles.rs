//! No files of a crate import each other in a circle.
//!
//! A module is part of the modules above it, so what it takes from them is no import. Nor is a bare re-export.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use anyhow::{Result, anyhow};
use proc_macro2::{TokenStream, TokenTree};

use super::findings::none_of;
use super::sources::Sources;

/// A Rust path, or a file's module as the parts of its path.
type Names = Vec<String>;

pub fn check(sources: &Sources) -> Result<String> {
    let files: BTreeMap<Names, &str> = sources.keys().map(|file| (module_of(file), file.as_str())).collect();
    let mut imports: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for (file, text) in sources {
        let own = module_of(file);
        for path in used(file, text)? {
            let module = (0..=path.len()).rev().find_map(|length| files.get_key_value(&path[..length]));
            imports.entry(file).or_default().extend(module.filter(|(it, _)| !own.starts_with(it)).map(|it| *it.1));
        }
    }
    let mut circles: Vec<Vec<&str>> = Vec::new();
    for file in imports.keys() {
        circles.extend(circle_through(file, &imports).filter(|_| !circles.iter().any(|known| known.contains(file))));
    }
    none_of(&Vec::from_iter(circles.iter().map(|circle| circle.join(" -> "))))?;
    Ok(format!("{} files", sources.len()))
}

fn module_of(file: &str) -> Names {
    let name = ["/mod.rs", "/lib.rs", "/main.rs", ".rs"].iter().find_map(|end| file.strip_suffix(end));
    name.unwrap_or(file).split('/').map(str::to_owned).collect()
}

/// The shortest way from `start` back to itself.
fn circle_through<'a>(start: &'a str, imports: &BTreeMap<&str, BTreeSet<&'a str>>) -> Option<Vec<&'a str>> {
    let (mut ways, mut seen) = (VecDeque::from([vec![start]]), BTreeSet::new());
    loop {
        let way = ways.pop_front()?;
        if way.len() > 1 && way.ends_with(&[start]) {
            return Some(way);
        }
        let next = imports.get(way.last()?).into_iter().flatten().filter(|next| seen.insert(**next));
        ways.extend(next.map(|next| [&way[..], &[*next]].concat()));
    }
}

/// The full path of everything that the file uses, as if it were all in the workspace.
fn used(file: &str, text: &str) -> Result<Vec<Names>> {
    let (own, mut written, mut exported) = (module_of(file), Vec::new(), Vec::new());
    if file.ends_with(".js") {
        let imported = text.split(" from '").skip(1).filter_map(|rest| rest.split('\'').next());
        written
            .extend(imported.map(|to| module_of(&format!("super/{}", to.replace("../", "super/").replace("./", "")))));
    } else {
        let tokens = Vec::from_iter(text.parse::<TokenStream>().map_err(|error| anyhow!("{file}: {error}"))?);
        for item in tokens.split(|token| matches!(token, TokenTree::Punct(it) if it.as_char() == ';')) {
            let has = |word| item.iter().rposition(|token| matches!(token, TokenTree::Ident(it) if it == word));
            let is_export = has("pub").zip(has("use")).is_some_and(|(public, at)| (public..public + 3).contains(&at));
            collect_paths(item.iter().cloned().collect(), &[], if is_export { &mut exported } else { &mut written });
        }
    }
    let root = own.iter().rposition(|part| part == "src").map_or(0, |at| at + 1);
    let (mut aliases, mut used) = (BTreeMap::<String, Names>::new(), Vec::new());
    for path in exported.iter().chain(&written) {
        let (mut full, rest) = match (path.first().map(String::as_str), path.first().and_then(|it| aliases.get(it))) {
            (Some("crate"), _) => (own[..root].to_vec(), &path[1..]),
            (_, Some(alias)) => (alias.clone(), &path[1..]),
            _ => (own.clone(), if path.len() > 1 { &path[..] } else { &[] }),
        };
        for name in rest.iter().filter(|name| *name != "self") {
            if name == "super" { _ = full.pop() } else { full.push(name.clone()) }
        }
        if let Some(name) = full.last().filter(|_| path.len() > 1) {
            aliases.entry(name.clone()).or_insert_with(|| full.clone());
        }
        used.push(full);
    }
    Ok(used.split_off(exported.len()))
}

/// Finds every `a::b` and every lone name, also inside macros. `a::{b, c}` gives two.
fn collect_paths(tokens: TokenStream, prefix: &[String], found: &mut Vec<Names>) {
    let (mut path, mut colons) = (Names::new(), 0);
    for token in tokens {
        let continues = std::mem::take(&mut colons);
        match token {
            TokenTree::Punct(it) if it.as_char() == ':' => colons = continues + 1,
            TokenTree::Ident(name) if continues == 2 => path.push(name.to_string()),
            TokenTree::Ident(name) => found.push(std::mem::replace(&mut path, [prefix, &[name.to_string()]].concat())),
            TokenTree::Group(inner) => collect_paths(inner.stream(), if continues == 2 { &path } else { &[] }, found),
            _ => {}
        }
    }
    found.push(path);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn circles(files: &[(&str, &str)]) -> String {
        let sources = files.iter().map(|(name, text)| (format!("x/src/{name}"), (*text).to_owned())).collect();
        check(&sources).err().map(|error| error.to_string().replace("x/src/", "")).unwrap_or_default()
    }

    #[test]
    fn every_way_of_naming_a_module_closes_a_circle() {
        let (two, three) = ("a/mod.rs -> b.rs -> a/mod.rs", "a/c.rs -> b.rs -> a/mod.rs -> a/c.rs");
        let cases = [
            ("use crate::b::B;", two),
            ("use crate::{b::{self, B}, other};", two),
            ("fn f(b: crate::b::B) {}", two),
            ("fn f() { println!(\"{}\", super::b::B); }", two),
            ("pub struct A; use crate::b as renamed;", two),
            ("mod c; fn f() { c::g() }", three),
            ("mod c; use self::c::C;", three),
            ("mod c; pub use c::C; fn f(it: C) {}", three),
            ("mod c; pub(crate) use c::C; fn f(c: u8) {}", ""),
            ("/// [`crate::b::B`]\nconst A: &str = \"crate::b::B\"; // crate::b", ""),
            ("use crate::Root; use outside::b::B;", ""),
        ];
        for (text, expected) in cases {
            let (b, c) = ("use crate::a::A;", "use super::A; use crate::b::B;");
            let files = [("lib.rs", "mod a; mod b; use a::A;"), ("a/mod.rs", text), ("a/c.rs", c), ("b.rs", b)];
            assert_eq!(circles(&files), expected, "{text}");
        }
    }

    #[test]
    fn a_module_is_followed_through_an_imported_parent_and_scripts_count_too() {
        let files = [("a/mod.rs", ""), ("a/c.rs", "use crate::b::B;"), ("b.rs", "use crate::a; struct B(a::c::C);")];
        assert_eq!(circles(&files), "a/c.rs -> b.rs -> a/c.rs");
        let files = [("a.js", "import { b } from './in/b.js';"), ("in/b.js", "import { a } from '../a.js';")];
        assert_eq!(circles(&files), "a.js -> in/b.js -> a.js");
        assert!(circles(&[("a.rs", "fn f( {")]).starts_with("a.rs: "));
    }
}
