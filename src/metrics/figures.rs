//! The snapshot's figures as gauges.

use std::cmp::Reverse;

use chrono::{NaiveDate, NaiveTime};
use itertools::Itertools;

use super::names::*;
use super::recorder::MetricSet;
use super::{cost, delivery, signals};
use crate::analysis::{Consumer, Linking, Movement, Progress, Snapshot};
use crate::config::MetricsSettings;
use crate::domain::{Period, Segment, Status};
use crate::support::format;

/// The text of the series that come from a snapshot, other than its [`pauses`].
pub fn figures(snapshot: &Snapshot, settings: &MetricsSettings) -> String {
    let metrics = MetricSet::new();
    let midnight = |day: NaiveDate| day.and_time(NaiveTime::MIN).and_utc().timestamp() as f64;
    for data_window in snapshot.data_windows() {
        let view = data_window.view.name().to_lowercase();
        metrics.set(&SETTLED, &[&view], midnight(data_window.settled));
        metrics.set(&NEWEST_ROW, &[&view], data_window.newest_row.map(midnight));
        for provider in data_window.providers.iter().filter(|provider| !provider.is_retired) {
            metrics.set(&PROVIDER_READ, &[&provider.name, &view], provider.coverage.last().map_or(0.0, midnight));
        }
        for period in Period::ALL {
            metrics.set(&UNREAD, &[&view, period.name()], data_window.unread(data_window.window(period)) as f64);
        }
    }
    // Usage that was never read is unknown, not zero.
    if snapshot.usage.is_some() {
        usage(&metrics, snapshot);
        segments(&metrics, snapshot);
        signals::write(&metrics, snapshot, settings);
        super::contracts::write(&metrics, &snapshot.book);
    }
    cost::write(&metrics, snapshot);
    delivery::write(&metrics, &snapshot.delivery);
    per_consumer(&metrics, snapshot, settings);
    metrics.render()
}

/// The text of the series that change with a snooze or a hold.
pub fn pauses(snapshot: &Snapshot) -> String {
    let metrics = MetricSet::new();
    if snapshot.usage.is_some() {
        let Progress { snoozes, held, .. } = &*snapshot.progress;
        let is_known = |id: &&String| snapshot.consumers.by_id(id).is_some();
        metrics.set(&PAUSED, &["snoozed"], snoozes.keys().filter(is_known).count() as f64);
        metrics.set(&PAUSED, &["held"], held.keys().filter(is_known).count() as f64);
    }
    metrics.render()
}

fn usage(metrics: &MetricSet, snapshot: &Snapshot) {
    for status in Status::ALL {
        metrics.set(&CONSUMERS, &[status.name()], snapshot.consumers.with_status(status).count() as f64);
    }
    for (period, totals) in Period::ALL.into_iter().zip(*snapshot.periods) {
        metrics.set(&ACTIVE_OVERALL, &[period.name()], totals.consumers as f64);
        metrics.set(&ACTIVE_DATES_OVERALL, &[period.name()], totals.days as f64);
        metrics.set(&QUERIES_OVERALL, &[period.name()], totals.queries as f64);
    }
    for (name, movement) in
        [("first_seen", Movement::FirstSeen), ("returned", Movement::Returned), ("lapsed", Movement::Lapsed)]
    {
        metrics.set(&MOVEMENT, &[name], snapshot.consumers.with_movement(movement).count() as f64);
    }
    metrics.set(&MOVEMENT, &["went_quiet"], snapshot.consumers.went_quiet().count() as f64);
    metrics.set(&MOVEMENT, &["uninstalled"], snapshot.consumers.uninstalled().count() as f64);

    metrics.set(&OUTAGES, &[], snapshot.alert_input.outages.len() as f64);

    for product in snapshot.products.iter() {
        for status in Status::ALL {
            metrics.set(&PRODUCT_CONSUMERS, &[&product.name, status.name()], product.with_status(status) as f64);
        }
        for period in Period::ALL {
            let labels = [product.name.as_str(), period.name()];
            let activity = product.during(period).now;
            metrics.set(&ACTIVE, &labels, activity.consumers as f64);
            metrics.set(&ACTIVE_DATES, &labels, activity.days as f64);
            metrics.set(&QUERIES, &labels, activity.queries as f64);
        }
    }
}

fn segments(metrics: &MetricSet, snapshot: &Snapshot) {
    for &segment in Segment::ALL {
        metrics.set(&SEGMENT_CONSUMERS, &[segment.name()], snapshot.consumers.in_segment(segment).count() as f64);
        for (period, totals) in
            Period::ALL.into_iter().zip(snapshot.segments.get(&segment).copied().unwrap_or_default())
        {
            metrics.set(&SEGMENT_ACTIVE, &[segment.name(), period.name()], totals.now.consumers as f64);
            metrics.set(&SEGMENT_QUERIES, &[segment.name(), period.name()], totals.now.queries as f64);
        }
    }
    for product in snapshot.products.iter() {
        metrics.set(&PRODUCT_ACCESS, &[&product.name, product.access.access.name()], 1.0);
    }
    for region in &snapshot.costs.regions {
        metrics.set(&ONLY_PROSPECTS, &[&region.name], f64::from(region.only_prospects));
    }
    if let Some(linking) = Linking::of(&snapshot.consumers) {
        metrics.set(&UNLINKED, &[], linking.unlinked_customers as f64);
        metrics.set(&LINKED_SHARE, &["use"], linking.share_of_use());
        metrics.set(&LINKED_SHARE, &["value"], linking.share_of_value());
    }
}

/// The cap keeps those who were most active over eight weeks, so a big customer who just left stays in.
fn per_consumer(metrics: &MetricSet, snapshot: &Snapshot, settings: &MetricsSettings) {
    let wanted = snapshot.consumers.counted().filter(|_| settings.per_consumer).collect_vec();
    metrics.set(&CONSUMERS_DROPPED, &[], wanted.len().saturating_sub(settings.max_consumers) as f64);
    let ranked = wanted.into_iter().sorted_by_key(|Consumer { overall, .. }| {
        Reverse((overall.four_weeks.now.days + overall.four_weeks.before.days, overall.last_seen))
    });
    for consumer in ranked.take(settings.max_consumers) {
        let id = consumer.id.as_str();
        let usage = &consumer.overall;
        metrics.set(&CONSUMER_INFO, &[id, &format::clipped(&consumer.name, 120), usage.status().name()], 1.0);
        metrics.set(&CONSUMER_RISK, &[id, consumer.risk(usage).map_or("none", |risk| risk.kind.name())], 1.0);
        metrics.set(&CONSUMER_SILENCE, &[id], usage.silent_days().map(|days| days as f64 * 86_400.0));
        for (period, tally) in [(Period::Week, usage.week.now), (Period::FourWeeks, usage.four_weeks.now)] {
            metrics.set(&CONSUMER_ACTIVE_DATES, &[id, period.name()], tally.days as f64);
            metrics.set(&CONSUMER_QUERIES, &[id, period.name()], tally.queries as f64);
        }
    }
}
