//! A roster's cells, before they are checked. The limits on a roster's size are kept here.

use std::ops::Range;

use crate::config::RosterColumn;
use crate::domain::{WrittenCurrency, WrittenNumber};
use crate::support::error::{Error, Result};
use crate::support::{format, spelling};

const MOST_ROWS: usize = 1_000_000;
const MOST_CELLS: usize = 20_000_000;
/// As many as a sheet in Excel has.
pub(super) const MOST_COLUMNS: usize = 1 << 14;
/// For a roster's file, and for the text of all its cells.
pub(super) const MOST_BYTES: usize = 128 << 20;

/// What Salesforce and HubSpot write in an empty cell.
const CRM_BLANKS: [&str; 5] = ["-", "–", "—", "--", "(No value)"];

/// What people write for a value that they do not have.
const PLACEHOLDERS: [&str; 8] = ["n/a", "n.a.", "k.a.", "tbd", "tbc", "tba", "unknown", "?"];

/// The cells share one string, as a string for each would take several times the memory.
#[derive(Clone, Debug, Default)]
pub struct Sheet {
    pub(super) headings: Vec<String>,
    /// The cells above the header.
    pub(super) titles: Vec<String>,
    pub(super) origin: Origin,
    text: String,
    cells: Vec<CellSpan>,
    rows: Vec<RowSpan>,
    /// Whether an empty row has come since the last filled one.
    has_gap: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Origin {
    #[default]
    Query,
    Workbook,
    Delimited(u8),
}

#[derive(Clone, Debug)]
struct CellSpan {
    bytes: Range<u32>,
    kind: CellKind,
}

#[derive(Clone, Debug)]
struct RowSpan {
    number: u32,
    cells: Range<u32>,
    follows_gap: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum CellKind {
    #[default]
    Text,
    /// A number that a workbook or Snowflake holds as one, with the currency and the scale that its format shows.
    Number(Option<WrittenCurrency>, Scale),
    /// A formula whose result the workbook does not hold.
    Uncomputed,
}

/// How a number's format bears on a unit such as `$k` in its heading.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Scale {
    #[default]
    AsShown,
    /// It is shown divided by this power of 1,000, and the heading speaks of what is shown.
    Shortened(u8),
    /// The format has a unit of its own, which is applied already.
    Own,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Cell<'a> {
    pub text: &'a str,
    pub kind: CellKind,
}

impl<'a> Cell<'a> {
    pub fn of_text(text: &'a str) -> Self {
        Self { text, kind: CellKind::Text }
    }

    /// What its number is still to be multiplied by, under a heading with that multiple.
    pub(super) fn multiple(self, of_heading: u32) -> u32 {
        match self.kind {
            CellKind::Number(_, Scale::Own) => 1,
            CellKind::Number(_, Scale::Shortened(power)) => (of_heading / 1000u32.saturating_pow(power.into())).max(1),
            CellKind::Number(_, Scale::AsShown) | CellKind::Text | CellKind::Uncomputed => of_heading,
        }
    }

    /// Its trimmed text, unless it is empty or holds a word for NULL. `NA` is one, except as an id.
    pub(super) fn filled(self, is_id: bool) -> Option<&'a str> {
        let text = spelling::trimmed(self.text);
        (!text.is_empty() && !format::is_null(text.as_bytes(), is_id) && !CRM_BLANKS.contains(&text)).then_some(text)
    }

    pub(super) fn is_placeholder(self) -> bool {
        PLACEHOLDERS.iter().any(|word| spelling::trimmed(self.text).eq_ignore_ascii_case(word))
    }

    pub(super) fn number(self) -> Option<WrittenNumber> {
        match self.kind {
            CellKind::Text => WrittenNumber::parse(self.filled(false)?),
            CellKind::Number(currency, _) => Some(WrittenNumber::typed(self.text)?.in_currency(currency)),
            CellKind::Uncomputed => None,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    /// The line of a text file, or the row of a workbook or a result.
    pub number: u64,
    /// Whether an empty row stands before it.
    pub follows_gap: bool,
    text: &'a str,
    cells: &'a [CellSpan],
}

impl<'a> Row<'a> {
    /// Empty past the row's end.
    pub fn cell(self, index: usize) -> Cell<'a> {
        let cell = |span: &CellSpan| Cell { text: &self.text[widened(&span.bytes)], kind: span.kind };
        self.cells.get(index).map(cell).unwrap_or_default()
    }

    pub fn cells(self) -> impl ExactSizeIterator<Item = Cell<'a>> + Clone {
        (0..self.cells.len()).map(move |index| self.cell(index))
    }

    /// The text of each cell that has any, with its index.
    pub fn filled(self) -> impl Iterator<Item = (usize, &'a str)> + Clone {
        self.cells().enumerate().filter_map(|(index, cell)| Some((index, cell.filled(true)?)))
    }
}

fn widened(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

impl Sheet {
    pub(super) fn new(headings: Vec<String>, origin: Origin) -> Self {
        Self { headings, origin, ..Self::default() }
    }

    /// What the rows are numbered by.
    pub(super) fn unit(&self) -> &'static str {
        if matches!(self.origin, Origin::Delimited(_)) { "line" } else { "row" }
    }

    /// Where a row is, for a message.
    pub(super) fn place_of(&self, row: Row<'_>) -> String {
        format!("{} {}", self.unit(), row.number)
    }

    /// Adds a row, unless it is empty.
    pub(crate) fn push<'a>(&mut self, number: u64, cells: impl Iterator<Item = Cell<'a>> + Clone) -> Result<()> {
        if cells.clone().all(|cell| spelling::trimmed(cell.text).is_empty()) {
            self.note_gap();
            return Ok(());
        }
        let first = self.cells.len() as u32;
        for Cell { text, kind } in cells {
            self.check_room_for(text)?;
            let start = self.text.len() as u32;
            self.text.push_str(text);
            self.cells.push(CellSpan { bytes: start..self.text.len() as u32, kind });
        }
        let number = u32::try_from(number)?;
        let follows_gap = std::mem::take(&mut self.has_gap);
        self.rows.push(RowSpan { number, cells: first..self.cells.len() as u32, follows_gap });
        Ok(())
    }

    /// Records that an empty row stands before the next one.
    pub(super) fn note_gap(&mut self) {
        self.has_gap = true;
    }

    fn check_room_for(&self, text: &str) -> Result<()> {
        let limit = if self.rows.len() >= MOST_ROWS {
            format::counted(MOST_ROWS, "row")
        } else if self.cells.len() >= MOST_CELLS {
            format::counted(MOST_CELLS, "cell")
        } else if self.text.len() + text.len() > MOST_BYTES {
            format!("{} MB of text", MOST_BYTES >> 20)
        } else {
            return Ok(());
        };
        Err(too_large(&limit))
    }

    pub(super) fn row(&self, index: usize) -> Row<'_> {
        let RowSpan { number, cells, follows_gap } = &self.rows[index];
        Row {
            number: (*number).into(),
            follows_gap: *follows_gap,
            text: &self.text,
            cells: &self.cells[widened(cells)],
        }
    }

    pub(super) fn rows(&self) -> impl DoubleEndedIterator<Item = Row<'_>> + ExactSizeIterator + Clone {
        (0..self.rows.len()).map(|index| self.row(index))
    }

    /// The indexes of the rows that have these numbers.
    pub(super) fn indexes_of(&self, numbers: Range<u32>) -> Range<usize> {
        let index = |number| self.rows.partition_point(|row| row.number < number);
        index(numbers.start)..index(numbers.end)
    }

    /// Removes each row for whose index `is_removed` is true. An empty row before it then stands before the next.
    pub(super) fn remove_rows(&mut self, is_removed: impl Fn(usize) -> bool) {
        let mut indexes = 0..;
        let mut has_gap = false;
        self.rows.retain_mut(|row| {
            let is_removed = indexes.next().is_some_and(&is_removed);
            row.follows_gap |= has_gap;
            has_gap = is_removed && row.follows_gap;
            !is_removed
        });
    }

    /// Gives the other rows of a range the cell that its first row has in one column.
    pub(super) fn fill_down(&mut self, rows: Range<usize>, index: usize) {
        let mut cells = self.rows[rows].iter().map(|row| widened(&row.cells).nth(index));
        if let Some(Some(first)) = cells.next() {
            cells.flatten().for_each(|cell| self.cells[cell] = self.cells[first].clone());
        }
    }
}

pub(super) fn empty(column: RosterColumn) -> Error {
    Error::new(format!("{} is empty", column.name()))
}

pub(super) fn uncomputed(column: RosterColumn) -> Error {
    Error::new(format!("{} is a formula whose result the workbook does not hold", column.name()))
        .hint("open the workbook in a spreadsheet and save it, which computes its formulas")
}

pub(super) fn too_large(limit: &str) -> Error {
    Error::new(format!("it has more than {limit}, which is the limit for a roster"))
        .hint("export only your customers, and only the columns that sharepulse reads")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sheet_past_a_limit_is_refused() {
        let long = "x".repeat(1 << 20);
        let mut sheet = Sheet::default();
        let error = sheet.push(1, std::iter::repeat(Cell::of_text(&long))).unwrap_err();
        assert!(error.to_string().contains("more than 128 MB of text"));

        let mut sheet = Sheet::default();
        let pushed = (1..).take_while(|&number| sheet.push(number, [Cell::of_text("c")].into_iter()).is_ok());
        assert_eq!(pushed.count(), 1_000_000);
    }
}
