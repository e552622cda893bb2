//! Gets one generated image or file into a folder.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use lastword_core::browser::{Handle, Result};
use lastword_core::page::Artifact;
use lastword_core::{Code, Problem};

use super::Hands;

/// What the browser has put in a folder.
#[derive(PartialEq)]
enum Arrival {
    Nothing,
    /// So many bytes so far.
    Growing(u64),
    Whole(PathBuf),
}

fn arrival(folder: &Path) -> Arrival {
    let Some(entry) =
        std::fs::read_dir(folder).into_iter().flatten().flatten().min_by_key(|entry| !is_unfinished(&entry.path()))
    else {
        return Arrival::Nothing;
    };
    if is_unfinished(&entry.path()) {
        Arrival::Growing(entry.metadata().map_or(0, |file| file.len()))
    } else {
        Arrival::Whole(entry.path())
    }
}

fn is_unfinished(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.ends_with(".crdownload") || name.starts_with(".org.chromium") || name.starts_with(".com.")
}

impl Hands<'_> {
    /// A button comes first where there is one, since what the page shows of a picture is only a preview.
    pub async fn fetch(&mut self, artifact: &Artifact, folder: &Path) -> Result<PathBuf> {
        if let Some(control) = &artifact.control {
            self.tab.download_into(Some(folder)).await?;
            let downloaded = self.download(control, folder).await;
            return self.tab.download_into(None).await.and(downloaded);
        }
        let path = folder.join("fetched");
        self.tab.fetch(artifact.url.as_deref().unwrap_or_default(), &path).await.map(|()| path)
    }

    async fn download(&mut self, control: &Handle, folder: &Path) -> Result<PathBuf> {
        let preview = &self.rules.generated.preview_download;
        self.watch([preview]);
        // A preview that is open already is of another file.
        let mut stale = self.find(Duration::ZERO, preview).await?;
        self.activate(control).await?;
        let (began, mut moved, mut last, mut pressed) = (Instant::now(), Instant::now(), Arrival::Nothing, false);
        while moved.elapsed() < self.rules.timing.ready_ms.get() / 4 {
            let button = self.until(Duration::from_millis(100), |page| page.control(preview), |_| false).await?;
            stale = stale.filter(|_| began.elapsed() < super::REACTION);
            match arrival(folder) {
                Arrival::Whole(path) => return Ok(path),
                Arrival::Nothing if last != Arrival::Nothing => break,
                now if now != last => (last, moved) = (now, Instant::now()),
                Arrival::Nothing if !pressed && button != stale => {
                    if let Some(button) = button {
                        pressed = true;
                        self.activate(&button).await?;
                    }
                }
                _ => {}
            }
        }
        let why = if last == Arrival::Nothing { "no download began" } else { "the download broke off" };
        Err(Problem::new(Code::LoadFailed, why).into())
    }
}
