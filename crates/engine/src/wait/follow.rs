//! Makes one look into an observation: the right chat, the right turn, and what its stream says.

use std::time::Duration;

use jiff::Timestamp;
use lastword_base::{Code, Problem, sha256};
use lastword_core::judge::saved::{Check, Grounds, Settled};
use lastword_core::judge::{MissingEvidence, Observation, Verdict, heard, shows_all};
use lastword_core::page::{Exchange, Reach};
use lastword_core::report::Phase;
use lastword_core::session::{Binding, ChatList, Conversation};
use lastword_core::site::{Location, Stream};
use lastword_ports::browser::Flow;

use super::Waiter;
use crate::bind::Search;
use crate::call::Event;
use crate::page::PageReading;
use crate::place::Place;

/// How long a tab must be elsewhere before that counts. Addresses pass through odd states.
const AWAY: Duration = Duration::from_millis(800);

impl Waiter<'_> {
    pub(super) async fn follow(&mut self, reading: Option<&PageReading>, now: Duration) -> Result<Verdict, Problem> {
        let Some(reading) = reading else { return Ok(self.judge.observe(None, now)) };
        self.disturbed |= !reading.snapshot.online || reading.snapshot.unreachable;
        self.hear(reading)?;
        let place = Place::of(reading, &self.session);
        let exchanges = &reading.view.exchanges;
        let clicked_here =
            self.turn().intent.as_ref().is_some_and(|intent| intent.document == reading.snapshot.document);
        // A new chat gets its address and its final ids at the same moment, so neither can vouch for the other.
        let continues = match &self.stream {
            Stream::Ended { answer: Some(said) } if !said.trim().is_empty() => {
                exchanges.last().is_some_and(|last| shows_all(said, &last.reply.answer.markdown))
            }
            Stream::Open { .. } => false,
            _ => self.sighted && self.last_sighted.elapsed() < self.timing.id_swap_ms.get(),
        };
        let search = Search {
            prompt: &self.prompt,
            intent: self.turn().intent.as_ref(),
            binding: self.turn().binding.as_ref(),
            chat_is_ours: matches!(place, Place::Ours)
                || (clicked_here && (continues || reading.location == Location::Site)),
            heard_here: clicked_here && self.stream != Stream::Unheard,
        };
        let ours = match place {
            Place::Unnamed if !self.stayed => search.find_by_ids(exchanges),
            Place::Ours | Place::Unnamed => search.find(exchanges),
            Place::Nowhere | Place::Away(_) => None,
        };
        let (answering, superseded) = match ours {
            Some(ours) => Some(self.answering(reading, ours).await).unzip(),
            None => (None, None),
        };
        self.superseded = superseded == Some(true);
        let ours = answering.as_deref();
        let away = match (place, ours) {
            (_, Some(ours)) => {
                self.bind(reading, ours)?;
                None
            }
            (Place::Nowhere, _) => return Ok(self.judge.observe(None, now)),
            (Place::Away(problem), _) => Some(problem),
            (Place::Unnamed, None) => self.strayed(reading, clicked_here),
            (Place::Ours, None) => None,
        };
        if ours.is_none() && self.turn().binding.is_none() {
            self.settle_click(reading).await?;
        }
        if let Some(problem) = away {
            self.judge.observe(None, now);
            return self.come_back(reading, problem).await;
        }
        self.away.reset();
        if !reading.snapshot.online
            || (!reading.snapshot.loaded && reading.view.layout.is_none() && reading.view.obstacles.is_empty())
        {
            return Ok(self.judge.observe(None, now));
        }
        // The stream of a research ends with its carrier, so it can only ever speak against a report.
        let reported = self.reply.as_ref().is_some_and(|reply| reply.research.is_shown());
        let deaf = self.superseded || (reported && !matches!(self.stream, Stream::Open { .. } | Stream::Failed(_)));
        let turn = self.session.turn(&self.id);
        let stream = if deaf { &Stream::Unheard } else { &self.stream };
        let check = ours.map(|ours| self.check(reading, ours, stream, reported)).unwrap_or_default();
        let seen = Observation {
            page: &reading.view,
            ours,
            stream,
            cut_at: self.recovery.cut_at.as_ref(),
            running_at: self.recovery.running_at.as_ref().filter(|_| !reported),
            stop_pressed: turn.stop_pressed,
            stop_seen: ours.and_then(|ours| ours.id.as_ref()).is_some_and(|id| self.stops_seen.contains(id)),
            check: &check,
            research: turn.research,
            evidence: self.site.traits().evidence,
        };
        let verdict = self.judge.observe(Some(seen), now);
        if let (Verdict::Waiting(MissingEvidence::Check), Some(ours)) = (&verdict, ours) {
            self.recovery.settled = Some(Settled::new(&reading.snapshot.document, &ours.reply));
        }
        Ok(verdict)
    }

    /// A report is not in the saved reply, which only announces it.
    fn check(&self, reading: &PageReading, ours: &Exchange, stream: &Stream, is_report: bool) -> Check {
        let (reply, evidence) = (&ours.reply, self.site.traits().evidence);
        let has_address = self.session.reopen_at().is_some();
        if reply.done_marks.is_empty() || evidence.stream_required || (evidence.page_proves && !has_address) {
            return Check::Silent;
        }
        let stream_parser = self.stream_parser.as_ref().filter(|_| !is_report);
        let settled = self.recovery.settled.as_ref().filter(|_| reading.snapshot.heard_all);
        Check::of(Grounds {
            saved: stream_parser.zip(ours.id.as_ref()).and_then(|((_, stream_parser), id)| stream_parser.saved(id)),
            fresh: settled.is_some_and(|settled| settled.precedes(&reading.snapshot.document, reply)),
            streamed: *stream != Stream::Unheard,
            may_be_stopped: reply.may_be_stopped && !is_report,
            has_address,
        })
    }

    fn hear(&mut self, reading: &PageReading) -> Result<(), Problem> {
        let document = &reading.snapshot.document;
        if self.stream_parser.as_ref().is_none_or(|(heard, _)| heard != document) {
            let chat = self.session.reopen_at().map(|chat| chat.id.as_str());
            (self.stream_parser, self.stream) =
                (Some((document.clone(), self.site.stream_parser(chat))), Stream::Unheard);
            self.stayed = self.turn().intent.as_ref().is_some_and(|intent| intent.document == *document);
        }
        let intent = self.turn().intent.as_ref().filter(|intent| intent.document == *document);
        let after = intent.map_or(0, |intent| intent.after_traffic);
        let Some((_, stream_parser)) = self.stream_parser.as_mut() else { return Ok(()) };
        for traffic in reading.snapshot.traffic.iter().filter(|traffic| traffic.serial > after) {
            match &traffic.flow {
                Flow::Press(html) => {
                    // The button is all that it holds of the controls, so an in-flight signal is that button.
                    let pressed = self.site.read(html, &reading.snapshot.url).ok();
                    let stop = pressed.filter(|view| !view.in_flight.is_empty());
                    self.stops_seen.extend(stop.and_then(|mut view| view.exchanges.pop()?.id));
                }
                Flow::Left => self.stayed = false,
                Flow::Reloaded => self.stayed = true,
                _ => stream_parser.feed(traffic),
            }
        }
        let shown = reading.view.exchanges.last().map_or("", |last| &last.reply.answer.markdown);
        let answers = stream_parser.answers(self.session.reopen_at().map(|chat| chat.id.as_str()), shown);
        let (stream, announced) = (heard::behind(shown, answers), stream_parser.conversation().map(str::to_owned));
        if stream != self.stream {
            self.recovery.heard(sha256(format!("{stream:?}")), Timestamp::now());
            self.disturbed &= !matches!(stream, Stream::Open { .. });
            self.stream = stream;
            if !self.superseded && self.recovery.note_ending(&self.stream) {
                self.store_recovery()?;
            }
        }
        if let Some(id) = announced.filter(|_| self.session.reopen_at().is_none() && !self.session.temporary)
            && let Some(url) = self.site.conversation_url(&self.session.start_url, &id)
        {
            self.update(|session, _| session.announced = Some(Conversation { id, url }))?;
        }
        Ok(())
    }

    /// Stores what this sight of our turn teaches: its id, the chat's address, and whether the answer has moved.
    fn bind(&mut self, reading: &PageReading, ours: &Exchange) -> Result<(), Problem> {
        let text = &ours.reply.answer.markdown;
        if !ours.unmounted {
            self.reply = Some(&ours.reply).filter(|reply| reply.research.is_shown() || reply.panel.is_some()).cloned();
            if let Some(step) = ours.reply.step.as_ref().filter(|step| self.step.as_ref() != Some(step)) {
                self.recovery.stepped(sha256(step), Timestamp::now());
                (self.call.events)(Event::Step(self.step.insert(step.clone()).clone()));
            }
            if reading.changed || !self.sighted || ours.reply.frame.is_some() {
                if self.sighted && self.partial.as_ref() != Some(text) {
                    self.disturbed = false;
                }
                self.recovery.saw(sha256(text), Timestamp::now());
                self.partial = Some(if ours.reply.placeholder { String::new() } else { text.clone() });
            }
            (self.sighted, self.steered, self.seeks, self.earlier_problem) = (true, None, 0, None);
        }
        self.last_sighted = tokio::time::Instant::now();
        let steady = self.bound.see(ours.id.clone()) >= self.timing.id_swap_ms.get();
        let was_firm = self.turn().binding.as_ref().is_some_and(|binding| binding.firm);
        let binding =
            Binding { id: ours.id.clone(), firm: was_firm || (steady && ours.id.is_some() && !text.is_empty()) };
        let conversation = match &reading.location {
            Location::Conversation { id, url } if self.session.conversation.is_none() => {
                Some(Conversation { id: id.clone(), url: url.clone() })
            }
            _ => None,
        };
        let mut pictures = 0..ours.pictures;
        let mut attachments = self.turn().attachments.clone();
        for file in &mut attachments {
            file.confirmed |= ours.beside_prompt.iter().any(|label| file.is_named_by(label))
                || (file.is_picture() && pictures.next().is_some());
        }
        self.picker = None;
        if self.turn().binding.as_ref() == Some(&binding)
            && conversation.is_none()
            && attachments == self.turn().attachments
        {
            return Ok(());
        }
        let home = self.site.home_of(&self.session.start_url).filter(|home| !home.is_empty());
        let misplaced = conversation.is_some() && home.is_some() && home != reading.home;
        self.update(|session, id| {
            session.conversation = session.conversation.take().or(conversation);
            if session.conversation.is_some() {
                session.listed = ChatList::default();
            }
            let turn = session.turn_mut(id);
            if !turn.is_finished() {
                (turn.binding, turn.attachments) = (Some(binding), attachments);
                turn.phase = if turn.phase == Phase::Queued { Phase::Thinking } else { turn.phase };
                if misplaced {
                    turn.warn(
                        "chat-misplaced: the site put the chat outside the project or assistant that it was begun in",
                    );
                }
            }
        })
    }

    /// With no durable address to compare, a tab has strayed if it shows another chat or was loaded afresh.
    fn strayed(&self, reading: &PageReading, clicked_here: bool) -> Option<Problem> {
        let view = &reading.view;
        let in_another_chat = matches!(reading.location, Location::Conversation { .. }) && !view.exchanges.is_empty();
        let streaming = !view.in_flight.is_empty() || matches!(self.stream, Stream::Open { .. });
        if in_another_chat && self.turn().binding.is_some() && !streaming {
            return Some(Problem::new(Code::TabMoved, "the session's tab has moved to another chat"));
        }
        // A transient address does not open again.
        let shown = view.composer.is_some() || view.obstacles.iter().any(|it| it.problem.code == Code::LoadFailed);
        let blank = reading.location == Location::Site && shown && view.exchanges.is_empty();
        (blank && !clicked_here)
            .then(|| Problem::new(Code::TabLost, "the page was reloaded before the chat had an address"))
    }

    /// Steers a tab that is elsewhere back if that is allowed, and otherwise says where it is.
    async fn come_back(&mut self, reading: &PageReading, problem: Problem) -> Result<Verdict, Problem> {
        self.sighted = false;
        let lasted = self.away.see(problem.code);
        let loading = self.steered.is_some_and(|(at, _)| {
            at.elapsed() < self.timing.ready_ms.get()
                && (reading.snapshot.url == "about:blank" || !reading.snapshot.loaded || lasted < AWAY * 4)
        });
        if loading || (reading.snapshot.url == "about:blank" && lasted < AWAY * 4) {
            return Ok(Verdict::Waiting(MissingEvidence::Reading));
        }
        if lasted < AWAY {
            return Ok(Verdict::Waiting(MissingEvidence::Confirming));
        }
        if self.steered.is_some() {
            // It was sent to the chat and ended up here, so this is the site's answer.
            let told = reading
                .view
                .obstacles
                .iter()
                .find(|obstacle| obstacle.reach != Reach::Blank && obstacle.problem.code != Code::Dialog);
            return Err(match (problem.code, told) {
                (Code::TabMoved | Code::TabLost, Some(told)) => told.problem.clone(),
                (Code::TabMoved | Code::TabLost, None) => {
                    Problem::new(Code::LoadFailed, "the site does not open the chat at its address")
                }
                _ => problem,
            });
        }
        // After a sign-in or a check, or a reload that lost a transient address, it was the site that moved the tab.
        let by_the_site = problem.code == Code::TabLost
            || self.earlier_problem.is_some_and(|code| {
                lastword_core::report::Status::of(code) == lastword_core::report::Status::Blocked
                    || code == Code::LoadFailed
            });
        if self.session.reopen_at().is_some()
            && (by_the_site || (self.call.wait.navigate && problem.code == Code::TabMoved))
        {
            self.steer().await?;
            return Ok(Verdict::Waiting(MissingEvidence::Reading));
        }
        Err(problem)
    }
}
