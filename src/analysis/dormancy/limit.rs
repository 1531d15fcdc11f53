//! The length at which a silence makes its consumer dormant, and the day on which it gets there.

use std::num::NonZeroU16;

use chrono::NaiveDate;

use super::calendar::{Calendar, DaysOff};
use super::evidence::{SilenceEvidence, Tally};
use super::silence::Silence;
use crate::config::Patience;

/// The prior weighs as much as so many departures.
const PRIOR_WEIGHT: f64 = 10.0;

/// How limits are set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum LimitPolicy {
    Learnt(Patience),
    Fixed(NonZeroU16),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limit {
    pub days: u32,
    /// What it does not count.
    pub rest: DaysOff,
    pub source: LimitSource,
    /// Nothing if quiet periods leave too few days that count.
    pub due_on: Option<NaiveDate>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LimitSource {
    Configured,
    OwnRhythm,
    PastSilences,
}

/// A silence with the length of its limit. That rests on the evidence at the last query, so it cannot move while the
/// silence lasts.
#[derive(Clone, Copy)]
pub(super) struct LimitedSilence {
    pub silence: Silence,
    days: u32,
    source: LimitSource,
}

impl LimitedSilence {
    pub fn of(silence: Silence, threshold: LimitPolicy, evidence: &SilenceEvidence) -> Self {
        let (days, source) = match threshold {
            LimitPolicy::Fixed(days) => (days.get().into(), LimitSource::Configured),
            LimitPolicy::Learnt(patience) => {
                let past = evidence.known_on(silence.kind, silence.last_seen);
                let days = cheapest(&silence, past, patience);
                let is_own = past.is_empty() || days == cheapest(&silence, &Tally::EMPTY, patience);
                (days, if is_own { LimitSource::OwnRhythm } else { LimitSource::PastSilences })
            }
        };
        Self { silence, days, source }
    }

    /// The day on which it is reached moves as holidays become known.
    pub fn limit(&self, calendar: &Calendar, settled: NaiveDate) -> Limit {
        let Self { silence, days, source } = *self;
        let limit = |days, rest, source| Limit {
            days,
            rest,
            source,
            due_on: calendar.reaches(rest, silence.last_seen, days, settled),
        };
        if source == LimitSource::Configured {
            return limit(days, silence.rest.configured(), source);
        }
        let learnt = limit(days, silence.rest, source);
        let ceiling = limit(silence.rhythm.ceiling, silence.rest.configured(), LimitSource::OwnRhythm);
        if ceiling.due_on.is_some_and(|day| learnt.due_on.is_none_or(|other| day < other)) { ceiling } else { learnt }
    }
}

/// The limit that would have cost least so far, where each day of delay on a departure costs 1 and each false alarm
/// costs the patience. The prior adds imagined silences, for which it is itself the cheapest at the default patience.
fn cheapest(silence: &Silence, past: &Tally, patience: Patience) -> u32 {
    let (price, usual_price) = (f64::from(patience.days()), f64::from(Patience::default().days()));
    let cost = |limit: u32| {
        let imagined_alarms = PRIOR_WEIGHT * f64::from(silence.prior).powi(2) / (usual_price * f64::from(limit));
        price * (f64::from(past.ended_after(limit)) + imagined_alarms)
            + (f64::from(past.gone) + PRIOR_WEIGHT) * f64::from(limit)
    };
    let mut best = (silence.prior, f64::INFINITY);
    for limit in silence.possible_limits() {
        match cost(limit) {
            cost if cost < best.1 => best = (limit, cost),
            // Past the longest silence that ended, the cost only goes on rising once it has begun to.
            _ if past.ended_after(best.0) == 0 => break,
            _ => {}
        }
    }
    best.0
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::{Coverage, Window};

    /// For someone who queried every so many days, after so many departures and so many pauses of 9 days.
    fn limit(step: usize, gone: usize, ended: usize, patience: i64) -> u32 {
        let span = Window::ending("2025-09-30".parse().unwrap(), 40);
        let days: Vec<_> = span.days().step_by(step).collect();
        let silence = Silence::after(&days, &Calendar::new(&Coverage::default().with(span), &[]));
        let mut past = Tally::EMPTY;
        [vec![None; gone], vec![Some(9); ended]].concat().into_iter().for_each(|outcome| past.add(outcome));
        cheapest(&silence, &past, patience.try_into().unwrap())
    }

    #[test]
    fn without_evidence_the_prior_grows_with_the_root_of_the_patience() {
        assert_eq!([1, 10, 40, 90].map(|patience| limit(1, 0, 0, patience)), [5, 5, 10, 15]);
    }

    #[test]
    fn returns_lengthen_a_limit_unless_departures_outweigh_them() {
        // A limit of 5 costs 100, 10 for each return and 5 for each departure. One of 10 costs 125 and 10 for each departure.
        assert_eq!([limit(1, 0, 2, 10), limit(1, 0, 3, 10), limit(1, 2, 3, 10)], [5, 10, 5]);
    }

    #[test]
    fn departures_shorten_an_irregular_limit_to_a_third_at_most() {
        // The prior is 50. With 30 departures, 25,000 / t + 40 t is least at 25.
        assert_eq!([0, 30, 1000].map(|gone| limit(2, gone, 0, 10)), [50, 25, 16]);
    }
}
