//! Tests that put the crates together without the replica.

mod captures;
mod docs;
