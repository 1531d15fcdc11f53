//! Puts each customer's contracts together: from `[contracts]`, else from the roster's history, and from paid listings' terms.

use std::collections::BTreeSet;

use chrono::NaiveDate;
use itertools::Itertools;

use super::roster_history::{Evidence, ValueHistory};
use super::subscriptions::{LongTerm, Subscriptions};
use crate::analysis::context::charges::Charge;
use crate::analysis::context::entities::EntityIndex;
use crate::analysis::contracts::book::ContractBook;
use crate::analysis::contracts::customer::{CustomerContracts, Outcome, RenewalDate};
use crate::analysis::usage::installs::Event;
use crate::analysis::usage::reads::Reads;
use crate::domain::Coverage;
use crate::roster::{Contract, ContractSource, ValueRecord};

/// What the book is made from, besides the roster.
pub(in crate::analysis) struct BookSources<'a> {
    pub entities: &'a EntityIndex<'a>,
    /// By consumer.
    pub reads: &'a [Reads],
    pub events: &'a [Event],
    /// The first day on which usage was read.
    pub first_day: Option<NaiveDate>,
    pub today: NaiveDate,
}

impl ContractBook {
    /// It also notes in each charge the days that it pays for.
    pub(in crate::analysis) fn of(sources: &BookSources<'_>, charges: &mut [Charge]) -> Self {
        let BookSources { entities, events, today, .. } = *sources;
        let inputs = entities.inputs;
        let mut book = Self {
            today,
            currency: inputs.value_currency().to_owned(),
            first_recorded: inputs.values.iter().find(|record| record.is_first).map(|record| record.day),
            ..Self::default()
        };
        book.add_roster_history(sources);
        book.add_contracts(entities);
        let subscriptions = Subscriptions::of(events, entities, today);
        subscriptions.spread(charges, &book.customers, &book.currency);
        let own_dates: BTreeSet<String> =
            book.customers.values().filter(|own| !own.renewals.is_empty()).map(|own| own.id.clone()).collect();
        for term in subscriptions.long_terms(charges, &book.currency) {
            book.add_term(&term, &own_dates, entities);
        }
        book
    }

    fn customer(&mut self, id: &str, entities: &EntityIndex<'_>) -> &mut CustomerContracts {
        self.customers.entry(id.to_owned()).or_insert_with(|| {
            let listed = entities.inputs.roster.entry(id).cloned().unwrap_or_default();
            CustomerContracts {
                id: id.to_owned(),
                name: entities.consumers.find(id).map_or(id, |consumer| entities.name(consumer)).to_owned(),
                tier: listed.tier,
                owner: listed.owner,
                is_internal: listed.is_internal,
                ..CustomerContracts::default()
            }
        })
    }

    fn add_roster_history(&mut self, &BookSources { entities, reads, first_day, .. }: &BookSources<'_>) {
        let (inputs, roster) = (entities.inputs, &entities.inputs.roster);
        let reads_of = reads.iter().into_group_map_by(|reads| entities.consumers[reads.consumer].as_str());
        let by_id = inputs.values.iter().into_group_map_by(|record| record.consumer.as_str());
        for (stored, records) in by_id.iter().sorted_by_key(|(id, _)| *id) {
            let id = roster.current_id(stored);
            let is_merged = || by_id.get(id).is_some_and(|theirs| id != *stored && stood_beside(records, theirs));
            if roster.contracts.by_customer.contains_key(id) && !is_merged() {
                continue;
            }
            let own = reads_of.get(id).map_or(&[][..], Vec::as_slice);
            let last_paid_query = |through: NaiveDate| {
                let paid =
                    own.iter().filter(|reads| entities.products_in(reads.set).iter().any(|&one| entities.is_paid(one)));
                paid.filter_map(|reads| reads.days.iter().copied().rfind(|day| *day <= through)).max()
            };
            let is_unlinked = inputs.customer(id).is_none_or(|customer| !customer.has_account);
            let first_day = own.iter().map(|reads| reads.days[0]).min().or(first_day.filter(|_| is_unlinked));
            let evidence = Evidence { first_day, last_paid_query: &last_paid_query };
            let has_successor = id != *stored && inputs.customer(id).is_some();
            let history = ValueHistory::of(records, &evidence, has_successor, inputs);
            let customer = self.customer(id, entities);
            customer.is_start_assumed |= history.is_start_assumed && !history.contracts.is_empty();
            // Most have one of each, and a vector that grows starts with room for four.
            customer.contracts.reserve_exact(history.contracts.len());
            customer.renewals.reserve_exact(history.renewals.len());
            customer.contracts.extend(history.contracts);
            customer.renewals.extend(history.renewals);
            if inputs.customer(id).is_none() {
                describe_as_last_listed(customer, records);
            }
        }
    }

    fn add_contracts(&mut self, entities: &EntityIndex<'_>) {
        for (id, written) in &entities.inputs.roster.contracts.by_customer {
            let mut contracts = written.clone();
            for product in contracts.iter_mut().filter_map(|contract| contract.product.as_mut()) {
                match entities.product_written_as(product) {
                    Some(name) => *product = name.to_owned(),
                    None => drop(self.unknown_products.insert(product.clone())),
                }
            }
            contracts.sort_by_key(|contract| contract.days);
            let renewal = |contract: &Contract| {
                let date = contract.renewal()?;
                let unsigned = if date > self.today { Outcome::Pending } else { Outcome::Ended(date) };
                Some(RenewalDate {
                    date,
                    outcome: contract.renewed_on(&contracts).map_or(unsigned, Outcome::Continued),
                })
            };
            let renewals = contracts.iter().filter_map(renewal).collect_vec();
            let listed = entities.inputs.roster.as_listed.get(id).and_then(Option::as_ref);
            if listed.is_some_and(|listed| listed.is_active && listed.annual_cents > Some(0))
                && !contracts.iter().any(|contract| contract.days.contains(self.today))
                && (contracts.iter().all(|contract| contract.days.last < self.today)
                    || listed.is_none_or(|listed| listed.start <= Some(self.today)))
            {
                self.without_a_contract.push(id.clone());
            }
            let customer = self.customer(id, entities);
            customer.contracts.extend(contracts);
            customer.renewals.extend(renewals);
        }
    }

    /// `own_dates` are those whose renewal dates come from their contracts or from the roster.
    fn add_term(&mut self, term: &LongTerm<'_>, own_dates: &BTreeSet<String>, entities: &EntityIndex<'_>) {
        let customer = self.customer(entities.inputs.roster.consumer_of(term.account), entities);
        let covering =
            customer.agreed().filter(|own| own.product.as_ref().is_none_or(|product| product == term.product));
        let covered: Coverage = covering.map(|own| own.days).collect();
        let is_covered = covered.read_in(term.days) > 0;
        if !is_covered || !own_dates.contains(&customer.id) {
            customer.renewals.push(term.renewal);
        }
        let Some(annual_cents) = term.annual_cents else { return };
        customer.contracts.extend(covered.gaps_in(term.days).runs().iter().map(|&days| Contract {
            days,
            annual_cents,
            product: Some(term.product.to_owned()),
            other_currency: None,
            source: ContractSource::Marketplace,
        }));
    }
}

/// Whether a customer whom another has absorbed paid by their roster value, while that other had contracts. Those
/// contracts then never covered them, so their months stay.
fn stood_beside(absorbed: &[&ValueRecord], other: &[&ValueRecord]) -> bool {
    let Some(left) = absorbed.last() else { return false };
    let had_contracts = |records: &[&ValueRecord]| {
        let earlier = records.iter().rev().filter(|record| record.at < left.at);
        earlier.filter_map(|record| record.value.as_ref()).map(|value| value.has_contracts).next()
    };
    (had_contracts(absorbed), had_contracts(other)) == (Some(false), Some(true))
}

fn describe_as_last_listed(customer: &mut CustomerContracts, records: &[&ValueRecord]) {
    let Some(last) = records.iter().rev().find_map(|record| record.value.clone()) else { return };
    customer.name = last.name.unwrap_or_else(|| customer.name.clone());
    (customer.tier, customer.owner, customer.is_internal) = (last.tier, last.owner, last.is_internal);
}
