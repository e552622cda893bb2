//! Reads Gemini's plan, the chip that points at a document, and the side panel that holds it.

use lastword_core::page::{Answer, Panel, Reply, Research};
use scraper::ElementRef;
use url::Url;

use super::text::Read;
use super::with_source_list;
use crate::dom::{self, Css};
use crate::markdown;
use crate::read::turns::outermost;
use crate::read::{acting, button, is_disabled};
use crate::rules::{Rules, normalise};

fn first<'a>(roots: &[ElementRef<'a>], css: &Css) -> Option<ElementRef<'a>> {
    roots.iter().find_map(|root| outermost(*root, css, |_| false).into_iter().next())
}

/// Adds to `reply` what its plan or its chip leads to. `panel` is the side panel, if one is open.
pub(crate) fn read_panel(
    replies: &[ElementRef],
    panel: Option<ElementRef>,
    rules: &Rules,
    base: Option<&Url>,
    reply: &mut Reply,
) {
    let Some((research, shape)) =
        rules.research.as_ref().and_then(|research| Some((research, research.panel.as_ref()?)))
    else {
        return;
    };
    if let Some(plan) = first(replies, &shape.plan) {
        let start = first(&[plan], &shape.start).filter(|start| dom::attr(*start, "inert").is_none()).map(button);
        reply.research = Research::Planned { start: start.filter(|start| !is_disabled(*start)).map(acting) };
        return;
    }
    let Some(chip) = replies.iter().flat_map(|row| outermost(*row, &shape.chip, |_| false)).last() else { return };
    let title = |root: ElementRef, css| first(&[root], css).map(|title| normalise(&dom::text(title)));
    let certain = first(&[chip], &shape.selected).is_some();
    let panel = panel.filter(|panel| {
        title(*panel, &shape.title).map_or(certain, |shown| Some(shown) == title(chip, &shape.chip_title))
    });
    let within = panel.as_slice();
    if first(&[chip], &shape.running).is_some() {
        reply.research = Research::Running;
        reply.step = within.iter().flat_map(|panel| outermost(*panel, &shape.step, |_| false)).last().map(dom::text);
        return;
    }
    let (report, canvas) = (first(within, &shape.report), first(within, &shape.canvas));
    let target = first(&[chip], &shape.chip_title).unwrap_or(chip);
    reply.panel = Some(Panel { chip: acting(target), open: report.or(canvas).is_some(), certain });
    reply.in_flight.extend(first(within, &shape.busy).map(|_| "panel-busy".to_owned()));
    let Some(document) = report.or(canvas).map(|body| Answer::from(markdown::convert(&[body], &rules.markup, base)))
    else {
        return;
    };
    if report.is_none() {
        let answer = &mut reply.answer;
        answer.warnings.retain(|warning| !warning.starts_with("panel-omitted"));
        answer.markdown = format!("{}\n\n{}", answer.markdown, document.markdown).trim().to_owned();
        answer.warnings.extend(document.warnings);
        answer.sources.extend(document.sources);
        return;
    }
    // The end mark is an empty element, which a stylesheet may well hide.
    let marked = first(&[chip], &shape.completed).is_some()
        && within.iter().any(|panel| shape.end.select(*panel).next().is_some());
    if marked && research.could_be_report(Read { text: &document.markdown, marked }) {
        (reply.answer, reply.research) = (with_source_list(document), Research::Reported);
        reply.done_marks.push("research-completed".to_owned());
    } else {
        reply.research = Research::Announced;
    }
}
