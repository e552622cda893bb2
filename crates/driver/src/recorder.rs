//! Keeps the scripts that record answer streams in a tab and its workers, through its reloads.

use lastword_ports::browser::{Result, Taps};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::task::JoinSet;

use crate::connection::{Connection, Dialogs, in_time};
use crate::{script, workers};

#[derive(PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Scripts {
    page: String,
    workers: String,
}

impl Scripts {
    pub fn new(taps: &Taps, tab: &str) -> Self {
        Self { page: script::install(taps, tab), workers: script::for_workers(taps, tab) }
    }
}

/// It lasts until it is dropped or the tab ends.
pub(crate) struct Recorder {
    pub scripts: Scripts,
    pub connection: Connection,
    _workers: JoinSet<()>,
}

impl Recorder {
    pub async fn start(socket: &str, scripts: Scripts) -> Result<Self> {
        let connection = Connection::to_tab(socket, Dialogs::LeaveToPerson).await?;
        connection.call("Page.addScriptToEvaluateOnNewDocument", json!({"source": scripts.page})).await?;
        let (mut listener, (ready, listening)) = (JoinSet::new(), tokio::sync::oneshot::channel());
        listener.spawn(workers::listen(socket.to_owned(), scripts.workers.clone(), ready));
        // A listener that has failed leaves the workers unrecorded, which the judge allows for.
        let _ = in_time(listening).await?;
        Ok(Self { scripts, connection, _workers: listener })
    }
}
