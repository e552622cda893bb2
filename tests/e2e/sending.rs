//! The prompt reaches the site once, and verbatim.

use lastword_replica::Layout::*;
use lastword_replica::{ComposerFault, Page, Script};
use lastword_tests::{ANSWER, Case, Output, PROMPT, each, real_editors, rows};

use crate::{EVERY_COMPOSER, EVERY_SITE, GROK, and_claude};

/// All that editors like to change.
const AWKWARD: &str = "# Review **this** & <b>that</b>\n\n\n```rust\nfn main() {\n\tlet  x = \"a\\b\";   // _why_\n}\n```\n\
    1. first\n  - `nested` 🍵 緑茶 café\n\n> $5 and $6, see [it](https://example.org/?a=1&amp;b=2)\n";

fn awkward(characters: usize) -> String {
    AWKWARD.chars().cycle().take(characters - 1).chain(['.']).collect()
}

fn with_real_editor(page: &mut Page) {
    page.real_editors = Some(real_editors());
}

/// Through stdin, as an argument could not be so long.
async fn ask_long(case: &Case, prompt: &str) -> Output {
    let mut asking = case.start(&["ask", "--json", "--vendor", case.site().name()]);
    asking.type_in(prompt).await;
    asking.finish().await
}

async fn arrives_verbatim(case: &Case, characters: usize) {
    let prompt = awkward(characters);
    let asked = ask_long(case, &prompt).await;
    let received = case.replica.received();
    assert_eq!(received.len(), 1, "{asked}");
    let same = prompt.chars().zip(received[0].prompt.chars()).take_while(|(a, b)| a == b).count();
    assert!(received[0].prompt == prompt, "the prompt differs from character {same} on\n{asked}");
    asked.answers(ANSWER);
}

#[tokio::test]
async fn an_awkward_prompt_arrives_verbatim() {
    let table = [
        rows("the imitation", EVERY_COMPOSER, 400),
        rows("the real editor", &and_claude(EVERY_COMPOSER), 400).page(with_real_editor),
    ];
    each(table, arrives_verbatim).await;
}

#[tokio::test]
async fn a_very_long_prompt_arrives_verbatim_through_the_real_editors() {
    let table =
        [rows("200,000 characters", &[ChatGptShell, GrokB], 200_000), rows("just under the cap", &[Gemini], 31_500)];
    each(table.map(|rows| rows.page(with_real_editor)), arrives_verbatim).await;
}

#[tokio::test]
async fn a_prompt_past_geminis_cap_is_refused() {
    each([rows("32,001 characters", &[Gemini], ()).page(with_real_editor)], async |case, ()| {
        ask_long(case, &"a".repeat(32_001)).await.fails_with("input.too-long").has("/sent", "no");
        case.received(&[]);
    })
    .await;
}

#[tokio::test]
async fn only_the_prompt_goes_and_only_through_the_real_composer() {
    let draft = |page: &mut Page| page.draft = "An old draft\nof two lines".to_owned();
    let table = [
        rows("a leftover draft", EVERY_SITE, ()).page(draft).page(with_real_editor),
        rows("a late editor", EVERY_COMPOSER, ()).page(|page| page.editor_after_ms = 1200),
        rows("late signs of the account", &[ChatGptShell, Gemini], ())
            .page(|page| page.signs_after_ms = 1000)
            .timing("lateSignsMs", 10_000),
        rows("a late durable URL", EVERY_SITE, ()).script(Script::new().pause_ms(1500).accept().say(ANSWER)),
    ];
    each(table, async |case, ()| {
        let asked = case.ask().await;
        case.received(&[PROMPT]);
        assert!(asked.answers(ANSWER).text("url").starts_with(&case.replica.received()[0].url), "{asked}");
    })
    .await;
}

#[tokio::test]
async fn a_send_that_leaves_no_trace_is_not_tried_again() {
    let swallows = |page: &mut Page| page.composer_fault = Some(ComposerFault::SwallowsSend);
    each([rows("swallowed", &[ChatGptShell, Gemini], ()).page(swallows).timing("commitMs", 1500)], async |case, ()| {
        case.ask().await.fails_with("provider.commit-not-verified").has("/sent", "unknown");
        case.received(&[]);
    })
    .await;
}

#[tokio::test]
async fn an_idempotency_key_joins_the_first_turn() {
    const KEY: &[&str] = &["--idempotency-key", "tea-1"];
    each([rows("after a kill, and after the end", &[ChatGptShell, GrokB], ())], async |case, ()| {
        let gate = case.hold_midway();
        let mut first = case.start_prompt("ask", PROMPT, KEY);
        first.reaches(gate.reached()).await;
        first.signal("KILL");
        first.finish().await;
        gate.release();
        let session = case.start_prompt("ask", PROMPT, KEY).finish().await.answers(ANSWER).session();
        case.start_prompt("ask", PROMPT, KEY).finish().await.answers(ANSWER).has("/sessionId", session);
        case.start_prompt("ask", "Another question", KEY).finish().await.fails_with("input.key-conflict");
        let unwritable = [KEY, &["--output", "no/such/folder/answer.md"]].concat();
        case.start_prompt("ask", PROMPT, &unwritable).finish().await.exits(2).has("/sent", "unknown");
        case.received(&[PROMPT]);
    })
    .await;
}

#[tokio::test]
async fn an_idempotency_key_sends_if_the_first_try_did_not() {
    const KEY: &[&str] = &["--idempotency-key", "tea-1"];
    each([rows("signed out at first", &[Gemini], ()).page(|page| page.signed_out = true)], async |case, ()| {
        case.start_prompt("ask", PROMPT, KEY).finish().await.fails_with("provider.signed-out");
        case.replica.serve(Page::new(case.layout));
        case.start_prompt("ask", PROMPT, KEY).finish().await.answers(ANSWER);
        case.received(&[PROMPT]);
    })
    .await;
}

#[tokio::test]
async fn groks_temporary_ids_may_give_way_to_a_turn_that_is_already_finished() {
    // The ids, the URL and the end all arrive between two looks at the page.
    let at_a_stroke = Script::new().pause_ms(1000).stop_painting().accept().say(ANSWER);
    each([rows("a quick answer", GROK, ()).script(at_a_stroke)], async |case, ()| {
        case.ask().await.answers(ANSWER);
    })
    .await;
}
