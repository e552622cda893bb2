//! What follows a proof, once the answer is safely stored. Whatever fails here is only a warning.

use super::page::Page;
use super::{Call, Engine};
use crate::archive::{Facts, decide};
use crate::session::{Outcome, Session, TurnId};
use crate::{Archive, Problem};

impl Engine {
    pub(super) fn archive_decision(&self, session: &Session, id: &TurnId) -> Archive {
        let (turn, provider) = (session.turn(id), self.provider(Some(&session.vendor)).ok());
        // The site drops the parameter from a temporary chat's address, so the start is checked too.
        let addresses =
            || [Some(&session.start_url), session.conversation.as_ref().map(|chat| &chat.url)].into_iter().flatten();
        decide(Facts {
            mode: turn.archive_mode,
            has_url: session.reopen_at().is_some(),
            temporary: session.temporary
                || provider.iter().any(|provider| addresses().any(|url| provider.is_temporary(url))),
            saved: true,
            multi_turn: session.joined || session.turns.iter().filter(|turn| turn.binding.is_some()).count() > 1,
            research: turn.research,
            in_project: provider
                .iter()
                .any(|provider| addresses().any(|url| provider.home_of(url).is_some_and(|home| !home.is_empty()))),
            complete: matches!(turn.outcome(), Outcome::Complete { .. }),
        })
    }

    pub(super) async fn after_proof(&self, session: &mut Session, id: &TurnId, page: &mut Page, _call: Call<'_>) {
        let due = |session: &Session| {
            session.turn(id).archive.as_ref().is_some_and(|archive| archive.should_archive && !archive.archived)
        };
        let Ok(provider) = self.provider(Some(&session.vendor)) else { return };
        // The lock keeps out a follow-up, and a second waiter that has proven the same answer.
        let Some(_alone) = due(session).then(|| self.store.try_send_lock(&id.session).ok().flatten()).flatten() else {
            return;
        };
        if !self.store.load_turn(id).is_ok_and(|now| due(&now) && now.latest() == *id) {
            return;
        }
        let archived = provider.archive(&mut *page.tab).await.map_err(Problem::from);
        let noted = self.store.update(id, |session| {
            let turn = session.turn_mut(id);
            turn.archive.iter_mut().for_each(|archive| archive.archived = archived.is_ok());
            if let Err(problem) = &archived {
                turn.warn(&format!("archive-failed: {problem}"));
            }
        });
        if let Ok(noted) = noted {
            *session = noted;
        }
    }
}
