//! What the end of a reply means. Both transports and the saved chat give the same reasons.

use lastword_base::{Code, Problem};
use lastword_core::site::{Saved, Stream, Unfinished};

use crate::failure::{stopped, truncated};

#[derive(Clone)]
pub enum Ending {
    Finished,
    /// The turn goes on after a tool or a research.
    Handoff,
    Failed(Problem),
    /// A reason that is not known to mean a whole answer.
    Unknown,
}

pub fn question() -> Problem {
    Problem::new(Code::Question, "the model has asked a question, and waits for the answer")
}

pub fn switched(to: &str) -> Problem {
    let model = if to.is_empty() {
        "another model".to_owned()
    } else {
        format!("{:?}", to.chars().take(80).collect::<String>())
    };
    Problem::new(Code::ModelSwitched, format!("the site switched to {model} for this answer"))
}

/// `resets_at` is in seconds since 1970, or zero.
pub fn usage_limit(resets_at: u64) -> Problem {
    let at = i64::try_from(resets_at).ok().filter(|at| *at > 0).and_then(|at| jiff::Timestamp::from_second(at).ok());
    Problem { reset_at: at, ..Problem::new(Code::Quota, "a usage limit has been reached") }
}

impl Ending {
    /// `last_tool` is the tool that the reply called after its last text, if it did.
    pub fn of(stop_reason: &str, last_tool: &str) -> Self {
        let failed = |code, says| Self::Failed(Problem::new(code, says));
        match stop_reason {
            "max_tokens" => Self::Failed(truncated()),
            "user_canceled" => Self::Failed(stopped()),
            "tool_use_limit" => failed(Code::ToolLimit, "the answer hit the limit on tool calls"),
            "model_context_window_exceeded" => failed(Code::ThreadFull, "the chat is too long for the model"),
            "refusal" => failed(Code::TurnError, "the site broke the answer off as a refusal"),
            "error" => failed(Code::TurnError, "the site's answer failed"),
            _ if last_tool.starts_with("ask_user") => Self::Failed(question()),
            _ if last_tool == "launch_extended_search_task" => Self::Handoff,
            "tool_use" | "pause_turn" => Self::Handoff,
            "end_turn" => Self::Finished,
            _ => Self::Unknown,
        }
    }

    /// Another model's answer is let run to its end, so that its text is there to be read.
    pub fn unless(self, switched: Option<&Problem>) -> Self {
        match (self, switched) {
            (Self::Finished | Self::Unknown, Some(problem)) => Self::Failed(problem.clone()),
            (ending, _) => ending,
        }
    }

    pub fn into_stream(self, said: String) -> Stream {
        match self {
            Self::Finished => Stream::Ended { answer: Some(said).filter(|said| !said.is_empty()) },
            Self::Handoff => Stream::Unfinished { how: Unfinished::Handoff, said: Some(said) },
            Self::Failed(problem) => Stream::Failed(problem),
            Self::Unknown => Stream::Unfinished { how: Unfinished::Closed, said: Some(said) },
        }
    }

    pub fn into_saved(self) -> Saved {
        match self {
            Self::Finished => Saved::Finished,
            Self::Failed(problem) => Saved::Failed(problem),
            Self::Handoff | Self::Unknown => Saved::Unfinished,
        }
    }
}
