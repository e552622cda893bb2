//! Sets a page up as the request asks, reads it all back, and clicks Send at most once.
//!
//! Every look runs the same checks in the same order, and mends the first that fails.
//! So whatever the page undoes is noticed, and the model is always verified last.

mod entry;
mod model;
mod open;
mod uploads;

use lastword_base::{Code, Lock, Problem};
use lastword_core::attachment::Attachment;
use lastword_core::ids::TurnId;
use lastword_core::model::Selection;
use lastword_core::page::Composer;
use lastword_core::report::Model;
use lastword_core::session::{ChatList, Intent};
use lastword_core::site::{Feature, Location};
use lastword_ports::browser::{self, BrowserError, Click, Pace, Snapshot, Trigger};
use lastword_store::Text;
use tokio::time::Instant;

use crate::call::{Call, Event};
use crate::chat_history::chats_on;
use crate::engine::Engine;
use crate::page::{Debounce, Page, PageReading};
use crate::prepare::Prepared;
use crate::readiness::{Chat, Readiness, ReadinessCheck};
use entry::{Entering, Entry};
use model::Choosing;
use uploads::Uploading;

/// How often the tab or the browser may go away before the click.
const MOST_RESTARTS: usize = 2;

/// How often the page may undo a tool or a choice of model.
const MOST_MENDINGS: usize = 5;

pub(crate) struct Sender<'a> {
    pub engine: &'a Engine,
    pub asked: &'a Prepared,
    pub uploads: &'a [Attachment],
    pub id: &'a TurnId,
    pub call: Call<'a>,
}

/// What the wait loop takes over after a click that may have landed.
#[derive(Default)]
pub(crate) struct Handover {
    /// The page, if the click is known to have landed in it.
    pub page: Option<Page>,
    /// Held until the prompt shows, since the site reads the picker when it sends.
    pub picker: Option<Lock>,
    /// The sender has moved the picker, or tried to.
    pub changed_picker: bool,
}

/// How far the composer has been set up.
#[derive(Default)]
struct Progress {
    entering: Entering,
    uploading: Uploading,
    choosing: Choosing,
    /// The model as verified, and what the picker's button read straight afterwards.
    verified: Option<(Selection, Option<Option<String>>)>,
    /// How often the picker has been read.
    readings: usize,
    mendings: usize,
    dismissals: usize,
    intent: Option<Intent>,
}

impl Sender<'_> {
    /// An error means that nothing was sent.
    pub async fn deliver(&self, changed_picker: &mut bool) -> Result<Handover, Problem> {
        let mut restarts = 0;
        loop {
            let attempt = async {
                let mut progress = Progress { choosing: self.begin_choosing(), ..Progress::default() };
                let (mut page, chat) = self.open().await?;
                progress.choosing.place(&chat);
                let composed = self.compose(&mut page, chat, &mut progress).await;
                *changed_picker |= progress.choosing.change.is_some();
                let handover = Handover { changed_picker: *changed_picker, ..Handover::default() };
                match composed {
                    Ok(true) => Ok(Handover { page: Some(page), picker: progress.choosing.lock, ..handover }),
                    mut other => {
                        if let Err(BrowserError::Failed(problem)) = &mut other {
                            self.engine.add_capture(problem, &mut page, self.id).await;
                            progress.entering.withdraw(&mut page).await;
                        }
                        page.tab.detach().await;
                        other.map(|_| handover)
                    }
                }
            };
            match attempt.await {
                Ok(handover) => return Ok(handover),
                Err(BrowserError::Failed(problem)) => return Err(problem),
                Err(error) if restarts == MOST_RESTARTS => return Err(error.into()),
                Err(_) => restarts += 1,
            }
        }
    }

    /// Returns whether the click is known to have landed.
    async fn compose(&self, page: &mut Page, chat: Chat, progress: &mut Progress) -> browser::Result<bool> {
        let timing = self.asked.site.timing();
        let mut readiness = ReadinessCheck::new(timing, chat, self.call.wait.timeout);
        let (mut pace, mut unsendable, mut stirred) = (Pace::NOW, Debounce::default(), Instant::now());
        let mut document = String::new();
        loop {
            let reading = match page.look(std::mem::replace(&mut pace, Pace::millis(10, 40))).await {
                Err(BrowserError::Interrupted(why)) => {
                    readiness.unreadable(&why)?;
                    continue;
                }
                other => other?,
            };
            if document != reading.snapshot.document {
                document.clone_from(&reading.snapshot.document);
                (progress.uploading, progress.verified) = Default::default();
            }
            if stirred.elapsed() > timing.ready_ms.get() * 4 {
                return Err(Problem::new(Code::NoComposer, "the page never came to rest").into());
            }
            if let Some(close) = reading.view.dismiss.as_ref().filter(|_| progress.dismissals < MOST_MENDINGS) {
                progress.dismissals += 1;
                match page.tab.click(close).await {
                    Ok(_) | Err(BrowserError::Interrupted(_)) => pace = Pace::millis(300, 300),
                    Err(error) => return Err(error),
                }
                continue;
            }
            let Readiness::Open { composer, at_rest } = readiness.check(&reading)? else {
                pace = Pace::BRISK;
                continue;
            };
            match self.set_up(page, &reading, composer, at_rest, progress).await {
                Ok(true) => {}
                Ok(false) | Err(BrowserError::Interrupted(_)) => {
                    if progress.uploading.is_under_way() || progress.choosing.lock.is_some() {
                        (pace, stirred) = (Pace::BRISK, Instant::now());
                        readiness.allow_more_time();
                    }
                    unsendable.reset();
                    continue;
                }
                Err(error) => return Err(error),
            }
            if unsendable.see(()) > timing.ready_ms.get() / if self.uploads.is_empty() { 2 } else { 1 } {
                let why = match composer.send {
                    None => "the Send button never became usable",
                    Some(_) if at_rest => "the Send button stayed covered",
                    Some(_) => "the page never came to rest",
                };
                return Err(Problem::new(Code::NoComposer, why).into());
            }
            let Some(send) = composer.send.as_ref().filter(|_| at_rest) else { continue };
            if progress.intent.is_none() && !self.gap_has_passed()? {
                (pace, stirred) = (Pace::BRISK, Instant::now());
                readiness.allow_more_time();
                unsendable.reset();
                continue;
            }
            let token = self.store_intent(page, &reading, progress).await?;
            match page.tab.trigger_once(&send.carrying(&self.asked.prompt), &token).await {
                Ok(Click::Landed) => return Ok(true),
                Ok(Click::Missed) => {}
                // Only the page can say what became of the click, and the wait loop asks it.
                Err(_) => return Ok(false),
            }
        }
    }

    /// Takes one step towards a composer that holds what was asked and nothing else. Returns whether it does.
    async fn set_up(
        &self,
        page: &mut Page,
        reading: &PageReading,
        composer: &Composer,
        at_rest: bool,
        progress: &mut Progress,
    ) -> browser::Result<bool> {
        let Prepared { site, features, prompt, model_choice, .. } = self.asked;
        let missing = features.iter().find(|feature| !composer.features.contains(feature) && site.is_switch(**feature));
        let plain = features.is_empty() && self.uploads.is_empty();
        // A page that is still starting drops files and tools without a trace.
        if !plain && !at_rest {
            return Ok(false);
        }
        let verified = progress.verified.take();
        // It comes first, because switching it on can begin the chat afresh.
        if let Some(&feature) = missing.filter(|feature| **feature == Feature::Temporary) {
            return self.turn_on(page, feature, progress).await;
        }
        if !progress.uploading.step(page, &**site, reading, composer, self.uploads, self.asked.upload_timeout).await? {
            return Ok(false);
        }
        let untyped = matches!(composer.send, Some(Trigger::Message(_)));
        match progress.entering.step(page, composer, prompt, missing.is_some() || untyped).await? {
            Entry::Working => return Ok(false),
            Entry::FoundDraft => return self.keep_draft(&composer.text).map(|()| false).map_err(Into::into),
            Entry::Empty | Entry::Holds => {}
        }
        // Clearing the editor removes a tool's pill, so the tool comes after that and before the text.
        if let Some(&feature) = missing {
            return self.turn_on(page, feature, progress).await;
        }
        // A tool can stay on from the turn before, and research is scarce.
        let is_extra = |feature: &&Feature| **feature != Feature::Temporary && !features.contains(feature);
        if let Some(&extra) = composer.features.iter().find(is_extra) {
            self.count_mending(progress, &format!("the removal of {extra}"))?;
            return site.turn_off(&mut *page.tab, extra).await.map(|()| false);
        }
        if !self.minds_the_model(composer) {
            return Ok(true);
        }
        let button = Some(composer.model.clone());
        if let Some((model, _)) = verified.filter(|(_, read)| read.is_none() || *read == button) {
            progress.verified = Some((model, button));
            return Ok(true);
        }
        if at_rest {
            // Each new entry of the prompt calls for another reading, and the page has undone no choice by that.
            progress.readings += 1;
            if !model_choice.is_empty() || progress.readings > MOST_MENDINGS {
                self.count_mending(progress, "the choice of model")?;
            }
            progress.verified = Some((self.see_to_model(page, composer, &mut progress.choosing).await?, None));
        }
        Ok(false)
    }

    async fn turn_on(&self, page: &mut Page, feature: Feature, progress: &mut Progress) -> browser::Result<bool> {
        self.count_mending(progress, &feature.to_string())?;
        self.asked.site.turn_on(&mut *page.tab, feature).await.map(|()| false)
    }

    fn count_mending(&self, progress: &mut Progress, what: &str) -> Result<(), Problem> {
        progress.mendings += 1;
        if progress.mendings > MOST_MENDINGS {
            return Err(Problem::new(Code::ModeUnavailable, format!("the page keeps undoing {what}")));
        }
        Ok(())
    }

    /// A draft that lastword did not write is the user's.
    fn keep_draft(&self, draft: &str) -> Result<(), Problem> {
        let store = &self.engine.store;
        store.save_text(self.id, Text::Draft, draft)?;
        let path = store.text_path(self.id, Text::Draft);
        let warning = format!("draft-replaced: the composer's draft is saved as {}", path.display());
        store.update(self.id, |session| session.turn_mut(self.id).warn(&warning)).map(drop)
    }

    fn gap_has_passed(&self) -> Result<bool, Problem> {
        let vendor = self.asked.site.vendor();
        let pacing = self.engine.pacing(vendor);
        self.engine.store.update_queue(vendor, |line| line.click(pacing, jiff::Timestamp::now()).is_ok())
    }

    async fn store_intent(
        &self,
        page: &mut Page,
        reading: &PageReading,
        progress: &mut Progress,
    ) -> Result<String, Problem> {
        let intent = Intent {
            at: jiff::Timestamp::now(),
            token: ulid::Ulid::new().to_string(),
            document: reading.snapshot.document.clone(),
            after_traffic: page.last_serial(),
            earlier: reading.view.exchanges.iter().filter_map(|exchange| exchange.id.clone()).collect(),
            prompts_before: reading.view.exchanges.last().and_then(|last| Some(last.place? + 1)),
        };
        if let Some(same) =
            progress.intent.as_ref().filter(|s| s.document == intent.document && s.earlier == intent.earlier)
        {
            return Ok(same.token.clone());
        }
        let on_button = reading.view.composer.as_ref().and_then(|composer| composer.model.clone());
        let selection = progress.verified.as_ref().map(|(selection, _)| selection.clone());
        let selection = selection.filter(|selection| selection.describe().is_some());
        let observed = selection.as_ref().and_then(Selection::describe).or(on_button);
        let model = Model { requested: self.asked.requested.clone(), observed };
        let begins = reading.location == Location::Site && !self.asked.features.contains(&Feature::Temporary);
        // Without the list, a chat that loses its page can be found again only by its prompt's id. A list that is
        // only partly there is worse, since old chats would later pass for new ones.
        let Snapshot { loaded, idle, faulted, heard_all, .. } = reading.snapshot;
        let listed = if begins && loaded && idle && heard_all && !faulted {
            chats_on(page).await.unwrap_or_default()
        } else {
            Vec::new()
        };
        self.engine.store.try_update(self.id, |session| {
            if intent.earlier.is_empty() && !session.temporary {
                session.listed = ChatList::of(listed.iter().map(|chat| chat.id.as_str()));
            }
            let turn = session.turn_mut(self.id);
            // Another process has stopped it, and has told its caller that nothing was sent.
            if let Some(problem) = turn.problem().filter(|_| turn.is_finished()) {
                return Err(problem.clone());
            }
            (turn.intent, turn.model, turn.selection) = (Some(intent.clone()), model.clone(), selection);
            Ok(())
        })?;
        (self.call.events)(Event::Model(model));
        Ok(progress.intent.insert(intent).token.clone())
    }
}
