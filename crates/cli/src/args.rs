//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::TypedValueParser;
use clap::{Args, Parser, Subcommand};
use lastword_core::{ArchiveMode, Wait};

use crate::examples;

const EXAMPLES: &str = "\
Examples:
  lastword demo                          Try it offline, with no account
  lastword login chatgpt                 Sign in once, by hand
  lastword ask \"Why is the sky blue?\"
  git diff | lastword ask --vendor gemini \"Review this\"
  id=$(lastword send \"A slow question\") && lastword poll \"$id\"

Exit codes: 0 complete or sent, 1 error or stopped, 2 bad input, 3 still running, 4 blocked, 5 unproven";

/// Ask ChatGPT, Gemini or Grok in your own browser, and get the answer only once the page proves it finished.
#[derive(Parser)]
#[command(name = "lastword", version, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub global: Global,
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Options for all commands")]
pub struct Global {
    /// Print the result as JSON on stdout, for failures too
    #[arg(long, global = true)]
    pub json: bool,
    /// Use this account, which has its own browser, sign-in, sessions and limits
    #[arg(long, global = true, env = "LASTWORD_PROFILE", value_name = "NAME")]
    pub profile: Option<String>,
    /// Run the browser on this chromedriver or Selenium Grid
    #[arg(long, global = true, env = "LASTWORD_WEBDRIVER", hide_env_values = true, value_name = "URL")]
    pub webdriver: Option<String>,
    /// Use the running browser with this debugging port
    #[arg(long, global = true, env = "LASTWORD_ATTACH", value_name = "HOST:PORT")]
    pub attach: Option<String>,
    /// Start the browser with no window
    #[arg(long, global = true, env = "LASTWORD_HEADLESS", value_parser = clap::builder::FalseyValueParser::new())]
    pub headless: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Send a prompt and wait for the proven answer
    #[command(visible_alias = "query", after_help = examples::ASK)]
    Ask(Ask),
    /// Send a prompt and print the session id
    #[command(after_help = examples::SEND)]
    Send(Question),
    /// Wait for a session's answer; never sends
    #[command(after_help = examples::POLL)]
    Poll(Poll),
    /// The same as poll, printing events on the way
    #[command(after_help = examples::WATCH)]
    Watch(Poll),
    /// Press Stop, and confirm it
    #[command(after_help = examples::STOP)]
    Stop(Stop),
    /// Ask every row of a file, and resume where an earlier run ended
    #[command(after_help = examples::BATCH)]
    Batch(Batch),
    /// Open the browser for you to sign in, then check the result
    #[command(after_help = examples::LOGIN)]
    Login(Vendor),
    /// List what a site's model picker offers
    #[command(after_help = examples::MODELS)]
    Models(Vendor),
    /// List, show, adopt or prune sessions
    #[command(subcommand, after_help = examples::SESSIONS)]
    Sessions(Sessions),
    /// Show how many chats each vendor has running or in line, and any pause after a limit
    #[command(after_help = examples::LIMITS)]
    Limits(crate::commands::Limits),
    /// Look at or stop the browser
    #[command(subcommand, after_help = examples::BROWSER)]
    Browser(Browser),
    /// Judge a saved page and print its last answer, with no browser
    #[command(after_help = examples::INSPECT)]
    Inspect(Inspect),
    /// Save a live page for `inspect` or a bug report, without account details or chat history
    #[command(after_help = examples::CAPTURE)]
    Capture(Capture),
    /// Ask an offline imitation of the sites, with no account
    #[command(after_help = examples::DEMO)]
    Demo(Demo),
    /// Check the browser, the driver, the store, the sign-in and the site's rules; sends nothing
    #[command(after_help = examples::DOCTOR)]
    Doctor(Doctor),
    /// Print a site's rules, or check your patch of them
    #[command(subcommand, after_help = examples::RULES)]
    Rules(crate::commands::Rules),
    /// Serve the Model Context Protocol, on stdio unless --http is given
    #[command(after_help = examples::MCP)]
    Mcp(Mcp),
    /// Print the script that completes lastword's commands in a shell
    #[command(after_help = examples::COMPLETIONS)]
    Completions(crate::commands::Completions),
    /// agbrowse's command line, for scripts that were written for it
    #[command(subcommand)]
    WebAi(Box<crate::web_ai::Command>),
}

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
    /// Send a row's file even if it looks like a secret
    #[arg(long)]
    pub allow_secrets: bool,
}

#[derive(Args, Default)]
pub struct Saving {
    /// Also write the answer to this file, once it is proven and not before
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
    /// chatgpt (the default), gemini or grok. all, or a list such as chatgpt:pro,gemini, asks side by side
    #[arg(long, value_parser = word)]
    pub vendor: Option<String>,
    /// An alias such as pro, or any label of the picker. It is verified, or nothing is sent [default: as the site has it]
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
    /// Send a file that you name outright even if it looks like a secret
    #[arg(long)]
    pub allow_secrets: bool,
    /// Show what would be sent. No browser is needed, and nothing is written
    #[arg(long)]
    pub dry_run: bool,
    /// Ask in this project, custom GPT, Gem or existing chat
    #[arg(long, conflicts_with = "session")]
    pub url: Option<String>,
    /// Ask in a chat that the site does not save. It cannot be recovered if its tab is lost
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

#[derive(Args)]
pub struct Vendor {
    /// chatgpt (the default), gemini or grok
    #[arg(value_name = "VENDOR", value_parser = word)]
    site: Option<String>,
    /// The same as VENDOR
    #[arg(long, value_parser = word, conflicts_with = "site")]
    vendor: Option<String>,
}

impl Vendor {
    pub fn named(&self) -> Option<&str> {
        self.site.as_deref().or(self.vendor.as_deref())
    }
}

#[derive(Subcommand)]
pub enum Sessions {
    /// List the sessions, oldest first
    List {
        /// Only this vendor's
        #[arg(long, value_parser = word)]
        vendor: Option<String>,
        /// Only the newest N
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
    },
    /// Print a conversation as Markdown
    Show {
        /// A session id or a unique prefix of one
        id: String,
    },
    /// Take on a chat that was begun by hand. Prints its last answer, or the session id if that is still running
    Adopt {
        url: String,
        #[command(flatten)]
        waiting: Waiting,
    },
    /// Take over agbrowse's sessions, leaving its store as it is. A poll then proves their answers
    Import(Import),
    /// Remove old sessions, sparing answers that nobody has collected
    Prune {
        /// How long a session must have been untouched: days, or such as 12h
        #[arg(long, value_name = "AGE", default_value = "30d", value_parser = days)]
        older_than: Duration,
        /// Remove uncollected and running ones too
        #[arg(long)]
        force: bool,
    },
}

#[derive(Args)]
pub struct Import {
    /// agbrowse's home folder, or its web-ai-sessions.json [default: BROWSER_AGENT_HOME, or else ~/.browser-agent]
    pub path: Option<PathBuf>,
}

#[derive(Subcommand)]
pub enum Browser {
    /// Say whether the browser is running, and where
    Status,
    /// Close the browser that lastword started; with --webdriver, its sessions there
    Stop {
        /// Even while turns are running. A later poll reopens their chats
        #[arg(long)]
        force: bool,
    },
}

#[derive(Args)]
pub struct Inspect {
    /// A page or a fragment, as HTML or MHTML; - is stdin
    pub file: PathBuf,
    /// The site [default: recognised from the page]
    #[arg(long, value_parser = word)]
    pub vendor: Option<String>,
    /// Which answer, counted from 1 [default: the last]
    #[arg(long, value_name = "N")]
    pub turn: Option<usize>,
}

#[derive(Args)]
pub struct Capture {
    #[command(flatten)]
    pub target: Target,
    /// Open this page of a site instead. With no session and no URL, a new chat is captured
    #[arg(long, conflicts_with_all = ["id", "session"])]
    pub url: Option<String>,
    /// Mask the chat's words too
    #[arg(long)]
    pub redact: bool,
    /// Write the page to this file instead of stdout
    #[arg(long, short, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

#[derive(Args)]
pub struct Demo {
    /// Any prompt; the answer is scripted
    #[arg(conflicts_with = "serve")]
    pub prompt: Option<String>,
    /// Which site to imitate: chatgpt (the default), gemini or grok
    #[arg(long, value_parser = word, conflicts_with = "serve")]
    pub vendor: Option<String>,
    /// Keep the imitation up for other commands, until Ctrl-C
    #[arg(long)]
    pub serve: bool,
}

#[derive(Args)]
pub struct Doctor {
    #[command(flatten)]
    pub vendor: Vendor,
    /// Check this session's page [default: a new chat, and the latest answered one]
    #[arg(long, value_name = "ID")]
    pub session: Option<String>,
}

#[derive(Args, Default)]
pub struct Mcp {
    /// Serve streamable HTTP at this address, such as 127.0.0.1:8765. Clients need the bearer token in
    /// LASTWORD_MCP_TOKEN, or else the one that is made in the home folder
    #[arg(long, value_name = "ADDR")]
    pub http: Option<std::net::SocketAddr>,
    /// Accept this name in Host and Origin too; repeatable
    #[arg(long, value_name = "NAME", requires = "http")]
    pub allow_host: Vec<String>,
    /// A JSON file of limits, which clients can only tighten
    #[arg(long, value_name = "FILE")]
    pub policy: Option<PathBuf>,
    /// A folder that files may be sent from; repeatable [default: the working directory]
    #[arg(long, value_name = "DIR")]
    pub root: Vec<PathBuf>,
    /// The name that the server gives its clients, if not lastword
    #[arg(skip)]
    pub name: Option<&'static str>,
}

pub fn word(text: &str) -> Result<String, std::convert::Infallible> {
    Ok(text.trim().to_lowercase())
}

/// It is created when there is something to put in it.
fn folder(path: PathBuf) -> Result<PathBuf, String> {
    match path.ancestors().find(|each| each.exists()).filter(|each| !each.is_dir()) {
        Some(file) => Err(format!("{} is not a folder", file.display())),
        None => Ok(path),
    }
}

fn duration(text: &str, unit: f64) -> Result<Duration, String> {
    let parsed = match text.trim().parse::<f64>() {
        Ok(count) => Duration::try_from_secs_f64(count * unit).ok(),
        Err(_) => humantime::parse_duration(text.trim()).ok(),
    };
    parsed.ok_or_else(|| "expected a number that is not negative, or a time such as 45s, 90m, 2h or 7d".to_owned())
}

pub fn seconds(text: &str) -> Result<Duration, String> {
    duration(text, 1.0)
}

pub fn days(text: &str) -> Result<Duration, String> {
    duration(text, 86_400.0)
}
