//! A look at a turn, reduced to what the judge goes by.
//!
//! Texts are compared here and then left behind. So the facts can be stored and shared, and judged again later.

use lastword_base::{Code, Problem};
use serde::{Deserialize, Serialize};

use super::agreement::Agreement;
use super::copy::holds_all_of;
use super::saved::Check;
use crate::page::{Exchange, PageView, Reach, Research};
use crate::site::{Evidence, Stream, Unfinished};
use crate::text::TextFingerprint;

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

/// A problem that is stored as its code alone, since its message can quote the page.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Code", into = "Code")]
pub(crate) struct Cause(pub Problem);

impl From<Code> for Cause {
    fn from(code: Code) -> Self {
        Self(Problem::new(code, ""))
    }
}

impl From<Cause> for Code {
    fn from(cause: Cause) -> Self {
        cause.0.code
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Facts {
    pub(crate) layout: Option<String>,
    /// The page-wide in-flight signals, by rule name.
    pub(crate) in_flight: Vec<String>,
    pub(crate) obstacles: Vec<(Cause, Reach)>,
    pub(crate) turn: Option<TurnFacts>,
    pub(crate) stream: StreamFacts,
    pub(crate) saved: SavedFacts,
    /// The page shows no more than a stream had delivered when it was cut.
    pub(crate) at_cut: bool,
    /// The page shows no more than it did when a stream last showed the answer to be going on.
    pub(crate) at_running: bool,
    pub(crate) stop_pressed: bool,
    pub(crate) stop_seen: bool,
    pub(crate) research_asked: bool,
    pub(crate) evidence: Evidence,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct TurnFacts {
    pub has_id: bool,
    pub unmounted: bool,
    pub in_flight: Vec<String>,
    pub done_marks: Vec<String>,
    pub problem: Option<Cause>,
    pub research: Research<bool>,
    pub framed: bool,
    pub panel_shut: bool,
    pub folded: bool,
    pub loading: bool,
    pub placeholder: bool,
    pub has_text: bool,
    /// The page draws something that the Markdown cannot hold.
    pub has_drawing: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub uncarried: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(crate) enum StreamFacts {
    Unheard,
    Open {
        understood: bool,
    },
    Unfinished {
        how: Unfinished,
        understood: bool,
        page_has_more: bool,
    },
    /// With `is_source`, the stream's text is the answer as the model wrote it.
    Ended {
        agreement: Agreement,
        is_source: bool,
    },
    Failed(Cause),
}

/// A [`Check`], as far as it counts.
pub(crate) type SavedFacts = Check<Cause>;

impl Facts {
    pub(super) fn of(seen: Observation<'_>) -> Self {
        let reply = seen.ours.map(|ours| &ours.reply);
        // Comparing takes time, and decides nothing while the answer is visibly going on.
        let is_running = !seen.page.in_flight.is_empty() || matches!(seen.stream, Stream::Open { .. });
        let still = reply.filter(|reply| !is_running && reply.in_flight.is_empty());
        let has_documents = still.is_some_and(|reply| reply.documents.chat.is_some());
        let still = still.map(|reply| reply.documents.chat.as_ref().unwrap_or(&reply.answer));
        let covers =
            |known: Option<&TextFingerprint>| known.zip(still).is_some_and(|(it, page)| it.covers(&page.markdown));
        let stream = match seen.stream {
            Stream::Unheard => StreamFacts::Unheard,
            Stream::Open { events } => StreamFacts::Open { understood: *events > 0 },
            Stream::Unfinished { how, said } => StreamFacts::Unfinished {
                how: *how,
                understood: said.is_some(),
                page_has_more: said
                    .as_deref()
                    .zip(still)
                    .is_some_and(|(said, page)| !TextFingerprint::of(said).covers(&page.markdown)),
            },
            Stream::Ended { answer } => {
                let both = answer.as_deref().zip(still);
                StreamFacts::Ended {
                    agreement: both.map_or(Agreement::Unclear, |(said, page)| Agreement::between(said, &page.markdown)),
                    is_source: seen.evidence.stream_verbatim
                        && !has_documents
                        && both.is_some_and(|(said, page)| holds_all_of(said, page)),
                }
            }
            Stream::Failed(problem) => StreamFacts::Failed(Cause(problem.clone())),
        };
        // A stream that is open or has delivered its end knows better than a chat that was loaded before it.
        let knows_better = matches!(seen.stream, Stream::Open { .. } | Stream::Ended { .. });
        Self {
            layout: seen.page.layout.clone(),
            in_flight: seen.page.in_flight.clone(),
            obstacles: seen.page.obstacles.iter().map(|it| (Cause(it.problem.clone()), it.reach)).collect(),
            turn: seen.ours.map(TurnFacts::of),
            stream,
            saved: if knows_better { Check::Silent } else { seen.check.clone().map(Cause) },
            at_cut: covers(seen.cut_at),
            at_running: covers(seen.running_at),
            stop_pressed: seen.stop_pressed,
            stop_seen: seen.stop_seen,
            research_asked: seen.research,
            evidence: seen.evidence,
        }
    }
}

impl TurnFacts {
    fn of(Exchange { id, unmounted, reply, .. }: &Exchange) -> Self {
        Self {
            has_id: id.is_some(),
            unmounted: *unmounted,
            in_flight: reply.in_flight.clone(),
            done_marks: reply.done_marks.clone(),
            problem: reply.problem.clone().map(Cause),
            research: reply.research.without_handles(),
            framed: reply.frame.is_some(),
            panel_shut: reply.panel.as_ref().is_some_and(|panel| !panel.open) || !reply.documents.cards.is_empty(),
            folded: reply.folded,
            loading: reply.loading,
            placeholder: reply.placeholder,
            has_text: !reply.answer.markdown.trim().is_empty(),
            has_drawing: !reply.answer.warnings.is_empty(),
            uncarried: reply.uncarried,
        }
    }
}
