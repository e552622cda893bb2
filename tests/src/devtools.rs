//! Does to a browser what a person or an accident might, through its debugging port.

use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream, connect_async};

use crate::{soon, until};

#[derive(Clone)]
pub struct Devtools {
    /// `host:port`, and for a keeper `/secret`.
    pub(crate) address: String,
    browser_path: String,
}

pub struct Tab {
    devtools: Devtools,
    pub id: String,
    pub url: String,
}

impl Devtools {
    /// The browser that listens at this address.
    pub(crate) async fn at(address: String) -> Self {
        let (host, secret) = address.split_at(address.find('/').unwrap_or(address.len()));
        let mut http = TcpStream::connect(host).await.expect("the debugging port is open");
        let request = format!("GET {secret}/json/version HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n");
        http.write_all(request.as_bytes()).await.expect("the request is sent");
        let mut lines = BufReader::new(http).lines();
        loop {
            let line = lines.next_line().await.ok().flatten().expect("the browser names its socket");
            if let Some((_, path)) = line.split_once(&format!("ws://{address}")) {
                return Self { address, browser_path: path.trim_end_matches(['"', ',', '}']).to_owned() };
            }
        }
    }

    pub async fn tabs(&self) -> Vec<Tab> {
        self.targets("page").await
    }

    /// Waits for a frame that has a process of its own, and this text in its URL.
    pub async fn frame_at(&self, text: &str) -> Tab {
        until("a frame", async || self.targets("iframe").await.into_iter().find(|frame| frame.url.contains(text))).await
    }

    async fn targets(&self, kind: &str) -> Vec<Tab> {
        let targets = self.call("Target.getTargets", json!({})).await;
        let pages = targets["targetInfos"].as_array().into_iter().flatten().filter(|target| target["type"] == kind);
        pages.map(|page| self.tab(&page["targetId"], page["url"].as_str().unwrap_or_default())).collect()
    }

    /// The tabs whose URLs start this way.
    pub async fn tabs_at(&self, url: &str) -> Vec<Tab> {
        self.tabs().await.into_iter().filter(|tab| tab.url.starts_with(url)).collect()
    }

    /// Waits for a tab whose URL starts this way.
    pub async fn tab_at(&self, url: &str) -> Tab {
        until(&format!("a tab at {url}"), async || self.tabs_at(url).await.pop()).await
    }

    /// Opens a tab in front of the others.
    pub async fn open(&self, url: &str) -> Tab {
        self.tab(&self.call("Target.createTarget", json!({ "url": url })).await["targetId"], url)
    }

    fn tab(&self, id: &Value, url: &str) -> Tab {
        Tab { devtools: self.clone(), id: id.as_str().expect("a target id").to_owned(), url: url.to_owned() }
    }

    async fn call(&self, method: &str, params: Value) -> Value {
        self.exchange(&self.browser_path, method, params).await
    }

    /// Returns the result, or null if the command failed or the target went away.
    async fn exchange(&self, path: &str, method: &str, params: Value) -> Value {
        let exchange = async {
            let mut socket: WebSocketStream<MaybeTlsStream<TcpStream>> =
                connect_async(format!("ws://{}{path}", self.address)).await.ok()?.0;
            let command = json!({ "id": 1, "method": method, "params": params });
            socket.send(Message::text(command.to_string())).await.ok()?;
            loop {
                let mut reply: Value = serde_json::from_slice(&socket.next().await?.ok()?.into_data()).ok()?;
                if reply["id"] == 1 || reply["method"] == "Inspector.targetCrashed" {
                    return Some(reply["result"].take());
                }
            }
        };
        soon(method, exchange).await.unwrap_or_default()
    }
}

impl Tab {
    pub async fn close(&self) {
        // The browser forgets the request if the tab changes its document at that moment.
        until("the tab to close", async || {
            self.devtools.call("Target.closeTarget", json!({ "targetId": self.id })).await;
            (!self.is_open().await).then_some(())
        })
        .await;
    }

    pub async fn is_open(&self) -> bool {
        self.devtools.tabs().await.iter().any(|tab| tab.id == self.id)
    }

    pub async fn reload(&self) {
        self.call("Page.reload", json!({})).await;
    }

    pub async fn go_to(&self, url: &str) {
        self.call("Page.navigate", json!({ "url": url })).await;
    }

    pub async fn bring_to_front(&self) {
        self.call("Page.bringToFront", json!({})).await;
    }

    pub async fn crash(&self) {
        self.call("Page.crash", json!({})).await;
    }

    /// The expression's value, or null if it throws.
    pub async fn evaluate(&self, expression: &str) -> Value {
        let params = json!({ "expression": expression, "returnByValue": true, "awaitPromise": true });
        self.call("Runtime.evaluate", params).await["result"]["value"].take()
    }

    /// Waits until the expression is true.
    pub async fn until(&self, expression: &str) {
        until(expression, async || (self.evaluate(expression).await == true).then_some(())).await;
    }

    /// Waits until the page holds this text.
    pub async fn shows(&self, text: &str) {
        self.until(&format!("document.body.textContent.includes({})", json!(text))).await;
    }

    async fn call(&self, method: &str, params: Value) -> Value {
        self.devtools.exchange(&format!("/devtools/page/{}", self.id), method, params).await
    }
}
