//! The program behind `cargo xtask soak`.

use std::num::NonZeroUsize;
use std::process::ExitCode;

use clap::Parser;

/// Runs lastword against the replica under random timelines and faults, and checks every result
#[derive(Parser)]
#[command(bin_name = "cargo xtask soak")]
struct Options {
    /// The seed of the first run. Each later run has the next
    #[arg(long, default_value_t = 1)]
    seed: u64,
    #[arg(long, default_value = "100")]
    runs: NonZeroUsize,
    /// Draw this site's pages, in place of those of ChatGPT, Gemini and Grok
    #[arg(long, value_parser = ["claude"])]
    vendor: Option<String>,
    /// Send each prompt from a page that the keeper has loaded ahead
    #[arg(long)]
    ready_tab: bool,
    /// How many runs go on at once, each job with a browser of its own [default: three for each core]
    #[arg(long)]
    jobs: Option<NonZeroUsize>,
    /// Begin no run after this many seconds
    #[arg(long)]
    seconds: Option<u32>,
    /// Print the history of every run, and not only of those that fail
    #[arg(long)]
    verbose: bool,
}

#[cfg(target_os = "linux")]
fn main() -> ExitCode {
    use std::time::{Duration, Instant};

    use lastword_replica::Layout;
    use lastword_tests::soak::{Plan, soak};

    let Options { seed, runs, vendor, ready_tab, jobs, seconds, verbose } = Options::parse();
    let binary = lastword_tests::binary();
    if !binary.is_file() {
        eprintln!("there is no {}: run `cargo xtask soak`, or set LASTWORD_BIN", binary.display());
        return ExitCode::from(2);
    }
    let usual = || 3 * std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let jobs = jobs.map_or_else(usual, NonZeroUsize::get).min(runs.get());
    let layouts: &[Layout] = if vendor.is_some() { &Layout::CLAUDE } else { &Layout::SIGNED_IN };
    let plans = (0..runs.get() as u64).map(|run| Plan::draw_on(seed.wrapping_add(run), layouts));
    let plans = plans.map(|plan| if ready_tab { plan.with_ready_tab() } else { plan });
    let stop_at = seconds.map(|seconds| Instant::now() + Duration::from_secs(seconds.into()));
    let summary = soak(plans, jobs, stop_at, |run| {
        if verbose || runs.get() == 1 || run.verdict.is_failure() {
            eprintln!("{run}");
        } else {
            eprintln!("{}", run.headline());
        }
    });
    print!("{summary}");
    ExitCode::from(u8::from(summary.failures().next().is_some()))
}

#[cfg(not(target_os = "linux"))]
fn main() -> ExitCode {
    Options::parse();
    eprintln!("the soak runs only on Linux");
    ExitCode::from(2)
}
