//! The detail on single consumers that is too large to keep for all of them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::adoption::ConsumerRow;
use super::daily::{Daily, ObjectUsageRow};
use super::use_detail::{UseDetail, YEAR_WEEKS};
use crate::analysis::context::data_window::DataWindow;
use crate::domain::{Month, Window};
use crate::support::error::Result;

const WEEKS: u64 = YEAR_WEEKS as u64;

/// One consumer's last year.
pub struct ConsumerDetail {
    /// Oldest first.
    pub weeks: Vec<WeekOfUse>,
    /// The most read first. Each has its queries summed over the year, under the last month in which it was read.
    pub objects: Vec<ObjectUsageRow>,
}

pub struct WeekOfUse {
    pub days: Window,
    pub is_read: bool,
    pub active_days: u64,
    pub queries: u64,
}

impl ConsumerDetail {
    /// From a snapshot of [`Depth::Detail`](crate::analysis::Depth), without reading the store. `place` is the consumer's among the snapshot's.
    pub(crate) fn from_detail(
        consumer: &str,
        place: usize,
        detail: &UseDetail,
        data_window: &DataWindow,
    ) -> Option<Self> {
        let [queries, active_days] = detail.consumer_weeks.get(place)?;
        let week = |ago: u64| WeekOfUse {
            days: data_window.week(ago),
            is_read: data_window.unread(data_window.week(ago)) == 0,
            active_days: active_days[YEAR_WEEKS - 1 - ago as usize].into(),
            queries: queries[YEAR_WEEKS - 1 - ago as usize].into(),
        };
        let objects = detail.objects.iter().filter_map(|((product, object), year)| {
            let reads = year.readers.get(&place)?;
            let month = Month::of(reads.last).to_string();
            Some(ObjectUsageRow {
                month,
                consumer: consumer.to_owned(),
                product: product.clone(),
                object: object.clone(),
                queries: reads.queries,
            })
        });
        Some(Self {
            weeks: (0..data_window.week_count().min(WEEKS)).rev().map(week).collect(),
            objects: objects.sorted_by_key(|row| Reverse(row.queries)).collect(),
        })
    }

    pub fn of(consumer: &str, daily: Daily<'_>, data_window: &DataWindow) -> Result<Self> {
        let week = |ago| WeekOfUse {
            days: data_window.week(ago),
            is_read: data_window.unread(data_window.week(ago)) == 0,
            active_days: 0,
            queries: 0,
        };
        let mut weeks = (0..data_window.week_count().min(WEEKS)).rev().map(week).collect_vec();
        let year = Daily { within: Window::new(data_window.week(WEEKS - 1).first, data_window.settled), ..daily };
        year.usage(&mut |rows| {
            for row in rows.iter().filter(|row| row.consumer == consumer) {
                if let Some(week) = weeks.iter_mut().find(|week| week.days.contains(row.date)) {
                    (week.active_days, week.queries) = (week.active_days + 1, week.queries + row.queries);
                }
            }
            Ok(())
        })?;

        let mut objects = BTreeMap::<_, ObjectUsageRow>::new();
        year.object_usage(&mut |rows| {
            for row in rows.iter().filter(|row| row.consumer == consumer) {
                let key = (row.product.clone(), row.object.clone());
                let queries = row.queries + objects.get(&key).map_or(0, |earlier| earlier.queries);
                objects.insert(key, ObjectUsageRow { queries, ..row.clone() });
            }
            Ok(())
        })?;
        Ok(Self { weeks, objects: objects.into_values().sorted_by_key(|row| Reverse(row.queries)).collect() })
    }
}

/// For each consumer, the objects that it read in the month of its last query, the most read first.
pub fn last_objects<'a>(
    consumers: impl Iterator<Item = &'a ConsumerRow>,
    daily: Daily<'_>,
) -> Result<BTreeMap<String, Vec<String>>> {
    let mut months: BTreeMap<Month, BTreeSet<&str>> = BTreeMap::new();
    for (last_seen, consumer) in consumers.filter_map(|row| Some((row.last_seen?, &row.consumer))) {
        months.entry(Month::of(last_seen)).or_default().insert(consumer);
    }
    let mut objects = BTreeMap::new();
    for (month, consumers) in months {
        Daily { within: month.window(), ..daily }.object_usage(&mut |rows| {
            for rows in rows
                .chunk_by(|a, b| a.consumer == b.consumer)
                .filter(|rows| consumers.contains(rows[0].consumer.as_str()))
            {
                let ranked = rows.iter().sorted_by_key(|row| Reverse(row.queries)).map(|row| row.object.clone());
                objects.insert(rows[0].consumer.clone(), ranked.unique().collect());
            }
            Ok(())
        })?;
    }
    Ok(objects)
}
