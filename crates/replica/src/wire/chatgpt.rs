//! ChatGPT's server-sent deltas, and the socket and the endpoint to which it can hand them off.

use std::pin::pin;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::State;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::http::StatusCode;
use axum::response::Response;
use axum::routing::{get, post};
use axum::{Json, Router};
use futures_util::{Stream, StreamExt};
use serde_json::{Value, json};

use super::{follow, refusal, rejoin, setup, streamed, unknown_format};
use crate::chat::{Event, TurnHandle};
use crate::world::{Load, World};
use crate::{Ending, Handoff, Site, Wire};

const EVENT_STREAM: &str = "text/event-stream; charset=utf-8";
const OPENING: &str = "event: delta_encoding\ndata: \"v1\"\n\n";
const DONE: &str = "data: [DONE]\n\n";

pub(super) fn routes() -> Router<Arc<World>> {
    Router::new()
        .route("/backend-api/f/conversation/prepare", post(async || Json(json!({ "status": "ok" }))))
        .route("/backend-api/f/conversation", post(send))
        .route("/backend-api/f/conversation/resume", post(resume))
        .route("/ws/chatgpt", get(socket))
}

fn parse(world: &World, body: &[u8]) -> Option<(Load, Value)> {
    let request: Value = serde_json::from_slice(body).ok()?;
    let load = world.load(usize::try_from(request["load"].as_u64()?).ok()?)?;
    Some((load, request))
}

async fn send(State(world): State<Arc<World>>, body: Bytes) -> Result<Response, StatusCode> {
    let (load, request) = parse(&world, &body).ok_or(StatusCode::BAD_REQUEST)?;
    let message = &request["messages"][0];
    let prompt = message["content"]["parts"][0].as_str().ok_or(StatusCode::BAD_REQUEST)?;
    let id = message["id"].as_str().map(str::to_owned);
    Ok(match world.ask(&load.chat, prompt.to_owned(), id, setup(&request["setup"])) {
        Some(turn) => reply(&load, &turn, follow(&turn)),
        None => refusal(StatusCode::TOO_MANY_REQUESTS, "Too many requests"),
    })
}

async fn resume(State(world): State<Arc<World>>, body: Bytes) -> Result<Response, StatusCode> {
    let (load, _) = parse(&world, &body).ok_or(StatusCode::BAD_REQUEST)?;
    Ok(match load.chat.running_turn() {
        Some(turn) => reply(&load, &turn, rejoin(&turn)),
        None => refusal(StatusCode::GONE, "persisted_final_available"),
    })
}

fn reply(load: &Load, turn: &TurnHandle, events: impl Stream<Item = Event> + Send + 'static) -> Response {
    if load.page.wire == Wire::UnknownFormat {
        return streamed(EVENT_STREAM, "\n", events, unknown_format);
    }
    let mut deltas = Deltas::new(turn);
    streamed(EVENT_STREAM, OPENING, events, move |event| deltas.encode(event))
}

async fn socket(State(world): State<Arc<World>>, upgrade: WebSocketUpgrade) -> Response {
    upgrade.on_upgrade(async move |socket| {
        serve_topic(&world, socket).await;
    })
}

async fn serve_topic(world: &World, mut socket: WebSocket) -> Option<()> {
    let (load, request) = parse(world, &socket.recv().await?.ok()?.into_data())?;
    let turn = load.chat.last_turn()?;
    let envelope = |topic: &Value, inner: Value| {
        let payload = json!({ "type": "conversation-turn-stream", "payload": inner });
        Message::text(json!([{ "type": "message", "topic_id": topic, "payload": payload }]).to_string())
    };
    let topic = &request["topic_id"];
    // The account's other chats share the socket, and one of them ends first.
    let other_topic = json!(format!("conversation-turn-{}", Site::ChatGpt.new_id()));
    socket.send(envelope(&other_topic, json!({ "type": "done" }))).await.ok()?;
    socket.send(envelope(topic, json!({ "type": "heartbeat" }))).await.ok()?;

    let mut deltas = Deltas::new(&turn);
    let mut events = pin!(rejoin(&turn));
    while let Some(event) = events.next().await {
        if event.interrupts() {
            return None;
        }
        let encoded = deltas.encode(&event);
        let item = json!({ "type": "stream-item", "stream_item_id": Site::ChatGpt.new_id(), "encoded_item": encoded });
        socket.send(envelope(topic, item)).await.ok()?;
    }
    socket.send(envelope(topic, json!({ "type": "done" }))).await.ok()?;
    while socket.recv().await?.is_ok() {}
    None
}

/// Encodes events as deltas, in which an omitted path, operation or slot repeats the one before.
struct Deltas {
    turn: TurnHandle,
    slots: usize,
    answering: bool,
    appending: bool,
}

impl Deltas {
    fn new(turn: &TurnHandle) -> Self {
        Self { turn: turn.clone(), slots: 0, answering: false, appending: false }
    }

    fn encode(&mut self, event: &Event) -> String {
        const TEXT: &str = "/message/content/parts/0";
        let was_appending = std::mem::replace(&mut self.appending, matches!(event, Event::Append(_)));
        let new_id = || Site::ChatGpt.new_id();
        match event {
            Event::Accepted => {
                let message = json!({ "id": self.turn.ids().prompt, "author": { "role": "user" } });
                self.notice(json!({ "type": "resume_conversation_token", "token": "replica" }))
                    + &self.notice(json!({ "type": "input_message", "input_message": message }))
            }
            Event::Thought(summary) => {
                let content = json!({ "content_type": "thoughts", "thoughts": [{ "summary": summary }] });
                self.add(&new_id(), Value::Null, content)
            }
            Event::Aside(text) => self.add(&new_id(), json!("commentary"), text_content(text)) + &close(false, "stop"),
            Event::Part(id) => self.add(id, json!("final"), text_content("")),
            Event::Append(text) if was_appending => delta(json!({ "v": text })),
            Event::Append(text) => delta(json!({ "p": TEXT, "o": "append", "v": text })),
            Event::Rewrite(text) => delta(json!({ "p": TEXT, "o": "replace", "v": text })),
            Event::FalseEnd | Event::Cut => String::new(),
            Event::Background(_) => self.notice(json!({ "type": "message_stream_complete" })) + DONE,
            Event::HandOff(to) => {
                let kind = match to {
                    Handoff::Socket => "subscribe_ws_topic",
                    Handoff::ResumeEndpoint => "resume_sse_endpoint",
                };
                let option =
                    json!({ "type": kind, "topic_id": format!("conversation-turn-{}", self.turn.ids().reply) });
                self.notice(json!({ "type": "stream_handoff", "options": [option] })) + DONE
            }
            Event::End(ending) => self.end(ending) + DONE,
        }
    }

    fn end(&mut self, ending: &Ending) -> String {
        let finish = match ending {
            Ending::Finished | Ending::NoDoneMark | Ending::Comparison(_) => "stop",
            Ending::Stopped => "interrupted",
            Ending::Truncated => "max_tokens",
            Ending::Error(text) | Ending::ErrorWithoutRetry(text) => return self.notice(json!({ "error": text })),
            Ending::ThinkingFailed | Ending::UsageLimit | Ending::Overloaded => return String::new(),
        };
        let empty = if self.answering { String::new() } else { self.encode(&Event::Part(self.turn.ids().reply)) };
        empty + &close(true, finish) + &self.notice(json!({ "type": "message_stream_complete" }))
    }

    fn add(&mut self, id: &str, channel: Value, content: Value) -> String {
        let previous = if self.answering { close(false, "stop") } else { String::new() };
        self.answering = channel == "final";
        let message = json!({
            "id": id, "author": { "role": "assistant" }, "recipient": "all", "channel": channel, "content": content,
            "status": "in_progress", "end_turn": null, "metadata": { "model_slug": "gpt-5-6-thinking" },
        });
        let value = json!({ "message": message, "conversation_id": self.turn.chat.id, "error": null });
        self.slots += 1;
        previous + &delta(json!({ "p": "", "o": "add", "c": self.slots - 1, "v": value }))
    }

    fn notice(&self, mut data: Value) -> String {
        data["conversation_id"] = json!(self.turn.chat.id);
        format!("data: {data}\n\n")
    }
}

fn text_content(text: &str) -> Value {
    json!({ "content_type": "text", "parts": [text] })
}

fn close(end_turn: bool, finish: &str) -> String {
    delta(json!({ "p": "", "o": "patch", "v": [
        { "p": "/message/status", "o": "replace", "v": "finished_successfully" },
        { "p": "/message/end_turn", "o": "replace", "v": end_turn },
        { "p": "/message/metadata", "o": "append", "v": { "finish_details": { "type": finish } } },
    ] }))
}

fn delta(data: Value) -> String {
    format!("event: delta\ndata: {data}\n\n")
}
