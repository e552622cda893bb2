//! No crate holds over a fifth of the lines of source. The replica imitates other people's sites, and is not counted.

use std::collections::BTreeMap;

use anyhow::Result;

use super::findings::none_of;
use super::sources::Sources;

pub fn check(sources: &Sources) -> Result<String> {
    let mut lines: BTreeMap<&str, usize> = BTreeMap::new();
    for (path, text) in sources.iter().filter(|(path, _)| !path.starts_with("crates/replica/")) {
        let name = path.trim_start_matches("crates/").split('/').next().unwrap_or_default();
        *lines.entry(name).or_default() += text.lines().count();
    }
    let total: usize = lines.values().sum();
    let large = lines.iter().filter(|(_, lines)| **lines * 5 > total);
    none_of(&Vec::from_iter(large.map(|(name, lines)| format!("{name} has {lines} of {total} lines: split it"))))?;
    Ok(format!("{total} lines"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crate_with_over_a_fifth_is_named() {
        let file = |path: &str, lines| (path.to_owned(), "a\n".repeat(lines));
        let mut sources = Sources::from(["a", "b", "c", "d"].map(|name| file(&format!("crates/{name}/lib.rs"), 10)));
        sources.extend([file("xtask/src/main.rs", 10), file("crates/replica/lib.rs", 99)]);
        assert_eq!(check(&sources).unwrap(), "50 lines");
        sources.extend([file("crates/b/page/main.js", 1)]);
        assert_eq!(check(&sources).unwrap_err().to_string(), "b has 11 of 51 lines: split it");
    }
}
