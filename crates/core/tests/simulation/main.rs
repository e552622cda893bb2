//! Drives the send and the wait through page changes, lost tabs and a crash after every action.
//!
//! `cargo xtask simulate` plays many more schedules.

mod plan;
mod schedule;
mod site;
mod world;

use schedule::{Outcome, Schedule, schedules};
use world::OldFault;

fn history(schedule: Schedule, old_fault: Option<OldFault>) -> Vec<String> {
    let mut log = Vec::new();
    schedule.play(old_fault, Some(&mut log));
    log
}

#[test]
fn no_schedule_gives_a_false_doubled_or_lost_answer() {
    let mut answered = 0;
    for (schedule, outcome) in schedules(1, 4000, None) {
        assert!(!outcome.is_failure(), "{outcome:?} in {schedule:?}:\n{}", history(schedule, None).join("\n"));
        answered += usize::from(outcome == Outcome::Answered);
    }
    assert!(answered > 1500, "only {answered} were answered");
}

#[test]
fn faults_that_lastword_once_had_are_found_and_replay_exactly() {
    for (old_fault, expected) in
        [(OldFault::TimeoutMeansGone, Outcome::Lost), (OldFault::CutIsForgotten, Outcome::FalseComplete)]
    {
        let old_fault = Some(old_fault);
        let mut plans = (1..5000).map(|seed| Schedule { seed, crash_after: None });
        let found = plans.find(|plan| plan.play(old_fault, None).0 == expected).expect("it is found");
        assert_eq!(history(found, old_fault), history(found, old_fault));
        assert!(!found.play(None, None).0.is_failure(), "{found:?} fails with the fix in place too");
    }
}
