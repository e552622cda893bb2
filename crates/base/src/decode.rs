//! Turns a text file, as people really save it, into a `String`.
//!
//! Bytes that could be read in several ways are refused with their line, since
//! a garbled prompt would be sent without anyone noticing.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use crate::problem::Problem;

/// Text with LF line ends and no byte order mark.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decoded {
    pub text: String,
    /// `UTF-8`, `UTF-16LE`, `UTF-16BE`, `UTF-32LE`, `UTF-32BE` or `Windows-1252`.
    pub encoding: &'static str,
    /// The bytes were not Unicode and only look like Windows-1252, so the caller should warn or refuse.
    pub guessed: bool,
}

/// Why bytes were refused. The message reads on from the file's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NotText {
    #[error("holds binary data, or text in more than one encoding; save it as UTF-8")]
    Binary,
    #[error("is damaged or in an unknown encoding at line {line}; save it as UTF-8")]
    Encoding { line: usize },
}

/// Decodes a whole file.
pub fn text(bytes: &[u8]) -> Result<Decoded, NotText> {
    let (text, encoding) = match bytes {
        [0xEF, 0xBB, 0xBF, rest @ ..] => (utf8(rest)?, "UTF-8"),
        [0xFF, 0xFE, 0, 0, rest @ ..] => (utf32(rest, u32::from_le_bytes)?, "UTF-32LE"),
        [0, 0, 0xFE, 0xFF, rest @ ..] => (utf32(rest, u32::from_be_bytes)?, "UTF-32BE"),
        [0xFF, 0xFE, rest @ ..] => (utf16(rest, u16::from_le_bytes)?, "UTF-16LE"),
        [0xFE, 0xFF, rest @ ..] => (utf16(rest, u16::from_be_bytes)?, "UTF-16BE"),
        _ if is_binary(bytes) => unmarked_utf16(bytes).ok_or(NotText::Binary)?,
        _ => match utf8(bytes) {
            Ok(text) => (text, "UTF-8"),
            Err(_) if bytes.iter().any(|&byte| is_control(byte) && byte != CTRL_Z) => {
                unmarked_utf16(bytes).ok_or(NotText::Binary)?
            }
            Err(error) => (windows_1252(bytes).ok_or(error)?, WINDOWS_1252),
        },
    };
    if is_binary(text.as_bytes()) {
        return Err(NotText::Binary);
    }
    Ok(Decoded { text: tidy(text), encoding, guessed: encoding == WINDOWS_1252 })
}

/// Reads and decodes a file or a pipe. `what` names its role in messages, such as "the prompt file".
pub fn read_file(path: &Path, what: &str, limit_bytes: u64) -> Result<Decoded, Problem> {
    let name = format!("{what} `{}`", path.display());
    let metadata = fs::metadata(path).map_err(|error| unreadable(&name, &error))?;
    if metadata.is_dir() {
        return Err(Problem::input(format!("{name} is a folder, not a file")));
    }
    if metadata.is_file() && metadata.len() > limit_bytes {
        return Err(Problem::input(format!("{name} has {} bytes, over the limit of {limit_bytes}", metadata.len())));
    }
    read(File::open(path).map_err(|error| unreadable(&name, &error))?, &name, limit_bytes)
}

/// Reads and decodes a stream, stopping one byte past the limit. `name` starts each message.
pub fn read(source: impl Read, name: &str, limit_bytes: u64) -> Result<Decoded, Problem> {
    let mut bytes = Vec::new();
    source.take(limit_bytes.saturating_add(1)).read_to_end(&mut bytes).map_err(|error| unreadable(name, &error))?;
    if bytes.len() as u64 > limit_bytes {
        return Err(Problem::input(format!("{name} is over the limit of {limit_bytes} bytes")));
    }
    text(&bytes).map_err(|error| Problem::input(format!("{name} {error}")))
}

/// Whether the first bytes of a file already show that it is binary.
pub fn starts_as_binary(head: &[u8]) -> bool {
    // The cut may fall between the halves of a UTF-16 pair.
    [head, &head[..head.len().saturating_sub(2)]].iter().all(|head| text(head) == Err(NotText::Binary))
}

const WINDOWS_1252: &str = "Windows-1252";
/// DOS tools end a file with it.
const CTRL_Z: u8 = 0x1A;

fn unreadable(name: &str, error: &io::Error) -> Problem {
    Problem::input(match error.kind() {
        io::ErrorKind::NotFound => format!("{name} does not exist"),
        _ => format!("{name} cannot be read: {error}"),
    })
}

/// Bell to carriage return and escape are left out, because terminal logs are full of them.
fn is_control(byte: u8) -> bool {
    matches!(byte, 0..=6 | 0x0E..=0x1A | 0x1C..=0x1F)
}

fn is_binary(bytes: &[u8]) -> bool {
    bytes.contains(&0) || bytes.iter().filter(|&&byte| is_control(byte)).count() > 1 + bytes.len() / 10
}

fn tidy(mut text: String) -> String {
    text.truncate(text.trim_end_matches(char::from(CTRL_Z)).len());
    // A tool that adds a mark to a file that has one leaves two.
    text.drain(..text.len() - text.trim_start_matches('\u{FEFF}').len());
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text }
}

fn broken_after(good: &str) -> NotText {
    NotText::Encoding { line: 1 + tidy(good.to_owned()).matches('\n').count() }
}

fn utf8(bytes: &[u8]) -> Result<String, NotText> {
    match str::from_utf8(bytes) {
        Ok(text) => Ok(text.to_owned()),
        Err(error) => Err(broken_after(&String::from_utf8_lossy(&bytes[..error.valid_up_to()]))),
    }
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, NotText> {
    let (units, rest) = bytes.as_chunks();
    // No character has this number. It is the CR LF of a line that another program appended in UTF-8.
    let chars = char::decode_utf16(units.iter().copied().map(unit)).map(|c| c.ok().filter(|c| *c != '\u{A0D}'));
    collect(chars, rest)
}

fn utf32(bytes: &[u8], unit: fn([u8; 4]) -> u32) -> Result<String, NotText> {
    let (units, rest) = bytes.as_chunks();
    collect(units.iter().copied().map(unit).map(char::from_u32), rest)
}

fn collect(chars: impl Iterator<Item = Option<char>>, rest: &[u8]) -> Result<String, NotText> {
    let mut text = String::new();
    for next in chars {
        text.push(next.ok_or_else(|| broken_after(&text))?);
    }
    if matches!(rest, [] | [CTRL_Z]) { Ok(text) } else { Err(broken_after(&text)) }
}

/// Almost any even run of bytes decodes as UTF-16, and two ASCII letters read as one Chinese character. So without a
/// mark it is taken only for writing in an alphabet, of which text in another encoding can be no part.
fn unmarked_utf16(bytes: &[u8]) -> Option<(String, &'static str)> {
    let is_letter = |c: char| matches!(c, ' ' | '\t' | '\n' | '\r') || (c < '\u{F00}' && u32::from(c) & 0xFF >= 0x20);
    let fits = |c: char| match u8::try_from(c) {
        Ok(byte) => (!is_control(byte) || byte == CTRL_Z) && !(0x7F..0xA0).contains(&byte),
        Err(_) => matches!(c, '\u{100}'..='\u{201F}' | '\u{2022}' | '\u{2026}' | '€' | '\u{FE0F}' | '\u{10000}'..),
    };
    let score = |text: &str| {
        let (all, letters) = (text.chars().count(), text.chars().filter(|&c| is_letter(c)).count());
        (all >= 2 && letters * 5 >= all * 3 && text.chars().all(fits)).then_some(letters)
    };
    [(utf16(bytes, u16::from_be_bytes), "UTF-16BE"), (utf16(bytes, u16::from_le_bytes), "UTF-16LE")]
        .into_iter()
        .filter_map(|(text, encoding)| text.ok().and_then(|text| Some((score(&text)?, text, encoding))))
        .max_by_key(|(score, ..)| *score)
        .map(|(_, text, encoding)| (text, encoding))
}

/// Every byte means something in Windows-1252, so the result has to look like a Western language.
fn windows_1252(bytes: &[u8]) -> Option<String> {
    // German `ß“` and French `é »` are valid UTF-8 by accident. Anything else that is means a damaged UTF-8 file.
    let accident = |c: char| matches!(c.encode_utf8(&mut [0; 4]).as_bytes(), [0xDF, _] | [0xE0 | 0xE9, 0xA0, 0xBB]);
    if bytes.utf8_chunks().any(|chunk| chunk.valid().chars().any(|c| !c.is_ascii() && !accident(c))) {
        return None;
    }
    let text = encoding_rs::WINDOWS_1252.decode_without_bom_handling(bytes).0;
    let western = text.split(|c: char| c.is_ascii() && !c.is_ascii_alphabetic()).all(is_western_word);
    let accented = text.chars().filter(|&c| !c.is_ascii() && is_letter(c)).count();
    (western && accented <= 2 + bytes.iter().filter(|byte| byte.is_ascii_alphabetic()).count()).then(|| text.into())
}

fn is_letter(c: char) -> bool {
    c.is_alphabetic() && !"ªºµ".contains(c)
}

/// Other code pages show up as rare signs, signs inside words, and words made only of accented letters.
fn is_western_word(word: &str) -> bool {
    const RARE: &str = "ƒ†‡ˆ‹›˜¤¦¨¬¯¸ÿŸ";
    const JOINS: &str = "‘’“”„«»–—…´·\u{A0}\u{AD}";
    if word.is_ascii() {
        return true;
    }
    if word.contains(|c: char| c.is_control() || RARE.contains(c)) {
        return false;
    }
    word.split(|c| JOINS.contains(c)).all(|part| {
        let part = part.trim_start_matches(['¿', '¡']);
        let letters = part.trim_matches(|c| !is_letter(c));
        let chars: Vec<char> = letters.chars().collect();
        if !letters.contains(|c: char| c.is_ascii()) {
            // Only Icelandic has words of two such letters.
            let may_be_two =
                letters.is_empty() || (letters.starts_with(['Þ', 'þ']) && letters.ends_with(['á', 'ó', 'ú']));
            return part.chars().count() <= if may_be_two { 2 } else { 1 };
        }
        chars.iter().all(|&c| is_letter(c))
            && !chars.windows(4).any(|run| run.iter().all(|c| !c.is_ascii()))
            && !chars.windows(2).any(|pair| pair[0].is_lowercase() && pair[1].is_uppercase() && !pair[1].is_ascii())
    })
}

#[cfg(test)]
mod tests {
    use encoding_rs::{BIG5, EUC_KR, Encoding, GBK, SHIFT_JIS, WINDOWS_1250, WINDOWS_1251};
    use proptest::prelude::*;

    use super::*;

    fn le(text: &str) -> Vec<u8> {
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    }

    fn be(text: &str) -> Vec<u8> {
        text.encode_utf16().flat_map(u16::to_be_bytes).collect()
    }

    fn saved(encoding: &'static Encoding, text: &str) -> Vec<u8> {
        encoding.encode(text).0.into_owned()
    }

    #[test]
    fn unicode_reads_the_same_however_it_was_saved() {
        let samples = [
            "hi",
            "café 🙂\nnext\n",
            "привет",
            "Объясни этот код\n",
            "日本語のテキストです。\n",
            "请解释一下这段代码\n",
        ];
        for clean in samples {
            let windows = clean.replace('\n', "\r\n");
            let marked = format!("\u{FEFF}{windows}");
            let wide = |unit: fn(u32) -> [u8; 4]| marked.chars().flat_map(|c| unit(c.into())).collect::<Vec<_>>();
            let cases = [
                ("plain", clean.into(), "UTF-8"),
                ("a mark and CRLF", marked.clone().into(), "UTF-8"),
                ("two marks", format!("\u{FEFF}{marked}").into(), "UTF-8"),
                ("lone CR", clean.replace('\n', "\r").into(), "UTF-8"),
                ("Ctrl-Z", format!("{windows}\x1A").into(), "UTF-8"),
                ("little end marked", le(&marked), "UTF-16LE"),
                ("big end marked", be(&marked), "UTF-16BE"),
                ("little end unmarked", le(&windows), "UTF-16LE"),
                ("big end unmarked", be(clean), "UTF-16BE"),
                ("wide little end", wide(u32::to_le_bytes), "UTF-32LE"),
                ("wide big end", wide(u32::to_be_bytes), "UTF-32BE"),
            ];
            for (name, bytes, encoding) in cases {
                if name.ends_with("unmarked") && clean.contains(['日', '请']) {
                    assert!(text(&bytes).is_err(), "{name}");
                    continue;
                }
                assert_eq!(text(&bytes), Ok(Decoded { text: clean.into(), encoding, guessed: false }), "{name}");
            }
        }
    }

    #[test]
    fn unusual_text_is_still_text() {
        for (name, sample) in [("empty", ""), ("colours", "\x1B[1mok\x1B[0m"), ("one stray control", "a\x01b")] {
            assert_eq!(text(sample.as_bytes()).unwrap().text, sample, "{name}");
        }
    }

    #[test]
    fn western_text_is_a_guess() {
        let samples = [
            "café",
            "Þú ert",
            "Où est l’été ? «\u{A0}café\u{A0}» à 5 €",
            "„Fuß“ – Größe 3 m², 20 °C",
            "¿Qué? Informação, 1º, ©2020 Acme™",
            "It’s “fine”—really…",
        ];
        for sample in samples {
            let expected = Decoded { text: sample.into(), encoding: "Windows-1252", guessed: true };
            assert_eq!(text(&saved(encoding_rs::WINDOWS_1252, sample)), Ok(expected));
        }
    }

    #[test]
    fn what_would_be_garbled_is_refused_with_its_line() {
        let cases = [
            ("Shift-JIS", saved(SHIFT_JIS, "title\r\nこんにちは世界"), 2),
            ("Shift-JIS katakana", saved(SHIFT_JIS, "run the テスト"), 1),
            ("GBK", saved(GBK, "a\rb\r请解释这段代码"), 3),
            ("one GBK character", saved(GBK, "let x = 1; // 中"), 1),
            ("Big5", saved(BIG5, "note: 請解釋這段程式"), 1),
            ("EUC-KR", saved(EUC_KR, "note: 안녕하세요"), 1),
            ("Cyrillic", saved(WINDOWS_1251, "fn main() {} // привет"), 1),
            ("Polish", saved(WINDOWS_1250, "Proszę o wyjaśnienie błędu"), 1),
            ("UTF-8 with a broken byte", ["café\n\n".as_bytes(), b"caf\xE9"].concat(), 3),
            ("UTF-8 cut inside a letter", b"caf\xC3".to_vec(), 1),
            ("UTF-8 cut inside a dash", b"wait \xE2\x80".to_vec(), 1),
            ("a mark rules out a guess", b"\xEF\xBB\xBFcaf\xE9".to_vec(), 1),
            ("UTF-16 cut inside a unit", [le("\u{FEFF}a\n"), vec![b'b']].concat(), 2),
            ("UTF-8 appended to UTF-16", [le("\u{FEFF}a\r\n"), b"What is a mill\r\n".to_vec()].concat(), 2),
            ("UTF-16 with half a pair", [le("\u{FEFF}a"), vec![0x3D, 0xD8]].concat(), 1),
        ];
        for (name, bytes, line) in cases {
            assert_eq!(text(&bytes), Err(NotText::Encoding { line }), "{name}");
        }
    }

    #[test]
    fn binary_is_refused() {
        let appended = [b"Why is the sky blue?\r\n".to_vec(), le("What is a mill?\r\n")].concat();
        let cases: [(&str, &[u8]); 7] = [
            ("UTF-16 appended to UTF-8", &appended),
            ("PNG", b"\x89PNG\r\n\x1A\n\0\0\0\rIHDR"),
            ("ELF", b"\x7FELF\x02\x01\x01\0\0\0\0\0"),
            ("zeros", &[0; 64]),
            ("small numbers", &[1, 2, 3, 4, 5, 6]),
            ("text with a stray NUL", b"hello world!\n\0"),
            ("NUL after a mark", b"\xEF\xBB\xBFa\0b"),
        ];
        for (name, bytes) in cases {
            assert_eq!(text(bytes), Err(NotText::Binary), "{name}");
        }
    }

    #[test]
    fn a_refusal_names_the_file_and_the_cause() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("big"), "123456789").unwrap();
        fs::write(folder.path().join("gbk"), saved(GBK, "\n中文")).unwrap();
        fs::create_dir(folder.path().join("dir")).unwrap();
        let cases = [
            ("missing", "does not exist"),
            ("dir", "is a folder, not a file"),
            ("big", "has 9 bytes, over the limit of 8"),
            ("gbk", "is damaged or in an unknown encoding at line 2; save it as UTF-8"),
        ];
        for (name, cause) in cases {
            let path = folder.path().join(name);
            let expected = Problem::input(format!("the prompt file `{}` {cause}", path.display()));
            assert_eq!(read_file(&path, "the prompt file", 8), Err(expected));
        }
        assert_eq!(read_file(&folder.path().join("big"), "it", 9).unwrap().text, "123456789");
    }

    #[test]
    fn an_endless_stream_stops_at_the_limit() {
        assert_eq!(read(io::repeat(b'y'), "stdin", 8), Err(Problem::input("stdin is over the limit of 8 bytes")));
    }

    #[cfg(unix)]
    #[test]
    fn a_pipe_is_read_by_its_path() {
        use std::io::Write;
        use std::os::fd::AsRawFd;

        let (reader, mut writer) = io::pipe().unwrap();
        writer.write_all(b"a\r\n").unwrap();
        drop(writer);
        let path = format!("/dev/fd/{}", reader.as_raw_fd());
        assert_eq!(read_file(Path::new(&path), "it", 8).unwrap().text, "a\n");
    }

    proptest! {
        #[test]
        fn any_bytes_give_clean_text_or_a_refusal(mark in 0..4usize, bytes: Vec<u8>) {
            let marks: [&[u8]; 4] = [b"", b"\xEF\xBB\xBF", b"\xFF\xFE", b"\xFF\xFE\0\0"];
            if let Ok(decoded) = text(&[marks[mark], &bytes].concat()) {
                prop_assert!(!decoded.text.contains(['\r', '\0']));
            }
        }
    }
}
