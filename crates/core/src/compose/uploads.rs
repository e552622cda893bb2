//! Hands the files to the page once, and waits until it has taken them all.

use std::collections::VecDeque;
use std::time::Duration;

use lastword_base::{Code, Problem};

use super::protocol::{Action, Setup};
use crate::attachment::Attachment;
use crate::page::{Chip, ChipState, Composer};
use crate::reading::PageReading;
use crate::time::{Debounce, Now};

/// How long the page must be done with the files, since an upload is several requests.
const BETWEEN_REQUESTS: Duration = Duration::from_millis(400);

/// The slowest link that is waited for, in bytes a second.
const SLOWEST: u64 = 50_000;

#[derive(Default)]
pub(super) struct Uploading {
    handed_at: Option<Duration>,
    handing: bool,
    seen_busy: bool,
    most_chips: usize,
    done: bool,
    calm: Debounce<()>,
}

impl Uploading {
    pub fn is_under_way(&self) -> bool {
        self.handed_at.is_some() && !self.done
    }

    /// Handing files over can be slow, and the page's time begins when that is done.
    pub fn note_handed(&mut self, now: Now) {
        if std::mem::take(&mut self.handing) {
            self.handed_at = Some(now.steady);
        }
    }

    /// Returns whether the composer holds these files, all uploaded, and no other.
    pub fn step(
        &mut self,
        setup: &Setup,
        reading: &PageReading,
        composer: &Composer,
        now: Now,
        actions: &mut VecDeque<Action>,
    ) -> Result<bool, Problem> {
        let (chips, files) = (&composer.attachments, &setup.uploads);
        self.handing = false;
        if chips.len() > self.handed_at.map_or(0, |_| files.len()) {
            let stray = chips.iter().find(|chip| !files.iter().any(|file| names(chip, file))).or(chips.last());
            let name = stray.and_then(|chip| chip.labels.first()).map_or("", String::as_str);
            return Err(Problem::new(
                Code::PromptAltered,
                format!("the composer holds an attachment that was not asked for: {name}"),
            ));
        }
        if files.is_empty() {
            return Ok(true);
        }
        let Some(handed_at) = self.handed_at else {
            // Set before the call: if that fails halfway, handing the files over again could attach them twice.
            (self.handed_at, self.handing) = (Some(now.steady), true);
            actions.push_back(Action::Attach);
            return Ok(false);
        };
        let timing = setup.timing;
        let paired = pair(files, chips);
        let failed = |why: &str, is_culprit: &dyn Fn(Option<&Chip>) -> bool| {
            let culprits: Vec<&str> =
                paired.iter().filter(|(_, chip)| is_culprit(*chip)).map(|(file, _)| file.name.as_str()).collect();
            let all = || files.iter().map(|file| file.name.as_str()).collect();
            let names = if culprits.is_empty() { all() } else { culprits }.join(", ");
            Err(Problem::new(Code::UploadFailed, format!("the upload of {names} failed: {why}")))
        };
        let is = |state| move |chip: Option<&Chip>| chip.is_none_or(|chip| chip.state == state);
        if composer.upload_error.is_some() || chips.iter().any(|chip| chip.state == ChipState::Failed) {
            return failed(
                composer.upload_error.as_deref().unwrap_or("the site marks it as failed"),
                &is(ChipState::Failed),
            );
        }
        let busy = reading.snapshot.uploading || chips.iter().any(|chip| chip.state == ChipState::Uploading);
        let missing = paired.iter().any(|(_, chip)| chip.is_none());
        self.most_chips = self.most_chips.max(chips.len());
        self.seen_busy |= chips.iter().any(|chip| chip.state == ChipState::Uploading);
        if busy || (!reading.snapshot.idle && now.since(handed_at) < timing.ready_ms.get() / 4) {
            self.calm.reset();
            let bytes: u64 = files.iter().map(|file| file.size_bytes).sum();
            let usual = timing.ready_ms.get() + Duration::from_secs(bytes / SLOWEST);
            let late = now.since(handed_at) > setup.upload_timeout.filter(|_| busy).unwrap_or(usual);
            return if late {
                failed("it did not finish in time", &is(ChipState::Uploading))
            } else {
                Ok(self.done && !busy && !missing)
            };
        }
        let calm = self.calm.see((), now);
        if missing {
            let limit = if chips.len() < self.most_chips { BETWEEN_REQUESTS * 3 } else { timing.ready_ms.get() / 4 };
            return if calm > limit {
                failed("the composer does not show it", &|chip| chip.is_none())
            } else {
                Ok(false)
            };
        }
        // A progress mark can appear seconds after the file is set, so "not busy yet" is not done.
        self.done |= calm >= BETWEEN_REQUESTS && (self.seen_busy || now.since(handed_at) >= timing.late_signs_ms.get());
        Ok(self.done)
    }
}

fn names(chip: &Chip, file: &Attachment) -> bool {
    chip.labels.iter().any(|label| file.is_named_by(label))
}

/// Each file with its chip. A picture's chip may have no name, so pictures take the chips that are left over.
fn pair<'a>(files: &'a [Attachment], chips: &'a [Chip]) -> Vec<(&'a Attachment, Option<&'a Chip>)> {
    let mut free: Vec<&Chip> = chips.iter().collect();
    let mut paired: Vec<(&Attachment, Option<&Chip>)> = files.iter().map(|file| (file, None)).collect();
    type Fits<'f> = &'f dyn Fn(&Chip, &Attachment) -> bool;
    let passes: [Fits; 3] = [&|chip, file| chip.labels.contains(&file.name), &names, &|chip, file| {
        file.is_picture() || !files.iter().any(|other| names(chip, other)) && chips.len() == files.len()
    }];
    for fits in passes {
        for (file, chip) in paired.iter_mut().filter(|(_, chip)| chip.is_none()) {
            *chip = free.iter().position(|chip| fits(chip, file)).map(|at| free.remove(at));
        }
    }
    paired
}
