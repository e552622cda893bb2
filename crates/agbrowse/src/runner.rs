//! What every command works with.

use crate::failure::Failure;

/// A result exits with 0 whatever its `ok` says, since scripts branch on `status`.
pub type Outcome = Result<u8, Failure>;

pub struct Runner {
    pub engine: lastword_engine::Engine,
    /// A private folder, in which a context package is written for its upload.
    pub folder: std::path::PathBuf,
    pub output: lastword_terminal::Output,
}
