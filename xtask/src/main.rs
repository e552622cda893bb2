//! Set-up, tests, lints and benchmarks: `cargo xtask <task>`.

mod bench;
mod install;
mod setup;
mod shell;

use anyhow::Result;
use clap::Parser;

use shell::{cargo, npm, run};

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Install a browser if there is none, build lastword, and run its offline demo
    Demo {
        /// Passed on to `lastword demo`
        #[arg(allow_hyphen_values = true)]
        args: Vec<String>,
    },
    /// Install what the tests need, and run them
    Test {
        /// Passed on to the test binaries, such as a part of a test's name
        #[arg(allow_hyphen_values = true)]
        args: Vec<String>,
    },
    /// Check formatting, clippy, rustdoc, and the JavaScript's lint and types
    Lint,
    /// Test `--webdriver` on a real Selenium Grid with two nodes on loopback; needs Java
    Grid {
        /// The Selenium server, as selenium-server-VERSION.jar
        jar: std::path::PathBuf,
    },
    /// Install from a path, from git and from the packages, and run the demo with each binary
    InstallCheck,
    /// Time the release binary on work that needs no browser
    Bench,
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Demo { args } => {
            setup::install(&setup::BROWSER)?;
            run(cargo(&["run", "--locked", "--package", "lastword", "--", "demo"]).args(args))
        }
        Task::Test { args } => test(&args),
        Task::Lint => lint(),
        Task::Grid { jar } => grid(&jar),
        Task::InstallCheck => install::check(),
        Task::Bench => bench::run(),
    }
}

fn grid(jar: &std::path::Path) -> Result<()> {
    anyhow::ensure!(jar.is_file(), "{} is not a file; Selenium's releases have the server's jar", jar.display());
    anyhow::ensure!(cfg!(target_os = "linux") && which::which("java").is_ok(), "this needs Linux and Java");
    setup::install(&setup::BROWSER)?;
    // The second target is there to have the binary built.
    let mut command =
        cargo(&["test", "--locked", "--workspace", "--test=e2e", "--test=library", "--", "--ignored", "grid::"]);
    run(command.env("SELENIUM_JAR", std::path::absolute(jar)?))
}

fn test(args: &[String]) -> Result<()> {
    setup::install(&setup::BROWSER)?;
    if cfg!(target_os = "linux") {
        setup::install(&setup::TESTS)?;
        setup::packages("tests/editors")?;
        setup::packages("tests/mcp-client")?;
        run(&mut npm("tests/editors", &["run", "--silent", "build"]))?;
    }
    // Each end-to-end test runs a browser and mostly waits for it, so a few more than the cores keep them busy.
    let threads = std::thread::available_parallelism().map_or(2, |cores| cores.get().min(7)) + 1;
    let mut command = cargo(&["test", "--locked", "--workspace", "--no-fail-fast", "--"]);
    if std::env::var_os("RUST_TEST_THREADS").is_none() {
        command.env("RUST_TEST_THREADS", threads.to_string());
    }
    run(command.args(args))
}

fn lint() -> Result<()> {
    setup::install(&setup::TESTS[..2])?;
    setup::packages(".")?;
    run(&mut cargo(&["fmt", "--all", "--check"]))?;
    run(&mut npm(".", &["run", "--silent", "lint"]))?;
    run(&mut cargo(&["clippy", "--locked", "--workspace", "--all-targets", "--", "-D", "warnings"]))?;
    run(cargo(&["doc", "--locked", "--workspace", "--no-deps"]).env("RUSTDOCFLAGS", "-D warnings"))
}
