//! Where a table goes, whatever the format.

use crate::present::tables::record::{Cell, Heading};
use crate::support::error::Result;

/// Takes a table: its headings once, then its rows.
pub trait Sink {
    fn start(&mut self, headings: &[Heading]) -> Result<()>;
    fn row(&mut self, cells: &[Cell<'_>]) -> Result<()>;
    fn finish(&mut self) -> Result<()>;
}
