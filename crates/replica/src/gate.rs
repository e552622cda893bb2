//! Lets a test wait for a point in a script, and hold the script there.

use std::sync::Arc;

use tokio::sync::watch;

/// A point in a script that holds until it is released. Clones are the same gate.
#[derive(Clone, Debug, Default)]
pub struct Gate(Arc<watch::Sender<State>>);

#[derive(Debug, Default)]
struct State {
    arrivals: usize,
    released: bool,
}

impl Gate {
    pub fn new() -> Self {
        Self::default()
    }

    /// Waits until an answer has come this far.
    pub async fn reached(&self) {
        self.reached_by(1).await;
    }

    /// Waits until this many answers have come this far.
    pub async fn reached_by(&self, answers: usize) {
        self.until(|state| state.arrivals >= answers).await;
    }

    /// Lets every answer through, now and later.
    pub fn release(&self) {
        self.0.send_modify(|state| state.released = true);
    }

    pub(crate) async fn pass(&self) {
        self.0.send_modify(|state| state.arrivals += 1);
        self.until(|state| state.released).await;
    }

    async fn until(&self, holds: impl FnMut(&State) -> bool) {
        self.0.subscribe().wait_for(holds).await.expect("the gate owns its sender");
    }
}
