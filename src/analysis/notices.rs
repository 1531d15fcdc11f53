//! What a reader must know before trusting the figures. `present` words it.

use chrono::NaiveDate;
use itertools::Itertools;

use super::amount::Gap;
use super::context::data_window::{DataWindow, ProviderGap};
use super::context::entities::{Account, EntityIndex};
use super::context::keys::ProviderSet;
use super::cost::summary::Costs;
use super::signals::outages::Outage;
use super::usage::histories::Histories;
use crate::config::{Config, List};
use crate::domain::{CalendarPeriod, Coverage, LAG_DAYS, Period, UNKNOWN, View};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Notice {
    /// The figures may mislead.
    Warning(Warning),
    Note(Remark),
}

/// What may make a figure wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Warning {
    /// Nothing was read up to this day.
    NoData(NaiveDate),
    NoUsageUpTo(NaiveDate),
    /// Cost was read, and usage never was.
    NoUsage,
    Stale {
        view: View,
        last_read: NaiveDate,
        settled: NaiveDate,
        today: NaiveDate,
    },
    NoRows,
    NoRowAfter(View, NaiveDate),
    ProviderGap(ProviderGap),
    /// Those of the last 28 days.
    UnreadDays(View, Coverage),
    UnsettledPeriod {
        period: CalendarPeriod,
        views: Vec<View>,
        settled: NaiveDate,
    },
    /// `providers` are those that lack days which others have.
    UnreadInPeriod {
        period: CalendarPeriod,
        view: View,
        days: u64,
        providers: Vec<String>,
    },
    UnreadCharges(CalendarPeriod),
    StorageEnds(NaiveDate),
    Outage(Outage),
    QueryNotRun(List),
    /// A sentence on what the roster or the contracts were read in spite of.
    InList(String),
    /// Contracts give these as their product, and no listing is called so.
    UnknownProducts(Vec<String>),
    /// The names of those whom the roster has as paying, while none of their contracts is in force.
    WithoutAContract(Vec<String>),
    /// A listing has one owner, so an earlier release took its files under two names.
    SharedListing {
        listing: String,
        providers: Vec<String>,
    },
    /// The daemon shows the last good roster, as the present one has this error.
    BadRoster(String),
}

/// What the figures leave out, and settings that have no effect.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Remark {
    NoCost,
    /// Each with the day of the last such query.
    QueriesWithoutAccount(NaiveDate),
    QueriesWithoutRegion(NaiveDate),
    UnqueriedListings(Vec<String>),
    /// So many rows of the roster.
    ProspectsLeftOut(usize),
    NoListPrices(String),
    NoRateSheet,
    RetiredProvider(String),
    NoHomeRegion(String),
    UnrefreshedRegions(Vec<String>),
}

impl Notice {
    pub fn is_warning(&self) -> bool {
        matches!(self, Self::Warning(_))
    }
}

fn notices(warnings: Vec<Warning>, remarks: Vec<Remark>) -> Vec<Notice> {
    warnings.into_iter().map(Notice::Warning).chain(remarks.into_iter().map(Notice::Note)).collect()
}

/// There are none if usage was never read.
pub(super) fn of_usage(histories: &Histories<'_>, outages: &[Outage]) -> Vec<Notice> {
    let Some(data_window) = histories.data_window() else { return Vec::new() };
    let entities = &histories.entities;
    let config = &entities.inputs.config;
    let mut warnings = freshness(data_window, histories.today);
    warnings.extend(outages.iter().take(3).cloned().map(Warning::Outage));
    if config.roster.query.is_some() && !entities.inputs.roster.is_given() {
        warnings.push(Warning::QueryNotRun(List::Roster));
    }
    if config.contracts.0.query.is_some() && entities.inputs.roster.contracts.headings.is_empty() {
        warnings.push(Warning::QueryNotRun(List::Contracts));
    }
    let roster = &entities.inputs.roster;
    warnings.extend(roster.warnings.iter().chain(&roster.contracts.warnings).cloned().map(Warning::InList));
    let unknown = &histories.book.unknown_products;
    warnings.extend((!unknown.is_empty()).then(|| Warning::UnknownProducts(unknown.iter().cloned().collect())));
    let uncovered = histories.book.without_a_contract.iter().filter_map(|id| histories.book.customers.get(id));
    let uncovered: Vec<String> = uncovered.map(|customer| customer.name.clone()).collect();
    warnings.extend((!uncovered.is_empty()).then_some(Warning::WithoutAContract(uncovered)));
    warnings.extend(shared_listing(data_window, entities));

    let last_query = |is_meant: fn(&&Account) -> bool| {
        entities.accounts.iter().filter(is_meant).flat_map(|account| account.days.last()).max().copied()
    };
    let mut remarks = Vec::new();
    remarks.extend(last_query(|account| account.consumer.is_none()).map(Remark::QueriesWithoutAccount));
    remarks.extend(
        last_query(|account| account.consumer.is_some() && account.id.region().is_unknown())
            .map(Remark::QueriesWithoutRegion),
    );
    let unqueried =
        config.products.listings().filter(|listing| !entities.listings.contains(*listing)).map_into().collect_vec();
    if !unqueried.is_empty() && !entities.listings.is_empty() {
        remarks.push(Remark::UnqueriedListings(unqueried));
    }
    remarks.extend((roster.prospects > 0).then_some(Remark::ProspectsLeftOut(roster.prospects)));
    remarks.extend(retired_providers(data_window));
    notices(warnings, remarks)
}

pub(super) fn of_cost(costs: &Costs, has_usage: bool, config: &Config, today: NaiveDate) -> Vec<Notice> {
    let mut remarks = Vec::from_iter(config.why_no_list_prices().map(|why| Remark::NoListPrices(why.to_string())));
    let Some(data_window) = &costs.data_window else {
        return match has_usage {
            true => notices(Vec::new(), [vec![Remark::NoCost], remarks].concat()),
            false => notices(vec![Warning::NoData(today)], remarks),
        };
    };
    let mut warnings = freshness(data_window, today);
    warnings.extend(costs.storage_ends.map(Warning::StorageEnds));
    if !has_usage {
        warnings.insert(0, Warning::NoUsage);
        remarks.extend(retired_providers(data_window));
    }
    if config.pricing.uses_rate_sheet() && costs.rates.is_empty() {
        remarks.push(Remark::NoRateSheet);
    }
    let lacks_transfer_rate = |name: &&String| {
        costs
            .provider_totals
            .iter()
            .any(|(provider, spend)| provider == *name && spend.amount().gaps().contains(Gap::TransferRate))
    };
    remarks.extend(costs.without_home_region.iter().filter(lacks_transfer_rate).cloned().map(Remark::NoHomeRegion));
    let priced = config.pricing.named_regions().map(|region| region.name());
    let unrefreshed =
        priced.filter(|name| costs.regions.iter().all(|region| region.name != *name)).map_into().collect_vec();
    if !unrefreshed.is_empty() && !costs.regions.is_empty() {
        remarks.push(Remark::UnrefreshedRegions(unrefreshed));
    }
    notices(warnings, remarks)
}

fn retired_providers(data_window: &DataWindow) -> impl Iterator<Item = Remark> {
    data_window
        .providers
        .iter()
        .filter(|provider| provider.is_retired)
        .map(|provider| Remark::RetiredProvider(provider.name.clone()))
}

fn shared_listing(data_window: &DataWindow, entities: &EntityIndex<'_>) -> Option<Warning> {
    let names = |set: &ProviderSet| {
        let providers = data_window.providers.iter().enumerate();
        providers.filter(|(index, _)| set.has_seen(*index)).map(|(_, provider)| provider.name.clone()).collect_vec()
    };
    let (listing, set) =
        entities.listing_providers.iter().find(|(listing, set)| *listing != UNKNOWN && names(set).len() > 1)?;
    Some(Warning::SharedListing { listing: listing.clone(), providers: names(set) })
}

fn freshness(data_window: &DataWindow, today: NaiveDate) -> Vec<Warning> {
    let DataWindow { view, settled, span, .. } = *data_window;
    let mut warnings = Vec::new();
    if data_window.is_stale(today) {
        warnings.push(Warning::Stale { view, last_read: span.last, settled, today });
    }
    match data_window.newest_row {
        None if view == View::Access => warnings.push(Warning::NoRows),
        Some(newest) if (settled - newest).num_days() >= LAG_DAYS => warnings.push(Warning::NoRowAfter(view, newest)),
        _ => {}
    }
    let days = data_window.window(Period::FourWeeks);
    warnings.extend(data_window.provider_gaps(days).into_iter().map(Warning::ProviderGap));
    let unread = data_window.coverage.gaps_in(days);
    if unread.first().is_some() {
        warnings.push(Warning::UnreadDays(view, unread));
    }
    warnings
}
