//! The headline figures, each against the week before.

use super::{amounts, changes, chart};
use crate::analysis::{Amount, RECENT_WEEKS, Snapshot, WeekRow};
use crate::domain::{Figure, Status};
use crate::present::Tone;
use crate::present::amounts::{AmountText, only_in};
use crate::support::format;

const SPARK_WEEKS: usize = 13;

pub(crate) struct Tile {
    pub label: &'static str,
    pub value: String,
    /// The change, and the CSS class of its tone.
    pub change: Option<(String, Tone)>,
    pub detail: String,
    pub spark: String,
}

/// The same figures, for a mail.
pub fn headlines(snapshot: &Snapshot) -> Vec<Figure> {
    tiles(snapshot).into_iter().map(figure).collect()
}

pub(super) fn figure(Tile { label, value, change, detail, .. }: Tile) -> Figure {
    let detail = change.map(|(change, _)| format!("{change} ")).unwrap_or_default() + &detail;
    Figure { label: label.to_owned(), value, detail }
}

pub(crate) fn tiles(snapshot: &Snapshot) -> Vec<Tile> {
    let mut tiles = Vec::new();
    if let Some(week) = snapshot.weeks.last() {
        let before = changes::comparable_week(snapshot);
        let recent = snapshot.weeks.iter().rev().take(SPARK_WEEKS).take_while(|week| week.unread_days == 0);
        let tile = |label, figure: fn(&WeekRow) -> u64, tones| {
            let mut history: Vec<f64> = recent.clone().map(|week| figure(week) as f64).collect();
            history.reverse();
            Tile {
                label,
                value: Amount::counted(figure(week), week.unread_days == 0).written(|count| format::decimal(count, 0)),
                change: before.map(|before| {
                    change(figure(week) as f64 - figure(before) as f64, |size| format::decimal(size, 0), tones)
                }),
                detail: before.map_or_else(no_comparison, |before| format!("from {}", format::count(figure(before)))),
                spark: chart::sparkline(&history),
            }
        };
        tiles.push(tile("Active consumers", |week| week.active_consumers, [Tone::Good, Tone::Bad]));
        tiles.push(tile("Active days", |week| week.active_days, [Tone::Good, Tone::Bad]));
        tiles.push(Tile {
            label: if week.uninstalled > 0 { "Went quiet or uninstalled" } else { "Went quiet" },
            value: format::count(snapshot.went_quiet().count() as u64 + week.uninstalled),
            change: None,
            detail: format!(
                "In all, {} dormant and {}\u{a0}declining",
                format::count(snapshot.with_status(Status::Dormant).count()),
                format::count(snapshot.with_status(Status::Declining).count()),
            ),
            spark: String::new(),
        });
        tiles.push(tile("Queries", |week| week.queries, [Tone::Plain, Tone::Plain]));
    }

    if let Some(data_window) = snapshot.cost.as_ref().filter(|_| !snapshot.costs.regions.is_empty()) {
        let measure = amounts::CostMeasure::of(snapshot);
        let spends = &snapshot.costs.totals.weeks;
        let (now, before) = (&spends[RECENT_WEEKS - 1], &spends[RECENT_WEEKS - 2]);
        let comparable = spends.iter().rev().take(SPARK_WEEKS).take_while(|week| measure.change(week, now).is_some());
        let mut weeks: Vec<f64> = comparable.map(|week| measure.value(week)).collect();
        weeks.reverse();
        let written = |spend| measure.amount(spend).written(|value| measure.written(value));
        let difference = measure.change(before, now);
        let is_same_week = snapshot.usage.as_ref().is_none_or(|usage| usage.settled == data_window.settled);
        let detail = match now.change_since(before).filter(|_| measure.is_money()) {
            _ if difference.is_none() => no_comparison(),
            Some((_, parts)) => format!("from {}{}", written(before), only_in(&parts)),
            None => format!("from {}", written(before)),
        };
        tiles.push(Tile {
            label: if measure.is_money() { "Cost, estimated" } else { "Refresh credits" },
            value: written(now),
            change: difference
                .map(|difference| change(difference, |size| measure.written(size), [Tone::Bad, Tone::Good])),
            detail: if is_same_week {
                detail
            } else {
                format!("{detail}, in the week to {}", format::short_date(data_window.settled))
            },
            spark: chart::sparkline(&weeks),
        });
    }
    tiles
}

fn no_comparison() -> String {
    "no two full weeks to compare".to_owned()
}

/// `tones` are those of a rise and of a fall.
pub(super) fn change(difference: f64, written: impl Fn(f64) -> String, tones: [Tone; 2]) -> (String, Tone) {
    match difference {
        0.005.. => (format!("▲ {}", written(difference)), tones[0]),
        ..-0.005 => (format!("▼ {}", written(-difference)), tones[1]),
        _ => ("no change".to_owned(), Tone::Plain),
    }
}
