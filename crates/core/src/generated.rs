//! Images and files that an answer offers.

use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A file as the answer shows it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Offered {
    /// From the page, so not yet fit to be a file's name. An image has none.
    pub name: Option<String>,
    /// The address by which the Markdown refers to it.
    pub link: Option<String>,
}

impl Offered {
    /// Whether its name is a file's, which a download can be held against. A button's label is often none.
    pub fn has_file_name(&self) -> bool {
        let extension = self.name.as_deref().and_then(|name| name.rsplit_once('.')).map(|(_, end)| end);
        extension.is_some_and(|end| (1..=16).contains(&end.len()) && end.chars().all(char::is_alphanumeric))
    }

    /// Whether a download has its name, but for the characters that a browser replaces.
    pub fn is_named_as(&self, download: &Path) -> bool {
        let letters = |name: &str| safe_name(name).to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        let downloaded = letters(&download.file_name().unwrap_or_default().to_string_lossy());
        let whole = |name: &str| name.replace(['/', '\\'], "_");
        self.name.as_deref().is_some_and(|name| letters(name) == downloaded || letters(&whole(name)) == downloaded)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SavedFile {
    pub name: String,
    pub path: String,
    pub size_bytes: u64,
    pub sha256: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Generated {
    pub offered: Offered,
    pub saved: Option<SavedFile>,
    /// Why the last attempt failed.
    pub failure: Option<String>,
}

impl Generated {
    /// What it is called until it is saved. `number` counts from 1.
    pub fn title(&self, number: usize) -> String {
        self.offered.name.clone().unwrap_or_else(|| format!("image-{number}"))
    }
}

/// The extension of a picture that begins with these bytes.
pub fn picture_kind(head: &[u8]) -> Option<&'static str> {
    let marks: [(usize, &[u8], &str); 6] = [
        (0, b"\x89PNG", "png"),
        (0, b"\xff\xd8\xff", "jpg"),
        (0, b"GIF8", "gif"),
        (8, b"WEBP", "webp"),
        (4, b"ftypavif", "avif"),
        (0, b"<svg", "svg"),
    ];
    marks
        .into_iter()
        .find(|(at, mark, _)| head.get(*at..).is_some_and(|rest| rest.starts_with(mark)))
        .map(|(.., kind)| kind)
}

/// A name that stays in its folder, is not hidden, and is legal on every system.
pub fn safe_name(name: &str) -> String {
    let last = name.rsplit(['/', '\\']).find(|part| !part.trim().is_empty()).unwrap_or_default();
    let turns_text = |c: char| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let plain = last.replace(|c: char| c.is_control() || turns_text(c) || "<>:\"|?*".contains(c), "_");
    let plain = plain.trim_matches(['.', ' ']).trim_start_matches('-');
    let (stem, extension) = plain.rsplit_once('.').filter(|(_, end)| end.len() <= 16).unwrap_or((plain, ""));
    let first =
        stem.split('.').next().unwrap_or_default().trim_end_matches(|c: char| c.is_ascii_digit()).to_uppercase();
    let prefix = if stem.is_empty() || ["CON", "PRN", "AUX", "NUL", "COM", "LPT"].contains(&first.as_str()) {
        "file"
    } else {
        ""
    };
    format!("{prefix}{}.{extension}", &stem[..stem.floor_char_boundary(150)]).trim_end_matches('.').to_owned()
}

/// The answer with its files' addresses replaced by their paths. A file that it does not link to is linked at its end.
pub fn point_at(mut markdown: String, files: &[Generated]) -> String {
    for (offered, saved) in files.iter().filter_map(|file| Some((&file.offered, file.saved.as_ref()?))) {
        let path = saved.path.replace('\\', "/");
        let target = if path.contains([' ', '(', ')', '<', '>']) {
            format!("<{}>", path.replace('<', "%3C").replace('>', "%3E"))
        } else {
            path
        };
        let spellings = offered.link.iter().flat_map(|link| [format!("]({link})"), format!("](<{link}>)")]);
        match spellings.into_iter().find(|spelling| markdown.contains(spelling)) {
            Some(spelling) => markdown = markdown.replace(&spelling, &format!("]({target})")),
            None => {
                let link = format!("[{}]({target})", saved.name.replace('[', "\\[").replace(']', "\\]"));
                let bare = offered
                    .name
                    .as_ref()
                    .and_then(|name| markdown.strip_suffix(name.as_str()))
                    .filter(|rest| rest.is_empty() || rest.ends_with("\n\n"));
                markdown = bare.map_or_else(|| format!("{markdown}\n\n{link}"), |rest| format!("{rest}{link}"));
            }
        }
    }
    markdown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_markdown_points_at_what_was_saved() {
        let file = |name: Option<&str>, link: Option<&str>, path: Option<&str>| Generated {
            offered: Offered { name: name.map(Into::into), link: link.map(Into::into) },
            saved: path.map(|path| SavedFile {
                name: "b.csv".into(),
                path: path.into(),
                size_bytes: 1,
                sha256: String::new(),
            }),
            failure: None,
        };
        let files = [
            file(None, Some("blob:1"), Some("/my files/a.png")),
            file(None, Some("blob:2"), None),
            file(Some("b.csv"), None, Some("/b.csv")),
        ];
        assert_eq!(
            point_at("![a](blob:1) ![b](blob:2)\n\nb.csv".into(), &files),
            "![a](</my files/a.png>) ![b](blob:2)\n\n[b.csv](/b.csv)"
        );
    }
}
