use std::time::Duration;

use lastword_core::session::{Binding, ChatList, Turn};

use super::*;

const PROMPT: &str = "Is `tea` 2+2?";

fn chat(id: &str) -> Conversation {
    Conversation { id: id.into(), url: id.into() }
}

/// A session that has just clicked Send on a page that listed the chats `x` and `y`, and may know its prompt's id.
fn clicked(id: Option<&str>) -> Session {
    let mut turn = Turn::new(PROMPT, Duration::from_secs(600), jiff::Timestamp::now());
    id.into_iter().for_each(|id| turn.confirm(Binding { id: Some(id.into()), firm: false }));
    Session {
        listed: ChatList::of(["x", "y"]),
        ..Session::new(ulid::Ulid::new().to_string(), "site", String::new(), turn)
    }
}

/// Searches a list in which `ours`, `twin` and `x` hold our prompt. A prompt's id is its chat's.
fn search(session: &Session, list: &str, other: Option<Session>) -> String {
    let home = tempfile::tempdir().unwrap();
    let store = Store::new(home.path().into());
    if let Some(other) = other {
        store.create(&other, PROMPT).unwrap();
    }
    let list: Vec<_> = list.split(' ').map(chat).collect();
    let Some(wanted) = Wanted::new(session, PROMPT) else { return "hopeless".into() };
    let open = |chat: Conversation| {
        let prompt = if ["ours", "twin", "x"].contains(&chat.id.as_str()) { "Is tea\n2+2?" } else { "Is tea 2-2?" };
        let exchange = Exchange { id: Some(chat.id.clone()), prompt: Some(prompt.into()), ..Exchange::default() };
        Opened { chat, exchanges: vec![exchange] }
    };
    let opened: Vec<_> = wanted.candidates(&list, &store).unwrap().into_iter().map(open).collect();
    match wanted.choose(&opened) {
        Finding::Ours(chat) => format!("found {}", chat.id),
        Finding::Missing(alike) => alike.iter().fold("missing".into(), |all, chat| format!("{all} {}", chat.id)),
        other => format!("{other:?}"),
    }
}

#[test]
fn f3_a_chat_is_ours_by_our_prompts_id_and_never_by_its_text() {
    let cases = [
        ("the one new chat", None, "ours x y", "missing ours"),
        ("two with the prompt", None, "twin ours a x y", "missing twin ours"),
        ("only the old chat with that prompt", None, "x y", "missing"),
        ("an older one that has only now loaded", None, "x y twin", "missing"),
        ("an id that is elsewhere", Some("gone"), "twin x", "missing twin"),
        ("its id", Some("ours"), "twin ours x", "found ours"),
        ("under a pinned chat", Some("ours"), "x ours y", "found ours"),
        ("as many as are opened", Some("ours"), "a b c d ours x", "found ours"),
        ("more than are opened", Some("ours"), "a b c d e ours x", "missing"),
    ];
    for (name, id, list, expected) in cases {
        assert_eq!(search(&clicked(id), list, None), expected, "{name}");
    }
    assert_eq!(search(&Session { listed: ChatList::default(), ..clicked(None) }, "ours x", None), "hopeless");
}

#[test]
fn f3_a_chat_that_another_session_began_is_not_named() {
    type Change = fn(&mut Session);
    let cases: [(&str, Change, &str); 3] = [
        ("it began the twin", |_| {}, "missing ours"),
        ("it has adopted the twin", |other| other.joined = true, "missing twin ours"),
        ("on another site", |other| other.vendor = "other".into(), "missing twin ours"),
    ];
    for (name, change, expected) in cases {
        let mut other = Session { announced: Some(chat("twin")), ..clicked(None) };
        change(&mut other);
        assert_eq!(search(&clicked(None), "twin ours x", Some(other)), expected, "{name}");
    }
}
