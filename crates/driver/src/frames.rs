//! Reaches into frames, which the page script cannot see when they are of another origin.

use lastword_core::browser::{BrowserError, Click, Handle, Result};
use serde_json::{Value, json};
use thirtyfour::WebElement;

use crate::session::{CALL_LIMIT, Session, within_limit};
use crate::{lock, script};

/// The sites wrap an app in a frame inside a frame.
const DEEPEST: usize = 3;

/// Runs `body` in the current frame, with `page` bound to the page script there.
async fn run(session: &Session, body: &str, argument: Value) -> Result<thirtyfour::session::scriptret::ScriptRet> {
    within_limit(session.driver.execute(script::in_frame(body), vec![argument])).await
}

async fn element(session: &Session, handle: &Handle) -> Result<WebElement> {
    let found = run(session, "return page.element(arguments[0])", json!(handle)).await?;
    found.element().map_err(|error| BrowserError::Interrupted(error.to_string()))
}

/// Goes down from the top page to the innermost frame, and returns its HTML.
async fn enter(session: &Session, frame: &Handle) -> Result<Option<String>> {
    let mut frame = element(session, frame).await?;
    for _ in 0..DEEPEST {
        within_limit(frame.enter_frame()).await?;
        let seen = run(session, "return page.inFrame()", Value::Null).await?;
        match seen.json()["inner"].as_str() {
            Some(inner) => frame = element(session, &Handle(inner.to_owned())).await?,
            None => return Ok(seen.json()["html"].as_str().map(str::to_owned)),
        }
    }
    Ok(None)
}

/// Runs `visit` from the top page, and returns there.
async fn excursion<T>(session: &Session, visit: impl Future<Output = Result<T>>) -> Result<T> {
    let mut _alone = None;
    // Processes share a remote session, and with it the current frame. One may even have died inside a frame.
    if let Some(link) = &session.link {
        let lock = lock::take(&link.frame_lock, CALL_LIMIT).await.ok().flatten();
        _alone = Some(lock.ok_or_else(|| BrowserError::Interrupted("another process is reading the frame".into()))?);
        within_limit(session.driver.enter_default_frame()).await?;
    }
    let outcome = visit.await;
    within_limit(session.driver.enter_default_frame()).await.and(outcome)
}

pub(crate) async fn read(session: &Session, frame: &Handle) -> Result<Option<String>> {
    excursion(session, enter(session, frame)).await
}

pub(crate) async fn click(session: &Session, frame: &Handle, target: &Handle) -> Result<Click> {
    let clicking = async {
        let found = async {
            enter(session, frame).await.map(drop)?;
            element(session, target).await
        };
        match found.await {
            Ok(target) => within_limit(target.click()).await.map(|()| Click::Landed),
            Err(_) => Ok(Click::Missed),
        }
    };
    excursion(session, clicking).await
}
