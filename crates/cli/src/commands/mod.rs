//! One module for each group of commands. Each returns the process's exit code.

mod batch;
mod browser;
mod completions;
mod demo;
mod doctor;
mod dry_run;
pub mod import;
mod limits;
pub mod mcp;
mod page;
mod panel;
mod rules;
mod sessions;
mod sites;
mod turn;
mod watch;

use lastword_base::Problem;
use lastword_engine::Engine;
use lastword_mcp::Program;

use crate::args::{Cli, Command};
use crate::output::Output;
use crate::profile::advice;
use crate::setup::Setup;

pub async fn run(Cli { command, global }: Cli, output: Output) -> Result<u8, Problem> {
    let engine = || Setup::new(&global).map(|setup| setup.engine());
    match command {
        Command::Ask(ask) => {
            let engine = engine()?;
            Ok(turn::or_refused(&engine, &ask.question, turn::ask(&engine, &ask, output).await, output))
        }
        Command::Send(question) => {
            let engine = engine()?;
            Ok(turn::or_refused(&engine, &question, turn::send(&engine, &question, output).await, output))
        }
        Command::Poll(poll) => turn::poll(&engine()?, &poll, output).await,
        Command::Watch(poll) => watch::run(&engine()?, &poll, output).await,
        Command::Stop(stop) => Ok(turn::stop(&engine()?, &stop, output).await),
        Command::Batch(batch) => Ok(batch::run(&engine()?, &batch, output).await),
        Command::Login(vendor) => browser::login(&engine()?, &vendor, output).await,
        Command::Models(vendor) => browser::models(&engine()?, &vendor, output).await,
        Command::Sessions(command) => sessions::run(&engine()?, command, output).await,
        Command::Limits(limits) => limits::run(&engine()?, &limits, output),
        Command::Browser(command) => browser::run(&engine()?, command, output).await,
        Command::Inspect(inspect) => page::inspect(&Setup::new(&global)?.catalogue(), &inspect, output),
        Command::Capture(capture) => page::capture(&engine()?, &capture, output).await,
        Command::Demo(demo) => demo::run(demo, &global, output).await,
        Command::Doctor(doctor) => doctor::run(&engine()?, doctor, output).await,
        Command::Sites(command) => sites::run(&Setup::new(&global)?.catalogue(), command, output),
        Command::Rules(command) => rules::run(&Setup::new(&global)?, command, output),
        Command::Completions(shell) => Ok(completions::run(&shell, output)),
        Command::Mcp(mcp) => mcp::run(&Setup::new(&global)?, &mcp, Program { name: "lastword", advice }).await,
        Command::WebAi(command) => Ok(crate::web_ai::run(*command, &global).await),
    }
}

/// After Ctrl-C, which can come between the change of a picker and its undoing. A second one ends this too.
pub async fn put_pickers_back(engine: &Engine) {
    tokio::select! {
        biased;
        Ok(()) = tokio::signal::ctrl_c() => {}
        () = engine.put_pickers_back() => {}
    }
}
