//! Column use as it is stored: one row for all the columns of an object that were read equally often.
//!
//! `SELECT *` names every column, so a row for each would grow with the width of the tables. A stored row of
//! [`FactTable::Columns`] therefore names a set of columns, and its count holds for each of them. Where a column is in
//! several rows of one day, their counts add up.

use itertools::Itertools;
use polars::prelude::*;

use super::column::*;
use super::frames::{mapped, texts};
use super::tables::FactTable;
use crate::support::error::Result;
use crate::support::interner::Interner;

/// The unit separator, which `access.sql` also joins names with.
const SEPARATOR: &str = "\x1f";

/// The names in a set.
pub(crate) fn members(set: &str) -> impl Iterator<Item = &str> {
    set.split(SEPARATOR)
}

pub(super) fn joined<'a>(names: impl Iterator<Item = &'a str>) -> String {
    names.sorted_unstable().join(SEPARATOR)
}

/// The rows with a number in place of each set, and the sets by number. Grouping by the texts would copy every one.
pub(crate) fn numbered(rows: &DataFrame) -> Result<(DataFrame, Interner<String>)> {
    let mut sets = Interner::default();
    let mut numbered = rows.clone();
    let numbers: Vec<u32> = mapped(rows, COLUMN, |set| sets.id(set.to_owned()))?;
    numbered.with_column(Column::new(COLUMN.into(), numbers))?;
    Ok((numbered, sets))
}

/// One row for each column, from one month's stored rows.
pub(crate) fn expanded(rows: &DataFrame) -> Result<DataFrame> {
    let each = texts(rows, COLUMN)?.zip(0..).flat_map(|(set, row)| members(set).map(move |name| (row, name)));
    let (indexes, names): (Vec<IdxSize>, Vec<&str>) = each.unzip();
    let mut rows = rows.take(&IdxCa::from_vec("row".into(), indexes))?;
    rows.with_column(Column::new(COLUMN.into(), names))?;
    let key: Vec<Expr> = FactTable::Columns.key().iter().map(|&name| col(name)).collect();
    Ok(rows.lazy().group_by(&key).agg([col(QUERIES).sum()]).sort_by_exprs(&key, Default::default()).collect()?)
}
