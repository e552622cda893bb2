//! Where the binary runs: in the user's own set-up, or in a fresh home folder that points at the replica.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Stdio;

use anyhow::{Context, Result};
use lastword_replica::{Gate, Replica, Script, Site};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::process::Command;

pub const ITEMS: usize = 120;

/// An answer that lacks it was cut short.
pub const LAST_LINE: &str = "END OF LIST";

const LOOPBACK_ONLY: [&str; 2] =
    ["--host-resolver-rules=MAP *.localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"];

pub struct Runner {
    binary: PathBuf,
    imitation: Option<Imitation>,
}

struct Imitation {
    _replica: Replica,
    home: TempDir,
    /// A real answer takes its time. The replica's waits here instead, however slow the machine is.
    midway: Gate,
}

impl Runner {
    pub fn live(binary: PathBuf) -> Self {
        Self { binary, imitation: None }
    }

    pub async fn replica(binary: PathBuf) -> Result<Self> {
        let (replica, home, midway) = (Replica::start().await?, TempDir::new()?, Gate::new());
        let item = |number| format!("{number}. A scripted fact about tea.\n");
        let (opening, rest): (String, String) = ((1..=5).map(item).collect(), (6..=ITEMS).map(item).collect());
        replica.answer_by_default(Script::says(&opening).hold(&midway).say(&format!("{rest}\n{LAST_LINE}")));
        let rules = home.path().join("rules");
        std::fs::create_dir(&rules)?;
        for site in Site::ALL {
            let patch = json!({"urls": {"origins": [replica.origin(site)]}});
            std::fs::write(rules.join(format!("{}.json", site.name())), patch.to_string())?;
        }
        Ok(Self { binary, imitation: Some(Imitation { _replica: replica, home, midway }) })
    }

    pub fn is_live(&self) -> bool {
        self.imitation.is_none()
    }

    /// Says that nothing more needs to be seen of the running answer.
    pub fn let_finish(&self) {
        self.imitation.iter().for_each(|imitation| imitation.midway.release());
    }

    /// Runs the binary, and returns its exit code and stdout.
    pub async fn run(&self, args: &[&str]) -> Result<(Option<i32>, String)> {
        let mut command = Command::new(&self.binary);
        if let Some(imitation) = &self.imitation {
            // The user's settings could attach to the user's browser.
            let is_setting = |name: &OsString| {
                let setting = name.to_str().and_then(|name| name.strip_prefix("LASTWORD_"));
                setting.is_some_and(|setting| !["BROWSER", "CHROMEDRIVER"].contains(&setting))
            };
            std::env::vars_os().map(|(name, _)| name).filter(is_setting).for_each(|name| _ = command.env_remove(name));
            command.env("LASTWORD_HOME", imitation.home.path()).env("LASTWORD_HEADLESS", "1");
            command.env("LASTWORD_BROWSER_ARGS", json!(LOOPBACK_ONLY).to_string());
        }
        let ended = command.args(args).stdin(Stdio::null()).kill_on_drop(true).output().await;
        let ended = ended.with_context(|| format!("{} did not start", self.binary.display()))?;
        Ok((ended.status.code(), String::from_utf8_lossy(&ended.stdout).into_owned()))
    }

    /// The same with `--json`: the exit code, and every object that was printed.
    pub async fn json(&self, args: &[&str]) -> Result<Reply> {
        let (exit, stdout) = self.run(&[args, &["--json"]].concat()).await?;
        let objects: Result<Vec<Value>, _> = serde_json::Deserializer::from_str(&stdout).into_iter().collect();
        let objects = objects.ok().filter(|objects| !objects.is_empty());
        Ok(Reply { exit, objects: objects.with_context(|| format!("`lastword {}` printed no JSON", args[0]))? })
    }

    /// Stops the browser, unless it is the user's.
    pub async fn close(self) {
        if !self.is_live() {
            // Its profile is about to be deleted, whether or not this works.
            let _ = self.run(&["browser", "stop", "--force"]).await;
        }
    }
}

pub struct Reply {
    pub exit: Option<i32>,
    pub objects: Vec<Value>,
}

impl Reply {
    /// The result, which comes after any events.
    pub fn last(&self) -> &Value {
        self.objects.last().unwrap_or(&Value::Null)
    }
}
