//! The replica itself, used without lastword. If these fail, the other tests' failures say nothing of the product.

use lastword_replica::Layout::*;
use lastword_replica::{Outcome, Research, Script, Site, picture};
use lastword_tests::{ANSWER, Case, PROMPT, Tab, each, real_editors, rows, soon};

use crate::{EVERY_LAYOUT, EVERY_SITE, OPENING};

const EDITOR: &str =
    "document.querySelector('[data-replica=editor] [role=textbox], [data-replica=editor]:not(:has([role]))')";

async fn send_by_hand(case: &Case) -> Tab {
    let tab = case.devtools().await.open(&case.replica.origin(case.site())).await;
    tab.until(&format!("Boolean({EDITOR})")).await;
    tab.evaluate(&format!("{EDITOR}.focus(); document.execCommand('insertText', false, '{PROMPT}')")).await;
    let send = "document.querySelector('[data-replica=send]')";
    tab.until(&format!("{send}?.click(), {EDITOR}.value === '' || !({EDITOR}.value || {EDITOR}.textContent)")).await;
    tab
}

#[tokio::test]
async fn every_layout_takes_a_prompt_and_paints_the_answer() {
    let table = [
        rows("its own editor", EVERY_LAYOUT, ()),
        rows("its own editor", &[ChatGptGuest], ()),
        rows("the real editor", EVERY_SITE, ()).page(|page| page.real_editors = Some(real_editors())),
    ];
    each(table, async |case, ()| {
        send_by_hand(case).await.shows(ANSWER).await;
        let received = soon("the answer's end", case.replica.ended(PROMPT)).await;
        assert_eq!((received.site, received.outcome), (case.site(), Outcome::Answered(ANSWER.to_owned())));
        case.received(&[PROMPT]);
    })
    .await;
}

#[tokio::test]
async fn a_reloaded_page_rejoins_the_answer_and_its_stop_button_works() {
    each([rows("mid-answer", EVERY_SITE, ())], async |case, ()| {
        case.hold_midway();
        send_by_hand(case).await.shows(OPENING).await;
        let tab = case.tab().await;
        tab.reload().await;
        soon("the reload", case.replica.loaded(2)).await;
        tab.until("Boolean(document.querySelector('[data-replica=stop]'))").await;
        tab.evaluate("document.querySelector('[data-replica=stop]').click()").await;
        assert_eq!(soon("the stop", case.replica.ended(PROMPT)).await.outcome, Outcome::Stopped);

        let assigns_html = "try { document.createElement('p').innerHTML = ''; true } catch { false }";
        assert_eq!(tab.evaluate(assigns_html).await, case.site() != Site::Gemini, "only Gemini has Trusted Types");
    })
    .await;
}

#[tokio::test]
async fn a_long_code_block_shows_its_last_line_only_once_scrolled() {
    let code: String = (1..=150).map(|n| format!("step({n})\n")).collect();
    let script = Script::says(&format!("```python\n{code}```\n\nDone."));
    each([rows("150 lines", &[ChatGptShell], ()).script(script)], async |case, ()| {
        let tab = send_by_hand(case).await;
        tab.shows("Done.").await;
        assert_eq!(tab.evaluate("document.querySelectorAll('.cm-line').length").await, 36);
        tab.evaluate("document.querySelector('.cm-scroller').scrollTop = 1e6").await;
        tab.shows("step(150)").await;
    })
    .await;
}

#[tokio::test]
async fn a_generated_image_decodes() {
    let table = rows("image only", &[ChatGptShell, ChatGptClassic, Gemini, GrokB], ());
    each([table.script(Script::new().image(&picture(7)))], async |case, ()| {
        send_by_hand(case).await.until("[...document.images].some((image) => image.naturalWidth === 256)").await;
    })
    .await;
}

#[tokio::test]
async fn research_runs_in_a_frame_within_a_frame_of_another_process() {
    let script = Script::says(OPENING).research(Research::new("Steeping", ANSWER));
    each([rows("a plan", &[ChatGptShell], ()).script(script)], async |case, ()| {
        const INNER: &str = "frames[0].document";
        let tab = send_by_hand(case).await;
        let frame = case.devtools().await.frame_at("oaiusercontent.localhost").await;
        frame.until(&format!("{INNER}.querySelector('[data-replica=start]').click(), true")).await;
        frame.until(&format!("/^Research completed in.*boil/s.test({INNER}.body.textContent)")).await;
        assert_eq!(tab.evaluate("document.querySelector('iframe').contentDocument === null").await, true);
    })
    .await;
}
