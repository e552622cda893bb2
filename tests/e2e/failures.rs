//! Turns that end without an answer. Each has its own code, and nothing is sent or pressed to mend it.

use lastword_replica::Layout::*;
use lastword_replica::{Ending, Gate, Script};
use lastword_tests::{PROMPT, Rows, each, rows};

use crate::{CHATGPT, EVERY_LAYOUT, GROK, OPENING, and_claude};

async fn all_fail(table: impl IntoIterator<Item = Rows<&'static str>>) {
    each(table, async |case, code| {
        case.ask().await.fails_with(code).has("/sent", "yes");
        case.received(&[PROMPT]);
        case.pressed_nothing();
    })
    .await;
}

fn partly(ending: Ending) -> Script {
    Script::says(OPENING).end(ending)
}

fn error(text: &str) -> Script {
    partly(Ending::Error(text.to_owned()))
}

#[tokio::test]
async fn chatgpt_failures_have_their_codes() {
    let notice = |text: &str| partly(Ending::ErrorWithoutRetry(text.to_owned()));
    all_fail([
        rows("an error with Retry", CHATGPT, "provider.turn-error").script(error("Something went wrong.")),
        rows("a notice without Retry", CHATGPT, "provider.turn-error")
            .script(notice("This content may violate our usage policies.")),
        rows("a full thread", &[ChatGptClassic], "provider.thread-full")
            .script(notice("You’ve reached the maximum length for this conversation.")),
        rows("a delivery error that outlasts a reload", CHATGPT, "provider.connection-lost")
            .script(error("Message delivery timed out. Please try again."))
            .timing("reloadMs", 300)
            .timing("stallMs", 3000),
        rows("Thinking failed", &[ChatGptShell, ChatGptShellWithoutState], "provider.thinking-failed")
            .script(Script::new().think("Thinking").end(Ending::ThinkingFailed)),
        rows("Continue generating", &[ChatGptClassic], "provider.truncated").script(partly(Ending::Truncated)),
        rows("a tool approval", CHATGPT, "provider.approval").script(Script::new().ask_approval().hold(&Gate::new())),
    ])
    .await;
}

#[tokio::test]
async fn gemini_and_grok_failures_have_their_codes() {
    let canned = |text| rows(text, &[Gemini], "provider.turn-error").script(Script::says(text));
    all_fail([
        rows("a snack bar", &[Gemini], "provider.request-failed").script(error("Something went wrong (1095)")),
        canned("Sorry, something went wrong. Please try your request again."),
        canned("I'm having a hard time fulfilling your request. Can I help you with something else instead?"),
        rows("a failed reply", GROK, "provider.turn-error")
            .script(error("Grok was unable to finish replying. Please try again later or use a different model.")),
        rows("High Demand", GROK, "provider.overloaded").script(Script::new().end(Ending::Overloaded)),
    ])
    .await;
}

#[tokio::test]
async fn a_turn_that_ends_without_one_whole_answer_is_not_complete() {
    let two = partly(Ending::Comparison("Three minutes at most.".to_owned()));
    all_fail([
        rows("stopped by a person", &and_claude(EVERY_LAYOUT), "turn.stopped")
            .script(partly(Ending::Stopped))
            .timing("reloadMs", 300),
        rows("two answers", &[ChatGptClassic, Gemini], "provider.comparison").script(two),
        rows("an empty reply", &[ChatGptShell, Gemini, GrokB], "provider.empty-answer")
            .script(Script::new())
            .timing("reloadMs", 300),
    ])
    .await;
}

#[tokio::test]
async fn a_usage_limit_says_when_it_lifts() {
    each([rows("Grok's card", GROK, ()).script(Script::new().end(Ending::UsageLimit))], async |case, ()| {
        let asked = case.ask().await;
        assert!(asked.fails_with("provider.quota").json()["error"]["resetAt"].is_string(), "{asked}");
    })
    .await;
}

#[tokio::test]
async fn a_prompt_that_is_turned_away_is_not_sent_again() {
    let table = rows("too many requests", &[ChatGptShell, ChatGptClassic, Gemini, GrokB], ());
    each([table.script(Script::refusal())], async |case, ()| {
        case.ask().await.fails_with("provider.rate-limited");
        case.received(&[PROMPT]);
        case.pressed_nothing();
    })
    .await;
}
