//! Locks that processes, and the tasks of one process, take turns at.

use std::fs::File;
use std::path::Path;
use std::time::{Duration, Instant};

/// The lock is held until the file is dropped. `None` if it did not come free in time.
pub(crate) async fn take(path: &Path, limit: Duration) -> std::io::Result<Option<File>> {
    // Windows does not lock a file that is open only for appending.
    let file = File::options().create(true).truncate(false).write(true).open(path)?;
    let started = Instant::now();
    while file.try_lock().is_err() {
        if started.elapsed() > limit {
            return Ok(None);
        }
        tokio::time::sleep(Duration::from_millis(25)).await;
    }
    Ok(Some(file))
}
