//! The delivery checks as gauges.

use itertools::Itertools;

use super::names::*;
use super::recorder::MetricSet;
use crate::analysis::{CheckOutcome, DeliveryChecks};
use crate::domain::Check;

pub(super) fn write(sheet: &MetricSet, delivery: &DeliveryChecks) {
    if delivery.findings.is_empty() && delivery.checked_at.is_none() {
        return;
    }
    let results = delivery.findings.iter().counts_by(|finding| (finding.check, finding.outcome));
    for (check, outcome) in Check::ALL.into_iter().cartesian_product(CheckOutcome::ALL) {
        sheet.set(
            &CHECKS,
            &[check.name(), outcome.name()],
            results.get(&(check, outcome)).copied().unwrap_or(0) as f64,
        );
    }
    sheet.set(&AFFECTED, &[], delivery.affected() as f64);
    sheet.set(&CHECKED, &[], delivery.checked_at.map(|at| at.timestamp() as f64));
    for row in &delivery.freshness {
        for (metric, minutes) in [(&DATA_AGE, row.age_minutes()), (&EXPECTED_AGE, row.expected_minutes())] {
            sheet.set(metric, &[&row.product, &row.listing, &row.region], minutes.map(|minutes| minutes as f64 * 60.0));
        }
    }
}
