//! Takes generated Markdown through HTML and back, and compares what a Markdown parser makes of the two.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::{Markup, convert, dom};

const WORDS: &[&str] = &["a", "word", "x", "1", "20", " ", " ", " ", "語", "한", "é", "“", "。", "🙂", "amp", "a@b.c"];
const SIGNS: &str = r##"*_~`$[]()<>!\&;#-+=|:."^/"##;
const CODE: &[&str] = &["a", " ", "  ", "`", "``", "```", "~~~", "*", "<b>", "&amp;", "\\", "# ", "- ", "> ", "語"];
const CROWD: &[&str] = &[
    "strong", "strong", "em", "em", "del", "[", "a", "a", " ", " ", ".", r"\*", r"\_", r"\~", r"\`", r"\\", r"\[",
    r"\]", r"\(", r"\)", r"\!", r"\<", r"\>", r"\:", "`c`.", "a\na",
];
const URLS: &[&str] =
    &["https://example.org/a", "https://example.org/a_(b)?c=1&d=2#e", r"https://example.org/\(", "/a \"t\\\"t\""];

fn text() -> impl Strategy<Value = String> {
    let sign = select(SIGNS.chars().collect::<Vec<_>>()).prop_map(|sign| format!("\\{sign}"));
    vec(prop_oneof![select(WORDS).prop_map(str::to_owned), sign], 1..5).prop_map(|pieces| pieces.concat())
}

fn inline(breaks: &'static [&'static str]) -> BoxedStrategy<String> {
    let code = vec(select(CODE), 0..4).prop_map(|pieces| format!(".{0} c{1}c {0}.", "`".repeat(10), pieces.concat()));
    let image = (text(), select(&URLS[..3])).prop_map(|(alt, url)| format!("i![a{alt}a]({url})"));
    let leaf = prop_oneof![12 => text(), 2 => code, 1 => image, 2 => select(breaks).prop_map(str::to_owned)];
    let nested = leaf.prop_recursive(3, 12, 3, |inner| {
        let content = || vec(inner.clone(), 1..4).prop_map(|pieces| pieces.concat());
        prop_oneof![
            // Tags reach the places where delimiters would not take effect.
            4 => (select(&["strong", "em", "del", "sub"][..]), content())
                .prop_map(|(tag, inside)| format!("<{tag}>{inside}</{tag}>")),
            1 => (select(&["**", "*", "~~"][..]), text()).prop_map(|(sign, inside)| format!(" {sign}m{inside}m{sign} ")),
            1 => (content(), select(URLS)).prop_map(|(inside, url)| format!("[l{inside}]({url})")),
        ]
    });
    // The entity keeps a line from starting as an HTML block or as indented code, and leaves no trace.
    (vec(nested, 1..5), any::<bool>())
        .prop_map(|(pieces, lead)| format!("{}{}", if lead { "w" } else { "&#32;" }, pieces.concat()))
        .prop_filter("has content", |line| !structure(line).iter().all(|part| part.starts_with(['|', ' '])))
        .boxed()
}

fn indented(first: &str, rest: &str, block: &str) -> String {
    let lines = block.split('\n').enumerate().map(|(at, line)| format!("{}{line}", if at == 0 { first } else { rest }));
    lines.collect::<Vec<_>>().join("\n")
}

fn document() -> impl Strategy<Value = String> {
    let one_line = || inline(&[" "]);
    let line = vec(select([CODE, &["\t"]].concat()), 0..4).prop_map(|pieces| pieces.concat());
    let code = (select(&["", "rust", "c++"][..]), vec(line, 0..4))
        .prop_map(|(language, lines)| format!("{0}{language}\n{1}x\n{0}", "~".repeat(12), lines.join("\n")));
    let table = (vec(select(&["-", ":-", ":-:", "-:"][..]), 2), vec(one_line(), 4)).prop_map(|(rules, cells)| {
        format!("| {} |\n| {} |\n| {} |", cells[..2].join(" | "), rules.join(" | "), cells[2..].join(" | "))
    });
    let leaf = prop_oneof![
        6 => inline(&["b\nb", "b\n\\-", "b\n1\\. b", "b\n\\=", "b<br>"]),
        1 => (1..=6usize, one_line()).prop_map(|(level, line)| format!("{} {line}", "#".repeat(level))),
        2 => code,
        1 => table,
        1 => Just("___".to_owned()),
    ];
    let block = leaf.prop_recursive(3, 12, 3, |inner| {
        let content = || vec(inner.clone(), 1..3).prop_map(|blocks| blocks.join("\n\n"));
        let marker = select(&["- ", "+ ", "1. ", "9) ", "0. "][..]);
        let item = (select(&["", "", "", "[ ] t\n\n", "[x] t\n\n"][..]), content());
        prop_oneof![
            1 => content().prop_map(|blocks| indented("> ", "> ", &blocks)),
            3 => (marker, vec(item, 1..3), select(&["\n", "\n\n"][..])).prop_map(|(marker, items, gap)| {
                let indent = " ".repeat(marker.len());
                let items = items.iter().map(|(task, blocks)| indented(marker, &indent, &format!("{task}{blocks}")));
                items.collect::<Vec<_>>().join(gap)
            }),
        ]
    });
    vec(block, 1..4).prop_map(|blocks| blocks.join("\n\n"))
}

fn parser(markdown: &str) -> Parser<'_> {
    Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS)
}

/// The blocks, the code's bytes, and each character with the marks on it. How a mark is spelled does not count, nor
/// which side of it a space is on.
fn structure(markdown: &str) -> Vec<String> {
    let (mut parts, mut marks) = (Vec::<String>::new(), Vec::<String>::new());
    let mut in_code = false;
    let is_gap = |part: &mut String| part.starts_with(' ');
    for event in parser(markdown) {
        let mut set = marks.clone();
        set.sort();
        set.dedup();
        let mut gap = |kind: &str| {
            let widest = parts.pop_if(is_gap).map_or(kind.to_owned(), |before| before.max(kind.to_owned()));
            if parts.last().is_some_and(|part| !part.starts_with('|')) {
                parts.push(widest);
            }
        };
        match event {
            Event::Text(code) if in_code => parts.last_mut().unwrap().push_str(&code),
            Event::Text(text) => {
                for c in text.chars() {
                    if c != ' ' {
                        parts.push(format!("'{c} {set:?}"));
                    } else if parts.last().is_some_and(|part| !part.starts_with(['|', ' '])) {
                        parts.push(" ".to_owned());
                    }
                }
            }
            Event::Code(code) => parts.push(format!("`{code}` {set:?}")),
            Event::SoftBreak => gap(" 1 soft break"),
            Event::HardBreak => gap(" 2 hard break"),
            Event::InlineHtml(tag) if &*tag == "<br>" => gap(" 2 hard break"),
            Event::InlineHtml(tag) if !tag.starts_with("</") => marks.push(tag.to_string()),
            Event::Start(Tag::Strong) => marks.push("<strong>".to_owned()),
            Event::Start(Tag::Emphasis) => marks.push("<em>".to_owned()),
            Event::Start(Tag::Strikethrough) => marks.push("<del>".to_owned()),
            Event::Start(Tag::Link { dest_url, title, .. }) => marks.push(format!("link {dest_url} {title}")),
            Event::Start(Tag::Image { dest_url, .. }) => {
                parts.push(format!("image {dest_url} {set:?}"));
                marks.push("alt".to_owned());
            }
            Event::End(TagEnd::Image) => _ = marks.pop(),
            Event::InlineHtml(_)
            | Event::End(TagEnd::Strong | TagEnd::Emphasis | TagEnd::Strikethrough | TagEnd::Link) => _ = marks.pop(),
            block => {
                in_code = matches!(block, Event::Start(Tag::CodeBlock(_)));
                parts.pop_if(is_gap);
                // A tight list has no paragraphs, so their edges count only between two runs of text.
                parts.pop_if(|part| part == "|");
                if !matches!(block, Event::Start(Tag::Paragraph) | Event::End(TagEnd::Paragraph)) {
                    parts.push(format!("|{block:?}"));
                } else if parts.last().is_some_and(|part| !part.starts_with('|')) {
                    parts.push("|".to_owned());
                }
            }
        }
    }
    parts
}

fn survives_html(markdown: &str) -> Result<(), TestCaseError> {
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, parser(markdown));
    let page = dom::parse(&html).unwrap();
    let again = convert(&[page.root_element()], &Markup::default(), None).markdown;
    let (before, after) = (structure(markdown), structure(&again));
    let same = before.iter().zip(&after).take_while(|(before, after)| before == after).count();
    prop_assert!(before == after, "{:?} became {:?} in\n{html}\n{again}", before.get(same), after.get(same));
    Ok(())
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

    #[test]
    fn documents_survive_html(markdown in document()) {
        survives_html(&markdown)?;
    }

    /// Few characters, so that those which pair up meet each other and the marks often.
    #[test]
    fn crowded_signs_survive_html(pieces in vec(select(CROWD), 1..16)) {
        let mut open = Vec::new();
        let mut markdown = String::from("&#32;");
        for piece in pieces {
            match piece {
                "strong" | "em" | "del" | "[" if open.contains(&piece) => markdown.extend(open.pop().map(closer)),
                "strong" | "em" | "del" | "[" => {
                    markdown += &if piece == "[" { "[l".to_owned() } else { format!("<{piece}>") };
                    open.push(piece);
                }
                _ => markdown += piece,
            }
        }
        markdown.extend(open.into_iter().rev().map(closer));
        survives_html(&(markdown + "a"))?;
    }
}

fn closer(opener: &str) -> String {
    if opener == "[" { "](/u)".to_owned() } else { format!("</{opener}>") }
}
