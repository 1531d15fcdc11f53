//! The days on which each account queried each set of listings. All histories are sums of these.

use chrono::NaiveDate;
use itertools::Itertools;

use crate::analysis::context::data_window::DataWindow;
use crate::analysis::context::entities::EntityIndex;
use crate::analysis::context::keys::{AccountKey, ConsumerKey, SetKey};
use crate::facts::{FactTable, History};
use crate::support::error::Result;

pub(crate) struct Reads {
    pub consumer: ConsumerKey,
    pub account: AccountKey,
    pub set: SetKey,
    /// Ascending, and not empty. A day repeats if several providers have it.
    pub days: Vec<NaiveDate>,
    /// The queries on each of `days`.
    pub queries: Vec<u32>,
}

/// By consumer and then by account, without the rows that are no consumer's.
pub(crate) fn load(
    history: &dyn History,
    entities: &mut EntityIndex<'_>,
    data_window: &DataWindow,
) -> Result<Vec<Reads>> {
    let mut all = foldhash::HashMap::<_, (Vec<_>, Vec<_>)>::default();
    let months = history.months(FactTable::Usage, data_window.span);
    let read = |index: usize| {
        months.get(index).map(|month| history.rows(FactTable::Usage, month.window().clip(data_window.span))).transpose()
    };
    let mut next = read(0)?;
    for index in 0..months.len() {
        let Some(usage) = next else { break };
        let add = |account, set, days: &[NaiveDate], queries: &[u64]| {
            let own = all.entry((account, set)).or_default();
            own.0.extend_from_slice(days);
            own.1.extend(queries.iter().map(|&queries| u32::try_from(queries).unwrap_or(u32::MAX)));
        };
        let (noted, ahead) = rayon::join(|| entities.index_usage(&usage, add), || read(index + 1));
        next = noted.and(ahead)?;
    }
    entities.sort_days();
    let reads = all.into_iter().filter_map(|((account, set), (days, queries))| {
        Some(Reads { consumer: entities.accounts[account].consumer?, account, set, days, queries })
    });
    Ok(reads.sorted_by_key(|reads| (reads.consumer, reads.account, reads.set)).collect())
}
