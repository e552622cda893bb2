//! A prompt that was clicked and has not appeared is called unsent only on the site's own word.

use lastword_core::site::{Stream, Unfinished};

use super::*;

const WAITING: End = (Ok(Status::Polling), Sent::Unknown);
const IN_DOUBT: End = (Err(Code::CommitNotVerified), Sent::Unknown);
const NEVER_WENT: End = (Err(Code::NotSent), Sent::No);

type Script = fn(&mut World, Duration);

/// A new chat or a follow-up, whose click met this fate so many seconds ago.
async fn clicked(follow_up: bool, fate: Fate, ago: u32) -> Rig {
    let (rig, mut request) = (Rig::new(), Request { prompt: "Milk?".into(), ..tea() });
    if follow_up {
        rig.ask(&tea()).await;
        request = rig.follow_up();
    }
    rig.world().fates.push_back(fate);
    assert_eq!(end(&rig.engine.send(&request, within(1), &|_| {}).await), WAITING);
    let id = rig.session().latest();
    let mut intent = rig.session().latest_turn().intent().unwrap().clone();
    intent.at -= SECOND * ago;
    rig.engine.store.update(&id, |session| session.turn_mut(&id).set_intent(intent)).unwrap();
    rig
}

fn show_once(world: &mut World) {
    if world.view.exchanges.iter().all(|exchange| exchange.prompt.as_deref() != Some("Milk?")) {
        world.answer("Milk?");
    }
}

#[tokio::test(start_paused = true)]
async fn in_the_page_that_was_clicked_only_an_untouched_half_click_never_went() {
    let cases: [(&str, _, _, Script, _); _] = [
        ("too soon to say", Fate::Half, 0, |_, _| {}, WAITING),
        ("a whole click", Fate::Ignored, 3600, |_, _| {}, IN_DOUBT),
        (
            "a page that is slow to paint",
            Fate::Ignored,
            3600,
            |w, age| _ = (age > SECOND * 2).then(|| show_once(w)),
            ANSWERED,
        ),
        ("an open stream", Fate::Ignored, 3600, |w, _| w.stream = Stream::Open { events: 0 }, WAITING),
        ("half a click", Fate::Half, 3600, |_, _| {}, NEVER_WENT),
        ("which emptied the composer", Fate::Half, 3600, |w, _| w.composer().text.clear(), IN_DOUBT),
        ("which brought up Stop", Fate::Half, 3600, |w, _| w.view.in_flight = vec!["stop".into()], IN_DOUBT),
        ("which made a request", Fate::Half, 3600, |w, _| w.stream = Stream::Ended { answer: None }, IN_DOUBT),
    ];
    for (name, fate, ago, script, expected) in cases {
        let rig = clicked(false, fate, ago).await;
        rig.script(script);
        assert_eq!((end(&rig.poll(15).await), rig.received().len()), (expected, 0), "{name}");
    }
    assert_eq!(end(&clicked(true, Fate::Ignored, 3600).await.poll(15).await), IN_DOUBT, "a follow-up");
}

#[tokio::test(start_paused = true)]
async fn a_chat_is_opened_afresh_before_it_is_believed_to_lack_the_prompt() {
    // The click was in document 2, and the wait finds document 3.
    let cases: [(&str, Script, _); _] = [
        ("it lacks the prompt", |_, _| {}, NEVER_WENT),
        ("the page was stale", |w, _| _ = (w.document > 3).then(|| show_once(w)), ANSWERED),
        ("it loads slowly", |w, age| w.bare = w.document > 3 && age < SECOND * 20, NEVER_WENT),
        ("it never loads", |w, _| w.bare = w.document > 3, IN_DOUBT),
        ("it has another prompt", |w, _| _ = (w.view.exchanges.len() == 1).then(|| w.answer("Sugar?")), IN_DOUBT),
        (
            "the site was out of reach",
            |w, _| {
                w.unreachable = w.document < 6;
                show_once(w);
            },
            ANSWERED,
        ),
    ];
    for (name, script, expected) in cases {
        let rig = clicked(true, Fate::Ignored, 3600).await;
        rig.world().reload();
        rig.script(script);
        assert_eq!((end(&rig.poll(60).await), rig.received().len()), (expected, 1), "{name}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_prompt_that_its_own_page_never_shows_is_looked_for_in_a_second_tab() {
    // The click was in document 2.
    let rig = clicked(true, Fate::Ignored, 3600).await;
    let clicked_in = rig.world().tabs.clone();
    assert_eq!(end(&rig.poll(60).await), IN_DOUBT, "the page that was clicked may yet send");
    assert_eq!(rig.world().tabs, clicked_in);

    let rig = clicked(true, Fate::Ignored, 3600).await;
    rig.script(|w, _| _ = (w.document > 2).then(|| show_once(w)));
    assert_eq!((end(&rig.poll(60).await), rig.received().len()), (ANSWERED, 1));
    assert!(rig.world().tabs.is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_cut_in_the_stream_still_counts_in_the_second_tab() {
    let rig = clicked(true, Fate::Ignored, 3600).await;
    rig.script(|w, _| {
        w.stream = Stream::Unfinished { how: Unfinished::Cut, said: Some("On Milk?".into()) };
        if w.document > 2 {
            w.stream = Stream::Unheard;
            show_once(w);
        }
    });
    assert_eq!(end(&rig.poll(60).await), (Ok(Status::Polling), Sent::Yes));
}

#[tokio::test(start_paused = true)]
async fn a_short_outage_is_outlasted_and_a_new_chat_in_one_stays_in_doubt() {
    let rig = clicked(true, Fate::Ignored, 0).await;
    rig.script(|w, _| w.unreachable = true);
    assert_eq!(end(&rig.poll(1).await), WAITING);
    assert_eq!(rig.world().document, 2 + 3, "one try every three seconds");

    let rig = clicked(false, Fate::Ignored, 3600).await;
    rig.world().reload();
    rig.world().unreachable = true;
    assert_eq!(end(&rig.poll(60).await), IN_DOUBT);
}

#[tokio::test(start_paused = true)]
async fn a_chat_that_was_reopened_soon_after_the_click_is_not_the_sites_last_word() {
    // The wall clock is not paused: seen 70 s after the click, a page that took 45 s to load was opened after 25 s.
    let rig = clicked(true, Fate::Ignored, 70).await;
    rig.world().tabs.clear();
    rig.script(|w, age| {
        w.bare = w.document == 3 && age < SECOND * 45;
        if w.document > 3 {
            show_once(w);
        }
    });
    assert_eq!(end(&rig.poll(60).await), ANSWERED);
}

#[tokio::test(start_paused = true)]
async fn a_prompt_that_has_appeared_is_collected_whoever_holds_the_send_lock() {
    let rig = Rig::new();
    rig.engine.send(&tea(), within(60), &|_| {}).await;
    let _held = rig.engine.store.try_lock(lastword_store::LockName::Send(&rig.session().id)).unwrap().unwrap();
    assert_eq!(end(&rig.poll(60).await), ANSWERED);
}
