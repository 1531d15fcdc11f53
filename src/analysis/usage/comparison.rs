//! How a window of days compares with the one before: who was active, who arrived and who left.
//!
//! Weeks, the 28 days, months, quarters and cohorts all come from here, so they count by the same rules.

use std::collections::BTreeMap;

use itertools::{Itertools, izip};
use polars::prelude::*;

use super::history::UsageHistory;
use crate::analysis::context::consumer_windows::ConsumerWindows;
use crate::analysis::context::data_window::DataWindow;
use crate::analysis::context::tally::Tally;
use crate::domain::Window;
use crate::facts::frames::counts;
use crate::support::error::Result;

const HISTORY: &str = "history";
const GROUP: &str = "group";
const WINDOW: &str = "window";
/// Whether the history's first query is in the window.
const IS_FIRST: &str = "is_first";
const MOVEMENT: &str = "movement";
const DAYS: &str = "days";
const QUERIES: &str = "queries";
const DAYS_BEFORE: &str = "days_before";
const QUERIES_BEFORE: &str = "queries_before";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Movement {
    Lapsed,
    FirstSeen,
    Returned,
    Stayed,
}

impl Movement {
    const ALL: [Self; 4] = [Self::Lapsed, Self::FirstSeen, Self::Returned, Self::Stayed];

    /// Whether it is certain. Whoever was not seen in a window with unread days may have queried on those.
    fn is_known(self, unread_before: u64, unread_now: u64) -> bool {
        match self {
            Self::Lapsed => unread_now == 0,
            Self::Returned => unread_before == 0,
            Self::FirstSeen | Self::Stayed => true,
        }
    }
}

impl Tally {
    pub(crate) fn of(history: &UsageHistory, days: Window, data_window: &DataWindow) -> Self {
        Self {
            queries: history.queries_in(days),
            days: history.within(days).count() as u64,
            unread_days: data_window.unread(days),
        }
    }
}

/// One consumer's use in a window, beside that of the window before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Change {
    pub now: Tally,
    pub before: Tally,
    /// `None` if they were active in neither, or if unread days hide which it is.
    pub movement: Option<Movement>,
}

/// Several consumers' use in one window.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Activity {
    /// Those with a query.
    pub consumers: u64,
    /// The sum of their active days.
    pub days: u64,
    pub queries: u64,
    /// Days that were read for any provider.
    pub read_days: u64,
    /// Days that were not read for every provider. Above 0, the counts are lower bounds.
    pub unread_days: u64,
}

/// Several consumers' use in a window, beside that of the window before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    pub now: Activity,
    pub before: Activity,
    /// Those of the unread days of the window before that history covers. Nobody returns from before its start.
    pub hidden_days_before: u64,
    /// For each of [`Movement::ALL`], as far as it was seen.
    seen: [u64; 4],
}

impl Totals {
    /// How many made a movement. `None` unless both windows were read, and unread days cannot change it.
    pub fn moved(&self, movement: Movement) -> Option<u64> {
        let has_nobody_to_lose = movement == Movement::Lapsed && self.before.consumers == 0;
        let is_known = movement.is_known(self.hidden_days_before, self.now.unread_days) || has_nobody_to_lose;
        (is_known && self.before.read_days > 0 && self.now.read_days > 0).then(|| self.seen(movement))
    }

    /// The same by the days that were read.
    pub fn seen(&self, movement: Movement) -> u64 {
        self.seen[movement as usize]
    }

    /// Active now, and not in the window before.
    pub fn arrived(&self) -> Option<u64> {
        Some(self.moved(Movement::FirstSeen)? + self.moved(Movement::Returned)?)
    }

    /// The same, if the days before history began hide arrivals as any unread day does. Weeks are marked for that instead.
    pub fn counting_days_before_history(self) -> Self {
        Self { hidden_days_before: self.before.unread_days, ..self }
    }

    /// The share of the window before's consumers who are still active. `None` unless all of those are known.
    pub fn retention(&self) -> Option<f64> {
        let stayed = self.before.consumers - self.moved(Movement::Lapsed)?;
        (self.before.consumers > 0 && self.hidden_days_before == 0)
            .then(|| stayed as f64 / self.before.consumers as f64)
    }

    /// `None` if no day of the window before was read.
    pub fn previous(&self) -> Option<Activity> {
        (self.before.read_days > 0).then_some(self.before)
    }
}

/// Some histories that have something in common.
pub(crate) struct Group {
    pub members: u64,
    /// For each window but the first.
    pub windows: Vec<Totals>,
}

pub(crate) struct Comparison<'a> {
    histories: Vec<&'a UsageHistory>,
    windows: Vec<Window>,
    data_window: &'a DataWindow,
    /// One for each history and each window but the first, if it was active in that window or in the one before.
    rows: DataFrame,
}

impl<'a> Comparison<'a> {
    /// `windows` ascend, and each is compared with the one before it.
    pub fn of(
        histories: impl IntoIterator<Item = &'a UsageHistory>,
        windows: Vec<Window>,
        data_window: &'a DataWindow,
    ) -> Result<Self> {
        let histories = histories.into_iter().collect_vec();
        let active = active_windows(&histories, &windows)?.lazy();
        // Rows are in order, so a history's window before is in the row before, if it was active then.
        let is_adjacent = |rows: i32| {
            let neighbour = |name| col(name).shift(lit(rows));
            neighbour(HISTORY).eq(col(HISTORY)).and(neighbour(WINDOW).eq(col(WINDOW) - lit(rows))).fill_null(lit(false))
        };
        let before = |name| when(is_adjacent(1)).then(col(name).shift(lit(1))).otherwise(lit(0)).cast(DataType::Int64);
        let code = |movement: Movement| lit(movement as i32).cast(DataType::Int64);
        let arrival = when(col(IS_FIRST)).then(code(Movement::FirstSeen)).otherwise(code(Movement::Returned));
        let present = active.clone().select([
            col(HISTORY),
            col(WINDOW),
            col(DAYS),
            col(QUERIES),
            before(DAYS).alias(DAYS_BEFORE),
            before(QUERIES).alias(QUERIES_BEFORE),
            when(is_adjacent(1)).then(code(Movement::Stayed)).otherwise(arrival).alias(MOVEMENT),
        ]);
        let lapsed = active.with_column(is_adjacent(-1).alias("stays")).filter(col("stays").not()).select([
            col(HISTORY),
            col(WINDOW) + lit(1),
            col(DAYS) * lit(0),
            col(QUERIES) * lit(0),
            col(DAYS).alias(DAYS_BEFORE),
            col(QUERIES).alias(QUERIES_BEFORE),
            code(Movement::Lapsed).alias(MOVEMENT),
        ]);
        let is_compared = col(WINDOW).gt(lit(0)).and(col(WINDOW).lt(lit(windows.len() as i64)));
        let rows = concat([present, lapsed], UnionArgs::default())?.filter(is_compared).collect()?;
        Ok(Self { histories, windows, data_window, rows })
    }

    /// One window against as many days before it.
    pub fn with_previous(
        histories: impl IntoIterator<Item = &'a UsageHistory>,
        window: Window,
        data_window: &'a DataWindow,
    ) -> Result<Self> {
        Self::of(histories, vec![window.previous(), window], data_window)
    }

    /// For each history, the last window against the one before.
    pub fn changes(&self, consumer_windows: &ConsumerWindows<'_>) -> Result<Vec<Change>> {
        let Some(&[before, now]) = self.windows.last_chunk() else { return Ok(Vec::new()) };
        let silent = |history: &UsageHistory| {
            let tally =
                |days| Tally { unread_days: consumer_windows.of(history.consumer).unread(days), ..Tally::default() };
            Change { now: tally(now), before: tally(before), movement: None }
        };
        let mut changes = self.histories.iter().copied().map(silent).collect_vec();
        let rows = self.rows.clone().lazy().filter(col(WINDOW).eq(lit(self.windows.len() as i64 - 1))).collect()?;
        let keys = izip!(counts(&rows, HISTORY)?, counts(&rows, MOVEMENT)?);
        let figures = izip!(
            counts(&rows, DAYS)?,
            counts(&rows, QUERIES)?,
            counts(&rows, DAYS_BEFORE)?,
            counts(&rows, QUERIES_BEFORE)?
        );
        for ((history, movement), (days, queries, days_before, queries_before)) in keys.zip(figures) {
            let Change { now, before, .. } = changes[history as usize];
            let movement = Movement::ALL[movement as usize];
            changes[history as usize] = Change {
                now: Tally { days, queries, ..now },
                before: Tally { days: days_before, queries: queries_before, ..before },
                movement: movement.is_known(before.unread_days, now.unread_days).then_some(movement),
            };
        }
        Ok(changes)
    }

    /// Of the histories that pass a test, for each window but the first.
    pub fn totals(&self, counts: impl Fn(&UsageHistory) -> bool) -> Result<Vec<Totals>> {
        let mut groups = self.groups(|history| counts(history).then_some(()))?;
        Ok(groups.remove(&()).map_or_else(|| self.without_activity(), |group| group.windows))
    }

    /// The histories by a key. Those without one are left out.
    pub fn groups<K: Ord>(&self, key: impl Fn(&'a UsageHistory) -> Option<K>) -> Result<BTreeMap<K, Group>> {
        let mut numbers = BTreeMap::new();
        let mut members: Vec<Option<u32>> = Vec::new();
        for &history in &self.histories {
            let next = numbers.len() as u32;
            members.push(key(history).map(|key| *numbers.entry(key).or_insert(next)));
        }
        let sizes = members.iter().flatten().counts();
        let idle = self.without_activity();
        let mut windows = vec![idle; numbers.len()];

        let groups = counts(&self.rows, HISTORY)?.into_iter().map(|history| members[history as usize]).collect_vec();
        let rows = self.rows.hstack(&[Column::new(GROUP.into(), groups)])?.lazy().filter(col(GROUP).is_not_null());
        let sums = [len(), col(DAYS).sum(), col(QUERIES).sum(), col(DAYS_BEFORE).sum(), col(QUERIES_BEFORE).sum()];
        let rows = rows.group_by([GROUP, WINDOW, MOVEMENT].map(col)).agg(sums).collect()?;
        let keys =
            izip!(counts(&rows, GROUP)?, counts(&rows, WINDOW)?, counts(&rows, MOVEMENT)?, counts(&rows, "len")?);
        let figures = izip!(
            counts(&rows, DAYS)?,
            counts(&rows, QUERIES)?,
            counts(&rows, DAYS_BEFORE)?,
            counts(&rows, QUERIES_BEFORE)?
        );
        for ((group, window, movement, consumers), (days, queries, days_before, queries_before)) in keys.zip(figures) {
            let totals = &mut windows[group as usize][window as usize - 1];
            totals.seen[movement as usize] = consumers;
            totals.now.add(consumers, days, queries);
            totals.before.add(consumers, days_before, queries_before);
        }
        let group = |number: u32| Group {
            members: sizes[&number] as u64,
            windows: std::mem::take(&mut windows[number as usize]),
        };
        let (keys, numbers): (Vec<K>, Vec<u32>) = numbers.into_iter().unzip();
        Ok(keys.into_iter().zip(numbers.into_iter().map(group)).collect())
    }

    /// For each window but the first, how much of it and of the one before was read.
    fn without_activity(&self) -> Vec<Totals> {
        let read = |days| Activity {
            read_days: self.data_window.coverage.read_in(days),
            unread_days: self.data_window.unread(days),
            ..Activity::default()
        };
        let totals = |(&before, &now): (&Window, &Window)| Totals {
            now: read(now),
            before: read(before),
            hidden_days_before: self.data_window.unread(before.clip(self.data_window.span)),
            seen: [0; 4],
        };
        self.windows.iter().tuple_windows().map(totals).collect()
    }
}

impl Activity {
    /// Consumers of one movement were either all active in a window, or none of them was.
    fn add(&mut self, consumers: u64, days: u64, queries: u64) {
        self.consumers += if days > 0 { consumers } else { 0 };
        self.days += days;
        self.queries += queries;
    }
}

/// A row for each history and each window in which it has a query, in the order of both.
fn active_windows(histories: &[&UsageHistory], windows: &[Window]) -> Result<DataFrame> {
    let mut rows = Vec::new();
    for (index, history) in (0u32..).zip(histories) {
        let mut start = windows.first().map_or(0, |first| history.days.partition_point(|day| *day < first.first));
        for (number, window) in (0i64..).zip(windows) {
            start += history.days[start..].iter().take_while(|day| **day < window.first).count();
            let days = history.days[start..].iter().take_while(|day| **day <= window.last).count();
            if days > 0 {
                let queries = history.queries[start..start + days].iter().copied().map(i64::from).sum::<i64>();
                rows.push((index, number, days as i64, queries, start == 0));
            }
        }
    }
    let (indexes, numbers, days, queries, is_first): (Vec<_>, Vec<_>, Vec<_>, Vec<_>, Vec<_>) =
        rows.into_iter().multiunzip();
    Ok(df![HISTORY => indexes, WINDOW => numbers, DAYS => days, QUERIES => queries, IS_FIRST => is_first]?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::context::keys::ConsumerKey;
    use crate::domain::{Coverage, View};
    use crate::facts::test_history::{day, days};

    const WEEKS: [&str; 3] = ["2026-03-01..2026-03-07", "2026-03-08..2026-03-14", "2026-03-15..2026-03-21"];

    /// The last two weeks, of consumers who ran ten queries on each of these days of March.
    fn compared(consumers: &[&[u32]], read: &[&str]) -> Vec<Totals> {
        let history = |active: &&[u32]| UsageHistory {
            days: active.iter().map(|number| day(&format!("2026-03-{number:02}"))).collect(),
            queries: vec![10; active.len()].into(),
            ..UsageHistory::without_queries(ConsumerKey(0), None)
        };
        let coverage: Coverage = read.iter().map(|run| days(run)).collect();
        let data_window = DataWindow::over(&coverage, View::Access, day("2026-03-31")).unwrap();
        Comparison::of(&consumers.iter().map(history).collect_vec(), WEEKS.map(days).into(), &data_window)
            .unwrap()
            .totals(|_| true)
            .unwrap()
    }

    const EVERY_KIND: &[&[u32]] = &[&[1, 8, 15, 16], &[2, 9], &[3, 17], &[18], &[], &[25]];

    #[test]
    fn each_consumer_stays_lapses_returns_or_is_first_seen() {
        let weeks = compared(EVERY_KIND, &["2026-03-01..2026-03-31"]);
        assert_eq!(Movement::ALL.map(|movement| weeks[0].moved(movement)), [1, 0, 0, 2].map(Some));
        assert_eq!(Movement::ALL.map(|movement| weeks[1].moved(movement)), [1, 1, 1, 1].map(Some));
        let Totals { now, before, .. } = weeks[1];
        assert_eq!([now.consumers, now.days, now.queries, before.consumers, before.queries], [3, 4, 40, 2, 20]);
        assert_eq!((weeks[1].arrived(), weeks[1].retention()), (Some(2), Some(0.5)));
    }

    #[test]
    fn an_unread_day_hides_who_lapsed_in_its_window_and_who_returned_in_the_next() {
        let weeks = compared(EVERY_KIND, &["2026-03-01..2026-03-11", "2026-03-13..2026-03-31"]);
        assert_eq!(Movement::ALL.map(|movement| weeks[0].moved(movement)), [None, Some(0), Some(0), Some(2)]);
        assert_eq!(Movement::ALL.map(|movement| weeks[1].moved(movement)), [Some(1), Some(1), None, Some(1)]);
        assert_eq!((weeks[0].retention(), weeks[1].arrived()), (None, None));
    }

    #[test]
    fn without_any_query_every_count_is_zero() {
        for consumers in [&[][..], &[&[][..]]] {
            let weeks = compared(consumers, &["2026-03-01..2026-03-31"]);
            assert_eq!(
                (weeks[1].now.consumers, weeks[1].moved(Movement::Lapsed), weeks[1].retention()),
                (0, Some(0), None)
            );
        }
    }
}
