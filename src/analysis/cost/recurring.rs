//! Large refreshes that come back on a schedule, such as a full reload at each month's end.
//!
//! They are expected, so the spike rule allows for them and the forecast counts them. What comes back every week needs
//! none of this, as both already go by the weekday.

use std::collections::BTreeMap;

use chrono::{Datelike, Months, NaiveDate, Weekday};
use itertools::{Itertools, iproduct};

use super::ledger::{Ledger, RegionLedger};
use super::spend::Used;
use super::spikes::{Measure, deviation, quantile};
use crate::analysis::context::data_window::DataWindow;
use crate::domain::{Coverage, Month, Window, shifted};

/// The length of an average month.
pub(super) const MONTH_DAYS: f64 = 365.25 / 12.0;

/// Long enough to show a yearly run three times.
pub(super) const HISTORY_DAYS: i64 = 3 * 366;
const YEAR_DAYS: i64 = 364;
/// A day is large at this many times the usual, and this many standard deviations above it.
const LEAST_FACTOR: f64 = 1.5;
const DEVIATIONS: f64 = 2.5;
/// A run may be so many days early or late, as when it waits for a working day.
const SLACK_DAYS: i64 = 2;
/// On a schedule, a run comes on its day with the first chance. Each other day of the slack has the second, and so has
/// no run at all.
const CHANCES: (f64, f64) = (0.75, 0.05);
/// A schedule must explain its runs so many times better than chance does. Many schedules are tried.
const LEAST_ODDS: f64 = 5000.0;
/// A run may be counted from the month's end if it comes in so many last days.
const CLOSING_DAYS: i64 = 10;
/// A schedule has at least so many runs, and the size of a run is expected from so many before it.
const FEWEST_RUNS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Schedule {
    /// Every so many days.
    Days(i64),
    /// Every so many months.
    Months(i32, DayOfMonth),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum DayOfMonth {
    /// In a shorter month it is the last day.
    Number(u32),
    /// So many days before the month's last.
    BeforeLast(i64),
    /// As in the second Tuesday. The fifth stands for the last.
    Weekday(u8, Weekday),
}

impl DayOfMonth {
    fn in_month(self, month: Month) -> Option<NaiveDate> {
        let first = month.first_day();
        match self {
            Self::Number(day) => first.with_day(day.min(first.num_days_in_month().into())),
            Self::BeforeLast(days) => Some(shifted(month.window().last, -days)),
            Self::Weekday(nth, weekday) => {
                let find = |nth| NaiveDate::from_weekday_of_month_opt(first.year(), first.month(), weekday, nth);
                find(nth).or_else(|| find(4))
            }
        }
    }
}

impl Schedule {
    /// Those that can have a run due on this day.
    fn through(day: NaiveDate) -> impl Iterator<Item = Self> {
        let nth = (day.day0() / 7 + 1) as u8;
        let days_of_month = [
            DayOfMonth::Weekday(nth, day.weekday()),
            DayOfMonth::Weekday(5, day.weekday()),
            DayOfMonth::Number(day.day()),
            DayOfMonth::BeforeLast((Month::of(day).window().last - day).num_days().min(CLOSING_DAYS - 1)),
        ];
        let days_of_month =
            days_of_month.into_iter().dedup().filter(move |one| one.in_month(Month::of(day)) == Some(day));
        let monthly = iproduct!([1, 2, 3, 6, 12], days_of_month).map(|(months, day)| Self::Months(months, day));
        (9..=31).chain([35, 42, 49, 56]).map(Self::Days).chain(monthly)
    }

    /// The day that is due so many turns after one that was, or before it.
    fn due(self, from: NaiveDate, turns: i32) -> Option<NaiveDate> {
        match self {
            Self::Days(days) => Some(shifted(from, days * i64::from(turns))),
            Self::Months(months, day) => {
                let step = Months::new((months * turns).unsigned_abs());
                let month = if turns < 0 { from.checked_sub_months(step) } else { from.checked_add_months(step) };
                day.in_month(Month::of(month?))
            }
        }
    }
}

/// One group's refreshes on a day on which they were far larger than expected.
#[derive(Clone, Copy)]
struct LargeDay {
    used: Used,
    /// That of its weekday, and of the schedules that were found so far.
    expected: Used,
    /// The excess as a multiple of the group's average day, in the measure that rose most.
    size: f64,
}

impl LargeDay {
    fn excess(&self) -> Used {
        each_measure(|measure| (measure.of(self.used) - measure.of(self.expected)).max(0.0))
    }
}

/// The large days that fit one schedule.
struct Runs {
    schedule: Schedule,
    /// Each run's due day and its actual one, ascending.
    days: Vec<(NaiveDate, NaiveDate)>,
}

/// A schedule whose last due run came.
#[derive(Clone, Debug)]
struct RunningSchedule {
    schedule: Schedule,
    last_due: NaiveDate,
    excess: Used,
}

/// The scheduled runs of one fulfillment group. Figures are what a run adds to the usual use of its weekday.
#[derive(Clone, Debug, Default)]
pub(super) struct RecurringRuns {
    past: BTreeMap<NaiveDate, Used>,
    running: Vec<RunningSchedule>,
    settled: NaiveDate,
}

/// Those of each group of a region, by its [key](RegionLedger::group_key).
pub(super) fn by_group<'a>(
    region_ledger: RegionLedger<'a>,
    ledger: &Ledger<'_>,
    data_window: &DataWindow,
) -> BTreeMap<(&'a str, usize), RecurringRuns> {
    let entries = region_ledger.entries(Window::ending(data_window.settled, HISTORY_DAYS)).iter();
    let routine = entries.filter(|entry| !entry.is_storage && entry.is_routine());
    let groups = routine.into_group_map_by(|entry| region_ledger.group_key(entry)).into_iter();
    groups
        .map(|(key, entries)| {
            let days = entries.iter().map(|entry| (entry.day, entry.used));
            (key, RecurringRuns::find(days, &ledger.read_of(key.1, data_window), data_window.settled))
        })
        .collect()
}

impl RecurringRuns {
    /// `refreshes` ascend, and none is after the settled day.
    fn find(refreshes: impl Iterator<Item = (NaiveDate, Used)>, read: &Coverage, settled: NaiveDate) -> Self {
        let mut found = Self { settled, ..Self::default() };
        let read = read.within(Window::ending(settled, HISTORY_DAYS));
        let Some(mut search) = ScheduleSearch::new(refreshes, read) else { return found };
        while let Some(runs) = search.best() {
            let excesses = runs.days.iter().map(|(_, day)| search.large[day].excess()).collect_vec();
            // The first runs have too few before them, and are set beside each other.
            let expected = |index: usize| {
                let before = &excesses[index.saturating_sub(FEWEST_RUNS)..][..FEWEST_RUNS];
                each_measure(|measure| quantile(before.iter().map(|excess| measure.of(*excess)), 0.5))
            };
            for (index, &(_, day)) in runs.days.iter().enumerate() {
                let total = found.past.entry(day).or_default();
                *total = *total + expected(index);
                search.expect(day, expected(index));
            }
            let (schedule, (last_due, _)) = (runs.schedule, runs.days[runs.days.len() - 1]);
            if schedule.due(last_due, 1).is_some_and(|next| !search.is_missed(next)) {
                found.running.push(RunningSchedule { schedule, last_due, excess: expected(excesses.len()) });
            }
        }
        found
    }

    /// What was expected of each run that came.
    pub fn past(&self) -> &BTreeMap<NaiveDate, Used> {
        &self.past
    }

    pub fn is_running(&self) -> bool {
        !self.running.is_empty()
    }

    /// What is expected on a day that has not settled, or was not read.
    pub fn on(&self, day: NaiveDate) -> Used {
        let is_due = |running: &&RunningSchedule| {
            let dues = (1..).map_while(|turns| running.schedule.due(running.last_due, turns));
            // A run that is late, and may still come, is expected on the next day.
            let is_late = |due: NaiveDate| Window::ending(self.settled, SLACK_DAYS).contains(due);
            let mut days = dues.map(|due| if is_late(due) { shifted(self.settled, 1) } else { due });
            days.find(|due| *due >= day) == Some(day)
        };
        self.running.iter().filter(is_due).map(|running| running.excess).sum()
    }

    /// What is expected on an average day.
    pub fn daily(&self) -> Used {
        let days = |schedule| match schedule {
            Schedule::Days(days) => days as f64,
            Schedule::Months(months, _) => f64::from(months) * MONTH_DAYS,
        };
        self.running.iter().map(|running| running.excess.times(1.0 / days(running.schedule))).sum()
    }
}

/// The large days of one group that no schedule has explained yet.
struct ScheduleSearch {
    large: BTreeMap<NaiveDate, LargeDay>,
    read: Coverage,
    /// In each measure, the multiple of the expected use from which a day is large.
    factors: Used,
    mean: Used,
}

impl ScheduleSearch {
    /// `None` if there are no refreshes, or nothing was read.
    fn new(refreshes: impl Iterator<Item = (NaiveDate, Used)>, read: Coverage) -> Option<Self> {
        let mut refreshes = refreshes.peekable();
        let life = Window::new(refreshes.peek()?.0, read.last()?);
        let mut days = life.days().map(|day| read.contains(day).then(Used::default)).collect_vec();
        for (day, used) in refreshes {
            if let Some(Some(total)) = days.get_mut((day - life.first).num_days() as usize) {
                *total = *total + used;
            }
        }
        let factors = each_measure(|measure| {
            let weeks_apart = days.iter().zip(days.iter().skip(7));
            let pairs = weeks_apart.filter_map(|(one, next)| Some((measure.of((*one)?), measure.of((*next)?))));
            let steps =
                pairs.filter(|(one, next)| *one > 0.0 && *next > 0.0).map(|(one, next)| (one / next).ln().abs());
            (DEVIATIONS * deviation(steps.collect())).exp().max(LEAST_FACTOR)
        });
        let mean = Used::mean(days.iter().flatten().copied())?;
        let mut search = Self { large: BTreeMap::new(), read, factors, mean };
        for (index, day) in life.days().enumerate() {
            if let Some((used, usual)) = days[index].zip(usual_of_weekday(&days, index)) {
                search.keep_if_large(day, used, usual);
            }
        }
        Some(search)
    }

    fn keep_if_large(&mut self, day: NaiveDate, used: Used, expected: Used) {
        let size = |measure: Measure| {
            let (used, expected) = (measure.of(used), measure.of(expected));
            (used > measure.of(self.factors) * expected).then(|| (used - expected) / measure.of(self.mean))
        };
        if let Some(size) = Measure::ALL.into_iter().filter_map(size).reduce(f64::max) {
            self.large.insert(day, LargeDay { used, expected, size });
        }
    }

    /// What a run leaves unexplained may be on a schedule too, as when a monthly run is larger at each quarter's end.
    fn expect(&mut self, day: NaiveDate, excess: Used) {
        if let Some(large) = self.large.remove(&day) {
            self.keep_if_large(day, large.used, large.expected + excess);
        }
    }

    /// The schedule that explains most, if any is beyond chance.
    fn best(&self) -> Option<Runs> {
        let last_year = self.large.range(shifted(self.read.last()?, -YEAR_DAYS - 7)..).map(|(day, _)| *day);
        let tried = last_year.flat_map(|day| Schedule::through(day).filter_map(move |one| self.runs(one, day)));
        let scored = tried.map(|runs| (self.log_odds(&runs), runs)).filter(|(odds, _)| *odds >= LEAST_ODDS.ln());
        scored.max_by(|one, other| one.0.total_cmp(&other.0)).map(|(_, runs)| runs)
    }

    /// The large day that is nearest to a due one.
    fn run_for(&self, due: NaiveDate) -> Option<NaiveDate> {
        let near = self.large.range(shifted(due, -SLACK_DAYS)..=shifted(due, SLACK_DAYS)).map(|(day, _)| *day);
        near.min_by_key(|day| (*day - due).abs())
    }

    /// Whether every day on which a run that did not come could have come was read.
    fn is_missed(&self, due: NaiveDate) -> bool {
        self.read.unread_in(Window::new(shifted(due, -SLACK_DAYS), shifted(due, SLACK_DAYS))) == 0
    }

    /// The runs before and after a large day, up to two missed ones in a row. `None` if they are too few.
    fn runs(&self, schedule: Schedule, through: NaiveDate) -> Option<Runs> {
        let span = Window::new(shifted(self.read.first()?, -SLACK_DAYS), shifted(self.read.last()?, SLACK_DAYS));
        let mut days = vec![(through, through)];
        for direction in [-1, 1] {
            let dues = (1..).map_while(|turns| schedule.due(through, direction * turns));
            let mut missed = 0;
            for due in dues.take_while(|due| span.contains(*due)) {
                match self.run_for(due) {
                    Some(day) => {
                        days.push((due, day));
                        missed = 0;
                    }
                    None => missed += u32::from(self.is_missed(due)),
                }
                if missed == 2 {
                    break;
                }
            }
        }
        days.sort_unstable();
        (days.len() >= FEWEST_RUNS).then_some(Runs { schedule, days })
    }

    /// How much likelier these runs are on their schedule than by chance, as a logarithm. Chance is how often the
    /// other days, from a quarter before the first run to the last, were about as large.
    fn log_odds(&self, Runs { schedule, days }: &Runs) -> f64 {
        let ((first_due, first), (last_due, last)) = (days[0], days[days.len() - 1]);
        let least_size = quantile(days.iter().map(|(_, day)| self.large[day].size), 0.25) / 2.0;
        let around = Window::new(shifted(first, -91), shifted(last, 7));
        let is_run = |day: &NaiveDate| days.binary_search_by_key(day, |(_, run)| *run).is_ok();
        let others = self.large.range(around.first..=around.last);
        let others = others.filter(|(day, large)| large.size >= least_size && !is_run(day)).count();
        let chance = (others as f64 + 0.5) / self.read.read_in(around) as f64;

        let dues = (0..).map_while(|turns| schedule.due(first_due, turns)).take_while(|due| *due <= last_due);
        let odds = dues.map(|due| match days.binary_search_by_key(&due, |(due, _)| *due).map(|index| days[index].1) {
            Ok(day) if day == due => CHANCES.0 / chance,
            Ok(_) => CHANCES.1 / chance,
            Err(_) if self.is_missed(due) => CHANCES.1,
            Err(_) => 1.0,
        });
        // Some schedule fits any one day, so one run proves nothing.
        odds.map(f64::ln).sum::<f64>() + chance.ln()
    }
}

/// The median of the same weekday in the four weeks on each side. Of two middle values it takes the smaller, as a run
/// may come every other week.
fn usual_of_weekday(days: &[Option<Used>], index: usize) -> Option<Used> {
    let others = (index.checked_sub(28).unwrap_or(index % 7)..=index + 28).step_by(7).filter(|other| *other != index);
    let mut others = others.filter_map(|other| *days.get(other)?).collect_vec();
    let middle = others.len().checked_sub(1)? / 2;
    Some(each_measure(|measure| {
        measure.of(*others.select_nth_unstable_by(middle, |a, b| measure.of(*a).total_cmp(&measure.of(*b))).1)
    }))
}

fn each_measure(mut figure: impl FnMut(Measure) -> f64) -> Used {
    Used { credits: figure(Measure::Credits), bytes: figure(Measure::Bytes), stored: 0.0 }
}
