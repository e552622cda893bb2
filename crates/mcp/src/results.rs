//! Results as a client gets them. The text form is the structured form as JSON, so each is enough alone.

use lastword_base::{Code, Problem};
use lastword_core::report::{ErrorReport, Report, Status};
use lastword_core::warning::Warning;
use rmcp::model::CallToolResult;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use crate::call::Call;
use crate::{pages, resources};

/// How many characters of a running answer are shown. An agent may wait a hundred times, and pays for each.
const PARTIAL_CHARS: usize = 300;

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
    pub next: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Failure {
    ok: bool,
    error: Option<ErrorReport>,
    /// What to do now.
    next: Option<String>,
}

impl TurnResult {
    fn new(call: &Call, mut report: Report) -> Self {
        if let Some(error) = &mut report.error {
            error.retry_hint = match error.error_code {
                Code::InvalidInput => "correct the arguments and call again".into(),
                _ => in_tool_terms(call, &error.retry_hint),
            };
            error.message = in_tool_terms(call, &error.message);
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

    fn shortened(mut self) -> Self {
        let report = &mut self.report;
        shorten(&mut report.warnings);
        let cuts = [shorten(&mut report.sources), shorten(&mut report.files), shorten(&mut report.excluded)];
        for (name, cut) in ["sources", "files", "excluded"].into_iter().zip(cuts) {
            report.warnings.extend((cut > 0).then(|| Warning::ListShortened(format!("`{name}` has {cut} more"))));
        }
        if let Some(partial) = &mut report.partial_text {
            let shown = match report.status {
                Status::Polling => partial.char_indices().rev().nth(PARTIAL_CHARS - 1).map(|(at, _)| &partial[at..]),
                _ => pages::split(partial).first().copied(),
            };
            if let Some(shown) = shown.filter(|shown| shown.len() < partial.len()).map(str::to_owned) {
                report
                    .warnings
                    .push(Warning::PartialShortened(format!("the page has {} characters", partial.chars().count())));
                *partial = shown;
            }
        }
        self
    }
}

/// Returns how many items did not fit.
fn shorten<T: Serialize>(list: &mut Vec<T>) -> usize {
    let (before, mut used) = (list.len(), 0);
    list.retain(|item| {
        used += json!(item).to_string().len();
        used <= LIST_BYTES
    });
    before - list.len()
}

/// The engine words its hints for the command line. A command that no tool stands for is left to the user.
pub fn in_tool_terms(call: &Call, hint: &str) -> String {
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
    let hint = terms.into_iter().fold(hint.to_owned(), |hint, (command, tool)| hint.replace(command, tool));
    (call.shared.program.advice)(&hint)
}

/// A turn's result with one page of its answer. Handing over the last page collects the turn.
pub fn turn(call: &Call, mut report: Report, page: usize) -> CallToolResult {
    let (Some(answer), Some(id), Some(turn)) = (report.answer_text.clone(), report.session_id.clone(), report.turn)
    else {
        let is_error = !report.ok;
        return without_answer(call, report, is_error);
    };
    let pages = pages::split(&answer);
    let Some(part) = page.checked_sub(1).and_then(|at| pages.get(at)) else {
        let problem = Problem::input(format!("there is no page {page}; the last is {}", pages.len()));
        return without_answer(call, report.failed(problem), true);
    };
    let is_last = page == pages.len();
    if is_last && !call.context.ct.is_cancelled() {
        call.shared.engine.mark_collected(&report);
    }
    let answer_path = call.shared.engine.answer_path(&report).map(|path| path.display().to_string());
    let answer_part = report.answer_text.take_if(|_| pages.len() > 1).map(|_| (*part).to_owned());
    if !is_last {
        report.sources.clear();
    }
    let (count, following) = (pages.len(), page + 1);
    let next = (!is_last).then(|| {
        format!("this is page {page} of {count}: call web_ai_read_answer with sessionId {id}, turn {turn} and page {following}")
    });
    let (page, pages, answer_uri) = (Some(page), Some(count), Some(resources::uri(&id, turn)));
    structured(&TurnResult { report, answer_part, page, pages, answer_path, answer_uri, next }.shortened(), false)
}

/// One result among several, which share `bytes_left`. Texts and lists that do not fit are left to be read alone.
pub fn member(call: &Call, report: Report, bytes_left: &mut usize) -> TurnResult {
    let answer_path = call.shared.engine.answer_path(&report).map(|path| path.display().to_string());
    let mut result = TurnResult { answer_path, ..TurnResult::new(call, report) }.shortened();
    if matches!(result.report.status, Status::Sent | Status::Polling) {
        result.next = None;
    }
    let report = &mut result.report;
    let Report { answer_text, partial_text, sources, files, excluded, warnings, .. } = &*report;
    let bulk = json!([answer_text, partial_text, sources, files, excluded, warnings]);
    if let Some(left) = bytes_left.checked_sub(bulk.to_string().len()) {
        *bytes_left = left;
        if !call.context.ct.is_cancelled() {
            call.shared.engine.mark_collected(report);
        }
        return result;
    }
    if let (Some(_), Some(id), Some(turn)) = (report.answer_text.take(), &report.session_id, report.turn) {
        result.next =
            Some(format!("the answer does not fit here: call web_ai_read_answer with sessionId {id} and turn {turn}"));
    }
    (report.partial_text, report.sources, report.files, report.warnings) = Default::default();
    if !std::mem::take(&mut report.excluded).is_empty() {
        let warning =
            Warning::ListShortened("files were left out of the context, and web_ai_read_answer lists them".into());
        report.warnings.push(warning);
    }
    result
}

pub fn structured(result: &impl Serialize, is_error: bool) -> CallToolResult {
    if is_error { CallToolResult::structured_error(json!(result)) } else { CallToolResult::structured(json!(result)) }
}

pub fn without_answer(call: &Call, report: Report, is_error: bool) -> CallToolResult {
    structured(&TurnResult::new(call, report).shortened(), is_error)
}

/// `ok`, then the fields of `value`.
pub fn success(value: &impl Serialize) -> CallToolResult {
    let fields = if let Value::Object(fields) = json!(value) { fields } else { Default::default() };
    CallToolResult::structured(std::iter::once(("ok".to_owned(), json!(true))).chain(fields).collect())
}

/// The refusal of a call that is about no one turn.
pub fn failure(call: &Call, problem: Problem) -> CallToolResult {
    let TurnResult { report, next, .. } = TurnResult::new(call, problem.into());
    structured(&Failure { ok: false, error: report.error, next }, true)
}
