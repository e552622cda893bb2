//! Joins a reply and the documents that its cards stand for into one answer.

use crate::page::{Answer, Reply, Research};
use crate::warning::Warning;

impl Reply {
    /// Takes one document for each card, or `None` for one that can only be downloaded. A report stands by itself.
    pub fn take_documents(&mut self, documents: &[Option<Answer>]) {
        let answer = &mut self.answer;
        if self.research == Research::Reported {
            *answer = Answer { files: std::mem::take(&mut answer.files), ..Answer::default() };
        } else {
            self.documents.chat = Some(answer.clone());
        }
        answer.warnings.retain(|warning| !matches!(warning, Warning::PanelOmitted(_)));
        for (card, document) in std::mem::take(&mut self.documents.cards).into_iter().zip(documents) {
            let text = match document {
                Some(document) if document.markdown.starts_with("# ") => document.markdown.clone(),
                Some(document) => format!("## {}\n\n{}", escaped(&card.title), document.markdown),
                None => {
                    answer.warnings.push(Warning::FileNotIncluded(card.title.clone()));
                    card.title
                }
            };
            answer.markdown = if answer.markdown.is_empty() { text } else { format!("{}\n\n{text}", answer.markdown) };
            for document in document.iter().cloned() {
                let is_new = |url: &str| answer.sources.iter().all(|known| known.url != url);
                let sources: Vec<_> = document.sources.into_iter().filter(|source| is_new(&source.url)).collect();
                answer.sources.extend(sources);
                answer.warnings.extend(document.warnings);
            }
        }
    }
}

/// An underscore is markup only at the edge of a word, and files' names are full of the others.
fn escaped(title: &str) -> String {
    let has_edge = title.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word.trim_matches('_') != word);
    let is_markup = |c: char| "\\[]*`<$".contains(c) || (c == '_' && has_edge);
    title.chars().flat_map(|c| is_markup(c).then_some('\\').into_iter().chain([c])).collect()
}
