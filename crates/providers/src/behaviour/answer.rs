//! Tells an answer from the labels, reasoning and controls that follow a prompt with it.

use lastword_markdown::dom;
use scraper::ElementRef;

use super::agreement::{DISTINCT, Witness};
use super::names::{COPY, is_stop, name};
use super::text::{around_both, contains, in_sight, is_prose_block, parent, pieces, tag, traits};
use crate::read::element::outermost;
use crate::rules::Rules;

/// The most letters that the header of a code block has.
const LONGEST_HEADER: usize = 30;

/// An element that holds prose, with the letters that are in no other such element inside it.
struct Passage<'a> {
    element: ElementRef<'a>,
    letters: String,
    has_blocks: bool,
}

#[derive(Default)]
pub(super) struct Found<'a> {
    pub bodies: Vec<ElementRef<'a>>,
    /// Code blocks with their headers.
    pub cards: Vec<ElementRef<'a>>,
    /// Nothing says which of several kinds of passage is the answer.
    pub is_doubtful: bool,
}

/// Each listing in `region`, with the widest element that adds only a header to it.
fn cards<'a>(region: &[ElementRef<'a>], rules: &Rules) -> Vec<(ElementRef<'a>, ElementRef<'a>)> {
    let is_listing = |it: &ElementRef| {
        let is_block_of_code = || tag(*it) == "code" && it.text().any(|text| text.contains('\n'));
        let is_editor = rules.markup.virtual_code.as_ref().is_some_and(|code| code.content.matches(*it));
        (tag(*it) == "pre" || is_editor || is_block_of_code())
            && !it.descendent_elements().skip(1).any(|it| tag(it) == "pre")
    };
    let mut found: Vec<(ElementRef, ElementRef)> = Vec::new();
    for root in region {
        for listing in in_sight(*root, rules).filter(is_listing) {
            if found.last().is_some_and(|(known, _)| contains(*known, listing)) {
                continue;
            }
            let size = |it| pieces(it, rules, None).iter().map(|piece| piece.letters.len()).sum::<usize>();
            let is_frame = |it: &ElementRef| {
                let beside = dom::descend(*it, |inner| inner != listing).filter_map(ElementRef::wrap);
                let has_prose = beside.filter(|inner| is_prose_block(*inner)).any(|inner| !contains(inner, listing));
                !has_prose
                    && contains(*root, *it)
                    && *it != *root
                    && !matches!(tag(*it), "li" | "blockquote" | "td" | "p")
            };
            let (own, above) = (size(listing), dom::ancestors(listing).take_while(is_frame));
            let mut sizes = above.map(|it| (it, size(it))).skip_while(|(_, size)| *size == own);
            let card = sizes.next().filter(|(_, size)| *size <= own + LONGEST_HEADER).map_or(listing, |(card, _)| card);
            found.push((listing, card));
        }
    }
    found
}

fn passages<'a>(
    region: &[ElementRef<'a>],
    cards: &[(ElementRef<'a>, ElementRef<'a>)],
    rules: &Rules,
) -> Vec<Passage<'a>> {
    let mut found: Vec<Passage> = Vec::new();
    for root in region {
        for piece in pieces(*root, rules, None) {
            let card = cards.iter().find(|(_, card)| contains(*card, piece.holder));
            if card.is_some_and(|(listing, _)| !contains(*listing, piece.holder)) {
                continue;
            }
            let start = card.map_or(piece.holder, |(_, card)| *card);
            let within = || dom::upwards(start).take_while(|it| Some(*it) != parent(*root));
            let block = within().filter(|it| is_prose_block(*it)).last().or(card.map(|(_, card)| *card));
            let element = match block {
                Some(block) => parent(block).filter(|_| block != *root).unwrap_or(block),
                None => within().find(|it| dom::is_block(*it) || tag(*it).contains('-')).unwrap_or(*root),
            };
            match found.iter_mut().find(|passage| passage.element == element) {
                Some(passage) => passage.letters += &piece.letters,
                None => found.push(Passage { element, letters: piece.letters, has_blocks: block.is_some() }),
            }
        }
    }
    found
}

fn is_label(passage: &Passage, region: &[ElementRef], rules: &Rules) -> bool {
    let in_region = |it: &ElementRef| region.iter().any(|root| contains(*root, *it));
    let fits = |it: ElementRef| rules.turns.labels.values().any(|label| label.matches(it));
    dom::upwards(passage.element).take_while(in_region).any(fits)
}

/// The passage with the most text, whether or not it was carried.
pub(super) fn longest<'a>(region: &[ElementRef<'a>], rules: &Rules) -> Option<ElementRef<'a>> {
    let passages = passages(region, &[], rules).into_iter();
    passages.max_by_key(|passage| (passage.has_blocks, passage.letters.len())).map(|passage| passage.element)
}

fn kind(element: ElementRef<'_>) -> (&str, Vec<String>) {
    (tag(element), traits(element))
}

/// Whether a control folds it away apart from `last`, as reasoning is.
fn is_folded_apart(element: ElementRef, last: ElementRef) -> bool {
    let folds = |it: ElementRef| tag(it) == "details" || dom::attr(it, "aria-expanded").is_some();
    let apart = dom::ancestors(element).take_while(|it| !contains(*it, last)).last();
    apart.is_some_and(|apart| {
        dom::upwards(element).any(folds) || apart.descendent_elements().take_while(|it| *it != element).any(folds)
    })
}

/// The elements of `region` that the site's rules or its traffic show to be the answer.
pub(super) fn find<'a>(region: &[ElementRef<'a>], rules: &Rules, witness: &Witness) -> Found<'a> {
    let cards = cards(region, rules);
    let mut passages = passages(region, &cards, rules);
    let is_said = |it: &Passage| witness.said.as_ref().is_some_and(|said| said.holds(&it.letters));
    // A rule for labels that has half stopped matching can take in the answer itself.
    passages.retain(|it| is_said(it) || !is_label(it, region, rules));
    let those = |test: &dyn Fn(&Passage) -> bool| {
        passages.iter().filter(|it| test(it)).map(|it| it.element).collect::<Vec<_>>()
    };
    let mut chosen = those(&is_said);
    let is_by_chance = chosen.is_empty() && !witness.has_ended();
    if is_by_chance {
        chosen = those(&|it| it.letters.chars().count() >= DISTINCT && witness.carried.holds(&it.letters, false));
        if chosen.is_empty() {
            chosen = those(&|it| it.has_blocks && witness.carried.holds(&it.letters, false));
        }
    }
    // The other messages of a reply are drawn alike, and what is known of a stream with no true end is only its last.
    if let (false, Some(&last)) = (witness.has_ended(), chosen.last()) {
        let is_alike = |it: &Passage| it.has_blocks && chosen.iter().any(|known| kind(*known) == kind(it.element));
        chosen = those(&|it| (chosen.contains(&it.element) || is_alike(it)) && !is_folded_apart(it.element, last));
    }
    let is_answer = |body: &ElementRef| {
        let mut inside = passages.iter().filter(|it| contains(*body, it.element)).peekable();
        !witness.has_ended() || inside.peek().is_none() || inside.any(|it| chosen.contains(&it.element))
    };
    let by_rule =
        region.iter().flat_map(|root| outermost(*root, &rules.turns.body, |it| rules.turns.asides.matches(it)));
    let by_rule: Vec<_> = by_rule.filter(is_answer).collect();

    let mut bodies: Vec<ElementRef> = Vec::new();
    for element in region.iter().flat_map(|root| root.descendent_elements()) {
        let is_wanted = chosen.contains(&element) || by_rule.contains(&element);
        if is_wanted && !bodies.last().is_some_and(|outer| contains(*outer, element)) {
            bodies.push(element);
        }
    }
    let is_doubtful = is_by_chance && by_rule.is_empty() && bodies.windows(2).any(|two| kind(two[0]) != kind(two[1]));
    // Some pages wrap each paragraph, and a rule or a picture between two has no text to be found by.
    if let ([first, .., last], true) = (&bodies[..], by_rule.is_empty()) {
        let whole = around_both(*first, *last);
        let is_taken = |it: ElementRef| bodies.iter().any(|body| contains(*body, it));
        let is_in_card = |it: ElementRef| cards.iter().any(|(_, card)| contains(*card, it));
        let has_more = passages.iter().any(|it| contains(whole, it.element) && !is_taken(it.element))
            || in_sight(whole, rules)
                .any(|it| (dom::is_button(it) || rules.turns.asides.matches(it)) && !is_taken(it) && !is_in_card(it));
        if !has_more && region.iter().any(|root| contains(*root, whole)) {
            bodies = vec![whole];
        }
    }
    let cards =
        cards.into_iter().filter(|(listing, card)| tag(*listing) != "pre" || listing != card).map(|(_, card)| card);
    Found { cards: cards.collect(), bodies, is_doubtful }
}

/// The buttons that follow an answer's last body in these rows, if they make an action bar.
pub(super) fn action_bar<'a>(rows: &[ElementRef<'a>], last_body: ElementRef<'a>, rules: &Rules) -> Vec<ElementRef<'a>> {
    let after = rows.iter().flat_map(|row| in_sight(*row, rules)).skip_while(|it| *it != last_body);
    let buttons: Vec<_> =
        after.filter(|it| dom::is_button(*it) && !contains(last_body, *it) && !is_stop(*it)).collect();
    if buttons.len() > 1 || buttons.iter().any(|it| COPY.is_in(&name(*it))) { buttons } else { Vec::new() }
}
