//! The examples at the end of each command's `--help`.

pub const ASK: &str = r#"Examples:
  lastword ask "Why is the sky blue?"
  git diff | lastword ask "Review this" --vendor gemini --model pro
  lastword ask "Where can this deadlock?" --context src --output review.md
  lastword ask "Summarise this" --file paper.pdf --json
  lastword ask --session 01K "Now in two sentences""#;

pub const SEND: &str = r#"Examples:
  id=$(lastword send "A history of tidal mills" --research deep)
  lastword send --prompt-file question.md --idempotency-key nightly-42   # safe to repeat"#;

pub const POLL: &str = "Examples:
  lastword poll                        # the only session that owes an answer
  lastword poll 01K --timeout 0        # looks once; exits with 3 if it is still running
  lastword poll 01K --output answer.md";

pub const WATCH: &str = "Examples:
  lastword watch 01K
  lastword watch 01K --json --timeout 90m";

pub const STOP: &str = "Examples:
  lastword stop
  lastword stop 01K --json";

pub const BATCH: &str = "\
Examples:
  lastword batch questions.csv --dry-run
  lastword batch questions.csv --output-dir answers
  lastword batch prompts.txt --vendor all --output-dir answers --report answers/report.html
  lastword batch questions.csv --output-dir answers --retry-failed";

pub const LOGIN: &str = "Examples:
  lastword login chatgpt
  lastword login gemini --profile work   # a second account";

pub const MODELS: &str = "Examples:
  lastword models
  lastword models grok --json";

pub const SESSIONS: &str = "Examples:
  lastword sessions list --limit 10
  lastword sessions show 01K > chat.md
  lastword sessions adopt https://chatgpt.com/c/CHAT-ID
  lastword sessions prune --older-than 7d";

pub const LIMITS: &str = "Examples:
  lastword limits
  lastword limits --resume chatgpt";

pub const BROWSER: &str = "Examples:
  lastword browser status
  lastword browser status --webdriver http://grid.example:4444
  lastword browser stop";

pub const INSPECT: &str = "Examples:
  lastword inspect page.html
  lastword inspect chat.mhtml --turn 2 --json
  lastword inspect traffic.har --stream --vendor chatgpt --json";

pub const CAPTURE: &str = "Examples:
  lastword capture 01K --redact --output page.html
  lastword capture --vendor grok > new-chat.html";

pub const DEMO: &str = r#"Examples:
  lastword demo
  lastword demo "Any question" --vendor gemini --json
  lastword demo --serve   # then try any command in another shell"#;

pub const DOCTOR: &str = "Examples:
  lastword doctor gemini
  lastword doctor --session 01K --json";

pub const SITES: &str = "Examples:
  lastword sites list
  lastword sites add home --like open-webui --url http://localhost:3000
  lastword sites add intranet --url https://chat.example.com";

pub const RULES: &str = "Examples:
  lastword rules show chatgpt
  lastword rules check page.html";

pub const MCP: &str = "Examples:
  lastword mcp --root ~/project
  lastword mcp --http 127.0.0.1:8765 --policy policy.json";

pub const COMPLETIONS: &str = "Examples:
  lastword completions bash > ~/.local/share/bash-completion/completions/lastword
  lastword completions zsh > ~/.zfunc/_lastword   # a folder in $fpath
  lastword completions fish > ~/.config/fish/completions/lastword.fish
  lastword completions powershell >> $PROFILE";

#[cfg(test)]
mod tests {
    use clap::{CommandFactory, Parser};

    use crate::args::Cli;

    #[test]
    fn every_example_is_a_valid_use_of_its_own_command() {
        let mut checked = 0;
        for command in Cli::command().get_subcommands() {
            let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            let examples = help.lines().skip_while(|line| *line != "Examples:").take_while(|line| !line.is_empty());
            for example in examples.filter_map(|line| line.find("lastword ").map(|at| &line[at..])) {
                let words = example.split(['>', ')']).next().and_then(shlex::split).unwrap();
                assert_eq!(words[1], command.get_name(), "{example}");
                Cli::try_parse_from(&words).map(drop).unwrap_or_else(|error| panic!("{example}\n{error}"));
                checked += 1;
            }
        }
        assert!(checked > 30, "only {checked} examples were found");
    }
}
