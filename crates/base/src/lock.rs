//! Locks that die with their process.

use std::fs::TryLockError;
use std::path::Path;
use std::time::{Duration, Instant};

use crate::problem::{Code, Problem};

/// A lock, held until it is dropped.
pub struct Lock(#[expect(dead_code, reason = "closing the file releases the lock")] std::fs::File);

/// How a lock is held.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Alone,
    /// Beside any number of others that share it.
    Shared,
}

impl Lock {
    /// `None` if someone else holds it.
    pub fn try_take(path: &Path) -> Result<Option<Self>, Problem> {
        Self::take_as(path, Access::Alone, Duration::ZERO)
    }

    /// For locks that are held for a few writes. The limit is there for a holder that has been suspended.
    pub fn take(path: &Path) -> Result<Self, Problem> {
        let stuck = || Problem::new(Code::StoreIo, format!("another process has held {} for too long", path.display()));
        Self::take_as(path, Access::Alone, Duration::from_secs(15))?.ok_or_else(stuck)
    }

    /// Blocks the thread, so it is for a lock that others hold for a moment only. `None` once `limit` has passed.
    pub fn take_as(path: &Path, access: Access, limit: Duration) -> Result<Option<Self>, Problem> {
        let started = Instant::now();
        loop {
            let file =
                fs_err::File::options().create(true).truncate(false).read(true).write(true).open(path)?.into_file();
            match if access == Access::Alone { file.try_lock() } else { file.try_lock_shared() } {
                Ok(()) => return Ok(Some(Self(file))),
                Err(TryLockError::WouldBlock) if started.elapsed() >= limit => return Ok(None),
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(2)),
                Err(TryLockError::Error(error)) => {
                    return Err(Problem::new(Code::StoreIo, format!("cannot lock {}: {error}", path.display())));
                }
            }
        }
    }

    /// For a lock that others hold across work in the browser. `None` once `limit` has passed.
    #[cfg(feature = "async")]
    pub async fn wait(path: &Path, limit: Duration) -> Result<Option<Self>, Problem> {
        Self::wait_as(path, Access::Alone, limit).await
    }

    #[cfg(feature = "async")]
    pub async fn wait_as(path: &Path, access: Access, limit: Duration) -> Result<Option<Self>, Problem> {
        let started = tokio::time::Instant::now();
        loop {
            match Self::take_as(path, access, Duration::ZERO)? {
                None if started.elapsed() < limit => tokio::time::sleep(Duration::from_millis(20)).await,
                taken => return Ok(taken),
            }
        }
    }
}
