//! Grok's gateway: one long-lived socket that carries the prompt out and the answer back.

use std::sync::Arc;

use axum::Router;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::response::Response;
use axum::routing::get;
use futures_util::stream::{BoxStream, SelectAll};
use futures_util::{Stream, StreamExt};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{follow, rejoin, setup, unknown_format};
use crate::chat::{Event, TurnHandle};
use crate::timeline::ask;
use crate::world::{Load, World};
use crate::{Ending, Site, Wire};

pub(super) fn routes() -> Router<Arc<World>> {
    Router::new().route("/ws/mgw/", get(open)).route("/moved/grok", get(open))
}

/// The page gives the number of its load as the user's id.
#[derive(Deserialize)]
struct User {
    uid: usize,
}

async fn open(
    State(world): State<Arc<World>>,
    Query(user): Query<User>,
    upgrade: WebSocketUpgrade,
) -> Result<Response, StatusCode> {
    let load = world.load(user.uid).ok_or(StatusCode::NOT_FOUND)?;
    Ok(upgrade.on_upgrade(async move |socket| {
        gateway(&world, &load, socket).await;
    }))
}

async fn gateway(world: &Arc<World>, load: &Load, mut socket: WebSocket) -> Option<()> {
    let session = Site::Grok.new_id();
    let frame = |event: Value| Message::text(json!({ "session_id": session, "event": event }).to_string());
    let mut answers = SelectAll::new();
    if let Some(turn) = load.chat.running_turn() {
        answers.push(answer(&turn, Value::Null, rejoin(&turn)));
    }
    let mut prompt = String::new();
    loop {
        tokio::select! {
            Some((event, events)) = answers.next() => {
                if event.interrupts() {
                    return None;
                }
                if load.page.wire == Wire::UnknownFormat {
                    socket.send(Message::text(unknown_format(&event))).await.ok()?;
                    continue;
                }
                for event in events {
                    socket.send(frame(event)).await.ok()?;
                }
            }
            message = socket.recv() => {
                let request: Value = serde_json::from_slice(&message?.ok()?.into_data()).ok()?;
                let event = &request["event"];
                match event["type"].as_str()? {
                    "conversation.item.create" => prompt = event["item"]["content"][0]["text"].as_str()?.to_owned(),
                    "response.create" => match ask(world, &load.chat, std::mem::take(&mut prompt), None, setup(&event["setup"])) {
                        Some(turn) => answers.push(answer(&turn, event["event_id"].clone(), follow(&turn))),
                        None => {
                            let error = json!({ "type": "error", "error": { "message": "Too many requests" } });
                            socket.send(frame(error)).await.ok()?;
                        }
                    },
                    _ => {}
                }
            }
        }
    }
}

/// Each event of a turn, with the gateway's events for it.
fn answer(
    turn: &TurnHandle,
    client_event: Value,
    events: impl Stream<Item = Event> + Send + 'static,
) -> BoxStream<'static, (Event, Vec<Value>)> {
    let turn = turn.clone();
    events.map(move |event| (event.clone(), encode(&turn, &client_event, &event))).boxed()
}

fn encode(turn: &TurnHandle, client_event: &Value, event: &Event) -> Vec<Value> {
    let (chat, ids) = (&turn.chat.id, turn.ids());
    let about_reply = |kind: &str, field: &str, value| json!({ "type": kind, "response_id": ids.reply, field: value });
    let chunk = |channel: &str, text: &str| {
        vec![about_reply("response.chunk", "chunk", json!({ "text": { "text": text, "channel": channel } }))]
    };
    let not_streaming = json!({ "type": "conversation.live.updated", "conversation_id": chat, "streaming": false });
    match event {
        Event::Accepted => vec![
            json!({ "type": "conversation.attached", "conversation": { "id": chat } }),
            json!({ "type": "conversation.item.added", "item": { "id": ids.prompt, "role": "user" } }),
            json!({ "type": "response.created", "response": { "id": ids.reply }, "client_event_id": client_event }),
        ],
        Event::Thought(text) => chunk("CHANNEL_ASSISTANT_NOTETAKER_HEADER", text),
        Event::Aside(text) => chunk("CHANNEL_ASSISTANT_NOTETAKER_SUMMARY", text),
        Event::Append(text) => chunk("CHANNEL_ASSISTANT_RESPONSE", text),
        Event::FalseEnd => vec![not_streaming],
        Event::Part(_) | Event::Rewrite(_) | Event::Background(_) | Event::HandOff(_) | Event::Cut => Vec::new(),
        Event::End(ending) => {
            let (status, reason) = match ending {
                Ending::Finished | Ending::NoDoneMark | Ending::Comparison(_) => ("completed", None),
                Ending::Stopped => ("cancelled", None),
                Ending::UsageLimit => ("failed", Some("usageLimitReached")),
                Ending::Overloaded => ("failed", Some("globalRateLimit")),
                _ => ("failed", Some("internal")),
            };
            let response = json!({ "id": ids.reply, "status": status, "status_details": { "reason": reason } });
            let mut events = vec![not_streaming, about_reply("response.output_text.done", "text", json!(""))];
            if matches!(ending, Ending::UsageLimit | Ending::Overloaded) {
                events.push(about_reply("response.grok.output", "output", json!({ "stream_error": reason })));
            }
            events.push(about_reply("response.done", "response", response));
            let late_note =
                json!({ "text": { "text": "A late note", "channel": "CHANNEL_ASSISTANT_NOTETAKER_HEADER" } });
            events.push(json!({ "type": "response.chunk", "response_id": "", "chunk": late_note }));
            events.push(about_reply(
                "response.chunk",
                "chunk",
                json!({ "follow_up_suggestions": { "suggestions": [] } }),
            ));
            events.push(json!({ "type": "response.persisted", "response_id": ids.reply }));
            events
        }
    }
}
