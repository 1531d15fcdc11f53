//! `volume_drop` and `expanding`: queries that move far from a consumer's usual week, and stay there.
//!
//! One pass over the settled days finds every shift, each from the days up to its own. The usual week is frozen when
//! a shift opens, so a low level that lasts does not come to look normal. Where a consumer has a busy time in each month
//! or quarter, the rules see their queries with that season taken out.

use std::ops::Range;

use chrono::NaiveDate;
use itertools::Itertools;

use super::evidence::{Evidence, RecoveryEvidence, VolumeChange};
use super::seasons::{self, MonthOfUse, Season};
use super::signal::{Detected, GROWTH_DAYS, JudgedDay, OPEN_DAYS, Recovery, Subject};
use super::usual_week::{DaySizes, UsualWeek, UsualWeeks};
use crate::domain::{Month, SignalKind, Window, shifted};

/// A shift must also be this many of the consumer's own week-to-week deviations.
const DEVIATIONS: f64 = 2.5;
/// And the size of their active days must have moved by this many standard errors.
const STANDARD_ERRORS: f64 = 3.75;
/// The drift of anyone's level over a few weeks, as a logarithm. No number of days averages it out.
const DRIFT: f64 = 0.25;
/// A shift is over once both weeks of this many days are within that factor of the usual.
const RETURN_DAYS: usize = 14;
const RETURN_FACTOR: f64 = 1.4;
/// A rise that is over sooner than this was a surge, and its end is no fall.
const SURGE_DAYS: usize = 63;
/// The level that a reason gives is that of at most so many of the latest weeks.
const LEVEL_WEEKS: u64 = 2;
/// In a seasonal shift it is that of up to a whole quarter, as the latest weeks may be quiet ones anyway.
const QUARTER_WEEKS: u64 = 13;
/// A month joins the season at least so many days after its end. A fall that began in it has opened by then.
const SEASON_DELAY_DAYS: usize = 19;
const LONGEST_MONTH_DAYS: usize = 31;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Direction {
    Down,
    Up,
}

/// What opens a shift. Each factor is against the usual week: a divisor for a fall, and a multiple for a rise.
struct Rule {
    direction: Direction,
    days: usize,
    /// What those days must reach together.
    factor: f64,
    /// Their first, middle and last so many days must each have queries, and reach `part_factor`.
    part_days: usize,
    part_factor: f64,
}

const RULES: [Rule; 3] = [
    // That is longer than two weeks' holiday with its three weekends.
    Rule { direction: Direction::Down, days: 18, factor: 3.0, part_days: 7, part_factor: 1.7 },
    // What is left may be so little that some weeks have no query.
    Rule { direction: Direction::Down, days: 42, factor: 6.0, part_days: 14, part_factor: 3.0 },
    Rule { direction: Direction::Up, days: 23, factor: 2.75, part_days: 7, part_factor: 1.5 },
];

impl Rule {
    /// The last, middle and first days of a run.
    fn parts(&self, run: &Range<usize>) -> [Range<usize>; 3] {
        let middle = run.start + (self.days - self.part_days) / 2;
        [run.end - self.part_days, middle, run.start].map(|first| first..first + self.part_days)
    }
}

/// Entry `n` has the queries and the unknown days among a series' first `n` days.
struct RunningTotals(Vec<(f64, u32)>);

impl RunningTotals {
    fn of(queries: &[Option<f64>]) -> Self {
        let mut totals = vec![(0.0, 0); queries.len() + 1];
        for (day, queries) in queries.iter().enumerate() {
            totals[day + 1] = (totals[day].0 + queries.unwrap_or(0.0), totals[day].1 + u32::from(queries.is_none()));
        }
        Self(totals)
    }

    /// Nothing if one of the days is unknown.
    fn within(&self, days: Range<usize>) -> Option<f64> {
        let (before, after) = (self.0[days.start], self.0[days.end]);
        (before.1 == after.1).then_some(after.0 - before.0)
    }
}

impl Direction {
    /// Whether there are no queries, or they miss the factor by more than rounding could explain.
    fn is_clearly_short(self, seen: f64, usual: f64, factor: f64) -> bool {
        let (larger, smaller) = if self == Self::Down { (usual, seen) } else { (seen, usual) };
        seen == 0.0 || larger < 0.999 * factor * smaller
    }

    /// How far a ratio to the usual is in this direction.
    fn factor(self, ratio: f64) -> f64 {
        if self == Self::Down { ratio.recip() } else { ratio }
    }

    fn open_days(self) -> usize {
        (if self == Self::Down { OPEN_DAYS } else { GROWTH_DAYS }) as usize
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Shift {
    pub direction: Direction,
    /// The first day at the new level.
    pub since: NaiveDate,
    /// The settled day on which it had lasted long enough.
    pub opened_on: NaiveDate,
    /// With a season, that of its quiet time.
    pub usual_week: f64,
    season: Option<Season>,
    pub end: Option<ShiftEnd>,
}

impl Shift {
    /// What it comes to on a day. `series` gives the consumer's queries on some days.
    pub fn signal(&self, subject: Subject, day: JudgedDay<'_>, series: impl Fn(Window) -> Series) -> Option<Detected> {
        let kind = if self.direction == Direction::Down { SignalKind::VolumeDrop } else { SignalKind::Expanding };
        let settled = day.settled;
        let mut end = self.end.filter(|end| end.on <= settled);
        // The search has come to take a low level for the usual one, but it is a risk while the contract lasts.
        let is_kept = end.take_if(|end| kind.is_risk() && !end.has_returned && day.keeps_open(self.since)).is_some();
        if end.is_some_and(|end| !end.has_returned || !kind.is_risk()) {
            return None;
        }
        // Whole weeks, so that each day of the week weighs the same.
        let most_weeks = if (self.season.is_some() || is_kept) && end.is_none() { QUARTER_WEEKS } else { LEVEL_WEEKS };
        let weeks = (Window::new(self.since, settled).len() / 7).clamp(1, most_weeks);
        let days = Window::ending(end.map_or(settled, |end| end.on), 7 * weeks as i64);
        let usual_week = self.usual_week * self.season.as_ref().map_or(1.0, |season| season.mean_factor(days));
        let known = series(days).queries.into_iter().flatten().map(f64::from).collect_vec();
        let level = (!known.is_empty()).then(|| 7.0 * known.iter().sum::<f64>() / known.len() as f64);
        if end.is_some() || (is_kept && level.is_some_and(|level| level * RETURN_FACTOR > usual_week)) {
            let evidence = RecoveryEvidence::VolumeBack { lately: level?, usual: usual_week };
            return Some(Detected::Recovered(Recovery { kind, subject, since: self.since, evidence }));
        }
        let season = self.season.as_ref().map(|season| season.cycle);
        let change = VolumeChange { since: self.since, usual: usual_week, lately: level, season };
        let evidence = if kind.is_risk() { Evidence::VolumeDrop(change) } else { Evidence::VolumeRise(change) };
        Some(Detected::open(subject, self.since, evidence))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct ShiftEnd {
    pub on: NaiveDate,
    /// False if the new level has become the usual one.
    pub has_returned: bool,
}

/// A shift while the series is walked, by the numbers of its days.
#[derive(Clone, Copy)]
struct OpenShift {
    direction: Direction,
    usual: UsualWeek,
    since: usize,
    opened: usize,
    /// The mean queries of the days that opened it, with no season taken out.
    level: f64,
}

/// One consumer's queries on each day from their first. Nothing for a day that was not read or is a quiet one.
pub(super) struct Series {
    pub first: NaiveDate,
    pub queries: Vec<Option<u32>>,
}

impl Series {
    /// Oldest first. Only the last may be open.
    pub fn shifts(&self) -> Vec<Shift> {
        let mut search = ShiftSearch::new(self);
        let (mut shifts, mut open) = (Vec::new(), None::<OpenShift>);
        for day in 0..self.queries.len() {
            if open.is_none() {
                search.learn_season(day);
            }
            // A consumer can fall from the level that they have just risen to.
            let may_open = |rule: &&Rule| {
                open.as_ref().is_none_or(|open| (open.direction, rule.direction) == (Direction::Up, Direction::Down))
            };
            let opened = RULES.iter().filter(may_open).find_map(|rule| search.opening(rule, day));
            if let Some(opened) = opened.or_else(|| search.overdue_fall(day)) {
                search.yearly_fall = None;
                if opened.direction == Direction::Up {
                    search.usual_weeks.start_at(opened.since);
                }
                shifts.extend(open.replace(opened).map(|rise| search.shift(&rise, Some((day, false)))));
            } else if let Some((ended, has_returned)) = open.and_then(|open| Some((open, search.ending(&open, day)?))) {
                match has_returned && (ended.direction == Direction::Down || day - ended.since < SURGE_DAYS) {
                    true => search.usual_weeks.go_back(ended.since..day + 1 - RETURN_DAYS / 2),
                    false if ended.direction == Direction::Down => search.usual_weeks.start_at(ended.since),
                    false => {}
                }
                shifts.push(search.shift(&ended, Some((day, has_returned))));
                open = None;
            }
        }
        shifts.extend(open.map(|open| search.shift(&open, None)));
        shifts
    }
}

/// What is known of a series while it is walked.
struct ShiftSearch {
    first: NaiveDate,
    actual: Vec<Option<f64>>,
    actual_totals: RunningTotals,
    /// The whole months so far, and the index of the first day after them.
    months: Vec<MonthOfUse>,
    next_month: usize,
    season: Option<Season>,
    /// The actual queries with the season taken out. `totals` and `usual_weeks` are of these.
    queries: Vec<Option<f64>>,
    totals: RunningTotals,
    usual_weeks: UsualWeeks,
    /// A fall that also came last year, with the days on which it showed.
    yearly_fall: Option<(OpenShift, Range<usize>)>,
}

impl ShiftSearch {
    fn new(series: &Series) -> Self {
        let actual = series.queries.iter().map(|queries| queries.map(f64::from)).collect_vec();
        let rest_of_month = Window::new(series.first, Month::of(shifted(series.first, -1)).window().last);
        Self {
            first: series.first,
            actual_totals: RunningTotals::of(&actual),
            months: Vec::new(),
            next_month: rest_of_month.len() as usize,
            season: None,
            queries: actual.clone(),
            totals: RunningTotals::of(&actual),
            usual_weeks: UsualWeeks::new(&actual),
            yearly_fall: None,
            actual,
        }
    }

    /// Learns the season again if a further month is known by this day.
    fn learn_season(&mut self, day: usize) {
        let known_months = self.months.len();
        while self.next_month + LONGEST_MONTH_DAYS + SEASON_DELAY_DAYS <= day {
            let (month, start) = (Month::of(self.date(self.next_month)), self.next_month);
            let week_around = |day: usize| self.actual_totals.within((start + day).checked_sub(3)?..start + day + 4);
            self.months.push(MonthOfUse::of(month, week_around));
            self.next_month += month.window().len() as usize;
        }
        if self.months.len() == known_months {
            return;
        }
        let season = Season::learn(&self.months);
        if season == self.season {
            return;
        }
        self.queries = season.as_ref().map_or_else(|| self.actual.clone(), |new| new.adjust(self.first, &self.actual));
        self.totals = RunningTotals::of(&self.queries);
        self.usual_weeks = match self.season {
            Some(_) => self.usual_weeks.with_queries(&self.queries),
            // The levels that were found so far were the season's own.
            None => UsualWeeks::new(&self.queries),
        };
        self.season = season;
        self.yearly_fall = None;
    }

    fn opening(&mut self, rule: &Rule, day: usize) -> Option<OpenShift> {
        let (direction, run) = (rule.direction, (day + 1).checked_sub(rule.days)?..day + 1);
        // A part is whole weeks, so its total settles nearly every day, without the pattern of the usual week.
        let usual_part = self.usual_weeks.queries_before(run.start)? * (rule.part_days / 7) as f64;
        let falls_short = |part| {
            self.totals.within(part).is_some_and(|seen| direction.is_clearly_short(seen, usual_part, rule.part_factor))
        };
        if rule.parts(&run).into_iter().any(falls_short) {
            return None;
        }
        let usual = self.usual_weeks.before(run.start)?;
        if !self.has_shifted(rule, &usual, run.clone()) || self.repeats_last_quarter(direction, &run) {
            return None;
        }
        let (since, level) = (self.start_of(direction, &usual, run.clone()), self.actual_level(run.clone())?);
        let shift = OpenShift { direction, usual, since, opened: day, level };
        if !seasons::is_as_last_year(&self.queries, &run, |ratio| direction.factor(ratio)) {
            return Some(shift);
        }
        if direction == Direction::Down {
            self.yearly_fall.get_or_insert((shift, run));
        }
        None
    }

    /// A season that has ended is still expected for a while. Days that are like last quarter's are no change.
    fn repeats_last_quarter(&self, direction: Direction, run: &Range<usize>) -> bool {
        let ratio = || {
            let start = run.start.checked_sub(7 * QUARTER_WEEKS as usize)?;
            Some(self.actual_level(run.clone())? / self.actual_level(start..start + run.len())?)
        };
        self.season.is_some() && ratio().is_some_and(|ratio| direction.factor(ratio) < RETURN_FACTOR)
    }

    /// A fall that last year's excused opens after all, once it has clearly outlasted that one.
    fn overdue_fall(&mut self, day: usize) -> Option<OpenShift> {
        let (fall, run) = self.yearly_fall.clone()?;
        if self.ending(&fall, day) == Some(true) || day - run.start >= seasons::YEAR_DAYS {
            self.yearly_fall = None;
            return None;
        }
        let is_low =
            self.ratio(&fall.usual, day + 1 - RETURN_DAYS..day + 1).is_some_and(|ratio| ratio > 0.0 && ratio < 0.5);
        (is_low && seasons::was_over_last_year(&self.queries, &run, day)).then_some(OpenShift { opened: day, ..fall })
    }

    /// Whether queries have returned, if the shift ends on this day.
    fn ending(&self, open: &OpenShift, day: usize) -> Option<bool> {
        let lately = day + 1 - RETURN_DAYS..day + 1;
        // Both weeks must be back, so that one backfill ends no fall, and one holiday no rise.
        let is_back =
            |week| self.ratio(&open.usual, week).is_some_and(|ratio| open.direction.factor(ratio) < RETURN_FACTOR);
        // A busy time that stayed away has not come back just because the quiet time has begun.
        let has_moved = |level: f64| open.direction.factor(open.level / level) >= RETURN_FACTOR;
        let has_returned = is_back(lately.start..day - 6)
            && is_back(day - 6..lately.end)
            && (self.season.is_none() || self.actual_level(lately).is_some_and(has_moved));
        (has_returned || day - open.opened >= open.direction.open_days()).then_some(has_returned)
    }

    fn shift(&self, open: &OpenShift, end: Option<(usize, bool)>) -> Shift {
        Shift {
            direction: open.direction,
            since: self.date(open.since),
            opened_on: self.date(open.opened),
            usual_week: open.usual.queries,
            season: self.season.clone(),
            end: end.map(|(day, has_returned)| ShiftEnd { on: self.date(day), has_returned }),
        }
    }

    fn date(&self, day: usize) -> NaiveDate {
        shifted(self.first, day as i64)
    }

    fn known(&self, days: Range<usize>) -> impl DoubleEndedIterator<Item = (usize, f64)> {
        days.filter_map(|day| Some((day, self.queries[day]?)))
    }

    fn actual_level(&self, days: Range<usize>) -> Option<f64> {
        seasons::mean(&self.actual, days)
    }

    /// The ratio of queries to those usual on the same days. Nothing if too few are usual on them to tell.
    fn ratio(&self, usual: &UsualWeek, days: Range<usize>) -> Option<f64> {
        let (seen, expected) = self
            .known(days)
            .fold((0.0, 0.0), |(seen, expected), (day, queries)| (seen + queries, expected + usual.on(day)));
        (expected >= usual.queries / 8.0).then_some(seen / expected)
    }

    fn has_shifted(&self, rule: &Rule, usual: &UsualWeek, run: Range<usize>) -> bool {
        let ends = [run.start..run.start + 3, run.end - 3..run.end];
        let reaches = |ratio: f64, factor: f64| rule.direction.factor(ratio) >= factor;
        // A part without any query is a silence, which is the dormancy rule's to judge.
        rule.parts(&run)
            .into_iter()
            .all(|part| self.ratio(usual, part).is_some_and(|ratio| ratio > 0.0 && reaches(ratio, rule.part_factor)))
            && ends.into_iter().all(|end| self.ratio(usual, end).is_none_or(|ratio| reaches(ratio, rule.part_factor)))
            && 4 * self.known(run.clone()).count() >= 3 * rule.days
            && self.active_days_changed(rule.direction, usual, run.clone())
            && self
                .ratio(usual, run)
                .is_some_and(|ratio| reaches(ratio, rule.factor.max((DEVIATIONS * usual.noise).exp())))
    }

    /// Whether the active days are clearly lighter or heavier, or in a rise at least twice as many. Fewer days of
    /// the usual size are an absence or a decline, which have rules of their own, unless next to nothing is left.
    fn active_days_changed(&self, direction: Direction, usual: &UsualWeek, run: Range<usize>) -> bool {
        let active = self.known(run.clone()).filter(|(_, queries)| *queries > 0.0).collect_vec();
        let DaySizes { means, variance, days } = usual.sizes;
        let changes = active.iter().filter_map(|(day, queries)| Some(queries.ln() - means[day % 7]?)).collect_vec();
        let change = changes.iter().sum::<f64>() / changes.len() as f64;
        let needed = STANDARD_ERRORS * (variance / changes.len() as f64 + variance / days + DRIFT.powi(2)).sqrt();
        match direction {
            Direction::Up => {
                change >= needed || active.len() as f64 >= (2.0 * usual.active_days * run.len() as f64 / 7.0).max(12.0)
            }
            // An active day has at least one query, so a light user's cannot fall far either.
            Direction::Down => {
                let has_collapsed = |ratio: f64| ratio.recip() >= (6.0 * usual.noise).exp().max(6.0);
                -change >= needed || self.ratio(usual, run).is_some_and(has_collapsed)
            }
        }
    }

    /// The day from which the new level fits the queries better than the usual one.
    fn start_of(&self, direction: Direction, usual: &UsualWeek, run: Range<usize>) -> usize {
        let between = self.ratio(usual, run.clone()).unwrap_or(1.0).sqrt();
        let sign = if direction == Direction::Up { 1.0 } else { -1.0 };
        let days = self.known(run.start.saturating_sub(28)..run.end).rev();
        let gains = days.scan(0.0, |gain, (day, queries)| {
            *gain += sign * (queries - between * usual.on(day));
            Some((day, *gain))
        });
        gains.min_by(|(_, one), (_, other)| other.total_cmp(one)).map_or(run.start, |(day, _)| day)
    }
}

#[cfg(test)]
mod tests {
    use chrono::Datelike;

    use super::*;
    use crate::facts::test_history::day;

    /// Day 0 is Monday 5 January 2026.
    fn shifts(days: usize, queries: impl Fn(usize) -> u32) -> Vec<Shift> {
        series(days, |day| Some(queries(day))).shifts()
    }

    fn series(days: usize, queries: impl Fn(usize) -> Option<u32>) -> Series {
        Series { first: "2026-01-05".parse().unwrap(), queries: (0..days).map(queries).collect() }
    }

    fn number(date: NaiveDate) -> i64 {
        (date - "2026-01-05".parse::<NaiveDate>().unwrap()).num_days()
    }

    fn team(day: usize, queries: u32) -> u32 {
        if day % 7 < 5 { queries } else { 0 }
    }

    #[test]
    fn a_fall_of_nine_tenths_is_found_within_18_days_on_any_weekday_and_stays_open() {
        for start in 100..107 {
            let found = shifts(250, |day| team(day, if day < start { 50 } else { 5 }));
            let [shift] = &found[..] else { panic!("{found:?}") };
            let first_working_day = (start..).find(|day| day % 7 < 5).unwrap() as i64;
            assert_eq!((shift.direction, shift.usual_week, shift.end), (Direction::Down, 250.0, None));
            assert_eq!(number(shift.since), first_working_day);
            assert!(number(shift.opened_on) <= start as i64 + 17, "{shift:?}");
        }
    }

    #[test]
    fn a_fall_shows_through_a_strong_weekly_pattern_and_in_a_light_user() {
        let patterned = shifts(119, |day| if day < 100 { 1 + team(day, 200) } else { team(day, 20) });
        let light = shifts(119, |day| if day < 100 { [2, 6, 3, 5][day % 4] } else { u32::from(day % 5 % 3 == 0) });
        assert_eq!(
            [patterned, light].map(|found| found.iter().map(|shift| shift.direction).collect_vec()),
            [[Direction::Down]; 2]
        );
    }

    #[test]
    fn two_weeks_of_holiday_beside_a_small_job_are_no_fall() {
        assert_eq!(shifts(200, |day| 2 + if (98..112).contains(&day) { 0 } else { team(day, 50) }), []);
    }

    #[test]
    fn a_silence_a_halving_fewer_days_and_a_month_end_are_no_shift() {
        assert_eq!(shifts(200, |day| if day < 100 { 50 } else { 0 }), []);
        assert_eq!(shifts(200, |day| if day < 100 { 50 } else { 25 }), []);
        assert_eq!(shifts(200, |day| if day < 100 || day % 4 == 0 { 50 } else { 0 }), []);
        assert_eq!(shifts(400, |day| if day % 30 < 4 { 500 } else { 20 }), []);
    }

    #[test]
    fn days_that_were_never_read_are_no_fall() {
        let found = series(200, |day| if (100..160).contains(&day) && day % 7 != 0 { None } else { Some(50) }).shifts();
        assert_eq!(found, []);
    }

    #[test]
    fn a_return_ends_a_fall_and_is_no_rise() {
        let found = shifts(400, |day| if (100..220).contains(&day) { 5 } else { 50 });
        let [Shift { direction: Direction::Down, end: Some(end), .. }] = found[..] else { panic!("{found:?}") };
        // The earlier of the two weeks needs 5 days at 50 to pass 1 / 1.4 of 350.
        assert_eq!((number(end.on), end.has_returned), (220 + 4 + 7, true));
    }

    #[test]
    fn a_rise_is_found_once_and_becomes_the_level_that_a_fall_is_measured_from() {
        let found = shifts(400, |day| if (100..300).contains(&day) { 100 } else { 20 });
        let seen = found.iter().map(|shift| (shift.direction, number(shift.since), shift.usual_week)).collect_vec();
        assert_eq!(seen, [(Direction::Up, 100, 140.0), (Direction::Down, 300, 700.0)]);
    }

    #[test]
    fn a_fall_soon_after_a_rise_is_found_and_the_end_of_a_surge_is_none() {
        let directions = |found: Vec<Shift>| found.iter().map(|shift| shift.direction).collect_vec();
        let level = |days: usize, after: u32| {
            move |day: usize| {
                if day < 100 {
                    10
                } else if day < 100 + days {
                    200
                } else {
                    after
                }
            }
        };
        assert_eq!(directions(shifts(300, level(30, 10))), [Direction::Up]);
        assert_eq!(directions(shifts(300, level(61, 10))), [Direction::Up, Direction::Down]);
        assert_eq!(directions(shifts(100 + 44 + 18, level(44, 20))), [Direction::Up, Direction::Down]);
    }

    #[test]
    fn a_daily_job_that_now_runs_weekly_or_less_has_fallen() {
        for step in [7, 10] {
            let found = shifts(200, |day| if day < 100 || day % step == 3 { 50 } else { 0 });
            assert!(matches!(found[..], [Shift { direction: Direction::Down, end: None, .. }]), "{step}: {found:?}");
        }
    }

    #[test]
    fn a_shift_is_known_from_the_days_up_to_its_own() {
        let queries = |day| if day < 100 { 40 + day as u32 % 11 } else { 4 };
        let later = shifts(200, queries).remove(0);
        let days = number(later.opened_on) as usize + 1;
        assert_eq!((shifts(days - 1, queries), shifts(days, queries)), (vec![], vec![later]));
    }

    /// Three years of queries by date, from 1 January 2025, as each shift's direction and the day on which it opened.
    fn openings(queries: impl Fn(NaiveDate) -> u32) -> Vec<(Direction, NaiveDate)> {
        let days = Window::new(day("2025-01-01"), day("2027-12-31"));
        let shifts =
            Series { first: days.first, queries: days.days().map(|day| Some(queries(day))).collect() }.shifts();
        shifts.iter().map(|shift| (shift.direction, shift.opened_on)).collect()
    }

    fn after(last: &str, openings: Vec<(Direction, NaiveDate)>) -> Vec<(Direction, NaiveDate)> {
        openings.into_iter().filter(|(_, opened)| *opened > day(last)).collect()
    }

    /// Whether each is busy on a day: one or two months of each quarter, or a week or more of each month.
    const BUSY_TIMES: [fn(NaiveDate) -> bool; 10] = [
        |day| day.month() % 3 == 0,
        |day| day.month() % 3 == 1,
        |day| day.month() % 3 == 2,
        |day| day.month() % 3 != 0,
        |day| day.month() % 3 != 1,
        |day| shifted(day, 15).month() % 3 == 1,
        |day| day.day() <= 7,
        |day| day.day() <= 10,
        |day| day.day() <= 14,
        |day| day.day() > 15,
    ];

    /// A job or a weekday team, with the factor of their busy time.
    fn seasonal_consumers() -> impl Iterator<Item = (String, impl Fn(NaiveDate) -> u32)> {
        itertools::iproduct!(BUSY_TIMES.into_iter().enumerate(), [7, 5], [4, 10]).map(
            |((index, is_busy), days, factor)| {
                let queries = move |day: NaiveDate| {
                    let level = (20 + day.ordinal() * 7 % 11) * if is_busy(day) { factor } else { 1 };
                    level * u32::from(day.weekday().number_from_monday() <= days)
                };
                (format!("busy time {index}, {days} days a week, {factor}-fold"), queries)
            },
        )
    }

    #[test]
    fn a_busy_time_in_each_month_or_quarter_is_no_shift_once_it_has_come_twice() {
        for (name, queries) in seasonal_consumers() {
            assert_eq!(after("2025-08-01", openings(queries)), [], "{name}");
        }
    }

    #[test]
    fn a_fall_of_nine_tenths_is_found_within_three_weeks_in_any_part_of_a_season() {
        for (name, queries) in seasonal_consumers() {
            for start in day("2026-04-01").iter_days().step_by(10).take(9) {
                let found = after("2025-08-01", openings(|day| queries(day) / if day < start { 1 } else { 10 }));
                let [(Direction::Down, opened)] = found[..] else { panic!("{name}, from {start}: {found:?}") };
                assert!((start..=shifted(start, 21)).contains(&opened), "{name}, from {start}: {opened}");
            }
        }
    }

    #[test]
    fn a_busy_month_that_stays_away_is_one_fall_and_one_that_stays_is_one_rise() {
        let from_2026 = |later: u32| {
            let seasonal = |day: NaiveDate| if day.month() % 3 == 1 { 100 } else { 10 };
            after("2025-08-01", openings(|day| if day.year() < 2026 { seasonal(day) } else { later }))
        };
        assert!(matches!(from_2026(10)[..], [(Direction::Down, opened)] if opened <= day("2026-01-18")));
        assert_eq!(from_2026(100).iter().map(|(direction, _)| *direction).collect_vec(), [Direction::Up]);
    }

    #[test]
    fn a_yearly_season_is_no_shift_in_its_second_year() {
        for (months, factor) in itertools::iproduct!([&[11, 12][..], &[3, 4, 5, 6], &[8], &[7, 8]], [0.2, 5.0]) {
            let queries = |day: NaiveDate| if months.contains(&day.month()) { (50.0 * factor) as u32 } else { 50 };
            assert_eq!(after("2026-02-01", openings(queries)), [], "{months:?} at {factor}");
        }
    }

    #[test]
    fn last_year_excuses_no_deeper_fall_no_longer_one_and_no_second_step_down() {
        let summers = |later: fn(NaiveDate) -> u32| {
            let first = |day: NaiveDate| if day.month() == 8 { 20 } else { 100 };
            after("2026-01-01", openings(|day| if day < self::day("2026-08-01") { first(day) } else { later(day) }))
        };
        assert!(matches!(summers(|_| 4)[..], [(Direction::Down, opened)] if opened <= day("2026-08-18")));
        assert!(matches!(summers(|_| 20)[..], [(Direction::Down, opened)] if opened < day("2026-10-01")));
        let steps = openings(|day| [500, 100, 20, 20][(shifted(day, 184).year() - 2025) as usize]);
        let months = steps.iter().map(|(direction, opened)| (*direction, opened.year(), opened.month())).collect_vec();
        assert_eq!(months, [(Direction::Down, 2025, 7), (Direction::Down, 2026, 7)]);
    }
}
