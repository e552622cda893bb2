//! Finds the LaTeX behind a drawn formula.

use scraper::ElementRef;

use crate::dom;
use crate::markup::Math;

pub struct Formula {
    pub tex: String,
    pub block: bool,
}

/// `None` if the page holds only the drawing.
pub fn read(formula: ElementRef, rule: &Math) -> Option<Formula> {
    let from_attribute = rule
        .source_attribute
        .as_deref()
        .and_then(|name| dom::attr_within(formula, name).filter(|tex| !tex.trim().is_empty()));
    let source = from_attribute.map(str::to_owned).or_else(|| {
        let is_tex = |inner: &ElementRef| dom::attr(*inner, "encoding") == Some("application/x-tex");
        formula.descendent_elements().find(is_tex).map(|annotation| annotation.text().collect())
    })?;
    // A blank line would end the paragraph that holds the formula.
    let lines: Vec<_> = source.trim().lines().filter(|line| !line.trim().is_empty()).collect();
    let mut tex = lines.join("\n");
    // Trimming cut a final `\ ` in two, and the rest would escape the closing dollar.
    if tex.chars().rev().take_while(|c| *c == '\\').count() % 2 == 1 {
        tex.push_str(" {}");
    }
    let block = formula.descendent_elements().any(|inner| rule.block.matches(inner));
    (!tex.is_empty()).then_some(Formula { tex, block })
}

/// A formula for a table's cell, where parsers disagree on whether a bar after a backslash ends the cell.
pub fn for_cell(tex: &str) -> String {
    let mut written = String::new();
    for c in one_line(tex).chars() {
        let backslashes = if c == '|' { written.chars().rev().take_while(|c| *c == '\\').count() } else { 0 };
        match backslashes {
            0 => written.push(c),
            odd if odd % 2 == 1 => written.push_str("Vert{}"),
            _ => written.push_str(" |"),
        }
    }
    written
}

/// A formula on one line. Its comments go, since each would swallow the lines after it.
pub fn one_line(tex: &str) -> String {
    if !tex.contains('\n') {
        return tex.to_owned();
    }
    let lines = tex.lines().map(|line| {
        let comment = line.match_indices('%').map(|(at, _)| at).find(|at| !line[..*at].ends_with('\\'));
        line[..comment.unwrap_or(line.len())].trim()
    });
    lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
}
