//! A careful script. It asks under one idempotency key, does what each result tells it to, and knows nothing else.

use std::time::Duration;

use serde_json::Value;

use super::stage::{PROMPT, Stage};
use super::{Claim, Style};

/// How many failures it takes with no fault at work before it gives up.
const TRIES: usize = 4;

const BETWEEN_TRIES: Duration = Duration::from_millis(400);

enum Next {
    /// The same request under the same key.
    Ask,
    Poll {
        session: String,
        navigate: bool,
    },
    /// Read the chat at this address again, in place of an answer that was damaged on disk.
    Adopt(String),
    Done,
}

pub(super) struct Caller<'a> {
    stage: &'a Stage<'a>,
    style: Style,
    /// The flags that say where the prompt goes.
    chat: Vec<String>,
    pub claims: Vec<Claim>,
}

impl<'a> Caller<'a> {
    pub fn new(stage: &'a Stage<'a>, style: Style, chat: Vec<String>) -> Self {
        Self { stage, style, chat, claims: Vec::new() }
    }

    pub async fn get_answer(&mut self) {
        let (mut next, mut failures) = (Next::Ask, 0);
        while !matches!(next, Next::Done) && failures < TRIES {
            let calm = self.stage.faults_at_work.get() == 0;
            let Some(result) = self.call(&next).await else {
                next = Next::Ask;
                continue;
            };
            next = self.follow(&result);
            if result["ok"] != true && !matches!(next, Next::Done) {
                failures += usize::from(calm && self.stage.faults_at_work.get() == 0);
                tokio::time::sleep(BETWEEN_TRIES).await;
            }
        }
    }

    /// An answer that was given once must be there to be had again.
    pub async fn ask_once_more(&mut self) {
        if self.claims.last().is_some_and(|claim| claim.answer.is_some()) {
            self.style = Style::Ask;
            self.get_answer().await;
        }
    }

    /// `None` if the command was killed.
    async fn call(&mut self, next: &Next) -> Option<Value> {
        let mut args = match next {
            Next::Poll { session, navigate } => {
                let command = if self.style == Style::SendThenWatch { "watch" } else { "poll" };
                [command, session].into_iter().chain(navigate.then_some("--navigate")).collect()
            }
            Next::Adopt(url) => vec!["sessions", "adopt", url],
            Next::Ask | Next::Done => {
                let command = if matches!(self.style, Style::Ask | Style::ShortWaits) { "ask" } else { "send" };
                let request = [command, "--prompt", PROMPT, "--idempotency-key", "soak"];
                request.into_iter().chain(self.chat.iter().map(String::as_str)).collect::<Vec<_>>()
            }
        };
        args.push("--json");
        if self.style == Style::ShortWaits && !matches!(next, Next::Adopt(_)) {
            args.extend(["--timeout", "2"]);
        }
        let output = self.stage.run(&args).await;
        if output.killed {
            self.stage.log.note(format!("{} was killed", args[0]));
            return None;
        }
        // `watch` prints its result last.
        let last_line = || serde_json::from_str(output.stdout.lines().last().unwrap_or_default());
        let result: Value = serde_json::from_str(&output.stdout).or_else(|_| last_line()).unwrap_or_default();
        let text = |pointer| result.pointer(pointer).and_then(Value::as_str).map(str::to_owned);
        let claim = Claim {
            status: text("/status").unwrap_or_default(),
            sent: text("/sent").unwrap_or_default(),
            answer: text("/answerText"),
            code: text("/error/errorCode"),
            names_the_chat: (self.stage.sends().first().zip(text("/error/message")))
                .is_some_and(|(send, message)| message.contains(&format!("it may be at {}", send.url))),
            sends_so_far: self.stage.sends().len(),
        };
        let detail = if claim.status.is_empty() { Some(output.to_string()) } else { text("/error/message") };
        self.stage.log.note(format!("{} gave {claim:?} {}", args[0], detail.unwrap_or_default()));
        self.claims.push(claim);
        Some(result)
    }

    fn follow(&self, result: &Value) -> Next {
        let hint = result["error"]["retryHint"].as_str().unwrap_or_default();
        let poll = match result["sessionId"].as_str() {
            Some(session) => Next::Poll { session: session.to_owned(), navigate: hint.contains("--navigate") },
            None => Next::Ask,
        };
        if hint.contains("restore it") {
            self.stage.damaged.borrow_mut().take_if(|damaged| damaged.restore());
            return Next::Ask;
        }
        if let Some((url, _)) = hint.strip_prefix("`lastword sessions adopt ").and_then(|rest| rest.split_once('`')) {
            return Next::Adopt(url.to_owned());
        }
        match result["status"].as_str() {
            Some("complete") | None => Next::Done,
            Some("sent" | "polling") => poll,
            _ if result["sent"] == "no" || hint.contains("run the command again") => Next::Ask,
            _ if hint.contains("lastword poll") => poll,
            _ => Next::Done,
        }
    }
}
