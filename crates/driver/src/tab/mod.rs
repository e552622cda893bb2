//! A tab, driven through the page script.

mod files;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use lastword_ports::browser::{
    BrowserError, Click, Entry, Handle, Key, Pace, Probe, Result, Snapshot, Tab, Taps, Traffic, Trigger,
};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::downloads::Redirect;
use crate::script::KeptProbe;
use crate::session::{Channel, Session};
use crate::workers::WorkerRecorder;
use crate::{frames, script};

/// A stylesheet can hide an element with no change to any node, so no copy is reused for longer than this.
const REUSE_FOR: Duration = Duration::from_secs(2);

/// A session does one thing at a time, and processes share a remote one, so no look waits in it for longer.
const REMOTE_WAIT: Duration = Duration::from_millis(500);

pub(crate) struct ChromeTab {
    session: Session,
    id: String,
    install: String,
    /// Set for a tab on this machine whose workers no keeper records.
    _workers: Option<WorkerRecorder>,
    /// Those that the document has been given, as far as is known.
    probes: Vec<Arc<KeptProbe>>,
    last: Option<LastLook>,
    clicks: u32,
    /// Held while the browser's downloads go to our folder.
    downloads: Option<Redirect>,
    /// Set while a download is awaited from a remote browser: the folder there, and the one here that mirrors it.
    mirror: Option<(String, PathBuf)>,
}

struct LastLook {
    kept: Arc<KeptProbe>,
    html: Arc<str>,
    copied_at: Instant,
    document: String,
    digest: String,
    dom: u64,
    any: u64,
    serial: u64,
    stops: usize,
}

#[derive(Deserialize)]
struct LookReply {
    url: String,
    document: String,
    /// `None` if it is the same as last time.
    html: Option<String>,
    digest: String,
    copied: bool,
    dom: u64,
    any: u64,
    /// How many elements may be a Stop button.
    #[serde(default)]
    stops: usize,
    loaded: bool,
    idle: bool,
    #[serde(default)]
    faulted: bool,
    uploading: bool,
    online: bool,
    #[serde(rename = "heardAll")]
    heard_all: bool,
    traffic: Vec<Traffic>,
}

#[derive(Deserialize)]
struct Point {
    x: f64,
    y: f64,
}

impl ChromeTab {
    pub fn new(session: Session, id: &str, taps: &Taps, _workers: Option<WorkerRecorder>) -> Self {
        let (install, id) = (script::install(taps, id), id.to_owned());
        Self {
            session,
            id,
            install,
            _workers,
            probes: Vec::new(),
            last: None,
            clicks: 0,
            downloads: None,
            mirror: None,
        }
    }

    /// Sets up what lasts as long as the session: a hidden tab goes on drawing, and every document gets the script.
    pub async fn prepared(self) -> Result<Box<dyn Tab>> {
        let installing = async {
            match &self.session.channel {
                // The keeper's own session does that.
                Channel::Direct { browser, .. } if browser.is_kept() => Ok(Value::Null),
                _ => self.session.cdp("Page.addScriptToEvaluateOnNewDocument", json!({"source": self.install})).await,
            }
        };
        tokio::try_join!(self.session.cdp("Emulation.setFocusEmulationEnabled", json!({"enabled": true})), installing)?;
        Ok(Box::new(self))
    }

    /// Goes through DevTools, because WebDriver runs a script again when a navigation interrupts it.
    async fn evaluate(&self, expression: &str) -> Result<Value> {
        let params = json!({"expression": expression, "awaitPromise": true, "returnByValue": true});
        let mut reply = self.session.cdp("Runtime.evaluate", params).await?;
        if let Some(thrown) = reply.get("exceptionDetails") {
            let why = thrown["exception"]["description"].as_str().and_then(|text| text.lines().next());
            return Err(BrowserError::Interrupted(why.unwrap_or("the page script failed").to_owned()));
        }
        Ok(reply.pointer_mut("/result/value").map(Value::take).unwrap_or_default())
    }

    /// Evaluates an expression that is `undefined` where the script is missing.
    async fn evaluate_with_script(&self, expression: &str) -> Result<Value> {
        let result = self.evaluate(expression).await?;
        if !result.is_null() {
            return Ok(result);
        }
        tracing::debug!(tab = self.id, "installing the page script late");
        // The document was loaded while no session was attached.
        self.evaluate(&format!("{}\n{expression}", self.install)).await
    }

    async fn call<T: DeserializeOwned>(&self, function: &str, arguments: Value) -> Result<T> {
        parse(&self.evaluate_with_script(&script::call(function, &arguments)).await?)
    }

    async fn call_look(&mut self, probe: &Probe, others: Value) -> Result<(Arc<KeptProbe>, LookReply)> {
        if let Some(kept) = self.probes.iter().rfind(|kept| kept.probe == *probe) {
            let result = self.evaluate(&kept.look(&others)).await?;
            if !result.is_null() {
                return Ok((kept.clone(), parse(&result)?));
            }
            // The page has loaded another document.
            self.probes.clear();
        }
        let kept = Arc::new(KeptProbe::new(probe));
        let seen = parse(&self.evaluate_with_script(&kept.keep_and_look(&others)).await?)?;
        self.probes.push(kept.clone());
        Ok((kept, seen))
    }

    async fn type_key(&self, key: Key) -> Result<()> {
        let (name, code, text) = match key {
            Key::Enter => ("Enter", 13, "\r"),
            Key::Escape => ("Escape", 27, ""),
            Key::Left => ("ArrowLeft", 37, ""),
            Key::Right => ("ArrowRight", 39, ""),
        };
        for (kind, text) in [("keyDown", text), ("keyUp", "")] {
            let event = json!({"type": kind, "key": name, "code": name, "windowsVirtualKeyCode": code, "text": text});
            self.session.cdp("Input.dispatchKeyEvent", event).await?;
        }
        Ok(())
    }

    async fn aim_and_click(&mut self, target: &Handle, token: &str, unchanged: Value) -> Result<Click> {
        let Some(Point { x, y }) = self.call("aim", json!([target, token, unchanged])).await? else {
            return self.settle_click(token).await;
        };
        for (kind, buttons) in [("mousePressed", 1), ("mouseReleased", 0)] {
            let event = json!({"type": kind, "x": x, "y": y, "button": "left", "buttons": buttons, "clickCount": 1});
            self.session.cdp("Input.dispatchMouseEvent", event).await?;
        }
        self.settle_click(token).await
    }
}

fn parse<T: DeserializeOwned>(result: &Value) -> Result<T> {
    let text = result.as_str().ok_or_else(|| BrowserError::Interrupted("the page gave no result".into()))?;
    serde_json::from_str(text)
        .map_err(|error| BrowserError::Interrupted(format!("the page's result is unreadable: {error}")))
}

#[async_trait]
impl Tab for ChromeTab {
    fn id(&self) -> &str {
        &self.id
    }

    async fn look(&mut self, probe: &Probe, mut pace: Pace) -> Result<Snapshot> {
        if self.session.link().is_some() && pace.at_most > REMOTE_WAIT {
            tokio::time::sleep(pace.at_least.min(pace.at_most).saturating_sub(REMOTE_WAIT)).await;
            pace = Pace { at_least: pace.at_least.min(REMOTE_WAIT), at_most: REMOTE_WAIT, ..pace };
        }
        if let Some((there, here)) = &self.mirror
            && self.mirror_download(there, here).await?
        {
            self.mirror = None;
        }
        let known = self.last.as_ref().map(|last| {
            let LastLook { document, digest, dom, any, serial, stops, .. } = last;
            let reusable = last.kept.probe == *probe && last.copied_at.elapsed() < REUSE_FOR && !pace.at_most.is_zero();
            json!({
                "document": document, "digest": digest, "dom": dom, "any": any, "serial": serial, "stops": stops,
                "reusable": reusable,
            })
        });
        let [at_least, at_most] = [pace.at_least, pace.at_most].map(|time| time.as_millis() as u64);
        let (kept, seen) = self.call_look(probe, json!([known, at_least, at_most, pace.or_still])).await?;
        let before = self.last.take().filter(|last| last.document == seen.document);
        let html =
            seen.html.map(Arc::from).or_else(|| before.as_ref().map(|last| last.html.clone())).unwrap_or_default();
        self.last = Some(LastLook {
            kept,
            html: html.clone(),
            copied_at: before.as_ref().filter(|_| !seen.copied).map_or_else(Instant::now, |last| last.copied_at),
            serial: seen.traffic.last().map(|traffic| traffic.serial).or(before.map(|last| last.serial)).unwrap_or(0),
            document: seen.document.clone(),
            digest: seen.digest,
            dom: seen.dom,
            any: seen.any,
            stops: seen.stops,
        });
        let LookReply { url, document, loaded, idle, faulted, uploading, online, heard_all, traffic, .. } = seen;
        Ok(Snapshot {
            unreachable: url.starts_with("chrome-error:"),
            url,
            document,
            html,
            loaded,
            idle,
            faulted,
            uploading,
            online,
            heard_all,
            traffic,
        })
    }

    async fn go(&mut self, url: &str) -> Result<()> {
        if let Channel::Remote { link, .. } = &mut self.session.channel
            && let Some(pending) = link.pending.take()
        {
            pending.finish();
        }
        self.probes.clear();
        let began = self.session.cdp("Page.navigate", json!({"url": url})).await?;
        // An address that differs from the tab's in its fragment at most loads nothing.
        if url.contains('#') && began.get("loaderId").is_none() {
            self.session.cdp("Page.reload", json!({})).await?;
        }
        Ok(())
    }

    async fn clear(&mut self, editor: &Handle) -> Result<()> {
        self.call("clear", json!([editor])).await
    }

    async fn enter(&mut self, editor: &Handle, text: &str, how: Entry) -> Result<bool> {
        self.call("enter", json!([editor, text, how])).await
    }

    async fn click(&mut self, target: &Handle) -> Result<Click> {
        self.clicks += 1;
        let token = format!("{}-{:?}-{}", std::process::id(), Instant::now(), self.clicks);
        self.aim_and_click(target, &token, Value::Null).await
    }

    async fn hover(&mut self, target: &Handle) -> Result<()> {
        let Point { x, y } = self.call("centre", json!([target])).await?;
        self.session.cdp("Input.dispatchMouseEvent", json!({"type": "mouseMoved", "x": x, "y": y})).await.map(drop)
    }

    async fn press(&mut self, key: Key, target: Option<&Handle>) -> Result<()> {
        let focused = match target {
            Some(target) => self.call("focus", json!([target])).await?,
            None => false,
        };
        if key == Key::Enter && !focused {
            return Err(BrowserError::Interrupted("the control does not take the focus".into()));
        }
        self.type_key(key).await
    }

    async fn upload(&mut self, target: &Handle, paths: &[&str]) -> Result<()> {
        self.upload_files(target, paths).await
    }

    async fn trigger_once(&mut self, trigger: &Trigger, token: &str) -> Result<Click> {
        let Some(last) = &self.last else { return Ok(Click::Missed) };
        let unchanged = json!({"probe": last.kept.probe, "digest": last.digest});
        match trigger {
            Trigger::Button(button) => return self.aim_and_click(button, token, unchanged).await,
            Trigger::Enter(editor) => {
                if self.call("aimEnter", json!([editor, token, unchanged])).await? {
                    self.type_key(Key::Enter).await?;
                }
            }
            Trigger::Message(message) => {
                self.call::<bool>("post", json!([message, token, unchanged])).await.map(drop)?
            }
        }
        self.settle_click(token).await
    }

    async fn settle_click(&mut self, token: &str) -> Result<Click> {
        let document = self.last.as_ref().map(|last| &last.document);
        Ok(if self.call("settleClick", json!([document, token])).await? { Click::Landed } else { Click::Missed })
    }

    async fn is_half_click(&mut self, token: &str) -> Result<bool> {
        self.call("isHalfClick", json!([token])).await
    }

    async fn links(&mut self, probe: &Probe) -> Result<Vec<String>> {
        self.call("links", json!([probe])).await
    }

    async fn copy(&mut self, button: &Handle) -> Result<Option<String>> {
        self.call("copy", json!([button])).await
    }

    async fn read_frame(&mut self, frame: &Handle) -> Result<Option<String>> {
        frames::read(&self.session, frame).await
    }

    async fn click_in_frame(&mut self, frame: &Handle, target: &Handle) -> Result<Click> {
        frames::click(&self.session, frame, target).await
    }

    async fn download_into(&mut self, folder: Option<&Path>) -> Result<()> {
        self.redirect_downloads(folder).await
    }

    async fn fetch(&mut self, url: &str, into: &Path) -> Result<()> {
        self.fetch_file(url, into).await
    }

    async fn seek(&mut self, probe: &Probe, attempt: u32) -> Result<()> {
        self.call("seek", json!([probe, attempt])).await
    }

    async fn unfold(&mut self, probe: &Probe) -> Result<()> {
        self.call("unfold", json!([probe])).await
    }
}
