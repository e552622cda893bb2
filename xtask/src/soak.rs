//! Builds the soak, which is a program of the tests' package, and the lastword that it is to run.

use std::process::Command;

use anyhow::Result;

use crate::setup;
use crate::shell::{self, cargo, root};

pub fn run(args: &[String]) -> Result<()> {
    let target = root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()));
    let mut soak = Command::new(target.join("debug").join("soak"));
    if !args.iter().any(|arg| arg == "--help" || arg == "-h") {
        setup::install(&setup::BROWSER)?;
        soak.env("LASTWORD_BIN", crate::bench::release_binary()?);
    }
    // `--examples` selects the features that the tests are built with, so that the two share their dependencies.
    shell::run(&mut cargo(&["build", "--locked", "--workspace", "--bin=soak", "--examples"]))?;
    shell::run(soak.args(args))
}
