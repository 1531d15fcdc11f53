//! Puts each consumer together from their histories, their status and their signals.

use std::collections::HashMap;

use chrono::{Months, NaiveDate};
use itertools::{Itertools, izip};

use super::consumer::{Caveat, Consumer, Trend, Use};
use super::list::Consumers;
use crate::analysis::context::consumer_windows::ConsumerWindows;
use crate::analysis::context::data_window::DataWindow;
use crate::analysis::context::entities::EntityIndex;
use crate::analysis::context::tally::Tally;
use crate::analysis::contracts::book::ContractBook;
use crate::analysis::signals::alert_input::AlertInput;
use crate::analysis::signals::evidence::Evidence;
use crate::analysis::signals::ranking::{self, Stake};
use crate::analysis::signals::renewals::logged_renewal;
use crate::analysis::signals::signal::Signal;
use crate::analysis::usage::accounts::{AccountReconciliation, AccountUse, Accounts};
use crate::analysis::usage::apps::AppInstall;
use crate::analysis::usage::comparison::{Change, Comparison};
use crate::analysis::usage::funnel;
use crate::analysis::usage::history::UsageHistory;
use crate::analysis::usage::population::{Population, StatusDetail, Statuses};
use crate::domain::{Period, Region, Window, shifted};
use crate::roster::ContractSource;

/// A contract year that is younger than a quarter may not have seen a quarterly user yet.
const SHORTEST_YEAR_DAYS: u64 = 100;

pub(in crate::analysis) struct ConsumerSources<'a> {
    pub population: &'a Population,
    pub statuses: &'a Statuses,
    pub alert_input: &'a AlertInput,
    pub entities: &'a EntityIndex<'a>,
    pub data_window: &'a DataWindow,
    /// Each consumer's charges in a year.
    pub charges: &'a HashMap<String, f64>,
    pub apps: &'a [AppInstall],
    pub book: &'a ContractBook,
    pub today: NaiveDate,
}

impl ConsumerSources<'_> {
    pub fn consumers(&self) -> Consumers {
        let Self { population, statuses, entities, data_window, .. } = *self;
        let windows = ConsumerWindows::new(entities, data_window);
        let overall = self.uses(population.consumers.iter().zip(&statuses.consumers), &windows);
        let paid = population
            .consumers
            .iter()
            .zip(&statuses.paid)
            .filter_map(|(history, detail)| Some((history.judged(), detail.as_deref()?)));
        let mut paid = self.uses(paid, &windows);
        let mut apps = self.apps.iter().cloned().into_group_map_by(|app| app.consumer.clone());
        let mut products = self.uses(population.products.iter().zip(&statuses.products), &windows);
        let accounts = Accounts::new(entities, data_window);
        let mut list = Vec::with_capacity(population.consumers.len());
        for (history, overall, own_products, paid_status) in
            izip!(&population.consumers, overall, &population.products_of, &statuses.paid)
        {
            // Most have one of each, and a vector that grows starts with room for four.
            let mut own = Vec::with_capacity(own_products.len());
            own.extend(products.by_ref().take(own_products.len()));

            let consumer =
                self.consumer(history, overall, own, accounts.of(history.consumer), windows.of(history.consumer));
            let paid = paid_status.as_ref().and_then(|_| paid.next()).map(Box::new);
            list.push(Consumer { paid, apps: apps.remove(&consumer.id).unwrap_or_default(), ..consumer });
        }
        let calls = self.add_signals(&mut list);
        Consumers {
            data_window: Some(data_window.clone()),
            reconciliation: AccountReconciliation::of(entities),
            currency: entities.inputs.value_currency().to_owned(),
            list,
            calls,
        }
    }

    fn consumer(
        &self,
        history: &UsageHistory,
        overall: Use,
        products: Vec<Use>,
        accounts: Vec<AccountUse>,
        own: &DataWindow,
    ) -> Consumer {
        let Self { entities, data_window, .. } = *self;
        let inputs = entities.inputs;
        let id = &entities.consumers[history.consumer];
        let mut regions = entities.accounts_of(history.consumer).map(|(_, account)| account.id.region()).collect_vec();
        if regions.is_empty() {
            regions.extend(accounts.iter().filter_map(|listed| Some(listed.id()?.region())));
        }
        let mut regions = regions.iter().map(Region::name).sorted().dedup().map(str::to_owned).collect_vec();
        regions.shrink_to_fit();
        let seen_at = entities.providers_of(history.consumer);
        let providers = data_window.providers.iter().enumerate().filter(|(index, _)| seen_at.has_seen(*index));
        let mut customer = inputs.roster.entry(id).cloned().unwrap_or_default();
        customer.renewal = self.renewal(history);
        let mut contracts =
            self.book.customers.get(id).into_iter().flat_map(|own| own.in_force(self.today)).cloned().collect_vec();
        contracts.shrink_to_fit();
        for contract in &mut contracts {
            contract.product.take_if(|product| self.book.unknown_products.contains(product));
        }
        let subscribed =
            contracts.iter().filter(|one| one.source == ContractSource::Marketplace).map(|one| one.annual_cents);
        customer.annual_cents = subscribed.chain(customer.annual_cents).sum1();
        Consumer {
            id: id.clone(),
            name: entities.name(history.consumer).to_owned(),
            account_name: entities.account_name(history.consumer).map(str::to_owned),
            accounts,
            regions,
            providers: providers.map(|(_, provider)| provider.name.clone()).collect(),
            segment: entities.segments.of(history.consumer).segment,
            is_free_user: history.is_free_user,
            is_on_roster: inputs.customer(id).is_some(),
            customer,
            contracts,
            contract_year: self.contract_year(history),
            apps: Vec::new(),
            paid: None,
            annual_charges: self.charges.get(id).copied(),

            history: own.span,
            overall,
            products,
            recent_weeks: history.recent_weeks(data_window),
            signals: Vec::new(),
        }
    }

    /// `history` is any of the consumer's.
    fn renewal(&self, history: &UsageHistory) -> Option<NaiveDate> {
        let (all, ids) = (&self.population.consumers, &self.entities.consumers);
        let logged = || {
            let index = all.binary_search_by_key(&&ids[history.consumer], |other| &ids[other.consumer]).ok()?;
            logged_renewal(&all[index].events, self.today)
        };
        self.entities.customer(history.consumer).and_then(|customer| customer.renewal).or_else(logged)
    }

    fn contract_year(&self, history: &UsageHistory) -> Window {
        let settled = self.data_window.settled;
        let anniversaries = self
            .renewal(history)
            .into_iter()
            .flat_map(|renewal| (1..=10).filter_map(move |years| renewal.checked_sub_months(Months::new(12 * years))));
        let year = anniversaries.map(|first| Window::new(first, settled)).find(|year| !year.is_empty());
        let year = year.filter(|year| (SHORTEST_YEAR_DAYS..=366).contains(&year.len()));
        year.unwrap_or(Window::ending(settled, 365)).clip(self.data_window.span)
    }

    fn uses<'h>(
        &self,
        judged: impl Iterator<Item = (&'h UsageHistory, &'h StatusDetail)>,
        windows: &ConsumerWindows<'_>,
    ) -> impl Iterator<Item = Use> {
        let data_window = self.data_window;
        let (histories, details): (Vec<&UsageHistory>, Vec<&StatusDetail>) = judged.unzip();
        let changes = |period| {
            Comparison::with_previous(histories.iter().copied(), data_window.window(period), data_window)
                .changes(windows)
        };
        let (week, four_weeks) = (changes(Period::Week), changes(Period::FourWeeks));
        let figures = izip!(histories, details, week, four_weeks);
        figures.map(move |(history, detail, week, four_weeks)| Use {
            product: history.product.map(|product| self.entities.products[product].clone()),
            access: history.product.map(|product| self.entities.segments.access(&self.entities.products[product])),
            detail: *detail,
            last_seen: history.days.last().copied(),
            week,
            four_weeks,
            year: Tally::of(history, self.contract_year(history), windows.of(history.consumer)),
            trend: history.days.first().and_then(|&first_seen| trend(four_weeks, first_seen, data_window)),
            caveat: caveat(history, data_window, windows.of(history.consumer)),
            is_habitual: funnel::is_habitual(history, detail, data_window),
            fault: None,
        })
    }

    /// Gives each consumer their open signals, and gives the order of all of them.
    fn add_signals(&self, consumers: &mut [Consumer]) -> Vec<(usize, usize)> {
        let Self { population, entities, data_window, .. } = *self;
        let config = &entities.inputs.config;
        let mut open = Vec::new();
        for (index, (consumer, history, state)) in
            izip!(&*consumers, &population.consumers, &self.alert_input.consumers).enumerate()
        {
            if consumer.customer.is_internal && !config.alerts.include_internal {
                continue;
            }
            let is_shown =
                |signal: &&Signal| config.signals.is_on(signal.kind) && signal.covered_in(&state.signals).is_none();
            for mut signal in state.signals.iter().filter(is_shown).cloned() {
                if let Evidence::Declining(_) = signal.evidence {
                    signal.since = Some(population.declining_since(history.judged(), entities, data_window.settled));
                }
                let value = consumer
                    .value_of(signal.product())
                    .into_iter()
                    .chain(consumer.annual_charges)
                    .find(|value| *value > 0.0);
                let past_use = history.judged().queries_in(Window::ending(data_window.settled, 365));
                let stake = Stake::of(&signal, value, consumer.customer.renewal, past_use);
                open.push(((index, signal), stake));
            }
        }
        let mut calls = Vec::new();
        for (priority, (index, signal)) in (1..).zip(ranking::in_order(open, self.today)) {
            let Consumer { overall, signals, .. } = &mut consumers[index];
            // A change in volume says more than the active days do.
            match signal.evidence {
                Evidence::VolumeDrop(_) => overall.trend = overall.trend.and(Some(Trend::Falling)),
                Evidence::VolumeRise(_) => overall.trend = overall.trend.and(Some(Trend::Rising)),
                _ => {}
            }
            calls.push((index, signals.len()));
            signals.reserve_exact(1);
            signals.push((priority, signal));
        }
        calls
    }
}

fn caveat(history: &UsageHistory, whole: &DataWindow, own: &DataWindow) -> Option<Caveat> {
    match whole.stale_providers().find(|(_, last)| last.is_none()) {
        Some((name, _)) if history.days.is_empty() => Some(Caveat::UnreadProvider(name.to_owned())),
        _ if own.span.last < whole.settled => Some(Caveat::AsOf(own.span.last)),
        _ => match history.listed.as_ref()? {
            listed if !listed.goes_on(whole.span.last) => Some(Caveat::AsOf(listed.after)),
            listed => (listed.after > shifted(whole.settled, -90)).then_some(Caveat::RetiredProvider),
        },
    }
}

/// A change counts when it is at least three days and a quarter of the larger figure.
fn trend(change: Change, first_seen: NaiveDate, data_window: &DataWindow) -> Option<Trend> {
    let (before, now) = (change.before.days, change.now.days);
    let has_moved = before.abs_diff(now) >= 3 && 4 * before.abs_diff(now) >= before.max(now);
    let is_new =
        first_seen >= data_window.window(Period::FourWeeks).first && !data_window.opening().contains(first_seen);
    (change.now.unread_days + change.before.unread_days == 0).then_some(match has_moved {
        _ if is_new => Trend::New,
        true if now > before => Trend::Rising,
        true => Trend::Falling,
        false => Trend::Steady,
    })
}

impl Consumers {
    /// Records a delivery fault with a consumer's use of all products, and of those that it hits. The first one stays.
    pub(in crate::analysis) fn add_fault(&mut self, id: &str, finding: usize, hits: impl Fn(&str) -> bool) {
        let Some(index) = self.index_of(id) else { return };
        let Consumer { overall, products, .. } = &mut self.list[index];
        for usage in products.iter_mut().chain([overall]).filter(|usage| usage.product.as_deref().is_none_or(&hits)) {
            usage.fault.get_or_insert(finding);
        }
    }
}
