//! What has been worked out on demand, for as long as its figures are served.

use std::sync::{Arc, OnceLock};

use axum::body::Bytes;
use once_cell::sync::OnceCell;
use quick_cache::sync::Cache;

use crate::analysis::{Bridges, Changes, Impact, KnownObject, MonthCost, ObjectUse, Review, Suggestion};
use crate::domain::{CalendarPeriod, Month, Window};

pub(super) struct Caches {
    pub suggestions: OnceLock<Arc<Vec<Suggestion>>>,
    pub columns: OnceCell<Columns>,
    /// Of all customers.
    pub bridges: OnceLock<Bridges>,
    pub months: Cache<Month, Arc<MonthCost>>,
    /// By their period and the count of what was sent, as each says what has changed since its report went.
    pub reviews: Cache<(CalendarPeriod, i64), Arc<Review>>,
    pub workbooks: Cache<(CalendarPeriod, i64), Bytes>,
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

impl Caches {
    /// They are the largest, and few pages need them.
    pub fn drop_periods(&self) {
        self.months.clear();
        self.reviews.clear();
        self.workbooks.clear();
        self.changes.clear();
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
