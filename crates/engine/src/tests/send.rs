//! A prompt goes once or not at all, and the result says which.

use super::*;

fn with_key(prompt: &str) -> Request {
    Request { prompt: prompt.into(), idempotency_key: Some("key".into()), ..Request::default() }
}

#[tokio::test(start_paused = true)]
async fn only_a_click_that_provably_missed_is_made_again() {
    let cases = [
        (vec![], ANSWERED, 1),
        (vec![Fate::Misses; 2], ANSWERED, 1),
        (vec![Fate::Breaks { landed: true }], ANSWERED, 1),
        (vec![Fate::Breaks { landed: false }], unsent(Code::NotSent), 0),
    ];
    for (fates, expected, sends) in cases {
        let rig = Rig::new();
        rig.world().fates = fates.clone().into();
        assert_eq!((end(&rig.ask(&tea()).await), rig.received().len()), (expected, sends), "{fates:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn whenever_its_sender_dies_a_poll_tells_the_truth_and_a_repeat_sends_once() {
    let deaths = [(None, unsent(Code::NotSent)), (Some(false), unsent(Code::NotSent)), (Some(true), ANSWERED)];
    for ((landed, truth), polled) in deaths.into_iter().flat_map(|death| [(death, true), (death, false)]) {
        let rig = Rig::new();
        rig.world().frozen = landed.is_none();
        rig.world().fates.extend(landed.map(|landed| Fate::Hangs { landed }));
        rig.ask_and_die(&with_key("Tea?")).await;
        rig.world().frozen = false;
        if polled {
            assert_eq!(end(&rig.poll(60).await), truth, "{landed:?}");
        }
        let report = rig.ask(&with_key("Tea?")).await;
        assert_eq!((report.answer_text.as_deref(), report.turn), (Some("On Tea?"), Some(1)), "{landed:?} {polled}");
        assert_eq!(rig.received(), ["Tea?"], "{landed:?} {polled}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_key_stands_for_one_request_once_that_has_gone() {
    let (rig, request) = (Rig::new(), with_key("Tea?"));
    rig.world().view.obstacles.push(obstacle(Code::SignedOut));
    assert_eq!(end(&rig.ask(&with_key("Tae?")).await), unsent(Code::SignedOut));
    rig.world().view.obstacles.clear();
    let (first, second) = tokio::join!(rig.ask(&request), rig.ask(&request));
    for report in [&first, &second, &rig.ask(&request).await] {
        assert_eq!((end(report), &report.session_id), (ANSWERED, &first.session_id));
    }
    assert_eq!(end(&rig.ask(&with_key("Milk?")).await), unsent(Code::KeyConflict));
    assert_eq!(rig.received(), ["Tea?"]);
}

#[tokio::test(start_paused = true)]
async fn a_repeat_never_takes_the_place_of_a_later_turn() {
    let rig = Rig::new();
    rig.world().view.obstacles.push(obstacle(Code::SignedOut));
    rig.ask(&with_key("Tea?")).await;
    rig.world().view.obstacles.clear();
    rig.ask(&rig.follow_up()).await;
    assert_eq!(rig.ask(&with_key("Tea?")).await.turn, Some(3));
    let turns = rig.engine.transcript(&rig.session().id).unwrap().turns;
    let answers: Vec<_> = turns.iter().map(|(_, report)| report.answer_text.as_deref()).collect();
    assert_eq!(answers, [None, Some("On Milk?"), Some("On Tea?")]);
}

#[tokio::test(start_paused = true)]
async fn a_wall_that_mounts_after_the_typing_stops_the_send() {
    type Wall = fn(&mut World, Duration);
    let guest: Wall = |w, _| w.view.obstacles = Vec::from_iter(w.is_typed().then(|| obstacle(Code::SignedOut)));
    let dialog: Wall = |w, _| w.view.obstacles = Vec::from_iter(w.is_typed().then(|| obstacle(Code::Dialog)));
    // A dialog's tab is left for a person, but only the latest, and only where a person can see it.
    let cases = [(guest, false, Code::SignedOut, 0), (dialog, false, Code::Dialog, 1), (dialog, true, Code::Dialog, 0)];
    for (wall, remote, code, tabs_left) in cases {
        let rig = Rig::new();
        rig.script(wall);
        rig.world().remote = remote;
        for _ in 0..2 {
            assert_eq!(end(&rig.ask(&tea()).await), unsent(code));
        }
        let mut world = rig.world();
        assert_eq!((world.received.len(), world.is_typed(), world.tabs.len()), (0, false, tabs_left), "{code:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_refused_follow_up_keeps_the_tab_only_of_a_chat_that_lives_in_it() {
    for temporary in [true, false] {
        let rig = Rig::new();
        assert_eq!(end(&rig.ask(&Request { temporary, ..tea() }).await), ANSWERED);
        rig.world().view.obstacles.push(obstacle(Code::Overloaded));
        assert_eq!(end(&rig.ask(&rig.follow_up()).await), unsent(Code::Overloaded));
        assert_eq!(rig.world().tabs.len(), usize::from(temporary));
        rig.world().view.obstacles.clear();
        assert_eq!(rig.ask(&rig.follow_up()).await.answer_text.as_deref(), Some("On Milk?"));
    }
}

#[tokio::test(start_paused = true)]
async fn a_turn_is_left_to_its_living_sender_and_once_stopped_is_never_sent() {
    let (rig, request) = (Rig::new(), tea());
    rig.script(|w, age| w.view.layout = (age > SECOND * 5).then(|| "test".into()));
    let meanwhile = async {
        tokio::time::sleep(SECOND).await;
        assert_eq!(end(&rig.poll(1).await), (Ok(Status::Polling), Sent::Unknown));
        rig.engine.stop_with(None, None, Wait::default(), &|_| {}).await
    };
    let (asked, stopped) = tokio::join!(rig.ask(&request), meanwhile);
    assert_eq!([end(&asked), end(&stopped)], [unsent(Code::Stopped); 2]);
    assert!(rig.received().is_empty());
}

#[tokio::test(start_paused = true)]
async fn nothing_is_clicked_when_the_intent_cannot_be_stored() {
    let (rig, request) = (Rig::new(), tea());
    let damage = async {
        tokio::time::sleep(SECOND / 20).await;
        std::fs::write(rig.home.path().join("sessions").join(rig.session().id).join("session.json"), "{").unwrap();
    };
    assert_eq!(end(&tokio::join!(rig.ask(&request), damage).0), unsent(Code::StoreDamaged));
    assert!(rig.received().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_follow_up_goes_only_once_the_answer_before_it_is_stored() {
    let rig = Rig::new();
    assert_eq!(rig.engine.send(&tea(), within(60), &|_| {}).await.status, Status::Sent);
    let (request, began) = (rig.follow_up(), Instant::now());
    rig.world().view.in_flight.push("stop".into());
    assert_eq!(end(&rig.ask(&request).await), unsent(Code::SessionBusy));
    assert!(began.elapsed() < SECOND, "it does not wait for that answer");

    rig.world().view.in_flight.clear();
    rig.world().url = "https://elsewhere.example/".into();
    assert_eq!(end(&rig.ask(&request).await), unsent(Code::SessionBusy), "the tab has been taken elsewhere");
    assert_eq!(end(&rig.engine.ask(&request, Wait { navigate: true, ..within(60) }, &|_| {}).await), ANSWERED);
    let turns = rig.engine.transcript(&rig.session().id).unwrap().turns;
    let answers: Vec<_> = turns.iter().map(|(_, report)| report.answer_text.as_deref()).collect();
    assert_eq!(answers, [Some("On Tea?"), Some("On Milk?")]);
}

#[tokio::test(start_paused = true)]
async fn a_turn_has_two_hours_and_a_research_four() {
    for (research, hours) in [(false, 2), (true, 4)] {
        let rig = Rig::new();
        rig.engine.send(&Request { research, ..tea() }, within(60), &|_| {}).await;
        let turn = &rig.session().turns[0];
        assert_eq!(turn.deadline.duration_since(turn.created_at).as_secs(), hours * 3600);
    }
}

#[tokio::test(start_paused = true)]
async fn an_interrupted_call_reports_its_own_turn_and_what_its_key_has_sent() {
    let rig = Rig::new();
    rig.ask(&Request { idempotency_key: Some("tea".into()), ..tea() }).await;
    rig.ask(&rig.follow_up()).await;
    let joined = rig.engine.interrupted(Some((rig.session().id, 1)), Some("tea"));
    assert_eq!(joined.answer_text.as_deref(), Some("On Tea?"));
    let sent = [Some("tea"), Some("milk"), None].map(|key| rig.engine.interrupted(None, key).sent);
    assert_eq!(sent, [Sent::Unknown, Sent::No, Sent::No]);
}

#[tokio::test(start_paused = true)]
async fn a_key_stands_for_what_its_files_held() {
    for (packed, hashed) in [(true, true), (false, true), (true, false), (false, false)] {
        let (rig, folder) = (Rig::new(), tempfile::Builder::new().prefix("notes").tempdir().unwrap());
        let path = folder.path().join("tea.txt");
        std::fs::write(&path, "Two minutes.").unwrap();
        let request = match packed {
            true => Request { context: vec![path.display().to_string()], ..with_key("Tea?") },
            false => Request { files: vec![path.clone()], ..with_key("Tea?") },
        };
        rig.ask(&request).await;
        if !hashed {
            let stored = rig.engine.store.key("key").unwrap().unwrap();
            rig.engine.store.save_key("key", &lastword_store::KeyRecord { content: None, ..stored }).unwrap();
        }
        assert_eq!(end(&rig.ask(&request).await), ANSWERED, "{packed} {hashed}");
        std::fs::write(&path, "Ten minutes.").unwrap();
        std::fs::File::options().write(true).open(&path).unwrap().set_modified(std::time::SystemTime::now()).unwrap();
        assert_eq!(end(&rig.ask(&request).await), unsent(Code::KeyConflict), "{packed} {hashed}");
        assert_eq!(rig.received().len(), 1);
    }
}

#[tokio::test(start_paused = true)]
async fn the_answer_to_a_research_question_is_research_however_often_it_fails_to_go() {
    let rig = Rig::new();
    rig.engine.send(&tea(), within(60), &|_| {}).await;
    let (id, question) = (rig.session().latest(), Problem::new(Code::NeedsInput, "Which tea?"));
    rig.engine.store.update(&id, |session| session.turn_mut(&id).fail(question, jiff::Timestamp::now())).unwrap();
    rig.world().view.obstacles.push(obstacle(Code::Overloaded));
    assert_eq!(end(&rig.ask(&rig.follow_up()).await), unsent(Code::Overloaded));
    rig.world().view.obstacles.clear();
    rig.engine.send(&rig.follow_up(), within(60), &|_| {}).await;
    assert_eq!(rig.world().received[1].features, [lastword_core::site::Feature::Research]);
}

/// The site panics at a download.
#[tokio::test(start_paused = true)]
async fn a_follow_up_that_may_not_download_leaves_the_earlier_answers_file() {
    let (rig, no_files) = (Rig::new(), Wait { skip_files: true, ..within(60) });
    rig.engine.send(&tea(), no_files.clone(), &|_| {}).await;
    let offered = lastword_core::generated::Offered { name: Some("times.csv".into()), link: None };
    rig.world().view.exchanges[0].reply.answer.files.push(offered);
    assert_eq!(end(&rig.engine.ask(&rig.follow_up(), no_files, &|_| {}).await), ANSWERED);
    let earlier = rig.engine.stored_turn(&rig.session().id, 1);
    assert!(earlier.warnings.iter().any(|warning| warning.to_string().contains("allowDownloads")), "{earlier:?}");
}

#[tokio::test(start_paused = true)]
async fn a_hint_names_the_busy_session_and_the_way_back_to_a_damaged_answer() {
    let rig = Rig::new();
    rig.script(|w, _| w.streams_after = if w.received.is_empty() { u32::MAX } else { 0 });
    rig.engine.send(&tea(), within(60), &|_| {}).await;
    let (id, busy) = (rig.session().latest(), rig.ask(&rig.follow_up()).await);
    assert!(busy.error.unwrap().retry_hint.contains(&format!("`lastword poll {}`", id.session)));

    rig.script(|w, _| w.streams_after = u32::MAX);
    assert_eq!(rig.poll(60).await.warnings, [""; 0], "the wait that ran out has left no warning");
    std::fs::write(rig.engine.store.answer_path(&id), "").unwrap();
    let hint = rig.poll(60).await.error.unwrap().retry_hint;
    assert!(hint.contains(&format!("`lastword sessions adopt {}`", fake::CHAT)), "{hint}");
}
