//! Gathers running text into paragraphs.
//!
//! Whitespace, marks and paragraph ends are all held back until content follows. That one habit drops empty marks,
//! keeps whitespace outside of marks, and lets a paragraph run on past a widget that adds nothing to it.

use std::mem;
use std::rc::Rc;

use crate::blocks::Block;
use crate::inline::{Mark, Token};

/// The whitespace that is held back until the next content.
#[derive(Clone, Copy, Default)]
struct Gap {
    space: bool,
    newline: bool,
    breaks: usize,
    paragraph: bool,
    /// How many marks were around all of the whitespace, if there is any.
    marks: Option<usize>,
}

/// The state before a block element, to go back to if the element turns out empty.
#[derive(Clone, Copy)]
pub struct Checkpoint {
    gap: Gap,
    written: usize,
}

#[derive(Default)]
pub struct Flow {
    blocks: Vec<Block>,
    tokens: Vec<Token>,
    gap: Gap,
    /// The marks around the element being read, outermost first.
    wanted: Vec<Rc<Mark>>,
    /// The marks that `tokens` has opened and not closed.
    open: Vec<Rc<Mark>>,
    written: usize,
}

impl Flow {
    /// Grows whenever content is added.
    pub fn written(&self) -> usize {
        self.written
    }

    pub fn in_link(&self) -> bool {
        self.wanted.iter().any(|mark| mark.is_link())
    }

    /// Returns whether the mark took effect, and so must be popped. One inside its own kind does not.
    pub fn push_mark(&mut self, mark: Mark) -> bool {
        let repeats = self.wanted.iter().any(|outer| **outer == mark) || (mark.is_link() && self.in_link());
        if !repeats {
            self.wanted.push(Rc::new(mark));
        }
        !repeats
    }

    pub fn pop_mark(&mut self) {
        self.wanted.pop();
    }

    pub fn space(&mut self) {
        self.gap.space = true;
        self.gap.marks = Some(self.wanted.len().min(self.gap.marks.unwrap_or(usize::MAX)));
    }

    pub fn line_break(&mut self) {
        self.space();
        self.gap.breaks += 1;
    }

    pub fn text(&mut self, text: &str) {
        let mut rest = text;
        while !rest.is_empty() {
            let words = rest.trim_ascii_start();
            let whitespace = &rest[..rest.len() - words.len()];
            // Markdown renderers strip the indent of a continued line, so an indented one is a formatter's wrapping.
            self.gap.newline |= whitespace.ends_with('\n');
            if !whitespace.is_empty() {
                self.space();
            }
            let (run, after) = words.split_at(single_spaced(words));
            if !run.is_empty() {
                self.flush_gap();
                self.append(run);
            }
            rest = after;
        }
    }

    pub fn token(&mut self, token: Token) {
        self.flush_gap();
        match (self.tokens.last_mut(), token) {
            // Side by side, their backticks would read as one longer run.
            (Some(Token::Code(before)), Token::Code(code)) => before.push_str(&code),
            (Some(Token::Math(_)), token @ Token::Math(_)) => self.tokens.extend([Token::Text(" ".to_owned()), token]),
            (_, token) => self.tokens.push(token),
        }
    }

    pub fn block(&mut self, block: Block) {
        self.end_paragraph();
        self.written += 1;
        self.blocks.push(block);
    }

    pub fn enter_block(&mut self) -> Checkpoint {
        let before = Checkpoint { gap: self.gap, written: self.written };
        self.edge();
        before
    }

    pub fn leave_block(&mut self, before: Checkpoint) {
        if self.written == before.written { self.gap = before.gap } else { self.edge() }
    }

    /// Returns the blocks so far, and goes on with `outer` in their place.
    pub fn swap_blocks(&mut self, outer: Vec<Block>) -> Vec<Block> {
        self.end_paragraph();
        mem::replace(&mut self.blocks, outer)
    }

    pub fn end_paragraph(&mut self) {
        self.close_marks(0);
        self.gap = Gap::default();
        let tokens = mem::take(&mut self.tokens);
        if tokens.iter().any(|token| !matches!(token, Token::Text(text) if text.trim().is_empty())) {
            self.blocks.push(Block::Paragraph(tokens));
        }
    }

    /// A card that is one link stays one link, whatever blocks it is laid out with.
    fn edge(&mut self) {
        if self.open.iter().any(|open| open.is_link() && self.wanted.iter().any(|mark| Rc::ptr_eq(mark, open))) {
            self.space();
        } else {
            self.gap.paragraph = true;
        }
    }

    /// Writes the whitespace and the marks that were held back, since content follows.
    fn flush_gap(&mut self) {
        self.written += 1;
        if self.gap.paragraph {
            self.end_paragraph();
        }
        let gap = mem::take(&mut self.gap);
        // Marks of one kind that touch are one mark. Sites cut text into such runs as it streams.
        let pairs = self.open.iter().zip(&self.wanted).take(gap.marks.unwrap_or(usize::MAX));
        let kept = pairs.take_while(|(open, wanted)| open == wanted).count();
        self.close_marks(kept);
        match gap {
            _ if self.tokens.is_empty() => {}
            Gap { breaks: 1.., .. } => self.tokens.extend((0..gap.breaks).map(|_| Token::HardBreak)),
            Gap { newline: true, .. } => self.tokens.push(Token::SoftBreak),
            Gap { space: true, .. } => self.append(" "),
            _ => {}
        }
        self.tokens.extend(self.wanted[kept..].iter().cloned().map(Token::Open));
        self.open.clone_from(&self.wanted);
    }

    fn close_marks(&mut self, kept: usize) {
        self.tokens.extend(self.open.drain(kept..).map(|_| Token::Close));
    }

    fn append(&mut self, text: &str) {
        match self.tokens.last_mut() {
            Some(Token::Text(before)) => before.push_str(text),
            _ => self.tokens.push(Token::Text(text.to_owned())),
        }
    }
}

/// The length of the start of `text` whose whitespace needs no folding.
fn single_spaced(text: &str) -> usize {
    let bytes = text.as_bytes();
    let joins_words =
        |at: usize| bytes[at] == b' ' && bytes.get(at + 1).is_some_and(|next| !next.is_ascii_whitespace());
    (0..bytes.len()).find(|&at| bytes[at].is_ascii_whitespace() && !joins_words(at)).unwrap_or(bytes.len())
}
