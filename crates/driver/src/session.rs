//! What drives one tab: a DevTools connection under a keeper, and elsewhere a WebDriver session.

use std::sync::Arc;
use std::time::Duration;

use lastword_ports::browser::{BrowserError, Result};
use serde_json::{Value, json};
use thirtyfour::common::command::FormatRequestData;
use thirtyfour::error::{WebDriverError, WebDriverErrorInner, WebDriverResult};
use thirtyfour::session::http::HttpClient;
use thirtyfour::{Capabilities, RequestData, SessionId, WebDriver};

use crate::chromedriver::Chromedriver;
use crate::connection::{Connection, Dialogs, in_time};
use crate::devtools::DevTools;
use crate::remote::Link;

const QUIT_LIMIT: Duration = Duration::from_secs(2);

/// What a Grid says when it cannot reach the node that has a session.
pub(crate) const LOST_NODE: &str = "Unable to execute request for an existing session";

pub(crate) fn capabilities(browser: &DevTools) -> Capabilities {
    let (name, options) =
        if browser.is_edge() { ("MicrosoftEdge", "ms:edgeOptions") } else { ("chrome", "goog:chromeOptions") };
    // `webSocketUrl` must never be among these: asking for BiDi blanks one of the browser's tabs.
    let asked = json!({
        "browserName": name,
        "pageLoadStrategy": "none",
        "unhandledPromptBehavior": "dismiss",
        options: {"debuggerAddress": browser.address},
    });
    serde_json::from_value(asked).unwrap_or_default()
}

/// A WebDriver command that thirtyfour has no call for, or none that suits Edge as well.
#[derive(Debug)]
struct Raw {
    method: reqwest::Method,
    path: &'static str,
    body: Option<Value>,
}

impl FormatRequestData for Raw {
    fn format_request(&self, session: &SessionId) -> RequestData {
        let request = RequestData::new(self.method.clone(), format!("session/{session}{}", self.path));
        self.body.clone().into_iter().fold(request, RequestData::add_body)
    }
}

pub(crate) struct Session {
    pub channel: Channel,
    /// Names the browser.
    pub browser: String,
    /// The browser's own id for the tab.
    pub window: String,
    /// The tab's own DevTools socket, if the browser is on this machine.
    pub socket: Option<String>,
    /// Set if the browser is a remote one.
    pub link: Option<Link>,
}

pub(crate) enum Channel {
    Direct { tab: Connection, browser: DevTools },
    WebDriver(Driven),
}

pub(crate) struct Driven {
    pub driver: WebDriver,
    cdp_path: &'static str,
    /// Set while the session is this process's to end.
    process: Option<Arc<Chromedriver>>,
}

impl Session {
    pub async fn connect(browser: &DevTools, tab: &str) -> Result<Self> {
        let connection = Connection::to_tab(&browser.socket_of(tab), Dialogs::Dismiss).await?;
        let channel = Channel::Direct { tab: connection, browser: browser.clone() };
        Ok(Self {
            channel,
            browser: browser.identity.clone(),
            window: tab.to_owned(),
            socket: Some(browser.socket_of(tab)),
            link: None,
        })
    }

    pub async fn attach(
        http: &reqwest::Client,
        process: Arc<Chromedriver>,
        browser: &DevTools,
        tab: &str,
    ) -> Result<Self> {
        let driver =
            within_limit(WebDriver::builder(&process.url, capabilities(browser)).client(http.clone()).connect())
                .await?;
        // thirtyfour would otherwise end the session in `Drop`, and block the runtime to do it.
        let _ = driver.clone().leak();
        let cdp_path = if browser.is_edge() { "/ms/cdp/execute" } else { "/goog/cdp/execute" };
        let driven = Driven { driver, cdp_path, process: Some(process) };
        // Switching brings the tab to the front, so it is avoided where it can be.
        if !within_limit(driven.driver.window()).await.is_ok_and(|current| current.to_string() == tab) {
            within_limit(driven.driver.switch_to_window(tab.to_owned().into())).await?;
        }
        let channel = Channel::WebDriver(driven);
        Ok(Self {
            channel,
            browser: browser.identity.clone(),
            window: tab.to_owned(),
            socket: Some(browser.socket_of(tab)),
            link: None,
        })
    }

    /// Takes up a remote session, which goes on after this process.
    pub async fn resume(client: impl HttpClient, link: Link, window: &str) -> Result<Self> {
        let builder = WebDriver::builder(link.endpoint.base(), Capabilities::new()).client(client);
        let driver = within_limit(builder.connect()).await?;
        let _ = driver.clone().leak();
        let channel = Channel::WebDriver(Driven { driver, cdp_path: "/goog/cdp/execute", process: None });
        Ok(Self {
            channel,
            browser: link.endpoint.to_string(),
            window: window.to_owned(),
            socket: None,
            link: Some(link),
        })
    }

    pub async fn cdp(&self, method: &str, params: Value) -> Result<Value> {
        match &self.channel {
            Channel::Direct { tab, .. } => tab.call(method, params).await,
            Channel::WebDriver(Driven { driver, cdp_path, .. }) => {
                let body = Some(json!({"cmd": method, "params": params}));
                let command = Raw { method: reqwest::Method::POST, path: cdp_path, body };
                within_limit(async { driver.cmd(command).await?.value_json() }).await
            }
        }
    }

    /// Lets go of the session. The browser and its tabs stay.
    pub async fn end(mut self) {
        if let Channel::WebDriver(driven) = &mut self.channel
            && let Some(process) = driven.process.take()
        {
            quit(driven.driver.clone(), process).await;
        }
    }
}

impl Drop for Driven {
    fn drop(&mut self) {
        if let (Some(process), Ok(runtime)) = (self.process.take(), tokio::runtime::Handle::try_current()) {
            runtime.spawn(quit(self.driver.clone(), process));
        }
    }
}

async fn quit(driver: WebDriver, _process: Arc<Chromedriver>) {
    // A session that does not end now ends with its driver.
    let _ = tokio::time::timeout(QUIT_LIMIT, driver.cmd(Raw { method: reqwest::Method::DELETE, path: "", body: None }))
        .await;
}

pub(crate) async fn within_limit<T>(call: impl Future<Output = WebDriverResult<T>>) -> Result<T> {
    in_time(call).await?.map_err(|error| classify(&error))
}

fn classify(error: &WebDriverError) -> BrowserError {
    use WebDriverErrorInner as Inner;
    let why = brief(error);
    match error.as_inner() {
        Inner::NoSuchWindow(_) => BrowserError::TabGone,
        _ if why.contains("tab crashed") || why.contains("page crash") => BrowserError::TabGone,
        _ if ["disconnected", "not reachable", LOST_NODE].iter().any(|words| why.contains(words)) => {
            BrowserError::Disconnected(why)
        }
        // It comes from a proxy, whose page may quote the request.
        Inner::UnknownResponse(status, _) => {
            BrowserError::Disconnected(format!("HTTP {status} in place of the driver"))
        }
        Inner::HttpError(_) | Inner::RequestFailed(_) | Inner::InvalidSessionId(_) | Inner::SessionNotCreated(_) => {
            BrowserError::Disconnected(why)
        }
        _ => BrowserError::Interrupted(why),
    }
}

/// The driver's message without its native stack trace, or a Grid's account of itself.
pub(crate) fn brief(error: &impl std::fmt::Display) -> String {
    let whole = error.to_string();
    let message = ["Stacktrace", "Build info:", "Host info:"]
        .iter()
        .fold(&*whole, |text, tail| text.split(tail).next().unwrap_or(text));
    message.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(300).collect()
}
