//! Which days a collection asks for.

use chrono::NaiveDate;

use crate::config::Config;
use crate::domain::{Coverage, Month, View, Window, shifted};

/// Rows arrive late, so this many days before the last success are read again.
const REREAD_DAYS: i64 = 7;
/// One statement and one commit take at most this many days, so a backfill can resume.
const WINDOW_DAYS: i64 = 31;
/// The same for the views of which two months are read again. They are small, and a daily run takes one statement for each.
const LONG_WINDOW_DAYS: i64 = 93;

/// The retained days that were never collected, and the last ones again: oldest first.
pub(super) fn windows(
    view: View,
    collected: &Coverage,
    newest_row: Option<NaiveDate>,
    retained: Window,
    options: &CollectOptions<'_>,
) -> Vec<Window> {
    let known = collected.within(retained);
    // A run that was cut short leaves unsettled days at its end, wherever that end is.
    let tails = known.runs().iter().map(|run| Window::new(first_unsettled_day(view, run.last), run.last));
    let asked = options.since.map(|since| Window::new(since, retained.last));
    let wanted: Coverage = known.gaps_in(retained).runs().iter().copied().chain(tails).chain(asked).collect();
    let wanted = wanted.within(retained);
    let mut windows: Vec<Window> = wanted.runs().iter().flat_map(|&run| split(view, run, options.replace)).collect();

    // Days that were empty when they were read may have been a view that had stalled. They cost
    // nothing to read again while they stay empty, so they join the next window whole.
    if let Some(run) = wanted.runs().last() {
        let after_gaps = wanted.runs().iter().rev().nth(1).map_or(retained.first, |before| shifted(before.last, 1));
        let empty_from = newest_row.map_or(after_gaps, |newest| shifted(newest, 1).max(after_gaps));
        windows
            .iter_mut()
            .filter(|window| window.first == run.first)
            .for_each(|window| window.first = window.first.min(empty_from));
    }
    windows
}

/// The first day whose rows may have changed since a read on `day`.
fn first_unsettled_day(view: View, day: NaiveDate) -> NaiveDate {
    if view.changes_until_month_closes() {
        Month::of(shifted(Month::of(day).first_day(), -1)).first_day()
    } else {
        shifted(day, -REREAD_DAYS)
    }
}

/// Counted back from the end, so that the newest window is a full one. Only a whole month can replace a damaged file.
fn split(view: View, run: Window, by_month: bool) -> Vec<Window> {
    if by_month {
        return run.months().map(|month| month.window().clip(run)).collect();
    }
    let days = if view.changes_until_month_closes() { LONG_WINDOW_DAYS } else { WINDOW_DAYS };
    let ends = std::iter::successors(Some(run.last), |&last| Some(shifted(last, -days)));
    let mut windows: Vec<Window> =
        ends.take_while(|&last| last >= run.first).map(|last| Window::ending(last, days).clip(run)).collect();
    windows.reverse();
    windows
}

#[derive(Clone, Copy, Debug)]
pub struct CollectOptions<'a> {
    pub config: &'a Config,
    pub today: NaiveDate,
    pub replace: bool,
    /// Reads again from this day, besides what is due.
    pub since: Option<NaiveDate>,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn days(first: &str, last: &str) -> Window {
        Window::new(first.parse().unwrap(), last.parse().unwrap())
    }

    fn plan(collected: &[Window], newest_row: &str, since: &str) -> Vec<Window> {
        plan_of(View::Access, collected, newest_row, since)
    }

    fn plan_of(view: View, collected: &[Window], newest_row: &str, since: &str) -> Vec<Window> {
        let retained = days("2025-03-20", "2026-03-20");
        let options = CollectOptions {
            config: &Default::default(),
            today: retained.last,
            replace: false,
            since: since.parse().ok(),
        };
        windows(view, &collected.iter().copied().collect(), newest_row.parse().ok(), retained, &options)
    }

    #[test]
    fn the_first_run_asks_for_the_retained_year_in_twelve_windows() {
        let plan = plan(&[days("2023-01-01", "2024-01-01")], "2024-01-01", "2020-01-01");
        assert_eq!((plan.len(), plan.iter().map(|window| window.len()).sum::<u64>()), (12, 366));
        assert_eq!(plan.into_iter().collect::<Coverage>().runs(), [days("2025-03-20", "2026-03-20")]);
    }

    #[test]
    fn a_later_run_starts_seven_days_before_the_last_success() {
        let collected = [days("2025-03-16", "2026-03-16")];
        assert_eq!(plan(&collected, "2026-03-14", ""), [days("2026-03-09", "2026-03-20")]);
        assert_eq!(plan(&collected, "2026-03-14", "2026-03-01"), [days("2026-03-01", "2026-03-20")]);
    }

    #[test]
    fn rates_and_money_are_read_again_from_the_month_before_the_last_success() {
        for view in [View::RateSheet, View::Billing, View::Revenue] {
            let after = |last| plan_of(view, &[days("2025-03-16", last)], last, "");
            assert_eq!(after("2026-03-19"), [days("2026-02-01", "2026-03-20")]);
            assert_eq!(after("2026-02-28"), [days("2026-01-01", "2026-03-20")]);
        }
    }

    #[test]
    fn days_since_the_newest_row_are_read_again_in_one_statement() {
        let collected = [days("2025-03-16", "2026-03-16")];
        assert_eq!(plan(&collected, "2026-01-10", ""), [days("2026-01-11", "2026-03-20")]);
        assert_eq!(plan(&collected, "none", ""), [days("2025-03-20", "2026-03-20")]);
    }
}
