//! What a second user of the machine can reach of the processes that one case has started.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use crate::{Case, processes};

const NOBODY: u32 = 65534;

/// Prints each path that answers with 200 on the port `$0`.
const ASK: &str = r#"for path; do
    exec 3<>"/dev/tcp/127.0.0.1/$0" || exit 1
    printf 'GET %s HTTP/1.1\r\nHost: 127.0.0.1:%s\r\n\r\n' "$path" "$0" >&3
    read -r -t 20 _ status _ <&3 && [ "$status" = 200 ] && echo "$path"
done; exit 0"#;

/// Only root can be another user. Anyone else stands in for one, and goes by the files' modes.
fn output(program: &str, args: &[String]) -> std::process::Output {
    let mut command = Command::new(program);
    if std::fs::metadata("/proc/self").expect("/proc is mounted").uid() == 0 {
        command.uid(NOBODY).gid(NOBODY);
    }
    command.args(args).current_dir("/").output().expect("the other user's command runs")
}

/// The words that another user can read in these files.
fn words_in(files: impl Iterator<Item = PathBuf>) -> BTreeSet<String> {
    let is_public = |file: &PathBuf| file.metadata().is_ok_and(|file| file.mode() & 0o004 != 0);
    let public: Vec<_> = files.filter(is_public).map(|file| file.display().to_string()).collect();
    let text = String::from_utf8_lossy(&output("cat", &public).stdout).into_owned();
    text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| word.len() >= 8).map(str::to_owned).collect()
}

/// Which of `"browser"` and `"driver"` answer that user, with or without a word that the user can read as a prefix.
pub fn reaches(case: &Case) -> BTreeSet<&'static str> {
    let browsers = processes::browsers_under(case.home()).into_iter().map(|(pid, _)| pid);
    let pids: Vec<u32> = processes::started_in(case.home()).chain(browsers).collect();
    let in_proc = pids.iter().flat_map(|pid| ["cmdline", "environ"].map(|name| format!("/proc/{pid}/{name}").into()));
    let notes = case.home().join("browser").read_dir().expect("the browser's folder").flatten().map(|it| it.path());
    let words = words_in(in_proc.chain(notes));
    assert!(words.contains("headless"), "the other user reads no command line: {words:?}");
    let prefixes: Vec<_> = words.iter().map(|word| format!("/{word}")).chain([String::new()]).collect();

    let ports: BTreeSet<u16> = pids.iter().flat_map(|pid| processes::ports_listened_on(*pid)).collect();
    assert!(!ports.is_empty(), "nothing listens, so nothing was tried");
    let mut reached = BTreeSet::new();
    for port in ports {
        for (what, path) in [("browser", "/json/version"), ("browser", "/json/list"), ("driver", "/sessions")] {
            let paths = prefixes.iter().map(|prefix| format!("{prefix}{path}"));
            let args: Vec<_> = ["-c".into(), ASK.into(), port.to_string()].into_iter().chain(paths).collect();
            let answered = output("bash", &args);
            assert!(answered.status.success(), "{}", String::from_utf8_lossy(&answered.stderr));
            reached.extend((!answered.stdout.is_empty()).then_some(what));
        }
    }
    reached
}
