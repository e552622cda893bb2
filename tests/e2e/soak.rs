//! A short soak, and checks that the soak can fail.

use lastword_replica::Layout::*;
use lastword_replica::{Ending, Look, Outcome, Wire};
use lastword_tests::soak::{Beat, Chat, Claim, Evidence, Plan, Style, Timeline, Verdict, soak};

#[test]
fn a_short_soak_finds_nothing() {
    let summary = soak((1..=12).map(Plan::draw), 3, None, |run| println!("{run}"));
    assert_eq!(summary.failures().count(), 0, "\n{summary}");
    let survived = summary.runs.iter().filter(|run| run.verdict == Verdict::Answered && !run.struck.is_empty());
    assert!(survived.count() >= 4, "too few faults struck\n{summary}");
}

/// The page lies for many settle times, and there is no stream to contradict it.
#[test]
fn no_length_of_a_false_look_makes_a_fragment_complete() {
    let beats = [vec![Beat::Pause(0)], vec![Beat::FalseEnd(Look::Finished); 4]].concat();
    let timeline = Timeline { accept_after_ms: None, beats, lags: false, ending: Ending::Finished };
    let (layout, wire, chat, style, strikes) = (Gemini, Wire::Unheard, Chat::New, Style::Ask, Vec::new());
    let plan = Plan { seed: 0, layout, wire, chat, style, attached: false, ready_tab: false, timeline, strikes };
    let summary = soak([plan].into_iter(), 1, None, |run| println!("{run}"));
    assert_eq!(summary.runs[0].verdict, Verdict::Answered, "\n{summary}");
}

#[test]
fn a_run_is_judged_by_what_the_server_did() {
    let claim = |status: &str, sent: &str, sends_so_far| Claim {
        status: status.into(),
        sent: sent.into(),
        sends_so_far,
        ..Claim::default()
    };
    let complete = |text: &str| Claim { answer: Some(text.into()), ..claim("complete", "yes", 1) };
    let (whole, gave_up) = (complete("Two minutes.\n"), claim("error", "unknown", 1));
    let answered = Outcome::Answered("Two minutes.".into());
    let run = |sends: &[&Outcome], claims: &[&Claim]| Evidence {
        sends: sends.iter().copied().cloned().collect(),
        claims: claims.iter().copied().cloned().collect(),
        ..Evidence::default()
    };
    let taken = |evidence| Evidence { page_taken: true, ..evidence };
    let cases = [
        ("asked again after a true no", run(&[&answered], &[&claim("error", "no", 0), &whole]), Verdict::Answered),
        ("a fragment at first", run(&[&answered], &[&complete("Two"), &whole]), Verdict::FalseComplete),
        ("a stopped answer", run(&[&Outcome::Stopped], &[&whole]), Verdict::FalseComplete),
        ("a stop that is reported", run(&[&Outcome::Stopped], &[&gave_up]), Verdict::SiteFailed),
        ("sent twice", run(&[&answered, &answered], &[&whole]), Verdict::SecondSend),
        ("a no after the send", run(&[&answered], &[&claim("error", "no", 1), &whole]), Verdict::FalseUnsent),
        ("given up with the page intact", run(&[&answered], &[&gave_up]), Verdict::Lost),
        ("given up with the page gone", taken(run(&[&answered], &[&gave_up])), Verdict::Lost),
        (
            "the same, with its chat named",
            taken(run(&[&answered], &[&Claim { names_the_chat: true, ..gave_up.clone() }])),
            Verdict::Named,
        ),
        ("had once, and not again", taken(run(&[&answered], &[&whole, &gave_up])), Verdict::Lost),
        ("dropped on the way", taken(run(&[], &[&claim("error", "unknown", 0)])), Verdict::NeverArrived),
        ("never sent, for no reason", run(&[], &[&claim("error", "unknown", 0)]), Verdict::Lost),
        ("refused for ever", taken(run(&[], &[&claim("error", "no", 0)])), Verdict::Lost),
        ("no end", Evidence { hung: true, ..taken(run(&[&answered], &[])) }, Verdict::Hang),
        ("no result", run(&[&answered], &[&Claim::default(), &whole]), Verdict::Broken),
        ("Retry pressed", Evidence { pressed: vec!["retry".into()], ..run(&[&answered], &[&whole]) }, Verdict::Broken),
    ];
    for (name, evidence, expected) in cases {
        assert_eq!(evidence.verdict(), expected, "{name}");
    }
}
