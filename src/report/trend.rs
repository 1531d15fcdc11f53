//! Adoption over time.

use chrono::NaiveDate;
use itertools::Itertools;

use super::chart::{Chart, Series, Unit};
use crate::analysis::{Movement, RECENT_WEEKS, Snapshot, Week};
use crate::domain::{Total, list_path};
use crate::support::format;

const TREND_WEEKS: usize = 52;

pub(super) struct TrendSection {
    pub consumers: Chart,
    pub days: Chart,
    pub movement: Chart,
    /// How this week's count comes from the last one's, if those can be compared: each sign, count, address and label.
    pub sum: Vec<(&'static str, String, Option<String>, &'static str)>,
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
        let root = snapshot.console_url.as_deref();
        let list = |ending: NaiveDate, movement, total| {
            list_path(&[("period", &ending.to_string()), ("movement", movement), ("free_users", "no")], total)
        };
        let line = |unit, total, figure: fn(&Week) -> u64| {
            let values = year.iter().map(|week| (week.is_whole()).then(|| figure(week) as f64)).collect_vec();
            Chart::line(&endings(year), &values, &counting(unit))
                .leading_to(root, |ending, _| list(ending, "active", total))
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
            consumers: line("consumers", Total::Consumers, |week| week.totals.now.consumers),
            days: line("days", Total::ActiveDays, |week| week.totals.now.days),
            movement: Chart::columns(&endings(recent.get(1..).unwrap_or_default()), &movement, &counting("consumers"))
                .leading_to(root, |ending, series| {
                    list(ending, ["first_seen", "returned", "lapsed"][series], Total::Consumers)
                }),
            sum: snapshot.comparable_week().and(snapshot.weeks.last()).map(|week| sum(week, root)).unwrap_or_default(),
        }
    }
}

fn sum(Week { totals, .. }: &Week, root: Option<&str>) -> Vec<(&'static str, String, Option<String>, &'static str)> {
    let terms = [
        ("", totals.before.consumers, "active_before", "week before"),
        ("+ ", totals.seen(Movement::FirstSeen), "first_seen", "first seen"),
        ("+ ", totals.seen(Movement::Returned), "returned", "returned"),
        ("− ", totals.seen(Movement::Lapsed), "lapsed", "lapsed"),
        ("= ", totals.now.consumers, "active", "this week"),
    ];
    let term = |(sign, count, movement, label)| {
        let list = list_path(&[("period", "7d"), ("movement", movement), ("free_users", "no")], Total::Consumers);
        (sign, format::count(count), root.map(|root| format!("{root}{list}")), label)
    };
    terms.map(term).into()
}
