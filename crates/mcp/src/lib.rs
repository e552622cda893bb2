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

use lastword_core::{Engine, Policy, Problem, Wait};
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
    /// The folders that files may come from.
    pub roots: Vec<PathBuf>,
}

pub struct Server(Arc<Shared>);

struct Shared {
    name: &'static str,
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

    /// How to wait within the owner's and the client's limits.
    fn wait(&self, client: Option<&Policy>) -> Wait {
        Wait { skip_files: !self.policies(client).into_iter().all(Policy::allows_downloads), ..Wait::default() }
    }
}

impl Server {
    pub fn new(engine: Engine, limits: Limits) -> Result<Self, Problem> {
        Self::named("lastword", engine, limits)
    }

    /// The same, under another name for its clients.
    pub fn named(name: &'static str, engine: Engine, limits: Limits) -> Result<Self, Problem> {
        limits.policy.validate()?;
        let catalogue = Catalogue::new(&engine.vendors())?;
        let (tasks, closing) = Default::default();
        Ok(Self(Arc::new(Shared { name, engine, limits, catalogue, tasks, closing })))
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
