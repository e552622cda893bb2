//! What lastword knows about each site: its rules, how to read its pages and streams,
//! and how to turn its answers into Markdown.

mod capture;
mod catalogue;
mod checkup;
mod controls;
mod dom;
mod inspect;
mod markdown;
mod outline;
mod picker;
mod read;
mod research;
mod rulebook;
mod rules;
mod saved;
mod site;
mod stream;
mod urls;

pub use catalogue::{Catalogue, Listed};
pub use inspect::{Inspection, Signals, State};
pub use rulebook::InForce;
pub use saved::{read_recording, read_saved};
pub use stream::{End, Recording};
