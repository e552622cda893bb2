//! Decides whether the answer to one prompt is final.
//!
//! Reads no clock, page or file: callers pass in what they saw and when. Nothing
//! outside this module can build a [`Proven`].

mod agreement;
mod copy;
pub mod heard;
pub mod recovery;
pub mod saved;
#[cfg(test)]
pub mod tests;

use std::time::Duration;

use lastword_base::{Code, Problem, sha256};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::page::{Answer, Exchange, PageView, Reach, Research};
use crate::site::{Evidence, Stream, Timing, Unfinished};
use crate::text::TextFingerprint;
use agreement::Agreement;
pub use agreement::shows_all;
use saved::Check;

/// Two looks further apart than this had a suspend or a hang between them.
pub const GAP: Duration = Duration::from_secs(6);

/// The most that one interval counts for, so that a long settle takes several looks.
const MOST_PER_LOOK: Duration = Duration::from_secs(1);

/// How long a failure must show before it is believed. Pages flash errors that they recover from.
const CONFIRM: Duration = Duration::from_millis(700);

/// One look at our own conversation.
#[derive(Clone, Copy)]
pub struct Observation<'a> {
    pub page: &'a PageView,
    /// The exchange that has the id of the message that we sent.
    pub ours: Option<&'a Exchange>,
    pub stream: &'a Stream,
    /// What a stream of this turn had said when it was cut, perhaps in a page that is gone.
    pub cut_at: Option<&'a TextFingerprint>,
    /// What the answer was when a stream last showed it to be going on.
    pub running_at: Option<&'a TextFingerprint>,
    /// Stop was pressed through lastword. Not every site marks a stopped answer.
    pub stop_pressed: bool,
    /// Someone else pressed Stop in the page, perhaps too late.
    pub stop_seen: bool,
    pub check: &'a Check,
    /// Research was asked for, so only a report will do.
    pub research: bool,
    pub evidence: Evidence,
}

impl Observation<'_> {
    /// A stream that is open or has delivered its end knows better than a chat that was loaded before it.
    fn heeded_check(&self) -> &Check {
        if matches!(self.stream, Stream::Open { .. } | Stream::Ended { .. }) { &Check::Silent } else { self.check }
    }
}

#[derive(Debug)]
pub enum Verdict {
    Proven(Box<Proven>),
    Waiting(MissingEvidence),
    Failed(Problem),
}

/// The evidence that is missing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MissingEvidence {
    /// The read failed, or the page has not loaded.
    Reading,
    Layout,
    Turn,
    /// The page shows these in-flight signals.
    InFlight(String),
    StreamOpen,
    StreamUnfinished(Unfinished),
    /// Only the stream's true end can prove an answer on this site, and none was heard.
    StreamEnd,
    /// The stream delivered more than the page shows.
    PageBehind,
    /// The page has lost its connection, which says nothing about the answer.
    Connection(Problem),
    DoneMark,
    Answer,
    /// Part of a code block is not in the page.
    Folded,
    /// A research plan waits to be started.
    Plan,
    /// Research is announced, and there is no report under the site's completion mark.
    Report,
    /// The answer is in a side panel that is shut.
    Panel,
    /// The answer has settled, and the saved chat is yet to be heard.
    Check,
    SavedUnfinished,
    /// No true end was read, and the saved chat cannot be had, or cannot tell.
    Unconfirmed,
    /// A failure is showing, but not yet for long enough.
    Confirming,
    /// Everything holds, and must go on holding for this long.
    Settling(Duration),
}

/// Why an answer counts as final.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Proof {
    pub layout: String,
    /// The site's id for the prompt.
    pub turn_id: String,
    pub done_marks: Vec<String>,
    /// The answer stream delivered its true end.
    pub stream_ended: bool,
    /// Of `answerText`, in UTF-8.
    pub sha256: String,
    /// The rules in force.
    pub rules: String,
    /// The text is that of the page's Copy button, checked against the page.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub copied: bool,
    /// The text is that of the answer stream, checked against the page.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub from_stream: bool,
}

/// The exact answer that was judged.
#[derive(Debug)]
pub struct Proven {
    answer: Answer,
    proof: Proof,
    stable: Duration,
}

impl Proven {
    pub fn answer(&self) -> &Answer {
        &self.answer
    }

    pub fn proof(&self) -> &Proof {
        &self.proof
    }

    /// How long the answer was seen unchanged.
    pub fn stable(&self) -> Duration {
        self.stable
    }
}

/// What a single look supports, if it lasts.
#[derive(PartialEq)]
enum Claim {
    Finished { id: String, answer: Answer, settle: Duration },
    Failed(Code),
}

enum Finding<'a> {
    Finished {
        ours: &'a Exchange,
        layout: &'a str,
        settle: Duration,
        /// The stream's text, if that is the answer.
        source: Option<&'a str>,
    },
    /// The problem, and how long it must show.
    Failed(Problem, Duration),
    Lacks(MissingEvidence),
}

pub struct Judge {
    timing: Timing,
    rules: String,
    /// The claim of the last look, and how long it has held.
    held: Option<(Claim, Duration)>,
    last_look: Duration,
}

impl Judge {
    pub fn new(timing: Timing, rules: &str) -> Self {
        Self { timing, rules: rules.to_owned(), held: None, last_look: Duration::ZERO }
    }

    /// Takes one look, or `None` for a read that failed.
    pub fn observe(&mut self, seen: Option<Observation<'_>>, now: Duration) -> Verdict {
        let interval = now.saturating_sub(std::mem::replace(&mut self.last_look, now));
        let before = self.held.take().filter(|_| interval <= GAP);
        let Some(seen) = seen else { return Verdict::Waiting(MissingEvidence::Reading) };
        let mut hold = |claim: Claim| {
            let same = before.as_ref().filter(|(earlier, _)| *earlier == claim);
            let held = same.map_or(Duration::ZERO, |(_, held)| *held + interval.min(MOST_PER_LOOK));
            self.held = Some((claim, held));
            held
        };
        match weigh(seen, &self.timing) {
            Finding::Lacks(missing) => Verdict::Waiting(missing),
            Finding::Failed(problem, needed) if hold(Claim::Failed(problem.code)) >= needed => Verdict::Failed(problem),
            Finding::Failed(..) => Verdict::Waiting(MissingEvidence::Confirming),
            Finding::Finished { ours, layout, settle, source } => {
                let (id, answer) = (ours.id.clone().unwrap_or_default(), &ours.reply.answer);
                let stable = hold(Claim::Finished { id: id.clone(), answer: answer.clone(), settle });
                if stable < settle || stable.as_millis() == 0 {
                    return Verdict::Waiting(MissingEvidence::Settling(settle.saturating_sub(stable)));
                }
                match seen.heeded_check() {
                    Check::Due => return Verdict::Waiting(MissingEvidence::Check),
                    Check::Unavailable => return Verdict::Waiting(MissingEvidence::Unconfirmed),
                    _ => {}
                }
                let answer = source.map_or_else(|| answer.clone(), |source| answer.written_as(source));
                let proof = Proof {
                    layout: layout.to_owned(),
                    turn_id: id,
                    done_marks: ours.reply.done_marks.clone(),
                    stream_ended: matches!(seen.stream, Stream::Ended { .. }),
                    sha256: sha256(&answer.markdown),
                    rules: self.rules.clone(),
                    copied: false,
                    from_stream: source.is_some(),
                };
                Verdict::Proven(Box::new(Proven { answer, proof, stable }))
            }
        }
    }
}

/// What a single look at a saved page supports. It proves nothing, since nothing was watched.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Glance {
    Finished,
    InFlight,
    Failed(Problem),
    /// There is a done mark, and no answer.
    NoAnswer,
    Unknown,
}

/// Weighs one reading of a page exactly as a wait would, with no stream and no time.
pub fn glance(page: &PageView, ours: Option<&Exchange>, timing: &Timing) -> Glance {
    let (stream, check) = (&Stream::Unheard, &Check::Silent);
    let (cut_at, running_at, stop_pressed, stop_seen, research, evidence) = Default::default();
    let seen =
        Observation { page, ours, stream, cut_at, running_at, stop_pressed, stop_seen, check, research, evidence };
    match weigh(seen, timing) {
        Finding::Finished { .. } => Glance::Finished,
        Finding::Failed(problem, _) | Finding::Lacks(MissingEvidence::Connection(problem)) => Glance::Failed(problem),
        Finding::Lacks(MissingEvidence::InFlight(_)) => Glance::InFlight,
        Finding::Lacks(MissingEvidence::Answer) => Glance::NoAnswer,
        Finding::Lacks(_) if !page.in_flight.is_empty() => Glance::InFlight,
        Finding::Lacks(_) => Glance::Unknown,
    }
}

/// Failures first, then vetoes, then the positive evidence.
fn weigh<'a>(seen: Observation<'a>, timing: &Timing) -> Finding<'a> {
    if let Some(problem) = failure(seen) {
        // After a cut, the page's error is about its own connection, whatever the wording.
        let cut = matches!(seen.stream, Stream::Unfinished { how: Unfinished::Cut, .. });
        return if problem.code == Code::ConnectionLost || (cut && is_generic(&problem)) {
            Finding::Lacks(MissingEvidence::Connection(Problem { code: Code::ConnectionLost, ..problem }))
        } else {
            Finding::Failed(problem, CONFIRM)
        };
    }
    if is_broken_off(seen) {
        let problem = Problem::new(Code::ConnectionLost, "the answer's stream ended before the answer did");
        return Finding::Lacks(MissingEvidence::Connection(problem));
    }
    match finished(seen, timing) {
        Ok(finding) => finding,
        Err(
            missing @ (MissingEvidence::Layout
            | MissingEvidence::Turn
            | MissingEvidence::DoneMark
            | MissingEvidence::Answer),
        ) => {
            let idle = seen.page.obstacles.iter().find(|obstacle| obstacle.reach == Reach::Idle);
            // A dialog that merely happens to be open says nothing about a turn that is on the page.
            match idle.filter(|obstacle| obstacle.problem.code != Code::Dialog || seen.ours.is_none()) {
                Some(obstacle) => Finding::Failed(obstacle.problem.clone(), CONFIRM),
                None => Finding::Lacks(missing),
            }
        }
        Err(missing) => Finding::Lacks(missing),
    }
}

/// Whether the one thing that could prove the answer is over without having done so. A page that is still running
/// may reconnect after a cut.
fn is_broken_off(seen: Observation<'_>) -> bool {
    let running = !seen.page.in_flight.is_empty() || seen.ours.is_some_and(|ours| !ours.reply.in_flight.is_empty());
    match seen.stream {
        _ if !seen.evidence.stream_required || seen.ours.is_none() => false,
        Stream::Unfinished { how: Unfinished::Closed, said } => said.is_some(),
        Stream::Unfinished { how: Unfinished::Cut, .. } => !running,
        _ => false,
    }
}

fn is_generic(problem: &Problem) -> bool {
    matches!(problem.code, Code::TurnError | Code::RequestFailed)
}

fn failure(seen: Observation<'_>) -> Option<Problem> {
    let stopped =
        seen.stop_pressed || (seen.stop_seen && !matches!(seen.stream, Stream::Open { .. } | Stream::Ended { .. }));
    if stopped && seen.ours.is_some() && seen.page.in_flight.is_empty() {
        return Some(Problem::new(Code::Stopped, "the answer was stopped before its end"));
    }
    let in_turn = seen.ours.and_then(|ours| ours.reply.problem.as_ref());
    let writing =
        !seen.page.in_flight.is_empty() && seen.ours.is_some_and(|ours| !ours.reply.answer.markdown.is_empty());
    let vouched = writing || matches!(seen.stream, Stream::Open { events: 1.. } | Stream::Ended { .. });
    let counts = |reach| reach == Reach::All || (reach == Reach::Unvouched && !vouched);
    let on_page = seen.page.obstacles.iter().find(|obstacle| counts(obstacle.reach)).map(|obstacle| &obstacle.problem);
    let in_stream = match seen.stream {
        Stream::Failed(problem) => Some(problem),
        _ => None,
    };
    // A limit is often drawn as a generic error, so the most specific account wins.
    let accounts = || [in_turn, on_page, in_stream].into_iter().flatten();
    accounts().find(|problem| !is_generic(problem)).or_else(|| accounts().next()).cloned()
}

fn finished<'a>(seen: Observation<'a>, timing: &Timing) -> Result<Finding<'a>, MissingEvidence> {
    let layout = seen.page.layout.as_deref().ok_or(MissingEvidence::Layout)?;
    let ours = seen.ours.filter(|ours| !ours.unmounted).ok_or(MissingEvidence::Turn)?;
    let (reply, text) = (&ours.reply, ours.reply.answer.markdown.as_str());

    let signals: Vec<&str> = seen.page.in_flight.iter().chain(&reply.in_flight).map(String::as_str).collect();
    if !signals.is_empty() {
        return Err(MissingEvidence::InFlight(signals.join(", ")));
    }
    if ours.id.is_none() {
        return Err(MissingEvidence::InFlight("no-id".into()));
    }
    if matches!(seen.stream, Stream::Open { .. }) {
        return Err(MissingEvidence::StreamOpen);
    }
    match &reply.research {
        Research::Planned { start: Some(_) } if !seen.research && reply.frame.is_none() => {
            return Ok(Finding::Failed(Problem::new(Code::Approval, "the site proposes a research plan"), CONFIRM));
        }
        Research::Planned { start: Some(_) } if seen.research => return Err(MissingEvidence::Plan),
        Research::Planned { .. } | Research::Running => return Err(MissingEvidence::InFlight("research".into())),
        Research::Announced => return Err(MissingEvidence::Report),
        Research::Hinted if seen.research => return Err(MissingEvidence::Report),
        _ if reply.panel.as_ref().is_some_and(|panel| !panel.open) => return Err(MissingEvidence::Panel),
        _ => {}
    }
    if reply.done_marks.is_empty() && !(seen.evidence.unmarked && seen.evidence.stream_required) {
        return Err(MissingEvidence::DoneMark);
    }
    if reply.folded {
        return Err(MissingEvidence::Folded);
    }
    let mut settle = timing.settle_ms.get();
    let mut vouched = false;
    let source = match seen.stream {
        Stream::Ended { answer: Some(said) } if seen.evidence.stream_verbatim => Some(said.as_str()),
        _ => None,
    };
    let source = source.filter(|source| copy::holds_all_of(source, &reply.answer));
    match seen.stream {
        // Its end marker may only have been renamed, so the saved chat decides.
        Stream::Unfinished { how: Unfinished::Closed, .. } => {}
        Stream::Unfinished { how, said }
            if said.as_deref().is_none_or(|said| TextFingerprint::of(said).covers(text)) =>
        {
            return Err(MissingEvidence::StreamUnfinished(*how));
        }
        Stream::Ended { answer: Some(said) } => match Agreement::between(said, text) {
            Agreement::Whole => (settle, vouched) = (timing.short_settle_ms.get(), true),
            Agreement::Behind if source.is_none() => return Err(MissingEvidence::PageBehind),
            // What the page leaves out, such as the code of a diagram, the source still has.
            Agreement::Behind | Agreement::Unclear => {}
        },
        _ => {}
    }
    match seen.heeded_check() {
        Check::Failed(problem) => return Ok(Finding::Failed(problem.clone(), CONFIRM)),
        Check::Unfinished => return Err(MissingEvidence::SavedUnfinished),
        // This text has had its whole settle in the page before.
        Check::Passed => settle = timing.short_settle_ms.get(),
        Check::Silent | Check::Due | Check::Shown | Check::Unavailable => {}
    }
    let stands_at = |outline: Option<&TextFingerprint>| outline.is_some_and(|outline| outline.covers(text));
    match seen.heeded_check() {
        _ if vouched => {}
        // A stop leaves no marker on some streams, and then only the saved chat can say what cut it.
        Check::Due if stands_at(seen.cut_at) => return Err(MissingEvidence::Check),
        _ if stands_at(seen.cut_at) => return Err(MissingEvidence::StreamUnfinished(Unfinished::Cut)),
        Check::Shown if stands_at(seen.running_at) => {
            return Err(MissingEvidence::StreamUnfinished(Unfinished::Handoff));
        }
        _ => {}
    }
    let is_drawn = source.is_some() && !reply.answer.warnings.is_empty();
    if (text.trim().is_empty() && !is_drawn) || reply.loading || (reply.placeholder && !vouched) {
        return Err(MissingEvidence::Answer);
    }
    if seen.evidence.stream_required && !matches!(seen.stream, Stream::Ended { .. }) {
        return Err(match seen.stream {
            Stream::Unfinished { how, .. } => MissingEvidence::StreamUnfinished(*how),
            _ => MissingEvidence::StreamEnd,
        });
    }
    if seen.research && reply.research != Research::Reported {
        let problem = match reply.research {
            Research::Question => {
                Problem::new(Code::NeedsInput, format!("the site asks before it starts the research: {text}"))
            }
            _ => Problem::new(Code::ResearchNotStarted, "the site gave an ordinary reply, and did no research"),
        };
        // A frame or a plan can mount some time after the reply that carries it has finished.
        return Ok(Finding::Failed(problem, timing.settle_ms.get().max(timing.late_signs_ms.get()) * 2));
    }
    Ok(Finding::Finished { ours, layout, settle, source })
}
