//! Claude's older transport: server-sent events in the response to the send, and the saved chat as a tree.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::Response;
use axum::routing::{get, post};
use axum::{Json, Router};
use futures_util::StreamExt;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{follow, refusal, setup, streamed, unknown_format};
use crate::chat::{Event, Stage, TurnHandle, View};
use crate::timeline::ask;
use crate::world::{Load, World};
use crate::{Ending, Wire};

/// When a usage limit lifts, in seconds since 1970.
pub(super) const RESETS_AT: u64 = 4_102_444_800;

pub(super) fn routes() -> Router<Arc<World>> {
    Router::new()
        .route("/api/organizations/{org}/chat_conversations/{id}/completion", post(send))
        .route("/moved/claude/answer", post(send))
        .route("/api/organizations/{org}/chat_conversations/{id}", get(tree))
}

#[derive(Deserialize)]
struct Request {
    load: usize,
    id: String,
    prompt: String,
    setup: Value,
}

/// The page that sent a prompt, and its turn unless it was refused.
pub(super) fn take_prompt(world: &Arc<World>, body: &[u8]) -> Result<(Load, Option<TurnHandle>), StatusCode> {
    let request: Request = serde_json::from_slice(body).map_err(|_| StatusCode::BAD_REQUEST)?;
    let load = world.load(request.load).ok_or(StatusCode::BAD_REQUEST)?;
    let turn = ask(world, &load.chat, request.prompt, Some(request.id), setup(&request.setup));
    Ok((load, turn))
}

async fn send(State(world): State<Arc<World>>, body: Bytes) -> Result<Response, StatusCode> {
    let (load, Some(turn)) = take_prompt(&world, &body)? else {
        return Ok(refusal(StatusCode::TOO_MANY_REQUESTS, "Too many requests"));
    };
    // A stop aborts the request, and leaves no marker.
    let events =
        follow(&turn).map(|event| if matches!(event, Event::End(Ending::Stopped)) { Event::Cut } else { event });
    if load.page.wire == Wire::UnknownFormat {
        return Ok(streamed("text/event-stream", "", events, unknown_format));
    }
    let mut blocks = Blocks { turn, begun: 0 };
    Ok(streamed("text/event-stream", &event(json!({ "type": "ping" })), events, move |event| blocks.encode(event)))
}

fn event(data: Value) -> String {
    format!("event: {}\ndata: {data}\n\n", data["type"].as_str().unwrap_or_default())
}

fn stop_reason(ending: &Ending) -> &'static str {
    match ending {
        Ending::Finished | Ending::NoDoneMark | Ending::Question | Ending::ModelSwitched => "end_turn",
        Ending::Truncated => "max_tokens",
        Ending::ToolLimit => "tool_use_limit",
        Ending::Stopped => "user_canceled",
        _ => "error",
    }
}

/// The call with which a reply ends, if it leaves something to be done.
fn last_tool(view: &View) -> Option<Value> {
    let name = match (&view.ending, &view.document) {
        (Some(Ending::Question), _) => "ask_user_input_v0",
        (_, Some(research)) if research.stage != Stage::Report => "launch_extended_search_task",
        _ => return None,
    };
    Some(json!({ "type": "tool_use", "name": name, "input": {} }))
}

struct Blocks {
    turn: TurnHandle,
    begun: usize,
}

impl Blocks {
    fn encode(&mut self, next: &Event) -> String {
        match next {
            Event::Accepted => {
                let ids = self.turn.ids();
                let message =
                    json!({ "role": "assistant", "uuid": ids.reply, "parent_uuid": ids.prompt, "content": [] });
                event(json!({ "type": "conversation_ready" }))
                    + &event(json!({ "type": "message_start", "message": message }))
            }
            Event::Thought(text) | Event::Aside(text) => {
                self.begin(json!({ "type": "thinking", "thinking": "" }))
                    + &self.delta(json!({ "type": "thinking_delta", "thinking": text }))
            }
            Event::Part(_) => {
                let pause = (self.begun > 0).then(|| self.begin(json!({ "type": "tool_use", "name": "web_search" })));
                pause.unwrap_or_default() + &self.begin(json!({ "type": "text", "text": "", "citations": [] }))
            }
            Event::Append(text) => self.delta(json!({ "type": "text_delta", "text": text })),
            Event::End(ending) => self.end(ending),
            _ => String::new(),
        }
    }

    fn close(&self) -> String {
        let stop = |index| event(json!({ "type": "content_block_stop", "index": index }));
        self.begun.checked_sub(1).map(stop).unwrap_or_default()
    }

    fn begin(&mut self, block: Value) -> String {
        let events = self.close()
            + &event(json!({ "type": "content_block_start", "index": self.begun, "content_block": block }));
        self.begun += 1;
        events
    }

    fn delta(&self, delta: Value) -> String {
        event(json!({ "type": "content_block_delta", "index": self.begun.saturating_sub(1), "delta": delta }))
    }

    fn end(&mut self, ending: &Ending) -> String {
        let error =
            |kind: &str, words: &str| event(json!({ "type": "error", "error": { "type": kind, "message": words } }));
        let before = match ending {
            Ending::Error(words) | Ending::ErrorWithoutRetry(words) => return error("api_error", words),
            Ending::Overloaded => return error("overloaded_error", "Overloaded"),
            Ending::UsageLimit => {
                return error(
                    "rate_limit_error",
                    &json!({ "type": "exceeded_limit", "resetsAt": RESETS_AT }).to_string(),
                );
            }
            Ending::ModelSwitched => event(json!({ "type": "model_fallback" })),
            _ => self.turn.read(|turn| last_tool(&turn.view)).map(|tool| self.begin(tool)).unwrap_or_default(),
        };
        let after = [
            json!({ "type": "message_delta", "delta": { "stop_reason": stop_reason(ending) } }),
            json!({ "type": "message_limit", "message_limit": { "type": "within_limit", "resetsAt": null } }),
            json!({ "type": "message_stop" }),
        ];
        before + &self.close() + &after.map(event).concat()
    }
}

async fn tree(
    State(world): State<Arc<World>>,
    Path((_, chat)): Path<(String, String)>,
) -> Result<Json<Value>, StatusCode> {
    let (mut messages, mut leaf) = (Vec::new(), "00000000-0000-4000-8000-000000000000".to_owned());
    for turn in world.chat(&chat).ok_or(StatusCode::NOT_FOUND)?.turns.borrow().iter() {
        let View { ids, prompt, parts, ending, .. } = &turn.view;
        let text = |text: &str| json!({ "type": "text", "text": text });
        let content: Vec<_> = parts.iter().map(|part| text(&part.markdown)).chain(last_tool(&turn.view)).collect();
        messages.push(
            json!({ "uuid": ids.prompt, "parent_message_uuid": leaf, "sender": "human", "content": [text(prompt)] }),
        );
        messages.push(json!({
            "uuid": ids.reply, "parent_message_uuid": ids.prompt, "sender": "assistant", "content": content,
            "stop_reason": ending.as_ref().map(stop_reason),
        }));
        leaf.clone_from(&ids.reply);
    }
    Ok(Json(json!({ "uuid": chat, "chat_messages": messages, "current_leaf_message_uuid": leaf })))
}
