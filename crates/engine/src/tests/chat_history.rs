//! Which chats a send remembers as older than its own.

use lastword_ports::browser::Snapshot;

use super::*;
use fake::{OLD_CHAT, START};

fn with_one_chat_listed() -> Rig {
    let rig = Rig::new();
    rig.world().links = vec![START.into(), OLD_CHAT.into()];
    rig
}

/// Whether the listed chat is in the store at the moment of the click.
async fn is_remembered(rig: &Rig, request: &Request) -> bool {
    rig.world().fates.push_back(Fate::Hangs { landed: true });
    rig.ask_and_die(request).await;
    assert_eq!(rig.received().last(), Some(&request.prompt));
    rig.session().listed.has("0")
}

#[tokio::test(start_paused = true)]
async fn the_list_is_remembered_only_from_a_page_that_has_all_of_it() {
    type Flaw = fn(&mut Snapshot);
    let cases: [(&str, Flaw, bool); _] = [
        ("a sound page", |_| {}, true),
        ("one that is still loading", |seen| seen.loaded = false, false),
        ("one with a request open", |seen| seen.idle = false, false),
        ("one with a failed request", |seen| seen.faulted = true, false),
        ("one that was not heard from its start", |seen| seen.heard_all = false, false),
    ];
    for (name, flaw, remembered) in cases {
        let rig = with_one_chat_listed();
        rig.world().flaw = flaw;
        assert_eq!(is_remembered(&rig, &tea()).await, remembered, "{name}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_temporary_chat_remembers_no_list() {
    assert!(!is_remembered(&with_one_chat_listed(), &Request { temporary: true, ..tea() }).await);
}

#[tokio::test(start_paused = true)]
async fn the_list_is_kept_through_follow_ups_until_the_chat_has_an_address() {
    let rig = with_one_chat_listed();
    rig.script(|world, _| world.url = START.into());
    assert_eq!(end(&rig.ask(&tea()).await), ANSWERED);
    rig.world().links.clear();
    assert!(is_remembered(&rig, &rig.follow_up()).await);

    rig.script(|world, _| world.url = fake::CHAT.into());
    assert_eq!(end(&rig.poll(60).await), ANSWERED);
    assert!(rig.session().listed.is_empty());
}
