//! Puts the prompt into the editor and reads it back.

use std::collections::VecDeque;
use std::time::Duration;

use lastword_base::{Code, Problem};

use super::protocol::Action;
use crate::browser::{Entry, Handle};
use crate::page::Composer;
use crate::time::Now;

/// How long an editor gets to show text that was entered.
const ECHO: Duration = Duration::from_millis(700);

/// How often a prompt is entered, over all ways and all the times that the page wipes it.
const MOST_ENTRIES: usize = 6;

#[derive(Default)]
pub(super) struct Entering {
    entries: usize,
    /// The editor that is being tried, its ways of entry, and which of them is next.
    editor: Handle,
    ways: Vec<Entry>,
    way: usize,
    /// When the prompt went into that editor.
    entered: Option<Duration>,
    cleared: Option<Duration>,
    read_back: bool,
    draft_kept: bool,
    /// How the editor changed the text that was last entered.
    refused: Option<String>,
}

fn altered<T>(why: impl Into<String>) -> Result<T, Problem> {
    Err(Problem::new(Code::PromptAltered, why))
}

impl Entering {
    /// The editor that holds the prompt.
    pub fn editor(&self) -> Option<Handle> {
        self.entered.map(|_| self.editor.clone())
    }

    pub fn forget_clearing(&mut self) {
        self.cleared = None;
    }

    /// Returns whether the editor holds the prompt and nothing else. With `hold_back`, an empty one will do.
    pub fn step(
        &mut self,
        composer: &Composer,
        prompt: &str,
        hold_back: bool,
        now: Now,
        actions: &mut VecDeque<Action>,
    ) -> Result<bool, Problem> {
        let typed =
            if composer.features.is_empty() { composer.text.as_str() } else { after_pill(&composer.text, prompt) };
        let (difference, is_empty) = (difference(prompt, typed), composer.text.trim().is_empty());
        if let Some(at) = self.entered.filter(|_| self.editor == composer.editor) {
            let Some(difference) = difference.clone() else {
                self.read_back = true;
                return Ok(true);
            };
            if now.since(at) < ECHO && !self.read_back {
                return Ok(false);
            }
            // An editor that is empty again may have been wiped by the page, which says nothing against the way.
            let wiped = self.read_back || is_empty;
            self.way += usize::from(!self.read_back);
            if wiped && self.way >= composer.entry.len() {
                self.way = 0;
            }
            if self.way >= composer.entry.len() || self.entries >= MOST_ENTRIES {
                return altered(format!("the site's editor changed the prompt: {difference}"));
            }
            self.refused = Some(difference).filter(|_| !wiped);
        }
        if self.entries == 0 && !is_empty && difference.is_some() && !std::mem::replace(&mut self.draft_kept, true) {
            actions.push_back(Action::KeepDraft(composer.text.clone()));
            return Ok(false);
        }
        (self.entered, self.read_back) = (None, false);
        if self.cleared.is_none() {
            actions.push_back(Action::Clear(composer.editor.clone()));
            self.cleared = Some(now.steady);
            // The clearing may take a pill with it, so what this look saw of tools no longer holds.
            if !composer.features.is_empty() {
                return Ok(false);
            }
        }
        if !is_empty {
            let stuck = self.cleared.is_some_and(|at| now.since(at) > ECHO * 4);
            return if stuck { altered("the composer holds a draft that could not be cleared") } else { Ok(false) };
        }
        if !hold_back {
            (self.entries, self.cleared) = (self.entries + 1, None);
            (self.editor, self.ways) = (composer.editor.clone(), composer.entry.clone());
            actions.push_back(self.try_way()?);
        }
        Ok(hold_back)
    }

    pub fn take_entered(&mut self, taken: bool, now: Now) -> Result<Option<Action>, Problem> {
        if taken {
            self.entered = Some(now.steady);
            return Ok(None);
        }
        self.way += 1;
        self.try_way().map(Some)
    }

    fn try_way(&mut self) -> Result<Action, Problem> {
        if let Some(way) = self.ways.get(self.way) {
            return Ok(Action::Enter(self.editor.clone(), *way));
        }
        match self.refused.take() {
            Some(difference) => altered(format!("the site's editor changed the prompt: {difference}")),
            None if self.entries >= MOST_ENTRIES => altered("the site's editor takes text in none of the known ways"),
            // Its script may not have started yet.
            None => {
                self.way = 0;
                Ok(Action::Sleep(ECHO))
            }
        }
    }
}

/// A site may set its pill apart from the text with a space of its own.
fn after_pill<'a>(typed: &'a str, prompt: &str) -> &'a str {
    let pads = |text: &'a str| [Some(text), text.strip_prefix([' ', '\u{a0}']), text.strip_suffix([' ', '\u{a0}'])];
    pads(typed).into_iter().flatten().find(|text| text.chars().count() == prompt.chars().count()).unwrap_or(typed)
}

/// Where the editor's text departs from the prompt. Editors hand back runs of spaces as no-break spaces.
fn difference(prompt: &str, editor: &str) -> Option<String> {
    let mut shown = editor.chars();
    for (at, wanted) in prompt.chars().enumerate() {
        match shown.next() {
            Some(found) if found == wanted || (wanted, found) == (' ', '\u{a0}') => {}
            Some(found) => return Some(format!("character {} is {found:?} in place of {wanted:?}", at + 1)),
            None => return Some(format!("it kept {at} of {} characters", prompt.chars().count())),
        }
    }
    shown.next().map(|extra| format!("it added {extra:?} at the end"))
}
