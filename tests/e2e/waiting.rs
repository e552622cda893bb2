//! Waits that run out, and the commands that take them up again.

use lastword_replica::Layout::*;
use lastword_replica::{Ending, Gate, Look, Outcome, Script};
use lastword_tests::{ANSWER, Output, PROMPT, each, rows, soon, until};

use crate::{EVERY_COMPOSER, EVERY_SITE, OPENING, REST};

#[tokio::test]
async fn f4_a_wait_that_runs_out_ends_nothing() {
    each([rows("mid-answer", EVERY_SITE, ())], async |case, ()| {
        let gate = case.hold_midway();
        let session = case.send().await;
        let tab = case.tab().await;
        tab.shows(OPENING).await;
        for timeout in ["1", "0"] {
            let polled = case.poll(&session, &["--timeout", timeout]).await;
            polled.is_polling().has("/recoverable", true).has("/retryHint", "watch-or-poll");
            polled.has("/phase", "writing").has("/partialText", OPENING);
            assert_eq!(polled.warned("recovery-deferred-streaming"), 1, "{polled}");
        }
        assert!(tab.is_open().await, "the tab was closed");
        gate.release();
        case.poll(&session, &[]).await.answers(ANSWER);
        case.received(&[PROMPT]);
        case.pressed_nothing();
    })
    .await;
}

#[tokio::test]
async fn f5_f8_a_wait_that_runs_out_takes_nothing_unproven() {
    let never = Gate::new();
    let table = [
        rows("no done mark", &[ChatGptClassic, GrokA], ANSWER).script(Script::says(ANSWER).end(Ending::NoDoneMark)),
        rows("Pro thinking", &[ChatGptClassic], "Pro thinking")
            .script(Script::new().think("Pro thinking").hold(&never)),
        rows("Deep Think", &[Gemini], "I'm on it").script(Script::new().deep_think().hold(&never)),
    ];
    each(table, async |case, shown| {
        let session = case.send().await;
        case.tab().await.shows(shown).await;
        case.poll(&session, &["--timeout", "2"]).await.is_polling();
    })
    .await;
}

#[tokio::test]
async fn f6_an_answer_that_settles_as_the_wait_runs_out_is_rescued() {
    let table = rows("finished", &[ChatGptShell], ()).timing("settleMs", 2500).timing("shortSettleMs", 2500);
    each([table], async |case, ()| {
        let session = case.send().await;
        case.tab().await.until("Boolean(document.querySelector('[data-talvt-turn-state=complete]'))").await;
        let polled = case.poll(&session, &["--timeout", "1"]).await;
        assert_eq!(polled.answers(ANSWER).warned("response-recovered-after-timeout"), 1, "{polled}");
    })
    .await;
}

fn completions(watched: &Output) -> usize {
    watched.lines().iter().filter(|line| line.to_string().contains(r#""watch.complete""#)).count()
}

#[tokio::test]
async fn f10_watch_announces_no_end_while_the_page_streams_again() {
    each([rows("a flicker", &[ChatGptShell], ()).timing("settleMs", 2500)], async |case, ()| {
        let (flicker, end) = (Gate::new(), Gate::new());
        let script = Script::says(OPENING).hold(&flicker).look(Look::Finished).pause_ms(300).look(Look::Running);
        case.replica.answer_by_default(script.hold(&end).say(REST));
        let session = case.send().await;

        let watching = case.start(&["watch", &session, "--json", "--timeout", "4"]);
        case.driver().await;
        flicker.release();
        let watched = watching.finish().await;
        assert_eq!(completions(watched.exits(3)), 0, "{watched}");
        assert!(watched.lines().iter().all(|line| line["terminal"] != true), "{watched}");

        end.release();
        let watched = case.run(&["watch", &session, "--json"]).await;
        assert_eq!(completions(watched.exits(0)), 1, "{watched}");
        assert!(watched.stdout.contains(ANSWER), "{watched}");
    })
    .await;
}

#[tokio::test]
async fn stop_stops_the_answer_for_good() {
    each([rows("mid-answer", EVERY_COMPOSER, ())], async |case, ()| {
        case.hold_midway();
        let session = case.send().await;
        case.tab().await.shows(OPENING).await;
        case.run(&["stop", &session, "--json"]).await.has("/status", "stopped");
        assert_eq!(soon("the stop", case.replica.ended(PROMPT)).await.outcome, Outcome::Stopped);
        assert_eq!(case.pressed(), ["stop"]);
        case.poll(&session, &[]).await.fails_with("turn.stopped");
    })
    .await;
}

#[tokio::test]
async fn a_blocked_turn_can_be_polled_again() {
    each([rows("an approval", &[ChatGptShell], ())], async |case, ()| {
        let approved = Gate::new();
        case.replica.answer_by_default(Script::new().ask_approval().hold(&approved).say(ANSWER));
        let session = case.ask().await.fails_with("provider.approval").session();
        approved.release();
        case.tab().await.shows(ANSWER).await;
        case.poll(&session, &[]).await.answers(ANSWER);
        case.received(&[PROMPT]);
    })
    .await;
}

#[tokio::test]
async fn short_waits_add_up_to_a_stall() {
    let table = rows("no done mark", &[Gemini], ()).script(Script::says(ANSWER).end(Ending::NoDoneMark));
    // No one wait is as long as the stall, and a temporary chat is never reloaded, so each hears the same stream.
    each([table.timing("reloadMs", 300).timing("stallMs", 5000)], async |case, ()| {
        let session = case.start_prompt("send", PROMPT, &["--temporary"]).finish().await.exits(0).session();
        let ended = async || Some(case.poll(&session, &["--timeout", "1"]).await).filter(|it| it.code != Some(3));
        until("the stall", ended).await.fails_with("turn.unproven");
    })
    .await;
}
