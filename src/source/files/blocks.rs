//! Access history as CSV, in blocks of whole rows that every core splits and hashes.
//!
//! The thread that reads the file takes the blocks back in order. It only has to read a row whose day, context or
//! objects are new to it. From the first block that is not regular CSV, it reads the rest of the file on its own.

use std::collections::VecDeque;
use std::io::{Chain, Cursor, Read};
use std::ops::Range;
use std::sync::mpsc::{Receiver, sync_channel};

use csv::ByteRecord;
use xxhash_rust::xxh3::xxh3_128;

use super::access::{CONTEXT, OBJECTS, token_hash};
use super::cells::{CellEnds, cell_ends, whole_rows};
use super::layout::Layout;
use super::open::check_csv_row;
use crate::domain::may_be_rounded;
use crate::source::views::AccessColumn;
use crate::support::csv_rows::{Quoting, split_escaped};
use crate::support::error::Result;
use crate::support::format::is_null;

/// Small enough to stay in a core's cache between being split and being hashed.
const BLOCK_BYTES: usize = 1 << 19;
/// More would only wait for the thread that takes them.
const MOST_BLOCKS_AHEAD: usize = 16;

/// Hashes of one row's cells, as they are written. Rows with equal hashes have equal cells.
#[derive(Clone, Copy)]
pub(super) struct RowHashes {
    pub day: u128,
    pub context: u128,
    pub objects: u128,
    pub token: u64,
}

pub(super) struct Block {
    text: Vec<u8>,
    quoting: Quoting,
    delimiter: u8,
    cells: CellEnds,
    /// The number of each row's first cell, and then the number of cells.
    rows: Vec<usize>,
    /// For each row. `None` where anything is unusual, and the row must be read.
    pub hashes: Vec<Option<RowHashes>>,
}

impl Block {
    /// The text comes back if it is not regular.
    pub fn split(text: Vec<u8>, quoting: Quoting, delimiter: u8) -> Result<Self, Vec<u8>> {
        let Some(cells) = cell_ends(&text, quoting, delimiter) else { return Err(text) };
        let row_ends = (1..).zip(&cells.ends).filter(|&(_, &end)| text[end as usize] == b'\n').map(|(next, _)| next);
        let rows = std::iter::once(0).chain(row_ends).collect();
        Ok(Self { text, quoting, delimiter, cells, rows, hashes: Vec::new() })
    }

    pub fn row_count(&self) -> usize {
        self.rows.len() - 1
    }

    pub fn line_count(&self) -> u64 {
        self.cells.lines
    }

    /// The line feeds in these rows.
    pub fn lines_in(&self, rows: Range<usize>) -> u64 {
        let text = &self.text[self.start_of(self.rows[rows.start])..self.start_of(self.rows[rows.end])];
        memchr::memchr_iter(b'\n', text).count() as u64
    }

    fn start_of(&self, cell: usize) -> usize {
        cell.checked_sub(1).map_or(0, |before| self.cells.ends[before] as usize + 1)
    }

    /// With its quotes or escapes.
    fn cell(&self, cell: usize) -> &[u8] {
        let text = &self.text[self.start_of(cell)..self.cells.ends[cell] as usize];
        if self.quoting == Quoting::Quotes { text.strip_suffix(b"\r").unwrap_or(text) } else { text }
    }

    pub fn record(&self, row: usize) -> Result<ByteRecord> {
        let cells = self.rows[row]..self.rows[row + 1];
        let text = &self.text[self.start_of(cells.start)..self.start_of(cells.end) - 1];
        check_csv_row(text.len(), cells.len())?;
        let mut record = ByteRecord::new();
        match self.quoting {
            Quoting::Backslashes => split_escaped(text, self.delimiter, check_csv_row, &mut record)?,
            Quoting::Quotes => {
                let mut plain = Vec::new();
                for cell in cells {
                    let mut is_doubled = false;
                    plain.clear();
                    plain.extend(unquoted(self.cell(cell)).iter().filter(|&&byte| {
                        is_doubled = byte == b'"' && !is_doubled;
                        !is_doubled
                    }));
                    record.push_field(&plain);
                }
            }
        }
        Ok(record)
    }

    fn hashed(mut self, layout: &Layout) -> Self {
        let mut key = Vec::new();
        self.hashes = (0..self.row_count()).map(|row| self.hashes_of(row, layout, &mut key)).collect();
        self
    }

    fn hashes_of(&self, row: usize, layout: &Layout, key: &mut Vec<u8>) -> Option<RowHashes> {
        let cells = self.rows[row]..self.rows[row + 1];
        // Two stray quotes may have taken whole rows into a cell, which reading the row finds out.
        let may_hold_rows = |cell| matches!(self.cell(cell), [b'"', text @ ..] if !matches!(text.first(), Some(b'[' | b'{')) && text.contains(&b'\n'));
        if cells.len() != layout.width || cells.clone().any(may_hold_rows) {
            return None;
        }
        let cell = |column: AccessColumn| {
            layout.positions[column as usize].map_or(&[][..], |position| self.cell(cells.start + position))
        };
        let token = cell(AccessColumn::QueryToken);
        let token = if self.quoting == Quoting::Quotes { unquoted(token) } else { token }.trim_ascii();
        if token.is_empty()
            || is_null(token, false)
            || may_be_rounded(token)
            || memchr::memchr2(b'"', b'\\', token).is_some()
        {
            return None;
        }
        key.clear();
        for column in CONTEXT {
            key.extend_from_slice(cell(column));
            key.push(0);
        }
        let [of_share, of_application] = OBJECTS.map(|column| xxh3_128(cell(column)));
        Some(RowHashes {
            day: xxh3_128(cell(AccessColumn::QueryDate)),
            context: xxh3_128(key),
            objects: of_share ^ of_application.rotate_left(1),
            token: token_hash(token),
        })
    }
}

fn unquoted(cell: &[u8]) -> &[u8] {
    match cell {
        [b'"', inside @ .., b'"'] => inside,
        bare => bare,
    }
}

/// Hands over blocks while the input is regular, and gives the rest of it, which starts with a row.
pub(super) fn read<R: Read>(
    mut input: R,
    quoting: Quoting,
    delimiter: u8,
    layout: &Layout,
    mut on_block: impl FnMut(&Block) -> Result<()>,
) -> Result<Chain<Cursor<Vec<u8>>, R>> {
    let ahead = (4 * rayon::current_num_threads()).min(MOST_BLOCKS_AHEAD);
    let mut splitting = VecDeque::<Receiver<Result<Block, Vec<u8>>>>::new();
    let mut unsplit = Vec::new();
    let mut spare = Vec::new();
    let mut has_rows = true;
    loop {
        while has_rows && splitting.len() < ahead {
            unsplit.reserve(BLOCK_BYTES.saturating_sub(unsplit.len()));
            input.by_ref().take(BLOCK_BYTES.saturating_sub(unsplit.len()) as u64).read_to_end(&mut unsplit)?;
            // The file has ended, or a row is longer than a block.
            let Some(end) = whole_rows(&unsplit, quoting) else {
                has_rows = false;
                break;
            };
            let mut text = std::mem::replace(&mut unsplit, std::mem::take(&mut spare));
            unsplit.clear();
            unsplit.extend_from_slice(&text[end..]);
            text.truncate(end);
            let (done, split) = sync_channel(1);
            let layout = layout.clone();
            rayon::spawn_fifo(move || {
                drop(done.send(Block::split(text, quoting, delimiter).map(|block| block.hashed(&layout))))
            });
            splitting.push_back(split);
        }
        let Some(next) = splitting.pop_front() else { return Ok(Cursor::new(unsplit).chain(input)) };
        match next.recv()? {
            Ok(block) => {
                on_block(&block)?;
                spare = block.text;
            }
            Err(mut rest) => {
                for later in splitting {
                    rest.extend(later.recv()?.map_or_else(|text| text, |block| block.text));
                }
                rest.extend(unsplit);
                return Ok(Cursor::new(rest).chain(input));
            }
        }
    }
}
