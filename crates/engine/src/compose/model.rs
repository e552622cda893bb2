//! Brings the picker to the model that the turn is to have.
//!
//! That is the request's choice, applied to the usual model: the one that its session or batch began with, or else
//! the account's own choice.

use lastword_base::{Access, Code, Lock, Problem};
use lastword_core::model::Selection;
use lastword_core::readiness::Chat;
use lastword_ports::browser::{self, BrowserError};

use super::SendLoop;
use crate::page::Page;
use crate::picker::WAIT_TO_SEND;
use crate::request::UsualModel;

/// One page's turn at the picker.
#[derive(Default)]
pub(super) struct Choosing {
    /// The id of the picker's latest change before the page began to load.
    loaded_after: Option<String>,
    /// A chat with turns, or a project, can have a model of its own.
    may_have_own_model: bool,
    has_history: bool,
    /// Another try at the menu would only cost time.
    is_unreadable: bool,
    pub lock: Option<Lock>,
    /// Set once a change is stored, with whether an earlier one was still in force.
    pub change: Option<bool>,
}

impl Choosing {
    pub fn place(&mut self, chat: &Chat) {
        self.has_history = chat.has_history;
        self.may_have_own_model = chat.has_history || chat.home.as_ref().is_some_and(|home| !home.is_empty());
    }
}

impl SendLoop<'_> {
    /// Call this before the page begins to load.
    pub(super) fn begin_choosing(&self) -> Choosing {
        let loaded_after = self.engine.store.picker_change(&self.asked.site.info().vendor).map(|change| change.id);
        Choosing { loaded_after, ..Choosing::default() }
    }

    /// Returns what the picker then shows. Its lock stays in `choosing`, so that no other command can move it.
    pub(super) async fn select_model(
        &self,
        page: &mut Page,
        button: Option<String>,
        choosing: &mut Choosing,
    ) -> browser::Result<Selection> {
        let (vendor, model_choice) = (&self.asked.site.info().vendor, &self.asked.model_choice);
        if model_choice.is_empty() && choosing.change.is_none() {
            choosing.lock = None;
            choosing.lock = Some(self.engine.picker_lock(vendor, Access::Shared, WAIT_TO_SEND).await?);
            let shown = self.read_picker(page, button.clone(), choosing).await?;
            if self.usual_model(&shown, choosing).holds_in(&shown) {
                return Ok(shown);
            }
        }
        if choosing.change.is_none() {
            choosing.lock = None;
            choosing.lock = Some(self.engine.picker_lock(vendor, Access::Alone, WAIT_TO_SEND).await?);
        }
        let shown = self.read_picker(page, button.clone(), choosing).await?;
        let usual = self.usual_model(&shown, choosing);
        let own = match self.engine.store.picker_change(vendor).filter(|_| choosing.change.is_some()) {
            Some(ours) => ours.before,
            None => self.accounts_choice(&shown, choosing).await,
        };
        let in_force = self.engine.begin_picker_change(vendor, &own)?;
        let in_force = *choosing.change.get_or_insert(in_force);
        let chosen = self.move_picker(page, &shown, &usual).await?;
        // A page that has not moved can be behind the account, unless nothing had changed that.
        self.engine.end_picker_change(vendor, &chosen, !in_force || !shown.holds_in(&chosen))?;
        Ok(chosen)
    }

    async fn move_picker(&self, page: &mut Page, shown: &Selection, usual: &Selection) -> browser::Result<Selection> {
        let (site, model_choice) = (&self.asked.site, &self.asked.model_choice);
        let mut selection = shown.clone();
        if !usual.holds_in(shown) {
            // What the choice replaces need not be on offer.
            let mut wanted = usual.clone();
            wanted.labels.effort.take_if(|_| model_choice.effort.is_some());
            let is_replaced =
                model_choice.model.is_some() || (model_choice.effort.is_some() && wanted.labels.is_empty());
            match site.reselect(&mut *page.tab, &wanted).await {
                Ok(reselected) => selection = reselected,
                Err(BrowserError::Failed(_)) if is_replaced => {}
                Err(BrowserError::Failed(problem)) => return Err(self.not_kept(usual, problem).into()),
                Err(error) => return Err(error),
            }
        }
        if model_choice.is_empty() { Ok(selection) } else { site.choose(&mut *page.tab, model_choice).await }
    }

    fn not_kept(&self, usual: &Selection, problem: Problem) -> Problem {
        if !matches!(problem.code, Code::ModelMismatch | Code::Quota) {
            return problem;
        }
        let model = usual.describe().unwrap_or_default();
        let problem = Problem { message: format!("the model is to stay {model}, but {problem}"), ..problem };
        match self.asked.earlier.as_ref().and_then(|session| session.reopen_at()) {
            Some(chat) if problem.code == Code::ModelMismatch => problem.advising(format!(
                "name another model, or take whichever the page gives with `lastword ask --url {}`",
                chat.url
            )),
            _ => problem,
        }
    }

    /// A menu that cannot be read leaves what the button reads.
    async fn read_picker(
        &self,
        page: &mut Page,
        button: Option<String>,
        choosing: &mut Choosing,
    ) -> browser::Result<Selection> {
        let mut read = Selection::default();
        if !choosing.is_unreadable {
            match self.asked.site.selection(&mut *page.tab).await {
                Err(BrowserError::Failed(_)) if button.is_some() || self.asked.model_choice.is_empty() => {
                    choosing.is_unreadable = true;
                }
                selection => read = selection?,
            }
        }
        Ok(Selection { button: read.button.or(button), ..read })
    }

    fn usual_model(&self, shown: &Selection, choosing: &Choosing) -> Selection {
        let found = || {
            let change = self.engine.store.picker_change(&self.asked.site.info().vendor);
            // A chat that has been going on keeps its model, unless that is only what lastword has left.
            let is_own = choosing.has_history
                && change.as_ref().is_none_or(|it| it.after.as_ref().is_some_and(|after| !after.holds_in(shown)));
            let selection = if is_own { shown.clone() } else { self.own_choice(shown, choosing) };
            UsualModel { selection, model_choice: self.engine.default_choice(&self.asked.site.info().vendor) }
        };
        self.asked.usual_model.get_or_init(found).selection.clone()
    }

    /// The account's own choice, as far as this page can tell.
    fn own_choice(&self, shown: &Selection, choosing: &Choosing) -> Selection {
        match self.engine.store.picker_change(&self.asked.site.info().vendor) {
            Some(change) if change.before.labels.is_empty() => shown.clone(),
            // The page may have loaded at any point of that change.
            Some(change) if choosing.loaded_after.as_ref() != Some(&change.id) => change.before,
            Some(change) => change.own_choice(shown).clone(),
            None => shown.clone(),
        }
    }

    /// The same, from a new chat if this page can have a model of its own.
    async fn accounts_choice(&self, shown: &Selection, choosing: &Choosing) -> Selection {
        if choosing.may_have_own_model
            && !shown.labels.is_empty()
            && let Ok(there) = self.engine.new_chats_selection(&self.asked.site).await
        {
            let change = self.engine.store.picker_change(&self.asked.site.info().vendor);
            return change.as_ref().map_or(&there, |change| change.own_choice(&there)).clone();
        }
        self.own_choice(shown, choosing)
    }
}
