//! Gemini's WebChannel: a POST sends, and one long GET carries every reply of the page as protobuf.

use std::sync::Arc;

use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Form, Router};
use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use serde_json::json;

use super::gemini::Request;
use super::{CROSS_ORIGIN, follow, refusal, streamed};
use crate::Ending;
use crate::chat::{Event, TurnHandle};
use crate::world::World;

pub(super) fn routes() -> Router<Arc<World>> {
    Router::new().route("/v1/processSession", get(receive).post(send))
}

#[derive(Deserialize)]
struct Session {
    load: usize,
}

async fn send(State(world): State<Arc<World>>, Form(request): Form<Request>) -> Result<Response, StatusCode> {
    Ok(match request.ask(&world)? {
        (_, Some(_)) => (CROSS_ORIGIN, "7\n[1,1,7]").into_response(),
        (_, None) => refusal(StatusCode::TOO_MANY_REQUESTS, "Too many requests"),
    })
}

async fn receive(State(world): State<Arc<World>>, Query(session): Query<Session>) -> Result<Response, StatusCode> {
    let chat = world.load(session.load).ok_or(StatusCode::BAD_REQUEST)?.chat;
    let first = chat.turns.borrow().len();
    let turns = stream::iter(first..).then(move |index| {
        let chat = chat.clone();
        async move {
            let _ = chat.turns.subscribe().wait_for(|turns| turns.len() > index).await;
            follow(&TurnHandle { chat, index })
        }
    });
    let mut text = String::new();
    Ok(streamed("text/plain", &batch("noop"), turns.flatten(), move |event| match event {
        Event::Accepted => {
            text.clear();
            String::new()
        }
        Event::Append(more) => {
            text.push_str(more);
            update(false, &candidate(&text, 1))
        }
        // The flag of the final update goes back to 0 in the one that brings the title.
        Event::End(Ending::Finished) => {
            update(true, &candidate(&text, 2)) + &update(false, &nested(&[11, 1], b"A title"))
        }
        _ => String::new(),
    }))
}

fn batch(payload: &str) -> String {
    let text = json!([[1, [payload]]]).to_string();
    format!("{}\n{text}", text.len())
}

fn update(is_final: bool, reply: &[u8]) -> String {
    batch(&BASE64_STANDARD.encode(nested(&[2, 7, 1], &[vec![8, is_final.into()], nested(&[4, 4], reply)].concat())))
}

fn candidate(text: &str, status: u8) -> Vec<u8> {
    nested(&[5], &[nested(&[2, 1], text.as_bytes()), nested(&[9], &[8, status])].concat())
}

/// `content` as the field at this path of field numbers, each below 16.
fn nested(path: &[u8], content: &[u8]) -> Vec<u8> {
    path.iter().rev().fold(content.to_vec(), |inner, number| {
        let (mut field, mut length) = (vec![number << 3 | 2], inner.len());
        while length >= 0x80 {
            field.push(length as u8 | 0x80);
            length >>= 7;
        }
        [field, vec![length as u8], inner].concat()
    })
}
