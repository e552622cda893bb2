//! The `lastword` command: it parses, calls the engine and prints.

mod args;
mod commands;
mod config;
mod file;
mod output;
mod progress;
mod prompt;
mod setup;

use std::process::ExitCode;

use clap::Parser;
use clap::error::ErrorKind;
use lastword_core::Problem;
use tokio::runtime::Builder;

use args::{Cli, Command};
use output::Output;

fn main() -> anyhow::Result<ExitCode> {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => return Ok(refuse(&error)),
    };
    // A server's stdout carries only the protocol, and one call's blocking I/O must not hold up the others.
    let serves = matches!(cli.command, Command::Mcp(_));
    let output = Output { json: cli.global.json && !serves };
    let runtime =
        if serves { Builder::new_multi_thread() } else { Builder::new_current_thread() }.enable_all().build()?;
    let code =
        runtime.block_on(commands::run(cli, output)).unwrap_or_else(|problem| output.report(&problem.into()).code);
    // A thread may still be waiting on stdin.
    runtime.shutdown_background();
    Ok(code.into())
}

/// A script that asked for JSON gets it for bad usage too.
fn refuse(error: &clap::Error) -> ExitCode {
    let json = std::env::args_os().take_while(|arg| arg != "--").any(|arg| arg == "--json");
    if !json || matches!(error.kind(), ErrorKind::DisplayHelp | ErrorKind::DisplayVersion) {
        error.exit();
    }
    let text = error.render().to_string();
    let cause = text.split("\nUsage:").next().and_then(|text| text.split("\nFor more").next()).unwrap_or_default();
    let message = cause.trim_start_matches("error: ").split_whitespace().collect::<Vec<_>>().join(" ");
    Output { json }.report(&Problem::input(message).into()).code.into()
}
