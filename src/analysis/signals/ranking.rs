//! Whom to call first: every open signal in the order of what is at stake, and the value that is at risk.

use std::cmp::Reverse;
use std::collections::HashMap;

use chrono::NaiveDate;
use itertools::{Itertools, izip};

use super::input::{AlertInput, ConsumerState};
use crate::analysis::context::entities::EntityIndex;
use crate::analysis::record::{record, value};
use crate::analysis::usage::adoption::{Adoption, ConsumerRow, Trend};
use crate::analysis::usage::history::UsageHistory;
use crate::analysis::usage::population::{Population, StatusDetail, Statuses};
use crate::domain::{SignalKey, SignalKind, Status, Window, shifted};
use crate::support::format;

/// A renewal is near for so many days before its date, and overdue for as many after. An older date is a stale one.
pub(crate) const RENEWAL_DAYS: i64 = 90;
/// A signal that is older than this has been seen to, or never will be.
const FRESH_DAYS: i64 = 90;

const FAULT: &str = "Delivery to them is failing, which may be the cause.";

value!(SignalKind, Text, |kind| kind.name());

record! {
    pub struct SignalRow {
        /// The place in the order of calls. 1 comes first.
        pub priority: u64,
        /// As in `consumers`.
        pub consumer: String,
        /// As in `consumers`.
        pub name: String,
        /// Who looks after the consumer, from the roster.
        pub owner: Option<String>,
        /// One of the [ten kinds](signals.md).
        pub kind: SignalKind,
        /// The product that it is about. Null if it is about the whole consumer.
        pub product: Option<String>,
        /// The day on which it began. Null for a customer who never queried and has no start date.
        pub since: Option<NaiveDate>,
        /// The evidence, in plain words. A known delivery fault comes first.
        pub reason: String,
        /// The consumer's whole annual value, from the roster. It repeats on each of their signals.
        pub annual_value: Option<f64>,
        /// From the roster.
        pub renewal_date: Option<NaiveDate>,
        /// Whether it may lose the customer, as all may but `moved`, `expanding` and the trial of a further product.
        pub is_risk: bool,
        /// For `dormant`, the consumer's `chance_gone`.
        pub chance_gone: Option<f64>,
        /// The newest `ORGANIZATION.ACCOUNT_NAME`.
        pub account_name: Option<String>,
        /// The last day on which the consumer's alerts are snoozed.
        pub snoozed_until: Option<NaiveDate>,
        /// The failed [delivery check](delivery.md) that may be the cause.
        pub delivery_fault: Option<String>,
        /// Snowflake's charges in the last twelve months, at a yearly rate. They stand in for a missing annual value in the order of calls.
        pub annual_charges: Option<f64>,
    }
}

/// A renewal that is near or overdue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct NearRenewal {
    pub date: NaiveDate,
    /// Negative once it is overdue.
    pub days_left: i64,
}

impl NearRenewal {
    pub fn of(date: Option<NaiveDate>, today: NaiveDate) -> Option<Self> {
        let renewal = date.map(|date| Self { date, days_left: (date - today).num_days() });
        renewal.filter(|renewal| renewal.days_left.abs() <= RENEWAL_DAYS)
    }

    /// `renews in 4 days`, or `renewal overdue by 1 day`.
    pub fn in_words(self) -> String {
        match self.days_left {
            0 => "renews today".to_owned(),
            days @ 1.. => format!("renews in {}", format::counted(days, "day")),
            days => format!("renewal overdue by {}", format::counted(-days, "day")),
        }
    }
}

/// The open signals.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Signals {
    /// By priority.
    pub(crate) rows: Vec<SignalRow>,
    /// Of all consumers with an open risk.
    pub(crate) at_risk: ValueAtRisk,
    /// Of those of them whose renewal is near or overdue.
    pub(crate) renewing: ValueAtRisk,
    /// The annual value of all customers who are not offboarded. Nothing if the roster gives none.
    pub(crate) total_value: Option<f64>,
    pub(crate) currency: String,
}

/// Each consumer counts once, however many signals they have.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct ValueAtRisk {
    pub consumers: u64,
    pub value: f64,
    /// Those of the consumers who have no annual value, and so add nothing to it.
    pub without_value: u64,
}

impl ValueAtRisk {
    pub fn of<'a>(signals: impl Iterator<Item = &'a SignalRow>) -> Self {
        let consumers = signals.filter(|signal| signal.is_risk).unique_by(|signal| &signal.consumer);
        consumers.fold(Self::default(), |sum, signal| Self {
            consumers: sum.consumers + 1,
            value: sum.value + signal.annual_value.unwrap_or(0.0),
            without_value: sum.without_value + u64::from(signal.annual_value.is_none()),
        })
    }
}

impl SignalRow {
    fn new(
        row: &ConsumerRow,
        kind: SignalKind,
        product: Option<String>,
        since: Option<NaiveDate>,
        reason: String,
    ) -> Self {
        Self {
            priority: 0,
            consumer: row.consumer.clone(),
            name: row.name.clone(),
            owner: row.owner.clone(),
            kind,
            product,
            since,
            reason,
            annual_value: row.annual_value,
            renewal_date: row.renewal_date,
            is_risk: kind.is_risk(),
            chance_gone: row.chance_gone.filter(|_| kind == SignalKind::Dormant),
            account_name: row.account_name.clone(),
            snoozed_until: row.snoozed_until,
            delivery_fault: None,
            annual_charges: None,
        }
    }

    pub(crate) fn key(&self) -> SignalKey {
        SignalKey { kind: self.kind, product: self.product.clone(), since: self.since }
    }

    pub(crate) fn near_renewal(&self, today: NaiveDate) -> Option<NearRenewal> {
        NearRenewal::of(self.renewal_date, today)
    }

    /// The share of what a consumer is worth that this signal puts at stake today.
    fn weight(&self, today: NaiveDate) -> f64 {
        let gravity = match self.kind {
            SignalKind::Cancelled | SignalKind::Uninstalled => 1.0,
            SignalKind::Dormant => 0.6 + 0.4 * self.chance_gone.unwrap_or(0.5),
            SignalKind::VolumeDrop | SignalKind::TrialEnding => 0.6,
            SignalKind::ProductDropped => 0.5,
            SignalKind::Declining | SignalKind::NeverActivated => 0.3,
            SignalKind::Moved | SignalKind::Expanding => 0.1,
        };
        let is_old = self.since.is_none_or(|since| since < shifted(today, -FRESH_DAYS));
        let urgency = match self.near_renewal(today) {
            Some(NearRenewal { days_left: ..=30, .. }) => 3.0,
            Some(_) => 2.0,
            None if is_old => 0.25,
            None => 1.0,
        };
        gravity * urgency
    }
}

/// A signal before it has its priority.
pub(crate) struct Unranked {
    row: SignalRow,
    /// Queries in the last year, which stand in for an annual value.
    past_use: u64,
}

/// Every open signal of those who are watched: the provider's own teams only if alerts include them.
pub(crate) fn open_signals(
    population: &Population,
    statuses: &Statuses,
    entities: &EntityIndex<'_>,
    input: &AlertInput,
    rows: &[ConsumerRow],
    settled: NaiveDate,
) -> Vec<Unranked> {
    let config = &entities.inputs.config;
    let of_status = |history: &UsageHistory, status_detail: &StatusDetail, state: &ConsumerState, row: &ConsumerRow| {
        let kind = state.status_signal().filter(|kind| config.signals.is_on(*kind))?;
        let since = match row.status {
            Status::Dormant => row.dormant_since,
            Status::Declining => Some(population.declining_since(history, entities, settled)),
            _ => status_detail.since,
        };
        Some(SignalRow::new(row, kind, None, since, row.reason.clone()))
    };
    let mut found = Vec::new();
    for (history, status_detail, state, row) in izip!(&population.consumers, &statuses.consumers, &input.cases, rows) {
        if row.internal && !config.alerts.include_internal {
            continue;
        }
        let others = state.signals.iter().filter(|signal| !signal.is_resolved).map(|signal| SignalRow {
            is_risk: signal.is_risk,
            ..SignalRow::new(row, signal.kind, signal.product.clone(), Some(signal.since), signal.reason.clone())
        });
        let signals = of_status(history, status_detail, state, row).into_iter().chain(others);
        found.extend(signals.map(|row| Unranked { row, past_use: history.queries_in(Window::ending(settled, 365)) }));
    }
    found
}

impl Signals {
    /// It also names each consumer's gravest risk in their rows, so that none reads as plainly active.
    pub(crate) fn rank(
        mut open: Vec<Unranked>,
        charges: &HashMap<String, f64>,
        adoption: &mut Adoption,
        today: NaiveDate,
        currency: &str,
    ) -> Self {
        open.iter_mut().for_each(|signal| signal.row.annual_charges = charges.get(&signal.row.consumer).copied());
        let mut rows = in_order(open, today);
        for signal in rows.iter_mut().sorted_by_key(|signal| signal.kind) {
            mark(signal, adoption);
        }
        let customers = adoption.consumers.iter().filter(|row| row.status != Status::Offboarded && !row.internal);
        Self {
            at_risk: ValueAtRisk::of(rows.iter()),
            renewing: ValueAtRisk::of(rows.iter().filter(|signal| signal.near_renewal(today).is_some())),
            total_value: customers.filter_map(|row| row.annual_value).sum1(),
            currency: currency.to_owned(),
            rows,
        }
    }

    pub(crate) fn of<'a>(&'a self, consumer: &'a str) -> impl Iterator<Item = &'a SignalRow> {
        self.rows.iter().filter(move |signal| signal.consumer == consumer)
    }

    /// Annual values are whole amounts.
    pub(crate) fn money(&self, value: f64) -> String {
        format::with_currency(&format::decimal(value, 0), &self.currency)
    }
}

/// Risks come first. Among them, and among the rest, those with neither an annual value nor charges come last, with their past use in its place.
fn in_order(mut open: Vec<Unranked>, today: NaiveDate) -> Vec<SignalRow> {
    open.sort_by_cached_key(|Unranked { row, past_use }| {
        let value = row.annual_value.into_iter().chain(row.annual_charges).find(|value| *value > 0.0);
        let stake = value.unwrap_or(*past_use as f64) * row.weight(today);
        // The bits of a number that is not negative are in the order of the numbers.
        (!row.is_risk, value.is_none(), Reverse(stake.to_bits()), Reverse(*past_use), row.kind, Reverse(row.since))
    });
    (1..).zip(open).map(|(priority, signal)| SignalRow { priority, ..signal.row }).collect()
}

/// Puts a risk into the rows that it is about, and their delivery fault ahead of both their reasons.
fn mark(signal: &mut SignalRow, adoption: &mut Adoption) {
    let (about, mut fault) = (signal.product.as_deref(), None);
    for (product, row) in adoption.rows_of(&signal.consumer) {
        let own_fault = row.delivery_fault.clone().filter(|_| signal.kind.may_be_our_fault());
        if product == about {
            fault.clone_from(&own_fault);
        }
        match (signal.kind, product.or(about)) {
            (SignalKind::Moved, None) => (row.reason, row.chance_gone, row.moved) = (signal.reason.clone(), None, true),
            (SignalKind::VolumeDrop, None) => row.trend = row.trend.and(Some(Trend::Falling)),
            (SignalKind::Expanding, None) => row.trend = row.trend.and(Some(Trend::Rising)),
            _ => {}
        }
        // A product's row shows its own status, whatever the consumer's is.
        let is_about = product.is_none() || product == about || (about.is_none() && !signal.kind.is_status());
        if is_about && signal.is_risk && row.risk.is_none() {
            row.risk = Some(signal.kind);
            let evidence = (row.status == Status::Active && (product.is_none() || product == about))
                .then_some(signal.reason.as_str());
            let reason = [own_fault.map(|_| FAULT), evidence, Some(&row.reason)].into_iter().flatten().join(" ");
            row.reason = reason;
        }
    }
    if fault.is_some() {
        (signal.reason, signal.delivery_fault) = (format!("{FAULT} {}", signal.reason), fault);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TODAY: NaiveDate = NaiveDate::from_ymd_opt(2026, 6, 1).unwrap();

    fn signal(consumer: &str, kind: SignalKind, value: Option<f64>, past_use: u64) -> Unranked {
        let row = SignalRow {
            annual_charges: None,
            priority: 0,
            consumer: consumer.to_owned(),
            name: String::new(),
            owner: None,
            kind,
            product: None,
            since: Some(TODAY),
            reason: String::new(),
            annual_value: value,
            renewal_date: None,
            is_risk: kind.is_risk(),
            chance_gone: None,
            account_name: None,
            snoozed_until: None,
            delivery_fault: None,
        };
        Unranked { row, past_use }
    }

    fn order(signals: Vec<Unranked>) -> String {
        in_order(signals, TODAY).into_iter().map(|row| row.consumer).join(" ")
    }

    #[test]
    fn value_gravity_renewal_odds_and_age_each_count() {
        let changed = |mut signal: Unranked, change: fn(&mut SignalRow)| {
            change(&mut signal.row);
            signal
        };
        let dormant = |consumer, value| signal(consumer, SignalKind::Dormant, Some(value), 0);
        let signals = vec![
            // What is at stake is worked out beside each.
            changed(dormant("old", 100.0), |row| row.since = Some(shifted(TODAY, -91))), // 20
            signal("growing", SignalKind::Expanding, Some(300.0), 0),                    // 30, and no risk
            changed(dormant("pausing", 100.0), |row| row.chance_gone = Some(0.1)),       // 64
            changed(dormant("gone", 100.0), |row| row.chance_gone = Some(0.9)),          // 96
            signal("cancelled", SignalKind::Cancelled, Some(100.0), 0),                  // 100
            changed(dormant("in-90", 70.0), |row| row.renewal_date = Some(shifted(TODAY, 90))), // 112
            changed(dormant("in-30", 50.0), |row| row.renewal_date = Some(shifted(TODAY, 30))), // 120
            changed(dormant("overdue", 55.0), |row| row.renewal_date = Some(shifted(TODAY, -1))), // 132
            changed(dormant("stale", 55.0), |row| row.renewal_date = Some(shifted(TODAY, -91))), // 44
            signal("large", SignalKind::VolumeDrop, Some(600.0), 0),                     // 360
        ];
        assert_eq!(order(signals), "large overdue in-30 in-90 cancelled gone pausing stale old growing");
    }

    #[test]
    fn past_use_ranks_those_without_a_value_after_those_with_one() {
        let signals = vec![
            signal("light", SignalKind::Dormant, None, 10),
            signal("heavy", SignalKind::Dormant, None, 90_000),
            signal("paying", SignalKind::Declining, Some(5.0), 1),
        ];
        assert_eq!(order(signals), "paying heavy light");
    }

    #[test]
    fn a_consumer_counts_once_in_the_value_at_risk_and_growth_not_at_all() {
        let signals = vec![
            signal("a", SignalKind::Cancelled, Some(70.0), 0),
            signal("a", SignalKind::VolumeDrop, Some(70.0), 0),
            signal("b", SignalKind::Expanding, Some(900.0), 0),
            signal("c", SignalKind::Dormant, None, 0),
        ];
        assert_eq!(
            ValueAtRisk::of(in_order(signals, TODAY).iter()),
            ValueAtRisk { consumers: 2, value: 70.0, without_value: 1 }
        );
    }
}
