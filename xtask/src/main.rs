//! Set-up, tests, release gates, smoke evidence and benchmarks: `cargo xtask <task>`.

mod bench;
mod gates;
mod install;
mod real_apps;
mod setup;
mod shell;
mod soak;

use anyhow::Result;
use clap::{Parser, ValueEnum};

use gates::Gate;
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
    /// Run some of the release gates
    Gate {
        #[arg(required = true, value_name = "NAME")]
        gates: Vec<Gate>,
    },
    /// Run every release gate, and sum them up
    GateAll {
        /// Leave this gate out; repeatable
        #[arg(long, value_name = "NAME")]
        skip: Vec<Gate>,
    },
    /// Follow a long answer on the replica or a real site, and write the evidence
    #[command(disable_help_flag = true)]
    Smoke {
        #[arg(allow_hyphen_values = true)]
        args: Vec<String>,
    },
    /// Test `--webdriver` on a real Selenium Grid with two nodes on loopback; needs Java
    Grid {
        /// The Selenium server, as selenium-server-VERSION.jar
        jar: std::path::PathBuf,
    },
    /// Install llama.cpp, Gradio and Open WebUI, and ask through each of their pages
    RealApps(real_apps::RealApps),
    /// Install from a path, from git and from the packages, and run the demo with each binary
    InstallCheck,
    /// Measure the release binary's times, CPU and memory, without a browser and in one
    Bench,
    /// Check lastword's promises under random timelines and faults
    #[command(disable_help_flag = true)]
    Soak {
        #[arg(allow_hyphen_values = true)]
        args: Vec<String>,
    },
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Demo { args } => {
            setup::install(&setup::BROWSER)?;
            run(cargo(&["run", "--locked", "--package", "lastword", "--", "demo"]).args(args))
        }
        Task::Test { args } => test(&args),
        Task::Lint => gates::run_all(&gates::LINTS, &[]),
        Task::Gate { gates } => gates::run_all(&gates, &[]),
        Task::GateAll { skip } => gates::run_all(Gate::value_variants(), &skip),
        Task::Smoke { args } => smoke(&args),
        Task::Grid { jar } => grid(&jar),
        Task::RealApps(apps) => apps.run(),
        Task::InstallCheck => install::check(),
        Task::Bench => bench::run(),
        Task::Soak { args } => soak::run(&args),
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
    let threads = std::thread::available_parallelism().map_or(2, |cores| cores.get().min(6)) + 2;
    let mut command = cargo(&["test", "--locked", "--workspace", "--no-fail-fast", "--"]);
    if std::env::var_os("RUST_TEST_THREADS").is_none() {
        command.env("RUST_TEST_THREADS", threads.to_string());
    }
    run(command.args(args))
}

/// The smoke test is a package of its own, so that the other tasks need not build the replica first.
fn smoke(args: &[String]) -> Result<()> {
    setup::install(&setup::BROWSER)?;
    // `--examples` selects the features that the tests are built with, so that the two share their dependencies.
    run(&mut cargo(&["build", "--locked", "--workspace", "--bin=lastword", "--bin=smoke", "--examples"]))?;
    let program = std::env::current_exe()?.with_file_name(format!("smoke{}", std::env::consts::EXE_SUFFIX));
    run(std::process::Command::new(program).args(args))
}
