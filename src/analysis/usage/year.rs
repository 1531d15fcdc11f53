//! Each consumer's and each object's last year, in a form that a page can be made from without reading the store.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use foldhash::HashMap;
use itertools::{Itertools, izip};

use super::history::UsageHistory;
use super::installs::{Event, EventKind};
use super::population::Population;
use crate::analysis::context::data_window::DataWindow;
use crate::analysis::context::entities::EntityIndex;
use crate::analysis::context::keys::{ConsumerKey, ProductKey};
use crate::domain::{Month, Period, Window};
use crate::facts::column::{ACCOUNT, DATE, LISTINGS, OBJECT, QUERIES};
use crate::facts::frames::{counts, dates, mapped};
use crate::facts::{FactTable, History};
use crate::support::error::Result;
use crate::support::interner::Interner;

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
    let places: HashMap<ConsumerKey, usize> =
        population.consumers.iter().map(|history| history.consumer).zip(0..).collect();
    let four_weeks = data_window.window(Period::FourWeeks);
    let mut names = Interner::<String>::default();
    let mut years = HashMap::<(ProductKey, u32), (WeeklyQueries, HashMap<usize, MonthlyReads>)>::default();
    for month in history.months(FactTable::Objects, year(data_window)) {
        let rows = history.rows(FactTable::Objects, month.window().clip(year(data_window)))?;
        let (days, queries) = (dates(&rows, DATE)?, counts(&rows, QUERIES)?);
        let consumers = mapped(&rows, ACCOUNT, |text| {
            places.get(&entities.accounts[entities.find_account(text)?].consumer?).copied()
        })?;
        let mut sets = Vec::new();
        let set_of = mapped(&rows, LISTINGS, |set| {
            sets.push(entities.products_of(set).collect_vec());
            sets.len() - 1
        })?;
        let objects = mapped(&rows, OBJECT, |object| names.id(object.to_owned()))?;
        let mut start = 0;
        for (count, (place, set, object)) in izip!(consumers, set_of, objects).dedup_with_count() {
            let run = start..start + count;
            start = run.end;
            let Some(place) = place else { continue };
            for &product in &sets[set] {
                let (weeks, readers) =
                    years.entry((product, object)).or_insert_with(|| ([0; YEAR_WEEKS], HashMap::default()));
                let reads = readers.entry(place).or_default();
                for (&day, &queries) in days[run.clone()].iter().zip(&queries[run.clone()]) {
                    add_to_week(weeks, day, queries, data_window);
                    // A provisional read dates the last read, and enters no sum.
                    let counted = |is_counted: bool| queries * u64::from(is_counted);
                    reads.add(
                        month,
                        ObjectReads {
                            first: day,
                            last: day,
                            longest_wait: 0,
                            queries: counted(day <= data_window.settled),
                            queries_28d: counted(four_weeks.contains(day)),
                        },
                    );
                }
            }
        }
    }
    let named = years.into_iter().map(|((product, object), (weeks, readers))| {
        let readers = readers.into_iter().filter_map(|(place, reads)| Some((place, reads.whole()?))).collect();
        ((entities.products[product].clone(), names[object].clone()), ObjectYear { weeks, readers })
    });
    Ok(named.collect())
}
