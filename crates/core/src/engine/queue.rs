//! Has a turn wait for its place in its vendor's line, and pauses a vendor that has named a limit.

use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;
use tokio::time::Instant;

use super::compose::Handover;
use super::wait::{Goal, OVERTIME, Waiter};
use super::{Call, Engine, Event, Wait};
use crate::line::{Hold, Others, Pause, after};
use crate::session::{Session, Turn, TurnId};
use crate::{Code, Pacing, Phase, Problem};

/// How often a waiting turn asks for its place.
const TICK: Duration = Duration::from_millis(100);

/// The least and the most time between two looks at the turns that nobody waits for.
const LOOKS: (Duration, Duration) = (Duration::from_secs(1), Duration::from_secs(30));

/// How much of a vendor's allowance is in use.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    pub vendor: String,
    pub chats_at_once: usize,
    pub send_gap_seconds: f64,
    /// The sessions that hold a place.
    pub running: Vec<String>,
    pub queued: Vec<String>,
    /// Each pause in force, in words.
    pub pauses: Vec<String>,
}

/// The model and mode that a quota is counted for.
fn wants(turn: &Turn) -> String {
    let model = turn.model.requested.as_deref().unwrap_or("the site's current model");
    if turn.research { "research".to_owned() } else { model.to_lowercase() }
}

fn describe(vendor: &str, pause: &Pause) -> String {
    let until = pause.until.to_zoned(jiff::tz::TimeZone::system()).strftime("%a %d %b %T %Z").to_string();
    let only = pause.only.as_ref().map_or_else(String::new, |only| format!(" for {only}"));
    format!("{vendor} is paused{only} until {until}, after: {}", pause.problem)
}

impl Engine {
    pub(super) fn pacing(&self, vendor: &str) -> Pacing {
        self.defaults.pacing.get(vendor).copied().unwrap_or_default()
    }

    /// How many of a vendor's chats may run at once, across all processes.
    pub fn chats_at_once(&self, vendor: &str) -> usize {
        self.pacing(vendor).chats_at_once
    }

    /// Each vendor's places, line and pauses.
    pub fn usage(&self) -> Vec<Usage> {
        let sessions = |ids: &[TurnId], keep: &dyn Fn(&TurnId) -> bool| {
            ids.iter().filter(|id| keep(id)).map(|id| id.session.clone()).collect()
        };
        let of = |vendor: String| {
            let (line, pacing) = (self.store.line(&vendor), self.pacing(&vendor));
            let in_force = line.pauses.iter().filter(|pause| pause.until > Timestamp::now());
            Usage {
                chats_at_once: pacing.chats_at_once,
                send_gap_seconds: pacing.send_gap.as_secs_f64(),
                running: sessions(&line.places, &|id| self.store.is_running(id)),
                queued: sessions(&line.waiting, &|id| self.store.is_waiting(id)),
                pauses: in_force.map(|pause| describe(&vendor, pause)).collect(),
                vendor,
            }
        };
        self.sites.vendors().into_iter().map(of).collect()
    }

    /// Ends a vendor's pauses, for a person who knows that the limit is gone.
    pub fn resume(&self, vendor: &str) -> Result<(), Problem> {
        self.store.update_line(&self.vendor(Some(vendor))?, |line| line.pauses.clear())
    }

    /// Call this before the problem is stored, since that frees the turn's place for the next.
    pub(super) fn pause_after(&self, session: &Session, id: &TurnId, problem: &Problem) {
        if matches!(problem.code, Code::RateLimited | Code::Quota) {
            let (problem, pacing) = (problem.clone().with_reset_time(), self.pacing(&session.vendor));
            let wants = wants(session.turn(id));
            // Without the pause, the next turn meets the limit itself.
            let _ =
                self.store.update_line(&session.vendor, |line| line.pause(&problem, &wants, pacing, Timestamp::now()));
        }
    }

    /// Returns once the turn holds a place. The caller holds its send lock, and an error means that nothing was sent.
    pub(super) async fn await_place(&self, session: &Session, id: &TurnId, call: Call<'_>) -> Result<(), Problem> {
        let (vendor, turn, began) = (&session.vendor, session.turn(id), Instant::now());
        let (pacing, wants) = (self.pacing(vendor), wants(turn));
        let limit = call
            .wait
            .timeout
            .map_or(turn.deadline, |timeout| after(Timestamp::now(), timeout.saturating_sub(call.started.elapsed())));
        let (mut told, mut next_look, mut between_looks) = (None, began, LOOKS.0);
        let ask = |now| self.store.update_line(vendor, |line| line.admit(id, &wants, pacing, &self.store, now));
        while let Err(hold) = ask(Timestamp::now())? {
            if matches!(hold, Hold::Full(_)) && Instant::now() >= next_look {
                let freed = Box::pin(self.look_at_unattended(vendor)).await;
                (next_look, between_looks) = (Instant::now() + between_looks, (between_looks * 3 / 2).min(LOOKS.1));
                if freed {
                    continue;
                }
            }
            let why = match &hold {
                Hold::Paused(pause) => describe(vendor, pause),
                Hold::Behind(ahead) => format!("{ahead} earlier prompt(s) are in line for {vendor}"),
                Hold::Full(running) => format!("{vendor} has {running} chat(s) running, its limit"),
                Hold::Gap(_) => format!("sends to {vendor} are {:?} apart", pacing.send_gap),
            };
            let now = Timestamp::now();
            let refusal = match &hold {
                Hold::Paused(pause) if pause.until > limit => {
                    let message = format!("{why}; `lastword limits --resume {vendor}` ends the pause");
                    Some(Problem { reset_at: Some(pause.until), ..Problem::new(pause.problem.code, message) })
                }
                // A moment's spacing is part of getting ready to send.
                Hold::Gap(left) if after(now, *left) <= after(limit, OVERTIME) => None,
                _ if now > limit => Some(Problem::new(Code::QueueTimeout, format!("the time ran out while {why}"))),
                _ => self.store.load_turn(id)?.turn(id).problem().cloned(),
            };
            if let Some(problem) = refusal {
                self.store.update_line(vendor, |line| line.leave(id))?;
                return Err(problem);
            }
            if told.as_ref() != Some(&why) {
                (call.events)(Event::Queued(told.insert(why).clone()));
            }
            (call.events)(Event::Progress { phase: Phase::Queued, chars: 0 });
            tokio::time::sleep(match hold {
                Hold::Gap(left) => left.min(TICK * 5),
                Hold::Full(_) | Hold::Behind(1) => TICK,
                Hold::Behind(_) | Hold::Paused(_) => TICK * 5,
            })
            .await;
        }
        if told.is_some() {
            let deadline = after(turn.deadline, began.elapsed());
            self.store.update(id, |session| session.turn_mut(id).deadline = deadline)?;
        }
        Ok(())
    }

    /// Looks once at each turn that holds a place with nobody waiting for it, and says whether any has ended.
    /// An answer found this way is stored, and stays uncollected.
    pub(super) async fn look_at_unattended(&self, vendor: &str) -> bool {
        let once = Wait { timeout: Some(Duration::ZERO), skip_files: true, ..Wait::default() };
        for id in self.store.line(vendor).places {
            if self.store.is_running(&id)
                && self.store.is_unattended(&id.session)
                && let Ok(session) = self.store.load_turn(&id)
            {
                let call = Call::new(&once, &|_| {});
                Waiter::run(self, session, id.clone(), Handover::default(), Goal::Answer, call).await;
                if !self.store.is_running(&id) {
                    return true;
                }
            }
        }
        false
    }
}
