//! The browser, the store and the clock, as they answer the two state machines' actions.

use std::time::Duration;

use jiff::Timestamp;
use lastword_base::{Code, Problem};
use lastword_core::browser::{BrowserError, Click, Pace};
use lastword_core::ids::TurnId;
use lastword_core::readiness;
use lastword_core::session::{Change, ChatList, Session};
use lastword_core::site::{Stream, Unfinished};
use lastword_core::time::Now;
use lastword_core::{compose, wait};

use super::plan::{Chat, ClickFate, Fault};
use super::site::{Address, PROMPT, PROMPT_ID, Page, Site, our_chat};

/// A fault that lastword once had, put back at the edge of the state machines.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OldFault {
    /// A browser that does not answer is taken to have no such tab.
    TimeoutMeansGone,
    /// A cut stream is stored only just before lastword's own reload.
    CutIsForgotten,
}

pub struct World {
    pub site: Site,
    pub record: Session,
    pub id: TurnId,
    pub old_fault: Option<OldFault>,
    /// The page in the session's tab.
    pub page: Option<Page>,
    /// A fault has taken away a page, or taken it elsewhere.
    pub page_taken: bool,
    pub now: u64,
    /// How much of the time so far lies before this command, or was slept through.
    pub not_counted: u64,
    pub actions: u32,
    pub hazards: Hazards,
}

#[derive(Default)]
pub struct Hazards {
    documents: u32,
    /// The document of the last look. The driver acts in no other.
    seen: u32,
    stalled_until: u64,
    failed_read: bool,
    failed_write: bool,
    /// The running wait has been shown a cut, and has not finished that round.
    pub cut_shown: bool,
    unstored_recovery: Option<Change>,
}

impl World {
    pub fn time(&self) -> Now {
        Now {
            steady: Duration::from_millis(self.now - self.not_counted),
            wall: Timestamp::from_millisecond(self.now as i64).unwrap(),
        }
    }

    fn load(&mut self, address: Address, stayed: bool) {
        self.hazards.documents += 1;
        let (draft, sent_here, landed, refused) = Default::default();
        self.page = Some(Page {
            document: self.hazards.documents,
            address,
            opened_at: self.now,
            draft,
            sent_here,
            stayed,
            landed,
            refused,
        });
    }

    /// Brings about the faults that follow an action, and says whether the process lives on.
    pub fn after_action(&mut self) -> bool {
        let due: Vec<Fault> =
            self.site.plan.faults.iter().filter(|(at, _)| *at == self.actions).map(|(_, fault)| *fault).collect();
        (self.actions, self.now) = (self.actions + 1, self.now + 3);
        for fault in &due {
            let address = self.page.as_ref().map(|page| self.site.address(page, self.now));
            self.page_taken |= address.is_some() && matches!(fault, Fault::CloseTab | Fault::Reload | Fault::OpenTwin);
            match (*fault, address, &mut self.page) {
                (Fault::CloseTab, ..) => self.page = None,
                (Fault::Reload, Some(address), Some(page)) => {
                    let stayed = page.address != Address::Twin;
                    self.load(address, stayed);
                }
                (Fault::OpenTwin, _, Some(page)) => (page.address, page.stayed) = (Address::Twin, false),
                (Fault::AskAnother, Some(Address::Ours), _)
                    if self.site.is_over(self.now) && self.site.truth().is_some() =>
                {
                    self.site.other_prompt.get_or_insert(self.now);
                }
                (Fault::Stall(time), ..) => self.hazards.stalled_until = self.now + time,
                (Fault::Sleep(time), ..) => (self.now, self.not_counted) = (self.now + time, self.not_counted + time),
                (Fault::FailedRead, ..) => self.hazards.failed_read = true,
                (Fault::FailedWrite, ..) => self.hazards.failed_write = true,
                _ => {}
            }
        }
        !due.contains(&Fault::Crash)
    }

    /// No fault but a crash is at work or still to come.
    pub fn is_calm(&self) -> bool {
        let (plan, hazards) = (&self.site.plan, &self.hazards);
        let is_to_come = plan.faults.iter().any(|(at, fault)| *at >= self.actions && *fault != Fault::Crash);
        let may_misclick = !plan.clicks.is_empty() && self.site.sends.is_empty() && !self.page_taken;
        !(is_to_come || may_misclick || hazards.failed_write || self.now < hazards.stalled_until)
    }

    pub fn begin_command(&mut self) {
        self.now += 50;
        (self.not_counted, self.hazards.cut_shown, self.hazards.unstored_recovery) = (self.now, false, None);
    }

    pub fn check_disk(&mut self) -> Result<(), Problem> {
        if std::mem::take(&mut self.hazards.failed_write) {
            self.hazards.cut_shown = false;
            return Err(Problem::new(Code::StoreIo, "the disk is full"));
        }
        Ok(())
    }

    pub fn store(&mut self, mut change: Change) -> Result<(), Problem> {
        self.check_disk()?;
        match &mut change {
            _ if self.old_fault != Some(OldFault::CutIsForgotten) => {}
            Change::Recovery(_) => {
                self.hazards.unstored_recovery = Some(change);
                return Ok(());
            }
            Change::Unanswered { recovery, .. } => {
                recovery.cut_at.clone_from(&self.record.turn(&self.id).recovery.cut_at)
            }
            _ => {}
        }
        let now = self.time().wall;
        change.apply(&mut self.record, &self.id, now)
    }

    /// The tab, if the browser answers.
    fn tab(&mut self) -> Result<&mut Page, BrowserError> {
        if self.now < self.hazards.stalled_until {
            self.now += 2000;
            return Err(BrowserError::Disconnected("it did not answer".into()));
        }
        self.page.as_mut().ok_or(BrowserError::TabGone)
    }

    fn look(&mut self, pace: Pace) -> Result<(lastword_core::reading::PageReading, wait::Overheard), BrowserError> {
        self.hazards.seen = self.tab()?.document;
        if std::mem::take(&mut self.hazards.failed_read) {
            return Err(BrowserError::Interrupted("it was navigating".into()));
        }
        self.now += pace.at_most.as_millis().min(700) as u64;
        Ok(self.site.read(self.page.as_ref().ok_or(BrowserError::TabGone)?, self.now))
    }

    fn click(&mut self, token: String) -> Result<Click, BrowserError> {
        let is_stored = self.record.turn(&self.id).intent().is_some_and(|intent| intent.token == token);
        assert!(is_stored, "a click with no stored intent");
        let (fate, seen) = (self.site.plan.clicks.pop().unwrap_or(ClickFate::Lands), self.hazards.seen);
        let page = self.tab()?;
        let has_changed = page.document != seen || page.address == Address::Twin || page.refused.contains(&token);
        let lands = !has_changed && matches!(fate, ClickFate::Lands | ClickFate::Breaks { landed: true });
        if lands {
            assert_eq!(std::mem::take(&mut page.draft), PROMPT, "another text was sent");
            (page.sent_here, page.stayed) = (true, true);
            page.landed.push(token);
            self.site.sends.push(self.now);
        }
        match fate {
            ClickFate::Breaks { .. } => Err(BrowserError::Disconnected("it broke".into())),
            _ => Ok(if lands { Click::Landed } else { Click::Missed }),
        }
    }

    pub fn for_send(&mut self, action: compose::Action) -> Result<compose::Input, BrowserError> {
        use compose::{Action, Input};
        match action {
            Action::Open => {
                let has_history = self.site.plan.chat == Chat::FollowUp;
                self.check_disk()?;
                self.load(if has_history { Address::Ours } else { Address::Start }, false);
                self.record.tab = Some(self.hazards.documents.to_string());
                return Ok(Input::Opened(readiness::Chat {
                    id: has_history.then(|| our_chat().id),
                    has_history,
                    ..Default::default()
                }));
            }
            Action::Read(pace) => {
                let (reading, _) = self.look(pace)?;
                return Ok(Input::Page { reading: reading.into(), keeps_model: false });
            }
            Action::Enter(..) => {
                self.tab()?.draft += PROMPT;
                return Ok(Input::Entered(true));
            }
            // The twin is newer than this list.
            Action::ListChats => return Ok(Input::Chats(ChatList::of(["0"]))),
            Action::Send { token, .. } => return self.click(token).map(Input::Clicked),
            Action::Clear(_) => self.tab()?.draft.clear(),
            Action::Store(change) => self.store(*change)?,
            Action::Sleep(time) => self.now += time.as_millis() as u64,
            _ => {}
        }
        Ok(Input::Done)
    }

    pub fn for_wait(&mut self, action: wait::Action) -> Result<wait::Input, Problem> {
        use wait::{Action, Input};
        match action {
            Action::Load { check_sender } => {
                self.site.cut_is_known |= self.hazards.cut_shown;
                let now = self.time().wall;
                self.record.turns.iter_mut().filter(|_| check_sender).for_each(|turn| turn.abandon_if_unclicked(now));
            }
            Action::Store(change) => self.store(*change)?,
            Action::Reopen(_) => {
                self.load(Address::Ours, false);
                self.store(Change::Reopened {
                    lost: self.record.tab.clone(),
                    tab: self.hazards.documents.to_string(),
                })?;
            }
            Action::Read { pace, .. } => {
                return Ok(match self.look(pace) {
                    Ok(page) => {
                        self.hazards.cut_shown |=
                            matches!(page.1.stream, Stream::Unfinished { how: Unfinished::Cut, .. });
                        Input::Page(page.into())
                    }
                    Err(BrowserError::TabGone) => Input::NoTab,
                    Err(BrowserError::Disconnected(_)) if self.old_fault == Some(OldFault::TimeoutMeansGone) => {
                        Input::NoTab
                    }
                    Err(error) => Input::PageError(error),
                });
            }
            Action::Search { lost, .. } => {
                let has_id = self.record.turn(&self.id).prompt_id().is_some_and(|id| id == PROMPT_ID);
                if self.site.sends.is_empty() || !(has_id || self.record.reopen_at().is_some()) {
                    return Err(lost);
                }
                self.record.announced = Some(our_chat());
                self.load(Address::Ours, false);
                return Ok(Input::Found);
            }
            action => return Ok(self.in_page(action).unwrap_or(Input::Done)),
        }
        Ok(Input::Record(self.record.clone().into()))
    }

    fn in_page(&mut self, action: wait::Action) -> Option<wait::Input> {
        match action {
            wait::Action::Reload(_) => {
                self.tab().ok()?;
                if let Some(change) = self.hazards.unstored_recovery.take() {
                    let now = self.time().wall;
                    change.apply(&mut self.record, &self.id, now).ok()?;
                }
                self.load(Address::Ours, true);
            }
            wait::Action::AskClick(token) => {
                let seen = self.hazards.seen;
                let page = self.tab().ok().filter(|page| page.document == seen)?;
                let landed = page.landed.contains(&token);
                page.refused.extend((!landed).then_some(token));
                return Some(wait::Input::SendClick(if landed { Click::Landed } else { Click::Missed }));
            }
            wait::Action::Sleep(time) => self.now += time.as_millis() as u64,
            wait::Action::Click(control) => panic!("{control:?} was pressed unasked"),
            _ => {}
        }
        None
    }
}
