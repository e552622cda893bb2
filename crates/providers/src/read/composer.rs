//! Reads the composer: its editor, its text and its buttons.

use lastword_core::page::{Chip, ChipState, Composer};
use lastword_markdown::dom::{self, Css};
use lastword_ports::browser::Trigger;
use scraper::{ElementRef, Node};

use super::element::{button, click_target, handle, is_disabled, labels, visible_in};
use super::page::Page;

/// Set by the page script on a text field of one line.
const TYPED: &str = "data-lw-value";

/// Two matches are as bad as none: acting on the wrong one would go unnoticed.
fn only<T>(mut found: impl Iterator<Item = T>) -> Option<T> {
    found.next().filter(|_| found.next().is_none())
}

pub(super) fn read(page: &Page) -> Option<Composer> {
    let (rules, around) = (&page.rules.composer, &page.around);
    let editor = rules.editors.values().find_map(|css| only(around.visible(css)))?;
    let stop = around.first(&rules.stop).map(button);
    let usable = |control: &ElementRef| !is_disabled(*control) && Some(*control) != stop;
    let send = match (&rules.message, &rules.send) {
        (Some(message), _) => Some(Trigger::Message(message.clone())),
        (None, Some(button)) => only(around.visible(button)).filter(usable).map(|it| Trigger::Button(click_target(it))),
        (None, None) => Some(editor).filter(usable).map(|editor| Trigger::Enter(handle(editor))),
    };
    let uploads = &page.rules.uploads;
    let chips: Vec<ElementRef> = around.visible(&uploads.chips).collect();
    let is_outermost = |chip: &&ElementRef| !dom::ancestors(**chip).any(|above| chips.contains(&above));
    let chip = |chip: &ElementRef| {
        let shows = |css| !visible_in(&[*chip], css).is_empty();
        let state = [(&uploads.failed, ChipState::Failed), (&uploads.uploading, ChipState::Uploading)]
            .into_iter()
            .find(|(css, _)| shows(css));
        Chip { labels: labels(*chip, |_| false), state: state.map_or(ChipState::Still, |(_, state)| state) }
    };
    Some(Composer {
        editor: handle(editor),
        entry: rules.entry.clone(),
        text: typed(editor, rules.not_text.as_ref()),
        send,
        stop: stop.map(handle),
        attachments: chips.iter().filter(is_outermost).map(chip).collect(),
        upload_error: around.first(&uploads.errors).map(dom::text),
        model: page.picker_text(),
        features: page.rules.tools.all().filter(|(_, tool)| page.shows(&tool.on)).map(|(feature, _)| feature).collect(),
    })
}

/// The editor's text as its own model has it: blocks and breaks are newlines, except for the break that
/// only holds a block's last line open.
fn typed(editor: ElementRef, not_text: Option<&Css>) -> String {
    let mut text = dom::attr(editor, TYPED).unwrap_or_default().to_owned();
    let skipped = |element: ElementRef| not_text.is_some_and(|css| css.matches(element));
    let is_block = |node| ElementRef::wrap(node).is_some_and(dom::is_block);
    for node in dom::descend(editor, |inner| !skipped(inner)) {
        if node.prev_sibling().is_some_and(|before| is_block(before) || is_block(node)) {
            text.push('\n');
        }
        match node.value() {
            Node::Text(piece) => text.push_str(piece),
            Node::Element(element) if element.name() == "br" => {
                let mut in_block = std::iter::once(node).chain(node.ancestors()).take_while(|above| !is_block(*above));
                text.extend(in_block.any(|above| above.next_sibling().is_some()).then_some('\n'));
            }
            _ => {}
        }
    }
    if text.chars().all(|c| c == '\u{200b}') { String::new() } else { text }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_editors_nodes_give_its_text() {
        let cases = [
            ("<p><br></p>", ""),
            ("<p>\u{200b}</p>", ""),
            ("<p>a</p><p><br></p><p>  b\tc</p>", "a\n\n  b\tc"),
            ("<p>a<br><br>b<br><br></p>", "a\n\nb\n"),
            ("<p><span>a<br></span><span>b</span></p>", "a\nb"),
            ("a<div><br></div><div>b</div>", "a\n\nb"),
            ("<p><i data-pill>Search</i>tea</p>", "tea"),
        ];
        for (html, expected) in cases {
            let page = dom::parse(&format!("<div id=e>{html}</div>")).unwrap();
            let editor = "#e".parse::<Css>().unwrap().select(page.root_element()).next().unwrap();
            assert_eq!(typed(editor, Some(&"[data-pill]".parse().unwrap())), expected, "{html}");
        }
    }
}
