//! Parquet with typed columns, a row group at a time.

use std::io::Write;

use polars::prelude::*;
use polars_io::parquet::write::{BatchedWriter, ParquetWriter};

use super::sink::Sink;
use crate::domain::day_number;
use crate::present::tables::record::{Cell, ColumnType, Heading};
use crate::support::error::Result;

const GROUP_ROWS: usize = 1 << 16;

pub(super) struct Parquet<W: Write> {
    out: Option<W>,
    writer: Option<BatchedWriter<W>>,
    schema: Schema,
    columns: Vec<Vec<AnyValue<'static>>>,
}

impl<W: Write> Parquet<W> {
    pub fn new(out: W) -> Self {
        Self { out: Some(out), writer: None, schema: Schema::default(), columns: Vec::new() }
    }

    fn write_group(&mut self) -> Result<()> {
        let column = |((name, kind), values): ((&PlSmallStr, &DataType), &mut Vec<AnyValue<'static>>)| {
            Series::from_any_values_and_dtype(name.clone(), &std::mem::take(values), kind, true).map(Column::from)
        };
        let group = DataFrame::new_infer_height(
            self.schema.iter().zip(&mut self.columns).map(column).collect::<PolarsResult<_>>()?,
        )?;
        Ok(self.writer.iter_mut().try_for_each(|writer| writer.write_batch(&group))?)
    }
}

impl<W: Write> Sink for Parquet<W> {
    fn start(&mut self, headings: &[Heading]) -> Result<()> {
        let field = |heading: &Heading| {
            let kind = match heading.kind {
                ColumnType::Text => DataType::String,
                ColumnType::Count => DataType::Int64,
                ColumnType::Amount => DataType::Float64,
                ColumnType::Date => DataType::Date,
                ColumnType::Flag => DataType::Boolean,
            };
            Field::new(heading.name.into(), kind)
        };
        self.schema = headings.iter().map(field).collect();
        self.columns = vec![Vec::new(); headings.len()];
        self.writer = self.out.take().map(|out| ParquetWriter::new(out).batched(&self.schema)).transpose()?;
        Ok(())
    }

    fn row(&mut self, cells: &[Cell<'_>]) -> Result<()> {
        for (column, cell) in self.columns.iter_mut().zip(cells) {
            column.push(match *cell {
                Cell::Unknown => AnyValue::Null,
                Cell::Text(ref text) => AnyValue::StringOwned(text.as_ref().into()),
                Cell::Count(count) => AnyValue::Int64(count as i64),
                Cell::Amount(amount) => AnyValue::Float64(amount),
                Cell::Date(date) => AnyValue::Date(day_number(date)),
                Cell::Flag(flag) => AnyValue::Boolean(flag),
            });
        }
        if self.columns[0].len() == GROUP_ROWS { self.write_group() } else { Ok(()) }
    }

    fn finish(&mut self) -> Result<()> {
        self.write_group()?;
        Ok(self.writer.iter().try_for_each(|writer| writer.finish().map(drop))?)
    }
}
