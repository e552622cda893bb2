//! Takes over the sessions in agbrowse's store, which is only read.
//!
//! The judge never saw their answers, so each arrives as the text of an unproven turn.

mod find;
mod record;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use lastword_base::{Code, Problem, sha256};
use lastword_core::session::{Binding, Conversation, Imported, Session, Turn};
use lastword_core::site::Location;
use lastword_ports::site::Site;
use lastword_store::Text;
use serde::Serialize;

use crate::engine::Engine;
use record::Record;

/// What an import did, by session id.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Import {
    /// The file that was read.
    pub source: PathBuf,
    pub imported: Vec<String>,
    /// Here already.
    pub unchanged: Vec<String>,
    /// The records that could not be taken, and why.
    pub skipped: Vec<String>,
    pub warnings: Vec<String>,
}

/// One record in lastword's terms.
struct Converted<'a> {
    session: Session,
    answer: Option<&'a str>,
}

impl Engine {
    /// `source` is agbrowse's home folder or its store. A repeat takes only what is new or has changed there.
    pub async fn import(&self, source: &Path) -> Result<Import, Problem> {
        let (source, records) = record::read(source)?;
        let named: HashSet<String> = records.iter().filter_map(|record| Record(record).word("/vendor")).collect();
        let mut providers = HashMap::new();
        for vendor in self.sites.vendors().into_iter().filter(|vendor| named.contains(vendor)) {
            providers.insert(vendor.clone(), self.sites.site(&vendor)?);
        }
        let _alone = self.patient_lock("import").await?;
        let (mut import, mut seen) = (Import { source, ..Import::default() }, HashSet::new());
        for (record, number) in records.iter().map(Record).zip(1..) {
            let Converted { session, answer } = match convert(record, &providers) {
                Ok(converted) if seen.insert(converted.session.id.clone()) => converted,
                other => {
                    let why = other.map_or_else(|why| why, |twin| format!("an earlier one is {} too", twin.session.id));
                    import.skipped.push(format!("record {number}: {why}"));
                    continue;
                }
            };
            match self.take_over(&session, answer) {
                Ok(true) => {
                    let unprovable = || format!("{} has no chat to reopen, so it cannot be proven", session.id);
                    import.warnings.extend(session.reopen_at().is_none().then(unprovable));
                    import.imported.push(session.id);
                }
                Ok(false) => import.unchanged.push(session.id),
                Err(problem) if problem.code == Code::StoreIo => return Err(problem),
                Err(problem) => import.skipped.push(format!("record {number}: {problem}")),
            }
        }
        Ok(import)
    }

    /// Says whether anything was stored. A session that has since been polled or continued here is left alone.
    fn take_over(&self, session: &Session, answer: Option<&str>) -> Result<bool, Problem> {
        let id = session.latest();
        if let Err(problem) = self.store.load(&session.id) {
            if problem.code != Code::SessionNotFound {
                return Err(problem);
            }
            answer.map(|answer| self.store.stage_text(&session.id, Text::Imported, answer)).transpose()?;
            return self.store.create(session, "").map(|_| true);
        }
        let mut outdated = false;
        self.store.try_update(&id, |known| {
            let differs = |imported| Some(imported) != session.turn(&id).imported.as_ref();
            outdated = known.turns.len() == 1 && known.turn(&id).unfound_import().is_some_and(differs);
            if outdated {
                answer.map(|answer| self.store.save_text(&id, Text::Imported, answer)).transpose()?;
                known.clone_from(session);
            }
            Ok(())
        })?;
        Ok(outdated)
    }
}

fn convert<'a>(record: Record<'a>, providers: &HashMap<String, Arc<dyn Site>>) -> Result<Converted<'a>, String> {
    let brief = |text: &str| format!("{:?}", text.chars().take(40).collect::<String>());
    let given = record.text("/sessionId").ok_or("it has no `sessionId`")?;
    let id = given.trim().to_ascii_uppercase();
    if !lastword_store::is_id(&id) {
        return Err(format!("its `sessionId` {} is not 26 letters and digits", brief(given)));
    }
    let vendor = record.word("/vendor").ok_or_else(|| format!("{id} has no `vendor`"))?;
    let site = providers.get(&vendor).ok_or_else(|| format!("{id} has the unknown vendor {}", brief(&vendor)))?;
    if record.0.get("answer").is_some_and(|answer| !answer.is_null() && !answer.is_string()) {
        return Err(format!("the `answer` of {id} is not a text"));
    }
    let urls = || ["/conversationUrl", "/originalUrl"].into_iter().filter_map(|field| record.text(field));
    let conversation = urls().find_map(|url| match site.locate(url.trim()) {
        Location::Conversation { id, url } => Some(Conversation { id, url }),
        _ => None,
    });
    let start = record.text("/originalUrl").map(str::trim).filter(|url| site.home_of(url).is_some());
    let (answer, status) = (record.text("/answer"), record.word("/status").unwrap_or_default());
    let in_id = || Timestamp::try_from(ulid::Ulid::from_string(&id).ok()?.datetime()).ok();

    let mut turn = Turn::new("(imported from agbrowse)", Duration::ZERO);
    turn.created_at = record.time("/createdAt").or_else(in_id).unwrap_or(turn.created_at);
    turn.deadline = record.time("/deadlineAt").unwrap_or(turn.created_at);
    turn.binding = Some(Binding { id: None, firm: true });
    turn.research = record.word("/researchMode").is_some_and(|mode| mode == "deep");
    turn.model.requested = record.text("/envelopeSummary/model").map(str::to_owned);
    turn.model.observed = record.text("/modelSelection/resolvedLabel").map(str::to_owned);
    let finished = matches!(&*status, "complete" | "completed");
    let joined = start.is_some_and(|url| matches!(site.locate(url), Location::Conversation { .. }));
    turn.imported = Some(Imported {
        record: sha256(record.0.to_string()),
        finished,
        only_turn: !record.has_other_turns() && !joined,
    });

    let mut session = Session::new(&vendor, start.map_or_else(|| site.start_url(), str::to_owned), turn);
    session.id = id;
    session.updated_at = record.time("/updatedAt").unwrap_or(session.created_at);
    session.temporary = urls().any(|url| site.is_temporary(url));
    (session.conversation, session.joined) = (conversation, true);
    let (reopens, id) = (session.reopen_at().is_some(), session.latest());
    let turn = session.turn_mut(&id);
    if !(reopens && matches!(&*status, "sent" | "polling") && turn.deadline > Timestamp::now()) {
        turn.fail(unproven(reopens));
        turn.collected = true;
    }
    Ok(Converted { session, answer })
}

fn unproven(reopens: bool) -> Problem {
    let next = if reopens { "a poll proves it from the chat" } else { "it has no chat to reopen" };
    Problem::new(Code::Unproven, format!("the session came from agbrowse, so its text is not proven; {next}"))
}
