//! Answers that someone else stops, on pages that show no mark of it and with no stream to say so.

use lastword_replica::Layout::{self, *};
use lastword_replica::{Ending, Gate, Look, Script, Wire};
use lastword_tests::{ANSWER, PROMPT, Rows, each, rows, soon};

use crate::{OPENING, REST};

const UNMARKED: &[Layout] = &[ChatGptShellWithoutState, GrokB];

fn unheard<T>(rows: Rows<T>) -> Rows<T> {
    rows.page(|page| page.wire = Wire::Unheard)
}

#[tokio::test]
async fn a_stop_that_is_pressed_in_the_page_is_remembered_by_the_page() {
    let table = unheard(rows("between commands", UNMARKED, ())).page(|page| page.loads_unseen = true);
    each([table], async |case, ()| {
        let _gate = case.hold_midway();
        let session = case.send().await;
        let tab = case.tab().await;
        tab.shows(OPENING.trim()).await;
        tab.evaluate("document.querySelector('[data-replica=stop]').click()").await;
        soon("the stop", case.replica.ended(PROMPT)).await;
        case.poll(&session, &[]).await.fails_with("turn.stopped");
    })
    .await;
}

#[tokio::test]
async fn a_press_on_another_button_is_no_stop() {
    each([unheard(rows("a chat titled Stop", &[GrokB], ()))], async |case, ()| {
        let gate = case.hold_midway();
        let session = case.send().await;
        assert_eq!(case.tab().await.evaluate("document.querySelector('nav button').click(), true").await, true);
        gate.release();
        case.poll(&session, &[]).await.answers(ANSWER);
    })
    .await;
}

#[tokio::test]
async fn a_stop_from_another_device_is_learned_from_the_saved_chat() {
    let table = [
        rows("saved as stopped", &[ChatGptShellWithoutState], "turn.stopped"),
        rows("saved as unfinished", &[GrokA], "turn.unproven").timing("reloadMs", 300).timing("stallMs", 4000),
    ];
    each(table.map(|rows| unheard(rows).script(Script::says(OPENING).end(Ending::Stopped))), async |case, code| {
        case.ask().await.fails_with(code);
        case.received(&[PROMPT]);
    })
    .await;
}

#[tokio::test]
async fn a_stop_is_learned_though_the_tab_that_heard_it_is_gone() {
    each([rows("reopened after the stop", &[ChatGptShellWithoutState], ())], async |case, ()| {
        let gate = Gate::new();
        case.replica.answer_by_default(Script::says(OPENING).hold(&gate).end(Ending::Stopped));
        let session = case.send().await;
        case.tab().await.close().await;
        gate.release();
        soon("the stop", case.replica.ended(PROMPT)).await;
        case.poll(&session, &[]).await.fails_with("turn.stopped");
    })
    .await;
}

#[tokio::test]
async fn f1_a_page_that_looks_finished_is_not_believed_against_the_saved_chat() {
    each(
        [unheard(rows("for longer than the settle", &[ChatGptShell, ChatGptClassic, Gemini, GrokB], ()))],
        async |case, ()| {
            let gate = Gate::new();
            case.replica.answer_by_default(Script::says(OPENING).look(Look::Finished).hold(&gate).say(REST));
            let session = case.send().await;
            case.poll(&session, &["--timeout", "4"]).await.is_polling();
            gate.release();
            case.poll(&session, &[]).await.answers(&format!("{OPENING}{REST}"));
        },
    )
    .await;
}

#[tokio::test]
async fn the_saved_chat_costs_one_reload_and_only_without_a_true_end() {
    let table = [
        unheard(rows("heard", &[GrokB], 2)),
        unheard(rows("only seen, where a stop would show", &[ChatGptShell], 2)).page(|page| page.loads_unseen = true),
        rows("with a stream", &[GrokB], 1),
    ];
    each(table, async |case, loads| {
        case.ask().await.answers(ANSWER);
        assert_eq!(case.replica.page_loads(), loads);
    })
    .await;
}
