//! A file that goes with a prompt.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Attachment {
    pub name: String,
    pub path: String,
    pub size_bytes: u64,
    /// The sent turn shows it.
    pub confirmed: bool,
}

impl Attachment {
    pub fn is_picture(&self) -> bool {
        let name = self.name.to_lowercase();
        ["png", "jpg", "jpeg", "gif", "webp", "heic", "bmp", "avif"]
            .iter()
            .any(|kind| name.rsplit('.').next() == Some(kind))
    }

    /// Sites number duplicates, hide extensions and shorten long names.
    pub fn is_named_by(&self, label: &str) -> bool {
        let (name, label) = (self.name.to_lowercase(), label.to_lowercase());
        let stem = name.rsplit_once('.').map(|(stem, _)| stem).filter(|stem| !stem.is_empty()).unwrap_or(&name);
        let apart = |at: usize| {
            !label[..at].ends_with(char::is_alphanumeric)
                && !label[at + stem.len()..].starts_with(char::is_alphanumeric)
        };
        let start = label.split_once('…').or_else(|| label.split_once("...")).map(|(start, _)| start);
        label.match_indices(stem).any(|(at, _)| apart(at))
            || start.is_some_and(|start| start.chars().count() >= 4 && name.starts_with(start))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_recognised_under_the_names_that_sites_give_it() {
        let file =
            Attachment { name: "Résumé 2026.pdf".into(), path: String::new(), size_bytes: 1, confirmed: false };
        for label in
            ["Résumé 2026.pdf", "Résumé 2026(1).pdf", "Remove résumé 2026-2.pdf", "Résumé 2026", "Résumé…26.pdf"]
        {
            assert!(file.is_named_by(label), "{label}");
        }
        for label in ["", "Remove file", "Résumé 20260.pdf", "R…"] {
            assert!(!file.is_named_by(label), "{label}");
        }
    }
}
