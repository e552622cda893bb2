//! The blocks of an answer, and how they are written as lines.

use crate::converted::Image;
use crate::escape::Place;
use crate::inline::{self, Token};
use crate::math;

/// A list marker has at most nine digits.
const MAX_ITEM_NUMBER: usize = 999_999_999;

/// Spans reach no further than this column, so that a few bytes of page cannot ask for a huge grid.
pub const MAX_SPANNED_COLUMNS: usize = 64;

pub enum Block {
    Paragraph(Vec<Token>),
    Heading(usize, Vec<Block>),
    Code { language: String, code: String },
    Math(String),
    Quote(Vec<Block>),
    List(List),
    Table(Table),
    Divider,
    Details { summary: String, content: Vec<Block> },
    Footnote(usize, Vec<Block>),
}

pub struct List {
    /// The first number, if the list is ordered.
    pub start: Option<usize>,
    /// The page shows that it was written with blank lines between its items.
    pub loose: bool,
    pub items: Vec<Item>,
}

pub struct Item {
    /// Whether its box is ticked, if it has one.
    pub task: Option<bool>,
    pub content: Vec<Block>,
}

/// The first row is the header, since Markdown has no table without one.
#[derive(Default)]
pub struct Table {
    pub columns: Vec<Align>,
    pub rows: Vec<Vec<Vec<Block>>>,
}

#[derive(Clone, Copy)]
pub enum Align {
    Unset,
    Left,
    Center,
    Right,
}

pub fn write(blocks: &[Block], images: &[Image]) -> String {
    let mut writer = Writer { images, out: String::new(), indent: String::new(), markers: String::new() };
    writer.blocks(blocks, false, Place::Paragraph);
    writer.out.pop();
    writer.out
}

struct Writer<'a> {
    images: &'a [Image],
    out: String,
    /// What the open containers put before each line.
    indent: String,
    /// What the next line has in place of `indent`, when it is the first of a container.
    markers: String,
}

impl Writer<'_> {
    fn line(&mut self, line: &str) {
        let prefix = if self.markers.is_empty() { &self.indent } else { &self.markers };
        self.out.extend([if line.is_empty() { prefix.trim_end() } else { prefix }, line, "\n"]);
        self.markers.clear();
    }

    fn lines(&mut self, text: &str) {
        text.split('\n').for_each(|line| self.line(line));
    }

    fn container(&mut self, marker: &str, indent: &str, content: &[Block], tight: bool, place: Place) {
        if self.markers.is_empty() {
            self.markers.push_str(&self.indent);
        }
        self.markers.push_str(marker);
        self.indent.push_str(indent);
        if content.is_empty() {
            self.line("");
        }
        self.blocks(content, tight, place);
        self.indent.truncate(self.indent.len() - indent.len());
    }

    fn blocks(&mut self, blocks: &[Block], tight: bool, first_place: Place) {
        let mut other_marker = false;
        for (index, block) in blocks.iter().enumerate() {
            let previous = index.checked_sub(1).map(|index| &blocks[index]);
            if previous.is_some() && !tight {
                self.line("");
            }
            match block {
                Block::Quote(content) => self.container("> ", "> ", content, false, Place::Paragraph),
                Block::List(list) => {
                    // Two lists in a row with the same marker would be read as one.
                    let alike = |before: &List| before.start.is_some() == list.start.is_some();
                    other_marker = !other_marker && matches!(previous, Some(Block::List(before)) if alike(before));
                    self.list(list, other_marker);
                }
                Block::Footnote(number, content) => {
                    self.container(&format!("[^{number}]: "), "    ", content, false, Place::Paragraph);
                }
                Block::Details { summary, content } => self.details(summary, content),
                _ => self.leaf(block, if index == 0 { first_place } else { Place::Paragraph }),
            }
        }
    }

    fn leaf(&mut self, block: &Block, place: Place) {
        match block {
            Block::Paragraph(tokens) => self.lines(&inline::write(tokens, place, self.images)),
            Block::Heading(level, content) => {
                self.line(&format!("{} {}", "#".repeat(*level), self.flat(content, Place::Heading)));
            }
            Block::Code { language, code } => {
                let fence = "`".repeat((inline::longest_backtick_run(code) + 1).max(3));
                self.line(&format!("{fence}{language}"));
                if !code.is_empty() {
                    self.lines(code);
                }
                self.line(&fence);
            }
            Block::Math(tex) => self.lines(&format!("$$\n{tex}\n$$")),
            Block::Table(table) => self.table(table),
            // After a bullet, three more hyphens would turn the whole line into a rule.
            Block::Divider => self.line(if self.markers.is_empty() { "---" } else { "***" }),
            Block::Quote(_) | Block::List(_) | Block::Footnote(..) | Block::Details { .. } => {}
        }
    }

    fn details(&mut self, summary: &str, content: &[Block]) {
        let summary = summary.replace('&', "&amp;").replace('<', "&lt;");
        self.lines(&format!("<details>\n<summary>{summary}</summary>\n"));
        self.blocks(content, false, Place::Paragraph);
        self.lines(if content.is_empty() { "</details>" } else { "\n</details>" });
    }

    fn list(&mut self, list: &List, other_marker: bool) {
        let can_be_tight = |item: &Item| item.content.windows(2).all(|pair| can_touch(&pair[0], &pair[1]));
        let tight = !list.loose && list.items.iter().all(can_be_tight);
        for (index, item) in list.items.iter().enumerate() {
            if index > 0 && !tight {
                self.line("");
            }
            let marker = marker(list, index, other_marker);
            let indent = " ".repeat(marker.len());
            match (item.task, item.content.first()) {
                (Some(done), Some(Block::Paragraph(_)) | None) => {
                    self.container(&(marker + task_box(done)), &indent, &item.content, tight, Place::Paragraph);
                }
                (Some(done), Some(_)) => {
                    self.container(&(marker + task_box(done)), &indent, &[], tight, Place::Paragraph);
                    self.container(&indent, &indent, &item.content, tight, Place::Paragraph);
                }
                (None, _) => self.container(&marker, &indent, &item.content, tight, Place::Item),
            }
        }
    }

    fn table(&mut self, table: &Table) {
        for (index, row) in table.rows.iter().enumerate() {
            let mut line = String::from("|");
            for cell in row {
                line.extend([" ", &self.flat(cell, Place::Cell).replace('|', "\\|"), " |"]);
            }
            // Only the header must be of full width. Filling every row of a very wide table would be quadratic.
            let width = table.columns.len().min(if index == 0 { usize::MAX } else { MAX_SPANNED_COLUMNS });
            line.extend((row.len()..width).map(|_| "  |"));
            self.line(&line);
            if index == 0 {
                let rules = table.columns.iter().map(|align| match align {
                    Align::Unset => " --- |",
                    Align::Left => " :--- |",
                    Align::Center => " :---: |",
                    Align::Right => " ---: |",
                });
                self.line(&std::iter::once("|").chain(rules).collect::<String>());
            }
        }
    }

    /// Blocks on one line, for the places that allow no more.
    fn flat(&self, blocks: &[Block], place: Place) -> String {
        let mut lines = Vec::new();
        for block in blocks {
            match block {
                Block::Paragraph(tokens) => lines.push(inline::write(tokens, place, self.images)),
                Block::Code { code, .. } => lines.extend(
                    code.lines().map(|line| if line.is_empty() { String::new() } else { inline::code_in_cell(line) }),
                ),
                Block::Math(tex) => lines.push(format!("$${}$$", math::for_cell(tex))),
                Block::List(list) => {
                    for (index, item) in list.items.iter().enumerate() {
                        let content = self.flat(&item.content, place);
                        lines.push(marker(list, index, false) + item.task.map_or("", task_box) + &content);
                    }
                }
                Block::Table(table) => {
                    for row in &table.rows {
                        let cells: Vec<_> = row.iter().map(|cell| self.flat(cell, place)).collect();
                        lines.push(cells.join(" | "));
                    }
                }
                Block::Details { summary, content } => {
                    lines.push(inline::write(&[Token::Text(summary.clone())], place, self.images));
                    lines.push(self.flat(content, place));
                }
                Block::Heading(_, content) | Block::Quote(content) | Block::Footnote(_, content) => {
                    lines.push(self.flat(content, place));
                }
                Block::Divider => lines.push("<hr>".to_owned()),
            }
        }
        lines.join(if place == Place::Cell { "<br>" } else { " " })
    }
}

fn marker(list: &List, index: usize, other: bool) -> String {
    match list.start.map(|start| start.saturating_add(index).min(MAX_ITEM_NUMBER)) {
        Some(number) => format!("{number}{} ", if other { ')' } else { '.' }),
        None => String::from(if other { "+ " } else { "- " }),
    }
}

fn task_box(done: bool) -> &'static str {
    if done { "[x] " } else { "[ ] " }
}

/// Whether two blocks are still read as two with no blank line between them.
fn can_touch(first: &Block, second: &Block) -> bool {
    match (first, second) {
        (Block::Code { .. } | Block::Heading(..) | Block::Divider, _) => true,
        (Block::Details { .. }, _) | (Block::Quote(_), Block::Quote(_)) => false,
        (_, Block::Code { .. } | Block::Heading(..) | Block::Quote(_)) => true,
        (_, Block::List(list)) => {
            list.start.is_none_or(|start| start == 1) && list.items.first().is_some_and(|item| !item.content.is_empty())
        }
        _ => false,
    }
}
