//! `explain` says why a turn stands where it does, and a bug report leads `inspect` to the same verdict.

use lastword_replica::Layout::*;
use lastword_replica::{Ending, Gate, Script};
use lastword_tests::{ANSWER, each, rows};

use crate::OPENING;

#[tokio::test]
async fn a_turn_is_explained_and_its_report_replays_without_the_chats_words() {
    let failing = Script::says(OPENING).end(Ending::Error("Something went wrong.".into()));
    let table = [
        rows("an answer", &[ChatGptShell], ("complete", "signal for a finished one")).script(Script::says(ANSWER)),
        rows("an error", &[GrokB], ("error", "ended with provider.turn-error")).script(failing),
        rows("a long answer", &[Gemini], ("polling", "still being written"))
            .script(Script::says(OPENING).hold(&Gate::new())),
    ];
    each(table, async |case, (status, reason)| {
        let session = case.send().await;
        let timeout = if status == "polling" { "0" } else { "60" };
        case.poll(&session, &["--timeout", timeout]).await.has("/status", status);

        let explained = case.run(&["explain"]).await;
        explained.exits(0);
        assert!([reason, "clicked Send"].iter().all(|words| explained.stdout.contains(words)), "{}", explained.stdout);

        let read_report = async |flags: &[&str]| {
            case.run(&[&["report", &session, "--output", "bug.json"], flags].concat()).await.exits(0);
            std::fs::read_to_string(case.path("bug.json")).unwrap()
        };
        assert!(read_report(&["--include-text"]).await.contains("green tea"));
        let report = read_report(&[]).await;
        assert!(!["green tea", OPENING].iter().any(|words| report.contains(words)), "{report}");
        assert!(
            report.contains("<body><") && report.contains("\"pieces\""),
            "it lacks the page or the stream: {report}"
        );
        case.run(&["inspect", "bug.json", "--json"]).await.exits(0).has("/status", status).has("/sameVerdict", true);

        // The verdict is worked out from the looks, and not copied.
        if status == "complete" {
            case.write("bug.json", report.replace("\"stopPressed\": false", "\"stopPressed\": true"));
            case.run(&["inspect", "bug.json", "--json"]).await.has("/status", "polling").has("/sameVerdict", false);
        }
    })
    .await;
}
