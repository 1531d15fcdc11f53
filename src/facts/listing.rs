//! Gathers the rows of the views that have one for an account, a listing and a day, into frames.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use itertools::Itertools;
use polars::prelude::*;

use super::access::Labels;
use super::column::*;
use super::frames::date_column;
use super::history::Facts;
use super::tables::FactTable;
use crate::domain::{AccountId, ListingSet, View, Window, day_number};
use crate::support::error::Result;
use crate::support::interner::Interner;

pub struct ListingRow<'a> {
    pub day: NaiveDate,
    pub account: AccountId,
    pub labels: Labels,
    pub listing: &'a str,
    pub title: &'a str,
    pub sql_name: &'a str,
    /// Empty for consumption.
    pub event: &'a str,
    /// An event's time and the end of its trial, in seconds; the distinct users of 1, 7 and 28 days; or the reshares.
    pub figures: [Option<i64>; 3],
    /// Further columns, by their names. Of several rows with one key, those of the latest are kept.
    pub details: Details,
}

pub type Details = Vec<(&'static str, AnyValue<'static>)>;

/// A day, and the ids of an account, a listing and an event.
type Key = (NaiveDate, u32, u32, u32);

/// A figure that is NULL. It is less than any other, as `None` is, in half the space.
const NULL_FIGURE: i64 = i64::MIN;

/// One view's rows. Of several with one key, the greatest figures and names are kept.
#[derive(Default)]
pub struct ListingFacts {
    texts: Interner<String>,
    /// By day, as they came.
    rows: BTreeMap<NaiveDate, Vec<(Key, [i64; 3])>>,
    /// Each with the first figure of its row.
    details: BTreeMap<Key, (Option<i64>, Details)>,
    labels: BTreeMap<(NaiveDate, u32), Labels>,
    titles: BTreeMap<(NaiveDate, u32), [String; 2]>,
    bytes: usize,
}

impl ListingFacts {
    pub fn add(&mut self, row: &ListingRow<'_>) {
        let account = self.id(row.account.as_str());
        let listing = self.id(ListingSet::of_query([row.listing]).as_str());
        let key = (row.day, account, listing, self.id(&row.event.trim().to_uppercase()));
        self.rows.entry(row.day).or_default().push((key, row.figures.map(|figure| figure.unwrap_or(NULL_FIGURE))));
        self.bytes += 60;
        if !row.details.is_empty() && self.details.get(&key).is_none_or(|(first, _)| row.figures[0] >= *first) {
            self.details.insert(key, (row.figures[0], row.details.clone()));
            self.bytes += row.details.iter().map(|(_, value)| 80 + value.get_str().map_or(0, str::len)).sum::<usize>();
        }
        if row.labels != Labels::default() {
            self.labels.entry((row.day, account)).or_default().merge(&row.labels);
            let names = row.labels.company.iter().chain(&row.labels.account_name);
            self.bytes += 100 + names.map(|name| name.len()).sum::<usize>();
        }
        let titles = self.titles.entry((row.day, listing)).or_default();
        for (kept, text) in titles.iter_mut().zip([row.title.trim(), row.sql_name.trim()]) {
            if text > kept.as_str() {
                text.clone_into(kept);
                self.bytes += 50 + text.len();
            }
        }
    }

    /// An estimate of the memory that it takes.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    fn id(&mut self, text: &str) -> u32 {
        self.texts.find(text).unwrap_or_else(|| {
            self.bytes += 100 + text.len();
            self.texts.id(text.to_owned())
        })
    }

    /// One row for each key.
    fn rows_of(&self, days: Window) -> Vec<(Key, [i64; 3])> {
        let rows = self.rows.iter().filter(|(day, _)| days.contains(**day)).flat_map(|(_, rows)| rows);
        let greatest = |(key, one): (Key, [i64; 3]), next: (Key, [i64; 3])| match key == next.0 {
            true => Ok((key, [0, 1, 2].map(|index| one[index].max(next.1[index])))),
            false => Err(((key, one), next)),
        };
        rows.copied().sorted_unstable().coalesce(greatest).collect()
    }

    fn detail_column<'a>(&self, name: &str, table: FactTable, keys: impl Iterator<Item = &'a Key>) -> Column {
        let values =
            keys.map(|key| self.details.get(key)?.1.iter().find(|(own, _)| *own == name).map(|(_, value)| value));
        match table.schema().get(name) {
            Some(DataType::Int64) => {
                Column::new(name.into(), values.map(|value| value?.extract::<i64>()).collect::<Vec<_>>())
            }
            _ => Column::new(name.into(), values.map(|value| value?.get_str()).collect::<Vec<_>>()),
        }
    }

    /// The rows of some days, in stored order.
    pub fn facts(&self, view: View, days: Window) -> Result<Facts> {
        let rows = self.rows_of(days);
        let titles: Vec<_> = self.titles.range((days.first, 0)..).take_while(|(key, _)| key.0 <= days.last).collect();
        let text = |name: &str, texts: Vec<Option<&str>>| Column::new(name.into(), texts);
        let known = |id: u32| Some(self.texts[id].as_str());
        let of_rows = |name: &str| {
            let id = |pick: fn(&Key) -> u32| text(name, rows.iter().map(|(key, _)| known(pick(key))).collect());
            let label = |pick: fn(&Labels) -> Option<&str>| {
                text(name, rows.iter().map(|(key, _)| self.labels.get(&(key.0, key.1)).and_then(pick)).collect())
            };
            let figure = |index: usize| {
                let figures =
                    rows.iter().map(|(_, figures)| Some(figures[index]).filter(|figure| *figure != NULL_FIGURE));
                Column::new(name.into(), figures.collect_vec())
            };
            match name {
                DATE => date_column(DATE, rows.iter().map(|(key, _)| day_number(key.0)).collect()),
                ACCOUNT => id(|key| key.1),
                LISTINGS => id(|key| key.2),
                EVENT => id(|key| key.3),
                NAME => label(|labels| labels.company.as_deref()),
                ACCOUNT_NAME => label(|labels| labels.account_name.as_deref()),
                USERS_7D | TRIAL_END => figure(1),
                USERS_28D => figure(2),
                AT | USERS_1D | RESHARES => figure(0),
                _ => self.detail_column(name, FactTable::of(view)[0], rows.iter().map(|(key, _)| key)),
            }
        };
        let of_titles = |name: &str| match name {
            DATE => date_column(DATE, titles.iter().map(|(key, _)| day_number(key.0)).collect()),
            LISTINGS => text(name, titles.iter().map(|(key, _)| known(key.1)).collect()),
            _ => text(
                name,
                titles.iter().map(|(_, texts)| Some(texts[usize::from(name == SQL_NAME)].as_str())).collect(),
            ),
        };
        let frame = |(&table, column): (&FactTable, &dyn Fn(&str) -> Column)| {
            let frame = DataFrame::new_infer_height(table.schema().iter_names().map(|name| column(name)).collect())?;
            frame.sort(table.key().iter().copied(), SortMultipleOptions::default())
        };
        let frames = FactTable::of(view).iter().zip([&of_rows as &dyn Fn(&str) -> Column, &of_titles]).map(frame);
        Ok(Facts::new(view, frames.collect::<PolarsResult<_>>()?))
    }
}
