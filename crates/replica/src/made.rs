//! The images and files that an answer makes, and the addresses from which they are fetched.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use serde::Deserialize;

use crate::picture;
use crate::script::Made;
use crate::world::World;

pub(crate) fn routes() -> Router<Arc<World>> {
    Router::new()
        .route("/backend-api/files/{id}/download", get(download))
        .route("/backend-api/estuary/content", get(chatgpt_image))
        .route("/assets.grok.com/users/ada/generated/{id}/image.png", get(grok_image))
        .route("/replica/preview", get(async || ([(header::CONTENT_TYPE, "image/png")], picture(0))))
}

fn find(world: &World, id: &str) -> Result<Made, StatusCode> {
    world.record.borrow().made.get(id).cloned().ok_or(StatusCode::NOT_FOUND)
}

async fn download(State(world): State<Arc<World>>, Path(id): Path<String>) -> Result<Response, StatusCode> {
    let Made { name, bytes } = find(&world, &id)?;
    let kind = if name.is_some() { "application/octet-stream" } else { "image/png" };
    let name = name.unwrap_or_else(|| "Generated_Image.png".to_owned());
    world.record.send_modify(|record| record.downloads.push(name.clone()));
    if world.settings().failing_downloads.contains(&name) {
        return Err(StatusCode::INTERNAL_SERVER_ERROR);
    }
    let encoded: String = name.bytes().map(|byte| format!("%{byte:02X}")).collect();
    let disposition = format!("attachment; filename*=UTF-8''{encoded}");
    Ok(([(header::CONTENT_TYPE, kind), (header::CONTENT_DISPOSITION, &disposition)], bytes).into_response())
}

#[derive(Deserialize)]
struct Wanted {
    id: String,
}

async fn chatgpt_image(State(world): State<Arc<World>>, Query(wanted): Query<Wanted>) -> Result<Response, StatusCode> {
    Ok(([(header::CONTENT_TYPE, "image/png")], find(&world, &wanted.id)?.bytes).into_response())
}

/// Grok's images are on another host, which lets the page read them with its cookies.
async fn grok_image(world: State<Arc<World>>, Path(id): Path<String>, headers: HeaderMap) -> Response {
    let cors = [
        (
            header::ACCESS_CONTROL_ALLOW_ORIGIN,
            headers.get(header::ORIGIN).cloned().unwrap_or(HeaderValue::from_static("*")),
        ),
        (header::ACCESS_CONTROL_ALLOW_CREDENTIALS, HeaderValue::from_static("true")),
        (header::VARY, HeaderValue::from_static("origin")),
    ];
    (cors, chatgpt_image(world, Query(Wanted { id })).await).into_response()
}
