//! An answer's Markdown as HTML in which nothing runs and nothing is fetched.

use std::io::Read;

use base64::Engine;
use lastword_base::sha256;
use lastword_core::generated::{SavedFile, picture_kind};
use pulldown_cmark::{CowStr, Event, Options, Parser, Tag, TagEnd};

use super::{Text, is_web};

/// The elements that lastword's own Markdown uses. They pass only when bare, and all other HTML is shown as text.
const ELEMENTS: [&str; 11] = ["strong", "em", "del", "sub", "sup", "u", "ins", "mark", "kbd", "details", "summary"];

/// The largest generated picture that is put into the page.
const MOST_PICTURE_BYTES: u64 = 10 << 20;

/// `scope` keeps its footnotes apart from those of the page's other answers.
pub(super) fn render(markdown: &str, files: &[SavedFile], scope: usize) -> String {
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_TASKLISTS
        | Options::ENABLE_FOOTNOTES
        | Options::ENABLE_MATH;
    // The ends of the links and pictures that have begun, and the raw elements that are open.
    let (mut ends, mut open) = (Vec::new(), Vec::new());
    let scoped = |label: &str| CowStr::from(format!("note-{scope}-{}", &sha256(label)[..8]));
    let events = Parser::new_ext(markdown, options).map(|event| match event {
        Event::Html(raw) | Event::InlineHtml(raw) => Event::InlineHtml(defused(&raw, &mut open).into()),
        Event::Start(Tag::Image { dest_url, .. }) if let Some(data) = picture(&dest_url, files) => {
            ends.push("</span>");
            Event::InlineHtml(format!("<img alt=\"\" src=\"{data}\"><span class=\"caption\">").into())
        }
        Event::Start(Tag::Link { ref dest_url, .. } | Tag::Image { ref dest_url, .. }) => {
            let (start, end) = match Text(dest_url) {
                address if is_web(dest_url) => (format!("<a href=\"{address}\">"), "</a>"),
                address => (format!("<span title=\"{address}\">"), "</span>"),
            };
            ends.push(end);
            let mark = if matches!(event, Event::Start(Tag::Image { .. })) { "[image] " } else { "" };
            Event::InlineHtml((start + mark).into())
        }
        Event::End(TagEnd::Link | TagEnd::Image) => Event::InlineHtml(ends.pop().unwrap_or_default().into()),
        Event::FootnoteReference(label) => Event::FootnoteReference(scoped(&label)),
        Event::Start(Tag::FootnoteDefinition(label)) => Event::Start(Tag::FootnoteDefinition(scoped(&label))),
        other => other,
    });
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events);
    // One left open would restyle every answer after it.
    html.extend(open.iter().rev().map(|name| format!("</{name}>")));
    html
}

fn defused(raw: &str, open: &mut Vec<&'static str>) -> String {
    let mut pieces = raw.split('<');
    let mut html = Text(pieces.next().unwrap_or_default()).to_string();
    for piece in pieces {
        let (tag, after) = piece.split_once('>').unwrap_or_default();
        let passes = match ELEMENTS.iter().find(|name| **name == tag) {
            Some(name) => {
                open.push(name);
                true
            }
            None => {
                matches!(tag, "br" | "br/" | "br /")
                    || open.pop_if(|name| tag.strip_prefix('/') == Some(name)).is_some()
            }
        };
        html += &if passes { format!("<{tag}>{}", Text(after)) } else { format!("&lt;{}", Text(piece)) };
    }
    html
}

/// A picture that was saved with this answer, as a data address. No other file is ever read.
fn picture(address: &str, files: &[SavedFile]) -> Option<String> {
    let saved = files.iter().find(|file| file.path.replace('\\', "/") == address)?;
    let mut bytes = Vec::new();
    std::fs::File::open(&saved.path).ok()?.take(MOST_PICTURE_BYTES).read_to_end(&mut bytes).ok()?;
    let kind = picture_kind(&bytes).filter(|kind| *kind != "svg" && sha256(&bytes) == saved.sha256)?;
    Some(format!(
        "data:image/{};base64,{}",
        kind.replace("jpg", "jpeg"),
        base64::prelude::BASE64_STANDARD.encode(bytes)
    ))
}
