//! The flags of the other commands: the store, the browser, saved pages, the rules and the server.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Subcommand};
use clap_complete::Shell;

use super::turns::{Target, Waiting};
use super::values::{days, word};

#[derive(Args)]
pub struct Vendor {
    /// chatgpt (the default), or another site of `lastword sites list`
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
    /// The file is an answer's stream: a response's body, a socket's messages one to a line, or a HAR file
    #[arg(long, requires = "vendor", conflicts_with = "turn")]
    pub stream: bool,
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
    #[command(flatten)]
    pub bounds: Bounds,
}

#[derive(Args, Default)]
pub struct Bounds {
    /// A JSON file of limits, which clients can only tighten
    #[arg(long, value_name = "FILE")]
    pub policy: Option<PathBuf>,
    /// A folder that files may be sent from; repeatable [default: the working directory, unless that is the home folder]
    #[arg(long, value_name = "DIR")]
    pub root: Vec<PathBuf>,
}

#[derive(Args)]
pub struct Limits {
    /// End this vendor's pause before its time
    #[arg(long, value_name = "VENDOR", value_parser = word)]
    pub resume: Option<String>,
}

#[derive(Subcommand)]
pub enum Sites {
    /// List the built-in sites and your own
    List,
    /// Write the file of a site, as sites/NAME.json in the home folder
    Add {
        /// What --vendor will call it: letters, digits and hyphens
        #[arg(value_parser = word)]
        name: String,
        /// The site whose app it runs [default: write a file for you to fill in]
        #[arg(long, value_name = "SITE", value_parser = word)]
        like: Option<String>,
        /// The page on which a new chat begins
        #[arg(long)]
        url: String,
    },
}

#[derive(Subcommand)]
pub enum Rules {
    /// Print a site's rules, with your patch applied
    Show {
        #[command(flatten)]
        vendor: Vendor,
        /// Print the JSON Schema that explains each field instead
        #[arg(long)]
        schema: bool,
    },
    /// Check your patches, and try the rules on a saved page
    Check {
        /// A saved page, a fragment or a capture; - is stdin [default: only check the patches]
        page: Option<PathBuf>,
        /// The site [default: recognised from the page, or all of them]
        #[arg(long, value_parser = word)]
        vendor: Option<String>,
    },
}

#[derive(Args)]
pub struct Completions {
    #[arg(ignore_case = true)]
    pub shell: Shell,
}
