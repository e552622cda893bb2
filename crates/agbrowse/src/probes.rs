//! `status`, `doctor` and `snapshot`: the engine's checks of a page, grouped as agbrowse groups them.

use jiff::Timestamp;
use lastword_base::{Code, Problem, sha256};
use lastword_engine::{Action, Diagnosis, Subject};
use lastword_ports::outline::{Check, Extent, Finding};
use serde_json::{Value, json};

use lastword_terminal::{note, with};

use crate::args::{Choice, Doctor, Page, Snapshot, Status};
use crate::environment::advice;
use crate::failure::{Failure, kind_of};
use crate::json::iso;
use crate::results::{self, record_status};
use crate::runner::{Outcome, Runner};

/// agbrowse's names, each with the checks that decide it.
const CAPABILITIES: [(&str, &[&str]); 6] = [
    ("active-tab-verification", &["page", "sign-in"]),
    ("composer-visible", &["layouts", "composer.editors"]),
    ("model-alias-selectable", &["picker.buttons"]),
    ("upload-surface-visible", &["uploads.input"]),
    ("copy-button-present", &["turns.copy"]),
    ("response-streaming", &["composer.stop"]),
];
const FEATURES: [(&str, &[&str]); 7] = [
    ("composer", &["layouts", "composer.editors", "composer.send"]),
    ("model-picker", &["picker.buttons"]),
    ("upload", &["uploads.input"]),
    ("response-feed", &["turns.rows", "turns.ids", "turns.bubble", "turns.body", "turns.done"]),
    ("copy-fallback", &["turns.copy"]),
    ("streaming-indicator", &["composer.stop"]),
    ("work-surface", &["page"]),
];

fn named<'d>(diagnosis: &'d Diagnosis, names: &[&str]) -> Vec<&'d Check> {
    diagnosis.checks.iter().filter(|check| names.contains(&&*check.name)).collect()
}

fn state_of(finding: Finding) -> &'static str {
    match finding {
        Finding::Ok => "ok",
        Finding::Warning => "warn",
        Finding::Failed => "fail",
        Finding::Skipped => "unknown",
    }
}

fn worst<'s>(states: impl Iterator<Item = &'s str>) -> &'s str {
    states.min_by_key(|state| ["fail", "warn", "ok", "unknown"].iter().position(|it| it == state)).unwrap_or("unknown")
}

fn warnings(diagnosis: &Diagnosis) -> Vec<String> {
    let bad = diagnosis.checks.iter().filter(|check| matches!(check.finding, Finding::Failed | Finding::Warning));
    let next = |check: &Check| check.next_step.as_ref().map(|step| format!("; {step}")).unwrap_or_default();
    bad.map(|check| advice(&format!("{}: {}{}", check.name, check.detail, next(check)))).collect()
}

fn url_of(diagnosis: &Diagnosis) -> &str {
    named(diagnosis, &["page"]).iter().find(|page| page.finding == Finding::Ok).map_or("", |page| &page.detail)
}

impl Runner {
    fn subject(&self, Page { target, url }: &Page) -> Result<Subject, Failure> {
        let subject = self.scope(target.session.as_deref(), target)?.subject(url.as_ref());
        self.permit(target, &subject, Action::default(), None)?;
        Ok(subject)
    }

    /// Having no browser is raised, since then there is no page to report on.
    async fn examine(&self, subject: &Subject) -> Result<Diagnosis, Failure> {
        let diagnosis = self.engine.doctor(subject).await?;
        match named(&diagnosis, &["browser", "driver"]).iter().find(|check| check.finding == Finding::Failed) {
            Some(check) => Err(Failure::new(kind_of(Code::BrowserUnreachable), &check.detail).on(&diagnosis.vendor)),
            None => Ok(diagnosis),
        }
    }

    pub(crate) async fn status(&self, Status { page, model, probe }: &Status) -> Outcome {
        let subject = self.subject(page)?;
        let vendor = subject.vendor.clone().unwrap_or_default();
        Choice { model: model.clone(), ..Choice::default() }.check(&vendor)?;
        let all = CAPABILITIES.map(|(name, checks)| (format!("{vendor}-{name}"), checks));
        if let Some(probe) = probe.as_ref().filter(|probe| all.iter().all(|(id, _)| id != *probe)) {
            let ids = all.map(|(id, _)| id).join(", ");
            return Err(Problem::input(format!("--probe {probe:?} is none of {ids}")).into());
        }
        let diagnosis = self.examine(&subject).await?;
        let rows = all.iter().filter(|(id, _)| probe.as_ref().is_none_or(|probe| probe == id)).map(|(id, names)| {
            let checks = named(&diagnosis, names);
            let (state, next) = match (names[0], checks.first().map(|check| check.finding)) {
                ("composer.stop", Some(Finding::Ok)) => ("warn", "poll"),
                ("composer.stop", Some(_)) => ("ok", "send"),
                _ => {
                    let step = checks.iter().find_map(|check| check.next_step.as_deref());
                    (worst(checks.iter().map(|check| state_of(check.finding))), step.unwrap_or("send"))
                }
            };
            let evidence: Value = checks.iter().map(|check| (check.name.clone(), check.detail.clone())).collect();
            json!({"capabilityId": id, "state": state, "evidence": evidence, "next": advice(next)})
        });
        let rows: Vec<Value> = rows.collect();
        let state = worst(rows.iter().filter_map(|row| row["state"].as_str()));
        let ready = state != "fail" && (probe.is_some() || diagnosis.ok);
        let result = json!({
            "ok": ready, "vendor": vendor, "status": if ready { "ready" } else { "blocked" }, "url": url_of(&diagnosis),
            "capabilities": rows, "capabilityState": state, "warnings": warnings(&diagnosis),
        });
        Ok(self.output.either(&result, || {
            warnings(&diagnosis).iter().for_each(|warning| note(warning));
            results::plain(&result)
        }))
    }

    pub(crate) async fn doctor(&self, Doctor { page, snapshot, full }: &Doctor) -> Outcome {
        let diagnosis = self.examine(&self.subject(page)?).await?;
        let features = FEATURES.iter().filter(|(name, _)| *name != "work-surface" || diagnosis.vendor == "chatgpt");
        let features = features.map(|(feature, names)| {
            let checks = named(&diagnosis, names);
            let matched: Vec<_> = checks.iter().filter(|it| it.finding == Finding::Ok).map(|it| &it.name).collect();
            json!({
                "feature": feature, "state": worst(checks.iter().map(|check| state_of(check.finding))),
                "selectorsTried": names, "selectorMatches": matched,
                "selectorCounts": {"tried": names.len(), "matched": matched.len(), "total": matched.len()},
                "domHash": diagnosis.outline.as_ref().map(|outline| format!("sha256:{:.16}", sha256(outline))),
            })
        });
        let features: Vec<Value> = features.collect();
        let last = self.engine.list(Some(&diagnosis.vendor))?.sessions.pop().and_then(|last| {
            let details = self.engine.details(&last.session_id).ok()?;
            let status = record_status(&details, &self.engine.stored(&last.session_id));
            Some(json!({"sessionId": last.session_id, "status": status, "deadlineAt": iso(details.deadline)}))
        });
        let mut result = json!({
            "vendor": diagnosis.vendor, "url": url_of(&diagnosis), "capturedAt": iso(Timestamp::now()),
            "features": features, "lastSession": last, "warnings": [],
        });
        // What is wrong goes in first, and then as many of the controls as fit.
        let mut bytes_left = if *full { 16_000_usize } else { 4_000 }.saturating_sub(result.to_string().len());
        let mut dropped = false;
        let mut fits = |text: &str| {
            let left = bytes_left.checked_sub(json!(text).to_string().len() + 1);
            (bytes_left, dropped) = (left.unwrap_or(bytes_left), dropped || left.is_none());
            left.is_some()
        };
        result["warnings"] = warnings(&diagnosis).into_iter().filter(|warning| fits(warning)).collect();
        if let Some(outline) = diagnosis.outline.as_ref().filter(|_| snapshot.is_some()) {
            let lines: Vec<_> = outline.lines().take_while(|line| fits(line)).collect();
            result["snapshot"] = json!({"text": lines.join("\n")});
        }
        if dropped {
            result["truncated"] = true.into();
        }
        Ok(self.output.either(&result, || {
            let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
            let rows = features.iter().map(|it| format!("  {:22}{}", text(&it["feature"]), text(&it["state"])));
            let head = format!("doctor {}  {}", diagnosis.vendor, url_of(&diagnosis));
            let more = warnings(&diagnosis).into_iter().chain(result.pointer("/snapshot/text").map(text));
            std::iter::once(head).chain(rows).chain(more).collect::<Vec<_>>().join("\n")
        }))
    }

    pub(crate) async fn snapshot(&self, args: &Snapshot) -> Outcome {
        let Snapshot { page, interactive, compact, max_depth, root_selector } = args;
        let (interactive, compact, root) = (*interactive, *compact, root_selector.clone());
        let extent = Extent { interactive, compact, max_depth: (*max_depth).into(), root };
        let no_root = ["snapshot.root-not-found", "snapshot-capture", "fix-root-selector"];
        let snapshot = self.engine.snapshot(&self.subject(page)?, &extent).await.map_err(|problem| {
            if root_selector.is_some() { Failure::naming(no_root, problem) } else { problem.into() }
        })?;
        if let Some(root) = root_selector.as_ref().filter(|_| snapshot.text.is_empty()) {
            return Err(Failure::new(no_root, format!("the page shows nothing at {root:?}")));
        }
        let result = with(json!({"ok": true, "provider": snapshot.vendor}), json!(snapshot));
        Ok(self.output.either(&result, || snapshot.text.clone()))
    }
}
