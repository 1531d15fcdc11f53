//! Decides whether a new read may replace a stored day.
//!
//! Late rows only ever add to a day. So when a count falls, the read is more likely partial, or
//! filtered, or past Snowflake's retention, than the stored day is wrong.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use chrono::NaiveDate;
use itertools::Itertools;
use polars::prelude::*;

use crate::domain::{Coverage, ListingSet, View, Window};
use crate::facts::column::*;
use crate::facts::frames::{self, dates, texts};
use crate::facts::{FactTable, Facts};
use crate::support::error::Result;
use crate::support::format;

/// How a read of one view compares with the stored days that it covers.
#[derive(Default)]
pub(super) struct ReadComparison {
    pub had_rows: bool,
    pub has_rows: bool,
    /// The days on which the read holds less.
    pub shrinking: BTreeSet<NaiveDate>,
    /// Whom the stored rows are about, and whom the new ones are: accounts, or groups and listings.
    stored_subjects: HashSet<String>,
    new_subjects: HashSet<String>,
    /// The queries on the shrinking days, for access history.
    stored_queries: u64,
    new_queries: u64,
}

impl ReadComparison {
    /// Adds the `days` of one month.
    pub fn add(&mut self, stored: &BTreeMap<FactTable, DataFrame>, read: &Facts, days: Window) -> Result<()> {
        self.has_rows |= !read.is_empty();
        self.new_subjects.extend(subjects(read.leading())?);
        let mut leading = None;
        for (table, new) in read.stored_tables().filter(|(table, _)| stored[table].height() > 0) {
            let old = stored[&table].clone().lazy().filter(frames::during(days)).collect()?;
            self.had_rows |= old.height() > 0;
            self.shrinking.extend(shrinking_days(table, &old, new)?);
            leading.get_or_insert(old);
        }
        let Some(old) = leading else { return Ok(()) };
        self.stored_subjects.extend(subjects(&old)?);
        if read.view() == View::Access && !self.shrinking.is_empty() {
            self.stored_queries += self.queries_on_shrinking_days(&old)?;
            self.new_queries += self.queries_on_shrinking_days(read.leading())?;
        }
        Ok(())
    }

    fn queries_on_shrinking_days(&self, usage: &DataFrame) -> Result<u64> {
        let rows = dates(usage, DATE)?.into_iter().zip(frames::counts(usage, QUERIES)?);
        Ok(rows.filter(|(day, _)| self.shrinking.contains(day)).map(|(_, queries)| queries).sum())
    }

    /// Two reads of one provider's days, however partial, are about some of the same consumers.
    pub fn is_of_another_provider(&self) -> bool {
        let (stored, new) = (&self.stored_subjects, &self.new_subjects);
        !stored.is_empty() && !new.is_empty() && stored.is_disjoint(new)
    }

    /// What replacing the shrinking days takes away, in words.
    pub fn removal(&self) -> Option<String> {
        let days: Coverage = self.shrinking.iter().copied().collect();
        let days = format::list(days.runs().iter().map(Window::to_string), 4);
        let queries = match self.stored_queries {
            0 => String::new(),
            stored => format!(
                ", which had {} and now have {}",
                format::counted(stored, "query"),
                format::count(self.new_queries)
            ),
        };
        let count = format::counted(self.shrinking.len(), "day");
        (!self.shrinking.is_empty()).then(|| format!("--replace removed stored rows of {count} ({days}){queries}"))
    }
}

fn subjects(rows: &DataFrame) -> Result<HashSet<String>> {
    let columns: &[&str] = if rows.schema().contains(ACCOUNT) { &[ACCOUNT] } else { &[GROUP, LISTINGS] };
    let mut subjects = HashSet::new();
    for &column in columns.iter().filter(|column| rows.schema().contains(column)) {
        subjects.extend(texts(rows, column)?.dedup().flat_map(ListingSet::members).map(str::to_owned));
    }
    Ok(subjects)
}

/// The days on which a table's `new` rows hold less than its `stored` ones.
fn shrinking_days(table: FactTable, stored: &DataFrame, new: &DataFrame) -> Result<BTreeSet<NaiveDate>> {
    let mut days = BTreeSet::new();
    if stored.height() == 0 {
        return Ok(days);
    }
    let mut vanishing = |key: &[&str], test: Expr| -> Result<()> {
        let key: Vec<Expr> = key.iter().map(|&name| col(name)).collect();
        let passing = |rows: &DataFrame| rows.clone().lazy().filter(test.clone()).select(&key);
        days.extend(dates(
            &passing(stored).join(passing(new), &key, &key, JoinArgs::new(JoinType::Anti)).collect()?,
            DATE,
        )?);
        Ok(())
    };
    let something = |name: &str| col(name).cast(DataType::Float64).gt(lit(0.0)).fill_null(lit(false));
    match table {
        // An export without the columns of names, or of objects, must not erase them.
        FactTable::Usage => {
            vanishing(&[DATE], col(NAME).is_not_null().or(col(ACCOUNT_NAME).is_not_null()))?;
            days.extend(falling_counts(stored, new)?);
        }
        FactTable::Objects => vanishing(&[DATE], lit(true))?,
        // Snowflake may restate a group's cost downwards, but not to nothing.
        FactTable::Refresh => {
            vanishing(&[DATE, REGION, GROUP], something(CREDITS).or(something(BYTES)))?;
            vanishing(&[DATE, REGION], col(CREDITS).is_not_null())?;
            vanishing(&[DATE, REGION], col(BYTES).is_not_null())?;
        }
        FactTable::Storage => vanishing(&[DATE, REGION, GROUP], something(BYTES).or(something(FAILSAFE_BYTES)))?,
        FactTable::Billed => vanishing(table.key(), col(AMOUNT).is_not_null())?,
        FactTable::Charges => vanishing(&[DATE, ACCOUNT, LISTINGS, EVENT], lit(true))?,
        FactTable::Rates => vanishing(&[DATE, REGION], lit(true))?,
        FactTable::Events | FactTable::Plans | FactTable::Users | FactTable::Telemetry | FactTable::Reshares => {
            vanishing(table.key(), lit(true))?
        }
        FactTable::Columns | FactTable::Types | FactTable::EventTitles | FactTable::UserTitles => {}
        // An app that was uninstalled has no row any more.
        FactTable::Apps => {}
    }
    Ok(days)
}

fn falling_counts(stored: &DataFrame, new: &DataFrame) -> Result<Vec<NaiveDate>> {
    let key = [col(DATE), col(ACCOUNT), col(LISTINGS)];
    let total = |rows: LazyFrame, name: &str| rows.group_by(&key).agg([col(QUERIES).sum().alias(name)]);
    let both = total(per_listing(stored)?, "stored").join(
        total(per_listing(new)?, "new"),
        &key,
        &key,
        JoinArgs::new(JoinType::Left),
    );
    dates(&both.filter(col("new").fill_null(lit(0)).lt(col("stored"))).select([col(DATE)]).collect()?, DATE)
}

/// One row for each listing of each row's set.
fn per_listing(usage: &DataFrame) -> Result<LazyFrame> {
    let members =
        texts(usage, LISTINGS)?.zip(0..).flat_map(|(set, row)| ListingSet::members(set).map(move |one| (row, one)));
    let (rows, listings): (Vec<IdxSize>, Vec<&str>) = members.unzip();
    let mut frame = usage.select([DATE, ACCOUNT, QUERIES])?.take(&IdxCa::from_vec("row".into(), rows))?;
    frame.with_column(Column::new(LISTINGS.into(), listings))?;
    Ok(frame.lazy())
}

/// A month's rows, with those of the replaced days taken from `new`, which is a read of `days`.
pub(super) fn merged(
    table: FactTable,
    stored: &DataFrame,
    new: &DataFrame,
    replaced: &Coverage,
    days: Window,
) -> Result<DataFrame> {
    if stored.height() == 0 && replaced.unread_in(days) == 0 {
        return Ok(new.clone());
    }
    let is_replaced = replaced.runs().iter().map(|&run| frames::during(run)).reduce(Expr::or).unwrap_or(lit(false));
    let kept = stored.clone().lazy().filter(is_replaced.clone().not()).collect()?;
    let new = new.clone().lazy().filter(is_replaced).collect()?;
    if kept.height() == 0 {
        return Ok(new);
    }
    Ok(kept.vstack(&new)?.sort(table.key().iter().copied(), SortMultipleOptions::default())?)
}

#[cfg(test)]
mod tests {
    use super::{CREDITS, Coverage, FactTable, ReadComparison, View, frames, merged};
    use crate::facts::test_history::{EAST, TestHistory, day, days};

    const MARCH: &str = "2026-03-01..2026-03-31";

    fn compared(view: View, stored: &TestHistory, read: &TestHistory) -> ReadComparison {
        let stored = stored.facts(view).tables().map(|(table, rows)| (table, rows.clone())).collect();
        let mut comparison = ReadComparison::default();
        comparison.add(&stored, &read.facts(view), days(MARCH)).unwrap();
        comparison
    }

    fn queries(locator: &str, listings: &[&str], when: &str) -> TestHistory {
        TestHistory::default().queried(EAST, locator, listings, when)
    }

    fn credits(when: &str, credits: f64) -> TestHistory {
        TestHistory::default().refreshed("G", &["L1"], when, credits)
    }

    #[test]
    fn a_day_shrinks_if_one_account_falls_even_though_the_total_rises() {
        let stored = queries("AA1", &["L1"], MARCH).queried(EAST, "AA1", &["L1"], "2026-03-02..2026-03-03");
        let read =
            queries("AA1", &["L1"], MARCH).queried(EAST, "BB2", &["L1"], MARCH).queried(EAST, "CC3", &["L1"], MARCH);
        let comparison = compared(View::Access, &stored, &read);
        assert!(comparison.removal().unwrap().ends_with("which had 4 queries and now have 6"));
        assert_eq!(Vec::from_iter(comparison.shrinking), [day("2026-03-02"), day("2026-03-03")]);
    }

    #[test]
    fn a_late_row_that_adds_a_listing_to_a_query_shrinks_nothing() {
        let (one, both) = (queries("AA1", &["L1"], "2026-03-02"), queries("AA1", &["L1", "L2"], "2026-03-02"));
        assert_eq!(compared(View::Access, &one, &both).removal(), None);
        assert_eq!(compared(View::Access, &both, &one).shrinking.len(), 1);
    }

    #[test]
    fn a_cost_may_fall_but_not_to_nothing() {
        let shrinking = |read| compared(View::Refresh, &credits("2026-03-02", 5.0), &read).shrinking.len();
        assert_eq!(
            [credits("2026-03-02", 0.1), credits("2026-03-02", 0.0), credits("2026-03-03", 5.0)].map(shrinking),
            [0, 1, 1]
        );
    }

    #[test]
    fn a_read_with_none_of_the_stored_accounts_is_of_another_provider() {
        let is_foreign = |read| compared(View::Access, &queries("AA1", &["L1"], MARCH), &read).is_of_another_provider();
        let reads = [queries("BB2", &["L1"], MARCH), queries("AA1", &["L2"], "2026-03-09"), TestHistory::default()];
        assert_eq!(reads.map(is_foreign), [true, false, false]);
    }

    #[test]
    fn a_merge_takes_only_the_replaced_days_and_keeps_the_stored_order() {
        let stored = credits("2026-03-01..2026-03-04", 1.0).facts(View::Refresh);
        let read = credits("2026-03-02..2026-03-05", 2.0).facts(View::Refresh);
        let replaced: Coverage = [days("2026-03-02"), days("2026-03-04..2026-03-05")].into_iter().collect();
        let rows =
            merged(FactTable::Refresh, stored.leading(), read.leading(), &replaced, days("2026-03-02..2026-03-05"));
        assert_eq!(frames::amounts(&rows.unwrap(), CREDITS).unwrap(), [1.0, 2.0, 1.0, 2.0, 2.0]);
    }
}
