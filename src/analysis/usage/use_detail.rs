//! Each consumer's and each object's last year, in a form that a page can be made from without reading the store.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use itertools::izip;
use polars::prelude::*;

use super::history::UsageHistory;
use super::installs::EventKind;
use super::population::Population;
use crate::analysis::context::data_window::DataWindow;
use crate::analysis::context::entities::{CONSUMER, EntityIndex, PRODUCT};
use crate::analysis::context::keys::{ConsumerKey, ProductKey, keys_in};
use crate::domain::{Period, Window};
use crate::facts::column::{DATE, OBJECT, QUERIES};
use crate::facts::frames::{counts, dates, during, texts};
use crate::facts::{FactTable, History};
use crate::support::error::Result;

pub(crate) const YEAR_WEEKS: usize = 52;

/// Queries in each week up to the settled day, oldest first.
pub(crate) type WeeklyQueries = [u32; YEAR_WEEKS];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct UseDetail {
    /// For each of the snapshot's `adoption`.
    pub(crate) weeks: Vec<WeeklyQueries>,
    /// For each of the snapshot's `consumers`: their queries, and their active days.
    pub(crate) consumer_weeks: Vec<[WeeklyQueries; 2]>,
    /// By product and object.
    pub(crate) objects: BTreeMap<(String, String), ObjectYear>,
    /// In the order of their consumers, then of their days.
    pub(crate) events: Vec<ListingEvent>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ObjectYear {
    pub weeks: WeeklyQueries,
    /// By their place among the snapshot's `consumers`.
    pub readers: BTreeMap<usize, ObjectReads>,
}

/// One consumer's reads of one object.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct ObjectReads {
    pub last: NaiveDate,
    pub queries: u64,
    pub queries_28d: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ListingEvent {
    /// Their place among the snapshot's `consumers`.
    pub consumer: usize,
    pub day: NaiveDate,
    pub what: &'static str,
    pub product: String,
}

impl UseDetail {
    pub(crate) fn of(
        population: &Population,
        history: &dyn History,
        entities: &mut EntityIndex<'_>,
        data_window: &DataWindow,
    ) -> Result<Self> {
        let weeks = |history: &UsageHistory, figure: fn(u32) -> u64| {
            let mut weeks = [0; YEAR_WEEKS];
            history
                .within(year(data_window))
                .for_each(|(day, queries)| add_to_week(&mut weeks, day, figure(queries), data_window));
            weeks
        };
        let events = population
            .consumers
            .iter()
            .enumerate()
            .flat_map(|(consumer, history)| history.events.iter().map(move |event| (consumer, event)));
        let events = events.filter_map(|(consumer, event)| {
            Some(ListingEvent {
                consumer,
                day: event.day,
                what: in_words(event.kind)?,
                product: entities.products[event.product].clone(),
            })
        });
        Ok(Self {
            weeks: population.products.iter().map(|history| weeks(history, u64::from)).collect(),
            consumer_weeks: population
                .consumers
                .iter()
                .map(|history| [weeks(history, u64::from), weeks(history, |_| 1)])
                .collect(),
            events: events.collect(),
            objects: objects(population, history, entities, data_window)?,
        })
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

fn in_words(kind: EventKind) -> Option<&'static str> {
    match kind {
        EventKind::Get => Some("Installed"),
        EventKind::Trial => Some("Began a trial"),
        EventKind::Purchase => Some("Purchased"),
        EventKind::Cancel => Some("Cancelled the purchase"),
        EventKind::Uninstall => Some("Uninstalled"),
        EventKind::LoggedTrial(_) | EventKind::LoggedPurchase => None,
    }
}

fn objects(
    population: &Population,
    history: &dyn History,
    entities: &mut EntityIndex<'_>,
    data_window: &DataWindow,
) -> Result<BTreeMap<(String, String), ObjectYear>> {
    const RECENT: &str = "recent";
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
        let rows = entities.encode(&history.rows(FactTable::Objects, month.window().clip(year(data_window)))?)?;
        let rows = entities.by_product(rows)?.with_columns(counted.clone()).collect()?;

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
        let sums = [col(DATE).max(), col(QUERIES).sum(), col(RECENT).sum()];
        let by_reader = rows.lazy().group_by([PRODUCT, OBJECT, CONSUMER].map(col)).agg(sums).collect()?;
        let keys = izip!(
            keys_in::<ProductKey>(&by_reader, PRODUCT)?,
            texts(&by_reader, OBJECT)?,
            keys_in::<ConsumerKey>(&by_reader, CONSUMER)?
        );
        let figures = izip!(dates(&by_reader, DATE)?, counts(&by_reader, QUERIES)?, counts(&by_reader, RECENT)?);
        for ((product, object, consumer), (last, queries, queries_28d)) in keys.zip(figures) {
            let year = years.get_mut(&product).and_then(|objects| objects.get_mut(object));
            if let Some((year, &place)) = year.zip(places.get(&consumer)) {
                let reads = year.readers.entry(place).or_default();
                *reads = ObjectReads {
                    last,
                    queries: reads.queries + queries,
                    queries_28d: reads.queries_28d + queries_28d,
                };
            }
        }
    }
    let named = |(product, objects): (ProductKey, BTreeMap<String, ObjectYear>)| {
        let product = entities.products[product].clone();
        objects.into_iter().map(move |(object, year)| ((product.clone(), object), year))
    };
    Ok(years.into_iter().flat_map(named).collect())
}
