//! Writes a live page out for a bug report.
//!
//! Words are masked unless they are known to be the site's own or the chat's, since
//! an unknown layout can put a name or a chat title anywhere.

use std::collections::HashSet;
use std::sync::LazyLock;

use ego_tree::NodeId;
use lastword_base::Code;
use lastword_markdown::dom;
use regex::Regex;
use scraper::{ElementRef, Html, Node};

use crate::read::turns::group;
use crate::read::{Page, Scope};
use crate::rules::Rules;

const VOID: [&str; 10] = ["area", "br", "col", "embed", "hr", "img", "input", "source", "track", "wbr"];

/// Attributes that say what an element is, not what it holds.
const STRUCTURE: [&str; 9] = ["class", "role", "type", "hidden", "inert", "disabled", "contenteditable", "lang", "dir"];

/// Attributes that say how a list, a table, a formula or a field is laid out.
const LAYOUT: [&str; 7] = ["start", "colspan", "rowspan", "align", "encoding", "display", "accept"];

/// Attributes that are never written: they hold what was typed, an address, or data of the site's own.
const DROPPED: [&str; 7] = ["value", "srcset", "jslog", "data-lw-ref", "data-lw-value", "action", "srcdoc"];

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
    Notice,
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
        let notices =
            [&turns.notices, &turns.retry, &turns.in_flight, &turns.done].into_iter().flat_map(|it| it.values());
        let signals = turns.problems.values().map(|trouble| &trouble.when).chain(notices).filter(|it| it.reads());
        matched.extend(signals.filter_map(|signal| scope.find(signal)).map(|found| found.id()));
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
        let is_draft = || composer.editors.values().chain([&self.rules.uploads.chips]).any(|css| css.matches(element));
        let is_chat = || [&turns.prompt, &turns.body, &turns.asides].iter().any(|css| css.matches(element));
        let is_document = || [&turns.loose_body].into_iter().chain(self.rules.panel()).any(|css| css.matches(element));
        let is_private = || self.rules.page.private.matches(element);
        let is_matched = self.matched.contains(&element.id());
        match outer {
            Zone::Chat if !is_matched => Zone::Chat,
            Zone::Page if turns.rows.matches(element) && is_chat() => Zone::Chat,
            Zone::Page if turns.rows.matches(element) => Zone::Row,
            _ if is_matched && !is_draft() && (outer == Zone::Private || !is_private()) => Zone::Notice,
            Zone::Page | Zone::Notice if is_draft() => Zone::Chat,
            Zone::Page if is_private() => Zone::Private,
            Zone::Page if is_document() => Zone::Chat,
            Zone::Row | Zone::Notice if is_chat() => Zone::Chat,
            other => other,
        }
    }

    fn is_account_sign(&self, element: ElementRef) -> bool {
        self.rules.page.account.iter().flat_map(|account| account.signs.values()).any(|sign| sign.matches(element))
    }

    fn element(&mut self, element: ElementRef, outer: Zone) {
        let name = element.value().name();
        let zone = self.zone_of(element, outer);
        let is_kept = |inner: ElementRef| self.matched.contains(&inner.id()) || self.is_account_sign(inner);
        let dropped =
            matches!(name, "script" | "style" | "template" | "noscript" | "link" | "meta" | "base" | "object");
        if dropped || (outer == Zone::Private && !element.descendent_elements().any(is_kept)) {
            return;
        }
        self.html.push('<');
        self.html.push_str(name);
        for (attribute, value) in element.value().attrs() {
            if let Some(value) = self.attribute(element, attribute, value, zone) {
                self.html.push_str(&format!(" {attribute}=\"{}\"", escaped(&value)));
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
        let is_choice = |each| matches!(dom::attr(each, "role"), Some("menuitemradio" | "radio" | "group"));
        let in_control = || dom::upwards(parent).any(|each| each.value().name() == "form" || is_choice(each));
        let shown = match zone {
            Zone::Private => "x".to_owned(),
            Zone::Chat | Zone::Row if !self.redact => text.to_owned(),
            Zone::Notice => impersonal(text),
            Zone::Page if !self.redact && in_control() => impersonal(text),
            Zone::Page if in_control() && text.trim().chars().all(char::is_alphabetic) => text.to_owned(),
            _ => mask(text),
        };
        self.html.push_str(&escaped(&shown));
    }

    /// The value to write, or `None` to leave the attribute out.
    fn attribute(&self, element: ElementRef, name: &str, value: &str, zone: Zone) -> Option<String> {
        let in_chat = matches!(zone, Zone::Chat | Zone::Row);
        let open = in_chat && !self.redact;
        let is_id = self.rules.turns.ids.values().any(|id| id.attribute == name && id.css.matches(element));
        let secret_words = ["token", "authoriz", "authuser", "session", "csrf", "nonce", "email", "user-id", "account"];
        let is_secret = secret_words.iter().any(|word| name.contains(word));
        let text_endings = ["source", "text", "code", "math", "title", "name", "keyword", "label", "placeholder"];
        let holds_words = name == "alt" || text_endings.iter().any(|end| name.ends_with(end));
        let is_field = || in_chat && lastword_markdown::field_text(element).is_some();
        let is_plain = |declaration: &&str| !declaration.contains(['(', '"', '\'']);
        let is_account_button = || element.value().name() == "button" && self.is_account_sign(element);
        Some(match name {
            "value" | "data-lw-value" if is_field() && open => value.to_owned(),
            "value" | "data-lw-value" if is_field() => mask(value),
            _ if name.starts_with("on") || is_secret || DROPPED.contains(&name) => return None,
            _ if STRUCTURE.contains(&name) || LAYOUT.contains(&name) || is_id => value.to_owned(),
            "style" => value.split(';').filter(is_plain).collect::<Vec<_>>().join(";"),
            "href" if open && !value.starts_with('/') => value.to_owned(),
            "href" | "src" => self.address(value, zone),
            "aria-label" if zone == Zone::Private => if is_account_button() { value } else { "x" }.to_owned(),
            "aria-label" if zone == Zone::Notice || (zone != Zone::Chat && is_control_label(element, value)) => {
                impersonal(value)
            }
            "title" if element.value().name() == "iframe" && value.starts_with("internal:") => value.to_owned(),
            _ if open && holds_words => value.to_owned(),
            _ if !holds_words && is_keyword(value) => impersonal(value),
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
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;").replace('\r', "&#13;")
}

/// A few plain words on a control. Longer labels quote file names and chat titles.
fn is_control_label(element: ElementRef, label: &str) -> bool {
    let is_control = matches!(element.value().name(), "button" | "textarea") || dom::attr(element, "role").is_some();
    is_control && label.split_whitespace().count() <= 4 && label.chars().all(|c| c.is_alphabetic() || c == ' ')
}
