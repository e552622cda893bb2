//! Where browsers and their drivers are installed.

use std::path::{Path, PathBuf};

use lastword_base::{Code, Problem};

use crate::config::Config;

const ON_PATH: [&str; 7] =
    ["google-chrome", "google-chrome-stable", "chromium", "chromium-browser", "chrome", "microsoft-edge", "msedge"];

/// The usual places that are not on `PATH`, for the system `os` with the environment `variable`.
fn usual_places(os: &str, variable: impl Fn(&str) -> Option<PathBuf>) -> Vec<PathBuf> {
    let (roots, programs): (Vec<Option<PathBuf>>, &[&str]) = match os {
        "macos" => (
            vec![Some("/Applications".into()), variable("HOME").map(|home| home.join("Applications"))],
            &[
                "Google Chrome.app/Contents/MacOS/Google Chrome",
                "Chromium.app/Contents/MacOS/Chromium",
                "Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
            ],
        ),
        "windows" => (
            ["ProgramFiles", "ProgramFiles(x86)", "LocalAppData"].map(variable).into(),
            &[
                "Google/Chrome/Application/chrome.exe",
                "Chromium/Application/chrome.exe",
                "Microsoft/Edge/Application/msedge.exe",
            ],
        ),
        _ => {
            (vec![Some("/".into())], &["opt/google/chrome/chrome", "snap/bin/chromium", "opt/microsoft/msedge/msedge"])
        }
    };
    programs.iter().flat_map(|program| roots.iter().flatten().map(move |root| root.join(program))).collect()
}

pub(crate) fn browser(config: &Config) -> Result<PathBuf, Problem> {
    if let Some(chosen) = &config.browser {
        let missing = |_| Problem::new(Code::BrowserNotFound, format!("there is no browser at {}", chosen.display()));
        return which::which(chosen).map_err(missing);
    }
    let places = usual_places(std::env::consts::OS, |name| std::env::var_os(name).map(PathBuf::from));
    (ON_PATH.iter().find_map(|name| which::which(name).ok()))
        .or_else(|| places.into_iter().find(|place| place.is_file()))
        .ok_or_else(|| Problem::new(Code::BrowserNotFound, "no Chrome, Chromium or Edge is installed"))
}

/// Every installed driver that might match the browser.
pub(crate) fn drivers(edge: bool) -> Vec<PathBuf> {
    let (names, places): (&[&str], &[&str]) = if edge {
        (&["msedgedriver"], &[])
    } else {
        (
            &["chromedriver", "chromium.chromedriver"],
            &["/usr/lib/chromium/chromedriver", "/opt/homebrew/bin/chromedriver"],
        )
    };
    let on_path = names.iter().filter_map(|name| which::which_all(name).ok()).flatten();
    let mut found: Vec<PathBuf> = Vec::new();
    for driver in on_path.chain(places.iter().map(Path::new).filter(|place| place.is_file()).map(Path::to_path_buf)) {
        if !found.iter().any(|known| known.canonicalize().ok() == driver.canonicalize().ok()) {
            found.push(driver);
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_system_is_searched_in_its_own_places_with_chrome_first() {
        let variable = |name: &str| (name != "ProgramFiles(x86)").then(|| PathBuf::from(format!("/{name}")));
        let windows = usual_places("windows", variable);
        assert_eq!(
            windows[..2],
            ["/ProgramFiles", "/LocalAppData"].map(|root| Path::new(root).join("Google/Chrome/Application/chrome.exe"))
        );
        assert!(windows[5].ends_with("msedge.exe"));
        assert!(usual_places("macos", variable)[1].starts_with("/HOME/Applications/Google Chrome.app"));
        assert_eq!(usual_places("linux", variable)[0], Path::new("/opt/google/chrome/chrome"));
    }
}
