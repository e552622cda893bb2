//! Carries connections to the HTTP server through a relay, so that an outage can break them all at once.

use std::io;

use axum::Router;
use axum::serve::Listener;
use tokio::io::{DuplexStream, copy_bidirectional, duplex};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;

const RELAY_BUFFER: usize = 64 * 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Link {
    Up,
    Down,
    /// The replica is gone.
    Closed,
}

impl Link {
    pub async fn closed(link: &mut watch::Receiver<Self>) {
        // An error means that the sender is gone, and the replica with it.
        let _ = link.wait_for(|link| *link == Self::Closed).await;
    }
}

pub(crate) fn serve(listener: TcpListener, router: Router, mut link: watch::Receiver<Link>) {
    let server = axum::serve(Relay { listener, link: link.clone() }, router);
    tokio::spawn(async move {
        tokio::select! {
            _ = server.into_future() => {}
            () = Link::closed(&mut link) => {}
        }
    });
}

struct Relay {
    listener: TcpListener,
    link: watch::Receiver<Link>,
}

impl Listener for Relay {
    type Io = DuplexStream;
    type Addr = ();

    async fn accept(&mut self) -> (DuplexStream, ()) {
        loop {
            let (browser, _) = Listener::accept(&mut self.listener).await;
            if *self.link.borrow_and_update() == Link::Up {
                let (near, far) = duplex(RELAY_BUFFER);
                tokio::spawn(relay(browser, near, self.link.clone()));
                return (far, ());
            }
        }
    }

    fn local_addr(&self) -> io::Result<()> {
        Ok(())
    }
}

/// Ends at the link's first change, so that even the briefest outage breaks the connection.
async fn relay(mut browser: TcpStream, mut server: DuplexStream, mut link: watch::Receiver<Link>) -> io::Result<()> {
    browser.set_nodelay(true)?;
    tokio::select! {
        copied = copy_bidirectional(&mut browser, &mut server) => copied.map(drop),
        _ = link.changed() => Ok(()),
    }
}
