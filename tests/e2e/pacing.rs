//! The limit on chats at once, and pauses after a site's limit, across processes.

use lastword_replica::Layout::*;
use lastword_replica::Obstacle;
use lastword_tests::{ANSWER, Case, PROMPT, Run, each, rows, until};

fn ask(case: &Case, settings: &[(&str, &str)], prompt: &str, more: &[&str]) -> Run {
    case.start_with(settings, &[&["ask", "--json", "--prompt", prompt], more].concat())
}

async fn queued(case: &Case, count: usize) -> String {
    until("the line to fill", async || {
        Some(case.run(&["limits", "--json"]).await.json()["vendors"][0]["queued"][count - 1].as_str()?.to_owned())
    })
    .await
}

#[tokio::test]
async fn a_prompt_over_the_limit_waits_for_a_turn_that_nobody_collects() {
    each([rows("one at a time", &[ChatGptShell], ())], async |case, ()| {
        let (one, gate) = ([("LASTWORD_CHATS_AT_ONCE", "1")], case.hold_midway());
        let first = case.send().await;
        let impatient = ask(case, &one, "Impatient?", &["--timeout", "0"]).finish().await;
        impatient.fails_with("turn.queue-timeout").has("/sent", "no");

        let [killed, stopped, patient] = ["Killed?", "Stopped?", "Patient?"];
        let killed = ask(case, &one, killed, &[]);
        queued(case, 1).await;
        let stopped = ask(case, &one, stopped, &[]);
        let unwanted = queued(case, 2).await;
        let waiting = ask(case, &one, patient, &[]);
        let last = queued(case, 3).await;
        case.poll(&last, &["--timeout", "0"]).await.has("/status", "polling").has("/phase", "queued");
        case.run(&["stop", &unwanted, "--json"]).await.has("/status", "stopped").has("/sent", "no");
        stopped.finish().await.has("/status", "stopped").has("/sent", "no");
        killed.signal("KILL");
        killed.finish().await;
        case.received(&[PROMPT]);

        gate.release();
        waiting.finish().await.answers(ANSWER);
        case.run(&["poll", "--json"]).await.answers(ANSWER).has("/sessionId", first);
        case.received(&[PROMPT, patient]);
    })
    .await;
}

#[tokio::test]
async fn a_rate_limit_pauses_its_vendor_for_every_process_and_no_other_vendor() {
    let limited = rows("a dialog", &[ChatGptShell], ()).page(|page| page.obstacle = Some(Obstacle::RateLimit));
    each([limited], async |case, ()| {
        let hour = [("LASTWORD_LIMIT_PAUSE", "1h")];
        ask(case, &hour, "First?", &[]).finish().await.fails_with("provider.rate-limited");
        case.replica.serve(lastword_replica::Page::new(ChatGptShell));
        let loads = case.replica.page_loads();
        let refused = ask(case, &[], "Second?", &["--timeout", "10m"]).finish().await;
        refused.fails_with("provider.rate-limited").has("/sent", "no").mentions("/error/resetAt", "T");
        assert_eq!(case.replica.page_loads(), loads);

        let waiting = ask(case, &[], "Third?", &[]);
        ask(case, &[], "Other?", &["--vendor", "gemini"]).finish().await.answers(ANSWER);
        case.received(&["Other?"]);
        case.run(&["limits", "--resume", "chatgpt"]).await.exits(0);
        waiting.finish().await.answers(ANSWER);
    })
    .await;
}
