//! Reads and checks the files that a request would send.

use std::path::{Path, PathBuf};

use crate::context::{self, Pack, Selection};
use crate::{Attachment, Code, Problem, Request};

pub(super) fn uploads(request: &Request) -> Result<Vec<Attachment>, Problem> {
    let mut found: Vec<(PathBuf, Attachment)> = Vec::new();
    for path in &request.files {
        let refuse = |why: &dyn std::fmt::Display| Problem::input(format!("the file {} {why}", path.display()));
        let real = path.canonicalize();
        let inside = |root: &PathBuf| {
            real.as_ref().is_ok_and(|real| root.canonicalize().is_ok_and(|root| real.starts_with(root)))
        };
        // Checked first, so that the answer does not tell which files exist elsewhere.
        if request.roots.as_ref().is_some_and(|roots| !roots.iter().any(inside)) {
            return Err(Problem::new(
                Code::PathDenied,
                format!("{} is not a file in the folders that uploads may come from", path.display()),
            ));
        }
        let (real, metadata) = real
            .and_then(|real| Ok((real, path.metadata()?)))
            .map_err(|error| refuse(&format!("cannot be read: {}", error.kind())))?;
        if !metadata.is_file() {
            return Err(refuse(&if metadata.is_dir() {
                "is a folder, which only context can take"
            } else {
                "is not a regular file"
            }));
        }
        if metadata.len() == 0 {
            return Err(refuse(&"is empty"));
        }
        std::fs::File::open(path).map_err(|error| refuse(&format!("cannot be read: {}", error.kind())))?;
        let whole = std::path::absolute(path).ok().and_then(|whole| whole.into_os_string().into_string().ok());
        let name = path.file_name().and_then(|name| name.to_str());
        let (whole, name) =
            whole.zip(name).ok_or_else(|| refuse(&"has a path that is not Unicode, which the browser cannot take"))?;
        if !found.iter().any(|(known, _)| *known == real) {
            found.push((
                real,
                Attachment { name: name.to_owned(), path: whole, size_bytes: metadata.len(), confirmed: false },
            ));
        }
    }
    // A file that is past every site's limit is refused for that, without being read.
    for (real, file) in found.iter().filter(|(_, file)| !request.allow_secrets && file.size_bytes <= 1 << 29) {
        let linked = Some(real.as_path()).filter(|real| real.file_name() != Some(file.name.as_ref()));
        if let Some(reason) = [Some(Path::new(&file.path)), linked].into_iter().flatten().find_map(context::secret_in) {
            return Err(Problem::new(
                Code::ContextSecret,
                format!(
                    "the file {} looks as if it holds a secret ({}); `--allow-secrets` sends it all the same",
                    file.path,
                    reason.as_str()
                ),
            ));
        }
    }
    Ok(found.into_iter().map(|(_, file)| file).collect())
}

pub(super) fn pack(request: &Request, max_tokens: Option<u64>) -> Result<Option<Pack>, Problem> {
    if request.context.is_empty() {
        return Ok(None);
    }
    let base = std::env::current_dir()
        .map_err(|error| Problem::input(format!("the working directory cannot be read: {error}")))?;
    let selection = Selection {
        base,
        patterns: request.context.clone(),
        allow_secrets: request.allow_secrets,
        roots: request.roots.clone(),
        ..Selection::default()
    };
    context::pack(&Selection { max_tokens: max_tokens.unwrap_or(selection.max_tokens), ..selection }).map(Some)
}

pub(super) fn pack_warnings(pack: &Pack) -> impl Iterator<Item = String> {
    pack.files
        .iter()
        .filter_map(|file| Some(format!("encoding-guessed: {} was read as {}", file.path, file.guessed_encoding?)))
}
