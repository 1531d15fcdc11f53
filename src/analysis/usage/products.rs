//! Each product's reach.

use super::history::{RECENT_WEEKS, UsageHistory};
use super::totals::Totals;
use crate::analysis::context::data_window::DataWindow;
use crate::analysis::record::record;
use crate::domain::{Period, Status};

record! {
    #[derive(Default)]
    pub struct ProductRow {
        /// The configured name, else the listing's title, else its global name.
        pub product: String,
        /// Consumers that ever queried it.
        pub consumers: u64,
        /// Consumers with a query in the 7 days.
        pub active_consumers_7d: u64,
        /// The same, in the week before.
        pub active_consumers_previous_7d: u64,
        /// Consumers with a query in the 28 days.
        pub active_consumers_28d: u64,
        /// The sum of its consumers' active days.
        pub active_days_28d: u64,
        /// Distinct queries in the 7 days.
        pub queries_7d: u64,
        /// The same, in 28 days.
        pub queries_28d: u64,
        /// Consumers whose use of it is declining.
        pub declining: u64,
        /// Consumers that have gone quiet on it.
        pub dormant: u64,
        /// Its share of refresh credits. Null if cost was never read.
        pub credits_28d: Option<f64>,
        /// Its share of the estimated cost, over the parts that are priced.
        pub cost_28d: Option<f64>,
        /// Whether that cost lacks nothing. If not, it is a lower bound.
        pub cost_complete: bool,
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Product {
    pub row: ProductRow,
    /// For each of [`Period::ALL`].
    pub totals: [Totals; 4],
    /// Active consumers in each recent week, oldest first.
    pub weeks: [u64; RECENT_WEEKS],
}

impl Product {
    pub(crate) fn called(name: &str) -> Self {
        Self { row: ProductRow { product: name.to_owned(), ..ProductRow::default() }, ..Self::default() }
    }

    pub(super) fn add(&mut self, usage_history: &UsageHistory, status: Status, data_window: &DataWindow) {
        Totals::add(&mut self.totals, usage_history);
        for (active, days) in self.weeks.iter_mut().zip(usage_history.recent_weeks(data_window)) {
            *active += u64::from(days > 0);
        }
        let (week, four_weeks) = (self.totals[Period::Week as usize], self.totals[Period::FourWeeks as usize]);
        let row = &mut self.row;
        row.consumers += u64::from(!usage_history.days.is_empty());
        row.active_consumers_previous_7d += u64::from(usage_history.week_before.days > 0);
        row.declining += u64::from(status == Status::Declining);
        row.dormant += u64::from(status == Status::Dormant);
        (row.active_consumers_7d, row.queries_7d) = (week.consumers, week.queries);
        (row.active_consumers_28d, row.active_days_28d, row.queries_28d) =
            (four_weeks.consumers, four_weeks.days, four_weeks.queries);
    }
}

/// Most used first.
pub(in crate::analysis) fn products(
    population: &super::population::Population,
    statuses: &super::population::Statuses,
    entities: &crate::analysis::context::entities::EntityIndex<'_>,
    data_window: &DataWindow,
) -> Vec<Product> {
    let mut products = std::collections::BTreeMap::new();
    for (history, detail) in population.products.iter().zip(&statuses.products) {
        let name = &entities.products[history.product.unwrap_or_default()];
        products.entry(name).or_insert_with(|| Product::called(name)).add(history, detail.status, data_window);
    }
    let mut products: Vec<Product> = products.into_values().collect();
    products.sort_by_key(|product| std::cmp::Reverse(product.row.active_consumers_28d));
    products
}
