//! Use that goes on, but on far fewer days or by far fewer people. A fall in queries alone is `signals::volume`'s.

use chrono::NaiveDate;
use itertools::Itertools;

use super::calendar::{Calendar, DaysOff};
use crate::domain::{Window, shifted};

/// The baseline is up to this many days before the last 28.
const BASELINE_DAYS: i64 = 84;
/// A fall is a season if it also came so many days earlier: in both of the last two quarters, or a year ago.
const SEASONS: [&[i64]; 2] = [&[91, 182], &[364]];

/// What fell, and from what.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decline {
    ActiveDays { now: u64, usual: u64 },
    Users { now: u64, usual: u64 },
}

/// The days that a decline is measured over, and the baseline before them.
pub(crate) fn windows(settled: NaiveDate) -> (Window, Window) {
    let recent = Window::ending(settled, 28);
    (recent, Window::ending(shifted(recent.first, -1), BASELINE_DAYS))
}

/// How many of some ascending days are in the window.
pub(crate) fn days_in(days: &[NaiveDate], window: Window) -> u64 {
    days.partition_point(|day| *day <= window.last).saturating_sub(days.partition_point(|day| *day < window.first))
        as u64
}

pub(super) fn of_days(days: &[NaiveDate], rest: DaysOff, calendar: &Calendar, settled: NaiveDate) -> Option<Decline> {
    let (recent, baseline) = windows(settled);
    let baseline = baseline.clip(Window::new(*days.first()?, settled));
    // Whoever came on half of the days has not halved.
    let now = days_in(days, recent);
    if 2 * now > recent.len() {
        return None;
    }
    // One absence that is over is no decline, so its days are left out.
    let lately = &days[days.partition_point(|day| *day < recent.first).saturating_sub(1)..];
    let absences = lately
        .windows(2)
        .map(|pair| Window::new(shifted(pair[0], 1), shifted(pair[1], -1)))
        .filter(|pause| pause.len() >= 7);
    let away = absences.map(|pause| calendar.count(rest, pause.clip(recent))).max().unwrap_or(0);
    let (before, since) = (f64::from(calendar.count(rest, baseline)), f64::from(calendar.count(rest, recent) - away));
    if baseline.len() < 28 || before < 14.0 {
        return None;
    }
    let rate = (days_in(days, baseline) as f64 / before).min(1.0);
    let (usual, seen) = (rate * since, now as f64);
    // A light user halves now and then by chance, so the fall must also be three standard errors.
    let error = (usual * (1.0 - rate) * (1.0 + since / before)).sqrt();
    (usual >= 8.0 && seen <= usual / 2.0 && usual - seen >= 3.0 * error && !is_seasonal(days, calendar, settled))
        .then(|| Decline::ActiveDays { now, usual: (rate * (since + f64::from(away))).round() as u64 })
}

/// Whether they were as seldom here at this time of earlier quarters or of last year, and came back from it.
fn is_seasonal(days: &[NaiveDate], calendar: &Calendar, settled: NaiveDate) -> bool {
    // The shares of days with a query in the last 28, and in the baseline.
    let rates = |settled: NaiveDate| {
        let rate = |window: Window| {
            let read = calendar.count(DaysOff::default(), window.clip(Window::new(*days.first()?, settled)));
            (read >= 21).then(|| days_in(days, window) as f64 / f64::from(read))
        };
        let (recent, baseline) = windows(settled);
        rate(recent).zip(rate(baseline))
    };
    let came_before = |ago: &i64| {
        rates(settled).zip(rates(shifted(settled, -ago))).is_some_and(|((now, before), (then, before_then))| {
            then > 0.0 && 1.5 * then <= before_then && 1.5 * now >= then && 1.5 * before >= before_then
        })
    };
    SEASONS.iter().any(|days_ago| days_ago.iter().all(came_before))
}

/// For each account, the distinct users of the 28 days up to each day on which it queried, ascending.
#[derive(Clone, Debug, Default)]
pub(crate) struct Users(pub Vec<Vec<(NaiveDate, u64)>>);

impl Users {
    /// The sum of the accounts' latest figures. Users of two accounts are two users.
    pub fn latest(&self, settled: NaiveDate) -> Option<u64> {
        let latest = |account: &Vec<(NaiveDate, u64)>| {
            let (day, users) = account[account.partition_point(|(day, _)| *day <= settled).checked_sub(1)?];
            (day >= windows(settled).0.first).then_some(users)
        };
        self.0.iter().filter_map(latest).reduce(|a, b| a + b)
    }

    /// `now` is the [latest](Self::latest) figure.
    pub fn decline_to(&self, now: u64, settled: NaiveDate) -> Option<Decline> {
        let baseline = windows(settled).1;
        let most = |account: &Vec<_>| during(account, baseline).iter().map(|(_, users)| *users).max();
        if 2 * now > self.0.iter().filter_map(most).sum() {
            return None;
        }
        // Summed day by day, so that people who moved from one account to another count once.
        let figures = self.0.iter().map(|account| during(account, baseline)).kmerge().copied();
        let daily = figures.coalesce(|a, b| if a.0 == b.0 { Ok((a.0, a.1 + b.1)) } else { Err((a, b)) });
        let users = daily.map(|(_, users)| users).sorted_unstable().collect_vec();
        // A handful of days is a visit, not a baseline.
        let usual = (users.len() >= 8).then(|| users[users.len() / 2])?;
        (2 * now <= usual && usual - now >= 2).then_some(Decline::Users { now, usual })
    }
}

fn during(account: &[(NaiveDate, u64)], window: Window) -> &[(NaiveDate, u64)] {
    &account[account.partition_point(|(day, _)| *day < window.first)
        ..account.partition_point(|(day, _)| *day <= window.last)]
}
