//! The keeper's port. Under the secret path it answers as a browser's debugging port does, and elsewhere not at all.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::extract::{DefaultBodyLimit, Path, Request, State};
use axum::http::StatusCode;
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::serve::ListenerExt;
use axum::{Json, Router as Routes};
use lastword_base::sha256;
use lastword_ports::browser::ReadyTab;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::{Notify, mpsc};

use super::pipe::PipedBrowser;
use super::ready_tabs::{Preparation, ReadyTabs};
use super::router::{Router, TARGET_CLOSED};
use super::tab_users::{TabUse, TabUsers};
use crate::connection::Connection;
use crate::recorder::{Recorder, Scripts};

type Shared = State<Arc<Server>>;

/// The secret, and the id that follows it.
type Named = Path<(String, String)>;

pub(super) struct Server {
    router: Arc<Router>,
    product: String,
    address: SocketAddr,
    secret: String,
    /// The path of the browser's socket. No client sends it before it has been told it, so a program that has taken
    /// over the port cannot pass for the keeper.
    pub identity: String,
    /// By tab.
    recorders: Mutex<HashMap<String, Recorder>>,
    ready_tabs: ReadyTabs,
    pub tab_users: TabUsers,
    pub stop: Notify,
}

impl Server {
    pub fn new(browser: &PipedBrowser, address: SocketAddr, secret: &str, name: &str) -> Self {
        Self {
            router: browser.router.clone(),
            product: browser.product.clone(),
            address,
            secret: secret.to_owned(),
            identity: format!("/{secret}/devtools/browser/{name}"),
            recorders: Mutex::default(),
            ready_tabs: ReadyTabs::default(),
            tab_users: TabUsers::default(),
            stop: Notify::new(),
        }
    }

    pub async fn serve(self: Arc<Self>, listener: TcpListener) {
        let routes = Routes::new()
            .route("/{secret}/json/version", get(version))
            .route("/{secret}/json/list", get(list))
            .route("/{secret}/json/close/{tab}", get(close))
            .route("/{secret}/devtools/browser/{name}", get(connect_to_browser))
            .route("/{secret}/devtools/page/{target}", get(connect_command))
            .route("/{secret}/recorder/{tab}", get(connect_recorder))
            .route("/{secret}/hear/{tab}", post(record))
            .route("/{secret}/prepare", post(prepare))
            .route("/{secret}/take", post(take))
            .route("/{secret}/stop", post(async |State(server): Shared| server.stop.notify_one()))
            .layer(DefaultBodyLimit::disable())
            .layer(middleware::from_fn_with_state(self.clone(), require_secret))
            .with_state(self);
        // Serving goes on after any error of one connection.
        let _ = axum::serve(listener.tap_io(|stream| drop(stream.set_nodelay(true))), routes).await;
    }

    fn recorders(&self) -> MutexGuard<'_, HashMap<String, Recorder>> {
        self.recorders.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns the recorder's connection to the tab.
    async fn start_recorder(&self, tab: &str, scripts: Scripts) -> Option<Connection> {
        let socket = format!("ws://{}/{}/recorder/{tab}", self.address, self.secret);
        let recorder = Recorder::start(&socket, scripts).await.ok()?;
        let connection = recorder.connection.clone();
        self.recorders().insert(tab.to_owned(), recorder);
        Some(connection)
    }

    /// Opens a tab at `url`, recorded from its first request.
    async fn load(self: Arc<Self>, url: String, taps: Vec<String>) -> Option<String> {
        let opened = self.router.call("Target.createTarget", json!({"url": "about:blank", "background": true})).await?;
        let tab = opened["targetId"].as_str()?;
        if let Some(connection) = self.start_recorder(tab, Scripts::new(&taps, tab)).await {
            // Whoever takes the tab sees how that went.
            let _ = connection.call("Page.navigate", json!({"url": url})).await;
        }
        Some(tab.to_owned())
    }

    fn forget_ended_recorders(&self) {
        self.recorders().retain(|_, recorder| !recorder.connection.is_closed());
    }

    /// A tab that has crashed has no recorder but is still open, and its turn may need attending.
    pub async fn forget_closed_tabs(&self) {
        self.forget_ended_recorders();
        let left = self.tab_users.left_alone();
        if !left.is_empty()
            && let Some(open) = self.router.tabs().await
        {
            left.iter().filter(|tab| !open.contains(tab)).for_each(|tab| self.tab_users.forget(tab));
        }
    }
}

async fn require_secret(State(server): Shared, request: Request, next: Next) -> Response {
    let given = request.uri().path().split('/').nth(1).unwrap_or_default();
    // Hashes are compared, so that the time taken says nothing about the secret.
    if sha256(given) == sha256(&server.secret) {
        next.run(request).await
    } else {
        StatusCode::NOT_FOUND.into_response()
    }
}

async fn version(State(server): Shared) -> Json<Value> {
    let socket = format!("ws://{}{}", server.address, server.identity);
    Json(json!({"Browser": server.product, "webSocketDebuggerUrl": socket}))
}

async fn list(State(server): Shared) -> Result<Json<Vec<Value>>, StatusCode> {
    let entry = |it: &Value| json!({"id": it["targetId"], "type": it["type"], "title": it["title"], "url": it["url"]});
    Ok(Json(server.router.targets().await.ok_or(StatusCode::BAD_GATEWAY)?.iter().map(entry).collect()))
}

async fn close(State(server): Shared, Path((_, tab)): Named) {
    server.router.call("Target.closeTarget", json!({"targetId": tab})).await;
    server.tab_users.forget(&tab);
}

/// Starts recording a tab's traffic. A command asks for this whenever it connects to a tab.
async fn record(State(server): Shared, Path((_, tab)): Named, Json(scripts): Json<Scripts>) -> Result<(), StatusCode> {
    server.forget_ended_recorders();
    let known = server.recorders().get(&tab).map(|known| (known.connection.clone(), known.scripts == scripts));
    if let Some((connection, is_same)) = known {
        // Only a session that saw an alert open can answer it. As a rule there is none, and this fails.
        let _ = connection.call("Page.handleJavaScriptDialog", json!({"accept": false})).await;
        if is_same {
            return Ok(());
        }
    }
    server.start_recorder(&tab, scripts).await.map(drop).ok_or(StatusCode::BAD_GATEWAY)
}

async fn prepare(State(server): Shared, Json(Preparation { url, taps, note }): Json<Preparation>) {
    server.ready_tabs.prepare(url.clone(), note, server.clone().load(url, taps));
}

async fn take(State(server): Shared, url: String) -> Json<Option<ReadyTab>> {
    Json(server.ready_tabs.take(&url).await)
}

async fn connect_to_browser(server: Shared, upgrade: WebSocketUpgrade) -> Response {
    connect(server, None, None, upgrade)
}

async fn connect_command(server: Shared, Path((_, target)): Named, upgrade: WebSocketUpgrade) -> Response {
    let tab_use = server.tab_users.enter(&target);
    connect(server, Some(target), Some(tab_use), upgrade)
}

async fn connect_recorder(server: Shared, Path((_, tab)): Named, upgrade: WebSocketUpgrade) -> Response {
    connect(server, Some(tab), None, upgrade)
}

fn connect(server: Shared, target: Option<String>, tab_use: Option<TabUse>, upgrade: WebSocketUpgrade) -> Response {
    let upgrade = upgrade.read_buffer_size(16 << 10).max_message_size(usize::MAX).max_frame_size(usize::MAX);
    upgrade.on_upgrade(async move |socket| {
        relay(&server.router, target.as_deref(), socket).await;
        drop(tab_use);
    })
}

async fn relay(router: &Router, target: Option<&str>, mut socket: WebSocket) {
    let (inbox, mut from_browser) = mpsc::unbounded_channel();
    let Some(client) = router.add_client(target, inbox).await else { return };
    loop {
        tokio::select! {
            call = socket.recv() => match call {
                Some(Ok(Message::Text(call))) => router.forward(&client, &call),
                Some(Ok(_)) => {}
                _ => break,
            },
            Some(message) = from_browser.recv() => {
                let is_last = message == TARGET_CLOSED;
                if socket.send(Message::text(message)).await.is_err() || is_last {
                    break;
                }
            }
        }
    }
    router.remove_client(&client).await;
}
