//! Typed access to frames, and the few expressions that several modules share.

use std::ops::Range;

use chrono::NaiveDate;
use polars::prelude::*;

use super::column::DATE;
use super::distinct::Distinct;
use crate::domain::{Window, date_of, day_number};
use crate::support::error::Result;

/// The date column as days since 1970.
pub fn day() -> Expr {
    col(DATE).to_physical()
}

/// Whether a row's date is in the window.
pub fn during(window: Window) -> Expr {
    day().gt_eq(lit(day_number(window.first))).and(day().lt_eq(lit(day_number(window.last))))
}

pub fn date_column(name: &str, days: Vec<i32>) -> Column {
    Int32Chunked::from_vec(name.into(), days).into_date().into_column()
}

/// A text column, with NULL as the empty text.
pub fn texts<'a>(frame: &'a DataFrame, name: &str) -> Result<impl Iterator<Item = &'a str> + use<'a>> {
    Ok(frame.column(name)?.str()?.iter().map(Option::unwrap_or_default))
}

/// A text column as what `value_of` makes of each text. It is asked once for each distinct one.
pub fn mapped<T: Copy>(frame: &DataFrame, name: &str, mut value_of: impl FnMut(&str) -> T) -> Result<Vec<T>> {
    let mut all = Vec::with_capacity(frame.height());
    for texts in frame.column(name)?.str()?.downcast_iter() {
        let Distinct { numbers, firsts, .. } = Distinct::of(&[texts], texts.len());
        let values: Vec<T> = firsts.into_iter().map(|row| value_of(texts.get(row).unwrap_or_default())).collect();
        all.extend(numbers.into_iter().map(|number| values[number as usize]));
    }
    Ok(all)
}

/// A column of counts or ids, with NULL as 0.
pub fn counts(frame: &DataFrame, name: &str) -> Result<Vec<u64>> {
    Ok(frame.column(name)?.strict_cast(&DataType::UInt64)?.u64()?.fill_null_with_values(0)?.no_null_iter().collect())
}

/// A column of amounts, with NULL as 0.
pub fn amounts(frame: &DataFrame, name: &str) -> Result<Vec<f64>> {
    Ok(frame.column(name)?.cast(&DataType::Float64)?.f64()?.iter().map(Option::unwrap_or_default).collect())
}

/// A column of dates or day numbers, none of which is NULL.
pub fn dates(frame: &DataFrame, name: &str) -> Result<Vec<NaiveDate>> {
    let numbers = frame.column(name)?.cast(&DataType::Int32)?;
    let numbers = numbers.i32()?;
    // Far more rows than days, so each date is worked out once.
    let first = numbers.min().unwrap_or(0);
    let dates: Vec<NaiveDate> = (first..=numbers.max().unwrap_or(0)).map(date_of).collect();
    Ok(numbers.no_null_iter().map(|number| dates[(number - first) as usize]).collect())
}

/// Hands over each run of rows that have the same texts in some columns. Stored rows are sorted, so runs are long.
pub fn each_run<const N: usize>(
    frame: &DataFrame,
    names: [&str; N],
    mut on_run: impl FnMut([Option<&str>; N], Range<usize>),
) -> Result<()> {
    let columns = names.iter().map(|name| Ok(frame.column(name)?.str()?.rechunk())).collect::<Result<Vec<_>>>()?;
    let columns: Vec<_> = columns.iter().map(|column| column.downcast_as_array()).collect();
    let mut start = 0;
    while start < frame.height() {
        let end = Distinct::end_of_run(&columns, start);
        on_run(std::array::from_fn(|column| columns[column].get(start)), start..end);
        start = end;
    }
    Ok(())
}
