//! An answer that finishes in the ordinary way comes back whole, with nothing added.

use lastword_replica::Layout::*;
use lastword_replica::{Gate, Language, Look, Script, Wire};
use lastword_tests::{ANSWER, PROMPT, each, rows, until};

use crate::{CHATGPT, EVERY_COMPOSER, EVERY_LAYOUT, EVERY_SITE, OPENING, REST, and_claude};

#[tokio::test]
async fn f7_a_plain_answer_comes_with_its_proof_and_its_tab_is_closed() {
    // With the long settle out of reach, only the stream's end can have allowed the answer.
    each([rows("plain", &and_claude(EVERY_LAYOUT), ()).timing("settleMs", 600_000)], async |case, ()| {
        let asked = case.ask().await;
        asked.answers(ANSWER).has("/vendor", case.site().name()).has("/turn", 1).has("/proof/streamEnded", true);
        assert!(asked.text("url").starts_with(&case.replica.received()[0].url), "{asked}");
        assert!(asked.json()["proof"]["doneMarks"][0].is_string(), "{asked}");
        case.received(&[PROMPT]);
        case.pressed_nothing();
        let (devtools, origin) = (case.devtools().await, case.replica.origin(case.site()));
        until("the tab to close", async || devtools.tabs_at(&origin).await.is_empty().then_some(())).await;
    })
    .await;
}

#[tokio::test]
async fn f11_the_saved_chat_confirms_an_answer_whose_stream_is_no_witness() {
    let table = [
        rows("a stream out of reach", &and_claude(EVERY_LAYOUT), false).page(|page| page.wire = Wire::Unheard),
        rows("an unknown format", EVERY_SITE, false).page(|page| page.wire = Wire::UnknownFormat),
        rows("a cut stream", EVERY_SITE, true).script(Script::says(OPENING).cut_stream().pause_ms(1200).say(REST)),
    ];
    each(table, async |case, is_cut| {
        // Claude's timeline opens again after a cut.
        case.ask().await.answers(ANSWER).has("/proof/streamEnded", is_cut && case.layout == ClaudeB);
        case.received(&[PROMPT]);
    })
    .await;
}

#[tokio::test]
async fn a_sites_other_transport_is_a_witness_too() {
    let table = [rows("a WebChannel", &[Gemini], false), rows("JSON lines, and a reload", &[GrokA], true)];
    each(table.map(|rows| rows.page(|page| page.wire = Wire::Alternative)), async |case, reloads| {
        let gate = Gate::new();
        case.replica.answer_by_default(Script::says(OPENING).look(Look::Finished).hold(&gate).say(REST));
        let session = case.send().await;
        if reloads {
            case.tab().await.close().await;
        }
        case.poll(&session, &["--timeout", "2"]).await.is_polling();
        gate.release();
        case.poll(&session, &[]).await.answers(ANSWER).has("/proof/streamEnded", true);
        case.follow_up(&session, "Again?").await.answers(ANSWER).has("/proof/streamEnded", true);
    })
    .await;
}

#[tokio::test]
async fn f2_one_turn_is_one_answer() {
    const WHOLE: &str = "Warm the pot.\n\nSteep for two minutes.\n\nPour it all out.";
    let fragments =
        Script::says("Warm the pot.").new_part().say("Steep for two minutes.").new_part().say("Pour it all out.");
    let reasoned = Script::new().think("Thinking").comment("I will check what growers advise.").say(WHOLE);
    let table = [
        rows("three messages in one turn", EVERY_COMPOSER, ()).script(fragments),
        rows("notes in the reasoning", EVERY_COMPOSER, ()).script(reasoned),
    ];
    each(table, async |case, ()| {
        case.ask().await.answers(WHOLE);
    })
    .await;
}

#[tokio::test]
async fn f8_an_answer_may_use_the_words_of_the_interface() {
    const QUOTES: &str = "If you see Answer now or Stop answering, wait. Something went wrong, Too many requests, \
        Thinking failed, High Demand and You stopped this response are notices. I'm on it, so check back later.";
    let table = [
        rows("it quotes notices", EVERY_COMPOSER, QUOTES).script(Script::says(QUOTES)),
        rows("it is one status word", CHATGPT, "Thinking").script(Script::says("Thinking")),
    ];
    each(table, async |case, expected| {
        let prompt = "What do Too many requests, Log in and Something went wrong mean?";
        case.start_prompt("ask", prompt, &[]).finish().await.answers(expected);
    })
    .await;
}

#[tokio::test]
async fn controls_in_another_language_are_understood() {
    let script = Script::says(OPENING).look(Look::FinishedButForStop).pause_ms(1200).look(Look::Running).say(REST);
    let table = rows("Chinese", EVERY_LAYOUT, ()).script(script).page(|page| {
        page.language = Language::Chinese;
        page.wire = Wire::Unheard;
    });
    each([table], async |case, ()| {
        case.ask().await.answers(ANSWER);
    })
    .await;
}

#[tokio::test]
async fn markdown_keeps_its_structure() {
    const FEATURES: [&str; 8] = [
        "## Cooling a cup",
        "**fastest**",
        "`cooled()`",
        "[the guide](https://tea.example.org/guide)",
        "$\\tau$",
        "```python\ndef cooled(start):\n    drop = 3\n\n    return start - drop\n```",
        "| Green | 2 |",
        "- Warm the pot\n- Add the leaves",
    ];
    let [heading, strong, code, link, math, block, row, list] = FEATURES;
    let markdown = format!(
        "{heading}\n\nIt cools {strong} at first, so call {code} and read {link} on {math}.\n\n{block}\n\n\
         | Tea | Minutes |\n| --- | --- |\n{row}\n\n{list}"
    );
    each([rows("rich", &and_claude(EVERY_COMPOSER), ()).script(Script::says(&markdown))], async |case, ()| {
        let answer = case.ask().await.answer();
        for feature in FEATURES {
            assert!(answer.contains(feature), "{feature:?} is missing from:\n{answer}");
        }
        for control in ["Copy", "Python", "Export", "said"] {
            assert!(!answer.contains(control), "{control:?} leaked into:\n{answer}");
        }
    })
    .await;
}

#[tokio::test]
async fn a_virtualised_code_block_comes_back_whole() {
    let code: String = (1..=150).map(|n| format!("step({n})\n")).collect();
    let script = Script::says(&format!("```python\n{code}```"));
    each([rows("150 lines", &[ChatGptShell], ()).script(script)], async |case, ()| {
        case.ask().await.answers(&format!("```python\n{code}```"));
    })
    .await;
}
