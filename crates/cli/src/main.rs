//! The `lastword` command: it parses, calls the engine and prints.

mod args;
mod commands;
mod config;
mod keeper;
mod output;
mod profile;
mod progress;
mod prompt;
mod setup;
mod signal;
mod web_ai;

use std::process::ExitCode;

use clap::error::ErrorKind;
use lastword_base::Problem;
use tokio::runtime::Builder;

use args::Command;
use output::Output;

fn main() -> anyhow::Result<ExitCode> {
    if let Some(account) = keeper::Account::from_args() {
        return keeper::run(&account);
    }
    let parsed = args::parse();
    if let Some(code) = web_ai::refuse_usage(parsed.as_ref()) {
        return Ok(code.into());
    }
    let cli = match parsed {
        Ok(cli) => cli,
        Err(error) => return Ok(refuse(&error)),
    };
    // A server's stdout carries only the protocol, and one call's blocking I/O must not hold up the others.
    let serves = matches!(cli.command, Command::Mcp(_)) || matches!(&cli.command, Command::WebAi(it) if it.serves());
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
    Output { json }.report(&Problem::input(cause_of(error)).into()).code.into()
}

/// What clap has to say, on one line and without the usage.
fn cause_of(error: &clap::Error) -> String {
    let text = error.render().to_string();
    let cause = text.split("\nUsage:").next().and_then(|text| text.split("\nFor more").next()).unwrap_or_default();
    cause.trim_start_matches("error: ").split_whitespace().collect::<Vec<_>>().join(" ")
}
