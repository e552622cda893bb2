//! Where a chat lives: in a project, in no history at all, or in a conversation begun by hand.

use lastword_replica::Layout::*;
use lastword_replica::Script;
use lastword_tests::{ANSWER, PROMPT, each, rows, soon};

use crate::{EVERY_SITE, and_claude};

const PROJECT: &str = "g-p-0123456789abcdef0123456789abcdef-tea";
const GEM: &str = "0a1b2c3d4e5f";
const GROK_PROJECT: &str = "3f2b8c1e-7a4d-4e6f-9b0a-1c2d3e4f5a6b";
const NEXT_PROMPT: &str = "And black tea?";
const NEXT_ANSWER: &str = "Four minutes, at the boil.";

#[tokio::test]
async fn a_chat_and_its_follow_up_stay_in_their_project() {
    let table = [
        rows("a project", &[ChatGptShell], PROJECT),
        rows("a custom GPT", &[ChatGptClassic], "g-Ab3dE5fG7-tea-taster"),
        rows("a Gem", &[Gemini], GEM),
        rows("a project", &[GrokB], GROK_PROJECT),
    ];
    each(table, async |case, id| {
        case.replica.add_project(id);
        case.replica.answer(NEXT_PROMPT, Script::says(NEXT_ANSWER));
        let asked = case.ask_with(&["--url", &case.replica.project_url(case.site(), id)]).await;
        let first = asked.answers(ANSWER).session();
        let received = case.latest();
        assert_eq!(received.project.as_deref(), Some(id));
        asked.mentions("/url", &received.url);
        case.follow_up(&first, NEXT_PROMPT).await.answers(NEXT_ANSWER);
        assert_eq!(case.latest().conversation, received.conversation);
    })
    .await;
}

#[tokio::test]
async fn a_missing_project_is_never_a_chat_elsewhere() {
    let table = [
        rows("a dialog", &[ChatGptShell], PROJECT),
        rows("a redirect", &[Gemini], GEM),
        rows("a redirect", &[GrokB], GROK_PROJECT),
    ];
    each(table, async |case, id| {
        let asked = case.ask_with(&["--url", &case.replica.project_url(case.site(), id)]).await;
        case.received(&[]);
        asked.fails_with("provider.project-missing").has("/sent", "no");
    })
    .await;
}

#[tokio::test]
async fn a_temporary_chat_takes_a_follow_up() {
    each([rows("temporary", &and_claude(EVERY_SITE), ())], async |case, ()| {
        case.replica.answer(NEXT_PROMPT, Script::says(NEXT_ANSWER));
        let session = case.ask_with(&["--temporary"]).await.answers(ANSWER).session();
        case.follow_up(&session, NEXT_PROMPT).await.answers(NEXT_ANSWER);
        let [first, second] = &case.replica.received()[..] else { panic!("two prompts were to be sent") };
        assert!(first.temporary && second.temporary && first.conversation == second.conversation);
    })
    .await;
}

#[tokio::test]
async fn a_chat_begun_by_hand_is_collected_and_continued() {
    let table = [rows("finished", &[ChatGptShell, GrokB], true), rows("still running", &[Gemini], false)];
    each(table, async |case, finished| {
        let gate = case.hold_midway();
        case.replica.answer(NEXT_PROMPT, Script::says(NEXT_ANSWER));
        let url = case.replica.begin_by_hand(case.site(), PROMPT);
        if finished {
            gate.release();
            soon("the answer's end", case.replica.ended(PROMPT)).await;
        }
        let adopted = case.run(&["sessions", "adopt", &url, "--json"]).await;
        if finished {
            adopted.answers(ANSWER);
        } else {
            adopted.has("/status", "sent").exits(0);
            gate.release();
            case.poll(&adopted.session(), &[]).await.answers(ANSWER);
        }
        case.follow_up(&adopted.session(), NEXT_PROMPT).await.answers(NEXT_ANSWER);
        case.received(&[PROMPT, NEXT_PROMPT]);
        assert_eq!(case.latest().url, url);
    })
    .await;
}

#[tokio::test]
async fn the_url_of_a_chat_continues_it() {
    each([rows("begun by hand", &[ChatGptClassic], ())], async |case, ()| {
        case.replica.answer(NEXT_PROMPT, Script::says(NEXT_ANSWER));
        let url = case.replica.begin_by_hand(case.site(), NEXT_PROMPT);
        soon("the answer's end", case.replica.ended(NEXT_PROMPT)).await;
        case.ask_with(&["--url", &url]).await.answers(ANSWER);
        assert_eq!(case.latest().url, url);
    })
    .await;
}
