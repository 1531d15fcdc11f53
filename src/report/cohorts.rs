//! Retention cohorts, by calendar month.

use itertools::Itertools;

use super::text::where_to_find;
use crate::analysis::{Retention, Snapshot};
use crate::domain::{CalendarPeriod, Total, list_address, list_path};
use crate::support::format;

/// A year of history touches thirteen.
const MONTHS: usize = 13;

pub(super) struct Cohorts {
    pub months: Vec<String>,
    pub rows: Vec<Cohort>,
    pub left_out: Option<String>,
}

pub(super) struct Cohort {
    pub name: String,
    pub size: String,
    pub address: Option<String>,
    /// Nothing for the months before the cohort's own, and for those that were never read.
    pub cells: Vec<Option<CohortCell>>,
}

pub(super) struct CohortCell {
    pub share: String,
    pub address: Option<String>,
    /// From 0 to 7, as in the heat map.
    pub shade: u8,
    pub title: String,
    pub is_complete: bool,
}

impl Cohorts {
    pub fn of(snapshot: &Snapshot) -> Self {
        let all = snapshot.cohorts.iter().map(|row| row.period).sorted().dedup().collect_vec();
        let months = &all[all.len().saturating_sub(MONTHS)..];
        let is_shown = |rows: &&[Retention]| rows[0].cohort.is_none_or(|cohort| months.contains(&cohort));
        let root = snapshot.console_url.as_deref();
        let cohort = |rows: &[Retention]| Cohort {
            name: rows[0].cohort.map_or_else(|| "There at the start".to_owned(), |month| written(month, "%b %Y")),
            size: format::count(rows[0].consumers),
            address: root.map(|root| format!("{root}{}", cohort_path(&rows[rows.len() - 1], None))),
            cells: months
                .iter()
                .map(|month| CohortCell::of(rows.iter().find(|row| row.period == *month)?, root))
                .collect(),
        };
        Self {
            months: months.iter().map(|month| written(*month, "%b ’%y")).collect(),
            rows: snapshot.cohorts.chunk_by(|a, b| a.cohort == b.cohort).filter(is_shown).map(cohort).collect(),
            left_out: (all.len() > MONTHS)
                .then(|| format!("Earlier months are left out. {}", where_to_find("cohorts"))),
        }
    }
}

impl CohortCell {
    fn of(row: &Retention, root: Option<&str>) -> Option<Self> {
        let share = row.share()?;
        Some(Self {
            share: format::percent(share),
            address: root.map(|root| format!("{root}{}", share_path(row))),
            shade: (share * share * 7.0).ceil() as u8,
            title: format!(
                "{} of {} active in {}",
                format::count(row.active()?),
                format::count(row.consumers),
                row.period.in_words()
            ),
            is_complete: row.is_complete,
        })
    }
}

/// The list of a cohort, or of those in it who made a movement in the row's period.
pub(super) fn cohort_path(row: &Retention, movement: Option<&str>) -> String {
    with_filters(row, movement, |filters| list_path(filters, Total::Consumers))
}

/// A share is none of the list's totals.
pub(super) fn share_path(row: &Retention) -> String {
    with_filters(row, Some("active"), list_address)
}

fn with_filters(row: &Retention, movement: Option<&str>, address: fn(&[(&str, &str)]) -> String) -> String {
    let cohort = row.cohort.map_or_else(|| "start".to_owned(), |cohort| cohort.to_string());
    let period = row.period.to_string();
    let mut filters = vec![("cohort", cohort.as_str()), ("period", &period), ("free_users", "no")];
    filters.extend(row.product.as_deref().map(|product| ("product", product)));
    filters.extend(movement.map(|movement| ("movement", movement)));
    address(&filters)
}

fn written(month: CalendarPeriod, format: &str) -> String {
    month.window().first.format(format).to_string()
}
