//! Who was active in a period, who arrived and who left, overall and by product.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use chrono::NaiveDate;
use itertools::Itertools;

use crate::analysis::context::consumer_windows::ConsumerWindows;
use crate::analysis::context::data_window::DataWindow;
use crate::analysis::context::entities::EntityIndex;
use crate::analysis::record::{record, value};
use crate::analysis::usage::history::{UsageHistories, UsageHistory};
use crate::domain::{CalendarPeriod, Window};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    Left,
    New,
    Returned,
    Stayed,
}

value!(Change, Text, |change| match change {
    Change::Left => "left",
    Change::New => "new",
    Change::Returned => "returned",
    Change::Stayed => "stayed",
});

record! {
    pub struct PeriodUse {
        /// As in `adoption`. Null for all products together, where each consumer counts once.
        pub product: Option<String>,
        /// Consumers with a query in the period.
        pub active_consumers: u64,
        /// The same for the period before. Null if no day of it was read, as are the next five.
        pub previous_active_consumers: Option<u64>,
        /// Active now, and not in the period before.
        pub arrived: Option<u64>,
        /// Those of them whose first query on record is in the period.
        pub new: Option<u64>,
        /// Active in the period before, and not now.
        pub left: Option<u64>,
        /// The share of the period before's consumers who are still active, from 0 to 1.
        pub retention: Option<f64>,
        /// Distinct queries in the period before.
        pub previous_queries: Option<u64>,
        /// Distinct queries in the period.
        pub queries: u64,
    }
}

record! {
    pub struct PeriodConsumer {
        /// As in `consumers`.
        pub consumer: String,
        /// As in `consumers`.
        pub name: String,
        /// From the roster.
        pub owner: Option<String>,
        /// `left`, `new`, `returned` or `stayed`. Null if no day of the period before was read, or their provider lacks days.
        pub change: Option<Change>,
        /// Distinct queries in the period.
        pub queries: u64,
        /// Distinct queries in the period before.
        pub previous_queries: Option<u64>,
        /// Their first query on record.
        pub first_seen: Option<NaiveDate>,
        /// Their last query up to the period's end.
        pub last_seen: Option<NaiveDate>,
        /// From the roster.
        pub annual_value: Option<f64>,
    }
}

record! {
    pub struct PeriodCohort {
        /// As in `adoption`.
        pub product: String,
        /// The month or quarter of their first query on it. Null for those seen in the first 31 days of history.
        pub cohort: Option<String>,
        /// The cohort's size.
        pub consumers: u64,
        /// Those of them with a query on it in the period.
        pub active_consumers: u64,
        /// Their share of the cohort, from 0 to 1.
        pub retention: f64,
        /// The same count for the period before. Null if no day of it was read.
        pub previous_active_consumers: Option<u64>,
    }
}

#[derive(Clone, Debug)]
pub(crate) struct PeriodUsage {
    pub overall: PeriodUse,
    /// Most used first.
    pub products: Vec<PeriodUse>,
    /// Those who were active in either period: the leavers first, and the busiest first within each change.
    pub consumers: Vec<PeriodConsumer>,
    /// By product, the oldest first.
    pub cohorts: Vec<PeriodCohort>,
}

/// The settled days of a period and of the one before.
#[derive(Clone, Copy)]
pub(super) struct ComparedDays {
    pub current: Window,
    /// Nothing if none of them was read.
    pub previous: Option<Window>,
}

impl ComparedDays {
    /// Nothing if no settled day of the period was read.
    pub fn of(period: CalendarPeriod, data_window: &DataWindow) -> Option<Self> {
        let read = |period: CalendarPeriod| {
            Some(period.window().clip(Window::through(data_window.settled)))
                .filter(|days| data_window.coverage.read_in(*days) > 0)
        };
        Some(Self { current: read(period)?, previous: read(period.previous()) })
    }

    /// Nothing where it would rest on a silence in days that one of their providers lacks.
    fn change(self, history: &UsageHistory, windows: &ConsumerWindows<'_>) -> Option<Change> {
        let was_active = |days| {
            Some(is_active(history, days)).filter(|&active| active || !windows.lacks_days(history.consumer, days))
        };
        match (was_active(self.previous?)?, was_active(self.current)?) {
            (true, true) => Some(Change::Stayed),
            (true, false) => Some(Change::Left),
            (false, true) => Some(if self.current.contains(history.days[0]) { Change::New } else { Change::Returned }),
            (false, false) => None,
        }
    }

    fn totals(self, product: Option<String>, histories: &[&UsageHistory], windows: &ConsumerWindows<'_>) -> PeriodUse {
        let with =
            |change| histories.iter().filter(|history| self.change(history, windows) == Some(change)).count() as u64;
        let [left, new, returned, stayed] = [Change::Left, Change::New, Change::Returned, Change::Stayed].map(with);
        let queries = |days| histories.iter().map(|history| history.queries_in(days)).sum();
        let compared = |figure| self.previous.map(|_| figure);
        PeriodUse {
            product,
            active_consumers: count_active(histories, self.current),
            previous_active_consumers: self.previous.map(|days| count_active(histories, days)),
            arrived: compared(new + returned),
            new: compared(new),
            left: compared(left),
            retention: (stayed + left > 0).then(|| stayed as f64 / (stayed + left) as f64),
            queries: queries(self.current),
            previous_queries: self.previous.map(queries),
        }
    }

    fn consumer(
        self,
        history: &UsageHistory,
        entities: &EntityIndex<'_>,
        windows: &ConsumerWindows<'_>,
    ) -> PeriodConsumer {
        let id = &entities.consumers[history.consumer];
        let customer = entities.inputs.customer(id);
        PeriodConsumer {
            consumer: id.clone(),
            name: entities.name(history.consumer).to_owned(),
            owner: customer.and_then(|customer| customer.owner.clone()),
            change: self.change(history, windows),
            queries: history.queries_in(self.current),
            previous_queries: self.previous.map(|days| history.queries_in(days)),
            first_seen: history.days.first().copied(),
            last_seen: history.days.iter().copied().rfind(|day| *day <= self.current.last),
            annual_value: customer.and_then(|customer| customer.annual_value()),
        }
    }
}

fn is_active(history: &UsageHistory, days: Window) -> bool {
    history.within(days).next().is_some()
}

fn count_active(histories: &[&UsageHistory], days: Window) -> u64 {
    histories.iter().filter(|history| is_active(history, days)).count() as u64
}

impl PeriodUsage {
    pub(super) fn of(
        period: CalendarPeriod,
        days: ComparedDays,
        histories: &UsageHistories,
        entities: &EntityIndex<'_>,
        data_window: &DataWindow,
    ) -> Self {
        let (opening, windows) = (data_window.opening(), ConsumerWindows::new(entities, data_window));
        let (mut everyone, mut by_product) = (Vec::new(), BTreeMap::<&String, Vec<_>>::new());
        for history in
            histories.values().filter(|history| history.days.first().is_some_and(|first| *first <= days.current.last))
        {
            history
                .product
                .map_or(&mut everyone, |product| by_product.entry(&entities.products[product]).or_default())
                .push(history);
        }
        let mut cohorts = Vec::new();
        for (product, histories) in &by_product {
            let cohort_of = |history: &&UsageHistory| {
                Some(history.days[0])
                    .filter(|first| !opening.contains(*first))
                    .map(|first| period.of(first).to_string())
            };
            cohorts.extend(
                histories
                    .iter()
                    .copied()
                    .into_group_map_by(cohort_of)
                    .into_iter()
                    .sorted_by_key(|(cohort, _)| cohort.clone())
                    .map(|(cohort, members)| {
                        let active_consumers = count_active(&members, days.current);
                        PeriodCohort {
                            product: (*product).clone(),
                            cohort,
                            consumers: members.len() as u64,
                            active_consumers,
                            retention: active_consumers as f64 / members.len() as f64,
                            previous_active_consumers: days.previous.map(|previous| count_active(&members, previous)),
                        }
                    }),
            );
        }
        let products =
            by_product.iter().map(|(product, histories)| days.totals(Some((*product).clone()), histories, &windows));
        let consumers = everyone.iter().map(|history| days.consumer(history, entities, &windows));
        let consumers = consumers.filter(|row| row.queries > 0 || row.change.is_some());
        Self {
            overall: days.totals(None, &everyone, &windows),
            products: products.sorted_by_key(|row| Reverse(row.active_consumers)).collect(),
            consumers: consumers
                .sorted_by_cached_key(|row| {
                    (row.change, Reverse((row.queries, row.previous_queries)), row.consumer.clone())
                })
                .collect(),
            cohorts,
        }
    }
}
