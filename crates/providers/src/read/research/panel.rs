//! Reads Gemini's plan, the chip that points at a document, and the side panel that holds it.

use lastword_core::page::{Answer, Panel, Reply, Research};
use lastword_core::warning::Warning;
use lastword_markdown::convert;
use lastword_markdown::dom::{self, Css};
use lastword_ports::rules::normalise;
use scraper::ElementRef;
use url::Url;

use super::text::{Candidate, set_report};
use crate::read::element::{button, click_target, is_disabled, visible_in};
use crate::rules::{ResearchRules, Rules};

fn first<'a>(roots: &[ElementRef<'a>], css: &Css) -> Option<ElementRef<'a>> {
    visible_in(roots, css).first().copied()
}

/// Adds to `reply` what its plan or its chip leads to. `panel` is the side panel, if one is open.
pub(crate) fn read_panel(
    replies: &[ElementRef],
    panel: Option<ElementRef>,
    rules: &Rules,
    base: Option<&Url>,
    reply: &mut Reply,
) {
    let Some(research @ ResearchRules { panel: Some(shape), .. }) = &rules.research else { return };
    if let Some(plan) = first(replies, &shape.plan) {
        let start = first(&[plan], &shape.start).filter(|start| dom::attr(*start, "inert").is_none()).map(button);
        reply.research = Research::Planned { start: start.filter(|start| !is_disabled(*start)).map(click_target) };
        return;
    }
    let Some(chip) = visible_in(replies, &shape.chip).pop() else { return };
    let title = |root: ElementRef, css| first(&[root], css).map(|title| normalise(&dom::text(title)));
    let certain = first(&[chip], &shape.selected).is_some();
    let panel = panel.filter(|panel| {
        title(*panel, &shape.title).map_or(certain, |shown| Some(shown) == title(chip, &shape.chip_title))
    });
    let within = panel.as_slice();
    if first(&[chip], &shape.running).is_some() {
        reply.research = Research::Running;
        reply.step = visible_in(within, &shape.step).pop().map(dom::text);
        return;
    }
    let (report, canvas) = (first(within, &shape.report), first(within, &shape.canvas));
    let target = first(&[chip], &shape.chip_title).unwrap_or(chip);
    reply.panel = Some(Panel { chip: click_target(target), open: report.or(canvas).is_some(), certain });
    reply.in_flight.extend(first(within, &shape.busy).map(|_| "panel-busy".to_owned()));
    let Some(body) = report.or(canvas) else { return };
    let document = Answer::from(convert(&[body], &rules.markup, base));
    if report.is_none() {
        let answer = &mut reply.answer;
        answer.warnings.retain(|warning| !matches!(warning, Warning::PanelOmitted(_)));
        answer.markdown = format!("{}\n\n{}", answer.markdown, document.markdown).trim().to_owned();
        answer.warnings.extend(document.warnings);
        answer.sources.extend(document.sources);
        return;
    }
    // The end mark is an empty element, which a stylesheet may well hide.
    let marked = first(&[chip], &shape.completed).is_some() && within.iter().any(|panel| shape.end.is_in(*panel));
    if marked && research.could_be_report(Candidate { text: &document.markdown, marked }) {
        set_report(reply, document);
    } else {
        reply.research = Research::Announced;
    }
}
