//! The tools that look at a page: `web_ai_doctor`, `web_ai_snapshot` and `web_ai_click_ref`.

use std::time::Duration;

use lastword_base::{Code, Problem};
use lastword_engine::{Action, Subject};
use lastword_ports::outline::{Extent, Finding};
use schemars::JsonSchema;
use serde::Serialize;

use crate::call::{Call, Outcome};
use crate::{inputs, results};

const LONGEST: Duration = Duration::from_secs(44);

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Clicked {
    snapshot_id: String,
    #[serde(rename = "ref")]
    reference: String,
    next: &'static str,
}

/// Runs `work` to its end whatever becomes of the call, since work that is dropped halfway would leave a tab behind.
async fn detached(call: &Call, work: impl Future<Output = Outcome> + Send + 'static) -> Outcome {
    match tokio::time::timeout(LONGEST, call.shared.tasks.spawn(work)).await {
        Ok(Ok(outcome)) => outcome,
        Ok(Err(error)) => Err(Problem::new(Code::BrowserUnreachable, error.to_string())),
        Err(_) => Err(Problem::new(Code::BrowserBusy, "the browser is still at work on this call")),
    }
}

pub async fn doctor(call: &Call, input: inputs::Doctor) -> Outcome {
    let subject = Subject { vendor: call.vendor()?, session: input.session_id, url: None };
    match call.permit(&subject, Action::default()) {
        // With no rules no page is opened, and the diagnosis says what is wrong with them.
        Err(problem) if problem.code != Code::InvalidRules => return Err(problem),
        _ => {}
    }
    let task = call.clone();
    detached(call, async move {
        let mut diagnosis = task.shared.engine.doctor(&subject).await?;
        diagnosis.checks.retain(|check| input.full || check.finding != Finding::Skipped);
        diagnosis.outline.take_if(|_| input.snapshot == Some(false));
        for step in diagnosis.checks.iter_mut().filter_map(|check| check.next_step.as_mut()) {
            *step = results::in_tool_terms(&task, step);
        }
        Ok(results::success(&diagnosis))
    })
    .await
}

pub async fn snapshot(call: &Call, input: inputs::Snapshot) -> Outcome {
    let subject = Subject { vendor: call.vendor()?, session: input.session_id, url: input.url };
    call.permit(&subject, Action::default())?;
    let (task, usual) = (call.clone(), Extent::default());
    let extent = Extent {
        interactive: input.interactive.unwrap_or(usual.interactive),
        compact: input.compact.unwrap_or(usual.compact),
        max_depth: input.max_depth.unwrap_or(usual.max_depth),
        root: input.root_selector,
    };
    detached(call, async move {
        let snapshot = task.shared.engine.snapshot(&subject, &extent).await?;
        // A tab that was already open can be on another of the vendor's origins.
        let shown = Subject { url: Some(snapshot.url.clone()), ..Subject::default() };
        task.permit(&shown, Action::default())?;
        Ok(results::success(&snapshot))
    })
    .await
}

pub async fn click(call: &Call, input: inputs::ClickRef) -> Outcome {
    let (task, subject) = (call.clone(), Subject { vendor: call.vendor()?, session: None, url: input.url });
    let (snapshot_id, reference) = (input.snapshot_id, input.reference);
    detached(call, async move {
        task.shared.engine.click_ref(&snapshot_id, &reference, &subject, &task.policies()).await?;
        Ok(results::success(&Clicked { snapshot_id, reference, next: "call web_ai_snapshot to see what changed" }))
    })
    .await
}
