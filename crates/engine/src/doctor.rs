//! Says what is wrong and how to mend it. It clicks nothing and sends nothing.

use std::collections::BTreeMap;

use lastword_base::{Code, Problem};
use lastword_core::page::{Assurance, Reach};
use lastword_core::reading::PageReading;
use lastword_core::reading::bare;
use lastword_core::session::{Outcome, Session};
use lastword_core::site::Location;
use lastword_ports::browser::Pace;
use lastword_ports::outline::{Check, Extent, Finding};
use schemars::JsonSchema;
use serde::Serialize;
use tokio::time::Instant;

use crate::capture::{Subject, Visit};
use crate::engine::Engine;

/// The checks that every diagnosis has, in the order in which each depends on the one before.
const STAGES: [&str; 6] = ["store", "rules", "browser", "driver", "page", "sign-in"];

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Diagnosis {
    /// No check failed.
    pub ok: bool,
    pub vendor: String,
    pub checks: Vec<Check>,
    /// Every rule that matches the page, by its path, and how many elements it matches.
    pub matches: BTreeMap<String, usize>,
    /// The page's controls, one to a line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outline: Option<String>,
}

impl Diagnosis {
    fn pass(&mut self, name: &str, detail: impl Into<String>) {
        self.checks.push(Check::new(name, Finding::Ok, detail));
    }

    fn fail(&mut self, name: &str, problem: &Problem) {
        self.checks.push(Check {
            next_step: Some(problem.code.hint(Some(&self.vendor), None, false)),
            ..Check::new(name, Finding::Failed, format!("{problem} [{}]", problem.code.as_str()))
        });
    }
}

impl Engine {
    /// Checks a session's page, a URL, or else a new chat. An error means that the subject itself is wrong.
    pub async fn doctor(&self, subject: &Subject) -> Result<Diagnosis, Problem> {
        let named = subject.vendor.as_deref();
        let session = subject.session.as_deref().map(|prefix| self.choose(Some(prefix), named)).transpose()?;
        let vendor = self.vendor(session.as_ref().map(|session| session.vendor.as_str()).or(named))?;
        // Merely loading some of a site's addresses sends a prompt or signs out.
        if let Some(url) = &subject.url
            && self.site_of(url, Some(&vendor))?.urls().home_of(url).is_none()
        {
            return Err(Problem::input(format!("{url:?} is not a chat, or a page on which one can begin")));
        }
        let mut found = Diagnosis { ok: true, vendor, checks: Vec::new(), matches: BTreeMap::new(), outline: None };
        self.check_store(&mut found);
        self.check_site(session.as_ref().map(|session| session.id.clone()), subject.url.clone(), &mut found).await;
        if session.is_none() && subject.url.is_none() && found.outline.is_some() {
            self.check_latest_chat(&mut found).await;
        }
        let patch = self.sites.file_to_edit(&found.vendor);
        let is_amiss = |check: &&mut Check| matches!(check.finding, Finding::Failed | Finding::Warning);
        for check in found.checks.iter_mut().filter(is_amiss) {
            let step =
                format!("set `{}` in {}, or update lastword if the site is built in", check.name, patch.display());
            check.next_step.get_or_insert(step);
        }
        for stage in STAGES {
            if !found.checks.iter().any(|check| check.name == stage) {
                found.checks.push(Check::new(stage, Finding::Skipped, "an earlier check failed"));
            }
        }
        found.ok = found.checks.iter().all(|check| check.finding != Finding::Failed);
        Ok(found)
    }

    fn check_store(&self, found: &mut Diagnosis) {
        match self.store.check_writable().and_then(|()| self.list(None)) {
            Ok(listing) if listing.warnings.is_empty() => {
                found.pass("store", format!("{} (sessions: {})", self.store.home().display(), listing.sessions.len()));
            }
            Ok(listing) => found.checks.push(Check {
                next_step: Some(Code::StoreDamaged.hint(None, None, false)),
                ..Check::new("store", Finding::Warning, listing.warnings[..listing.warnings.len().min(5)].join("; "))
            }),
            Err(problem) => found.fail("store", &problem),
        }
    }

    async fn check_site(&self, session: Option<String>, url: Option<String>, found: &mut Diagnosis) {
        let site = match self.sites.site(&found.vendor) {
            Ok(site) => site,
            Err(problem) => return found.fail("rules", &problem),
        };
        found.pass("rules", site.info().rules.clone());
        let visit = match session {
            Some(_) => self.visit(&Subject { session, ..Subject::default() }).await,
            None => self.visit_url(site.clone(), &url.unwrap_or_else(|| site.urls().start_url())).await,
        };
        let status = self.browser.status().await;
        if let (Err(problem), false) = (&visit, status.running) {
            return found.fail("browser", problem);
        }
        found.pass("browser", [status.version, status.address].into_iter().flatten().collect::<Vec<_>>().join(" at "));
        let mut visit = match visit {
            Ok(visit) => visit,
            Err(problem) => return found.fail("driver", &problem),
        };
        found.pass("driver", "it drives the browser");
        if let Err(problem) = self.check_page(&mut visit, found).await {
            found.checks.retain(|check| check.name != "page");
            found.fail("page", &problem);
        }
        self.leave(visit).await;
    }

    /// A new chat has no turns, so their rules are tried on the latest chat that was answered. If that does not
    /// open, they stay skipped.
    async fn check_latest_chat(&self, found: &mut Diagnosis) {
        let ids = self.store.ids().unwrap_or_default();
        let is_fit = |session: &Session| session.vendor == found.vendor && shows_an_answer(session);
        let Some(session) = ids.iter().rev().filter_map(|id| self.store.load(id).ok()).find(is_fit) else { return };
        let Ok(mut visit) = self.visit(&Subject { session: Some(session.id.clone()), ..Subject::default() }).await
        else {
            return;
        };
        if visit.come_to_rest().await.is_ok_and(|reading| obstacle(&reading).is_none())
            && let Ok(whole) = visit.page.whole().await
            && let Ok(checkup) = visit.site.check_rules(&whole.html, &whole.url)
        {
            for mut check in checkup.checks.into_iter().filter(|check| check.name.starts_with("turns.")) {
                if let Some(skipped) = found.checks.iter_mut().find(|earlier| earlier.name == check.name) {
                    check.detail += &format!(" (session {})", session.id);
                    *skipped = check;
                }
            }
            found.matches.extend(checkup.matches);
        }
        self.leave(visit).await;
    }

    async fn check_page(&self, visit: &mut Visit, found: &mut Diagnosis) -> Result<(), Problem> {
        let mut reading = visit.come_to_rest().await?;
        let late = Instant::now() + visit.site.info().timing.late_signs_ms.get();
        while reading.view.account != Assurance::Shown && obstacle(&reading).is_none() && Instant::now() < late {
            reading = visit.page.look(Pace::BRISK).await?;
        }
        let url = bare(&reading.snapshot.url);
        if reading.snapshot.unreachable {
            return Err(Problem::new(Code::LoadFailed, "the browser could not reach the site"));
        }
        if reading.location == Location::Foreign {
            return Err(Problem::new(Code::LoadFailed, format!("the site led to {url}")));
        }
        let (guest, other) = match obstacle(&reading) {
            Some(problem) if matches!(problem.code, Code::SignedOut | Code::AccountChooser) => (Some(problem), None),
            other => (None, other),
        };
        match other {
            Some(problem) => found.fail("page", problem),
            None => found.pass("page", url),
        }
        let unsure = "the page shows no sign of an account, and none of a guest";
        match (guest, reading.view.account) {
            (Some(problem), _) => found.fail("sign-in", problem),
            (None, Assurance::Shown) => found.pass("sign-in", "the page shows an account, or needs none"),
            (None, Assurance::Required) if other.is_none() => {
                found.fail("sign-in", &Problem::new(Code::SignedOut, "the page shows no account"));
            }
            (None, _) => found.checks.push(Check::new("sign-in", Finding::Skipped, unsure)),
        }
        // A wall in place of the app says nothing about the rules.
        if obstacle(&reading).is_some() && reading.view.composer.is_none() {
            return Ok(());
        }
        let whole = visit.page.whole().await?;
        let checkup = visit.site.check_rules(&whole.html, &whole.url)?;
        found.checks.extend(checkup.checks);
        found.matches = checkup.matches;
        let items = visit.site.outline(&whole.html, &Extent::default())?;
        let lines = items.iter().take(super::snapshot::MOST_ITEMS).map(|item| item.line(None));
        found.outline = Some(lines.collect::<Vec<_>>().join("\n"));
        Ok(())
    }
}

/// Its chat can be opened, and ought to end in a plain, finished answer.
fn shows_an_answer(session: &Session) -> bool {
    let turn = session.latest_turn();
    let answered = matches!(turn.outcome(), Outcome::Complete { .. })
        || (turn.binding().is_some() && turn.problem().is_some_and(|problem| problem.code.suggests_a_redesign()));
    let archived = turn.archive.as_ref().is_some_and(|archive| archive.archived);
    answered && !archived && !turn.research && turn.files.is_empty() && session.reopen_at().is_some()
}

fn obstacle(reading: &PageReading) -> Option<&Problem> {
    if let Location::Obstacle(problem) = &reading.location {
        return Some(problem);
    }
    let counts = |reach| reach != Reach::Blank || reading.view.composer.is_none();
    reading.view.obstacles.iter().find(|obstacle| counts(obstacle.reach)).map(|obstacle| &obstacle.problem)
}
