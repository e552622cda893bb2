//! Tries a site's rules on a page, and says which no longer match.

use lastword_core::site::Location;
use lastword_markdown::dom::{self, Css, Signal};
use lastword_ports::outline::{Check, Checkup, Finding};
use lastword_ports::site::Addresses;
use scraper::{ElementRef, Html};

use crate::capture::impersonal;
use crate::read::Page;
use crate::rules::Rules;
use crate::rules::each::each_rule;
use crate::rules::load::LoadedSite;

const MOST_CANDIDATES: usize = 5;

/// `absent` is what it means on this page if the rule has no match.
fn check(name: &str, matches: bool, absent: Finding, what: &str) -> Check {
    match (matches, absent) {
        (true, _) => Check::new(name, Finding::Ok, format!("finds {what}")),
        (false, Finding::Skipped) => Check::new(name, absent, format!("this page need not show {what}")),
        (false, _) => Check::new(name, absent, format!("does not find {what}")),
    }
}

/// Where the markup came from, which decides what it ought to show.
#[derive(Clone, Copy)]
pub(crate) enum Origin<'a> {
    /// A tab at this URL.
    Live(&'a str),
    SavedPage,
    /// A piece that was cut out of a page.
    Fragment,
}

impl Origin<'_> {
    pub fn of_saved(html: &str) -> Self {
        let html = html.to_ascii_lowercase();
        let is_whole = ["<!doctype", "<html", "<body"].iter().any(|tag| html.contains(tag));
        if is_whole { Self::SavedPage } else { Self::Fragment }
    }
}

pub(crate) fn check_rules(document: &Html, site: &LoadedSite, origin: Origin) -> Checkup {
    let mut checkup = Checkup { checks: main_rules(document, &site.rules, origin), ..Checkup::default() };
    for (path, signal) in each_rule(&site.source.merged) {
        let Ok(signal) = serde_json::from_value::<Signal>(signal) else { continue };
        let count = signal.css.select(document.root_element()).filter(|found| signal.matches(*found)).count();
        let pointer = format!("/{}", path.replace('.', "/"));
        let is_users = site.source.by_user.iter().any(|rules| rules.pointer(&pointer).is_some());
        if is_users && checkup.checks.iter().all(|check| check.name != path) {
            let finding = if count > 0 { Finding::Ok } else { Finding::Skipped };
            checkup.checks.push(Check::new(&path, finding, format!("your rule matches {count} element(s)")));
        }
        if count > 0 {
            *checkup.matches.entry(path).or_default() += count;
        }
    }
    checkup
}

/// The rules that asking depends on, each judged by what this page ought to show.
fn main_rules(document: &Html, rules: &Rules, origin: Origin) -> Vec<Check> {
    let (page, start) = (Page::new(document, rules), rules.urls.start_url());
    let url = if let Origin::Live(url) = origin { url } else { &start };
    let (view, around) = (page.view(url), &page.around);
    let expected = |due: bool, finding| if due { finding } else { Finding::Skipped };
    let suggest = |check: Check, css: &str, in_last_row: bool| {
        let Some(css) = css.parse::<Css>().ok().filter(|_| matches!(check.finding, Finding::Failed | Finding::Warning))
        else {
            return check;
        };
        let found: Vec<ElementRef> = match page.rows.last().filter(|_| in_last_row) {
            Some(row) => css.select(*row).collect(),
            None => around.visible(&css).collect(),
        };
        Check { candidates: candidates(found, rules), ..check }
    };

    // A fragment need not hold what is around the turns, but some rule must know it as the site's.
    let is_whole = !matches!(origin, Origin::Fragment);
    let is_known_piece = !is_whole && rules.fragments.is_in(document.root_element());
    let (needs_layout, needs_editor) =
        (expected(!is_known_piece, Finding::Failed), expected(is_whole, Finding::Failed));
    let needs_picker = expected(is_whole && !rules.picker.buttons.is_empty(), Finding::Warning);

    let composer = view.composer.as_ref();
    let has_draft = composer.is_some_and(|composer| !composer.text.trim().is_empty()) && view.in_flight.is_empty();
    let has_send = rules.composer.send.iter().any(|send| around.present(send).next().is_some());
    let needs_send = expected(has_draft && rules.composer.send.is_some(), Finding::Failed);
    let has_picker = page.picker_button().is_some();
    let has_input = around.present(&rules.uploads.input).next().is_some();
    let needs_input =
        expected(is_whole && rules.uploads.row.is_none() && rules.uploads.most_files > 0, Finding::Warning);
    let needs_menu = expected(is_whole && !rules.tools.menu.is_empty(), Finding::Warning);

    let last = view.exchanges.last();
    let reply = last.map(|last| &last.reply);
    let in_chat = expected(matches!(rules.urls.locate(url), Location::Conversation { .. }), Finding::Failed);
    let at_rest = view.in_flight.is_empty() && reply.is_some_and(|it| it.in_flight.is_empty() && it.problem.is_none());
    let (has_id, has_prompt) = last.map_or((false, false), |last| (last.id.is_some(), last.prompt.is_some()));
    let with_turn = expected(last.is_some() && (is_whole || has_prompt), Finding::Failed);
    let needs_id = if rules.turns.ids.is_empty() || rules.turns.ids_optional { Finding::Skipped } else { with_turn };
    let [needs_done, needs_copy] = [(&rules.turns.done, Finding::Failed), (&rules.turns.copy, Finding::Warning)]
        .map(|(signals, finding)| expected(at_rest && !signals.is_empty(), finding));
    // An image with no address leaves only a warning.
    let has_body = reply.is_some_and(|reply| !reply.answer.markdown.is_empty() || !reply.answer.warnings.is_empty());
    let is_done = reply.is_some_and(|reply| !reply.done_marks.is_empty());
    let has_copy = reply.is_some_and(|reply| reply.copy.is_some());

    let (editors, menus) = ("[contenteditable=true], textarea", "button[aria-haspopup]");
    vec![
        suggest(check("layouts", page.layout.is_some(), needs_layout, "a known layout"), "main, form", false),
        suggest(check("composer.editors", composer.is_some(), needs_editor, "the one editor"), editors, false),
        suggest(check("composer.send", has_send, needs_send, "Send"), "form button", false),
        check("composer.stop", !view.in_flight.is_empty(), Finding::Skipped, "Stop"),
        suggest(check("picker.buttons", has_picker, needs_picker, "the model picker"), menus, false),
        suggest(check("tools.menu", page.shows(&rules.tools.menu), needs_menu, "the menu of tools"), menus, false),
        check("uploads.input", has_input, needs_input, "the file input"),
        suggest(check("turns.rows", last.is_some(), in_chat, "the chat's turns"), "article, [data-message-id]", false),
        check("turns.ids", has_id, needs_id, "the last prompt's id"),
        check("turns.bubble", has_prompt, with_turn, "the last prompt"),
        check("turns.body", has_body, expected(at_rest, Finding::Failed), "the last answer"),
        suggest(check("turns.done", is_done, needs_done, "a done mark"), "button", true),
        suggest(check("turns.copy", has_copy, needs_copy, "the Copy button"), "button", true),
    ]
}

/// A selector for each of the last few elements, made of what says what it is and not what it holds.
fn candidates(found: Vec<ElementRef>, rules: &Rules) -> Vec<String> {
    let is_public = |element: &ElementRef| !dom::upwards(*element).any(|each| rules.page.private.matches(each));
    let describe = |element: ElementRef| {
        let attributes =
            ["id", "data-testid", "data-test-id", "role", "type", "contenteditable", "aria-label", "class"];
        let named = attributes.into_iter().filter_map(|name| Some((name, dom::attr(element, name)?)));
        let safe = named.filter(|(_, value)| value.len() <= 40 && impersonal(value) == *value);
        let parts: String = safe.take(3).map(|(name, value)| format!("[{name}={value:?}]")).collect();
        format!("{}{parts}", element.value().name())
    };
    let mut selectors: Vec<String> = found.into_iter().filter(is_public).map(describe).collect();
    selectors.dedup();
    selectors.split_off(selectors.len().saturating_sub(MOST_CANDIDATES))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalogue::Catalogue;

    #[test]
    fn a_fragment_is_judged_only_by_what_it_holds() {
        let answer = r#"<div class="markdown"><p>Two minutes.</p></div>"#;
        let around = ["layouts", "composer.editors", "picker.buttons", "tools.menu", "uploads.input"];
        let cases: [(&str, String, &[&str]); 4] = [
            ("a piece of an answer", answer.into(), &[]),
            ("a piece of something else", "<p>Two minutes.</p>".into(), &["layouts"]),
            ("a page in a new layout", format!("<!DOCTYPE html>{answer}"), &around),
            ("the same with no doctype", format!("<HTML><body>{answer}</body></HTML>"), &around),
        ];
        for (name, html, expected) in cases {
            let checks = Catalogue::new(None).try_rules("chatgpt", &html).unwrap().checks;
            let amiss = checks.iter().filter(|check| matches!(check.finding, Finding::Failed | Finding::Warning));
            assert_eq!(amiss.map(|check| &*check.name).collect::<Vec<_>>(), expected, "{name}");
        }
    }

    #[test]
    fn an_image_alone_is_an_answer() {
        for (shown, expected) in [(r#"<img alt="Generated image">"#, Finding::Ok), ("", Finding::Failed)] {
            let html = format!(r#"<article data-testid="conversation-turn-2" data-turn="assistant">{shown}</article>"#);
            let checks = Catalogue::new(None).try_rules("chatgpt", &html).unwrap().checks;
            let body = checks.iter().find(|check| check.name == "turns.body");
            assert_eq!(body.map(|check| check.finding), Some(expected), "{shown}");
        }
    }
}
