//! The browser's debugging port, for what WebDriver cannot do: it still answers when a
//! tab is stuck, and it opens a tab without bringing it forward.

use std::error::Error;
use std::io;
use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use lastword_core::browser::{BrowserError, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;

const LIMIT: Duration = Duration::from_secs(10);

pub(crate) struct DevTools {
    http: reqwest::Client,
    pub address: String,
    /// Such as `Chrome/156.0.8078.73`.
    pub product: String,
    /// The path of the browser's own socket, which is new each time that it starts.
    pub identity: String,
}

#[derive(Deserialize)]
pub(crate) struct Target {
    pub id: String,
    #[serde(default)]
    pub title: String,
    pub url: String,
    #[serde(rename = "type")]
    kind: String,
}

pub(crate) enum Health {
    Fine,
    Stuck,
    Crashed,
}

impl DevTools {
    /// `None` if it is certain that no browser listens there. One that is silent may only be slow, which is an error.
    pub async fn find(http: &reqwest::Client, address: &str) -> Result<Option<Self>> {
        let (product, identity) = Default::default();
        let browser = Self { http: http.clone(), address: address.to_owned(), product, identity };
        let version: Value = match browser.get("version").await {
            Ok(version) => version,
            Err(error) if is_refusal(&error) => return Ok(None),
            Err(error) => return Err(browser.unanswered(&error)),
        };
        let socket = version["webSocketDebuggerUrl"].as_str().and_then(|url| url::Url::parse(url).ok());
        Ok(version["Browser"].as_str().zip(socket).map(|(product, socket)| Self {
            product: product.into(),
            identity: socket.path().into(),
            ..browser
        }))
    }

    pub fn is_edge(&self) -> bool {
        self.product.starts_with("Edg")
    }

    pub fn major_version(&self) -> &str {
        self.product.split(['/', '.']).nth(1).unwrap_or_default()
    }

    fn broken(&self, why: impl std::fmt::Display) -> BrowserError {
        BrowserError::Disconnected(format!("no browser answers at {} ({why})", self.address))
    }

    async fn request(&self, path: &str) -> reqwest::Result<reqwest::Response> {
        self.http.get(format!("http://{}/json/{path}", self.address)).timeout(LIMIT).send().await
    }

    async fn get<T: DeserializeOwned>(&self, path: &str) -> reqwest::Result<T> {
        self.request(path).await?.json().await
    }

    fn unanswered(&self, error: &reqwest::Error) -> BrowserError {
        self.broken(if error.is_timeout() { "timed out" } else { "the connection failed" })
    }

    pub async fn tabs(&self) -> Result<Vec<Target>> {
        let targets: Vec<Target> = self.get("list").await.map_err(|error| self.unanswered(&error))?;
        Ok(targets.into_iter().filter(|target| target.kind == "page").collect())
    }

    pub async fn open_tab(&self, url: &str, in_front: bool) -> Result<String> {
        let params = json!({"url": url, "background": !in_front});
        let reply = self.command(&self.identity, "Target.createTarget", params, LIMIT).await;
        let reply = reply.ok_or_else(|| self.broken("timed out"))??;
        let tab = reply["result"]["targetId"].as_str();
        tab.map(str::to_owned).ok_or_else(|| self.broken(format!("it opens no tab: {}", reply["error"]["message"])))
    }

    pub async fn close_tab(&self, tab: &str) {
        if tab.chars().all(|c| c.is_ascii_alphanumeric()) {
            // If this fails, the tab or its browser is gone already.
            let _ = self.request(&format!("close/{tab}")).await;
        }
    }

    pub async fn close_browser(&self) {
        // The socket may close before the reply comes.
        let _ = self.command(&self.identity, "Browser.close", json!({}), LIMIT).await;
    }

    /// A tab is stuck only if it stays silent while the browser itself answers.
    pub async fn health(&self, tab: &str) -> Result<Health> {
        let path = format!("/devtools/page/{tab}");
        for limit in [LIMIT, LIMIT / 3] {
            match self.command(&path, "Runtime.evaluate", json!({"expression": "0"}), limit).await {
                None => drop(self.tabs().await?),
                Some(Ok(reply)) if reply.to_string().to_lowercase().contains("crashed") => return Ok(Health::Crashed),
                Some(_) => return Ok(Health::Fine),
            }
        }
        Ok(Health::Stuck)
    }

    /// The reply to one command, or word of a crash. `None` if neither comes in time.
    async fn command(&self, path: &str, method: &str, params: Value, limit: Duration) -> Option<Result<Value>> {
        let exchange = async {
            let url = format!("ws://{}{path}", self.address);
            // Every tab is examined at once, and the usual buffer is 128 KiB.
            let small = WebSocketConfig::default().read_buffer_size(4096);
            let connecting = tokio_tungstenite::connect_async_with_config(url, Some(small), true);
            let (mut socket, _) = connecting.await.map_err(|error| self.broken(error))?;
            // Enabling the inspector makes a tab that has crashed say so.
            let asked = [(0, "Inspector.enable", json!({})), (1, method, params)];
            for (id, method, params) in asked.into_iter().skip(usize::from(path == self.identity)) {
                let text = json!({"id": id, "method": method, "params": params}).to_string();
                socket.send(Message::text(text)).await.map_err(|error| self.broken(error))?;
            }
            while let Some(Ok(message)) = socket.next().await {
                let reply: Value = serde_json::from_slice(&message.into_data()).unwrap_or_default();
                if reply["id"] == 1 || reply["method"] == "Inspector.targetCrashed" {
                    return Ok(reply);
                }
            }
            Err(self.broken("the connection closed"))
        };
        tokio::time::timeout(limit, exchange).await.ok()
    }
}

/// The port is closed, or what answers there is no browser.
fn is_refusal(error: &reqwest::Error) -> bool {
    let first: &(dyn Error + 'static) = error;
    std::iter::successors(Some(first), |&error| error.source()).any(|cause| {
        cause.is::<serde_json::Error>()
            || cause.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::ConnectionRefused)
    })
}
