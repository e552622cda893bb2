//! Finds the screen on Linux for a start from cron, ssh or an MCP client, none of which passes on the desktop's variables.

use std::collections::BTreeMap;
use std::path::Path;

use lastword_base::{Code, Problem, write_atomically};

const SCREENS: [&str; 2] = ["DISPLAY", "WAYLAND_DISPLAY"];

/// What it takes to reach a screen.
const OTHERS: [&str; 3] = ["XAUTHORITY", "XDG_RUNTIME_DIR", "XDG_SESSION_TYPE"];

pub(super) type Variables = BTreeMap<String, String>;

/// The variables for a visible browser. A sign-in notes its own in `folder`.
pub(super) fn variables(folder: &Path, signing_in: bool) -> Result<Variables, Problem> {
    let path = folder.join("display.json");
    let noted: Variables = serde_json::from_slice(&std::fs::read(&path).unwrap_or_default()).unwrap_or_default();
    let given = |name: &str| Some((name.to_owned(), std::env::var(name).ok().filter(|value| !value.is_empty())?));
    let (found, is_noted_screen) = complete(SCREENS.into_iter().chain(OTHERS).filter_map(given).collect(), &noted);
    if !SCREENS.iter().any(|name| found.contains_key(*name)) {
        let message =
            "there is no display to show the browser on: set DISPLAY, or use --headless once you are signed in";
        return Err(Problem::new(Code::BrowserUnreachable, message));
    }
    // A desktop can have a new XAUTHORITY each time that it starts.
    if found != noted && (signing_in || is_noted_screen) {
        // Without the note, only a later start that has no display of its own fails.
        let _ = write_atomically(&path, serde_json::json!(found).to_string().as_bytes());
    }
    Ok(found)
}

/// Adds what is missing, unless the noted variables are for another screen. Says whether they were used.
fn complete(given: Variables, noted: &Variables) -> (Variables, bool) {
    let agrees = |name: &&str| given.get(*name).is_none_or(|screen| noted.get(*name) == Some(screen));
    if noted.is_empty() || SCREENS.iter().all(agrees) {
        return (noted.clone().into_iter().chain(given).collect(), true);
    }
    (given, false)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn noted_variables_fill_the_gaps_of_their_own_screen_only() {
        let read = |text: &str| -> Variables {
            text.split(' ').filter_map(|pair| pair.split_once('=')).map(|(k, v)| (k.into(), v.into())).collect()
        };
        let cases = [
            ("", "DISPLAY=:0 XAUTHORITY=old"),
            ("DISPLAY=:0", "DISPLAY=:0 XAUTHORITY=old"),
            ("DISPLAY=:0 XAUTHORITY=new", "DISPLAY=:0 XAUTHORITY=new"),
            ("DISPLAY=localhost:10", "DISPLAY=localhost:10"),
            ("WAYLAND_DISPLAY=wayland-1", "WAYLAND_DISPLAY=wayland-1"),
        ];
        for (given, expected) in cases {
            assert_eq!(complete(read(given), &read("DISPLAY=:0 XAUTHORITY=old")).0, read(expected), "{given}");
        }
    }
}
