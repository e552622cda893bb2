//! Cuts a response into events, however its pieces arrive.

use serde_json::Value;

use crate::rules::Framing;

/// Separates the packets in the response to a Socket.IO poll.
const PACKET_END: char = '\u{1e}';

#[derive(Debug, PartialEq)]
pub struct Event {
    pub name: Option<String>,
    /// Its JSON, or else its text.
    pub data: Value,
}

impl Event {
    fn new(name: Option<&str>, data: &str) -> Self {
        Self { name: name.map(str::to_owned), data: serde_json::from_str(data).unwrap_or_else(|_| data.into()) }
    }

    /// A socket's message. Socket.IO's own packets, such as a ping, are no events.
    pub fn of_message(framing: Framing, message: &str) -> Option<Self> {
        if framing != Framing::SocketIo || message.starts_with(['{', '[']) {
            return Some(Self::new(None, message));
        }
        // A namespace and a number to acknowledge can stand before the list.
        let packet = message.strip_prefix("42")?;
        let mut list: Vec<Value> = serde_json::from_str(&packet[packet.find('[')?..]).ok()?;
        let name = list.first()?.as_str()?.to_owned();
        let data = if list.len() == 2 { list.pop()? } else { list.split_off(1).into() };
        Some(Self { name: Some(name), data })
    }

    fn of_line(line: &str) -> Self {
        let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric());
        match line.split_once(':').filter(|(name, _)| is_name(name)) {
            Some((name, data)) => Self::new(Some(name), data.trim()),
            None => Self::new(None, line),
        }
    }
}

pub struct Framer {
    framing: Framing,
    /// The start of a line, a packet or a JSON value.
    pending: String,
    /// The name and the data of a server-sent event that has not ended.
    fields: (Option<String>, Option<String>),
    scan: Scan,
}

/// Where a length-prefixed body has got to.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Scan {
    Between,
    /// In a line that is no value, such as the guard `)]}'`.
    Skipping,
    Value {
        depth: usize,
        in_string: bool,
        escaped: bool,
    },
}

impl Framer {
    pub fn new(framing: Framing) -> Self {
        Self { framing, pending: String::new(), fields: (None, None), scan: Scan::Between }
    }

    pub fn feed(&mut self, piece: &str) -> Vec<Event> {
        match self.framing {
            Framing::Text => vec![Event { name: None, data: piece.into() }],
            Framing::LengthPrefixed => piece.chars().filter_map(|c| self.scan(c)).collect(),
            Framing::Sse | Framing::JsonLines => self.split(piece, '\n'),
            Framing::Socket | Framing::SocketIo => self.split(piece, PACKET_END),
        }
    }

    /// What is left at a response's clean end.
    pub fn finish(&mut self) -> Vec<Event> {
        match self.framing {
            Framing::Text | Framing::LengthPrefixed => Vec::new(),
            Framing::Sse | Framing::JsonLines => self.split("\n\n", '\n'),
            Framing::Socket | Framing::SocketIo => self.split("\u{1e}", PACKET_END),
        }
    }

    fn split(&mut self, piece: &str, end: char) -> Vec<Event> {
        let mut events = Vec::new();
        for part in piece.split_inclusive(end) {
            self.pending.push_str(part);
            if part.ends_with(end) {
                let whole = std::mem::take(&mut self.pending);
                events.extend(match (self.framing, whole.trim_end_matches([end, '\r'])) {
                    (Framing::Sse, line) => self.field(line),
                    (_, "") => None,
                    (Framing::JsonLines, line) => Some(Event::of_line(line)),
                    (framing, packet) => Event::of_message(framing, packet),
                });
            }
        }
        events
    }

    fn field(&mut self, line: &str) -> Option<Event> {
        let (field, value) = line.split_once(':').unwrap_or((line, ""));
        let value = value.strip_prefix(' ').unwrap_or(value);
        match (field, &mut self.fields) {
            ("event", (name, _)) => *name = Some(value.to_owned()),
            ("data", (_, Some(data))) => data.extend(["\n", value]),
            ("data", (_, data)) => *data = Some(value.to_owned()),
            (_, (None, None)) => {}
            _ if line.is_empty() => {
                let (name, data) = std::mem::take(&mut self.fields);
                return Some(Event::new(name.as_deref(), &data.unwrap_or_default()));
            }
            _ => {}
        }
        None
    }

    /// A value ends where its brackets close. Sites count its length in differing units, so that is not relied on.
    fn scan(&mut self, c: char) -> Option<Event> {
        let Scan::Value { depth, in_string, escaped } = &mut self.scan else {
            self.scan = match (self.scan, c) {
                (Scan::Between, '[' | '{') => {
                    self.pending.push(c);
                    Scan::Value { depth: 1, in_string: false, escaped: false }
                }
                (Scan::Between, '0'..='9' | ' ' | '\r' | ':' | ',') | (_, '\n') => Scan::Between,
                _ => Scan::Skipping,
            };
            return None;
        };
        self.pending.push(c);
        match c {
            _ if std::mem::take(escaped) => {}
            '"' => *in_string = !*in_string,
            _ if *in_string => *escaped = c == '\\',
            '[' | '{' => *depth += 1,
            ']' | '}' => *depth -= 1,
            _ => {}
        }
        (*depth == 0).then(|| {
            self.scan = Scan::Between;
            Event::new(None, &std::mem::take(&mut self.pending))
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_body_gives_the_same_events_however_it_arrives() {
        let cases = [
            (
                Framing::Sse,
                ": ping\r\n\r\nevent: token\r\ndata: {\"a\":\r\ndata: 1}\r\n\r\nevent: end\n\ndata:  é\n\ndata: [DONE]",
                json!([["token", {"a": 1}], ["end", ""], [null, " é"], [null, "[DONE]"]]),
            ),
            (
                Framing::JsonLines,
                "{\"a\": \"b:c\"}\r\n\n0:\"Hi\"\nd:{}",
                json!([[null, {"a": "b:c"}], ["0", "Hi"], ["d", {}]]),
            ),
            (
                Framing::LengthPrefixed,
                ")]}'\n\n99\n[\"]\\\"\\\\\",\n1]3\n[2]\n: note {\n{}4\n[3",
                json!([[null, ["]\"\\", 1]], [null, [2]], [null, {}]]),
            ),
            (
                Framing::SocketIo,
                "2\u{1e}42[\"token\",{\"a\":1}]\u{1e}430[true]\u{1e}42/chat,7[\"pair\",1,2]\u{1e}42[\"end\"]",
                json!([["token", {"a": 1}], ["pair", [1, 2]], ["end", []]]),
            ),
        ];
        for (framing, body, expected) in cases {
            for size in [1, 5, usize::MAX] {
                let (mut framer, characters) = (Framer::new(framing), body.chars().collect::<Vec<_>>());
                let mut events: Vec<Event> =
                    characters.chunks(size).flat_map(|piece| framer.feed(&String::from_iter(piece))).collect();
                events.extend(framer.finish());
                assert_eq!(Value::from_iter(events.iter().map(|it| json!([it.name, it.data]))), expected, "{body}");
            }
        }
    }
}
