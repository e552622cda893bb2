//! What the README and the pages under `docs/` set as code.

use std::collections::BTreeMap;
use std::fs;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

/// It may name what the binary no longer has.
const CHANGELOG: &str = "CHANGELOG.md";

pub struct Page {
    pub name: String,
    /// Each span, and each line of a block.
    pub code: Vec<String>,
    /// For each row of a table, the heading of the first column and the spans in it.
    rows: Vec<(String, Vec<String>)>,
}

impl Page {
    pub fn parse(name: &str, text: &str) -> Self {
        let mut page = Self { name: name.to_owned(), code: Vec::new(), rows: Vec::new() };
        let (mut block, mut head) = (None::<String>, None::<Vec<String>>);
        let (mut heading, mut in_heading) = (String::new(), false);
        for event in Parser::new_ext(text, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::CodeBlock(_)) => block = Some(String::new()),
                Event::Start(Tag::TableHead) => (heading, in_heading) = (String::new(), true),
                Event::Text(text) if in_heading => heading.push_str(&text),
                Event::Text(text) => block.iter_mut().for_each(|block| block.push_str(&text)),
                Event::End(TagEnd::CodeBlock) => {
                    page.code.extend(block.take().unwrap().replace("\\\n", " ").lines().map(str::to_owned));
                }
                Event::Start(Tag::TableRow) => head = Some(Vec::new()),
                Event::End(TagEnd::TableCell) => {
                    in_heading = false;
                    page.rows.extend(head.take().map(|spans| (heading.clone(), spans)));
                }
                Event::Code(span) => {
                    head.iter_mut().for_each(|head| head.push(span.to_string()));
                    page.code.push(span.to_string());
                }
                _ => {}
            }
        }
        page
    }

    pub fn has(&self, span: &str) -> bool {
        self.code.iter().any(|code| code == span)
    }

    /// The spans of each cell in the first columns that have this heading.
    pub fn column(&self, heading: &str) -> impl Iterator<Item = &Vec<String>> {
        self.rows.iter().filter(move |(above, _)| above == heading).map(|(_, spans)| spans)
    }
}

/// The text of each page, by its path from the top of the repository.
pub fn files() -> BTreeMap<String, String> {
    let root = crate::root();
    let listed = |folder: &'static str| {
        let entries = fs::read_dir(root.join(folder)).unwrap();
        entries.map(move |entry| format!("{folder}/{}", entry.unwrap().file_name().display()))
    };
    let names = ["docs", "docs/contributing"].into_iter().flat_map(listed).filter(|name| name.ends_with(".md"));
    let names = names.chain(["README.md", "CONTRIBUTING.md", CHANGELOG].map(str::to_owned));
    names.map(|name| (name.clone(), fs::read_to_string(root.join(name)).unwrap())).collect()
}

pub fn read() -> Vec<Page> {
    files().iter().filter(|(name, _)| *name != CHANGELOG).map(|(name, text)| Page::parse(name, text)).collect()
}

/// The arguments of each `lastword` that a line of shell starts. What is quoted is left out, and so is a comment.
pub fn invocations(line: &str) -> Vec<Vec<String>> {
    let mut quote = None;
    let unquoted: String = (line.chars())
        .filter(|&c| match quote {
            None if "\"'".contains(c) => quote.replace(c).is_none(),
            None => true,
            Some(open) => quote.take_if(|_| c == open).is_some(),
        })
        .collect();
    let commands = unquoted.split(" #").next().unwrap_or_default().split(['|', '&', ';', '(', ')']);
    let arguments = |command: &str| {
        // Another program can be told to start it, after `--`.
        let mut words =
            command.rsplit(" -- ").next()?.split_whitespace().skip_while(|it| *it == "$" || it.contains('='));
        (words.next()? == "lastword").then(|| words.map(str::to_owned).collect())
    };
    commands.filter_map(arguments).collect()
}

/// The long flags among `words`, other than the two that clap adds.
pub fn flags_in(words: &[String]) -> impl Iterator<Item = &str> {
    let names = words
        .iter()
        .filter_map(|word| word.trim_start_matches('[').split(|c: char| !c.is_ascii_alphanumeric() && c != '-').next());
    let is_flag = |name: &&str| name.strip_prefix("--").is_some_and(|rest| rest.starts_with(char::is_alphabetic));
    names.filter(is_flag).filter(|flag| !["--help", "--version"].contains(flag))
}
