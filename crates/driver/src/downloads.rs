//! The browser's one download folder, which processes take turns at.

use std::fs::File;
use std::time::Duration;

use lastword_core::browser::Result;
use lastword_core::{Code, Problem};
use serde_json::json;

use crate::lock;
use crate::session::Session;

/// Sends the browser's downloads to `folder` on its own machine, for as long as the returned lock is held.
pub(crate) async fn redirect(session: &Session, folder: &str) -> Result<File> {
    let failed = |why: &dyn std::fmt::Display| {
        Problem::new(Code::BrowserBusy, format!("the browser's download folder cannot be had: {why}"))
    };
    // Not in the home folder, since processes with different homes can share one browser.
    let path = std::env::temp_dir()
        .join(format!("lastword-downloads-{}.lock", &lastword_core::sha256(&session.browser)[..16]));
    let lock = lock::take(&path, Duration::from_secs(300)).await.map_err(|error| failed(&error))?;
    let lock = lock.ok_or_else(|| failed(&"another lastword command holds it"))?;
    session.cdp("Browser.setDownloadBehavior", json!({"behavior": "allow", "downloadPath": folder})).await?;
    Ok(lock)
}

pub(crate) async fn restore(session: &Session) -> Result<()> {
    session.cdp("Browser.setDownloadBehavior", json!({"behavior": "default"})).await.map(drop)
}
