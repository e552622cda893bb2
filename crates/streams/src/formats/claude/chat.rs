//! A chat as the timeline's updates describe it: messages, which hold groups, which hold blocks.

use std::collections::HashMap;

use lastword_base::{Code, Problem};
use lastword_core::site::{Saved, key_of_place};

use super::ending::{Ending, question, switched, usage_limit};
use crate::protobuf::{field, fields, number, text};

/// The fields of an update.
const REPLACES_ALL: u64 = 1;
const CONVERSATION: u64 = 2;
const MESSAGE: u64 = 3;
const GROUP: u64 = 4;
const BLOCK: u64 = 5;
const DELETED_MESSAGE: u64 = 10;
const DELETED_GROUP: u64 = 11;
const DELETED_BLOCK: u64 = 12;

const ID: &[u64] = &[1];

#[derive(Clone, Default, PartialEq)]
enum Status {
    #[default]
    Unknown,
    Idle,
    Busy,
    Halted(Problem),
}

#[derive(Clone, PartialEq)]
struct Message {
    id: String,
    parent: String,
    is_prompt: bool,
    index: u64,
    is_complete: bool,
    stop_reason: &'static str,
    switched: Option<Problem>,
}

#[derive(Clone, PartialEq)]
struct Group {
    message: String,
    index: u64,
    /// The others hold thinking and tools.
    is_inline: bool,
}

#[derive(Clone, PartialEq)]
struct Block {
    group: String,
    index: u64,
    text: String,
    /// The page shows it among the steps, and not as a body.
    is_folded: bool,
    research: u64,
}

#[derive(Clone, Default, PartialEq)]
pub struct Chat {
    status: Status,
    /// In the order of the chat, and among equals in that of arrival.
    messages: Vec<Message>,
    groups: HashMap<String, Group>,
    blocks: HashMap<String, Block>,
}

pub fn is_snapshot(update: &[u8]) -> bool {
    number(update, &[REPLACES_ALL]) != 0
}

/// Empty if the update does not say.
pub fn chat_of(update: &[u8]) -> String {
    text(update, &[CONVERSATION, 1])
}

impl Status {
    fn read(conversation: &[u8]) -> Option<Self> {
        let halted = |code, says| Self::Halted(Problem::new(code, says));
        let (input, error) = (number(conversation, &[28]), number(conversation, &[35]));
        Some(match number(conversation, &[3]) {
            0 => return None,
            1 | 4 => Self::Idle,
            2 | 6 => Self::Busy,
            3 if input == 1 => halted(Code::Approval, "the site asks for a permission"),
            3 => Self::Halted(question()),
            5 if matches!(error, 1 | 12 | 13) => Self::Halted(usage_limit(number(conversation, &[61, 1]))),
            5 if error == 2 => halted(Code::Overloaded, "the site is overloaded"),
            5 if error == 8 => halted(Code::ThreadFull, "the chat is too long for the model"),
            5 => halted(Code::TurnError, "the site's answer failed"),
            _ => Self::Unknown,
        })
    }
}

impl Message {
    fn read(message: &[u8]) -> Self {
        let stop_reason = match number(message, &[7]) {
            0 => "",
            1 => "end_turn",
            2 => "max_tokens",
            3 => "tool_use",
            4 => "refusal",
            7 => "pause_turn",
            8 | 9 => "model_context_window_exceeded",
            10 | 13 => "user_canceled",
            11 => "error",
            12 => "tool_use_limit",
            _ => "unknown",
        };
        Self {
            id: text(message, ID),
            parent: text(message, &[11]),
            is_prompt: number(message, &[3]) == 1,
            index: number(message, &[4]),
            is_complete: number(message, &[6]) != 0,
            stop_reason,
            switched: field(message, &[27]).map(|_| switched("")),
        }
    }
}

impl Chat {
    pub fn update(&mut self, update: &[u8]) {
        if is_snapshot(update) {
            *self = Self::default();
        }
        for (kind, item) in fields(update) {
            let deleted = || String::from_utf8_lossy(item).into_owned();
            match kind {
                CONVERSATION => self.status = Status::read(item).unwrap_or_else(|| self.status.clone()),
                MESSAGE => self.put_message(Message::read(item)),
                GROUP => {
                    let (message, index, is_inline) = (text(item, &[2]), number(item, &[3]), number(item, &[4]) == 1);
                    self.groups.insert(text(item, ID), Group { message, index, is_inline });
                }
                BLOCK => {
                    let block = Block {
                        group: text(item, &[2]),
                        index: number(item, &[3]),
                        text: text(item, &[9]),
                        is_folded: number(item, &[24]) == 2,
                        research: number(item, &[13, 9, 1]),
                    };
                    self.blocks.insert(text(item, ID), block);
                }
                DELETED_MESSAGE => self.messages.retain(|message| message.id.as_bytes() != item),
                DELETED_GROUP => _ = self.groups.remove(&deleted()),
                DELETED_BLOCK => _ = self.blocks.remove(&deleted()),
                _ => {}
            }
        }
        self.messages.sort_by_key(|message| message.index);
    }

    fn put_message(&mut self, message: Message) {
        match self.messages.iter_mut().find(|known| known.id == message.id) {
            Some(known) => *known = message,
            None => self.messages.push(message),
        }
    }

    pub fn append(&mut self, append: &[u8]) {
        if let Some(block) = self.blocks.get_mut(&text(append, ID)) {
            block.text.push_str(&text(append, &[2]));
        }
    }

    pub fn is_busy(&self) -> bool {
        self.status == Status::Busy
    }

    pub fn has_open_reply(&self) -> bool {
        self.reply(&self.messages).is_some_and(|reply| !reply.is_complete)
    }

    fn blocks_of(&self, message: &Message) -> Vec<(&Group, &Block)> {
        let placed = self.blocks.values().filter_map(|block| Some((self.groups.get(&block.group)?, block)));
        let mut blocks: Vec<_> = placed.filter(|(group, _)| group.message == message.id).collect();
        blocks.sort_by_key(|(group, block)| (group.index, block.index));
        blocks
    }

    /// The reply to the last prompt among these. Compaction adds an empty message after it.
    fn reply<'m>(&self, messages: &'m [Message]) -> Option<&'m Message> {
        let replies = messages.rsplit(|message| message.is_prompt).next()?;
        let is_divider = |message: &Message| {
            replies.iter().any(|reply| reply.id == message.parent)
                && matches!(message.stop_reason, "" | "end_turn")
                && self.blocks_of(message).iter().all(|(_, block)| block.text.is_empty())
        };
        replies.iter().rfind(|message| !is_divider(message))
    }

    pub fn said(&self) -> String {
        let blocks = self.reply(&self.messages).map(|reply| self.blocks_of(reply)).unwrap_or_default();
        let bodies =
            blocks.iter().filter(|(group, block)| group.is_inline && !block.is_folded && !block.text.is_empty());
        bodies.map(|(_, block)| block.text.as_str()).collect::<Vec<_>>().join("\n\n")
    }

    fn ending_of(&self, reply: &Message) -> Option<Ending> {
        let research = self.blocks_of(reply).iter().map(|(_, block)| block.research).rfind(|status| *status != 0);
        let ending = match (Ending::of(reply.stop_reason, ""), research) {
            (Ending::Finished, Some(1..=4 | 8)) => Ending::Handoff,
            (Ending::Finished, Some(6 | 7 | 9)) => {
                Ending::Failed(Problem::new(Code::TurnError, "the research ended without a report"))
            }
            (ending, _) => ending.unless(reply.switched.as_ref()),
        };
        reply.is_complete.then_some(ending)
    }

    /// How the last turn has ended. That takes both an idle chat and a complete reply.
    pub fn ending(&self) -> Option<Ending> {
        match (&self.status, self.reply(&self.messages).and_then(|reply| self.ending_of(reply))) {
            (Status::Unknown | Status::Busy, _) => None,
            (Status::Halted(_), Some(Ending::Failed(own))) if own.code != Code::TurnError => Some(Ending::Failed(own)),
            (Status::Halted(problem), _) => Some(Ending::Failed(problem.clone())),
            (Status::Idle, ending) => ending,
        }
    }

    /// How the reply to this prompt stands.
    pub fn saved(&self, prompt: &str) -> Saved {
        let prompts: Vec<_> = self.messages.iter().enumerate().filter(|(_, message)| message.is_prompt).collect();
        let is_last_place = prompts.len().checked_sub(1).filter(|last| key_of_place(*last) == prompt);
        let Some(place) = prompts.iter().position(|(_, message)| message.id == prompt).or(is_last_place) else {
            return Saved::Unclear;
        };
        let ending = match prompts.get(place + 1) {
            Some((next, _)) => self.reply(&self.messages[..*next]).and_then(|reply| self.ending_of(reply)),
            None => self.ending(),
        };
        ending.map_or(Saved::Unfinished, Ending::into_saved)
    }
}
