//! The stores in `tests/stores`, each written by a release, and records from a version yet to come. Only making a new
//! fixture needs a browser.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use lastword_replica::Layout::*;
use lastword_replica::{Ending, Gate, Research, Script, picture};
use lastword_tests::{ANSWER, Case, Output, PROMPT, each, rows};
use serde_json::{Value, json};

const KEYED: &[&str] = &["ask", "--vendor", "gemini", "--prompt", PROMPT, "--idempotency-key", "tea"];

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("stores")
}

/// Every file under the folder, by its path from there.
fn files_under(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let (mut files, mut pending) = (BTreeMap::new(), vec![folder.to_owned()]);
    while let Some(path) = pending.pop() {
        match fs::read_dir(&path) {
            Ok(entries) => pending.extend(entries.map(|entry| entry.unwrap().path())),
            Err(_) => drop(files.insert(path.strip_prefix(folder).unwrap().to_owned(), fs::read(&path).unwrap())),
        }
    }
    files
}

fn write_under(folder: &Path, files: impl IntoIterator<Item = (PathBuf, Vec<u8>)>) {
    for (path, bytes) in files {
        fs::create_dir_all(folder.join(&path).parent().unwrap()).unwrap();
        fs::write(folder.join(path), bytes).unwrap();
    }
}

/// A copy of a fixture's home, on a machine with no browser.
struct Home(Case);

impl Home {
    async fn of(fixture: &Path) -> Self {
        let case = Case::headless(Gemini).await;
        write_under(case.home(), files_under(&fixture.join("home")));
        Self(case)
    }

    async fn run(&self, args: &[&str]) -> Output {
        let no_browser = self.0.path("no-browser");
        let environment = [("LASTWORD_BROWSER", no_browser.to_str().unwrap())];
        self.0.start_with(&environment, &[args, &["--json"]].concat()).finish().await
    }

    /// Each session as `sessions show` gives it, oldest first. Showing an answer counts as a change, so not its time.
    async fn shown(&self) -> Value {
        let listed = self.run(&["sessions", "list"]).await.has("/warnings", json!([])).json();
        let mut all = Vec::new();
        for session in listed["sessions"].as_array().unwrap() {
            let mut shown = self.run(&["sessions", "show", session["sessionId"].as_str().unwrap()]).await.json();
            shown["session"].as_object_mut().unwrap().shift_remove("updatedAt");
            all.push(shown);
        }
        all.into()
    }
}

/// A later version may add fields and reword its hints, and may change nothing else.
#[track_caller]
fn has_all_of(now: &Value, then: &Value, at: &str) {
    match (now, then) {
        (Value::Object(_), Value::Object(fields)) => {
            for (name, then) in fields.iter().filter(|(name, _)| *name != "retryHint") {
                has_all_of(&now[name], then, &format!("{at}/{name}"));
            }
        }
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            for (index, (now, then)) in now.iter().zip(then).enumerate() {
                has_all_of(now, then, &format!("{at}/{index}"));
            }
        }
        _ => assert_eq!(now, then, "at {at}"),
    }
}

#[tokio::test]
async fn every_released_store_opens_whole() {
    let releases: Vec<_> =
        fs::read_dir(fixtures()).unwrap().map(|it| it.unwrap().path()).filter(|it| it.is_dir()).collect();
    assert!(!releases.is_empty());
    for fixture in releases {
        let (home, name) = (Home::of(&fixture).await, fixture.display().to_string());
        let expected: Value = serde_json::from_slice(&fs::read(fixture.join("shown.json")).unwrap()).unwrap();
        has_all_of(&home.shown().await, &expected, &name);
        has_all_of(&home.shown().await, &expected, "the same, once this version has written to it");

        for shown in expected.as_array().unwrap() {
            let mut last = shown["turns"].as_array().unwrap().last().unwrap().clone();
            last.as_object_mut().unwrap().remove("prompt");
            let polled = home.run(&["poll", last["sessionId"].as_str().unwrap()]).await;
            if last["status"] == "polling" || last["status"] == "blocked" {
                // It got as far as reopening the chat.
                polled.fails_with("browser.not-found").has("/sent", "yes").has("/url", last["url"].clone());
            } else {
                has_all_of(&polled.json(), &last, &name);
            }
        }
        home.run(KEYED).await.answers(ANSWER).has("/sessionId", expected[0]["session"]["sessionId"].clone());
    }
}

/// A home, with the id and the folder of the session that its key stands for.
async fn keyed_session() -> (Home, String, PathBuf) {
    let home = Home::of(&fixtures().join("0.1.0")).await;
    let id = home.run(KEYED).await.session();
    let folder = home.0.home().join("sessions").join(&id);
    (home, id, folder)
}

#[tokio::test]
async fn a_record_that_is_newer_or_damaged_is_refused_by_every_command_and_left_as_it_is() {
    type Change = fn(&str) -> String;
    let cases: [(&str, Change); 3] = [
        ("store.newer-version", |record| record.replace(r#""version": 1"#, r#""version": 1000, "more": true"#)),
        ("store.newer-version", |_| r#"{"version": 1000, "turns": {"of": "another shape"}}"#.to_owned()),
        ("store.damaged", |record| record[..record.len() / 2].to_owned()),
    ];
    for (code, change) in cases {
        let (home, id, folder) = keyed_session().await;
        let record = folder.join("session.json");
        fs::write(&record, change(&fs::read_to_string(&record).unwrap())).unwrap();
        let untouched = || (files_under(&folder), files_under(&home.0.home().join("keys")));
        let before = untouched();

        let pruned = home.run(&["sessions", "prune", "--older-than", "0s", "--force"]).await;
        assert!(pruned.exits(0).warned(code) == 1 && pruned.json()["removed"][0].is_string(), "{pruned}");
        let listed = home.run(&["sessions", "list"]).await;
        assert_eq!(listed.exits(0).has("/sessions", json!([])).warned(code), 1, "{listed}");
        // The prompt went, so none of these may invite another send.
        for args in [&["poll", &id][..], &["poll"], &["stop", &id], KEYED] {
            home.run(args).await.fails_with(code).mentions("/error/message", &id).has("/sent", "unknown");
        }
        for args in [&["sessions", "show", &id][..], &["ask", "--session", &id, "--prompt", "And black tea?"]] {
            home.run(args).await.fails_with(code).mentions("/error/message", &id);
        }
        let watched = home.run(&["watch", &id]).await;
        assert!(watched.exits(1).stdout.contains(code), "{watched}");
        assert!(untouched() == before, "the session or its key was changed, under {code}");
    }
}

#[tokio::test]
async fn an_answer_that_the_disk_fails_to_read_is_not_called_damaged() {
    let (home, id, folder) = keyed_session().await;
    let (turn, aside) = (folder.join("turn-1"), folder.join("aside"));
    fs::rename(&turn, &aside).unwrap();
    std::os::unix::fs::symlink("turn-1", &turn).unwrap();
    home.run(&["poll", &id]).await.fails_with("store.io").has("/sent", "yes");
    fs::remove_file(&turn).unwrap();
    home.run(&["poll", &id]).await.fails_with("store.damaged").has("/sent", "yes");
    fs::rename(&aside, &turn).unwrap();
    home.run(&["poll", &id]).await.answers(ANSWER);
}

/// Has one session of each kind stored.
async fn fill(case: &Case) {
    let start = async |command, prompt, script, more: &[&str]| {
        case.replica.answer(prompt, script);
        case.start_prompt(command, prompt, more).finish().await
    };
    case.run(&[KEYED, &["--json"]].concat()).await.answers(ANSWER);

    case.write("notes.txt", "Sencha, 70 degrees.");
    let cited = "Growers say two minutes [Growers' guide](https://growers.example.org/guide \"cite\"). 绿茶 too.";
    let offers = Script::says(cited).file("times.csv", b"green,2\r\n").image(&picture(7));
    let rich = start("ask", "Chart my notes", offers, &["--file", "notes.txt", "--effort", "high"]).await;
    rich.has("/sources/0/url", "https://growers.example.org/guide").mentions("/files", "times.csv").answer();
    case.follow_up(&rich.session(), "And in one line?").await.answers(ANSWER).has("/turn", 2);

    let report = Research::new("Steeping", &format!("{cited}\n\n## Trials\n\nA third minute adds only bitterness."));
    let researches = Script::says("Deep Research has started working on your query.").research(report);
    start("ask", "Research steeping", researches, &["--research", "deep"]).await.mentions("/answerText", "# Steeping");

    let fails = Script::says("About").end(Ending::Error("Something went wrong.".into()));
    start("ask", "This one fails", fails, &[]).await.fails_with("provider.turn-error");
    start("ask", "This one is never sent", Script::new(), &["--model", "gpt-1"]).await.has("/sent", "no");
    let asks = Script::new().ask_approval().hold(&Gate::new());
    start("ask", "This one needs an approval", asks, &[]).await.fails_with("provider.approval");
    let running = start("send", "This one runs on", Script::says("About two").hold(&Gate::new()), &[]).await;
    case.tab().await.shows("About two").await;
    case.poll(&running.session(), &["--timeout", "1"]).await.is_polling();
}

#[tokio::test]
#[ignore = "writes this version's fixture, once for each release"]
async fn write_the_store_of_this_version() {
    let fixture = fixtures().join(env!("CARGO_PKG_VERSION"));
    assert!(!fixture.exists(), "a released store is never written again");
    each([rows("one of each", &[ChatGptShell], ())], async |case, ()| {
        fill(case).await;
        let places = [(case.home().to_owned(), "/lastword"), (case.path("notes.txt"), "/work/notes.txt")];
        let scrub = |text| {
            places.iter().fold(text, |text: String, (real, stand_in)| text.replace(real.to_str().unwrap(), stand_in))
        };
        let kept = files_under(case.home())
            .into_iter()
            .filter(|(path, _)| ["sessions", "keys", "lines", "rules"].iter().any(|folder| path.starts_with(folder)))
            .map(|(path, bytes)| {
                (path, String::from_utf8(bytes).map(scrub).map_or_else(|it| it.into_bytes(), String::into_bytes))
            });
        write_under(&fixture.join("home"), kept);
        let shown = Home::of(&fixture).await.shown().await;
        fs::write(fixture.join("shown.json"), format!("{shown:#}\n")).unwrap();
    })
    .await;
}
