//! Each consumer's and each object's last year, in a form that a page can be made from without reading the store.

use std::collections::BTreeMap;

use chrono::{Datelike, NaiveDate};
use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use itertools::Itertools;

use super::installs::{Event, EventKind};
use super::population::Population;
use super::reads::DailyQueries;
use crate::analysis::context::data_window::DataWindow;
use crate::analysis::context::entities::EntityIndex;
use crate::analysis::context::keys::ProductKey;
use crate::domain::{Month, Period, Window, shifted};
use crate::facts::column::{ACCOUNT, DATE, LISTINGS, OBJECT, QUERIES};
use crate::facts::frames::{counts, dates, each_run, mapped};
use crate::facts::{FactTable, History};
use crate::support::error::Result;
use crate::support::interner::Interner;

pub const YEAR_WEEKS: usize = 52;

/// Queries in each week up to the settled day, oldest first.
pub type WeeklyQueries = [u32; YEAR_WEEKS];

#[derive(Clone, Debug, Default)]
pub struct Year {
    /// In the order of the consumers' ids.
    consumers: Vec<YearSources>,
    settled: NaiveDate,
    /// By product and object.
    pub objects: BTreeMap<(String, String), ObjectYear>,
}

/// What a [`ConsumerYear`] is made from. It shares its days and their queries with the histories.
#[derive(Clone, Debug)]
struct YearSources {
    /// Of all products, and then of each.
    uses: Box<[DailyQueries]>,
    events: Vec<ListingEvent>,
}

#[derive(Clone, Debug)]
pub struct ConsumerYear<'a> {
    pub queries: WeeklyQueries,
    pub active_days: WeeklyQueries,
    /// For each of their products, in the order of the names.
    pub products: Vec<WeeklyQueries>,
    /// In all stored history, oldest first.
    pub events: &'a [ListingEvent],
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

/// One consumer's reads of one object while they are added up. Months come in order, and the days of one in any.
#[derive(Default)]
struct MonthlyReads {
    earlier: Option<ObjectReads>,
    latest: Option<(Month, ObjectReads)>,
}

impl MonthlyReads {
    fn add(&mut self, month: Month, reads: ObjectReads) {
        match &mut self.latest {
            Some((latest, sum)) if *latest == month => *sum = sum.and(reads),
            _ => *self = Self { earlier: self.whole(), latest: Some((month, reads)) },
        }
    }

    fn whole(&self) -> Option<ObjectReads> {
        let (_, latest) = self.latest?;
        Some(self.earlier.map_or(latest, |earlier| ObjectReads {
            longest_wait: earlier.longest_wait.max((latest.first - earlier.last).num_days()),
            ..earlier.and(latest)
        }))
    }
}

impl ObjectReads {
    /// Of some ascending days of one month. A provisional read dates the last read, and enters no sum.
    fn of_days(days: &[NaiveDate], queries: &[u64], four_weeks: Window) -> Self {
        let during = |window: Window| {
            days.iter().zip(queries).map(|(day, queries)| queries * u64::from(window.contains(*day))).sum()
        };
        Self {
            first: days[0],
            last: days[days.len() - 1],
            longest_wait: 0,
            queries: during(Window::through(four_weeks.last)),
            queries_28d: during(four_weeks),
        }
    }

    fn and(self, other: Self) -> Self {
        Self {
            first: self.first.min(other.first),
            last: self.last.max(other.last),
            queries: self.queries + other.queries,
            queries_28d: self.queries_28d + other.queries_28d,
            ..self
        }
    }
}

impl Year {
    /// That of the consumer at this index.
    pub fn of_consumer(&self, index: usize) -> Option<ConsumerYear<'_>> {
        let YearSources { uses, events } = self.consumers.get(index)?;
        let weeks = |(days, queries): &DailyQueries, figure: fn(u32) -> u64| {
            let mut weeks = [0; YEAR_WEEKS];
            let latest = days
                .iter()
                .zip(queries.iter())
                .rev()
                .take_while(|(day, _)| **day > shifted(self.settled, -7 * YEAR_WEEKS as i64));
            latest.for_each(|(&day, &queries)| add_to_week(&mut weeks, week_of(day, self.settled), figure(queries)));
            weeks
        };
        let (overall, products) = uses.split_first()?;
        let products = products.iter().map(|product| weeks(product, u64::from)).collect();
        Some(ConsumerYear { queries: weeks(overall, u64::from), active_days: weeks(overall, |_| 1), products, events })
    }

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
        let event = |event: &Event| ListingEvent {
            day: event.day,
            kind: event.kind,
            product: entities.products[event.product].clone(),
        };
        let consumers = population.consumers.iter().zip(&population.products_of).map(|(history, products)| {
            let uses = [history].into_iter().chain(&population.products[products.clone()]);
            YearSources {
                uses: uses.map(|own| (own.days.clone(), own.queries.clone())).collect(),
                events: history.events.iter().map(event).collect(),
            }
        });
        Ok(Self {
            consumers: consumers.collect(),
            settled: data_window.settled,
            objects: objects(population, history, entities, data_window)?,
        })
    }
}

fn year(data_window: &DataWindow) -> Window {
    Window::new(data_window.week(YEAR_WEEKS as u64 - 1).first, data_window.span.last)
}

/// Its index among the weeks. A provisional day is in none.
fn week_of(day: NaiveDate, settled: NaiveDate) -> Option<usize> {
    (YEAR_WEEKS - 1).checked_sub(usize::try_from((settled - day).num_days()).ok()? / 7)
}

fn add_to_week(weeks: &mut WeeklyQueries, week: Option<usize>, queries: u64) {
    if let Some(week) = week {
        weeks[week] = weeks[week].saturating_add(u32::try_from(queries).unwrap_or(u32::MAX));
    }
}

fn objects(
    population: &Population,
    history: &dyn History,
    entities: &EntityIndex<'_>,
    data_window: &DataWindow,
) -> Result<BTreeMap<(String, String), ObjectYear>> {
    let mut places = vec![None; entities.consumers.count()];
    population
        .consumers
        .iter()
        .enumerate()
        .for_each(|(place, history)| places[history.consumer.0 as usize] = Some(place));
    let mut products_of = HashMap::<String, Vec<ProductKey>>::default();
    let (settled, four_weeks) = (data_window.settled, data_window.window(Period::FourWeeks));
    let mut names = Interner::<String>::default();
    let mut years =
        HashMap::<(ProductKey, u32), (WeeklyQueries, IndexMap<usize, MonthlyReads, RandomState>)>::default();
    for month in history.months(FactTable::Objects, year(data_window)) {
        let rows = history.rows(FactTable::Objects, month.window().clip(year(data_window)))?;
        let (days, queries) = (dates(&rows, DATE)?, counts(&rows, QUERIES)?);
        let weeks_of_days = month.window().days().map(|day| week_of(day, settled)).collect_vec();
        let objects = mapped(&rows, OBJECT, |object| names.id(object.to_owned()))?;
        each_run(&rows, [ACCOUNT, LISTINGS], |texts, own| {
            let [account, set] = texts.map(Option::unwrap_or_default);
            let consumer = entities.find_account(account).and_then(|account| entities.accounts[account].consumer);
            let Some(place) = consumer.and_then(|consumer| places[consumer.0 as usize]) else { return };
            let products = match products_of.get(set) {
                Some(products) => products,
                None => products_of.entry(set.to_owned()).or_insert(entities.products_of(set).collect_vec()),
            };
            let mut start = own.start;
            for of_object in objects[own].chunk_by(|one, next| one == next) {
                let run = start..start + of_object.len();
                start = run.end;
                let reads = ObjectReads::of_days(&days[run.clone()], &queries[run.clone()], four_weeks);
                for &product in products {
                    let (weeks, readers) =
                        years.entry((product, of_object[0])).or_insert_with(|| ([0; YEAR_WEEKS], IndexMap::default()));
                    run.clone()
                        .for_each(|row| add_to_week(weeks, weeks_of_days[days[row].day0() as usize], queries[row]));
                    readers.entry(place).or_default().add(month, reads);
                }
            }
        })?;
    }
    let named = years.into_iter().map(|((product, object), (weeks, readers))| {
        let readers = readers.into_iter().filter_map(|(place, reads)| Some((place, reads.whole()?))).collect();
        ((entities.products[product].clone(), names[object].clone()), ObjectYear { weeks, readers })
    });
    Ok(named.collect())
}
