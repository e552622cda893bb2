//! What a soak prints: a run with its history, and the table of faults and outcomes.

use std::collections::BTreeSet;
use std::fmt;
use std::time::Duration;

use lastword_replica::Layout;

use super::{Fault, Plan, Verdict};

/// A run that has ended.
pub struct Played {
    pub plan: Plan,
    pub verdict: Verdict,
    /// The faults that found something to strike.
    pub struck: Vec<Fault>,
    pub took: Duration,
    pub log: String,
}

impl Played {
    pub fn headline(&self) -> String {
        let Self { plan: Plan { seed, layout, .. }, verdict, struck, took, .. } = self;
        format!("seed {seed}: {}, on {layout:?} under {struck:?}, in {:.1} s", verdict.name(), took.as_secs_f64())
    }
}

impl fmt::Display for Played {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n{:?}\n{}replay: {}", self.headline(), self.plan, self.log, replay(&self.plan))
    }
}

fn replay(Plan { seed, layout, ready_tab, .. }: &Plan) -> String {
    let vendor = if Layout::CLAUDE.contains(layout) { " --vendor claude" } else { "" };
    let ready_tab = if *ready_tab { " --ready-tab" } else { "" };
    format!("cargo xtask soak{vendor}{ready_tab} --seed {seed} --runs 1")
}

pub struct Summary {
    pub runs: Vec<Played>,
    pub took: Duration,
}

impl Summary {
    pub fn failures(&self) -> impl Iterator<Item = &Played> {
        self.runs.iter().filter(|run| run.verdict.is_failure())
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use Verdict::*;
        let columns =
            [Answered, SiteFailed, NeverArrived, Named, FalseComplete, SecondSend, FalseUnsent, Lost, Hang, Broken];
        writeln!(f, "| {:<12} | runs | {} |", "fault", columns.map(Verdict::name).join(" | "))?;
        writeln!(
            f,
            "| ------------ | ---: | {} |",
            columns.map(|it| "-".repeat(it.name().len() - 1) + ":").join(" | ")
        )?;
        let mut row = |name: &str, belongs: &dyn Fn(&Played) -> bool| {
            let runs = || self.runs.iter().filter(|run| belongs(run));
            let cell = |verdict: Verdict| {
                format!("{:>1$}", runs().filter(|run| run.verdict == verdict).count(), verdict.name().len())
            };
            writeln!(f, "| {name:<12} | {:>4} | {} |", runs().count(), columns.map(cell).join(" | "))
        };
        for fault in self.runs.iter().flat_map(|run| &run.struck).collect::<BTreeSet<_>>() {
            row(&format!("{fault:?}"), &|run| run.struck.contains(fault))?;
        }
        row("none", &|run| run.struck.is_empty())?;
        row("all runs", &|_| true)?;
        let (runs, failed, seconds) = (self.runs.len(), self.failures().count(), self.took.as_secs_f64());
        writeln!(
            f,
            "\n{runs} runs in {seconds:.0} s, of which {failed} failed. A run counts under each of its faults."
        )?;
        self.failures().try_for_each(|run| writeln!(f, "{}: {}", run.verdict.name(), replay(&run.plan)))
    }
}
