//! A page's controls as a list that a program can read, and what a check of the rules finds on it.

use schemars::JsonSchema;
use serde::Serialize;

use crate::browser::Handle;

/// How much of a page an outline lists.
#[derive(Clone, Debug)]
pub struct Extent {
    /// Controls only, without the regions and turns that hold them.
    pub interactive: bool,
    /// Leave out what has no name, cannot be clicked and holds nothing.
    pub compact: bool,
    /// How many levels of the outline to keep.
    pub max_depth: usize,
    /// A CSS selector. Only what it matches, and what is inside that, is listed.
    pub root: Option<String>,
}

impl Default for Extent {
    fn default() -> Self {
        Self { interactive: true, compact: true, max_depth: 6, root: None }
    }
}

/// One line of an outline. It never holds the account, the chat history or the chat's words.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Item {
    pub depth: usize,
    pub role: String,
    pub name: String,
    /// Such as `disabled` or `expanded`.
    pub states: Vec<&'static str>,
    /// `None` for a region.
    pub control: Option<Control>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Control {
    pub handle: Handle,
    /// Why it must not be clicked. `None` only if a rule says that a click is harmless.
    pub refusal: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Finding {
    Ok,
    /// Plain questions still work.
    Warning,
    Failed,
    /// This page, or an earlier failure, gave no chance to tell.
    Skipped,
}

/// One thing that `doctor` looked at.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Check {
    /// `store`, `rules`, `browser`, `driver`, `page`, `sign-in`, or a rule's path in the rules file.
    pub name: String,
    pub finding: Finding,
    pub detail: String,
    /// Selectors for what the page has in the place of a rule's match.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub candidates: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_step: Option<String>,
}

/// What a site's rules find on one page.
#[derive(Clone, Debug, Default)]
pub struct Checkup {
    /// The rules that the page ought to match, and those of a user's patch.
    pub checks: Vec<Check>,
    /// Every rule that matches, by its path, and how many elements it matches.
    pub matches: std::collections::BTreeMap<String, usize>,
}

impl Check {
    pub fn new(name: &str, finding: Finding, detail: impl Into<String>) -> Self {
        Self { name: name.to_owned(), finding, detail: detail.into(), candidates: Vec::new(), next_step: None }
    }
}

impl Item {
    /// Its line, with the ref by which it can be named.
    pub fn line(&self, reference: Option<&str>) -> String {
        let name = Some(&self.name).filter(|name| !name.is_empty()).map(|name| format!("{name:?}"));
        let clickable = reference.and(self.control.as_ref()).filter(|control| control.refusal.is_none());
        let marks = self.states.iter().copied().chain(clickable.map(|_| "clickable")).map(|mark| format!("[{mark}]"));
        let words: Vec<String> =
            reference.map(str::to_owned).into_iter().chain([self.role.clone()]).chain(name).chain(marks).collect();
        format!("{}{}", "  ".repeat(self.depth), words.join(" "))
    }
}
