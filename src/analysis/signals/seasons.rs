//! Busy and quiet times that come back: in each month or quarter, or at the same time of the year.

use std::ops::Range;

use chrono::{Datelike, NaiveDate};
use itertools::Itertools;

use super::usual_week::FEWEST_QUERIES;
use crate::domain::{Month, Window, shifted};

/// Every month is cut into so many parts, whatever its length.
const MONTH_PARTS: usize = 30;
/// In a season, the busiest tenth of the cycle has at least so many times the queries of the quietest tenth.
const LEAST_SWING: f64 = 2.5;
/// A cycle shows the season if most of its busy days have so many times the queries of most of its quiet days.
const LEAST_CONTRAST: f64 = 1.7;
/// The ends of the slope that a step makes are looked for within so many parts.
const SLOPE_PARTS: usize = 5;

/// A year of whole weeks, so that each day is set beside its own weekday.
pub(super) const YEAR_DAYS: usize = 364;
/// A yearly season may come so many days earlier or later.
const YEAR_SLACK_DAYS: usize = 14;
/// A step is measured from at most so many days before it, and at least so many.
const DAYS_BEFORE_STEP: (usize, usize) = (112, 21);
/// A smaller step than this was no season.
const LEAST_STEP: f64 = 2.0;
/// Two years are alike within this factor.
const ALIKE: f64 = 2.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cycle {
    Month,
    Quarter,
}

impl Cycle {
    fn months(self) -> usize {
        match self {
            Self::Month => 1,
            Self::Quarter => 3,
        }
    }

    /// The fewest cycles that must show a season, and the most that are looked at.
    fn repeats(self) -> (usize, usize) {
        match self {
            Self::Month => (3, 6),
            Self::Quarter => (2, 4),
        }
    }

    /// The part of the cycle at which a month begins.
    fn first_part(self, month: Month) -> usize {
        month.number() as usize % self.months() * MONTH_PARTS
    }

    /// The parts of one cycle's months, from the cycle's first.
    fn parts_of(self, months: &[MonthOfUse]) -> Vec<Option<f64>> {
        months.iter().sorted_by_key(|month| self.first_part(month.month)).flat_map(|month| month.parts).collect()
    }
}

/// One whole month. Each part has the queries of the seven days around it, or `None` if one of those is unknown.
pub(super) struct MonthOfUse {
    month: Month,
    parts: [Option<f64>; MONTH_PARTS],
    /// The queries of its quieter and its busier parts, without the farthest tenth at each end.
    range: Option<(f64, f64)>,
}

impl MonthOfUse {
    /// `week_around` is asked about days counted from the month's first.
    pub fn of(month: Month, week_around: impl Fn(usize) -> Option<f64>) -> Self {
        let days = month.window().len() as usize;
        let parts = std::array::from_fn(|part| week_around((2 * part + 1) * days / (2 * MONTH_PARTS)));
        let level = |share| quantile(parts.iter().flatten().copied(), share);
        Self { month, parts, range: level(0.1).zip(level(0.9)) }
    }
}

/// How a consumer's queries rise and fall within each month or quarter.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Season {
    pub cycle: Cycle,
    /// For each part of the cycle, its queries as a multiple of a quiet part's. `None` where too few are usual to judge.
    factors: Vec<Option<f64>>,
}

impl Season {
    /// `months` follow each other, and the latest is last.
    pub fn learn(months: &[MonthOfUse]) -> Option<Self> {
        // A monthly season is a quarterly one too, so the quarter must explain far more to be chosen.
        match [Cycle::Month, Cycle::Quarter].map(|cycle| Self::fit(cycle, months)) {
            [Some((_, monthly_error)), Some((season, error))] if 2.0 * error < monthly_error => Some(season),
            [monthly, quarterly] => monthly.or(quarterly).map(|(season, _)| season),
        }
    }

    pub fn factor(&self, day: NaiveDate) -> Option<f64> {
        let part = (2 * day.day0() as usize + 1) * MONTH_PARTS / (2 * usize::from(day.num_days_in_month()));
        self.factors[self.cycle.first_part(Month::of(day)) + part]
    }

    /// The mean over some days. Those on which next to nothing is usual count as 0.
    pub fn mean_factor(&self, days: Window) -> f64 {
        days.days().filter_map(|day| self.factor(day)).sum::<f64>() / days.len() as f64
    }

    /// The queries of each day from `first`, as they would be if every day were in a quiet part of the cycle.
    pub fn adjust(&self, first: NaiveDate, queries: &[Option<f64>]) -> Vec<Option<f64>> {
        let adjusted = |(queries, day): (&Option<f64>, i64)| Some((*queries)? / self.factor(shifted(first, day))?);
        queries.iter().zip(0..).map(adjusted).collect()
    }

    /// The season of this cycle if there is one, with the mean distance of the queries from it as a logarithm.
    fn fit(cycle: Cycle, months: &[MonthOfUse]) -> Option<(Self, f64)> {
        let (fewest, most) = cycle.repeats();
        let cycles = months.rchunks_exact(cycle.months()).take(most);
        let needed = fewest.max((2 * cycles.len()).div_ceil(3));
        // Most consumers have no season, which this shows with little work.
        if cycles.clone().filter(|months| swings(months)).count() < needed {
            return None;
        }
        let cycles = at_one_level(cycles.map(|months| cycle.parts_of(months)).collect())?;
        // Nor have those with very few queries.
        if cycles.iter().flatten().flatten().all(|queries| *queries < LEAST_SWING * FEWEST_QUERIES) {
            return None;
        }
        let typical = |part: usize| quantile(cycles.iter().filter_map(|parts| parts[part]), 0.5);
        let profile = (0..cycle.months() * MONTH_PARTS).map(typical).collect_vec();
        let levels = || profile.iter().flatten().copied();
        let (quiet, busy) = (quantile(levels(), 0.1)?.max(FEWEST_QUERIES), quantile(levels(), 0.9)?);
        if busy < LEAST_SWING * quiet {
            return None;
        }

        let between = (quiet * busy).sqrt();
        let shows_it = |parts: &&Vec<Option<f64>>| {
            let side = |is_busy: bool| {
                let known = parts.iter().zip(&profile).filter_map(|(seen, level)| seen.zip(*level));
                known.filter(move |(_, level)| (*level >= between) == is_busy).map(|(seen, _)| seen)
            };
            let sides = quantile(side(true), 0.25).zip(quantile(side(false), 0.75));
            sides.is_some_and(|(busy, quiet)| busy >= LEAST_CONTRAST * quiet.max(FEWEST_QUERIES))
        };
        if cycles.iter().filter(shows_it).count() < needed {
            return None;
        }

        let distance =
            |(seen, level): (&Option<f64>, &Option<f64>)| Some((((*seen)? + 1.0) / ((*level)? + 1.0)).ln().abs());
        let distances = cycles.iter().flat_map(|parts| parts.iter().zip(&profile).filter_map(distance)).collect_vec();
        let error = distances.iter().sum::<f64>() / distances.len() as f64;
        let unit = quantile(levels().filter(|level| *level >= FEWEST_QUERIES), 0.1)?;
        let factor = |level: &Option<f64>| level.filter(|level| *level >= FEWEST_QUERIES).map(|level| level / unit);
        Some((Self { cycle, factors: sharpened(&profile).iter().map(factor).collect() }, error))
    }
}

/// Whether some months vary as much as a season would.
fn swings(months: &[MonthOfUse]) -> bool {
    let levels = months.iter().filter_map(|month| month.range).flat_map(|(quiet, busy)| [quiet, busy]);
    levels.minmax().into_option().is_some_and(|(quiet, busy)| busy >= LEAST_SWING * quiet)
}

/// Scales each cycle to the median of their means, so that growth or a fall between them is not taken for a season.
fn at_one_level(mut cycles: Vec<Vec<Option<f64>>>) -> Option<Vec<Vec<Option<f64>>>> {
    let level = |parts: &[Option<f64>]| mean(parts, 0..parts.len()).filter(|mean| *mean > 0.0);
    let common = quantile(cycles.iter().filter_map(|parts| level(parts)), 0.5)?;
    for parts in &mut cycles {
        let scale = level(parts).map_or(1.0, |level| common / level);
        parts.iter_mut().flatten().for_each(|queries| *queries *= scale);
    }
    Some(cycles)
}

/// Sums of seven days turn a step into a slope. This moves each part of a steep slope to one of its ends. The
/// upper end takes more of them, as one busy day that was expected to be quiet would hide a fall.
fn sharpened(profile: &[Option<f64>]) -> Vec<Option<f64>> {
    let sharpen = |(part, level): (usize, &Option<f64>)| {
        let around = profile.iter().cycle().skip(part + profile.len() - SLOPE_PARTS).take(2 * SLOPE_PARTS + 1);
        let (low, high) = around.flatten().copied().minmax().into_option()?;
        level.map(|level| match level < low + (high - low) / 3.0 {
            _ if high < LEAST_CONTRAST * low => level,
            true => low,
            false => high,
        })
    };
    profile.iter().enumerate().map(sharpen).collect()
}

/// Of two middle values it takes the larger, so that a holiday in one of two cycles is not expected again.
fn quantile(values: impl Iterator<Item = f64>, share: f64) -> Option<f64> {
    let mut values = values.collect_vec();
    let index = (share * values.len().checked_sub(1)? as f64).round() as usize;
    Some(*values.select_nth_unstable_by(index, f64::total_cmp).1)
}

/// Whether the step from the weeks before `run` to its days was also taken a year earlier, and was undone since.
/// `size` turns a ratio of queries into a factor in the direction of the step.
pub(super) fn is_as_last_year(queries: &[Option<f64>], run: &Range<usize>, size: impl Fn(f64) -> f64) -> bool {
    (YEAR_DAYS - YEAR_SLACK_DAYS..=YEAR_DAYS + YEAR_SLACK_DAYS).step_by(7).any(|year| {
        // The mean queries now and then, over the days that are known in both years.
        let means = |days: Range<usize>, fewest: usize| {
            let pairs = days.filter_map(|day| queries[day].zip(queries[day.checked_sub(year)?])).collect_vec();
            let mean = |of: fn(&(f64, f64)) -> f64| pairs.iter().map(of).sum::<f64>() / pairs.len() as f64;
            (pairs.len() >= fewest).then(|| (mean(|pair| pair.0), mean(|pair| pair.1)))
        };
        let before = means(run.start.saturating_sub(DAYS_BEFORE_STEP.0)..run.start, DAYS_BEFORE_STEP.1);
        before.zip(means(run.clone(), run.len() / 2)).is_some_and(|((before, before_then), (now, then))| {
            let (step, step_then) = (size(now / before), size(then / before_then));
            step_then.is_finite()
                && step_then >= LEAST_STEP
                && step < ALIKE * step_then
                && size(before / before_then) < ALIKE
        })
    })
}

/// Whether a fall like the one that showed on the days of `fall` was over, last year, for the four weeks up to `day`.
pub(super) fn was_over_last_year(queries: &[Option<f64>], fall: &Range<usize>, day: usize) -> bool {
    let level_then = |days: Range<usize>| mean(queries, days.start.checked_sub(YEAR_DAYS)?..days.end - YEAR_DAYS);
    let low = level_then(fall.clone());
    let is_back = |week: usize| {
        let level = level_then(day + 1 - 7 * (week + 1)..day + 1 - 7 * week);
        level.zip(low).is_some_and(|(level, low)| level > LEAST_STEP * low)
    };
    (0..4).all(is_back)
}

/// The mean of the queries on the known ones of some days.
pub(super) fn mean(queries: &[Option<f64>], days: Range<usize>) -> Option<f64> {
    let known = queries[days].iter().flatten();
    Some(known.clone().sum1::<f64>()? / known.count() as f64)
}
