//! Retention: of those first seen in one month or quarter, how many queried in a later one. Free users are left out.

use super::comparison::{Comparison, Totals};
use super::history::UsageHistory;
use crate::analysis::context::data_window::DataWindow;
use crate::analysis::context::entities::EntityIndex;
use crate::domain::{CalendarPeriod, Window};

/// One cohort in one period.
#[derive(Clone, Debug)]
pub struct Retention {
    /// `None` for a cohort by the first query of any product.
    pub product: Option<String>,
    /// `None` for those who were seen at the start of history.
    pub cohort: Option<CalendarPeriod>,
    /// The cohort's size.
    pub consumers: u64,
    pub period: CalendarPeriod,
    /// How many of the measured periods the cohort has had before this one.
    pub age: u64,
    pub totals: Totals,
    /// Whether every day of the period was read and has settled.
    pub is_complete: bool,
}

impl Retention {
    /// `None` if no day of the period was read.
    pub fn active(&self) -> Option<u64> {
        (self.totals.now.read_days > 0).then_some(self.totals.now.consumers)
    }

    pub fn share(&self) -> Option<f64> {
        self.active().map(|active| active as f64 / self.consumers as f64)
    }
}

/// Compares each of some consecutive periods with the one before it, up to the settled day.
fn compare_periods<'a>(
    histories: &'a [UsageHistory],
    periods: &[CalendarPeriod],
    data_window: &'a DataWindow,
) -> Comparison<'a> {
    let all = periods.first().map(|first| first.previous()).into_iter().chain(periods.iter().copied());
    Comparison::of(
        histories,
        all.map(|period| period.window().clip(Window::through(data_window.settled))).collect(),
        data_window,
    )
}

/// By product, then the oldest cohort first, each in the periods since it began. `comparison` is of those periods.
pub(crate) fn cohorts(
    comparison: &Comparison<'_>,
    periods: &[CalendarPeriod],
    entities: &EntityIndex<'_>,
    data_window: &DataWindow,
) -> Vec<Retention> {
    let Some(last) = periods.last() else { return Vec::new() };
    let groups = comparison.groups(|history| {
        let first_seen = *history
            .days
            .first()
            .filter(|day| !history.is_free_user && **day <= last.window().last.min(data_window.settled))?;
        let cohort = (!data_window.opening().contains(first_seen)).then(|| last.of(first_seen));
        Some((history.product.map(|product| &entities.products[product]), cohort))
    });
    let mut rows = Vec::new();
    for ((product, cohort), group) in groups {
        let since = periods.iter().zip(group.windows).filter(|(period, _)| Some(**period) >= cohort);
        rows.extend(since.zip(0..).map(|((&period, totals), age)| Retention {
            product: product.cloned(),
            cohort,
            consumers: group.members,
            period,
            age,
            totals,
            is_complete: period.window().last <= data_window.settled && totals.now.unread_days == 0,
        }));
    }
    rows
}

/// Of all consumers, in every month of history.
pub(crate) fn monthly(
    consumers: &[UsageHistory],
    entities: &EntityIndex<'_>,
    data_window: &DataWindow,
) -> Vec<Retention> {
    let months = Window::new(data_window.span.first, data_window.settled).months();
    let months: Vec<CalendarPeriod> = months.map(|month| CalendarPeriod::month_of(month.first_day())).collect();
    cohorts(&compare_periods(consumers, &months, data_window), &months, entities, data_window)
}
