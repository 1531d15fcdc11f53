//! Whom to call first: every open signal in the order of what is at stake, and the value that is at risk.

use std::cmp::Reverse;

use chrono::NaiveDate;
use itertools::Itertools;

use super::evidence::Evidence;
use super::signal::{RENEWAL_DAYS, Signal};
use crate::analysis::amount::{Amount, Gap};
use crate::domain::{SignalKind, shifted};

/// A signal that is older than this has been seen to, or never will be.
const FRESH_DAYS: i64 = 90;

/// A renewal that is near or overdue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NearRenewal {
    pub date: NaiveDate,
    /// Negative once it is overdue.
    pub days_left: i64,
}

impl NearRenewal {
    pub fn of(date: Option<NaiveDate>, today: NaiveDate) -> Option<Self> {
        let renewal = date.map(|date| Self { date, days_left: (date - today).num_days() });
        renewal.filter(|renewal| renewal.days_left.abs() <= RENEWAL_DAYS)
    }
}

/// The annual value of some consumers who have an open risk.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ValueAtRisk {
    pub consumers: u64,
    pub value: Amount,
    /// Those of the consumers who have no annual value, and so add nothing to it.
    pub without_value: u64,
}

impl ValueAtRisk {
    /// From each consumer's annual value.
    pub fn of(values: impl Iterator<Item = Option<f64>>) -> Self {
        let none = Self { consumers: 0, value: Amount::ZERO, without_value: 0 };
        values.fold(none, |sum, value| Self {
            consumers: sum.consumers + 1,
            value: sum.value + value.map_or(Amount::missing(Gap::UnknownRevenue), Amount::exact),
            without_value: sum.without_value + u64::from(value.is_none()),
        })
    }
}

/// All that decides a signal's priority.
#[derive(Clone, Copy)]
pub(in crate::analysis) struct Stake {
    kind: SignalKind,
    is_risk: bool,
    since: Option<NaiveDate>,
    chance_gone: Option<f64>,
    /// The annual value, or else the charges of a year.
    value: Option<f64>,
    renewal: Option<NaiveDate>,
    /// Queries in the last year, which stand in for a value.
    past_use: u64,
}

impl Stake {
    pub fn of(signal: &Signal, value: Option<f64>, renewal: Option<NaiveDate>, past_use: u64) -> Self {
        let chance_gone = if let Evidence::Dormant(silence) = &signal.evidence { silence.chance_gone() } else { None };
        Self {
            kind: signal.kind,
            is_risk: signal.is_risk(),
            since: signal.since,
            chance_gone,
            value,
            renewal,
            past_use,
        }
    }

    /// The share of what a consumer is worth that this signal puts at stake today.
    fn weight(&self, today: NaiveDate) -> f64 {
        let gravity = match self.kind {
            SignalKind::Cancelled | SignalKind::Uninstalled | SignalKind::NotRenewing => 1.0,
            SignalKind::Dormant => 0.6 + 0.4 * self.chance_gone.unwrap_or(0.5),
            SignalKind::AccountStopped | SignalKind::VolumeDrop | SignalKind::TrialEnding => 0.6,
            SignalKind::ProductDropped => 0.5,
            SignalKind::Declining | SignalKind::NeverActivated => 0.3,
            SignalKind::Requested
            | SignalKind::RenewalDue
            | SignalKind::Moved
            | SignalKind::Expanding
            | SignalKind::Lead => 0.1,
        };
        let is_old = self.since.is_none_or(|since| since < shifted(today, -FRESH_DAYS));
        let urgency = match NearRenewal::of(self.renewal, today) {
            Some(NearRenewal { days_left: ..=30, .. }) => 3.0,
            Some(_) => 2.0,
            None if is_old => 0.25,
            None => 1.0,
        };
        gravity * urgency
    }
}

/// Risks come first, and then requests. Within each group, those without a value come last, with their past use in its place.
pub(in crate::analysis) fn in_order<T>(mut open: Vec<(T, Stake)>, today: NaiveDate) -> Vec<T> {
    open.sort_by_cached_key(|(_, stake)| {
        let at_stake = stake.value.unwrap_or(stake.past_use as f64) * stake.weight(today);
        // The bits of a number that is not negative are in the order of the numbers.
        let largest_first = Reverse((at_stake.to_bits(), stake.past_use));
        (
            !stake.is_risk,
            stake.kind != SignalKind::Requested,
            stake.value.is_none(),
            largest_first,
            stake.kind,
            Reverse(stake.since),
        )
    });
    open.into_iter().map(|(signal, _)| signal).collect_vec()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::Bound;

    const TODAY: NaiveDate = NaiveDate::from_ymd_opt(2026, 6, 1).unwrap();

    fn stake(kind: SignalKind, value: Option<f64>, past_use: u64) -> Stake {
        Stake { kind, is_risk: kind.is_risk(), since: Some(TODAY), chance_gone: None, value, renewal: None, past_use }
    }

    #[test]
    fn value_gravity_renewal_odds_and_age_each_count() {
        let dormant = |value| stake(SignalKind::Dormant, Some(value), 0);
        let renewing = |value, days| Stake { renewal: Some(shifted(TODAY, days)), ..dormant(value) };
        let signals = vec![
            // What is at stake is worked out beside each.
            ("old", Stake { since: Some(shifted(TODAY, -91)), ..dormant(100.0) }), // 20
            ("growing", stake(SignalKind::Expanding, Some(300.0), 0)),             // 30, and no risk
            ("pausing", Stake { chance_gone: Some(0.1), ..dormant(100.0) }),       // 64
            ("gone", Stake { chance_gone: Some(0.9), ..dormant(100.0) }),          // 96
            ("cancelled", stake(SignalKind::Cancelled, Some(100.0), 0)),           // 100
            ("in-90", renewing(70.0, 90)),                                         // 112
            ("in-30", renewing(50.0, 30)),                                         // 120
            ("overdue", renewing(55.0, -1)),                                       // 132
            ("stale", renewing(55.0, -91)),                                        // 44
            ("large", stake(SignalKind::VolumeDrop, Some(600.0), 0)),              // 360
        ];
        assert_eq!(
            in_order(signals, TODAY).join(" "),
            "large overdue in-30 in-90 cancelled gone pausing stale old growing"
        );
    }

    #[test]
    fn past_use_ranks_those_without_a_value_after_those_with_one() {
        let signals = vec![
            ("light", stake(SignalKind::Dormant, None, 10)),
            ("heavy", stake(SignalKind::Dormant, None, 90_000)),
            ("paying", stake(SignalKind::Declining, Some(5.0), 1)),
        ];
        assert_eq!(in_order(signals, TODAY), ["paying", "heavy", "light"]);
    }

    #[test]
    fn a_consumer_without_a_value_makes_the_value_at_risk_a_lower_bound() {
        let at_risk = ValueAtRisk::of([Some(70.0), None].into_iter());
        assert_eq!(
            (at_risk.consumers, at_risk.value.bounded(), at_risk.without_value),
            (2, Some((Bound::AtLeast, 70.0)), 1)
        );
    }
}
