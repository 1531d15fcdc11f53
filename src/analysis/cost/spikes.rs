//! Days on which a region used far more than it usually does on that weekday.
//!
//! A rise is measured against the weeks before it began, for as long as it lasts. A moving baseline would
//! soon take the rise for usual, and count only its first days.

use std::collections::HashMap;
use std::ops::Range;

use chrono::{Datelike, NaiveDate, Weekday};
use itertools::Itertools;

use super::spend::Used;
use crate::domain::{Window, shifted};

const BASELINE_DAYS: i64 = 56;
/// A spike is at least this many times the usual, and this many standard deviations above it.
const LEAST_FACTOR: f64 = 1.9;
const DEVIATIONS: f64 = 3.3;
/// With fewer refreshes than this to go by, nothing is unusual.
const FEWEST_SAMPLES: usize = 4;
/// Raised days this close together are one spike, so that a weekend does not divide it.
pub(super) const ONE_SPIKE_DAYS: i64 = 3;
/// A rise that has lasted so long is the level against which later spikes are measured.
pub(super) const NEW_LEVEL_DAYS: u64 = 7;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    Credits,
    Bytes,
}

impl Measure {
    pub const ALL: [Self; 2] = [Self::Credits, Self::Bytes];

    pub fn name(self) -> &'static str {
        match self {
            Self::Credits => "credits",
            Self::Bytes => "bytes",
        }
    }

    pub fn of(self, used: Used) -> f64 {
        match self {
            Self::Credits => used.credits,
            Self::Bytes => used.bytes,
        }
    }
}

/// One day of a region's routine refreshes.
#[derive(Clone, Copy)]
pub(super) struct RefreshDay {
    pub date: NaiveDate,
    pub used: Used,
    /// The usual daily use of all the groups that have been added up to this day. An added group is a step up
    /// and no spike, so other days are compared as if it had always been there.
    pub added: Used,
    /// What the runs that [come on a schedule](super::recurring) were expected to add on this day.
    pub scheduled: Used,
}

pub(super) struct Spike {
    /// The measures that passed the test. The excess counts in both, whichever did.
    pub moved: Vec<Measure>,
    pub days: Vec<SpikeDay>,
}

pub(super) struct SpikeDay {
    pub date: NaiveDate,
    pub used: Used,
    pub usual: Used,
}

impl Spike {
    pub fn window(&self) -> Window {
        Window::new(self.days[0].date, self.days[self.days.len() - 1].date)
    }
}

/// The spikes among `days`, which ascend. `floor` is the least rise in a day that counts.
pub(super) fn find(mut days: Vec<RefreshDay>, floor: Used) -> Vec<Spike> {
    let mut rises: Vec<Rise> = Vec::new();
    for index in 0..days.len() {
        // Within a rise, a further one can be told only once the new level has days of its own to go by.
        let within = rises.iter().rev().find(|rise| rise.days.contains(&index)).map(|rise| rise.days.start);
        if within.is_none_or(|start| Window::new(days[start].date, days[index].date).len() > NEW_LEVEL_DAYS) {
            let after_last = rises.last().map_or(0, |rise| rise.days.end.min(index));
            rises.extend(Rise::starting_at(&days, within.unwrap_or(0), after_last, index, floor));
        }
    }
    // A spike on top of a lasting rise is measured first and then taken out, so that no excess counts twice.
    rises.into_iter().rev().map(|rise| rise.take_from(&mut days)).collect()
}

struct Rise {
    days: Range<usize>,
    moved: Vec<Measure>,
    baselines: Vec<UsualLevel>,
}

impl Rise {
    /// The rise that shows on day `index`, against the days from `since`. It may have begun as early as `earliest`.
    fn starting_at(days: &[RefreshDay], since: usize, earliest: usize, index: usize, floor: Used) -> Option<Self> {
        let baselines = Measure::ALL
            .into_iter()
            .filter_map(|measure| UsualLevel::of(measure, &days[since..index], &days[index]))
            .collect_vec();
        let passed = baselines.iter().filter(|baseline| baseline.is_spike(&days[index], floor)).collect_vec();
        if passed.is_empty() {
            return None;
        }
        // A day belongs to the rise if it is nearer to the raised level than to the usual one.
        let is_raised = |day: &RefreshDay| {
            baselines.iter().any(|baseline| baseline.is_spike(day, floor))
                || passed.iter().any(|baseline| 2.0 * baseline.rise(day) >= baseline.rise(&days[index]))
        };
        let is_close = |one: usize, next: usize| days[next].date <= shifted(days[one].date, ONE_SPIKE_DAYS);
        let (mut first, mut last) = (index, index);
        while first > earliest && is_close(first - 1, first) && is_raised(&days[first - 1]) {
            first -= 1;
        }
        while let Some(next) =
            (last + 1..days.len()).take_while(|&next| is_close(last, next)).find(|&next| is_raised(&days[next]))
        {
            last = next;
        }
        let moved =
            baselines.iter().filter(|baseline| days[first..=last].iter().any(|day| baseline.is_spike(day, floor)));
        Some(Self { days: first..last + 1, moved: moved.map(|baseline| baseline.measure).collect(), baselines })
    }

    fn take_from(self, days: &mut [RefreshDay]) -> Spike {
        let take = |day: &mut RefreshDay| {
            let usual = |measure: Measure| {
                let baseline =
                    self.baselines.iter().find(|baseline| baseline.measure == measure && measure.of(day.used) > 0.0);
                baseline.map_or(measure.of(day.used), |baseline| baseline.usual(day))
            };
            let usual = Used { credits: usual(Measure::Credits), bytes: usual(Measure::Bytes), stored: 0.0 };
            SpikeDay { date: day.date, used: std::mem::replace(&mut day.used, usual), usual }
        };
        Spike { days: days[self.days].iter_mut().map(take).collect(), moved: self.moved }
    }
}

/// One measure in the weeks before a day. Figures are kept as logarithms, as noise is in proportion to size.
struct UsualLevel {
    measure: Measure,
    weekdays: HashMap<Weekday, f64>,
    /// Until a weekday has been seen twice, it is measured against the busier days.
    overall: f64,
    deviation: f64,
    added: f64,
}

impl UsualLevel {
    /// Only figures above zero count: a day without a refresh says nothing about the size of one. Nor does a day with
    /// a scheduled run.
    fn of(measure: Measure, earlier: &[RefreshDay], day: &RefreshDay) -> Option<Self> {
        let added = measure.of(day.added);
        let earlier = &earlier[earlier.partition_point(|other| other.date < shifted(day.date, -BASELINE_DAYS))..];
        let log = |other: &RefreshDay| {
            (other.date.weekday(), (measure.of(other.used) + added - measure.of(other.added)).ln())
        };
        let is_ordinary = |other: &&RefreshDay| measure.of(other.used) > 0.0 && other.scheduled == Used::default();
        let logs = earlier.iter().filter(is_ordinary).map(log).collect_vec();
        if logs.len() < FEWEST_SAMPLES {
            // Where nothing else is refreshed, a scheduled run is measured against its earlier runs alone.
            let nothing = Self { measure, weekdays: HashMap::new(), overall: f64::NEG_INFINITY, deviation: 0.0, added };
            return (logs.is_empty() && measure.of(day.scheduled) > 0.0).then_some(nothing);
        }
        let overall = quantile(logs.iter().map(|(_, log)| *log), 0.75);
        let weekdays = logs.into_iter().into_group_map();
        let steps = weekdays.values().flat_map(|logs| logs.array_windows().map(|[a, b]| (a - b).abs())).collect_vec();
        let medians = weekdays
            .into_iter()
            .filter(|(_, logs)| logs.len() >= 2)
            .map(|(weekday, logs)| (weekday, quantile(logs.into_iter(), 0.5)));
        Some(Self { measure, weekdays: medians.collect(), overall, deviation: deviation(steps), added })
    }

    fn usual(&self, day: &RefreshDay) -> f64 {
        let of_weekday = self.weekdays.get(&day.date.weekday()).unwrap_or(&self.overall).exp();
        of_weekday + self.measure.of(day.added) - self.added + self.measure.of(day.scheduled)
    }

    /// The logarithm of the day's figure over the usual one.
    fn rise(&self, day: &RefreshDay) -> f64 {
        (self.measure.of(day.used) / self.usual(day)).ln()
    }

    fn is_spike(&self, day: &RefreshDay, floor: Used) -> bool {
        self.rise(day) >= LEAST_FACTOR.ln().max(DEVIATIONS * self.deviation)
            && self.measure.of(day.used) - self.usual(day) >= self.measure.of(floor)
    }
}

/// The standard deviation of a day's logarithm, from how far each day is from the last of its weekday. A change of
/// level or an earlier spike barely moves it.
pub(super) fn deviation(steps: Vec<f64>) -> f64 {
    if steps.len() < FEWEST_SAMPLES { 0.0 } else { quantile(steps.into_iter(), 0.5) / 0.954 }
}

pub(super) fn quantile(values: impl Iterator<Item = f64>, share: f64) -> f64 {
    let sorted = values.sorted_by(f64::total_cmp).collect_vec();
    let place = share * (sorted.len() - 1) as f64;
    f64::midpoint(sorted[place.floor() as usize], sorted[place.ceil() as usize])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::date_of;

    /// Each spike's first day, its length and its excess credits.
    fn spikes(runs: &[(usize, f64)]) -> Vec<(i32, u64, f64)> {
        let credits = runs.iter().flat_map(|&(days, credits)| std::iter::repeat_n(credits, days));
        let day = |(number, credits)| RefreshDay {
            date: date_of(number),
            used: Used { credits, ..Used::default() },
            added: Used::default(),
            scheduled: Used::default(),
        };
        let found = find((0..).zip(credits).map(day).collect(), Used { credits: 1.0, bytes: 1.0, stored: 0.0 });
        let excess =
            |spike: &Spike| spike.days.iter().map(|day| day.used.credits - day.usual.credits).sum::<f64>().round();
        found
            .iter()
            .rev()
            .map(|spike| (spike.window().first.to_epoch_days(), spike.window().len(), excess(spike)))
            .collect()
    }

    #[test]
    fn a_lasting_rise_counts_every_day_against_the_level_before_it() {
        assert_eq!(spikes(&[(60, 10.0), (70, 20.0)]), [(60, 70, 700.0)]);
    }

    #[test]
    fn the_days_of_a_rise_that_fall_just_short_of_the_test_count_too() {
        assert_eq!(spikes(&[(60, 10.0), (2, 18.0), (1, 20.0), (5, 18.0), (20, 10.0)]), [(60, 8, 66.0)]);
    }

    #[test]
    fn a_spike_on_top_of_a_new_level_is_found_and_counted_once() {
        assert_eq!(spikes(&[(60, 10.0), (20, 20.0), (1, 60.0), (9, 20.0)]), [(60, 30, 300.0), (80, 1, 40.0)]);
    }
}
