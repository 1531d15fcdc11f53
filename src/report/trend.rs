//! Adoption over time.

use itertools::Itertools;

use super::chart::{Chart, Series, Unit};
use crate::analysis::{Movement, RECENT_WEEKS, Snapshot, Week};

const TREND_WEEKS: usize = 52;

pub(super) struct TrendSection {
    pub consumers: Chart,
    pub days: Chart,
    pub movement: Chart,
    /// This week, if the week before can be compared with it.
    pub week: Option<Week>,
}

impl TrendSection {
    pub fn of(snapshot: &Snapshot) -> Self {
        // History seldom begins on a week's first day.
        let all = match &snapshot.weeks[..] {
            [first, rest @ ..] if first.totals.now.unread_days > 0 && !rest.is_empty() => rest,
            all => all,
        };
        let endings = |weeks: &[Week]| weeks.iter().map(|week| week.days.last).collect_vec();
        let counting = |name| Unit { name, is_count: true };
        let year = &all[all.len().saturating_sub(TREND_WEEKS)..];
        let line = |unit, figure: fn(&Week) -> u64| {
            let values = year.iter().map(|week| (week.is_whole()).then(|| figure(week) as f64)).collect_vec();
            Chart::line(&endings(year), &values, &counting(unit))
        };

        // A week's movement needs the week before it, so the first has none.
        let recent = &all[all.len().saturating_sub(RECENT_WEEKS + 1)..];
        let series = |name: &str, colour, figure: fn(&Week) -> f64| Series {
            name: name.to_owned(),
            colour,
            values: recent
                .windows(2)
                .map(|pair| {
                    (pair[0].totals.now.unread_days + pair[1].totals.now.unread_days == 0).then(|| figure(&pair[1]))
                })
                .collect(),
        };
        let movement = [
            series("First seen", "c3", |week| week.totals.seen(Movement::FirstSeen) as f64),
            series("Returned", "c1", |week| week.totals.seen(Movement::Returned) as f64),
            series("Lapsed", "c2", |week| -(week.totals.seen(Movement::Lapsed) as f64)),
        ];
        Self {
            consumers: line("consumers", |week| week.totals.now.consumers),
            days: line("days", |week| week.totals.now.days),
            movement: Chart::columns(&endings(recent.get(1..).unwrap_or_default()), &movement, &counting("consumers")),
            week: snapshot.comparable_week().and(snapshot.weeks.last()).copied(),
        }
    }
}
