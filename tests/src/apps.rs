//! Starts the chat apps that `cargo xtask real-apps` has installed, on loopback and with no network of their own.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::TempDir;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::process::{Child, Command};

use crate::backend::{Backend, MODELS};

/// Open WebUI compiles its Python and makes its database on a first start.
const START_LIMIT: Duration = Duration::from_secs(400);

const OPEN_WEBUI_OFF: [&str; 9] = [
    "WEBUI_AUTH",
    "ENABLE_OLLAMA_API",
    "ENABLE_VERSION_UPDATE_CHECK",
    "ENABLE_EVALUATION_ARENA_MODELS",
    "ENABLE_TITLE_GENERATION",
    "ENABLE_TAGS_GENERATION",
    "ENABLE_FOLLOW_UP_GENERATION",
    "ENABLE_AUTOCOMPLETE_GENERATION",
    "ANONYMIZED_TELEMETRY",
];

/// It ends when it is dropped.
pub struct App {
    /// The built-in site that knows its page.
    pub site: &'static str,
    pub url: String,
    pub backend: Backend,
    _process: Child,
    _folder: TempDir,
}

fn installed(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("LASTWORD_APPS").expect("`cargo xtask real-apps` runs these tests")).join(path)
}

fn free_port() -> u16 {
    std::net::TcpListener::bind("127.0.0.1:0").and_then(|listener| listener.local_addr()).expect("a free port").port()
}

impl App {
    /// llama.cpp's page, with answers from its own small model or else from the scripts.
    pub async fn llama_cpp(scripted: bool) -> Self {
        let port = free_port();
        let mut server = Command::new(installed("programs/bin/llama-server"));
        server.arg("--model").arg(installed("small.gguf")).args(["--port", &port.to_string()]);
        server.args(["--offline", "--threads", "1", "--ctx-size", "2048", "--temp", "0", "--n-predict", "48"]);
        let app = Self::start("llama-cpp", server, port, "/health", Backend::start(Some(port)).await).await;
        Self { url: format!("http://127.0.0.1:{}", if scripted { app.backend.port } else { port }), ..app }
    }

    pub async fn gradio() -> Self {
        let (port, backend) = (free_port(), Backend::start(None).await);
        let mut python = Command::new(installed("gradio/bin/python"));
        python.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("apps/gradio_chat.py")).arg(port.to_string());
        python.arg(api(&backend)).env("GRADIO_ANALYTICS_ENABLED", "False");
        Self::start("gradio", python, port, "/", backend).await
    }

    pub async fn open_webui() -> Self {
        let (port, backend) = (free_port(), Backend::start(None).await);
        let mut server = Command::new(installed("open-webui/bin/open-webui"));
        server.args(["serve", "--host", "127.0.0.1", "--port", &port.to_string()]);
        server.envs(OPEN_WEBUI_OFF.map(|name| (name, "false")));
        server.envs([("OFFLINE_MODE", "true"), ("DATA_DIR", "."), ("DEFAULT_MODELS", MODELS[0])]);
        // With a local engine it would want PyTorch.
        server.env("RAG_EMBEDDING_ENGINE", "openai").env("OPENAI_API_KEY", "unused");
        server.envs(["OPENAI_API_BASE_URL", "RAG_OPENAI_API_BASE_URL"].map(|name| (name, api(&backend))));
        Self::start("open-webui", server, port, "/health", backend).await
    }

    async fn start(site: &'static str, mut command: Command, port: u16, probe: &str, backend: Backend) -> Self {
        let folder = TempDir::new().expect("a folder for the app");
        let log = folder.path().join("log");
        let file = File::create(&log).expect("a log file");
        command.current_dir(&folder).env("HOME", folder.path()).env("NO_PROXY", "127.0.0.1").kill_on_drop(true);
        let mut process = command.stdout(file.try_clone().expect("the log")).stderr(file).spawn().expect("it starts");
        let began = tokio::time::Instant::now();
        while !answers(port, probe).await.unwrap_or(false) {
            let gave_up = began.elapsed() > START_LIMIT || process.try_wait().is_ok_and(|status| status.is_some());
            assert!(!gave_up, "{site} did not start:\n{}", std::fs::read_to_string(&log).unwrap_or_default());
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
        Self { site, url: format!("http://127.0.0.1:{port}"), backend, _process: process, _folder: folder }
    }
}

fn api(backend: &Backend) -> String {
    format!("http://127.0.0.1:{}/v1", backend.port)
}

async fn answers(port: u16, path: &str) -> std::io::Result<bool> {
    let (mut connection, mut status) = (TcpStream::connect(("127.0.0.1", port)).await?, [0; 12]);
    connection.write_all(format!("GET {path} HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\n\r\n").as_bytes()).await?;
    connection.read_exact(&mut status).await.map(|_| status.ends_with(b"200"))
}
