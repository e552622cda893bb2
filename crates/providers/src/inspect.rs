//! Judges and converts a saved page with no browser, by the reader and the judge that a live page gets.

use lastword_base::{Code, Problem};
use lastword_core::judge::{Glance, glance};
use lastword_core::model::AvailableModels;
use lastword_core::page::{Card, Exchange, PageView, Reply, Research, Source};
use lastword_core::report::{Report, Status};
use lastword_core::warning::Warning;
use lastword_markdown::dom::{self, Css};
use lastword_ports::site::Addresses;
use lastword_ports::site::Sites;
use scraper::{ElementRef, Html};
use serde::Serialize;
use url::Url;

use crate::catalogue::Catalogue;
use crate::picker::Menu;
use crate::read::element::visible_in;
use crate::read::turns::{Group, group};
use crate::read::{self, Page, research};
use crate::rules::load::LoadedSite;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    Finished,
    Generating,
    Error,
    Stopped,
    SignedOut,
    Blocked,
    /// A chat with no answer in it.
    Empty,
    #[default]
    Unknown,
}

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Inspection {
    /// `None` if no site's rules recognise the page.
    pub vendor: Option<String>,
    /// `None` for a fragment.
    pub layout: Option<String>,
    pub state: State,
    /// Which answer this is, from 1.
    pub turn: Option<usize>,
    /// How many answers are in the page.
    pub turns: usize,
    pub markdown: String,
    /// A research report by itself. In `markdown` it follows the chat's own words about it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub report: Option<String>,
    pub sources: Vec<Source>,
    pub warnings: Vec<Warning>,
    pub signals: Signals,
    /// What the picker lists, if it is open.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub picker: Option<AvailableModels>,
    /// What makes the state a failure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<Problem>,
}

/// The rules that matched, by name.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Signals {
    pub done_marks: Vec<String>,
    pub in_flight: Vec<String>,
    pub problems: Vec<String>,
}

impl Catalogue {
    /// Reads the answer numbered `turn`, or else the reply to the last prompt.
    pub fn inspect(&self, html: &str, vendor: Option<&str>, turn: Option<usize>) -> Result<Inspection, Problem> {
        let document = read::parse(html).map_err(|problem| Problem::input(problem.message))?;
        let vendors = vendor.map_or_else(|| self.vendors(), |vendor| vec![vendor.to_owned()]);
        let (mut sites, mut laid_out) = (Vec::new(), None);
        let holds = |css: &Css| css.is_in(document.root_element());
        for vendor in &vendors {
            let site = match self.site(vendor) {
                // A file that cannot be read spoils only its own site.
                Err(_) if vendors.len() > 1 => continue,
                site => site?,
            };
            // Reading a page by the wrong site's rules is slow, since they cannot tell its answers from the rest.
            if site.rules.layouts.values().rev().any(holds) {
                // Sites share some of their marks, so a later site may fit better.
                if site.rules.composer.editors.values().chain([&site.rules.turns.body]).any(holds) {
                    laid_out = Some(site);
                    break;
                }
                laid_out.get_or_insert_with(|| site.clone());
            }
            sites.push(site);
        }
        sites = laid_out.map_or(sites, |site| vec![site]);
        if sites.iter().any(|site| is_fragment(site, &document)) && sites.len() > 1 {
            sites.retain(|site| is_fragment(site, &document));
        }
        let pages = sites.iter().map(|site| (site, Page::new(&document, &site.rules)));
        // The first site's marks of a fragment are the most general, so among equals a later site wins.
        let best = pages.map(|(site, page)| (fit(site, &page, &document), site, page)).max_by_key(|(fit, ..)| *fit);
        let is_page = html.trim_start().get(..9).is_some_and(|start| start.eq_ignore_ascii_case("<!doctype"));
        match best {
            Some((fit, site, page)) if fit > Fit::None || (vendor.is_some() && !is_page) => {
                let mut inspection = inspect(site, &page, &document, turn, fit)?;
                // A human check looks the same on every site, but for the host that it may name.
                let is_told = fit != Fit::Obstacle || vendor.is_some();
                let site = if is_told { Some(site) } else { sites.iter().find(|site| heads_page(site, &document)) };
                inspection.vendor = site.map(|site| site.info.vendor.clone());
                Ok(inspection)
            }
            _ => {
                let message = format!("the page matches no known layout of {}", vendors.join(", "));
                Ok(Inspection { problem: Some(Problem::new(Code::UnknownLayout, message)), ..Inspection::default() })
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    None,
    Obstacle,
    Fragment,
    Layout,
}

fn is_fragment(site: &LoadedSite, document: &Html) -> bool {
    site.rules.fragments.is_in(document.root_element())
}

fn heads_page(site: &LoadedSite, document: &Html) -> bool {
    let heading = document.root_element().descendent_elements().find(|element| element.value().name() == "h1");
    heading.is_some_and(|heading| site.rules.urls.origins.contains(&format!("https://{}", dom::text(heading))))
}

/// Nothing can be clicked in a saved page, so a document is known only if the panel can be no other card's.
fn take_saved_documents(page: &Page, reply: &mut Reply) {
    let cards = page.rules.documents.iter().flat_map(|shape| visible_in(&page.rows, &shape.card)).count();
    let shown = reply.documents.shown.take();
    let is_titled =
        |card: &Card| shown.iter().any(|it| it.markdown.lines().next() == Some(&format!("# {}", card.title)));
    if matches!(&reply.documents.cards[..], [card] if shown.is_some() && (cards == 1 || is_titled(card))) {
        reply.take_documents(&[shown]);
    } else if !reply.documents.cards.is_empty() && !reply.answer.markdown.is_empty() {
        // The warnings say what is missing.
        reply.documents.cards.clear();
        if reply.research == Research::Reported {
            reply.research = Research::Absent;
        }
    }
}

fn fit(site: &LoadedSite, page: &Page, document: &Html) -> Fit {
    if page.layout.is_some() {
        Fit::Layout
    } else if is_fragment(site, document) {
        Fit::Fragment
    } else if page.firm_obstacles().any(|(_, problem)| problem.code != Code::Dialog) {
        Fit::Obstacle
    } else {
        Fit::None
    }
}

fn inspect(
    site: &LoadedSite,
    page: &Page,
    document: &Html,
    wanted: Option<usize>,
    fit: Fit,
) -> Result<Inspection, Problem> {
    let (rules, root) = (&site.rules, document.root_element());
    let groups = group(&page.rows, &rules.turns);
    let mut view = page.surroundings();
    let mut warnings = Vec::new();

    let piece = Group::new(None, vec![root]);
    let whole_body = "body".parse().ok().filter(|_| fit == Fit::None);
    let loose = [Some(&rules.turns.body), Some(&rules.turns.loose_body), whole_body.as_ref()].into_iter().flatten();
    let loose = loose.filter(|_| groups.is_empty()).find(|css| !piece.bodies(&rules.turns, css).is_empty());
    let body = loose.unwrap_or(&rules.turns.body);
    let is_piece = groups.is_empty() && (loose.is_some() || fit == Fit::Fragment);

    let is_answer =
        |group: &Group, row: ElementRef| group.head != Some(row) || Group::new(None, vec![row]).has_answer(rules, body);
    let mut answers: Vec<ElementRef> =
        groups.iter().flat_map(|group| group.replies.iter().copied().filter(|row| is_answer(group, *row))).collect();
    answers.extend(loose.map(|_| root));
    let last_reply = groups.last().map_or(Some(root).filter(|_| is_piece), |last| last.replies.last().copied());
    let mut unanswered = false;
    let row = match wanted {
        Some(number) => Some(*number.checked_sub(1).and_then(|at| answers.get(at)).ok_or_else(|| {
            Problem::input(format!("there is no answer {number}: the page holds {}, counted from 1", answers.len()))
        })?),
        None if last_reply.is_none() && view.in_flight.is_empty() && !answers.is_empty() => {
            unanswered = true;
            warnings.push(Warning::LaterTurnMissing("the page does not hold the reply to its last prompt".into()));
            answers.last().copied()
        }
        None => last_reply,
    };
    let is_latest = wanted.is_none() || row == last_reply;
    if !is_latest {
        view = PageView { layout: view.layout, ..PageView::default() };
    }

    let base = Url::parse(&rules.urls.start_url()).ok();
    let holds_row = |group: &&Group| row.map_or(group.replies.is_empty(), |row| group.replies.contains(&row));
    let head = groups.iter().find(holds_row).and_then(|group| group.head);
    let chosen = Group::new(head, row.into_iter().collect());
    let (mut reply, rule) = chosen.reply(page, body, base.as_ref());
    let introduction = reply.answer.markdown.clone();
    research::read_panel(&chosen.replies, page.panel(), rules, base.as_ref(), &mut reply);
    research::read_cards(&chosen.replies, page, base.as_ref(), &mut reply);
    take_saved_documents(page, &mut reply);
    let report = (reply.research == Research::Reported).then(|| reply.answer.markdown.clone());
    if let Some(report) = &report {
        reply.answer.markdown = format!("{introduction}\n\n{report}").trim_start().to_owned();
    }
    // A panel can be saved without its chat.
    let is_alone = groups.is_empty() && loose.is_none();
    let report = report.or_else(|| Some(is_alone.then(|| research::shown_document(page, base.as_ref()))??.markdown));
    // A saved page can be neither scrolled nor asked whether an image has loaded, and its ids may be stripped.
    let shows_something = !reply.answer.warnings.is_empty() && !reply.placeholder;
    (reply.loading, reply.folded) = (false, false);
    // A plan that was started long ago says nothing about now.
    if matches!(reply.research, Research::Planned { start: None }) && !is_latest {
        reply.research = Research::Absent;
    }
    let ours = Exchange { id: Some(String::new()), reply, ..Exchange::default() };
    let layout = view.layout.clone();
    view.layout.get_or_insert_default();
    let seen = glance(&view, Some(&ours).filter(|_| !groups.is_empty() || is_piece), &rules.timing);

    let guest = view.obstacles.iter().find(|obstacle| obstacle.problem.code == Code::SignedOut);
    let (state, problem) = match (seen, guest) {
        (Glance::InFlight, _) => (State::Generating, None),
        (Glance::Failed(problem), _) if problem.code != Code::Dialog || guest.is_none() => {
            (state_of(&problem), Some(problem))
        }
        (_, Some(guest)) => (State::SignedOut, Some(guest.problem.clone())),
        _ if unanswered => (State::Unknown, None),
        (Glance::Finished, _) => (State::Finished, None),
        (Glance::NoAnswer, _) => (if shows_something { State::Finished } else { State::Empty }, None),
        _ if groups.is_empty() && !is_piece && view.composer.is_some() => (State::Empty, None),
        _ => (State::Unknown, None),
    };
    let Exchange { reply, .. } = ours;
    let on_page = page.firm_obstacles().filter(|_| is_latest).map(|(name, _)| name);
    let problems = rule.into_iter().chain(on_page).map(str::to_owned).collect();
    let in_flight = [view.in_flight, reply.in_flight].concat();
    let mut choices = AvailableModels::default();
    Menu::read(page).add_to(&mut choices);
    Ok(Inspection {
        picker: Some(choices).filter(|choices| *choices != AvailableModels::default()),
        vendor: None,
        layout,
        state,
        turn: answers.iter().position(|answer| Some(*answer) == row).map(|at| at + 1),
        turns: answers.len(),
        markdown: if reply.placeholder { String::new() } else { reply.answer.markdown },
        report,
        sources: reply.answer.sources,
        warnings: [warnings, reply.answer.warnings].concat(),
        signals: Signals { done_marks: reply.done_marks, in_flight, problems },
        problem,
    })
}

fn state_of(problem: &Problem) -> State {
    match (problem.code, Report::from(problem.clone()).status) {
        (Code::SignedOut, _) => State::SignedOut,
        (_, Status::Blocked) => State::Blocked,
        (_, Status::Stopped) => State::Stopped,
        _ => State::Error,
    }
}
