//! Gemini's `StreamGenerate`: length-prefixed frames, each with the whole text so far.

use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::Response;
use axum::routing::post;
use axum::{Form, Router};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{follow, refusal, setup, streamed, unknown_format};
use crate::chat::{Event, TurnHandle};
use crate::timeline::ask;
use crate::world::{Load, World};
use crate::{Ending, Wire};

const JSON: &str = "application/json; charset=utf-8";
const BACKGROUND_JOB: &str = "http://googleusercontent.com/agentic_processing_chip/0";
/// The page shows nothing of this.
const SUGGESTIONS: &str = "\n\n<ElicitationsGroup message=\"You could go on with:\">\n  <Elicitation label=\"More\" query=\"More\"/>\n</ElicitationsGroup>";
const PASSING_FAULT: u32 = 1013;
const USAGE_LIMIT: u32 = 1037;

pub(super) fn routes() -> Router<Arc<World>> {
    Router::new()
        .route("/_/BardChatUi/data/assistant.lamda.BardFrontendService/StreamGenerate", post(generate))
        .route("/moved/gemini", post(generate))
}

#[derive(Deserialize)]
pub(super) struct Request {
    #[serde(rename = "f.req")]
    envelope: String,
    load: usize,
    setup: String,
}

impl Request {
    /// The page's load, and the new turn unless the prompt is turned away.
    pub(super) fn ask(&self, world: &Arc<World>) -> Result<(Load, Option<TurnHandle>), StatusCode> {
        let (load, prompt) = world.load(self.load).zip(self.prompt()).ok_or(StatusCode::BAD_REQUEST)?;
        let turn = ask(world, &load.chat, prompt, None, setup(&serde_json::from_str(&self.setup).unwrap_or_default()));
        Ok((load, turn))
    }

    fn prompt(&self) -> Option<String> {
        let outer: Value = serde_json::from_str(&self.envelope).ok()?;
        let inner: Value = serde_json::from_str(outer[1].as_str()?).ok()?;
        inner[0][0].as_str().map(str::to_owned)
    }
}

async fn generate(State(world): State<Arc<World>>, Form(request): Form<Request>) -> Result<Response, StatusCode> {
    let (load, Some(turn)) = request.ask(&world)? else {
        return Ok(refusal(StatusCode::TOO_MANY_REQUESTS, "Too many requests"));
    };
    if load.page.wire == Wire::UnknownFormat {
        return Ok(streamed(JSON, "\n", follow(&turn), unknown_format));
    }
    let mut frames = Frames { chat: load.chat.id.clone(), reply: turn.ids().reply, ..Frames::default() };
    Ok(streamed(JSON, ")]}'\n\n", follow(&turn), move |event| frames.encode(event)))
}

#[derive(Default)]
struct Frames {
    chat: String,
    reply: String,
    thoughts: String,
    text: String,
    /// Where the current message starts in `text`.
    part: usize,
}

impl Frames {
    fn encode(&mut self, event: &Event) -> String {
        match event {
            Event::Accepted => {}
            Event::Thought(text) | Event::Aside(text) => self.thoughts.push_str(text),
            Event::Part(_) => {
                if !self.text.is_empty() {
                    self.text.push_str("\n\n");
                }
                self.part = self.text.len();
            }
            Event::Append(text) => self.text.push_str(text),
            Event::Rewrite(text) => self.text.replace_range(self.part.., text),
            Event::Background(placeholder) => {
                self.text = format!("{placeholder}\n{BACKGROUND_JOB}");
                return self.snapshot(true);
            }
            Event::End(Ending::Finished | Ending::NoDoneMark | Ending::Truncated | Ending::Comparison(_)) => {
                self.text.extend((!self.text.is_empty()).then_some(SUGGESTIONS));
                let title =
                    json!([null, [format!("c_{}", self.chat), format!("r_{}", self.reply)], { "11": ["A title"] }]);
                let after =
                    [json!(["wrb.fr", null, title.to_string()]), json!(["di", 1]), json!(["e", 9, null, null, 1])];
                return self.snapshot(true) + &after.map(frame).concat();
            }
            Event::FalseEnd | Event::HandOff(_) | Event::Cut | Event::End(Ending::Stopped) => return String::new(),
            Event::End(Ending::UsageLimit) => return failure(USAGE_LIMIT),
            Event::End(_) => return failure(PASSING_FAULT),
        }
        self.snapshot(false)
    }

    fn snapshot(&self, finished: bool) -> String {
        let mut candidate = vec![Value::Null; 38];
        candidate[0] = json!(format!("rc_{}", self.reply));
        candidate[1] = json!([self.text]);
        candidate[8] = json!([if finished { 2 } else { 1 }]);
        candidate[37] = json!([[self.thoughts]]);
        let mut body = vec![Value::Null; 26];
        body[1] = json!([format!("c_{}", self.chat), format!("r_{}", self.reply)]);
        body[4] = json!([candidate]);
        body[25] = json!(finished.then_some("saved"));
        frame(json!(["wrb.fr", null, json!(body).to_string()]))
    }
}

fn failure(code: u32) -> String {
    frame(json!(["wrb.fr", null, null, null, null, [null, null, [[null, [code]]]]]))
}

fn frame(entry: Value) -> String {
    let text = json!([entry]).to_string();
    format!("{}\n{text}\n", text.encode_utf16().count())
}
