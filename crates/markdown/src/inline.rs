//! Writes one run of inline content, choosing for each mark a spelling that will be read back as that mark.

use std::rc::Rc;

use crate::converted::Image;
use crate::escape::{self, Draft, Flanks, Place};
use crate::{links, math};

#[derive(PartialEq, Eq)]
pub enum Mark {
    Strong,
    Emphasis,
    Strike,
    /// An element that Markdown has no syntax for, such as `sub`.
    Html(&'static str),
    Link {
        url: String,
        title: Option<String>,
    },
}

impl Mark {
    pub fn is_link(&self) -> bool {
        matches!(self, Self::Link { .. })
    }

    fn delimiter(&self) -> Option<&'static str> {
        match self {
            Self::Strong => Some("**"),
            Self::Emphasis => Some("*"),
            Self::Strike => Some("~~"),
            Self::Html(_) | Self::Link { .. } => None,
        }
    }

    fn tag(&self) -> &'static str {
        match self {
            Self::Strong => "strong",
            Self::Emphasis => "em",
            Self::Strike => "del",
            Self::Html(tag) => tag,
            Self::Link { .. } => "a",
        }
    }
}

pub enum Token {
    Text(String),
    Code(String),
    Math(String),
    /// Markdown that is ready as it is.
    Verbatim(String),
    /// A position in the answer's list of images.
    Image(usize),
    SoftBreak,
    HardBreak,
    Open(Rc<Mark>),
    /// Closes the innermost open mark.
    Close,
}

/// A mark and the positions of its two tokens.
struct Span<'a> {
    mark: &'a Mark,
    open: usize,
    close: usize,
    /// `None` once the mark has to be written as HTML.
    delimiter: Option<&'static str>,
}

struct Run<'a> {
    tokens: &'a [Token],
    place: Place,
    spans: Vec<Span<'a>>,
    /// For each token that opens or closes a mark, the position of its span.
    span_of: Vec<Option<usize>>,
}

pub fn write(tokens: &[Token], place: Place, images: &[Image]) -> String {
    let mut run = Run::new(tokens, place);
    // A change alters the neighbours only of the few marks around it, so this ends within a few rounds.
    while run.give_up_misread_delimiters() {}
    run.draft(images).finish(place)
}

impl<'a> Run<'a> {
    fn new(tokens: &'a [Token], place: Place) -> Self {
        let (mut spans, mut open) = (Vec::new(), Vec::new());
        let span_of = tokens.iter().enumerate().map(|(at, token)| match token {
            Token::Open(mark) => {
                open.push(spans.len());
                spans.push(Span { mark, open: at, close: at, delimiter: mark.delimiter() });
                open.last().copied()
            }
            Token::Close => open.pop().inspect(|span| spans[*span].close = at),
            _ => None,
        });
        let span_of = span_of.collect();
        Self { tokens, place, spans, span_of }
    }

    fn delimiter_at(&self, at: usize) -> Option<&'static str> {
        self.spans[(*self.span_of.get(at)?)?].delimiter
    }

    /// The tokens whose delimiters form one run of the same character with the one at `at`.
    fn run_around(&self, at: usize) -> (usize, usize) {
        let sign = |at| self.delimiter_at(at).and_then(|delimiter| delimiter.chars().next());
        let joins = |other: &usize| sign(*other) == sign(at);
        ((0..at).rev().take_while(joins).last().unwrap_or(at), (at + 1..).take_while(joins).last().unwrap_or(at))
    }

    fn flanks(&self, (first, last): (usize, usize)) -> Flanks {
        let edge = |token: &Token, pick: fn(&str) -> Option<char>| match token {
            Token::Text(text) => pick(text),
            Token::SoftBreak => None,
            Token::HardBreak if self.place.has_lines() => None,
            // Every other token starts and ends with punctuation.
            _ => Some('<'),
        };
        let before = first.checked_sub(1).and_then(|at| edge(&self.tokens[at], |text| text.chars().next_back()));
        Flanks::between(before, self.tokens.get(last + 1).and_then(|token| edge(token, |text| text.chars().next())))
    }

    /// `**` opens and closes only beside certain characters: `**"a"**b` is plain text, and such a spelling is common
    /// in languages that put no spaces between words. Returns whether any mark fell back to HTML.
    fn give_up_misread_delimiters(&mut self) -> bool {
        let mut changed = false;
        // Where the last `***` stops having an effect. Inside it, a delimiter that could close would.
        let mut triple_until = 0;
        for index in 0..self.spans.len() {
            let Span { open, close, delimiter: Some(delimiter), .. } = self.spans[index] else { continue };
            let (opening, closing) = (self.run_around(open), self.run_around(close));
            let starts = self.flanks(opening);
            let follows_closer = (opening.0..open).any(|at| matches!(self.tokens[at], Token::Close));
            let closes_triple = delimiter != "~~" && opening.0 == opening.1 && open < triple_until && starts.closes;
            // The mark that opens right after this one closes gives way, which leaves punctuation there.
            let last_closer = (close..=closing.1).take_while(|at| matches!(self.tokens[*at], Token::Close)).last();
            let ends = self.flanks((closing.0, last_closer.unwrap_or(close)));
            if !starts.opens || !ends.closes || follows_closer || closes_triple {
                self.spans[index].delimiter = None;
                changed = true;
            } else if opening.0 < opening.1 {
                triple_until = triple_until.max(close);
            }
        }
        changed
    }

    fn draft(&self, images: &[Image]) -> Draft {
        let mut draft = Draft::default();
        let mut tokens = self.tokens.iter().enumerate();
        while let Some((at, token)) = tokens.next() {
            match token {
                Token::Text(text) => draft.text(text),
                Token::Code(code) if matches!(self.place, Place::Cell) => draft.syntax(&code_in_cell(code)),
                Token::Code(code) => draft.syntax(&code_span(code)),
                Token::Math(tex) if matches!(self.place, Place::Cell) => {
                    draft.syntax(&format!("${}$", math::for_cell(tex)))
                }
                Token::Math(tex) => draft.syntax(&format!("${}$", math::one_line(tex))),
                Token::Verbatim(markdown) => draft.syntax(markdown),
                Token::Image(index) => {
                    let Some(Image { src, alt, .. }) = images.get(*index) else { continue };
                    let alt = escape::only(alt, "\\[]`*_<~$");
                    draft.syntax(&format!("![{alt}]({})", links::destination(src, None)));
                }
                Token::SoftBreak => draft.syntax(if self.place.has_lines() { "\n" } else { " " }),
                Token::HardBreak if !self.place.has_lines() => draft.syntax("<br>"),
                // A line of nothing but spaces would end the paragraph.
                Token::HardBreak => draft.syntax(if draft.at_line_start() { "\\\n" } else { "  \n" }),
                Token::Open(_) | Token::Close => {
                    let Some(span) = self.span_of[at].map(|span| &self.spans[span]) else { continue };
                    if let Some(url) = self.autolink(span) {
                        draft.syntax(&format!("<{url}>"));
                        tokens.nth(1);
                    } else {
                        self.mark(span, at == span.open, &mut draft);
                    }
                }
            }
        }
        draft
    }

    fn mark(&self, span: &Span, opens: bool, draft: &mut Draft) {
        match (span.mark, span.delimiter, opens) {
            (_, Some(delimiter), _) => draft.delimiter(delimiter, opens),
            (Mark::Link { .. }, _, true) => draft.open_link(!self.brackets_pair_up(span)),
            (Mark::Link { url, title }, _, false) => draft.close_link(&links::destination(url, title.as_deref())),
            (mark, _, true) => draft.syntax(&format!("<{}>", mark.tag())),
            (mark, _, false) => draft.syntax(&format!("</{}>", mark.tag())),
        }
    }

    fn autolink(&self, span: &Span<'a>) -> Option<&'a str> {
        let (Mark::Link { url, title: None }, [Token::Text(text)]) = (span.mark, self.inside(span)) else {
            return None;
        };
        (text == url && links::is_web(url) && !url.contains(['`', '$', ';'])).then_some(url)
    }

    fn brackets_pair_up(&self, span: &Span) -> bool {
        let texts = self.inside(span).iter().filter_map(|token| match token {
            Token::Text(text) => Some(text.bytes()),
            _ => None,
        });
        let depth = texts.flatten().try_fold(0usize, |depth, byte| match byte {
            b'[' => Some(depth + 1),
            b']' => depth.checked_sub(1),
            _ => Some(depth),
        });
        depth == Some(0)
    }

    fn inside(&self, span: &Span) -> &'a [Token] {
        self.tokens.get(span.open + 1..span.close).unwrap_or_default()
    }
}

pub fn longest_backtick_run(code: &str) -> usize {
    code.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// Some parsers would end the cell at a bar that follows a backslash, and a code span has no other way to write one.
pub fn code_in_cell(code: &str) -> String {
    if !code.contains("\\|") {
        return code_span(code);
    }
    let spelled = |c: char| if c.is_ascii_punctuation() { format!("&#{};", u32::from(c)) } else { c.to_string() };
    format!("<code>{}</code>", code.chars().map(spelled).collect::<String>())
}

pub fn code_span(code: &str) -> String {
    let ticks = "`".repeat(longest_backtick_run(code) + 1);
    // A reader takes one space off each end when both have one.
    let spaced = code.starts_with(' ') && code.ends_with(' ') && !code.trim_matches(' ').is_empty();
    let pad = if spaced || code.starts_with('`') || code.ends_with('`') { " " } else { "" };
    format!("{ticks}{pad}{code}{pad}{ticks}")
}
