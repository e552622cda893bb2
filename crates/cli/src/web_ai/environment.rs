//! agbrowse's environment variables. lastword's own, and its flags, beat them.

use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

use lastword_base::Problem;
use lastword_core::archive::ArchiveMode;

use super::Failure;
use crate::args::Global;
use crate::args::values::positive;
use crate::profile::advice;
use crate::setup::{Setup, path_from};

const VENDOR_MAX: &str = "AGBROWSE_PROVIDER_ACTIVE_MAX_PER_KEY";
const GLOBAL_MAX: &str = "AGBROWSE_PROVIDER_ACTIVE_GLOBAL_MAX";
const UPLOAD_TIMEOUT: &str = "AGBROWSE_ATTACHMENT_UPLOAD_TIMEOUT_MS";

/// The address that `CDP_PORT` stands for, if it is what chose the browser.
static ATTACHED: OnceLock<String> = OnceLock::new();

fn variable(name: &str) -> Option<String> {
    std::env::var_os(name).map(|value| value.to_string_lossy().trim().to_owned()).filter(|value| !value.is_empty())
}

/// The home of `web-ai`, if it is not that of the other commands. agbrowse has a `sessions` too, hence the folder.
pub fn moved_home() -> Option<PathBuf> {
    Some(path_from("BROWSER_AGENT_HOME").filter(|_| path_from("LASTWORD_HOME").is_none())?.join("lastword"))
}

/// Adds what the other commands that `message` recommends need, to reach the same home, profile and browser.
pub fn completed(message: &str) -> String {
    let home = moved_home().map(|home| format!("LASTWORD_HOME={}", home.display()));
    let attach = ATTACHED.get().map(|address| format!("LASTWORD_ATTACH={address}"));
    let needed: Vec<_> = home.into_iter().chain(attach).collect();
    if needed.is_empty() || !message.contains("`lastword ") {
        return advice(message);
    }
    format!("{} (with {})", advice(message), needed.join(" and "))
}

pub fn setup(global: &Global) -> Result<Setup, Problem> {
    let mut global = global.clone();
    // Each of these names a browser, and so an account, that the port must not replace.
    let unnamed =
        [&global.attach, &global.webdriver, &global.profile].iter().all(|it| it.as_deref().is_none_or(str::is_empty));
    if let Some(port) = variable("CDP_PORT").filter(|_| unnamed) {
        let number = port.parse::<std::num::NonZeroU16>();
        let number = number.map_err(|_| Problem::input(format!("CDP_PORT must be a port number, not {port:?}")))?;
        global.attach = Some(ATTACHED.get_or_init(|| format!("127.0.0.1:{number}")).clone());
    }
    let mut setup = match moved_home() {
        Some(home) => Setup::in_home(home, &global)?,
        None => Setup::new(&global)?,
    };
    let browser = &mut setup.browser;
    browser.browser = path_from("LASTWORD_BROWSER").or(path_from("CHROME_BINARY_PATH")).or(browser.browser.take());
    browser.never_start = variable("AGBROWSE_WEB_AI_AUTO_START").is_some_and(|value| value == "0");
    // A script that names no vendor means ChatGPT, and one that names no model leaves the picker alone.
    setup.defaults.vendor = None;
    setup.defaults.model_choices.clear();
    setup.defaults.archive = ArchiveMode::default();
    if let Some(most) = variable(VENDOR_MAX).filter(|_| variable("LASTWORD_CHATS_AT_ONCE").is_none()) {
        let count = most.parse::<std::num::NonZeroUsize>();
        let count = count.map_err(|_| Problem::input(format!("{VENDOR_MAX} must be above 0, not {most:?}")))?;
        setup.defaults.pacing.values_mut().for_each(|pacing| pacing.chats_at_once = Some(count.get()));
    }
    Ok(setup)
}

/// The flag's value, or else the variable's.
pub fn upload_timeout(flag: Option<u64>) -> Result<Option<Duration>, Problem> {
    let read =
        |text: String| positive(&text).map_err(|why| Problem::input(format!("{UPLOAD_TIMEOUT} is {text:?}: {why}")));
    let millis = flag.map(Ok).or_else(|| variable(UPLOAD_TIMEOUT).map(read)).transpose()?;
    Ok(millis.map(Duration::from_millis))
}

/// Refuses the variables that would change how a prompt is sent, and have no counterpart.
pub fn check_for_sending() -> Result<(), Failure> {
    if variable("AGBROWSE_REUSE_TAB").is_some_and(|value| value == "1") {
        return Err(Failure::unsupported("AGBROWSE_REUSE_TAB=1", "it uses only tabs of its own, so unset that"));
    }
    if variable(GLOBAL_MAX).is_some() {
        return Err(Failure::unsupported(
            GLOBAL_MAX,
            &format!("it counts chats by vendor, so set {VENDOR_MAX} instead"),
        ));
    }
    Ok(())
}
