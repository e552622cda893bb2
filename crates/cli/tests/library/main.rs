//! Tests that put the crates together without the replica.

mod captures;
mod docs;
mod streams;

use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::Value;

/// Each file that the index of this folder in `../shared` lists, with its labels.
fn labelled(folder: &str) -> Vec<(PathBuf, Value)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared").join(folder);
    if !folder.is_dir() {
        assert_ne!(std::env::var("CI").as_deref(), Ok("true"), "{} is missing", folder.display());
        // Straight to the handle, which the test runner does not hide.
        std::io::stderr().write_all(b"skipped: ../shared is absent\n").unwrap();
        return Vec::new();
    }
    let index: Vec<Value> = serde_json::from_slice(&std::fs::read(folder.join("index.json")).unwrap()).unwrap();
    assert!(!index.is_empty());
    index.into_iter().map(|labels| (folder.join(labels["file"].as_str().unwrap()), labels)).collect()
}
