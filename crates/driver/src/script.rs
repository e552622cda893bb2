//! The page script, and the expressions that call it.

use lastword_base::sha256;
use lastword_ports::browser::{Probe, Taps};
use serde_json::{Value, json};

/// The number changes with the script's interface, since a tab can outlive the lastword that opened it.
const SLOT: &str = "window[Symbol.for('lastword.1')]";

const SOURCE: &str = concat!(
    include_str!("../page/changes.js"),
    include_str!("../page/log.js"),
    include_str!("../page/traffic.js"),
    include_str!("../page/snapshot.js"),
    include_str!("../page/scroll.js"),
    include_str!("../page/editor.js"),
    include_str!("../page/pointer.js"),
    include_str!("../page/presses.js"),
    include_str!("../page/clipboard.js"),
    include_str!("../page/files.js"),
    include_str!("../page/main.js"),
);

const WORKER_SOURCE: &str = concat!(include_str!("../page/traffic.js"), include_str!("../page/relay.js"));

/// Where the workers that several tabs share pass on their traffic. A tab's own workers add its id.
const RELAY: &str = "lastword.traffic";

/// The sites wrap an app in a frame inside a frame.
pub(crate) const DEEPEST_FRAME: usize = 3;

/// Installs the script in a top-level document of `tab`, unless it is there already.
pub(crate) fn install(taps: &Taps, tab: &str) -> String {
    let arguments = json!([taps, format!("{RELAY}.{tab}"), RELAY]);
    format!("if (window === top && !{SLOT}) {SLOT} = (() => {{\n{SOURCE}\nreturn start(...{arguments});\n}})();")
}

/// Has a worker of `tab` pass on its traffic, unless it does so already.
pub(crate) fn for_workers(taps: &Taps, tab: &str) -> String {
    let [own, shared] = [json!([taps, format!("{RELAY}.{tab}"), false]), json!([taps, RELAY, true])];
    let arguments = format!("'DedicatedWorkerGlobalScope' in self ? {own} : {shared}");
    format!(
        "self[Symbol.for('{RELAY}')] ??= (() => {{\n{WORKER_SOURCE}\nrelayTraffic(...({arguments}));\nreturn true;\n}})();"
    )
}

/// Calls one of the script's functions. Arguments and results travel as JSON, so text stays text.
/// The expression is `undefined` where the script is missing.
pub(crate) fn call(function: &str, arguments: &Value) -> String {
    format!("{SLOT} && {}", invoke(function, &format!("...{arguments}")))
}

/// The same for a function that returns an element, which stays in the page.
pub(crate) fn element(function: &str, arguments: &Value) -> String {
    format!("{SLOT}.{function}(...{arguments})")
}

/// A WebDriver script for any frame, in which `body` can use `page`.
pub(crate) fn in_frame(body: &str) -> String {
    format!("const page = {SLOT} ??= (() => {{\n{SOURCE}\nreturn start(null);\n}})();\n{body}")
}

fn invoke(function: &str, arguments: &str) -> String {
    format!("(async () => JSON.stringify(await {SLOT}.{function}({arguments}) ?? null))()")
}

/// A probe as a document keeps it. It is most of what a look would send, and seldom changes.
pub(crate) struct KeptProbe {
    pub probe: Probe,
    json: String,
    /// Processes that share a tab share this too, so a document keeps each probe once.
    place: String,
}

impl KeptProbe {
    pub fn new(probe: &Probe) -> Self {
        let json = json!(probe).to_string();
        Self { probe: probe.clone(), place: format!("probe{}", &sha256(&json)[..16]), json }
    }

    /// Calls `look` with the probe that the document has, and is `undefined` where it has none.
    pub fn look(&self, others: &Value) -> String {
        let place = &self.place;
        format!("{SLOT}?.{place} && {}", invoke("look", &format!("{SLOT}.{place}, ...{others}")))
    }

    /// Gives the document the probe first. It is `undefined` where the script is missing.
    pub fn keep_and_look(&self, others: &Value) -> String {
        format!("{SLOT} && ({SLOT}.{} = {}) && {}", self.place, self.json, self.look(others))
    }
}
