//! Lays a table's cells out on a grid, which is all that Markdown has.

use scraper::ElementRef;

use crate::blocks::{Align, Block, MAX_SPANNED_COLUMNS, Table};
use crate::dom;
use crate::markup::Markup;

/// The rows that show, without those of tables inside this one.
pub fn rows(table: ElementRef<'_>) -> impl Iterator<Item = ElementRef<'_>> {
    let is_group =
        |group: ElementRef| matches!(group.value().name(), "thead" | "tbody" | "tfoot") && !dom::hides(group);
    dom::descend(table, is_group)
        .filter_map(ElementRef::wrap)
        .filter(|row| row.value().name() == "tr" && !dom::hides(*row))
}

pub fn cells(row: ElementRef<'_>) -> impl Iterator<Item = ElementRef<'_>> {
    row.child_elements().filter(|cell| matches!(cell.value().name(), "td" | "th") && !dom::hides(*cell))
}

/// A spanning cell keeps its first place, and the others that it covers are empty.
#[derive(Default)]
pub struct Grid {
    table: Table,
    row: Vec<Vec<Block>>,
    /// For each column, the first row that no cell from above covers.
    free_from: Vec<usize>,
}

impl Grid {
    pub fn place(&mut self, cell: ElementRef, content: Vec<Block>, markup: &Markup) {
        let span = |name| dom::attr(cell, name).and_then(|it| it.trim().parse::<u16>().ok()).map_or(1, usize::from);
        let row_number = self.table.rows.len();
        while self.free_from.get(self.row.len()).is_some_and(|free| *free > row_number) {
            self.row.push(Vec::new());
        }
        let column = self.row.len();
        let end = (column + span("colspan")).min(MAX_SPANNED_COLUMNS).max(column + 1);
        self.row.push(content);
        self.row.resize_with(end, Vec::new);
        if end <= MAX_SPANNED_COLUMNS {
            self.free_from.resize(self.free_from.len().max(end), 0);
            self.free_from[column..end].fill(row_number + span("rowspan"));
        }
        let columns = &mut self.table.columns;
        if columns.len() < end {
            columns.resize(column, Align::Unset);
            columns.resize(end, alignment(cell, markup));
        }
    }

    pub fn end_row(&mut self) {
        if !self.row.is_empty() {
            self.table.rows.push(std::mem::take(&mut self.row));
        }
    }

    pub fn finish(self) -> Option<Block> {
        (!self.table.rows.is_empty()).then_some(Block::Table(self.table))
    }
}

fn alignment(cell: ElementRef, markup: &Markup) -> Align {
    let own = || dom::attr(cell, markup.align_attribute.as_deref()?);
    match dom::style(cell, "text-align").or_else(|| dom::attr(cell, "align")).or_else(own) {
        Some("left") => Align::Left,
        Some("center") => Align::Center,
        Some("right" | "end") => Align::Right,
        _ => Align::Unset,
    }
}
