//! What one store has and another lacks, as before a backup is overwritten.

use std::collections::{BTreeSet, HashSet};

use chrono::NaiveDate;
use itertools::izip;
use polars::prelude::*;
use rusqlite::Connection;

use super::database;
use super::facts::overlap::{self, OverlapTest};
use super::facts::reader::Reader;
use super::folder::Store;
use super::state::tables::TABLES;
use crate::domain::{Coverage, ListingSet, Month, View};
use crate::facts::column::{ACCOUNT, DATE, GROUP, LISTINGS, REGION};
use crate::facts::{FactTable, Forgotten, History, frames};
use crate::support::error::Result;
use crate::support::format;

impl Store {
    /// All that this store has and the other lacks, in words. What the other has forgotten is not missed.
    pub(super) fn beyond(&self, other: &Self) -> Result<Vec<String>> {
        let theirs = other.read()?;
        let mut lacking = self.days_beyond(&self.read()?, other, &theirs)?;
        if let Some((own_db, other_db)) = database::open(self)?.zip(database::open(other)?) {
            for (table, key) in TABLES.iter().filter_map(|table| Some((table, table.key?))) {
                let consumer = if table.has_consumer { "consumer" } else { "''" };
                let query = &format!("SELECT {key}, {consumer} FROM {}", table.name);
                let held: HashSet<String> = records(&other_db, query)?.into_iter().map(|(key, _)| key).collect();
                let is_missed = |(key, consumer): &&(String, String)| {
                    !held.contains(key) && !theirs.forgotten().has_consumer(consumer)
                };
                match records(&own_db, query)?.iter().filter(is_missed).count() {
                    0 => {}
                    count => lacking.push(format::counted(count, table.noun)),
                }
            }
        }
        Ok(lacking)
    }

    /// For each view, the days that only `ours` has read, or on which only it has rows of some account or group.
    /// Providers' names play no part, as one may have been renamed.
    pub(super) fn days_beyond(&self, ours: &Reader, other: &Self, theirs: &Reader) -> Result<Vec<String>> {
        let mut lacking = Vec::new();
        for view in View::ALL {
            let read = theirs.coverage(view);
            let gaps = ours.coverage(view).runs().iter().map(|&run| read.gaps_in(run)).collect::<Vec<_>>();
            let mut days: BTreeSet<NaiveDate> =
                gaps.iter().flat_map(Coverage::runs).flat_map(|run| run.days()).collect();
            let changed = ours
                .parts()
                .filter(|part| part.table == FactTable::of(view)[0] && !theirs.parts().any(|held| held == *part));
            for month in changed.map(|part| part.month).collect::<BTreeSet<_>>() {
                let held = other.subjects_by_day(theirs, view, month, theirs.forgotten())?;
                let own = self.subjects_by_day(ours, view, month, theirs.forgotten())?;
                // A damaged file of the other is reported by whatever reads it next.
                if let Some((own, held)) = own.zip(held) {
                    days.extend(own.difference(&held).map(|(day, _)| day));
                }
            }
            let days: Coverage = days.into_iter().collect();
            if days.first().is_some() {
                lacking.push(format!(
                    "{} for {}",
                    view.subject(),
                    format::list(days.runs().iter().map(ToString::to_string), 3)
                ));
            }
        }
        Ok(lacking)
    }

    /// Each account of a listing, or group of a region, that has rows of a view on each day of a month. `None` if a file is damaged.
    fn subjects_by_day(
        &self,
        reader: &Reader,
        view: View,
        month: Month,
        forgotten: &Forgotten,
    ) -> Result<Option<HashSet<(NaiveDate, String)>>> {
        let (table, mut subjects) = (FactTable::of(view)[0], HashSet::new());
        for part in reader.parts().filter(|part| (part.table, part.month) == (table, month)) {
            let Ok(rows) = part.read(self) else { return Ok(None) };
            let (rows, column) = match OverlapTest::of(view) {
                OverlapTest::OwnListings | OverlapTest::AnyListings => {
                    (forgotten.without_rows(table, &rows)?.lazy(), LISTINGS)
                }
                OverlapTest::Amounts | OverlapTest::None => (rows.lazy().filter(overlap::has_amount(table)), REGION),
            };
            let whose = [ACCOUNT, GROUP].into_iter().find(|name| table.key().contains(name)).map_or(lit(""), col);
            let rows = rows
                .select([col(DATE), col(column), whose.alias(ACCOUNT)])
                .unique(None, UniqueKeepStrategy::Any)
                .collect()?;
            for (day, set, whose) in
                izip!(frames::dates(&rows, DATE)?, frames::texts(&rows, column)?, frames::texts(&rows, ACCOUNT)?)
            {
                subjects.extend(ListingSet::members(set).map(|subject| (day, format!("{subject} {whose}"))));
            }
        }
        Ok(Some(subjects))
    }
}

fn records(db: &Connection, query: &str) -> Result<Vec<(String, String)>> {
    Ok(db.prepare(query)?.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?)
}
