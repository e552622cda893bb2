use std::time::Duration;

use super::*;
use crate::Attachment;
use crate::session::Binding;

const PROMPT: &str = "Is `tea` 2+2?";

fn chat(id: &str) -> Conversation {
    Conversation { id: id.into(), url: id.into() }
}

/// A session that has just clicked Send on a page that listed the chats `x` and `y`.
fn clicked() -> Session {
    let mut turn = Turn::new(PROMPT, Duration::from_secs(600));
    let (token, document, earlier) = Default::default();
    turn.intent =
        Some(Intent { at: Timestamp::now(), token, document, after_traffic: 0, earlier, prompts_before: None });
    Session { listed: ChatList::of(&[chat("x"), chat("y")]), ..Session::new("site", String::new(), turn) }
}

/// Searches a list in which a chat's name says what it holds: `ours` and `twin` our prompt, `near` almost that,
/// `long` our prompt and another, `filed` ours with `notes.txt`, `pictured` ours with a picture. A prompt's id is its
/// chat's.
fn search(session: &Session, list: &str, other: Option<(Session, &str)>) -> String {
    let home = tempfile::tempdir().unwrap();
    let store = Store::new(home.path().into());
    if let Some((other, prompt)) = other {
        store.create(&other, prompt).unwrap();
    }
    let list: Vec<_> = list.split(' ').map(chat).collect();
    let Some(wanted) = Wanted::new(session, &session.latest(), PROMPT, |id| id == "lasting") else {
        return "hopeless".into();
    };
    let candidates = wanted.candidates(&list, &store).unwrap();
    let open = |chat: &Conversation| {
        let prompts: &[&str] = match chat.id.as_str() {
            "ours" | "twin" | "x" | "filed" | "pictured" => &["Is tea\n2+2?"],
            "near" => &["Is tea 2-2?"],
            "long" => &[PROMPT, "Milk?"],
            _ => &["Milk?"],
        };
        let exchange = |prompt: &&str| Exchange {
            id: Some(chat.id.clone()),
            prompt: Some((*prompt).into()),
            beside_prompt: Vec::from_iter((chat.id == "filed").then(|| "notes.txt".into())),
            pictures: (chat.id == "pictured").into(),
            ..Exchange::default()
        };
        Opened { chat: chat.clone(), exchanges: prompts.iter().map(exchange).collect() }
    };
    let opened: Vec<_> = candidates.to_open().iter().map(open).collect();
    match wanted.choose(&candidates, &opened, &store).unwrap() {
        Finding::Ours { chat, by_prompt } => format!("{} by {}", chat.id, if by_prompt { "prompt" } else { "id" }),
        Finding::Missing(alike) => alike.iter().fold("missing".into(), |all, chat| format!("{all} {}", chat.id)),
        other => format!("{other:?}"),
    }
}

#[test]
fn f3_a_chat_is_ours_by_its_prompt_only_if_it_is_new_and_alone() {
    let cases = [
        ("the one new chat", "ours x y", "ours by prompt"),
        ("among other new ones", "a ours near x y", "ours by prompt"),
        ("under a pinned chat", "x ours y", "ours by prompt"),
        ("only the old chat with that prompt", "x y", "missing"),
        ("an older one that has only now loaded", "x y twin", "missing"),
        ("two with the prompt", "twin ours x y", "missing twin ours"),
        ("a prompt that is only alike", "near x y", "missing near"),
        ("an old chat that was continued", "long x y", "missing long"),
        ("as many as are opened", "ours a b c d x", "ours by prompt"),
        ("more than are opened", "ours a b c d twin x", "missing ours"),
        ("another account's list", "ours a", "missing ours"),
    ];
    for (name, list, expected) in cases {
        assert_eq!(search(&clicked(), list, None), expected, "{name}");
    }
}

#[test]
fn f3_what_the_turn_knows_outweighs_a_prompts_text() {
    fn bind(session: &mut Session, id: &str, firm: bool) {
        session.turns[0].binding = Some(Binding { id: Some(id.into()), firm });
    }
    type Change = fn(&mut Session);
    let cases: [(&str, Change, &str, &str); 8] = [
        ("its id", |session| bind(session, "ours", false), "twin ours x", "ours by id"),
        ("its id, with no list to compare", |session| bind(session, "long", false), "twin long", "long by id"),
        ("a provisional id", |session| bind(session, "local", false), "ours x", "ours by prompt"),
        ("a firm id that is elsewhere", |session| bind(session, "gone", true), "twin x", "missing twin"),
        ("a lasting id that is elsewhere", |session| bind(session, "lasting", false), "twin x", "missing twin"),
        ("no id and no list", |session| session.listed = ChatList::default(), "ours x", "hopeless"),
        ("past the deadline", |session| session.turns[0].deadline = Timestamp::UNIX_EPOCH, "twin x", "missing twin"),
        (
            "a follow-up",
            |session| session.turns[0].intent.as_mut().unwrap().earlier.push("first".into()),
            "twin x",
            "missing twin",
        ),
    ];
    for (name, change, list, expected) in cases {
        let mut session = clicked();
        change(&mut session);
        assert_eq!(search(&session, list, None), expected, "{name}");
    }
}

#[test]
fn f3_a_chat_is_ours_by_its_prompt_only_with_the_turns_files() {
    let cases = [
        ("notes.txt", "filed", true),
        ("notes.txt", "twin", false),
        ("notes.txt", "pictured", false),
        ("pot.png", "pictured", true),
        ("pot.png", "twin", false),
        ("pot.png", "filed", false),
    ];
    for (file, chat, ours) in cases {
        let mut session = clicked();
        let (name, path) = (file.into(), String::new());
        session.turns[0].attachments.push(Attachment { name, path, size_bytes: 1, confirmed: false });
        let expected = if ours { format!("{chat} by prompt") } else { format!("missing {chat}") };
        assert_eq!(search(&session, &format!("{chat} x"), None), expected, "{file}");
    }
}

#[test]
fn f3_a_chat_that_another_session_claims_during_the_search_is_not_taken() {
    let home = tempfile::tempdir().unwrap();
    let (store, session) = (Store::new(home.path().into()), clicked());
    let wanted = Wanted::new(&session, &session.latest(), PROMPT, |_| false).unwrap();
    let candidates = wanted.candidates(&[chat("twin"), chat("x")], &store).unwrap();
    let exchanges = vec![Exchange { prompt: Some(PROMPT.into()), ..Exchange::default() }];
    let opened = [Opened { chat: chat("twin"), exchanges }];
    let choose = || wanted.choose(&candidates, &opened, &store).unwrap();
    assert_eq!(choose(), Finding::Ours { chat: chat("twin"), by_prompt: true });
    store.create(&Session { conversation: Some(chat("twin")), ..clicked() }, PROMPT).unwrap();
    assert_eq!(choose(), Finding::Missing(Vec::new()));
}

#[test]
fn f3_a_chat_that_may_be_another_sessions_is_not_taken() {
    type Change = fn(&mut Session);
    let cases: [(&str, Change, &str, &str, &str); 9] = [
        ("it has the twin", |other| other.announced = Some(chat("twin")), PROMPT, "twin ours x", "ours by prompt"),
        ("it has the only one", |other| other.conversation = Some(chat("twin")), PROMPT, "twin x", "missing"),
        (
            "it has adopted ours",
            |other| (other.conversation, other.joined) = (Some(chat("ours")), true),
            PROMPT,
            "ours x",
            "ours by prompt",
        ),
        ("it has no address either", |_| {}, PROMPT, "twin x", "missing twin"),
        ("with another prompt", |_| {}, "Milk?", "ours x", "ours by prompt"),
        ("in a temporary chat", |other| other.temporary = true, PROMPT, "ours x", "ours by prompt"),
        ("on another site", |other| other.vendor = "other".into(), PROMPT, "ours x", "ours by prompt"),
        ("not sent yet", |other| other.turns[0].intent = None, PROMPT, "ours x", "ours by prompt"),
        (
            "sent long ago",
            |other| other.turns[0].intent.as_mut().unwrap().at = Timestamp::UNIX_EPOCH,
            PROMPT,
            "ours x",
            "ours by prompt",
        ),
    ];
    for (name, change, prompt, list, expected) in cases {
        let mut other = clicked();
        change(&mut other);
        assert_eq!(search(&clicked(), list, Some((other, prompt))), expected, "{name}");
    }
}
