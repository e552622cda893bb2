use lastword_core::model::ModelChoice;

use super::*;
use crate::read::{self, Page};
use crate::rules::load::built_in;

/// The rows that a request would have clicked in a menu of these, or the refusal that needs no browser.
fn picked(vendor: &str, model: &str, effort: &str, labels: &str) -> String {
    let rules = built_in(vendor);
    let given = |word: &str| Some(word.to_owned()).filter(|word| !word.is_empty());
    let plan = match Plan::new(&rules.picker, vendor, &ModelChoice { model: given(model), effort: given(effort) }) {
        Ok(plan) => plan,
        Err(problem) => return problem.code.as_str().to_owned(),
    };
    let row = |label: &str| {
        let kind = if ["Low", "High", "Deep Think"].contains(&label) { "" } else { "data-mode-id=m" };
        let (label, badge) = label.split_once('+').unwrap_or((label, ""));
        format!(
            "<gem-menu-item role=menuitemradio {kind}><span class=label>{label}</span><span>{badge}</span></gem-menu-item>"
        )
    };
    let document =
        read::parse(&format!("<div role=menu>{}</div>", labels.split('|').map(row).collect::<String>())).unwrap();
    let menu = Menu::read(&Page::new(&document, &rules));
    let rows = |targets: &Vec<Target>| -> Option<Vec<&str>> {
        targets.iter().map(|target| menu.best(&rules.picker, target).map(|row| row.label.as_str())).collect()
    };
    plan.readings.iter().find_map(rows).unwrap_or_default().join(" + ")
}

#[test]
fn m1_pro_never_picks_a_legacy_row() {
    for legacy in [
        "GPT-5 Pro",
        "GPT-5.0 Pro",
        "gpt-5.1 pro",
        "GPT 5.2 PRO",
        "gpt_5_3_pro",
        "GPT‑5.4 Pro",
        "ChatGPT 5.4 Pro",
        "5.4Pro",
        "Pro+5.4",
    ] {
        assert_eq!(picked("chatgpt", "pro", "", &format!("Instant|{legacy}")), "", "{legacy}");
    }
    assert_eq!(picked("chatgpt", "GPT-5.4 Pro", "", "Pro|GPT-5.4 Pro"), "GPT-5.4 Pro", "unless it is named");
}

#[test]
fn m2_pro_has_several_labels_and_a_plain_one_wins() {
    for label in ["Pro", "ChatGPT Pro", "GPT-5.5 Pro", "Heavy", "GPT-5.10 Pro", "GPT-7 Pro"] {
        assert_eq!(picked("chatgpt", "pro", "", &format!("Extra High|{label}")), label);
    }
    assert_eq!(picked("chatgpt", "pro", "", "Heavy|Pro"), "Pro");
    assert_eq!(picked("chatgpt", "pro", "", "High|Extra High|Thinking Heavy|Projects"), "");
}

#[test]
fn m3_pro_is_picked_beside_a_legacy_pro() {
    assert_eq!(picked("chatgpt", "pro", "", "GPT-5.4 Pro|Pro"), "Pro");
}

#[test]
fn aliases_and_labels_name_whole_rows() {
    let chatgpt = "Instant+5.5|Medium|High|Extra High|Pro|GPT-5.6 Sol|6|6.2|o3";
    let gemini = "3.5 Flash-Lite|3.8 Flash|3.1 Pro|4 Argon|Low|High|Deep Think";
    let claude = "Fable 5.1|Opus 5.5|Opus 4.8|Low|Extra|Max";
    let cases = [
        ("chatgpt", " GPT-5.3 ", "", chatgpt, "Instant"),
        ("chatgpt", "think", "", chatgpt, "Medium"),
        ("chatgpt", "thinking", "extended", chatgpt, "High"),
        ("chatgpt", "", "heavy", chatgpt, "Extra High"),
        ("chatgpt", "", "extra_high", "高|极高", "极高"),
        ("chatgpt", "pro", "extended", chatgpt, "Pro"),
        ("chatgpt", "pro", "high", chatgpt, "input.invalid"),
        ("chatgpt", "instant", "low", chatgpt, "input.invalid"),
        ("chatgpt", "gpt-6-pro", "", chatgpt, "6 + Pro"),
        ("chatgpt", "gpt-5.6-sol", "low", chatgpt, "GPT-5.6 Sol + Medium"),
        ("chatgpt", "GPT-6.2", "", chatgpt, "6.2"),
        ("chatgpt", "o3", "", chatgpt, "o3"),
        ("chatgpt", "gpt-9", "", chatgpt, ""),
        ("chatgpt", "-", "", chatgpt, "input.invalid"),
        ("gemini", "flash", "", gemini, "3.8 Flash"),
        ("gemini", "gemini_flash_lite", "low", gemini, "3.5 Flash-Lite + Low"),
        ("gemini", "thinking", "", gemini, "3.1 Pro"),
        ("gemini", "deep think", "", gemini, "3.1 Pro + Deep Think"),
        ("gemini", "Gemini 3.1 Pro", "", gemini, "3.1 Pro"),
        ("gemini", "Gemini 2.5 Pro", "", gemini, ""),
        ("gemini", "argon", "", gemini, "4 Argon"),
        ("claude", "opus", "max", claude, "Opus 5.5 + Max"),
        ("claude", "claude-opus-4-8", "xhigh", claude, "Opus 4.8 + Extra"),
        ("claude", "Fable 5.1 Low", "", claude, "Fable 5.1 + Low"),
        ("claude", "Opus 5", "", claude, ""),
        ("grok", "think", "", "Auto+Chooses Fast or Expert|Expert", "Expert"),
        ("grok", "Custom Instructions", "", "Fast|Custom Instructions", ""),
        ("grok", "fast", "high", "Fast", "capability.unsupported"),
    ];
    for (vendor, model, effort, labels, expected) in cases {
        assert_eq!(picked(vendor, model, effort, labels), expected, "{vendor} {model} {effort}");
    }
}
