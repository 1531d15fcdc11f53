//! A consumer's normal silence, learnt from the year before their last query.

use chrono::{Datelike, NaiveDate, Weekday};

use super::calendar::{Calendar, DaysOff};
use super::pauses::Pauses;
use crate::domain::shifted;

pub(super) const LEARNING_DAYS: i64 = 365;
/// Fewer active days than this show no rhythm.
const FEWEST_DAYS: usize = 4;
/// The least silence that is ever unusual: a person may be away for most of a week.
pub(super) const SHORTEST_LIMIT: u32 = 5;
/// The limit of those seen too seldom to show a rhythm.
const UNKNOWN_LIMIT: u32 = 60;
/// In days of any kind, everyone is dormant after the first of these, or a week past their longest
/// pause, up to the second. That leaves room for a quarterly user.
const CEILING: (u32, u32) = (90, 100);
/// A steady consumer is active on at least this share of the days that count.
const STEADY_SHARE: f64 = 0.8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rhythm {
    pub rest: DaysOff,
    /// So many silent days, not counting rest days, are unusual.
    pub limit: u32,
    /// So are this many silent days of any kind.
    pub ceiling: u32,
    pub habit: Habit,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Habit {
    /// Only so many active days.
    Unknown(usize),
    /// A schedule, with this many days from one run to the next.
    Every(u32),
    /// This share of counted days is active, and so many days of any kind lie between them on average.
    Share(f64, f64),
}

impl Rhythm {
    /// `days` is ascending and not empty.
    pub fn learn(days: &[NaiveDate], calendar: &Calendar) -> Self {
        let start = shifted(days[days.len() - 1], -LEARNING_DAYS);
        let days = &days[days.partition_point(|day| *day < start)..];
        let rests_on = |weekday| {
            days.len() >= 8 && days.iter().filter(|day| day.weekday() == weekday).nth(days.len() * 3 / 100).is_none()
        };
        let rest = DaysOff::resting_on(rests_on(Weekday::Sat), rests_on(Weekday::Sun));

        let pauses_for = |rest: DaysOff| calendar.pauses(rest, days).collect::<Pauses>();
        let whole_pauses = pauses_for(rest.configured());
        let longest = whole_pauses.nth_longest(0);
        let ceiling = (longest + 7).clamp(CEILING.0, CEILING.1);
        if days.len() < FEWEST_DAYS {
            return Self {
                rest,
                limit: UNKNOWN_LIMIT.max(longest * 3 / 2),
                ceiling,
                habit: Habit::Unknown(days.len()),
            };
        }

        // The fewer days there are to learn from, the less a short history of pauses proves.
        let floor = (200 / days.len() as u32).clamp(SHORTEST_LIMIT, UNKNOWN_LIMIT);
        if let Some(pause) = whole_pauses.steady() {
            // One run may be missed and the next be late. On a slow schedule, that would take too long.
            let limit = pause + (pause + 3).min(14);
            let (within_runs, their_days) = whole_pauses.total(|other| 2 * other < pause);
            let run = 1 + (within_runs + their_days) / (days.len() as u32 - 1 - within_runs);
            let rest = rest.counting_weekends();
            return Self { rest, limit: limit.max(floor.min(2 * limit)), ceiling, habit: Habit::Every(pause + run) };
        }
        let without_weekends = rest.keeps_weekends().then(|| pauses_for(rest));
        let pauses = without_weekends.as_ref().unwrap_or(&whole_pauses);
        // The first is the 95th percentile.
        let (long, second_longest) = (pauses.nth_longest((days.len() as u32 - 1) / 20), pauses.nth_longest(1));
        let habit = Habit::Share(1.0 / pauses.spacing(), whole_pauses.spacing());
        Self { rest, limit: floor.max(4 * long + 1).max(second_longest * 3 / 2 + 1), ceiling, habit }
    }

    /// Nothing unless it is a schedule.
    pub fn days_between_runs(&self) -> Option<u32> {
        if let Habit::Every(days) = self.habit { Some(days) } else { None }
    }

    /// Whether they were present on most days all year, with no habit of longer pauses.
    pub fn is_steady(&self) -> bool {
        self.limit == SHORTEST_LIMIT && matches!(self.habit, Habit::Share(STEADY_SHARE.., _))
    }

    pub fn is_known(&self) -> bool {
        !matches!(self.habit, Habit::Unknown(_))
    }
}
