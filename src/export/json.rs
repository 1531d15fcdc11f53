//! A JSON array of row objects, one on each line.

use std::io::{BufWriter, Write};

use serde::{Serialize, Serializer};

use super::sink::Sink;
use crate::present::tables::record::{Cell, Heading};
use crate::support::error::Result;

pub(super) struct JsonSink<W: Write> {
    out: BufWriter<W>,
    names: Vec<&'static str>,
    line: Vec<u8>,
}

impl<W: Write> JsonSink<W> {
    pub fn new(out: W) -> Self {
        Self { out: BufWriter::new(out), names: Vec::new(), line: Vec::new() }
    }
}

impl<W: Write> Sink for JsonSink<W> {
    fn start(&mut self, headings: &[Heading]) -> Result<()> {
        self.names = headings.iter().map(|heading| heading.name).collect();
        Ok(self.out.write_all(b"[")?)
    }

    fn row(&mut self, cells: &[Cell<'_>]) -> Result<()> {
        self.out.write_all(if self.line.is_empty() { b"\n" } else { b",\n" })?;
        self.line.clear();
        serde_json::Serializer::new(&mut self.line).collect_map(self.names.iter().zip(cells))?;
        Ok(self.out.write_all(&self.line)?)
    }

    fn finish(&mut self) -> Result<()> {
        self.out.write_all(if self.line.is_empty() { b"]\n" } else { b"\n]\n" })?;
        Ok(self.out.flush()?)
    }
}

impl Serialize for Cell<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Unknown => serializer.serialize_none(),
            Self::Text(ref text) => serializer.serialize_str(text),
            Self::Count(count) => serializer.serialize_u64(count),
            Self::Amount(amount) => serializer.serialize_f64(amount),
            Self::Date(date) => date.serialize(serializer),
            Self::Flag(flag) => serializer.serialize_bool(flag),
        }
    }
}
