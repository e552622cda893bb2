//! Pages into which nothing may be sent. Each has its own code, and none has a control pressed for the user.

use lastword_replica::Layout::{self, *};
use lastword_replica::{ComposerFault, Language, Obstacle, Page, Renamed, When};
use lastword_tests::{Rows, each, rows};

use crate::{CHATGPT, EVERY_COMPOSER, EVERY_SITE, and_claude};

async fn nothing_is_sent(table: impl IntoIterator<Item = Rows<&'static str>>) {
    each(table, async |case, code| {
        let asked = case.ask().await;
        case.received(&[]);
        case.pressed_nothing();
        asked.fails_with(code).has("/sent", "no");
    })
    .await;
}

fn obstacle(obstacle: Obstacle, layouts: &[Layout], code: &'static str) -> Rows<&'static str> {
    rows(&format!("{obstacle:?}"), layouts, code).page(|page| page.obstacle = Some(obstacle))
}

/// The signs mount well after the composer, and well within the wait for them.
fn with_late_signs(rows: Rows<&'static str>) -> Rows<&'static str> {
    rows.page(|page| page.signs_after_ms = 1200).timing("lateSignsMs", 10_000)
}

#[tokio::test]
async fn nothing_is_sent_as_a_guest() {
    let guest = |name, layouts| rows(name, layouts, "provider.signed-out").page(|page| page.signed_out = true);
    nothing_is_sent([
        guest("a working composer", &and_claude(EVERY_COMPOSER)),
        guest("the guest page", &[ChatGptGuest]),
        guest("in Chinese", EVERY_SITE).page(|page| page.language = Language::Chinese),
        with_late_signs(guest("late signs", &[ChatGptShell, ChatGptClassic, Gemini, GrokB])),
        obstacle(Obstacle::SignInPage, &[ChatGptShell, GrokB], "provider.signed-out"),
    ])
    .await;
}

#[tokio::test]
async fn nothing_is_sent_into_work_mode() {
    let work = |name| rows(name, CHATGPT, "provider.work-mode").page(|page| page.work_mode = true);
    nothing_is_sent([
        work("the toggle"),
        work("in Chinese").page(|page| page.language = Language::Chinese),
        with_late_signs(work("a late toggle")),
    ])
    .await;
}

#[tokio::test]
async fn nothing_is_sent_behind_a_dialog() {
    let late = |page: &mut Page| (page.obstacle, page.obstacle_when) = (Some(Obstacle::Dialog), When::OnInput);
    nothing_is_sent([
        obstacle(Obstacle::Dialog, EVERY_SITE, "provider.dialog"),
        rows("a dialog after the typing", EVERY_SITE, "provider.dialog").page(late),
    ])
    .await;
}

#[tokio::test]
async fn each_blocked_page_has_its_code() {
    nothing_is_sent([
        obstacle(Obstacle::HumanCheck, EVERY_SITE, "provider.human-check"),
        obstacle(Obstacle::AccountBlocked, &[ChatGptClassic], "provider.account-blocked"),
        obstacle(Obstacle::AccountChooser, &[ChatGptClassic], "provider.account-chooser"),
        obstacle(Obstacle::Terms, &[GrokB], "provider.consent"),
        obstacle(Obstacle::RateLimit, &[ChatGptShell, ChatGptClassic, GrokB], "provider.rate-limited"),
        obstacle(Obstacle::UsageCap, &[ChatGptShell, ChatGptClassic, Gemini], "provider.quota"),
        obstacle(Obstacle::Subscription, &[ChatGptClassic], "provider.subscription"),
        obstacle(Obstacle::LoadFailed, &[ChatGptShell], "provider.load-failed"),
    ])
    .await;
}

#[tokio::test]
async fn a_redesign_that_hides_the_account_sends_nothing() {
    let table = rows("every name is new", &[Gemini], "provider.signed-out").timing("readyMs", 16_000);
    nothing_is_sent([table.page(|page| page.renamed = Some(Renamed::Everything))]).await;
}

#[tokio::test]
async fn a_prompt_that_the_editor_cuts_is_not_sent() {
    let cuts = |page: &mut Page| page.composer_fault = Some(ComposerFault::KeepsOnly(20));
    nothing_is_sent([rows("it keeps 20 characters", EVERY_SITE, "provider.prompt-altered").page(cuts)]).await;
}

#[tokio::test]
async fn a_dialog_in_place_of_the_send_is_left_to_the_user() {
    let table = [
        obstacle(Obstacle::AgeCheck, &[GrokA], "provider.consent"),
        obstacle(Obstacle::Dialog, &[ChatGptShell], "provider.dialog"),
    ];
    each(table.map(|rows| rows.page(|page| page.obstacle_when = When::OnSend)), async |case, code| {
        let asked = case.ask().await;
        assert_ne!(asked.fails_with(code).text("sent"), "yes", "{asked}");
        case.received(&[]);
        case.pressed_nothing();
    })
    .await;
}
