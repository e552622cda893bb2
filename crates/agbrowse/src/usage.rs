//! Bad usage in agbrowse's error envelope, and the refusal by name of what lastword does not do.

use std::ffi::OsString;
use std::path::Path;

use clap::error::{ContextKind, ErrorKind};
use lastword_base::Problem;
use lastword_terminal::cause_of;

use crate::failure::{Failure, INTERNAL};

/// agbrowse's commands and flags that have no counterpart, each group with what to do instead.
const UNSUPPORTED: [(&[&str], &str); 9] = [
    (
        &["code", "code-extract", "--output-zip", "--multi-zip", "--output-dir", "--conversation", "--context-refresh"],
        "`lastword ask --output-dir DIR` saves the files that an answer offers",
    ),
    (&["work", "--power", "--speed"], "lastword asks in Chat only"),
    (&["project-sources", "--chatgpt-url"], "add the files to the project by hand, or send them with --file"),
    (
        &["eval", "claim-audit", "--config", "--fixtures", "--variant", "--concurrency", "--update-golden"],
        "`lastword inspect` tries the rules on a saved page",
    ),
    (&["--plugin", "--auto-tools"], "the only tools are --tool web-search and --tool deep-research"),
    (&["--reuse-tab"], "lastword uses only tabs of its own; --session or --url continues a chat"),
    (
        &["--require-source-audit", "--source-audit-ratio", "--source-audit-scope", "--source-audit-date"],
        "a result's `sources` lists what the answer cites",
    ),
    (&["--trace-dir", "--diagnostics", "--cache-metrics"], "`lastword doctor` and `lastword capture` show a page"),
    (&["--control-summary"], "`lastword browser status` says which browser is driven"),
];

/// The exit code, if this command line is agbrowse's and cannot be run.
///
/// `parsed` is whether the command that was parsed is one of this crate's. `is_command` knows the program's commands.
pub fn refuse_usage(parsed: Result<bool, &clap::Error>, is_command: fn(&str) -> bool) -> Option<u8> {
    let args: Vec<OsString> = std::env::args_os().collect();
    let as_agbrowse = args.first().is_some_and(|name| Path::new(name).file_stem() == Some("agbrowse".as_ref()));
    let mut words = args.iter().skip(1).map(|arg| arg.to_string_lossy());
    let in_web_ai = words.clone().find(|word| is_command(word) || word == "help").is_some_and(|word| word == "web-ai");
    let failure = match parsed {
        Err(error) if matches!(error.kind(), ErrorKind::DisplayHelp | ErrorKind::DisplayVersion) => return None,
        Err(error) if error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => return None,
        Err(error) if in_web_ai => misuse(error),
        Ok(true) => return None,
        // `agbrowse stop` is about the browser, and must not be taken for lastword's, which cuts an answer short.
        _ if as_agbrowse => {
            let given = words.find(|word| !word.starts_with('-'));
            let instead = "under this name there is only `web-ai`, which starts the browser by itself";
            Failure::unsupported(&format!("agbrowse {}", given.unwrap_or_default()), instead)
        }
        _ => return None,
    };
    Some(failure.raise(args.iter().any(|arg| arg == "--json")))
}

fn misuse(error: &clap::Error) -> Failure {
    let culprit = error.get(ContextKind::InvalidSubcommand).or(error.get(ContextKind::InvalidArg));
    let culprit = culprit.map(ToString::to_string).unwrap_or_default();
    let cause = cause_of(error);
    match UNSUPPORTED.iter().find(|(names, _)| names.contains(&&*culprit)) {
        Some((_, instead)) => Failure::unsupported(&culprit, instead),
        None if error.kind() == ErrorKind::InvalidSubcommand => Failure::new(INTERNAL, cause),
        None if error.kind() == ErrorKind::UnknownArgument && culprit.starts_with("--") => {
            let rule = "a command takes only the flags that it acts on, which its --help lists";
            Problem::input(format!("{cause}; {rule}")).into()
        }
        None => Problem::input(cause).into(),
    }
}
