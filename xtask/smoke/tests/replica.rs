//! The smoke run itself, with the built `lastword` in a real browser.

#![cfg(target_os = "linux")]

use std::fs;
use std::process::Command;

use regex::Regex;
use serde_json::Value;

#[test]
fn f15_a_run_on_the_replica_leaves_five_files_that_say_so_and_name_nobody() {
    let parent = tempfile::tempdir().unwrap();
    let mut smoke = Command::new(env!("CARGO_BIN_EXE_smoke"));
    // A setting of the user's must not reach a run on the replica, which this one would stop.
    let ran = smoke.env("LASTWORD_MODEL", "no such model").arg("--output-dir").arg(parent.path()).output().unwrap();
    assert!(ran.status.success(), "{}{}", String::from_utf8_lossy(&ran.stdout), String::from_utf8_lossy(&ran.stderr));

    let names_in = |folder: &std::path::Path| {
        let mut names: Vec<String> =
            fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    };
    let dated = names_in(parent.path()).join(" ");
    assert!(Regex::new(r"^\d{4}-\d\d-\d\d-\d{6}-chatgpt-replica$").unwrap().is_match(&dated), "{dated}");
    let folder = parent.path().join(dated);
    let names = [
        "01_streaming_dom_snapshot.json",
        "02_poll_while_stop_visible.json",
        "03_watch_while_stop_visible.json",
        "04_final_poll_complete.json",
        "05_notes.md",
    ];
    assert_eq!(names_in(&folder), names);

    let texts = names.map(|name| fs::read_to_string(folder.join(name)).unwrap());
    let [page, poll, watch, last] = [0, 1, 2, 3].map(|at| serde_json::from_str::<Value>(&texts[at]).unwrap());
    assert!([&page, &poll, &watch, &last].iter().all(|file| file["source"] == "replica"));
    assert!(page["pages"]["before"]["html"].as_str().unwrap().contains(r#"aria-label="Stop""#), "{page}");
    assert_eq!([&poll["result"]["status"], &last["result"]["status"]], ["polling", "complete"]);
    assert_eq!(watch["events"].as_array().unwrap().last().unwrap()["type"], "watch.timeout");
    assert!(last["result"]["answerChars"].as_u64() > poll["result"]["partialChars"].as_u64());
    assert!(texts[4].contains("**Replica.**") && texts[4].contains("still owed") && texts[4].contains("Passed"));

    let temporary = regex::escape(&std::env::temp_dir().to_string_lossy());
    let personal = Regex::new(&format!(r"{temporary}/|/c/|[0-9a-f]{{8}}-[0-9a-f]{{4}}-|\w@\w+\.|\btea\b")).unwrap();
    for (name, text) in names.iter().zip(&texts) {
        assert_eq!(personal.find(text), None, "{name}");
    }
}
