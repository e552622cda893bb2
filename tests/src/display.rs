//! A virtual screen, for the tests of the visible browser.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use crate::processes;

pub(crate) struct Display {
    server: Child,
    /// The value for `DISPLAY`.
    pub name: String,
}

impl Display {
    pub fn start() -> Self {
        let mut server = Command::new("Xvfb")
            .args(["-displayfd", "1", "-screen", "0", "1440x1000x24", "-nolisten", "tcp", "-noreset"])
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .expect("Xvfb starts (Debian: apt install xvfb)");
        let mut number = String::new();
        BufReader::new(server.stdout.take().expect("piped")).read_line(&mut number).expect("Xvfb names its display");
        Self { server, name: format!(":{}", number.trim()) }
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        // Unlike KILL, this lets the server remove its socket.
        processes::signal("TERM", &[self.server.id()]);
        let _ = self.server.wait();
    }
}
