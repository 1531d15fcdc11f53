//! A consumer's usual week: its queries, their pattern over its days, and how much both vary.

use std::ops::Range;

use itertools::Itertools;

/// The usual week is the median of the latest weeks: at most the first of these, and at least the second.
const BASELINE_WEEKS: (usize, usize) = (16, 4);
/// With fewer queries in a usual week, chance alone halves or doubles them.
pub(super) const FEWEST_QUERIES: f64 = 3.0;

/// A consumer's usual week.
#[derive(Clone, Copy)]
pub(super) struct UsualWeek {
    pub queries: f64,
    pub active_days: f64,
    pub sizes: DaySizes,
    /// The part of them on each day of the week, counted from the series' first day.
    shares: [f64; 7],
    /// The standard deviation of the logarithm of a week's queries.
    pub noise: f64,
}

/// The usual size of an active day, as the logarithm of its queries.
#[derive(Clone, Copy)]
pub(super) struct DaySizes {
    /// For each day of the week. Nothing for one that has too few of the week's queries to show a change.
    pub means: [Option<f64>; 7],
    /// Around those means.
    pub variance: f64,
    pub days: f64,
}

impl DaySizes {
    fn of(weeks: &[[f64; 7]], shares: &[f64; 7]) -> Self {
        let sizes = |day: usize| weeks.iter().map(move |week| week[day]).filter(|queries| *queries > 0.0).map(f64::ln);
        let means: [Option<f64>; 7] = std::array::from_fn(|day| {
            (shares[day] >= 0.04).then(|| sizes(day).sum::<f64>() / sizes(day).count() as f64)
        });
        let squares =
            (0..7).flat_map(|day| sizes(day).filter_map(move |size| Some((size - means[day]?).powi(2)))).collect_vec();
        let freedom = squares.len().saturating_sub(means.iter().flatten().count()).max(1);
        Self { means, variance: squares.iter().sum::<f64>() / freedom as f64, days: squares.len() as f64 }
    }
}

/// Of the weeks' queries. Nothing if there are too few weeks or queries for a usual week.
fn median(weeks: impl Iterator<Item = [f64; 7]>) -> Option<f64> {
    let (mut totals, mut count) = ([0.0; BASELINE_WEEKS.0], 0);
    for (total, week) in totals.iter_mut().zip(weeks) {
        (*total, count) = (week.into_iter().sum(), count + 1);
    }
    totals[..count].sort_unstable_by(f64::total_cmp);
    let median = (count >= BASELINE_WEEKS.1).then(|| f64::midpoint(totals[count / 2], totals[(count - 1) / 2]));
    median.filter(|median| *median >= FEWEST_QUERIES)
}

impl UsualWeek {
    fn of(weeks: &[[f64; 7]]) -> Option<Self> {
        let total = |week: &[f64; 7]| week.iter().sum::<f64>();
        let queries = median(weeks.iter().copied())?;
        let active = weeks.iter().filter(|week| total(week) > 0.0).collect_vec();
        let shares = std::array::from_fn(|day| {
            active.iter().map(|week| week[day] / total(week)).sum::<f64>() / active.len() as f64
        });
        // A holiday or a backfill is no noise, so the farthest quarter of the weeks is left out. For a normal
        // distribution, the mean distance of the rest is 0.514 of its standard deviation.
        let distances =
            weeks.iter().map(total).map(|week| ((week + 0.5) / (queries + 0.5)).ln().abs()).sorted_by(f64::total_cmp);
        let kept = weeks.len() - weeks.len() / 4;
        let noise = distances.take(kept).sum::<f64>() / kept as f64 / 0.514;
        // Few weeks may agree by chance.
        let noise = noise.max(queries.sqrt().recip()) * (BASELINE_WEEKS.0 as f64 / weeks.len() as f64).sqrt().sqrt();
        let active_days = weeks.iter().flatten().filter(|queries| **queries > 0.0).count() as f64 / active.len() as f64;
        Some(Self { queries, active_days, sizes: DaySizes::of(weeks, &shares), shares, noise })
    }

    pub fn on(&self, day: usize) -> f64 {
        self.queries * self.shares[day % 7]
    }
}

/// The usual week before each week of a series. Each is worked out once, as seven days share it.
pub(super) struct UsualWeeks {
    /// `None` for a week with an unknown day, or one that is no guide to the usual.
    weeks: Vec<Option<[f64; 7]>>,
    /// The indexes of the weeks that are no guide.
    left_out: Vec<Range<usize>>,
    known: Vec<Option<Option<UsualWeek>>>,
    medians: Vec<Option<Option<f64>>>,
    /// The weeks at which new levels began, oldest first. None before the last of them is used.
    starts: Vec<usize>,
}

impl UsualWeeks {
    pub fn new(queries: &[Option<f64>]) -> Self {
        let whole = |week: &[Option<f64>]| week.iter().flatten().copied().collect_array();
        let weeks = queries.chunks(7).map(whole).collect_vec();
        let (known, medians) = (vec![None; weeks.len()], vec![None; weeks.len()]);
        Self { known, medians, weeks, left_out: Vec::new(), starts: Vec::new() }
    }

    /// The same levels and exceptions, over other figures for the same days.
    pub fn with_queries(&self, queries: &[Option<f64>]) -> Self {
        let mut usual_weeks =
            Self { left_out: self.left_out.clone(), starts: self.starts.clone(), ..Self::new(queries) };
        self.left_out.iter().for_each(|weeks| usual_weeks.weeks[weeks.clone()].fill(None));
        usual_weeks
    }

    fn baseline(&self, day: usize) -> impl Iterator<Item = [f64; 7]> {
        let earlier = self.weeks.get(self.starts.last().copied().unwrap_or(0)..day / 7).unwrap_or_default();
        earlier.iter().rev().flatten().copied().take(BASELINE_WEEKS.0)
    }

    pub fn before(&mut self, day: usize) -> Option<UsualWeek> {
        let usual = self.known[day / 7].unwrap_or_else(|| UsualWeek::of(&self.baseline(day).collect_vec()));
        *self.known[day / 7].insert(usual)
    }

    /// Only its queries, which take far less work.
    pub fn queries_before(&mut self, day: usize) -> Option<f64> {
        let queries = self.medians[day / 7].unwrap_or_else(|| median(self.baseline(day)));
        *self.medians[day / 7].insert(queries)
    }

    /// From this day on, the usual is a new level.
    pub fn start_at(&mut self, day: usize) {
        self.starts.push(day.div_ceil(7));
        self.known.fill(None);
        self.medians.fill(None);
    }

    /// These days were at another level, and the usual is again what it was before them.
    pub fn go_back(&mut self, days: Range<usize>) {
        self.starts.pop_if(|start| *start == days.start.div_ceil(7));
        let weeks = days.start / 7..days.end.div_ceil(7).max(days.start / 7);
        self.weeks[weeks.clone()].fill(None);
        self.left_out.push(weeks);
        self.known.fill(None);
        self.medians.fill(None);
    }
}
