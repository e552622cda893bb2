//! Puts a backslash before those characters of a text that would be read as syntax, and before no others.
//!
//! Most syntax needs a partner somewhere in the paragraph, so the paragraph is drafted whole and then escaped.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Paragraph,
    /// The paragraph that starts a list item, where `[x]` would be a task box.
    Item,
    Heading,
    Cell,
}

impl Place {
    pub fn has_lines(self) -> bool {
        matches!(self, Self::Paragraph | Self::Item)
    }
}

/// What a run of delimiters can do, by CommonMark's rules on the characters beside it.
#[derive(Clone, Copy)]
pub struct Flanks {
    pub opens: bool,
    pub closes: bool,
}

impl Flanks {
    /// `None` is the edge of a line.
    pub fn between(before: Option<char>, after: Option<char>) -> Self {
        let faces = |inner: Option<char>, outer: Option<char>| {
            inner.is_some_and(|c| !c.is_whitespace() && (!is_punctuation(c) || !outer.is_some_and(is_wordlike)))
        };
        Self { opens: faces(after, before), closes: faces(before, after) }
    }
}

fn is_punctuation(c: char) -> bool {
    static PUNCTUATION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[\p{P}\p{S}]").expect("a valid pattern"));
    if c.is_ascii() { c.is_ascii_punctuation() } else { PUNCTUATION.is_match(c.encode_utf8(&mut [0; 4])) }
}

fn is_wordlike(c: char) -> bool {
    !c.is_whitespace() && !is_punctuation(c)
}

pub fn starts_entity(text: &str) -> bool {
    let name = text.bytes().skip(1).take(33).take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'#').count();
    name > 1 && text.as_bytes().get(name + 1) == Some(&b';')
}

/// Escapes the given characters, and entities, wherever they occur.
pub fn only(text: &str, special: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        if special.contains(c) || (c == '&' && starts_entity(&text[at..])) {
            out.push('\\');
        }
        out.push(c);
    }
    out
}

/// What a piece of text lies inside.
#[derive(Clone, Copy, Default)]
struct Within {
    stars: u8,
    tildes: u8,
    link: bool,
    link_with_odd_brackets: bool,
}

/// Markdown whose text is not yet escaped.
#[derive(Default)]
pub struct Draft {
    markdown: String,
    texts: Vec<(Range<usize>, Within)>,
    within: Within,
    /// The last opening delimiters that could also close, and so pair with a sign in the text before them.
    last_two_way_star: usize,
    last_two_way_tilde: usize,
}

/// A run of one of the signs that work in pairs.
struct Signs {
    sign: u8,
    range: Range<usize>,
    flanks: Flanks,
    /// It would mix with a delimiter that is meant.
    interferes: bool,
}

impl Draft {
    pub fn at_line_start(&self) -> bool {
        self.markdown.ends_with('\n')
    }

    pub fn text(&mut self, text: &str) {
        let start = self.markdown.len();
        self.markdown.push_str(text);
        self.texts.push((start..self.markdown.len(), self.within));
    }

    pub fn syntax(&mut self, syntax: &str) {
        self.markdown.push_str(syntax);
    }

    pub fn delimiter(&mut self, delimiter: &str, opens: bool) {
        let (depth, last_two_way) = match delimiter {
            "~~" => (&mut self.within.tildes, &mut self.last_two_way_tilde),
            _ => (&mut self.within.stars, &mut self.last_two_way_star),
        };
        *depth = if opens { depth.saturating_add(1) } else { depth.saturating_sub(1) };
        if opens && !self.markdown.ends_with(char::is_whitespace) {
            *last_two_way = self.markdown.len();
        }
        self.markdown.push_str(delimiter);
    }

    pub fn open_link(&mut self, odd_brackets: bool) {
        self.markdown.push('[');
        self.within = Within { link: true, link_with_odd_brackets: odd_brackets, ..self.within };
    }

    pub fn close_link(&mut self, destination: &str) {
        self.markdown.extend(["](", destination, ")"]);
        self.within = Within { link: false, link_with_odd_brackets: false, ..self.within };
    }

    pub fn finish(self, place: Place) -> String {
        let mut escapes = Vec::new();
        self.single_signs(place, &mut escapes);
        self.paired_signs(&mut escapes);
        self.block_syntax(place, &mut escapes);
        if escapes.is_empty() {
            return self.markdown;
        }
        escapes.sort_unstable();
        escapes.dedup();
        let mut out = String::with_capacity(self.markdown.len() + escapes.len());
        let mut copied = 0;
        for at in escapes {
            out.extend([&self.markdown[copied..at], "\\"]);
            copied = at;
        }
        out + &self.markdown[copied..]
    }

    fn single_signs(&self, place: Place, escapes: &mut Vec<usize>) {
        let all = self.markdown.as_str();
        let (last_angle, first_bracket, first_closing_bracket) = (all.rfind('>'), all.find('['), all.find(']'));
        for (range, within) in &self.texts {
            for at in range.clone() {
                let sign = all.as_bytes()[at];
                if !sign.is_ascii_punctuation() {
                    continue;
                }
                let (before, after) = (&all[..at], &all[at + 1..]);
                let starts_line = place.has_lines() && (at == 0 || before.ends_with('\n'));
                let needed = match sign {
                    b'\\' => after.starts_with(|c: char| c.is_ascii_punctuation() || c == '\n'),
                    b'&' => starts_entity(&all[at..]),
                    b'<' => starts_tag(after) && (starts_line || last_angle > Some(at)),
                    b'!' => at + 1 == range.end && after.starts_with('['),
                    b'[' | b']' if within.link_with_odd_brackets => true,
                    b'[' if place == Place::Item && at == 0 && starts_task(after) => true,
                    b'[' => after.strip_prefix('^').is_some_and(|label| starts_line || starts_note_number(label)),
                    b'^' => within.link && at == range.start && before.ends_with('['),
                    b'(' => before.ends_with(']') && first_bracket.is_some_and(|bracket| bracket < at),
                    b':' if place.has_lines() && before.ends_with(']') => {
                        let defines_link = first_bracket == Some(0) && first_closing_bracket == Some(at - 1);
                        let label = before[..at - 1].trim_end_matches(|c: char| c.is_ascii_digit());
                        defines_link || label.ends_with("\n[^")
                    }
                    _ => false,
                };
                if needed {
                    escapes.push(at);
                }
            }
        }
    }

    fn paired_signs(&self, escapes: &mut Vec<usize>) {
        let runs = self.sign_runs();
        if runs.is_empty() {
            return;
        }
        let backticks = self.markdown.bytes().filter(|byte| *byte == b'`').count();
        for sign in *b"*_~$`" {
            let runs = || runs.iter().filter(|run| run.sign == sign);
            let first_opener = runs().find(|run| run.flanks.opens).map_or(usize::MAX, |run| run.range.start);
            let last_closer = runs().rfind(|run| run.flanks.closes).map_or(0, |run| run.range.start);
            let last_closer = last_closer.max(match sign {
                b'*' => self.last_two_way_star,
                b'~' => self.last_two_way_tilde,
                _ => 0,
            });
            for Signs { range, flanks, interferes, .. } in runs() {
                let pairs = match sign {
                    b'`' => backticks > range.len(),
                    _ => (flanks.opens && range.start < last_closer) || (flanks.closes && first_opener < range.start),
                };
                if pairs || *interferes {
                    escapes.extend(range.clone());
                }
            }
        }
    }

    fn sign_runs(&self) -> Vec<Signs> {
        let all = self.markdown.as_str();
        let mut runs = Vec::new();
        for (text, within) in &self.texts {
            let mut end = text.start;
            while let Some(found) = all[end..text.end].bytes().position(|byte| b"*_~$`".contains(&byte)) {
                let start = end + found;
                let sign = all.as_bytes()[start];
                end = start + all[start..text.end].bytes().take_while(|byte| *byte == sign).count();
                let (before, after) = (all[..start].chars().next_back(), all[end..].chars().next());
                let flanks = sign_flanks(sign, end - start, before, after);
                let inside = (sign == b'*' && within.stars > 0) || (sign == b'~' && within.tildes > 0);
                let touches = [before, after].contains(&Some(char::from(sign)));
                let interferes = touches || (inside && (flanks.opens || flanks.closes));
                runs.push(Signs { sign, range: start..end, flanks, interferes });
            }
        }
        runs
    }

    fn block_syntax(&self, place: Place, escapes: &mut Vec<usize>) {
        let all = self.markdown.as_str();
        if place == Place::Heading {
            let before_hashes = all.trim_end_matches('#');
            if before_hashes.len() < all.len() && (before_hashes.is_empty() || before_hashes.ends_with(' ')) {
                escapes.push(before_hashes.len());
            }
        }
        if !place.has_lines() {
            return;
        }
        for (Range { start, end }, _) in &self.texts {
            if *start == 0 || all[..*start].ends_with('\n') {
                let line = all[*start..].lines().next().unwrap_or_default().trim_end_matches(' ');
                let marker = block_marker(line, *start == 0);
                escapes.extend((start + marker.start..start + marker.end).filter(|at| at < end));
            }
        }
    }
}

fn sign_flanks(sign: u8, length: usize, before: Option<char>, after: Option<char>) -> Flanks {
    let Flanks { opens, closes } = Flanks::between(before, after);
    let is_solid = |c: Option<char>| c.is_some_and(|c| !c.is_whitespace());
    match sign {
        b'_' => Flanks {
            opens: opens && (!closes || before.is_some_and(is_punctuation)),
            closes: closes && (!opens || after.is_some_and(is_punctuation)),
        },
        b'$' if length > 1 => Flanks { opens: true, closes: true },
        // A dollar before a digit is a price, and closes no formula.
        b'$' => {
            Flanks { opens: is_solid(after), closes: is_solid(before) && !after.is_some_and(|c| c.is_ascii_digit()) }
        }
        // Readers differ on tildes beside punctuation, so go by the most eager.
        b'~' => Flanks { opens: is_solid(after), closes: is_solid(before) && (closes || length > 1) },
        _ => Flanks { opens, closes },
    }
}

/// Whether what follows a `<` could make it a tag, a comment or an autolink.
fn starts_tag(after: &str) -> bool {
    let mut word = after.bytes().take_while(|byte| !byte.is_ascii_whitespace() && !b"<>".contains(byte));
    after.starts_with(|c: char| c.is_ascii_alphabetic() || "/!?".contains(c)) || word.any(|byte| byte == b'@')
}

fn starts_task(after: &str) -> bool {
    [" ]", "x]", "X]"].iter().any(|rest| after.starts_with(rest))
}

fn starts_note_number(label: &str) -> bool {
    let rest = label.trim_start_matches(|c: char| c.is_ascii_digit());
    rest.len() < label.len() && rest.starts_with(']')
}

/// The characters to escape so that a line of a paragraph starts no other block.
fn block_marker(line: &str, first_line: bool) -> Range<usize> {
    let Some(sign) = line.bytes().next() else { return 0..0 };
    let run = line.bytes().take_while(|byte| *byte == sign).count();
    let space_at = |at: usize| line.as_bytes().get(at).is_none_or(|byte| *byte == b' ');
    let only = |signs: &[u8]| line.bytes().all(|byte| signs.contains(&byte));
    let digits = line.bytes().take_while(u8::is_ascii_digit).count();
    match sign {
        b'>' => 0..1,
        b'#' if run <= 6 && space_at(run) => 0..1,
        b'-' | b'+' | b'*' if space_at(1) => 0..1,
        b'`' | b'~' if run >= 3 => 0..run,
        b'*' | b'_' if only(&[sign, b' ']) && line.len() >= 3 => 0..run,
        b'=' if !first_line && only(b"=") => 0..1,
        // A rule, a heading's underline, or the row that makes a table of the line above.
        b'-' | b'|' | b':' if only(b"-|: ") && line.contains('-') => 0..1,
        b'0'..=b'9' if digits <= 9 && line[digits..].starts_with(['.', ')']) && space_at(digits + 1) => {
            // Only a list that starts at 1 can interrupt a paragraph.
            if first_line || line[..digits].parse() == Ok(1) { digits..digits + 1 } else { 0..0 }
        }
        _ => 0..0,
    }
}
