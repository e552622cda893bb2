//! One WebDriver session, which drives one tab.

use std::time::Duration;

use lastword_core::browser::{BrowserError, Result};
use serde_json::{Value, json};
use thirtyfour::common::command::FormatRequestData;
use thirtyfour::error::{WebDriverError, WebDriverErrorInner, WebDriverResult};
use thirtyfour::session::http::HttpClient;
use thirtyfour::{Capabilities, RequestData, SessionId, WebDriver};

use crate::devtools::DevTools;
use crate::remote::Link;

/// The longest that any one call may take. It allows for a page that is busy drawing a long answer.
pub(crate) const CALL_LIMIT: Duration = Duration::from_secs(20);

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
    pub driver: WebDriver,
    /// Names the browser.
    pub browser: String,
    /// The browser's own id for the tab.
    pub window: String,
    /// Set if the browser is a remote one.
    pub link: Option<Link>,
    cdp_path: &'static str,
    /// It is this process's to end, and has not been ended.
    ours_to_end: bool,
}

impl Session {
    pub async fn attach(http: &reqwest::Client, url: &str, browser: &DevTools, tab: &str) -> Result<Self> {
        let driver =
            within_limit(WebDriver::builder(url, capabilities(browser)).client(http.clone()).connect()).await?;
        // thirtyfour would otherwise end the session in `Drop`, and block the runtime to do it.
        let _ = driver.clone().leak();
        let cdp_path = if browser.is_edge() { "/ms/cdp/execute" } else { "/goog/cdp/execute" };
        let (browser, window) = (browser.identity.clone(), tab.to_owned());
        let session = Self { driver, browser, window, link: None, cdp_path, ours_to_end: true };
        // Switching brings the tab to the front, so it is avoided where it can be.
        if !within_limit(session.driver.window()).await.is_ok_and(|current| current.to_string() == tab) {
            within_limit(session.driver.switch_to_window(tab.to_owned().into())).await?;
        }
        Ok(session)
    }

    /// Takes up a remote session, which goes on after this process.
    pub async fn resume(client: impl HttpClient, link: Link, window: &str) -> Result<Self> {
        let builder = WebDriver::builder(link.endpoint.base(), Capabilities::new()).client(client);
        let driver = within_limit(builder.connect()).await?;
        let _ = driver.clone().leak();
        let (browser, window) = (link.endpoint.to_string(), window.to_owned());
        Ok(Self { driver, browser, window, link: Some(link), cdp_path: "/goog/cdp/execute", ours_to_end: false })
    }

    pub async fn cdp(&self, method: &str, params: Value) -> Result<Value> {
        let body = Some(json!({"cmd": method, "params": params}));
        within_limit(async {
            self.driver.cmd(Raw { method: reqwest::Method::POST, path: self.cdp_path, body }).await?.value_json()
        })
        .await
    }

    /// Lets go of the session. The browser and its tabs stay.
    pub async fn end(mut self) {
        if std::mem::take(&mut self.ours_to_end) {
            quit(self.driver.clone()).await;
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if let (true, Ok(runtime)) = (self.ours_to_end, tokio::runtime::Handle::try_current()) {
            runtime.spawn(quit(self.driver.clone()));
        }
    }
}

async fn quit(driver: WebDriver) {
    // A session that does not end now ends with its driver.
    let _ = tokio::time::timeout(QUIT_LIMIT, driver.cmd(Raw { method: reqwest::Method::DELETE, path: "", body: None }))
        .await;
}

/// A call that runs out proves nothing about the tab, for this process may have been suspended. Attaching
/// again finds out.
pub(crate) async fn within_limit<T>(call: impl Future<Output = WebDriverResult<T>>) -> Result<T> {
    match tokio::time::timeout(CALL_LIMIT, call).await {
        Ok(result) => result.map_err(|error| classify(&error)),
        Err(_) => Err(BrowserError::Disconnected(format!("no answer in {} s", CALL_LIMIT.as_secs()))),
    }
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
