//! The changes that a send or a wait makes to a session.
//!
//! Each is applied to the record as it is on disk at that moment, which another process may have changed.

use jiff::Timestamp;
use lastword_base::{Code, Problem};

use super::chat_list::ChatList;
use super::delivery::{Binding, Intent};
use super::record::{Conversation, Session};
use crate::attachment::Attachment;
use crate::ids::TurnId;
use crate::judge::recovery::Recovery;
use crate::model::Selection;
use crate::report::{Model, Phase};
use crate::warning::Warning;

#[derive(Clone, Debug)]
pub enum Change {
    /// Send is about to be clicked.
    Intent {
        intent: Intent,
        model: Model,
        selection: Option<Selection>,
        listed: ChatList,
    },
    /// The click under this token provably missed, and the sender goes on.
    Missed {
        token: String,
    },
    /// The same, and the turn ends.
    NeverWent {
        token: String,
        why: &'static str,
    },
    /// The page shows our prompt.
    Confirm {
        binding: Binding,
        attachments: Vec<Attachment>,
        conversation: Option<Conversation>,
    },
    /// The stream has named the chat.
    Announce(Conversation),
    /// The chat has been opened again, because the tab `lost` is gone.
    Reopened {
        lost: Option<String>,
        tab: String,
    },
    Recovery(Recovery),
    StopPressed(bool),
    /// Start is about to be pressed on a research plan, unless someone else has done so since `before`.
    PlanStarted {
        before: Option<Timestamp>,
        at: Option<Timestamp>,
    },
    Warn(Warning),
    /// A wait for the click under `token` has ended with no answer.
    Unanswered {
        token: Option<String>,
        phase: Phase,
        recovery: Recovery,
        problem: Option<Problem>,
        warning: Option<Warning>,
    },
}

impl Change {
    /// An error means that the turn was stopped before its click, and that nothing may be sent.
    pub fn apply(self, session: &mut Session, id: &TurnId, now: Timestamp) -> Result<(), Problem> {
        let turn = session.turn_mut(id);
        let clicked = turn.intent().map(|intent| intent.token.clone());
        match self {
            Self::Intent { intent, model, selection, listed } => {
                // Whoever stopped it has told its caller that nothing was sent.
                if let Some(problem) = turn.problem().filter(|_| turn.is_finished()) {
                    return Err(problem.clone());
                }
                let begins_chat = intent.earlier.is_empty();
                turn.set_intent(intent);
                (turn.model, turn.selection) = (model, selection);
                if begins_chat && !session.temporary {
                    session.listed = listed;
                }
            }
            Self::NeverWent { token, why } if clicked.as_ref() == Some(&token) => {
                turn.fail_unsent(Problem::new(Code::NotSent, why), now)
            }
            Self::Missed { token } if clicked.as_ref() == Some(&token) => turn.retract_intent(),
            Self::Confirm { binding, attachments, conversation } => {
                if !turn.is_finished() {
                    turn.confirm(binding);
                    turn.attachments = attachments;
                    turn.phase = if turn.phase == Phase::Queued { Phase::Thinking } else { turn.phase };
                }
                session.conversation = session.conversation.take().or(conversation);
                if session.conversation.is_some() {
                    session.listed = ChatList::default();
                }
            }
            Self::Announce(chat) => session.announced = Some(chat),
            Self::Reopened { lost, tab } => {
                if !turn.is_finished() && session.tab == lost {
                    session.tab = Some(tab);
                }
            }
            Self::Recovery(recovery) => turn.recovery = recovery,
            Self::StopPressed(pressed) => turn.stop_pressed = pressed,
            Self::PlanStarted { before, at } if turn.plan_started == before => turn.plan_started = at,
            Self::Warn(warning) => turn.warn(warning),
            Self::Unanswered { token, phase, recovery, problem, warning }
                if clicked == token && !turn.is_finished() =>
            {
                (turn.phase, turn.recovery) = (phase, recovery);
                warning.into_iter().for_each(|warning| turn.warn(warning));
                problem.into_iter().for_each(|problem| turn.fail(problem, now));
            }
            Self::Missed { .. } | Self::NeverWent { .. } | Self::PlanStarted { .. } | Self::Unanswered { .. } => {}
        }
        Ok(())
    }
}
