//! Open signals, and the value that they put at risk.

use chrono::NaiveTime;
use itertools::Itertools;

use super::names::*;
use super::recorder::MetricSet;
use crate::analysis::{Signals, Snapshot, ValueAtRisk};
use crate::config::MetricsSettings;
use crate::domain::SignalKind;
use crate::support::format;

pub(super) fn write(metrics: &MetricSet, snapshot: &Snapshot, settings: &MetricsSettings) {
    let Signals { rows, at_risk, renewing, total_value, currency } = &snapshot.signals;
    let kinds = rows.iter().counts_by(|signal| signal.kind);
    for kind in SignalKind::ALL {
        metrics.set(&SIGNALS, &[kind.name()], kinds.get(kind).copied().unwrap_or(0) as f64);
    }
    let others = ValueAtRisk::of(rows.iter().filter(|signal| signal.near_renewal(snapshot.today).is_none()));
    for (renewal, part) in [("90d", renewing), ("other", &others)] {
        metrics.set(&AT_RISK, &[renewal], part.consumers as f64);
        metrics.set(&VALUE_AT_RISK, &[renewal, currency], total_value.map(|_| part.value));
    }
    metrics.set(&AT_RISK_WITHOUT_VALUE, &[], at_risk.without_value as f64);
    metrics.set(&ANNUAL_VALUE, &[currency], *total_value);

    for signal in rows.iter().take(if settings.per_consumer { settings.max_consumers } else { 0 }) {
        let name = format::clipped(&signal.name, 120);
        let labels = [&signal.consumer, &name, signal.kind.name(), signal.product.as_deref().unwrap_or_default()];
        let renewal = signal.near_renewal(snapshot.today).map(|renewal| renewal.date);
        metrics.set(&SIGNAL_PRIORITY, &labels, signal.priority as f64);
        metrics.set(&SIGNAL_VALUE, &labels, signal.annual_value);
        metrics.set(
            &SIGNAL_RENEWAL,
            &labels,
            renewal.map(|day| day.and_time(NaiveTime::MIN).and_utc().timestamp() as f64),
        );
    }
}
