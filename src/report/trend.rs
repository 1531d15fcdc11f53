//! Adoption over time.

use itertools::Itertools;

use super::chart::{Chart, Series, Unit};
use crate::analysis::{RECENT_WEEKS, Snapshot, WeekRow};

const TREND_WEEKS: usize = 52;

pub(super) struct TrendSection {
    pub consumers: Chart,
    pub days: Chart,
    pub movement: Chart,
    /// This week, if the week before can be compared with it.
    pub week: Option<WeekRow>,
}

impl TrendSection {
    pub fn of(snapshot: &Snapshot) -> Self {
        // History seldom begins on a week's first day.
        let all = match &snapshot.weeks[..] {
            [first, rest @ ..] if first.unread_days > 0 && !rest.is_empty() => rest,
            all => all,
        };
        let endings = |weeks: &[WeekRow]| weeks.iter().map(|week| week.week_ending).collect_vec();
        let counting = |name| Unit { name, is_count: true };
        let year = &all[all.len().saturating_sub(TREND_WEEKS)..];
        let line = |unit, figure: fn(&WeekRow) -> u64| {
            let values = year.iter().map(|week| (week.unread_days == 0).then(|| figure(week) as f64)).collect_vec();
            Chart::line(&endings(year), &values, &counting(unit))
        };

        // A week's movement needs the week before it, so the first has none.
        let recent = &all[all.len().saturating_sub(RECENT_WEEKS + 1)..];
        let series = |name: &str, colour, figure: fn(&WeekRow) -> f64| Series {
            name: name.to_owned(),
            colour,
            values: recent
                .windows(2)
                .map(|pair| (pair[0].unread_days + pair[1].unread_days == 0).then(|| figure(&pair[1])))
                .collect(),
        };
        let movement = [
            series("First seen", "c3", |week| week.first_seen as f64),
            series("Returned", "c1", |week| week.returned as f64),
            series("Lapsed", "c2", |week| -(week.lapsed as f64)),
        ];
        Self {
            consumers: line("consumers", |week| week.active_consumers),
            days: line("days", |week| week.active_days),
            movement: Chart::columns(&endings(recent.get(1..).unwrap_or_default()), &movement, &counting("consumers")),
            week: snapshot.comparable_week().and(snapshot.weeks.last()).cloned(),
        }
    }
}
