//! What has been worked out on demand, for as long as its figures are served.

use std::sync::{Arc, OnceLock};

use axum::body::Bytes;
use itertools::Itertools;
use once_cell::sync::OnceCell;
use quick_cache::sync::Cache;

use crate::analysis::{
    Bridge, Changes, ContractBook, Group, Impact, KnownObject, MonthCost, ObjectUse, Review, Split, Suggestion,
};
use crate::domain::{CalendarPeriod, Month, Window};

pub(super) struct Caches {
    pub suggestions: OnceLock<Vec<Suggestion>>,
    pub columns: OnceCell<Columns>,
    /// Of all customers.
    pub bridges: OnceLock<Bridges>,
    pub months: Cache<Month, Arc<MonthCost>>,
    pub reviews: Cache<CalendarPeriod, Arc<Review>>,
    pub workbooks: Cache<CalendarPeriod, Bytes>,
    /// By their days, and the days before.
    pub changes: Cache<[Window; 2], Arc<Changes>>,
    /// By object and column.
    pub impacts: Cache<(String, String), Arc<Impact>>,
}

pub(super) struct Columns {
    pub known: Arc<Vec<KnownObject>>,
    /// Their reads in as many days as a quarterly reader may wait.
    pub lately: Vec<ObjectUse>,
}

/// What the page Revenue shows.
#[derive(Clone)]
pub(super) struct Bridges {
    /// The last two years, oldest first.
    pub months: Vec<Bridge>,
    pub year: Bridge,
    /// The year by each split that has several groups. A group has none.
    pub splits: Vec<(Split, Vec<Bridge>)>,
}

impl Bridges {
    pub fn of(book: &ContractBook, group: Option<&Group>) -> Self {
        let year = book.last_twelve_months();
        let splits = Split::ALL.into_iter().filter(|_| group.is_none()).map(|by| (by, book.bridges_by(by, year)));
        Self {
            months: book.days().months().tail(24).map(|month| book.bridge(month.window(), group)).collect(),
            year: book.bridge(year, group),
            splits: splits.filter(|(_, bridges)| bridges.len() > 1).collect(),
        }
    }
}

impl Default for Caches {
    fn default() -> Self {
        Self {
            suggestions: OnceLock::new(),
            columns: OnceCell::new(),
            bridges: OnceLock::new(),
            months: Cache::new(32),
            reviews: Cache::new(3),
            workbooks: Cache::new(3),
            changes: Cache::new(4),
            impacts: Cache::new(4),
        }
    }
}
