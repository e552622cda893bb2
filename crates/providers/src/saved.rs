//! Opens a saved page or a recording, in the forms that browsers and people save them.

use std::io::Read;
use std::path::Path;

use lastword_base::{Problem, decode};
use lastword_markdown::dom::MAX_BYTES;
use mail_parser::MessageParser;

/// The HTML of a page, a fragment, or a single-file archive (MHTML). The path `-` is stdin.
pub fn read_saved(path: &Path) -> Result<String, Problem> {
    read(path, archived_page)
}

/// The text of a recorded stream or of a HAR file. The path `-` is stdin.
pub fn read_recording(path: &Path) -> Result<String, Problem> {
    read(path, |_| None)
}

fn read(path: &Path, unpack: fn(&[u8]) -> Option<Vec<u8>>) -> Result<String, Problem> {
    let unreadable = |why: &dyn std::fmt::Display| Problem::input(format!("{} cannot be read: {why}", path.display()));
    let too_large = || Problem::input(format!("{} is larger than the limit of {} MB", path.display(), MAX_BYTES >> 20));
    if path.metadata().is_ok_and(|file| file.len() > MAX_BYTES as u64) {
        return Err(too_large());
    }
    let source: Box<dyn Read> = if path == Path::new("-") {
        Box::new(std::io::stdin())
    } else {
        Box::new(std::fs::File::open(path).map_err(|error| unreadable(&error))?)
    };
    let mut bytes = Vec::new();
    source.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(|error| unreadable(&error))?;
    if bytes.len() > MAX_BYTES {
        return Err(too_large());
    }
    let text = decode::text(&unpack(&bytes).unwrap_or(bytes)).map_err(|why| unreadable(&why))?;
    if text.trim().is_empty() { Err(unreadable(&"it is empty")) } else { Ok(text) }
}

/// An archive's first HTML part is its page.
fn archived_page(bytes: &[u8]) -> Option<Vec<u8>> {
    let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes);
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(4096)]).to_lowercase();
    if head.trim_start().starts_with('<') || !head.contains("multipart/related") {
        return None;
    }
    let archive = MessageParser::default().parse(bytes)?;
    archive.parts.iter().find(|part| part.is_text_html()).map(|part| part.contents().to_vec())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_saved_form_gives_the_page() {
        let page = "<p class=\"a\">Thé</p>\n";
        let archive = "From: <Saved by Blink>\r\nMIME-Version: 1.0\r\nContent-Type: multipart/related;\r\n\ttype=\"text/html\";\r\n\tboundary=\"B\"\r\n\r\n\r\n\
            --B\r\nContent-Type: text/html\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\n<p class=3D\"a\">T=\r\nh=C3=A9</p>\r\n\r\n\
            --B\r\nContent-Type: text/css\r\n\r\np {}\r\n--B--\r\n";
        let utf16: Vec<u8> = format!("\u{feff}{page}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let folder = tempfile::tempdir().unwrap();
        for (name, bytes) in [("plain", page.as_bytes()), ("UTF-16", &utf16), ("archive", archive.as_bytes())] {
            std::fs::write(folder.path().join(name), bytes).unwrap();
            assert_eq!(read_saved(&folder.path().join(name)).unwrap(), page, "{name}");
        }
    }
}
