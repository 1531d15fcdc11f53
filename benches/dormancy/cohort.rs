//! Simulates 2,000 consumers, and scores the rule on every day of eleven months, after four to learn from.

use std::collections::BTreeMap;

use chrono::{Datelike, NaiveDate};
use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use sharepulse::bench::{LAG_DAYS, Result, Window, shifted};

use crate::calibration::Calibration;
use crate::replay::{self, GONE_DAYS, Judged};

const CONSUMERS: usize = 2000;
const LEARNING_DAYS: i64 = 122;
const SCORED_DAYS: i64 = 334;
/// Leavers are followed for this long after the scored days, so that each can be caught.
const FOLLOW_UP_DAYS: i64 = 120;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    DailyJob,
    WeekdayTeam,
    Light,
    Weekly,
    Monthly,
    AdHoc,
}

/// In percent.
const MIX: [(Kind, usize); 6] = [
    (Kind::DailyJob, 30),
    (Kind::WeekdayTeam, 25),
    (Kind::Light, 10),
    (Kind::Weekly, 15),
    (Kind::Monthly, 10),
    (Kind::AdHoc, 10),
];

struct Consumer {
    kind: Kind,
    days: Vec<NaiveDate>,
    stops_on: Option<NaiveDate>,
}

fn active_days(kind: Kind, span: Window, random: &mut ChaCha8Rng) -> Vec<NaiveDate> {
    let is_working = |day: &NaiveDate| {
        day.weekday().number_from_monday() <= 5 && !(day.month() == 12 && day.day() >= 24) && day.ordinal() != 1
    };
    let mut days = Vec::new();
    match kind {
        Kind::DailyJob => days.extend(span.days().filter(|_| random.random_bool(0.99))),
        Kind::WeekdayTeam => days.extend(span.days().filter(|day| is_working(day) && random.random_bool(0.9))),
        Kind::Light => days.extend(span.days().filter(|day| is_working(day) && random.random_bool(0.3))),
        Kind::Weekly => {
            for day in span.days().skip(random.random_range(0..7)).step_by(7) {
                days.extend(random.random_bool(0.98).then(|| shifted(day, random.random_bool(0.1).into())));
            }
        }
        Kind::Monthly => {
            let day_of_month = random.random_range(0..28);
            for month in span.months() {
                let first = shifted(month.first_day(), day_of_month + random.random_range(0..=2));
                days.extend(first.iter_days().take(random.random_range(1..=3)));
            }
        }
        Kind::AdHoc => {
            let gap = |day: &NaiveDate| {
                Some(shifted(*day, (1.5 + random.sample::<f64, _>(StandardNormal)).exp().round().max(1.0) as i64))
            };
            days.extend(std::iter::successors(Some(span.first), gap).take_while(|day| *day <= span.last));
        }
    }
    days.retain(|day| span.contains(*day));
    days
}

#[derive(Default)]
struct Score {
    false_alarms: u32,
    years: f64,
    /// Silent days until each leaver was dormant. `i64::MAX` for one who never was.
    delays: Vec<i64>,
}

impl Score {
    /// `first_dormant` gives the day on which the silence after one of their active days was first called dormant.
    fn add(&mut self, consumer: &Consumer, scored: Window, first_dormant: impl Fn(usize) -> Option<NaiveDate>) {
        self.years += Window::new(scored.first, consumer.stops_on.unwrap_or(scored.last)).len() as f64 / 365.25;
        for (index, &last_seen) in consumer.days.iter().enumerate() {
            let found_on = first_dormant(index);
            if consumer.stops_on.is_some() && index + 1 == consumer.days.len() {
                self.delays.push(found_on.map_or(i64::MAX, |day| (day - last_seen).num_days() - LAG_DAYS));
            } else {
                self.false_alarms += u32::from(found_on.is_some_and(|day| scored.contains(day)));
            }
        }
    }

    fn print(mut self, name: &str) {
        self.delays.sort_unstable();
        let (median, slowest) = (self.delays[self.delays.len() / 2], self.delays[self.delays.len() - 1]);
        println!("{name:<16} {:>12.1} {median:>12} {slowest:>12}", 100.0 * f64::from(self.false_alarms) / self.years);
    }
}

/// The consumers, all their days, and the days that are scored.
fn simulate(seed: u64) -> (Vec<Consumer>, Window, Window) {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    // The seed also moves the start through the year.
    let start = shifted(NaiveDate::from_yo_opt(2025, 1).unwrap_or_default(), random.random_range(0..365));
    let scored = Window::ending(shifted(start, LEARNING_DAYS + SCORED_DAYS - 1), SCORED_DAYS);
    let span = Window::new(start, shifted(scored.last, FOLLOW_UP_DAYS));
    let kinds = MIX.into_iter().flat_map(|(kind, percent)| std::iter::repeat_n(kind, CONSUMERS * percent / 100));
    let consumer = |kind| {
        let stops_on = random.random_bool(0.3).then(|| shifted(scored.first, random.random_range(0..SCORED_DAYS)));
        let days = active_days(kind, Window::new(start, stops_on.unwrap_or(span.last)), &mut random);
        Consumer { kind, days, stops_on }
    };
    (kinds.map(consumer).collect(), span, scored)
}

fn score_fixed(consumers: &[Consumer], scored: Window, limit: i64) -> Score {
    let mut score = Score::default();
    for consumer in consumers {
        score.add(consumer, scored, |index| {
            let day = shifted(consumer.days[index], limit + LAG_DAYS).max(scored.first);
            consumer.days.get(index + 1).is_none_or(|next| shifted(*next, 2) > day).then_some(day)
        });
    }
    score
}

pub fn run(seed: u64) -> Result<()> {
    let (consumers, span, scored) = simulate(seed);
    let (mut first_dormant, mut calibration) = (BTreeMap::new(), Calibration::default());
    let days = consumers.iter().map(|consumer| consumer.days.as_slice()).collect_vec();
    replay::each_day(&days, span, Window::new(scored.first, span.last), |Judged { consumer, today, assessment }| {
        let index = days[consumer].partition_point(|day| *day < assessment.last_seen);
        if assessment.is_dormant {
            first_dormant.entry((consumer, index)).or_insert(today);
        }
        let had_gone =
            days[consumer].get(index + 1).is_none_or(|next| *next > shifted(assessment.last_seen, GONE_DAYS));
        calibration.add(assessment.chance_gone().filter(|_| scored.contains(today)), had_gone);
    })?;
    let score = |only: Option<Kind>| {
        let mut score = Score::default();
        for (number, consumer) in
            consumers.iter().enumerate().filter(|(_, one)| only.is_none_or(|kind| kind == one.kind))
        {
            score.add(consumer, scored, |index| first_dormant.get(&(number, index)).copied());
        }
        score
    };

    println!("\nSeed {seed}. False alarms are per 100 consumer-years; delays are silent days.");
    println!("{:<16} {:>12} {:>12} {:>12}", "Rule", "False alarms", "Median delay", "Longest");
    println!("{:<16} {:>12} {:>12} {:>12}", "Target, at most", 4, 10, 100);
    score(None).print("The rule");
    MIX.into_iter().for_each(|(kind, _)| score(Some(kind)).print(&format!("  {kind:?}")));
    [7, 14, 30, 45]
        .into_iter()
        .for_each(|days| score_fixed(&consumers, scored, days).print(&format!("Fixed {days} days")));
    println!("Error of chance_gone on silent days: {}", calibration.error());
    Ok(())
}
