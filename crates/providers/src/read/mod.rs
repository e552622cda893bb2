//! Reads a page by a site's rules. Live snapshots and saved pages take this same path.

mod answer;
mod artifacts;
mod composer;
pub(crate) mod element;
mod notices;
mod page;
mod probe;
pub(crate) mod research;
mod scope;
#[cfg(test)]
mod tests;
pub(crate) mod turns;
mod view;

pub(crate) use page::{Page, parse};
pub(crate) use probe::probe;
pub(crate) use scope::Scope;
