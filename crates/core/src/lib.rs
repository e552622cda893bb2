//! Sessions and their store, the judge, and the engine that drives a turn.
//!
//! This crate knows no site and no WebDriver. A site is a [`provider::Provider`]
//! and a browser is a [`browser::Browser`]; the [`Engine`] joins the two.

mod archive;
mod attachment;
pub mod batch;
pub mod browser;
pub mod context;
pub mod decode;
mod destination;
mod engine;
mod generated;
pub mod html;
mod judge;
mod line;
pub mod outline;
pub mod page;
pub mod panel;
mod policy;
mod problem;
pub mod provider;
mod report;
mod request;
mod reset;
mod session;
mod store;
mod text;

pub use archive::{Archive, ArchiveMode};
pub use attachment::Attachment;
pub use destination::Destination;
pub use engine::{
    Details, Diagnosis, DryRun, Engine, Event, Events, Import, Listed, Listing, OutputFile, PageSnapshot, Pruned, Ref,
    Subject, Summary, Times, Transcript, Usage, Wait,
};
pub use generated::{Offered, SavedFile, keep_as_new};
pub use judge::{Glance, Proof, glance};
pub use line::{Pacing, PacingSettings, after};
pub use policy::{Action, Policy};
pub use problem::{Code, Problem};
pub use report::{ErrorReport, LeftOut, Model, Phase, Report, Sent, Status};
pub use request::{Defaults, MAX_PROMPT_CHARS, Request, UsualModel};
pub use session::Form;
pub use store::{private_dir, write_atomically};
pub use text::sha256;
