//! Proven answers as resources, each whole.

use lastword_core::report::Status;
use rmcp::ErrorData;
use rmcp::model::{ReadResourceResult, Resource, ResourceContents, ResourceTemplate};

use crate::Shared;
use crate::arguments::quoted;

const TEMPLATE: &str = "lastword://sessions/{sessionId}/turns/{turn}/answer";
const MARKDOWN: &str = "text/markdown";

/// Older answers can still be read through the template.
const MOST_LISTED: usize = 50;

pub fn uri(session: &str, turn: usize) -> String {
    format!("lastword://sessions/{session}/turns/{turn}/answer")
}

fn parse(uri: &str) -> Option<(&str, usize)> {
    let (session, turn) = uri.strip_prefix("lastword://sessions/")?.strip_suffix("/answer")?.split_once("/turns/")?;
    Some((session, turn.parse().ok()?))
}

pub fn template() -> ResourceTemplate {
    ResourceTemplate::new(TEMPLATE, "answer").with_description("A turn's proven answer").with_mime_type(MARKDOWN)
}

/// The latest answers of the newest sessions.
pub fn list(shared: &Shared) -> Result<Vec<Resource>, ErrorData> {
    let listing = shared.engine.list(None).map_err(|problem| ErrorData::internal_error(problem.message, None))?;
    let answered = (listing.sessions.into_iter().rev()).filter(|session| {
        session.status == Status::Complete && shared.permit_session(None, &session.session_id, None).is_ok()
    });
    let resources = answered.take(MOST_LISTED).map(|session| {
        Resource::new(uri(&session.session_id, session.turns), format!("{}-{}.md", session.session_id, session.turns))
            .with_title(session.title)
            .with_description(format!("An answer from {}", session.vendor))
            .with_mime_type(MARKDOWN)
    });
    Ok(resources.collect())
}

pub fn read(shared: &Shared, uri: &str) -> Result<ReadResourceResult, ErrorData> {
    let missing =
        |why: &str| ErrorData::resource_not_found(format!("there is no answer at {}: {why}", quoted(uri)), None);
    let (session, turn) = parse(uri).ok_or_else(|| missing(&format!("the form is {TEMPLATE}")))?;
    shared.permit_session(None, session, None).map_err(|problem| missing(&problem.message))?;
    let report = shared.engine.stored_turn(session, turn);
    shared.engine.mark_collected(&report);
    match (report.answer_text, report.error) {
        (Some(answer), _) => {
            Ok(ReadResourceResult::new(vec![ResourceContents::text(answer, uri).with_mime_type(MARKDOWN)]))
        }
        (None, Some(error)) => Err(missing(&error.message)),
        (None, None) => Err(missing("it is still running; call web_ai_wait_response")),
    }
}
