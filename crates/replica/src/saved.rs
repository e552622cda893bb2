//! What a page loads of the account's past: the list of its chats, and one chat's messages.

use std::collections::HashMap;
use std::sync::Arc;

use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::{Value, json};

use crate::chat::{Turn, View};
use crate::world::World;
use crate::{Ending, ListFault};

pub(crate) fn routes() -> Router<Arc<World>> {
    Router::new()
        .route("/replica/chats/{load}", get(list))
        .route("/backend-api/conversations/{id}", get(messages))
        .route("/backend-api/conversation/{id}", get(tree))
        .route("/_/BardChatUi/data/batchexecute", post(candidates))
        .route("/rest/app-chat/conversations/{id}/load-responses", post(responses))
}

/// The paths of the site's chats, newest first. A chat is listed once it has been accepted.
async fn list(State(world): State<Arc<World>>, Path(load): Path<usize>) -> Result<Json<Vec<String>>, StatusCode> {
    let load = world.load(load).ok_or(StatusCode::NOT_FOUND)?;
    if load.page.chat_list == Some(ListFault::Partial) {
        return Err(StatusCode::SERVICE_UNAVAILABLE);
    }
    let site = load.chat.site;
    let archived = world.record.borrow().archived.clone();
    let is_kept = |first: &Turn| first.view.accepted && !first.view.setup.temporary;
    let mut chats = world.chats();
    chats.retain(|chat| {
        chat.site == site && !archived.contains(&chat.id) && chat.turns.borrow().first().is_some_and(is_kept)
    });
    Ok(Json(chats.iter().map(|chat| chat.path()).collect()))
}

fn turns(world: &World, chat: &str, encode: fn(&View) -> Vec<Value>) -> Result<Vec<Value>, StatusCode> {
    let chat = world.chat(chat).ok_or(StatusCode::NOT_FOUND)?;
    Ok(chat.turns.borrow().iter().flat_map(|turn| encode(&turn.view)).collect())
}

/// ChatGPT's form in the app shell.
async fn messages(State(world): State<Arc<World>>, Path(chat): Path<String>) -> Result<Json<Value>, StatusCode> {
    let messages = turns(&world, &chat, |view| {
        let message = |id: &str, role: &str, text: &str| json!({ "id": id, "author": { "role": role }, "content": { "content_type": "text", "parts": [text] } });
        let finish = match view.ending {
            Some(Ending::Stopped) => "interrupted",
            Some(Ending::Truncated) => "max_tokens",
            _ => "stop",
        };
        let parts = view.parts.iter().enumerate().map(|(at, part)| {
            let (mut message, last) = (message(&part.id, "assistant", &part.markdown), at + 1 == view.parts.len());
            message["channel"] = json!(if view.provisional { "commentary" } else { "final" });
            message["status"] = json!("in_progress");
            if view.ending.is_some() || !last {
                (message["status"], message["end_turn"]) = (json!("finished_successfully"), json!(last));
                message["metadata"] = json!({ "finish_details": { "type": if last { finish } else { "stop" } } });
            }
            message
        });
        std::iter::once(message(&view.ids.prompt, "user", &view.prompt)).chain(parts).collect()
    })?;
    Ok(Json(json!({ "messages": messages, "page_info": {} })))
}

/// ChatGPT's classic form.
async fn tree(world: State<Arc<World>>, chat: Path<String>) -> Result<Json<Value>, StatusCode> {
    let (mut mapping, mut parent) = (serde_json::Map::new(), Value::Null);
    for message in messages(world, chat).await?["messages"].as_array().into_iter().flatten() {
        let node = json!({ "id": message["id"], "message": message, "parent": parent });
        mapping.insert(message["id"].as_str().unwrap_or_default().to_owned(), node);
        parent = message["id"].clone();
    }
    Ok(Json(json!({ "mapping": mapping, "current_node": parent })))
}

/// Gemini's form, newest first.
async fn candidates(
    State(world): State<Arc<World>>,
    Query(query): Query<HashMap<String, String>>,
) -> Result<String, StatusCode> {
    let chat = query.get("source-path").and_then(|path| path.rsplit('/').next()).unwrap_or_default();
    let mut turns = turns(&world, chat, |View { ids, prompt, parts, ending, .. }| {
        let text: Vec<_> = parts.iter().map(|part| &*part.markdown).collect();
        let mut candidate = vec![Value::Null; 9];
        (candidate[0], candidate[1]) = (json!(format!("rc_{}", ids.reply)), json!([text.join("\n\n")]));
        candidate[8] = json!([if matches!(ending, None | Some(Ending::Stopped)) { 1 } else { 2 }]);
        vec![json!([[null, format!("r_{}", ids.reply)], null, [[prompt]], [[candidate]]])]
    })?;
    turns.reverse();
    let frame = json!([["wrb.fr", "hNvQHb", json!([turns]).to_string()]]).to_string();
    Ok(format!(")]}}'\n\n{}\n{frame}\n", frame.encode_utf16().count()))
}

/// Grok's form, in which a stopped reply and a running one are alike.
async fn responses(State(world): State<Arc<World>>, Path(chat): Path<String>) -> Result<Json<Value>, StatusCode> {
    let responses = turns(&world, &chat, |View { ids, prompt, parts, ending, .. }| {
        let text: Vec<_> = parts.iter().map(|part| &*part.markdown).collect();
        let partial = matches!(ending, None | Some(Ending::Stopped));
        vec![
            json!({ "responseId": ids.prompt, "sender": "human", "message": prompt, "partial": false }),
            json!({
                "responseId": ids.reply, "parentResponseId": ids.prompt, "sender": "assistant",
                "message": text.join("\n\n"), "partial": partial,
            }),
        ]
    })?;
    Ok(Json(json!({ "responses": responses })))
}
