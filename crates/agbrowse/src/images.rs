//! `--output-image`.

use std::path::Path;

use lastword_base::Destination;
use lastword_core::report::{Report, Sent};
use lastword_engine::Engine;
use serde_json::json;

use crate::failure::Failure;

pub fn is_picture(name: &str) -> bool {
    [".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".svg"].iter().any(|end| name.to_lowercase().ends_with(end))
}

/// Copies the answers' pictures to `path`, and to numbered forms of it.
pub fn save(engine: &Engine, reports: &[Report], path: &Path) -> Result<(), Failure> {
    let session = reports.first().and_then(|report| report.session_id.as_deref());
    let failure = |why: String| {
        let kind = ["provider.image-output", "image-output", "check-generated-image-or-disable-output-image"];
        Failure::new(kind, format!("{why}; the answer is stored, and a poll prints it"))
            .with_evidence(json!({"sessionId": session, "sent": Sent::Yes}))
    };
    let pictures: Vec<_> = reports.iter().flat_map(|report| &report.files).filter(|it| is_picture(&it.name)).collect();
    if pictures.is_empty() {
        return Err(failure("--output-image was given, but no image was saved from the answer".into()));
    }
    for (picture, number) in pictures.into_iter().zip(1..) {
        let mut name = path.file_stem().unwrap_or_default().to_owned();
        name.push(format!("-{number}"));
        if let Some(extension) = path.extension() {
            name.push(".");
            name.push(extension);
        }
        let path = if number == 1 { path.to_owned() } else { path.with_file_name(name) };
        let bytes = std::fs::read(&picture.path).map_err(|error| failure(format!("{}: {error}", picture.path)))?;
        let write = |file| engine.spare_inputs(&file, session, None).and_then(|()| file.write(&bytes));
        Destination::check(&path).and_then(write).map_err(|problem| failure(problem.message))?;
    }
    Ok(())
}
