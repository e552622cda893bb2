//! What lastword asks a remote end for, and what the end's status says of its free slots.

use serde_json::{Value, json};

use crate::config::Config;
use crate::launch;
use crate::link::CAPABILITY;

/// A Grid gives a slot whose stereotype has this capability only to requests with the same value.
const PROFILE: &str = "lastword:profile";

pub(super) fn capabilities(config: &Config, pending: &str, sandbox: bool) -> Value {
    let options = match &config.attach {
        Some(address) => json!({"debuggerAddress": address}),
        None => {
            let ours = launch::ALWAYS.into_iter().chain(launch::UNTHROTTLED);
            let ours =
                ours.chain(config.headless.then_some("--headless=new")).chain((!sandbox).then_some("--no-sandbox"));
            json!({"args": ours.chain(config.browser_args.iter().map(String::as_str)).collect::<Vec<_>>()})
        }
    };
    json!({"capabilities": {"alwaysMatch": {
        "browserName": "chrome",
        "pageLoadStrategy": "none",
        "unhandledPromptBehavior": "dismiss",
        "goog:chromeOptions": options,
        PROFILE: config.profile,
        CAPABILITY: pending,
    }}})
}

/// A browser's data folder can be open in one browser at a time.
pub(super) fn names_a_data_folder(config: &Config) -> bool {
    config.attach.is_none()
        && config.browser_args.iter().any(|arg| arg.trim_start_matches('-').starts_with("user-data-dir"))
}

#[derive(Debug, PartialEq)]
pub(super) enum Capacity {
    /// It is a plain driver, which does not count its sessions.
    NoGrid,
    /// A slot is free, or there is no node yet and a request may bring one up.
    Free,
    Full,
    /// There are nodes, and none is for this profile.
    Unsuited,
}

pub(super) fn capacity(status: &Value, profile: &str) -> Capacity {
    let Some(nodes) = status["nodes"].as_array() else { return Capacity::NoGrid };
    let suits = |slot: &&Value| {
        let has = |name: &str, wanted: &str| {
            slot["stereotype"][name].as_str().is_none_or(|value| value.eq_ignore_ascii_case(wanted))
        };
        has("browserName", "chrome") && has(PROFILE, profile)
    };
    let mut capacity = if nodes.is_empty() { Capacity::Free } else { Capacity::Unsuited };
    for node in nodes {
        let slots = || node["slots"].as_array().into_iter().flatten();
        let busy = slots().filter(|slot| !slot["session"].is_null()).count() as u64;
        let open = node["availability"] == "UP" && node["maxSessions"].as_u64().is_none_or(|most| busy < most);
        for slot in slots().filter(suits) {
            if open && slot["session"].is_null() {
                return Capacity::Free;
            }
            capacity = Capacity::Full;
        }
    }
    capacity
}

/// Such as `Selenium Grid with 2 node(s)` or `chromedriver 156.0.8078.73`.
pub(super) fn describe(status: &Value) -> String {
    match (status["nodes"].as_array(), status["build"]["version"].as_str()) {
        (Some(nodes), _) => format!("Selenium Grid with {} node(s)", nodes.len()),
        (None, Some(version)) => format!("chromedriver {}", version.split(' ').next().unwrap_or_default()),
        (None, None) => "WebDriver".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn capacity_is_a_free_chrome_slot_of_this_profile_on_a_node_that_can_take_it() {
        let slot = |browser: &str, profile: Option<&str>, busy: bool| json!({"stereotype": {"browserName": browser, PROFILE: profile}, "session": busy.then_some(1)});
        let node = |state: &str, most: u32, slots: &[Value]| json!({"availability": state, "maxSessions": most, "slots": slots});
        let (free, busy) = (|| slot("chrome", None, false), || slot("chrome", None, true));
        let cases = [
            (vec![], Capacity::Free),
            (vec![node("UP", 1, &[busy()]), node("UP", 1, &[free()])], Capacity::Free),
            (vec![node("UP", 1, &[slot("chrome", Some("Work"), false)])], Capacity::Free),
            (vec![node("UP", 1, &[busy()]), node("DOWN", 1, &[free()])], Capacity::Full),
            (vec![node("UP", 1, &[slot("firefox", None, true), free()])], Capacity::Full),
            (vec![node("UP", 2, &[slot("chrome", Some("home"), false), busy()])], Capacity::Full),
            (
                vec![node("UP", 2, &[slot("chrome", Some("home"), false), slot("firefox", None, false)])],
                Capacity::Unsuited,
            ),
        ];
        for (nodes, expected) in cases {
            assert_eq!(capacity(&json!({"nodes": nodes}), "work"), expected, "{nodes:?}");
        }
        assert_eq!(capacity(&json!({"ready": true}), "work"), Capacity::NoGrid);
    }
}
