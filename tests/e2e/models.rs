//! A prompt goes to the model, effort and tool that were asked for, or to none.

use std::fs;

use futures_util::future::join_all;
use lastword_replica::Layout::{self, *};
use lastword_replica::PickerQuirk::{self, *};
use lastword_replica::{Choice, Gate, Page, Script, ToolsFault};
use lastword_tests::{ANSWER, Case, PROMPT, Rows, Run, each, rows, until};

use crate::{CHATGPT, EVERY_SITE, GROK};

/// The flags, and the model and effort that the server must get.
type Choosing = (&'static str, [&'static str; 2]);

fn choosing(flags: &'static str, layouts: &[Layout], expected: [&'static str; 2]) -> Rows<Choosing> {
    rows(flags, layouts, (flags, expected))
}

async fn is_chosen(case: &Case, (flags, expected): Choosing) {
    let flags: Vec<_> = flags.split(' ').collect();
    let asked = case.ask_with(&flags).await;
    asked.answers(ANSWER);
    let received = case.latest();
    assert_eq!([received.model, received.effort], expected, "{asked}");
    assert!(asked.json()["model"]["observed"].is_string(), "{asked}");
    if let ["--model", requested] = flags[..] {
        asked.has("/model/requested", requested);
    }
}

#[tokio::test]
async fn the_site_gets_the_model_and_effort_that_were_asked_for() {
    let table = [
        choosing("--model pro --effort extended", &[ChatGptShell], ["GPT-6", "Pro"]),
        choosing("--model gpt-5.5 --effort medium", CHATGPT, ["GPT-5.5", "Medium"]),
        choosing("--effort xhigh", &[ChatGptClassic], ["GPT-5.6 Sol", "Extra High"]),
        choosing("--model flash-lite", &[Gemini], ["3.5 Flash-Lite", "Medium"]),
        choosing("--model pro --effort high", &[Gemini], ["3.1 Pro", "High"]),
        choosing("--model deepthink", &[Gemini], ["3.1 Pro", "Deep Think"]),
        choosing("--model expert", GROK, ["Expert", ""]),
    ];
    each(table, is_chosen).await;
}

#[tokio::test]
async fn m3_pro_is_clicked_and_not_the_legacy_row_before_it() {
    let table = choosing("--model pro", &[ChatGptClassic], ["GPT-5.6 Sol", "Pro"]);
    each([table.page(|page| page.picker = Some(LegacyPro))], is_chosen).await;
}

#[tokio::test]
async fn m1_nothing_is_sent_without_the_model() {
    const MISMATCH: &str = "provider.model-mismatch";
    let quirk = |quirk: PickerQuirk, layouts, code, offered: Option<&'static str>| {
        rows(&format!("{quirk:?}"), layouts, (code, offered)).page(|page| page.picker = Some(quirk))
    };
    let table = [
        quirk(Missing, &[ChatGptShell], MISMATCH, None).timing("readyMs", 4000),
        quirk(Capped, &[ChatGptShell, ChatGptClassic, Gemini], "provider.quota", None),
        quirk(FourStops, &[ChatGptShell], MISMATCH, Some("Extra High")),
        quirk(OnlyLegacyPro, &[ChatGptClassic], MISMATCH, Some("Medium")),
        quirk(Locked, EVERY_SITE, MISMATCH, None),
        quirk(Locked, &[ClaudeB], MISMATCH, Some("Opus 5.5")),
        quirk(IgnoresChoice, &[ChatGptClassic, Gemini], MISMATCH, None),
    ];
    each(table, async |case, (code, offered)| {
        let dearest = match case.layout {
            GrokB => "heavy",
            ClaudeA | ClaudeB | ClaudeMixed => "fable",
            _ => "pro",
        };
        let asked = case.ask_with(&["--model", dearest]).await;
        case.received(&[]);
        asked.fails_with(code).has("/sent", "no");
        if let Some(label) = offered {
            asked.mentions("/error/offered", label);
        }
    })
    .await;
}

#[tokio::test]
async fn models_lists_the_picker_and_leaves_it_as_it_stood() {
    let table = [
        rows("the slider", &[ChatGptShell], (["GPT-5.6 Sol", "Instant", "Extra High"], ["GPT-6", "High"], "High")),
        rows("rows", &[Gemini], (["Flash-Lite", "3.1 Pro", "Low"], ["3.8 Flash", "Medium"], "Flash")),
        rows("rows", &[GrokA], (["Auto", "Expert", "Heavy"], ["Fast", ""], "Fast")),
    ];
    each(table, async |case, (labels, standing, observed)| {
        let listed = case.run(&["models", "--vendor", case.site().name()]).await;
        assert!(labels.iter().all(|label| listed.exits(0).stdout.contains(label)), "{listed}");
        assert!(!listed.stdout.contains("Upgrade"), "{listed}");

        let pressed = case.replica.pressed().len();
        case.ask().await.answers(ANSWER).mentions("/model/observed", observed);
        let openings = usize::from(case.layout != GrokA);
        assert_eq!(case.replica.pressed().len() - pressed, openings, "it is opened only if its button cannot tell");
        let received = case.latest();
        assert_eq!([received.model, received.effort], standing);
        case.received(&[PROMPT]);
    })
    .await;
}

#[tokio::test]
async fn parallel_runs_each_keep_their_own_model() {
    each([rows("three tabs that share the choice", &[ChatGptShell], ())], async |case, ()| {
        let runs = [("Pro", "--model"), ("Instant", "--model"), ("Medium", "--effort")]
            .map(|(tier, flag)| case.start_prompt("ask", tier, &[flag, tier]));
        for asked in join_all(runs.map(Run::finish)).await {
            asked.answers(ANSWER);
        }
        let received = case.replica.received();
        assert!(received.len() == 3 && received.iter().all(|it| it.effort == it.prompt), "{received:#?}");
    })
    .await;
}

fn got(case: &Case) -> [String; 2] {
    let received = case.latest();
    [received.model, received.effort]
}

/// Sets the account's choice, as its owner might on another device.
fn choose_by_hand(case: &Case, [model, effort]: [&str; 2]) {
    let choice = Choice { model: model.into(), effort: effort.into() };
    case.replica.serve(Page { choice, ..Page::new(case.layout) });
}

/// What a prompt gets from someone who knows nothing of lastword's changes.
async fn accounts_choice(case: &Case) -> [String; 2] {
    let _ = fs::remove_dir_all(case.home().join("pickers"));
    case.start_prompt("ask", "Which model?", &[]).finish().await.answer();
    got(case)
}

#[tokio::test]
async fn a_session_keeps_its_model_and_a_flag_holds_for_one_prompt() {
    let table = [
        rows("slider", &[ChatGptShell], (["GPT-5.5", "Medium"], ["pro", "instant"], ["GPT-5.5", "Pro"])),
        rows("levels", &[Gemini], (["3.8 Flash", "Low"], ["deepthink", "flash-lite"], ["3.1 Pro", "Deep Think"])),
        rows("rows", &[GrokA], (["Auto", ""], ["heavy", "fast"], ["Heavy", ""])),
    ];
    each(table, async |case, (own, [first, other], kept)| {
        choose_by_hand(case, own);
        let session = case.ask_with(&["--model", first]).await.answers(ANSWER).session();
        case.ask_with(&["--session", &session, "--model", other]).await.answers(ANSWER);
        assert_ne!(got(case), kept);
        let followed = case.follow_up(&session, "And black tea?").await;
        followed.answers(ANSWER).has("/model/requested", first).has("/warnings", serde_json::json!([]));
        assert_eq!(got(case), kept);
        assert!(followed.stderr.contains(&format!("model: {}", kept.join(" ").trim())), "{followed}");
        assert_eq!(accounts_choice(case).await, own);
        assert_eq!(case.devtools().await.tabs_at("http").await.len(), 0, "no tab is left");
    })
    .await;
}

#[tokio::test]
async fn a_session_that_named_no_model_keeps_what_the_button_does_not_show() {
    let table = [
        rows("the model", &[ChatGptClassic], [["GPT-5.5", "High"], ["o3", "High"]]),
        rows("the effort", &[Gemini], [["3.8 Flash", "High"], ["3.8 Flash", "Low"]]),
    ];
    each(table, async |case, [began, later]| {
        choose_by_hand(case, began);
        let session = case.ask().await.answers(ANSWER).has("/model/observed", began.join(" ")).session();
        choose_by_hand(case, later);
        case.ask_with(&["--session", &session, "--dry-run"]).await.has("/model", began[0]).has("/effort", began[1]);
        case.follow_up(&session, "And black tea?").await.answers(ANSWER);
        assert_eq!(got(case), began);
        assert_eq!(accounts_choice(case).await, later);
    })
    .await;
}

#[tokio::test]
async fn a_picker_that_cannot_be_read_stops_no_plain_ask() {
    each([rows("its menu is unknown", &[ChatGptShell], ())], async |case, ()| {
        let path = case.home().join("rules/chatgpt.json");
        let mut patch: serde_json::Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        patch["picker"]["menu"] = ".redesigned".into();
        fs::write(path, patch.to_string()).unwrap();
        let session = case.ask().await.answers(ANSWER).has("/model/observed", "High").session();
        case.follow_up(&session, "And black tea?").await.answers(ANSWER);
        choose_by_hand(case, ["GPT-6", "Instant"]);
        case.follow_up(&session, "And white?").await.fails_with("provider.model-mismatch").has("/sent", "no");
    })
    .await;
}

#[tokio::test]
async fn a_follow_up_whose_model_is_gone_is_not_sent() {
    each([rows("Pro is withdrawn", &[ChatGptShell], ())], async |case, ()| {
        let session = case.ask_with(&["--model", "pro"]).await.session();
        case.replica.serve(Page { picker: Some(FourStops), ..Page::new(case.layout) });
        let refused = case.follow_up(&session, "And black tea?").await;
        refused.fails_with("provider.model-mismatch").has("/sent", "no").mentions("/error/message", "stay GPT-6 Pro");
        case.ask_with(&["--session", &session, "--model", "instant"]).await.answers(ANSWER);
        case.received(&[PROMPT; 2]);
    })
    .await;
}

#[tokio::test]
async fn the_picker_is_put_back_after_a_refusal_and_after_a_kill() {
    const OWN: [&str; 2] = ["GPT-6", "High"];
    let table = ["refused", "poll", "ask", "Ctrl-C", "by hand"].map(|next| rows(next, &[ChatGptShell], next));
    each(table, async |case, next| {
        if next == "refused" {
            case.ask_with(&["--model", "gpt-5.5", "--effort", "ultra"]).await.fails_with("provider.model-mismatch");
            return assert_eq!(accounts_choice(case).await, OWN);
        }
        // The gap after another send holds the click back, with the model already chosen.
        let gap = [("LASTWORD_SEND_GAP", "600")];
        let line = r#"{"lastClick": "2999-01-01T00:00:00Z"}"#;
        fs::create_dir(case.home().join("lines"))
            .and_then(|()| fs::write(case.home().join("lines/chatgpt.json"), line))
            .unwrap();
        let mut run = case.start_with(&gap, &["ask", "--json", "--prompt", PROMPT, "--model", "pro"]);
        let is_chosen = |text: String| text.contains(r#""Pro""#).then_some(());
        let note = case.home().join("pickers/chatgpt.json");
        run.reaches(until("the choice", async || is_chosen(fs::read_to_string(&note).ok()?))).await;
        run.signal(if next == "Ctrl-C" { "INT" } else { "KILL" });
        run.finish().await;
        fs::remove_dir_all(case.home().join("lines")).unwrap();
        let mut own = OWN;
        match next {
            "poll" => _ = case.run(&["poll", "--json"]).await.fails_with("turn.not-sent"),
            "ask" | "by hand" => {
                if next == "by hand" {
                    own = ["GPT-5.5", "Instant"];
                    choose_by_hand(case, own);
                }
                case.ask().await.answers(ANSWER);
                assert_eq!(got(case), own);
            }
            _ => {}
        }
        assert_eq!(accounts_choice(case).await, own);
    })
    .await;
}

#[tokio::test]
async fn a_command_that_begins_beside_another_never_gets_its_model() {
    each([rows("four at once", &[ChatGptShell], ())], async |case, ()| {
        let pro = case.start_prompt("ask", "Pro", &["--model", "pro"]);
        let mut runs = vec![pro, case.start_prompt("ask", "High", &[])];
        case.replica.arrived("Pro").await;
        runs.extend(
            [("High", &[][..]), ("Instant", &["--model", "instant"])]
                .map(|(it, flags)| case.start_prompt("ask", it, flags)),
        );
        for asked in join_all(runs.into_iter().map(Run::finish)).await {
            asked.answers(ANSWER);
        }
        let received = case.replica.received();
        assert!(received.len() == 4 && received.iter().all(|it| it.effort == it.prompt), "{received:#?}");
        assert_eq!(accounts_choice(case).await, ["GPT-6", "High"]);
    })
    .await;
}

#[tokio::test]
async fn a_batch_keeps_its_model_also_when_it_is_resumed() {
    each([rows("the person chooses another", &[Gemini], ())], async |case, ()| {
        let (gate, one_by_one) = (Gate::new(), [("LASTWORD_CHATS_AT_ONCE", "1")]);
        case.replica.answer("One", Script::says(ANSWER).hold(&gate));
        case.write("rows.txt", "One\nTwo\n");
        let batch = ["batch", "rows.txt", "--vendor", "gemini", "--output-dir", "out"];
        let mut run = case.start_with(&one_by_one, &batch);
        run.reaches(gate.reached_by(1)).await;
        choose_by_hand(case, ["3.1 Pro", "High"]);
        gate.release();
        let ran = run.finish().await;
        assert_eq!(ran.exits(0).stderr.matches("model: 3.8 Flash Medium (gemini)").count(), 1, "{ran}");

        case.write("rows.txt", "One\nTwo\nThree\n");
        case.start_with(&[("LASTWORD_VENDOR", "gemini"), ("LASTWORD_MODEL", "pro")], &batch).finish().await.exits(0);
        let models: Vec<_> = case.replica.received().into_iter().map(|it| it.model + " " + &it.effort).collect();
        assert_eq!(models, ["3.8 Flash Medium"; 3]);
        assert_eq!(accounts_choice(case).await, ["3.1 Pro", "High"]);
    })
    .await;
}

#[tokio::test]
async fn flags_beat_the_environment_which_beats_the_config_file() {
    each([rows("saved on Windows", &[Gemini], ())], async |case, ()| {
        let config = "\u{feff}# Thé 緑茶\r\nvendor = \"gemini\"\r\n\r\n[gemini]\r\nmodel = \"pro\"\r\n";
        fs::write(case.home().join("config.toml"), config).expect("the config is written");
        let grok = [("LASTWORD_VENDOR", "grok"), ("LASTWORD_MODEL", "expert")];
        for (environment, flags, model) in
            [(&[][..], &[][..], "3.1 Pro"), (&grok, &[], "Expert"), (&grok, &["--model", "heavy"], "Heavy")]
        {
            let args = [&["ask", "--json", "--prompt", PROMPT], flags].concat();
            case.start_with(environment, &args).finish().await.answers(ANSWER);
            assert_eq!(case.latest().model, model);
        }
    })
    .await;
}

#[tokio::test]
async fn web_search_is_on_or_nothing_is_sent() {
    let faulty = |fault, layouts| rows(&format!("{fault:?}"), layouts, false).page(|page| page.tools = Some(fault));
    let table = [
        rows("offered", CHATGPT, true),
        faulty(ToolsFault::Missing, &[ChatGptClassic]),
        faulty(ToolsFault::IgnoresChoice, &[ChatGptShell]),
    ];
    each(table, async |case, goes| {
        let asked = case.ask_with(&["--web-search"]).await;
        if goes {
            asked.answers(ANSWER);
            case.received(&[PROMPT]);
            assert_eq!(case.latest().tools, ["search"]);
        } else {
            case.received(&[]);
            asked.fails_with("provider.mode-unavailable").has("/sent", "no");
        }
    })
    .await;
}
