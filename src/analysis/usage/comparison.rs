//! How a window of days compares with the one before: who was active, who arrived and who left.
//!
//! Weeks, the 28 days, months, quarters and cohorts all come from here, so they count by the same rules.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::history::UsageHistory;
use crate::analysis::context::consumer_windows::ConsumerWindows;
use crate::analysis::context::data_window::DataWindow;
use crate::analysis::context::tally::Tally;
use crate::domain::Window;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Movement {
    Lapsed,
    FirstSeen,
    Returned,
    Stayed,
}

impl Movement {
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
    /// For each [`Movement`], as far as it was seen.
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
}

impl<'a> Comparison<'a> {
    /// `windows` ascend, and each is compared with the one before it.
    pub fn of(
        histories: impl IntoIterator<Item = &'a UsageHistory>,
        windows: Vec<Window>,
        data_window: &'a DataWindow,
    ) -> Self {
        Self { histories: histories.into_iter().collect(), windows, data_window }
    }

    /// One window against as many days before it.
    pub fn with_previous(
        histories: impl IntoIterator<Item = &'a UsageHistory>,
        window: Window,
        data_window: &'a DataWindow,
    ) -> Self {
        Self::of(histories, vec![window.previous(), window], data_window)
    }

    /// For each history, the last window against the one before.
    pub fn changes(&self, consumer_windows: &ConsumerWindows<'_>) -> Vec<Change> {
        let Some(last_two @ &[days_before, days]) = self.windows.last_chunk() else { return Vec::new() };
        let change = |history: &&UsageHistory| {
            let Change { mut now, mut before, movement } =
                changes_as_seen(history, last_two).last().unwrap_or_default();
            let own = consumer_windows.of(history.consumer);
            (now.unread_days, before.unread_days) = (own.unread(days), own.unread(days_before));
            Change {
                now,
                before,
                movement: movement.filter(|movement| movement.is_known(before.unread_days, now.unread_days)),
            }
        };
        self.histories.iter().map(change).collect()
    }

    /// Of the histories that pass a test, for each window but the first.
    pub fn totals(&self, counts: impl Fn(&UsageHistory) -> bool) -> Vec<Totals> {
        let mut groups = self.groups(|history| counts(history).then_some(()));
        groups.remove(&()).map_or_else(|| self.without_activity(), |group| group.windows)
    }

    /// The histories by a key. Those without one are left out.
    pub fn groups<K: Ord>(&self, key: impl Fn(&'a UsageHistory) -> Option<K>) -> BTreeMap<K, Group> {
        let idle = self.without_activity();
        let mut groups = BTreeMap::new();
        for &history in &self.histories {
            let Some(key) = key(history) else { continue };
            let group = groups.entry(key).or_insert_with(|| Group { members: 0, windows: idle.clone() });
            group.members += 1;
            for (totals, Change { now, before, movement }) in
                group.windows.iter_mut().zip(changes_as_seen(history, &self.windows))
            {
                let Some(movement) = movement else { continue };
                totals.seen[movement as usize] += 1;
                totals.now.add(now);
                totals.before.add(before);
            }
        }
        groups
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
    fn add(&mut self, consumer: Tally) {
        self.consumers += u64::from(consumer.days > 0);
        self.days += consumer.days;
        self.queries += consumer.queries;
    }
}

/// For each window but the first, as if every day had been read.
fn changes_as_seen(history: &UsageHistory, windows: &[Window]) -> impl Iterator<Item = Change> {
    let mut start = windows.first().map_or(0, |first| history.days.partition_point(|day| *day < first.first));
    let tallies = windows.iter().map(move |window| {
        start += history.days[start..].iter().take_while(|day| **day < window.first).count();
        let days = history.days[start..].iter().take_while(|day| **day <= window.last).count();
        let queries = history.queries[start..start + days].iter().copied().map(u64::from).sum();
        (Tally { queries, days: days as u64, unread_days: 0 }, start == 0)
    });
    tallies.tuple_windows().map(|((before, _), (now, has_first_query))| {
        let movement = match (before.days > 0, now.days > 0) {
            (true, true) => Some(Movement::Stayed),
            (true, false) => Some(Movement::Lapsed),
            (false, true) if has_first_query => Some(Movement::FirstSeen),
            (false, true) => Some(Movement::Returned),
            (false, false) => None,
        };
        Change { now, before, movement }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::context::keys::ConsumerKey;
    use crate::domain::{Coverage, View};
    use crate::facts::test_history::{day, days};

    const MOVEMENTS: [Movement; 4] = [Movement::Lapsed, Movement::FirstSeen, Movement::Returned, Movement::Stayed];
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
            .totals(|_| true)
    }

    const EVERY_KIND: &[&[u32]] = &[&[1, 8, 15, 16], &[2, 9], &[3, 17], &[18], &[], &[25]];

    #[test]
    fn each_consumer_stays_lapses_returns_or_is_first_seen() {
        let weeks = compared(EVERY_KIND, &["2026-03-01..2026-03-31"]);
        assert_eq!(MOVEMENTS.map(|movement| weeks[0].moved(movement)), [1, 0, 0, 2].map(Some));
        assert_eq!(MOVEMENTS.map(|movement| weeks[1].moved(movement)), [1, 1, 1, 1].map(Some));
        let Totals { now, before, .. } = weeks[1];
        assert_eq!([now.consumers, now.days, now.queries, before.consumers, before.queries], [3, 4, 40, 2, 20]);
        assert_eq!((weeks[1].arrived(), weeks[1].retention()), (Some(2), Some(0.5)));
    }

    #[test]
    fn an_unread_day_hides_who_lapsed_in_its_window_and_who_returned_in_the_next() {
        let weeks = compared(EVERY_KIND, &["2026-03-01..2026-03-11", "2026-03-13..2026-03-31"]);
        assert_eq!(MOVEMENTS.map(|movement| weeks[0].moved(movement)), [None, Some(0), Some(0), Some(2)]);
        assert_eq!(MOVEMENTS.map(|movement| weeks[1].moved(movement)), [Some(1), Some(1), None, Some(1)]);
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
