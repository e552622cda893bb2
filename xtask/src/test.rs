//! Installs what the tests need, and runs them.

use anyhow::Result;

use crate::setup;
use crate::shell::{npm, run, tests};

pub fn all(args: &[String]) -> Result<()> {
    setup::install(&setup::BROWSER)?;
    if cfg!(target_os = "linux") {
        setup::install(&setup::TESTS)?;
        // Not every system has it, and the tests only take longer without.
        let _ = setup::install(&[(&["chromium-headless-shell"], "chromium-headless-shell")]);
        setup::packages("tests/editors")?;
        setup::packages("tests/mcp-client")?;
        run(&mut npm("tests/editors", &["run", "--silent", "build"]))?;
    }
    // Each end-to-end test runs a browser and mostly waits for it, so a few more than the cores keep them busy.
    let threads = std::thread::available_parallelism().map_or(2, |cores| cores.get().min(6)) + 2;
    let mut command = tests(&["--no-fail-fast"]);
    if std::env::var_os("RUST_TEST_THREADS").is_none() {
        command.env("RUST_TEST_THREADS", threads.to_string());
    }
    run(command.args(args))
}
