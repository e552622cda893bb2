//! The part of `cargo xtask bench` that needs a browser. CPU and memory are of the command and the keeper together.

use std::fs;
use std::time::{Duration, Instant};

use lastword_replica::Layout::ChatGptClassic;
use lastword_replica::{Gate, Script};
use lastword_tests::{ANSWER, Case, PROMPT, each, rows};
use serde_json::json;

const RUNS: usize = 5;
const QUIET: Duration = Duration::from_secs(20);

/// A step takes the replica about a third of a second.
const STREAM_STEPS: usize = 60;

/// Resolves once the page has painted the answer's end, which the replica's does late for a long one.
const PAINTED: &str = "new Promise((painted) => {
    const check = () => document.querySelector('[data-replica=stop]') || painted();
    new MutationObserver(check).observe(document.body, { subtree: true, childList: true, attributes: true });
    check();
})";

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// The median time of a command, in milliseconds.
async fn time(case: &Case, args: &[&str], code: i32) -> f64 {
    let mut times = Vec::new();
    for _ in 0..RUNS {
        let started = Instant::now();
        case.run(args).await.exits(code);
        times.push(started.elapsed().as_secs_f64() * 1000.0);
    }
    median(times)
}

/// The tests shorten the site's waits, which would flatter the figures.
fn use_built_in_timing(case: &Case) {
    let patch = json!({"urls": {"origins": [case.replica.origin(case.site())]}});
    fs::write(case.home().join("rules/chatgpt.json"), patch.to_string()).unwrap();
}

#[tokio::test]
#[ignore = "a benchmark: cargo xtask bench"]
async fn a_short_answer_and_the_store() {
    each([rows("a short answer", &[ChatGptClassic], ())], async |case, ()| {
        use_built_in_timing(case);
        let (mut figures, mut session) = (Vec::new(), String::new());
        for number in 0..RUNS {
            let (arrived, prompt) = (Gate::new(), format!("{PROMPT} ({number})"));
            case.replica.answer_by_default(Script::new().hold(&arrived).say(ANSWER));
            let started = Instant::now();
            let mut run = case.start_prompt("ask", &prompt, &[]);
            let meter = run.meter();
            run.reaches(arrived.reached()).await;
            let to_send = started.elapsed();
            arrived.release();
            run.reaches(case.replica.ended(&prompt)).await;
            let ended = Instant::now();
            session = run.finish().await.answers(ANSWER).session();
            let (times, (alone, both)) = ([to_send, ended.elapsed(), meter.cpu()], meter.megabytes());
            figures.push([&times.map(|time| time.as_secs_f64())[..], &[alone, both]].concat());
        }
        let [send, lag, cpu, alone, both] =
            [0, 1, 2, 3, 4].map(|at| median(figures.iter().map(|run| run[at]).collect()));
        println!(
            "time to send {send:.2} s, lag {lag:.2} s, CPU {cpu:.2} s, memory {both:.0} MB (lastword {alone:.0} MB)"
        );
        println!("`poll` of a stored answer: {:.1} ms", time(case, &["poll", &session], 0).await);

        let sessions = case.home().join("sessions");
        let record = fs::read_to_string(sessions.join(&session).join("session.json")).unwrap();
        for id in (RUNS..10_000).map(|number| format!("{number:026}")) {
            fs::create_dir(sessions.join(&id)).unwrap();
            fs::write(sessions.join(&id).join("session.json"), record.replace(&session, &id)).unwrap();
        }
        let listed = case.run(&["sessions", "list", "--json"]).await.json();
        assert_eq!(listed["sessions"].as_array().map(Vec::len), Some(10_000));
        println!("`sessions list` of 10,000: {:.0} ms", time(case, &["sessions", "list"], 0).await);
        println!("`poll` of a stored answer among 10,000: {:.1} ms", time(case, &["poll", &session], 0).await);
    })
    .await;
}

#[tokio::test]
#[ignore = "a benchmark: cargo xtask bench"]
async fn a_long_wait_and_a_long_stream() {
    let size = |turns: usize, chars: usize| {
        rows(&format!("{turns} turns, {chars} characters"), &[ChatGptClassic], chars)
            .page(|page| page.earlier_turns = turns)
    };
    each([size(20, 20_000), size(20, 200_000), size(200, 20_000)], async |case, chars| {
        use_built_in_timing(case);
        let chat = case.replica.begin_by_hand(case.site(), "An earlier question");
        case.replica.ended("An earlier question").await;
        let sentence = "Warm the **pot**, add the `leaves`, and wait. ";
        let paragraph = format!("{}\n\n", sentence.repeat(chars / STREAM_STEPS / sentence.len()).trim_end());
        let thinking = Gate::new();
        let script = Script::new().think("Thinking").hold(&thinking);
        case.replica.answer_by_default((0..STREAM_STEPS).fold(script, |script, _| script.say(&paragraph)));

        let session = case.start_prompt("send", PROMPT, &["--url", &chat]).finish().await.exits(0).session();
        let look = time(case, &["poll", &session, "--timeout", "0"], 3).await;
        let mut run = case.start(&["poll", &session, "--json"]);
        let meter = run.meter();
        let share = |since: (Instant, Duration)| (meter.cpu() - since.1).div_duration_f64(since.0.elapsed()) * 100.0;
        tokio::time::sleep(QUIET / 4).await;
        let since = (Instant::now(), meter.cpu());
        tokio::time::sleep(QUIET).await;
        let (quiet, since) = (share(since), (Instant::now(), meter.cpu()));
        let tab = case.tab().await;
        thinking.release();
        run.reaches(case.replica.ended(PROMPT)).await;
        let (streaming, ended) = (share(since), Instant::now());
        tab.evaluate(PAINTED).await;
        let painting = ended.elapsed().as_secs_f64();
        let output = run.finish().await;
        let (lag, (alone, both)) = (ended.elapsed().as_secs_f64(), meter.megabytes());
        output.answers(paragraph.repeat(STREAM_STEPS).trim_end());
        println!("one look {look:.0} ms, quiet {quiet:.2}% of a core, streaming {streaming:.1}%, lag {lag:.2} s (the page {painting:.2} s), memory {both:.0} MB (lastword {alone:.0} MB)");
    })
    .await;
}
