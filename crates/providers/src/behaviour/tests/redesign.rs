//! Changes a page as its vendor might: other names, more wrappers, and parts in other places.

use std::hash::{DefaultHasher, Hash, Hasher};

use lastword_markdown::dom;
use scraper::{ElementRef, Html, Node};

use super::super::text::{is_formula, is_prose_block, tag};

const VOID: [&str; 10] = ["area", "br", "col", "embed", "hr", "img", "input", "source", "track", "wbr"];

/// The classes by which the sites' style sheets clip text for screen readers.
const CLIPPED: [&str; 3] = ["sr-only", "cdk-visually-hidden", "ql-clipboard"];

/// Each change is drawn from the seed, and is the same for a name wherever that stands.
pub struct Redesign {
    pub seed: u64,
    /// How many in a hundred names are changed, and how many in a hundred boxes get a wrapper.
    renamed: u64,
    wrapped: u64,
}

impl Redesign {
    pub const NONE: Self = Self { seed: 0, renamed: 0, wrapped: 0 };

    pub fn new(seed: u64) -> Self {
        let drawn = Self { seed, ..Self::NONE };
        Self {
            seed,
            renamed: [10, 30, 60, 100][drawn.draw("names", 4)],
            wrapped: [0, 5, 25][drawn.draw("wrappers", 3)],
        }
    }

    pub fn draw(&self, about: impl Hash, choices: usize) -> usize {
        let mut hasher = DefaultHasher::new();
        (self.seed, about).hash(&mut hasher);
        (hasher.finish() % choices as u64) as usize
    }

    fn happens(&self, about: impl Hash, in_a_hundred: u64) -> bool {
        (self.draw(about, 100) as u64) < in_a_hundred
    }

    /// The names that come with a library, such as KaTeX, are not the vendor's to change.
    fn name(&self, name: &str, prefix: &str) -> String {
        let is_kept = ["katex", "cm-", "language-", "data-lw-"].iter().any(|library| name.starts_with(library));
        if is_kept || !self.happens(name, self.renamed) {
            return name.to_owned();
        }
        prefix.chars().chain((0..8).map(|at| char::from(b'a' + self.draw((name, at), 26) as u8))).collect()
    }

    /// The page as the page script would copy it. An element has the same handle under every redesign.
    pub fn apply(&self, page: &Html) -> String {
        let mut html = String::from("<!doctype html>");
        self.write(page.root_element(), false, &mut html);
        html
    }

    fn write(&self, element: ElementRef, in_prose: bool, html: &mut String) {
        let escape = |text: &str| text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;");
        let handle = format!("{:?}", element.id()).replace(|c: char| !c.is_ascii_digit(), "");
        let is_box = !in_prose && matches!(tag(element), "div" | "section" | "article" | "form" | "button");
        let is_wrapped = is_box && self.happens(&handle, self.wrapped);
        let name = if tag(element).contains('-') { self.name(tag(element), "x-") } else { tag(element).to_owned() };
        *html += &format!("{}<{name} data-lw-ref=h{handle}", if is_wrapped { "<div>" } else { "" });
        for (key, value) in element.value().attrs() {
            let value = match key {
                "class" => value.split_whitespace().map(|class| self.name(class, "")).collect::<Vec<_>>().join(" "),
                "id" | "data-testid" | "data-test-id" if !value.contains(char::is_numeric) => self.name(value, ""),
                _ => value.to_owned(),
            };
            let key = if key.starts_with("data-") { self.name(key, "data-") } else { key.to_owned() };
            *html += &format!(" {key}=\"{}\"", escape(&value));
        }
        *html +=
            if element.value().classes().any(|class| CLIPPED.contains(&class)) { " data-lw-clipped>" } else { ">" };
        *html += if matches!(tag(element), "pre" | "textarea") { "\n" } else { "" };
        let is_editor = dom::attr(element, "contenteditable").is_some();
        let in_prose =
            in_prose || is_prose_block(element) || is_formula(element) || is_editor || dom::is_button(element);
        let mut children: Vec<_> = element.children().collect();
        // A row of buttons comes in another order, and a sidebar moves to the other side.
        let is_button = |it: ElementRef| it.descendent_elements().any(dom::is_button) && dom::text(it).is_empty();
        let has_editor = || element.descendent_elements().any(|it| dom::attr(it, "contenteditable").is_some());
        let is_toolbar = !in_prose && element.child_elements().all(is_button) && !has_editor();
        let has_sidebar = element.child_elements().next().is_some_and(|first| matches!(tag(first), "nav" | "aside"));
        if !children.is_empty() && self.happens((&handle, "moved"), self.wrapped * 2) && (is_toolbar || has_sidebar) {
            let first = children.iter().position(|node| node.value().is_element()).map_or(0, |at| at + 1);
            children.rotate_left(first);
        }
        for node in children {
            match (ElementRef::wrap(node), node.value()) {
                (Some(inner), _) => self.write(inner, in_prose, html),
                (_, Node::Text(text)) => *html += &escape(text),
                _ => {}
            }
        }
        if !VOID.contains(&tag(element)) {
            *html += &format!("</{name}>");
        }
        *html += if is_wrapped { "</div>" } else { "" };
    }
}
