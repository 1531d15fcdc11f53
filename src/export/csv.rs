//! CSV that is safe to open in a spreadsheet.

use std::io::Write;

use super::sink::Sink;
use crate::present::tables::record::{Cell, Heading};
use crate::support::error::{Error, Result};

pub(super) struct Csv<W: Write>(csv::Writer<W>);

impl<W: Write> Csv<W> {
    pub fn new(out: W) -> Self {
        Self(csv::Writer::from_writer(out))
    }

    fn write(&mut self, fields: impl Iterator<Item = String>) -> Result<()> {
        self.0.write_record(fields).map_err(|error| match error.into_kind() {
            csv::ErrorKind::Io(error) => error.into(),
            other => Error::new(format!("{other:?}")),
        })
    }
}

impl<W: Write> Sink for Csv<W> {
    fn start(&mut self, headings: &[Heading]) -> Result<()> {
        self.write(headings.iter().map(|heading| heading.name.to_owned()))
    }

    fn row(&mut self, cells: &[Cell<'_>]) -> Result<()> {
        self.write(cells.iter().map(|cell| match cell {
            // Consumers choose their own names, and a spreadsheet would run such a one as a formula.
            Cell::Text(text)
                if text.trim_start().starts_with(['=', '+', '-', '@']) || text.starts_with(['\t', '\r']) =>
            {
                format!("'{text}")
            }
            cell => cell.text().unwrap_or_default(),
        }))
    }

    fn finish(&mut self) -> Result<()> {
        Ok(self.0.flush()?)
    }
}
