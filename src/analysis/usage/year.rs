//! Each consumer's and each object's last year, in a form that a page can be made from without reading the store.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use itertools::izip;
use polars::prelude::*;

use super::history::UsageHistory;
use super::installs::{Event, EventKind};
use super::population::Population;
use crate::analysis::context::data_window::DataWindow;
use crate::analysis::context::entities::{CONSUMER, EntityIndex, PRODUCT};
use crate::analysis::context::keys::{ConsumerKey, ProductKey, keys_in};
use crate::domain::{Period, Window};
use crate::facts::column::{DATE, OBJECT, QUERIES};
use crate::facts::frames::{counts, dates, during, texts};
use crate::facts::{FactTable, History};
use crate::support::error::Result;

pub const YEAR_WEEKS: usize = 52;

/// Queries in each week up to the settled day, oldest first.
pub type WeeklyQueries = [u32; YEAR_WEEKS];

#[derive(Clone, Debug, Default)]
pub struct Year {
    /// In the order of the consumers' ids.
    pub consumers: Vec<ConsumerYear>,
    /// By product and object.
    pub objects: BTreeMap<(String, String), ObjectYear>,
}

#[derive(Clone, Debug)]
pub struct ConsumerYear {
    pub queries: WeeklyQueries,
    pub active_days: WeeklyQueries,
    /// For each of their products, in the order of the names.
    pub products: Vec<WeeklyQueries>,
    /// In all stored history, oldest first.
    pub events: Vec<ListingEvent>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ObjectYear {
    pub weeks: WeeklyQueries,
    /// By their index among the consumers.
    pub readers: BTreeMap<usize, ObjectReads>,
}

/// One consumer's reads of one object.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ObjectReads {
    pub first: NaiveDate,
    pub last: NaiveDate,
    /// The most days from one read to the next. Waits within a month are left out.
    pub longest_wait: i64,
    pub queries: u64,
    pub queries_28d: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ListingEvent {
    pub day: NaiveDate,
    pub kind: EventKind,
    pub product: String,
}

impl ObjectReads {
    fn append(&mut self, later: Self) {
        self.longest_wait = self.longest_wait.max((later.first - self.last).num_days());
        self.last = later.last;
        self.queries += later.queries;
        self.queries_28d += later.queries_28d;
    }
}

impl Year {
    /// The objects that the consumer at this index has read, each as its product, its name and their reads.
    pub fn objects_of(&self, consumer: usize) -> impl Iterator<Item = (&str, &str, ObjectReads)> {
        self.objects.iter().filter_map(move |((product, object), year)| {
            Some((product.as_str(), object.as_str(), *year.readers.get(&consumer)?))
        })
    }

    pub(crate) fn of(
        population: &Population,
        history: &dyn History,
        entities: &EntityIndex<'_>,
        data_window: &DataWindow,
    ) -> Result<Self> {
        let weeks = |history: &UsageHistory, figure: fn(u32) -> u64| {
            let mut weeks = [0; YEAR_WEEKS];
            history
                .within(year(data_window))
                .for_each(|(day, queries)| add_to_week(&mut weeks, day, figure(queries), data_window));
            weeks
        };
        let event = |event: &Event| ListingEvent {
            day: event.day,
            kind: event.kind,
            product: entities.products[event.product].clone(),
        };
        let consumers =
            population.consumers.iter().zip(&population.products_of).map(|(history, products)| ConsumerYear {
                queries: weeks(history, u64::from),
                active_days: weeks(history, |_| 1),
                products: population.products[products.clone()]
                    .iter()
                    .map(|product| weeks(product, u64::from))
                    .collect(),
                events: history.events.iter().map(event).collect(),
            });
        Ok(Self { consumers: consumers.collect(), objects: objects(population, history, entities, data_window)? })
    }
}

fn year(data_window: &DataWindow) -> Window {
    Window::new(data_window.week(YEAR_WEEKS as u64 - 1).first, data_window.span.last)
}

/// A provisional day is in no week.
fn add_to_week(weeks: &mut WeeklyQueries, day: NaiveDate, queries: u64, data_window: &DataWindow) {
    let ago = usize::try_from((data_window.settled - day).num_days()).ok();
    if let Some(week) = ago.and_then(|ago| weeks.iter_mut().nth_back(ago / 7)) {
        *week = week.saturating_add(u32::try_from(queries).unwrap_or(u32::MAX));
    }
}

fn objects(
    population: &Population,
    history: &dyn History,
    entities: &EntityIndex<'_>,
    data_window: &DataWindow,
) -> Result<BTreeMap<(String, String), ObjectYear>> {
    const RECENT: &str = "recent";
    const FIRST: &str = "first";
    let places: foldhash::HashMap<ConsumerKey, usize> =
        population.consumers.iter().map(|history| history.consumer).zip(0..).collect();
    // A provisional read dates the last read, and enters no sum.
    let queries_in = |days: Window| col(QUERIES) * during(days).cast(DataType::Int64);
    let counted = [
        queries_in(data_window.window(Period::FourWeeks)).alias(RECENT),
        queries_in(Window::through(data_window.settled)),
    ];
    let mut years: BTreeMap<ProductKey, BTreeMap<String, ObjectYear>> = BTreeMap::new();
    for month in history.months(FactTable::Objects, year(data_window)) {
        let rows = history.rows(FactTable::Objects, month.window().clip(year(data_window)))?;
        let rows = entities.by_product(&rows)?.with_columns(counted.clone()).collect()?;

        let by_day =
            rows.clone().lazy().group_by([PRODUCT, OBJECT, DATE].map(col)).agg([col(QUERIES).sum()]).collect()?;
        for (product, object, day, queries) in
            izip!(keys_in(&by_day, PRODUCT)?, texts(&by_day, OBJECT)?, dates(&by_day, DATE)?, counts(&by_day, QUERIES)?)
        {
            let unread = ObjectYear { weeks: [0; YEAR_WEEKS], readers: BTreeMap::new() };
            add_to_week(
                &mut years.entry(product).or_default().entry(object.to_owned()).or_insert(unread).weeks,
                day,
                queries,
                data_window,
            );
        }
        let sums = [col(DATE).min().alias(FIRST), col(DATE).max(), col(QUERIES).sum(), col(RECENT).sum()];
        let by_reader = rows.lazy().group_by([PRODUCT, OBJECT, CONSUMER].map(col)).agg(sums).collect()?;
        let keys = izip!(
            keys_in::<ProductKey>(&by_reader, PRODUCT)?,
            texts(&by_reader, OBJECT)?,
            keys_in::<ConsumerKey>(&by_reader, CONSUMER)?
        );
        let figures = izip!(
            dates(&by_reader, FIRST)?,
            dates(&by_reader, DATE)?,
            counts(&by_reader, QUERIES)?,
            counts(&by_reader, RECENT)?
        );
        for ((product, object, consumer), (first, last, queries, queries_28d)) in keys.zip(figures) {
            let year = years.get_mut(&product).and_then(|objects| objects.get_mut(object));
            if let Some((year, &place)) = year.zip(places.get(&consumer)) {
                let later = ObjectReads { first, last, longest_wait: 0, queries, queries_28d };
                year.readers.entry(place).and_modify(|reads| reads.append(later)).or_insert(later);
            }
        }
    }
    let named = |(product, objects): (ProductKey, BTreeMap<String, ObjectYear>)| {
        let product = entities.products[product].clone();
        objects.into_iter().map(move |(object, year)| ((product.clone(), object), year))
    };
    Ok(years.into_iter().flat_map(named).collect())
}
