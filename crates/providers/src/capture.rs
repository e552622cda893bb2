//! Writes a live page out for a bug report.
//!
//! Words are masked unless they are known to be the site's own or the chat's, since
//! an unknown layout can put a name or a chat title anywhere.

use std::collections::HashSet;
use std::sync::LazyLock;

use ego_tree::NodeId;
use lastword_base::Code;
use regex::Regex;
use scraper::{ElementRef, Html, Node};

use crate::dom::{self, Css};
use crate::markdown;
use crate::read::turns::group;
use crate::read::{Page, Scope, panel_of};
use crate::rules::{Rules, Signal};

const VOID: [&str; 10] = ["area", "br", "col", "embed", "hr", "img", "input", "source", "track", "wbr"];

/// Attributes that say what an element is, not what it holds.
const STRUCTURE: [&str; 16] = [
    "class",
    "role",
    "type",
    "hidden",
    "inert",
    "disabled",
    "contenteditable",
    "lang",
    "dir",
    "start",
    "colspan",
    "rowspan",
    "align",
    "encoding",
    "display",
    "accept",
];

/// Account ids, tokens and addresses.
static PERSONAL: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"[^\s@<>()]+@[^\s@<>()]+|(?-u)\b[0-9a-f]{8}-[0-9a-f-]{27}\b|\buser-[A-Za-z0-9]{12,}|[A-Za-z0-9+=]{24,}")
        .ok()
});

/// Where an element is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Zone {
    /// Outside the transcript.
    Page,
    /// The history or the account. Only the signs that lastword reads there are kept.
    Private,
    Row,
    /// A prompt, an answer, reasoning or a draft.
    Chat,
    /// A notice or a label that a rule matches.
    Sites,
}

struct Writer<'a> {
    rules: &'a Rules,
    redact: bool,
    /// The elements whose words a rule has matched.
    matched: HashSet<NodeId>,
    html: String,
}

pub(crate) fn sanitise(document: &Html, rules: &Rules, redact: bool) -> String {
    let page = Page::new(document, rules);
    let obstacles =
        rules.page.obstacles.values().filter(|trouble| !matches!(trouble.code, Code::Dialog | Code::AccountChooser));
    let around = obstacles.map(|trouble| &trouble.when).chain(rules.composer.stop.values());
    let mut matched: HashSet<NodeId> =
        around.filter_map(|signal| page.around.find(signal)).map(|found| found.id()).collect();
    let turns = &rules.turns;
    for replies in group(&page.rows, turns).iter().map(|group| &group.replies) {
        let quoted = |element: ElementRef| turns.body.matches(element) || turns.asides.matches(element);
        let scope = Scope::new(replies, Box::new(quoted), |element, _| !turns.prompt.matches(element));
        let signals = turns
            .problems
            .values()
            .map(|trouble| &trouble.when)
            .chain(turns.notices.values())
            .chain(turns.retry.values())
            .chain(turns.in_flight.values())
            .chain(turns.done.values());
        matched.extend(
            signals.filter(|signal| signal.reads()).filter_map(|signal| scope.find(signal)).map(|found| found.id()),
        );
    }
    let mut writer =
        Writer { rules, redact, matched, html: String::from("<!doctype html>\n<meta charset=\"utf-8\">\n") };
    writer.element(document.root_element(), Zone::Page);
    writer.html
}

fn mask(text: &str) -> String {
    let masked = |c: char| match c {
        _ if c.is_whitespace() || c.is_ascii_punctuation() => c,
        _ if c.is_numeric() => '0',
        _ => 'x',
    };
    text.chars().map(masked).collect()
}

pub(crate) fn impersonal(text: &str) -> String {
    PERSONAL.as_ref().map_or_else(
        || mask(text),
        |personal| personal.replace_all(text, |found: &regex::Captures| mask(&found[0])).into_owned(),
    )
}

/// Such as `in_progress` or `fallback-turn-0:2:assistant`.
fn is_keyword(value: &str) -> bool {
    value.len() <= 48 && value.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_:".contains(c))
}

impl Writer<'_> {
    fn zone_of(&self, element: ElementRef, outer: Zone) -> Zone {
        let (turns, composer) = (&self.rules.turns, &self.rules.composer);
        let any = |list: &[&Css]| list.iter().any(|css| css.matches(element));
        let is_draft = || {
            composer.editors.values().any(|editor| editor.matches(element)) || self.rules.uploads.chips.matches(element)
        };
        let is_chat = || any(&[&turns.prompt, &turns.body, &turns.asides]);
        match outer {
            Zone::Chat if !self.matched.contains(&element.id()) => Zone::Chat,
            Zone::Page if turns.rows.matches(element) => {
                if is_chat() {
                    Zone::Chat
                } else {
                    Zone::Row
                }
            }
            _ if self.matched.contains(&element.id())
                && !is_draft()
                && (outer == Zone::Private || !self.rules.page.private.matches(element)) =>
            {
                Zone::Sites
            }
            Zone::Page | Zone::Sites if is_draft() => Zone::Chat,
            Zone::Page if self.rules.page.private.matches(element) => Zone::Private,
            Zone::Page
                if turns.loose_body.matches(element)
                    || panel_of(self.rules).is_some_and(|css| css.matches(element)) =>
            {
                Zone::Chat
            }
            Zone::Row | Zone::Sites if is_chat() => Zone::Chat,
            other => other,
        }
    }

    fn is_account_sign(&self, element: ElementRef) -> bool {
        let fits = |signal: &Signal| signal.fits(element, &|_| false);
        self.rules.page.account.iter().any(|account| account.signs.values().any(fits))
    }

    fn element(&mut self, element: ElementRef, outer: Zone) {
        let name = element.value().name();
        let zone = self.zone_of(element, outer);
        let telling = |inner: ElementRef| self.matched.contains(&inner.id()) || self.is_account_sign(inner);
        let dropped =
            matches!(name, "script" | "style" | "template" | "noscript" | "link" | "meta" | "base" | "object");
        if dropped || (outer == Zone::Private && !element.descendent_elements().any(telling)) {
            return;
        }
        self.html.push('<');
        self.html.push_str(name);
        for (attribute, value) in element.value().attrs() {
            if let Some(value) = self.attribute(element, attribute, value, zone) {
                self.html.push_str(&format!(" {attribute}=\""));
                self.escaped(&value);
                self.html.push('"');
            }
        }
        self.html.push('>');
        if VOID.contains(&name) {
            return;
        }
        if matches!(name, "pre" | "textarea") {
            self.html.push('\n');
        }
        let mut has_sign = false;
        for child in element.children() {
            match (child.value(), ElementRef::wrap(child)) {
                (Node::Text(text), _) => self.text(text, element, zone),
                // One entry of the history shows that there is one, and says nothing of its length.
                (_, Some(_)) if zone == Zone::Private && has_sign && !self.matched.contains(&child.id()) => {}
                (_, Some(inner)) => {
                    has_sign |= zone == Zone::Private && self.is_account_sign(inner);
                    self.element(inner, zone);
                }
                _ => {}
            }
        }
        self.html.push_str(&format!("</{name}>"));
    }

    fn text(&mut self, text: &str, parent: ElementRef, zone: Zone) {
        let in_control = || {
            let mut above = std::iter::once(parent).chain(parent.ancestors().filter_map(ElementRef::wrap));
            above.any(|each| {
                each.value().name() == "form"
                    || dom::attr(each, "role").is_some_and(|role| matches!(role, "menuitemradio" | "radio" | "group"))
            })
        };
        let shown = match zone {
            Zone::Private => "x".to_owned(),
            Zone::Chat | Zone::Row if !self.redact => text.to_owned(),
            Zone::Sites => impersonal(text),
            Zone::Page if !self.redact && in_control() => impersonal(text),
            Zone::Page if in_control() && text.trim().chars().all(char::is_alphabetic) => text.to_owned(),
            _ => mask(text),
        };
        self.escaped(&shown);
    }

    /// The value to write, or `None` to leave the attribute out.
    fn attribute(&self, element: ElementRef, name: &str, value: &str, zone: Zone) -> Option<String> {
        let in_chat = matches!(zone, Zone::Chat | Zone::Row);
        let open = in_chat && !self.redact;
        let is_id = self.rules.turns.ids.values().any(|id| id.attribute == name && id.css.matches(element));
        let is_secret = ["token", "authoriz", "authuser", "session", "csrf", "nonce", "email", "user-id", "account"]
            .iter()
            .any(|word| name.contains(word));
        let holds_words = ["source", "text", "code", "math", "title", "name", "keyword", "label", "placeholder"]
            .iter()
            .any(|end| name.ends_with(end));
        Some(match name {
            "value" | "data-lw-value" if in_chat && markdown::field_text(element).is_some() => {
                if open {
                    value.to_owned()
                } else {
                    mask(value)
                }
            }
            _ if name.starts_with("on")
                || is_secret
                || matches!(
                    name,
                    "value" | "srcset" | "jslog" | "data-lw-ref" | "data-lw-value" | "action" | "srcdoc"
                ) =>
            {
                return None;
            }
            _ if STRUCTURE.contains(&name) || is_id => value.to_owned(),
            "style" => value
                .split(';')
                .filter(|declaration| !declaration.contains(['(', '"', '\'']))
                .collect::<Vec<_>>()
                .join(";"),
            "href" if open && !value.starts_with('/') => value.to_owned(),
            "href" | "src" => self.address(value, zone),
            "aria-label" if zone == Zone::Private => {
                if self.is_account_sign(element) && element.value().name() == "button" {
                    value.to_owned()
                } else {
                    "x".to_owned()
                }
            }
            "aria-label" if zone == Zone::Sites || (zone != Zone::Chat && is_control_label(element, value)) => {
                impersonal(value)
            }
            "title" if element.value().name() == "iframe" && value.starts_with("internal:") => value.to_owned(),
            _ if open && (holds_words || name == "alt") => value.to_owned(),
            _ if !holds_words && name != "alt" && is_keyword(value) => impersonal(value),
            _ if open || name == "id" && zone != Zone::Private => impersonal(value),
            _ => mask(value),
        })
    }

    /// Queries hold signatures, and paths hold ids and titles.
    fn address(&self, value: &str, zone: Zone) -> String {
        let bare = value.split(['?', '#', ',']).next().unwrap_or_default();
        match zone {
            Zone::Chat | Zone::Row if self.redact => format!("https://redacted.invalid/{}", bare.len()),
            Zone::Private | Zone::Page if !bare.starts_with("https://accounts.") => mask(bare),
            _ => impersonal(bare),
        }
    }

    fn escaped(&mut self, text: &str) {
        for c in text.chars() {
            match c {
                '&' => self.html.push_str("&amp;"),
                '<' => self.html.push_str("&lt;"),
                '"' => self.html.push_str("&quot;"),
                '\r' => self.html.push_str("&#13;"),
                c => self.html.push(c),
            }
        }
    }
}

/// A few plain words on a control. Longer labels quote file names and chat titles.
fn is_control_label(element: ElementRef, label: &str) -> bool {
    let is_control = matches!(element.value().name(), "button" | "textarea") || dom::attr(element, "role").is_some();
    is_control && label.split_whitespace().count() <= 4 && label.chars().all(|c| c.is_alphabetic() || c == ' ')
}
