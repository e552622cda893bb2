//! Works through a batch's rows, a few of each vendor at a time.

mod backend;
mod row;
mod schedule;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use jiff::Timestamp;
use lastword_base::Problem;
use lastword_core::report::{ErrorReport, Report, Sent, Status};
use lastword_engine::{Engine, Wait};
use serde::Serialize;
use tokio::time::Instant;

use super::folder::{CSV, Folder, JSON_LINES};
use super::resume::{Resumed, resume};
use crate::{Batch, Refusal, Row, RowResult, panel};
pub(super) use backend::BatchBackend;
use row::Job;
use schedule::{Schedule, Stage};

/// The least time between two writings of the tables.
const TABLE_GAP: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Sends a failed row once more, if another look finds no answer to it.
    pub retry_failed: bool,
    /// Its timeout is for the whole run, and each row has an output folder of its own.
    pub wait: Wait,
}

/// Something worth telling the user while a batch runs.
pub enum News<'a> {
    Tally(Tally),
    /// Comes once for every row: as it ends, or with `now: false` when the run does.
    Row {
        result: &'a RowResult,
        now: bool,
    },
    /// Why a row waits for its turn in the engine.
    Queued(&'a str),
    /// The model that a row is about to be sent to.
    Model {
        vendor: &'a str,
        model: &'a str,
    },
    /// No further row of this vendor starts. Without `until`, the batch does not wait for that to change.
    Paused {
        vendor: &'a str,
        error: &'a ErrorReport,
        until: Option<Timestamp>,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Tally {
    pub done: usize,
    pub running: usize,
    pub waiting: usize,
    pub failed: usize,
}

/// How a run ended.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    pub status: Status,
    #[serde(flatten)]
    pub tally: Tally,
    /// How many of the failed rows may have been sent, so that only `--retry-failed` sends them again.
    pub spent: usize,
    pub tables: [String; 2],
}

impl Summary {
    pub fn exit_code(&self) -> u8 {
        Report::new(self.status, Sent::Unknown).exit_code()
    }
}

/// One run of a batch in its output folder, which it holds until it is dropped.
pub struct Run<'a> {
    job: Job<'a>,
    schedule: Schedule<'a>,
    pub warnings: Vec<String>,
}

type Tell<'t> = &'t (dyn Fn(News<'_>) + Send + Sync);

impl<'a> Run<'a> {
    /// Takes the folder and finds out where each row stands. Nothing is sent.
    pub fn open(engine: &'a Engine, batch: &'a Batch, folder: &Path, options: Options) -> Result<Self, Refusal> {
        Self::at(engine, &batch.rows, folder, options)
    }

    pub(super) fn at(
        backend: &'a dyn BatchBackend,
        rows: &'a [Row],
        folder: &Path,
        options: Options,
    ) -> Result<Self, Refusal> {
        let folder = Folder::open(folder)?;
        let Resumed { rows: known, left_out, usual_models } = resume(backend, &folder, rows, options.retry_failed)?;
        let (names, standings): (Vec<_>, Vec<_>) = known.into_iter().unzip();
        let schedule = Schedule::new(rows, &standings, options.retry_failed);
        let warning =
            format!("rows-left-out: {left_out} sent earlier are no longer in the file, and so not in the tables");
        let warnings = (left_out > 0).then_some(warning).into_iter().collect();
        let mut models = HashMap::new();
        for Row { vendor, .. } in rows {
            let begun = || usual_models.get(vendor).cloned().map_or_else(OnceLock::new, OnceLock::from);
            models.entry(vendor.as_str()).or_insert_with(|| Arc::new(begun()));
        }
        Ok(Self { job: Job { backend, rows, names, folder, options, usual_models: models }, schedule, warnings })
    }

    /// Ends when every row has, or is held up by something that the batch does not wait for. Dropping it is as safe as
    /// killing the process. An error is one of the output folder.
    pub async fn work(&mut self, tell: Tell<'_>) -> Result<(), Problem> {
        let Self { job, schedule, .. } = self;
        let (job, (signal, mut signals)) = (&*job, tokio::sync::mpsc::unbounded_channel());
        schedule.deadline = job.options.wait.timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let (mut flying, mut told) = (FuturesUnordered::new(), None);
        let (mut tables_stale, mut tables_due) = (true, Instant::now());
        loop {
            while let Some((at, permissions)) = schedule.next(job, Instant::now()) {
                let signal = signal.clone();
                let running = move |asked| signal.send((at, asked)).unwrap_or_default();
                flying.push(async move { (at, job.try_row(at, permissions, running, tell).await) });
            }
            if told.replace(schedule.tally) != Some(schedule.tally) {
                tell(News::Tally(schedule.tally));
            }
            let now = Instant::now();
            if flying.is_empty() && !schedule.pauses().any(|hold| hold.awaited) {
                return Ok(());
            }
            let wake =
                schedule.pauses().filter_map(|hold| hold.until).filter(|until| flying.is_empty() || *until > now).min();
            tokio::select! {
                biased;
                Some((at, asked)) = signals.recv() => schedule.runs(job, at, asked),
                Some((at, tried)) = flying.next() => {
                    while let Ok((at, asked)) = signals.try_recv() {
                        schedule.runs(job, at, asked);
                    }
                    schedule.land(job, at, tried?, tell)?;
                    tables_stale = true;
                }
                () = sleep_until(wake) => {}
                () = sleep_until(tables_stale.then_some(tables_due)) => {
                    let began = Instant::now();
                    // A table that is open elsewhere is no reason to stop. The last writing reports what fails.
                    let _ = schedule.write_tables(job);
                    // However long the tables get, they take a twentieth of the time at most.
                    (tables_stale, tables_due) = (false, Instant::now() + TABLE_GAP.max(began.elapsed() * 20));
                }
            }
        }
    }

    /// Notes what became of any rows in flight, tells of the rows not yet told, and writes the tables.
    pub fn finish(&mut self, tell: Tell<'_>) -> Result<Summary, Problem> {
        let Self { job, schedule, .. } = self;
        let (mut statuses, mut tally, mut spent) = (Vec::new(), Tally::default(), 0);
        for at in 0..job.rows.len() {
            if matches!(schedule.places[at].stage, Stage::Starting | Stage::Running) {
                schedule.set(at, if job.catch_up(at)? { Stage::InLine } else { Stage::Left });
            }
            let (result, place) = (schedule.result(job, at)?, &schedule.places[at]);
            let Report { status, sent, .. } = result.report;
            let stage = match status {
                Status::Complete => Stage::Done,
                Status::Polling if sent != Sent::No => Stage::Left,
                _ if sent == Sent::No && place.stage != Stage::Failed => Stage::InLine,
                _ => Stage::Failed,
            };
            *tally.of(stage) += 1;
            spent += usize::from(stage == Stage::Failed && sent != Sent::No);
            statuses.push(status);
            if !place.told {
                tell(News::Row { result: &result, now: false });
            }
        }
        schedule.write_tables(job)?;
        let tables = [CSV, JSON_LINES].map(|table| job.folder.path(table).display().to_string());
        Ok(Summary { status: panel::overall(statuses), tally, spent, tables })
    }

    /// Where the results go, as CSV and as JSON Lines.
    pub fn tables(folder: &Path) -> [PathBuf; 2] {
        [CSV, JSON_LINES].map(|table| folder.join(table))
    }

    /// Every row as it stands, in the file's order.
    pub fn results(&self) -> impl Iterator<Item = Result<RowResult, Problem>> {
        (0..self.job.rows.len()).map(|at| self.schedule.result(&self.job, at))
    }
}

async fn sleep_until(time: Option<Instant>) {
    match time {
        Some(time) => tokio::time::sleep_until(time).await,
        None => std::future::pending().await,
    }
}
