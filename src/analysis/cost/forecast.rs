//! The month's cost by its end, from settled days.

use chrono::NaiveDate;
use itertools::Itertools;

use super::ledger::{Ledger, LedgerEntry, RegionLedger};
use super::run_rate::RunningGroup;
use super::spend::{Spend, Used};
use crate::analysis::context::data_window::DataWindow;
use crate::domain::{Month, Window};

/// What was spent, plus what goes on running for each other day of the month, at that day's rates.
/// Nothing while a group has shown only its first fill.
pub(super) fn month_end(
    region_ledger: RegionLedger<'_>,
    ledger: &Ledger<'_>,
    data_window: &DataWindow,
    running: &[RunningGroup<'_>],
) -> Option<Spend> {
    let knows_storage = region_ledger.storage_level_day(data_window).is_some();
    let storage_read = region_ledger.comparable_storage();
    let refreshes_read = (0..ledger.providers().len()).map(|index| ledger.read_of(index, data_window)).collect_vec();
    let day = |day: NaiveDate| {
        let is_storage_read = day <= data_window.settled && storage_read.contains(day);
        // One provider's day may be known while another's is not.
        let is_known = |entry: &LedgerEntry| match entry.is_storage {
            true => is_storage_read,
            false => day <= data_window.settled && refreshes_read[entry.provider].contains(day),
        };
        let entries = region_ledger.entries(Window::new(day, day)).iter();
        let actual: Used = entries.filter(|entry| is_known(entry)).map(|entry| entry.used).sum();
        let others = running.iter().filter(|group| !is_known(group.latest));
        let expected = others.map(|group| group.on(day)).sum::<Option<Used>>()?;
        Some(region_ledger.at_rates_of(day, actual + expected, is_storage_read || knows_storage))
    };
    Month::of(data_window.settled).window().days().map(day).sum()
}

#[cfg(test)]
mod tests {
    use chrono::Datelike;

    use crate::analysis::test_provider::{ALWAYS, refreshes, snapshot};
    use crate::domain::View;
    use crate::facts::test_history::{TestHistory, days};

    fn credits(history: &TestHistory) -> Option<f64> {
        snapshot(history, "").costs.regions[0].forecast.map(|forecast| forecast.used.credits)
    }

    #[test]
    fn each_weekday_repeats_its_own_use() {
        let history = days(ALWAYS).days().fold(refreshes(), |history, day| {
            let credits = if day.weekday().number_from_monday() > 5 { 1.0 } else { 2.0 };
            history.refreshed("G", &["L1"], &day.to_string(), credits)
        });
        // March 2026 has 22 weekdays and 9 other days.
        assert_eq!(credits(&history), Some(53.0));
    }

    #[test]
    fn a_spike_and_a_group_that_stopped_count_only_for_what_they_used() {
        let steady = || refreshes().refreshed("G", &["L1"], ALWAYS, 2.0);
        assert_eq!(credits(&steady().refreshed("G", &["L1"], "2026-03-04", 40.0)), Some(62.0 + 40.0));
        assert_eq!(credits(&steady().refreshed("OLD", &["L2"], "2026-01-01..2026-03-05", 1.0)), Some(62.0 + 5.0));
    }

    #[test]
    fn a_refresh_that_takes_the_last_week_of_each_month_is_expected_again() {
        let always = "2025-03-01..2026-03-16";
        let history = days(always).days().fold(refreshes().read(View::Refresh, always), |history, day| {
            let is_closing = day.day() + 7 > u32::from(day.num_days_in_month());
            history.refreshed("G", &["L1"], &day.to_string(), if is_closing { 30.0 } else { 2.0 })
        });
        assert_eq!(credits(&history), Some(24.0 * 2.0 + 7.0 * 30.0));
    }

    #[test]
    fn a_first_fill_is_no_guide_to_the_rest_of_the_month() {
        let filled = |day| refreshes().refreshed("G", &["L1"], day, 90.0);
        assert_eq!(credits(&filled("2026-03-13")), None);
        assert_eq!(
            credits(&filled("2026-03-09").refreshed("G", &["L1"], "2026-03-10..2026-03-16", 2.0)),
            Some(90.0 + 44.0)
        );
    }

    #[test]
    fn the_days_to_come_have_their_own_rates() {
        let history = refreshes().refreshed("G", &["L1"], ALWAYS, 2.0);
        let costs = snapshot(&history, "pricing = { credit = 3, changes = [{ from = 2026-03-21, credit = 4 }] }").costs;
        assert_eq!(costs.regions[0].forecast.unwrap().cost(), Some(20.0 * 6.0 + 11.0 * 8.0));
    }
}
