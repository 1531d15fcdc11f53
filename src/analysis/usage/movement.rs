//! Active consumers week by week, and where the change came from.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use itertools::izip;
use polars::prelude::*;
use rayon::prelude::*;

use super::history::{UsageHistory, by_period};
use crate::analysis::context::data_window::DataWindow;
use crate::analysis::context::entities::CONSUMER;
use crate::analysis::record::record;
use crate::domain::{AccountId, Month, day_number};
use crate::facts::column::{ACCOUNT, DATE, QUERIES};
use crate::facts::frames::{counts, dates, mapped};
use crate::facts::{FactTable, History};
use crate::support::error::Result;

const WEEK: &str = "week";

record! {
    #[derive(Default)]
    pub struct WeekRow {
        /// The week's last day. The newest week ends on the settled day.
        pub week_ending: NaiveDate,
        /// Consumers active in the week before. Null if no day of that was read.
        pub previous: u64 where was_previous_read,
        /// Active for the first time in stored history. Like all the counts, null if no day of the week was read.
        pub first_seen: u64 where was_read,
        /// Active again, after a week or more without a query. Null unless all of the week before was read.
        pub returned: u64 where knows_returned,
        /// Active in the week before, and not in this one. Null unless all of this week was read.
        pub lapsed: u64 where knows_lapsed,
        /// `previous + first_seen + returned - lapsed`, where all four are known.
        pub active_consumers: u64 where was_read,
        /// The sum of the consumers' active days.
        pub active_days: u64 where was_read,
        /// Distinct queries.
        pub queries: u64 where was_read,
        /// Days of the week that were never read.
        pub unread_days: u64,
        /// Whether the week starts in the first 31 days of history, when first seen need not mean new.
        pub start_of_history: bool,
        /// Days of the week before that were never read, not counting those before history starts.
        pub previous_unread_days: u64,
        /// Consumers who uninstalled in the week, and have not come back. One may also be among the active or the lapsed.
        pub uninstalled: u64,
    }
}

/// Whoever was not seen in a week with unread days may have queried on those.
impl WeekRow {
    fn was_read(&self) -> bool {
        self.unread_days < 7
    }

    fn was_previous_read(&self) -> bool {
        self.previous_unread_days < 7
    }

    fn knows_returned(&self) -> bool {
        self.was_read() && self.previous_unread_days == 0
    }

    fn knows_lapsed(&self) -> bool {
        self.was_previous_read() && (self.unread_days == 0 || (self.previous == 0 && self.was_read()))
    }
}

/// Every week of history, oldest first.
pub(crate) fn weeks(
    consumers: &[UsageHistory],
    uninstalls: &[NaiveDate],
    history: &dyn History,
    data_window: &DataWindow,
) -> Result<Vec<WeekRow>> {
    let queries = queries_by_day(history, data_window)?;
    let settled = day_number(data_window.settled);
    let active = by_period(consumers, data_window, WEEK, |day| (settled - day_number(day)) / 7)?;
    // In this order, the row before is the same consumer's last active week, if they had one.
    let seen_before = col(CONSUMER).shift(lit(1)).eq(col(CONSUMER)).fill_null(lit(false));
    let stayed = seen_before.clone().and(col(WEEK).shift(lit(1)).eq(col(WEEK) + lit(1)));
    let frame = active
        .with_columns([seen_before.not().alias("first"), stayed.alias("stayed")])
        .group_by([col(WEEK)])
        .agg([len().alias("active"), col("first").sum(), col("stayed").sum(), col("days").sum()])
        .collect()?;

    let [ago, active, first, stayed, days] =
        [WEEK, "active", "first", "stayed", "days"].map(|name| counts(&frame, name));
    let (ago, active, first, stayed, days) = (ago?, active?, first?, stayed?, days?);
    let mut previous = 0;
    let week = |weeks_ago: u64| {
        let row = ago.iter().position(|&ago| ago == weeks_ago);
        let figure = |column: &[u64]| row.map_or(0, |row| column[row]);
        let (window, before) = (data_window.week(weeks_ago), std::mem::replace(&mut previous, figure(&active)));
        WeekRow {
            week_ending: window.last,
            previous: before,
            first_seen: figure(&first),
            returned: figure(&active) - figure(&first) - figure(&stayed),
            lapsed: before - figure(&stayed),
            active_consumers: figure(&active),
            active_days: figure(&days),
            queries: window.days().filter_map(|day| queries.get(&day)).sum(),
            unread_days: data_window.unread(window),
            previous_unread_days: data_window.unread(window.previous().clip(data_window.span)),
            uninstalled: uninstalls.iter().filter(|day| window.contains(**day)).count() as u64,
            start_of_history: window.first <= data_window.opening().last,
        }
    };
    Ok((0..data_window.week_count()).rev().map(week).collect())
}

/// Of all consumers. A query without an account is no consumer's.
fn queries_by_day(history: &dyn History, data_window: &DataWindow) -> Result<BTreeMap<NaiveDate, u64>> {
    let of_month = |month: &Month| -> Result<Vec<(NaiveDate, u64)>> {
        let usage = history.rows(FactTable::Usage, month.window().clip(data_window.span))?;
        let is_known = mapped(&usage, ACCOUNT, |account| !AccountId::stored(account).is_unknown())?;
        let mut totals = BTreeMap::new();
        for (day, queries, _) in izip!(dates(&usage, DATE)?, counts(&usage, QUERIES)?, is_known).filter(|row| row.2) {
            *totals.entry(day).or_default() += queries;
        }
        Ok(totals.into_iter().collect())
    };
    let months: Vec<_> =
        history.months(FactTable::Usage, data_window.span).par_iter().map(of_month).collect::<Result<_>>()?;
    Ok(months.into_iter().flatten().collect())
}
