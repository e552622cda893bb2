//! Routes requests, and serves the HTML that starts a page.

use std::sync::Arc;

use axum::Router;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::get;
use serde_json::json;

use crate::chat::Chat;
use crate::place::Place;
use crate::world::{Load, World};
use crate::{Layout, Obstacle, Site, account, assets, feed, made, research, saved, walls, wire};

pub(crate) fn router(world: Arc<World>) -> Router {
    Router::new()
        .route("/replica/feed/{load}", get(feed::open))
        .route("/replica/real-editors/{load}", get(assets::real_editors))
        .route("/replica/assets/{*path}", get(assets::embedded))
        .route(walls::CHALLENGE_SCRIPT, get(assets::empty_script))
        .route("/replica/sandbox", get(research::frame))
        .merge(account::routes())
        .merge(made::routes())
        .merge(saved::routes())
        .merge(wire::routes())
        .fallback(get(document))
        .layer(DefaultBodyLimit::disable())
        .with_state(world)
}

async fn document(State(world): State<Arc<World>>, headers: HeaderMap, uri: Uri) -> Response {
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok());
    let Some(site) = host.and_then(Site::from_host) else {
        return (StatusCode::NOT_FOUND, "Ask for chatgpt.localhost, or the like for gemini, grok or claude.")
            .into_response();
    };
    let path = uri.path();
    if let Some(wall) = walls::at(site, path) {
        return wall;
    }
    let Some(Place { project, chat: reopened }) = Place::parse(site, &uri) else {
        return match path {
            "/" => Redirect::temporary(site.start_path()).into_response(),
            _ => StatusCode::NOT_FOUND.into_response(),
        };
    };

    world.record.send_modify(|record| record.page_loads += 1);
    let mut page = world.page(site);
    // Claude has no guests.
    if site == Site::Claude && page.signed_out {
        page.obstacle = Some(Obstacle::SignInPage);
    }
    if let Some(wall) = page.obstacle.and_then(|obstacle| walls::instead_of_the_page(site, obstacle)) {
        return wall;
    }
    let known = reopened.and_then(|id| world.chat(id)).filter(|chat| chat.site == site);
    let no_project = project.is_some_and(|id| !world.settings().projects.iter().any(|known| known == id));
    if no_project || (reopened.is_some() && known.is_none()) {
        if site != Site::ChatGpt {
            return Redirect::temporary(site.start_path()).into_response();
        }
        page.obstacle = Some(if no_project { Obstacle::NoProject } else { Obstacle::LoadFailed });
    }
    let load = world.add_load(page, known.unwrap_or_else(|| Chat::new(site, project)));
    let headers =
        [(header::CONTENT_SECURITY_POLICY, policy(site, world.port)), (header::CACHE_CONTROL, "no-store".to_owned())];
    (headers, Html(boot_page(&load, reopened.is_some(), world.port))).into_response()
}

/// Keeps the page on loopback, and enforces Trusted Types where the real site does.
fn policy(site: Site, port: u16) -> String {
    let name = site.name();
    let trusted_types = if site == Site::Gemini { "; require-trusted-types-for 'script'" } else { "" };
    // Gemini's page can show its `blob:` images, and cannot fetch them.
    let blobs = if site == Site::Gemini { "" } else { " blob:" };
    format!(
        "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob: http://*.{name}.localhost:{port}; \
         frame-src http://*.oaiusercontent.localhost:{port}; \
         connect-src 'self' http://*.{name}.localhost:{port}{blobs}{trusted_types}"
    )
}

fn boot_page(load: &Load, reopened: bool, port: u16) -> String {
    let site = load.chat.site;
    let (title, module) = match load.page.layout {
        Layout::ChatGptShell | Layout::ChatGptShellWithoutState => ("ChatGPT", "chatgpt/shell"),
        Layout::ChatGptClassic => ("ChatGPT", "chatgpt/classic"),
        Layout::ChatGptGuest => ("ChatGPT", "chatgpt/guest"),
        Layout::Gemini => ("Google Gemini", "gemini/page"),
        Layout::GrokA | Layout::GrokB => ("Grok", "grok/page"),
        Layout::ClaudeA | Layout::ClaudeB | Layout::ClaudeMixed => ("Claude", "claude/page"),
    };
    let config = json!({
        "site": site.name(),
        "load": load.number,
        "chat": load.chat.id,
        "path": load.chat.path(),
        "reopened": reopened,
        // A browser opens six HTTP/1.1 connections to a host at most, so each page streams from a host of its own.
        "streamOrigin": format!("http://s{}.{}.localhost:{port}", load.number, site.name()),
        "page": load.page,
    });
    let config = config.to_string().replace('<', "\\u003c");
    // Healthy pages behind Cloudflare load its script too.
    let challenge = match site {
        Site::Gemini => String::new(),
        Site::ChatGpt | Site::Grok | Site::Claude => {
            format!(r#"<script async src="{}"></script>"#, walls::CHALLENGE_SCRIPT)
        }
    };
    format!(
        r#"<!doctype html><html lang="en"><head><meta charset="utf-8"><title>{title}</title>
<link rel="icon" href="data:,"><link rel="stylesheet" href="/replica/assets/style.css">
<meta name="csrf-token" content="replica-token-csrf">
<script type="application/json" id="client-bootstrap">{{"email":"ada@example.org","accessToken":"replica-token-access"}}</script>
<script type="application/json" id="replica-config">{config}</script>
<script type="module" src="/replica/assets/{module}.js"></script>{challenge}</head><body></body></html>"#
    )
}
