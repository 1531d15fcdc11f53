//! Each consumer's whole history, overall and with each product.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use itertools::Itertools;
use polars::prelude::*;

use super::activity::Activity;
use super::installs::Event;
use crate::analysis::context::data_window::DataWindow;
use crate::analysis::context::entities::{CONSUMER, EntityIndex, PRODUCT};
use crate::analysis::context::keys::{ConsumerKey, ProductKey, keys_in};
use crate::analysis::dormancy::decline::Users;
use crate::domain::{Period, Window, day_number};
use crate::facts::column::{DATE, QUERIES};
use crate::facts::frames::{self, counts, date_column};
use crate::facts::{FactTable, History};
use crate::support::error::Result;

/// By consumer, and by product or for all of them.
pub(crate) type UsageHistories = BTreeMap<(ConsumerKey, Option<ProductKey>), UsageHistory>;

/// Activity within one window.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct WindowUsage {
    pub queries: u64,
    pub days: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub queries: u64,
    /// Days with a query.
    pub days: u64,
    /// Days that were never read for one of the consumer's providers. Above 0, the other two are lower bounds.
    pub unread_days: u64,
}

/// One window's use, beside that of the window before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Change {
    pub now: Tally,
    pub before: Tally,
    /// `None` if they were active in neither, or if unread days hide which it is.
    pub movement: Option<Movement>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Movement {
    Lapsed,
    FirstSeen,
    Returned,
    Stayed,
}

/// All that is known of one consumer, or of one consumer's use of one product.
#[derive(Default)]
pub(crate) struct UsageHistory {
    pub consumer: ConsumerKey,
    pub product: Option<ProductKey>,
    /// Every day with a query, ascending, provisional ones too.
    pub days: Vec<NaiveDate>,
    /// The queries on each of `days`.
    pub queries: Vec<u32>,
    /// For each of [`Period::ALL`].
    periods: [WindowUsage; 4],
    pub week_before: WindowUsage,
    pub four_weeks_before: WindowUsage,
    /// In the order in which they happened.
    pub events: Vec<Event>,
    pub users: Users,
    /// Set if some of this use went through a provider that the config no longer lists.
    pub listed: Option<Box<ListedUse>>,
}

/// The part of a history that went through the listed providers.
pub(crate) struct ListedUse {
    /// The last day of the provider that is no longer listed. Later days are judged on this part alone.
    pub after: NaiveDate,
    pub history: UsageHistory,
}

impl UsageHistory {
    pub fn without_queries(consumer: ConsumerKey, product: Option<ProductKey>) -> Self {
        Self { consumer, product, ..Self::default() }
    }

    /// The active days of a window, each with its queries.
    pub fn within(&self, window: Window) -> impl Iterator<Item = (NaiveDate, u32)> + Clone {
        let first = self.days.partition_point(|day| *day < window.first);
        let days = self.days[first..].iter().copied().take_while(move |day| *day <= window.last);
        days.zip(self.queries[first..].iter().copied())
    }

    pub fn queries_in(&self, window: Window) -> u64 {
        self.within(window).map(|(_, queries)| u64::from(queries)).sum()
    }

    /// Puts pieces that came in any order into the order of their days, and sums those of one day.
    pub(super) fn sort_days(&mut self) {
        let pairs = self.days.iter().copied().zip(self.queries.iter().copied()).sorted();
        let summed = pairs.coalesce(|a, b| if a.0 == b.0 { Ok((a.0, a.1.saturating_add(b.1))) } else { Err((a, b)) });
        (self.days, self.queries) = summed.unzip();
        self.days.shrink_to_fit();
        self.queries.shrink_to_fit();
    }

    /// The week and the 28 days, each against those before.
    pub fn changes(&self, data_window: &DataWindow) -> [Change; 2] {
        [(Period::Week, self.week_before), (Period::FourWeeks, self.four_weeks_before)].map(|(period, before)| {
            let window = data_window.window(period);
            let tally = |usage: WindowUsage, days| Tally {
                queries: usage.queries,
                days: usage.days,
                unread_days: data_window.unread(days),
            };
            let (now, before) = (tally(self.during(period), window), tally(before, window.previous()));
            let movement = match (before.days > 0, now.days > 0) {
                (true, true) => Some(Movement::Stayed),
                (true, false) => (now.unread_days == 0).then_some(Movement::Lapsed),
                (false, true) if window.contains(self.days[0]) => Some(Movement::FirstSeen),
                (false, true) => (before.unread_days == 0).then_some(Movement::Returned),
                (false, false) => None,
            };
            Change { now, before, movement }
        })
    }

    pub fn during(&self, period: Period) -> WindowUsage {
        self.periods[period as usize]
    }

    /// Active days in each recent week, oldest first.
    pub fn recent_weeks(&self, data_window: &DataWindow) -> [u8; RECENT_WEEKS] {
        let mut weeks = [0; RECENT_WEEKS];
        let ages =
            self.days.iter().rev().filter_map(|day| usize::try_from((data_window.settled - *day).num_days()).ok());
        for age in ages.take_while(|age| *age < 7 * RECENT_WEEKS) {
            weeks[RECENT_WEEKS - 1 - age / 7] += 1;
        }
        weeks
    }
}

/// The histories of all who ever queried.
pub(crate) fn load(
    history: &dyn History,
    entities: &mut EntityIndex<'_>,
    data_window: &DataWindow,
) -> Result<UsageHistories> {
    let [day, week, four_weeks, month] = Period::ALL.map(|period| data_window.window(period));
    let windows = [day, week, four_weeks, month, week.previous(), four_weeks.previous()];
    let tallied = Window::new(four_weeks.previous().first, data_window.settled);

    let (mut histories, mut recent) = (UsageHistories::new(), FactTable::Usage.empty());
    let months = history.months(FactTable::Usage, data_window.span);
    let read = |index: usize| {
        months.get(index).map(|month| history.rows(FactTable::Usage, month.window().clip(data_window.span))).transpose()
    };
    let mut next = read(0)?;
    for (index, month) in months.iter().enumerate() {
        let Some(usage) = next else { break };
        let add = |consumer, product, days: &[NaiveDate], queries: &[u64]| {
            let of_both = histories
                .entry((consumer, product))
                .or_insert_with(|| UsageHistory::without_queries(consumer, product));
            of_both.days.extend_from_slice(days);
            of_both.queries.extend(queries.iter().map(|&queries| u32::try_from(queries).unwrap_or(u32::MAX)));
        };
        let (noted, ahead) = rayon::join(|| entities.index_usage(&usage, add), || read(index + 1));
        next = noted.and(ahead)?;
        if !month.window().clip(tallied).is_empty() {
            recent.vstack_mut_owned(usage)?;
        }
    }
    entities.sort_days();
    histories.values_mut().for_each(UsageHistory::sort_days);

    let activity = Activity::of(&recent, entities)?;
    tally(&mut histories, activity.by_consumer, &[col(CONSUMER)], windows)?;
    tally(&mut histories, activity.by_product, &[col(CONSUMER), col(PRODUCT)], windows)?;
    Ok(histories)
}

fn tally(histories: &mut UsageHistories, daily: DataFrame, keys: &[Expr], windows: [Window; 6]) -> Result<()> {
    let names = |index| ["queries", "days"].map(|name| format!("{name}{index}"));
    let inside = |(index, window): (usize, Window)| {
        let (inside, [queries, days]) = (frames::during(window).cast(DataType::Int64), names(index));
        [(col(QUERIES) * inside.clone()).alias(queries), inside.alias(days)]
    };
    let sums = (0..windows.len()).flat_map(names).map(|name| col(name).sum()).collect_vec();
    let frame = daily
        .lazy()
        .with_columns(windows.into_iter().enumerate().flat_map(inside).collect_vec())
        .group_by(keys)
        .agg(sums)
        .collect()?;

    let columns: Vec<Vec<u64>> = (0..windows.len()).flat_map(names).map(|name| counts(&frame, &name)).try_collect()?;
    let products = frame.column(PRODUCT).is_ok().then(|| keys_in::<ProductKey>(&frame, PRODUCT)).transpose()?;
    for (row, consumer) in keys_in::<ConsumerKey>(&frame, CONSUMER)?.into_iter().enumerate() {
        histories.entry((consumer, products.as_ref().map(|products| products[row]))).and_modify(|usage_history| {
            let [day, week, four_weeks, month, week_before, four_weeks_before] = std::array::from_fn(|index| {
                WindowUsage { queries: columns[2 * index][row], days: columns[2 * index + 1][row] }
            });
            usage_history.periods = [day, week, four_weeks, month];
            (usage_history.week_before, usage_history.four_weeks_before) = (week_before, four_weeks_before);
        });
    }
    Ok(())
}

/// A row for each consumer and each period in which they were active, up to the settled day, in the
/// order of both: the period's `number`, the first active date in it, and the active `days`.
pub(super) fn by_period(
    consumers: &[UsageHistory],
    data_window: &DataWindow,
    name: &str,
    number: impl Fn(NaiveDate) -> i32,
) -> Result<LazyFrame> {
    let (mut ids, mut periods, mut firsts, mut days) = (Vec::new(), Vec::new(), Vec::new(), Vec::<u32>::new());
    for usage_history in consumers {
        let mut previous = None;
        for &day in usage_history.days.iter().take_while(|day| **day <= data_window.settled) {
            let period = number(day);
            match days.last_mut().filter(|_| previous == Some(period)) {
                Some(days) => *days += 1,
                None => {
                    previous = Some(period);
                    ids.push(usage_history.consumer.0);
                    periods.push(period);
                    firsts.push(day_number(day));
                    days.push(1);
                }
            }
        }
    }
    let mut frame = df![CONSUMER => ids, name => periods, "days" => days]?;
    frame.with_column(date_column(DATE, firsts))?;
    Ok(frame.lazy())
}

/// How many weeks the per-consumer, per-product and per-region series hold.
pub const RECENT_WEEKS: usize = 26;
