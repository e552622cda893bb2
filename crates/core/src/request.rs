//! A question as the caller put it, and the checks that need no browser.

use crate::provider::Provider;
use crate::{Code, Problem};

/// The longest prompt that is entered into a composer.
pub const MAX_PROMPT_CHARS: usize = 200_000;

#[derive(Clone, Debug, Default)]
pub struct Request {
    /// `None` means the session's vendor, or else the engine's first.
    pub vendor: Option<String>,
    pub prompt: String,
    /// Makes this a follow-up in the session with this id, or this unique prefix of one.
    pub session: Option<String>,
    /// A repeat under the same key joins the first request's turn.
    pub idempotency_key: Option<String>,
}

impl Request {
    /// The prompt as it will be sent: line ends as LF, and none at the end. The editors can hold no other form.
    pub(crate) fn checked_prompt(&self, provider: &dyn Provider) -> Result<String, Problem> {
        let prompt = self.prompt.replace("\r\n", "\n").replace('\r', "\n");
        let prompt = prompt.trim_end_matches('\n');
        if prompt.trim().is_empty() {
            return Err(Problem::input("the prompt is empty"));
        }
        if prompt.contains('\0') {
            return Err(Problem::input("the prompt holds a NUL byte, so it is not text"));
        }
        if self.idempotency_key.as_deref().is_some_and(|key| key.trim().is_empty()) {
            return Err(Problem::input("the idempotency key is empty"));
        }
        let too_long = |length: usize, limit: usize, who: &str| {
            let message = format!("the prompt has {length} characters, and {who} at most {limit}");
            if length > limit { Err(Problem::new(Code::TooLong, message)) } else { Ok(()) }
        };
        too_long(prompt.chars().count(), MAX_PROMPT_CHARS, "lastword enters")?;
        if let Some(limit) = provider.prompt_limit() {
            too_long(prompt.encode_utf16().count(), limit, &format!("the editor of {} keeps", provider.vendor()))?;
        }
        Ok(prompt.to_owned())
    }
}
