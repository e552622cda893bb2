//! What a wait takes over from the step before it.

use lastword_base::Lock;
use lastword_core::trace::CommandTrace;

use crate::page::Page;

#[derive(Default)]
pub(crate) struct Handover {
    /// The page, if the prompt is known to be in it.
    pub page: Option<Page>,
    /// Held until the prompt shows, since the site reads the picker when it sends.
    pub picker: Option<Lock>,
    /// The sender has moved the picker, or tried to.
    pub changed_picker: bool,
    /// What the sender did.
    pub trace: Option<CommandTrace>,
}
