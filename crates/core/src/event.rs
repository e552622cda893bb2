//! What a running command tells its caller.

use crate::report::{LeftOut, Model, Phase};
use crate::warning::Warning;

/// Something worth telling the user while a command runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// The turn that the command is about. It comes before any click.
    Turn {
        session_id: String,
        turn: usize,
        vendor: String,
    },
    /// `chars` is the length of the answer so far.
    Progress {
        phase: Phase,
        chars: usize,
    },
    /// What packed context leaves out. It comes before the prompt joins the queue.
    LeftOut(Vec<LeftOut>),
    /// Why the prompt has to wait before it is sent.
    Queued(String),
    /// A research has moved on to this step.
    Step(String),
    /// What the picker shows, just before the click.
    Model(Model),
    Warning(Warning),
}
