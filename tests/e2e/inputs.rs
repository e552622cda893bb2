//! What is decided before the browser is touched: dry runs, encodings and bad input.

use std::fs;

use lastword_replica::Layout::*;
use lastword_tests::{Case, PROMPT};

/// A browser would have left its profile, and a send its session.
fn home_holds_only_the_rules(case: &Case) {
    let entries: Vec<_> = fs::read_dir(case.home()).expect("the home").flatten().map(|it| it.file_name()).collect();
    assert_eq!(entries, ["rules"]);
}

#[tokio::test]
async fn a_dry_run_lists_what_goes_and_what_does_not_and_writes_nothing() {
    let case = Case::headless(ChatGptShell).await;
    case.write(".gitignore", "built.rs\n");
    for name in ["src/tokenizer.rs", "src/built.rs", "src/skipped.rs", "src/deep/.env"] {
        case.write(name, format!("// the text of {name}\n"));
    }
    case.write("src/notes.mine", "Git ignores this everywhere.");
    case.write("config/git/ignore", "*.mine\n");
    case.write("src/blob.bin", [0, 159, 146, 150]);
    let args = ["ask", "--json", "--prompt", PROMPT, "--dry-run", "--context", "src", "--context", "!src/skipped.rs"];
    let dry = case.start_with(&[("XDG_CONFIG_HOME", &case.path("config").to_string_lossy())], &args).finish().await;
    dry.exits(0).mentions("/prompt", PROMPT).mentions("/prompt", "the text of src/tokenizer.rs");
    dry.has("/files/0/path", "src/tokenizer.rs").has("/files/1", ());
    dry.mentions("/excluded", "src/deep/.env").mentions("/excluded", "src/blob.bin");
    home_holds_only_the_rules(&case);
}

#[tokio::test]
async fn a_prompt_reads_alike_in_every_encoding_from_a_file_or_stdin() {
    const CLEAN: &str = "Thé vert\n緑茶 🍵";
    let case = Case::headless(ChatGptShell).await;
    let windows = format!("\u{feff}{}", CLEAN.replace('\n', "\r\n"));
    let utf16 = |order: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(order).collect::<Vec<_>>();
    for bytes in [CLEAN.into(), windows.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        case.write("問い é.txt", &bytes);
        case.run(&["ask", "--json", "--dry-run", "--prompt-file", "問い é.txt"]).await.exits(0).has("/prompt", CLEAN);
        let mut piped = case.start(&["ask", "--json", "--dry-run"]);
        piped.type_in(&bytes).await;
        piped.finish().await.exits(0).has("/prompt", CLEAN);
    }
}

#[tokio::test]
async fn a_question_whose_pipe_brings_nothing_is_refused() {
    let case = Case::headless(ChatGptShell).await;
    let args = ["ask", "--json", "--dry-run", PROMPT];
    case.run(&args).await.fails_with("input.invalid").mentions("/error/message", "--prompt");
    let without_stdin = case.start_under(&["sh", "-c", "exec \"$0\" \"$@\" </dev/null"], &[], &args);
    without_stdin.finish().await.exits(0).has("/prompt", PROMPT);
}

#[tokio::test]
async fn a_secret_is_refused_however_it_arrives_and_is_not_shown() {
    let (case, password) = (Case::headless(ChatGptShell).await, ["Nnqr", "Gfbz", "qMsR"].concat());
    let diff = format!("@@ -0,0 +1 @@\n+DB_PASSWORD = '{password}'");
    case.write("a.diff", &diff);
    case.write("rows.txt", format!("Why is the sky blue?\nWhy does postgres://app:{password}@db.test/x fail?"));
    case.write(".env", "DEBUG=1");
    let routes: [&[&str]; 7] = [
        &["ask", "--prompt", &diff],
        &["ask", "Review this"],
        &["ask", "--prompt-file", "a.diff"],
        &["ask", "--prompt-file", ".env"],
        &["ask", "--prompt", PROMPT, "--file", "a.diff"],
        &["ask", "--prompt", PROMPT, "--context", "a.diff"],
        &["batch", "rows.txt"],
    ];
    for route in routes {
        let run = async |more: &[&str]| {
            let mut running = case.start(&[route, &["--json", "--dry-run"], more].concat());
            if route[1] == "Review this" {
                running.type_in(&diff).await;
            }
            running.finish().await
        };
        let refused = run(&[]).await;
        refused.fails_with("context.secret");
        assert!(!refused.stdout.contains(&password) && !refused.stderr.contains(&password), "{}", refused.stdout);
        run(&["--allow-secrets"]).await.exits(0);
    }
    case.write("tea.rs", "fn steep() {}");
    let packaged =
        ["web-ai", "send", "--json", "--vendor", "chatgpt", "--prompt", &diff, "--context-from-files", "tea.rs"];
    let refused = case.run(&[&packaged[..], &["--context-transport", "upload"]].concat()).await;
    assert!(refused.code != Some(0) && (refused.stdout + &refused.stderr).contains("looks like a password"));
    case.received(&[]);
}

#[tokio::test]
async fn a_bad_request_names_its_culprit_and_writes_nothing() {
    let case = Case::headless(ChatGptShell).await;
    case.write(".env", "PASSWORD=hunter2");
    case.write("large.rs", "fn steep() {}\n".repeat(500));
    let table = [
        ("--file absent.pdf", "input.invalid", "absent.pdf"),
        ("--context *.absent", "input.invalid", "*.absent"),
        ("--context .env", "context.secret", ".env"),
        ("--context large.rs --max-tokens 100", "context.over-budget", "large.rs"),
        ("--archive sometimes", "input.invalid", "sometimes"),
        ("--url http://elsewhere.localhost/c/1", "input.invalid", "elsewhere.localhost"),
        ("--vendor gemini --web-search", "capability.unsupported", "search"),
        ("--vendor grok --effort high", "capability.unsupported", "effort"),
    ];
    for (flags, code, culprit) in table {
        let args: Vec<_> = ["ask", "--json", "--prompt", PROMPT].into_iter().chain(flags.split(' ')).collect();
        case.run(&args).await.fails_with(code).has("/sent", "no").mentions("/error/message", culprit);
    }
    home_holds_only_the_rules(&case);

    fs::write(case.home().join("config.toml"), "modle = \"pro\"\n").expect("the config is written");
    case.ask().await.exits(2).mentions("/error/message", "modle");
}
