//! Many prompts from one file, asked once each however often the batch is killed and run again.
//!
//! [`Batch::check`] reads and checks a file with no browser. A [`Run`] works through it in an output folder.

mod backend;
mod check;
mod folder;
pub mod panel;
mod read;
mod refusal;
mod results;
mod resume;
mod row;
mod run;
#[cfg(test)]
mod tests;
mod vendor_schedule;

pub use check::{Batch, Common};
pub use read::{Format, MOST_BYTES};
pub use refusal::{Mistake, Refusal};
pub use results::RowResult;
pub use row::Row;
pub use run::{BatchEvent, Options, Run, Summary, Tally};
