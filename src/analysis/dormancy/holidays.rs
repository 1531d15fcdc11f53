//! Finds the days on which a group of consumers paused together.
//!
//! When weekday users pause and daily jobs run on, it is a holiday. When the daily jobs stop, it is an outage.
//! Most of them missing one day shows a holiday at once. A smaller part shows one by staying away together for longer
//! than chance explains. Each day is decided from that day and earlier ones alone.

use std::ops::RangeInclusive;

use chrono::{Datelike, NaiveDate};
use itertools::Itertools;

use super::calendar::{Calendar, DaysOff};
use crate::analysis::context::keys::ProductKey;
use crate::domain::{Window, shifted};

/// Habits are those of the last so many working days.
const RECENT_WORKING_DAYS: u32 = 20;
/// A regular queried on at least so many of them.
const REGULAR_DAYS: u32 = 12;
/// In the four weekends among them, a weekday user queried on at most so many days, and a daily job on at least so many.
const WEEKEND_DAYS: (u32, u32) = (1, 6);
/// Fewer weekday users than this can be away together by chance.
const FEWEST_TEAMS: u32 = 5;
/// One job that stops says nothing about the others.
const FEWEST_STOPPED_JOBS: u32 = 2;
/// At most so many holidays in so many days, so that teams who have stopped for good are still missed.
const MOST_HOLIDAYS: (usize, i64) = (10, 60);
/// The working days of an absence on which it can be a shared break. Before them, one missed day in ten is mere chance.
const BREAK_DAYS: RangeInclusive<u32> = 3..=10;
/// So many make a shared break, or one fewer while a wider group has a holiday.
const FEWEST_AWAY: usize = 3;
/// However regular they have been, this share of them may begin a break of their own on any day.
const LEAST_CHANCE: f64 = 0.01;
/// The usual share that is on a break is that of so many working days.
const CHANCE_DAYS: usize = 120;
/// An absence is unusual at this multiple of the usual one, if a shared cause is so many times likelier than chance.
const UNUSUAL: (f64, f64) = (3.0, 200.0);

/// The products that a peer, given by index, has read in a window. They are sorted.
pub(super) type ProductsOf<'a> = &'a dyn Fn(usize, Window) -> Vec<ProductKey>;

/// Both are ascending.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct SharedPauses {
    pub holidays: Vec<NaiveDate>,
    /// The working days on which most daily jobs did not run.
    pub outages: Vec<NaiveDate>,
}

/// One consumer's habits. All of them are visited several times for each day, so little here is worked out or branches.
#[derive(Default)]
struct Peer<'a> {
    /// The days after those of `present`.
    days: &'a [NaiveDate],
    /// A bit for each of the days that were last loaded, the first lowest.
    present: u32,
    /// A bit for each recent day, the newest lowest.
    working_days: u32,
    weekend_days: u8,
    /// Their active days, of the recent working days.
    recent_days: u32,
    /// What they are by their weekends, if they have enough recent days.
    kind: Option<Regular>,
    /// The working days since their last query, without those that most weekday users took off.
    missed: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Regular {
    Team,
    Job,
}

impl Peer<'_> {
    fn is(&self, kind: Regular) -> bool {
        (self.kind == Some(kind)) & (self.recent_days >= REGULAR_DAYS)
    }

    /// `days` are as many as `present` has bits.
    fn load(&mut self, days: Window, calendar: &Calendar) {
        let first = calendar.place(days.first);
        let (due, later) = self.days.split_at(self.days.iter().take_while(|day| **day <= days.last).count());
        self.present = due
            .iter()
            .filter(|day| **day >= days.first)
            .fold(0, |bits, &day| bits | 1 << (calendar.place(day) - first));
        self.days = later;
    }

    /// 1 or 0. A day is given by its place among those that were loaded.
    fn queried_on(&self, place: i32) -> u32 {
        self.present >> place & 1
    }

    fn add_working_day(&mut self, place: i32) {
        self.working_days = self.working_days << 1 | self.queried_on(place);
        self.recent_days = self.recent_days + self.queried_on(place) - (self.working_days >> RECENT_WORKING_DAYS & 1);
    }

    fn add_weekend_day(&mut self, place: i32) {
        self.weekend_days = self.weekend_days << 1 | self.queried_on(place) as u8;
        self.kind = match self.weekend_days.count_ones() {
            days if days <= WEEKEND_DAYS.0 => Some(Regular::Team),
            days if days >= WEEKEND_DAYS.1 => Some(Regular::Job),
            _ => None,
        };
    }
}

/// Some regulars on one day.
#[derive(Default)]
struct Attendance {
    regulars: u32,
    present: u32,
    /// Their active days, of the recent working days.
    recent_days: u32,
}

impl Attendance {
    fn is_under_half_of_usual(&self) -> bool {
        2 * self.present * RECENT_WORKING_DAYS < self.recent_days
    }
}

/// Of the weekday users, and of the daily jobs.
fn attendance(peers: &[Peer<'_>], place: i32) -> (Attendance, Attendance) {
    let (mut teams, mut jobs) = (Attendance::default(), Attendance::default());
    for peer in peers {
        for (group, kind) in [(&mut teams, Regular::Team), (&mut jobs, Regular::Job)] {
            let counts = u32::from(peer.is(kind));
            group.regulars += counts;
            group.present += counts & peer.queried_on(place);
            group.recent_days += counts * peer.recent_days;
        }
    }
    (teams, jobs)
}

/// The most weekday users who have been away since the same working day, or the one before.
struct SharedBreak {
    /// The working days that the later of them have missed.
    days: u32,
    away: usize,
    teams: usize,
}

impl SharedBreak {
    fn among(peers: &[Peer<'_>], teams: usize) -> Self {
        let is_on_a_break = |peer: &&Peer<'_>| peer.is(Regular::Team) & BREAK_DAYS.contains(&peer.missed);
        let long = peers.iter().take_while(|_| teams > 0).filter(is_on_a_break).map(|peer| peer.missed).collect_vec();
        let away = |days: u32| long.iter().filter(|missed| (days..=days + 1).contains(missed)).count();
        let (away, days) = BREAK_DAYS.map(|days| (away(days), days)).max().unwrap_or_default();
        Self { days, away, teams }
    }

    fn includes(&self, peer: &Peer<'_>) -> bool {
        (self.days..=self.days + 1).contains(&peer.missed)
    }

    /// Whether it looks like the provider's doing: daily jobs stopped with the teams, or those who are away are just
    /// the readers of certain products.
    fn may_be_an_outage(&self, peers: &[Peer<'_>], day: NaiveDate, chance: f64, products_of: ProductsOf<'_>) -> bool {
        let jobs = peers.iter().filter(|peer| peer.is(Regular::Job)).collect_vec();
        let stopped = jobs.iter().filter(|job| self.includes(job)).count();
        if stopped >= FEWEST_STOPPED_JOBS as usize && is_unusual(stopped, jobs.len(), LEAST_CHANCE) {
            return true;
        }
        let lately = Window::ending(day, MOST_HOLIDAYS.1);
        let teams = peers.iter().enumerate().filter(|(_, peer)| peer.is(Regular::Team));
        let by_products = teams.map(|(index, team)| (products_of(index, lately), self.includes(team))).into_group_map();
        let counts = by_products.values().map(|are_away| (are_away.iter().filter(|is| **is).count(), are_away.len()));
        let others = counts.filter(|&(away, teams)| away < FEWEST_AWAY || 4 * away < 3 * teams);
        let (away, teams) = others.fold((0, 0), |sums, counts| (sums.0 + counts.0, sums.1 + counts.1));
        teams > 0 && !is_unusual(away, teams, chance)
    }
}

/// Whether so many of a group being away is beyond each one's `chance` of it. This is a likelihood-ratio test.
fn is_unusual(away: usize, all: usize, chance: f64) -> bool {
    let term = |count: usize, chance: f64| match count as f64 {
        0.0 => 0.0,
        count => count * (count / (all as f64 * chance)).ln(),
    };
    away as f64 >= UNUSUAL.0 * chance * all as f64
        && term(away, chance) + term(all - away, 1.0 - chance) >= UNUSUAL.1.ln()
}

/// The chance that a weekday user is on a break, from the `shares` that were on earlier days and from how often each
/// misses a day.
fn chance_of_a_break(peers: &[Peer<'_>], shares: &[f64]) -> f64 {
    let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len().max(1) as f64;
    let teams = peers.iter().filter(|peer| peer.is(Regular::Team));
    let missed_share = |team: &Peer<'_>| 1.0 - f64::from(team.recent_days) / f64::from(RECENT_WORKING_DAYS);
    let by_habit = teams.map(|team| missed_share(team).powf((*BREAK_DAYS.start()).into())).collect_vec();
    mean(&shares[shares.len().saturating_sub(CHANCE_DAYS)..]).max(mean(&by_habit)).max(LEAST_CHANCE)
}

/// `peers` are each consumer's active days. Where they are too few to tell, the holidays of a `wider` group apply.
pub(super) fn learn(
    peers: &[&[NaiveDate]],
    products_of: ProductsOf<'_>,
    calendar: &Calendar,
    settled_days: Window,
    wider: &[NaiveDate],
) -> SharedPauses {
    let mut peers = peers.iter().map(|days| Peer { days, kind: Some(Regular::Team), ..Peer::default() }).collect_vec();
    let (mut found, mut shares_away) = (SharedPauses::default(), Vec::new());
    let breaks = DaysOff::resting_on(true, true).counting_weekends();
    let mut loaded = Window::through(NaiveDate::MIN);
    for day in settled_days.days().filter(|&day| calendar.count(breaks, Window::new(day, day)) > 0) {
        if day > loaded.last {
            loaded = Window::new(day, shifted(day, i64::from(u32::BITS) - 1));
            peers.iter_mut().for_each(|peer| peer.load(loaded, calendar));
        }
        let place = calendar.place(day) - calendar.place(loaded.first);
        if day.weekday().number_from_monday() > 5 {
            peers.iter_mut().for_each(|peer| peer.add_weekend_day(place));
            continue;
        }
        let (teams, jobs) = attendance(&peers, place);
        let (can_tell, is_wider_holiday) = (teams.regulars >= FEWEST_TEAMS, wider.binary_search(&day).is_ok());
        let most_are_away = if can_tell { teams.is_under_half_of_usual() } else { is_wider_holiday };
        for peer in &mut peers {
            peer.missed = (1 - peer.queried_on(place)) * (peer.missed + u32::from(!most_are_away));
        }
        let shared = SharedBreak::among(&peers, teams.regulars as usize);
        let some_are_away = || {
            let chance = chance_of_a_break(&peers, &shares_away);
            is_unusual(shared.away, shared.teams, chance) && !shared.may_be_an_outage(&peers, day, chance, products_of)
        };
        let are_away = most_are_away
            || (can_tell && shared.away + usize::from(is_wider_holiday) >= FEWEST_AWAY && some_are_away());
        let lately = found.holidays.iter().rev().take_while(|other| **other > shifted(day, -MOST_HOLIDAYS.1)).count();
        if jobs.regulars - jobs.present >= FEWEST_STOPPED_JOBS && jobs.is_under_half_of_usual() {
            found.outages.push(day);
        } else if are_away && lately < MOST_HOLIDAYS.0 {
            found.holidays.push(day);
            continue;
        } else if can_tell && !are_away {
            shares_away.push(shared.away as f64 / shared.teams as f64);
        }
        peers.iter_mut().for_each(|peer| peer.add_working_day(place));
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::Coverage;

    fn window(first: &str, last: &str) -> Window {
        Window::new(first.parse().unwrap(), last.parse().unwrap())
    }

    fn autumn() -> Window {
        window("2026-08-01", "2026-12-14")
    }

    /// Monday to Friday.
    fn week() -> Window {
        window("2026-11-23", "2026-11-27")
    }

    fn job(away: Option<Window>) -> Vec<NaiveDate> {
        autumn().days().filter(|day| away.is_none_or(|away| !away.contains(*day))).collect()
    }

    fn team(away: Option<Window>) -> Vec<NaiveDate> {
        job(away).into_iter().filter(|day| day.weekday().number_from_monday() <= 5).collect()
    }

    fn among(groups: &[(usize, Vec<NaiveDate>)], wider: &[NaiveDate]) -> SharedPauses {
        let peers = groups.iter().flat_map(|(count, days)| std::iter::repeat_n(days.as_slice(), *count)).collect_vec();
        learn(&peers, &|_, _| Vec::new(), &Calendar::new(&Coverage::default().with(autumn()), &[]), autumn(), wider)
    }

    #[test]
    fn most_of_five_teams_make_a_holiday_and_four_teams_do_not() {
        let away = team(Some(week()));
        assert_eq!(among(&[(3, away.clone()), (2, team(None))], &[]).holidays, week().days().collect_vec());
        assert_eq!(among(&[(4, away)], &[]).holidays, []);
    }

    #[test]
    fn fewer_make_one_from_their_third_day_if_chance_does_not_explain_them() {
        let holidays = |away, working| among(&[(away, team(Some(week()))), (working, team(None))], &[]).holidays;
        for (away, working) in [(3, 3), (3, 7), (13, 13), (8, 18), (60, 140), (20, 180)] {
            assert_eq!(holidays(away, working), window("2026-11-25", "2026-11-27").days().collect_vec(), "{away}");
        }
        for (away, working) in [(2, 4), (3, 27), (5, 195)] {
            assert_eq!(holidays(away, working), [], "{away}");
        }
    }

    #[test]
    fn as_many_away_as_in_any_week_are_no_holiday() {
        // Each week, another tenth of the teams is off.
        let away_in = |turn: u32| team(None).into_iter().filter(|day| day.iso_week().week() % 10 != turn).collect();
        let holidays = among(&(0..10).map(|turn| (3, away_in(turn))).collect_vec(), &[]).holidays;
        assert_eq!(holidays.iter().filter(|day| day.month() > 9).collect_vec(), [&NaiveDate::MIN; 0]);
    }

    #[test]
    fn it_is_an_outage_when_the_jobs_stop_too_but_not_when_one_does() {
        let days = week().days().collect_vec();
        let with_jobs = |count| among(&[(6, team(Some(week()))), (count, job(Some(week())))], &[]);
        assert_eq!(with_jobs(1), SharedPauses { holidays: days.clone(), outages: vec![] });
        assert_eq!(with_jobs(2), SharedPauses { holidays: vec![], outages: days });
    }

    #[test]
    fn teams_that_stop_for_good_get_ten_days_and_no_more() {
        let holidays = among(&[(6, team(Some(window("2026-09-07", "2026-12-14"))))], &[]).holidays;
        assert_eq!((holidays.len(), holidays[9].to_string().as_str()), (10, "2026-09-18"));
    }

    #[test]
    fn only_a_small_group_takes_the_holidays_of_a_wider_one() {
        let wider = week().days().collect_vec();
        assert_eq!(among(&[(4, team(None))], &wider).holidays, wider);
        assert_eq!(among(&[(5, team(None))], &wider).holidays, []);
    }
}
