//! Figures that take a while. Each is worked out when a page first asks for it, and all who ask share that work.

use std::hash::Hash;
use std::sync::Arc;

use axum::body::Bytes;
use parking_lot::FairMutex;
use quick_cache::sync::Cache;

use super::caches::Columns;
use super::page::PageRequest;
use super::published::Published;
use crate::analysis::{Bridges, Changes, Impact, MonthCost, Renewal, Review, Suggestion};
use crate::domain::{CalendarPeriod, Month, Window};
use crate::support::error::{Error, Result};
use crate::support::memory;
use crate::{app, export};

/// One thing is worked out at a time, as each takes memory and can keep every core busy. Turns go in order, or
/// the thread that prepares a year of months would keep a page waiting for all of them.
pub(super) fn alone<T>(work: impl FnOnce() -> T) -> T {
    static WORKING: FairMutex<()> = FairMutex::new(());
    let _turn = WORKING.lock();
    let result = work();
    memory::release();
    result
}

/// A request that must wait for it gives up its turn meanwhile.
fn shared<K: Clone + Eq + Hash, T: Clone>(
    cache: &Cache<K, T>,
    key: &K,
    request: &PageRequest,
    work: impl FnOnce() -> Result<T>,
) -> Result<T> {
    cache.get(key).map_or_else(|| request.waiting(|| cache.get_or_insert_with(key, || alone(work))), Ok)
}

impl Published {
    pub(super) fn cost_of(&self, month: Month, request: &PageRequest) -> Result<Arc<MonthCost>> {
        shared(&self.caches.months, &month, request, || self.work_out(month))
    }

    fn work_out(&self, month: Month) -> Result<Arc<MonthCost>> {
        MonthCost::of(month, self.analysis().histories()?, &self.snapshot.consumers).map(Arc::new)
    }

    pub(super) fn review_of(&self, period: CalendarPeriod, request: &PageRequest) -> Result<Arc<Review>> {
        shared(&self.caches.reviews, &(period, self.revision.sent), request, || {
            app::report::review(&request.state.store, &self.analysis(), period).map(Arc::new)
        })
    }

    pub(super) fn workbook_of(&self, review: &Review, request: &PageRequest) -> Result<Bytes> {
        shared(&self.caches.workbooks, &(review.period, self.revision.sent), request, || {
            export::workbook(review).map(Bytes::from)
        })
    }

    /// It is quick, and so does not wait for other work.
    pub(super) fn changes_on(&self, days: [Window; 2]) -> Result<Arc<Changes>> {
        self.caches.changes.get_or_insert_with(&days, || Ok(Arc::new(self.analysis().histories()?.changes(days))))
    }

    pub(super) fn impact_of(&self, object: &str, column: &str, request: &PageRequest) -> Result<Arc<Impact>> {
        shared(&self.caches.impacts, &(object.to_owned(), column.to_owned()), request, || {
            let usage = self.snapshot.usage.as_ref().ok_or_else(|| Error::new("no usage has been read"))?;
            Impact::of(object, Some(column), self.analysis().histories()?, usage).map(Arc::new)
        })
    }

    pub(super) fn columns(&self, request: &PageRequest) -> Result<&Columns> {
        self.caches.columns.get().map_or_else(|| request.waiting(|| self.read_columns()), Ok)
    }

    fn read_columns(&self) -> Result<&Columns> {
        let analysis = self.analysis();
        self.caches
            .columns
            .get_or_try_init(|| Ok(Columns { known: analysis.columns()?.clone(), lately: analysis.columns_lately()? }))
    }

    pub(super) fn bridges(&self) -> &Bridges {
        self.caches.bridges.get_or_init(|| Bridges::of(&self.snapshot.book, None))
    }

    pub(super) fn renewals(&self, request: &PageRequest) -> Result<Vec<Renewal>> {
        request.waiting(|| self.analysis().renewals_to_list())
    }

    pub(super) fn suggestions(&self, request: &PageRequest) -> &[Suggestion] {
        self.caches.suggestions.get().map_or_else(|| request.waiting(|| self.suggest()), |all| all.as_slice())
    }

    /// Only judging the consumers could fail, and that has been done.
    fn suggest(&self) -> &[Suggestion] {
        self.caches.suggestions.get_or_init(|| self.analysis().suggestions().cloned().unwrap_or_default())
    }

    /// Works out what the usual pages need, so that they need not wait. It stops once they are no longer wanted.
    pub(super) fn prepare(&self, is_wanted: impl Fn() -> bool) -> Result<()> {
        self.suggest();
        self.bridges();
        self.read_columns()?;
        let stored = self.snapshot.cost.iter().flat_map(|cost| Window::new(cost.span.first, cost.settled).months());
        for month in stored.collect::<Vec<_>>().into_iter().rev().take(13).take_while(|_| is_wanted()) {
            self.caches.months.get_or_insert_with(&month, || alone(|| self.work_out(month)))?;
        }
        if is_wanted() {
            self.analysis().renewals_to_list()?;
        }
        Ok(())
    }
}
