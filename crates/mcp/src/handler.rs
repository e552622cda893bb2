//! The protocol's entry points, for either transport.

use std::sync::Arc;

use lastword_base::Problem;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, Implementation, JsonObject, ListResourceTemplatesResult,
    ListResourcesResult, ListToolsResult, PaginatedRequestParams, ReadResourceRequestParams, ReadResourceResponse,
    ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::arguments::{quoted, suggestion};
use crate::catalogue::{Entry, INSTRUCTIONS, Kind};
use crate::{Shared, inputs, page_tools, panel, resources, results, submit, wait};

pub type Context = RequestContext<RoleServer>;

/// An error is a refusal before any turn was touched.
pub type Outcome = Result<CallToolResult, Problem>;

#[derive(Clone)]
pub struct Handler(pub Arc<Shared>);

fn parse<T: DeserializeOwned>(arguments: Value) -> Result<T, Problem> {
    serde_json::from_value(arguments).map_err(|error| Problem::input(format!("the arguments are wrong: {error}")))
}

impl Handler {
    async fn run(&self, entry: &Entry, arguments: JsonObject, context: &Context) -> Outcome {
        let (shared, arguments) = (&self.0, entry.checker.check(arguments)?);
        match entry.kind {
            Kind::Submit => submit::submit(shared, parse(arguments)?, context).await,
            Kind::Wait => wait::wait(shared, parse(arguments)?, context).await,
            Kind::WaitPanel => panel::wait(shared, parse(arguments)?, context).await,
            Kind::Copy => wait::copy(shared, parse(arguments)?, context).await,
            Kind::Stop => wait::stop(shared, parse(arguments)?, context).await,
            Kind::Read => self.read(&parse(arguments)?, context),
            Kind::List => self.list(&parse(arguments)?),
            Kind::Doctor => page_tools::doctor(shared, parse(arguments)?).await,
            Kind::Snapshot => page_tools::snapshot(shared, parse(arguments)?).await,
            Kind::Click => page_tools::click(shared, parse(arguments)?).await,
        }
    }

    fn read(&self, input: &inputs::Read, context: &Context) -> Outcome {
        let (engine, session) = (&self.0.engine, &input.session_id);
        self.0.permit_session(input.policy.as_ref(), session, input.vendor()?)?;
        let report = input.turn.map_or_else(|| engine.stored(session), |turn| engine.stored_turn(session, turn));
        Ok(results::turn(&self.0, report, input.page.unwrap_or(1), context))
    }

    fn list(&self, input: &inputs::List) -> Outcome {
        let (shared, policy) = (&self.0, input.policy.as_ref());
        shared.validate(policy)?;
        let mut listing = shared.engine.list(input.vendor()?.as_deref())?;
        let newest = (listing.sessions.into_iter().rev())
            .filter(|session| shared.permit_session(policy, &session.session_id, None).is_ok());
        listing.sessions = newest.skip(input.offset.unwrap_or(0)).take(input.limit.unwrap_or(20)).collect();
        listing.sessions.reverse();
        listing.warnings.truncate(10);
        Ok(results::success(&listing))
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().enable_resources().build())
            .with_server_info(Implementation::new(self.0.program.name, env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    fn get_tool(&self, name: &str) -> Option<Tool> {
        self.0.catalogue.find(name).map(|entry| entry.tool.clone())
    }

    async fn list_tools(&self, _: Option<PaginatedRequestParams>, _: Context) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.0.catalogue.tools().cloned().collect()))
    }

    async fn call_tool(&self, call: CallToolRequestParams, context: Context) -> Result<CallToolResponse, ErrorData> {
        let Some(entry) = self.0.catalogue.find(&call.name) else {
            let names: Vec<&str> = self.0.catalogue.tools().map(|tool| &*tool.name).collect();
            let message = format!("unknown tool `{}`{}", quoted(&call.name), suggestion(&call.name, &names));
            return Err(ErrorData::invalid_params(message, None));
        };
        let outcome = self.run(entry, call.arguments.unwrap_or_default(), &context).await;
        Ok(outcome.unwrap_or_else(|problem| results::refusal(&self.0, problem, entry.kind)).into())
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListResourcesResult, ErrorData> {
        resources::list(&self.0).map(ListResourcesResult::with_all_items)
    }

    async fn list_resource_templates(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        Ok(ListResourceTemplatesResult::with_all_items(vec![resources::template()]))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: Context,
    ) -> Result<ReadResourceResponse, ErrorData> {
        resources::read(&self.0, &request.uri).map(Into::into)
    }
}
