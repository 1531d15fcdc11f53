//! The limit on what one import keeps in memory. A small gzip or Parquet file can hold a great many rows.

use super::layout::FileRow;
use crate::support::error::{Error, Result};

const LIMIT_BYTES: usize = 1 << 30;

/// An estimate of the bytes that the roll-ups hold.
#[derive(Default)]
pub(super) struct MemoryBudget {
    spent: usize,
}

impl MemoryBudget {
    /// A row of a view that holds amounts is kept twice: as it was written, and as it was read.
    pub fn spend_on_amounts(&mut self, row: &FileRow<'_>) -> Result<()> {
        self.spend(700 + 2 * text_bytes(row))
    }

    pub fn spend_on_listing_row(&mut self, row: &FileRow<'_>) -> Result<()> {
        self.spend(150 + text_bytes(row))
    }

    /// Of access history, only the names that no earlier row had take memory.
    pub fn spend_on_name(&mut self, bytes: usize) -> Result<()> {
        self.spend(250 + 2 * bytes)
    }

    fn spend(&mut self, bytes: usize) -> Result<()> {
        self.spent += bytes;
        if self.spent <= LIMIT_BYTES {
            return Ok(());
        }
        Err(Error::new(format!("the rows so far would take more than {} GB of memory", LIMIT_BYTES >> 30))
            .hint("export a few months at a time, and import each with a command of its own"))
    }
}

fn text_bytes(row: &FileRow<'_>) -> usize {
    row.cells.iter().map(|cell| cell.len()).sum()
}
