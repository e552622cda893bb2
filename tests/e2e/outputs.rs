//! The other ways in which an answer leaves the page: by its Copy button, and into a file.

use std::fs;

use lastword_replica::Layout::*;
use lastword_replica::{CopyFault, Script};
use lastword_tests::{ANSWER, each, rows};

use crate::{EVERY_SITE, OPENING};

#[tokio::test]
async fn f9_copy_gives_the_source_and_leaves_the_clipboard_alone() {
    // No reading of the page can tell that the emphasis was written with underscores.
    const SOURCE: &str = "About __two__ minutes, in water well below the boil.";
    each([rows("plain", EVERY_SITE, ()).script(Script::says(SOURCE))], async |case, ()| {
        case.ask_with(&["--copy"]).await.answers(SOURCE).has("/proof/copied", true);
        assert_eq!(case.replica.pressed(), ["copy"]);
    })
    .await;
}

#[tokio::test]
async fn f9_a_copy_that_fails_leaves_the_proven_text() {
    let faulty = |fault, warning| rows(warning, &[ChatGptClassic], warning).page(|page| page.copy = Some(fault));
    let table = [faulty(CopyFault::OtherText, "copy-mismatch"), faulty(CopyFault::DoesNothing, "copy-unavailable")];
    each(table, async |case, warning| {
        let asked = case.ask_with(&["--copy"]).await;
        assert_eq!(asked.answers(ANSWER).warned(warning), 1, "{asked}");
        assert_ne!(asked.json()["proof"]["copied"], true, "{asked}");
    })
    .await;
}

#[tokio::test]
async fn f9_nothing_is_copied_or_written_before_the_proof() {
    each([rows("mid-answer", &[ChatGptShell], ())], async |case, ()| {
        let gate = case.hold_midway();
        case.write("answer.md", "An older answer.");
        let written = || fs::read_to_string(case.path("answer.md")).expect("the output file");
        let session = case.send().await;
        case.tab().await.shows(OPENING).await;
        case.poll(&session, &["--copy", "--output", "answer.md", "--timeout", "0"]).await.is_polling();
        assert_eq!(written(), "An older answer.");
        case.pressed_nothing();
        gate.release();
        case.poll(&session, &["--output", "answer.md"]).await.answers(ANSWER);
        assert_eq!(written().trim_end(), ANSWER);
    })
    .await;
}
