//! A part of a page in which signals are looked for.

use lastword_base::{Code, Problem};
use lastword_markdown::dom::{self, Css, Signal, Words, short_text};
use lastword_ports::rules::Named;
use scraper::ElementRef;

use super::element::is_hidden;
use crate::rules::Trouble;

/// The longest quotation from a page in a message.
const LONGEST_QUOTE: usize = 300;

/// Whether an element holds the chat's own words, which can quote any label.
type Quoted<'a> = Box<dyn Fn(ElementRef) -> bool + 'a>;

struct Member<'a> {
    element: ElementRef<'a>,
    hidden: bool,
    /// It is inside an element that is quoted.
    quoted: bool,
}

pub(crate) struct Scope<'a> {
    members: Vec<Member<'a>>,
    /// What is inside the quoted elements. It is most of a page, and few signals look there.
    inner: Vec<Member<'a>>,
    quoted: Quoted<'a>,
}

/// A problem whose message ends with the site's own words, if there are any.
pub(super) fn quoting(code: Code, says: &str, words: Option<String>) -> Problem {
    match words.filter(|words| !words.is_empty()) {
        Some(words) => {
            Problem::new(code, format!("{says}: {:?}", words.chars().take(LONGEST_QUOTE).collect::<String>()))
        }
        None => Problem::new(code, says),
    }
}

fn is_editor(element: ElementRef) -> bool {
    dom::attr(element, "contenteditable").is_some()
}

impl<'a> Scope<'a> {
    /// The roots and what is under them. `admit` is told whether an element is hidden, and can leave it out whole.
    pub fn new(
        roots: &[ElementRef<'a>],
        quoted: Quoted<'a>,
        mut admit: impl FnMut(ElementRef<'a>, bool) -> bool,
    ) -> Self {
        let (mut members, mut inner) = (Vec::new(), Vec::new());
        let mut waiting: Vec<Member> =
            roots.iter().rev().map(|root| Member { element: *root, hidden: false, quoted: false }).collect();
        while let Some(mut member) = waiting.pop() {
            member.hidden |= is_hidden(member.element);
            if admit(member.element, member.hidden) {
                let (hidden, quoted) = (member.hidden, member.quoted || quoted(member.element));
                let children = member.element.children().rev().filter_map(ElementRef::wrap);
                waiting.extend(children.map(|element| Member { element, hidden, quoted }));
                let is_editors = || member.element.parent().and_then(ElementRef::wrap).is_some_and(is_editor);
                if member.quoted && !is_editors() { inner.push(member) } else { members.push(member) }
            }
        }
        Self { members, inner, quoted }
    }

    /// The visible matches that are not inside anything quoted.
    pub fn visible(&self, css: &Css) -> impl Iterator<Item = ElementRef<'a>> {
        let shown = self.members.iter().filter(|member| !member.hidden && !member.quoted);
        shown.map(|member| member.element).filter(move |element| css.matches(*element))
    }

    /// The same, hidden or not.
    pub fn present(&self, css: &Css) -> impl Iterator<Item = ElementRef<'a>> {
        let unquoted = self.members.iter().filter(|member| !member.quoted);
        unquoted.map(|member| member.element).filter(move |element| css.matches(*element))
    }

    fn skipped_by(&self, signal: &Signal) -> impl Fn(ElementRef) -> bool {
        // A notice never wraps the composer or the transcript, but one can be drawn like an answer's body.
        let leftover = signal.of == Words::Leftover;
        move |inner| (self.quoted)(inner) && (leftover || is_editor(inner))
    }

    pub fn find(&self, signal: &Signal) -> Option<ElementRef<'a>> {
        let skipped = self.skipped_by(signal);
        let reads = signal.reads();
        // An editor and its lines have attributes of their own, but their words are the user's.
        let eligible =
            |member: &&Member| (signal.even_hidden || !member.hidden) && (signal.in_body || !member.quoted || !reads);
        let candidates = self.members.iter().chain(if signal.in_body { &self.inner[..] } else { &[] });
        let mut matches = (candidates.filter(eligible).map(|member| member.element))
            .filter(|element| signal.matches_outside(*element, &skipped) && !(reads && is_editor(*element)));
        let first = matches.next()?;
        (1 + matches.take(signal.at_least).count() >= signal.at_least).then_some(first)
    }

    /// What the first of these signals finds that finds anything.
    pub fn first(&self, signals: &Named<Signal>) -> Option<ElementRef<'a>> {
        signals.values().find_map(|signal| self.find(signal))
    }

    /// The names of the signals that show.
    pub fn names(&self, signals: &Named<Signal>) -> Vec<String> {
        signals.iter().filter(|(_, signal)| self.find(signal).is_some()).map(|(name, _)| name.clone()).collect()
    }

    /// The problem, with the site's own words, if it shows.
    pub fn problem(&self, trouble: &Trouble) -> Option<Problem> {
        let element = self.find(&trouble.when)?;
        let wraps_chat = element.descendent_elements().skip(1).any(|inner| (self.quoted)(inner));
        let own = short_text(element, &self.skipped_by(&trouble.when)).filter(|_| trouble.when.reads() || !wraps_chat);
        Some(quoting(trouble.code, &trouble.says, own.map(|own| self.with_neighbours(element, own))))
    }

    /// A notice can be split over sibling lines, with the reset time on the other one.
    fn with_neighbours(&self, element: ElementRef, own: String) -> String {
        let is_line = matches!(element.value().name(), "p" | "span" | "h1" | "h2" | "h3" | "h4")
            && dom::attr(element, "role").is_none();
        let parent = element.parent().and_then(ElementRef::wrap).filter(|_| is_line);
        let whole = parent.and_then(|parent| short_text(parent, &self.quoted));
        whole.filter(|whole| whole.len() <= LONGEST_QUOTE && whole.contains(&own)).unwrap_or(own)
    }
}
