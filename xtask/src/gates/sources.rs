//! The workspace's Rust and JavaScript, without its tests.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, ensure};
use walkdir::WalkDir;

/// Each file's path from the root, and its text.
pub type Sources = BTreeMap<String, String>;

pub fn read(root: &Path) -> Result<Sources> {
    let mut sources = Sources::new();
    for entry in ["crates", "xtask"].into_iter().flat_map(|folder| WalkDir::new(root.join(folder))) {
        let path = entry?.path().strip_prefix(root)?.to_string_lossy().replace('\\', "/");
        let is_test = path.split(['/', '.', '_']).any(|part| part == "tests" || part == "fixtures");
        if (path.ends_with(".rs") || path.ends_with(".js")) && !is_test {
            let text = without_tests(&std::fs::read_to_string(root.join(&path))?);
            sources.insert(path, text);
        }
    }
    ensure!(!sources.is_empty(), "there is no source under {}", root.display());
    Ok(sources)
}

/// It relies on rustfmt, which ends an item at the margin.
fn without_tests(text: &str) -> String {
    let (mut lines, mut kept) = (text.lines(), String::new());
    while let Some(line) = lines.next() {
        match line {
            "#[cfg(test)]" => _ = lines.find(|line| !line.starts_with(' ') && line.ends_with([';', '}'])),
            _ => kept.extend([line, "\n"]),
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_are_left_out_wherever_they_are() {
        let root = tempfile::tempdir().unwrap();
        assert!(read(root.path()).is_err());
        let text = "#[cfg(test)]\r\nmod tests;\r\nmod a;\n#[cfg(test)]\nmod more {\n    use a;\n}\nfn b() {}\n";
        for file in ["crates/a/lib.rs", "crates/a/tests.rs", "crates/a/tests/b.rs", "crates/a/a.md", "xtask/a.js"] {
            std::fs::create_dir_all(root.path().join(file).parent().unwrap()).unwrap();
            std::fs::write(root.path().join(file), text).unwrap();
        }
        let kept = ["crates/a/lib.rs", "xtask/a.js"].map(|file| (file.to_owned(), "mod a;\nfn b() {}\n".to_owned()));
        assert_eq!(read(root.path()).unwrap(), kept.into());
    }
}
