//! What the built binary says that it has.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use lastword_base::Code;
use serde_json::{Value, json};

use super::manual::flags_in;

pub struct Surface {
    /// Each command's words and its flags. The empty one is `lastword` itself.
    pub commands: BTreeMap<String, BTreeSet<String>>,
    /// Each MCP tool and its fields.
    pub tools: BTreeMap<String, BTreeSet<String>>,
    pub codes: BTreeSet<String>,
    /// The file itself, read as text.
    pub text: String,
}

fn is_word(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_lowercase()) && text.chars().all(|c| c.is_ascii_lowercase() || c == '-')
}

impl Surface {
    /// The command that these arguments run, and the word at which they name one that does not exist.
    pub fn command_at<'a>(&self, words: &'a [String]) -> (String, Option<&'a str>) {
        let mut command = String::new();
        for (at, word) in words.iter().enumerate().filter(|(_, word)| is_word(word) && *word != "help") {
            let longer = format!("{command} {word}").trim_start().to_owned();
            if self.commands.contains_key(&longer) {
                command = longer;
                continue;
            }
            let is_a_value = words[..at].last().is_some_and(|before| before.starts_with('-') && !before.contains('='));
            if is_a_value {
                continue;
            }
            let is_group = command.is_empty() || self.commands.keys().any(|it| it.starts_with(&format!("{command} ")));
            return (command, Some(word.as_str()).filter(|_| is_group));
        }
        (command, None)
    }

    /// The commands in a cell such as "`sessions list`, `show ID`", where a later one can leave out the first's group.
    pub fn listed_in(&self, cell: &[String]) -> Vec<Vec<String>> {
        let words_of = |span: &String| span.split_whitespace().map(str::to_owned).collect::<Vec<_>>();
        let first = cell.first().map(words_of).unwrap_or_default();
        let group = self.command_at(&first).0.rsplit_once(' ').map(|(group, _)| group.to_owned()).unwrap_or_default();
        let is_whole = |span: &str| span.starts_with(&group);
        let whole = |span: &String| if is_whole(span) { words_of(span) } else { words_of(&format!("{group} {span}")) };
        cell.iter().map(whole).collect()
    }

    /// Whether a span that begins with this word speaks of lastword without naming it.
    pub fn is_ours(&self, word: &str) -> bool {
        word.starts_with("--") || self.commands.contains_key(word)
    }

    /// Whether it has the shape of an error code, and is not a file's name or anything else that the binary can say.
    pub fn is_stale_code(&self, span: &str) -> bool {
        let Some((family, name)) = span.split_once('.') else { return false };
        let is_family = self.codes.iter().any(|code| code.starts_with(&format!("{family}.")));
        let is_shaped = is_family && is_word(name) && !["json", "md", "toml"].contains(&name);
        // A path in the rules, such as `research.panel`, has that shape too.
        is_shaped
            && !self.codes.contains(span)
            && !self.text.contains(span)
            && !self.text.contains(&format!("{name:?}:"))
    }

    /// Whether it begins as the name of every tool does.
    pub fn is_named_like_a_tool(&self, word: &str) -> bool {
        let first = self.tools.keys().next().expect("a tool");
        let mut prefixes = first.rmatch_indices('_').map(|(at, _)| &first[..=at]);
        let shared = prefixes.find(|prefix| self.tools.keys().all(|tool| tool.starts_with(prefix)));
        shared.is_some_and(|prefix| word.starts_with(prefix) && word != prefix)
    }
}

fn lastword(home: &tempfile::TempDir) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_lastword"));
    command.env("LASTWORD_HOME", home.path()).env("COLUMNS", "1000").env("NO_COLOR", "1");
    command
}

fn help(command: &str, flag: Option<&str>) -> String {
    let home = tempfile::tempdir().unwrap();
    let output = lastword(&home).args(command.split_whitespace()).args(flag).arg("--help").output().unwrap();
    assert!(flag.is_some() || output.status.success(), "`lastword {command} --help` failed");
    String::from_utf8([output.stderr, output.stdout].concat()).unwrap()
}

/// Whether the command says anything else of this flag than of one that is made up.
pub fn takes(command: &str, flag: &str) -> bool {
    let reply = |flag| help(command, Some(flag)).lines().next().unwrap_or_default().replace(flag, "");
    reply(flag) != reply("--no-such-flag")
}

fn add_commands(command: &str, found: &mut BTreeMap<String, BTreeSet<String>>) {
    let help = help(command, None);
    // An entry starts near the margin, and its description after a gap or on deeper lines.
    let is_entry = |line: &&str| line.starts_with("  ") && !line.starts_with("       ");
    let heads = help.lines().filter(is_entry).map(str::trim).filter(|entry| entry.starts_with('-'));
    let aliases = help.split("[alias").skip(1).flat_map(|rest| rest.split([':', ']']).nth(1).unwrap().split(','));
    let (flag_aliases, aliases): (Vec<&str>, Vec<&str>) =
        aliases.map(str::trim).partition(|name| name.starts_with('-'));
    let words = heads.flat_map(|entry| entry.split("  ").next().unwrap().split(' ')).chain(flag_aliases);
    let words: Vec<String> = words.map(str::to_owned).collect();
    found.insert(command.to_owned(), flags_in(&words).map(str::to_owned).collect());

    let section = help.lines().skip_while(|line| *line != "Commands:").take_while(|line| !line.is_empty());
    let names = section.filter(is_entry).filter_map(|line| line.split_whitespace().next());
    for name in names.chain(aliases).filter(|name| *name != "help") {
        add_commands(format!("{command} {name}").trim_start(), found);
    }
}

fn tools() -> BTreeMap<String, BTreeSet<String>> {
    let home = tempfile::tempdir().unwrap();
    let mut server = lastword(&home).arg("mcp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, output) = (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()));
    let client =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "docs", "version": "1"}});
    for message in [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/list"}),
    ] {
        writeln!(input, "{message}").unwrap();
    }
    let mut replies = output.lines().map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    let listed = replies.find(|reply| reply["id"] == 2);
    drop(input);
    server.wait().unwrap();
    let entry = |tool: &Value| {
        let fields = tool["inputSchema"]["properties"].as_object().unwrap().keys().cloned().collect();
        (tool["name"].as_str().unwrap().to_owned(), fields)
    };
    listed.expect("a reply to tools/list")["result"]["tools"].as_array().unwrap().iter().map(entry).collect()
}

pub fn surface() -> Surface {
    let mut commands = BTreeMap::new();
    add_commands("", &mut commands);
    let text = String::from_utf8_lossy(&std::fs::read(env!("CARGO_BIN_EXE_lastword")).unwrap()).into_owned();
    Surface { commands, tools: tools(), codes: Code::ALL.iter().map(|code| code.as_str().to_owned()).collect(), text }
}
