//! Reaches into frames through DevTools.

use std::time::Duration;

use lastword_ports::browser::{BrowserError, Click, Handle, Result};
use serde_json::{Value, json};

use crate::connection::{Connection, Dialogs};
use crate::devtools::DevTools;
use crate::script::{self, DEEPEST_FRAME};

const CLICKING: &str = include_str!("../../page/frames.js");

/// The page keeps what DevTools has named until the group is released.
const GROUP: &str = "lastword-frames";

/// A frame in another process learns of a scroll, and the browser of its new place, a moment later.
const SCROLLED: Duration = Duration::from_millis(100);

/// The document of the tab or of a frame.
struct Document {
    /// To the tab, or to the frame if it has a process of its own.
    connection: Connection,
    object: Value,
}

impl Document {
    async fn of(connection: Connection) -> Result<Self> {
        connection.call("Runtime.releaseObjectGroup", json!({"objectGroup": GROUP})).await?;
        let found =
            connection.call("Runtime.evaluate", json!({"expression": "document", "objectGroup": GROUP})).await?;
        Ok(Self { connection, object: found["result"]["objectId"].clone() })
    }

    /// Runs `body` with `page` bound to the page script there, and describes what it returns.
    async fn run(&self, body: &str, arguments: &[Value], by_value: bool) -> Result<Value> {
        let call = json!({
            "objectId": self.object,
            "functionDeclaration": format!("function () {{\n{}\n}}", script::in_frame(body)),
            "arguments": arguments.iter().map(|value| json!({"value": value})).collect::<Vec<_>>(),
            "returnByValue": by_value,
        });
        let mut reply = self.connection.call("Runtime.callFunctionOn", call).await?;
        if reply.get("exceptionDetails").is_some() {
            return Err(BrowserError::Interrupted("the frame has changed".into()));
        }
        Ok(reply["result"].take())
    }

    async fn value(&self, expression: &str, arguments: &[Value]) -> Result<Value> {
        Ok(self.run(&format!("{CLICKING}\nreturn {expression}"), arguments, true).await?["value"].take())
    }

    async fn inside(&self, browser: &DevTools, frame: &Handle) -> Result<Self> {
        let element = self.run("return page.element(arguments[0])", &[json!(frame)], false).await?;
        let described = self.connection.call("DOM.describeNode", json!({"objectId": element["objectId"]})).await?;
        if let Some(document) = described.pointer("/node/contentDocument/backendNodeId") {
            let wanted = json!({"backendNodeId": document, "objectGroup": GROUP});
            let found = self.connection.call("DOM.resolveNode", wanted).await?;
            return Ok(Self { connection: self.connection.clone(), object: found["object"]["objectId"].clone() });
        }
        // Chrome makes a target of such a frame only once the targets have been listed.
        browser.tabs().await?;
        let socket = browser.socket_of(described["node"]["frameId"].as_str().unwrap_or_default());
        Self::of(Connection::open(&socket, Dialogs::Dismiss).await?).await
    }
}

/// The way from the top page to the innermost frame.
struct FramePath {
    /// Each document on the way, with the frame in it that leads on.
    outer: Vec<(Document, Handle)>,
    innermost: Document,
    html: Option<String>,
}

async fn descend(tab: &Connection, browser: &DevTools, frame: &Handle) -> Result<FramePath> {
    let (mut outer, mut document, mut frame) = (Vec::new(), Document::of(tab.clone()).await?, frame.clone());
    loop {
        let entering = async {
            let inner = document.inside(browser, &frame).await?;
            let seen = inner.value("page.inFrame()", &[]).await?;
            Ok((inner, seen))
        };
        // A frame that has gone says nothing about its tab.
        let (inner, seen) =
            entering.await.map_err(|error: BrowserError| BrowserError::Interrupted(error.to_string()))?;
        outer.push((document, frame));
        match seen["inner"].as_str().filter(|_| outer.len() < DEEPEST_FRAME) {
            Some(next) => (document, frame) = (inner, Handle(next.to_owned())),
            None => return Ok(FramePath { outer, innermost: inner, html: seen["html"].as_str().map(str::to_owned) }),
        }
    }
}

pub(super) async fn read(tab: &Connection, browser: &DevTools, frame: &Handle) -> Result<Option<String>> {
    Ok(descend(tab, browser, frame).await?.html)
}

/// Where the target is in the top page. Null if it is covered.
async fn locate(path: &FramePath, target: &Handle) -> Result<Value> {
    let target = [json!(target)];
    let mut point = path.innermost.value("freePoint(page.element(arguments[0]))", &target).await?;
    path.innermost.value("expectPress(page.element(arguments[0]))", &target).await?;
    tokio::time::sleep(SCROLLED).await;
    for (document, frame) in path.outer.iter().rev() {
        let outside = "arguments[1] && pointOutside(page.element(arguments[0]), arguments[1])";
        point = document.value(outside, &[json!(frame), point]).await?;
    }
    Ok(point)
}

pub(super) async fn click(tab: &Connection, browser: &DevTools, frame: &Handle, target: &Handle) -> Result<Click> {
    let Ok(path) = descend(tab, browser, frame).await else { return Ok(Click::Missed) };
    let Ok(Value::Object(point)) = locate(&path, target).await else { return Ok(Click::Missed) };
    for (kind, buttons) in [("mousePressed", 1), ("mouseReleased", 0)] {
        let mut event = json!({"type": kind, "button": "left", "buttons": buttons, "clickCount": 1});
        event.as_object_mut().into_iter().for_each(|event| event.extend(point.clone()));
        tab.call("Input.dispatchMouseEvent", event).await?;
    }
    Ok(if path.innermost.value("wasPressed()", &[]).await? == true { Click::Landed } else { Click::Missed })
}
