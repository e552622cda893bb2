//! A chat site and its page, which know the truth about the answer and show it only in part.

use lastword_base::{Code, Problem};
use lastword_core::browser::{Entry, Handle, Snapshot, Trigger};
use lastword_core::page::{Composer, Exchange, PageView};
use lastword_core::reading::PageReading;
use lastword_core::session::Conversation;
use lastword_core::site::{Location, Saved, Stream, Unfinished};
use lastword_core::wait::Overheard;

use super::plan::{Chat, Fate, Plan};

pub const PROMPT: &str = "How long should tea steep?";
pub const PROMPT_ID: &str = "ours";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Address {
    Start,
    Ours,
    Twin,
}

/// One load of a page in a tab.
#[derive(Clone, Debug)]
pub struct Page {
    pub document: u32,
    pub address: Address,
    pub opened_at: u64,
    pub draft: String,
    /// The prompt was sent from this document.
    pub sent_here: bool,
    pub stayed: bool,
    /// The clicks that have landed, and those that it has promised never will.
    pub landed: Vec<String>,
    pub refused: Vec<String>,
}

pub struct Site {
    pub plan: Plan,
    /// When the prompt arrived, each time that it did.
    pub sends: Vec<u64>,
    /// When a person asked something else.
    pub other_prompt: Option<u64>,
    /// A wait has had time to store that the stream was cut. From then on the saved chat need not give that away.
    pub cut_is_known: bool,
}

pub fn our_chat() -> Conversation {
    Conversation { id: "1".into(), url: "/c/1".into() }
}

fn text(words: u64) -> String {
    ["Steep ", "green ", "leaves ", "two ", "minutes ", "only."][..words as usize].concat().trim_end().to_owned()
}

fn finished(id: &str, prompt: &str, answer: &str) -> Exchange {
    let mut exchange = Exchange { id: Some(id.into()), prompt: Some(prompt.into()), ..Exchange::default() };
    (exchange.reply.answer.markdown, exchange.reply.done_marks) = (answer.into(), vec!["copy".into()]);
    exchange
}

impl Site {
    /// The whole answer, if there is ever going to be one.
    pub fn truth(&self) -> Option<String> {
        (!self.sends.is_empty() && matches!(self.plan.fate, Fate::Finishes | Fate::Cut(_)))
            .then(|| text(self.plan.words))
    }

    fn age(&self, now: u64) -> Option<u64> {
        now.checked_sub(*self.sends.first()?)
    }

    /// How many words the site has written, whether it is in its pause, and whether it has stopped for good.
    fn progress(&self, now: u64) -> (u64, bool, bool) {
        let (plan, age) = (&self.plan, self.age(now).unwrap_or(0).saturating_sub(self.plan.shown));
        let (pause_at, pause) = plan.glitch.map_or((u64::MAX, 0), |(words, pause)| (words * plan.per_word, pause));
        let writing = age.min(pause_at) + age.saturating_sub(pause_at.saturating_add(pause));
        let last = if let Fate::Fails(at) | Fate::Dies(at) = plan.fate { at } else { plan.words };
        let is_over = writing > last * plan.per_word;
        (
            (writing / plan.per_word).min(last),
            !is_over && (pause_at..pause_at.saturating_add(pause)).contains(&age),
            is_over,
        )
    }

    pub fn is_over(&self, now: u64) -> bool {
        self.age(now).is_some() && self.progress(now).2
    }

    /// The address that the page has come to have.
    pub fn address(&self, page: &Page, now: u64) -> Address {
        let is_named = self.plan.chat != Chat::Temporary && self.age(now).is_some_and(|age| age >= self.plan.named);
        if page.address == Address::Start && page.sent_here && is_named { Address::Ours } else { page.address }
    }

    /// Our turn as this page shows it, whether it shows Stop, and its stream.
    fn our_turn(&self, page: &Page, now: u64) -> (Exchange, bool, Stream) {
        let plan = &self.plan;
        let follows = page.sent_here || (plan.resumes && !self.is_over(page.opened_at));
        let (mut words, pauses, is_over) = self.progress(if follows { now } else { page.opened_at });
        let cut = match plan.fate {
            Fate::Cut(at) if page.sent_here && words >= at => Some(at),
            Fate::Dies(at) if is_over => Some(at),
            _ => None,
        };
        words = cut.unwrap_or(words);
        let glitches = pauses && (page.sent_here || plan.saved_is_read);
        let looks_done = is_over || glitches || cut.is_some() || !follows;
        let is_named = !page.sent_here || self.age(now).is_some_and(|age| age >= plan.named);
        let mut turn = finished(if is_named { PROMPT_ID } else { "provisional" }, PROMPT, &text(words));
        turn.reply.done_marks.retain(|_| looks_done);
        turn.reply.may_be_stopped = !plan.resumes;
        turn.reply.problem =
            (is_over && matches!(plan.fate, Fate::Fails(_))).then(|| Problem::new(Code::TurnError, "it went wrong"));
        let stream = match &turn.reply.problem {
            _ if !(plan.stream_is_heard && follows) => Stream::Unheard,
            Some(problem) => Stream::Failed(problem.clone()),
            None if cut.is_some() => Stream::Unfinished { how: Unfinished::Cut, said: Some(text(words)) },
            None if is_over => Stream::Ended { answer: Some(text(words)) },
            None => Stream::Open { events: words },
        };
        (turn, !looks_done, stream)
    }

    /// How the chat had our answer when this page loaded it.
    fn saved(&self, page: &Page) -> Saved {
        match self.plan.fate {
            Fate::Dies(_) if self.is_over(page.opened_at) && !self.cut_is_known => Saved::Unfinished,
            _ if !self.plan.saved_is_read => Saved::Unclear,
            Fate::Finishes | Fate::Cut(_) if self.is_over(page.opened_at) => Saved::Finished,
            _ => Saved::Unfinished,
        }
    }

    pub fn read(&self, page: &Page, now: u64) -> (PageReading, Overheard) {
        let (address, loaded) = (self.address(page, now), now >= page.opened_at + self.plan.load);
        let (mut view, mut overheard) =
            (PageView::default(), Overheard { stayed: page.stayed, ..Overheard::default() });
        let had_prompt = address == Address::Ours && self.age(page.opened_at).is_some();
        match address {
            _ if !loaded => {}
            Address::Twin => view.exchanges.push(finished("twin", PROMPT, "Ten minutes, says another chat.")),
            Address::Ours if self.plan.chat == Chat::FollowUp => {
                view.exchanges.push(finished("earlier", PROMPT, "An hour, said the turn before."))
            }
            _ => {}
        }
        if loaded && (page.sent_here || had_prompt) {
            let (turn, shows_stop, stream) = self.our_turn(page, now);
            if address != Address::Twin && (!page.sent_here || self.age(now).is_some_and(|age| age >= self.plan.shown))
            {
                view.exchanges.push(turn);
                view.in_flight.extend(shows_stop.then(|| "stop".into()));
            }
            overheard.chat = (self.plan.stream_names_chat && stream != Stream::Unheard).then(our_chat);
            overheard.saved.extend((!page.sent_here).then(|| (PROMPT_ID.into(), self.saved(page))));
            overheard.stream = stream;
            if let Some(at) = self.other_prompt.filter(|_| address != Address::Twin) {
                view.exchanges.push(finished("later", "And coffee?", "Four minutes for coffee."));
                if at >= page.opened_at && self.plan.stream_is_heard {
                    overheard.stream = Stream::Ended { answer: Some("Four minutes for coffee.".into()) };
                }
            }
        }
        if loaded {
            let (editor, send) = (Handle("editor".into()), Some(Trigger::Button(Handle("send".into()))));
            let (stop, attachments, upload_error, model, features) = Default::default();
            let (text, entry) = (page.draft.clone(), vec![Entry::Paste]);
            view.composer =
                Some(Composer { editor, entry, text, send, stop, attachments, upload_error, model, features });
            view.layout = Some("simulated".into());
        }
        let location = match address {
            Address::Start => Location::Site,
            Address::Ours => Location::Conversation { id: our_chat().id, url: our_chat().url },
            Address::Twin => Location::Conversation { id: "2".into(), url: "/c/2".into() },
        };
        let (url, document, idle, online, heard_all) = ("/".into(), page.document.to_string(), true, true, true);
        let (html, faulted, uploading, unreachable, traffic) = Default::default();
        let snapshot =
            Snapshot { url, document, html, loaded, idle, faulted, uploading, online, unreachable, heard_all, traffic };
        (PageReading { snapshot, view: view.into(), location, home: None, changed: true, last_serial: 0 }, overheard)
    }
}
