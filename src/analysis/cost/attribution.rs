//! Cost by group, product and consumer. At each level the parts sum to the whole.

use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;
use itertools::Itertools;

use super::ledger::{Ledger, LedgerEntry, RegionLedger};
use super::readers::RegionReaders;
use super::spend::Spend;
use crate::analysis::amount::Gap;
use crate::analysis::context::entities::EntityIndex;
use crate::analysis::context::keys::ConsumerKey;
use crate::domain::{ListingSet, Region, UNATTRIBUTED, Window};

/// The cost of one fulfillment group, or of one database's storage.
#[derive(Clone, Debug)]
pub struct GroupCost {
    pub region: String,
    pub group: String,
    pub is_storage: bool,
    pub spend: Spend,
}

/// One product's part of one region's cost.
#[derive(Clone, Debug)]
pub struct ProductCost {
    pub product: String,
    pub region: String,
    pub spend: Spend,
}

/// How a line of cost came to be someone's, or nobody's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Attribution {
    ByActiveDays,
    /// Equally among those who are between two of their usual visits.
    AmongAwaitedReaders,
    NoQuery,
    NoListing,
    /// Some queries name no account, or the listing is not known.
    QueriesUnclear,
    UsageUnread,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Line {
    Consumer,
    Idle,
    Unattributed,
}

impl Line {
    pub const ALL: [Self; 3] = [Self::Consumer, Self::Idle, Self::Unattributed];

    pub fn name(self) -> &'static str {
        match self {
            Self::Consumer => "consumer",
            Self::Idle => "idle",
            Self::Unattributed => UNATTRIBUTED,
        }
    }
}

/// A [`ProductCost`], split by whether its readers are known.
pub(super) struct ProductShare {
    region: Region,
    product: String,
    is_known: bool,
    /// On the days whose usage was read. `None` if it has no entry on such a day.
    with_usage: Option<Spend>,
    /// On the other days, whose readers are not known.
    without_usage: Option<Spend>,
}

impl ProductShare {
    fn spend(&self) -> Spend {
        self.with_usage.into_iter().chain(self.without_usage).sum()
    }
}

/// The part of a product's cost in a region that is for one consumer, or for nobody.
#[derive(Clone, Debug)]
pub struct CostLine {
    pub region: String,
    pub product: String,
    pub line: Line,
    pub consumer: String,
    pub name: Option<String>,
    pub method: Attribution,
    pub active_days: u64,
    /// What the line adds to its region and its product.
    pub spend: Spend,
    /// Whether some of the product's cost there is for days whose usage was not read.
    pub lacks_usage: bool,
}

/// Cost that may exist and has no line, because it was not read.
#[derive(Clone, Debug)]
pub(crate) struct UnreadCost {
    /// `None` if it may be in any region, and for any product.
    pub region: Option<String>,
    /// The products that the provider has served in that region.
    pub products: BTreeSet<String>,
    pub spend: Spend,
}

impl UnreadCost {
    pub fn may_be_for(&self, product: &str) -> bool {
        self.region.is_none() || self.products.contains(product)
    }
}

/// What each provider lacks in a window, for each region that it has served.
pub(super) fn unread(ledger: &Ledger<'_>, window: Window, entities: &EntityIndex<'_>) -> Vec<UnreadCost> {
    let mut unread =
        vec![UnreadCost { region: None, products: BTreeSet::new(), spend: ledger.unread_anywhere(window) }];
    for region_ledger in ledger.regions() {
        for (index, provider) in region_ledger.providers() {
            let spend = provider.unread(window);
            if spend.amount().gaps().is_empty() {
                continue;
            }
            let own =
                region_ledger.entries(Window::through(NaiveDate::MAX)).iter().filter(|entry| entry.provider == index);
            let own = own.unique_by(|entry| region_ledger.listings(entry));
            let products = own.flat_map(|entry| products_of(region_ledger, entry, entities));
            unread.push(UnreadCost {
                region: Some(region_ledger.region.name().to_owned()),
                products: products.map(|product| product.name.to_owned()).collect(),
                spend,
            });
        }
    }
    unread
}

pub(super) fn by_group(ledger: &Ledger<'_>, window: Window) -> Vec<GroupCost> {
    let mut rows = Vec::new();
    for region_ledger in ledger.regions() {
        let groups = region_ledger
            .entries(window)
            .iter()
            .into_group_map_by(|entry| (entry.is_storage, region_ledger.group(entry)));
        rows.extend(groups.into_iter().sorted_by_key(|(key, _)| *key).map(|((is_storage, group), entries)| {
            GroupCost {
                region: region_ledger.region.name().to_owned(),
                group: group.to_owned(),
                is_storage,
                spend: region_ledger.spend_of(window, entries.into_iter()),
            }
        }));
    }
    rows
}

/// What one element of a row's `LISTINGS` stands for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct ServedProduct<'a> {
    pub name: &'a str,
    /// False if it matches no listing, and so stands under its own text.
    pub is_known: bool,
}

/// One product for each of an entry's listings, or `unattributed` if it has none.
pub(super) fn products_of<'a>(
    region_ledger: RegionLedger<'a>,
    entry: &LedgerEntry,
    entities: &'a EntityIndex<'_>,
) -> Vec<ServedProduct<'a>> {
    let products = ListingSet::members(region_ledger.listings(entry)).map(|element| {
        let known = entities.product_called(element);
        ServedProduct { name: known.unwrap_or(element), is_known: known.is_some() }
    });
    products.pad_using(1, |_| ServedProduct { name: UNATTRIBUTED, is_known: false }).collect()
}

/// In the order of products, then regions.
pub(super) fn by_product(ledger: &Ledger<'_>, window: Window, entities: &EntityIndex<'_>) -> Vec<ProductShare> {
    let mut shares = BTreeMap::new();
    // Unknown names that differ only in case are one product, under the first spelling.
    let mut spellings = BTreeMap::new();
    for region_ledger in ledger.regions() {
        let entries = region_ledger.entries(window).iter();
        let sets =
            entries.into_group_map_by(|entry| (region_ledger.listings(entry), region_ledger.is_usage_read(entry)));
        for ((_, is_usage_read), entries) in sets.into_iter().sorted_by_key(|(key, _)| *key) {
            let products = products_of(region_ledger, entries[0], entities);
            let each = region_ledger.spend_of(window, entries.into_iter()).times(1.0 / products.len() as f64);
            for ServedProduct { name, is_known } in products {
                let name = if is_known { name } else { *spellings.entry(name.to_uppercase()).or_insert(name) };
                let share = shares.entry((name, region_ledger.region)).or_insert_with(|| ProductShare {
                    region: region_ledger.region.clone(),
                    product: name.to_owned(),
                    is_known,
                    with_usage: None,
                    without_usage: None,
                });
                share.is_known = is_known;
                let sum = if is_usage_read { &mut share.with_usage } else { &mut share.without_usage };
                *sum = Some(sum.unwrap_or_default() + each);
            }
        }
    }
    let mut shares = shares.into_values().collect_vec();
    // Another provider may have served the product there on days that were not read.
    let unread = unread(ledger, window, entities);
    for share in &mut shares {
        let here = unread.iter().filter(|unread| unread.region.as_deref() == Some(share.region.name()));
        let lacking: Spend = here.filter(|unread| unread.may_be_for(&share.product)).map(|unread| unread.spend).sum();
        for spend in [&mut share.with_usage, &mut share.without_usage].into_iter().flatten() {
            *spend = *spend + lacking;
        }
    }
    shares
}

impl From<&ProductShare> for ProductCost {
    fn from(share: &ProductShare) -> Self {
        Self { product: share.product.clone(), region: share.region.name().to_owned(), spend: share.spend() }
    }
}

impl CostLine {
    /// What the line's own subject cost. A consumer may have a share in the days whose usage was not read, too.
    pub fn own_spend(&self) -> Spend {
        self.spend.lacking(Gap::UnreadUsage.when(self.lacks_usage && self.line == Line::Consumer))
    }
}

/// The dearest first. Only those who read a region's copy share its cost, so the home region's consumers bear none.
pub(super) fn by_consumer(
    shares: &[ProductShare],
    readers: &RegionReaders,
    entities: &EntityIndex<'_>,
) -> Vec<CostLine> {
    let mut lines = Vec::new();
    for share in shares {
        let line = |line: Line, consumer: Option<ConsumerKey>, active_days, method, spend| CostLine {
            region: share.region.name().to_owned(),
            product: share.product.clone(),
            line,
            consumer: consumer.map_or(line.name(), |consumer| &entities.consumers[consumer]).to_owned(),
            name: consumer.map(|consumer| entities.name(consumer).to_owned()),
            method,
            active_days,
            spend,
            lacks_usage: share.without_usage.is_some(),
        };
        let weights =
            readers.of(&share.region, &share.product).into_iter().flat_map(|of_product| &of_product.active_days);
        let total: u64 = weights.clone().map(|(_, days)| days).sum();
        if total > 0 {
            let shared = share.with_usage.unwrap_or(share.spend().times(0.0));
            let method = Attribution::ByActiveDays;
            lines.extend(weights.map(|(&consumer, &days)| {
                line(Line::Consumer, Some(consumer), days, method, shared.times(days as f64 / total as f64))
            }));
            lines.extend(
                share.without_usage.map(|spend| line(Line::Unattributed, None, 0, Attribution::UsageUnread, spend)),
            );
            continue;
        }
        let awaited = readers.of(&share.region, &share.product).map(|of_product| &of_product.awaited);
        if let Some(awaited) = awaited.filter(|awaited| !awaited.is_empty() && share.without_usage.is_none()) {
            let each = share.spend().times(1.0 / awaited.len() as f64);
            let method = Attribution::AmongAwaitedReaders;
            lines.extend(awaited.iter().map(|&consumer| line(Line::Consumer, Some(consumer), 0, method, each)));
            continue;
        }
        let (kind, why) = if share.product == UNATTRIBUTED {
            (Line::Unattributed, Attribution::NoListing)
        } else if readers.proves_unread(&share.region, share.is_known) {
            (Line::Idle, Attribution::NoQuery)
        } else if readers.is_complete {
            (Line::Unattributed, Attribution::QueriesUnclear)
        } else {
            (Line::Unattributed, Attribution::UsageUnread)
        };
        lines.push(line(kind, None, 0, why, share.spend()));
    }
    lines.sort_by(|a, b| b.spend.by_size(&a.spend).then_with(|| a.consumer.cmp(&b.consumer)));
    lines
}

#[cfg(test)]
mod tests {
    use crate::analysis::test_provider::{ALWAYS, HOME, PRICED, refreshes, snapshot};
    use crate::domain::View;
    use crate::facts::test_history::{EAST, TestHistory};

    const PRODUCTS: &str = "products = [{ name = 'A', listings = ['L1', 'L3'] }, { name = 'B', listings = ['L2'] }]";

    fn product_costs(history: &TestHistory) -> Vec<String> {
        let rows = &snapshot(history, &format!("{PRICED}{PRODUCTS}")).costs.products;
        rows.iter().map(|row| format!("{} {:.2}", row.product, row.spend.cost().unwrap())).collect()
    }

    fn consumer_costs(history: &TestHistory) -> Vec<String> {
        let rows = &snapshot(history, &format!("{PRICED}{PRODUCTS}")).costs.consumers;
        rows.iter().map(|row| format!("{} {} {:.2}", row.product, row.consumer, row.spend.cost().unwrap())).collect()
    }

    #[test]
    fn a_row_is_split_equally_among_its_listings_and_not_its_products() {
        // 28 days of 3 credits at 3 are 252, of which A has two thirds.
        let history = refreshes().refreshed("G", &["L1", "L2", "L3"], ALWAYS, 3.0);
        assert_eq!(product_costs(&history), ["A 168.00", "B 84.00"]);
    }

    #[test]
    fn an_unknown_listing_keeps_its_name_and_a_row_without_any_is_unattributed() {
        let history = refreshes()
            .refreshed("G1", &["Mystery"], ALWAYS, 1.0)
            .refreshed("G2", &["mystery", "l2"], ALWAYS, 1.0)
            .refreshed("G3", &[], ALWAYS, 0.5);
        assert_eq!(product_costs(&history), ["B 42.00", "Mystery 126.00", "unattributed 42.00"]);
    }

    #[test]
    fn those_who_read_a_copy_share_its_cost_by_their_active_days() {
        let history = refreshes()
            .refreshed("G", &["L1", "L2"], ALWAYS, 2.0)
            .read(View::Access, ALWAYS)
            // Of these, only 14 to 16 February are in the 28 days, and a second query on a day adds nothing.
            .queried(EAST, "AA1", &["L1"], "2026-02-10..2026-02-16")
            .queried(EAST, "AA1", &["L3"], "2026-02-16")
            .queried(EAST, "BB2", &["L3"], "2026-03-13..2026-03-15")
            .queried(HOME, "CC3", &["L1", "L2"], ALWAYS);
        let expected = ["B idle 84.00", "A PUBLIC.AWS_US_EAST_1.AA1 63.00", "A PUBLIC.AWS_US_EAST_1.BB2 21.00"];
        assert_eq!(consumer_costs(&history), expected);
    }

    #[test]
    fn cost_is_not_idle_if_a_reader_may_have_been_missed() {
        let history = || refreshes().refreshed("G", &["L1"], ALWAYS, 1.0);
        assert_eq!(consumer_costs(&history().read(View::Access, ALWAYS)), ["A idle 84.00"]);
        assert_eq!(consumer_costs(&history().read(View::Access, "2026-02-15..2026-03-16")), ["A unattributed 84.00"]);
        let anonymous = history().read(View::Access, ALWAYS).queried(EAST, "", &["L2"], "2026-03-01");
        assert_eq!(consumer_costs(&anonymous), ["A unattributed 84.00"]);
    }
}
