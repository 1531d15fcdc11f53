//! Usage summed over consumers.

use super::history::UsageHistory;
use crate::domain::Period;

/// Usage within one window.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    /// Those with a query.
    pub consumers: u64,
    /// The sum of their active days.
    pub days: u64,
    pub queries: u64,
}

impl Totals {
    pub(in crate::analysis) fn add(totals: &mut [Self; 4], usage_history: &UsageHistory) {
        for (total, tally) in totals.iter_mut().zip(Period::ALL.map(|period| usage_history.during(period))) {
            total.consumers += u64::from(tally.days > 0);
            total.days += tally.days;
            total.queries += tally.queries;
        }
    }
}
