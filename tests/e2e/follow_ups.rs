//! Later turns of one conversation, each bound to its own prompt.

use lastword_replica::Layout::*;
use lastword_replica::{Look, Script, Wire};
use lastword_tests::{ANSWER, PROMPT, each, rows, soon};

use crate::{EVERY_LAYOUT, EVERY_SITE, and_claude};

const SECOND_ANSWER: &str = "Four minutes, at the boil.";

#[tokio::test]
async fn f3_a_follow_up_gets_its_own_answer() {
    let table = [
        rows("after one turn", &and_claude(EVERY_LAYOUT), ()),
        rows("in a long chat that loads slowly", EVERY_SITE, ()).page(|page| {
            page.earlier_turns = 40;
            page.hydrate_after_ms = 1000;
        }),
    ];
    each(table.map(|rows| rows.page(|page| page.wire = Wire::Unheard)), async |case, ()| {
        let session = case.ask().await.answers(ANSWER).session();
        // The same words again, and a while in which the only done mark on the page is the first turn's.
        let second = Script::new().look(Look::Idle).pause_ms(1000).look(Look::Running).say(SECOND_ANSWER);
        case.replica.answer_by_default(second);
        case.follow_up(&session, PROMPT).await.answers(SECOND_ANSWER).has("/turn", 2).has("/sessionId", &*session);
        case.received(&[PROMPT, PROMPT]);
        let received = case.replica.received();
        assert_eq!(received[0].conversation, received[1].conversation);
    })
    .await;
}

#[tokio::test]
async fn f3_a_later_turn_made_by_hand_is_not_taken_for_ours() {
    each([rows("one more turn", EVERY_SITE, ())], async |case, ()| {
        case.replica.answer("black tea", Script::says(SECOND_ANSWER));
        let session = case.send().await;
        let ours = soon("our answer", case.replica.ended(PROMPT)).await;
        case.replica.continue_by_hand(&ours, "And black tea?");
        case.tab().await.shows(SECOND_ANSWER).await;
        case.poll(&session, &[]).await.answers(ANSWER);
    })
    .await;
}

#[tokio::test]
async fn a_follow_up_is_refused_while_the_last_turn_runs() {
    each([rows("mid-answer", &[ChatGptShell], ())], async |case, ()| {
        case.hold_midway();
        let session = case.send().await;
        case.follow_up(&session, "And black tea?").await.fails_with("session.busy").has("/sent", "no");
        case.received(&[PROMPT]);
    })
    .await;
}

#[tokio::test]
async fn a_follow_up_first_stores_an_answer_that_nobody_collected() {
    each([rows("finished unseen", &[ChatGptShell], ())], async |case, ()| {
        let gate = case.hold_midway();
        let session = case.send().await;
        gate.release();
        case.replica.ended(PROMPT).await;
        case.replica.answer("black", Script::says("Four minutes."));
        case.follow_up(&session, "And black tea?").await.answers("Four minutes.");
        case.run(&["sessions", "show", &session, "--json"]).await.has("/turns/0/answerText", ANSWER);
    })
    .await;
}
