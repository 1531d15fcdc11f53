//! What is known of a silence as it begins: its kind, and its limit before any evidence.

use chrono::NaiveDate;

use super::calendar::{Calendar, DaysOff};
use super::decline::days_in;
use super::rhythm::{LEARNING_DAYS, Rhythm, SHORTEST_LIMIT};
use crate::domain::{Window, shifted};

/// A consumer is new until they have this many active days.
const ESTABLISHED_DAYS: usize = 10;
/// A schedule is frequent if its runs are at most so many days apart.
const FREQUENT_RUN_DAYS: u32 = 10;
/// A steady consumer missed at most so many days in so many.
const MOST_MISSED: (u32, i64) = (2, 28);
/// Irregular consumers are compared by their active days in so many.
const QUARTER_DAYS: i64 = 91;
/// An irregular consumer's prior is at least this, divided by their active days of the year.
const IRREGULAR_DAYS: u32 = 1000;
/// No steady or irregular consumer's prior is longer.
const LONGEST_PRIOR: u32 = 60;
/// Evidence may lengthen a limit to three times the prior, within these bounds.
const LONGEST_LIMIT: (u32, u32) = (30, 100);

/// Silences of one kind are evidence for each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum SilenceKind {
    New,
    FrequentSchedule,
    SlowSchedule,
    /// Present on nearly every day, or nearly every working day.
    Steady,
    /// With the binary logarithm of the last quarter's active days.
    Irregular(u32),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Silence {
    pub last_seen: NaiveDate,
    pub rhythm: Rhythm,
    pub kind: SilenceKind,
    /// The days that its length and its limit leave out.
    pub rest: DaysOff,
    /// The limit at the default patience, where there is no evidence.
    pub prior: u32,
}

impl Silence {
    /// The one that follows some active days, which are ascending and not empty.
    pub fn after(days: &[NaiveDate], calendar: &Calendar) -> Self {
        let (last_seen, rhythm) = (days[days.len() - 1], Rhythm::learn(days, calendar));
        let active_in = |length| days_in(days, Window::ending(last_seen, length)) as u32;
        let (kind, rest, prior) = match rhythm.days_between_runs() {
            Some(..=FREQUENT_RUN_DAYS) => (SilenceKind::FrequentSchedule, rhythm.rest, rhythm.limit),
            Some(_) => (SilenceKind::SlowSchedule, rhythm.rest, rhythm.limit),
            None if days.len() < ESTABLISHED_DAYS => (SilenceKind::New, rhythm.rest, rhythm.limit),
            None if rhythm.is_steady() || missed_lately(days, rhythm.rest, calendar) <= MOST_MISSED.0 => {
                (SilenceKind::Steady, rhythm.rest, rhythm.limit.min(LONGEST_PRIOR))
            }
            None => (
                SilenceKind::Irregular(active_in(QUARTER_DAYS).ilog2()),
                rhythm.rest.counting_weekends(),
                (2 * rhythm.limit).max(IRREGULAR_DAYS / active_in(LEARNING_DAYS + 1)).min(LONGEST_PRIOR),
            ),
        };
        Self { last_seen, rhythm, kind, rest, prior }
    }

    /// The limits that evidence may choose from. It shortens only an irregular consumer's, as the others' priors
    /// already lie just past their normal pauses.
    pub fn possible_limits(&self) -> std::ops::RangeInclusive<u32> {
        let shortest = match self.kind {
            SilenceKind::Irregular(_) => (self.prior / 3).max(SHORTEST_LIMIT),
            _ => self.prior,
        };
        shortest..=(3 * self.prior).clamp(LONGEST_LIMIT.0, LONGEST_LIMIT.1).max(shortest)
    }
}

/// The days without a query in the four weeks up to the last one, or since the first.
fn missed_lately(days: &[NaiveDate], rest: DaysOff, calendar: &Calendar) -> u32 {
    let first = Window::ending(days[days.len() - 1], MOST_MISSED.1).first.max(days[0]);
    let lately = &days[days.partition_point(|day| *day < first)..];

    calendar.count(rest, Window::new(first, shifted(lately[0], -1))) + calendar.pauses(rest, lately).sum::<u32>()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::Coverage;

    /// Active on those of so many days from 1 March 2025 that are kept.
    fn silence(length: i64, keep: impl Fn(i64) -> bool) -> (SilenceKind, u32) {
        let first: NaiveDate = "2025-03-01".parse().unwrap();
        let days: Vec<_> = (0..length).filter(|day| keep(*day)).map(|day| shifted(first, day)).collect();
        let calendar = Calendar::new(&Coverage::default().with(Window::new(first, shifted(first, 400))), &[]);
        let silence = Silence::after(&days, &calendar);
        (silence.kind, silence.prior)
    }

    #[test]
    fn jobs_and_schedules_start_from_their_own_rhythm() {
        assert_eq!(silence(8, |_| true), (SilenceKind::New, 25));
        assert_eq!(silence(28, |_| true), (SilenceKind::Steady, 7));
        assert_eq!(silence(40, |_| true), (SilenceKind::Steady, 5));
        assert_eq!(silence(200, |day| day % 7 == 0), (SilenceKind::FrequentSchedule, 15));
        assert_eq!(silence(200, |day| day % 30 == 0), (SilenceKind::SlowSchedule, 43));
    }

    #[test]
    fn four_full_weeks_are_steady_whatever_came_before() {
        // The second longest pause is 8 days, and half as much again is 12.
        assert_eq!(silence(200, |day| !(20..28).contains(&(day % 100))), (SilenceKind::Steady, 13));
    }

    #[test]
    fn an_irregular_consumer_gets_longer_the_less_is_known() {
        // Every other day: 46 of the last 91, and 100 or 20 in all.
        assert_eq!(silence(200, |day| day % 2 == 0), (SilenceKind::Irregular(5), 10));
        assert_eq!(silence(40, |day| day % 2 == 0), (SilenceKind::Irregular(4), 50));
    }
}
