//! Streamable HTTP, behind a bearer token and checks of Host and Origin.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::{AUTHORIZATION, WWW_AUTHENTICATE};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use lastword_base::{Problem, sha256};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::net::TcpListener;

use crate::server::Server;

const PATH: &str = "/mcp";
const SHORTEST_TOKEN: usize = 16;
const LOOPBACK: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];

/// A port that is open, and who may use it.
pub struct Http {
    listener: TcpListener,
    address: SocketAddr,
    /// Comparing hashes takes no longer for a guess that is nearly right.
    token_hash: Arc<str>,
    hosts: Vec<String>,
}

impl Http {
    /// `hosts` are the names that clients use for this server, besides loopback and the address itself.
    pub async fn bind(address: SocketAddr, token: &str, hosts: &[String]) -> Result<Self, Problem> {
        if token.len() < SHORTEST_TOKEN || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            let message = format!("the token must be {SHORTEST_TOKEN} or more ASCII characters, with no space");
            return Err(Problem::input(message));
        }
        if let Some(bad) = hosts.iter().find(|host| url::Host::parse(host).is_err() || host.contains('*')) {
            return Err(Problem::input(format!("{bad:?} is not a host name; give it without a scheme or a port")));
        }
        let cannot = |error| Problem::input(format!("cannot listen on {address}: {error}"));
        let listener = TcpListener::bind(address).await.map_err(cannot)?;
        let own = Some(address.ip()).filter(|ip| !ip.is_unspecified()).map(|ip| match ip {
            IpAddr::V4(ip) => ip.to_string(),
            IpAddr::V6(ip) => format!("[{ip}]"),
        });
        Ok(Self {
            address: listener.local_addr().map_err(cannot)?,
            listener,
            token_hash: sha256(token).into(),
            hosts: LOOPBACK.into_iter().map(str::to_owned).chain(own).chain(hosts.iter().cloned()).collect(),
        })
    }

    pub fn url(&self) -> String {
        format!("http://{}{PATH}", self.address)
    }
}

impl Server {
    /// Serves until the future is dropped.
    pub async fn serve_http(&self, Http { listener, token_hash, hosts, .. }: Http) -> Result<(), Problem> {
        let origins = hosts.iter().flat_map(|host| [format!("http://{host}:*"), format!("https://{host}:*")]);
        // With no protocol sessions, a client outlasts both a restart and an hour's silence.
        let config = StreamableHttpServerConfig::default()
            .with_legacy_session_mode(false)
            .with_allowed_origins(origins)
            .with_allowed_hosts(hosts)
            .with_cancellation_token(self.shared.closing.clone());
        let (server, sessions) = (self.clone(), Arc::new(NeverSessionManager::default()));
        let service = StreamableHttpService::new(move || Ok(server.clone()), sessions, config);
        let guard = middleware::from_fn_with_state(token_hash, authorise);
        let router = Router::new().route_service(PATH, service).layer(guard);
        axum::serve(listener, router).await.map_err(|error| Problem::input(format!("the server stopped: {error}")))
    }
}

async fn authorise(State(token_hash): State<Arc<str>>, request: Request, next: Next) -> Response {
    let offered = request.headers().get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let token = offered.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token.trim());
    if token.is_some_and(|token| sha256(token) == *token_hash) {
        return next.run(request).await;
    }
    tracing::info!(has_token = token.is_some(), "a request without the right token was refused");
    let why = "send the server's token as `Authorization: Bearer TOKEN`\n";
    (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, "Bearer")], why).into_response()
}
