//! The tools that wait on a turn. However a call ends, the turn runs on and can be picked up again.

use std::sync::Arc;
use std::time::Duration;

use lastword_base::{Code, Problem};
use lastword_core::report::{Report, Status};
use lastword_engine::{Action, Policy, Subject, Wait};

use crate::handler::{Context, Outcome};
use crate::progress::Progress;
use crate::{Shared, inputs, results};

/// With `SLACK`, this keeps a call under 45 s. Many clients give up at 60.
const DEFAULT: Duration = Duration::from_secs(30);

/// How long past its timeout a call may last. The engine itself can take ten seconds to finish a settle.
const SLACK: Duration = Duration::from_secs(14);

pub enum Work {
    Poll(String),
    Adopt(String),
    Stop(String),
}

pub fn waiting(shared: &Shared, policy: Option<&Policy>, seconds: Option<f64>) -> Wait {
    let timeout = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    Wait { timeout: timeout.or(Some(DEFAULT)), ..shared.wait(policy) }
}

pub async fn wait(shared: &Arc<Shared>, input: inputs::Await, context: &Context) -> Outcome {
    shared.permit_session(input.policy.as_ref(), &input.session_id, input.vendor()?)?;
    let wait = Wait { navigate: input.navigate, ..waiting(shared, input.policy.as_ref(), input.timeout) };
    let report = run(shared, Work::Poll(input.session_id), wait, context).await?;
    Ok(results::turn(shared, report, 1, context))
}

pub async fn copy(shared: &Arc<Shared>, input: inputs::CopyMarkdown, context: &Context) -> Outcome {
    let mut subject = Subject { session: None, vendor: input.vendor()?, url: input.url.clone() };
    let work = match (input.url, input.session_id) {
        (Some(_), Some(_)) => return Err(Problem::input("give `sessionId` or `url`, not both")),
        (Some(url), None) => Work::Adopt(url),
        (None, session) => {
            let id = shared.engine.session_id(session.as_deref(), subject.vendor.as_deref())?;
            Work::Poll(subject.session.insert(id).clone())
        }
    };
    let action = Action { copy: true, ..Action::default() };
    shared.engine.permit(&shared.policies(input.policy.as_ref()), &subject, action)?;
    let report =
        run(shared, work, Wait { copy: true, ..waiting(shared, input.policy.as_ref(), input.timeout) }, context)
            .await?;
    Ok(results::turn(shared, report, 1, context))
}

pub async fn stop(shared: &Arc<Shared>, input: inputs::Stop, context: &Context) -> Outcome {
    shared.permit_session(input.policy.as_ref(), &input.session_id, input.vendor()?)?;
    let wait = Wait { navigate: input.navigate, ..waiting(shared, input.policy.as_ref(), None) };
    let report = run(shared, Work::Stop(input.session_id), wait, context).await?;
    Ok(match report.status {
        Status::Stopped => results::stopped(shared, report),
        _ => results::turn(shared, report, 1, context),
    })
}

async fn run(shared: &Arc<Shared>, work: Work, wait: Wait, context: &Context) -> Result<Report, Problem> {
    follow(shared, work, wait, context, true).await
}

/// Work that overruns goes on in the background, so that a slow browser cannot keep every call from finishing it.
/// A call has one stream of progress, so work that runs beside other work does not `relay` its own.
pub async fn follow(
    shared: &Arc<Shared>,
    work: Work,
    wait: Wait,
    context: &Context,
    relay: bool,
) -> Result<Report, Problem> {
    let ((progress, events), task, abandoned) = (Progress::new(), shared.clone(), shared.closing.child_token());
    let longest = wait.timeout.unwrap_or(DEFAULT) + SLACK;
    let working = shared.tasks.spawn(abandoned.clone().run_until_cancelled_owned(async move {
        match &work {
            Work::Poll(session) => task.engine.poll(Some(session), None, wait, &events).await,
            Work::Adopt(url) => task.engine.adopt(url, wait, &events).await,
            Work::Stop(session) => task.engine.stop_with(Some(session), None, wait, &events).await,
        }
    }));
    let report = tokio::select! {
        biased;
        ended = working => ended.ok().flatten(),
        () = tokio::time::sleep(longest) => None,
        () = progress.relay_if(relay, context) => {
            // A chat that is being adopted has a tab that no session owns yet.
            if progress.has_turn() {
                abandoned.cancel();
            }
            None
        }
    };
    let unopened = || Problem::new(Code::BrowserBusy, "the chat is still being opened");
    report.or_else(|| progress.stored(&shared.engine)).ok_or_else(unopened)
}
