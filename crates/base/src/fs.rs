//! Private folders and atomic writes. Every error names its path.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

fn naming(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("cannot write {}: {error}", path.display()))
}

/// Creates a folder, and any missing parent, for this user alone.
pub fn private_dir(path: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path).map_err(naming(path))
}

/// Replaces `path` in one step, readable by this user alone. A crash leaves the old content or the new.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    replace(path, bytes, Readers::Owner)
}

/// Who may read a file that is written.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Readers {
    Owner,
    /// Those who could read the file that it replaces, or else whoever the umask allows.
    Usual,
}

pub(crate) fn replace(path: &Path, bytes: &[u8], readers: Readers) -> io::Result<()> {
    let replace = || {
        let mut file = stage(path, readers)?;
        if let (Readers::Usual, Ok(existing)) = (readers, path.metadata()) {
            file.as_file().set_permissions(existing.permissions())?;
        }
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        // A folder of the user's choosing may be one that can be written to and not opened.
        if cfg!(unix) && readers == Readers::Owner {
            fs::File::open(folder_of(path))?.sync_all()?;
        }
        Ok(())
    };
    replace().map_err(naming(path))
}

/// An empty file that can take the place of `path`.
pub(crate) fn stage(path: &Path, readers: Readers) -> io::Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    if readers == Readers::Usual {
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    }
    builder.prefix(".lastword-").tempfile_in(folder_of(path))
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub fn io_problem(verb: &str, path: &Path, error: &io::Error) -> crate::Problem {
    crate::Problem::new(crate::Code::StoreIo, format!("cannot {verb} {}: {error}", path.display()))
}
