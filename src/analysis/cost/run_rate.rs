//! What a region goes on using, if nothing changes. Forecasts and savings both rest on it.

use chrono::{Datelike, NaiveDate};
use itertools::Itertools;

use super::events::CostEvent;
use super::ledger::{Ledger, LedgerEntry, RegionLedger};
use super::recurring::{self, RecurringRuns};
use super::spend::Used;
use crate::analysis::context::data_window::DataWindow;
use crate::domain::{Coverage, Period, Window, shifted};

/// Long enough to show a monthly refresh three times.
const HISTORY_DAYS: i64 = 95;
/// A day this many times a group's median is a one-off, unless its weekday is often like that.
const ONE_OFF: f64 = 4.0;

/// A fulfillment group or a database that is still running.
pub(super) struct RunningGroup<'a> {
    /// Its newest entry, which has its present listings.
    pub latest: &'a LedgerEntry,
    pattern: Pattern,
    /// These come on top of the pattern.
    runs: RecurringRuns,
}

enum Pattern {
    /// From Monday to Sunday.
    Weekly([Used; 7]),
    /// So much, every so many days, for a group whose refreshes are too few or too irregular to show a schedule.
    Seldom(Used, i64),
    /// Nothing but its scheduled runs.
    OnlyRuns,
    /// Only its first fill has been seen.
    Unknown,
}

impl RunningGroup<'_> {
    pub fn on(&self, day: NaiveDate) -> Option<Used> {
        let usual = match self.pattern {
            Pattern::Weekly(weekdays) => weekdays[day.weekday().num_days_from_monday() as usize],
            Pattern::Seldom(used, 28..=31) => used.times(f64::from(day.day() == self.latest.day.day().min(28))),
            Pattern::Seldom(used, days) => used.times(f64::from((day - self.latest.day).num_days() % days == 0)),
            Pattern::OnlyRuns => Used::default(),
            Pattern::Unknown => return None,
        };
        Some(usual + self.runs.on(day))
    }

    /// Whether it is running, though it may have had no cost for weeks.
    pub fn has_only_runs(&self) -> bool {
        matches!(self.pattern, Pattern::OnlyRuns)
    }

    /// On an average day.
    pub fn daily(&self) -> Used {
        let usual = match self.pattern {
            Pattern::Weekly(weekdays) => Used::mean(weekdays).unwrap_or_default(),
            Pattern::Seldom(used, days) => used.times(1.0 / days as f64),
            Pattern::OnlyRuns | Pattern::Unknown => Used::default(),
        };
        usual + self.runs.daily()
    }
}

/// Storage stays at its last level. Refreshes repeat each weekday's mean over four weeks, without first
/// fills and short spikes. A rise that has lasted a week is the new level. Runs that come on a schedule are added on
/// their days.
pub(super) fn running<'a>(
    region_ledger: RegionLedger<'a>,
    ledger: &Ledger<'_>,
    data_window: &DataWindow,
    events: &[CostEvent],
) -> Vec<RunningGroup<'a>> {
    let spikes = events.iter().filter(|event| event.excess().is_some() && event.region == region_ledger.region.name());
    let (short, long): (Vec<_>, Vec<_>) = spikes.map(|spike| spike.days).partition(|days| days.len() < 7);
    let mut sample = data_window.window(Period::FourWeeks);
    for rise in long {
        sample.first = sample.first.max(if CostEvent::continues(data_window.settled, rise.last) {
            rise.first
        } else {
            shifted(rise.last, 1)
        });
    }
    let is_ordinary = |day: &NaiveDate| !short.iter().any(|spike| spike.contains(*day));

    let refreshes = region_ledger
        .entries(Window::ending(data_window.settled, recurring::HISTORY_DAYS))
        .iter()
        .filter(|entry| !entry.is_storage);
    let groups = refreshes
        .into_group_map_by(|entry| region_ledger.group_key(entry))
        .into_iter()
        .sorted_by_key(|(group, _)| *group);
    let mut recurring = recurring::by_group(region_ledger, ledger, data_window);
    let refreshing = groups.filter_map(|(key, entries)| {
        let (latest, runs) = (*entries.last()?, recurring.remove(&key).unwrap_or_default());
        let has_no_run = |day: &NaiveDate| !runs.past().contains_key(day);
        let lately = Window::ending(data_window.settled, HISTORY_DAYS);
        let entries = entries.into_iter().filter(|entry| lately.contains(entry.day)).collect_vec();
        // One of its few other days may be its first fill.
        let others = entries.iter().filter(|entry| has_no_run(&entry.day)).count();
        let has_only_runs = !runs.past().is_empty() && 2 * others <= entries.len();
        let pattern = if has_only_runs {
            runs.is_running().then_some(Pattern::OnlyRuns)?
        } else {
            let read = ledger.read_of(key.1, data_window);
            pattern(&entries, sample, (&read, data_window.settled), &|day| is_ordinary(day) && has_no_run(day))?
        };
        Some(RunningGroup { latest, pattern, runs })
    });
    let stored = region_ledger
        .storage_level_day(data_window)
        .into_iter()
        .flat_map(|day| region_ledger.entries(Window::new(day, day)))
        .filter(|entry| entry.is_storage);
    let stored = stored.map(|latest| RunningGroup {
        latest,
        pattern: Pattern::Weekly([latest.used; 7]),
        runs: RecurringRuns::default(),
    });
    refreshing.chain(stored).collect()
}

/// Nothing if the group has stopped.
fn pattern(
    entries: &[&LedgerEntry],
    sample: Window,
    (read, settled): (&Coverage, NaiveDate),
    is_ordinary: &dyn Fn(&NaiveDate) -> bool,
) -> Option<Pattern> {
    let gaps =
        entries.windows(2).rev().take(10).map(|pair| (pair[1].day - pair[0].day).num_days()).sorted().collect_vec();
    let silence = read.read_in(Window::new(shifted(entries.last()?.day, 1), settled)) as i64;
    if silence > gaps.last().map_or(7, |longest| longest + longest / 2 + 1) {
        return None;
    }
    let routine = entries.iter().filter(|entry| entry.is_routine()).collect_vec();
    let Some(first) = routine.first() else { return Some(Pattern::Unknown) };
    if let Some(&gap @ 9..) = gaps.get(gaps.len() / 2) {
        return Some(Pattern::Seldom(Used::mean(routine.iter().map(|entry| entry.used))?, gap));
    }

    // Each group is measured over its own life, so that one added last week counts in full.
    let days =
        sample.clip(Window::new(first.day, sample.last)).days().filter(|day| read.contains(*day) && is_ordinary(day));
    let days = days
        .map(|day| {
            (day.weekday(), routine.iter().filter(|entry| entry.day == day).map(|entry| entry.used).sum::<Used>())
        })
        .collect_vec();
    let sizes = days
        .iter()
        .map(|(_, used)| used.credits)
        .filter(|credits| *credits > 0.0)
        .sorted_by(f64::total_cmp)
        .collect_vec();
    let is_large = |used: &Used| sizes.len() >= 3 && used.credits > ONE_OFF * sizes[sizes.len() / 2];
    let is_one_off = |(weekday, used): &(_, Used)| {
        is_large(used) && days.iter().filter(|(other, used)| other == weekday && is_large(used)).count() == 1
    };
    let days = days.iter().filter(|day| !is_one_off(day)).collect_vec();
    let Some(overall) = Used::mean(days.iter().map(|(_, used)| *used)) else { return Some(Pattern::Unknown) };
    let of_weekday = |index: usize| {
        Used::mean(
            days.iter().filter(|(weekday, _)| weekday.num_days_from_monday() as usize == index).map(|(_, used)| *used),
        )
    };
    Some(Pattern::Weekly(std::array::from_fn(|index| of_weekday(index).unwrap_or(overall))))
}
