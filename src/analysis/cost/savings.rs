//! Where money could be saved, with the evidence and the step to take. Nothing here is ever applied.

use std::collections::BTreeSet;

use chrono::NaiveDate;
use itertools::Itertools;

use super::attribution::{ServedProduct, products_of};
use super::events::CostEventRow;
use super::ledger::{Ledger, RegionLedger};
use super::readers::RegionReaders;
use super::recurring::MONTH_DAYS;
use super::regions::RegionCost;
use super::run_rate::{self, RunningGroup};
use super::spend::{Spend, Used};
use crate::analysis::context::data_window::DataWindow;
use crate::analysis::context::entities::EntityIndex;
use crate::analysis::record::record;
use crate::domain::{ListingSet, Month, Period, Window, shifted};
use crate::facts::inventory::{Inventory, Listing};
use crate::support::format::{self, counted};

/// A group is refreshed too often if it was refreshed on at least, and read on at most, so many of the 28 days.
const FEWEST_REFRESH_DAYS: usize = 20;
const MOST_READ_DAYS: usize = 5;

const REMOVE_REGION: &str = "Ask its consumers to drop the databases that they made from the listing; Snowflake refuses to remove a \
    region until they have. Then remove it in Provider Studio, under Manage Regions & Replication. Unpublishing stops no cost.";
const REFRESH_LESS: &str = "Lengthen the listing's refresh interval, if its consumers can take older data. That saves only the overhead of \
    each refresh: changed data still travels and is stored. The interval applies in every region, and to listings that share the database.";

record! {
    pub struct SavingRow {
        /// The region that holds the copy.
        pub region: String,
        /// `idle_region`, `idle_product` or `rarely_read`.
        pub kind: String,
        /// The products concerned. Null for a whole region.
        pub product: Option<String>,
        /// The estimated saving in an average month, of what is still running, at the settled day's rates.
        pub monthly_saving: Option<f64>,
        /// The credits in that.
        pub monthly_credits: f64,
        /// Whether the saving is an upper bound.
        pub at_most: bool,
        /// Whether compute, transfer and storage are all priced.
        pub cost_complete: bool,
        /// `configured`, `rate sheet` or `list`, or several, as in `configured and list`.
        pub rates: Option<String>,
        /// What was seen.
        pub evidence: String,
        /// What a person could do.
        pub step: String,
    }
}

#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "snake_case")]
enum SavingKind {
    IdleRegion,
    IdleProduct,
    RarelyRead,
}

impl SavingKind {
    fn step(self) -> &'static str {
        match self {
            Self::IdleRegion | Self::IdleProduct => REMOVE_REGION,
            Self::RarelyRead => REFRESH_LESS,
        }
    }
}

struct SavingsSearch<'a> {
    readers: &'a RegionReaders,
    entities: &'a EntityIndex<'a>,
    window: Window,
    /// The last day up to which silence is known.
    usage_settled: NaiveDate,
    currency: &'a str,
    data_window: &'a DataWindow,
}

/// The largest first.
pub(super) fn savings(
    ledger: &Ledger<'_>,
    regions: &[RegionCost],
    readers: &RegionReaders,
    entities: &EntityIndex<'_>,
    data_window: &DataWindow,
    usage: Option<&DataWindow>,
    events: &[CostEventRow],
) -> Vec<SavingRow> {
    let Some(usage) = usage else { return Vec::new() };
    let search = SavingsSearch {
        readers,
        entities,
        window: data_window.window(Period::FourWeeks),
        usage_settled: usage.settled,
        currency: ledger.currency(),
        data_window,
    };
    let mut rows = Vec::new();
    for region_ledger in ledger.regions() {
        let running = run_rate::running(region_ledger, ledger, data_window, events);
        match regions
            .iter()
            .find(|region| region.row.region == region_ledger.region.name())
            .and_then(|region| region.row.idle)
        {
            Some(true) => rows.push(search.idle_region(region_ledger, &running)),
            Some(false) => {
                let sets = running.into_iter().into_group_map_by(|group| {
                    products_of(region_ledger, group.latest, entities).into_iter().collect::<BTreeSet<_>>()
                });
                let sets = sets.into_iter().sorted_by(|a, b| a.0.cmp(&b.0));
                rows.extend(
                    sets.filter_map(|(products, groups)| search.within_a_region(region_ledger, &products, &groups)),
                );
            }
            None => {}
        }
    }
    rows.retain(|row| row.monthly_credits > 0.0 || row.monthly_saving > Some(0.0));
    let size = |row: &SavingRow| (row.monthly_saving.unwrap_or(0.0), row.monthly_credits);
    rows.sort_by(|a, b| size(b).partial_cmp(&size(a)).unwrap_or(std::cmp::Ordering::Equal));
    rows
}

impl SavingsSearch<'_> {
    fn in_words(&self, spend: &Spend) -> String {
        spend.amount().in_words(self.currency).map_or_else(
            || format!("used {} credits", format::amount(spend.used.credits)),
            |cost| format!("cost {cost}"),
        )
    }

    /// `daily` is what would no longer be used on an average day.
    fn row(&self, region_ledger: RegionLedger<'_>, kind: SavingKind, daily: Used, evidence: String) -> SavingRow {
        // Storage is priced by the month, whatever its length.
        let stored = daily.stored * Month::of(self.window.last).window().len() as f64;
        let knows_storage = region_ledger.storage_level_day(self.data_window).is_some();
        let monthly =
            region_ledger.at_rates_of(self.window.last, Used { stored, ..daily.times(MONTH_DAYS) }, knows_storage);
        SavingRow {
            region: region_ledger.region.name().to_owned(),
            kind: kind.to_string(),
            product: None,
            monthly_saving: monthly.cost(),
            monthly_credits: monthly.used.credits,
            at_most: false,
            cost_complete: monthly.is_complete(),
            rates: monthly.rates(),
            evidence,
            step: kind.step().to_owned(),
        }
    }

    /// What the listings of these groups are set to, where the inventory has shown it.
    fn schedules(&self, region_ledger: RegionLedger<'_>, groups: &[RunningGroup<'_>]) -> String {
        let elements = groups
            .iter()
            .flat_map(|group| ListingSet::members(region_ledger.listings(group.latest)))
            .map(|element| element.to_uppercase())
            .collect_vec();
        let listings = self.entities.inputs.all_inventories().flat_map(Inventory::live_listings).filter(|listing| {
            let is_here = listing
                .refreshes
                .iter()
                .flatten()
                .any(|refreshes| refreshes.is_own && refreshes.region == *region_ledger.region);
            elements.contains(&listing.global_name)
                || elements.contains(&listing.name.to_uppercase())
                || (is_here && elements.contains(&listing.title.to_uppercase()))
        });
        let set = |listing: &Listing| {
            Some(format!(
                " Listing {} is set to refresh {}; the longest interval is 8 days.",
                listing.name,
                listing.schedule()?
            ))
        };
        listings.filter_map(set).take(3).collect()
    }

    fn idle_region(&self, region_ledger: RegionLedger<'_>, running: &[RunningGroup<'_>]) -> SavingRow {
        let accounts = self
            .entities
            .accounts
            .iter()
            .filter(|account| account.id.region() == *region_ledger.region && !account.days.is_empty())
            .collect_vec();
        let ago = accounts
            .iter()
            .filter_map(|account| account.days.last())
            .max()
            .map(|last| counted((self.usage_settled - *last).num_days(), "day"));
        let who = match (accounts.iter().map(|account| account.consumer).unique().count(), ago) {
            (_, None) => "No query from it is on record.".to_owned(),
            (1, Some(ago)) => format!("Its only consumer last queried {ago} before the settled day."),
            (consumers, Some(ago)) => {
                format!("The last of its {consumers} consumers queried {ago} before the settled day.")
            }
        };
        let evidence = format!(
            "{} {} in 28 days. {who}",
            region_ledger.region.name(),
            self.in_words(&region_ledger.spend(self.window))
        );
        self.row(region_ledger, SavingKind::IdleRegion, running.iter().map(RunningGroup::daily).sum(), evidence)
    }

    /// `groups` serve these products and no others, so what they cost is these products' to save.
    fn within_a_region(
        &self,
        region_ledger: RegionLedger<'_>,
        products: &BTreeSet<ServedProduct<'_>>,
        groups: &[RunningGroup<'_>],
    ) -> Option<SavingRow> {
        let entries = |window| {
            region_ledger.entries(window).iter().filter(|entry| {
                groups.iter().any(|group| region_ledger.listings(group.latest) == region_ledger.listings(entry))
            })
        };
        let is_established = entries(Window::through(shifted(self.window.first, -1))).next().is_some();
        if !is_established
            || products.iter().any(|product| !product.is_known)
            || !self.readers.proves_unread(region_ledger.region, true)
        {
            return None;
        }
        let readers = products.iter().filter_map(|product| self.readers.of(region_ledger.region, product.name));
        let read: BTreeSet<NaiveDate> = readers.clone().flat_map(|of_product| &of_product.days).copied().collect();
        if read.is_empty() && readers.into_iter().any(|of_product| !of_product.awaited.is_empty()) {
            return None;
        }
        let (names, region) =
            (format::list(products.iter().map(|product| product.name), 3), region_ledger.region.name());
        let row = if read.is_empty() {
            let spent = self.in_words(&region_ledger.spend_of(self.window, entries(self.window)));
            let evidence =
                format!("What serves only {names} in {region} {spent} in 28 days, and nobody there queried it.");
            self.row(region_ledger, SavingKind::IdleProduct, groups.iter().map(RunningGroup::daily).sum(), evidence)
        } else {
            let refreshes = entries(self.window).filter(|entry| entry.is_routine() && entry.used.credits > 0.0);
            let days = refreshes.map(|entry| (entry.day, entry.used.credits)).into_grouping_map().sum();
            if days.len() < FEWEST_REFRESH_DAYS
                || read.len() > MOST_READ_DAYS
                || groups.iter().all(|group| group.latest.is_storage)
            {
                return None;
            }
            // No day's overhead can be more than the whole of the cheapest day.
            let (cheapest, skipped) = (days.values().copied().fold(f64::INFINITY, f64::min), days.len() - read.len());
            let overhead = Used { credits: cheapest * skipped as f64 / self.window.len() as f64, ..Used::default() };
            let read_on = counted(read.iter().filter(|day| self.window.contains(**day)).count(), "day");
            let evidence =
                format!("{names} was refreshed in {region} on {} of 28 days, and read there on {read_on}.", days.len());
            let row = self.row(
                region_ledger,
                SavingKind::RarelyRead,
                overhead,
                evidence + &self.schedules(region_ledger, groups),
            );
            SavingRow { at_most: true, monthly_saving: row.monthly_saving.filter(|saving| *saving > 0.0), ..row }
        };
        Some(SavingRow { product: Some(names), ..row })
    }
}
