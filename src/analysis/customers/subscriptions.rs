//! Paid listings: their terms from the change log, and the months that each subscription's charge pays for.

use std::collections::{BTreeMap, HashMap};

use chrono::{Months, NaiveDate};
use itertools::Itertools;

use crate::analysis::context::charges::{Charge, PaidFor};
use crate::analysis::context::entities::EntityIndex;
use crate::analysis::contracts::customer::{CustomerContracts, Outcome, RenewalDate};
use crate::analysis::signals::renewals::SHORTEST_TERM_DAYS;
use crate::analysis::usage::installs::{Event, EventKind, Term};
use crate::domain::{AccountId, Month, Window, shifted};
use crate::roster::{Contract, ContractSource};

/// A term's first charge may come so many days before or after its start.
const INVOICE_DAYS: i64 = 14;

/// By account and product, each in order.
pub(super) struct Subscriptions<'a>(BTreeMap<(&'a AccountId, &'a str), Vec<Window>>, NaiveDate);

fn months_after(day: NaiveDate, months: i32) -> NaiveDate {
    day.checked_add_months(Months::new(months.max(0).unsigned_abs())).unwrap_or(day)
}

fn whole_months(days: Window) -> i32 {
    days.len_in_months().round() as i32
}

/// `events` are those of one account and product.
fn terms(events: &[&Event], today: NaiveDate) -> Vec<Window> {
    let (mut ends, mut renews) = (BTreeMap::new(), false);
    for event in events {
        match event.kind {
            EventKind::Term(Term { start, end: Some(end), auto_renews }) => {
                let known = ends.iter().find(|(_, known)| **known == end).map(|(start, _)| *start);
                ends.insert(start.or(known).unwrap_or(event.day), end);
                renews = auto_renews == Some(true);
            }
            EventKind::Term(_) => renews = false,
            _ => {}
        }
    }
    let mut terms = ends.into_iter().map(|(start, end)| Window::new(start, shifted(end, -1))).collect_vec();
    // A new plan ends the one before.
    for index in 1..terms.len() {
        terms[index - 1].last = terms[index - 1].last.min(shifted(terms[index].first, -1));
    }
    terms.retain(|term| !term.is_empty());
    // Snowflake does not document whether a term that renews by itself gets a row.
    let Some(&last) = terms.last() else { return terms };
    let is_cancelled = events.iter().any(|event| event.kind == EventKind::Cancel && event.day >= last.first);
    let months = whole_months(last);
    let mut next = shifted(last.last, 1);
    while renews && !is_cancelled && months > 0 && next <= today {
        terms.push(Window::new(next, shifted(months_after(next, months), -1)));
        next = months_after(next, months);
    }
    terms
}

impl<'a> Subscriptions<'a> {
    pub fn of(events: &[Event], entities: &'a EntityIndex<'_>, today: NaiveDate) -> Self {
        let logged = events.iter().filter(|event| matches!(event.kind, EventKind::Term(_) | EventKind::Cancel));
        let logged = logged.into_group_map_by(|event| {
            (&entities.accounts[event.account].id, entities.products[event.product].as_str())
        });
        Self(logged.into_iter().map(|(key, events)| (key, terms(&events, today))).collect(), today)
    }

    fn term_of(&self, charge: &Charge) -> Option<Window> {
        let terms = self.0.get(&(&charge.account, charge.product.as_str()))?;
        terms
            .iter()
            .copied()
            .rfind(|term| Window::new(shifted(term.first, -INVOICE_DAYS), term.last).contains(charge.day))
    }

    /// Finds the days that each subscription's charge pays for. `charges` are in the order of their months.
    pub fn spread(&self, charges: &mut [Charge], customers: &BTreeMap<String, CustomerContracts>, currency: &str) {
        let mut series = HashMap::<_, Vec<usize>>::new();
        for (index, charge) in charges.iter().enumerate().filter(|(_, charge)| charge.subscription > 0.0) {
            series.entry((&charge.account, &charge.product)).or_default().push(index);
        }
        let mut found = Vec::new();
        for indexes in series.values() {
            let own = indexes.iter().map(|&index| &charges[index]).collect_vec();
            for (place, charge) in own.iter().enumerate() {
                let customer = charge.consumer.as_ref().and_then(|id| customers.get(id));
                let by_term = self.term_of(charge).map(|term| {
                    let first = anniversary(term.first, charge);
                    (first, whole_months(Window::new(first, term.last)))
                });
                let by_value = || by_value(charge, customer.filter(|_| charge.currency == currency)?);
                let paid_for = by_term.or_else(by_value).map_or(PaidFor::NotKnown, |(first, most)| {
                    match interval(&own, place).map_or(most, |interval| interval.min(most)) {
                        ..=1 => PaidFor::ItsMonth,
                        months => PaidFor::Days(Window::new(first, shifted(months_after(first, months), -1))),
                    }
                });
                found.push((indexes[place], paid_for));
            }
        }
        let refunds = charges.iter().positions(|charge| charge.subscription < 0.0);
        let refunds = refunds.map(|index| (index, series.get(&(&charges[index].account, &charges[index].product))));
        let refunds = refunds.filter_map(|(index, own)| Some((index, own?.clone()))).collect_vec();
        found.into_iter().for_each(|(index, paid_for)| charges[index].paid_for = paid_for);
        for (index, own) in refunds {
            let days = own.iter().rev().find_map(|&paid| refunded_days(&charges[index], &charges[paid]));
            charges[index].paid_for = days.map_or(PaidFor::NotKnown, PaidFor::Days);
        }
    }

    /// Each long term with its account and its product, its annual value if it has had a charge, and its renewal.
    pub fn long_terms(&self, charges: &[Charge], currency: &str) -> Vec<LongTerm<'a>> {
        let mut paid = HashMap::<_, (f64, i32)>::new();
        let counts = |charge: &&Charge| charge.subscription > 0.0 || matches!(charge.paid_for, PaidFor::Days(_));
        for charge in charges.iter().filter(counts).filter(|charge| charge.currency == currency) {
            let Some(term) = self.term_of(charge) else { continue };
            let sum = paid.entry((&charge.account, charge.product.as_str(), term.first)).or_default();
            let months = if let PaidFor::Days(days) = charge.paid_for { whole_months(days) } else { 1 };
            *sum = (sum.0 + charge.subscription, sum.1 + if charge.subscription > 0.0 { months } else { 0 });
        }
        let mut all = Vec::new();
        for (&(account, product), terms) in &self.0 {
            let mut annual_cents = None;
            for (index, &days) in terms.iter().enumerate().filter(|(_, days)| days.len() as i64 >= SHORTEST_TERM_DAYS) {
                let charged = paid.get(&(account, product, days.first)).filter(|(_, months)| *months > 0);
                // Until its first charge has come, a term is worth what the one before was.
                annual_cents =
                    charged.map(|(sum, months)| (1200.0 * sum / f64::from(*months)).round() as u64).or(annual_cents);
                let date = shifted(days.last, 1);
                let outcome = match terms.get(index + 1).filter(|next| next.first <= shifted(date, INVOICE_DAYS)) {
                    Some(next) => Outcome::Continued(next.first),
                    None if date > self.1 => Outcome::Pending,
                    None => Outcome::Ended(date),
                };
                all.push(LongTerm { account, product, days, annual_cents, renewal: RenewalDate { date, outcome } });
            }
        }
        all
    }
}

pub(super) struct LongTerm<'a> {
    pub account: &'a AccountId,
    pub product: &'a str,
    pub days: Window,
    pub annual_cents: Option<u64>,
    pub renewal: RenewalDate,
}

/// The days of a spread charge that a refund takes back: those that are left if it is no more than they earn, or else all.
fn refunded_days(refund: &Charge, paid: &Charge) -> Option<Window> {
    let PaidFor::Days(days) = paid.paid_for else { return None };
    let left = days.clip(Window::new(refund.month.first_day(), NaiveDate::MAX));
    let is_its = paid.month < refund.month && paid.currency == refund.currency && !left.is_empty();
    let unearned = paid.subscription * left.len_in_months() / days.len_in_months();
    (is_its && -refund.subscription <= paid.subscription).then_some(if -refund.subscription <= unearned + 0.005 {
        left
    } else {
        days
    })
}

/// The months to the next charge of its size or, for the last, since the one before.
fn interval(series: &[&Charge], place: usize) -> Option<i32> {
    let own = series[place];
    let is_no_smaller = |other: &&&Charge| other.month != own.month && 2.0 * other.subscription >= own.subscription;
    let earlier =
        series[..place].iter().rfind(is_no_smaller).filter(|other| other.subscription <= 2.0 * own.subscription);
    let other = series[place + 1..].iter().find(is_no_smaller).or(earlier)?;
    Some((other.month.number() - own.month.number()).abs())
}

/// The day in a charge's month from which it pays, if its term or contract began on `start`.
fn anniversary(start: NaiveDate, charge: &Charge) -> NaiveDate {
    let is_first = charge.day <= shifted(start, INVOICE_DAYS);
    if is_first { start } else { months_after(start, charge.month.number() - Month::of(start).number()) }
}

/// The first day that a charge pays for, and how many twelfths it is of the contracts that cover its product.
fn by_value(charge: &Charge, customer: &CustomerContracts) -> Option<(NaiveDate, i32)> {
    let covering = |day| {
        let covers = |contract: &&Contract| contract.product.as_ref().is_none_or(|product| *product == charge.product);
        Some(customer.in_force(day).filter(covers).filter(|contract| contract.annual_cents > 0).collect_vec())
            .filter(|contracts| !contracts.is_empty())
    };
    let contracts = covering(shifted(charge.day, INVOICE_DAYS)).or_else(|| covering(charge.day))?;
    let twelfth = contracts.iter().map(|contract| contract.annual_cents).sum::<u64>() as f64 / 1200.0;
    let newest =
        contracts.iter().filter(|one| one.source == ContractSource::Contracts).max_by_key(|one| one.days.first);
    let first = newest.map_or(charge.month.first_day(), |contract| anniversary(contract.days.first, charge));
    let left = newest.filter(|one| one.renewal().is_some()).map(|one| whole_months(Window::new(first, one.days.last)));
    // Twelve charges that were each rounded to the cent must still make a year.
    Some((first, (((charge.subscription + 0.12) / twelfth) as i32).min(left.unwrap_or(0).max(12))))
}
