//! `batch`. How it schedules and resumes in every kind of trouble is tested beside its code, with no browser.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::{Duration, Instant};

use lastword_replica::Layout::*;
use lastword_replica::{Ending, Gate, Obstacle, Page, Script, Site, picture};
use lastword_tests::{Case, each, rows, until};
use serde_json::{Value, json};

const BATCH: [&str; 4] = ["batch", "rows.csv", "--output-dir", "out"];

fn read(case: &Case, name: &str) -> String {
    fs::read_to_string(case.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
}

fn results(case: &Case) -> Vec<Value> {
    read(case, "out/results.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn question(n: usize) -> String {
    format!("What is question {n}?")
}

fn site_of(n: usize) -> Site {
    Site::ALL[n % 3]
}

fn write_rows(case: &Case, numbers: &[usize]) {
    let lines = numbers.iter().map(|&n| format!("{},{}\n", question(n), site_of(n).name()));
    case.write("rows.csv", format!("prompt,vendor\n{}", lines.collect::<String>()));
}

/// Checks that each question reached its site once, and has its own answer in the table and in its file.
fn all_answered_once(case: &Case, count: usize, answer: impl Fn(usize) -> String) {
    let (received, results) = (case.replica.received(), results(case));
    assert_eq!((received.len(), results.len()), (count, count), "sends and results");
    for n in 0..count {
        assert!(received.iter().any(|it| it.prompt == question(n) && it.site == site_of(n)), "{n} was not sent");
        let result = results.iter().find(|result| result["prompt"] == question(n)).unwrap();
        assert_eq!(result["answerText"].as_str().map(str::trim_end), Some(&*answer(n)), "{result}");
        assert_eq!(read(case, &format!("out/{}", result["answerFile"].as_str().unwrap())).trim_end(), answer(n));
    }
}

fn number_from(variable: &str, default: usize) -> usize {
    std::env::var(variable).map_or(default, |text| text.parse().expect(variable))
}

/// `LASTWORD_TEST_BATCH_ROWS=200` is the full size, with twelve kills. `LASTWORD_TEST_SEED` moves the kills.
#[tokio::test]
async fn a_batch_that_is_killed_reordered_and_rate_limited_sends_each_row_once() {
    let (count, seed) = (number_from("LASTWORD_TEST_BATCH_ROWS", 9), number_from("LASTWORD_TEST_SEED", 1));
    let kills = (count / 3).clamp(1, 12);
    let random = |purpose: &str, n: usize| {
        let mut hasher = DefaultHasher::new();
        (seed, purpose, n).hash(&mut hasher);
        hasher.finish() as usize
    };
    let pacing = [("LASTWORD_CHATS_AT_ONCE", "2"), ("LASTWORD_LIMIT_PAUSE", "2")];
    each([rows("kills", &[ChatGptShell], ())], async |case, ()| {
        let (kills_are_over, began) = (Gate::new(), Instant::now());
        for n in 0..count {
            let opening = Script::says("This is").pause_ms(random("pause", n) as u64 % 400);
            // One answer is held, so that no run can end before its kill.
            let opening = if n == 1 { opening.hold(&kills_are_over) } else { opening };
            case.replica.answer(&question(n), opening.say(&format!(" answer {n}.")));
        }
        let mut numbers: Vec<_> = (0..count).collect();
        for kill in 0..kills {
            numbers.sort_by_key(|n| random("order", kill * count + n));
            write_rows(case, &numbers);
            let limited = kill % 6 == 0;
            case.replica.serve(Page { obstacle: limited.then_some(Obstacle::RateLimit), ..Page::new(ChatGptShell) });
            let mut run = case.start_with(&pacing, &BATCH);
            if limited {
                let is_paused = async || case.run(&["limits"]).await.stdout.contains("chatgpt is paused").then_some(());
                run.reaches(until("the rate limit to be met", is_paused)).await;
                case.replica.serve(Page::new(ChatGptShell));
            }
            let share = count / kills;
            for sends in 0..=kill * share + random("sends", kill) % share {
                run.reaches(until("a send", async || (case.replica.received().len() >= sends).then_some(()))).await;
            }
            // Not a wait for anything: it puts the kill at a random point of the rows in flight.
            tokio::time::sleep(Duration::from_millis(random("delay", kill) as u64 % 1000)).await;
            run.signal("KILL");
            assert_eq!(run.finish().await.code, None);
            println!("kill {} came after {} sends", kill + 1, case.replica.received().len());
        }
        kills_are_over.release();
        let mut run = case.start_with(&pacing, &BATCH);
        for sends in 0..=count {
            run.reaches(until("a send", async || (case.replica.received().len() >= sends).then_some(()))).await;
        }
        assert_eq!(run.finish().await.exits(0).stdout.lines().count(), count);
        all_answered_once(case, count, |n| format!("This is answer {n}."));
        let left = case.devtools().await.tabs_at("http").await.len();
        println!("{count} rows and {kills} kills in {:.0?}; {left} tabs were left open", began.elapsed());
    })
    .await;
}

#[tokio::test]
async fn a_blocked_vendor_and_a_failed_row_cost_no_other_and_are_made_up_for() {
    each([rows("mixed", &[ChatGptShell], ())], async |case, ()| {
        let table =
            "id,prompt,vendor,model,file\nsum,Add up,,pro,notes.txt\nbad,Fail,grok\ng1,One,gemini\ng2,Two,gemini\n";
        case.write("rows.csv", table);
        case.write("notes.txt", "1 and 1");
        case.replica.answer("Add up", Script::says("=1+1").image(&picture(1)));
        case.replica.answer("Fail", Script::says("So").end(Ending::Error("Something went wrong.".into())));
        case.replica.serve(Page { signed_out: true, ..Page::new(Gemini) });
        let run = async |more: &[&str]| {
            case.start_with(&[("LASTWORD_CHATS_AT_ONCE", "1")], &[&BATCH, more].concat()).finish().await
        };
        let states = || json!(results(case).iter().map(|row| json!([row["status"], row["sent"]])).collect::<Vec<_>>());

        let first = run(&["--json", "--report", "out/report.html"]).await;
        assert!(first.exits(4).stderr.contains("lastword login gemini"), "{first}");
        assert_eq!(states(), json!([["complete", "yes"], ["error", "yes"], ["blocked", "no"], ["blocked", "no"]]));
        let (lines, csv) = (first.lines(), read(case, "out/results.csv"));
        assert_eq!(lines.iter().filter(|line| line["type"] == "batch.row").count(), 4);
        assert_eq!(lines.last().map(|end| json!([end["done"], end["waiting"], end["failed"]])), Some(json!([1, 2, 1])));
        // One page for each vendor, and one to put the picker back.
        assert_eq!((case.replica.page_loads(), csv.contains("\"'=1+1")), (4, true), "{csv}");
        let sum = case.replica.received().into_iter().find(|it| it.prompt == "Add up").unwrap();
        assert!(sum.files.len() == 1 && format!("{} {}", sum.model, sum.effort).contains("Pro"), "{sum:?}");
        assert!(case.path("out/sum.files/image-1.png").exists());
        assert!(read(case, "out/report.html").contains("src=\"data:image/png"));

        // A follow-up by hand in a row's session is no answer to the row.
        let failed = results(case)[1]["sessionId"].as_str().unwrap().to_owned();
        case.follow_up(&failed, "Something else").await.answer();
        case.replica.serve(Page::new(Gemini));
        case.replica.answer("Fail", Script::says("So there."));
        let gate = case.hold_midway();
        let mut second = case.start_with(&[("LASTWORD_CHATS_AT_ONCE", "1")], &BATCH);
        second.reaches(gate.reached()).await;
        case.run(&[&BATCH[..], &["--json"]].concat()).await.has("/error/errorCode", "batch.busy").exits(2);
        second.signal("INT");
        let second = second.finish().await;
        assert!(second.exits(130).stderr.contains("1 done, 1 running, 1 waiting, 1 failed"), "{second}");

        gate.release();
        case.run(&["sessions", "prune", "--older-than", "0"]).await.exits(0);
        run(&["--retry-failed"]).await.exits(0);
        assert_eq!(read(case, "out/bad.md").trim_end(), "So there.");
        let mut sent: Vec<_> = case.replica.received().into_iter().map(|it| it.prompt).collect();
        sent.sort();
        assert_eq!(sent, ["Add up", "Fail", "Fail", "One", "Something else", "Two"]);
    })
    .await;
}

#[tokio::test]
async fn every_row_is_checked_before_the_first_send() {
    let case = Case::headless(ChatGptShell).await;
    let long = "a".repeat(40_000);
    let table = format!(
        "id,prompt,vendor,model,effort,file,research\na,Fine\nb,,bard\nc,Tea?,grok,,high\na,Tea?,,?,,gone.txt,maybe\nd,{long},gemini"
    );
    case.write("rows.csv", table);
    let refused = case.run(&[&BATCH[..], &["--json"]].concat()).await;
    let mistakes = refused.fails_with("input.invalid").json()["mistakes"].as_array().unwrap().clone();
    let places: Vec<_> =
        mistakes.iter().map(|it| format!("{} {}", it["row"], it["column"].as_str().unwrap())).collect();
    assert_eq!(places.join(", "), "3 vendor, 3 prompt, 4 effort, 5 research, 5 model, 5 file, 5 id, 6 prompt");
    assert!(!case.path("out").exists() && !case.home().join("browser").exists());

    let dry_run = async |bytes: Vec<u8>| {
        case.write("rows.csv", bytes);
        case.run(&["batch", "rows.csv", "--dry-run", "--json", "--vendor", "grok", "-m", "fast"]).await.exits(0).lines()
    };
    let clean = dry_run("id,prompt,vendor\n,Un café?,\nb,Thé?,\"gemini,chatgpt:pro\"\n".into()).await;
    let shown: Vec<_> = clean.iter().map(|row| json!([row["prompt"], row["vendor"], row["model"]])).collect();
    assert_eq!(
        json!(shown),
        json!([["Un café?", "grok", "fast"], ["Thé?", "gemini", null], ["Thé?", "chatgpt", "pro"]])
    );
    assert_eq!((&clean[1]["id"], &clean[2]["id"]), (&json!("b-gemini"), &json!("b-chatgpt-pro")));
    let saved = "Liste;;\r\n;;\r\nID; Prompt ;Vendor\r\n;Un café? ;\r\n\r\nb;Thé?;Gemini, ChatGPT:Pro\r\n;;\r\n";
    let utf16 = format!("\u{feff}{}", saved.replace(';', "\t")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [format!("\u{feff}{saved}").into(), utf16] {
        assert_eq!(dry_run(bytes).await, clean);
    }
    case.write("rows.csv", saved.chars().map(|c| c as u8).collect::<Vec<_>>());
    let legacy = case.run(&["batch", "rows.csv", "--dry-run", "--json"]).await;
    legacy.fails_with("input.invalid").mentions("/error/message", "line 4; save it as UTF-8");
    case.received(&[]);
}

#[tokio::test]
#[ignore = "a benchmark: cargo xtask bench"]
async fn thirty_two_answers_stream_at_once() {
    const COUNT: usize = 32;
    let paragraph =
        |n, part| format!("Part {part} of answer {n}. {}", "Tea cools as it steeps. ".repeat(12).trim_end());
    each([rows("32 at once", &[ChatGptShell], ())], async |case, ()| {
        let (all_begun, began) = (Gate::new(), Instant::now());
        for n in 0..COUNT {
            let more = |script: Script, part| script.pause_ms(500).say(&format!("\n\n{}", paragraph(n, part)));
            case.replica.answer(&question(n), (1..10).fold(Script::says(&paragraph(n, 0)).hold(&all_begun), more));
        }
        write_rows(case, &(0..COUNT).collect::<Vec<_>>());
        let mut run = case.start(&BATCH);
        let meter = run.meter();
        for streams in 1..=COUNT {
            run.reaches(all_begun.reached_by(streams)).await;
        }
        let opened = began.elapsed();
        all_begun.release();
        run.finish().await.exits(0);
        all_answered_once(case, COUNT, |n| (0..10).map(|part| paragraph(n, part)).collect::<Vec<_>>().join("\n\n"));
        let (own, with_keeper) = meter.megabytes();
        println!("{COUNT} answers: all streaming after {opened:.1?}, and all proven after {:.1?}", began.elapsed());
        println!("lastword: peak {own:.1} MB, CPU {:.2?}", meter.own_cpu());
        println!("with the keeper: peak {with_keeper:.1} MB, CPU {:.2?}", meter.cpu());
    })
    .await;
}

#[tokio::test]
async fn a_row_whose_file_has_changed_is_not_answered_from_the_old_one() {
    each([rows("one row", &[GrokA], ())], async |case, ()| {
        case.write("rows.csv", "prompt,vendor,file\nHow long?,grok,tea.txt\n");
        for (text, code) in [("Two minutes.", 0), ("Ten minutes.", 2), ("Two minutes.", 0)] {
            case.write("tea.txt", text);
            let ran = case.run(&BATCH).await;
            assert_eq!(
                ran.exits(code).stderr.contains("tea.txt has changed since the row was sent"),
                code == 2,
                "{ran}"
            );
        }
        case.received(&["How long?"]);
    })
    .await;
}
