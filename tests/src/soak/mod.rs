//! The soak: random timelines and random faults, with every result compared with what the replica really did.
//!
//! A run's [`Plan`] follows from its seed alone. Where a fault falls within a step is up to the scheduler, so a replay
//! can take a few tries. Unlike the tests, a run uses the clock: its pauses are a part of what it draws.

mod caller;
mod disk;
mod fault;
mod plan;
mod stage;
mod summary;
mod timeline;
mod verdict;

use std::panic::AssertUnwindSafe;
use std::sync::Mutex;
use std::time::Instant;

use futures_util::FutureExt;

use crate::browser::Browsers;
pub use fault::{Fault, Moment, Strike};
pub use plan::{Chat, Plan, Style};
pub use summary::{Played, Summary};
pub use timeline::{Beat, Timeline};
pub use verdict::{Claim, Evidence, Verdict};

/// Plays the plans, `jobs` at a time, and shows each to `watch` as it ends. None is begun after `stop_at`.
pub fn soak(
    plans: impl Iterator<Item = Plan> + Send,
    jobs: usize,
    stop_at: Option<Instant>,
    watch: impl Fn(&Played) + Sync,
) -> Summary {
    let (started, plans) = (Instant::now(), Mutex::new(plans));
    let next = || plans.lock().expect("no job panics").next().filter(|_| stop_at.is_none_or(|at| Instant::now() < at));
    let job = || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().expect("a runtime");
        // A job keeps its browsers for its runs, so a fault never reaches another run.
        let mut browsers = Browsers::default();
        let played = std::iter::from_fn(next).map(|plan| runtime.block_on(play(plan, &mut browsers)));
        played.inspect(&watch).collect::<Vec<_>>()
    };
    let runs = std::thread::scope(|scope| {
        let jobs: Vec<_> = (0..jobs).map(|_| scope.spawn(job)).collect();
        jobs.into_iter().flat_map(|job| job.join().expect("no job panics")).collect()
    });
    Summary { runs, took: started.elapsed() }
}

async fn play(plan: Plan, browsers: &mut Browsers) -> Played {
    let log = stage::Log::new();
    let playing = AssertUnwindSafe(stage::play(&plan, browsers, &log)).catch_unwind().await;
    // The harness panics when something that it waits for never comes.
    let (verdict, struck) = playing.unwrap_or((Verdict::Broken, Vec::new()));
    if verdict.is_failure() {
        *browsers = Browsers::default();
    }
    Played { plan, verdict, struck, took: log.elapsed(), log: log.into_text() }
}
