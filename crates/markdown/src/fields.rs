//! Reads what a form field shows.

use scraper::ElementRef;

use crate::dom;

/// The kinds of `input` that show no text of their own, or must not be read.
const WITHOUT_TEXT: [&str; 10] =
    ["button", "checkbox", "color", "file", "hidden", "image", "password", "radio", "reset", "submit"];

/// The text in a field. `None` for an empty field, and for any other element.
pub fn text(field: ElementRef) -> Option<String> {
    let text = match field.value().name() {
        // Pages measure text with an unseen twin of the field.
        _ if dom::attr(field, "aria-hidden") == Some("true") => return None,
        "textarea" => field.text().collect(),
        "input" if !WITHOUT_TEXT.iter().any(|kind| is_of_type(field, kind)) => dom::value(field)?.to_owned(),
        "select" => shown_options(field).join("\n"),
        _ => return None,
    };
    Some(text).filter(|text| !text.trim().is_empty())
}

pub fn is_of_type(input: ElementRef, kind: &str) -> bool {
    dom::attr(input, "type").is_some_and(|own| own.eq_ignore_ascii_case(kind))
}

/// A list box shows all its options, and a drop-down only the chosen one.
fn shown_options(select: ElementRef) -> Vec<String> {
    let options: Vec<_> = select.descendent_elements().filter(|inner| inner.value().name() == "option").collect();
    let rows = dom::attr(select, "size").and_then(|size| size.trim().parse::<u32>().ok());
    if dom::attr(select, "multiple").is_some() || rows > Some(1) {
        return options.into_iter().filter(|option| !dom::hides(*option)).map(dom::text).collect();
    }
    let chosen = options.iter().rfind(|option| dom::attr(**option, "selected").is_some()).or(options.first());
    chosen.map(|option| dom::text(*option)).into_iter().collect()
}
