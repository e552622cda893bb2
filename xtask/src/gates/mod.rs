//! The release gates. Each runs alone, and a run of several goes on past a failure and ends with a table.

mod circles;
mod direction;
mod findings;
mod licences;
mod requirements;
mod size;
mod sources;
mod summary;

use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use serde_json::Value;

use crate::shell::{cargo, npm, output, root, run, tests};
use crate::{setup, test};
use summary::{Outcome, Row};

/// In the order in which they run: the quick ones first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Gate {
    /// rustfmt would change nothing
    Format,
    /// The crates depend on each other in one direction
    Direction,
    /// No files of a crate import each other in a circle
    Circles,
    /// No crate holds over a fifth of the source
    Size,
    /// Every crate has a licence that we can ship under
    Licences,
    /// ESLint, and the page script's types
    Javascript,
    /// Clippy has no warning, in tests either
    Clippy,
    /// rustdoc has no warning
    Rustdoc,
    /// Every selector and signal of the sites' rules matches in a test page
    Rules,
    /// Every requirement has a test
    Requirements,
    /// The docs' commands, flags, error codes and MCP tools are the binary's, their links work, and they are short
    Docs,
    /// All tests pass
    Tests,
}

pub const LINTS: [Gate; 4] = [Gate::Format, Gate::Javascript, Gate::Clippy, Gate::Rustdoc];

impl Gate {
    fn check(self) -> Result<Outcome> {
        // A clone can have an unrelated folder of that name beside it.
        let requirements = root().join("../shared/requirements.md");
        let is_ci = std::env::var("CI").is_ok_and(|value| value == "true");
        if matches!(self, Self::Rules | Self::Requirements) && !requirements.is_file() {
            return without_shared(is_ci);
        }
        let note = match self {
            Self::Format => {
                setup::component("rustfmt", "cargo-fmt")?;
                tool(&mut cargo(&["fmt", "--all", "--check"]))?
            }
            Self::Direction => direction::check(&metadata()?)?,
            Self::Circles => circles::check(&sources::read(root())?)?,
            Self::Size => size::check(&sources::read(root())?)?,
            Self::Licences => licences::check(&metadata()?)?,
            Self::Javascript => {
                setup::install(&setup::TESTS[..2])?;
                setup::packages(".")?;
                tool(&mut npm(".", &["run", "--silent", "lint"]))?
            }
            Self::Clippy => {
                setup::component("clippy", "cargo-clippy")?;
                let mut clippy = cargo(&["clippy", "--locked", "--workspace", "--all-targets", "--keep-going"]);
                tool(clippy.args(["--", "-D", "warnings"]))?
            }
            Self::Rustdoc => {
                let mut doc = cargo(&["doc", "--locked", "--workspace", "--no-deps", "--keep-going"]);
                tool(doc.env("RUSTDOCFLAGS", "-D warnings"))?
            }
            Self::Rules => gate_tests("--lib", "rules::coverage::")?,
            Self::Requirements if !cfg!(target_os = "linux") => {
                return Ok(Outcome::Skipped("the end-to-end tests are built on Linux only".into()));
            }
            Self::Requirements => {
                let page = std::fs::read_to_string(requirements).context("../shared/requirements.md")?;
                let list = |more| output(tests(&["--quiet", "--tests"]).args(["--list", "--format=terse"]).args(more));
                requirements::check(&page, &list(None)?, &list(Some("--ignored"))?)?
            }
            Self::Docs => gate_tests("--test=library", "docs::")?,
            Self::Tests => {
                test::all(&[])?;
                if requirements.is_file() { String::new() } else { "without the tests that need ../shared".into() }
            }
        };
        Ok(Outcome::Passed(note))
    }
}

/// Runs all of `gates` but those in `skip`, and fails if any did.
pub fn run_all(gates: &[Gate], skip: &[Gate]) -> Result<()> {
    let rows = outcomes(gates, skip, Gate::check);
    println!("\n{}", summary::table(&rows));
    summary::verdict(&rows)
}

fn outcomes(gates: &[Gate], skip: &[Gate], check: impl Fn(Gate) -> Result<Outcome>) -> Vec<Row> {
    let row = |&gate: &Gate| {
        let (name, started) = (format!("{gate:?}").to_lowercase(), Instant::now());
        let outcome = if skip.contains(&gate) {
            Outcome::Skipped("by --skip".into())
        } else {
            eprintln!("\n== {name}");
            check(gate).unwrap_or_else(|error| {
                eprintln!("{error:#}");
                Outcome::Failed(format!("{error:#}"))
            })
        };
        Row { name, outcome, time: started.elapsed() }
    };
    gates.iter().map(row).collect()
}

fn without_shared(is_ci: bool) -> Result<Outcome> {
    ensure!(!is_ci, "../shared is absent, and CI=true allows no skip");
    Ok(Outcome::Skipped("../shared is absent".into()))
}

/// Runs a tool that has nothing to add when it passes.
fn tool(command: &mut Command) -> Result<String> {
    run(command).map(|()| String::new())
}

fn metadata() -> Result<Value> {
    Ok(serde_json::from_str(&output(&mut cargo(&["metadata", "--locked", "--format-version=1"]))?)?)
}

/// Runs a gate that needs the product's own code, and so is written as a module of tests.
fn gate_tests(target: &str, module: &str) -> Result<String> {
    let mut command = tests(&["--quiet", target]);
    // Their findings go to stderr, and the test runner's own words to stdout.
    let summary = output(command.args([module, "--include-ignored", "--nocapture"]).env("RUST_BACKTRACE", "0"))?;
    ensure!(ran_a_test(&summary), "there are no tests in {module}");
    Ok(String::new())
}

/// A filter that matches nothing is a success to the test runner.
fn ran_a_test(summary: &str) -> bool {
    summary.lines().any(|line| line.starts_with("test result: ok. ") && !line.contains(" 0 passed"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_gate_runs_after_one_has_failed_and_the_run_fails() {
        let gates = [Gate::Format, Gate::Clippy, Gate::Tests];
        let rows = outcomes(&gates, &[Gate::Tests], |gate| match gate {
            Gate::Format => anyhow::bail!("a.rs\nb.rs"),
            Gate::Clippy => Ok(Outcome::Passed("3 crates".into())),
            _ => panic!("a skipped gate ran"),
        });
        let timeless: Vec<Row> = rows.into_iter().map(|row| Row { time: Default::default(), ..row }).collect();
        let expected = "\
            Gate          Result       Time\n\
            format        FAILED      0.0 s  a.rs (and 1 more above)\n\
            clippy        passed      0.0 s  3 crates\n\
            tests         skipped     0.0 s  by --skip\n\
            1 passed, 1 failed, 1 skipped in 0.0 s";
        assert_eq!(summary::table(&timeless), expected);
        assert_eq!(summary::verdict(&timeless).unwrap_err().to_string(), "run `cargo xtask gate format` to try again");
        assert!(summary::verdict(&timeless[1..]).is_ok());
    }

    #[test]
    fn a_gate_whose_tests_have_gone_does_not_pass() {
        let none = "running 0 tests\n\ntest result: ok. 0 passed; 0 failed\n";
        assert!(!ran_a_test(none) && !ran_a_test(""));
        assert!(ran_a_test(&format!("{none}test result: ok. 10 passed; 0 failed\n")));
    }

    #[test]
    fn a_gate_without_its_material_is_skipped_but_not_in_ci() {
        assert!(matches!(without_shared(false), Ok(Outcome::Skipped(_))));
        assert!(without_shared(true).is_err());
    }
}
