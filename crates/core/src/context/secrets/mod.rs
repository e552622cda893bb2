//! Recognises files that hold secrets. What it returns never contains the secret.

pub(super) mod content;
mod names;

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use super::Reason;
pub(super) use names::{has_secret_name, in_secret_folder};

const CHUNK: usize = 1 << 20;
/// Chunks overlap by twice this, so a secret up to this long is seen whole and with what precedes it.
const MARGIN: usize = 32 << 10;

pub(super) struct Found {
    /// Such as "a GitHub token".
    pub kind: &'static str,
    pub line: usize,
}

/// Checks a file of any size and kind by name and by content, in a few megabytes of memory.
///
/// Archives are not unpacked. What is unreadable or not a regular file is judged by name alone,
/// so the caller still has to refuse it.
pub fn secret_in(path: &Path) -> Option<Reason> {
    if is_or_links_to_secret_name(path) {
        return Some(Reason::SecretName);
    }
    let file = path.is_file().then(|| File::open(path).ok())??;
    holds_secret(file).then_some(Reason::SecretContent)
}

pub(super) fn is_or_links_to_secret_name(path: &Path) -> bool {
    has_secret_name(path) || fs::canonicalize(path).is_ok_and(|real| has_secret_name(&real))
}

pub(super) fn find(text: &str) -> Option<Found> {
    let (kind, at) = content::find(text.as_bytes(), 0..text.len())?;
    Some(Found { kind, line: 1 + text.bytes().take(at).filter(|&byte| byte == b'\n').count() })
}

fn holds_secret(mut source: impl Read) -> bool {
    let (mut window, mut start, mut width) = (Vec::new(), 0, 2);
    loop {
        let last = !matches!(source.by_ref().take(CHUNK as u64).read_to_end(&mut window), Ok(CHUNK));
        if start == 0 && matches!(window[..], [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..]) {
            width = 4;
        }
        let end = if last { window.len() } else { window.len() - MARGIN };
        let in_wide = |low| content::find(&narrowed(&window, width, low), start / width..end / width).is_some();
        if content::find(&window, start..end).is_some() || (window.contains(&0) && (in_wide(0) || in_wide(width - 1))) {
            return true;
        }
        if last {
            return false;
        }
        window.drain(..end - MARGIN);
        start = MARGIN;
    }
}

/// The ASCII of UTF-16 or UTF-32 text whose low byte is at `low`, with a space for each other unit.
fn narrowed(bytes: &[u8], width: usize, low: usize) -> Vec<u8> {
    let high = if low == 0 { 1 } else { low - 1 };
    bytes.chunks_exact(width).map(|unit| if unit[high] == 0 { unit[low] } else { b' ' }).collect()
}

#[cfg(test)]
mod tests {
    use super::content::tests::token;
    use super::*;

    #[test]
    fn a_secret_is_found_wherever_and_however_it_is_stored() {
        let text = format!("\u{FEFF}鍵は{}です", token());
        let at = |offset: usize, text: &str| [vec![b' '; offset], text.into(), vec![b' '; 2 * MARGIN]].concat();
        let cases: [(&str, Vec<u8>, bool); 9] = [
            ("UTF-16LE", text.encode_utf16().flat_map(u16::to_le_bytes).collect(), true),
            ("UTF-16BE", text.encode_utf16().flat_map(u16::to_be_bytes).collect(), true),
            ("UTF-32BE", text.chars().flat_map(|c| u32::from(c).to_be_bytes()).collect(), true),
            ("inside binary", [b"\0\x01", token().as_bytes(), b"\0"].concat(), true),
            ("across two chunks", at(CHUNK - 10, &token()), true),
            ("across the margin", at(CHUNK - MARGIN - 10, &token()), true),
            ("a placeholder cut by a chunk", at(CHUNK - 42, &(token() + "EXAMPLE")), false),
            ("exactly one clean chunk", vec![b' '; CHUNK], false),
            ("empty", Vec::new(), false),
        ];
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("upload");
        for (name, bytes, secret) in cases {
            fs::write(&path, bytes).unwrap();
            assert_eq!(secret_in(&path), secret.then_some(Reason::SecretContent), "{name}");
        }
        assert_eq!(secret_in(&folder.path().join(".env")), Some(Reason::SecretName));
        assert_eq!(secret_in(folder.path()), None);
    }
}
