//! Reads the cards that stand for a reply's documents, and the side panel that shows one of them.

use lastword_core::generated::Offered;
use lastword_core::page::{Answer, Artifact, Card, Reply, Research};
use lastword_core::warning::Warning;
use lastword_markdown::{convert, dom};
use scraper::ElementRef;
use url::Url;

use super::text::with_sources;
use crate::read::element::{click_target, visible_in};
use crate::read::page::Page;
use crate::read::scope::Scope;
use crate::rules::DocumentRules;

/// What the side panel shows, if that can be read whole.
pub(crate) fn shown_document(page: &Page, base: Option<&Url>) -> Option<Answer> {
    let content = visible_in(&[page.panel()?], &page.rules.documents.as_ref()?.content);
    let converted = convert(&content, &page.rules.markup, base);
    (!converted.has_gaps && !converted.markdown.is_empty()).then(|| converted.into())
}

/// Adds to `reply` its cards, and how far its research has got.
pub(crate) fn read_cards(replies: &[ElementRef], page: &Page, base: Option<&Url>, reply: &mut Reply) {
    let (Some(shape), turns) = (&page.rules.documents, &page.rules.turns) else { return };
    for (title, card) in latest_cards(replies, shape) {
        let download = shape.download.select(card).next();
        if let Some(download) = download {
            let offered = Offered { name: Some(title.clone()), link: None };
            reply.answer.files.push(offered.clone());
            reply.artifacts.push(Artifact { offered, url: None, control: Some(click_target(download)) });
        }
        reply.answer.warnings.push(Warning::PanelOmitted(format!("a document in a side panel ({title})")));
        let open = click_target(shape.title.select(card).next().unwrap_or(card));
        reply.documents.cards.push(Card { title, open, downloads: download.is_some() });
    }
    let quoted = |element: ElementRef| turns.body.matches(element) || turns.asides.matches(element);
    let scope = Scope::new(replies, Box::new(quoted), |element, _| !turns.is_never_answer(element));
    let has_cards = !reply.documents.cards.is_empty();
    match (scope.first(&shape.research), scope.first(&shape.researched)) {
        (_, Some(_)) if has_cards => reply.research = Research::Reported,
        (Some(progress), None) if !has_cards => (reply.research, reply.step) = (Research::Running, step(progress)),
        (None, None) => {}
        _ => reply.research = Research::Announced,
    }
    if has_cards || !reply.in_flight.is_empty() {
        let is_report = reply.research == Research::Reported;
        reply.documents.shown = shown_document(page, base).map(|it| if is_report { with_sources(it) } else { it });
    }
}

/// A document that was revised has a card for each version.
fn latest_cards<'a>(replies: &[ElementRef<'a>], shape: &DocumentRules) -> Vec<(String, ElementRef<'a>)> {
    let mut cards: Vec<(String, ElementRef)> = Vec::new();
    for card in visible_in(replies, &shape.card) {
        let title = shape.title.select(card).map(dom::text).find(|title| !title.is_empty());
        cards.retain(|(earlier, _)| Some(earlier) != title.as_ref());
        cards.push((title.unwrap_or_else(|| format!("Document {}", cards.len() + 1)), card));
    }
    cards
}

/// Without its clock, which would pass for progress.
fn step(progress: ElementRef) -> Option<String> {
    let is_time = |word: &&str| word.strip_suffix(['h', 'm', 's']).is_some_and(|count| count.parse::<u32>().is_ok());
    let text = dom::text(progress);
    let words: Vec<&str> = text.split(' ').filter(|word| !is_time(word)).collect();
    Some(words.join(" ").trim_end_matches([' ', '•']).to_owned()).filter(|step| !step.is_empty())
}
