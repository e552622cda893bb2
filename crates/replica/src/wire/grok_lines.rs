//! Grok's JSON lines: one request for each answer, and another by which a page rejoins a running one.

use std::sync::Arc;

use axum::Router;
use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::Response;
use axum::routing::{get, post};
use futures_util::Stream;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{follow, refusal, rejoin, setup, streamed};
use crate::Ending;
use crate::chat::{Event, TurnHandle};
use crate::timeline::ask;
use crate::world::World;

pub(super) fn routes() -> Router<Arc<World>> {
    Router::new()
        .route("/rest/app-chat/conversations/new", post(send))
        .route("/rest/app-chat/conversations/reconnect-response-v2/{load}", get(reconnect))
}

#[derive(Deserialize)]
struct Request {
    load: usize,
    message: String,
    setup: Value,
}

async fn send(State(world): State<Arc<World>>, body: Bytes) -> Result<Response, StatusCode> {
    let request: Request = serde_json::from_slice(&body).map_err(|_| StatusCode::BAD_REQUEST)?;
    let chat = world.load(request.load).ok_or(StatusCode::BAD_REQUEST)?.chat;
    let Some(turn) = ask(&world, &chat, request.message, None, setup(&request.setup)) else {
        return Ok(refusal(StatusCode::TOO_MANY_REQUESTS, "Too many requests"));
    };
    let opening = json!({ "result": { "conversation": { "conversationId": chat.id } } });
    Ok(reply(&format!("{opening}\n"), follow(&turn)))
}

async fn reconnect(State(world): State<Arc<World>>, Path(load): Path<usize>) -> Result<Response, StatusCode> {
    let turn: TurnHandle = world.load(load).and_then(|load| load.chat.running_turn()).ok_or(StatusCode::NOT_FOUND)?;
    // It is not marked as partial, though the answer is still to come.
    Ok(reply(&whole("", "", false), rejoin(&turn)))
}

fn reply(opening: &str, events: impl Stream<Item = Event> + Send + 'static) -> Response {
    let mut text = String::new();
    streamed("application/json", opening, events, move |event| match event {
        Event::Thought(token) | Event::Aside(token) => line(json!({ "token": token, "isThinking": true })),
        Event::Append(token) => {
            text.push_str(token);
            line(json!({ "token": token, "isThinking": false, "messageTag": "final" }))
        }
        Event::End(Ending::Finished) => {
            line(json!({ "token": "", "isSoftStop": true })) + &whole(&text, "assistant", false)
        }
        Event::End(Ending::Stopped) => whole(&text, "assistant", true),
        _ => String::new(),
    })
}

fn whole(message: &str, sender: &str, partial: bool) -> String {
    line(json!({ "modelResponse": { "message": message, "sender": sender, "partial": partial, "streamErrors": [] } }))
}

fn line(response: Value) -> String {
    format!("{}\n", json!({ "result": { "response": response } }))
}
