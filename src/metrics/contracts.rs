//! The revenue bridge and the renewals.

use itertools::Itertools;

use super::names::{CUSTOMERS_LOST, RENEWAL_VALUE, RENEWALS, RETENTION, VALUE_CHANGE};
use super::recorder::MetricSet;
use crate::analysis::{ContractBook, RENEWAL_DAYS, RenewalResult, Step};
use crate::domain::shifted;

pub(super) fn write(metrics: &MetricSet, book: &ContractBook) {
    if book.has_values() {
        let year = book.bridge(book.last_twelve_months(), None);
        for step in Step::ALL {
            metrics.set(&VALUE_CHANGE, &[step.name(), &book.currency], year.step(step) as f64 / 100.0);
        }
        metrics.set(&RETENTION, &["net"], year.net_retention());
        metrics.set(&RETENTION, &["gross"], year.gross_retention());
        metrics.set(&CUSTOMERS_LOST, &[], year.customers_lost as f64);
    }
    let renewals = book.renewals();
    for result in RenewalResult::ALL.into_iter().filter(|_| !renewals.is_empty()) {
        let own = renewals.iter().filter(|renewal| renewal.result == result).filter(|renewal| match result {
            RenewalResult::Open => renewal.date <= shifted(book.today, RENEWAL_DAYS),
            _ => renewal.date > shifted(book.today, -365),
        });
        metrics.set(&RENEWALS, &[result.name()], own.clone().count() as f64);
        let cents: u64 = own.unique_by(|renewal| &renewal.consumer).filter_map(|renewal| renewal.before).sum();
        metrics.set(
            &RENEWAL_VALUE,
            &[result.name(), &book.currency],
            book.has_values().then_some(cents as f64 / 100.0),
        );
    }
}
