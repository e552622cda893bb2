//! Cuts an answer into pages that a client takes whole, and that join to the exact text.

/// In bytes of JSON. Clients cut a result near 25,000 tokens, some count both of its forms, and a token of dense text
/// is rarely under three bytes.
const PAGE: usize = 24_000;

fn weight(c: char) -> usize {
    match c {
        '"' | '\\' | '\n' | '\t' | '\r' => 2,
        '\0'..' ' => 6,
        _ => c.len_utf8(),
    }
}

/// There is always a first page. A page ends with a line, unless that would leave it half empty.
pub fn split(mut text: &str) -> Vec<&str> {
    let mut pages = Vec::new();
    loop {
        let mut used = 0;
        let full = text.char_indices().find(|(_, c)| {
            used += weight(*c);
            used > PAGE
        });
        let Some((end, _)) = full else {
            pages.push(text);
            return pages;
        };
        let (page, rest) = text.split_at(text[..end].rfind('\n').filter(|at| *at >= end / 2).map_or(end, |at| at + 1));
        pages.push(page);
        text = rest;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_fit_and_join_to_the_exact_text() {
        let cases = [
            ("empty", String::new(), 1),
            ("just fits", "a".repeat(PAGE), 1),
            ("one over", "a".repeat(PAGE + 1), 2),
            ("wide characters", "語🫖".repeat(PAGE), 8),
            ("escapes", "\u{1}\"".repeat(PAGE), 8),
            ("lines", "tea\n".repeat(PAGE), 5),
        ];
        for (name, text, count) in cases {
            let pages = split(&text);
            assert_eq!((pages.len(), pages.concat() == text), (count, true), "{name}");
            assert!(pages.iter().all(|page| serde_json::json!(page).to_string().len() <= PAGE + 2), "{name}");
        }
    }
}
