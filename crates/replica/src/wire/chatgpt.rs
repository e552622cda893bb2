//! ChatGPT's server-sent deltas, and the socket and the endpoint to which it can hand them off.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::State;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::http::StatusCode;
use axum::response::Response;
use axum::routing::{get, post};
use axum::{Json, Router};
use futures_util::{FutureExt, Stream, StreamExt, stream};
use serde_json::{Value, json};

use super::{follow, refusal, rejoin, setup, streamed, unknown_format};
use crate::chat::{Event, TurnHandle};
use crate::timeline::ask;
use crate::world::{Load, World};
use crate::{Ending, Handoff, Site, Wire};

const EVENT_STREAM: &str = "text/event-stream; charset=utf-8";
const OPENING: &str = "event: delta_encoding\ndata: \"v1\"\n\n";
const DONE: &str = "data: [DONE]\n\n";

/// How long a connection stays open after the answer's end.
const LINGER: Duration = Duration::from_secs(3);

pub(super) fn routes() -> Router<Arc<World>> {
    Router::new()
        .route("/backend-api/f/conversation/prepare", post(async || Json(json!({ "status": "ok" }))))
        .route("/backend-api/f/conversation", post(send))
        .route("/backend-api/f/conversation/resume", post(resume))
        .route("/moved/chatgpt", post(send))
        .route("/moved/chatgpt/resume", post(resume))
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
    Ok(match ask(&world, &load.chat, prompt.to_owned(), id, setup(&request["setup"])) {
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
    // A stop leaves no marker: the connection just goes.
    let events = events.map(|event| if matches!(event, Event::End(Ending::Stopped)) { Event::Cut } else { event });
    let (mut deltas, ended) = (Deltas::new(turn), turn.clone());
    let lingering = stream::once(async move {
        if ended.read(|turn| matches!(turn.events.last(), Some(Event::End(_)))) {
            tokio::time::sleep(LINGER).await;
        }
        Event::FalseEnd
    });
    streamed(EVENT_STREAM, OPENING, events.chain(lingering), move |event| deltas.encode(event))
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
        json!({ "type": "message", "topic_id": topic, "payload": payload })
    };
    let frame = |row: Value| Message::text(json!([row]).to_string());
    let topic = &request["topic_id"];
    // The account's other chats share the socket, and one of them ends first.
    let other_topic = json!(format!("conversation-turn-{}", Site::ChatGpt.new_id()));
    socket.send(frame(envelope(&other_topic, json!({ "type": "done" })))).await.ok()?;

    let mut deltas = Deltas::new(&turn);
    let mut item = |event: Event| {
        let (id, encoded) = (Site::ChatGpt.new_id(), deltas.encode(&event));
        let item = json!({ "type": "stream-item", "stream_item_id": id, "encoded_item": encoded });
        (!event.interrupts()).then(|| envelope(topic, item))
    };
    // What the topic has carried so far comes in the reply to the subscription.
    let (mut events, mut catchups) = (pin!(rejoin(&turn).fuse()), Vec::new());
    while let Some(Some(event)) = events.next().now_or_never() {
        catchups.push(item(event)?);
    }
    let subscribed = json!({ "type": "subscribe", "topic_id": topic, "recovered": true, "catchups": catchups });
    socket.send(frame(json!({ "type": "reply", "reply": subscribed }))).await.ok()?;
    socket.send(frame(envelope(topic, json!({ "type": "heartbeat" })))).await.ok()?;
    while let Some(event) = events.next().await {
        socket.send(frame(item(event)?)).await.ok()?;
    }
    socket.send(frame(envelope(topic, json!({ "type": "done" })))).await.ok()?;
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
                let closed = |id: String, role: &str, text: &str| {
                    json!({
                        "id": id, "author": { "role": role }, "recipient": "all", "content": text_content(text),
                        "status": "finished_successfully", "end_turn": role == "system",
                        "metadata": { "is_visually_hidden_from_conversation": role == "system" },
                    })
                };
                let prompt = closed(self.turn.ids().prompt, "user", &self.turn.read(|turn| turn.view.prompt.clone()));
                self.notice(json!({ "type": "resume_conversation_token", "token": "replica" }))
                    + &self.put(prompt)
                    + &self.put(closed(new_id(), "system", ""))
            }
            Event::Thought(summary) => {
                let content = json!({ "content_type": "thoughts", "thoughts": [{ "summary": summary }] });
                self.add(&new_id(), Value::Null, content)
            }
            Event::Aside(text) => self.add(&new_id(), json!("commentary"), text_content(text)) + &close(false, "stop"),
            Event::Part(id) => {
                self.notice(json!({ "type": "message_marker", "message_id": id, "marker": "final_channel_token" }))
                    + &self.add(id, json!("final"), text_content(""))
            }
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
            Ending::Truncated => "max_tokens",
            Ending::Error(text) | Ending::ErrorWithoutRetry(text) => return self.notice(json!({ "error": text })),
            _ => return String::new(),
        };
        let empty = if self.answering { String::new() } else { self.encode(&Event::Part(self.turn.ids().reply)) };
        let after =
            ["title_generation", "server_ste_metadata", "message_stream_complete", "conversation_detail_metadata"];
        empty + &close(true, finish) + &after.map(|kind| self.notice(json!({ "type": kind }))).concat()
    }

    fn add(&mut self, id: &str, channel: Value, content: Value) -> String {
        let previous = if self.answering { close(false, "stop") } else { String::new() };
        self.answering = channel == "final";
        let message = json!({
            "id": id, "author": { "role": "assistant" }, "recipient": "all", "channel": channel, "content": content,
            "status": "in_progress", "end_turn": null, "metadata": { "model_slug": "gpt-5-6-thinking" },
        });
        previous + &self.put(message)
    }

    fn put(&mut self, message: Value) -> String {
        let value = json!({ "message": message, "conversation_id": self.turn.chat.id, "error": null });
        self.slots += 1;
        delta(json!({ "p": "", "o": "add", "c": self.slots - 1, "v": value }))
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
