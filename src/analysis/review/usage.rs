//! Who was active in a period, who arrived and who left, and what they read.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::Range;

use chrono::NaiveDate;
use itertools::{Itertools, izip};

use crate::analysis::context::consumer_windows::ConsumerWindows;
use crate::analysis::usage::cohorts::{self, Retention};
use crate::analysis::usage::comparison::{Change, Comparison, Movement, Totals};
use crate::analysis::usage::histories::{Histories, Usage};
use crate::analysis::usage::history::UsageHistory;
use crate::analysis::usage::objects::{self, KnownObject, ObjectUse};
use crate::analysis::usage::sales::{self, Sales};
use crate::domain::{CalendarPeriod, Window};
use crate::facts::FactTable;
use crate::support::error::Result;

#[derive(Clone, Debug)]
pub struct PeriodUsage {
    /// Without the free users.
    pub overall: PeriodUse,
    pub free_users: Totals,
    /// Most used first.
    pub products: Vec<PeriodUse>,
    /// Those who were active in either period: the leavers first, and the busiest first within each movement.
    pub consumers: Vec<PeriodConsumer>,
    /// By product, the oldest first.
    pub cohorts: Vec<Retention>,
    /// Those that reach most consumers first, and so the unused ones last.
    pub objects: Vec<PeriodObject>,
    pub sales: Vec<Sales>,
}

#[derive(Clone, Debug)]
pub struct PeriodUse {
    /// `None` for all products together.
    pub product: Option<String>,
    pub totals: Totals,
}

#[derive(Clone, Debug)]
pub struct PeriodConsumer {
    pub id: String,
    pub name: String,
    pub owner: Option<String>,
    /// `None` if no day of the period before was read, or if unread days hide which it is.
    pub movement: Option<Movement>,
    pub queries: u64,
    pub previous_queries: Option<u64>,
    pub first_seen: Option<NaiveDate>,
    /// Up to the period's end.
    pub last_seen: Option<NaiveDate>,
    /// That in force at the period's end.
    pub annual_value: Option<f64>,
    /// The products that they queried only in the period before, each with its queries.
    pub left_products: Vec<(String, u64)>,
}

#[derive(Clone, Debug)]
pub struct PeriodObject {
    pub reads: ObjectUse,
    /// `None` if no day of the period before was read.
    pub previous_consumers: Option<u64>,
    /// Up to the period's end.
    pub last_read: NaiveDate,
}

impl PeriodUsage {
    /// `None` if usage was read on no settled day of the period.
    pub(super) fn of(period: CalendarPeriod, histories: &Histories<'_>) -> Result<Option<Self>> {
        let Some(Usage { data_window, population }) = &histories.usage else { return Ok(None) };
        let entities = &histories.entities;
        let [days, days_before] = period.same_days(data_window.settled);
        if data_window.coverage.read_in(days) == 0 {
            return Ok(None);
        }
        let everyone = Comparison::of(&population.consumers, vec![days_before, days], data_window);
        let overall = PeriodUse {
            product: None,
            totals: everyone.totals(|history| !history.is_free_user)[0].counting_days_before_history(),
        };
        let has_previous = overall.totals.previous().is_some();
        let windows = ConsumerWindows::new(entities, data_window);
        let by_product = Comparison::of(&population.products, vec![days_before, days], data_window);
        let product_changes = by_product.changes(&windows);
        let left_products = |own: &Range<usize>| {
            let uses = population.products[own.clone()].iter().zip(&product_changes[own.clone()]);
            let left = uses.filter(|(_, change)| change.movement == Some(Movement::Lapsed));
            left.filter_map(|(history, change)| {
                Some((entities.products[history.product?].clone(), change.before.queries))
            })
            .collect()
        };
        let changes = izip!(&population.consumers, everyone.changes(&windows), &population.products_of);
        let mut consumers = changes
            .filter(|(history, change, _)| !history.is_free_user && change.now.days + change.before.days > 0)
            .map(|(history, change, own)| PeriodConsumer {
                left_products: left_products(own),
                ..PeriodConsumer::of(history, change, has_previous, days, histories)
            })
            .collect_vec();
        consumers.sort_by_key(|consumer| (consumer.movement, Reverse((consumer.queries, consumer.previous_queries))));

        let products = by_product.groups(|history| {
            history.days.first().filter(|first| **first <= days.last)?;
            Some(&entities.products[history.product?])
        });
        let products = products.into_iter().map(|(name, group)| PeriodUse {
            product: Some(name.clone()),
            totals: group.windows[0].counting_days_before_history(),
        });
        Ok(Some(Self {
            overall,
            free_users: everyone.totals(|history| history.is_free_user)[0],
            products: products.sorted_by_key(|product| Reverse(product.totals.now.consumers)).collect(),
            consumers,
            cohorts: cohorts::cohorts(&by_product, &[period], entities, data_window),
            objects: PeriodObject::all(days, has_previous.then_some(days_before), histories)?,
            sales: sales::by_product(histories, days)?,
        }))
    }
}

impl PeriodConsumer {
    fn of(
        history: &UsageHistory,
        change: Change,
        has_previous: bool,
        days: Window,
        Histories { entities, book, .. }: &Histories<'_>,
    ) -> Self {
        let id = &entities.consumers[history.consumer];
        let customer = entities.inputs.roster.entry(id);
        Self {
            id: id.clone(),
            left_products: Vec::new(),
            name: entities.name(history.consumer).to_owned(),
            owner: customer.and_then(|customer| customer.owner.clone()),
            // Whoever is first seen now may have queried on the unread days.
            movement: change.movement.filter(|movement| {
                has_previous && (*movement != Movement::FirstSeen || change.before.unread_days == 0)
            }),
            queries: change.now.queries,
            previous_queries: has_previous.then_some(change.before.queries),
            first_seen: history.days.first().copied(),
            last_seen: history.days.iter().copied().rfind(|day| *day <= days.last),
            annual_value: book
                .customers
                .get(id)
                .and_then(|own| own.value_on(days.last))
                .map(|cents| cents as f64 / 100.0),
        }
    }
}

impl PeriodObject {
    fn all(days: Window, previous: Option<Window>, histories: &Histories<'_>) -> Result<Vec<Self>> {
        let earlier = previous.map(|days| objects::objects(histories, days)).transpose()?.unwrap_or_default();
        let earlier: HashMap<_, _> =
            earlier.iter().map(|reads| ((&reads.product, &reads.object), reads.consumers)).collect();
        let object = |KnownObject { reads, last_read, .. }| {
            let previous_consumers =
                previous.map(|_| earlier.get(&(&reads.product, &reads.object)).copied().unwrap_or(0));
            Self { reads, previous_consumers, last_read }
        };
        let known =
            objects::with_last_reads(objects::objects(histories, days)?, FactTable::Objects, histories, days.last)?;
        Ok(known.into_iter().map(object).collect())
    }
}
