//! The text that a person reads in a page, in pieces, and how its elements stand to each other.

use lastword_markdown::dom;
use lastword_ports::browser::CLIPPED_ATTRIBUTE;
use lastword_streams::letters;
use scraper::ElementRef;

use crate::read::element::is_hidden;
use crate::rules::Rules;

/// A text node, or a whole formula.
pub(super) struct Piece<'a> {
    pub holder: ElementRef<'a>,
    pub letters: String,
}

pub(super) fn tag<'a>(element: ElementRef<'a>) -> &'a str {
    element.value().name()
}

pub(super) fn contains(outer: ElementRef, inner: ElementRef) -> bool {
    dom::upwards(inner).any(|each| each == outer)
}

pub(super) fn parent(element: ElementRef<'_>) -> Option<ElementRef<'_>> {
    dom::ancestors(element).next()
}

/// The innermost element that holds both.
pub(super) fn around_both<'a>(one: ElementRef<'a>, other: ElementRef) -> ElementRef<'a> {
    let above: Vec<_> = dom::upwards(other).map(|each| each.id()).collect();
    dom::upwards(one).find(|each| above.contains(&each.id())).unwrap_or(one)
}

fn is_clipped(element: ElementRef) -> bool {
    dom::attr(element, CLIPPED_ATTRIBUTE).is_some()
}

pub(super) fn is_formula(element: ElementRef) -> bool {
    tag(element) == "math" || element.value().classes().any(|class| class == "katex")
}

/// What Markdown makes of a paragraph, a list and the like.
pub(super) fn is_prose_block(element: ElementRef) -> bool {
    matches!(tag(element), "p" | "ul" | "ol" | "pre" | "table" | "blockquote" | "h1" | "h2" | "h3" | "h4" | "h5" | "h6")
}

/// Whether it is out of sight, or a part of the page in which no chat is held.
pub(super) fn is_off_the_chat(element: ElementRef, rules: &Rules) -> bool {
    let role = dom::attr(element, "role").unwrap_or_default();
    is_hidden(element)
        || dom::is_inert(element)
        || is_clipped(element)
        || dom::attr(element, "inert").is_some()
        || matches!(tag(element), "nav" | "aside" | "header" | "dialog" | "search" | "svg")
        || matches!(role, "navigation" | "banner" | "search" | "dialog" | "alertdialog" | "menu" | "tooltip")
        || rules.page.ignore.as_ref().is_some_and(|ignore| ignore.matches(element))
}

/// The elements in `root` that are in sight and may be part of a chat, in the page's order.
pub(super) fn in_sight<'a>(root: ElementRef<'a>, rules: &Rules) -> impl Iterator<Item = ElementRef<'a>> {
    let all = dom::descend(root, |inner| !is_off_the_chat(inner, rules)).filter_map(ElementRef::wrap);
    std::iter::once(root).chain(all).filter(|element| !is_off_the_chat(*element, rules))
}

/// The pieces in `root`, without those of controls, reasoning and the editor.
pub(super) fn pieces<'a>(root: ElementRef<'a>, rules: &Rules, editor: Option<ElementRef>) -> Vec<Piece<'a>> {
    // Some apps make a whole message a button.
    let is_control = |it: ElementRef| dom::is_button(it) && !it.descendent_elements().any(is_prose_block);
    let is_read = |it: ElementRef| {
        !is_off_the_chat(it, rules)
            && Some(it.id()) != editor.map(|editor| editor.id())
            && !matches!(tag(it), "select" | "textarea" | "time" | "summary")
            && !((is_control(it) || rules.turns.asides.matches(it)) && !dom::is_in_sentence(it))
            && !it.value().classes().any(|class| class == "sr-only")
    };
    let nodes = dom::descend(root, |inner| is_read(inner) && !is_formula(inner));
    let piece = |node| match ElementRef::wrap(node) {
        Some(formula) if is_formula(formula) && is_read(formula) => {
            let source = formula.descendent_elements().find(|inner| tag(*inner) == "annotation").unwrap_or(formula);
            Some(Piece { holder: formula, letters: letters(&source.text().collect::<String>()) })
        }
        Some(_) => None,
        None => Some(Piece { holder: ElementRef::wrap(node.parent()?)?, letters: letters(node.value().as_text()?) }),
    };
    if is_read(root) { nodes.filter_map(piece).filter(|piece| !piece.letters.is_empty()).collect() } else { Vec::new() }
}

/// Whether a value names a kind of thing, and not one thing or its state at the moment.
pub(super) fn is_keyword(value: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphabetic() || c == '-' || c == '_';
    (1..=40).contains(&value.len()) && value.starts_with(char::is_alphabetic) && value.chars().all(is_plain)
}

/// What an element is, as simple selectors, with those that tend to last first.
pub(super) fn traits(element: ElementRef) -> Vec<String> {
    let own = || element.value().attrs().filter(|(name, _)| is_keyword(name) && !name.starts_with("data-lw-"));
    let is_state = |name: &str, value: &str| name == "data-state" || matches!(value, "true" | "false");
    let named = own().filter(|(name, value)| {
        (name.starts_with("data-") || ["id", "role", "name", "type"].contains(name))
            && is_keyword(value)
            && !is_state(name, value)
    });
    let classes = dom::attr(element, "class").unwrap_or_default().split_whitespace().filter(|class| is_keyword(class));
    (Some(tag(element)).filter(|tag| tag.contains('-') && is_keyword(tag)).map(str::to_owned).into_iter())
        .chain(named.map(|(name, value)| format!("[{name}={value}]")))
        .chain(
            own()
                .filter(|(name, _)| name.starts_with("data-") && *name != "data-state")
                .map(|(name, _)| format!("[{name}]")),
        )
        .chain(classes.map(|class| format!(".{class}")))
        .collect()
}
