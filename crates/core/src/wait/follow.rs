//! Makes one look into an observation for the judge: the right chat, the right turn, and what its stream says.

use std::borrow::Cow;

use lastword_base::{Code, Problem, sha256};

use super::Waiter;
use super::protocol::{Action, Overheard};
use super::state::Document;
use crate::bind::OurPrompt;
use crate::event::Event;
use crate::judge::saved::{Check, Grounds, Settled};
use crate::judge::{MissingEvidence, Observation, Verdict, shows_all};
use crate::page::{Exchange, Reply};
use crate::reading::PageReading;
use crate::session::{Binding, Change, Conversation};
use crate::site::{Location, Stream};
use crate::text::shows_prompt;
use crate::warning::Warning;

/// Where a tab is, as far as its address can tell.
enum Place {
    /// Our chat, by its durable id.
    Ours,
    /// It may be our chat, whose address is not known yet.
    Unnamed,
    /// Nothing has loaded.
    Nowhere,
    Away(Problem),
}

impl Waiter {
    pub(super) fn take_page(&mut self, reading: PageReading, mut overheard: Overheard) -> Result<(), Problem> {
        self.navigation.disconnected.reset();
        self.navigation.disturbed |= !reading.snapshot.online || reading.snapshot.unreachable;
        if self.document.name != reading.snapshot.document {
            self.document = Document { name: reading.snapshot.document.clone(), ..Document::default() };
        }
        self.tracking.stopped.append(&mut overheard.stopped);
        let stream = &overheard.stream;
        if *stream != self.document.overheard.stream {
            self.recovery.heard(sha256(format!("{stream:?}")), self.clock.now.wall);
            self.navigation.disturbed &= !matches!(stream, Stream::Open { .. });
            // The page that knows of a cut may be gone by the next look.
            if !self.tracking.superseded && self.recovery.note_ending(stream) {
                self.store_recovery();
            }
        }
        if let Some(chat) =
            overheard.chat.take().filter(|_| self.session.reopen_at().is_none() && !self.session.temporary)
        {
            self.store(Change::Announce(chat));
        }
        self.document.overheard = overheard;
        self.follow(reading, None)
    }

    /// `framed` is our reply with what its frame holds, once that has been read.
    pub(super) fn follow(&mut self, reading: PageReading, framed: Option<Reply>) -> Result<(), Problem> {
        let place = self.place(&reading);
        let mut ours = self.find_ours(&reading, &place).map(|ours| self.answering(&reading, ours));
        match (&mut ours, framed) {
            (Some((ours, _)), Some(reply)) => ours.to_mut().reply = reply,
            (Some((ours, _)), None) if ours.reply.frame.is_some() => {
                self.ask(Action::ReadFrame(ours.reply.clone().into()));
                self.document.framed = Some(reading);
                return Ok(());
            }
            _ => {}
        }
        let (mut ours, superseded): (Option<Cow<'_, Exchange>>, _) = ours.unzip();
        self.tracking.superseded = superseded == Some(true);
        if let Some(ours) = &mut ours
            && let Some(whole) = self.with_documents(&reading, &ours.reply)
        {
            ours.to_mut().reply = whole;
        }
        let verdict = self.judge_look(&reading, place, ours.as_deref())?;
        self.end_round(Some(&reading), verdict)
    }

    /// The only legal moves are from a start page, through a transient address, to one durable id.
    fn place(&self, reading: &PageReading) -> Place {
        let session = &self.session;
        match (&reading.location, session.conversation.as_ref().or(session.announced.as_ref())) {
            _ if reading.snapshot.unreachable => Place::Nowhere,
            (Location::Obstacle(problem), _) => Place::Away(problem.clone()),
            (Location::Conversation { id, .. }, Some(ours)) if *id == ours.id => Place::Ours,
            (Location::Conversation { id, .. }, None) if !session.listed.has(id) => Place::Unnamed,
            (Location::Site, _) if session.conversation.is_none() => Place::Unnamed,
            _ => Place::Away(Problem::new(
                Code::TabMoved,
                format!("the session's tab has moved to {}", reading.bare_url()),
            )),
        }
    }

    fn find_ours<'r>(&self, reading: &'r PageReading, place: &Place) -> Option<&'r Exchange> {
        let (exchanges, overheard) = (&reading.view.exchanges, &self.document.overheard);
        let clicked_here = self.clicked_in(&reading.snapshot.document);
        // A new chat gets its address and its final ids at the same moment, so neither can vouch for the other.
        let continues = || match &overheard.stream {
            Stream::Ended { answer: Some(said) } if !said.trim().is_empty() => {
                exchanges.last().is_some_and(|last| shows_all(said, &last.reply.answer.markdown))
            }
            Stream::Open { .. } => false,
            // Nobody has had a hand in the page since the click, and it is at none of the chats that were there before.
            _ if overheard.stayed && !overheard.pressed && !self.session.listed.is_empty() => true,
            _ => {
                self.tracking.seen && self.clock.now.since(self.tracking.last_seen) < self.setup.timing.id_swap_ms.get()
            }
        };
        let prompt = OurPrompt {
            prompt: &self.setup.prompt,
            intent: self.turn().intent(),
            binding: self.turn().binding(),
            chat_is_ours: matches!(place, Place::Ours)
                || (clicked_here && (reading.location == Location::Site || continues())),
            heard_here: clicked_here && overheard.stream != Stream::Unheard,
        };
        match place {
            Place::Unnamed if !overheard.stayed => prompt.find_by_ids(exchanges),
            Place::Ours => prompt.find(exchanges).or_else(|| self.find_settled(reading)),
            Place::Unnamed => prompt.find(exchanges),
            Place::Nowhere | Place::Away(_) => None,
        }
    }

    /// On a page with no ids, a reload takes our node away, and other prompts can come before or after ours. It is
    /// still the last with our prompt, if that has the very answer which had settled in our node.
    fn find_settled<'r>(&self, reading: &'r PageReading) -> Option<&'r Exchange> {
        let settled = self.recovery.settled.as_ref()?;
        let shows_ours =
            |it: &&Exchange| it.prompt.as_deref().is_some_and(|shown| shows_prompt(shown, &self.setup.prompt));
        let last = reading.view.exchanges.iter().rfind(shows_ours)?;
        (last.place.is_some() && settled.precedes(&reading.snapshot.document, &last.reply)).then_some(last)
    }

    fn judge_look(&mut self, reading: &PageReading, place: Place, ours: Option<&Exchange>) -> Result<Verdict, Problem> {
        let away = match (place, ours) {
            (_, Some(_)) | (Place::Ours, None) => None,
            (Place::Nowhere, _) => return Ok(self.observe_nothing()),
            (Place::Away(problem), _) => Some(problem),
            (Place::Unnamed, None) => self.strayed(reading),
        };
        if ours.is_none() {
            self.ask_about_click(reading);
        }
        if let Some(problem) = away {
            self.observe_nothing();
            return self.come_back(reading, problem).map(Verdict::Waiting);
        }
        self.navigation.away.reset();
        let (at, gap) = self.clock.look();
        self.navigation.disturbed |= gap;
        ours.into_iter().for_each(|ours| self.take_turn(reading, ours));

        let (snapshot, view) = (&reading.snapshot, &*reading.view);
        let is_readable = snapshot.online && (snapshot.loaded || view.layout.is_some() || !view.obstacles.is_empty());
        // The stream of a research ends with its carrier, so it can only ever speak against a report.
        let is_report = self.progress.shows_research();
        let stream = match &self.document.overheard.stream {
            _ if self.tracking.superseded => &Stream::Unheard,
            stream @ (Stream::Open { .. } | Stream::Failed(_)) => stream,
            _ if is_report => &Stream::Unheard,
            stream => stream,
        };
        let turn = self.session.turn(&self.setup.id);
        let seen = Observation {
            page: view,
            ours,
            stream,
            cut_at: self.recovery.cut_at.as_ref(),
            running_at: self.recovery.running_at.as_ref().filter(|_| !is_report),
            stop_pressed: turn.stop_pressed,
            stop_seen: ours.and_then(|ours| ours.id.as_ref()).is_some_and(|id| self.tracking.stopped.contains(id)),
            check: &ours.map(|ours| self.check(reading, ours, stream, is_report)).unwrap_or_default(),
            research: turn.research,
            evidence: self.setup.evidence,
        };
        let verdict = self.judge.observe(is_readable.then_some(seen), at);
        self.trace.note_look(self.judge.last_look(), self.clock.now.wall);
        if let (Verdict::Waiting(MissingEvidence::Check), Some(ours)) = (&verdict, ours) {
            self.recovery.settled = Some(Settled::new(&snapshot.document, &ours.reply));
        }
        Ok(verdict)
    }

    /// A report is not in the saved reply, which only announces it.
    fn check(&self, reading: &PageReading, ours: &Exchange, stream: &Stream, is_report: bool) -> Check {
        let (reply, evidence) = (&ours.reply, self.setup.evidence);
        let has_address = self.session.reopen_at().is_some();
        let page_proves = evidence.page_proves && !reading.view.by_behaviour.contains(&"turns.done");
        if reply.done_marks.is_empty() || evidence.stream_required || (page_proves && !has_address) {
            return Check::Silent;
        }
        let saved = self.document.overheard.saved.iter().find(|(id, _)| !is_report && ours.id.as_ref() == Some(id));
        let settled = self.recovery.settled.as_ref().filter(|_| reading.snapshot.heard_all);
        Check::of(Grounds {
            saved: saved.map(|(_, saved)| saved.clone()),
            fresh: settled.is_some_and(|settled| settled.precedes(&reading.snapshot.document, reply)),
            streamed: *stream != Stream::Unheard,
            may_be_stopped: reply.may_be_stopped && !is_report,
            has_address,
        })
    }

    /// Notes what this look at our turn teaches: whether the answer has moved, its id, and the chat's address.
    fn take_turn(&mut self, reading: &PageReading, ours: &Exchange) {
        let (now, reply, text) = (self.clock.now, &ours.reply, &ours.reply.answer.markdown);
        if !ours.unmounted {
            let is_elsewhere = reply.research.is_shown() || reply.panel.is_some() || !reply.documents.cards.is_empty();
            self.progress.reply = is_elsewhere.then(|| reply.clone());
            if let Some(step) = reply.step.as_ref().filter(|step| self.progress.step.as_ref() != Some(step)) {
                self.recovery.stepped(sha256(step), now.wall);
                self.progress.step = Some(step.clone());
                self.ask(Action::Emit(Event::Step(step.clone())));
            }
            if reading.changed || !self.tracking.seen || reply.frame.is_some() || reply.documents.chat.is_some() {
                self.navigation.disturbed &= !self.tracking.seen || self.progress.partial.as_ref() == Some(text);
                self.recovery.saw(sha256(text), now.wall);
                self.progress.partial = Some(if reply.placeholder { String::new() } else { text.clone() });
            }
            (self.tracking.seen, self.document.scrolls) = (true, 0);
            (self.navigation.steered, self.navigation.earlier_problem) = (None, None);
        }
        self.tracking.last_seen = now.steady;
        let is_steady = self.tracking.id.see(ours.id.clone(), now) >= self.setup.timing.id_swap_ms.get();
        let was_firm = self.turn().binding().is_some_and(|binding| binding.firm);
        let binding =
            Binding { id: ours.id.clone(), firm: was_firm || (is_steady && ours.id.is_some() && !text.is_empty()) };
        let conversation = match &reading.location {
            Location::Conversation { id, url } if self.session.conversation.is_none() => {
                Some(Conversation { id: id.clone(), url: url.clone() })
            }
            _ => None,
        };
        let (mut pictures, mut attachments) = (0..ours.pictures, self.turn().attachments.clone());
        for file in &mut attachments {
            file.confirmed |= ours.beside_prompt.iter().any(|label| file.is_named_by(label))
                || (file.is_picture() && pictures.next().is_some());
        }
        if conversation.is_some() && self.setup.home.is_some() && self.setup.home != reading.home {
            self.store(Change::Warn(Warning::ChatMisplaced(
                "the site put the chat outside the project or assistant that it was begun in".into(),
            )));
        }
        if self.turn().binding() != Some(&binding) || conversation.is_some() || attachments != self.turn().attachments {
            self.store(Change::Confirm { binding, attachments, conversation });
        }
    }
}
