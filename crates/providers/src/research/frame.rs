//! Reads the frame in which ChatGPT shows a plan, its progress and then the report.

use lastword_core::page::{Answer, Reply, Research, Source};
use scraper::Html;

use super::text::Read;
use super::with_source_list;
use crate::read::{Scope, acting};
use crate::rules::{FrameRules, Rules, normalise};
use crate::{dom, markdown};

/// The mark counts only this near the top. Further down, a report could be quoting it.
const TOP_BLOCKS: usize = 3;

pub(crate) fn read_frame(document: &Html, rules: &Rules, reply: &mut Reply) {
    let Some((research, frame)) =
        rules.research.as_ref().and_then(|research| Some((research, research.frame.as_ref()?)))
    else {
        return;
    };
    let root = document.root_element();
    let scope = Scope::new(&[root], Box::new(|_| false), |_, _| true);
    let mut answer = Answer::from(markdown::convert(&[root], &rules.markup, None));
    let report = below_header(&answer.markdown, frame);

    let running: Vec<_> = frame.running.values().filter_map(|signal| scope.find(signal)).collect();
    if !running.is_empty() {
        reply.research = Research::Running;
        reply.step = running.into_iter().map(dom::text).find(|step| !step.is_empty());
        return;
    }
    if let Some(start) = frame.start.values().find_map(|signal| scope.find(signal)).filter(|_| report.is_none()) {
        reply.research = Research::Planned { start: Some(acting(start)) };
        return;
    }
    let read = Read { marked: report.is_some(), text: report.as_deref().unwrap_or(&answer.markdown) };
    let (text, completed) = research.choose(&reply.answer.markdown, read);
    answer.markdown = text.to_owned();
    if !completed {
        reply.answer.markdown = answer.markdown;
        return;
    }
    // Every link of a report is a citation.
    let mut known: std::collections::HashSet<String> = answer.sources.iter().map(|source| source.url.clone()).collect();
    for link in root.descendent_elements().filter(|element| element.value().name() == "a") {
        let Some(url) = dom::attr(link, "href").and_then(|href| markdown::cited_address(href, &rules.markup)) else {
            continue;
        };
        if known.insert(url.clone()) {
            let names = [
                dom::attr(link, "title").map(dom::fold),
                dom::attr(link, "aria-label").map(dom::fold),
                Some(dom::text(link)),
            ];
            let host = || url::Url::parse(&url).ok().and_then(|url| url.host_str().map(str::to_owned));
            let title = names
                .into_iter()
                .flatten()
                .find(|name| name.contains(char::is_alphabetic))
                .or_else(host)
                .unwrap_or_default();
            answer.sources.push(Source { title, url });
        }
    }
    (reply.answer, reply.research, reply.placeholder) = (with_source_list(answer), Research::Reported, false);
    reply.done_marks.push("research-completed".to_owned());
}

/// The report without the mark, the counters and the first of its two titles. `None` if there is no mark.
fn below_header(markdown: &str, frame: &FrameRules) -> Option<String> {
    let plain = |block: &str| normalise(&block.replace(['*', '_', '#', '\\'], ""));
    let mut blocks = markdown.split("\n\n").peekable();
    blocks.by_ref().take(TOP_BLOCKS).find(|block| frame.completed.0.is_match(&plain(block)))?;
    while blocks.next_if(|block| !block.starts_with('#') && frame.counters.0.is_match(&plain(block))).is_some() {}
    let first = blocks.next();
    let first = first.filter(|title| blocks.peek().is_none_or(|next| plain(next) != plain(title)));
    Some(first.into_iter().chain(blocks).collect::<Vec<_>>().join("\n\n"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::built_in;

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
