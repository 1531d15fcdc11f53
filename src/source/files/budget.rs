//! The limit on what one import keeps in memory. A small gzip or Parquet file can hold a great many rows.

use std::hash::Hash;

use crate::support::error::{Error, Result};
use crate::support::interner::Interner;

const LIMIT_BYTES: usize = 1 << 30;

/// An estimate of the bytes that the roll-ups hold.
#[derive(Default)]
pub(super) struct MemoryBudget {
    spent: usize,
}

impl MemoryBudget {
    /// A row of a view that holds amounts. Its texts are paid for as names.
    pub fn spend_on_amounts(&mut self) -> Result<()> {
        self.spend(100)
    }

    /// A value takes memory only the first time.
    pub fn id_of<T: Eq + Hash>(&mut self, known: &mut Interner<T>, value: T, bytes: usize) -> Result<u32> {
        let count = known.count();
        let id = known.id(value);
        if known.count() > count {
            self.spend(100 + 2 * bytes)?;
        }
        Ok(id)
    }

    /// Of access history, only the names that no earlier row had take memory.
    pub fn spend_on_name(&mut self, bytes: usize) -> Result<()> {
        self.spend(250 + 2 * bytes)
    }

    pub fn spend(&mut self, bytes: usize) -> Result<()> {
        self.spent += bytes;
        if self.spent <= LIMIT_BYTES {
            return Ok(());
        }
        Err(Error::new(format!("the rows so far would take more than {} GB of memory", LIMIT_BYTES >> 30))
            .hint("export a few months at a time, and import each with a command of its own"))
    }
}
