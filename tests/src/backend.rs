//! A scripted OpenAI-compatible API on loopback. It speaks HTTP itself, so that a script can reset a connection.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;

/// The first is the apps' default.
pub const MODELS: [&str; 2] = ["small", "large"];

#[derive(Clone)]
pub enum Step {
    Think(&'static str),
    Say(String),
    Silence(Duration),
    /// Until the semaphore is closed.
    Hold(Arc<Semaphore>),
    /// Dots, for as long as anyone listens.
    Trickle,
    /// With this `finish_reason`. A script without it ends its response as if all were well.
    Finish(&'static str),
    /// An error object in the stream.
    Fail,
    Reset,
    /// As the first step, an error status in place of a stream.
    Refuse(u16),
}

/// One request for an answer.
#[derive(Clone, Debug)]
pub struct Asked {
    pub model: String,
    /// The chat's prompts and answers, of which the last is the new prompt.
    pub messages: Vec<String>,
}

#[derive(Default)]
struct State {
    scripts: HashMap<String, Vec<Step>>,
    asked: Vec<Asked>,
    /// The port that gets every other request.
    pages: Option<u16>,
}

#[derive(Clone)]
pub struct Backend {
    pub port: u16,
    state: Arc<Mutex<State>>,
}

impl Backend {
    /// With `pages`, it stands in front of the app on that port and takes over its model.
    pub async fn start(pages: Option<u16>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.expect("a free port");
        let state = Arc::new(Mutex::new(State { pages, ..State::default() }));
        let backend = Self { port: listener.local_addr().expect("its address").port(), state };
        let serving = backend.clone();
        tokio::spawn(async move {
            while let Ok((connection, _)) = listener.accept().await {
                tokio::spawn(serving.clone().serve(connection));
            }
        });
        backend
    }

    fn state(&self) -> std::sync::MutexGuard<'_, State> {
        self.state.lock().expect("no holder has panicked")
    }

    pub fn script(&self, prompt: &str, steps: impl Into<Vec<Step>>) {
        self.state().scripts.insert(prompt.to_owned(), steps.into());
    }

    /// The requests since the last call.
    pub fn take_asked(&self) -> Vec<Asked> {
        std::mem::take(&mut self.state().asked)
    }

    async fn serve(self, connection: TcpStream) -> io::Result<()> {
        let (mut connection, mut head) = (BufReader::new(connection), String::new());
        while !head.ends_with("\r\n\r\n") && connection.read_line(&mut head).await? > 0 {}
        let length =
            head.lines().find_map(|line| line.to_lowercase().strip_prefix("content-length:")?.trim().parse().ok());
        let mut body = vec![0; length.unwrap_or(0)];
        connection.read_exact(&mut body).await?;
        let (mut connection, pages) = (connection.into_inner(), self.state().pages);
        match (head.split(' ').nth(1).unwrap_or_default(), pages) {
            ("/v1/chat/completions", _) => self.answer(connection, &serde_json::from_slice(&body)?).await,
            (path, None) if path.starts_with("/plain/") => {
                send(&mut connection, 200, "text/html", include_str!("../apps/plain.html")).await
            }
            // An EventSource can send no body.
            (path, None) if path.starts_with("/events/") => {
                let request = json!({"messages": [{"content": path["/events/".len()..].replace("%20", " ")}]});
                self.answer(connection, &request).await
            }
            (_, Some(port)) => {
                let mut app = TcpStream::connect(("127.0.0.1", port)).await?;
                app.write_all(&[head.replace("keep-alive", "close").as_bytes(), &body].concat()).await?;
                tokio::io::copy(&mut app, &mut connection).await.map(drop)
            }
            ("/v1/models", None) => {
                let models = MODELS.map(|id| json!({"id": id, "object": "model"}));
                reply(&mut connection, 200, json!({"object": "list", "data": models})).await
            }
            _ => reply(&mut connection, 404, json!({})).await,
        }
    }

    async fn answer(&self, mut connection: TcpStream, request: &Value) -> io::Result<()> {
        let text = |message: &Value| match &message["content"] {
            Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
            plain => plain.as_str().unwrap_or_default().to_owned(),
        };
        let said = request["messages"].as_array().into_iter().flatten().filter(|message| message["role"] != "system");
        let messages: Vec<String> = said.map(text).collect();
        let unknown = || vec![Step::Say("No script has this prompt.".into()), Step::Finish("stop")];
        let steps = messages.last().and_then(|last| self.state().scripts.get(last).cloned()).unwrap_or_else(unknown);
        self.state().asked.push(Asked { model: request["model"].as_str().unwrap_or_default().to_owned(), messages });
        let failure = json!({"error": {"message": "the model fell over", "code": 500}});
        if let Some(Step::Refuse(status)) = steps.first() {
            return reply(&mut connection, *status, failure).await;
        }
        let head =
            "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\nConnection: close";
        connection.write_all(format!("{head}\r\n\r\n").as_bytes()).await?;
        event(&mut connection, chunk(json!({"role": "assistant", "content": ""}), None)).await?;
        for step in steps {
            match step {
                Step::Think(thought) => {
                    event(&mut connection, chunk(json!({"reasoning_content": thought}), None)).await?
                }
                Step::Say(text) => {
                    let characters: Vec<char> = text.chars().collect();
                    for piece in characters.chunks(7 + characters.len() / 60) {
                        event(&mut connection, chunk(json!({"content": String::from_iter(piece)}), None)).await?;
                    }
                }
                Step::Trickle => loop {
                    event(&mut connection, chunk(json!({"content": "."}), None)).await?;
                    tokio::time::sleep(Duration::from_millis(300)).await;
                },
                Step::Silence(time) => tokio::time::sleep(time).await,
                Step::Hold(gate) => drop(gate.acquire().await),
                Step::Finish(reason) => {
                    event(&mut connection, chunk(json!({}), Some(reason))).await?;
                    event(&mut connection, "[DONE]").await?;
                }
                Step::Fail => event(&mut connection, &failure).await?,
                Step::Reset | Step::Refuse(_) => return connection.set_zero_linger(),
            }
        }
        connection.write_all(b"0\r\n\r\n").await
    }
}

fn chunk(delta: Value, finish: Option<&str>) -> Value {
    let choice = json!({"index": 0, "delta": delta, "finish_reason": finish});
    json!({"id": "answer", "object": "chat.completion.chunk", "created": 1, "model": MODELS[0], "choices": [choice]})
}

/// Events come at the pace of a quick model.
async fn event(connection: &mut TcpStream, data: impl std::fmt::Display) -> io::Result<()> {
    let event = format!("data: {data}\n\n");
    connection.write_all(format!("{:x}\r\n{event}\r\n", event.len()).as_bytes()).await?;
    tokio::time::sleep(Duration::from_millis(20)).await;
    Ok(())
}

async fn reply(connection: &mut TcpStream, status: u16, body: Value) -> io::Result<()> {
    send(connection, status, "application/json", &body.to_string()).await
}

async fn send(connection: &mut TcpStream, status: u16, kind: &str, body: &str) -> io::Result<()> {
    let head = format!("HTTP/1.1 {status} Scripted\r\nContent-Type: {kind}\r\nConnection: close");
    connection.write_all(format!("{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len()).as_bytes()).await
}
