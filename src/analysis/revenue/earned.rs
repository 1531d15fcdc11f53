//! What charges and contracts earn on some days of one month.
//!
//! A charge counts towards the contract that covers its product. So each is an entry, and a contract adds only what
//! its charges fall short of.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use itertools::Itertools;

use super::margin::{Basis, Entry, EntryKind, Revenue};
use super::placement::{Placement, Share};
use crate::analysis::amount::cents;
use crate::analysis::context::charges::{self, Charge, PaidFor};
use crate::analysis::contracts::customer::{CustomerContracts, earned};
use crate::analysis::cost::attribution::{CostLine, Line};
use crate::analysis::usage::histories::Histories;
use crate::domain::{Access, Month, UNATTRIBUTED, Window, shifted};
use crate::support::error::Result;

/// What one charge earns on the days.
struct Charged {
    charge: Charge,
    cents: i64,
    basis: Basis,
}

pub(super) struct Earnings<'a> {
    histories: &'a Histories<'a>,
    /// The charges that are spread over several months.
    spread: Vec<(&'a Charge, Window)>,
    /// The months in which each consumer had a `FIXED` charge, each with whether it is known how long that lasts.
    fixed: HashMap<&'a str, BTreeMap<Month, bool>>,
    /// The newest that a charge gives each consumer.
    account_names: OnceCell<HashMap<&'a str, &'a str>>,
}

impl<'a> Earnings<'a> {
    pub fn new(histories: &'a Histories<'a>) -> Self {
        let mut earnings =
            Self { histories, spread: Vec::new(), fixed: HashMap::new(), account_names: OnceCell::new() };
        for charge in &histories.charges {
            if let PaidFor::Days(days) = charge.paid_for {
                earnings.spread.push((charge, days));
            }
            if charge.is_fixed
                && let Some(consumer) = charge.consumer.as_deref()
            {
                earnings.fixed.entry(consumer).or_default().insert(charge.month, charge.paid_for != PaidFor::NotKnown);
            }
        }
        earnings
    }

    /// The entries of revenue, and one for each consumer who has a cost and whose revenue is not known.
    pub fn entries(&self, days: Window, costs: &[CostLine], placement: &mut Placement<'_>) -> Result<Vec<Entry>> {
        let mut charged = self.charged(days)?.into_iter().into_group_map_by(|one| one.charge.consumer.clone());
        let mut entries = Vec::new();
        for customer in self.histories.book.customers.values() {
            let own = charged.get_mut(&Some(customer.id.clone())).map_or(&mut [][..], Vec::as_mut_slice);
            entries.extend(self.of_contracts(customer, own, days, placement));
        }
        for (_, own) in charged.into_iter().sorted_by(|(one, _), (other, _)| one.cmp(other)) {
            entries.extend(own.iter().flat_map(|one| self.of_charge(one, Month::of(days.first), placement)));
        }
        let entities = &self.histories.entities;
        let paying: BTreeSet<String> = entries.iter().map(|entry| entry.consumer.clone()).collect();
        let pays_nothing = |id: &str| {
            entities.inputs.customer(id).is_some_and(|customer| customer.is_internal)
                || entities.consumers.find(id).is_some_and(|key| entities.segments.of(key).is_free_user)
        };
        let lines = costs.iter().filter(|line| line.line == Line::Consumer && !paying.contains(&line.consumer));
        entries.extend(lines.filter(|line| !pays_nothing(&line.consumer)).map(|line| Entry {
            provider: placement.provider(&line.consumer, &line.product, &line.region).to_owned(),
            ..Entry::of_line(line, EntryKind::UnknownRevenue)
        }));
        Ok(entries)
    }

    fn charged(&self, days: Window) -> Result<Vec<Charged>> {
        let (Histories { history, entities, charges, .. }, month) = (self.histories, Month::of(days.first));
        let own = match days == month.window() {
            true => charges.iter().filter(|charge| charge.month == month).cloned().collect(),
            false => charges::load(*history, entities, days)?,
        };
        let spread = self.spread.iter().filter(|(charge, _)| charge.month == month);
        let spread: BTreeSet<_> = spread.map(|(charge, _)| (&charge.account, &charge.product)).collect();
        let mut all = Vec::new();
        for charge in own {
            let is_spread = spread.contains(&(&charge.account, &charge.product));
            let amount = charge.amount - if is_spread { charge.subscription } else { 0.0 };
            all.push(Charged { charge, cents: cents(amount), basis: Basis::Charges });
        }
        for &(charge, paid_for) in self.spread.iter().filter(|(_, paid_for)| !paid_for.clip(days).is_empty()) {
            let due = |day| {
                let share = paid_for.clip(Window::through(day)).len_in_months() / paid_for.len_in_months();
                cents(charge.subscription * share)
            };
            let (charge, cents) =
                (Charge { has_blank: false, ..charge.clone() }, due(days.last) - due(shifted(days.first, -1)));
            all.push(Charged { charge, cents, basis: Basis::Charges });
        }
        Ok(all)
    }

    /// What a customer's contracts add to their charges. It notes in those whether a contract is the larger.
    fn of_contracts(
        &self,
        customer: &CustomerContracts,
        charged: &mut [Charged],
        days: Window,
        placement: &mut Placement<'_>,
    ) -> Vec<Entry> {
        let (id, currency) = (customer.id.as_str(), self.histories.book.currency.as_str());
        let in_force = customer.agreed().filter(|contract| !contract.days.clip(days).is_empty());
        let groups = in_force
            .into_group_map_by(|one| (one.other_currency.as_deref().unwrap_or(currency), one.product.as_deref()));
        let mut counted = BTreeMap::<&str, i64>::new();
        let mut shares = Vec::new();
        // The contracts for one product come first, as those for all take only the charges that are left over.
        for ((currency, product), contracts) in
            groups.into_iter().sorted_by_key(|((currency, product), _)| (product.is_none(), *product, *currency))
        {
            let is_covered = |one: &&mut Charged| {
                one.charge.currency == currency && product.is_none_or(|own| own == one.charge.product)
            };
            let mut covered = charged.iter_mut().filter(is_covered).collect_vec();
            let taken = counted.entry(currency).or_default();
            let charges = covered.iter().map(|one| one.cents).sum::<i64>() - if product.is_none() { *taken } else { 0 };
            let agreed = earned(contracts, days);
            *taken += charges.min(agreed);
            if agreed > charges || covered.is_empty() {
                for one in &mut covered {
                    one.basis = Basis::AnnualValue;
                }
                shares
                    .extend(placement.split(id, product, agreed - charges).into_iter().map(|share| (share, currency)));
            }
        }
        // A free product earns nothing, and neither does any product once their contracts have ended.
        let has_ended =
            shares.is_empty() && charged.is_empty() && customer.agreed().any(|one| one.days.last < days.first);
        let is_free =
            |product| !shares.is_empty() && self.histories.entities.segments.access(product).access != Access::Paid;
        let unpaid = placement.uses_of(id).iter().filter(|(_, product, _)| has_ended || is_free(product));
        let unpaid = unpaid.map(|(region, product, _)| Share {
            product: (*product).to_owned(),
            region: region.name().to_owned(),
            cents: 0,
        });
        let unpaid = unpaid.map(|share| (share, currency)).collect_vec();
        let rest = Window::new(shifted(days.last, 1), Month::of(days.first).window().last);
        let to_come = earned(customer.agreed(), rest) as f64 / earned(customer.agreed(), days).max(1) as f64;
        let entry = |(Share { product, region, cents }, currency): (Share, &str)| {
            let (amount, currency) = (cents as f64 / 100.0, currency.to_owned());
            let revenue = Revenue {
                amount,
                currency,
                basis: Basis::AnnualValue,
                charged: 0.0,
                is_paid_ahead: false,
                to_come: amount * to_come,
            };
            let (consumer, name) = (id.to_owned(), Some(customer.name.clone()));
            let provider = placement.provider(id, &product, &region).to_owned();
            Entry { line: Line::Consumer, consumer, name, product, region, provider, kind: EntryKind::Revenue(revenue) }
        };
        shares.into_iter().chain(unpaid).map(entry).collect()
    }

    fn of_charge(&self, charged: &Charged, month: Month, placement: &Placement<'_>) -> Vec<Entry> {
        let Charged { charge, cents, basis } = charged;
        let (entities, consumer, amount) =
            (&self.histories.entities, charge.consumer.as_deref(), *cents as f64 / 100.0);
        let name = consumer
            .and_then(|id| entities.consumers.find(id).map(|key| entities.name(key)).or_else(|| self.account_name(id)));
        let revenue = charge.has_amount().then(|| {
            let (currency, is_paid_ahead) =
                (charge.currency.clone(), consumer.is_some_and(|id| self.may_be_paid_ahead(id, month)));
            EntryKind::Revenue(Revenue {
                amount,
                currency,
                basis: *basis,
                charged: amount,
                is_paid_ahead,
                to_come: 0.0,
            })
        });
        let entry = |kind| Entry {
            line: if consumer.is_some() { Line::Consumer } else { Line::Unattributed },
            consumer: consumer.unwrap_or(UNATTRIBUTED).to_owned(),
            name: name.map(str::to_owned),
            product: charge.product.clone(),
            region: charge.region.clone(),
            provider: placement.provider_at(charge.provider).to_owned(),
            kind,
        };
        revenue.into_iter().chain(charge.has_blank.then_some(EntryKind::BlankCharge)).map(entry).collect()
    }

    fn account_name(&self, id: &str) -> Option<&'a str> {
        let named = |charge: &'a Charge| charge.consumer.as_deref().zip(charge.account_name.as_deref());
        self.account_names.get_or_init(|| self.histories.charges.iter().filter_map(named).collect()).get(id).copied()
    }

    /// A subscription's charge of the last year may pay for this month too, if nothing says how long it lasts.
    fn may_be_paid_ahead(&self, id: &str, month: Month) -> bool {
        let latest = self.fixed.get(id).and_then(|months| months.range(..=month).next_back());
        latest.is_some_and(|(latest, is_known)| !is_known && (1..12).contains(&(month.number() - latest.number())))
    }
}
