//! Any month's entries of revenue and cost.

use std::collections::BTreeSet;

use chrono::NaiveDate;
use itertools::Itertools;

use super::earned::Earnings;
use super::margin::{Entries, Entry, EntryKind, Missing, Running, Scope};
use super::placement::Placement;
use crate::analysis::amount::{Gap, Gaps};
use crate::analysis::context::data_window::DataWindow;
use crate::analysis::cost::attribution::UnreadCost;
use crate::analysis::cost::readers::RegionReaders;
use crate::analysis::cost::showback::{MonthLines, Showback};
use crate::analysis::cost::spend::Spend;
use crate::analysis::usage::histories::Histories;
use crate::domain::{Coverage, Month, View, Window};
use crate::facts::{FactTable, History, ProviderHistory};
use crate::support::error::Result;

pub(crate) struct MarginMonths<'a> {
    pub showback: Showback<'a>,
    earnings: Earnings<'a>,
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
        let Histories { history, today, .. } = *histories;
        let showback = Showback::load(histories)?;
        let providers = ProviderHistory::all(history);
        let listed = providers.iter().filter(|provider| !provider.is_retired);
        let has_charges =
            |history: &dyn History| !history.months(FactTable::Charges, Window::through(today)).is_empty();
        let mut sellers = Vec::new();
        for (place, provider) in
            providers.iter().enumerate().filter(|(_, one)| !one.is_retired && has_charges(one.history))
        {
            let scopes = if providers.len() == 1 {
                vec![Scope::Everywhere]
            } else {
                let own = histories.charges.iter().filter(|charge| charge.provider == place);
                own.map(|charge| &charge.region).unique().cloned().map(Scope::Region).chain([Scope::Total]).collect()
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
        Ok(Self { showback, earnings: Earnings::new(histories), sellers, has_unread_provider, days })
    }

    /// Whether some provider's charges were not read on all of these days.
    pub fn lacks_charges(&self, days: Window) -> bool {
        self.sellers.iter().any(|seller| seller.read.unread_in(days) > 0)
    }

    /// The last day that is counted. In a running month it is that of the cost, so that revenue is for the same days.
    pub fn last_day(&self) -> Option<NaiveDate> {
        let last = self.days?.last;
        let of_cost = self.showback.days.map(|days| days.last).filter(|day| Month::of(*day) == Month::of(last));
        Some(of_cost.filter(|_| last < Month::of(last).window().last).unwrap_or(last))
    }

    /// The entries of some days, which start with a month.
    pub fn during(&self, wanted: Window) -> Result<Entries> {
        let currency = self.showback.histories.entities.inputs.config.pricing.currency().to_owned();
        let days = wanted.clip(Window::through(self.last_day().unwrap_or(NaiveDate::MIN)));
        let running = (days != wanted).then_some(Running { has_charges: !self.sellers.is_empty() });
        let mut entries = Entries { currency, running, is_complete: days == wanted, ..Entries::default() };
        for month in days.months() {
            entries.append(self.within_a_month(month.window().clip(days))?);
        }
        if days.is_empty() {
            let cost = Spend::default().lacking(Gap::Unsettled.into());
            entries.missing.push(Missing { scope: Scope::Everywhere, cost, revenue: Gap::Unsettled.into() });
        }
        Ok(entries)
    }

    /// Up to [`Self::last_day`].
    pub fn month(&self, month: Month) -> Result<Entries> {
        self.during(month.window())
    }

    fn within_a_month(&self, days: Window) -> Result<Entries> {
        let histories = self.showback.histories;
        let cost = self.showback.during(days)?;
        // Cost is shared among those who read on its days, and those may be fewer.
        let used = histories.data_window().map(|usage| days.clip(Window::through(usage.settled)));
        let other_days = used.filter(|used| self.showback.days.is_some_and(|priced| days.clip(priced) != *used));
        let readers = other_days.map(|days| RegionReaders::during(histories, days, days)).transpose()?;
        let mut placement = Placement::new(histories, days, readers.as_ref().unwrap_or(&cost.readers));
        let mut entries = self.earnings.entries(days, &cost.lines, &mut placement)?;
        entries.extend(cost.lines.iter().map(|line| Entry::of_line(line, EntryKind::Cost(line.spend))));
        let is_used = |usage: &DataWindow| usage.unread(days) == 0 && days.last <= usage.settled;
        Ok(Entries {
            entries,
            missing: self.missing(days, &cost, placement.unsplit_in),
            currency: histories.entities.inputs.config.pricing.currency().to_owned(),
            last_day: Some(days.last),
            running: None,
            is_cost_read: cost.is_read,
            is_unsettled: self.showback.days.is_some_and(|read| read.last < days.last),
            is_complete: cost.is_complete
                && days == Month::of(days.first).window()
                && histories.data_window().is_some_and(is_used)
                && !self.lacks_charges(days),
            providers: cost.providers.into_iter().collect(),
        })
    }

    /// Why the revenue of days before history began may be higher than the contracts show.
    fn gaps_before_history(&self, days: Window) -> Gaps {
        let book = &self.showback.histories.book;
        let is_before = self.days.is_none_or(|stored| days.last < stored.first);
        let begins_before = self.showback.histories.data_window().is_some_and(|usage| days.first < usage.span.first);
        Gap::UnreadUsage.when(is_before && !book.has_values())
            | Gap::UnknownStart.when(begins_before && book.customers.values().any(|customer| customer.is_start_assumed))
    }

    /// What the entries leave out, because it was not read or has not settled.
    fn missing(&self, days: Window, lines: &MonthLines, unsplit_in: BTreeSet<String>) -> Vec<Missing> {
        let cost = |scope, cost| Missing { scope, cost, revenue: Gaps::NONE };
        let revenue = |scope, revenue| Missing { scope, cost: Spend::default(), revenue };
        let mut missing = vec![
            cost(Scope::Total, lines.unread_in_total),
            revenue(
                Scope::Everywhere,
                Gap::UnreadProvider.when(self.has_unread_provider) | self.gaps_before_history(days),
            ),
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
        for Seller { read, scopes } in &self.sellers {
            let gaps = Gap::UnreadCharges.when(read.unread_in(days) > 0);
            missing.extend(scopes.iter().map(|scope| revenue(scope.clone(), gaps)));
        }
        missing
    }
}
