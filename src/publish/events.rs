//! The rows that the insert-only tables still lack.

use chrono::{DateTime, SecondsFormat, TimeDelta, Utc};

use super::content::RowTexts;
use super::remote::Remote;
use super::tables::DAILY_USAGE;
use crate::analysis::Consumers;
use crate::domain::Status;
use crate::present::reasons;
use crate::store::CollectionRecord;
use crate::support::format;

pub(super) fn timestamp(at: DateTime<Utc>) -> String {
    at.format("%F %T%.3f").to_string()
}

/// An event's time: `at`, unless a clock has gone back and the rows would fall out of order.
fn in_order(at: DateTime<Utc>, previous: Option<DateTime<Utc>>) -> DateTime<Utc> {
    previous.map_or(at, |previous| at.max(previous + TimeDelta::milliseconds(1)))
}

pub(super) fn status_changes(consumers: &Consumers, remote: &Remote, now: DateTime<Utc>) -> Vec<RowTexts> {
    let Some(usage) = &consumers.data_window else { return Vec::new() };
    let at = timestamp(in_order(now, remote.last_change));
    let change = |consumer: &str, name: &str, status: Option<&str>, reason: &str| {
        let previous = remote.statuses.get(consumer).and_then(|(_, status)| status.as_deref());
        let settled = usage.settled.to_string();
        let cells = [Some(at.as_str()), Some(&settled), Some(consumer), Some(name), previous, status, Some(reason)];
        (previous != status).then(|| cells.map(|cell| cell.map(str::to_owned)).into())
    };
    // A store that begins later than the published usage has not seen those who stopped before it.
    let is_younger = remote.counts[DAILY_USAGE.name].keys().next().is_some_and(|first| *first < usage.span.first);
    let current = consumers
        .iter()
        .filter(|row| !is_younger || row.status() != Status::NeverActivated || !remote.statuses.contains_key(&row.id))
        .filter_map(|row| change(&row.id, &row.name, Some(row.status().name()), &reasons::of_use(row, &row.overall)));
    let gone = remote.statuses.iter().filter(|(consumer, _)| !is_younger && consumers.by_id(consumer).is_none());
    current
        .chain(
            gone.filter_map(|(consumer, (name, _))| {
                change(consumer, name, None, "No longer a consumer under this id.")
            }),
        )
        .collect()
}

pub(super) fn run_id(run: &CollectionRecord) -> String {
    run.started_at.to_rfc3339_opts(SecondsFormat::Micros, true)
}

pub(super) fn runs(runs: &[CollectionRecord], remote: &Remote, now: DateTime<Utc>) -> Vec<RowTexts> {
    let mut previous = remote.last_run;
    let row = |run: &CollectionRecord| {
        let at = *previous.insert(in_order(run.finished_at.min(now), previous));
        let outcome = if run.error.is_some() { "failure" } else { "success" };
        let cells = [
            timestamp(at),
            run_id(run),
            timestamp(run.started_at),
            timestamp(run.finished_at),
            run.as_of.to_string(),
            outcome.to_owned(),
            run.statements.to_string(),
            run.rows.to_string(),
        ];
        cells.map(Some).into_iter().chain([run.error.as_ref().map(|error| format::one_line(error, 500))]).collect()
    };
    runs.iter().filter(|run| !remote.runs.contains(&run_id(run))).map(row).collect()
}
