//! What a page stores on the account besides its prompts: uploads, and the archiving of a chat.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{Path, Query, State};
use axum::routing::{patch, post};
use axum::{Json, Router};
use serde::Deserialize;

use crate::world::{Upload, World};

pub(crate) fn routes() -> Router<Arc<World>> {
    Router::new().route("/replica/uploads", post(upload)).route("/backend-api/conversation/{id}", patch(archive))
}

#[derive(Deserialize)]
struct Named {
    name: String,
}

/// Replies with the number by which a prompt refers to the file.
async fn upload(State(world): State<Arc<World>>, Query(Named { name }): Query<Named>, bytes: Bytes) -> Json<usize> {
    let mut number = 0;
    world.record.send_modify(|record| {
        number = record.uploads.len();
        record.uploads.push(Upload { name, bytes: bytes.to_vec() });
    });
    Json(number)
}

async fn archive(State(world): State<Arc<World>>, Path(id): Path<String>) {
    world.record.send_modify(|record| record.archived.push(id));
}
