//! What goes is what was asked for, whatever the page undoes.

use lastword_core::model::ModelChoice;
use lastword_core::page::ChipState;
use lastword_core::site::Feature;
use lastword_store::Text;

use super::*;

type Script = fn(&mut World, Duration);

fn with_file(rig: &Rig) -> Request {
    let path = rig.home.path().join("notes.txt");
    std::fs::write(&path, "Warm the pot.").unwrap();
    Request { files: vec![path], ..tea() }
}

fn pro() -> ModelChoice {
    ModelChoice { model: Some("pro".into()), effort: None }
}

#[tokio::test(start_paused = true)]
async fn the_prompt_goes_with_its_file_tools_and_model_and_nothing_else() {
    let cases: [(&str, Script); _] = [
        ("a willing page", |_, _| {}),
        ("one that is still starting", |w, age| w.starting = age < SECOND * 2),
        ("research left on", |w, age| _ = (age < SECOND / 10).then(|| w.composer().features = vec![Feature::Research])),
        ("a reload after the upload", |w, _| _ = (w.document == 1 && w.is_typed()).then(|| w.reload())),
        ("a model that falls back before Send is usable", |w, age| {
            w.composer().send =
                (age > SECOND * 8).then(|| lastword_ports::browser::Trigger::Button(Default::default()));
            if age.as_secs() == 6 && w.settings < 5 {
                w.composer().model = Some("auto".into());
            }
        }),
        ("an upload of five minutes", |w, age| {
            let state = if age < SECOND * 300 { ChipState::Uploading } else { ChipState::Still };
            w.composer().attachments.iter_mut().for_each(|chip| chip.state = state);
        }),
    ];
    for (name, script) in cases {
        let rig = Rig::new();
        rig.script(script);
        let upload_timeout = Some(SECOND * 400);
        let request =
            Request { temporary: true, web_search: true, model_choice: pro(), upload_timeout, ..with_file(&rig) };
        let report = rig.ask(&request).await;
        assert_eq!(end(&report), ANSWERED, "{name}");
        assert_eq!(report.model.unwrap().observed.as_deref(), Some("pro"), "{name}");
        let [sent] = rig.world().received.clone().try_into().unwrap();
        assert_eq!((sent.text.as_str(), sent.model, sent.attachments.len()), ("Tea?", pro().model, 1), "{name}");
        assert_eq!(sent.features, [Feature::Temporary, Feature::WebSearch], "{name}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_page_that_is_starting_is_given_neither_a_file_nor_a_tool() {
    for web_search in [true, false] {
        let rig = Rig::new();
        rig.script(|w, age| w.starting = age < SECOND * 2);
        let request = if web_search { Request { web_search, ..tea() } } else { with_file(&rig) };
        assert_eq!((end(&rig.ask(&request).await), rig.world().settings), (ANSWERED, 1), "{web_search}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_page_that_never_becomes_fit_is_given_up_with_nothing_sent() {
    let cases: [(&str, Script, _); _] = [
        ("the Send button never became usable", |w, _| w.composer().send = None, 24),
        ("the Send button stayed covered", |w, _| w.fates = [Fate::Misses].into(), 24),
        ("the page never came to rest", |w, _| w.view.layout = w.view.layout.take().xor(Some("test".into())), 192),
    ];
    for (why, script, seconds) in cases {
        let (rig, began) = (Rig::new(), Instant::now());
        rig.script(script);
        let report = rig.ask(&Request { web_search: true, ..tea() }).await;
        assert_eq!((end(&report), began.elapsed().as_secs()), (unsent(Code::NoComposer), seconds), "{why}");
        assert_eq!((report.error.unwrap().message.as_str(), rig.received().len()), (why, 0));
    }
    let rig = Rig::new();
    rig.script(|w, _| w.composer().features.clear());
    assert_eq!(end(&rig.ask(&Request { web_search: true, ..tea() }).await), unsent(Code::ModeUnavailable));
    assert_eq!(rig.world().settings, 5);
}

#[tokio::test(start_paused = true)]
async fn a_tab_that_crashes_before_the_click_is_replaced_twice() {
    for (crashes, expected, sends) in [(2, ANSWERED, 1), (3, unsent(Code::BrowserUnreachable), 0)] {
        let rig = Rig::new();
        rig.world().crashes = crashes;
        assert_eq!((end(&rig.ask(&tea()).await), rig.received().len()), (expected, sends));
    }
}

/// The site checks each click against the stored intent.
#[tokio::test(start_paused = true)]
async fn a_page_that_changes_after_a_missed_click_gets_a_new_intent() {
    let changes: [Script; _] = [
        |w, _| _ = (w.fates.len() == 1 && w.document == 2).then(|| w.reload()),
        |w, _| _ = (w.fates.len() == 1 && w.view.exchanges.len() == 1).then(|| w.answer("Milk?")),
    ];
    for change in changes {
        let rig = Rig::new();
        rig.ask(&tea()).await;
        rig.world().fates = [Fate::Misses, Fate::Lands].into();
        rig.script(change);
        let proof = rig.ask(&rig.follow_up()).await.proof.unwrap();
        assert_eq!(Some(proof.turn_id), rig.world().view.exchanges.last().unwrap().id);
        assert_eq!(rig.received(), ["Tea?", "Milk?"]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_draft_is_saved_before_it_is_cleared() {
    let rig = Rig::new();
    rig.script(|w, age| _ = (age < SECOND / 100).then(|| w.composer().text = "Dear Ann".into()));
    let report = rig.ask(&tea()).await;
    assert!(report.warnings[0].to_string().starts_with("draft-replaced"), "{report:?}");
    assert_eq!(rig.engine.store.text(&rig.session().latest(), Text::Draft).unwrap(), "Dear Ann");
    assert_eq!(rig.received(), ["Tea?"]);
}

#[tokio::test(start_paused = true)]
async fn the_click_waits_out_the_gap_after_another_turns_click() {
    let mut rig = Rig::new();
    let pacing = PacingSettings { send_gap: Some(SECOND * 3600), ..PacingSettings::default() };
    rig.engine.defaults.pacing.insert("site".into(), pacing);
    let pacing = rig.engine.pacing("site");
    rig.engine.store.update_queue("site", |line| line.click(pacing, jiff::Timestamp::now())).unwrap().unwrap();
    rig.ask_and_die(&tea()).await;
    assert_eq!((rig.received().len(), rig.session().turns[0].intent().is_some()), (0, false));
}

#[tokio::test(start_paused = true)]
async fn context_that_is_too_long_for_the_prompt_goes_as_a_file() {
    let (rig, folder) = (Rig::new(), tempfile::Builder::new().prefix("notes").tempdir().unwrap());
    std::fs::write(folder.path().join("tea.txt"), "Warm the pot first.\n".repeat(2600)).unwrap();
    std::fs::write(folder.path().join("cup.bin"), [0, 159, 0, 0, 1]).unwrap();
    let report = rig.ask(&Request { context: vec![folder.path().display().to_string()], ..tea() }).await;
    assert_eq!((end(&report), report.excluded.len()), (ANSWERED, 1));
    let [sent] = rig.world().received.clone().try_into().unwrap();
    assert_eq!((sent.text.as_str(), &sent.attachments[0].labels[..]), ("Tea?", &["context.md".to_owned()][..]));
    assert_eq!(std::fs::read_to_string(&report.attachments[0].path).unwrap().matches("Warm").count(), 2600);
}

#[tokio::test(start_paused = true)]
async fn a_session_that_an_earlier_release_began_keeps_the_model_that_it_observed() {
    let rig = Rig::new();
    rig.ask(&Request { model_choice: pro(), ..tea() }).await;
    let id = rig.session().latest();
    rig.engine.store.update(&id, |session| session.turn_mut(&id).selection = None).unwrap();
    assert_eq!(end(&rig.ask(&rig.follow_up()).await), ANSWERED);
    assert_eq!(rig.world().received[1].model, pro().model);
}
