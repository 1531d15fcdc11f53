//! Monthly retention: of those first seen in one month, how many queried in each later one.

use std::collections::{BTreeMap, HashMap};

use chrono::Datelike;
use polars::prelude::*;

use super::history::{UsageHistory, by_period};
use crate::analysis::context::data_window::DataWindow;
use crate::analysis::context::entities::CONSUMER;
use crate::analysis::record::record;
use crate::domain::{Month, Window, day_number};
use crate::facts::column::DATE;
use crate::facts::frames::{self, counts};
use crate::support::error::Result;

const COHORT: &str = "cohort";
const MONTH: &str = "month";
/// The cohort number of those who were there when history starts.
const OPENING: u64 = 0;

record! {
    pub struct CohortRow {
        /// The month of the first query, as `YYYY-MM`. Null for those seen in the first 31 days of history.
        pub cohort: Option<String>,
        /// The cohort's size.
        pub consumers: u64,
        /// The month that is measured.
        pub month: String,
        /// Months from the cohort's first to this one.
        pub months_since: u64,
        /// The cohort's consumers with a query in the month. Null if no day of it was read.
        pub active_consumers: u64 where is_known,
        /// Their share of the cohort, from 0 to 1. Null if no day of the month was read.
        pub retention: f64 where is_known,
        /// Whether every day of the month was read and has settled.
        pub complete: bool,
        /// The days of the month that were read and have settled.
        pub read_days: u64,
    }
}

impl CohortRow {
    pub(crate) fn is_known(&self) -> bool {
        self.read_days > 0
    }
}

/// The oldest cohort first, each month by month.
pub(crate) fn cohorts(consumers: &[UsageHistory], data_window: &DataWindow) -> Result<Vec<CohortRow>> {
    let active = by_period(consumers, data_window, MONTH, |day| day.year() * 12 + day.month0() as i32)?;
    let is_opening = frames::day().lt_eq(lit(day_number(data_window.opening().last)));
    let members = active
        .clone()
        .group_by([col(CONSUMER)])
        .agg([col(DATE).min(), col(MONTH).min()])
        .select([col(CONSUMER), when(is_opening).then(lit(OPENING as i32)).otherwise(col(MONTH)).alias(COHORT)]);
    let sizes = members.clone().group_by([col(COHORT)]).agg([len()]).collect()?;
    let cells = active
        .inner_join(members, col(CONSUMER), col(CONSUMER))
        .group_by([col(COHORT), col(MONTH)])
        .agg([len()])
        .collect()?;

    let sizes: BTreeMap<u64, u64> = counts(&sizes, COHORT)?.into_iter().zip(counts(&sizes, "len")?).collect();
    let keys = counts(&cells, COHORT)?.into_iter().zip(counts(&cells, MONTH)?);
    let cells: HashMap<(u64, u64), u64> = keys.zip(counts(&cells, "len")?).collect();
    let months: Vec<Month> = Window::new(data_window.span.first, data_window.settled).months().collect();

    let mut rows = Vec::new();
    for (cohort, consumers) in sizes {
        let months = &months[months.partition_point(|month| (month.number() as u64) < cohort)..];
        rows.extend(months.iter().zip(0..).map(|(month, months_since)| {
            let active_consumers = cells.get(&(cohort, month.number() as u64)).copied().unwrap_or(0);
            CohortRow {
                cohort: (cohort != OPENING).then(|| months[0].to_string()),
                consumers,
                month: month.to_string(),
                months_since,
                active_consumers,
                retention: active_consumers as f64 / consumers as f64,
                read_days: data_window.coverage.read_in(month.window().clip(Window::through(data_window.settled))),
                complete: month.window().last <= data_window.settled && data_window.unread(month.window()) == 0,
            }
        }));
    }
    Ok(rows)
}
