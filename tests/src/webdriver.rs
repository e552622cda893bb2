//! Remote ends for `--webdriver`, on loopback.

use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use crate::{processes, until};

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").and_then(|listener| listener.local_addr()).expect("a free port").port()
}

/// A chromedriver, or a part of a Grid. Dropping it kills it with all that it has started, as if its machine were lost.
pub struct Server {
    pub port: u16,
    process: Child,
    /// Its working and temporary folder.
    folder: TempDir,
}

impl Server {
    /// `command` is given the server's folder and port.
    pub fn start(command: impl FnOnce(&Path, u16) -> Command) -> Self {
        let (folder, port) = (TempDir::new().expect("a temporary folder"), free_port());
        let mut command = command(folder.path(), port);
        command.current_dir(&folder).env("TMPDIR", folder.path()).env("HOME", folder.path()).process_group(0);
        let process = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        Self { port, process: process.expect("the server starts"), folder }
    }

    pub async fn chromedriver() -> Self {
        let server = Self::start(|_, port| {
            let mut command = Command::new(std::env::var_os("LASTWORD_CHROMEDRIVER").unwrap_or("chromedriver".into()));
            command.arg(format!("--port={port}"));
            command
        });
        until("chromedriver to listen", async || server.get("status").await).await;
        server
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// The `value` of the reply, if the server gives one.
    pub async fn get(&self, path: &str) -> Option<Value> {
        self.request("GET", path).await
    }

    pub async fn request(&self, method: &str, path: &str) -> Option<Value> {
        let mut http = BufReader::new(TcpStream::connect(("127.0.0.1", self.port)).await.ok()?);
        let request = format!("{method} /{path} HTTP/1.1\r\nHost: 127.0.0.1:{}\r\n\r\n", self.port);
        http.write_all(request.as_bytes()).await.ok()?;
        let mut head = String::new();
        while http.read_line(&mut head).await.ok()? > 2 {}
        let length = head.to_lowercase().split_once("content-length:")?.1.lines().next()?.trim().parse().ok()?;
        let mut body = vec![0; length];
        http.read_exact(&mut body).await.ok()?;
        serde_json::from_slice::<Value>(&body).ok()?.get_mut("value").map(Value::take)
    }

    /// The ids of a chromedriver's sessions.
    pub async fn sessions(&self) -> Vec<String> {
        let listed = until("the list of sessions", async || self.get("sessions").await?.as_array().cloned()).await;
        listed.iter().map(|session| session["id"].as_str().expect("an id").to_owned()).collect()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let mut kill = Command::new("sh");
        let _ = kill.args(["-c", r#"kill -s KILL -- "-$0""#, &self.process.id().to_string()]).status();
        processes::kill_browsers_under(self.folder());
        let _ = self.process.wait();
    }
}
