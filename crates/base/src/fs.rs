//! Private folders and atomic writes.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use crate::problem::{Code, Problem};

/// Creates a folder, and any missing parent, for this user alone.
pub fn private_dir(path: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Replaces `path` in one step, readable by this user alone. A crash leaves the old content or the new.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut file = tempfile::Builder::new().prefix(".lastword-").tempfile_in(folder)?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    #[cfg(unix)]
    File::open(folder)?.sync_all()?;
    Ok(())
}

pub fn io_problem(verb: &str, path: &Path, error: &io::Error) -> Problem {
    Problem::new(Code::StoreIo, format!("cannot {verb} {}: {error}", path.display()))
}
