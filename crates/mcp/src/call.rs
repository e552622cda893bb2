//! One call of a client, and the limits that apply to it.

use std::path::PathBuf;
use std::sync::Arc;

use lastword_base::Problem;
use lastword_engine::{Action, Engine, Policy, Subject, Wait};
use rmcp::RoleServer;
use rmcp::model::CallToolResult;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::inputs::{Common, either};

pub type Context = rmcp::service::RequestContext<RoleServer>;

/// An error is a refusal before any turn was touched.
pub type Outcome = Result<CallToolResult, Problem>;

/// What the server's owner allows. No client can widen it.
pub struct Limits {
    pub policy: Policy,
    /// The folders that files may come from. Relative paths begin at the first.
    pub roots: Vec<PathBuf>,
}

/// What the server takes from the program that runs it.
pub struct Program {
    /// What clients know the server by.
    pub name: &'static str,
    /// Rewords the commands that a text suggests, so that in the user's shell they reach this server's account.
    pub advice: fn(&str) -> String,
}

pub struct Shared {
    pub program: Program,
    pub engine: Engine,
    pub limits: Limits,
    /// Work that outlives the call that began it.
    pub tasks: TaskTracker,
    /// Ends the waits, and never a send.
    pub closing: CancellationToken,
}

#[derive(Clone)]
pub struct Call {
    pub shared: Arc<Shared>,
    pub context: Context,
    pub common: Common,
    /// A call has one stream of progress, so work that runs beside other work sends none of its own.
    pub silent: bool,
}

impl Call {
    pub fn vendor(&self) -> Result<Option<String>, Problem> {
        either(["provider", "vendor"], &self.common.provider, &self.common.vendor)
    }

    /// The owner's, and the client's if it gave one.
    pub fn policies(&self) -> Vec<&Policy> {
        std::iter::once(&self.shared.limits.policy).chain(&self.common.policy).collect()
    }

    /// For a call that has no one subject to permit.
    pub fn validate(&self) -> Result<(), Problem> {
        self.policies().into_iter().try_for_each(Policy::validate)
    }

    /// The subject's vendor, if the policies allow the action.
    pub fn permit(&self, subject: &Subject, action: Action) -> Result<String, Problem> {
        self.shared.engine.permit(&self.policies(), subject, action)
    }

    pub fn permit_session(&self, session: &str) -> Result<(), Problem> {
        let subject = Subject { session: Some(session.to_owned()), vendor: self.vendor()?, url: None };
        self.permit(&subject, Action::default()).map(drop)
    }

    /// How to wait within the policies.
    pub fn wait(&self) -> Wait {
        Wait { skip_files: !self.policies().into_iter().all(Policy::allows_downloads), ..Wait::default() }
    }
}
