//! A page that starts streaming again at the very look after the proof. No real browser can be timed so exactly.

use super::*;

/// The result of asking on a page that shows Stop after so many looks, and how many looks that took.
async fn asked(calm_looks: u32, wait: Wait) -> (Report, u32) {
    let rig = Rig::new();
    rig.world().streams_after = calm_looks;
    let report = rig.engine.ask(&tea(), Wait { timeout: Some(SECOND * 20), ..wait }, &|_| {}).await;
    (report, rig.world().looks)
}

#[tokio::test(start_paused = true)]
async fn f9_f10_a_page_that_streams_again_at_the_second_look_is_not_complete() {
    let (plain, looks) = asked(u32::MAX, Wait::default()).await;
    assert_eq!(end(&plain), ANSWERED);
    let watching = || Wait { recheck: true, ..Wait::default() };
    assert_eq!(end(&asked(looks + 1, watching()).await.0), ANSWERED);

    let (watched, _) = asked(looks, watching()).await;
    assert_eq!((watched.status, watched.answer_text), (Status::Polling, None));
    assert_eq!(watched.warnings, ["watcher-complete-deferred-streaming", "recovery-deferred-streaming"]);
    assert_eq!(asked(looks, Wait { copy: true, ..Wait::default() }).await.0.status, Status::Polling);
}
