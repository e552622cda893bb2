//! Deep Research ends in its report, and nothing that comes before the report passes for it.

use std::fs;

use lastword_replica::Layout::{self, *};
use lastword_replica::{Gate, Research, Script, Upload};
use lastword_tests::{ANSWER, Case, Output, PROMPT, each, rows};

const DEEP: &[&str] = &["--research", "deep"];
const BOTH_SITES: &[Layout] = &[ChatGptShell, Gemini];

const TITLE: &str = "Steeping green tea";
const CARRIER: &str = "Deep Research has started working on your query. It will update you with a report.";
const SOURCES: [&str; 2] = ["https://growers.example.org/guide", "https://trials.example.org/2025"];
/// It opens with a word that also opens a status line.
const FINDING: &str = "Reading habits aside, growers agree on about two minutes in water well below the boil";

fn job(title: &str) -> Research {
    let [guide, trials] = SOURCES;
    let report = format!(
        "{FINDING} [Growers' guide]({guide} \"cite\").\n\n## Trials\n\n\
         Blind tastings found that a **third minute** adds only bitterness [Tasting trials]({trials} \"cite\")."
    );
    Research::new(title, &report)
}

fn researches(job: Research) -> Script {
    Script::says(CARRIER).research(job)
}

/// Long enough that its length alone cannot reject it.
fn wrapper(lines: usize) -> String {
    let details = "Response { session_id: 0123456789abcdef0123456789abcdef, state: accepted }\n\n".repeat(lines);
    format!("Called tool\n\nDeep Research App\n\n{details}End of call")
}

#[track_caller]
fn is_the_report(asked: &Output, title: &str) {
    let report = asked.answer();
    assert!(report.starts_with(&format!("# {title}\n\n{FINDING}")) && report.matches(title).count() == 1, "{asked}");
    let (body, last_words) = report.split_once("## Trials").unwrap_or_else(|| panic!("no heading\n{asked}"));
    assert!(body.contains(SOURCES[0]) && last_words.contains("**third minute**"), "{asked}");
    for (n, url) in SOURCES.into_iter().enumerate() {
        asked.has(&format!("/sources/{n}/url"), url);
        let listed = |line: &str| line.starts_with(&format!("{}. ", n + 1)) && line.contains(url);
        assert!(last_words.lines().any(listed), "source {} is not listed\n{asked}", n + 1);
    }
    for stray in ["Research completed", "searches", "Called tool", "completed your research", "unused.example.org"] {
        assert!(!report.contains(stray), "{stray:?} is in the report\n{asked}");
    }
}

#[track_caller]
fn started(case: &Case, plans: usize) {
    assert_eq!(case.pressed(), vec!["start"; plans], "the controls that were pressed");
}

#[tokio::test]
async fn r12_a_plan_is_started_once_and_any_process_waits_for_its_report() {
    let table = [
        rows("in a frame", &[ChatGptShell, ChatGptClassic], ()),
        rows("in a panel that is shut", &[Gemini], ()).page(|page| page.panel_shut = true),
    ];
    each(table, async |case, ()| {
        let gate = Gate::new();
        case.replica.answer_by_default(researches(job(TITLE).hold(&gate)));
        let session = case.start_prompt("send", PROMPT, DEEP).finish().await.exits(0).session();
        assert_eq!(case.latest().tools, ["research"]);
        let mut polling = case.start(&["poll", &session, "--json"]);
        polling.reaches(gate.reached()).await;
        // Twice the settle time, in which the carrier reply is finished and unchanged.
        case.poll(&session, &["--timeout", "1"]).await.is_polling().has("/phase", "researching");
        gate.release();
        is_the_report(&polling.finish().await, TITLE);
        case.received(&[PROMPT]);
        started(case, 1);
    })
    .await;
}

#[tokio::test]
async fn r13_a_wrapper_in_the_turn_gives_way_to_the_report_in_the_frame() {
    let script = Script::says(&wrapper(6)).research(job(TITLE));
    each([rows("a wrapper", &[ChatGptClassic], ()).script(script)], async |case, ()| {
        is_the_report(&case.ask_with(DEEP).await, TITLE);
    })
    .await;
}

#[tokio::test]
async fn r14_only_wrappers_are_never_complete() {
    let script = Script::says(&wrapper(6)).unmarked_frame(&(wrapper(8) + ", the longer"));
    let table = rows("two wrappers", &[ChatGptShell], ()).script(script);
    each([table.timing("reloadMs", 1500).timing("stallMs", 3000)], async |case, ()| {
        case.ask_with(DEEP).await.fails_with("turn.unproven").mentions("/partialText", "End of call, the longer");
    })
    .await;
}

#[tokio::test]
async fn research_that_never_starts_is_an_error_that_keeps_the_reply() {
    let reply = format!("{ANSWER} A third minute adds only bitterness, so set a timer and pour it all out in time.");
    each([rows("an ordinary reply", BOTH_SITES, ()).script(Script::says(&reply))], async |case, ()| {
        case.ask_with(DEEP).await.fails_with("research.not-started").has("/sent", "yes").has("/partialText", &*reply);
        case.received(&[PROMPT]);
    })
    .await;
}

#[tokio::test]
async fn a_clarifying_question_is_answered_in_the_same_research() {
    const QUESTION: &str = "Before I start: do you mean Japanese or Chinese green tea?";
    each([rows("a question", &[ChatGptShell], ()).script(Script::says(QUESTION))], async |case, ()| {
        case.replica.answer("Japanese", researches(job(TITLE)));
        let session =
            case.ask_with(DEEP).await.fails_with("research.needs-input").has("/partialText", QUESTION).session();
        is_the_report(&case.follow_up(&session, "Japanese").await, TITLE);
        case.received(&[PROMPT, "Japanese"]);
    })
    .await;
}

#[tokio::test]
async fn f3_an_earlier_turns_report_is_not_taken_for_ours() {
    const SECOND_TITLE: &str = "Storing green tea";
    each([rows("a second report", BOTH_SITES, ()).script(researches(job(TITLE)))], async |case, ()| {
        let first = case.ask_with(DEEP).await;
        is_the_report(&first, TITLE);
        let (session, gate) = (first.session(), Gate::new());
        case.replica.answer_by_default(researches(job(SECOND_TITLE).hold(&gate)));
        let mut asking = case.start_prompt("ask", "And storing it?", &[DEEP, &["--session", &session]].concat());
        asking.reaches(gate.reached()).await;
        case.poll(&session, &["--timeout", "1"]).await.is_polling();
        gate.release();
        is_the_report(asking.finish().await.has("/turn", 2), SECOND_TITLE);
        started(case, 2);
    })
    .await;
}

#[tokio::test]
async fn research_outlives_a_killed_lastword_and_a_closed_tab() {
    each([rows("mid-research", BOTH_SITES, ())], async |case, ()| {
        let gate = Gate::new();
        case.replica.answer_by_default(researches(job(TITLE).hold(&gate)));
        let mut asking = case.start_prompt("ask", PROMPT, DEEP);
        asking.reaches(gate.reached()).await;
        asking.signal("KILL");
        asking.finish().await;
        case.tab().await.close().await;
        let mut polling = case.start(&["poll", "--json"]);
        polling.reaches(case.replica.loaded(2)).await;
        gate.release();
        is_the_report(&polling.finish().await, TITLE);
        case.received(&[PROMPT]);
        started(case, 1);
    })
    .await;
}

#[tokio::test]
async fn research_takes_a_file_with_it() {
    each([rows("a file", BOTH_SITES, ()).script(researches(job(TITLE)))], async |case, ()| {
        let upload = Upload { name: "tastings.txt".to_owned(), bytes: b"Two minutes won.".to_vec() };
        case.write(&upload.name, &upload.bytes);
        is_the_report(&case.ask_with(&[DEEP, &["--file", &upload.name]].concat()).await, TITLE);
        case.received(&[PROMPT]);
        assert_eq!(case.latest().tools, ["research"]);
        assert!(case.latest().files == [upload], "the file differs");
    })
    .await;
}

#[tokio::test]
async fn a_research_row_outlives_a_killed_batch_and_leaves_the_next_row_plain() {
    each([rows("a batch", BOTH_SITES, ())], async |case, ()| {
        let gate = Gate::new();
        case.replica.answer(PROMPT, researches(job(TITLE).hold(&gate)));
        case.write("rows.csv", format!("id,prompt,research\ndeep,{PROMPT},deep\nplain,And black?,\n"));
        let batch = ["batch", "rows.csv", "--output-dir", "out", "--vendor", case.site().name()];
        let start = || case.start_with(&[("LASTWORD_CHATS_AT_ONCE", "1")], &batch);
        let mut killed = start();
        killed.reaches(gate.reached()).await;
        killed.signal("KILL");
        killed.finish().await;
        gate.release();
        start().finish().await.exits(0);

        let [report, plain] = ["out/deep.md", "out/plain.md"].map(|name| fs::read_to_string(case.path(name)).unwrap());
        assert!(report.starts_with(&format!("# {TITLE}\n\n{FINDING}")) && report.contains(SOURCES[1]), "{report}");
        assert_eq!(plain.trim_end(), ANSWER);
        case.received(&[PROMPT, "And black?"]);
        let tools: Vec<_> = case.replica.received().into_iter().map(|it| it.tools).collect();
        assert_eq!(tools, [&["research"][..], &[]]);
        started(case, 1);
    })
    .await;
}

#[tokio::test]
async fn grok_refuses_research_and_names_its_modes() {
    each([rows("no such mode", &[GrokB], ())], async |case, ()| {
        let asked = case.ask_with(DEEP).await;
        case.received(&[]);
        asked.fails_with("provider.mode-unavailable").has("/sent", "no");
        asked.mentions("/error", "Expert").mentions("/error", "Heavy");
    })
    .await;
}

#[tokio::test]
async fn a_canvas_document_is_part_of_the_answer() {
    const DOCUMENT: &str = "## Method\n\n- Warm the pot\n- Steep for **two** minutes";
    let script = Script::says("I have written it up.").canvas("A tea guide", DOCUMENT);
    each([rows("a canvas", &[Gemini], ()).script(script)], async |case, ()| {
        let asked = case.ask().await;
        assert!(asked.answer().contains(DOCUMENT), "{asked}");
    })
    .await;
}
