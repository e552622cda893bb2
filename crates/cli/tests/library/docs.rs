//! The `docs` gate: the manual and the binary name the same commands, flags, error codes and MCP tools.
//! The manual also stays short, and its links lead somewhere.

mod binary;
mod links;
mod manual;
mod tables;

use std::collections::BTreeSet;

use binary::Surface;
use manual::{Page, flags_in, invocations};

/// The page whose first column lists every command, and the one whose first column lists every error code.
const COMMANDS: &str = "docs/commands.md";
const ERRORS: &str = "docs/errors.md";

/// For the pages that users read, as `wc -w` counts.
const MOST_WORDS: usize = 11_000;

/// What one side has and the other lacks. `takes` says whether a command knows a flag that its help leaves out.
fn differences(pages: &[Page], surface: &Surface, takes: &dyn Fn(&str, &str) -> bool) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    let mut named: BTreeSet<String> = BTreeSet::new();
    let accepts = |command: &str, flag: &str| surface.commands[command].contains(flag) || takes(command, flag);

    for page in pages {
        let mut wrong = |what: String| _ = found.insert(format!("{}: {what}", page.name));
        let listed = page.column("Command").filter(|_| page.name == COMMANDS).flat_map(|cell| surface.listed_in(cell));
        for words in page.code.iter().flat_map(|code| invocations(code)).chain(listed) {
            let (command, stray) = surface.command_at(&words);
            if let Some(stray) = stray {
                wrong(format!("there is no command `{}`", format!("{command} {stray}").trim_start()));
                continue;
            }
            for flag in flags_in(&words).filter(|flag| !accepts(&command, flag)) {
                wrong(format!("`{command}` has no flag {flag}"));
            }
            named.extend(flags_in(&words).map(str::to_owned).chain([command]));
        }

        // A flag on its own is ours, unless the page also shows it in the command line of another program.
        let words_of = |code: &String| code.split_whitespace().map(str::to_owned).collect::<Vec<_>>();
        let (bare, lines): (Vec<_>, Vec<_>) = (page.code.iter().map(words_of))
            .partition(|words| words.first().is_some_and(|first| surface.is_ours(first)));
        let elsewhere: BTreeSet<&str> = lines.iter().flat_map(|words| flags_in(words)).collect();
        for flag in bare.iter().flat_map(|words| flags_in(words)) {
            if surface.commands.values().any(|flags| flags.contains(flag)) {
                named.insert(flag.to_owned());
            } else if !elsewhere.contains(flag) && !surface.commands.keys().any(|command| takes(command, flag)) {
                wrong(format!("no command has the flag {flag}"));
            }
        }

        for code in page.code.iter().filter(|span| surface.is_stale_code(span)) {
            wrong(format!("there is no error code {code}"));
        }
        for word in page.code.iter().flat_map(|code| code.split(|c: char| !c.is_ascii_alphanumeric() && c != '_')) {
            if surface.tools.contains_key(word) {
                named.insert(word.to_owned());
            } else if surface.is_named_like_a_tool(word) {
                wrong(format!("there is no MCP tool {word}"));
            }
        }
    }

    // A page that has the group can give its commands by their last word.
    let is_named = |command: &str| {
        let (group, last) = command.rsplit_once(' ').unwrap_or_default();
        let has_both = |page: &Page| page.has(last) && page.code.iter().any(|code| code.contains(group));
        named.iter().any(|name| format!("{name} ").starts_with(&format!("{command} "))) || pages.iter().any(has_both)
    };
    for (command, flags) in surface.commands.iter().filter(|(command, _)| !command.is_empty()) {
        found.extend((!is_named(command)).then(|| format!("no page has the command `{command}`")));
        found.extend(
            flags.iter().filter(|flag| !named.contains(*flag)).map(|flag| format!("no page has the flag {flag}")),
        );
    }
    for (tool, fields) in &surface.tools {
        found.extend((!named.contains(tool)).then(|| format!("no page has the MCP tool {tool}")));
        let is_shown = |field: &&String| pages.iter().any(|page| page.has(field));
        found.extend(fields.iter().filter(|it| !is_shown(it)).map(|it| format!("no page has {it}, a field of {tool}")));
    }

    let rows = pages.iter().filter(|page| page.name == ERRORS).flat_map(|page| page.column("Code"));
    let listed: BTreeSet<String> = rows.flatten().cloned().collect();
    found.extend(listed.difference(&surface.codes).map(|code| format!("{ERRORS}: there is no error code {code}")));
    found.extend(surface.codes.difference(&listed).map(|code| format!("{ERRORS} lacks the error code {code}")));
    found
}

#[test]
fn the_manual_and_the_binary_agree() {
    let found = differences(&manual::read(), &binary::surface(), &binary::takes);
    let advice = "Only text set as code counts. Show another program's flag with that program's name before it.";
    assert!(found.is_empty(), "\n{}\n{advice}", Vec::from_iter(found).join("\n"));
}

#[test]
fn the_manual_stays_short() {
    let is_for_users = |name: &str| name == "README.md" || name.rsplit_once('/').is_some_and(|(at, _)| at == "docs");
    let files = manual::files().into_iter().filter(|(name, _)| is_for_users(name));
    let words: usize = files.map(|(_, text)| text.split_whitespace().count()).sum();
    assert!((1..MOST_WORDS).contains(&words), "README.md and docs/*.md have {words} words; stay under {MOST_WORDS}");
}

#[test]
fn each_kind_of_difference_is_named() {
    let set = |names: &[&str]| names.iter().map(|name| name.to_string()).collect::<BTreeSet<_>>();
    let commands = [("", set(&[])), ("ask", set(&["--json"])), ("sessions", set(&[])), ("sessions show", set(&[]))];
    let surface = Surface {
        commands: commands.map(|(name, flags)| (name.to_owned(), flags)).into(),
        tools: [("web_ai_stop".to_owned(), set(&["sessionId"])), ("web_ai_wait".to_owned(), set(&[]))].into(),
        codes: set(&["input.invalid"]),
        text: r#"input.legacy {"input": {"rule": 1}}"#.to_owned(),
    };
    let table = "| Command | Does |\n|---|---|\n| `ask [PROMPT]` | Takes `--json` |\n| `sessions show ID` | Shows |";
    let errors = "| Code | Means |\n|---|---|\n| `input.invalid` | Bad input |";
    let guide = "`web_ai_stop` takes `sessionId`, and `web_ai_wait` waits. MORE";
    let cases: [(&str, &str, &[&str]); 22] = [
        ("MORE", "", &[]),
        ("MORE", "\n```sh\ngit diff --stat | lastword ask \"--a | b\" --json && wc --lines # lastword gone\n```", &[]),
        ("MORE", "`cargo xtask smoke --live`, where `--live` is real; `lastword ask --hidden`; `--hidden`", &[]),
        ("MORE", "`lastword COMMAND --help`, `lastword --version`, `lastword://x`, `cargo -p lastword --lib`", &[]),
        ("MORE", "`lastword --hidden value ask`", &[]),
        ("MORE", "`lastword tell`", &["guide: there is no command `tell`"]),
        ("MORE", "\n```\n$ A=1 lastword --json sessions drop\n```", &["guide: there is no command `sessions drop`"]),
        ("MORE", "\n```sh\nid=$(lastword ask hi \\\n  --jsno)\n```", &["guide: `ask` has no flag --jsno"]),
        ("MORE", "`lastword sessions show --json`", &["guide: `sessions show` has no flag --json"]),
        ("MORE", "`--gone=1`", &["guide: no command has the flag --gone"]),
        ("MORE", "`ask --gone`", &["guide: no command has the flag --gone"]),
        ("MORE", "`input.invalid`, `input.legacy`, `input.rule`, `input.json`, `error.message`", &[]),
        ("MORE", "`input.gone`", &["guide: there is no error code input.gone"]),
        ("MORE", "`web_ai_gone`", &["guide: there is no MCP tool web_ai_gone"]),
        ("`web_ai_wait`", "it", &["no page has the MCP tool web_ai_wait"]),
        ("`sessionId`", "an id", &["no page has sessionId, a field of web_ai_stop"]),
        ("`--json`", "--json", &["no page has the flag --json"]),
        ("`sessions show ID` | Shows", "`sessions` | Has `show`", &[]),
        ("`sessions show ID`", "`sessions`", &["no page has the command `sessions show`"]),
        ("`sessions show ID`", "`sessions show`, `drop`", &["docs/commands.md: there is no command `sessions drop`"]),
        ("| Shows |", "| Shows |\n| `tell` | Tells |", &["docs/commands.md: there is no command `tell`"]),
        (
            "input.invalid",
            "input.wrong",
            &[
                "docs/errors.md lacks the error code input.invalid",
                "docs/errors.md: there is no error code input.wrong",
            ],
        ),
    ];
    for (old, new, expected) in cases {
        let pages = [(COMMANDS, table), (ERRORS, errors), ("guide", guide)];
        let pages = pages.map(|(name, text)| Page::parse(name, &text.replace(old, new)));
        assert_eq!(differences(&pages, &surface, &|_, flag| flag == "--hidden"), set(expected), "{new}");
    }
}

#[test]
fn every_example_is_a_valid_use_of_its_own_command() {
    let mut checked = 0;
    for command in crate::args::command().get_subcommands() {
        let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        assert_eq!(help.is_empty(), command.get_name() == "web-ai", "{} needs an example", command.get_name());
        for example in help.lines().filter_map(|line| line.find("lastword ").map(|at| &line[at..])) {
            let words = example.split(['>', ')']).next().and_then(shlex::split).unwrap();
            let parsed = crate::args::command().try_get_matches_from(words);
            assert_eq!(
                parsed.unwrap_or_else(|error| panic!("{example}\n{error}")).subcommand_name(),
                Some(command.get_name())
            );
            checked += 1;
        }
    }
    assert!(checked > 30, "only {checked} examples were found");
}

#[test]
fn the_binary_is_asked_about_a_flag_that_its_help_leaves_out() {
    assert!(binary::takes("ask", "--reasoning-effort"));
    assert!(!binary::takes("ask", "--reasoning-efort") && !binary::takes("stop", "--effort"));
}
