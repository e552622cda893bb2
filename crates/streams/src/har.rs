//! Reads the traffic in a HAR file, as a browser's developer tools save it. Headers and cookies are never read.

use base64::prelude::{BASE64_STANDARD, Engine};
use lastword_base::Problem;
use lastword_ports::browser::Flow;
use lastword_ports::rules::Pattern;
use serde::Deserialize;
use url::Url;

const MOST_NAMED: usize = 12;

#[derive(Deserialize)]
struct Har {
    log: Log,
}

#[derive(Deserialize)]
struct Log {
    entries: Vec<Entry>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    #[serde(rename = "startedDateTime")]
    started: String,
    request: Request,
    response: Response,
    #[serde(rename = "_webSocketMessages")]
    messages: Vec<Message>,
    #[serde(rename = "_eventSourceMessages")]
    events: Vec<ServerEvent>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Request {
    method: String,
    url: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Response {
    status: i32,
    content: Content,
    #[serde(rename = "_error", alias = "_failureText")]
    error: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Content {
    text: Option<String>,
    encoding: Option<String>,
    mime_type: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    #[serde(rename = "type")]
    direction: String,
    /// In seconds since 1970.
    time: f64,
    opcode: Option<u8>,
    data: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ServerEvent {
    event_name: String,
    data: String,
}

pub struct Archive {
    /// By channel, in the order in which they happened.
    pub flows: Vec<(u64, Flow)>,
    /// The requests that were saved without their responses' bodies.
    pub bodiless: Vec<String>,
}

impl Entry {
    /// Without the query, which can hold tokens.
    fn path(&self) -> String {
        Url::parse(&self.request.url).map(|url| url.path().to_owned()).unwrap_or_default()
    }

    fn is_socket(&self) -> bool {
        self.request.url.starts_with("ws") || self.response.status == 101
    }

    fn body(&self) -> String {
        let Content { text, encoding, .. } = &self.response.content;
        let event =
            |it: &ServerEvent| format!("event: {}\ndata: {}\n\n", it.event_name, it.data.replace('\n', "\ndata: "));
        match text.as_deref().filter(|text| !text.is_empty()) {
            Some(text) if encoding.as_deref() == Some("base64") => {
                String::from_utf8_lossy(&BASE64_STANDARD.decode(text).unwrap_or_default()).into_owned()
            }
            Some(text) => text.to_owned(),
            None => self.events.iter().map(event).collect(),
        }
    }

    /// The body as the page script would have recorded it.
    fn flow(&self, body: String) -> Flow {
        let Content { text, encoding, mime_type } = &self.response.content;
        match (mime_type.as_deref(), encoding.as_deref()) {
            (Some("application/connect+proto" | "application/proto"), Some("base64")) => {
                Flow::Bytes(text.clone().unwrap_or_default())
            }
            _ => Flow::Data(body),
        }
    }

    fn could_carry_an_answer(&self) -> bool {
        let kind = self.response.content.mime_type.as_deref().unwrap_or_default();
        self.is_socket() || self.request.method == "POST" || kind.contains("stream") || kind.contains("ndjson")
    }
}

/// `None` if the text is no HAR file.
pub fn read(text: &str, taps: &[Pattern]) -> Result<Option<Archive>, Problem> {
    let opening: String = text.chars().filter(|c| !c.is_whitespace()).take(8).collect();
    let entries = match serde_json::from_str::<Har>(text) {
        Ok(har) => har.log.entries,
        Err(error) if opening == r#"{"log":{"# => {
            return Err(Problem::input(format!("the HAR file is damaged: {error}")));
        }
        Err(_) => return Ok(None),
    };
    let is_tapped =
        |entry: &&Entry| entry.request.method != "OPTIONS" && taps.iter().any(|tap| tap.is_match(&entry.request.url));
    if !entries.iter().any(|entry| is_tapped(&entry)) {
        return Err(none_tapped(&entries));
    }
    let (mut timed, mut bodiless) = (Vec::new(), Vec::new());
    for (entry, channel) in entries.iter().filter(is_tapped).zip(1..) {
        let started = entry.started.parse::<jiff::Timestamp>().map_or(0.0, |at| at.as_duration().as_secs_f64());
        for Message { direction, time, data, .. } in
            entry.messages.iter().filter(|it| it.opcode.is_none_or(|it| it == 1))
        {
            let flow = if direction == "send" { Flow::Out } else { Flow::In };
            timed.push((time.max(started), channel, flow(data.clone())));
        }
        let (body, Response { status, error, .. }) = (entry.body(), &entry.response);
        if body.is_empty() && entry.messages.is_empty() && *status < 400 {
            bodiless.push(entry.path());
        }
        if !entry.is_socket() {
            let end = if error.is_some() || *status <= 0 { Flow::Cut } else { Flow::End };
            let flows =
                [Flow::Request(entry.path()), Flow::Status((*status).try_into().unwrap_or(0)), entry.flow(body), end];
            timed.extend(flows.map(|flow| (started, channel, flow)));
        }
    }
    timed.sort_by(|one, other| one.0.total_cmp(&other.0));
    Ok(Some(Archive { flows: timed.into_iter().map(|(_, channel, flow)| (channel, flow)).collect(), bodiless }))
}

fn none_tapped(entries: &[Entry]) -> Problem {
    let mut likely: Vec<String> = Vec::new();
    for path in entries.iter().filter(|entry| entry.could_carry_an_answer()).map(Entry::path) {
        likely.extend((likely.len() < MOST_NAMED && !likely.contains(&path)).then_some(path));
    }
    let next = match likely.join(", ") {
        paths if paths.is_empty() => {
            "record it again, from before the page loads until the answer has ended".to_owned()
        }
        paths => format!("these could carry an answer: {paths}"),
    };
    Problem::input(format!("no request in the HAR file matches the site's `stream.taps`; {next}"))
}
