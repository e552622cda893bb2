//! The flags of the commands that send a prompt or wait for its answer.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use clap::builder::TypedValueParser;
use lastword_core::archive::ArchiveMode;
use lastword_engine::Wait;

use super::values::{folder, seconds, word};

#[derive(Args)]
pub struct Ask {
    #[command(flatten)]
    pub question: Question,
    #[command(flatten)]
    pub saving: Saving,
    /// Also write an HTML page with the answers side by side, their sources, times and proofs
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
}

#[derive(Args)]
pub struct Batch {
    /// CSV or TSV with a header, JSON Lines, or text with a prompt per line; - is stdin. The columns are prompt, and
    /// optionally id, vendor, model, effort, file and research
    pub file: PathBuf,
    /// Where the answers and the results go. Give the same folder again to resume
    #[arg(long, value_name = "DIR", required_unless_present = "dry_run")]
    #[arg(value_parser = clap::builder::PathBufValueParser::new().try_map(folder))]
    pub output_dir: Option<PathBuf>,
    /// Check every row and list them. No browser is needed, and nothing is written
    #[arg(long)]
    pub dry_run: bool,
    /// Send failed rows once more, where another look finds no answer
    #[arg(long)]
    pub retry_failed: bool,
    /// Also write an HTML page with the answers side by side, their sources, times and proofs
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// For rows that name none: a vendor, all, or a list such as chatgpt:pro,gemini
    #[arg(long, value_parser = word)]
    pub vendor: Option<String>,
    /// For that vendor's rows that name none
    #[arg(long, short)]
    pub model: Option<String>,
    /// For that vendor's rows that name no effort and no other model
    #[arg(long)]
    pub effort: Option<String>,
    /// How to read the file [default: by its extension, or else its text]
    #[arg(long, value_parser = ["csv", "tsv", "jsonl", "text"], ignore_case = true)]
    pub format: Option<String>,
    /// How long the whole run may take: seconds, or such as 8h. 0 looks once at what is running, and sends nothing
    #[arg(long, value_name = "TIME", value_parser = seconds, allow_negative_numbers = true)]
    pub timeout: Option<Duration>,
    /// Steer a row's tab back if it has moved elsewhere
    #[arg(long)]
    pub navigate: bool,
    /// Archive each chat once its answer is saved: auto, always or never [default: never]
    #[arg(long, value_name = "MODE")]
    pub archive: Option<ArchiveMode>,
    /// Send a row's prompt or file even if it seems to hold a secret
    #[arg(long)]
    pub allow_secrets: bool,
}

#[derive(Args, Default)]
pub struct Saving {
    /// Also write the answer to this file, once it is proven. If this command ends first, the one that gets the answer writes it
    #[arg(long, short, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

#[derive(Args, Default)]
pub struct Question {
    /// The prompt. Anything piped in is added after it
    #[arg(value_name = "PROMPT")]
    pub text: Option<String>,
    /// The prompt; stdin is not read
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, conflicts_with_all = ["text", "prompt_file"])]
    pub prompt: Option<String>,
    /// Read the prompt from a file; stdin is not read
    #[arg(long, value_name = "FILE", conflicts_with = "text")]
    pub prompt_file: Option<PathBuf>,
    /// chatgpt (the default), or another site of `lastword sites list`. all, or a list such as chatgpt:pro,gemini, asks side by side
    #[arg(long, value_parser = word)]
    pub vendor: Option<String>,
    /// An alias such as pro, or any label of the picker. It is verified, or nothing is sent. It holds for this prompt alone [default: as the session began, or as the site has it]
    #[arg(long, short)]
    pub model: Option<String>,
    /// An effort or thinking level, such as high
    #[arg(long, alias = "reasoning-effort")]
    pub effort: Option<String>,
    /// Switch web search on (ChatGPT)
    #[arg(long)]
    pub web_search: bool,
    /// Ask for a Deep Research report
    #[arg(long, value_name = "MODE", value_parser = ["deep"], ignore_case = true)]
    pub research: Option<String>,
    /// Upload a file; repeatable
    #[arg(long, short, value_name = "FILE")]
    pub file: Vec<PathBuf>,
    /// Pack source files; repeatable, and a leading ! excludes
    #[arg(long, value_name = "PATH|GLOB")]
    pub context: Vec<String>,
    /// The budget for --context [default: 196000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub max_tokens: Option<u64>,
    /// Send the prompt, or a file that you name outright, even if it seems to hold a secret
    #[arg(long)]
    pub allow_secrets: bool,
    /// Show what would be sent. No browser is needed, and nothing is written
    #[arg(long)]
    pub dry_run: bool,
    /// Ask in this project, custom GPT, Gem or existing chat
    #[arg(long, conflicts_with = "session")]
    pub url: Option<String>,
    /// Ask in a chat that the site does not save. It lives only in its tab
    #[arg(long, conflicts_with = "session")]
    pub temporary: bool,
    /// Ask a follow-up in this session
    #[arg(long, value_name = "ID")]
    pub session: Option<String>,
    /// A repeat with the same key joins the first one's turn instead of sending again
    #[arg(long, value_name = "KEY")]
    pub idempotency_key: Option<String>,
    #[command(flatten)]
    pub waiting: Waiting,
}

#[derive(Args, Clone, Default)]
pub struct Waiting {
    /// How long to wait: seconds, or such as 90m. 0 looks once [default: until the turn ends or its deadline]
    #[arg(long, value_name = "TIME", value_parser = seconds, allow_negative_numbers = true)]
    pub timeout: Option<Duration>,
    /// Steer the session's tab back if it has moved elsewhere
    #[arg(long)]
    pub navigate: bool,
    /// Take the text from the page's Copy button, if it agrees with the page. Your clipboard is not touched
    #[arg(long)]
    pub copy: bool,
    /// Archive the chat once the answer is saved: auto, always or never [default: never]
    #[arg(long, value_name = "MODE")]
    pub archive: Option<ArchiveMode>,
    /// Save generated images and files here [default: the turn's folder]
    #[arg(long, value_name = "DIR", value_parser = clap::builder::PathBufValueParser::new().try_map(folder))]
    pub output_dir: Option<PathBuf>,
}

impl From<&Waiting> for Wait {
    fn from(waiting: &Waiting) -> Self {
        let Waiting { timeout, navigate, copy, archive, output_dir } = waiting.clone();
        Self { timeout, navigate, copy, archive, output_dir, ..Self::default() }
    }
}

#[derive(Args)]
pub struct Target {
    /// A session id or a unique prefix of one [default: the only active session]
    id: Option<String>,
    /// The same as ID
    #[arg(long, value_name = "ID", conflicts_with = "id")]
    session: Option<String>,
    /// Consider only this vendor's sessions
    #[arg(long, value_parser = word)]
    pub vendor: Option<String>,
}

impl Target {
    pub fn session(&self) -> Option<&str> {
        self.id.as_deref().or(self.session.as_deref())
    }
}

#[derive(Args)]
pub struct Poll {
    #[command(flatten)]
    pub target: Target,
    #[command(flatten)]
    pub waiting: Waiting,
    #[command(flatten)]
    pub saving: Saving,
}

#[derive(Args)]
pub struct Stop {
    #[command(flatten)]
    pub target: Target,
    /// Steer the session's tab back if it has moved elsewhere
    #[arg(long)]
    pub navigate: bool,
}
