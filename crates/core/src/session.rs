//! The stored record of one conversation and its turns.

mod chat_list;
mod output;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use lastword_base::{Problem, saturating_add};
use serde::{Deserialize, Serialize};

use crate::archive::{Archive, ArchiveMode};
use crate::attachment::Attachment;
use crate::generated::Generated;
use crate::ids::TurnId;
use crate::judge::recovery::Recovery;
use crate::judge::{Proof, Proven};
use crate::model::Selection;
use crate::page::{Answer, Source};
use crate::report::{LeftOut, Model, Phase, Report, Sent, Status};
pub use chat_list::ChatList;
pub use output::{Form, Output, OutputState, PanelPlace};

/// The version of the record that this build writes.
pub const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Session {
    pub version: u32,
    pub id: String,
    pub vendor: String,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    pub start_url: String,
    /// The site does not save this chat, so it lives only in its tab.
    pub temporary: bool,
    /// The chat had turns before this session.
    pub joined: bool,
    /// The chat, once the page has shown its durable address.
    pub conversation: Option<Conversation>,
    /// The chat as its stream or the site's list named it, in case the tab is lost before that.
    pub announced: Option<Conversation>,
    pub tab: Option<String>,
    /// Until the chat has its address, the other chats that the site listed before the first click.
    #[serde(default, skip_serializing_if = "ChatList::is_empty")]
    pub listed: ChatList,
    /// The tab in which that list is being searched.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub search_tab: Option<String>,
    pub turns: Vec<Turn>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Conversation {
    pub id: String,
    pub url: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Turn {
    pub created_at: Timestamp,
    /// When a wait with no timeout of its own ends.
    pub deadline: Timestamp,
    /// The start of the prompt, for listings.
    pub title: String,
    /// Stored before the click. While there is none, nothing has been sent.
    pub intent: Option<Intent>,
    /// The site's id for our message, once the page has shown it.
    pub binding: Option<Binding>,
    outcome: Outcome,
    pub model: Model,
    /// What the picker showed at the send, label by label.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub selection: Option<Selection>,
    pub attachments: Vec<Attachment>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub excluded: Vec<LeftOut>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outputs: Vec<Output>,
    /// Only a Deep Research report completes it.
    pub research: bool,
    /// When Start was pressed on its plan.
    pub plan_started: Option<Timestamp>,
    pub files: Vec<Generated>,
    /// Where its files go, if not into the turn's folder.
    pub output_dir: Option<PathBuf>,
    pub archive_mode: ArchiveMode,
    /// Decided once the answer is saved.
    pub archive: Option<Archive>,
    pub phase: Phase,
    pub warnings: Vec<String>,
    pub stop_pressed: bool,
    /// Its text is to come from the page's Copy button.
    pub copy: bool,
    /// Its ending has been handed to a caller.
    pub collected: bool,
    pub recovery: Recovery,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub imported: Option<Imported>,
}

/// What is known of a turn that agbrowse sent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Imported {
    /// A hash of its record there.
    pub record: String,
    /// agbrowse called it complete, so its text is of this turn and of no earlier one.
    pub finished: bool,
    /// The chat had no other turn.
    pub only_turn: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Intent {
    pub at: Timestamp,
    /// Names the click to the page, which remembers whether it landed.
    pub token: String,
    pub document: String,
    /// Traffic up to this serial in that document belongs to earlier turns.
    pub after_traffic: u64,
    /// The ids of the prompts that were on the page, oldest first.
    pub earlier: Vec<String>,
    /// How many prompts the chat held, on a site that has no ids.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prompts_before: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Binding {
    pub id: Option<String>,
    /// The site can no longer replace the id.
    pub firm: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "state", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Outcome {
    Running,
    Complete { at: Timestamp, proof: Proof, stable_ms: u64, sources: Vec<Source> },
    Failed { at: Timestamp, problem: Problem },
}

impl Session {
    pub fn new(vendor: &str, start_url: String, first: Turn) -> Self {
        Self {
            version: VERSION,
            id: ulid::Ulid::new().to_string(),
            vendor: vendor.to_owned(),
            created_at: first.created_at,
            updated_at: first.created_at,
            start_url,
            temporary: false,
            joined: false,
            conversation: None,
            announced: None,
            tab: None,
            listed: ChatList::default(),
            search_tab: None,
            turns: vec![first],
        }
    }

    pub fn latest(&self) -> TurnId {
        TurnId { session: self.id.clone(), number: self.turns.len() }
    }

    /// The store admits no record without turns, and turns are never removed, so an id always has its turn.
    pub fn turn(&self, id: &TurnId) -> &Turn {
        &self.turns[id.number - 1]
    }

    pub fn turn_mut(&mut self, id: &TurnId) -> &mut Turn {
        &mut self.turns[id.number - 1]
    }

    /// The turns that the site may have, in order.
    pub fn sent_turns(&self) -> impl DoubleEndedIterator<Item = &Turn> {
        self.turns.iter().filter(|turn| turn.intent.is_some() || turn.binding.is_some())
    }

    /// The model and effort that the session began with, and the turn that had them.
    pub fn first_selection(&self) -> Option<(Selection, &Turn)> {
        self.sent_turns().filter(|turn| turn.imported.is_none()).find_map(|turn| {
            // Earlier releases stored only one text for both.
            let observed = || Some(Selection { button: Some(turn.model.observed.clone()?), ..Selection::default() });
            Some((turn.selection.clone().or_else(observed)?, turn))
        })
    }

    /// Where the chat can be reopened.
    pub fn reopen_at(&self) -> Option<&Conversation> {
        self.conversation.as_ref().or(self.announced.as_ref()).filter(|_| !self.temporary)
    }

    /// The turn's result, without its texts.
    pub fn report(&self, id: &TurnId) -> Report {
        let turn = self.turn(id);
        let status = if matches!(turn.outcome, Outcome::Complete { .. }) { Status::Complete } else { Status::Polling };
        let missing = turn.files.iter().zip(1..).filter(|(file, _)| file.saved.is_none()).map(|(file, number)| {
            format!(
                "download-failed: {}: {}; the next poll tries again",
                file.title(number),
                file.failure.as_deref().unwrap_or("not fetched yet")
            )
        });
        let report = Report {
            vendor: Some(self.vendor.clone()),
            session_id: Some(self.id.clone()),
            turn: Some(id.number),
            url: self.reopen_at().map(|chat| chat.url.clone()),
            warnings: turn
                .warnings
                .iter()
                .cloned()
                .chain(missing)
                .chain(turn.outputs.iter().filter_map(Output::warning))
                .collect(),
            excluded: turn.excluded.clone(),
            outputs: turn.outputs.iter().filter_map(Output::written_path).collect(),
            files: turn.files.iter().filter_map(|file| file.saved.clone()).collect(),
            model: Some(turn.model.clone()),
            attachments: turn.attachments.clone(),
            archive: turn.archive.clone(),
            ..Report::new(status, turn.sent())
        };
        match &turn.outcome {
            Outcome::Complete { proof, stable_ms, sources, .. } => {
                let (proof, sources) = (Some(proof.clone()), sources.clone());
                Report { proof, sources, response_stable_ms: Some(*stable_ms), ..report }
            }
            Outcome::Failed { problem, .. } => report.failed(problem.clone()),
            Outcome::Running => {
                let retry_hint = Some("watch-or-poll".to_owned());
                Report { phase: Some(turn.phase), recoverable: Some(true), retry_hint, ..report }
            }
        }
    }
}

impl Turn {
    pub fn new(prompt: &str, allowed: Duration) -> Self {
        let now = Timestamp::now();
        let opening: String = prompt.trim_start().chars().take(80).collect();
        Self {
            created_at: now,
            deadline: saturating_add(now, allowed),
            title: opening.split_whitespace().collect::<Vec<_>>().join(" "),
            intent: None,
            binding: None,
            outcome: Outcome::Running,
            model: Model::default(),
            selection: None,
            attachments: Vec::new(),
            excluded: Vec::new(),
            outputs: Vec::new(),
            research: false,
            plan_started: None,
            files: Vec::new(),
            output_dir: None,
            archive_mode: ArchiveMode::Never,
            archive: None,
            phase: Phase::Queued,
            warnings: Vec::new(),
            stop_pressed: false,
            copy: false,
            collected: false,
            recovery: Recovery::default(),
            imported: None,
        }
    }

    pub fn outcome(&self) -> &Outcome {
        &self.outcome
    }

    pub fn problem(&self) -> Option<&Problem> {
        match &self.outcome {
            Outcome::Failed { problem, .. } => Some(problem),
            _ => None,
        }
    }

    pub fn sent(&self) -> Sent {
        match (&self.binding, &self.intent, &self.outcome) {
            (Some(_), ..) => Sent::Yes,
            (None, None, Outcome::Failed { .. }) => Sent::No,
            // Until its sender has given up, a turn with no intent may be sent at any moment.
            _ => Sent::Unknown,
        }
    }

    /// No look at the page can change this turn any more.
    pub fn is_finished(&self) -> bool {
        match &self.outcome {
            Outcome::Running => false,
            Outcome::Complete { .. } => true,
            Outcome::Failed { problem, .. } => problem.code.is_final() || self.sent() == Sent::No,
        }
    }

    /// It has an answer that nobody has been given.
    pub fn is_uncollected(&self) -> bool {
        matches!(self.outcome, Outcome::Complete { .. }) && !self.collected
    }

    /// There may be an answer still to be had from it.
    pub fn is_owed(&self) -> bool {
        // A turn that had ended before it was imported is history, though a poll can still prove it.
        let history = self.imported.is_some() && self.collected;
        !(self.is_finished() || history) || self.is_uncollected()
    }

    /// Where it came from, if it was imported and has not been found in its chat yet.
    pub fn unfound_import(&self) -> Option<&Imported> {
        self.imported.as_ref().filter(|_| self.binding.as_ref().is_none_or(|binding| binding.id.is_none()))
    }

    /// It is running, or its last look failed before the page could say what became of it.
    pub fn may_hold_an_answer(&self) -> bool {
        !self.is_finished() && self.problem().is_none_or(|problem| !problem.code.is_the_turns_own())
    }

    pub fn lacks_files(&self) -> bool {
        self.files.iter().any(|file| file.saved.is_none())
    }

    pub fn warn(&mut self, warning: &str) {
        if !self.warnings.iter().any(|known| known == warning) {
            self.warnings.push(warning.to_owned());
        }
    }

    pub fn complete(&mut self, proven: &Proven) {
        if self.is_finished() {
            return;
        }
        let Answer { warnings, files, .. } = proven.answer();
        // What becomes of a file that can be fetched is reported afresh each time.
        let lasting = warnings.iter().filter(|warning| files.is_empty() || !warning.starts_with("file-not-included"));
        lasting.for_each(|warning| self.warn(warning));
        self.files =
            files.iter().map(|offered| Generated { offered: offered.clone(), saved: None, failure: None }).collect();
        let unseen = self.attachments.iter().filter(|file| !file.confirmed);
        let unseen: Vec<String> =
            unseen.map(|file| format!("attachment-unconfirmed: the sent turn does not show {}", file.name)).collect();
        unseen.iter().for_each(|warning| self.warn(warning));
        self.collected = false;
        self.forget_waits();
        self.outcome = Outcome::Complete {
            at: Timestamp::now(),
            proof: proven.proof().clone(),
            stable_ms: u64::try_from(proven.stable().as_millis()).unwrap_or(u64::MAX),
            sources: proven.answer().sources.clone(),
        };
    }

    pub fn fail(&mut self, problem: Problem) {
        if !self.is_finished() {
            self.outcome = Outcome::Failed { at: Timestamp::now(), problem: problem.with_reset_time() };
            self.forget_waits();
        }
    }

    /// Why an earlier wait ended with no answer says nothing about a turn that has ended.
    fn forget_waits(&mut self) {
        self.warnings.retain(|warning| !warning.starts_with("recovery-deferred-"));
    }

    /// Fails a turn whose prompt provably never left.
    pub fn fail_unsent(&mut self, problem: Problem) {
        if !self.is_finished() && self.binding.is_none() {
            self.fail(problem);
            self.intent = None;
        }
    }

    /// For a turn whose sender is known to be gone.
    pub fn abandon_if_unclicked(&mut self) {
        if self.intent.is_none() {
            self.fail_unsent(Problem::new(lastword_base::Code::NotSent, "its sender ended before the prompt went"));
        }
    }

    /// Ends a turn that is still in line or being composed, so that it is never sent.
    pub fn withdraw(&mut self) {
        if self.intent.is_none() {
            self.fail_unsent(Problem::new(lastword_base::Code::Stopped, "it was stopped before the prompt went"));
        }
    }

    /// Takes a blocked or unproven turn up again.
    pub fn resume(&mut self) {
        if !self.is_finished() {
            self.outcome = Outcome::Running;
        }
    }
}
