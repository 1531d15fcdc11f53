//! Each consumer's whole history, overall and with each product.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use itertools::Itertools;

use super::installs::Event;
use crate::analysis::context::data_window::DataWindow;
use crate::analysis::context::entities::EntityIndex;
use crate::analysis::context::keys::{ConsumerKey, ProductKey};
use crate::analysis::dormancy::decline::Users;
use crate::domain::Window;
use crate::facts::{FactTable, History};
use crate::support::error::Result;

/// By consumer, and by product or for all of them.
pub(crate) type UsageHistories = BTreeMap<(ConsumerKey, Option<ProductKey>), UsageHistory>;

/// All that is known of one consumer, or of one consumer's use of one product.
#[derive(Default)]
pub(crate) struct UsageHistory {
    pub consumer: ConsumerKey,
    pub product: Option<ProductKey>,
    /// Every day with a query, ascending, provisional ones too.
    pub days: Vec<NaiveDate>,
    /// The queries on each of `days`.
    pub queries: Vec<u32>,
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
    let mut histories = UsageHistories::new();
    let months = history.months(FactTable::Usage, data_window.span);
    let read = |index: usize| {
        months.get(index).map(|month| history.rows(FactTable::Usage, month.window().clip(data_window.span))).transpose()
    };
    let mut next = read(0)?;
    for index in 0..months.len() {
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
    }
    entities.sort_days();
    histories.values_mut().for_each(UsageHistory::sort_days);
    Ok(histories)
}

/// How many weeks the per-consumer, per-product and per-region series hold.
pub const RECENT_WEEKS: usize = 26;
