//! Finds the nodes that show a chat's prompts, and the site's ids for them.

use std::collections::HashSet;
use std::sync::LazyLock;

use lastword_core::text::shows_prompt;
use lastword_markdown::dom;
use lastword_streams::letters;
use regex::Regex;
use scraper::ElementRef;

use super::text::{Piece, around_both, contains, in_sight, is_prose_block, parent, tag, traits};
use crate::rules::Rules;

/// How many letters of a prompt a bubble may leave out at its start, and between two pieces, as a link's address.
const SKIPPED_FIRST: usize = 12;
const SKIPPED_LATER: usize = 200;

/// A bubble with this many letters of a prompt may have collapsed the rest.
const ENOUGH: usize = 60;

/// How many pieces in a row a bubble may add, such as the header of a code block.
const MOST_ADDED: usize = 3;

/// Where in `rest` a piece ends, if it begins near the start and leaves out little.
fn consume(piece: &str, rest: &[char], skipped: usize) -> Option<usize> {
    let piece: Vec<char> = piece.chars().collect();
    let opening = &piece[..piece.len().min(6)];
    let reach = if piece.len() < 4 { 2 } else { skipped };
    let start = rest.windows(opening.len()).take(reach + 1).position(|window| window == opening)?;
    let mut left = rest[start..].iter().take(piece.len() + piece.len() / 4 + 4).enumerate();
    piece.iter().try_fold(0, |_, wanted| left.find(|(_, c)| *c == wanted).map(|(at, _)| start + at + 1))
}

/// The last of the pieces that show the prompt from the first on.
fn last_piece(pieces: &[Piece], prompt: &[char]) -> Option<usize> {
    let (mut used, mut last) = (consume(&pieces.first()?.letters, prompt, SKIPPED_FIRST)?, 0);
    for (at, piece) in pieces.iter().enumerate().skip(1) {
        if used == prompt.len() || at - last > MOST_ADDED {
            break;
        }
        match consume(&piece.letters, &prompt[used..], SKIPPED_LATER) {
            Some(more) => (used, last) = (used + more, at),
            None if piece.letters.len() > ENOUGH => break,
            None => {}
        }
    }
    (used >= ENOUGH || used * 10 >= prompt.len() * 6).then_some(last)
}

/// Whether the two pieces are in one run of prose, as a line of an answer is with the next.
fn run_together(shown: &Piece, neighbour: &Piece) -> bool {
    let block = |piece: &'_ Piece<'_>| {
        let block =
            dom::upwards(piece.holder).take_while(|it| tag(*it) != "div").filter(|it| is_prose_block(*it)).last()?;
        Some((parent(block)?.id(), tag(block) != "p", dom::attr(block, "class").map(str::to_owned)))
    };
    block(shown).zip(block(neighbour)).is_some_and(|(ours, other)| ours.0 == other.0 && (ours.1 || ours.2 == other.2))
}

/// The elements that show these prompts and nothing else, in the page's order.
pub(super) fn bubbles<'a>(pieces: &[Piece<'a>], prompts: &[String], editor: Option<ElementRef>) -> Vec<ElementRef<'a>> {
    let wanted: Vec<Vec<char>> = prompts.iter().map(|prompt| letters(prompt).chars().collect()).collect();
    let (mut found, mut at) = (Vec::new(), 0);
    while at < pieces.len() {
        let shown = |(prompt, letters): (&String, &Vec<char>)| {
            let last = at + last_piece(&pieces[at..], letters)?;
            let bubble = around_both(pieces[at].holder, pieces[last].holder);
            let before = at.checked_sub(1).is_some_and(|before| run_together(&pieces[at], &pieces[before]));
            let is_quoted = before || pieces.get(last + 1).is_some_and(|next| run_together(&pieces[last], next));
            let is_link = dom::upwards(bubble).any(|it| tag(it) == "a") && !prompt.contains("://");
            let holds_editor = editor.is_some_and(|editor| contains(bubble, editor));
            (!is_quoted && !is_link && !holds_editor && shows_prompt(&dom::text(bubble), prompt))
                .then_some((bubble, at, last))
        };
        let longest = prompts.iter().zip(&wanted).filter_map(shown).max_by_key(|(.., last)| *last);
        at = longest.map_or(at, |(.., last)| last) + 1;
        found.extend(longest);
    }
    // A chat's title can be its first prompt. It stands further from the editor, or right before the prompt itself.
    let nearness = |bubble| editor.map_or(0, |editor| dom::ancestors(around_both(bubble, editor)).count());
    let nearest = found.iter().map(|(bubble, ..)| nearness(*bubble)).max();
    found.retain(|(bubble, ..)| Some(nearness(*bubble)) == nearest);
    let is_title = matches!(found[..], [(title, _, last), (next, first, _), ..]
        if last + 1 == first && dom::text(title) == dom::text(next));
    found.into_iter().skip(usize::from(is_title)).map(|(bubble, ..)| holder_of(bubble)).collect()
}

/// What holds a bubble's paragraphs, so that a prompt of one line and one of many have the same kind of node.
fn holder_of(bubble: ElementRef<'_>) -> ElementRef<'_> {
    let is_frame = |it: &ElementRef| !is_prose_block(*it) && (dom::is_block(*it) || tag(*it).contains('-'));
    let length = |it: ElementRef| letters(&dom::text(it)).len();
    dom::upwards(bubble).take_while(|it| length(*it) == length(bubble)).find(is_frame).unwrap_or(bubble)
}

/// The elements that are drawn as `bubble` is and not as `answer` is: the prompts that someone else has sent.
pub(super) fn lookalikes<'a>(bubble: ElementRef<'a>, answer: ElementRef<'a>, rules: &Rules) -> Vec<ElementRef<'a>> {
    let all_of = |it: ElementRef| dom::upwards(it).flat_map(traits).collect::<HashSet<_>>();
    let own = &all_of(bubble) - &all_of(answer);
    let is_alike = |other: &ElementRef| {
        dom::upwards(*other).map(tag).eq(dom::upwards(bubble).map(tag))
            && traits(*other) == traits(bubble)
            && own.intersection(&all_of(*other)).count() * 3 >= own.len() * 2
            && !dom::text(*other).is_empty()
    };
    let root = dom::upwards(bubble).last().filter(|_| !own.is_empty());
    root.into_iter().flat_map(|root| in_sight(root, rules)).filter(is_alike).collect()
}

static UNIQUE: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new("^[\\w:-]*[0-9a-f][0-9a-f-]{14,}[0-9a-f]$").ok());

/// The attribute that holds the site's id for a prompt, on one of the elements that hold no other, and that id.
/// A site with no rule for ids has none.
pub(super) fn id<'a>(holders: &[ElementRef<'a>], rules: &'a Rules, url: &str) -> Option<(&'a str, &'a str, bool)> {
    let by_rule = rules.turns.ids.values().find_map(|rule| {
        let holder = holders.iter().find(|it| rule.css.matches(**it))?;
        Some((rule.attribute.as_str(), dom::attr(*holder, &rule.attribute).filter(|id| !id.is_empty())?, true))
    });
    let pattern = rules.turns.lasting_id.as_deref().or(UNIQUE.as_ref()).filter(|_| !rules.turns.ids.is_empty());
    let attributes = holders.iter().flat_map(|it| it.value().attrs());
    let mut own =
        attributes.filter(|(name, _)| *name == "id" || (name.starts_with("data-") && !name.starts_with("data-lw-")));
    // What is in the address names the chat.
    let is_id = |value: &str| pattern.is_some_and(|pattern| pattern.is_match(value)) && !url.contains(value);
    by_rule.or_else(|| own.find(|(_, value)| is_id(value)).map(|(name, value)| (name, value, false)))
}
