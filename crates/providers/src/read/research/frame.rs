//! Reads the frame in which ChatGPT shows a plan, its progress and then the report.

use std::collections::HashSet;

use lastword_core::page::{Answer, Reply, Research, Source};
use lastword_markdown::{cited_address, convert, dom};
use lastword_ports::rules::normalise;
use scraper::Html;

use super::text::{Candidate, set_report};
use crate::read::element::click_target;
use crate::read::scope::Scope;
use crate::rules::{FrameRules, ResearchRules, Rules};

/// The mark counts only this near the top. Further down, a report could be quoting it.
const TOP_BLOCKS: usize = 3;

pub(crate) fn read_frame(document: &Html, rules: &Rules, reply: &mut Reply) {
    let Some(research @ ResearchRules { frame: Some(frame), .. }) = &rules.research else { return };
    let root = document.root_element();
    let scope = Scope::new(&[root], Box::new(|_| false), |_, _| true);
    let mut answer = Answer::from(convert(&[root], &rules.markup, None));
    let report = below_header(&answer.markdown, frame);

    let running: Vec<_> = frame.running.values().filter_map(|signal| scope.find(signal)).collect();
    if !running.is_empty() {
        reply.research = Research::Running;
        reply.step = running.into_iter().map(dom::text).find(|step| !step.is_empty());
        return;
    }
    if let Some(start) = scope.first(&frame.start).filter(|_| report.is_none()) {
        reply.research = Research::Planned { start: Some(click_target(start)) };
        return;
    }
    let candidate = Candidate { marked: report.is_some(), text: report.as_deref().unwrap_or(&answer.markdown) };
    let (text, completed) = research.choose(&reply.answer.markdown, candidate);
    answer.markdown = text.to_owned();
    if !completed {
        reply.answer.markdown = answer.markdown;
        return;
    }
    // Every link of a report is a citation.
    let mut known: HashSet<String> = answer.sources.iter().map(|source| source.url.clone()).collect();
    for link in root.descendent_elements().filter(|element| element.value().name() == "a") {
        let url = dom::attr(link, "href").and_then(|href| cited_address(href, &rules.markup));
        let Some(url) = url.filter(|url| known.insert(url.clone())) else { continue };
        let labels = ["title", "aria-label"].into_iter().filter_map(|name| dom::attr(link, name)).map(dom::fold);
        let title = labels.chain([dom::text(link)]).find(|name| name.contains(char::is_alphabetic));
        let host = || url::Url::parse(&url).ok()?.host_str().map(str::to_owned);
        answer.sources.push(Source { title: title.or_else(host).unwrap_or_default(), url });
    }
    reply.placeholder = false;
    set_report(reply, answer);
}

/// The report without the mark, the counters and the first of its two titles. `None` if there is no mark.
fn below_header(markdown: &str, frame: &FrameRules) -> Option<String> {
    let plain = |block: &str| normalise(&block.replace(['*', '_', '#', '\\'], ""));
    let mut blocks = markdown.split("\n\n").peekable();
    blocks.by_ref().take(TOP_BLOCKS).find(|block| frame.completed.is_match(&plain(block)))?;
    while blocks.next_if(|block| !block.starts_with('#') && frame.counters.is_match(&plain(block))).is_some() {}
    let first = blocks.next();
    let first = first.filter(|title| blocks.peek().is_none_or(|next| plain(next) != plain(title)));
    Some(first.into_iter().chain(blocks).collect::<Vec<_>>().join("\n\n"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::load::built_in;

    fn read(html: &str) -> Reply {
        let mut reply = Reply { research: Research::Announced, ..Reply::default() };
        read_frame(&dom::parse(html).unwrap(), &built_in("chatgpt"), &mut reply);
        reply
    }

    #[test]
    fn a_report_loses_its_header_and_gains_its_sources() {
        let body = "Mills ground grain twice a day.".repeat(5);
        let header = "<div>Research completed in 8m</div><div>7</div><div>citations ·</div><div>1 2</div><div>searches</div><div>Reading habits</div>";
        let report = format!(
            "<h1>Reading habits</h1><p>{body} <a href='https://mills.example/a?utm_source=chatgpt.com'>1</a></p>"
        );
        let reply = read(&format!("{header}{report}"));
        let link = "https://mills.example/a";
        assert_eq!(
            reply.answer.markdown,
            format!("# Reading habits\n\n{body} [1]({link})\n\n## Sources\n\n1. [mills.example]({link})")
        );
        assert_eq!(reply.research, Research::Reported);

        assert_eq!(read(&report).research, Research::Announced, "no mark");
        assert_eq!(read(&format!("{report}{report}{header}{report}")).research, Research::Announced, "a quoted mark");
        assert_eq!(read(&format!("{header}{report}<button>Stop research</button>")).research, Research::Running);
    }
}
