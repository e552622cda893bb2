//! Puts the prompt into the editor and reads it back.

use std::time::Duration;

use lastword_base::{Code, Problem};
use lastword_core::page::Composer;
use lastword_ports::browser::{self, Handle};
use tokio::time::Instant;

use crate::page::Page;

/// How long an editor gets to show text that was entered.
const ECHO: Duration = Duration::from_millis(700);

/// How often a prompt is entered, over all ways and all the times that the page wipes it.
const MOST_ENTRIES: usize = 6;

pub(super) enum Entry {
    /// The editor holds the prompt and nothing else.
    Holds,
    /// It has been cleared, and is being kept empty.
    Empty,
    /// It holds someone else's text, which the next step clears.
    FoundDraft,
    Working,
}

#[derive(Default)]
pub(super) struct Entering {
    entries: usize,
    /// Which of the editor's ways of entry is being tried.
    way: usize,
    /// The editor that the prompt went into, and when.
    entered: Option<(Handle, Instant)>,
    cleared: Option<Instant>,
    read_back: bool,
    draft_reported: bool,
    /// How the editor changed the text that was last entered.
    refused: Option<String>,
}

fn altered<T>(why: impl Into<String>) -> browser::Result<T> {
    Err(Problem::new(Code::PromptAltered, why).into())
}

impl Entering {
    /// With `hold_back`, an editor that does not have the prompt yet is cleared and left empty.
    pub async fn step(
        &mut self,
        page: &mut Page,
        composer: &Composer,
        prompt: &str,
        hold_back: bool,
    ) -> browser::Result<Entry> {
        let typed =
            if composer.features.is_empty() { composer.text.as_str() } else { after_pill(&composer.text, prompt) };
        let (difference, is_empty) = (difference(prompt, typed), composer.text.trim().is_empty());
        if let Some((_, at)) = self.entered.as_ref().filter(|(editor, _)| *editor == composer.editor) {
            let Some(difference) = difference.clone() else {
                self.read_back = true;
                return Ok(Entry::Holds);
            };
            if at.elapsed() < ECHO && !self.read_back {
                return Ok(Entry::Working);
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
        if self.entries == 0 && !is_empty && difference.is_some() && !std::mem::replace(&mut self.draft_reported, true)
        {
            return Ok(Entry::FoundDraft);
        }
        (self.entered, self.read_back) = (None, false);
        if self.cleared.is_none() {
            page.tab.clear(&composer.editor).await?;
            self.cleared = Some(Instant::now());
            // The clearing may have taken a pill with it, so what this look saw of tools no longer holds.
            if !composer.features.is_empty() {
                return Ok(Entry::Working);
            }
        }
        if !is_empty {
            let stuck = self.cleared.is_some_and(|at| at.elapsed() > ECHO * 4);
            return if stuck {
                altered("the composer holds a draft that could not be cleared")
            } else {
                Ok(Entry::Working)
            };
        }
        if hold_back {
            return Ok(Entry::Empty);
        }
        self.enter(page, composer, prompt).await.map(|()| Entry::Working)
    }

    async fn enter(&mut self, page: &mut Page, composer: &Composer, prompt: &str) -> browser::Result<()> {
        (self.entries, self.cleared) = (self.entries + 1, None);
        while let Some(way) = composer.entry.get(self.way) {
            if page.tab.enter(&composer.editor, prompt, *way).await? {
                self.entered = Some((composer.editor.clone(), Instant::now()));
                return Ok(());
            }
            self.way += 1;
        }
        match self.refused.take() {
            Some(difference) => altered(format!("the site's editor changed the prompt: {difference}")),
            None if self.entries >= MOST_ENTRIES => altered("the site's editor takes text in none of the known ways"),
            // Its script may not have started yet.
            None => {
                self.way = 0;
                tokio::time::sleep(ECHO).await;
                Ok(())
            }
        }
    }

    /// The sites keep drafts, so a prompt that was not sent would come back in the next chat.
    pub async fn withdraw(&self, page: &mut Page) {
        if let Some((editor, _)) = &self.entered {
            let _ = page.tab.clear(editor).await;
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
