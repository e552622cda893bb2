//! The page script, and the expressions that call it.

use lastword_core::browser::Taps;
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

/// Installs the script in a top-level document, unless it is there already.
pub(crate) fn install(taps: &Taps) -> String {
    format!("if (window === top && !{SLOT}) {SLOT} = (() => {{\n{SOURCE}\nreturn start({});\n}})();", json!(taps))
}

/// Calls one of the script's functions. Arguments and results travel as JSON, so text stays text.
/// The expression is `undefined` where the script is missing.
pub(crate) fn call(function: &str, arguments: &Value) -> String {
    format!("{SLOT} && (async () => JSON.stringify(await {SLOT}.{function}(...{arguments}) ?? null))()")
}

/// The same for a function that returns an element, which stays in the page.
pub(crate) fn element(function: &str, arguments: &Value) -> String {
    format!("{SLOT}.{function}(...{arguments})")
}

/// A WebDriver script for any frame, in which `body` can use `page`.
pub(crate) fn in_frame(body: &str) -> String {
    format!("const page = {SLOT} ??= (() => {{\n{SOURCE}\nreturn start(null);\n}})();\n{body}")
}
