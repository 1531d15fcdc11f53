//! How a period's money differs from what its report said when that was sent.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use itertools::Itertools;

use crate::analysis::amount::cents;
use crate::analysis::context::inputs::Inputs;
use crate::analysis::revenue::margin::Margin;
use crate::analysis::revenue::summary::MarginSum;
use crate::domain::{SentReport, SentRevenue};

#[derive(Clone, Debug, PartialEq)]
pub struct SinceSent {
    pub sent_on: NaiveDate,
    /// In hundredths of the currency, as it was sent and as it is.
    pub revenue: [i64; 2],
    /// The same for the cost, if that differs.
    pub cost: Option<([Option<f64>; 2], CostCause)>,
    /// The largest first.
    pub customers: Vec<RevenueDifference>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RevenueDifference {
    pub consumer: String,
    pub name: String,
    pub revenue: [i64; 2],
    pub cause: RevenueCause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RevenueCause {
    Charges,
    Contracts,
    Restated,
    /// Their first query stands for their start, or they no longer have contracts.
    Start,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CostCause {
    Refreshes,
    RatesOrStorage,
}

/// `consumers` are the sums by consumer.
pub(super) fn figures(total: &Margin, consumers: &[MarginSum], last_day: NaiveDate, today: NaiveDate) -> SentReport {
    let revenue = consumers.iter().filter_map(|MarginSum { consumer, margin, .. }| {
        let sent = SentRevenue { cents: cents(margin.revenue.value()?), charged_cents: cents(margin.charged) };
        (sent != SentRevenue::default()).then(|| (consumer.clone(), sent))
    });
    SentReport {
        sent_on: today,
        last_day,
        currency: total.currency.clone(),
        cost: total.spend.cost(),
        credits: total.spend.used.credits,
        revenue: revenue.collect(),
    }
}

impl SinceSent {
    /// `None` if the two are the same, or are not of the same days and currency.
    pub(super) fn of(
        sent: &SentReport,
        now: &SentReport,
        inputs: &Inputs,
        name: impl Fn(&str) -> String,
    ) -> Option<Self> {
        if (sent.last_day, &sent.currency) != (now.last_day, &now.currency) {
            return None;
        }
        let mut both = BTreeMap::<&str, [SentRevenue; 2]>::new();
        for (side, report) in [sent, now].into_iter().enumerate() {
            for (id, own) in &report.revenue {
                let sum = &mut both.entry(inputs.roster.current_id(id)).or_default()[side];
                *sum =
                    SentRevenue { cents: sum.cents + own.cents, charged_cents: sum.charged_cents + own.charged_cents };
            }
        }
        let restated = inputs.values.iter().filter(|record| record.restated.is_some() && record.day >= sent.sent_on);
        let restated = restated.map(|record| inputs.roster.current_id(&record.consumer)).collect_vec();
        let differs = both.iter().filter(|(_, [then, now])| then.cents != now.cents);
        let customers = differs.map(|(&id, [then, now])| {
            let cause = match now.charged_cents - then.charged_cents {
                charges if charges == now.cents - then.cents => RevenueCause::Charges,
                _ if inputs.roster.contracts.by_customer.contains_key(id) => RevenueCause::Contracts,
                _ if restated.contains(&id) => RevenueCause::Restated,
                0 => RevenueCause::Start,
                _ => RevenueCause::Charges,
            };
            RevenueDifference { consumer: id.to_owned(), name: name(id), revenue: [then.cents, now.cents], cause }
        });
        let customers = customers.sorted_by_key(|one| -(one.revenue[1] - one.revenue[0]).abs()).collect_vec();
        let cause =
            if (sent.credits - now.credits).abs() > 1e-6 { CostCause::Refreshes } else { CostCause::RatesOrStorage };
        let cost = (sent.cost.map(cents) != now.cost.map(cents)).then_some(([sent.cost, now.cost], cause));
        let revenue = [0, 1].map(|side| both.values().map(|own| own[side].cents).sum());
        (cost.is_some() || !customers.is_empty()).then_some(Self { sent_on: sent.sent_on, revenue, cost, customers })
    }
}
