//! Gets one generated image or file into a folder.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use lastword_base::Code;
use lastword_core::generated::Offered;
use lastword_core::page::Artifact;
use lastword_ports::browser::{Handle, Result, fail};

use super::Controls;

/// How long a download that has no name to go by must stay the only one.
const ALONE: Duration = Duration::from_millis(500);

/// What the tab has downloaded into a folder.
#[derive(Default, PartialEq)]
struct Downloads {
    whole: Vec<PathBuf>,
    /// The size so far of each that is under way.
    growing: Vec<u64>,
}

impl Downloads {
    fn in_folder(folder: &Path) -> Self {
        let mut found = Self::default();
        for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
            if is_unfinished(&entry.path()) {
                found.growing.push(entry.metadata().map_or(0, |file| file.len()));
            } else {
                found.whole.push(entry.path());
            }
        }
        found
    }

    fn is_empty(&self) -> bool {
        self.whole.is_empty() && self.growing.is_empty()
    }
}

fn is_unfinished(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.ends_with(".crdownload") || name.starts_with('.')
}

/// A second download of one name is numbered, as in `data-2.csv`.
fn has_namesake(path: &Path, all: &[PathBuf]) -> bool {
    let numbered = format!("{}-2", path.file_stem().unwrap_or_default().to_string_lossy());
    all.iter()
        .any(|other| other.file_stem().is_some_and(|stem| *stem == *numbered) && other.extension() == path.extension())
}

impl Controls<'_> {
    /// A button comes first where there is one, since what the page shows of a picture is only a preview.
    pub async fn fetch(&mut self, artifact: &Artifact, folder: &Path) -> Result<PathBuf> {
        if let Some(control) = &artifact.control {
            self.tab.download_into(Some(folder)).await?;
            let downloaded = self.download(control, &artifact.offered, folder).await;
            return self.tab.download_into(None).await.and(downloaded);
        }
        let path = folder.join("fetched");
        self.tab.fetch(artifact.url.as_deref().unwrap_or_default(), &path).await.map(|()| path)
    }

    async fn download(&mut self, control: &Handle, offered: &Offered, folder: &Path) -> Result<PathBuf> {
        let preview = &self.rules.generated.preview_download;
        self.watch([preview]);
        // A preview that is open already is of another file.
        let mut stale = self.find(Duration::ZERO, preview).await?;
        self.activate(control).await?;
        let (began, mut moved, mut last, mut pressed) = (Instant::now(), Instant::now(), Downloads::default(), false);
        let limit = self.rules.timing.ready_ms.get() / 4;
        while moved.elapsed() < limit {
            let button = self.until(Duration::from_millis(100), |page| page.control(preview), |_| false).await?;
            stale = stale.filter(|_| began.elapsed() < super::REACTION);
            let now = Downloads::in_folder(folder);
            if now.is_empty() && !last.is_empty() {
                break;
            }
            if now != last {
                (last, moved) = (now, Instant::now());
            }
            match (&last.whole[..], last.growing.is_empty()) {
                ([only], true) if offered.is_named_as(only) => return Ok(only.clone()),
                // A file with no name to go by is taken once no second download has followed it.
                ([only], true) if !offered.has_file_name() && moved.elapsed() >= ALONE => return Ok(only.clone()),
                ([_, _, ..], true) if last.whole.iter().any(|path| offered.is_named_as(path)) => break,
                _ => {}
            }
            if let Some(button) = button.filter(|button| last.is_empty() && !pressed && Some(button) != stale.as_ref())
            {
                pressed = true;
                self.activate(&button).await?;
            }
        }
        let named: Vec<_> = last.whole.iter().filter(|path| offered.is_named_as(path)).collect();
        let why = match (&named[..], &last.whole[..]) {
            ([named], _) if !has_namesake(named, &last.whole) => return Ok((*named).clone()),
            // The site has its own name for the file, and nothing else has come in all that time.
            ([], [only]) if last.growing.is_empty() => return Ok(only.clone()),
            _ if last.is_empty() => "no download began",
            (_, [_, _, ..]) => "the page began several downloads, and none is known to be this file",
            _ => "the download broke off",
        };
        fail(Code::LoadFailed, why)
    }
}
