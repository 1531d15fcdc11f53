//! The stretches of days in which an account read each product, and whether a reader is only between two of them.

use std::sync::Arc;

use chrono::{Datelike, NaiveDate};
use itertools::Itertools;

use crate::analysis::context::keys::ProductKey;
use crate::domain::{Coverage, Window, shifted};

/// Queries at most so many days apart are one visit.
const SAME_VISIT_DAYS: i64 = 7;
/// Long enough to show a yearly reader's pause twice.
const LEARNING_DAYS: i64 = 800;
const BRIEF_DAYS: u64 = 7;
/// A reader may be this late, or a sixth of their usual pause if that is more.
const LATE_DAYS: u64 = 14;

/// One account's days with each product. A product stands once for each set of listings that it was read through.
#[derive(Default)]
pub(crate) struct Visits(Box<[(ProductKey, Arc<[NaiveDate]>)]>);

impl Visits {
    /// The days are ascending, and not empty.
    pub fn of(days: Box<[(ProductKey, Arc<[NaiveDate]>)]>) -> Self {
        Self(days)
    }

    /// Those that were read up to a day. They may repeat.
    pub fn products_through(&self, day: NaiveDate) -> impl Iterator<Item = ProductKey> {
        self.0.iter().filter(move |(_, days)| days[0] <= day).map(|(product, _)| *product)
    }

    /// The parts of the visits that lie within a window. They are in no order, and may overlap.
    pub fn within(&self, window: Window) -> impl Iterator<Item = (ProductKey, Window)> {
        // A visit ends with its month, so that no month's figures depend on the next.
        let is_one_visit =
            |day: &NaiveDate, next: &NaiveDate| *next <= shifted(*day, SAME_VISIT_DAYS) && next.month() == day.month();
        let near = Window::new(shifted(window.first, -SAME_VISIT_DAYS), shifted(window.last, SAME_VISIT_DAYS));
        self.0.iter().flat_map(move |(product, days)| {
            let days = &days[..days.partition_point(|day| *day <= near.last)];
            let visits = days[days.partition_point(|day| *day < near.first)..].chunk_by(is_one_visit);
            let parts = visits.map(move |visit| Window::new(visit[0], visit[visit.len() - 1]).clip(window));
            parts.filter(|part| !part.is_empty()).map(|part| (*product, part))
        })
    }
}

/// Whether a reader with these visits, none of which is after `day`, often stays away as long as they now have.
///
/// Their usual pause is the second longest, so that one long absence sets no habit. It is the longest if that one
/// makes up most of their history, as it does after a quarterly reader's second visit. The pause before a brief last visit
/// counts too, as it may be the first of a new rhythm.
pub(crate) fn is_between_visits(visits: &Coverage, day: NaiveDate, read: &Coverage) -> bool {
    let Some(last) = visits.last() else { return false };
    let visits = visits.within(Window::ending(last, LEARNING_DAYS));
    let history = Window::new(visits.first().unwrap_or(last), last);
    let pauses = visits.gaps_in(history).runs().iter().map(|pause| read.read_in(*pause)).collect_vec();
    let habitual = match pauses.iter().copied().k_largest(2).collect_vec()[..] {
        [longest, ..] if 2 * longest >= read.read_in(history) => Some(longest),
        [_, second_longest] => Some(second_longest),
        _ => None,
    };
    let was_brief = visits.runs().last().is_some_and(|visit| visit.len() <= BRIEF_DAYS);
    let Some(usual) = habitual.max(pauses.last().copied().filter(|_| was_brief)) else { return false };
    read.read_in(Window::new(shifted(last, 1), day)) <= usual + LATE_DAYS.max(usual / 6)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::date_of;
    use crate::facts::test_history::{day, days};

    /// The longest silence after these visits in which the reader is still expected. Days are numbered.
    fn longest_silence(visits: &[(i32, i32)], read: &[(i32, i32)]) -> usize {
        let days = |runs: &[(i32, i32)]| -> Coverage {
            runs.iter().map(|&(first, last)| Window::new(date_of(first), date_of(last))).collect()
        };
        let last = visits[visits.len() - 1].1;
        (1..).take_while(|silence| is_between_visits(&days(visits), date_of(last + silence), &days(read))).count()
    }

    const ALWAYS: &[(i32, i32)] = &[(0, 2000)];

    #[test]
    fn a_visit_ends_with_a_pause_of_over_a_week_or_with_its_month() {
        let read = ["01-02", "01-09", "01-17", "01-30", "02-02", "02-08"].map(|text| day(&format!("2026-{text}")));
        let visits = Visits::of([(ProductKey(0), read.into())].into());
        let within = |window| visits.within(days(window)).map(|(_, visit)| visit).collect_vec();
        let all =
            ["2026-01-02..2026-01-09", "2026-01-17..2026-01-17", "2026-01-30..2026-01-30", "2026-02-02..2026-02-08"];
        assert_eq!(within("2026-01-01..2026-12-31"), all.map(days));
        assert_eq!(within("2026-02-04..2026-02-06"), [days("2026-02-04..2026-02-06")]);
        assert_eq!(within("2026-01-10..2026-01-16"), []);
    }

    #[test]
    fn a_reader_is_expected_until_a_little_past_their_usual_pause() {
        assert_eq!(longest_silence(&[(0, 0), (31, 31), (62, 62), (93, 93)], ALWAYS), 30 + 14);
        assert_eq!(longest_silence(&[(0, 0), (91, 91)], ALWAYS), 90 + 15);
        assert_eq!(longest_silence(&[(0, 4), (365, 369)], ALWAYS), 360 + 60);
    }

    #[test]
    fn a_daily_reader_who_now_comes_at_each_quarters_end_is_expected_at_the_next() {
        assert_eq!(longest_silence(&[(0, 157), (188, 188), (278, 278)], ALWAYS), 89 + 14);
    }

    #[test]
    fn one_visit_one_absence_and_unread_days_make_no_habit() {
        assert_eq!(longest_silence(&[(0, 300)], ALWAYS), 0);
        assert_eq!(longest_silence(&[(0, 100), (190, 300)], ALWAYS), 0);
        assert_eq!(longest_silence(&[(0, 20), (200, 220)], &[(0, 20), (200, 2000)]), 0);
    }
}
