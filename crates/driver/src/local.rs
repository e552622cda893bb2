//! The browser on this machine: finds it or starts it, and connects to its tabs.

use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::time::Duration;

use async_trait::async_trait;
use lastword_base::{Code, Problem};
use lastword_ports::browser::{Browser, BrowserError, BrowserStatus, Finished, Result, Tab, Taps, fail};
use tracing::{debug, info};

use crate::chromedriver::Chromedriver;
use crate::config::Config;
use crate::connection::{CALL_LIMIT, kind_of};
use crate::devtools::{DevTools, Health};
use crate::folder::Folder;
use crate::launch::Launcher;
use crate::recorder::{Recorder, Scripts};
use crate::session::Session;
use crate::tab::ChromeTab;
use crate::webdriver::client_builder;

/// A session takes some tens of milliseconds. One that takes this long is held up by a stuck tab.
const SLOW_ATTACH: Duration = Duration::from_secs(2);

/// A crowd of new sessions would slow each other past that, and each would then examine every tab.
const ATTACH_AT_ONCE: usize = 3;

/// What the mark of a tab says if the tab holds the only copy of its chat.
const SPARED: &[u8] = b"spared";

/// A Chrome, Chromium or Edge on this machine. It is started only once a tab is needed.
pub(crate) struct Chrome {
    config: Config,
    http: std::sync::OnceLock<reqwest::Client>,
    driver: tokio::sync::Mutex<Weak<Chromedriver>>,
    attaching: tokio::sync::Semaphore,
}

impl Chrome {
    pub fn new(config: Config) -> Self {
        let attaching = tokio::sync::Semaphore::new(ATTACH_AT_ONCE);
        Self { config, http: std::sync::OnceLock::new(), driver: tokio::sync::Mutex::default(), attaching }
    }

    fn http(&self) -> Result<&reqwest::Client> {
        if let Some(client) = self.http.get() {
            return Ok(client);
        }
        // A proxy from the environment must not see loopback traffic, and plain HTTP needs no root certificates.
        let client = client_builder().no_proxy().tls_certs_only([]).build();
        let client = client.map_err(|error| Problem::new(Code::BrowserUnreachable, error.to_string()))?;
        Ok(self.http.get_or_init(|| client))
    }

    fn folder(&self) -> Folder {
        Folder(self.config.folder.clone())
    }

    fn launcher(&self) -> Result<Launcher<'_>> {
        Ok(Launcher { config: &self.config, http: self.http()?, folder: self.folder() })
    }

    /// The browser, if it is running.
    async fn running(&self) -> Result<Option<DevTools>> {
        match &self.config.attach {
            Some(address) => DevTools::find(self.http()?, address, None).await,
            None => self.launcher()?.running().await,
        }
    }

    async fn started(&self) -> Result<DevTools> {
        if self.config.attach.is_none() && !self.config.never_start {
            return Ok(self.launcher()?.start().await?);
        }
        match (self.running().await?, &self.config.attach) {
            (Some(browser), _) => Ok(browser),
            (None, Some(at)) => Err(BrowserError::Disconnected(format!("no browser has its debugging port at {at}"))),
            (None, None) => fail(Code::BrowserUnreachable, "no browser is running, and starting one is switched off"),
        }
    }

    async fn driver(&self, browser: &DevTools) -> Result<Arc<Chromedriver>> {
        let mut slot = self.driver.lock().await;
        let driver = match slot.upgrade().filter(|driver| driver.is_fit_for(browser)) {
            Some(driver) => driver,
            None => Arc::new(Chromedriver::start(&self.config, browser).await?),
        };
        *slot = Arc::downgrade(&driver);
        Ok(driver)
    }

    /// Marks the tabs that lastword opened, in any process. No other tab is ever closed.
    fn mark(&self, tab: &str) -> PathBuf {
        self.config.folder.join("tabs").join(tab.replace(|c: char| !c.is_ascii_alphanumeric(), "_"))
    }

    fn write_mark(&self, tab: &str, text: &[u8]) {
        let mark = self.mark(tab);
        // Without its mark, a tab that gets stuck is reported instead of closed.
        let _ = mark.parent().map_or(Ok(()), lastword_base::private_dir).and_then(|()| std::fs::write(&mark, text));
    }

    fn is_spared(&self, tab: &str) -> bool {
        std::fs::read(self.mark(tab)).is_ok_and(|text| text == SPARED)
    }

    async fn connect(&self, browser: &DevTools, tab: &str, taps: &Taps) -> Result<Box<dyn Tab>> {
        debug!(tab, browser = browser.product, keeper = browser.is_kept(), "connecting to a tab");
        if !browser.is_kept() {
            return self.connect_through_driver(browser, tab, taps).await;
        }
        let connecting = async {
            browser.record(tab, &Scripts::new(taps, tab)).await?;
            ChromeTab::new(Session::connect(browser, tab).await?, tab, taps, None).prepared().await
        };
        match connecting.await {
            Ok(tab) => Ok(tab),
            Err(error) => match browser.health(tab).await? {
                Health::Fine => Err(BrowserError::Disconnected(error.to_string())),
                Health::Stuck if self.is_spared(tab) => {
                    let message = "the tab does not respond, and is left open because it has the only copy of the chat";
                    fail(Code::BrowserUnreachable, message)
                }
                Health::Stuck | Health::Crashed => {
                    info!(tab, "closing a tab that is stuck or has crashed");
                    self.close(tab).await;
                    Err(BrowserError::TabGone)
                }
            },
        }
    }

    async fn connect_through_driver(&self, browser: &DevTools, tab: &str, taps: &Taps) -> Result<Box<dyn Tab>> {
        let _permit = self.attaching.acquire().await;
        let mut attempts = 0;
        loop {
            let (began, mut used) = (tokio::time::Instant::now(), None);
            let attaching = async {
                let driver = used.insert(self.driver(browser).await?);
                let session = Session::attach(self.http()?.clone(), driver.clone(), browser, tab).await?;
                let recorder = Recorder::start(&browser.socket_of(tab), Scripts::new(taps, tab)).await?;
                ChromeTab::new(session, tab, taps, Some(recorder)).prepared().await
            };
            let unblocking = async {
                tokio::time::sleep(SLOW_ATTACH).await;
                self.close_stuck_tabs(browser, tab).await?;
                std::future::pending().await
            };
            let attached = tokio::select! { attached = attaching => attached, stuck = unblocking => stuck };
            attempts += 1;
            match attached {
                Ok(tab) => return Ok(tab),
                Err(error @ BrowserError::Failed(_)) => return Err(error),
                // Another process may have closed its own tab just as the driver was looking at it.
                Err(error) => {
                    debug!(tab, attempts, error = kind_of(&error), "the driver did not attach");
                    self.close_stuck_tabs(browser, tab).await?;
                    // With no tab stuck, it is the driver that hangs. The next attempt starts another.
                    if began.elapsed() >= CALL_LIMIT {
                        let mut slot = self.driver.lock().await;
                        if used.as_ref().is_some_and(|used| slot.ptr_eq(&Arc::downgrade(used))) {
                            *slot = Weak::new();
                        }
                    }
                    if attempts == 4 {
                        return Err(BrowserError::Disconnected(error.to_string()));
                    }
                }
            }
        }
    }

    /// One stuck tab blocks every new session. Ours can be reopened; the user's, or a spared one, can only be named.
    async fn close_stuck_tabs(&self, browser: &DevTools, wanted: &str) -> Result<()> {
        let tabs = browser.tabs().await?;
        let checks = futures_util::future::join_all(tabs.iter().map(|tab| browser.health(&tab.id))).await;
        let mut outcome = Err(BrowserError::TabGone);
        let mut left_open = None;
        for (tab, health) in tabs.iter().zip(checks) {
            match health? {
                Health::Fine if tab.id == wanted => outcome = Ok(()),
                Health::Fine => {}
                Health::Stuck if self.is_spared(&tab.id) => left_open = Some(&tab.title),
                _ if tab.id == wanted || self.mark(&tab.id).exists() => self.close(&tab.id).await,
                Health::Stuck => left_open = Some(&tab.title),
                Health::Crashed => {}
            }
        }
        let Some(title) = left_open else { return outcome };
        fail(Code::TabStuck, format!("the tab {title:?} does not respond, which keeps the driver from attaching"))
    }
}

#[async_trait]
impl Browser for Chrome {
    async fn open(&self, taps: &Taps) -> Result<Box<dyn Tab>> {
        let browser = self.started().await?;
        let tab = browser.open_tab("about:blank", false).await?;
        self.write_mark(&tab, b"");
        let opened = self.connect(&browser, &tab, taps).await;
        if opened.is_err() {
            self.close(&tab).await;
        }
        opened
    }

    async fn attach(&self, tab: &str, taps: &Taps) -> Result<Box<dyn Tab>> {
        let browser = match &self.config.attach {
            Some(_) => self.started().await?,
            None => self.running().await?.ok_or(BrowserError::TabGone)?,
        };
        if !browser.tabs().await?.iter().any(|known| known.id == tab) {
            debug!(tab, "the browser no longer has the tab");
            let _ = std::fs::remove_file(self.mark(tab));
            return Err(BrowserError::TabGone);
        }
        self.connect(&browser, tab, taps).await
    }

    async fn address_of(&self, tab: &str) -> Option<String> {
        Some(self.running().await.ok()??.tabs().await.ok()?.into_iter().find(|known| known.id == tab)?.url)
    }

    async fn close(&self, tab: &str) {
        if let Ok(Some(browser)) = self.running().await {
            // A visible browser ends with its last tab, and would take other processes' work with it.
            if self.config.attach.is_none() && browser.tabs().await.is_ok_and(|tabs| tabs.len() == 1) {
                let _ = browser.open_tab("about:blank", false).await;
            }
            browser.close_tab(tab).await;
        }
        let _ = std::fs::remove_file(self.mark(tab));
    }

    fn spare(&self, tab: &str) {
        if !self.is_spared(tab) {
            self.write_mark(tab, SPARED);
        }
    }

    async fn status(&self) -> BrowserStatus {
        let managed = self.config.attach.is_none();
        let profile = managed.then(|| self.folder().profile().display().to_string());
        let stopped =
            BrowserStatus { managed, profile, address: self.config.attach.clone(), ..BrowserStatus::default() };
        let Ok(Some(browser)) = self.running().await else { return stopped };
        let tabs = browser.tabs().await.map_or(0, |tabs| tabs.len());
        BrowserStatus { running: true, tabs, address: Some(browser.address), version: Some(browser.product), ..stopped }
    }

    async fn stop(&self) -> Result<bool> {
        let Some(address) = &self.config.attach else { return Ok(self.launcher()?.stop().await?) };
        fail(Code::InvalidInput, format!("the browser at {address} is yours, so lastword does not stop it"))
    }

    async fn hand_over(&self, url: &str, finished: Finished<'_>) -> Result<()> {
        if self.config.attach.is_none() {
            return Ok(self.launcher()?.hand_over(url, finished).await?);
        }
        let browser = self.started().await?;
        let tab = browser.open_tab(url, true).await?;
        let closed = async {
            while self.address_of(&tab).await.is_some() {
                tokio::time::sleep(Duration::from_millis(300)).await;
            }
        };
        tokio::select! { () = finished => browser.close_tab(&tab).await, () = closed => {} }
        Ok(())
    }
}
