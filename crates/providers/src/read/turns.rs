//! Groups the transcript's rows into exchanges, and reads a reply.

use lastword_base::{Code, Problem};
use lastword_core::page::{Answer, Documents, Exchange, Reply, Research};
use lastword_markdown::convert;
use lastword_markdown::dom::{self, Css, Words};
use lastword_ports::browser::{NODE_ATTRIBUTE, PLACE_ATTRIBUTE};
use scraper::ElementRef;
use url::Url;

use super::answer::Parts;
use super::element::{button, first_match, handle, labels, outermost, visible_in};
use super::notices::Notices;
use super::page::Page;
use super::scope::Scope;
use super::{artifacts, research};
use crate::rules::{IdRule, Rules, TurnRules};

/// The rows of one exchange.
pub(crate) struct Group<'a> {
    /// The row that has the prompt, or the spacer for it.
    pub head: Option<ElementRef<'a>>,
    pub replies: Vec<ElementRef<'a>>,
    /// A spacer stands where the reply belongs.
    gap: bool,
}

pub(crate) fn group<'a>(rows: &[ElementRef<'a>], rules: &TurnRules) -> Vec<Group<'a>> {
    let mut groups: Vec<Group> = Vec::new();
    for &row in rows {
        let head = Group::new(Some(row), Vec::new());
        if rules.whole.as_ref().is_some_and(|whole| whole.matches(row)) {
            let mounted = row.child_elements().next().is_some();
            groups.push(Group { replies: vec![row], gap: !mounted, ..head });
        } else if first_match(row, &rules.prompt).is_some() {
            groups.push(head);
        } else if first_match(row, &rules.reply).is_some() {
            match groups.last_mut().filter(|last| !answers_another(row, last.head, rules)) {
                Some(last) => last.replies.push(row),
                None => groups.push(Group::new(None, vec![row])),
            }
        } else {
            let awaits_reply = |last: &&mut Group| {
                last.replies.is_empty()
                    && !last.gap
                    && last.head.is_some_and(|head| first_match(head, &rules.prompt).is_some())
            };
            match groups.last_mut().filter(awaits_reply) {
                Some(last) => last.gap = true,
                None => groups.push(head),
            }
        }
    }
    groups
}

fn id_in<'a>(row: ElementRef<'a>, rule: &IdRule) -> Option<&'a str> {
    dom::attr(first_match(row, &rule.css)?, &rule.attribute).filter(|id| !id.is_empty())
}

/// A list that unmounts rows can leave a reply next to a prompt that is not its own.
fn answers_another(reply: ElementRef, prompt: Option<ElementRef>, rules: &TurnRules) -> bool {
    let own = rules.reply_id.as_ref().and_then(|rule| id_in(reply, rule));
    own.is_some_and(|own| {
        rules.ids.values().find_map(|rule| id_in(prompt?, rule)).is_some_and(|id| !own.starts_with(id))
    })
}

/// Hidden text counts here, since a collapsed prompt is still the prompt.
fn prompt_text(prompt: ElementRef, turns: &TurnRules) -> String {
    let bubbles = Some(visible_in(&[prompt], &turns.bubble)).filter(|found| !found.is_empty()).unwrap_or(vec![prompt]);
    if let Some(typed) = turns.bubble_attribute.as_ref().and_then(|name| dom::attr(*bubbles.first()?, name)) {
        return typed.to_owned();
    }
    let nodes = bubbles.into_iter().flat_map(|bubble| dom::descend(bubble, |inner| !turns.asides.matches(inner)));
    let pieces = nodes.filter_map(|node| match ElementRef::wrap(node) {
        Some(element) => (dom::is_block(element) || element.value().name() == "br").then_some("\n"),
        None => node.value().as_text().map(|text| &**text),
    });
    pieces.collect()
}

impl<'a> Group<'a> {
    pub fn new(head: Option<ElementRef<'a>>, replies: Vec<ElementRef<'a>>) -> Self {
        Self { head, replies, gap: false }
    }

    pub fn exchange(&self, page: &Page, base: Option<&Url>) -> Exchange {
        let (rules, turns) = (page.rules, &page.rules.turns);
        let id = self.head.and_then(|head| {
            turns.ids.values().find_map(|rule| id_in(head, rule)).or_else(|| dom::attr(head, NODE_ATTRIBUTE))
        });
        let unit = self.head.and_then(|head| first_match(head, &turns.prompt));
        let prompt = unit.map(|unit| prompt_text(unit, turns));
        let pictures = unit.iter().flat_map(|unit| unit.descendent_elements()).filter(|it| it.value().name() == "img");
        let mut reply = self.reply(page, &turns.body, base).0;
        research::read_panel(&self.replies, page.panel(), rules, base, &mut reply);
        research::read_cards(&self.replies, page, base, &mut reply);
        Exchange {
            beside_prompt: unit.map(|unit| labels(unit, |inner| turns.bubble.matches(inner))).unwrap_or_default(),
            pictures: pictures.count(),
            id: id.map(str::to_owned),
            place: self.head.and_then(|head| dom::attr(head, PLACE_ATTRIBUTE)?.parse().ok()),
            unmounted: self.gap || (prompt.is_none() && self.replies.is_empty()),
            prompt,
            reply,
        }
    }

    pub fn bodies(&self, turns: &TurnRules, body: &Css) -> Vec<ElementRef<'a>> {
        self.replies.iter().flat_map(|row| outermost(*row, body, |inner| turns.is_never_answer(inner))).collect()
    }

    /// Whether the model has said anything in these rows.
    pub fn has_answer(&self, rules: &Rules, body: &Css) -> bool {
        !self.bodies(&rules.turns, body).is_empty()
            || Parts::new(rules, body, &self.replies, &[]).is_some_and(|parts| parts.has_message(&self.replies))
    }

    /// The reply, and the name of the rule that found its problem.
    pub fn reply<'r>(&self, page: &Page<'r>, body: &Css, base: Option<&Url>) -> (Reply, Option<&'r str>) {
        let (rules, turns) = (page.rules, &page.rules.turns);
        let scope = |roots: &[ElementRef<'a>], closed: &Css| {
            let quoted = |element: ElementRef| body.matches(element) || turns.asides.matches(element);
            Scope::new(roots, Box::new(quoted), |element, _| !closed.matches(element))
        };
        let all = scope(&self.replies, &turns.prompt);
        // Only the last row's controls say that the whole reply is done.
        let last_row =
            self.replies.last().filter(|_| self.replies.len() > 1).map(|last| scope(&[*last], &turns.prompt));
        let controls = last_row.as_ref().unwrap_or(&all);
        // An error can also be drawn under the prompt.
        let prompt = self.head.and_then(|head| first_match(head, &turns.prompt));
        let under_prompt = scope(prompt.as_slice(), &turns.bubble);
        let found = turns.problems.iter().filter_map(|(name, trouble)| {
            let is_notice = trouble.when.of != Words::Leftover;
            let problem = all.problem(trouble).or_else(|| under_prompt.problem(trouble).filter(|_| is_notice))?;
            Some((problem, name.as_str()))
        });
        // A limit is often drawn as any other error is.
        let found = found.min_by_key(|(problem, _)| problem.code == Code::TurnError);
        let alternatives = turns.one_reply.as_ref().map_or(0, |css| visible_in(&self.replies, css).len());
        let two_answers = || (Problem::new(Code::Comparison, "the site shows two answers to one prompt"), "one-reply");
        let found = found.or_else(|| (alternatives > 1).then(two_answers));

        let is_status = |body: &ElementRef| turns.placeholders.values().any(|signal| signal.matches(*body));
        let (statuses, others): (Vec<_>, Vec<_>) = self.bodies(turns, body).into_iter().partition(is_status);
        let placeholder = others.is_empty() && !statuses.is_empty();
        let bodies = if placeholder { statuses } else { others };
        let out_of_touch = all.names(&turns.out_of_touch);
        let in_flight = [all.names(&turns.in_flight), out_of_touch.clone()].concat();

        // A running turn shows passing notices and status lines, in any language.
        let at_rest = in_flight.is_empty();
        let notice = || {
            let notices = Notices { turns, body };
            let unanswered = || notices.at_prompt(prompt.filter(|_| bodies.is_empty())?);
            notices.in_reply(&self.replies).or_else(unanswered).filter(|_| page.in_flight().is_empty())
        };
        let (problem, rule) = found.or_else(|| at_rest.then(notice)?).unzip();
        let parts = Parts::new(rules, body, &self.replies, &bodies);
        let parts = parts.filter(|_| at_rest && problem.is_none() && !placeholder);
        let converted = match &parts {
            Some(parts) => parts.convert(&self.replies, base),
            None => convert(&bodies, &rules.markup, base),
        };
        let artifacts = artifacts::read(&self.replies, rules, base);
        let frame = rules.research.as_ref().and_then(|research| research.frame.as_ref());
        let frame = frame.and_then(|frame| visible_in(&self.replies, &frame.css).pop());
        let stage =
            || rules.research.as_ref().map(|research| research.stage_of(&converted.markdown)).unwrap_or_default();
        let only_images = converted.markdown.lines().all(|line| line.is_empty() || line.starts_with("!["));
        // With no body and no message, the text may be a notice that no rule knows, so no done mark counts for it.
        let is_doubtful = bodies.is_empty()
            && !converted.markdown.is_empty()
            && parts.is_some_and(|parts| !parts.has_message(&self.replies));
        let done_marks = if is_doubtful { Vec::new() } else { controls.names(&turns.done) };
        let saved = rules.stream.saved.as_ref();
        let reply = Reply {
            may_be_stopped: saved.is_some_and(|saved| !done_marks.iter().any(|mark| saved.not_with.contains(mark))),
            done_marks,
            copy: controls.first(&turns.copy).map(|found| handle(button(found))),
            out_of_touch: !out_of_touch.is_empty(),
            in_flight,
            problem,
            placeholder,
            uncarried: false,
            // A picture beside text may be one that loads only once it is scrolled to.
            loading: only_images && !converted.images.is_empty() && !converted.images.iter().any(|image| image.loaded),
            folded: converted.has_gaps,
            research: if frame.is_some() { Research::Announced } else { stage() },
            step: None,
            frame: frame.map(handle),
            panel: None,
            documents: Documents::default(),
            answer: Answer { files: artifacts.iter().map(|it| it.offered.clone()).collect(), ..converted.into() },
            artifacts,
        };
        (reply, rule)
    }
}
