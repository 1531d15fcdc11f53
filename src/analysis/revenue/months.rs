//! Any month's entries of revenue and cost.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::charges::{self, Charge};
use super::margin::{Basis, Entries, Entry, EntryKind, Missing, Revenue, Scope};
use crate::analysis::amount::{Gap, Gaps};
use crate::analysis::context::data_window::DataWindow;
use crate::analysis::cost::attribution::{Line, UnreadCost};
use crate::analysis::cost::showback::{MonthLines, Showback};
use crate::analysis::cost::spend::Spend;
use crate::analysis::usage::histories::Histories;
use crate::domain::{Coverage, Month, UNATTRIBUTED, View, Window};
use crate::facts::{FactTable, History, ProviderHistory};
use crate::roster::Customer;
use crate::support::error::Result;

pub(crate) struct MarginMonths<'a> {
    pub showback: Showback<'a>,
    charges: Vec<Charge>,
    /// Each consumer's charges by month and currency.
    charged: BTreeMap<String, BTreeMap<(Month, String), f64>>,
    /// The months in which each consumer had a subscription's charge.
    fixed: BTreeMap<String, BTreeSet<Month>>,
    sellers: Vec<Seller>,
    /// Whether one of several providers has had neither its usage nor its charges read.
    has_unread_provider: bool,
    /// From the first stored day to the latest settled one. Nothing if no view was read.
    pub days: Option<Window>,
}

/// A listed provider that has charges.
struct Seller {
    /// The days on which its revenue view was read.
    read: Coverage,
    /// Where its unread charges may belong: anywhere if it is the only provider, and else where it has charged.
    scopes: Vec<Scope>,
}

impl<'a> MarginMonths<'a> {
    pub fn load(histories: &'a Histories<'a>) -> Result<Self> {
        let Histories { history, today, ref entities, .. } = *histories;
        let showback = Showback::load(histories)?;
        let providers = ProviderHistory::all(history);
        let listed = providers.iter().filter(|provider| !provider.is_retired);
        let has_charges =
            |history: &dyn History| !history.months(FactTable::Charges, Window::through(today)).is_empty();
        let mut sellers = Vec::new();
        for provider in listed.clone().filter(|provider| has_charges(provider.history)) {
            let scopes = if providers.len() == 1 {
                vec![Scope::Everywhere]
            } else {
                let own = charges::load(provider.history, entities, Window::through(today))?;
                own.into_iter().map(|charge| charge.region).unique().map(Scope::Region).chain([Scope::Total]).collect()
            };
            sellers.push(Seller { read: provider.history.coverage(View::Revenue), scopes });
        }
        let is_unread = |provider: &ProviderHistory<'_>| {
            [View::Access, View::Revenue].into_iter().all(|view| provider.history.coverage(view).first().is_none())
        };
        let has_unread_provider = providers.len() > 1 && listed.clone().any(is_unread);
        let revenue = DataWindow::of(history, View::Revenue, today).filter(|_| !sellers.is_empty());
        let read =
            histories.data_window().into_iter().chain(&revenue).map(|view| Window::new(view.span.first, view.settled));
        let days =
            read.chain(showback.days).reduce(|all, one| Window::new(all.first.min(one.first), all.last.max(one.last)));
        let charges = days.map(|days| charges::load(history, entities, days)).transpose()?.unwrap_or_default();
        let mut charged = BTreeMap::<_, BTreeMap<_, f64>>::new();
        let mut fixed = BTreeMap::<_, BTreeSet<_>>::new();
        for charge in charges.iter().filter(|charge| charge.has_amount()) {
            let Some(consumer) = &charge.consumer else { continue };
            let of_consumer = charged.entry(consumer.clone()).or_default();
            *of_consumer.entry((charge.month, charge.currency.clone())).or_default() += charge.amount;
            if charge.is_fixed {
                fixed.entry(consumer.clone()).or_default().insert(charge.month);
            }
        }
        Ok(Self { showback, charges, charged, fixed, sellers, has_unread_provider, days })
    }

    /// Whether some provider's charges were not read on all of these days.
    pub fn lacks_charges(&self, days: Window) -> bool {
        self.sellers.iter().any(|seller| seller.read.unread_in(days) > 0)
    }

    /// The entries of some whole months. One without a settled day is missing from every sum.
    pub fn months(&self, months: Window) -> Result<Entries> {
        let currency = self.showback.histories.entities.inputs.config.pricing.currency().to_owned();
        let days = self.days.map(|days| days.clip(months));
        let mut entries = Entries { currency, is_complete: days == Some(months), ..Entries::default() };
        for month in months.months() {
            if days.is_some_and(|days| !days.clip(month.window()).is_empty()) {
                entries.append(self.month(month)?);
                continue;
            }
            let is_to_come = self.days.is_some_and(|days| days.last < month.first_day());
            let (cost, revenue) =
                if is_to_come { (Gap::Unsettled, Gap::Unsettled) } else { (Gap::UnreadRefreshes, Gap::UnreadUsage) };
            let cost = Spend::default().lacking(cost.into());
            entries.missing.push(Missing { scope: Scope::Everywhere, cost, revenue: revenue.into() });
        }
        Ok(entries)
    }

    pub fn month(&self, month: Month) -> Result<Entries> {
        let cost = self.showback.month(month)?;
        let charges = self.charges.iter().filter(|charge| charge.month == month);
        let with_amount = charges.clone().filter(|charge| charge.has_amount());
        let mut entries = with_amount.map(|charge| self.entry(charge, self.revenue(charge))).collect_vec();
        let charged: BTreeSet<String> = entries.iter().map(|entry| entry.consumer.clone()).collect();
        let (twelfths, unsplit_in) = self.twelfths(month, &cost, &charged);
        entries.extend(twelfths);
        entries
            .extend(charges.filter(|charge| charge.has_blank).map(|charge| self.entry(charge, EntryKind::BlankCharge)));

        let inputs = self.showback.histories.entities.inputs;
        let paying: BTreeSet<String> = entries.iter().map(|entry| entry.consumer.clone()).collect();
        for line in &cost.lines {
            entries.push(Entry::of_line(line, EntryKind::Cost(line.spend)));
            let is_internal = inputs.customer(&line.consumer).is_some_and(|customer| customer.is_internal);
            if line.line == Line::Consumer && !is_internal && !paying.contains(&line.consumer) {
                entries.push(Entry::of_line(line, EntryKind::UnknownRevenue));
            }
        }
        let is_used = |usage: &DataWindow| usage.unread(month.window()) == 0 && month.window().last <= usage.settled;
        Ok(Entries {
            entries,
            missing: self.missing(month, &cost, unsplit_in),
            currency: inputs.config.pricing.currency().to_owned(),
            is_cost_read: cost.is_read,
            is_unsettled: self.showback.days.is_some_and(|days| days.last < month.window().last),
            is_complete: cost.is_complete
                && self.showback.histories.data_window().is_some_and(is_used)
                && !self.lacks_charges(month.window()),
            providers: cost.providers.into_iter().collect(),
        })
    }

    /// What the month's entries leave out, because it was not read or has not settled.
    fn missing(&self, month: Month, lines: &MonthLines, unsplit_in: BTreeSet<String>) -> Vec<Missing> {
        let cost = |scope, cost| Missing { scope, cost, revenue: Gaps::NONE };
        let revenue = |scope, revenue| Missing { scope, cost: Spend::default(), revenue };
        let mut missing = vec![
            cost(Scope::Total, lines.unread_in_total),
            revenue(Scope::Everywhere, Gap::UnreadProvider.when(self.has_unread_provider)),
        ];
        for UnreadCost { region, products, spend } in lines.unread.iter().cloned() {
            missing.push(cost(region.map_or(Scope::Everywhere, |region| Scope::Products(region, products)), spend));
        }
        // Whoever read a copy on a day without usage bears some of its cost, and may pay for it.
        for region in lines.lines.iter().filter(|line| line.lacks_usage).map(|line| &line.region).unique() {
            missing.push(cost(Scope::ConsumersOf(region.clone()), Spend::default().lacking(Gap::UnreadUsage.into())));
            missing.push(revenue(Scope::OthersIn(region.clone()), Gap::UnreadUsage.into()));
        }
        missing.extend(unsplit_in.into_iter().map(|region| revenue(Scope::OthersIn(region), Gap::UnreadUsage.into())));
        let settled = self.days.map_or(month.window(), |days| month.window().clip(Window::through(days.last)));
        for Seller { read, scopes } in &self.sellers {
            let gaps =
                Gap::UnreadCharges.when(read.unread_in(settled) > 0) | Gap::Unsettled.when(settled != month.window());
            missing.extend(scopes.iter().map(|scope| revenue(scope.clone(), gaps)));
        }
        missing
    }

    /// The roster's revenue from the customers who were not `charged`, split by their active days. It also gives the regions
    /// that may be owed some of what could not be split.
    fn twelfths(&self, month: Month, cost: &MonthLines, charged: &BTreeSet<String>) -> (Vec<Entry>, BTreeSet<String>) {
        let use_by = cost.readers.active_days().into_group_map();
        let entities = &self.showback.histories.entities;
        let customers = entities.inputs.roster.customers.iter();
        let mut entries = Vec::new();
        let mut unsplit_in = BTreeSet::new();
        for (id, customer) in customers.filter(|(id, _)| !charged.contains(*id)) {
            let Some(twelfth) = self.twelfth(id, customer, month) else { continue };
            let is_paid_ahead = self.is_paid_ahead(id, month);
            let (amount, basis) = if is_paid_ahead { (0.0, Basis::Charges) } else { (twelfth, Basis::AnnualValue) };
            let hidden_in = self.regions_of_hidden_split(id, month);
            let used = entities
                .consumers
                .find(id.as_str())
                .and_then(|consumer| use_by.get(&consumer))
                .filter(|_| hidden_in.is_empty());
            unsplit_in.extend(hidden_in);
            let shares =
                used.into_iter().flatten().map(|&(region, product, days)| (region.name().to_owned(), product, days));
            let shares = shares.pad_using(1, |_| (self.only_region(id), UNATTRIBUTED, 1)).collect_vec();
            let total: u64 = shares.iter().map(|(.., days)| days).sum();
            entries.extend(shares.into_iter().map(|(region, product, days)| Entry {
                line: Line::Consumer,
                consumer: id.clone(),
                name: self.name(id),
                product: product.to_owned(),
                region,
                kind: EntryKind::Revenue(Revenue {
                    amount: amount * days as f64 / total as f64,
                    currency: entities.inputs.value_currency().to_owned(),
                    basis,
                    is_paid_ahead,
                    for_later: 0.0,
                }),
            }));
        }
        (entries, unsplit_in)
    }

    /// A customer's regions, if they use several products or regions and some days of their use were never read.
    fn regions_of_hidden_split(&self, id: &str, month: Month) -> Vec<String> {
        let entities = &self.showback.histories.entities;
        let Some((consumer, usage)) = entities.consumers.find(id).zip(self.showback.histories.data_window()) else {
            return Vec::new();
        };
        let days = month.window().clip(Window::new(usage.span.first, usage.settled));
        if usage.unread(days) == 0 || usage.of_providers(entities.providers_of(consumer)).unread(days) == 0 {
            return Vec::new();
        }
        let uses = entities.accounts_of(consumer).flat_map(|(_, account)| {
            account
                .visits
                .within(Window::through(days.last))
                .map(|(product, _)| (account.id.region().name().to_owned(), product))
        });
        let uses: BTreeSet<_> = uses.collect();
        if uses.len() > 1 { uses.into_iter().map(|(region, _)| region).collect() } else { Vec::new() }
    }

    fn name(&self, consumer: &str) -> Option<String> {
        let entities = &self.showback.histories.entities;
        entities.consumers.find(consumer).map(|consumer| entities.name(consumer).to_owned())
    }

    fn entry(&self, charge: &Charge, kind: EntryKind) -> Entry {
        let own_name = |id: &String| {
            let named = self
                .charges
                .iter()
                .rev()
                .find(|other| other.consumer.as_ref() == Some(id) && other.account_name.is_some());
            named.and_then(|named| named.account_name.clone())
        };
        Entry {
            line: if charge.consumer.is_some() { Line::Consumer } else { Line::Unattributed },
            consumer: charge.consumer.clone().unwrap_or_else(|| UNATTRIBUTED.to_owned()),
            name: charge.consumer.as_ref().and_then(|id| self.name(id).or_else(|| own_name(id))),
            product: charge.product.clone(),
            region: charge.region.clone(),
            kind,
        }
    }

    fn revenue(&self, charge: &Charge) -> EntryKind {
        let consumer = charge.consumer.as_deref();
        let share_for_later = consumer.map_or(0.0, |id| self.share_for_later(id, charge));
        EntryKind::Revenue(Revenue {
            amount: charge.amount,
            currency: charge.currency.clone(),
            basis: Basis::Charges,
            is_paid_ahead: consumer.is_some_and(|id| self.is_paid_ahead(id, charge.month)),
            for_later: charge.amount * share_for_later,
        })
    }

    /// What the roster says that a customer pays for a month without charges. Nothing before their start, and
    /// for one who was offboarded, after their last query.
    fn twelfth(&self, id: &str, customer: &Customer, month: Month) -> Option<f64> {
        let (entities, twelfth) = (&self.showback.histories.entities, customer.annual_value()? / 12.0);
        let accounts = entities.consumers.find(id).into_iter().flat_map(|consumer| entities.accounts_of(consumer));
        let last_query = accounts.filter_map(|(_, account)| account.days.last()).max();
        let is_current = customer.start.is_none_or(|start| start <= month.window().last)
            && (customer.is_active || last_query.is_some_and(|last| *last >= month.first_day()));
        is_current.then_some(twelfth)
    }

    /// Whether an earlier month's charge pays for this month too. It does if it is worth enough twelfths of the annual
    /// value. Without an annual value, a subscription's charge of the last year may, unless this month has its own.
    fn is_paid_ahead(&self, id: &str, month: Month) -> bool {
        let inputs = self.showback.histories.entities.inputs;
        let months_since = |earlier: &Month| month.number() - earlier.number() + 1;
        let Some(annual_value) = inputs.customer(id).and_then(Customer::annual_value) else {
            let latest = self.fixed.get(id).and_then(|months| months.range(..=month).next_back());
            return latest.is_some_and(|latest| (2..=12).contains(&months_since(latest)));
        };
        self.charged.get(id).into_iter().flatten().any(|((earlier, currency), amount)| {
            (2..=12).contains(&months_since(earlier))
                && currency == inputs.value_currency()
                && *amount + 0.01 >= annual_value / 12.0 * f64::from(months_since(earlier))
        })
    }

    /// The share of a month's charges that pays for the months after it, if those have no charge of that size.
    fn share_for_later(&self, id: &str, charge: &Charge) -> f64 {
        let inputs = self.showback.histories.entities.inputs;
        let share = || {
            let twelfth = inputs.customer(id)?.annual_value()? / 12.0;
            let of_month = |month| self.charged.get(id)?.get(&(month, inputs.value_currency().to_owned())).copied();
            let sum = of_month(charge.month).filter(|sum| twelfth > 0.0 && sum + 0.01 >= 2.0 * twelfth)?;
            (of_month(charge.month.plus(1)) < Some(twelfth)).then_some(1.0 - twelfth / sum)
        };
        share().unwrap_or(0.0)
    }

    /// Where the revenue of a customer without a query in the month goes.
    fn only_region(&self, id: &str) -> String {
        let entities = &self.showback.histories.entities;
        let accounts = entities.consumers.find(id).into_iter().flat_map(|consumer| entities.accounts_of(consumer));
        let region = accounts.map(|(_, account)| account.id.region()).all_equal_value();
        region.map_or_else(|_| UNATTRIBUTED.to_owned(), |region| region.name().to_owned())
    }
}
