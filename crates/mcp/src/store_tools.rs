//! The tools that only read the store: `web_ai_read_answer` and `web_ai_list_sessions`.

use crate::call::{Call, Outcome};
use crate::{inputs, results};

pub fn read(call: &Call, inputs::Read { session_id, turn, page }: inputs::Read) -> Outcome {
    call.permit_session(&session_id)?;
    let engine = &call.shared.engine;
    let report = turn.map_or_else(|| engine.stored(&session_id), |turn| engine.stored_turn(&session_id, turn));
    Ok(results::turn(call, report, page.unwrap_or(1)))
}

pub fn list(call: &Call, inputs::List { limit, offset }: inputs::List) -> Outcome {
    call.validate()?;
    let mut listing = call.shared.engine.list(call.vendor()?.as_deref())?;
    let newest = listing.sessions.into_iter().rev().filter(|it| call.permit_session(&it.session_id).is_ok());
    listing.sessions = newest.skip(offset.unwrap_or(0)).take(limit.unwrap_or(20)).collect();
    listing.sessions.reverse();
    listing.warnings.truncate(10);
    Ok(results::success(&listing))
}
