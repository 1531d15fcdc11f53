//! Gathers the rows of the views that hold amounts into frames. Each has a row for a region, a day and a group:
//! a fulfillment group, a database, a service on the bill, or one kind of charge or visit of a listing.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use chrono::NaiveDate;
use itertools::Itertools;
use polars::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::column::{DATE, GROUP, REGION};
use super::frames::date_column;
use super::history::Facts;
use super::tables::FactTable;
use crate::domain::{Region, View, Window, day_number};
use crate::support::error::{Error, Result};
use crate::support::format;

/// Joins the parts of a group. The first is its name, and the others only tell rows apart.
pub const GROUP_SEPARATOR: &str = "\u{1f}";
const DAY_SECONDS: u64 = 86_400;
/// Each row is compared with the others under its key, of which Snowflake writes a few at most.
const MOST_ROWS_OF_KEY: usize = 10_000;

#[derive(Clone, Debug, PartialEq)]
pub struct RegionFactRow {
    pub day: NaiveDate,
    pub region: Region,
    pub group: String,
    /// The column before the figures: a set of listings, a currency or a title.
    pub text: String,
    /// The last two columns of the view's table.
    pub figures: [Option<f64>; 2],
}

/// What a row holds in the columns that are not stored. A row repeats another only if these agree too.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RowDetail {
    /// A hash of the cells as they are written, so it compares only within one result or one file.
    written: u64,
    /// When Snowflake reported the row, in seconds since 1970.
    reported: Option<i64>,
}

impl RowDetail {
    pub(crate) fn new(cells: &[String], reported: Option<i64>) -> Self {
        Self { written: xxh3_64(cells.join(GROUP_SEPARATOR).as_bytes()), reported }
    }

    /// Whether rows of two files could be one. An export may lack a column, or give a time in another zone.
    fn could_be(self, other: Self) -> bool {
        self.reported.zip(other.reported).is_none_or(|(one, other)| one.abs_diff(other) < DAY_SECONDS)
    }
}

type DetailedRow = (RegionFactRow, RowDetail);

/// The distinct rows under each key. Snowflake promises no unique key, so there may be several.
#[derive(Default)]
pub struct RegionFacts(BTreeMap<(Region, String, NaiveDate), Vec<DetailedRow>>);

impl RegionFactRow {
    fn place(&self) -> String {
        let group = self.group.split(GROUP_SEPARATOR).next().unwrap_or_default();
        format!("region {}, {} and {group:?}", self.region.name(), self.day)
    }

    fn described(&self, view: View) -> String {
        let shown = self.figures.map(|figure| figure.map_or_else(|| "NULL".to_owned(), |figure| figure.to_string()));
        let schema = FactTable::of(view)[0].schema();
        let names = schema.iter_names().tail(2).collect_vec();
        format!(
            "{} {}, {} {} and {:?}",
            names[0],
            shown[0],
            names[1],
            shown[1],
            self.text.replace(GROUP_SEPARATOR, ", ")
        )
    }
}

impl RegionFacts {
    /// Adds a row of one result or one file. An exact repeat is dropped, and rows that differ are summed.
    pub fn add(&mut self, view: View, row: RegionFactRow, detail: RowDetail) -> Result<()> {
        // Only a bill or a charge can hold a refund.
        let least = if matches!(view, View::Billing | View::Revenue | View::RateSheet) { -9e15 } else { 0.0 };
        if row.figures.iter().flatten().any(|figure| !(least..9e15).contains(figure)) {
            return Err(Error::new(format!(
                "a figure is negative or too large for {}: {}",
                row.place(),
                row.described(view)
            )));
        }
        let rows = self.0.entry((row.region.clone(), row.group.clone(), row.day)).or_default();
        if rows.len() == MOST_ROWS_OF_KEY {
            let most = format::count(MOST_ROWS_OF_KEY);
            return Err(Error::new(format!("there are more than {most} different rows for {}", row.place())));
        }
        let row = (row, detail);
        if !rows.contains(&row) {
            // Most keys have one row, and a vector would start with room for four.
            rows.reserve_exact(1);
            rows.push(row);
        }
        Ok(())
    }

    /// Adds another file's rows. Two files that differ under one key may be two exports of a day that was
    /// restated, or two parts of one export. A sum or a choice could each be wrong, so that is an error.
    pub(crate) fn merge(&mut self, view: View, file: Self) -> Result<()> {
        for (key, theirs) in file.0 {
            let ours = self.0.entry(key).or_default();
            match (only_in(ours, &theirs), only_in(&theirs, ours)) {
                (_, None) => {}
                (None, Some(_)) => *ours = theirs,
                (Some(one), Some(other)) => {
                    let cause = if one == other { ", which was reported on another day" } else { "" };
                    let place = one.place();
                    let one = one.described(view);
                    let other = other.described(view);
                    return Err(Error::new(format!(
                        "two files conflict for {place}: one has {one}, the other {other}{cause}"
                    ))
                    .hint("if they are exports of different times, import them one after the other, oldest first"));
                }
            }
        }
        Ok(())
    }

    /// Whether this is a database without its id, which a file that has the ids holds too.
    fn is_repeated_with_id(&self, row: &RegionFactRow) -> bool {
        let later = self.0.range((row.region.clone(), format!("{}0", row.group), NaiveDate::MIN)..);
        let mut namesakes =
            later.take_while(|((region, group, _), _)| *region == row.region && group.starts_with(&row.group));
        row.group.ends_with(GROUP_SEPARATOR) && namesakes.any(|((.., day), _)| *day == row.day)
    }

    /// The rows of some days, in stored order.
    pub fn facts(&self, view: View, window: Window) -> Result<Facts> {
        let is_wanted =
            |row: &RegionFactRow| window.contains(row.day) && !(view == View::Storage && self.is_repeated_with_id(row));
        let mut rows =
            self.0.values().filter(|rows| is_wanted(&rows[0].0)).flat_map(|rows| summed(view, rows)).collect_vec();
        rows.sort_by(|a, b| (&a.region, &a.group, a.day).cmp(&(&b.region, &b.group, b.day)));
        let schema = FactTable::of(view)[0].schema();
        // A table without the column GROUP has one column for each part of it.
        let mut parts = 0..;
        let column = |(index, (name, kind)): (usize, (&PlSmallStr, &DataType))| {
            let text =
                |pick: &dyn Fn(&RegionFactRow) -> &str| Column::new(name.clone(), rows.iter().map(pick).collect_vec());
            match (name.as_str(), schema.len() - index) {
                (REGION, _) => text(&|row| row.region.id()),
                (GROUP, _) => text(&|row| &row.group),
                (DATE, _) => date_column(DATE, rows.iter().map(|row| day_number(row.day)).collect()),
                (_, 3) => text(&|row| &row.text),
                (_, from_end @ ..3) => {
                    Column::new(name.clone(), rows.iter().map(|row| row.figures[2 - from_end]).collect_vec())
                }
                _ => {
                    let part = parts.next().unwrap_or_default();
                    text(&|row| row.group.split(GROUP_SEPARATOR).nth(part).unwrap_or_default())
                }
            }
            .cast(kind)
        };
        let columns = schema.iter().enumerate().map(column);
        Ok(Facts::new(view, vec![DataFrame::new(rows.len(), columns.collect::<PolarsResult<_>>()?)?]))
    }
}

/// The first of one file's rows that the other file lacks. Each row of the other stands for one row only.
fn only_in(one: &[DetailedRow], other: &[DetailedRow]) -> Option<RegionFactRow> {
    let by_time = |rows: &[DetailedRow]| rows.iter().cloned().sorted_by_key(|(_, detail)| detail.reported);
    let mut unmatched = by_time(other).collect_vec();
    let lacks = |(row, detail): &DetailedRow| {
        let index = unmatched.iter().position(|other| other.0 == *row && other.1.could_be(*detail));
        index.map(|index| unmatched.remove(index)).is_none()
    };
    by_time(one).find(lacks).map(|(row, _)| row)
}

/// The rows of one key, summed. Those for other listings stay apart, so that each product keeps its own cost.
/// Rates do not add up, so of those the lowest and the highest are kept.
fn summed(view: View, rows: &[DetailedRow]) -> Vec<RegionFactRow> {
    // Sorted, so that the order in which the rows came changes no digit of a sum.
    let sorted = rows
        .iter()
        .map(|(row, _)| row.clone())
        .sorted_by_key(|row| (Reverse(row.text.clone()), row.figures.map(|figure| figure.map(f64::to_bits))));
    let add = |sum: RegionFactRow, row: RegionFactRow| {
        let both = |part: usize| sum.figures[part].into_iter().chain(row.figures[part]);
        let figures = match view {
            View::RateSheet => [both(0).reduce(f64::min), both(1).reduce(f64::max)],
            _ => [both(0).sum1(), both(1).sum1()],
        };
        RegionFactRow { figures, ..row }
    };
    let by_text = sorted.chunk_by(|row| row.text.clone());
    let mut sums = by_text.into_iter().filter_map(|(_, rows)| rows.reduce(add)).collect_vec();
    for (number, sum) in sums.iter_mut().enumerate().skip(1) {
        sum.group += &format!("{GROUP_SEPARATOR}{number}");
    }
    sums
}
