//! `web-ai`: agbrowse's command line. It turns those flags into calls of the engine, and the results into those shapes.

mod args;
mod choice;
mod collect;
mod envelope;
mod environment;
mod failure;
mod images;
mod package;
mod plan;
mod policy;
mod preview;
mod probes;
mod results;
mod send;
mod sessions;
mod target;
mod turn;
mod usage;
mod watch;

use lastword_mcp::Program;
use serde_json::Value;

use crate::args::{Global, Mcp};
use crate::output::{Output, with};
pub use args::Command;
pub use environment::moved_home;
use failure::Failure;
pub use usage::refuse_usage;

/// The exit code of a command that has printed its result.
type Outcome = Result<u8, Failure>;

/// What every command works with.
struct Layer {
    engine: lastword_engine::Engine,
    home: std::path::PathBuf,
    output: Output,
}

impl Layer {
    /// A result exits with 0 whatever its `ok` says, since scripts branch on `status`.
    fn print(&self, result: &Value, plain: impl FnOnce() -> String) -> u8 {
        self.output.either(result, plain).code
    }
}

impl Command {
    pub fn serves(&self) -> bool {
        matches!(self, Self::McpServer(_))
    }
}

pub async fn run(command: Command, global: &Global) -> u8 {
    dispatch(command, global).await.unwrap_or_else(|failure| failure.raise(global.json))
}

async fn dispatch(command: Command, global: &Global) -> Outcome {
    let setup = environment::setup(global)?;
    let layer = Layer { engine: setup.engine(), home: setup.account.clone(), output: Output { json: global.json } };
    match command {
        Command::Send(send) => layer.send(&send).await,
        Command::Query(query) => layer.query(&query).await,
        Command::Poll(poll) => layer.poll(poll.target.session.as_deref(), &poll).await,
        Command::Watch(watch) => layer.watch(&watch).await,
        Command::Stop(target) => layer.stop(&target).await,
        Command::Status(status) => layer.status(&status).await,
        Command::Doctor(doctor) => layer.doctor(&doctor).await,
        Command::Snapshot(snapshot) => layer.snapshot(&snapshot).await,
        Command::Sessions(command) => layer.sessions(command).await,
        Command::Render(preview) => layer.render(&preview),
        Command::ContextDryRun(preview) => layer.preview_context(&preview, false),
        Command::ContextRender(preview) => layer.preview_context(&preview, true),
        Command::McpServer(bounds) => {
            let program = Program { name: "agbrowse", advice: environment::completed };
            Ok(crate::commands::mcp::run(&setup, &Mcp { bounds, ..Mcp::default() }, program).await?)
        }
    }
}

/// Sets those of the fields that are not null.
fn with_any(object: Value, mut more: Value) -> Value {
    if let Value::Object(fields) = &mut more {
        fields.retain(|_, value| !value.is_null());
    }
    with(object, more)
}

/// A time as JavaScript prints it.
fn iso(at: jiff::Timestamp) -> String {
    format!("{at:.3}")
}
