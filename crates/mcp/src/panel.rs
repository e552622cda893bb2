//! A panel: `web_ai_submit_prompt` with `panel`, and `web_ai_wait_panel`. Each member is an ordinary session.

use std::sync::Arc;

use futures_util::future::join_all;
use lastword_base::Problem;
use lastword_batch::panel;
use lastword_core::report::{Report, Sent, Status};
use rmcp::model::CallToolResult;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use crate::handler::{Context, Outcome};
use crate::progress::Progress;
use crate::results::{self, TurnResult};
use crate::{Shared, inputs, submit, wait};

/// How many bytes of JSON the members' answers and lists may take together.
const ROOM: usize = 24_000;

#[derive(Serialize, JsonSchema)]
pub struct PanelResult {
    ok: bool,
    /// Of all members together.
    status: Status,
    panel: Vec<Member>,
    /// What to do now. Absent when there is nothing left to do.
    #[serde(skip_serializing_if = "Option::is_none")]
    next: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Member {
    /// The vendor, with the model that was asked for.
    label: String,
    #[serde(flatten)]
    result: TurnResult,
}

/// What `web_ai_submit_prompt` returns, for its schema.
#[derive(Serialize, JsonSchema)]
pub struct Submitted {
    #[serde(flatten)]
    single: TurnResult,
    /// With `panel`, a result for each member, in order.
    panel: Option<Vec<Member>>,
}

pub async fn submit(shared: &Arc<Shared>, input: &inputs::Submit, list: &[String], context: &Context) -> Outcome {
    if input.vendor()?.is_some() || input.family.is_some() {
        return Err(Problem::input(
            "`panel` names the vendors and their models, so it takes no `provider` or `family`",
        ));
    }
    shared.validate(input.policy.as_ref())?;
    let seats = panel::seats(&list.join(","), &shared.engine.vendors())?;
    let requests = panel::requests(&seats, &submit::request(shared, input, String::new())?)?;
    let members = join_all(requests.into_iter().map(|(label, request)| async move {
        let (vendor, key) = (request.vendor.clone(), request.idempotency_key.clone());
        let sent = async {
            submit::permit(shared, input, vendor.clone())?;
            submit::send(shared, input, request, context, false).await
        };
        let report = sent.await.unwrap_or_else(|problem| shared.engine.refused(key.as_deref(), problem));
        (label, Report { vendor, ..report })
    }));
    Ok(shape(shared, members.await, context))
}

pub async fn wait(shared: &Arc<Shared>, input: inputs::AwaitPanel, context: &Context) -> Outcome {
    let (vendor, policy) = (input.vendor()?, input.policy.as_ref());
    shared.validate(policy)?;
    let (ended, tally) = Progress::of_many(input.session_ids.len());
    let (vendor, ended) = (&vendor, &ended);
    let members = join_all(input.session_ids.iter().map(|id| async move {
        let waited = async {
            shared.permit_session(policy, id, vendor.clone())?;
            let waiting = wait::waiting(shared, policy, input.timeout);
            wait::follow(shared, wait::Work::Poll(id.clone()), waiting, context, false).await
        };
        let unknown = |problem: Problem| Report { session_id: Some(id.clone()), sent: Sent::Unknown, ..problem.into() };
        let report = waited.await.unwrap_or_else(unknown);
        ended();
        let model = report.model.as_ref().and_then(|model| model.requested.as_deref());
        ([report.vendor.as_deref().or(Some(id)), model].into_iter().flatten().collect::<Vec<_>>().join(":"), report)
    }));
    let notifying = async {
        tally.relay(context).await;
        std::future::pending().await
    };
    let members = tokio::select! { members = members => members, never = notifying => never };
    Ok(shape(shared, members, context))
}

/// It is an error of the call's only if every member failed.
fn shape(shared: &Shared, members: Vec<(String, Report)>, context: &Context) -> CallToolResult {
    let reports = || members.iter().map(|(_, report)| report);
    let running = reports().filter(|report| matches!(report.status, Status::Sent | Status::Polling));
    let running: Vec<_> = running.filter_map(|report| report.session_id.as_ref()).collect();
    let next = (!running.is_empty()).then(|| {
        format!(
            "not every answer is ready: call web_ai_wait_panel with sessionIds {}, and do not submit again",
            json!(running)
        )
    });
    let (ok, failed) = (reports().all(|report| report.ok), !reports().any(|report| report.ok));
    // A client waits for as long as the status is `polling`, so one member's failure must not hide that others run.
    let waits = |report: &&Report| next.is_none() || report.ok;
    let status = panel::overall(reports().filter(waits).map(|report| report.status));
    let mut room = ROOM;
    let member = |(label, report): (String, Report)| {
        let result = results::member(shared, lastword_engine::answers::for_seat(&label, report), &mut room, context);
        Member { label, result }
    };
    let panel: Vec<_> = members.into_iter().map(member).collect();
    let own = panel.iter().any(|member| member.result.has_next()).then(|| "see each member's `next`".to_owned());
    let result = json!(PanelResult { ok, status, panel, next: next.or(own) });
    if failed { CallToolResult::structured_error(result) } else { CallToolResult::structured(result) }
}
