//! Claude's newer transport. One call sends, and the answer comes as protobuf on another, which closes every so often
//! whatever the answer is doing. Each opening begins with the whole chat.

use std::io::{self, Write};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use flate2::Compression;
use flate2::write::GzEncoder;
use futures_util::{StreamExt, stream};
use serde::Deserialize;

use super::claude::{RESETS_AT, take_prompt};
use super::protobuf::{Message, holding};
use super::{CROSS_ORIGIN, refusal, unknown_format};
use crate::chat::{Event, Stage, Turn, View};
use crate::world::World;
use crate::{Ending, Wire};

const SERVICE: &str = "/claudeai-rpc/anthropic.bard.api.v1alpha.ConversationService";

/// Far shorter than on the site, so that most answers meet a closing.
const STAYS_OPEN: Duration = Duration::from_millis(1200);

/// The fields of an update. An item is deleted by its id, in the field that is this much further on.
const MESSAGE: u64 = 3;
const GROUP: u64 = 4;
const BLOCK: u64 = 5;
const TO_DELETED: u64 = 7;

pub(super) fn routes() -> Router<Arc<World>> {
    Router::new()
        .route(&format!("{SERVICE}/PerformAction"), post(act))
        .route(&format!("{SERVICE}/StreamTimeline"), post(open))
        .route("/moved/claude/act", post(act))
        .route("/moved/claude/follow", post(open))
}

async fn act(State(world): State<Arc<World>>, body: Bytes) -> Result<Response, StatusCode> {
    Ok(match take_prompt(&world, &body)? {
        (_, Some(_)) => (CROSS_ORIGIN, [("content-type", "application/proto")]).into_response(),
        (_, None) => refusal(StatusCode::TOO_MANY_REQUESTS, "Too many requests"),
    })
}

#[derive(Deserialize)]
struct Opening {
    load: usize,
    /// Only the chat as it stands is wanted.
    #[serde(default)]
    once: bool,
}

async fn open(State(world): State<Arc<World>>, Query(opening): Query<Opening>) -> Result<Response, StatusCode> {
    let load = world.load(opening.load).ok_or(StatusCode::NOT_FOUND)?;
    let mut turns = load.chat.turns.subscribe();
    let first = Told::of(&load.chat.id, &turns.borrow_and_update());
    let snapshot = first.snapshot();
    let changes = stream::unfold((turns, first), |(mut turns, told)| async move {
        turns.changed().await.ok()?;
        let now = Told::of(&told.chat, &turns.borrow_and_update());
        let frames =
            if now.cuts > told.cuts { Err(io::ErrorKind::ConnectionReset.into()) } else { Ok(now.since(&told)) };
        Some((frames, (turns, now)))
    });
    let changes = changes.take_until(tokio::time::sleep(if opening.once { Duration::ZERO } else { STAYS_OPEN }));
    let frames = stream::iter([Ok(snapshot)]).chain(changes).chain(stream::iter([io::Result::Ok(envelope(2, b"{}"))]));
    let is_unknown = load.page.wire == Wire::UnknownFormat && !opening.once;
    let frames =
        frames.map(move |it| it.map(|known| if is_unknown { unknown_format(&Event::Accepted).into() } else { known }));
    Ok((CROSS_ORIGIN, [("content-type", "application/connect+proto")], Body::from_stream(frames)).into_response())
}

fn envelope(flags: u8, payload: &[u8]) -> Vec<u8> {
    [&[flags], &(payload.len() as u32).to_be_bytes()[..], payload].concat()
}

fn frame(kind: u64, event: Message) -> Vec<u8> {
    envelope(0, &holding(1, holding(kind, event)).0)
}

/// A message, a group or a block.
#[derive(PartialEq)]
struct Item {
    kind: u64,
    id: String,
    fields: Message,
    text: String,
}

impl Item {
    fn add_to(&self, update: Message) -> Message {
        let mut whole = holding(1, &self.id);
        whole.0.extend(&self.fields.0);
        update.bytes(self.kind, if self.text.is_empty() { whole } else { whole.bytes(9, &self.text) })
    }
}

/// What a connection has been told of a chat.
struct Told {
    chat: String,
    items: Vec<Item>,
    /// Idle is 1, running 2, waiting for input 3, and failed 5.
    status: u64,
    ending: Option<Ending>,
    cuts: usize,
}

impl Told {
    fn of(chat: &str, turns: &[Turn]) -> Self {
        let views = || turns.iter().map(|turn| &turn.view).filter(|view| view.accepted);
        let status = match views().next_back().map(|view| &view.ending) {
            Some(None) => 2,
            Some(Some(Ending::Question)) => 3,
            Some(Some(Ending::UsageLimit | Ending::Overloaded)) => 5,
            _ => 1,
        };
        Self {
            chat: chat.to_owned(),
            items: views().zip(0..).flat_map(|(view, at)| items(view, at * 3)).collect(),
            status,
            ending: views().next_back().and_then(|view| view.ending.clone()),
            cuts: turns.iter().flat_map(|turn| &turn.events).filter(|event| matches!(event, Event::Cut)).count(),
        }
    }

    fn conversation(&self) -> Message {
        let conversation = holding(1, &self.chat).number(3, self.status);
        let conversation = match self.ending {
            Some(Ending::UsageLimit) => conversation.number(35, 1).bytes(61, Message::default().number(1, RESETS_AT)),
            Some(Ending::Overloaded) => conversation.number(35, 2),
            _ => conversation,
        };
        holding(2, conversation)
    }

    fn snapshot(&self) -> Vec<u8> {
        let update = self.items.iter().fold(self.conversation().number(1, 1), |update, item| item.add_to(update));
        let mut zipped = GzEncoder::new(Vec::new(), Compression::fast());
        zipped.write_all(&holding(1, holding(1, update)).0).expect("memory takes any write");
        envelope(1, &zipped.finish().expect("memory takes any write"))
    }

    fn since(&self, before: &Self) -> Vec<u8> {
        let (mut frames, mut update) = (Vec::new(), Message::default());
        let status = (self.status != before.status).then(|| frame(1, self.conversation()));
        frames.extend(status.clone().filter(|_| self.status == 2));
        for gone in before.items.iter().filter(|old| self.items.iter().all(|item| item.id != old.id)) {
            update = update.bytes(gone.kind + TO_DELETED, &gone.id);
        }
        for item in self.items.iter().filter(|item| !before.items.contains(item)) {
            let old = before.items.iter().find(|old| old.id == item.id && old.fields == item.fields);
            match old.and_then(|old| item.text.strip_prefix(&old.text)) {
                Some(more) => frames.push(frame(2, holding(1, &item.id).bytes(2, more))),
                None => update = item.add_to(update),
            }
        }
        frames.extend(self.ending.as_ref().filter(|_| self.ending != before.ending).and_then(notice));
        frames.extend((!update.0.is_empty()).then(|| frame(1, update)));
        frames.extend(status.filter(|_| self.status != 2));
        // A heartbeat.
        frames.push(frame(6, Message::default()));
        frames.concat()
    }
}

fn notice(ending: &Ending) -> Option<Vec<u8>> {
    Some(match ending {
        Ending::Error(words) | Ending::ErrorWithoutRetry(words) => frame(3, holding(2, words)),
        Ending::Overloaded => frame(3, holding(2, "Overloaded")),
        Ending::UsageLimit => frame(4, holding(2, Message::default().number(1, RESETS_AT)).number(1, 3)),
        Ending::ModelSwitched => frame(8, holding(2, holding(1, "claude-haiku-5-5"))),
        _ => return None,
    })
}

/// `index` is that of the prompt among the chat's messages.
fn items(view: &View, index: u64) -> Vec<Item> {
    let item = |kind, id: &str, fields, text: &str| Item { kind, id: id.to_owned(), fields, text: text.to_owned() };
    let message = |role, offset| Message::default().number(3, role).number(4, index + offset);
    let stop_reason = view.ending.as_ref().map_or(0, |ending| match ending {
        Ending::Finished | Ending::NoDoneMark | Ending::Question | Ending::ModelSwitched => 1,
        Ending::Truncated => 2,
        Ending::Stopped => 10,
        Ending::ToolLimit => 12,
        _ => 11,
    });
    let ids = &view.ids;
    let reply = message(2, 1).number(6, view.ending.is_some().into()).number(7, stop_reason).bytes(11, &ids.prompt);
    let reply =
        if view.ending == Some(Ending::ModelSwitched) { reply.bytes(27, holding(1, "Switched")) } else { reply };
    let mut items = vec![item(MESSAGE, &ids.prompt, message(1, 0), ""), item(MESSAGE, &ids.reply, reply, "")];
    let mut add = |id: &str, style, text: &str, research| {
        let (group, place) = (format!("group-{id}"), items.len() as u64);
        items.push(item(GROUP, &group, holding(2, &ids.reply).number(3, place).number(4, style), ""));
        let display = holding(9, Message::default().number(1, research));
        let fields = if research > 0 { holding(2, &group).bytes(13, display) } else { holding(2, &group) };
        items.push(item(BLOCK, &format!("block-{id}"), fields, text));
    };
    add(&ids.reply, 2, &view.thinking.iter().chain(&view.comments).cloned().collect::<String>(), 0);
    view.parts.iter().for_each(|part| add(&part.id, 1, &part.markdown, 0));
    view.document.iter().for_each(|job| add(&ids.prompt, 1, "", if job.stage == Stage::Report { 5 } else { 2 }));
    // Compaction puts an empty message after a reply.
    if stop_reason == 1 {
        items.push(item(MESSAGE, &format!("divider-{}", ids.reply), message(2, 2).bytes(11, &ids.reply), ""));
    }
    items
}
