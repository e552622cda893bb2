//! `lastword mcp`, as the official TypeScript and Python clients see it.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::net::TcpStream;
use tokio::process::{Child, ChildStderr, ChildStdout, Command};

use crate::{Case, binary, soon};

fn script(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("mcp-client");
    assert!(folder.join("node_modules").exists(), "run `npm ci` in tests/mcp-client, or `cargo xtask test`");
    folder.join(name)
}

/// The folder of the Python SDK, which is installed beside the build once for each set of pins.
async fn python_packages() -> PathBuf {
    let pins = script("requirements.txt");
    let digest = Sha256::digest(std::fs::read(&pins).expect("the pins"));
    let build = std::env::current_exe().expect("the test's own path").with_file_name("");
    let folder = build.join(format!("python-mcp-{digest:.12x}"));
    if !folder.exists() {
        let staged = tempfile::tempdir_in(build).expect("a folder for the packages");
        let mut pip = Command::new("python3");
        pip.args(["-m", "pip", "install", "--quiet", "--no-deps", "--no-compile", "--requirement"]).arg(pins);
        let output = pip.arg("--target").arg(staged.path()).output().await.expect("install python3 and its pip");
        assert!(output.status.success(), "pip failed: {}", String::from_utf8_lossy(&output.stderr));
        // Another test may have been quicker.
        assert!(std::fs::rename(&staged, &folder).is_ok() || folder.exists(), "the packages were not kept");
    }
    folder
}

/// A command in the case's world.
fn command(case: &Case, program: impl AsRef<Path>) -> Command {
    let mut command = Command::new(program.as_ref());
    command.env_clear().current_dir(case.path("")).kill_on_drop(true);
    for name in ["PATH", "TMPDIR", "LASTWORD_BROWSER", "LASTWORD_CHROMEDRIVER"] {
        command.envs(std::env::var_os(name).map(|value| (name, value)));
    }
    command.env("HOME", case.home()).env("LASTWORD_HOME", case.home());
    case.choose_browser(&mut command);
    command
}

/// `lastword mcp --http` on a free loopback port. Dropping it kills it.
pub struct HttpServer {
    process: Child,
    _stderr: Lines<BufReader<ChildStderr>>,
    url: String,
    pub token: String,
}

impl HttpServer {
    pub async fn start(case: &Case) -> Self {
        let mut command = command(case, binary());
        let mut process =
            command.args(["mcp", "--http", "127.0.0.1:0"]).stderr(Stdio::piped()).spawn().expect("lastword starts");
        let mut stderr = BufReader::new(process.stderr.take().expect("piped")).lines();
        let line = soon("the server to listen", stderr.next_line()).await.expect("UTF-8").unwrap_or_default();
        let url = line.split(' ').find(|word| word.starts_with("http://")).unwrap_or_else(|| panic!("{line}"));
        let token = std::fs::read_to_string(case.home().join("mcp-token")).expect("a token was made");
        assert!(!line.contains(&token), "the token was printed");
        Self { url: url.to_owned(), process, _stderr: stderr, token }
    }

    pub async fn kill(mut self) {
        self.process.kill().await.expect("the server ends");
    }

    /// The HTTP status that a ping with these headers gets.
    pub async fn status_of_ping(&self, headers: &[(&str, &str)]) -> u16 {
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": "ping"}).to_string();
        let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let request = format!(
            "POST /mcp HTTP/1.1\r\n{headers}Content-Type: application/json\r\n\
             Accept: application/json, text/event-stream\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        );
        let address = self.url.trim_start_matches("http://").trim_end_matches("/mcp");
        let mut stream = TcpStream::connect(address).await.expect("the server listens");
        stream.write_all(request.as_bytes()).await.expect("the request goes");
        let mut opening = [0; "HTTP/1.1 200".len()];
        soon("a response", stream.read_exact(&mut opening)).await.expect("a status line");
        String::from_utf8_lossy(&opening[9..]).parse().expect("a status")
    }

    pub async fn conforms(&self, case: &Case, scenarios: &[&str]) {
        let mut command = command(case, "node");
        command.arg(script("conformance.js")).args([&self.url, &self.token]).args(scenarios);
        let output = soon("the conformance suite", command.output()).await.expect("node starts");
        let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(output.status.success(), "{printed}");
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Sdk {
    TypeScript,
    /// It speaks the protocol that has no handshake. Its client here only calls tools.
    Python,
}

fn typescript(case: &Case) -> Command {
    let mut command = command(case, "node");
    command.arg(script("client.js"));
    command
}

pub struct Client {
    process: Child,
    lines: Lines<BufReader<ChildStdout>>,
    heard: Vec<Value>,
    orders: u64,
}

impl Client {
    /// The client starts its own `lastword mcp`, with these flags.
    pub async fn stdio(case: &Case, flags: &[&str]) -> Self {
        Self::of(Sdk::TypeScript, case, flags).await
    }

    pub async fn of(sdk: Sdk, case: &Case, flags: &[&str]) -> Self {
        match sdk {
            Sdk::TypeScript => Self::start(typescript(case).arg("stdio").arg(binary()).arg("mcp").args(flags)),
            Sdk::Python => {
                let mut python = command(case, "python3");
                python.env("PYTHONPATH", python_packages().await).arg(script("client.py"));
                Self::start(python.arg(binary()).arg("mcp").args(flags))
            }
        }
    }

    /// A client that tells the server which folder it has open.
    pub async fn editor(case: &Case, open: &Path, flags: &[&str]) -> Self {
        Self::start(typescript(case).env("OPEN_FOLDER", open).arg("stdio").arg(binary()).arg("mcp").args(flags))
    }

    /// The client starts the server under agbrowse's name.
    pub async fn of_agbrowse(case: &Case) -> Self {
        Self::start(typescript(case).arg("stdio").arg(binary()).args(["web-ai", "mcp-server"]))
    }

    pub async fn http(case: &Case, server: &HttpServer) -> Self {
        Self::start(typescript(case).args(["http", &server.url, &server.token]))
    }

    fn start(command: &mut Command) -> Self {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("the client starts");
        let lines = BufReader::new(process.stdout.take().expect("piped")).lines();
        Self { process, lines, heard: Vec::new(), orders: 0 }
    }

    /// Closes the connection as the SDK does, which ends a server on stdio.
    pub async fn close(mut self) {
        assert!(soon("the client to end", self.process.wait()).await.expect("an exit status").success());
    }

    async fn order(&mut self, method: &str, params: Value, progress: bool) -> u64 {
        self.orders += 1;
        let line =
            format!("{}\n", json!({"id": self.orders, "method": method, "params": params, "progress": progress}));
        self.process.stdin.as_mut().expect("piped").write_all(line.as_bytes()).await.expect("the client is running");
        self.orders
    }

    async fn hear(&mut self, what: &str, is_it: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(at) = self.heard.iter().position(&is_it) {
                return self.heard.remove(at);
            }
            let line = soon(what, self.lines.next_line()).await.expect("UTF-8").expect("the client is running");
            self.heard.push(serde_json::from_str(&line).expect("JSON Lines"));
        }
    }

    async fn ending(&mut self, call: u64) -> Result<Value, String> {
        let mut ending = self.hear("a result", |line| line["id"] == call && line["progress"].is_null()).await;
        ending["error"].as_str().map(str::to_owned).map_or_else(|| Ok(ending["result"].take()), Err)
    }

    /// Calls one of the SDK client's methods. An error is one of the protocol.
    pub async fn request(&mut self, method: &str, params: Value) -> Result<Value, String> {
        let call = self.order(method, params, false).await;
        self.ending(call).await
    }

    /// Calls the tool `web_ai_<tool>`.
    pub async fn call(&mut self, tool: &str, arguments: Value) -> Reply {
        let call =
            self.order("callTool", json!({"name": format!("web_ai_{tool}"), "arguments": arguments}), false).await;
        self.reply(call).await
    }

    /// The same, asking for progress and not waiting for the result.
    pub async fn begin(&mut self, tool: &str, arguments: Value) -> u64 {
        self.order("callTool", json!({"name": format!("web_ai_{tool}"), "arguments": arguments}), true).await
    }

    /// Waits for a notification of progress whose message holds `text`.
    pub async fn progress(&mut self, call: u64, text: &str) {
        let says = |line: &Value| line["progress"]["message"].as_str().is_some_and(|message| message.contains(text));
        self.hear("progress", |line| line["id"] == call && says(line)).await;
    }

    pub fn has_ended(&self, call: u64) -> bool {
        self.heard.iter().any(|line| line["id"] == call && line["progress"].is_null())
    }

    pub async fn cancel(&mut self, call: u64) {
        self.request("cancel", call.into()).await.expect("the call is cancelled");
        assert!(self.ending(call).await.is_err(), "the call had ended");
    }

    /// Checks what holds of every result: its two forms say the same, and it is small enough for a client.
    pub async fn reply(&mut self, call: u64) -> Reply {
        let mut result = self.ending(call).await.unwrap_or_else(|error| panic!("{error}"));
        let text = result["content"][0]["text"].as_str().expect("a text form");
        assert!(text.len() < 35_000, "a result of {} bytes", text.len());
        assert_eq!(serde_json::from_str::<Value>(text).expect("JSON"), result["structuredContent"]);
        Reply { is_error: result["isError"] == true, value: result["structuredContent"].take() }
    }

    /// Submits, and returns the session's id.
    pub async fn submit(&mut self, arguments: Value) -> String {
        self.call("submit_prompt", arguments).await.has("/ok", true).text("sessionId")
    }

    /// Waits with the default timeout for as long as the turn is running.
    pub async fn outcome(&mut self, session: &str) -> Reply {
        let waiting = async {
            loop {
                let reply = self.call("wait_response", json!({"sessionId": session})).await;
                if reply.value["status"] != "polling" {
                    return reply;
                }
            }
        };
        soon("the turn to end", waiting).await
    }
}

pub struct Reply {
    pub is_error: bool,
    pub value: Value,
}

impl Reply {
    #[track_caller]
    pub fn has(&self, pointer: &str, expected: impl Into<Value>) -> &Self {
        assert_eq!(
            self.value.pointer(pointer).unwrap_or(&Value::Null),
            &expected.into(),
            "{pointer} of {}",
            self.value
        );
        self
    }

    #[track_caller]
    pub fn text(&self, field: &str) -> String {
        self.value[field].as_str().unwrap_or_else(|| panic!("no {field} in {}", self.value)).to_owned()
    }

    /// The call that `next` ends with, such as "call web_ai_read_answer with sessionId 01K, turn 1 and page 2".
    pub fn next_call(&self) -> Option<(String, Value)> {
        let (tool, fields) = self.value["next"].as_str()?.split_once("call web_ai_")?.1.split_once(" with ")?;
        let fields = fields.split(", ").flat_map(|fields| fields.split(" and ")).filter_map(|it| it.split_once(' '));
        let value = |text: &str| serde_json::from_str(text).unwrap_or(Value::from(text));
        Some((tool.to_owned(), fields.map(|(name, text)| (name, value(text))).collect()))
    }

    #[track_caller]
    pub fn answers(&self, expected: &str) -> &Self {
        assert_eq!(self.has("/status", "complete").text("answerText").trim_end(), expected);
        self
    }

    /// Checks the error's code, that its message holds `text`, and that there is a next step.
    #[track_caller]
    pub fn fails_with(&self, code: &str, text: &str) -> &Self {
        self.has("/ok", false).has("/error/errorCode", code);
        let says = self.value["error"]["message"].as_str().is_some_and(|message| message.contains(text));
        assert!(self.is_error && says && !self.text("next").is_empty(), "no {text:?} in {}", self.value);
        self
    }
}
