//! Runs programs from the workspace's root.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};

static ROOT: OnceLock<PathBuf> = OnceLock::new();

/// Finds the workspace that holds `folder`. A path that was compiled in would be wrong in a copied checkout.
pub fn find_root(folder: &Path) -> Result<&'static Path> {
    let found = folder.ancestors().find(|folder| folder.join("xtask/Cargo.toml").is_file());
    let found = found.context("run this in a checkout of lastword")?;
    Ok(ROOT.get_or_init(|| found.to_owned()))
}

pub fn root() -> &'static Path {
    ROOT.get().expect("`main` finds the root first")
}

pub fn target() -> PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// The tests of the whole workspace: other packages would mean other features, and a second build of everything.
pub fn tests(options: &[&str]) -> Command {
    cargo(&[&["test", "--locked", "--workspace"], options, &["--"]].concat())
}

/// The end-to-end tests that run only when asked. The second target is there to have the binary built.
pub fn ignored_tests() -> Command {
    let mut command = tests(&["--test=e2e", "--test=library"]);
    command.arg("--ignored");
    command
}

pub fn cargo(args: &[&str]) -> Command {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    // What cargo set for this program would make build scripts that read it run again.
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            command.env_remove(name);
        }
    }
    command.current_dir(root()).args(args);
    command
}

pub fn npm(folder: &str, args: &[&str]) -> Command {
    let mut command = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" });
    command.current_dir(root().join(folder)).args(args);
    command
}

pub fn run(command: &mut Command) -> Result<()> {
    output(command.stdout(Stdio::inherit())).map(drop)
}

/// Runs a program, and returns its stdout.
pub fn output(command: &mut Command) -> Result<String> {
    let program = Path::new(command.get_program()).file_name().unwrap_or_default();
    let words: Vec<_> = std::iter::once(program).chain(command.get_args()).map(|word| word.to_string_lossy()).collect();
    let line = words.join(" ");
    eprintln!("$ {line}");
    let ended = command.stdin(Stdio::inherit()).stderr(Stdio::inherit()).output();
    let ended = ended.with_context(|| format!("`{line}` did not start"))?;
    let printed = String::from_utf8_lossy(&ended.stdout).into_owned();
    ensure!(ended.status.success(), "{}", format!("`{line}` failed ({})\n{printed}", ended.status).trim_end());
    Ok(printed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_workspace_is_the_one_that_the_task_runs_in() {
        let copy = tempfile::tempdir().unwrap();
        std::fs::create_dir_all(copy.path().join("xtask/smoke")).unwrap();
        assert!(find_root(copy.path()).is_err());
        std::fs::write(copy.path().join("xtask/Cargo.toml"), "").unwrap();
        assert_eq!(find_root(&copy.path().join("xtask/smoke")).unwrap(), copy.path());
    }
}
