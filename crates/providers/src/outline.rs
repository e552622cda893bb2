//! Lists a page's controls, and decides which of them may be clicked.
//!
//! A click is allowed only where a rule says that it is harmless, so a control with an unknown purpose, or a label in
//! an unknown language, is refused.

use lastword_base::Problem;
use lastword_markdown::dom::{self, Css, Signal, short_text, upwards};
use lastword_ports::outline::{Control, Extent, Item};
use lastword_ports::rules::Named;
use scraper::{ElementRef, Html};

use crate::capture::impersonal;
use crate::read::Page;
use crate::read::element::{handle, is_disabled, is_hidden};
use crate::rules::Rules;

const LONGEST_NAME: usize = 60;

const CONTROLS: [&str; 13] = [
    "button",
    "link",
    "textbox",
    "menuitem",
    "menuitemradio",
    "menuitemcheckbox",
    "option",
    "tab",
    "switch",
    "checkbox",
    "radio",
    "slider",
    "combobox",
];

const REGIONS: [&str; 11] =
    ["main", "banner", "form", "dialog", "alertdialog", "alert", "status", "menu", "listbox", "group", "toolbar"];

struct Walk<'a> {
    rules: &'a Rules,
    extent: &'a Extent,
    root: Option<Css>,
    /// In an unknown layout the rules cannot say what is private or harmless.
    known: bool,
    items: Vec<Item>,
}

pub(crate) fn outline(document: &Html, rules: &Rules, extent: &Extent) -> Result<Vec<Item>, Problem> {
    let root = extent.root.as_deref().map(str::parse::<Css>).transpose();
    let root = root.map_err(|error| Problem::input(error.to_string()))?;
    let known = Page::new(document, rules).layout.is_some();
    let mut walk = Walk { rules, extent, root, known, items: Vec::new() };
    walk.element(document.root_element(), 0, extent.root.is_none());
    Ok(walk.items)
}

fn role(element: ElementRef<'_>) -> Option<&str> {
    let native = match element.value().name() {
        "button" => Some("button"),
        "a" => Some("link"),
        "input" | "textarea" => Some("textbox"),
        "header" => Some("banner"),
        name @ ("main" | "form" | "dialog") => Some(name),
        _ => dom::attr(element, "contenteditable").filter(|value| *value != "false").map(|_| "textbox"),
    };
    dom::attr(element, "role").filter(|role| CONTROLS.contains(role) || REGIONS.contains(role)).or(native)
}

impl Walk<'_> {
    /// The account, the history, cached pages, and the chat's words, which nothing here has proven final.
    fn is_closed(&self, element: ElementRef) -> bool {
        let (page, turns) = (&self.rules.page, &self.rules.turns);
        let closed =
            [&page.private, &turns.bubble, &turns.body].into_iter().chain(&page.ignore).chain(self.rules.panel());
        // The rule for asides is written for a turn, and outside one it can match any button.
        let is_aside = turns.asides.matches(element) && upwards(element).any(|above| turns.rows.matches(above));
        is_hidden(element) || dom::is_inert(element) || is_aside || closed.into_iter().any(|css| css.matches(element))
    }

    fn element(&mut self, element: ElementRef, depth: usize, inside: bool) {
        if depth >= self.extent.max_depth || self.is_closed(element) {
            return;
        }
        let inside = inside || self.root.as_ref().is_some_and(|root| root.matches(element));
        let role = role(element).or(self.rules.turns.rows.matches(element).then_some("turn"));
        let is_control = role.is_some_and(|role| CONTROLS.contains(&role));
        let listed = role.filter(|_| inside && (is_control || !self.extent.interactive));
        let at = self.items.len();
        if let Some(role) = listed {
            let control = is_control.then(|| Control { handle: handle(element), refusal: self.refusal(element) });
            let name = if is_control { self.name(element, role) } else { String::new() };
            self.items.push(Item { depth, role: role.to_owned(), name, states: states(element), control });
        }
        if role != Some("textbox") {
            for child in element.child_elements() {
                self.element(child, depth + usize::from(listed.is_some()), inside);
            }
        }
        let says_nothing = |item: &Item| {
            item.name.is_empty() && item.role != "turn" && item.control.as_ref().is_none_or(|it| it.refusal.is_some())
        };
        if self.extent.compact && self.known && listed.is_some() && self.items.len() == at + 1 {
            self.items.pop_if(|item| says_nothing(item));
        }
    }

    fn name(&self, element: ElementRef, own_role: &str) -> String {
        // A link is named after what it leads to: a chat, a project or an account.
        if !self.known || own_role == "link" {
            return String::new();
        }
        let unread = |inner: ElementRef| self.is_closed(inner) || role(inner) == Some("textbox");
        let text = || short_text(element, &unread).filter(|_| own_role != "textbox");
        let name = dom::attr(element, "aria-label").map(dom::fold).or_else(text).unwrap_or_default();
        // A person's name stands next to their address, so masking the address alone would not do.
        if impersonal(&name) == name { name.chars().take(LONGEST_NAME).collect() } else { String::new() }
    }

    fn refusal(&self, element: ElementRef) -> Option<String> {
        let Rules { page, composer, picker, tools, turns, .. } = self.rules;
        // A click lands on whatever is in the middle of the control, and bubbles up from there.
        let touched =
            || element.descendent_elements().chain(dom::ancestors(element).filter(|above| is_control(*above)));
        let any = |signals: &Named<Signal>| signals.values().any(|signal| signal.matches(element));
        let touches = |signal: &Signal| touched().any(|each| signal.matches(each));
        let is_send = |each| composer.send.iter().any(|send| send.matches(each));
        if touched().any(|each| is_send(each) || dom::attr(each, "type") == Some("submit")) {
            return Some("it sends".into());
        }
        if composer.stop.values().any(touches) {
            return Some("it stops the answer".into());
        }
        if let Some((name, _)) = page.clicks.refuse.iter().find(|(_, signal)| touches(signal)) {
            return Some(format!("the rule page.clicks.refuse.{name} forbids it"));
        }
        if is_disabled(element) {
            return Some("it is disabled".into());
        }
        let in_turn = upwards(element).any(|above| turns.rows.matches(above));
        let opens_menu = picker.buttons.values().any(|css| css.matches(element))
            || [&picker.doors, &tools.menu, &tools.more].into_iter().any(any);
        let alone = touched().filter(|each| is_control(*each)).count() == 1;
        let harmless = self.known && alone && (any(&page.clicks.allow) || opens_menu && !in_turn);
        (!harmless).then(|| "no rule says that it is harmless".into())
    }
}

fn is_control(element: ElementRef) -> bool {
    role(element).is_some_and(|role| CONTROLS.contains(&role))
}

fn states(element: ElementRef) -> Vec<&'static str> {
    let aria = [
        ("aria-expanded", "expanded"),
        ("aria-checked", "checked"),
        ("aria-pressed", "pressed"),
        ("aria-selected", "selected"),
    ];
    let set = aria.into_iter().filter(|(name, _)| dom::attr(element, name) == Some("true")).map(|(_, state)| state);
    set.chain(is_disabled(element).then_some("disabled")).collect()
}

#[cfg(test)]
mod tests {
    use lastword_ports::site::Site;

    use super::*;
    use crate::catalogue::Catalogue;

    const COMPOSER: &str = "<form data-chatgpt-composer><div class=ProseMirror contenteditable=true>draft</div></form>";

    fn items(html: &str) -> Vec<Item> {
        let extent = Extent { compact: false, ..Extent::default() };
        Catalogue::new(None).site("chatgpt").unwrap().outline(html, &extent).unwrap()
    }

    #[test]
    fn only_what_a_rule_allows_is_clickable() {
        let cases = [
            ("the picker", "<button data-codex-intelligence-trigger>高</button>", true),
            ("a dialog's close button", "<div role=dialog><button aria-label=Close></button></div>", true),
            ("the same word elsewhere", "<button aria-label=Close></button>", false),
            ("send", "<button data-testid=send-button data-codex-intelligence-trigger></button>", false),
            ("stop", "<button data-testid=stop-button data-codex-intelligence-trigger></button>", false),
            ("a submenu that shares", "<div role=menuitem aria-haspopup=menu>Share</div>", false),
            ("delete, in a language with no rule", "<button>Poista keskustelu</button>", false),
            ("an icon", "<button aria-haspopup=menu></button>", false),
            ("a picker's word in a turn", "<div data-turn-key=a><button>Advanced</button></div>", false),
            ("a control around another", "<div role=menuitem aria-haspopup=menu><button>x</button></div>", false),
        ];
        for (name, html, clickable) in cases {
            let control = items(&format!("{html}{COMPOSER}")).remove(0).control.unwrap();
            assert_eq!(control.refusal.is_none(), clickable, "{name}");
        }
    }

    #[test]
    fn nothing_personal_is_listed() {
        let page = "<nav><button>secret</button></nav><a href=/g/project>secret</a>
            <div role=menuitem>secret ada@example.com</div>
            <button><span data-testid=accounts-profile-button>secret</span></button>
            <div data-turn-key=a><div data-user-message-bubble=true><button>secret</button></div></div>";
        let listed = format!("{:?}", items(&format!("{page}{COMPOSER}")));
        assert!(!listed.contains("secret") && !listed.contains("draft"), "{listed}");
        let unknown = items("<div><button data-codex-intelligence-trigger>secret</button></div>").remove(0);
        assert!(unknown.name.is_empty() && unknown.control.unwrap().refusal.is_some());
    }
}
