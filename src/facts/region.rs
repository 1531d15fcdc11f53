//! Gathers the rows of the views that hold amounts into frames. Each has a row for a region, a day and a group:
//! a fulfillment group, a database, a service on the bill, or one kind of charge or visit of a listing.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::num::NonZeroI64;

use chrono::NaiveDate;
use itertools::{EitherOrBoth, Itertools};
use polars::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::column::{DATE, GROUP, REGION};
use super::frames::date_column;
use super::history::Facts;
use super::tables::FactTable;
use crate::domain::{Region, View, Window, day_number};
use crate::support::error::{Error, Result};
use crate::support::format;
use crate::support::interner::Interner;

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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct RowDetail {
    /// A hash of the cells as they are written, so it compares only within one result or one file.
    written: u64,
    /// When Snowflake reported the row, in seconds since 1970.
    reported: Option<NonZeroI64>,
}

impl RowDetail {
    pub(crate) fn new(cells: &[String], reported: Option<i64>) -> Self {
        Self { written: xxh3_64(cells.join(GROUP_SEPARATOR).as_bytes()), reported: reported.and_then(NonZeroI64::new) }
    }

    /// Whether rows of two files could be one. An export may lack a column, or give a time in another zone.
    fn could_be(self, other: Self) -> bool {
        self.reported.zip(other.reported).is_none_or(|(one, other)| one.get().abs_diff(other.get()) < DAY_SECONDS)
    }
}

/// A row with ids in place of its texts, as there may be millions of charges.
#[derive(Clone, Copy, PartialEq)]
struct PackedRow {
    key: u32,
    text: u32,
    figures: [Option<f64>; 2],
    detail: RowDetail,
}

/// Each day's rows. Snowflake promises no unique key, so a region and a group may have several.
#[derive(Default)]
pub struct RegionFacts {
    keys: Interner<(Region, String)>,
    texts: Interner<String>,
    days: BTreeMap<NaiveDate, Vec<PackedRow>>,
}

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
        let RegionFactRow { day, region, group, text, figures } = row;
        let row = PackedRow { key: self.keys.id((region, group)), text: self.texts.id(text), figures, detail };
        self.days.entry(day).or_default().push(row);
        Ok(())
    }

    fn unpacked(&self, day: NaiveDate, row: &PackedRow) -> RegionFactRow {
        let (region, group) = self.keys[row.key].clone();
        RegionFactRow { day, region, group, text: self.texts[row.text].clone(), figures: row.figures }
    }

    /// One day's rows by key, without exact repeats.
    fn distinct(&self, day: NaiveDate, mut rows: Vec<PackedRow>) -> Result<Vec<PackedRow>> {
        rows.sort_unstable_by_key(|row| (row.key, row.text, row.detail, row.figures.map(bits)));
        rows.dedup();
        rows.shrink_to_fit();
        let too_many = by_key(&rows).find(|rows| rows.len() > MOST_ROWS_OF_KEY);
        match too_many {
            Some(rows) => Err(Error::new(format!(
                "there are more than {} different rows for {}",
                format::count(MOST_ROWS_OF_KEY),
                self.unpacked(day, &rows[0]).place()
            ))),
            None => Ok(rows),
        }
    }

    /// Adds another file's rows. Two files that differ under one key may be two exports of a day that was
    /// restated, or two parts of one export. A sum or a choice could each be wrong, so that is an error.
    pub(crate) fn merge(&mut self, view: View, file: Self) -> Result<()> {
        let keys = file.keys.iter().map(|key| self.keys.id(key.clone())).collect_vec();
        let texts = file.texts.iter().map(|text| self.texts.id(text.clone())).collect_vec();
        for (day, mut theirs) in file.days {
            for row in &mut theirs {
                row.key = keys[row.key as usize];
                row.text = texts[row.text as usize];
            }
            let theirs = self.distinct(day, theirs)?;
            let ours = self.days.remove(&day).unwrap_or_default();
            let mut merged = Vec::with_capacity(ours.len().max(theirs.len()));
            for pair in by_key(&ours).merge_join_by(by_key(&theirs), |one, other| one[0].key.cmp(&other[0].key)) {
                merged.extend_from_slice(match pair {
                    EitherOrBoth::Left(rows) | EitherOrBoth::Right(rows) => rows,
                    EitherOrBoth::Both(ours, theirs) => match (only_in(ours, theirs), only_in(theirs, ours)) {
                        (_, None) => ours,
                        (None, Some(_)) => theirs,
                        (Some(one), Some(other)) => {
                            return Err(conflict(view, &self.unpacked(day, one), &self.unpacked(day, other)));
                        }
                    },
                });
            }
            self.days.insert(day, merged);
        }
        Ok(())
    }

    /// The sum of each key on one day.
    fn sums(&self, view: View, day: NaiveDate, rows: &[PackedRow]) -> Result<Vec<RegionFactRow>> {
        let rows = self.distinct(day, rows.to_vec())?;
        // A file that has the databases' ids also holds the rows of one that lacks them.
        let keys = rows.iter().filter(|_| view == View::Storage).map(|row| &self.keys[row.key]);
        let with_ids: HashSet<_> = keys
            .filter(|(_, group)| !group.ends_with(GROUP_SEPARATOR))
            .filter_map(|(region, group)| Some((region, &group[..=group.rfind(GROUP_SEPARATOR)?])))
            .collect();
        let is_wanted = |rows: &&[PackedRow]| {
            let (region, group) = &self.keys[rows[0].key];
            !with_ids.contains(&(region, group.as_str()))
        };
        let sum = |rows: &[PackedRow]| summed(view, rows.iter().map(|row| self.unpacked(day, row)));
        Ok(by_key(&rows).filter(is_wanted).flat_map(sum).collect())
    }

    /// The rows of some days, in stored order.
    pub fn facts(&self, view: View, window: Window) -> Result<Facts> {
        let mut rows = Vec::new();
        for (&day, of_day) in self.days.iter().filter(|(day, _)| window.contains(**day)) {
            rows.extend(self.sums(view, day, of_day)?);
        }
        rows.sort_unstable_by(|a, b| (&a.region, &a.group, a.day).cmp(&(&b.region, &b.group, b.day)));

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

fn by_key(rows: &[PackedRow]) -> impl Iterator<Item = &[PackedRow]> {
    rows.chunk_by(|one, next| one.key == next.key)
}

fn bits(figure: Option<f64>) -> Option<u64> {
    figure.map(f64::to_bits)
}

fn conflict(view: View, one: &RegionFactRow, other: &RegionFactRow) -> Error {
    let cause = if one == other { ", which was reported on another day" } else { "" };
    let place = one.place();
    let one = one.described(view);
    let other = other.described(view);
    Error::new(format!("two files conflict for {place}: one has {one}, the other {other}{cause}"))
        .hint("if they are exports of different times, import them one after the other, oldest first")
}

/// The first of one file's rows that the other file lacks. Each row of the other stands for one row only.
fn only_in<'a>(one: &'a [PackedRow], other: &'a [PackedRow]) -> Option<&'a PackedRow> {
    let by_time = |rows: &'a [PackedRow]| rows.iter().sorted_by_key(|row| row.detail.reported);
    let mut unmatched = by_time(other).collect_vec();
    by_time(one).find(|row| {
        let is_same = |other: &&PackedRow| {
            (other.text, other.figures) == (row.text, row.figures) && other.detail.could_be(row.detail)
        };
        unmatched.iter().position(is_same).map(|index| unmatched.remove(index)).is_none()
    })
}

/// The rows of one key, summed. Those for other listings stay apart, so that each product keeps its own cost.
/// Rates do not add up, so of those the lowest and the highest are kept.
fn summed(view: View, rows: impl ExactSizeIterator<Item = RegionFactRow>) -> Vec<RegionFactRow> {
    if rows.len() == 1 {
        return rows.collect();
    }
    // Sorted, so that the order in which the rows came changes no digit of a sum.
    let sorted = rows.sorted_by_key(|row| (Reverse(row.text.clone()), row.figures.map(bits)));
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
