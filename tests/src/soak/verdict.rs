//! Compares what lastword said in a run with what the server really did.

use lastword_replica::Outcome;

/// One result that a command printed.
#[derive(Clone, Debug, Default)]
pub struct Claim {
    /// Empty if the command ended by itself and printed no result.
    pub status: String,
    pub sent: String,
    pub answer: Option<String>,
    pub code: Option<String>,
    /// The error names the chat that has the answer, for a person to adopt.
    pub names_the_chat: bool,
    /// How often the server had got the prompt when the command ended.
    pub sends_so_far: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Evidence {
    /// What the server did with the prompt, each time that it got it.
    pub sends: Vec<Outcome>,
    pub claims: Vec<Claim>,
    pub hung: bool,
    /// A fault took the page or its network away.
    pub page_taken: bool,
    /// The controls other than Send that were pressed.
    pub pressed: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// The prompt went once, and the caller has the server's whole answer.
    Answered,
    /// The site ended without a whole answer, and lastword claimed none.
    SiteFailed,
    /// The page was taken away between the click and the server, and lastword could not show that nothing went.
    NeverArrived,
    /// The page was taken away before the chat or the prompt had an id, and the error names the right chat.
    Named,
    FalseComplete,
    SecondSend,
    /// `sent: "no"` for a prompt that the server had.
    FalseUnsent,
    Lost,
    Hang,
    /// A command printed no result or pressed a control, or the harness could not play the run.
    Broken,
}

impl Verdict {
    pub fn is_failure(self) -> bool {
        self >= Self::FalseComplete
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Answered => "answered",
            Self::SiteFailed => "site failed",
            Self::NeverArrived => "never arrived",
            Self::Named => "only named",
            Self::FalseComplete => "false complete",
            Self::SecondSend => "second send",
            Self::FalseUnsent => "false `sent: no`",
            Self::Lost => "lost",
            Self::Hang => "hang",
            Self::Broken => "broken",
        }
    }
}

impl Evidence {
    pub fn verdict(&self) -> Verdict {
        let truth = match self.sends.first() {
            Some(Outcome::Answered(text)) => Some(text.as_str()),
            _ => None,
        };
        let any = |holds: &dyn Fn(&Claim) -> bool| self.claims.iter().any(holds);
        let claims_an_answer = |claim: &Claim| claim.status == "complete" || claim.answer.is_some();
        let is_true = |claim: &Claim| truth.is_some() && claim.answer.as_deref().map(str::trim_end) == truth;
        let last = self.claims.last().cloned().unwrap_or_default();
        match () {
            () if self.sends.len() > 1 => Verdict::SecondSend,
            () if any(&|claim| claims_an_answer(claim) && !is_true(claim)) => Verdict::FalseComplete,
            () if any(&|claim| claim.sent == "no" && claim.sends_so_far > 0) => Verdict::FalseUnsent,
            () if self.hung => Verdict::Hang,
            () if any(&|claim| claim.status.is_empty()) || !self.pressed.is_empty() => Verdict::Broken,
            () if last.status == "complete" => Verdict::Answered,
            () if truth.is_none() && !self.sends.is_empty() => Verdict::SiteFailed,
            () if self.sends.is_empty() && self.page_taken && last.sent != "no" => Verdict::NeverArrived,
            () if self.page_taken && last.names_the_chat => Verdict::Named,
            () => Verdict::Lost,
        }
    }
}
