//! Some rows of a Parquet file, as columns of text.

use std::num::NonZeroU64;

use polars::prelude::*;
use polars_arrow::array::{Array, PrimitiveArray, StaticArray, Utf8ViewArray};
use serde_json::Value;

use super::access::{CONTEXT, OBJECTS, token_hash};
use super::layout::{FileRow, Layout};
use super::open::ROW_BYTES;
use super::pages;
use crate::domain::{View, date_of, may_be_rounded};
use crate::facts::Distinct;
use crate::source::views::{AccessColumn, MOST_COLUMNS, ViewSpec};
use crate::support::error::{Context, Result};
use crate::support::interner::Interner;

pub(super) struct Slice {
    spec: &'static ViewSpec,
    rows: usize,
    /// The rows before it in the file.
    offset: usize,
    days: Option<PrimitiveArray<i32>>,
    /// Each with its index among the view's columns.
    texts: Vec<(usize, Utf8ViewArray)>,
    /// Which of the view's columns the file holds as numbers.
    is_number: [bool; MOST_COLUMNS],
    /// For access history.
    pub repeated: Option<RepeatedCells>,
}

/// Which rows have the same cells, so that only the first of each need be read.
pub(super) struct RepeatedCells {
    pub days: Vec<u32>,
    pub contexts: Distinct,
    pub objects: Distinct,
    /// `None` where a token is empty or may have been rounded, and its row must be read.
    pub tokens: Vec<Option<NonZeroU64>>,
}

impl Slice {
    pub fn of(frame: &DataFrame, names: &[String], layout: &Layout, offset: usize) -> Result<Self> {
        let mut slice = Self {
            spec: layout.spec,
            rows: frame.height(),
            offset,
            days: None,
            texts: Vec::new(),
            is_number: [false; MOST_COLUMNS],
            repeated: None,
        };
        for (index, position) in layout.positions.iter().enumerate() {
            let Some(position) = *position else { continue };
            let column = frame.column(&names[position])?;
            if index == 0 && column.dtype() == &DataType::Date {
                slice.days = Some(column.date()?.physical().rechunk().downcast_as_array().clone());
            } else {
                let text = as_text(column).context(|| format!("column {} cannot be read as text", names[position]))?;
                slice.is_number[index] = column.dtype().is_primitive_numeric() || column.dtype().is_decimal();
                slice.texts.push((index, text.rechunk().downcast_as_array().clone()));
            }
        }
        slice.check_row_sizes()?;
        slice.repeated = (layout.spec.view == View::Access).then(|| slice.compare());
        Ok(slice)
    }

    fn check_row_sizes(&self) -> Result<()> {
        // A view holds up to 12 bytes itself, and a longer text lies within one buffer.
        let longest_possible =
            |texts: &Utf8ViewArray| texts.data_buffers().iter().map(|buffer| buffer.len()).fold(12, usize::max);
        let longest = |texts: &Utf8ViewArray| match longest_possible(texts) {
            bytes if bytes <= ROW_BYTES / MOST_COLUMNS => bytes,
            _ => texts.len_iter().max().unwrap_or(0) as usize,
        };
        if self.texts.iter().map(|(_, texts)| longest(texts)).sum::<usize>() <= ROW_BYTES {
            return Ok(());
        }
        let size = |row: usize| self.texts.iter().filter_map(|(_, texts)| texts.get(row)).map(str::len).sum::<usize>();
        match (0..self.rows).find(|&row| size(row) > ROW_BYTES) {
            Some(row) => Err(pages::row_too_large().within(format!("row {}", self.offset + row + 1))),
            None => Ok(()),
        }
    }

    fn compare(&self) -> RepeatedCells {
        let columns = |fields: &[AccessColumn]| -> Vec<_> {
            self.texts
                .iter()
                .filter(|(index, _)| fields.iter().any(|field| *field as usize == *index))
                .map(|(_, texts)| texts)
                .collect()
        };
        let distinct = |fields: &[AccessColumn]| Distinct::of(&columns(fields), self.rows);
        let hash = |token: &str| {
            let token = token.as_bytes().trim_ascii();
            (!token.is_empty() && !may_be_rounded(token)).then(|| NonZeroU64::new(token_hash(token)))?
        };

        RepeatedCells {
            days: self.days.as_ref().map_or_else(|| distinct(&[AccessColumn::QueryDate]).numbers, numbered),
            contexts: distinct(&CONTEXT),
            objects: distinct(&OBJECTS),
            tokens: columns(&[AccessColumn::QueryToken])
                .first()
                .map(|tokens| match tokens.null_count() {
                    0 => tokens.values_iter().map(hash).collect(),
                    _ => tokens.iter().map(|token| hash(token?)).collect(),
                })
                .unwrap_or_default(),
        }
    }

    pub fn each_row(&self, mut read: impl FnMut(&FileRow<'_>) -> Result<()>) -> Result<()> {
        (0..self.rows).try_for_each(|index| self.with_row(index, &mut read))
    }

    /// Reads one row, unless it is empty. An error gets its number.
    pub fn with_row<T: Default>(&self, index: usize, read: impl FnOnce(&FileRow<'_>) -> Result<T>) -> Result<T> {
        let mut cells = [&[][..]; MOST_COLUMNS];
        for (column, texts) in &self.texts {
            cells[*column] = texts.get(index).unwrap_or_default().as_bytes().trim_ascii();
        }
        let day = self.days.as_ref().and_then(|days| days.get(index)).map(date_of);
        let number = (self.offset + index + 1) as u64;
        if day.is_none() && cells.iter().all(|cell| cell.is_empty()) {
            return Ok(T::default());
        }
        read(&FileRow { spec: self.spec, cells, is_number: self.is_number, day, number })
            .context(|| format!("row {number}"))
    }
}

/// A small number for each day.
fn numbered(days: &PrimitiveArray<i32>) -> Vec<u32> {
    let values = days.values().iter().copied();
    match values.clone().min().zip(values.clone().max()) {
        Some((first, last)) if days.null_count() == 0 && last.abs_diff(first) < 1 << 16 => {
            values.map(|day| day.abs_diff(first)).collect()
        }
        _ => {
            let mut seen = Interner::default();
            days.iter().map(|day| seen.id(day)).collect()
        }
    }
}

fn as_text(column: &Column) -> Result<StringChunked> {
    if !column.dtype().is_nested() {
        return Ok(column.strict_cast(&DataType::String)?.str()?.clone());
    }
    let series = column.as_materialized_series().rechunk();
    Ok(series.iter().map(|value| (!value.is_null()).then(|| as_json(&value).to_string())).collect())
}

/// An ARRAY that was exported as a Parquet list.
fn as_json(value: &AnyValue<'_>) -> Value {
    match value.clone().into_static() {
        AnyValue::Null => Value::Null,
        AnyValue::List(items) => items.rechunk().iter().map(|item| as_json(&item)).collect(),
        AnyValue::StructOwned(members) => {
            members.1.iter().zip(&members.0).map(|(field, value)| (field.name().to_string(), as_json(value))).collect()
        }
        // The elements of such a list may each be JSON text.
        other => match other.str_value() {
            text if text.starts_with(['{', '"']) => serde_json::from_str(&text).unwrap_or_else(|_| text.into()),
            text => text.into(),
        },
    }
}
