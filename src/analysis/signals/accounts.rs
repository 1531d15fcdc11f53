//! `account_stopped`: one of a customer's accounts has gone quiet while another goes on, as production may beside development.
//!
//! Accounts for development come and go, so only one that mattered to the customer counts.

use chrono::NaiveDate;
use itertools::Itertools;

use super::evidence::{Evidence, RecoveryEvidence, StoppedAccount, StoppedAccounts};
use super::products::{has_stopped, regular_since};
use super::signal::{Detected, JudgedDay, Recovery, Subject};
use crate::analysis::context::entities::Account;
use crate::analysis::dormancy::assessment::DormancyAssessment;
use crate::analysis::dormancy::rhythm::Habit;
use crate::analysis::usage::history::UsageHistory;
use crate::analysis::usage::reshares::LiveReshares;
use crate::domain::{SignalKind, Window, shifted};

/// A regular account has so many active days, over so many days.
const FEWEST_DAYS: usize = 10;
const SHORTEST_SPAN: i64 = 28;
/// One whose name says nothing may be for a project, until it has been in use for this long without a break.
const PROJECT_DAYS: i64 = 180;
/// A longer pause than this is such a break, unless it is the account's rhythm.
const BREAK_DAYS: i64 = 21;
/// A daily job has stopped after so many silent days, however patient the provider's history has made the limit.
const JOB_SILENT_DAYS: u64 = 10;
/// People who are not there every day may be away for three weeks, while a job elsewhere runs on.
const ABSENCE_DAYS: u64 = 24;
/// The accounts' queries are compared over so many days.
const COMPARED_DAYS: i64 = 91;
/// An account may run beside the one whose place it takes for so many days.
const HANDOVER_DAYS: i64 = 30;

const DEVELOPMENT: &str = "DEV DEVEL DEVELOP DEVELOPMENT TEST TESTING TST QA UAT SIT STG STAGE STAGING SANDBOX SBX SBOX POC \
    DEMO TRIAL PILOT LAB LABS PLAYGROUND TRAINING NONPROD NONPRD NPRD PREPROD NON PRE";
const PRODUCTION: &str = "PROD PRD PRODUCTION LIVE";

/// What an account's name says of it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    Development,
    Production,
    Unknown,
}

impl Purpose {
    fn of(account: &Account) -> Self {
        let name = account.account_name().unwrap_or_default().rsplit('.').next().unwrap_or_default();
        let words = || name.split(|letter: char| !letter.is_ascii_alphabetic());
        let has = |list: &str| words().any(|word| list.split(' ').any(|listed| listed.eq_ignore_ascii_case(word)));
        match (has(DEVELOPMENT), has(PRODUCTION)) {
            (true, _) => Self::Development,
            (false, true) => Self::Production,
            (false, false) => Self::Unknown,
        }
    }
}

/// Production is seldom less regular than development.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Regularity {
    People,
    /// On every working day, or at fixed intervals.
    Scheduled,
    EveryDay,
}

/// One account of a customer, which has queried by the day that is judged.
pub(super) struct JudgedAccount<'a> {
    pub account: &'a Account,
    pub history: &'a UsageHistory,
    pub assessment: DormancyAssessment,
    /// False if its silence is expected, or cannot be seen.
    pub is_watched: bool,
}

impl JudgedAccount<'_> {
    fn first_seen(&self) -> NaiveDate {
        self.history.days[0]
    }

    fn queries_a_day(&self, days: Window, day: JudgedDay<'_>) -> f64 {
        self.history.queries_in(days) as f64 / day.coverage.read_in(days).max(1) as f64
    }

    fn regularity(&self) -> Regularity {
        match self.assessment.rhythm.habit {
            Habit::Share(0.85.., spacing) if spacing < 1.18 => Regularity::EveryDay,
            Habit::Share(0.93.., _) | Habit::Every(_) => Regularity::Scheduled,
            Habit::Share(..) | Habit::Unknown(_) => Regularity::People,
        }
    }

    /// The day on which its silence became unusual, if it is long enough to tell.
    fn stopped_on(&self) -> Option<NaiveDate> {
        let silence = &self.assessment;
        let is_long_enough = match (self.regularity(), silence.rhythm.habit) {
            (Regularity::EveryDay, _)
                if silence.silent_days >= JOB_SILENT_DAYS && u64::from(silence.rhythm.limit) <= 2 * JOB_SILENT_DAYS =>
            {
                let at_the_latest = shifted(silence.last_seen, JOB_SILENT_DAYS as i64);
                return Some(silence.stopped_on.map_or(at_the_latest, |day| day.min(at_the_latest)));
            }
            (Regularity::EveryDay, _) | (_, Habit::Every(_)) => silence.is_dormant,
            (Regularity::Scheduled, _) => has_stopped(silence),
            (Regularity::People, _) => silence.is_dormant && silence.silent_days >= ABSENCE_DAYS,
        };
        silence.stopped_on.filter(|_| is_long_enough)
    }

    /// Its share of the customer's queries in its last weeks.
    fn share(&self, all: &[Self]) -> f64 {
        let days = Window::ending(self.assessment.last_seen, COMPARED_DAYS)
            .clip(Window::new(self.first_seen(), NaiveDate::MAX));
        self.history.queries_in(days) as f64
            / all.iter().map(|other| other.history.queries_in(days)).sum::<u64>().max(1) as f64
    }

    /// Its last spell of regular use, if it has had one.
    fn last_spell(&self) -> Option<Window> {
        let (fewest, longest_pause) = match self.assessment.rhythm.days_between_runs() {
            Some(days) => (FEWEST_DAYS / 2, BREAK_DAYS.max(2 * i64::from(days) + 3)),
            None => (FEWEST_DAYS, BREAK_DAYS),
        };
        let days = &self.history.days[..self.history.days.partition_point(|day| *day <= self.assessment.last_seen)];
        let spell = days
            .chunk_by(|day, next| (*next - *day).num_days() <= longest_pause)
            .rfind(|spell| spell.len() >= fewest)?;
        Some(Window::new(spell[0], spell[spell.len() - 1])).filter(|spell| spell.len() > SHORTEST_SPAN as u64)
    }

    /// Whether the customer relied on it.
    fn mattered(&self, all: &[Self]) -> bool {
        let purpose = Purpose::of(self.account);
        let Some(spell) = self.last_spell().filter(|_| purpose != Purpose::Development) else { return false };
        let was_there = |other: &&Self| {
            other.account.id != self.account.id
                && other.assessment.last_seen > self.assessment.last_seen
                && other.first_seen() < self.assessment.last_seen
        };
        let rivals = all
            .iter()
            .filter(was_there)
            .filter(|other| Purpose::of(other.account) != Purpose::Development)
            .collect_vec();
        if purpose == Purpose::Production || rivals.is_empty() {
            return true;
        }
        let is_lasting = spell.len() > PROJECT_DAYS as u64;
        let is_the_main_one = rivals.iter().all(|other| {
            other.first_seen() > shifted(spell.first, -7)
                && other.regularity() <= self.regularity()
                && Purpose::of(other.account) != Purpose::Production
        });
        match self.regularity() {
            Regularity::People => is_the_main_one && self.share(all) >= 0.5,
            // A small nightly job beside a larger regular use is more often a test than a product.
            Regularity::EveryDay
                if self.share(all) < 0.2 && rivals.iter().any(|other| other.regularity() > Regularity::People) =>
            {
                false
            }
            Regularity::Scheduled | Regularity::EveryDay => is_the_main_one || is_lasting,
        }
    }

    /// Whether another account has taken over its work. A new one needs a third of its queries for that, as in a move.
    fn was_taken_over(&self, others: &[&Self], day: JudgedDay<'_>) -> bool {
        let last_seen = self.assessment.last_seen;
        let before = Window::ending(shifted(last_seen, -HANDOVER_DAYS), COMPARED_DAYS);
        let own = self.queries_a_day(
            Window::ending(last_seen, COMPARED_DAYS).clip(Window::new(self.first_seen(), last_seen)),
            day,
        );
        others.iter().filter(|other| Purpose::of(other.account) != Purpose::Development).any(|other| {
            let first = shifted(last_seen, 1).max(other.first_seen());
            let now = other.queries_a_day(Window::new(first, shifted(first, COMPARED_DAYS).min(day.visible)), day);
            match other.first_seen() > before.last.max(shifted(self.first_seen(), 7)) {
                true => {
                    // People on working days do not replace a job that ran every day, but that takes weeks to show.
                    let lately = Window::ending(day.settled, BREAK_DAYS);
                    let is_less_regular = other.first_seen() < lately.first
                        && other.regularity() < Regularity::EveryDay
                        && other.history.within(lately).count() < 16;
                    3.0 * now >= own
                        && !(is_less_regular
                            && self.regularity() == Regularity::EveryDay
                            && Purpose::of(other.account) != Purpose::Production)
                }
                false => {
                    let earlier = Window::new(
                        before.first.max(other.first_seen()),
                        before.last.max(shifted(other.first_seen(), 13)),
                    );
                    let usual = other.queries_a_day(earlier, day);
                    other.regularity() >= self.regularity() && now >= 1.5 * usual && 1.5 * (now - usual) >= own
                }
            }
        })
    }
}

pub(super) fn stopped(
    subject: impl FnOnce() -> Subject,
    all: &[JudgedAccount<'_>],
    day: JudgedDay<'_>,
) -> Option<Detected> {
    let watched = || {
        all.iter()
            .filter(|own| own.is_watched && LiveReshares::on(&own.history.reshares, day.settled, day.visible).is_none())
    };
    let silent = watched().filter_map(|own| Some((own.stopped_on().filter(|since| day.keeps_open(*since))?, own)));
    let silent = silent.filter(|(_, own)| own.mattered(all)).collect_vec();
    let found = silent.iter().filter_map(|&(since, own)| {
        // When all stop within days of each other, it is the customer who has gone quiet. That shows by the tenth day.
        let seen_from =
            if own.assessment.silent_days >= JOB_SILENT_DAYS { shifted(own.assessment.last_seen, 1) } else { since };
        let others = all
            .iter()
            .filter(|other| other.assessment.last_seen >= seen_from && other.stopped_on().is_none())
            .collect_vec();
        (!others.is_empty() && !own.was_taken_over(&others, day)).then_some((since, own, others))
    });
    let found = found.sorted_by_key(|(since, ..)| std::cmp::Reverse(*since)).collect_vec();
    let Some((since, _, others)) = found.first() else {
        let since = watched().filter_map(|own| came_back(own, all, day)).max()?;
        if silent.iter().any(|(stopped_on, _)| *stopped_on > shifted(since, -COMPARED_DAYS)) {
            return None;
        }
        let evidence = RecoveryEvidence::AccountInUse;
        return Some(Detected::Recovered(Recovery {
            kind: SignalKind::AccountStopped,
            subject: subject(),
            since,
            evidence,
        }));
    };
    let accounts = found.iter().map(|(_, own, _)| StoppedAccount {
        id: own.account.id.clone(),
        name: own.account.account_name().map(str::to_owned),
        silence: own.assessment,
        share: own.share(all),
    });
    let going_on =
        others.iter().map(|other| other.account.account_name().unwrap_or(other.account.id.locator()).to_owned());
    let evidence = StoppedAccounts { accounts: accounts.collect(), going_on: going_on.collect(), volume: None };
    Some(Detected::open(subject(), *since, Evidence::AccountStopped(evidence)))
}

/// The last day before the account's latest long silence, if it has been regular since.
fn came_back(own: &JudgedAccount<'_>, all: &[JudgedAccount<'_>], day: JudgedDay<'_>) -> Option<NaiveDate> {
    if own.assessment.is_overdue || Purpose::of(own.account) == Purpose::Development {
        return None;
    }
    let days = &own.history.days[..own.history.days.partition_point(|active| *active <= day.visible)];
    let recent = days.array_windows().rev().take_while(|[_, next]| (day.visible - *next).num_days() <= COMPARED_DAYS);
    let [before, _] = recent.into_iter().find(|[one, next]| (*next - *one).num_days() > 5)?;
    let is_the_only_one = || all.iter().filter(|other| Purpose::of(other.account) != Purpose::Development).count() == 1;
    let could_have_mattered = Purpose::of(own.account) == Purpose::Production
        || own.regularity() > Regularity::People
        || is_the_only_one()
        || own.share(all) >= 0.5;
    regular_since(days, day).filter(|since| since > before && could_have_mattered).map(|_| *before)
}
