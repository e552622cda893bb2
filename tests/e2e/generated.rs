//! Generated images and files are saved byte for byte, in their own folder, and only after the proof.

use std::fs;
use std::path::{Path, PathBuf};

use futures_util::future::join_all;
use lastword_replica::Layout::*;
use lastword_replica::{Gate, Script, picture};
use lastword_tests::{ANSWER, Case, Output, Run, each, rows};
use sha2::{Digest, Sha256};

use crate::CHATGPT;

/// Checks that the result lists exactly these contents, all inside the folder, and returns their paths.
#[track_caller]
fn saved(case: &Case, asked: &Output, folder: &Path, expected: &[&[u8]]) -> Vec<PathBuf> {
    let (answer, result) = (asked.answer(), asked.json());
    let files = result["files"].as_array().cloned().unwrap_or_default();
    assert_eq!(files.len(), expected.len(), "{asked}");
    let check = |(file, bytes): (&serde_json::Value, &&[u8])| {
        let path = case.path(file["path"].as_str().expect("a path")).canonicalize().expect("the file exists");
        assert!(path.starts_with(folder), "{} is outside the folder\n{asked}", path.display());
        assert!(fs::read(&path).expect("the file is read") == *bytes, "{} differs\n{asked}", path.display());
        let hash: String = Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect();
        assert!(file["sizeBytes"] == bytes.len() && file["sha256"] == hash && file["name"].is_string(), "{asked}");
        path
    };
    let paths = files.iter().zip(expected).map(check).collect();
    assert!(!answer.contains("blob:") && !answer.contains("sandbox:"), "{asked}");
    paths
}

#[track_caller]
fn points_at(asked: &Output, path: &Path) {
    let name = path.file_name().expect("a name").to_string_lossy();
    assert!(asked.answer().contains(&format!("{name})")), "no link to {name}\n{asked}");
}

#[tokio::test]
async fn an_image_is_saved_and_is_an_answer_by_itself() {
    let image = picture(7);
    let table = [
        rows("image only", &[ChatGptShell, Gemini, GrokB], "").script(Script::new().image(&image)),
        rows("with text", &[ChatGptClassic], ANSWER).script(Script::says(ANSWER).image(&image)),
    ];
    each(table, async |case, text| {
        let asked = case.ask().await;
        points_at(&asked, &saved(case, &asked, case.home(), &[&image])[0]);
        assert!(asked.answer().starts_with(text), "{asked}");
    })
    .await;
}

#[tokio::test]
async fn f13_files_are_fetched_only_after_the_proof() {
    each([rows("offered early", CHATGPT, ())], async |case, ()| {
        let gate = Gate::new();
        let script = Script::says(ANSWER).file("times.csv", b"green,2\r\n").file("leaves.zip", b"PK\x03\x04\xff");
        case.replica.answer_by_default(script.hold(&gate));
        let session = case.send().await;
        case.tab().await.shows("leaves.zip").await;
        case.poll(&session, &["--timeout", "1", "--output-dir", "out"]).await.is_polling();
        assert_eq!(case.replica.downloads(), [""; 0]);
        gate.release();
        let polled = case.poll(&session, &["--output-dir", "out"]).await;
        for path in saved(case, &polled, &case.path("out"), &[b"green,2\r\n", b"PK\x03\x04\xff"]) {
            points_at(&polled, &path);
        }
        polled.has("/files/0/name", "times.csv").has("/files/1/name", "leaves.zip");
    })
    .await;
}

#[tokio::test]
async fn a_name_from_the_page_neither_leaves_the_folder_nor_overwrites() {
    const NAMES: [&str; 5] = ["../escaped.txt", "..\\escaped.txt", "notes.txt", "notes.txt", ".."];
    let contents: [&[u8]; 5] = [b"one", b"two", b"three", b"four", b"five"];
    let script =
        NAMES.iter().zip(contents).fold(Script::says(ANSWER), |script, (name, bytes)| script.file(name, bytes));
    each([rows("odd names", &[ChatGptShell], ()).script(script)], async |case, ()| {
        case.write("out/notes.txt", "The user's own.");
        saved(case, &case.ask_with(&["--output-dir", "out"]).await, &case.path("out"), &contents);
        assert_eq!(fs::read_to_string(case.path("out/notes.txt")).expect("the user's file"), "The user's own.");
        assert!(!case.path("escaped.txt").exists());
    })
    .await;
}

#[tokio::test]
async fn a_failed_download_is_a_warning_and_the_next_poll_gets_it() {
    let script = Script::says(ANSWER).file("leaves.zip", b"one").file("pots.zip", b"two");
    each([rows("a server error", &[ChatGptShell], ()).script(script)], async |case, ()| {
        case.replica.fail_downloads(&["pots.zip"]);
        let asked = case.ask().await;
        saved(case, &asked, case.home(), &[b"one"]);
        assert!(asked.answer().starts_with(ANSWER) && asked.warned("download-failed") == 1, "{asked}");
        asked.mentions("/warnings", "pots.zip");

        case.replica.fail_downloads(&[]);
        let polled = case.poll(&asked.session(), &[]).await;
        saved(case, &polled, case.home(), &[b"one", b"two"]);
        assert_eq!(polled.warned("download-failed"), 0, "{polled}");
    })
    .await;
}

#[tokio::test]
async fn a_file_with_no_way_to_download_it_is_named() {
    let script = Script::says(ANSWER).file("times.md", b"Two minutes.");
    each([rows("a chip", &[Gemini], ()).script(script)], async |case, ()| {
        let asked = case.ask().await;
        assert!(asked.mentions("/warnings", "times").answer().starts_with(ANSWER), "{asked}");
    })
    .await;
}

#[tokio::test]
async fn two_runs_that_download_at_once_each_get_their_own_file() {
    each([rows("one name", &[ChatGptShell], ())], async |case, ()| {
        let both_written = Gate::new();
        let contents = [1, 2].map(|byte| vec![byte; 300_000]);
        let mut runs = [0, 1].map(|n| {
            let prompt = format!("Question {n}?");
            case.replica.answer(&prompt, Script::says(ANSWER).file("leaves.zip", &contents[n]).hold(&both_written));
            case.start_prompt("ask", &prompt, &["--output-dir", "out"])
        });
        join_all(runs.iter_mut().map(|run| run.reaches(both_written.reached_by(2)))).await;
        both_written.release();
        for (asked, bytes) in join_all(runs.map(Run::finish)).await.iter().zip(&contents) {
            saved(case, asked, &case.path("out"), &[bytes]);
        }
    })
    .await;
}
