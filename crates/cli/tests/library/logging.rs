//! `LASTWORD_LOG`, as the binary takes it.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

fn lastword(home: &tempfile::TempDir, level: &str, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_lastword"));
    command.env("LASTWORD_HOME", home.path()).env("LASTWORD_LOG", level).args(line.split(' '));
    command
}

#[test]
fn a_level_that_is_not_known_is_refused_in_each_command_lines_own_way() {
    let home = tempfile::tempdir().unwrap();
    for (level, line, code) in [("verbose", "sessions list", 2), ("1", "mcp", 2), ("rmcp=trace", "web-ai status", 1)] {
        let ran = lastword(&home, level, line).output().unwrap();
        let said = String::from_utf8(ran.stderr).unwrap();
        assert!(said.contains("LASTWORD_LOG must be") && said.contains(level), "{said}");
        assert_eq!((ran.status.code(), ran.stdout.len()), (Some(code), 0), "{line}");
    }
}

#[test]
fn a_servers_log_is_on_stderr_and_holds_nothing_that_its_client_wrote() {
    let home = tempfile::tempdir().unwrap();
    let mut server = lastword(&home, "trace", "mcp");
    let mut server = server.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut input, output) = (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()));
    let client =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "oolong", "version": "1"}});
    let call = json!({"name": "web_ai_submit_prompt", "arguments": {"prompt": "oolong", "vendor": "oolong"}});
    for message in [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": call}),
    ] {
        writeln!(input, "{message}").unwrap();
    }
    let mut replies = output.lines().map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    assert_eq!(replies.find(|reply| reply["id"] == 2).unwrap()["result"]["isError"], true);
    drop(input);
    let log = String::from_utf8(server.wait_with_output().unwrap().stderr).unwrap();
    assert!(log.contains("web_ai_submit_prompt") && log.contains("input.invalid"), "{log}");
    assert!(!log.contains("oolong") && !log.contains("rmcp"), "{log}");
}
