//! Puts a prompt into the composer, reads it back, and clicks Send at most once.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::gate::{Chat, Gate, Passage};
use super::page::{Lasting, Page, Sight};
use super::{Call, Engine};
use crate::browser::{self, BrowserError, Click, Handle, Pace};
use crate::page::Composer;
use crate::provider::{Location, Provider};
use crate::session::{Intent, Session, TurnId};
use crate::store::Text;
use crate::{Code, Problem};

/// How long an editor gets to show text that was entered, or to become empty.
const ECHO: Duration = Duration::from_millis(700);

/// How often a prompt is entered, over all ways and all the times that the page wipes it.
const MOST_ENTRIES: usize = 6;

/// How often the tab or the browser may go away before the click.
const MOST_RESTARTS: usize = 2;

pub(super) struct Sender<'a> {
    pub engine: &'a Engine,
    pub provider: Arc<dyn Provider>,
    pub id: &'a TurnId,
    pub prompt: &'a str,
    pub call: Call<'a>,
}

/// How far entering the prompt has got.
#[derive(Default)]
struct Entering {
    entries: usize,
    /// Which of the editor's ways of entry is being tried.
    way: usize,
    /// The editor that the prompt went into, and when.
    entered: Option<(Handle, Instant)>,
    cleared: Option<Instant>,
    read_back: bool,
    /// How the editor changed the text that was last entered.
    refused: Option<String>,
}

impl Sender<'_> {
    /// An error means that nothing was sent. `Ok` means that the click may have landed, and comes with the
    /// page if it is still in hand.
    pub async fn deliver(&self) -> Result<Option<Page>, Problem> {
        let mut restarts = 0;
        loop {
            let attempt = async {
                let (mut page, chat) = self.open().await?;
                match self.compose(&mut page, chat).await {
                    Ok(true) => Ok(Some(page)),
                    other => {
                        page.tab.detach().await;
                        other.map(|_| None)
                    }
                }
            };
            match attempt.await {
                Ok(page) => return Ok(page),
                Err(BrowserError::Failed(problem)) => return Err(problem),
                Err(error) if restarts == MOST_RESTARTS => return Err(error.into()),
                Err(_) => restarts += 1,
            }
        }
    }

    /// The session's own tab if it still shows the chat, and otherwise a new one.
    async fn open(&self) -> browser::Result<(Page, Chat)> {
        let (store, browser) = (&self.engine.store, &self.engine.browser);
        let session = store.load_turn(self.id)?;
        let has_history = session.turns.iter().any(|turn| turn.binding.is_some());
        let mut chat = Chat { id: session.reopen_at().map(|chat| chat.id.clone()), has_history };
        if let Some(tab) = &session.tab {
            match browser.attach(tab, self.provider.taps()).await {
                Ok(tab) => {
                    let mut page = Page::new(tab, self.provider.clone());
                    if self.can_go_on_in(&mut page, &session, &mut chat).await? {
                        return Ok((page, chat));
                    }
                    page.tab.detach().await;
                }
                Err(BrowserError::TabGone) => {}
                Err(error) => return Err(error),
            }
        }
        if has_history && chat.id.is_none() {
            let message = "the chat has no address to reopen and its tab is gone, so it cannot be continued";
            return Err(Problem::new(Code::TabLost, message).into());
        }
        let mut page = Page::new(browser.open(self.provider.taps()).await?, self.provider.clone());
        page.tab.go(session.reopen_at().map_or(&session.start_url, |chat| &chat.url)).await?;
        store.update(self.id, |session| session.tab = Some(page.tab.id().to_owned()))?;
        Ok((page, chat))
    }

    async fn can_go_on_in(&self, page: &mut Page, session: &Session, chat: &mut Chat) -> browser::Result<bool> {
        let earlier = session.turns.iter().rev().find_map(|turn| turn.binding.as_ref()?.id.clone());
        page.focus(earlier.iter().cloned().collect());
        let sight = page.look(Pace::NOW).await?;
        page.focus(Vec::new());
        let shows_earlier = earlier.is_some() && sight.view.exchanges.iter().any(|exchange| exchange.id == earlier);
        Ok(match (sight.location, &chat.id) {
            (Location::Conversation { id, .. }, Some(ours)) => id == *ours,
            // The address arrived after the last turn was collected.
            (Location::Conversation { id, .. }, None) if shows_earlier => {
                chat.id = Some(id);
                true
            }
            (Location::Site, None) => shows_earlier || !chat.has_history,
            _ => false,
        })
    }

    /// Returns whether the tab is still in hand after the click.
    async fn compose(&self, page: &mut Page, chat: Chat) -> browser::Result<bool> {
        let timing = self.provider.timing();
        let mut gate = Gate::new(timing, chat, self.call.wait.timeout);
        let (mut entering, mut unsendable, mut intent) = (Entering::default(), Lasting::default(), None);
        let (mut pace, began) = (Pace::NOW, Instant::now());
        loop {
            let sight = match page.look(std::mem::replace(&mut pace, Pace::millis(10, 40))).await {
                Err(BrowserError::Interrupted(why)) => {
                    gate.unreadable(&why)?;
                    continue;
                }
                other => other?,
            };
            if began.elapsed() > timing.ready_ms.get() * 4 {
                return Err(Problem::new(Code::NoComposer, "the page never came to rest").into());
            }
            let Passage::Open { composer, at_rest } = gate.check(&sight)? else {
                pace = Pace::BRISK;
                continue;
            };
            match self.enter(page, composer, &mut entering).await {
                Ok(true) => {}
                Ok(false) | Err(BrowserError::Interrupted(_)) => continue,
                Err(error) => return Err(error),
            }
            if unsendable.see(entering.entries) > timing.ready_ms.get() / 2 {
                let why = if composer.send.is_some() { "stayed covered" } else { "never became usable" };
                return Err(Problem::new(Code::NoComposer, format!("the Send button {why}")).into());
            }
            let Some(send) = composer.send.as_ref().filter(|_| at_rest) else { continue };
            let token = self.store_intent(page, &sight, &mut intent)?;
            match page.tab.click_once(send, &token).await {
                Ok(Click::Landed) => return Ok(true),
                Ok(Click::Missed) => {}
                // Only the page can say what became of the click, and the wait loop asks it.
                Err(_) => return Ok(false),
            }
        }
    }

    /// Takes one step towards a composer that holds the prompt and nothing else. Returns whether it does.
    async fn enter(&self, page: &mut Page, composer: &Composer, state: &mut Entering) -> browser::Result<bool> {
        let altered = |why: String| Err(Problem::new(Code::PromptAltered, why).into());
        if let Some(name) = composer.attachments.first() {
            return altered(format!("the composer holds an attachment that was not asked for: {name}"));
        }
        if let Some((_, at)) = state.entered.as_ref().filter(|(editor, _)| *editor == composer.editor) {
            let Some(difference) = difference(self.prompt, &composer.text) else {
                state.read_back = true;
                return Ok(true);
            };
            if at.elapsed() < ECHO && !state.read_back {
                return Ok(false);
            }
            // An editor that is empty again may have been wiped by the page, which says nothing against the way.
            let wiped = state.read_back || composer.text.trim().is_empty();
            state.way += usize::from(!state.read_back);
            if wiped && state.way >= composer.entry.len() {
                state.way = 0;
            }
            if state.way >= composer.entry.len() || state.entries >= MOST_ENTRIES {
                let _ = page.tab.clear(&composer.editor).await;
                return altered(format!("the site's editor changed the prompt: {difference}"));
            }
            state.refused = Some(difference).filter(|_| !wiped);
        }
        (state.entered, state.read_back) = (None, false);
        if state.cleared.is_none() {
            if state.entries == 0
                && !composer.text.trim().is_empty()
                && difference(self.prompt, &composer.text).is_some()
            {
                self.keep_draft(&composer.text)?;
            }
            page.tab.clear(&composer.editor).await?;
            state.cleared = Some(Instant::now());
        }
        if !composer.text.trim().is_empty() {
            if state.cleared.is_some_and(|at| at.elapsed() > ECHO * 4) {
                return altered("the composer holds a draft that could not be cleared".into());
            }
            return Ok(false);
        }
        (state.entries, state.cleared) = (state.entries + 1, None);
        while let Some(way) = composer.entry.get(state.way) {
            if page.tab.enter(&composer.editor, self.prompt, *way).await? {
                state.entered = Some((composer.editor.clone(), Instant::now()));
                return Ok(false);
            }
            state.way += 1;
        }
        match state.refused.take() {
            Some(difference) => altered(format!("the site's editor changed the prompt: {difference}")),
            None if state.entries >= MOST_ENTRIES => {
                altered("the site's editor takes text in none of the known ways".into())
            }
            // Its script may not have started yet.
            None => {
                state.way = 0;
                tokio::time::sleep(ECHO).await;
                Ok(false)
            }
        }
    }

    /// A draft that lastword did not write is the user's.
    fn keep_draft(&self, draft: &str) -> Result<(), Problem> {
        let store = &self.engine.store;
        store.save_text(self.id, Text::Draft, draft)?;
        let path = store.text_path(self.id, Text::Draft);
        let warning = format!("draft-replaced: the composer's draft is saved as {}", path.display());
        store.update(self.id, |session| session.turn_mut(self.id).warn(&warning)).map(drop)
    }

    fn store_intent(&self, page: &Page, sight: &Sight, stored: &mut Option<Intent>) -> Result<String, Problem> {
        let intent = Intent {
            at: jiff::Timestamp::now(),
            token: ulid::Ulid::new().to_string(),
            document: sight.snapshot.document.clone(),
            after_traffic: page.last_serial(),
            earlier: sight.view.exchanges.iter().filter_map(|exchange| exchange.id.clone()).collect(),
        };
        if let Some(same) = stored.as_ref().filter(|s| s.document == intent.document && s.earlier == intent.earlier) {
            return Ok(same.token.clone());
        }
        self.engine.store.update(self.id, |session| session.turn_mut(self.id).intent = Some(intent.clone()))?;
        Ok(stored.insert(intent).token.clone())
    }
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
