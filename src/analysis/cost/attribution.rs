//! Cost by group, product and consumer. At each level the parts sum to the whole.

use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;
use itertools::Itertools;

use super::ledger::{Ledger, LedgerEntry, RegionLedger};
use super::readers::RegionReaders;
use super::spend::Spend;
use crate::analysis::amount::{Amount, Gap};
use crate::analysis::context::entities::EntityIndex;
use crate::analysis::context::keys::ConsumerKey;
use crate::analysis::record::{record, value};
use crate::analysis::usage::products::Product;
use crate::domain::{ListingSet, Region, UNATTRIBUTED, Window};

record! {
    pub struct GroupCostRow {
        /// The region that holds the copy.
        pub region: String,
        /// The fulfillment group, or for storage the database.
        pub group: String,
        /// Whether this is a database's storage.
        pub is_storage: bool,
        /// Credits in the 28 days.
        pub credits_28d: Amount,
        /// Bytes transferred.
        pub bytes_28d: f64,
        /// Null without a rate.
        pub compute_cost_28d: Amount,
        /// Null without a rate.
        pub transfer_cost_28d: Amount,
        /// Null without a rate, or if storage was not read.
        pub storage_cost_28d: Amount,
        /// The sum of the priced parts.
        pub cost_28d: Amount,
        /// Whether all three parts are priced, and were read, on every day.
        pub cost_complete: bool,
        /// `configured`, `rate sheet` or `list`, or several, as in `configured and list`.
        pub rates: Option<String>,
    }
}

record! {
    pub struct ProductCostRow {
        /// The product, or `unattributed` for rows that name no listing. A row is split equally among its listings.
        pub product: String,
        /// The region that holds the copy.
        pub region: String,
        /// The product's share of the region's credits.
        pub credits_28d: Amount,
        /// Its share of the priced cost. Null without any rate.
        pub cost_28d: Amount,
        /// Its share of the bytes transferred.
        pub bytes_28d: f64,
        /// Null without a rate.
        pub compute_cost_28d: Amount,
        /// Null without a rate.
        pub transfer_cost_28d: Amount,
        /// Null without a rate, or if storage was not read.
        pub storage_cost_28d: Amount,
        /// Whether all three parts are priced, and were read, on every day.
        pub cost_complete: bool,
        /// `configured`, `rate sheet` or `list`, or several, as in `configured and list`.
        pub rates: Option<String>,
    }
}

record! {
    pub struct ConsumerCostRow {
        /// The region that holds the copy.
        pub region: String,
        /// As in `product-cost`.
        pub product: String,
        /// `consumer`; `idle`, if nobody there read the product; or `unattributed`, if that cannot be told.
        pub line: Line,
        /// The consumer's id. On the other lines, `idle` or `unattributed`.
        pub consumer: String,
        /// The consumer's name.
        pub name: Option<String>,
        /// How the line was worked out.
        pub method: String,
        /// The consumer's days with a query on the product from the region, which is its weight.
        pub active_days: u64,
        /// The line's share of the credits.
        pub credits: f64,
        /// Null without a rate.
        pub compute_cost: Amount,
        /// Null without a rate.
        pub transfer_cost: Amount,
        /// Null without a rate, or if storage was not read.
        pub storage_cost: Amount,
        /// The sum of the priced parts.
        pub cost: Amount,
        /// Whether all three parts are priced, and were read, on every day.
        pub cost_complete: bool,
        /// `configured`, `rate sheet` or `list`, or several, as in `configured and list`.
        pub rates: Option<String>,
        /// The currency of every cost.
        pub currency: String,
    }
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

value!(Line, Text, |line| line.name());

/// One product's part of one region's cost.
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
pub(crate) struct CostLine {
    pub region: String,
    pub product: String,
    pub line: Line,
    pub consumer: String,
    pub name: Option<String>,
    method: &'static str,
    active_days: u64,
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

pub(super) fn by_group(ledger: &Ledger<'_>, window: Window) -> Vec<GroupCostRow> {
    let mut rows = Vec::new();
    for region_ledger in ledger.regions() {
        let groups = region_ledger
            .entries(window)
            .iter()
            .into_group_map_by(|entry| (entry.is_storage, region_ledger.group(entry)));
        rows.extend(groups.into_iter().sorted_by_key(|(key, _)| *key).map(|((is_storage, group), entries)| {
            let spend = region_ledger.spend_of(window, entries.into_iter());
            GroupCostRow {
                region: region_ledger.region.name().to_owned(),
                group: group.to_owned(),
                is_storage,
                credits_28d: spend.credits(),
                bytes_28d: spend.used.bytes,
                compute_cost_28d: spend.compute.cost,
                transfer_cost_28d: spend.transfer.cost,
                storage_cost_28d: spend.storage.cost,
                cost_28d: spend.amount(),
                cost_complete: spend.is_complete(),
                rates: spend.rates(),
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

impl ProductCostRow {
    pub(super) fn of(share: &ProductShare) -> Self {
        let (ProductShare { region, product, .. }, spend) = (share, share.spend());
        Self {
            product: product.clone(),
            region: region.name().to_owned(),
            credits_28d: spend.credits(),
            cost_28d: spend.amount(),
            bytes_28d: spend.used.bytes,
            compute_cost_28d: spend.compute.cost,
            transfer_cost_28d: spend.transfer.cost,
            storage_cost_28d: spend.storage.cost,
            cost_complete: spend.is_complete(),
            rates: spend.rates(),
        }
    }
}

impl ConsumerCostRow {
    /// The credits, with what they lack.
    pub(crate) fn known_credits(&self) -> Amount {
        Amount::exact(self.credits).lacking(self.compute_cost.gaps().without(Gap::ComputeRate))
    }
}

impl CostLine {
    /// What the line's own subject cost. A consumer may have a share in the days whose usage was not read, too.
    pub fn own_spend(&self) -> Spend {
        self.spend.lacking(Gap::UnreadUsage.when(self.lacks_usage && self.line == Line::Consumer))
    }

    pub fn row(&self, currency: &str) -> ConsumerCostRow {
        let spend = self.own_spend();
        ConsumerCostRow {
            region: self.region.clone(),
            product: self.product.clone(),
            line: self.line,
            consumer: self.consumer.clone(),
            name: self.name.clone(),
            method: self.method.to_owned(),
            active_days: self.active_days,
            credits: spend.used.credits,
            compute_cost: spend.compute.cost,
            transfer_cost: spend.transfer.cost,
            storage_cost: spend.storage.cost,
            cost: spend.amount(),
            cost_complete: spend.is_complete(),
            rates: spend.rates(),
            currency: currency.to_owned(),
        }
    }
}

/// The dearest first. Only those who read a region's copy share its cost, so the home region's consumers bear none.
pub(super) fn by_consumer(
    shares: &[ProductShare],
    readers: &RegionReaders,
    entities: &EntityIndex<'_>,
) -> Vec<CostLine> {
    const USAGE_UNREAD: &str = "usage was not read on every day";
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
            let method = "equally among listings, then by active days";
            lines.extend(weights.map(|(&consumer, &days)| {
                line(Line::Consumer, Some(consumer), days, method, shared.times(days as f64 / total as f64))
            }));
            lines.extend(share.without_usage.map(|spend| line(Line::Unattributed, None, 0, USAGE_UNREAD, spend)));
            continue;
        }
        let awaited = readers.of(&share.region, &share.product).map(|of_product| &of_product.awaited);
        if let Some(awaited) = awaited.filter(|awaited| !awaited.is_empty() && share.without_usage.is_none()) {
            let each = share.spend().times(1.0 / awaited.len() as f64);
            let method = "equally among listings, then among the readers who are between their usual visits";
            lines.extend(awaited.iter().map(|&consumer| line(Line::Consumer, Some(consumer), 0, method, each)));
            continue;
        }
        let (kind, why) = if share.product == UNATTRIBUTED {
            (Line::Unattributed, "it names no listing")
        } else if readers.proves_unread(&share.region, share.is_known) {
            (Line::Idle, "no query on the product from the region")
        } else if readers.is_complete {
            (Line::Unattributed, "its queries cannot be told from others")
        } else {
            (Line::Unattributed, USAGE_UNREAD)
        };
        lines.push(line(kind, None, 0, why, share.spend()));
    }
    lines.sort_by(|a, b| b.spend.by_size(&a.spend).then_with(|| a.consumer.cmp(&b.consumer)));
    lines
}

pub(super) fn add_to_products(products: &mut Vec<Product>, shares: &[ProductShare], unread: &[UnreadCost]) {
    // A product that is refreshed and that nobody ever queried belongs in the list too.
    for share in shares.iter().filter(|share| share.product != UNATTRIBUTED) {
        if products.iter().all(|product| product.row.product != share.product) {
            products.push(Product::called(&share.product));
        }
    }
    // Without any rate, no product has a cost, not even one of 0.
    let is_priced = shares.iter().any(|share| share.spend().cost().is_some());
    let nothing = if is_priced { Spend::nothing() } else { Spend::default() };
    for Product { row, .. } in products {
        let own = shares.iter().filter(|share| share.product == row.product).map(ProductShare::spend);
        let lacking = unread.iter().filter(|unread| unread.may_be_for(&row.product)).map(|unread| unread.spend);
        let spend = own.sum1().unwrap_or(nothing) + lacking.sum();
        row.credits_28d = Some(spend.used.credits);
        row.cost_28d = spend.cost();
        row.cost_complete = spend.is_complete();
    }
}

#[cfg(test)]
mod tests {
    use crate::analysis::test_provider::{ALWAYS, HOME, PRICED, refreshes, snapshot};
    use crate::domain::View;
    use crate::facts::test_history::{EAST, TestHistory};

    const PRODUCTS: &str = "products = [{ name = 'A', listings = ['L1', 'L3'] }, { name = 'B', listings = ['L2'] }]";

    fn product_costs(history: &TestHistory) -> Vec<String> {
        let rows = snapshot(history, &format!("{PRICED}{PRODUCTS}")).costs.products;
        rows.iter().map(|row| format!("{} {:.2}", row.product, row.cost_28d.value().unwrap())).collect()
    }

    fn consumer_costs(history: &TestHistory) -> Vec<String> {
        let rows = snapshot(history, &format!("{PRICED}{PRODUCTS}")).costs.consumers;
        rows.iter().map(|row| format!("{} {} {:.2}", row.product, row.consumer, row.cost.value().unwrap())).collect()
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
