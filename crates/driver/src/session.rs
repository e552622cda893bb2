//! What drives one tab: a DevTools connection under a keeper, and elsewhere a WebDriver session.

use std::sync::Arc;
use std::time::Duration;

use lastword_ports::browser::Result;
use reqwest::Method;
use serde_json::{Value, json};
use thirtyfour::common::command::FormatRequestData;
use thirtyfour::session::http::HttpClient;
use thirtyfour::{Capabilities, RequestData, SessionId, WebDriver};

use crate::chromedriver::{Chromedriver, capabilities};
use crate::connection::{Connection, Dialogs};
use crate::devtools::DevTools;
use crate::link::Link;
use crate::webdriver::within_limit;

const QUIT_LIMIT: Duration = Duration::from_secs(2);

/// A WebDriver command that thirtyfour has no call for, or none that suits Edge as well.
#[derive(Debug)]
struct Raw {
    method: Method,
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
    /// The browser's own id for the tab.
    pub window: String,
}

pub(crate) enum Channel {
    /// Through a keeper.
    Direct {
        tab: Connection,
        browser: DevTools,
    },
    /// Through a chromedriver on this machine.
    Local {
        session: WebDriverSession,
        browser: DevTools,
    },
    Remote {
        session: WebDriverSession,
        link: Link,
    },
}

pub(crate) struct WebDriverSession {
    pub driver: WebDriver,
    /// Set while the session is this process's to end.
    process: Option<Arc<Chromedriver>>,
}

impl WebDriverSession {
    async fn start(url: &str, capabilities: Capabilities, client: impl HttpClient) -> Result<Self> {
        let driver = within_limit(WebDriver::builder(url, capabilities).client(client).connect()).await?;
        // thirtyfour would otherwise end the session in `Drop`, and block the runtime to do it.
        let _ = driver.clone().leak();
        Ok(Self { driver, process: None })
    }
}

impl Session {
    pub async fn connect(browser: &DevTools, tab: &str) -> Result<Self> {
        let connection = Connection::to_tab(&browser.socket_of(tab), Dialogs::Dismiss).await?;
        Ok(Self { channel: Channel::Direct { tab: connection, browser: browser.clone() }, window: tab.to_owned() })
    }

    pub async fn attach(
        http: reqwest::Client,
        process: Arc<Chromedriver>,
        browser: &DevTools,
        tab: &str,
    ) -> Result<Self> {
        let mut session = WebDriverSession::start(&process.url, capabilities(browser), http).await?;
        session.process = Some(process);
        // Switching brings the tab to the front, so it is avoided where it can be.
        if !within_limit(session.driver.window()).await.is_ok_and(|current| current.to_string() == tab) {
            within_limit(session.driver.switch_to_window(tab.to_owned().into())).await?;
        }
        Ok(Self { channel: Channel::Local { session, browser: browser.clone() }, window: tab.to_owned() })
    }

    /// Joins a remote session, which goes on after this process.
    pub async fn resume(client: impl HttpClient, link: Link, window: &str) -> Result<Self> {
        let session = WebDriverSession::start(link.endpoint.base(), Capabilities::new(), client).await?;
        Ok(Self { channel: Channel::Remote { session, link }, window: window.to_owned() })
    }

    /// `None` for a browser on this machine.
    pub fn link(&self) -> Option<&Link> {
        if let Channel::Remote { link, .. } = &self.channel { Some(link) } else { None }
    }

    pub async fn cdp(&self, method: &str, params: Value) -> Result<Value> {
        let (session, path) = match &self.channel {
            Channel::Direct { tab, .. } => return tab.call(method, params).await,
            Channel::Local { session, browser } if browser.is_edge() => (session, "/ms/cdp/execute"),
            Channel::Local { session, .. } | Channel::Remote { session, .. } => (session, "/goog/cdp/execute"),
        };
        let command = Raw { method: Method::POST, path, body: Some(json!({"cmd": method, "params": params})) };
        within_limit(async { session.driver.cmd(command).await?.value_json() }).await
    }

    /// Lets go of the session. The browser and its tabs stay.
    pub async fn end(mut self) {
        if let Channel::Local { session, .. } = &mut self.channel
            && let Some(process) = session.process.take()
        {
            quit(session.driver.clone(), process).await;
        }
    }
}

impl Drop for WebDriverSession {
    fn drop(&mut self) {
        if let (Some(process), Ok(runtime)) = (self.process.take(), tokio::runtime::Handle::try_current()) {
            runtime.spawn(quit(self.driver.clone(), process));
        }
    }
}

async fn quit(driver: WebDriver, _process: Arc<Chromedriver>) {
    // A session that does not end now ends with its driver.
    let _ = tokio::time::timeout(QUIT_LIMIT, driver.cmd(Raw { method: Method::DELETE, path: "", body: None })).await;
}
