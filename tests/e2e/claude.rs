//! What is particular to Claude: two transports, documents behind cards, and endings that look like an answer.

use lastword_replica::Layout::*;
use lastword_replica::{Ending, Gate, Research, Script, Wire};
use lastword_tests::{ANSWER, PROMPT, each, real_editors, rows};

use crate::{OPENING, REST};

#[tokio::test]
async fn bodies_come_whole_on_either_transport_without_thinking_or_hints() {
    let code = "```python\npour()\n```";
    let script = Script::new().think("Thinking").comment("A note.").say("I will look.").pause_ms(1300);
    let script = script.new_part().say(code);
    let table = [
        rows("its usual transport", &[ClaudeA, ClaudeB], ()).script(script.clone()),
        rows("the other one", &[ClaudeMixed], ()).script(script).page(|page| page.wire = Wire::Alternative),
    ];
    each(table, async |case, ()| {
        case.ask().await.answers(&format!("I will look.\n\n{code}")).has("/proof/streamEnded", true);
    })
    .await;
}

#[tokio::test]
async fn each_ending_is_named() {
    let ends = |layout, ending: Ending, code| {
        rows(&format!("{ending:?}"), &[layout], code).script(Script::says(OPENING).end(ending))
    };
    let table = [
        ends(ClaudeA, Ending::ToolLimit, "provider.tool-limit"),
        ends(ClaudeB, Ending::Truncated, "provider.truncated"),
        ends(ClaudeB, Ending::Question, "provider.question"),
        ends(ClaudeB, Ending::ModelSwitched, "provider.model-switched"),
        ends(ClaudeB, Ending::UsageLimit, "provider.quota"),
    ];
    each(table, async |case, code| {
        let asked = case.ask().await;
        asked.fails_with(code).has("/partialText", OPENING);
        assert_eq!(asked.json()["error"]["resetAt"].is_string(), code == "provider.quota", "{asked}");
        case.pressed_nothing();
    })
    .await;
}

#[tokio::test]
async fn artifacts_are_fetched_from_the_panel_and_never_taken_from_an_earlier_turn() {
    let both = Script::says(OPENING).artifact("Steps", "Warm it.").artifact("Tips", "Pour it.").say(REST);
    each([rows("two, and then one", &[ClaudeB], ()).script(both).timing("lateSignsMs", 1000)], async |case, ()| {
        let asked = case.ask().await;
        asked.answers(&format!("{ANSWER}\n\n## Steps\n\nWarm it.\n\n## Tips\n\nPour it."));
        assert_eq!(asked.warned("panel-omitted"), 0, "{asked}");
        case.replica.answer("Again", Script::new().artifact("Tips", "Sip it."));
        case.follow_up(&asked.session(), "Again").await.answers("## Tips\n\nSip it.");
    })
    .await;
}

#[tokio::test]
async fn a_card_that_shows_nothing_is_downloaded() {
    let script = Script::says(ANSWER).file("tea.csv", b"green,2");
    each([rows("a file", &[ClaudeA], ()).script(script)], async |case, ()| {
        let asked = case.ask().await;
        assert!(asked.answer().starts_with(&format!("{ANSWER}\n\n[tea.csv](")), "{asked}");
        assert_eq!(case.replica.downloads(), ["tea.csv"]);
    })
    .await;
}

#[tokio::test]
async fn research_ends_in_its_report() {
    let table = rows("a shut panel", &[ClaudeA], ()).page(|page| page.panel_shut = true).timing("lateSignsMs", 1000);
    each([table], async |case, ()| {
        let (gate, source) = (Gate::new(), "https://growers.example.org/guide");
        let job = Research::new("Steeping", &format!("{ANSWER} [Growers]({source} \"cite\")")).hold(&gate);
        case.replica.answer_by_default(Script::says("I will research this.").research(job));
        let session = case.start_prompt("send", PROMPT, &["--research", "deep"]).finish().await.exits(0).session();
        assert_eq!(case.latest().tools, ["research"]);
        case.poll(&session, &["--timeout", "1"]).await.is_polling().has("/phase", "researching");
        gate.release();
        let cited = format!("[Growers]({source})");
        case.poll(&session, &[]).await.answers(&format!("# Steeping\n\n{ANSWER} {cited}\n\n## Sources\n\n1. {cited}"));
    })
    .await;
}

#[tokio::test]
async fn the_model_and_the_effort_are_set_in_a_project() {
    each([rows("behind submenus", &[ClaudeB], ())], async |case, ()| {
        case.replica.add_project("tea");
        let project = case.replica.project_url(case.site(), "tea");
        let asked = case.ask_with(&["--url", &project, "--model", "Opus 4.8", "--effort", "xhigh"]).await;
        assert_eq!(asked.answers(ANSWER).warned("chat-misplaced"), 0, "{asked}");
        let sent = case.latest();
        assert_eq!([sent.model, sent.effort, sent.project.unwrap()], ["Opus 4.8", "Extra", "tea"]);
    })
    .await;
}

#[tokio::test]
async fn a_long_prompt_never_goes_as_a_pasted_card() {
    let table = [
        rows("the real editor", &[ClaudeB], true).page(|page| page.real_editors = Some(real_editors())),
        rows("an editor that takes only pastes", &[ClaudeB], false),
    ];
    each(table, async |case, goes| {
        let prompt = (0..1500).map(|line| format!("Line {line} of a very long prompt")).collect::<Vec<_>>().join("\n");
        let asked = case.start_prompt("ask", &prompt, &[]).finish().await;
        if goes {
            asked.answers(ANSWER);
        } else {
            asked.fails_with("provider.prompt-altered").has("/sent", "no");
        }
        case.received(&Vec::from_iter(goes.then_some(&*prompt)));
    })
    .await;
}
