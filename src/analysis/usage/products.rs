//! Each product's reach.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;

use super::comparison::{Comparison, Totals};
use super::history::{RECENT_WEEKS, UsageHistory};
use super::population::{Population, Statuses};
use crate::analysis::context::data_window::DataWindow;
use crate::analysis::context::entities::EntityIndex;
use crate::analysis::context::segments::ProductAccess;
use crate::domain::{Period, Status};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Product {
    pub name: String,
    /// Those that ever queried it.
    pub consumers: u64,
    /// For each of [`Period::ALL`].
    periods: [Totals; 4],
    /// Active consumers in each recent week, oldest first.
    pub weeks: [u64; RECENT_WEEKS],
    pub access: ProductAccess,
    /// The prospects among those who were active in the 28 days.
    pub active_prospects: u64,
    /// How many consumers have each status with it, without the free users.
    statuses: BTreeMap<Status, u64>,
}

impl Product {
    /// One that nobody has queried.
    pub(crate) fn called(name: &str, entities: &EntityIndex<'_>) -> Self {
        Self { name: name.to_owned(), access: entities.segments.access(name), ..Self::default() }
    }

    pub fn during(&self, period: Period) -> Totals {
        self.periods[period as usize]
    }

    pub fn with_status(&self, status: Status) -> u64 {
        self.statuses.get(&status).copied().unwrap_or(0)
    }
}

/// Most used first.
pub(crate) fn products(
    population: &Population,
    statuses: &Statuses,
    entities: &EntityIndex<'_>,
    data_window: &DataWindow,
) -> Vec<Product> {
    let name = |history: &UsageHistory| &entities.products[history.product.unwrap_or_default()];
    let mut products = BTreeMap::new();
    for (history, detail) in population.products.iter().zip(&statuses.products) {
        let product = products.entry(name(history)).or_insert_with(|| Product::called(name(history), entities));
        product.consumers += u64::from(!history.days.is_empty());
        *product.statuses.entry(detail.status).or_default() += u64::from(!history.is_free_user);
        let is_active = history.within(data_window.window(Period::FourWeeks)).next().is_some();
        product.active_prospects += u64::from(is_active && entities.segments.is_prospect(history.consumer));
        for (active, days) in product.weeks.iter_mut().zip(history.recent_weeks(data_window)) {
            *active += u64::from(days > 0);
        }
    }
    for period in Period::ALL {
        let comparison = Comparison::with_previous(&population.products, data_window.window(period), data_window);
        for (product, group) in
            products.values_mut().zip(comparison.groups(|history| Some(name(history))).into_values())
        {
            product.periods[period as usize] = group.windows[0];
        }
    }
    products.into_values().sorted_by_key(|product| Reverse(product.during(Period::FourWeeks).now.consumers)).collect()
}
