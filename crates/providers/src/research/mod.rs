//! Research reports and other documents, which the sites keep outside the reply.

mod frame;
mod panel;
mod text;

use std::fmt::Write;

use lastword_core::page::Answer;

pub(crate) use frame::read_frame;
pub(crate) use panel::read_panel;

/// Ends a report with its sources, numbered as its citations are.
fn with_source_list(mut report: Answer) -> Answer {
    if !report.sources.is_empty() {
        report.markdown.push_str("\n\n## Sources\n");
    }
    for (source, number) in report.sources.iter().zip(1..) {
        let title: String = source
            .title
            .chars()
            .flat_map(|c| ("\\[]*_`<$".contains(c).then_some('\\')).into_iter().chain([c]))
            .collect();
        let _ = write!(report.markdown, "\n{number}. [{title}]({})", crate::markdown::destination(&source.url, None));
    }
    report
}
