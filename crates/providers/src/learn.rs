//! Writes the file of a site from a chat that was held on it.

use std::path::{Path, PathBuf};

use lastword_base::{Code, Problem, private_dir, write_atomically};
use lastword_core::drift::Clues;
use lastword_ports::site::{Finder, Sample};
use lastword_streams::{Example, infer};
use serde_json::{Value, json};
use url::{Position, Url};

use crate::behaviour::PartFinder;
use crate::catalogue::Catalogue;
use crate::rules::load::merge;

/// A selector that finds nothing, so that its part is found by behaviour.
const NOTHING: &str = ":not(*)";

/// A short answer is over before its Stop can be studied, so that goes by the usual names.
const STOP: &str = "button:is([id*=stop], [data-testid*=stop], .stop, .stop-button, .stop-btn):not([disabled])";

pub struct Learned {
    pub file: PathBuf,
    /// What the file lacks, and what follows from that.
    pub unlearned: Vec<&'static str>,
}

fn write(path: &Path, file: &Value) -> Result<(), Problem> {
    let written = private_dir(path.parent().unwrap_or(path))
        .and_then(|()| write_atomically(path, format!("{file:#}\n").as_bytes()));
    written.map_err(|error| Problem::new(Code::StoreIo, error.to_string()))
}

fn blank(urls: Value) -> Value {
    json!({"learned": true, "urls": urls, "composer": {}, "turns": {"prompt": NOTHING, "reply": NOTHING, "body": NOTHING}})
}

/// The pattern of a chat's address, if the address ends with an id that the start page's lacks.
fn conversation(start: &str, chat: &str) -> Option<String> {
    let url = Url::parse(chat).ok()?;
    let (anchor, rest) = match url.fragment().filter(|it| it.len() > 1) {
        Some(fragment) => ("#", fragment),
        None => ("^", &url[Position::BeforePath..Position::AfterQuery]),
    };
    let is_id = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    let ending = |rest: &str| {
        let before = rest.trim_end_matches('/').trim_end_matches(is_id);
        let id = rest[before.len()..].trim_end_matches('/');
        let is_new = !start.contains(id) && (id.len() >= 8 || id.contains(|c: char| c.is_ascii_digit()));
        // Right after the origin, any page of the site would pass for a chat.
        let id = if before.len() > 1 { "[\\w-]+" } else { "[\\w-]{16,}" };
        is_new.then(|| format!("{anchor}{}(?<id>{id})", regex::escape(before)))
    };
    ending(rest.split('?').next()?).or_else(|| ending(rest))
}

impl Catalogue {
    /// Gives the home folder `scratch` a site at `address` with no rules, on which every part is found by behaviour.
    pub fn draft(&self, name: &str, address: &str, scratch: &Path) -> Result<(), Problem> {
        let mut file = blank(self.place_for(name, address)?.1);
        let rest = json!({
            "composer": {"editors": {"none": NOTHING}, "send": NOTHING},
            "turns": {"done": {"none": {"css": NOTHING}}},
            "stream": {"taps": ["^wss?://"]},
            "timing": {"commitMs": 20_000},
        });
        merge(&mut file, rest);
        write(&scratch.join("sites").join(format!("{name}.json")), &file)
    }

    /// Writes the file of a site from a chat that was held on its draft in `drafts`.
    pub fn learn(&self, name: &str, address: &str, drafts: &Self, sample: &Sample) -> Result<Learned, Problem> {
        let (path, urls) = self.place_for(name, address)?;
        let mut finder = PartFinder::new(drafts.site(name)?);
        sample.turns.iter().for_each(|(_, traffic)| finder.hear("", traffic));
        let prompts = sample.turns.iter().map(|(prompt, _)| prompt.clone()).collect();
        let clues = Clues { prompts, earlier: Some(Vec::new()), ..Clues::default() };
        let view = finder.read(&sample.html, &sample.url, &clues, true)?;
        let answers: Vec<&str> =
            view.exchanges.iter().map(|exchange| exchange.reply.answer.markdown.as_str()).collect();
        let turns = sample.turns.iter().rev().zip(answers.iter().rev()).rev();
        let examples: Vec<_> = turns.map(|((_, traffic), answer)| Example { traffic, answer }).collect();
        // The first answer has code and a formula, which a page can draw in ways that hide their text.
        let stream = infer(&examples).or_else(|| infer(&examples[examples.len().saturating_sub(1)..]));

        let (mut file, found) = (blank(urls), finder.patch());
        merge(&mut file, found.clone());
        merge(&mut file, json!({"composer": {"stop": {"usual-names": {"css": STOP}}}, "turns": {"rows": null}}));
        let chat = conversation(address, &sample.url);
        let lacks = |pointer| found.pointer(pointer).is_none();
        if lacks("/composer/editors") {
            file["composer"]["editors"] = json!({"any": "textarea, [contenteditable=true]"});
        }
        if view.by_behaviour.contains(&"composer.send") && lacks("/composer/send") {
            file["composer"]["send"] = NOTHING.into();
        }
        if stream.is_none() && (lacks("/turns/done") || chat.is_none()) {
            let why = "nothing on this site could prove an answer finished: its stream was not understood, and it has \
                no action bar on a chat that can be opened again";
            return Err(Problem::new(Code::Unsupported, why));
        }
        let shows = |mark| answers.iter().any(|answer| answer.contains(mark));
        let gaps = [
            (!view.by_behaviour.contains(&"composer.send"), "a Send button, so Enter is pressed"),
            (lacks("/turns/prompt"), "selectors for the turns, so they are found by their behaviour each time"),
            (chat.is_none(), "an address for a chat, so a chat lives only in its tab"),
            (stream.is_none(), "the stream's format, so each answer is confirmed by opening its chat again"),
            (
                stream.as_ref().is_some_and(|it| it["endsAtClose"] == true),
                "an end marker, so a clean close stands for one",
            ),
            (!shows("```"), "how code is drawn, since no test answer showed any"),
            (!shows("\\pi"), "how formulas are drawn, since no test answer showed one; KaTeX and MathML need no rule"),
            (true, "the model picker, tools and uploads, which are never tried"),
        ];
        merge(&mut file, json!({"urls": {"conversation": chat}}));
        if let Some(stream) = stream {
            // An action bar is on a broken answer too.
            merge(&mut file, json!({"turns": {"done": null}, "stream": stream}));
        }
        write(&path, &file)?;
        Ok(Learned { file: path, unlearned: gaps.into_iter().filter(|(is, _)| *is).map(|(_, what)| what).collect() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chats_address_is_the_one_with_a_new_id() {
        let cases = [
            ("/", "/c/6a3cb94e-f428?model=small", Some(r"^/c/(?<id>[\w-]+)")),
            ("/", "/?x=1#/chat/abcdefgh", Some(r"#/chat/(?<id>[\w-]+)")),
            ("/", "/?chat=17", Some(r"^/\?chat=(?<id>[\w-]+)")),
            ("/app/12345678", "/app/12345678", None),
            ("/", "/chat", None),
        ];
        for (start, chat, expected) in cases {
            let [start, chat] = [start, chat].map(|path| format!("http://a.example{path}"));
            assert_eq!(conversation(&start, &chat).as_deref(), expected, "{chat}");
        }
    }
}
