//! Facts that a unit test writes down, in place of a store.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use polars::frame::DataFrame;

use super::access::{AccessFacts, QuerySubject};
use super::column_sets;
use super::history::{Facts, History};
use super::region::{RegionFactRow, RegionFacts, RowDetail};
use super::tables::FactTable;
use crate::domain::{AccountId, Coverage, ListingSet, Month, Region, View, Window};
use crate::support::error::Result;

pub(crate) const EAST: &str = "AWS_US_EAST_1";
pub(crate) const TB: f64 = (1u64 << 40) as f64;

pub(crate) fn day(text: &str) -> NaiveDate {
    text.parse().unwrap()
}

/// `2026-03-01..2026-03-16` with both ends, or one day.
pub(crate) fn days(text: &str) -> Window {
    let (first, last) = text.split_once("..").unwrap_or((text, text));
    Window::new(day(first), day(last))
}

/// Days are written as [`days`] takes them. Costs are in [`EAST`], and each query reads the object `PUB.V`.
#[derive(Default)]
pub(crate) struct TestHistory {
    read: BTreeMap<View, Coverage>,
    costs: BTreeMap<View, RegionFacts>,
    queries: Vec<(AccountId, ListingSet, Window)>,
}

impl TestHistory {
    pub fn read(mut self, view: View, when: &str) -> Self {
        let read = self.read.entry(view).or_default();
        *read = read.with(days(when));
        self
    }

    /// So many credits on each day, and no bytes.
    pub fn refreshed(self, group: &str, listings: &[&str], when: &str, credits: f64) -> Self {
        let listings = ListingSet::of_refresh(listings.iter().copied());
        self.with_rows(View::Refresh, group, listings.as_str(), when, [0.0, credits])
    }

    /// A row of a view on cost for each day, as in [`RegionFactRow`].
    pub fn with_rows(mut self, view: View, group: &str, text: &str, when: &str, figures: [f64; 2]) -> Self {
        for day in days(when).days() {
            let region = Region::parse(EAST);
            let figures = figures.map(Some);
            let row = RegionFactRow { day, region, group: group.to_owned(), text: text.to_owned(), figures };
            self.costs.entry(view).or_default().add(view, row, RowDetail::default()).unwrap();
        }
        self
    }

    /// One more query on each day.
    pub fn queried(mut self, region: &str, locator: &str, listings: &[&str], when: &str) -> Self {
        let account = AccountId::new(&Region::parse(region), locator);
        self.queries.push((account, ListingSet::of_query(listings.iter().copied()), days(when)));
        self
    }

    /// Of access history or a view on cost.
    pub fn facts(&self, view: View) -> Facts {
        if view != View::Access {
            let all = Window::through(NaiveDate::MAX);
            return self.costs.get(&view).unwrap_or(&RegionFacts::default()).facts(view, all).unwrap();
        }
        let mut facts = AccessFacts::default();
        let subjects =
            [QuerySubject::Query, QuerySubject::Object("PUB.V".to_owned())].map(|one| facts.subjects.id(one));
        for (account, listings, when) in &self.queries {
            let account = facts.accounts.id(account.clone());
            let listings = facts.listings.id(listings.clone());
            when.days().for_each(|day| facts.add(day, account, subjects.map(|subject| (listings, subject, 1))));
        }
        facts.take().unwrap()
    }
}

impl Facts {
    /// Each table, with a row for each column where the store has a set of them.
    pub(crate) fn tables(&self) -> impl Iterator<Item = (FactTable, DataFrame)> {
        self.stored_tables().map(|(table, rows)| match table {
            FactTable::Columns => (table, column_sets::expanded(rows).unwrap()),
            _ => (table, rows.clone()),
        })
    }
}

impl History for TestHistory {
    fn coverage(&self, view: View) -> Coverage {
        self.read.get(&view).cloned().unwrap_or_default()
    }

    fn months(&self, table: FactTable, window: Window) -> Vec<Month> {
        let read = self.read.iter().filter(|(view, _)| FactTable::of(**view).contains(&table));
        read.filter_map(|(_, read)| Some(Window::new(read.first()?, read.last()?)))
            .flat_map(|span| span.clip(window).months())
            .collect()
    }

    fn rows(&self, table: FactTable, window: Window) -> Result<DataFrame> {
        let Some(&view) = self.read.keys().find(|view| FactTable::of(**view).contains(&table)) else {
            return Ok(table.empty());
        };
        let facts = self.facts(view).during(window)?;
        Ok(facts.tables().find(|(other, _)| *other == table).unwrap().1)
    }
}
