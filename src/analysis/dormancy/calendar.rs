//! Counts the days on which a consumer could have been expected.

use chrono::{Datelike, NaiveDate, Weekday};
use itertools::Itertools;

use crate::config::QuietPeriod;
use crate::domain::{Coverage, Window, shifted};

/// The days on which a consumer does not query.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DaysOff {
    pub saturday: bool,
    pub sunday: bool,
    /// From 24 December to 1 January.
    pub year_end: bool,
    /// The days that most weekday users took off.
    pub holidays: bool,
    /// The quiet periods that are for weekday users only.
    pub weekday_quiet: bool,
}

impl DaysOff {
    /// Those of someone who rests on either day of the weekend, or on neither.
    pub fn resting_on(saturday: bool, sunday: bool) -> Self {
        let rests = saturday || sunday;
        Self { saturday, sunday, year_end: rests, holidays: rests, weekday_quiet: rests }
    }

    pub fn keeps_weekends(self) -> bool {
        self.saturday || self.sunday
    }

    /// What a day that counts is called.
    pub fn counting_weekends(self) -> Self {
        Self { saturday: false, sunday: false, ..self }
    }

    /// Only what the provider has configured, which is all that a fixed limit skips.
    pub fn configured(self) -> Self {
        Self { weekday_quiet: self.weekday_quiet, ..Self::default() }
    }

    fn bits(self) -> usize {
        [self.saturday, self.sunday, self.year_end, self.holidays, self.weekday_quiet]
            .into_iter()
            .fold(0, |bits, is_off| 2 * bits + usize::from(is_off))
    }
}

/// A day counts if it was read, is in no quiet period, and is no day off.
pub struct Calendar {
    coverage: Coverage,
    first: NaiveDate,
    /// For each year from that of `first`, the days from `first` to the eve of that year.
    year_starts: Vec<i32>,
    /// For each [`DaysOff::bits`], entry `n` counts the first `n` days.
    running: [Vec<u32>; 32],
}

impl Calendar {
    pub fn new(coverage: &Coverage, quiet: &[QuietPeriod]) -> Self {
        Self::with_weekday_breaks(coverage, quiet, &[], &[])
    }

    /// `weekday_quiet` and the ascending `holidays` are days off for weekday users alone.
    pub(super) fn with_weekday_breaks(
        coverage: &Coverage,
        quiet: &[QuietPeriod],
        weekday_quiet: &[QuietPeriod],
        holidays: &[NaiveDate],
    ) -> Self {
        // It runs on past the coverage as if those days will be read, to say when a silence would become unusual.
        let last = coverage.last().unwrap_or_default();
        let span = Window::new(coverage.first().unwrap_or_default(), shifted(last, 400));
        let is_in = |periods: &[QuietPeriod], day| periods.iter().any(|period| period.contains(day));
        let off_for = |day: NaiveDate| DaysOff {
            saturday: day.weekday() == Weekday::Sat,
            sunday: day.weekday() == Weekday::Sun,
            year_end: (day.month() == 12 && day.day() >= 24) || day.ordinal() == 1,
            holidays: holidays.binary_search(&day).is_ok(),
            weekday_quiet: is_in(weekday_quiet, day),
        };
        let is_open = |day| (day > last || coverage.contains(day)) && !is_in(quiet, day);
        let days = span.days().map(|day| is_open(day).then(|| off_for(day).bits())).collect_vec();
        let running = std::array::from_fn(|rest| {
            let counted = days.iter().scan(0, |count, off| {
                *count += u32::from(off.is_some_and(|off| off & rest == 0));
                Some(*count)
            });
            [0].into_iter().chain(counted).collect()
        });
        let eves = (span.first.year()..=span.last.year()).filter_map(|year| NaiveDate::from_yo_opt(year, 1));
        let year_starts = eves.map(|start| start.to_epoch_days() - 1 - span.first.to_epoch_days()).collect();
        Self { coverage: coverage.clone(), first: span.first, year_starts, running }
    }

    pub(super) fn coverage(&self) -> &Coverage {
        &self.coverage
    }

    pub(super) fn count(&self, rest: DaysOff, window: Window) -> u32 {
        self.before_place(rest, self.place(window.last) + 1).saturating_sub(self.before(rest, window.first))
    }

    /// The day on which so many days after `day` have been counted. Holidays after `settled` are not known yet.
    pub(super) fn reaches(&self, rest: DaysOff, day: NaiveDate, days: u32, settled: NaiveDate) -> Option<NaiveDate> {
        let so_far = self.count(rest, Window::new(shifted(day, 1), settled));
        let (rest, day, days) = match so_far < days {
            true => (DaysOff { holidays: false, ..rest }, day.max(settled), days - so_far),
            false => (rest, day, days),
        };
        let (running, target) = (&self.running[rest.bits()], self.before(rest, shifted(day, 1)) + days);
        // No day counts twice, so it lies at least so many days ahead, and seldom many more.
        let nearest = usize::try_from(self.place(day) + 1).unwrap_or(0).min(running.len() - 1) + days as usize;
        let index = match running.get(nearest) {
            Some(&count) if count == target && days > 0 => nearest,
            _ => running.partition_point(|&count| count < target),
        };
        (index < running.len()).then(|| shifted(self.first, index as i64 - 1))
    }

    /// The days that count between each of some ascending days and the next.
    pub(super) fn pauses(&self, rest: DaysOff, days: &[NaiveDate]) -> impl Iterator<Item = u32> {
        let before = move |place| self.before_place(rest, place);
        let mut passed = days.first().map_or(0, |&first| before(self.place(first) + 1));
        days.iter().skip(1).map(move |&day| {
            let place = self.place(day);
            before(place) - std::mem::replace(&mut passed, before(place + 1))
        })
    }

    /// How many days before this one count.
    pub(super) fn before(&self, rest: DaysOff, day: NaiveDate) -> u32 {
        self.before_place(rest, self.place(day))
    }

    #[inline]
    fn before_place(&self, rest: DaysOff, place: i32) -> u32 {
        let running = &self.running[rest.bits()];
        running[usize::try_from(place).unwrap_or(0).min(running.len() - 1)]
    }

    /// The days from the calendar's first to this one. A replay asks this for each day of each rhythm that it learns.
    #[inline]
    pub(super) fn place(&self, day: NaiveDate) -> i32 {
        match self.year_starts.get((day.year() - self.first.year()) as usize) {
            Some(start) => start + day.ordinal() as i32,
            None => day.to_epoch_days() - self.first.to_epoch_days(),
        }
    }
}
