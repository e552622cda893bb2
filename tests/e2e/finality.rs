//! Pages that look finished and are not. Each trap outlasts the settle time, so that no delay can pass for a proof.

use lastword_replica::Layout::*;
use lastword_replica::{Ending, Gate, Handoff, Look, Page, Script, Wire};
use lastword_tests::{ANSWER, PROMPT, Rows, each, rows, soon};

use crate::{CHATGPT, EVERY_LAYOUT, EVERY_SITE, OPENING, REST, and_claude};

/// Three times the settle time of the tests.
const TRAP_MS: u64 = 1500;

/// Goes on from `script` with this look for a while, and then says the rest.
fn trap(script: Script, look: Look) -> Script {
    script.look(look).pause_ms(TRAP_MS).look(Look::Running).say(REST)
}

fn midway(look: Look) -> Script {
    trap(Script::says(OPENING), look)
}

/// Hides the stream, which would otherwise cover for a wrong reading of the page.
fn page_alone(rows: Rows<()>) -> Rows<()> {
    rows.page(|page| page.wire = Wire::Unheard)
}

async fn all_wait_for_the_whole_answer(table: impl IntoIterator<Item = Rows<()>>) {
    each(table, async |case, ()| {
        case.ask().await.answers(ANSWER);
        case.received(&[PROMPT]);
        case.pressed_nothing();
    })
    .await;
}

#[tokio::test]
async fn f1_an_in_flight_signal_outranks_a_done_mark() {
    let table = [
        rows("Stop beside every done mark", &and_claude(EVERY_LAYOUT), ()).script(midway(Look::FinishedButForStop)),
        rows("an early bar on a busy turn", EVERY_LAYOUT, ()).script(midway(Look::EarlyBar)),
    ];
    all_wait_for_the_whole_answer(table.map(page_alone)).await;
}

#[tokio::test]
async fn f5_quiet_text_is_no_proof() {
    let preamble = Script::new().preamble("I will check what growers advise before giving a time.");
    let preamble = preamble.look(Look::Idle).pause_ms(TRAP_MS).look(Look::Running).say(ANSWER);
    let table = [
        rows("a preamble with Stop gone", EVERY_LAYOUT, ()).script(preamble),
        rows("a stall with Stop showing", EVERY_SITE, ()).script(midway(Look::Running)),
        rows("a turn that unmounts", EVERY_SITE, ())
            .script(Script::says(OPENING).unmount().look(Look::Idle).pause_ms(TRAP_MS).remount().say(REST)),
    ];
    all_wait_for_the_whole_answer(table.map(page_alone)).await;
}

#[tokio::test]
async fn f1_an_open_stream_outranks_a_page_that_looks_finished() {
    let after_handoff = |to| trap(Script::says(OPENING).hand_off(to), Look::Finished);
    all_wait_for_the_whole_answer([
        rows("every done mark", &and_claude(EVERY_LAYOUT), ()).script(midway(Look::Finished)),
        rows("an early `complete`", &[ChatGptShell, Gemini], ()).script(midway(Look::EarlyMark)),
        rows("a handoff to the socket", CHATGPT, ()).script(after_handoff(Handoff::Socket)),
        rows("a handoff to the resume endpoint", CHATGPT, ()).script(after_handoff(Handoff::ResumeEndpoint)),
    ])
    .await;
}

#[tokio::test]
async fn f1_a_stream_is_heard_wherever_it_runs_and_vetoes_whatever_it_says() {
    let on = |name, layouts, wire, ended: bool| {
        // With no saved chat to fall back on, only the stream can tell.
        let table = rows(name, layouts, ended).page(move |page| (page.wire, page.loads_unseen) = (wire, true));
        table.script(Script::says(OPENING).look(Look::Finished).pause_ms(TRAP_MS * 2).look(Look::Running).say(REST))
    };
    let table = [
        on("in a worker", &[ChatGptShell, Gemini, GrokB], Wire::InWorker, true),
        on("in a shared worker", &[ChatGptClassic], Wire::InSharedWorker, true),
        on("at a new address", &[ChatGptShell, Gemini, GrokB], Wire::Moved, true),
        on("in a new format", &[ChatGptShell, Gemini], Wire::UnknownFormat, false),
    ];
    each(table, async |case, ended| {
        case.ask().await.answers(ANSWER).has("/proof/streamEnded", ended);
        case.received(&[PROMPT]);
    })
    .await;
}

#[tokio::test]
async fn f1_an_answer_with_no_true_end_and_no_saved_chat_is_unproven() {
    let table = [
        rows("a temporary chat", &[ChatGptShell], &["--temporary"][..]),
        rows("a stop would look the same", &[GrokB], &[][..]).page(|page| page.loads_unseen = true),
    ];
    let unheard = |rows: Rows<_>| rows.page(|page| page.wire = Wire::Unheard).timing("reloadMs", 200);
    each(table.map(|rows| unheard(rows).timing("readyMs", 12_000)), async |case, flags| {
        let asked = case.start_prompt("ask", PROMPT, flags).finish().await;
        asked.fails_with("turn.unproven").has("/partialText", ANSWER);
    })
    .await;
}

#[tokio::test]
async fn a_cut_is_remembered_though_someone_else_reloads_the_page() {
    let table = rows("no saved chat objects", &[ChatGptShell], ()).page(|page| page.loads_unseen = true);
    each([table], async |case, ()| {
        let (cut, rest) = (Gate::new(), Gate::new());
        let script = Script::says(OPENING).hold(&cut).cut_stream().look(Look::Finished).hold(&rest).say(REST);
        case.replica.answer_by_default(script);
        let session = case.send().await;
        let tab = case.tab().await;
        tab.shows(OPENING.trim()).await;
        cut.release();
        soon("the cut", rest.reached()).await;
        case.poll(&session, &["--timeout", "1"]).await.is_polling();
        case.replica.serve(Page { wire: Wire::Unheard, loads_unseen: true, ..Page::new(case.layout) });
        tab.close().await;
        case.poll(&session, &["--timeout", "4"]).await.is_polling();
        rest.release();
        case.poll(&session, &[]).await.answers(ANSWER);
    })
    .await;
}

#[tokio::test]
async fn the_end_of_the_stream_is_not_the_end_of_the_painting() {
    let lagging = Script::says(OPENING).stop_painting().say(REST).end_ahead_of_the_page().pause_ms(TRAP_MS);
    all_wait_for_the_whole_answer([rows("the page lags", EVERY_SITE, ()).script(lagging)]).await;
}

#[tokio::test]
async fn a_change_restarts_the_settling() {
    // The drafts are as long as the answer, and together they outlast the settle time.
    let draft = |n: usize| ANSWER.replace("two", &format!("{n:03}"));
    let rewritten = (1..=12)
        .fold(Script::says(&draft(0)).look(Look::Finished), |script, n| script.pause_ms(250).rewrite(&draft(n)));
    let flickering = (0..6).fold(Script::says(OPENING), |script, _| {
        script.look(Look::Finished).pause_ms(250).look(Look::Running).pause_ms(350)
    });
    let table = [
        rows("rewrites at the same length", &[ChatGptShell], ()).script(rewritten.rewrite(ANSWER)),
        rows("Stop flickers", &[ChatGptClassic], ()).script(flickering.say(REST)),
    ];
    all_wait_for_the_whole_answer(table.map(|rows| page_alone(rows).timing("settleMs", 2500))).await;
}

#[tokio::test]
async fn f8_a_placeholder_is_never_the_answer() {
    let pro_thinking = Script::new().think("Pro thinking").look(Look::Finished);
    let deep_think = Script::new().deep_think().pause_ms(TRAP_MS).say(ANSWER);
    all_wait_for_the_whole_answer([
        page_alone(
            rows("Pro thinking", CHATGPT, ()).script(pro_thinking.pause_ms(TRAP_MS).look(Look::Running).say(ANSWER)),
        ),
        rows("Deep Think", &[Gemini], ()).script(deep_think),
    ])
    .await;
}

#[tokio::test]
async fn a_hidden_pane_neither_holds_nor_lends_an_answer() {
    let table = rows("a cached page", &[ChatGptShell, ChatGptShellWithoutState], ()).script(midway(Look::Idle));
    all_wait_for_the_whole_answer([page_alone(table).page(|page| page.hidden_pane = true)]).await;
}

#[tokio::test]
async fn f5_without_a_done_mark_the_end_is_unproven() {
    let unmarked = Script::says(ANSWER).end(Ending::NoDoneMark);
    let table = [
        // Grok's layout A is left out: its empty bar is a sign of being in flight.
        rows("no done mark", &[ChatGptShell, ChatGptClassic, Gemini, GrokB], ()).script(unmarked),
    ];
    each(table.map(|rows| rows.timing("reloadMs", 300).timing("stallMs", 2500)), async |case, ()| {
        let asked = case.ask().await;
        asked.fails_with("turn.unproven").has("/sent", "yes").has("/partialText", ANSWER);
        let capture = std::fs::read_to_string(asked.json()["error"]["capture"].as_str().unwrap()).unwrap();
        assert!(capture.contains("xxxxx xxx xxxxxxx,") && !capture.contains("steep"), "{capture}");
        case.received(&[PROMPT]);
    })
    .await;
}
