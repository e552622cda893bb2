//! The browser's one download folder, which processes take turns at.

use std::fs::File;
use std::path::Path;
use std::time::{Duration, Instant};

use lastword_core::browser::Result;
use lastword_core::{Code, Problem};
use serde_json::json;

use crate::session::Session;

/// Sends the browser's downloads to `folder`, for as long as the returned lock is held.
pub(crate) async fn redirect(session: &Session, folder: &Path) -> Result<File> {
    let failed = |why: &dyn std::fmt::Display| {
        Problem::new(Code::BrowserBusy, format!("the browser's download folder cannot be had: {why}"))
    };
    // Not in the home folder, since processes with different homes can share one browser.
    let path = std::env::temp_dir()
        .join(format!("lastword-downloads-{}.lock", &lastword_core::sha256(&session.browser)[..16]));
    let lock = File::options().create(true).append(true).open(path).map_err(|error| failed(&error))?;
    let started = Instant::now();
    while lock.try_lock().is_err() {
        if started.elapsed() > Duration::from_secs(300) {
            return Err(failed(&"another lastword command holds it").into());
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    let folder = std::path::absolute(folder).map_err(|error| failed(&error))?;
    session
        .cdp("Browser.setDownloadBehavior", json!({"behavior": "allow", "downloadPath": folder.to_string_lossy()}))
        .await?;
    Ok(lock)
}

pub(crate) async fn restore(session: &Session) -> Result<()> {
    session.cdp("Browser.setDownloadBehavior", json!({"behavior": "default"})).await.map(drop)
}
