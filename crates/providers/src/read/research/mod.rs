//! Research reports and other documents, which the sites keep outside the reply.

mod frame;
mod panel;
mod text;

pub(crate) use frame::read_frame;
pub(crate) use panel::read_panel;
