//! What can go wrong in a run, when, and how it is done. A fault reaches only what its own run has started.

use std::time::Duration;

use fastrand::Rng;
use lastword_replica::Gate;
use tokio::time::sleep;

use super::disk;
use super::plan::{one_of, weighted};
use super::stage::{PROMPT, Stage};
use crate::processes;

/// Longer than the gap between two looks that lastword takes for a sleep.
const LONG_SLEEP_MS: u64 = 6500;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    Kill,
    CloseTab,
    CrashTab,
    ReloadTab,
    /// The browser or its keeper.
    KillBrowser,
    /// The timeline plays this one.
    CutStream,
    /// lastword alone is stopped.
    Suspend,
    /// lastword, its keeper and the browser are stopped, and their connections dropped.
    Sleep,
    Outage,
    FullDisk,
    FailingDisk,
    Damage,
}

/// The step of a turn after which a fault strikes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    Start,
    PageRequested,
    /// The record holds the intent to click.
    Intent,
    /// The server has the prompt.
    Received,
    Beat(usize),
    /// The server has ended its answer.
    Ended,
    /// The answer's file exists.
    Stored,
}

#[derive(Clone, Copy, Debug)]
pub struct Strike {
    pub fault: Fault,
    pub moment: Moment,
    pub delay_ms: u64,
    /// For the faults that pass by themselves.
    pub lasts_ms: u64,
    /// Picks the file or folder, and what is done to it.
    pub variant: usize,
}

impl Fault {
    /// Up to three different faults.
    pub(super) fn draw(rng: &mut Rng) -> Vec<Self> {
        use Fault::*;
        let all = [
            (8, Kill),
            (3, CloseTab),
            (2, CrashTab),
            (2, ReloadTab),
            (2, KillBrowser),
            (3, CutStream),
            (2, Suspend),
            (1, Sleep),
            (3, Outage),
            (3, FullDisk),
            (3, FailingDisk),
            (3, Damage),
        ];
        let count = weighted(rng, &[(1, 0), (12, 1), (6, 2), (1, 3)]);
        let mut faults: Vec<_> = (0..count).map(|_| weighted(rng, &all)).collect();
        faults.sort_unstable();
        faults.dedup();
        // The browser that gets killed is lastword's own. Its port is not known here, and it would inherit a full disk.
        if faults.contains(&KillBrowser) {
            faults.retain(|fault| !matches!(fault, CloseTab | CrashTab | ReloadTab | Sleep | FullDisk));
        }
        faults
    }

    /// The page, or its link with the server, is gone for good.
    pub(super) fn takes_the_page(self) -> bool {
        self.drops_the_network()
            || matches!(self, Self::CloseTab | Self::CrashTab | Self::ReloadTab | Self::KillBrowser)
    }

    pub(super) fn drops_the_network(self) -> bool {
        matches!(self, Self::Sleep | Self::Outage)
    }
}

impl Strike {
    pub(super) fn draw(rng: &mut Rng, fault: Fault, beats: usize) -> Self {
        use Moment::*;
        let on_disk = usize::from(matches!(fault, Fault::Kill | Fault::FullDisk | Fault::FailingDisk | Fault::Damage));
        let beat = Beat(rng.usize(..beats));
        let moments = [
            (on_disk, Start),
            (2, PageRequested),
            (2, Intent),
            (2, Received),
            (6, beat),
            (2, Ended),
            (on_disk, Stored),
        ];
        let moment = weighted(rng, &moments);
        let most = match moment {
            Stored => 3,
            Intent => 60,
            _ => one_of(rng, &[20, 150, 500]),
        };
        let long = fault == Fault::Sleep || (fault == Fault::Suspend && rng.bool());
        let lasts_ms = if long { LONG_SLEEP_MS } else { rng.u64(50..2000) };
        Self { fault, moment, delay_ms: rng.u64(..most), lasts_ms, variant: rng.usize(..60) }
    }

    /// Waits for its moment, strikes, and lets the answer go on. Returns once the fault has passed.
    pub(super) async fn play(self, stage: &Stage<'_>, gate: &Gate) {
        let due = async {
            self.moment.comes(stage, gate).await;
            sleep(Duration::from_millis(self.delay_ms)).await;
        };
        tokio::select! {
            () = due => {}
            () = stage.caller_is_done() => return gate.release(),
        }
        stage.faults_at_work.set(stage.faults_at_work.get() + 1);
        self.strike(stage, gate).await;
        gate.release();
        stage.faults_at_work.set(stage.faults_at_work.get() - 1);
    }

    /// A fault that finds nothing to strike is not counted.
    async fn strike(self, stage: &Stage<'_>, gate: &Gate) {
        let (case, lastword) = (stage.case, Vec::from_iter(stage.running.get()));
        let lasting = async || {
            stage.note_strike(self);
            gate.release();
            sleep(Duration::from_millis(self.lasts_ms)).await;
            stage.log.note(format!("{:?} is over", self.fault));
        };
        let kill = |pids: Vec<u32>| {
            if !pids.is_empty() {
                processes::signal("KILL", &pids);
                stage.note_strike(self);
            }
        };
        let browser = || processes::browsers_under(stage.profile).into_iter().map(|(pid, _)| pid).collect::<Vec<_>>();
        match self.fault {
            Fault::Kill => kill(lastword),
            Fault::KillBrowser if self.variant % 2 == 1 => kill(processes::keepers_of(stage.profile)),
            Fault::KillBrowser => kill(browser()),
            Fault::CloseTab | Fault::CrashTab | Fault::ReloadTab => {
                let tabs = case.devtools().await.tabs_at(&case.replica.origin(case.site())).await;
                let Some(tab) = tabs.first() else { return };
                stage.note_strike(self);
                match self.fault {
                    Fault::CloseTab => tab.close().await,
                    Fault::CrashTab => tab.crash().await,
                    _ => tab.reload().await,
                }
            }
            Fault::Suspend if lastword.is_empty() => {}
            Fault::Suspend => {
                processes::signal("STOP", &lastword);
                lasting().await;
                processes::signal("CONT", &lastword);
            }
            Fault::Sleep => {
                let all = [lastword, processes::keepers_of(stage.profile), browser()].concat();
                processes::signal("STOP", &all);
                case.replica.go_offline();
                lasting().await;
                case.replica.come_back();
                processes::signal("CONT", &all);
            }
            Fault::Outage => {
                case.replica.go_offline();
                lasting().await;
                case.replica.come_back();
            }
            Fault::FullDisk => {
                // With room for a part of a file, writes fail half-way.
                stage.set_room(Some([0, 40, 700][self.variant % 3]));
                lasting().await;
                stage.set_room(None);
            }
            Fault::FailingDisk => {
                let Some(failing) = disk::fail(&stage.files(), self.variant) else { return };
                stage.log.note(format!("{} fails", failing.path.display()));
                lasting().await;
                failing.restore();
            }
            Fault::Damage => {
                let Some(damaged) = disk::damage(&stage.files(), self.variant) else { return };
                stage.log.note(format!("{} is damaged", damaged.path.display()));
                stage.note_strike(self);
                stage.damaged.replace(Some(damaged));
            }
            Fault::CutStream => {}
        }
    }
}

impl Moment {
    async fn comes(self, stage: &Stage<'_>, gate: &Gate) {
        let replica = &stage.case.replica;
        let until = async |holds: &dyn Fn() -> bool| {
            while !holds() {
                sleep(Duration::from_millis(4)).await;
            }
        };
        match self {
            Self::Start => {}
            Self::PageRequested if stage.plan.ready_tab => {}
            Self::PageRequested => replica.loaded(replica.page_loads() + 1).await,
            Self::Intent => {
                Box::pin(Self::PageRequested.comes(stage, gate)).await;
                until(&|| stage.files().turn_in_record()["intent"].is_object()).await;
            }
            Self::Received => drop(replica.arrived(PROMPT).await),
            Self::Beat(_) => gate.reached().await,
            Self::Ended => drop(replica.ended(PROMPT).await),
            Self::Stored => {
                replica.ended(PROMPT).await;
                until(&|| stage.files().turn().is_some_and(|turn| turn.join("answer.md").exists())).await;
            }
        }
    }
}
