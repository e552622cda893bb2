//! A captured page reads as the live one did, and is fit to attach to a bug report.

use std::fs;

use lastword_replica::Layout::*;
use lastword_tests::{ANSWER, PROMPT, each, rows, soon};

use crate::OPENING;

/// The replica's account, its tokens and the titles in its history.
const PRIVATE: [&str; 5] = ["Lovelace", "ada@example.org", "replica-token", "reading of a sonnet", "Stop motion ideas"];

#[tokio::test]
async fn a_capture_keeps_the_state_and_drops_what_is_private() {
    let table = [
        rows("finished", &[ChatGptShell, Gemini], "finished"),
        rows("mid-answer", &[ChatGptClassic, GrokB], "generating"),
    ];
    each(table, async |case, state| {
        let gate = case.hold_midway();
        let session = case.send().await;
        let text = if state == "finished" { ANSWER } else { OPENING };
        let tab = case.tab().await;
        if state == "finished" {
            gate.release();
            soon("the answer's end", case.replica.ended(PROMPT)).await;
            tab.until("Boolean(document.querySelector('[data-replica=copy]'))").await;
        }
        tab.shows(text).await;

        for (flags, words) in [(&[][..], &[][..]), (&["--redact"], &["green", "steep", "About two", "boil"])] {
            case.run(&[&["capture", &session, "-o", "page.html"], flags].concat()).await.exits(0);
            let page = fs::read_to_string(case.path("page.html")).expect("the capture");
            for private in PRIVATE.iter().chain(words) {
                assert!(!page.contains(private), "{private:?} is in the capture {flags:?}:\n{page}");
            }
            let inspected = case.run(&["inspect", "page.html", "--json"]).await;
            inspected.has("/vendor", case.site().name()).has("/state", state);
            if flags.is_empty() {
                assert_eq!(inspected.text("markdown").trim_end(), text, "{inspected}");
            }
        }
    })
    .await;
}
