//! Refreshes and storage as one list of entries for each region, which every cost figure is a sum over.
//!
//! Polars finds each group's first fill. Money is summed in Rust, provider by provider and in the order of the
//! days, because a [`Spend`] also carries which rates it rests on and what it lacks.

use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;
use itertools::{Itertools, izip};
use polars::prelude::*;

use super::provider_basis::ProviderBasis;
use super::rate_sheet::RateSheet;
use super::spend::{Part, Spend, Used};
use crate::analysis::amount::Gap;
use crate::analysis::context::data_window::DataWindow;
use crate::config::{Config, Pricing, Rates};
use crate::domain::{Coverage, Period, Region, View, Window, shifted};
use crate::facts::column::{BYTES, CREDITS, DATE, FAILSAFE_BYTES, GROUP, LISTINGS, REGION};
use crate::facts::frames::{amounts, dates, day, mapped, texts};
use crate::facts::{FactTable, GROUP_SEPARATOR, History, ProviderHistory, frames};
use crate::support::error::Result;
use crate::support::interner::Interner;

/// What first appears within so many days of the start of history may have been there before.
const LEAD_DAYS: i64 = 7;
const STORED: &str = "stored";
const IS_STORAGE: &str = "is_storage";
const GROUP_NAME: &str = "group_name";
const FIRST_TRY: &str = "first_try";
const AGE: &str = "age";
const PROVIDER: &str = "provider";
const LACKS_CREDITS: &str = "lacks_credits";
/// Long enough to hold a monthly refresh.
const SHARE_DAYS: i64 = 35;

pub(super) struct Ledger<'a> {
    pricing: &'a Pricing,
    texts: Interner<String>,
    regions: BTreeMap<Region, RegionEntries>,
    refresh_read: Coverage,
    providers: Vec<ProviderBasis>,
    pub rate_sheet: RateSheet,
}

#[derive(Default)]
struct RegionEntries {
    /// In the order of their days.
    entries: Vec<LedgerEntry>,
    /// The index of each provider that has ever had a cost there.
    providers: BTreeSet<usize>,
}

pub(super) struct LedgerEntry {
    pub day: NaiveDate,
    pub is_storage: bool,
    pub used: Used,
    lacks_credits: bool,
    /// Days since its group's first fill, if that fell within history.
    age: Option<i64>,
    /// Its place among the ledger's providers.
    pub provider: usize,
    group: u32,
    listings: u32,
}

/// One region's part of the ledger.
#[derive(Clone, Copy)]
pub(super) struct RegionLedger<'a> {
    pub region: &'a Region,
    rows: &'a RegionEntries,
    ledger: &'a Ledger<'a>,
}

impl LedgerEntry {
    /// The first copy of a group's data to a region, which is far larger than a refresh.
    pub fn is_first_fill(&self) -> bool {
        self.age == Some(0)
    }

    /// A first fill may run past midnight, so its next day is no guide either.
    pub fn is_routine(&self) -> bool {
        self.age.is_none_or(|age| age > 1)
    }

    /// Whether its group has run for a week since its first fill.
    pub fn has_a_baseline(&self) -> bool {
        self.age.is_none_or(|age| age > 8)
    }
}

impl<'a> Ledger<'a> {
    /// Nothing if the refresh view was never read.
    pub fn of(history: &dyn History, config: &'a Config, today: NaiveDate) -> Result<Option<(DataWindow, Self)>> {
        let load = |data_window| Self::load(history, &data_window, config, today).map(|ledger| (data_window, ledger));
        DataWindow::of(history, View::Refresh, today).map(load).transpose()
    }

    pub fn load(history: &dyn History, data_window: &DataWindow, config: &'a Config, today: NaiveDate) -> Result<Self> {
        let (so_far, providers) = (Window::through(today), ProviderHistory::all(history));
        let mut rows = Vec::new();
        // Two providers' groups of one name have a first fill each.
        for (ProviderHistory { history, .. }, place) in providers.iter().zip(0u32..) {
            let own = refresh_rows(history.rows(FactTable::Refresh, so_far)?)?
                .vstack(&storage_rows(history.rows(FactTable::Storage, so_far)?)?)?;
            rows.push(own.lazy().with_column(lit(place).alias(PROVIDER)));
        }
        let rows = concat(rows, UnionArgs::default())?
            .collect()?
            .sort([REGION, DATE, IS_STORAGE, GROUP, PROVIDER], Default::default())?;
        let mut ledger = Self {
            pricing: &config.pricing,
            texts: Interner::default(),
            regions: BTreeMap::new(),
            refresh_read: data_window.coverage.clone(),
            providers: ProviderBasis::of_each(&providers, config, today, data_window.settled),
            rate_sheet: RateSheet::load(history, today)?,
        };
        ledger.add_entries(&rows)?;
        let stored = ledger.regions.values().flat_map(|rows| &rows.entries).filter(|entry| entry.is_storage);
        for (index, last_row) in stored.map(|entry| (entry.provider, entry.day)).into_grouping_map().max() {
            ledger.providers[index].end_storage_on(last_row, data_window.settled);
        }
        Ok(ledger)
    }

    fn add_entries(&mut self, rows: &DataFrame) -> Result<()> {
        let mut intern = |text: &str| self.texts.find(text).unwrap_or_else(|| self.texts.id(text.to_owned()));
        for (region, day, is_storage, used, lacks_credits, first_try, age, provider, group, listings) in izip!(
            texts(rows, REGION)?,
            dates(rows, DATE)?,
            rows.column(IS_STORAGE)?.bool()?.no_null_iter(),
            uses(rows)?,
            rows.column(LACKS_CREDITS)?.bool()?.no_null_iter(),
            dates(rows, FIRST_TRY)?,
            rows.column(AGE)?.i32()?.iter(),
            frames::counts(rows, PROVIDER)?.into_iter().map(|place| place as usize),
            mapped(rows, GROUP_NAME, &mut intern)?,
            mapped(rows, LISTINGS, &mut intern)?
        ) {
            let age = age.filter(|_| saw_before(&self.providers[provider].refresh, first_try)).map(i64::from);
            let of_region = self.regions.entry(Region::parse(region)).or_default();
            of_region.entries.push(LedgerEntry {
                day,
                is_storage,
                used,
                lacks_credits,
                age,
                provider,
                group,
                listings,
            });
            of_region.providers.insert(provider);
        }
        Ok(())
    }

    /// What the total of a window lacks, even if no region has an entry in it.
    pub fn unread(&self, window: Window) -> Spend {
        self.providers.iter().map(|provider| provider.unread(window)).sum()
    }

    /// What every region lacks, whoever serves it: the cost of the providers that were never read.
    pub fn unread_anywhere(&self, window: Window) -> Spend {
        self.providers.iter().filter(|provider| provider.was_never_read()).map(|provider| provider.unread(window)).sum()
    }

    /// The days on which one provider's refreshes are known. A retired one has had none since.
    pub fn read_of(&self, place: usize, data_window: &DataWindow) -> Coverage {
        let provider = &self.providers[place];
        if provider.is_retired { data_window.coverage.clone() } else { provider.settled_refreshes() }
    }

    pub fn providers(&self) -> &[ProviderBasis] {
        &self.providers
    }

    pub fn regions(&self) -> impl Iterator<Item = RegionLedger<'_>> {
        self.regions.iter().map(|(region, rows)| RegionLedger { region, rows, ledger: self })
    }

    pub fn region(&self, region: &Region) -> Option<RegionLedger<'_>> {
        self.regions.get_key_value(region).map(|(region, rows)| RegionLedger { region, rows, ledger: self })
    }

    pub fn newest_refresh(&self) -> Option<NaiveDate> {
        self.regions
            .values()
            .flat_map(|rows| &rows.entries)
            .filter(|entry| !entry.is_storage)
            .map(|entry| entry.day)
            .max()
    }

    pub fn currency(&self) -> &str {
        self.pricing.currency()
    }
}

/// The refreshes, each with the day of its group's first try, and its days since the first fill.
fn refresh_rows(rows: DataFrame) -> Result<DataFrame> {
    let first_in_group = |days: Expr| days.min().over([col(REGION), col(GROUP_NAME)]);
    // LISTINGS is empty until a fill succeeds, so the rows before that are failed tries.
    let first_success = first_in_group(day().filter(col(LISTINGS).neq(lit(""))))?;
    let first_fill = when((first_success.clone() - col(FIRST_TRY)).lt_eq(lit(LEAD_DAYS)))
        .then(first_success)
        .otherwise(col(FIRST_TRY));
    let rows = with_group_name(rows)?.with_column(first_in_group(day())?.alias(FIRST_TRY)).with_columns([
        lit(false).alias(IS_STORAGE),
        col(CREDITS).is_null().alias(LACKS_CREDITS),
        (day() - first_fill).alias(AGE),
        figure(CREDITS),
        figure(BYTES),
        lit(0.0).alias(STORED),
    ]);
    ledger_columns(rows)
}

/// Storage has no first fill, and so no age.
fn storage_rows(rows: DataFrame) -> Result<DataFrame> {
    ledger_columns(with_group_name(rows)?.with_columns([
        lit(true).alias(IS_STORAGE),
        lit(false).alias(LACKS_CREDITS),
        day().alias(FIRST_TRY),
        lit(NULL).alias(AGE),
        lit(0.0).alias(CREDITS),
        lit(0.0).alias(BYTES),
        (figure(BYTES) + figure(FAILSAFE_BYTES)).alias(STORED),
    ]))
}

fn with_group_name(rows: DataFrame) -> Result<LazyFrame> {
    let names = texts(&rows, GROUP)?.map(|group| group.split(GROUP_SEPARATOR).next().unwrap_or_default());
    let names = StringChunked::from_iter_values(GROUP_NAME.into(), names).into_column();
    Ok(rows.hstack(&[names])?.lazy())
}

fn figure(name: &str) -> Expr {
    col(name).cast(DataType::Float64).fill_null(lit(0.0))
}

/// The same columns and types for refreshes and for storage, so that they stack.
fn ledger_columns(rows: LazyFrame) -> Result<DataFrame> {
    let keys = [REGION, DATE, IS_STORAGE, GROUP, GROUP_NAME, LISTINGS, FIRST_TRY, LACKS_CREDITS].map(col);
    let figures = [CREDITS, BYTES, STORED].map(|name| col(name).cast(DataType::Float64));
    Ok(rows.select([&keys[..], &figures, &[col(AGE).cast(DataType::Int32)]].concat()).collect()?)
}

fn uses(rows: &DataFrame) -> Result<impl Iterator<Item = Used> + use<>> {
    let figures = izip!(amounts(rows, CREDITS)?, amounts(rows, BYTES)?, amounts(rows, STORED)?);
    Ok(figures.map(|(credits, bytes, stored)| Used { credits, bytes, stored }))
}

/// Whether the week before a day was read, so that what starts on it is truly new.
fn saw_before(read: &Coverage, day: NaiveDate) -> bool {
    read.unread_in(Window::ending(shifted(day, -1), LEAD_DAYS)) == 0
}

impl<'a> RegionLedger<'a> {
    pub fn first_day(self) -> Option<NaiveDate> {
        self.rows.entries.first().map(|entry| entry.day)
    }

    pub fn entries(self, window: Window) -> &'a [LedgerEntry] {
        let entries = &self.rows.entries[self.rows.entries.partition_point(|entry| entry.day < window.first)..];
        &entries[..entries.partition_point(|entry| entry.day <= window.last)]
    }

    /// A fulfillment group's name, or a database's.
    pub fn group(self, entry: &LedgerEntry) -> &'a str {
        &self.ledger.texts[entry.group]
    }

    /// What tells a group from another provider's of the same name.
    pub fn group_key(self, entry: &LedgerEntry) -> (&'a str, usize) {
        (self.group(entry), entry.provider)
    }

    pub fn listings(self, entry: &LedgerEntry) -> &'a str {
        &self.ledger.texts[entry.listings]
    }

    /// The days on which every provider that refreshes this region was read.
    pub fn comparable_refreshes(self) -> Coverage {
        let present = self.rows.entries.iter().filter(|entry| !entry.is_storage).map(|entry| entry.provider).unique();
        let listed = present.map(|place| &self.ledger.providers[place]).filter(|provider| !provider.is_retired);
        listed.fold(self.ledger.refresh_read.clone(), |days, provider| days.and(&provider.settled_refreshes()))
    }

    /// The providers that have ever had a cost in the region, each with its index.
    pub fn providers(self) -> impl Iterator<Item = (usize, &'a ProviderBasis)> {
        self.rows.providers.iter().map(move |&index| (index, &self.ledger.providers[index]))
    }

    /// The days on which storage was read for every listed provider that serves the region, and ever had it read.
    pub fn comparable_storage(self) -> Coverage {
        let listed = self.providers().filter(|(_, provider)| !provider.is_retired);
        let read = listed.map(|(_, provider)| provider.storage.clone()).filter(|days| days.first().is_some());
        read.reduce(|all, own| all.and(&own)).unwrap_or_default()
    }

    /// The settled day whose storage rows give the region's present level.
    pub fn storage_level_day(self, data_window: &DataWindow) -> Option<NaiveDate> {
        self.comparable_storage().within(data_window.window(Period::FourWeeks)).last()
    }

    /// The bytes stored on an average day, over the days of the window on which storage was read.
    pub fn mean_stored(self, window: Window) -> Option<f64> {
        let of_provider = |(index, provider): (usize, &ProviderBasis)| {
            let days = Some(provider.storage.read_in(window)).filter(|days| *days > 0)?;
            Some(self.entries_of(index, window).map(|entry| entry.used.stored).sum::<f64>() / days as f64)
        };
        self.providers().filter_map(of_provider).sum1()
    }

    /// How many days of a window lack the refreshes of a provider that serves the region, or that may.
    pub fn unread_days(self, window: Window) -> u64 {
        let never_read = self.ledger.providers.iter().filter(|provider| provider.was_never_read());
        let providers = self.providers().map(|(_, provider)| provider).chain(never_read);
        let unread = providers.flat_map(|provider| provider.refresh.gaps_in(provider.days_in(window)).runs().to_vec());
        unread.collect::<Coverage>().read_in(window)
    }

    /// Whether usage was read on an entry's day, for its provider.
    pub fn is_usage_read(self, entry: &LedgerEntry) -> bool {
        self.ledger.providers[entry.provider].usage.contains(entry.day)
    }

    pub fn used_on(self, day: NaiveDate) -> Used {
        self.entries(Window::new(day, day)).iter().map(|entry| entry.used).sum()
    }

    fn entries_of(self, provider: usize, window: Window) -> impl Iterator<Item = &'a LedgerEntry> {
        self.entries(window).iter().filter(move |entry| entry.provider == provider)
    }

    fn rates(self, provider: usize, day: NaiveDate) -> Rates {
        let Ledger { pricing, rate_sheet, providers, .. } = self.ledger;
        let sheet = || rate_sheet.on(self.region, day, pricing.currency());
        pricing.rates(providers[provider].list_prices.as_ref(), self.region, day, sheet)
    }

    /// One provider's use on one day. A part whose view was not read on that day is missing.
    fn priced_as_read(self, provider: usize, used: Used, day: NaiveDate) -> Spend {
        let basis = &self.ledger.providers[provider];
        let mut spend = Spend::priced(used, day, self.rates(provider, day));
        if !basis.refresh.contains(day) {
            (spend.compute, spend.transfer) = (Part::default(), Part::default());
        }
        if !basis.storage.contains(day) {
            spend.storage = Part::default();
        }
        spend + basis.unread(Window::new(day, day))
    }

    /// One entry, at its own provider's rates.
    pub fn spend_on(self, entry: &LedgerEntry) -> Spend {
        let blank = Part::missing(Gap::BlankCredits.when(entry.lacks_credits));
        self.priced_as_read(entry.provider, entry.used, entry.day) + Spend { compute: blank, ..Spend::default() }
    }

    /// One provider's part of a window.
    pub fn spend_of_provider(self, provider: usize, window: Window) -> Spend {
        let of_day = |day| {
            let entries = self.entries_of(provider, Window::new(day, day)).map(|entry| self.spend_on(entry));
            // A day without an entry has its rates and its gaps too.
            entries
                .reduce(|sum, spend| sum + spend)
                .unwrap_or_else(|| self.priced_as_read(provider, Used::default(), day))
        };
        self.ledger.providers[provider].days_in(window).days().map(of_day).sum()
    }

    /// Some use of the region as a whole, on a day that was read.
    pub fn priced(self, used: Used, day: NaiveDate) -> Spend {
        self.at_rates_of(day, used, self.comparable_storage().contains(day))
    }

    /// Some use of the region as a whole. Providers may pay different rates for transfer, so the bytes are shared
    /// among them as their own were.
    pub fn at_rates_of(self, day: NaiveDate, used: Used, is_storage_known: bool) -> Spend {
        let of_provider = |(provider, share)| Spend::priced(used.times(share), day, self.rates(provider, day));
        let spend: Spend = self.shares_of_bytes(day).into_iter().map(of_provider).sum();
        if is_storage_known { spend } else { Spend { storage: Part::missing(Gap::UnreadStorage), ..spend } }
    }

    /// Each provider's share of the bytes sent on a day. Unless every one has a row on that day, the shares are those
    /// of the weeks before it that were read. One provider stands for all if they pay the same.
    fn shares_of_bytes(self, day: NaiveDate) -> Vec<(usize, f64)> {
        let providers = self.rows.providers.iter().copied();
        let only_day = Window::new(day, day);
        let all_sent =
            || providers.clone().all(|index| self.entries_of(index, only_day).any(|entry| !entry.is_storage));
        if !providers.clone().map(|index| self.rates(index, day)).all_equal() {
            let comparable = self.comparable_refreshes().within(Window::through(day));
            let last = comparable.last().unwrap_or(day);
            let days = if all_sent() { only_day } else { Window::ending(last, SHARE_DAYS) };
            let sent = self.entries(days).iter().filter(|entry| entry.used.bytes > 0.0);
            let bytes = sent.map(|entry| (entry.provider, entry.used.bytes)).into_grouping_map().sum();
            let bytes = bytes.into_iter().sorted_by_key(|(index, _)| *index).collect_vec();
            let total: f64 = bytes.iter().map(|(_, own)| own).sum();
            if total > 0.0 {
                return bytes.into_iter().map(|(index, own)| (index, own / total)).collect();
            }
        }
        providers.take(1).map(|index| (index, 1.0)).collect()
    }

    /// Its first day, if the week before was read in the view that shows it.
    pub fn began_on(self) -> Option<NaiveDate> {
        let first = self.rows.entries.first()?;
        let provider = &self.ledger.providers[first.provider];
        let read = if first.is_storage { &provider.storage } else { &provider.refresh };
        Some(first.day).filter(|day| saw_before(read, *day))
    }

    pub fn spend(self, window: Window) -> Spend {
        let served: Spend = self.providers().map(|(index, _)| self.spend_of_provider(index, window)).sum();
        served + self.ledger.unread_anywhere(window)
    }

    /// Some of a window's entries. Their sum lacks whatever their providers lack in the whole window.
    pub fn spend_of<'e>(self, window: Window, entries: impl Iterator<Item = &'e LedgerEntry>) -> Spend {
        let entries = entries.collect_vec();
        let providers = entries.iter().map(|entry| entry.provider).unique();
        let days = providers.flat_map(|index| {
            let days = self.ledger.providers[index].days_in(window).days();
            days.map(move |day| self.priced_as_read(index, Used::default(), day))
        });
        entries.iter().map(|entry| self.spend_on(entry)).chain(days).sum::<Spend>()
            + self.ledger.unread_anywhere(window)
    }
}

#[cfg(test)]
mod tests {
    use super::{DataWindow, Ledger, View};
    use crate::analysis::test_provider::{ALWAYS, PRICED, TODAY, refreshes, snapshot};
    use crate::facts::test_history::{TB, TestHistory, day, days};

    fn first_fills(history: &TestHistory) -> Vec<String> {
        let (data_window, config) = (DataWindow::of(history, View::Refresh, day(TODAY)).unwrap(), Default::default());
        let ledger = Ledger::load(history, &data_window, &config, day(TODAY)).unwrap();
        let east = ledger.regions().next().unwrap();
        let fills = east.entries(days(ALWAYS)).iter().filter(|entry| entry.is_first_fill());
        fills.map(|entry| format!("{} {}", east.group(entry), entry.day)).collect()
    }

    #[test]
    fn a_first_fill_needs_a_week_of_history_before_it() {
        let history = refreshes()
            .refreshed("OLD", &["L1"], "2026-01-07..2026-01-20", 1.0)
            .refreshed("NEW", &["L1"], "2026-01-08..2026-01-20", 1.0)
            .read(View::Storage, ALWAYS)
            .with_rows(View::Storage, "DB", "L1", "2026-02-01", [TB, 0.0]);
        assert_eq!(first_fills(&history), ["NEW 2026-01-08"]);
    }

    #[test]
    fn rows_without_listings_are_failed_tries_for_up_to_a_week() {
        let history = refreshes()
            .refreshed("WEEK", &[], "2026-02-01..2026-02-07", 1.0)
            .refreshed("WEEK", &["L1"], "2026-02-08..2026-02-20", 1.0)
            .refreshed("LONGER", &[], "2026-02-01..2026-02-08", 1.0)
            .refreshed("LONGER", &["L1"], "2026-02-09..2026-02-20", 1.0)
            .refreshed("NEVER", &[], "2026-02-02..2026-02-20", 1.0);
        assert_eq!(first_fills(&history), ["LONGER 2026-02-01", "NEVER 2026-02-02", "WEEK 2026-02-08"]);
    }

    #[test]
    fn a_region_sums_its_groups_and_counts_fail_safe_bytes_as_stored() {
        let history = refreshes()
            .with_rows(View::Refresh, "G1", "L1", "2026-02-20", [TB, 2.0])
            .with_rows(View::Refresh, "G2", "L1", "2026-02-20", [TB / 2.0, 3.0])
            .read(View::Storage, ALWAYS)
            .with_rows(View::Storage, "DB", "L1", "2026-02-20", [20.0 * TB, 8.0 * TB]);
        let row = snapshot(&history, PRICED).costs.regions[0].four_weeks();
        assert_eq!(row.parts().map(|(_, part)| part.cost.value()), [15.0, 30.0, 23.0].map(Some));
    }
}
