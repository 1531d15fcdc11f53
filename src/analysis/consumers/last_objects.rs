//! What consumers read last, which a digest tells before someone calls them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::consumer::Consumer;
use crate::analysis::usage::daily::Daily;
use crate::domain::Month;
use crate::support::error::Result;

/// For each consumer, the objects that it read in the month of its last query, the most read first.
pub fn last_objects<'a>(
    consumers: impl Iterator<Item = &'a Consumer>,
    daily: Daily<'_>,
) -> Result<BTreeMap<String, Vec<String>>> {
    let mut months: BTreeMap<Month, BTreeSet<&str>> = BTreeMap::new();
    for (last_seen, consumer) in consumers.filter_map(|consumer| Some((consumer.overall.last_seen?, &consumer.id))) {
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
