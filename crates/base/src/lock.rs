//! Locks that die with their process.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::{Duration, Instant};

use crate::fs::io_problem;
use crate::problem::{Code, Problem};

/// A lock, held until it is dropped.
pub struct Lock(#[expect(dead_code, reason = "closing the file releases the lock")] File);

impl Lock {
    /// `None` if someone else holds it.
    pub fn try_take(path: &Path) -> Result<Option<Self>, Problem> {
        Self::try_with(path, File::try_lock)
    }

    /// One of any number of shared holds. `None` if someone holds it alone.
    pub fn try_share(path: &Path) -> Result<Option<Self>, Problem> {
        Self::try_with(path, File::try_lock_shared)
    }

    fn try_with(path: &Path, lock: fn(&File) -> Result<(), TryLockError>) -> Result<Option<Self>, Problem> {
        let file = File::options().create(true).truncate(false).read(true).write(true).open(path);
        let file = file.map_err(|error| io_problem("open", path, &error))?;
        match lock(&file) {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(io_problem("lock", path, &error)),
        }
    }

    /// A shared hold on a lock that anyone who holds it alone keeps for a moment only.
    pub fn share(path: &Path) -> Option<Self> {
        (0..50).find_map(|attempt| {
            std::thread::sleep(Duration::from_millis(attempt.min(2)));
            Self::try_share(path).ok().flatten()
        })
    }

    pub fn take_within(path: &Path, limit: Duration) -> Result<Option<Self>, Problem> {
        let started = Instant::now();
        loop {
            let lock = Self::try_take(path)?;
            if lock.is_some() || started.elapsed() >= limit {
                return Ok(lock);
            }
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    /// For locks that are held for a few writes. The limit is there for a holder that has been suspended.
    pub fn take(path: &Path) -> Result<Self, Problem> {
        Self::take_within(path, Duration::from_secs(15))?.ok_or_else(|| {
            Problem::new(Code::StoreIo, format!("another process has held {} for too long", path.display()))
        })
    }
}
