//! `completions`.

use clap::builder::PossibleValuesParser;
use clap::{Arg, Command};
use clap_complete::Shell;
use lastword_ports::site::Sites;
use lastword_providers::Catalogue;
use lastword_terminal::Output;
use serde_json::json;

use crate::{args, setup};

pub fn run(shell: Shell, output: Output) -> u8 {
    let script = script(shell);
    output.either(&json!({"ok": true, "shell": shell.to_string(), "script": script}), || script.trim_end().to_owned())
}

fn script(shell: Shell) -> String {
    let mut script = Vec::new();
    let mut command = with_vendors(args::command(), &Catalogue::new(setup::usual_home().as_deref()).vendors());
    clap_complete::generate(shell, &mut command, "lastword", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

/// The parser takes any word as a vendor and leaves the refusal to the engine, so it has no names to offer.
fn with_vendors(command: Command, vendors: &[String]) -> Command {
    let names = || PossibleValuesParser::new(vendors.iter().map(|name| &*name.clone().leak()));
    let is_vendor = |arg: &Arg| ["vendor", "site"].contains(&arg.get_id().as_str());
    let command = command.mut_args(|arg| if is_vendor(&arg) { arg.value_parser(names()) } else { arg });
    command.mut_subcommands(|inner| with_vendors(inner, vendors))
}

#[cfg(test)]
mod tests {
    use clap::ValueEnum;

    use super::*;

    #[test]
    fn every_shell_learns_the_nested_commands_and_their_flags() {
        for shell in Shell::value_variants() {
            let script = script(*shell);
            assert!(["prune", "older-than", "webdriver"].iter().all(|word| script.contains(word)), "{shell}");
        }
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn bash_completes_a_command_a_flag_and_a_vendor() {
        let tries = r#"
            try() { COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _lastword lastword "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[*]}"; }
            try lastword sessions pr; try lastword ask --idem; try lastword ask --vendor gr"#;
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, script(Shell::Bash) + tries).unwrap();
        let bash = std::process::Command::new("bash").arg(file.path()).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&bash.stdout), "prune\n--idempotency-key\ngrok gradio\n");
    }
}
