//! Reads and checks what a request would send.

use std::path::{Path, PathBuf};

use lastword_base::{Code, Problem};
use lastword_context as context;
use lastword_context::{Excluded, Pack, Reason, Selection};
use lastword_core::attachment::Attachment;
use lastword_core::report::LeftOut;

use crate::request::Request;

/// Where a relative path begins: at the first of the allowed folders, or else in the working directory.
fn base(request: &Request) -> Option<&PathBuf> {
    request.roots.as_ref()?.first()
}

pub(crate) fn uploads(request: &Request) -> Result<Vec<Attachment>, Problem> {
    let mut found: Vec<(PathBuf, Attachment)> = Vec::new();
    for path in &request.files {
        let path = &base(request).map_or_else(|| path.clone(), |base| base.join(path));
        let refuse = |why: &dyn std::fmt::Display| Problem::input(format!("the file {} {why}", path.display()));
        let real = path.canonicalize();
        let inside = |root: &PathBuf| {
            real.as_ref().is_ok_and(|real| root.canonicalize().is_ok_and(|root| real.starts_with(root)))
        };
        // Checked first, so that the answer does not tell which files exist elsewhere.
        if let Some(roots) = request.roots.as_ref().filter(|roots| !roots.iter().any(inside)) {
            let none = if roots.is_empty() { " (none; `--root` names one)" } else { "" };
            return Err(Problem::new(
                Code::PathDenied,
                format!("{} is not a file in the folders that uploads may come from{none}", path.display()),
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
    for (_, file) in found.iter().filter(|(_, file)| !request.allow_secrets && file.size_bytes <= 1 << 29) {
        context::check_upload(Path::new(&file.path))?;
    }
    Ok(found.into_iter().map(|(_, file)| file).collect())
}

pub(crate) fn pack(request: &Request, max_tokens: Option<u64>) -> Result<Option<Pack>, Problem> {
    if request.context.is_empty() {
        return Ok(None);
    }
    let base = (base(request).cloned().map_or_else(std::env::current_dir, Ok))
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

/// What nobody asked to have left out comes first, since a long list may be cut.
pub(crate) fn left_out(excluded: &[Excluded]) -> Vec<LeftOut> {
    let mut sorted: Vec<_> = excluded.iter().collect();
    sorted
        .sort_by_key(|it| matches!(it.reason, Reason::ExcludedByPattern | Reason::GitIgnored | Reason::VersionControl));
    sorted.into_iter().map(|it| LeftOut { path: it.path.clone(), reason: it.reason.as_str().to_owned() }).collect()
}
