//! Keeps the scripts that hear answer streams in a tab, through its reloads.

use lastword_core::browser::{Result, Taps};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::connection::{Connection, Dialogs};
use crate::script;

#[derive(PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Scripts {
    page: String,
}

impl Scripts {
    pub fn new(taps: &Taps, _tab: &str) -> Self {
        Self { page: script::install(taps) }
    }
}

/// It lasts until it is dropped or the tab ends.
pub(crate) struct Hearing {
    pub scripts: Scripts,
    pub connection: Connection,
}

impl Hearing {
    pub async fn start(socket: &str, scripts: Scripts) -> Result<Self> {
        let connection = Connection::open(socket, Dialogs::LeaveToPerson).await?;
        connection.call("Page.enable", json!({})).await?;
        connection.call("Page.addScriptToEvaluateOnNewDocument", json!({"source": scripts.page})).await?;
        Ok(Self { scripts, connection })
    }
}
