//! Where money could be saved, with the evidence and the step to take. Nothing here is ever applied.

use std::collections::BTreeSet;

use chrono::NaiveDate;
use itertools::Itertools;

use super::attribution::{ServedProduct, products_of};
use super::events::CostEvent;
use super::ledger::{Ledger, RegionLedger};
use super::readers::RegionReaders;
use super::recurring::MONTH_DAYS;
use super::regions::RegionCost;
use super::run_rate::{self, RunningGroup};
use super::spend::{Spend, Used};
use crate::analysis::amount::{Amount, Gap};
use crate::analysis::context::data_window::DataWindow;
use crate::analysis::context::entities::EntityIndex;
use crate::domain::{ListingSet, Month, Period, RefreshSchedule, Window, shifted};
use crate::facts::inventory::Inventory;

/// A group is refreshed too often if it was refreshed on at least, and read on at most, so many of the 28 days.
const FEWEST_REFRESH_DAYS: usize = 20;
const MOST_READ_DAYS: usize = 5;

#[derive(Clone, Debug)]
pub struct Saving {
    pub region: String,
    /// Empty for a whole region.
    pub products: Vec<String>,
    /// What is still running and could stop, in an average month at the settled day's rates.
    pub monthly: Spend,
    pub evidence: SavingEvidence,
}

#[derive(Clone, Debug)]
pub enum SavingEvidence {
    /// `silent_days` run from the region's last query, if it had one, to the settled day.
    IdleRegion {
        spent: Spend,
        consumers: usize,
        silent_days: Option<i64>,
    },
    IdleProduct {
        spent: Spend,
    },
    /// `schedules` has the names of the listings whose refresh schedule is known.
    RarelyRead {
        refresh_days: usize,
        read_days: usize,
        schedules: Vec<(String, RefreshSchedule)>,
    },
}

impl Saving {
    /// The money in a month. Fewer refreshes save only compute, and not all of it.
    pub fn amount(&self) -> Amount {
        match self.evidence {
            SavingEvidence::IdleRegion { .. } | SavingEvidence::IdleProduct { .. } => self.monthly.amount(),
            SavingEvidence::RarelyRead { .. } => self.monthly.compute.cost.at_most(Gap::OnlyOverhead),
        }
    }

    pub fn is_upper_bound(&self) -> bool {
        self.credits().gaps().contains(Gap::OnlyOverhead)
    }

    pub fn credits(&self) -> Amount {
        let is_overhead = matches!(self.evidence, SavingEvidence::RarelyRead { .. });
        Amount::exact(self.monthly.used.credits).at_most(Gap::OnlyOverhead.when(is_overhead))
    }
}

struct SavingsSearch<'a> {
    readers: &'a RegionReaders,
    entities: &'a EntityIndex<'a>,
    window: Window,
    /// The last day up to which silence is known.
    usage_settled: NaiveDate,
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
    events: &[CostEvent],
) -> Vec<Saving> {
    let Some(usage) = usage else { return Vec::new() };
    let search = SavingsSearch {
        readers,
        entities,
        window: data_window.window(Period::FourWeeks),
        usage_settled: usage.settled,
        data_window,
    };
    let mut rows = Vec::new();
    for region_ledger in ledger.regions() {
        let running = run_rate::running(region_ledger, ledger, data_window, events);
        match regions.iter().find(|region| region.name == region_ledger.region.name()).and_then(|region| region.idle) {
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
    rows.retain(|row| row.monthly.used.credits > 0.0 || row.amount().value() > Some(0.0));
    let size = |row: &Saving| (row.amount().value().unwrap_or(0.0), row.monthly.used.credits);
    rows.sort_by(|a, b| size(b).partial_cmp(&size(a)).unwrap_or(std::cmp::Ordering::Equal));
    rows
}

impl SavingsSearch<'_> {
    /// `daily` is what would no longer be used on an average day.
    fn saving(&self, region_ledger: RegionLedger<'_>, daily: Used, evidence: SavingEvidence) -> Saving {
        // Storage is priced by the month, whatever its length.
        let stored = daily.stored * Month::of(self.window.last).window().len() as f64;
        let knows_storage = region_ledger.storage_level_day(self.data_window).is_some();
        let monthly =
            region_ledger.at_rates_of(self.window.last, Used { stored, ..daily.times(MONTH_DAYS) }, knows_storage);
        Saving { region: region_ledger.region.name().to_owned(), products: Vec::new(), monthly, evidence }
    }

    /// What the listings of these groups are set to, where the inventory has shown it.
    fn schedules(
        &self,
        region_ledger: RegionLedger<'_>,
        groups: &[RunningGroup<'_>],
    ) -> Vec<(String, RefreshSchedule)> {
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
        listings.filter_map(|listing| Some((listing.name.clone(), listing.schedule()?))).collect()
    }

    fn idle_region(&self, region_ledger: RegionLedger<'_>, running: &[RunningGroup<'_>]) -> Saving {
        let accounts = self
            .entities
            .accounts
            .iter()
            .filter(|account| account.id.region() == *region_ledger.region && !account.days.is_empty())
            .collect_vec();
        let last_query = accounts.iter().filter_map(|account| account.days.last()).max();
        let evidence = SavingEvidence::IdleRegion {
            spent: region_ledger.spend(self.window),
            consumers: accounts.iter().map(|account| account.consumer).unique().count(),
            silent_days: last_query.map(|last| (self.usage_settled - *last).num_days()),
        };
        self.saving(region_ledger, running.iter().map(RunningGroup::daily).sum(), evidence)
    }

    /// `groups` serve these products and no others, so what they cost is these products' to save.
    fn within_a_region(
        &self,
        region_ledger: RegionLedger<'_>,
        products: &BTreeSet<ServedProduct<'_>>,
        groups: &[RunningGroup<'_>],
    ) -> Option<Saving> {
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
        let row = if read.is_empty() {
            let spent = region_ledger.spend_of(self.window, entries(self.window));
            self.saving(
                region_ledger,
                groups.iter().map(RunningGroup::daily).sum(),
                SavingEvidence::IdleProduct { spent },
            )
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
            let evidence = SavingEvidence::RarelyRead {
                refresh_days: days.len(),
                read_days: read.iter().filter(|day| self.window.contains(**day)).count(),
                schedules: self.schedules(region_ledger, groups),
            };
            self.saving(region_ledger, overhead, evidence)
        };
        Some(Saving { products: products.iter().map(|product| product.name.to_owned()).collect(), ..row })
    }
}
