//! The days on which each account queried each set of listings. All histories are sums of these.

use std::ops::Range;
use std::sync::Arc;

use chrono::NaiveDate;
use itertools::Itertools;
use polars::frame::DataFrame;

use crate::analysis::context::data_window::DataWindow;
use crate::analysis::context::entities::EntityIndex;
use crate::analysis::context::keys::{AccountKey, ConsumerKey, SetKey};
use crate::facts::column::{ACCOUNT, ACCOUNT_NAME, DATE, LISTINGS, NAME, QUERIES};
use crate::facts::frames::{dates, each_run};
use crate::facts::{FactTable, History};
use crate::support::error::Result;

/// Most consumers have only one of these, and their account and their histories then share its days.
pub(crate) struct Reads {
    pub consumer: ConsumerKey,
    pub account: AccountKey,
    pub set: SetKey,
    /// Ascending, and not empty.
    pub days: Arc<[NaiveDate]>,
    /// The queries on each of `days`.
    pub queries: Arc<[u32]>,
}

/// Ascending days, and the queries on each.
pub(super) type DailyQueries = (Arc<[NaiveDate]>, Arc<[u32]>);

/// Takes days with their queries in any order, and sums those of one day.
pub(super) fn summed_by_day(mut pairs: Vec<(NaiveDate, u32)>) -> DailyQueries {
    pairs.sort_by_key(|(day, _)| *day);
    pairs.dedup_by(|next, kept| {
        let is_same_day = next.0 == kept.0;
        if is_same_day {
            kept.1 = kept.1.saturating_add(next.1);
        }
        is_same_day
    });
    (pairs.iter().map(|(day, _)| *day).collect(), pairs.iter().map(|(_, queries)| *queries).collect())
}

/// The usage rows of all months, before they are sorted by account.
#[derive(Default)]
struct UsageRows {
    /// Each month's days and queries.
    months: Vec<(Vec<NaiveDate>, Vec<u32>)>,
    runs: Vec<Run>,
}

/// Rows of one month that have the same account and the same listings.
struct Run {
    account: AccountKey,
    set: SetKey,
    month: u32,
    rows: Range<u32>,
}

impl UsageRows {
    /// It also learns the accounts and the listings, and what each account is called.
    fn add(&mut self, usage: &DataFrame, entities: &mut EntityIndex<'_>) -> Result<()> {
        let days = dates(usage, DATE)?;
        let month = self.months.len() as u32;
        each_run(usage, [ACCOUNT, LISTINGS, NAME, ACCOUNT_NAME], |[account, set, company, account_name], rows| {
            let account = entities.account(account.unwrap_or_default());
            let set = entities.set(set.unwrap_or_default());
            entities.accounts[account].note_names(days[rows.end - 1], company, account_name);
            self.runs.push(Run { account, set, month, rows: rows.start as u32..rows.end as u32 });
        })?;
        let queries = usage.column(QUERIES)?.i64()?.rechunk();
        let queries =
            queries.downcast_as_array().values().iter().map(|&queries| u32::try_from(queries).unwrap_or(u32::MAX));
        self.months.push((days, queries.collect()));
        Ok(())
    }

    /// `runs` are in the order of their months.
    fn joined(&self, runs: &[Run]) -> DailyQueries {
        let rows = runs.iter().map(|run| run.rows.len()).sum();
        let (mut days, mut queries) = (Vec::with_capacity(rows), Vec::with_capacity(rows));
        for Run { month, rows, .. } in runs {
            let (month, rows) = (&self.months[*month as usize], rows.start as usize..rows.end as usize);
            days.extend_from_slice(&month.0[rows.clone()]);
            queries.extend_from_slice(&month.1[rows]);
        }
        // A day repeats if several providers have it.
        match days.is_sorted_by(|day, next| day < next) {
            true => (days.into(), queries.into()),
            false => summed_by_day(days.into_iter().zip(queries).collect()),
        }
    }
}

/// By consumer and then by account, without the rows that are no consumer's. It gives each account its days.
pub(crate) fn load(
    history: &dyn History,
    entities: &mut EntityIndex<'_>,
    data_window: &DataWindow,
) -> Result<Vec<Reads>> {
    let mut rows = UsageRows::default();
    let months = history.months(FactTable::Usage, data_window.span);
    let read = |index: usize| {
        months.get(index).map(|month| history.rows(FactTable::Usage, month.window().clip(data_window.span))).transpose()
    };
    let mut next = read(0)?;
    for index in 0..months.len() {
        let Some(usage) = next else { break };
        let (added, ahead) = rayon::join(|| rows.add(&usage, entities), || read(index + 1));
        next = added.and(ahead)?;
    }

    rows.runs.sort_by_key(|run| (run.account, run.set));
    let mut all = Vec::new();
    for of_account in rows.runs.chunk_by(|run, next| run.account == next.account) {
        let account = of_account[0].account;
        let sets = of_account
            .chunk_by(|run, next| run.set == next.set)
            .map(|runs| (runs[0].set, rows.joined(runs)))
            .collect_vec();
        entities.set_days(account, sets.iter().map(|(set, (days, _))| (*set, days)));
        if let Some(consumer) = entities.accounts[account].consumer {
            all.extend(sets.into_iter().map(|(set, (days, queries))| Reads { consumer, account, set, days, queries }));
        }
    }
    all.sort_by_key(|reads| reads.consumer);
    Ok(all)
}
