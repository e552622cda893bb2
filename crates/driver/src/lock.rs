//! Waits for a lock without blocking the runtime.

use std::path::Path;
use std::time::{Duration, Instant};

use lastword_base::{Lock, Problem};

/// `None` if it did not come free in time.
pub(crate) async fn wait(path: &Path, limit: Duration) -> Result<Option<Lock>, Problem> {
    let started = Instant::now();
    loop {
        match Lock::try_take(path)? {
            None if started.elapsed() <= limit => tokio::time::sleep(Duration::from_millis(25)).await,
            lock => return Ok(lock),
        }
    }
}
