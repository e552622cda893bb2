//! A file that the user named for a result: checked before the work, and replaced in one step after it.

use std::io::Write;
use std::path::{Path, PathBuf};

use lastword_core::{Code, Problem};

pub struct Destination(PathBuf);

impl Destination {
    /// Refuses a place that cannot be written, while nothing has been spent. It leaves no trace.
    pub fn check(path: &Path) -> Result<Self, Problem> {
        let refuse = |why: &dyn std::fmt::Display| Problem::input(format!("cannot write to {}: {why}", path.display()));
        // A link stays a link, and its target is replaced.
        let destination = Self(path.canonicalize().unwrap_or_else(|_| path.to_owned()));
        if destination.0.is_dir()
            || path.file_name().is_none()
            || path.to_string_lossy().ends_with(std::path::is_separator)
        {
            return Err(refuse(&"it is a folder"));
        }
        if !destination.is_device() {
            destination.stage().map_err(|error| refuse(&error.kind()))?;
        }
        Ok(destination)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    fn is_device(&self) -> bool {
        self.0.metadata().is_ok_and(|found| !found.is_file())
    }

    fn stage(&self) -> std::io::Result<tempfile::NamedTempFile> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        builder
            .prefix(".lastword-")
            .tempfile_in(self.0.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new(".")))
    }

    pub fn write(&self, bytes: &[u8]) -> Result<(), Problem> {
        let replace = || {
            let mut file = self.stage()?;
            if let Ok(existing) = self.0.metadata() {
                file.as_file().set_permissions(existing.permissions())?;
            }
            file.write_all(bytes)?;
            file.as_file().sync_all()?;
            file.persist(&self.0).map(drop).map_err(|error| error.error)
        };
        let written = if self.is_device() { std::fs::write(&self.0, bytes) } else { replace() };
        written.map_err(|error| Problem::new(Code::StoreIo, format!("cannot write {}: {error}", self.0.display())))
    }
}
