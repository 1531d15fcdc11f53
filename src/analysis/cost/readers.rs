//! Who read which product, in which region, on which days, and who can be expected to read it again.

use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;
use foldhash::HashMap;
use itertools::{Itertools, izip};
use polars::prelude::*;

use crate::analysis::context::data_window::DataWindow;
use crate::analysis::context::entities::{CONSUMER, PRODUCT};
use crate::analysis::context::keys::{AccountKey, ConsumerKey, ProductKey, keys_in};
use crate::analysis::context::visits::is_between_visits;
use crate::analysis::usage::histories::Histories;
use crate::analysis::usage::installs::EventKind;
use crate::analysis::usage::reshares;
use crate::domain::{AccountId, Coverage, Region, Window};
use crate::facts::FactTable;
use crate::facts::column::{ACCOUNT, DATE, REGION};
use crate::facts::frames::{counts, dates, during, mapped};
use crate::support::error::Result;
use crate::support::interner::Interner;

const ACTIVE_DAYS: &str = "active_days";

#[derive(Default)]
pub(crate) struct RegionReaders {
    /// Whether usage was read on every day of the window.
    pub is_complete: bool,
    regions: BTreeMap<Region, BTreeMap<String, ProductReaders>>,
    /// Those with queries in the window or since that name no account, and so could be for any product.
    anonymous: BTreeSet<Region>,
}

#[derive(Default)]
pub(super) struct ProductReaders {
    /// Each consumer's active days in the window.
    pub active_days: BTreeMap<ConsumerKey, u64>,
    /// The days with a query, in the window or since.
    pub days: BTreeSet<NaiveDate>,
    /// Where nobody read it in the window, those who are only between two of their usual visits.
    pub awaited: BTreeSet<ConsumerKey>,
}

impl RegionReaders {
    /// Also of the days since the window.
    pub fn load(histories: &Histories<'_>, window: Window) -> Result<Self> {
        Self::during(histories, window, Window::new(window.first, histories.today))
    }

    /// `seen` holds the window, and may go on past it.
    pub fn during(histories: &Histories<'_>, window: Window, seen: Window) -> Result<Self> {
        let Histories { history, entities, .. } = histories;
        let Some(usage) = histories.data_window() else { return Ok(Self::default()) };
        let mut readers = Self { is_complete: usage.unread(window) == 0, ..Self::default() };
        let mut rows = history.rows(FactTable::Usage, seen.clip(usage.span))?;
        let mut regions = Interner::default();
        let placed = mapped(&rows, ACCOUNT, |account| {
            let (account, region) = (AccountId::stored(account), AccountId::stored(account).region());
            readers.anonymous.extend((account.is_unknown() || region.is_unknown()).then(|| region.clone()));
            regions.id(region)
        })?;
        rows.with_column(Column::new(REGION.into(), placed))?;
        let days =
            entities.by_product(&rows)?.group_by([REGION, PRODUCT, CONSUMER, DATE].map(col)).agg([len()]).collect()?;
        for ((region, product), of_product) in product_readers(days, window)? {
            let products = readers.regions.entry(regions[region].clone()).or_default();
            products.insert(entities.products[product].clone(), of_product);
        }
        readers.add_awaited(histories, window, usage);
        Ok(readers)
    }

    /// Finds those whose silence in the window is explained: by their own rhythm, by the roster's limit or by their reshares.
    fn add_awaited(
        &mut self,
        Histories { entities, events, reshares, .. }: &Histories<'_>,
        window: Window,
        usage: &DataWindow,
    ) {
        // Those to whom an account passes the data on may be reading it there.
        for reshare in reshares::live_on(reshares, window.last) {
            let account = &entities.accounts[reshare.account];
            let products = self.regions.entry(account.id.region()).or_default();
            products.entry(entities.products[reshare.product].clone()).or_default().awaited.extend(account.consumer);
        }
        let events = events.iter().take_while(|event| event.day <= window.last);
        let events = events.filter(|event| event.is_install() || event.kind == EventKind::Uninstall);
        let last_events: HashMap<_, _> = events.map(|event| ((event.account, event.product), event)).collect();

        let mut visits = HashMap::<_, Vec<Window>>::default();
        for (key, account) in (0..).map(AccountKey).zip(&entities.accounts) {
            let Some(consumer) = account.consumer else { continue };
            let region = account.id.region();
            let is_unread = |product: &ProductKey| {
                self.of(&region, &entities.products[*product]).is_none_or(|read| read.active_days.is_empty())
            };

            for product in account.visits.products_through(window.last).sorted_unstable().dedup().filter(is_unread) {
                let so_far = account.visits.within(Window::through(window.last));
                let own = so_far.filter(|(other, _)| *other == product).map(|(_, visit)| visit).collect_vec();
                let has_uninstalled = last_events.get(&(key, product)).is_some_and(|event| {
                    event.kind == EventKind::Uninstall && own.iter().all(|visit| visit.last <= event.day)
                });
                if !has_uninstalled {
                    visits.entry((region.clone(), product, consumer)).or_default().extend(own);
                }
            }
        }
        for ((region, product, consumer), visits) in visits {
            let visits: Coverage = visits.into_iter().collect();
            let customer = entities.customer(consumer);
            let is_awaited = match customer.map(|customer| (customer.is_active, customer.threshold)) {
                Some((false, _)) => false,
                Some((_, Some(limit))) => visits.read_in(Window::ending(window.last, limit.get().into())) > 0,
                _ => is_between_visits(&visits, window.last, &usage.coverage),
            };
            if is_awaited {
                let products = self.regions.entry(region).or_default();
                products.entry(entities.products[product].clone()).or_default().awaited.insert(consumer);
            }
        }
    }

    /// Whether someone in the region is only between two of their usual visits.
    pub(super) fn awaits_a_reader(&self, region: &Region) -> bool {
        self.regions.get(region).is_some_and(|products| products.values().any(|readers| !readers.awaited.is_empty()))
    }

    /// Each consumer's active days, by region and product.
    pub fn active_days(&self) -> impl Iterator<Item = (ConsumerKey, (&Region, &str, u64))> {
        self.regions.iter().flat_map(|(region, products)| {
            products.iter().flat_map(move |(product, readers)| {
                readers.active_days.iter().map(move |(&consumer, &days)| (consumer, (region, product.as_str(), days)))
            })
        })
    }

    pub(super) fn of(&self, region: &Region, product: &str) -> Option<&ProductReaders> {
        self.regions.get(region)?.get(product)
    }

    /// Whether a lack of readers proves that nobody read the product there. A name that matches
    /// no listing could be any product's, so it proves that only where nobody read anything.
    pub fn proves_unread(&self, region: &Region, is_known_product: bool) -> bool {
        let is_anonymous = self.anonymous.iter().any(|other| other == region || other.is_unknown());
        self.is_complete
            && !is_anonymous
            && !region.is_unknown()
            && (is_known_product || !self.regions.contains_key(region))
    }
}

/// By region and product. `days` has one row for each region, product, consumer and day with a query.
fn product_readers(days: DataFrame, window: Window) -> Result<HashMap<(u32, ProductKey), ProductReaders>> {
    let keys = |rows: &DataFrame| -> Result<_> { Ok(keys_in(rows, REGION)?.into_iter().zip(keys_in(rows, PRODUCT)?)) };
    let mut readers = HashMap::<_, ProductReaders>::default();

    let read = days.clone().lazy().group_by([REGION, PRODUCT, DATE].map(col)).agg([len()]).collect()?;
    for (key, day) in keys(&read)?.zip(dates(&read, DATE)?) {
        readers.entry(key).or_default().days.insert(day);
    }
    let active = days.lazy().filter(during(window)).group_by([REGION, PRODUCT, CONSUMER].map(col));
    let active = active.agg([len().alias(ACTIVE_DAYS)]).collect()?;
    for (key, consumer, days) in izip!(keys(&active)?, keys_in(&active, CONSUMER)?, counts(&active, ACTIVE_DAYS)?) {
        readers.entry(key).or_default().active_days.insert(consumer, days);
    }
    Ok(readers)
}
