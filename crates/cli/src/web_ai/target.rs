//! Which vendor and which session a command means.

use jiff::Timestamp;
use lastword_core::report::Status;
use lastword_engine::{Details, Subject};
use serde_json::json;

use super::args::Target;
use super::{Failure, Layer, iso};

/// A command's vendor, and its session if it has one.
pub struct Aim {
    pub vendor: String,
    pub session: Option<Details>,
    pub warnings: Vec<String>,
}

impl Aim {
    pub fn id(&self) -> Option<&str> {
        self.session.as_ref().map(|session| &*session.summary.session_id)
    }

    pub fn subject(&self, url: Option<&String>) -> Subject {
        Subject { session: self.id().map(str::to_owned), vendor: Some(self.vendor.clone()), url: url.cloned() }
    }
}

impl Layer {
    pub(super) fn vendor(&self, named: Option<&str>) -> Result<String, Failure> {
        let kind = ["provider.runtime-disabled", "provider-runtime-gate", "enable-or-skip"];
        self.engine.vendor(named).map_err(|problem| Failure::naming(kind, problem))
    }

    /// A session's own vendor wins.
    pub(super) fn aim(&self, session: Option<&str>, target: &Target) -> Result<Aim, Failure> {
        let named = self.vendor(target.vendor.as_deref())?;
        let session = session.map(|session| self.engine.details(session)).transpose()?;
        let vendor = session.as_ref().map_or(&named, |session| &session.summary.vendor).clone();
        let overruled = (target.vendor.is_some() && named != vendor)
            .then(|| format!("vendor-overridden: the session is on {vendor}, not {named}"));
        Ok(Aim { vendor, session, warnings: Vec::from_iter(overruled) })
    }

    /// The same, but with no session named it takes the vendor's only active one, if there is one.
    pub(super) fn aim_at_active(&self, session: Option<&str>, target: &Target) -> Result<Aim, Failure> {
        let mut aim = self.aim(session, target)?;
        if aim.session.is_some() {
            return Ok(aim);
        }
        let all = self.engine.list(Some(&aim.vendor))?.sessions;
        let mut owed: Vec<Details> =
            all.iter().filter_map(|each| self.engine.details(&each.session_id).ok()).filter(|it| it.owed).collect();
        // One that was given up long ago counts only while there is nothing else.
        let active = |it: &Details| {
            it.deadline > Timestamp::now() && matches!(it.summary.status, Status::Polling | Status::Complete)
        };
        if owed.iter().any(active) {
            owed.retain(active);
        }
        if owed.len() > 1 {
            let candidates = owed.iter().map(|it| {
                let id = &it.summary.session_id;
                json!({"sessionId": id, "vendor": aim.vendor, "status": super::sessions::status(it, &self.engine.stored(id)),
                       "targetId": it.tab, "conversationUrl": it.summary.url, "deadlineAt": iso(it.deadline)})
            });
            let message = format!("{} sessions on {} await an answer; name one with --session", owed.len(), aim.vendor);
            let failure = Failure::new(["session.target-ambiguous", "target-resolution", "pass-session"], message);
            return Err(failure.on(&aim.vendor).with_evidence(json!({"candidates": candidates.collect::<Vec<_>>()})));
        }
        aim.session = owed.pop();
        let bound = aim.id().map(|id| format!("auto-bound to the only active {} session, {id}", aim.vendor));
        aim.warnings.extend(bound);
        Ok(aim)
    }
}
