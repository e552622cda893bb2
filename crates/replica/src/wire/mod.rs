//! The sites' own answer streams. This module follows a turn's events; each site's module puts them in its format.

mod chatgpt;
mod claude;
mod claude_timeline;
mod gemini;
mod grok;
mod grok_lines;
mod protobuf;
mod webchannel;

use std::io;
use std::sync::Arc;

use axum::Router;
use axum::body::Body;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use futures_util::{Stream, StreamExt, stream};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::chat::{Event, Setup, TurnHandle};
use crate::world::World;

/// Streams come from a sub-host of the page, which may read them and their timing.
const CROSS_ORIGIN: [(&str, &str); 2] = [("access-control-allow-origin", "*"), ("timing-allow-origin", "*")];

pub(crate) fn routes() -> Router<Arc<World>> {
    chatgpt::routes()
        .merge(claude::routes())
        .merge(claude_timeline::routes())
        .merge(gemini::routes())
        .merge(webchannel::routes())
        .merge(grok::routes())
        .merge(grok_lines::routes())
}

/// Every page sends this in one shape, where each real site has fields of its own.
fn setup(value: &Value) -> Setup {
    Setup::deserialize(value).unwrap_or_default()
}

/// A turn's events, for the connection that sent the prompt, up to the one that ends that connection.
fn follow(turn: &TurnHandle) -> impl Stream<Item = Event> + use<> {
    events(turn, 0)
}

/// The same for a connection that joins later. It hears everything again, bar the past interruptions.
fn rejoin(turn: &TurnHandle) -> impl Stream<Item = Event> + use<> {
    events(turn, turn.read(|turn| turn.events.len()))
}

fn events(turn: &TurnHandle, past: usize) -> impl Stream<Item = Event> + use<> {
    let index = turn.index;
    stream::unfold(Some((turn.chat.turns.subscribe(), 0)), move |state| async move {
        let (mut turns, mut next) = state?;
        loop {
            let event =
                turns.wait_for(|turns| turns[index].events.len() > next).await.ok()?[index].events[next].clone();
            next += 1;
            if event.interrupts() && next <= past {
                continue;
            }
            let last = event.interrupts() || matches!(event, Event::End(_));
            return Some((event, (!last).then_some((turns, next))));
        }
    })
}

/// A streamed HTTP reply, which a cut breaks off without its final chunk.
fn streamed(
    content_type: &'static str,
    opening: &str,
    events: impl Stream<Item = Event> + Send + 'static,
    mut encode: impl FnMut(&Event) -> String + Send + 'static,
) -> Response {
    let chunks = events.map(move |event| match event {
        Event::Cut => Err(io::Error::from(io::ErrorKind::ConnectionReset)),
        event => Ok(encode(&event)),
    });
    let body = Body::from_stream(stream::iter([Ok(opening.to_owned())]).chain(chunks));
    (CROSS_ORIGIN, [("content-type", content_type), ("x-content-type-options", "nosniff")], body).into_response()
}

fn refusal(status: StatusCode, detail: &str) -> Response {
    (status, CROSS_ORIGIN, axum::Json(json!({ "detail": detail }))).into_response()
}

/// A line in a format that no site has used, which tells nothing of the answer or its end.
fn unknown_format(_: &Event) -> String {
    format!("{}\n", json!({ "proto": 9, "blob": "AAECAwQFBgc=" }))
}
