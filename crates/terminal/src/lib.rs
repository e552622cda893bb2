//! What lastword's own command line and agbrowse's share: printing, the values of flags, and Ctrl-C.

mod advice;
mod print;
mod signal;
pub mod values;

pub use advice::{advice, advised, name_profile_in_advice, suggested};
pub use print::{Output, cause_of, inert, json_line, line, note, ok_with, warn, with};
pub use signal::{INTERRUPTED, told_to_end, unless_interrupted};
