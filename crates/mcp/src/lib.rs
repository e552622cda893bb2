//! lastword's MCP server: it checks a call, hands it to the engine, and shapes the result for a client.
//!
//! It keeps nothing of its own between calls. All state is in the store, so a server can be restarted, and can share
//! its sessions with other servers and with the command line.

mod arguments;
mod catalogue;
mod handler;
mod http;
mod inputs;
mod page_tools;
mod pages;
mod panel;
mod progress;
mod resources;
mod results;
mod schema;
mod submit;
mod wait;

use std::path::PathBuf;
use std::sync::Arc;

use lastword_base::Problem;
use lastword_engine::{Action, Engine, Policy, Subject, Wait};
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use catalogue::Catalogue;
use handler::Handler;
pub use http::Http;

/// What the server's owner allows. No client can widen it.
#[derive(Clone, Debug)]
pub struct Limits {
    pub policy: Policy,
    /// The folders that files may come from. Relative paths begin at the first.
    pub roots: Vec<PathBuf>,
}

/// What the server takes from the program that runs it.
#[derive(Clone, Copy, Debug)]
pub struct Program {
    /// What clients know the server by.
    pub name: &'static str,
    /// Rewords the commands that a text suggests, so that in the user's shell they reach this server's account.
    pub advice: fn(&str) -> String,
}

pub struct Server(Arc<Shared>);

struct Shared {
    program: Program,
    engine: Engine,
    limits: Limits,
    catalogue: Catalogue,
    /// Work that outlives the call that began it.
    tasks: TaskTracker,
    /// Ends the waits, and never a send.
    closing: CancellationToken,
}

impl Shared {
    fn policies<'a>(&'a self, client: Option<&'a Policy>) -> Vec<&'a Policy> {
        std::iter::once(&self.limits.policy).chain(client).collect()
    }

    /// For a call that has no one subject to permit.
    fn validate(&self, client: Option<&Policy>) -> Result<(), Problem> {
        self.policies(client).into_iter().try_for_each(Policy::validate)
    }

    /// Whether the limits let a call look at this session, which must be on `vendor` if that is given.
    fn permit_session(&self, client: Option<&Policy>, session: &str, vendor: Option<String>) -> Result<(), Problem> {
        let subject = Subject { session: Some(session.to_owned()), vendor, url: None };
        self.engine.permit(&self.policies(client), &subject, Action::default()).map(drop)
    }

    /// How to wait within the owner's and the client's limits.
    fn wait(&self, client: Option<&Policy>) -> Wait {
        Wait { skip_files: !self.policies(client).into_iter().all(Policy::allows_downloads), ..Wait::default() }
    }
}

impl Server {
    pub fn new(program: Program, engine: Engine, limits: Limits) -> Result<Self, Problem> {
        limits.policy.validate()?;
        let catalogue = Catalogue::new(&engine.vendors().known)?;
        let (tasks, closing) = Default::default();
        Ok(Self(Arc::new(Shared { program, engine, limits, catalogue, tasks, closing })))
    }

    /// Serves one client on stdin and stdout, until it goes away.
    pub async fn serve_stdio(&self) -> Result<(), Problem> {
        match Handler(self.0.clone()).serve(rmcp::transport::stdio()).await {
            Ok(service) => {
                let _ = service.waiting().await;
                Ok(())
            }
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(Problem::input(format!("the client did not begin an MCP session: {error}"))),
        }
    }

    /// Ends the waits, and returns once every send that is under way has finished.
    pub async fn finish(self) {
        self.0.closing.cancel();
        self.0.tasks.close();
        self.0.tasks.wait().await;
    }
}
