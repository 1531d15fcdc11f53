//! The products, regions and providers that a contract's revenue belongs to.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;

use crate::analysis::context::keys::{ConsumerKey, ProviderSet};
use crate::analysis::cost::readers::RegionReaders;
use crate::analysis::usage::histories::Histories;
use crate::domain::{Access, Region, UNATTRIBUTED, Window};
use crate::facts::ProviderHistory;

/// For some days of one month.
pub(super) struct Placement<'a> {
    histories: &'a Histories<'a>,
    days: Window,
    /// Each consumer's active days, by region and product.
    uses: HashMap<ConsumerKey, Vec<(&'a Region, &'a str, u64)>>,
    providers: Vec<&'a str>,
    providers_of_products: HashMap<&'a str, ProviderSet>,
    /// The regions that may be owed some of what could not be split.
    pub unsplit_in: BTreeSet<String>,
}

pub(super) struct Share {
    pub product: String,
    pub region: String,
    pub cents: i64,
}

impl<'a> Placement<'a> {
    pub fn new(histories: &'a Histories<'a>, days: Window, readers: &'a RegionReaders) -> Self {
        let entities = &histories.entities;
        let of_listings =
            entities.listing_providers.iter().map(|(listing, set)| (entities.product_name(listing), *set));
        Self {
            histories,
            days,
            uses: readers.active_days().into_group_map(),
            providers: ProviderHistory::all(histories.history).iter().map(|provider| provider.name).collect(),
            providers_of_products: of_listings.into_grouping_map().reduce(|all, _, set| all.with(set)),
            unsplit_in: BTreeSet::new(),
        }
    }

    /// The region and the product of each of a consumer's uses.
    pub fn uses_of(&self, id: &str) -> &[(&'a Region, &'a str, u64)] {
        self.histories.entities.consumers.find(id).and_then(|key| self.uses.get(&key)).map_or(&[], Vec::as_slice)
    }

    /// By the active days on a product, or on all paid ones. The shares add up to the cent.
    pub fn split(&mut self, id: &str, product: Option<&str>, cents: i64) -> Vec<Share> {
        let segments = &self.histories.entities.segments;
        let earns = |used: &str| product.map_or(segments.access(used).access == Access::Paid, |own| own == used);
        let hidden_in = self.regions_of_hidden_split(id, earns);
        let uses = self.uses_of(id).iter().filter(|(_, used, _)| hidden_in.is_empty() && earns(used));
        let uses = uses.map(|&(region, product, days)| (region.name().to_owned(), product, days));
        let uses = uses.pad_using(1, |_| (self.only_region(id), product.unwrap_or(UNATTRIBUTED), 1)).collect_vec();
        let (total, mut days_so_far, mut given) = (uses.iter().map(|(.., days)| days).sum::<u64>(), 0, 0);
        let shares = uses.into_iter().map(|(region, product, days)| {
            days_so_far += days;
            let due = (cents as f64 * days_so_far as f64 / total as f64).round() as i64;
            Share { product: product.to_owned(), region, cents: due - std::mem::replace(&mut given, due) }
        });
        let shares = shares.collect();
        self.unsplit_in.extend(hidden_in);
        shares
    }

    /// A customer's regions, if they use several products or regions and some days of their use were never read.
    fn regions_of_hidden_split(&self, id: &str, earns: impl Fn(&str) -> bool) -> Vec<String> {
        let entities = &self.histories.entities;
        let Some((consumer, usage)) = entities.consumers.find(id).zip(self.histories.data_window()) else {
            return Vec::new();
        };
        let days = self.days.clip(Window::new(usage.span.first, usage.settled));
        if usage.unread(days) == 0 || usage.of_providers(entities.providers_of(consumer)).unread(days) == 0 {
            return Vec::new();
        }
        let uses = entities.accounts_of(consumer).flat_map(|(_, account)| {
            let products = account.visits.products_through(days.last);
            products.map(|product| (account.id.region().name().to_owned(), product))
        });
        let uses: BTreeSet<_> = uses.filter(|(_, product)| earns(&entities.products[*product])).collect();
        if uses.len() > 1 { uses.into_iter().map(|(region, _)| region).collect() } else { Vec::new() }
    }

    /// Where the revenue of a customer without a query goes.
    fn only_region(&self, id: &str) -> String {
        let entities = &self.histories.entities;
        let accounts = entities.consumers.find(id).into_iter().flat_map(|consumer| entities.accounts_of(consumer));
        let region = accounts.map(|(_, account)| account.id.region()).all_equal_value();
        region.map_or_else(|_| UNATTRIBUTED.to_owned(), |region| region.name().to_owned())
    }

    pub fn provider_at(&self, place: usize) -> &'a str {
        self.providers[place]
    }

    /// The only one that has both the product and the consumer's accounts in the region.
    pub fn provider(&self, id: &str, product: &str, region: &str) -> &'a str {
        let entities = &self.histories.entities;
        let accounts = entities.consumers.find(id).into_iter().flat_map(|consumer| entities.accounts_of(consumer));
        let there = accounts.filter(|(_, account)| region == UNATTRIBUTED || account.id.region().name() == region);
        let own = there.fold(ProviderSet::default(), |set, (_, account)| set.with(account.providers));
        let of_product = self.providers_of_products.get(product).copied().unwrap_or_default();
        let places = (0..self.providers.len()).filter(|&place| own.contains(place) && of_product.contains(place));
        places.exactly_one().map_or(UNATTRIBUTED, |place| self.providers[place])
    }
}
