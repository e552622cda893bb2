//! Research reports and other documents, which the sites keep outside the reply.

mod cards;
mod frame;
mod panel;
mod text;

pub(crate) use cards::{read_cards, shown_document};
pub(crate) use frame::read_frame;
pub(crate) use panel::read_panel;
