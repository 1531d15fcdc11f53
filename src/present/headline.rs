//! The week's headline figures, each against the week before.

use itertools::Itertools;

use super::amounts::{AmountText, only_in};
use super::measure::CostMeasure;
use super::tile::{MORE_IS_BAD, MORE_IS_GOOD, Tile, change};
use super::tone::Tone;
use crate::analysis::{Amount, DataWindow, RECENT_WEEKS, Snapshot, Week};
use crate::domain::{Period, Status, Total, cost_path, list_path};
use crate::support::format;

const HISTORY_WEEKS: usize = 13;
const NO_COMPARISON: &str = "no two full weeks to compare";

pub fn tiles(snapshot: &Snapshot) -> Vec<Tile> {
    let usage = snapshot.weeks.last().into_iter().flat_map(|week| usage(snapshot, week));
    let cost_window = snapshot.cost.as_ref().filter(|_| !snapshot.costs.regions.is_empty());
    usage.chain(cost_window.map(|data_window| cost(snapshot, data_window))).collect()
}

fn usage(snapshot: &Snapshot, week: &Week) -> [Tile; 4] {
    let before = snapshot.comparable_week();
    let tile = |label, figure: fn(&Week) -> u64, tones| {
        let whole = |count| format::decimal(count, 0);
        let value = Amount::counted(figure(week), week.is_whole()).written(whole);
        let detail =
            before.map_or_else(|| NO_COMPARISON.to_owned(), |before| format!("from {}", format::count(figure(before))));
        Tile {
            change: before.map(|before| change(figure(week) as f64 - figure(before) as f64, whole, tones)),
            history: snapshot.whole_weeks().iter().tail(HISTORY_WEEKS).map(|week| figure(week) as f64).collect(),
            ..Tile::new(label, value, detail)
        }
    };
    let list = |movement, total| list_path(&[("period", "7d"), ("movement", movement), ("free_users", "no")], total);
    let [dormant, declining] = [Status::Dormant, Status::Declining]
        .map(|status| format::count(snapshot.consumers.with_status(status).count()));
    [
        tile("Active consumers", |week| week.totals.now.consumers, MORE_IS_GOOD)
            .leading_to(list("active", Total::Consumers)),
        tile("Active days", |week| week.totals.now.days, MORE_IS_GOOD).leading_to(list("active", Total::ActiveDays)),
        Tile::new(
            if week.uninstalled > 0 { "Went quiet or uninstalled" } else { "Went quiet" },
            format::count(snapshot.consumers.went_quiet().count() as u64 + week.uninstalled),
            format!("In all, {dormant} dormant and {declining}\u{a0}declining"),
        )
        .leading_to(list("left", Total::Consumers)),
        tile("Queries", |week| week.totals.now.queries, [Tone::Plain; 2]).leading_to(list("active", Total::Queries)),
    ]
}

fn cost(snapshot: &Snapshot, data_window: &DataWindow) -> Tile {
    let measure = CostMeasure::of(snapshot);
    let spends = &snapshot.costs.totals.weeks;
    let now = &spends[RECENT_WEEKS - 1];
    let before = &spends[RECENT_WEEKS - 2];
    let comparable = spends.iter().rev().take(HISTORY_WEEKS).take_while(|week| measure.change(week, now).is_some());
    let written = |spend| measure.amount(spend).written(|value| measure.written(value));
    let difference = measure.change(before, now);
    let mut detail = match now.change_since(before).filter(|_| measure.is_money()) {
        _ if difference.is_none() => NO_COMPARISON.to_owned(),
        Some((_, parts)) => format!("from {}{}", written(before), only_in(&parts)),
        None => format!("from {}", written(before)),
    };
    if snapshot.usage.as_ref().is_some_and(|usage| usage.settled != data_window.settled) {
        detail += &format!(", in the week to {}", format::short_date(data_window.settled));
    }
    Tile {
        change: difference.map(|difference| change(difference, |size| measure.written(size), MORE_IS_BAD)),
        history: spends.iter().tail(comparable.count()).map(|week| measure.value(week)).collect(),
        ..Tile::new(if measure.is_money() { "Cost, estimated" } else { "Refresh credits" }, written(now), detail)
            .leading_to(cost_path(data_window.window(Period::Week)))
    }
}
