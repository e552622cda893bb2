//! Results as a client gets them. The text form is the structured form as JSON, so each is enough alone.

use lastword_base::{Code, Problem};
use lastword_core::report::{ErrorReport, Report, Sent, Status};
use rmcp::model::CallToolResult;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use crate::catalogue::Kind;
use crate::handler::Context;
use crate::{Shared, pages, resources};

/// How many characters of a running answer are shown. An agent may wait a hundred times, and pays for each.
const GLIMPSE: usize = 300;

/// How many bytes of JSON each of a result's lists may take.
const LIST_BYTES: usize = 4_000;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TurnResult {
    #[serde(flatten)]
    report: Report,
    /// One page of a proven answer that is too long for `answerText`.
    #[serde(skip_serializing_if = "Option::is_none")]
    answer_part: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    page: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pages: Option<usize>,
    /// The whole answer, as a file on the server's machine.
    #[serde(skip_serializing_if = "Option::is_none")]
    answer_path: Option<String>,
    /// The whole answer, as a resource.
    #[serde(skip_serializing_if = "Option::is_none")]
    answer_uri: Option<String>,
    /// What to do now. Absent when there is nothing left to do.
    #[serde(skip_serializing_if = "Option::is_none")]
    next: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Failure {
    ok: bool,
    error: Option<ErrorReport>,
    /// What to do now.
    next: Option<String>,
}

impl TurnResult {
    fn new(shared: &Shared, mut report: Report) -> Self {
        if let Some(error) = &mut report.error {
            error.retry_hint = match error.error_code {
                Code::InvalidInput => "correct the arguments and call again".into(),
                _ => in_tool_terms(shared, &error.retry_hint),
            };
            error.message = in_tool_terms(shared, &error.message);
        }
        let next = match (&report.error, &report.session_id, report.status) {
            (Some(error), ..) => Some(error.retry_hint.clone()),
            (None, Some(id), Status::Sent | Status::Polling) => Some(format!(
                "the answer is not ready: call web_ai_wait_response with sessionId {id}, and do not submit again"
            )),
            _ => None,
        };
        Self { report, answer_part: None, page: None, pages: None, answer_path: None, answer_uri: None, next }
    }

    pub fn has_next(&self) -> bool {
        self.next.is_some()
    }

    fn finish(self, is_error: bool) -> CallToolResult {
        let result = json!(self.shortened());
        if is_error { CallToolResult::structured_error(result) } else { CallToolResult::structured(result) }
    }

    fn shortened(mut self) -> Self {
        let report = &mut self.report;
        shorten(&mut report.warnings);
        let cuts = [shorten(&mut report.sources), shorten(&mut report.files), shorten(&mut report.excluded)];
        for (name, cut) in ["sources", "files", "excluded"].into_iter().zip(cuts) {
            report.warnings.extend((cut > 0).then(|| format!("list-shortened: `{name}` has {cut} more")));
        }
        if let Some(partial) = &mut report.partial_text {
            let shown = match report.status {
                Status::Polling => partial.char_indices().rev().nth(GLIMPSE - 1).map(|(at, _)| &partial[at..]),
                _ => pages::split(partial).first().copied(),
            };
            if let Some(shown) = shown.filter(|shown| shown.len() < partial.len()).map(str::to_owned) {
                report.warnings.push(format!("partial-shortened: the page has {} characters", partial.chars().count()));
                *partial = shown;
            }
        }
        self
    }
}

/// Returns how many items there was no room for.
fn shorten<T: Serialize>(list: &mut Vec<T>) -> usize {
    let (before, mut used) = (list.len(), 0);
    list.retain(|item| {
        used += json!(item).to_string().len();
        used <= LIST_BYTES
    });
    before - list.len()
}

/// The engine words its hints for the command line. A command that no tool stands for is left to the user.
pub fn in_tool_terms(shared: &Shared, hint: &str) -> String {
    let terms = [
        ("run `lastword poll ", "call `web_ai_wait_response with sessionId "),
        ("`lastword poll ", "`web_ai_wait_response with sessionId "),
        ("run `lastword stop ", "call `web_ai_stop with sessionId "),
        ("`lastword stop ", "`web_ai_stop with sessionId "),
        ("`lastword ask --session ", "`web_ai_submit_prompt with sessionId "),
        ("`lastword sessions adopt ", "`web_ai_copy_markdown with url "),
        ("`lastword sessions list`", "`web_ai_list_sessions`"),
        (" --navigate`", " and navigate true`"),
        ("`--max-tokens`", "`maxContextTokens`"),
        ("; `--allow-secrets` sends it all the same", ""),
        ("run `lastword login ", "have the user run `lastword login "),
        ("run the command again", "repeat the call"),
    ];
    (shared.program.advice)(
        &terms.into_iter().fold(hint.to_owned(), |hint, (command, tool)| hint.replace(command, tool)),
    )
}

/// A turn's result with one page of its answer. Handing over the last page collects the turn.
pub fn turn(shared: &Shared, mut report: Report, page: usize, context: &Context) -> CallToolResult {
    let (Some(answer), Some(id), Some(turn)) = (report.answer_text.clone(), report.session_id.clone(), report.turn)
    else {
        let is_error = !report.ok;
        return TurnResult::new(shared, report).finish(is_error);
    };
    let pages = pages::split(&answer);
    let Some(part) = page.checked_sub(1).and_then(|at| pages.get(at)) else {
        let problem = Problem::input(format!("there is no page {page}; the last is {}", pages.len()));
        return TurnResult::new(shared, report.failed(problem)).finish(true);
    };
    let is_last = page == pages.len();
    if is_last && !context.ct.is_cancelled() {
        shared.engine.mark_collected(&report);
    }
    let answer_path = shared.engine.answer_path(&report).map(|path| path.display().to_string());
    let answer_part = report.answer_text.take_if(|_| pages.len() > 1).map(|_| (*part).to_owned());
    if !is_last {
        report.sources.clear();
    }
    let next = format!(
        "this is page {page} of {}: call web_ai_read_answer with sessionId {id}, turn {turn} and page {}",
        pages.len(),
        page + 1
    );
    TurnResult {
        answer_part,
        page: Some(page),
        pages: Some(pages.len()),
        answer_path,
        answer_uri: Some(resources::uri(&id, turn)),
        next: (!is_last).then_some(next),
        report,
    }
    .finish(false)
}

/// One result among several, which share `room` bytes. Texts and lists that do not fit are left to be read alone.
pub fn member(shared: &Shared, report: Report, room: &mut usize, context: &Context) -> TurnResult {
    let answer_path = shared.engine.answer_path(&report).map(|path| path.display().to_string());
    let mut result = TurnResult { answer_path, ..TurnResult::new(shared, report) }.shortened();
    if matches!(result.report.status, Status::Sent | Status::Polling) {
        result.next = None;
    }
    let report = &mut result.report;
    let Report { answer_text, partial_text, sources, files, excluded, warnings, .. } = &*report;
    let bulk = json!([answer_text, partial_text, sources, files, excluded, warnings]);
    if let Some(left) = room.checked_sub(bulk.to_string().len()) {
        *room = left;
        if !context.ct.is_cancelled() {
            shared.engine.mark_collected(report);
        }
        return result;
    }
    if let (Some(_), Some(id), Some(turn)) = (report.answer_text.take(), &report.session_id, report.turn) {
        result.next =
            Some(format!("the answer does not fit here: call web_ai_read_answer with sessionId {id} and turn {turn}"));
    }
    (report.partial_text, report.sources, report.files, report.warnings) = Default::default();
    if !std::mem::take(&mut report.excluded).is_empty() {
        report
            .warnings
            .push("list-shortened: files were left out of the context, and web_ai_read_answer lists them".into());
    }
    result
}

/// The result of a stop that did what it was asked to, which is no error of the call's.
pub fn stopped(shared: &Shared, report: Report) -> CallToolResult {
    TurnResult::new(shared, report).finish(false)
}

/// `ok`, then the fields of `value`.
pub fn success(value: &impl Serialize) -> CallToolResult {
    let fields = if let Value::Object(fields) = json!(value) { fields } else { Default::default() };
    CallToolResult::structured(std::iter::once(("ok".to_owned(), json!(true))).chain(fields).collect())
}

pub fn refusal(shared: &Shared, problem: Problem, kind: Kind) -> CallToolResult {
    let mut result = TurnResult::new(shared, problem.into());
    match kind {
        Kind::Submit => result.finish(true),
        // `no` would invite a second send of a prompt that this call knows nothing about.
        Kind::Wait | Kind::Read | Kind::Copy | Kind::Stop => {
            result.report.sent = Sent::Unknown;
            result.finish(true)
        }
        Kind::WaitPanel | Kind::List | Kind::Doctor | Kind::Snapshot | Kind::Click => {
            CallToolResult::structured_error(json!(Failure {
                ok: false,
                error: result.report.error,
                next: result.next
            }))
        }
    }
}
