//! Plays many schedules of the simulation: `simulate SEED COUNT`. The first that fails is printed action by action.

#[path = "../tests/simulation/plan.rs"]
mod plan;
#[path = "../tests/simulation/schedule.rs"]
mod schedule;
#[path = "../tests/simulation/site.rs"]
mod site;
#[path = "../tests/simulation/world.rs"]
mod world;

use std::collections::BTreeMap;
use std::process::ExitCode;

fn main() -> ExitCode {
    let numbers: Result<Vec<u64>, _> = std::env::args().skip(1).map(|word| word.parse()).collect();
    let Ok(&[seed, count]) = numbers.as_deref() else {
        eprintln!("usage: simulate SEED COUNT");
        return ExitCode::from(2);
    };
    let (mut outcomes, mut failed, mut last_seed) = (BTreeMap::new(), Vec::new(), seed);
    for (schedule, outcome) in schedule::schedules(seed, count as usize, None) {
        *outcomes.entry(outcome).or_insert(0) += 1;
        if outcome.is_failure()
            && failed.last().is_none_or(|(earlier, _): &(schedule::Schedule, _)| earlier.seed != schedule.seed)
        {
            failed.push((schedule, outcome));
        }
        last_seed = schedule.seed;
    }
    if let Some((first, _)) = failed.first() {
        let mut log = Vec::new();
        first.play(None, Some(&mut log));
        println!("{}", log.join("\n"));
    }
    failed.iter().for_each(|(schedule, outcome)| println!("{outcome:?}: {schedule:?}"));
    println!("{count} schedules from seeds {seed} to {last_seed}: {outcomes:?}");
    ExitCode::from(u8::from(!failed.is_empty()))
}
