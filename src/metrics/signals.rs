//! Open signals, and the value that they put at risk.

use chrono::NaiveTime;
use itertools::Itertools;

use super::names::*;
use super::recorder::MetricSet;
use crate::analysis::Snapshot;
use crate::config::MetricsSettings;
use crate::domain::SignalKind;
use crate::support::format;

pub(super) fn write(metrics: &MetricSet, Snapshot { consumers, today, .. }: &Snapshot, settings: &MetricsSettings) {
    let kinds = consumers.signals().counts_by(|signal| signal.kind);
    for kind in SignalKind::ALL {
        metrics.set(&SIGNALS, &[kind.name()], kinds.get(kind).copied().unwrap_or(0) as f64);
    }
    let total_value = consumers.total_value();
    let renewing = consumers.renewing_at_risk(*today);
    let others = consumers.value_at_risk(|consumer| consumer.near_renewal(*today).is_none());
    for (renewal, part) in [("90d", renewing), ("other", others)] {
        metrics.set(&AT_RISK, &[renewal], part.consumers as f64);
        metrics.set(
            &VALUE_AT_RISK,
            &[renewal, &consumers.currency],
            total_value.map(|_| part.value.value().unwrap_or(0.0)),
        );
    }
    metrics.set(&AT_RISK_WITHOUT_VALUE, &[], (renewing.without_value + others.without_value) as f64);
    metrics.set(&ANNUAL_VALUE, &[&consumers.currency], total_value);

    for signal in consumers.signals().take(if settings.per_consumer { settings.max_consumers } else { 0 }) {
        let consumer = signal.consumer;
        let name = format::clipped(&consumer.name, 120);
        let labels = [&consumer.id, &name, signal.kind.name(), signal.product().unwrap_or_default()];
        let renewal = consumer
            .near_renewal(*today)
            .map(|renewal| renewal.date.and_time(NaiveTime::MIN).and_utc().timestamp() as f64);
        metrics.set(&SIGNAL_PRIORITY, &labels, signal.priority as f64);
        metrics.set(&SIGNAL_VALUE, &labels, consumer.annual_value());
        metrics.set(&SIGNAL_RENEWAL, &labels, renewal);
    }
}
