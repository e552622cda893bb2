//! Where each row of a run stands, and which goes next.

use std::collections::{BTreeMap, HashMap};
use std::io;

use jiff::Timestamp;
use lastword_base::{Code, Problem};
use lastword_core::report::{ErrorReport, Report, Sent, Status};
use tokio::time::Instant;

use super::row::{Job, Permissions, Tried, queued};
use super::{News, Tally, Tell};
use crate::folder::{CSV, JSON_LINES};
use crate::resume::Standing;
use crate::vendor_schedule::{Hold, Setback, VendorSchedule};
use crate::{Row, RowResult, results};

/// How many outages one row may meet before it counts as their cause.
const MOST_OUTAGES: u32 = 5;

/// How often the site may say that it lacks a model or a mode before the other rows that want it are not tried.
const MOST_MISSES: u32 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stage {
    InLine,
    /// In flight, and not yet taken by the site.
    Starting,
    Running,
    /// Still running when its wait ran out.
    Left,
    Done,
    Failed,
}

pub(super) struct Place {
    pub stage: Stage,
    /// It may have been sent.
    begun: bool,
    send_again: bool,
    outages: u32,
    pub told: bool,
    /// Why it was not even tried.
    spared: Option<Box<Problem>>,
}

#[derive(Default)]
pub(super) struct Schedule<'a> {
    pub places: Vec<Place>,
    pub tally: Tally,
    /// After it, rows are only looked at.
    pub deadline: Option<Instant>,
    vendor_schedules: BTreeMap<&'a str, VendorSchedule>,
    /// By settings: how often in a row the site has lacked them, and what it last said.
    misses: HashMap<String, (u32, Problem)>,
}

impl Tally {
    pub(super) fn of(&mut self, stage: Stage) -> &mut usize {
        match stage {
            Stage::InLine | Stage::Starting => &mut self.waiting,
            Stage::Running | Stage::Left => &mut self.running,
            Stage::Done => &mut self.done,
            Stage::Failed => &mut self.failed,
        }
    }
}

impl<'a> Schedule<'a> {
    pub fn new(rows: &'a [Row], standings: &[Standing], retry_failed: bool) -> Self {
        let mut schedule = Self::default();
        for standing in standings {
            let stage = match standing {
                Standing::Done => Stage::Done,
                Standing::Failed if !retry_failed => Stage::Failed,
                _ => Stage::InLine,
            };
            let begun = *standing != Standing::Unsent;
            schedule.places.push(Place {
                stage,
                begun,
                send_again: retry_failed,
                outages: 0,
                told: false,
                spared: None,
            });
            *schedule.tally.of(stage) += 1;
        }
        // Rows that are running come first, because they hold the vendor's places.
        let mut line: Vec<usize> = (0..rows.len()).filter(|at| schedule.places[*at].stage == Stage::InLine).collect();
        line.sort_by_key(|at| standings[*at]);
        line.into_iter().for_each(|at| schedule.vendor_schedule(&rows[at]).line.push_back(at));
        schedule
    }

    fn vendor_schedule(&mut self, row: &'a Row) -> &mut VendorSchedule {
        self.vendor_schedules.entry(&row.vendor).or_default()
    }

    pub fn set(&mut self, at: usize, stage: Stage) {
        *self.tally.of(std::mem::replace(&mut self.places[at].stage, stage)) -= 1;
        *self.tally.of(stage) += 1;
    }

    /// The holds that keep rows in line, and end before the run must.
    pub fn pauses(&self) -> impl Iterator<Item = &Hold> {
        let in_time = |hold: &&Hold| self.is_in_time(hold);
        self.vendor_schedules
            .values()
            .filter(|vendor_schedule| !vendor_schedule.line.is_empty())
            .filter_map(|vendor_schedule| vendor_schedule.hold.as_ref())
            .filter(in_time)
    }

    fn is_in_time(&self, hold: &Hold) -> bool {
        hold.lifts.is_some_and(|lifts| self.deadline.is_none_or(|deadline| lifts < deadline))
    }

    /// Takes a row that may start now out of its line.
    pub fn next(&mut self, job: &Job<'a>, now: Instant) -> Option<(usize, Permissions)> {
        let timeout = self.deadline.map(|deadline| deadline.saturating_duration_since(now));
        let send = timeout.is_none_or(|left| !left.is_zero());
        loop {
            let has_room = |(vendor, vendor_schedule): &(&&str, &mut VendorSchedule)| {
                !vendor_schedule.line.is_empty() && vendor_schedule.has_room(job.backend.chats_at_once(vendor), now)
            };
            let (_, vendor_schedule) = self.vendor_schedules.iter_mut().find(has_room)?;
            let at = vendor_schedule.line.pop_front()?;
            let place = &mut self.places[at];
            let missed = self.misses.get(&wanted(&job.rows[at])).filter(|(count, _)| *count >= MOST_MISSES);
            if let (Some((_, problem)), false) = (missed, place.begun) {
                place.spared = Some(Box::new(problem.clone()));
                self.set(at, Stage::Failed);
            } else if send || place.begun {
                let permissions = Permissions { send, send_again: place.send_again, timeout };
                (vendor_schedule.flying, vendor_schedule.starting) =
                    (vendor_schedule.flying + 1, vendor_schedule.starting + 1);
                self.set(at, Stage::Starting);
                return Some((at, permissions));
            }
        }
    }

    /// The site is at work on this row.
    pub fn runs(&mut self, job: &Job<'a>, at: usize, asked: bool) {
        if self.places[at].stage == Stage::Starting {
            self.set(at, Stage::Running);
            let vendor_schedule = self.vendor_schedule(&job.rows[at]);
            vendor_schedule.starting -= 1;
            if asked {
                vendor_schedule.took_a_prompt(Instant::now());
            }
        }
    }

    /// Ends a row that has come back, or puts it in line again.
    pub fn land(
        &mut self,
        job: &Job<'a>,
        at: usize,
        Tried { report, asked }: Tried,
        tell: Tell<'_>,
    ) -> Result<(), Problem> {
        let (row, now) = (&job.rows[at], Instant::now());
        self.runs(job, at, asked && report.status == Status::Complete);
        let place = &mut self.places[at];
        let mut setback = Setback::of(&report);
        place.begun = report.sent != Sent::No;
        place.send_again &= !asked;
        place.outages += u32::from(setback == Some(Setback::Outage));
        setback.take_if(|_| place.outages >= MOST_OUTAGES || self.deadline.is_some_and(|deadline| now >= deadline));

        let problem = report.error.as_ref().map(problem_of);
        match problem.clone().filter(|problem| matches!(problem.code, Code::ModelMismatch | Code::ModeUnavailable)) {
            Some(problem) => {
                let count = self.misses.get(&wanted(row)).map_or(0, |(count, _)| *count);
                self.misses.insert(wanted(row), (count + 1, problem));
            }
            None if asked && report.sent != Sent::No => drop(self.misses.remove(&wanted(row))),
            None => {}
        }
        let vendor_schedule = self.vendor_schedule(row);
        vendor_schedule.flying -= 1;
        let held = match setback.zip(problem) {
            Some((setback, problem)) => {
                // A row that causes the outage, or whose model alone is capped, must not keep the others behind it.
                if setback == Setback::Outage || problem.code == Code::Quota {
                    vendor_schedule.line.push_back(at)
                } else {
                    vendor_schedule.line.push_front(at)
                }
                vendor_schedule.set_back(setback, problem, now, Timestamp::now())
            }
            None => asked && report.sent != Sent::No && vendor_schedule.spent(&report),
        };
        if let Some(hold) = vendor_schedule.hold.clone().filter(|_| held && !vendor_schedule.line.is_empty())
            && let Some(error) = &Report::on(&row.vendor, hold.problem.clone()).error
        {
            let until = hold.lifts.filter(|_| hold.awaited && self.is_in_time(&hold));
            let until = until.and_then(|until| Timestamp::now().checked_add(until - now).ok());
            tell(News::Paused { vendor: &row.vendor, error, until });
        }
        let stage = match (report.status, report.sent) {
            _ if setback.is_some() => Stage::InLine,
            (Status::Complete, _) => Stage::Done,
            (Status::Polling | Status::Blocked, Sent::No) => Stage::InLine,
            (Status::Polling, _) => Stage::Left,
            _ => Stage::Failed,
        };
        self.set(at, stage);
        if matches!(stage, Stage::Done | Stage::Failed) {
            self.places[at].told = true;
            tell(News::Row { result: &self.result(job, at)?, now: true });
        }
        Ok(())
    }

    pub fn result(&self, job: &Job<'_>, at: usize) -> Result<RowResult, Problem> {
        let (row, place) = (&job.rows[at], &self.places[at]);
        let hold =
            self.vendor_schedules.get(row.vendor.as_str()).and_then(|vendor_schedule| vendor_schedule.hold.as_ref());
        let waiting = match (place.spared.as_deref(), place.stage, hold) {
            (Some(problem), ..) | (None, Stage::InLine, Some(Hold { problem, .. })) => {
                Some(Report::on(&row.vendor, problem.clone()))
            }
            (None, Stage::InLine | Stage::Starting | Stage::Running, _) => Some(queued(row)),
            _ => None,
        };
        job.result(at, waiting)
    }

    pub fn write_tables(&self, job: &Job<'_>) -> Result<(), Problem> {
        let rows = || (0..job.rows.len()).map(|at| self.result(job, at).map_err(io::Error::other));
        job.folder.replace(&job.folder.path(JSON_LINES), |file| results::json_lines(file, rows()))?;
        job.folder.replace(&job.folder.path(CSV), |file| results::csv(file, rows()))
    }
}

/// What a row needs the account to have.
fn wanted(row: &Row) -> String {
    format!("{} {:?} {}", row.vendor, row.model_choice, row.research)
}

fn problem_of(error: &ErrorReport) -> Problem {
    let ErrorReport { error_code, message, reset_at, offered, capture, .. } = error.clone();
    Problem { reset_at, offered, capture, ..Problem::new(error_code, message) }
}
