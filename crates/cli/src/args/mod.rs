//! The command line.

mod examples;
mod tools;
mod turns;
pub mod values;

use clap::{Args, CommandFactory, Parser, Subcommand};

pub use tools::*;
pub use turns::*;

const EXAMPLES: &str = "\
Examples:
  lastword demo                          Try it offline, with no account
  lastword login chatgpt                 Sign in once, by hand
  lastword ask \"Why is the sky blue?\"
  git diff | lastword ask --vendor gemini \"Review this\"
  id=$(lastword send \"A slow question\") && lastword poll \"$id\"

Exit codes: 0 complete or sent, 1 error or stopped, 2 bad input, 3 still running, 4 blocked, 5 unproven";

/// Ask ChatGPT, Gemini, Grok or another chat site in your own browser, and get the answer only once the page proves it finished.
#[derive(Parser)]
#[command(name = "lastword", version, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub global: Global,
}

/// Parses the process's arguments.
pub fn parse() -> Result<Cli, clap::Error> {
    Cli::try_parse().map_err(|error| {
        // clap counts a variable that is set as a flag that was given, and shows it in the usage as a required one.
        let as_typed = Cli::command().mut_args(|flag| flag.env(None)).try_get_matches();
        as_typed.err().filter(|typed| error.use_stderr() && typed.kind() == error.kind()).unwrap_or(error)
    })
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
    Limits(Limits),
    /// Look at or stop the browser
    #[command(subcommand, after_help = examples::BROWSER)]
    Browser(Browser),
    /// Judge a saved page or a recorded stream and print its last answer, with no browser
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
    /// List the sites, or add one
    #[command(subcommand, after_help = examples::SITES)]
    Sites(Sites),
    /// Print a site's rules, or check your patch of them
    #[command(subcommand, after_help = examples::RULES)]
    Rules(Rules),
    /// Serve the Model Context Protocol, on stdio unless --http is given
    #[command(after_help = examples::MCP)]
    Mcp(Mcp),
    /// Print the script that completes lastword's commands in a shell
    #[command(after_help = examples::COMPLETIONS)]
    Completions(Completions),
    /// agbrowse's command line, for scripts that were written for it
    #[command(subcommand)]
    WebAi(Box<crate::web_ai::Command>),
}
