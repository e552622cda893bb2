//! A prompt goes to the model, effort and tool that were asked for, or to none.

use std::fs;

use futures_util::future::join_all;
use lastword_replica::Layout::{self, *};
use lastword_replica::PickerQuirk::{self, *};
use lastword_replica::ToolsFault;
use lastword_tests::{ANSWER, Case, PROMPT, Rows, Run, each, rows};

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
        quirk(IgnoresChoice, &[ChatGptClassic, Gemini], MISMATCH, None),
    ];
    each(table, async |case, (code, offered)| {
        let asked = case.ask_with(&["--model", if case.layout == GrokB { "heavy" } else { "pro" }]).await;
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

        let pressed = case.replica.pressed();
        case.ask().await.answers(ANSWER).mentions("/model/observed", observed);
        assert_eq!(case.replica.pressed(), pressed, "without --model the picker stays shut");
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
