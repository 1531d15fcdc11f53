//! What the worker hands to the server. No lock that a scrape needs is held for longer than a copy takes.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use axum::body::Bytes;
use chrono::{DateTime, Utc};

use super::downloads::Downloads;
use super::error::HttpError;
use super::index::ConsumerIndex;
use crate::analysis::{
    Analysis, Histories, Inputs, KnownObject, MonthCost, ObjectUse, Renewal, Results, Review, Snapshot, Suggestion,
    Year, suggestions,
};
use crate::config::ServerAccess;
use crate::domain::{CalendarPeriod, Month, Window};
use crate::metrics::{Health, Stage};
use crate::report::{self, Data};
use crate::store::{Reader, Store};
use crate::support::clock;
use crate::support::error::{Error, Result};
use crate::{app, metrics};

/// How long a form waits for the figures that show its change.
const LONGEST_WAIT: Duration = Duration::from_secs(5);

/// One snapshot, with all that is made from it.
pub(crate) struct Published {
    pub snapshot: Snapshot,
    pub inputs: Arc<Inputs>,
    pub(super) year: Arc<Year>,
    pub(super) objects: Arc<Vec<KnownObject>>,
    pub(super) columns: Arc<Vec<KnownObject>>,
    pub(super) columns_lately: Vec<ObjectUse>,
    pub(super) never_read: Vec<(String, String)>,
    results: Mutex<Results>,
    /// Held while the renewals are worked out, so that those who ask at once share one replay.
    replaying: Mutex<()>,
    pub report: Bytes,
    /// Its metrics, as text.
    pub figures: String,
    pub at: DateTime<Utc>,
    /// That of the store, just before it was read.
    revision: i64,
    suggestions: OnceLock<Vec<Suggestion>>,
    pub(super) data: Data,
    pub(super) index: ConsumerIndex,
    /// The months whose cost has been worked out.
    months: Mutex<BTreeMap<Month, Arc<MonthCost>>>,
    review: Mutex<Option<Arc<Review>>>,
}

impl Published {
    pub fn new(
        snapshot: Snapshot,
        analysis: &Analysis<'_>,
        inputs: Arc<Inputs>,
        data: Data,
        revision: i64,
    ) -> Result<Self> {
        Ok(Self {
            report: report::render(&snapshot, data)?.into(),
            figures: metrics::figures(&snapshot, &inputs.config.metrics),
            index: ConsumerIndex::of(&snapshot, &inputs),
            year: analysis.year()?.clone(),
            objects: analysis.objects()?.clone(),
            columns: analysis.columns()?.clone(),
            columns_lately: analysis.columns_lately()?,
            never_read: analysis.never_read()?,
            results: Mutex::new(analysis.results()),
            replaying: Mutex::default(),
            at: clock::now(),
            revision,
            suggestions: OnceLock::new(),
            months: Mutex::default(),
            review: Mutex::default(),
            snapshot,
            inputs,
            data,
        })
    }

    /// It has every part that was worked out for the server, and reads `history` for any other.
    pub(super) fn analysis<'a>(&'a self, history: &'a Reader) -> Analysis<'a> {
        Analysis::resume(locked(&self.results).clone(), history, &self.inputs, self.snapshot.today)
    }

    /// It reads the store, unless they have been worked out before.
    pub(super) fn renewals(&self, store: &Store) -> Result<Arc<Vec<Renewal>>> {
        let (_turn, history) = (locked(&self.replaying), store.read()?);
        let analysis = self.analysis(&history);
        let renewals = analysis.renewals()?.clone();
        *locked(&self.results) = analysis.results();
        Ok(renewals)
    }

    pub(super) fn suggestions(&self) -> &[Suggestion] {
        self.suggestions.get_or_init(|| suggestions(&self.snapshot.consumers, &self.inputs.roster))
    }

    /// It reads the store, unless the month has been worked out before.
    pub(super) fn cost_of(&self, month: Month, store: &Store) -> Result<Arc<MonthCost>> {
        if !locked(&self.months).contains_key(&month) {
            self.work_out(&[month], self.analysis(&store.read()?).histories()?)?;
        }
        Ok(locked(&self.months).get(&month).cloned().unwrap_or_default())
    }

    fn work_out(&self, months: &[Month], histories: &Histories<'_>) -> Result<()> {
        let costs = MonthCost::of_each(months, histories)?;
        locked(&self.months).extend(months.iter().copied().zip(costs.into_iter().map(Arc::new)));
        Ok(())
    }

    /// The last review that was asked for is kept, as its workbook is often asked for next.
    pub(super) fn review_of(&self, period: CalendarPeriod, store: &Store) -> Result<Arc<Review>> {
        if let Some(known) = locked(&self.review).clone().filter(|known| known.period == period) {
            return Ok(known);
        }
        let review = Arc::new(app::report::review(store, &self.analysis(&store.read()?), period)?);
        *locked(&self.review) = Some(Arc::clone(&review));
        Ok(review)
    }
}

pub(crate) struct ServerState {
    pub(super) store: Store,
    pub(super) downloads: Arc<Downloads>,
    published: Mutex<Option<Arc<Published>>>,
    health: Mutex<Health>,
    access: Mutex<ServerAccess>,
    /// What is wrong with the config or the snapshot, until it is mended.
    standing_errors: Mutex<BTreeMap<Stage, String>>,
}

impl ServerState {
    pub fn new(store: Store) -> Self {
        Self {
            store,
            downloads: Arc::default(),
            published: Mutex::default(),
            health: Mutex::default(),
            access: Mutex::default(),
            standing_errors: Mutex::default(),
        }
    }

    pub fn publish(&self, published: Published) {
        let at = published.at;
        let old = locked(&self.published).replace(Arc::new(published));
        drop(old);
        locked(&self.health).snapshot_at = Some(at);
    }

    /// Works out the suggested links and the last year's months of cost, so that their pages need not wait.
    pub fn prepare(&self, histories: &Histories<'_>) -> Result<()> {
        let Ok(published) = self.published() else { return Ok(()) };
        published.suggestions();
        let Some(data_window) = &published.snapshot.cost else { return Ok(()) };
        let months: Vec<Month> = Window::new(data_window.span.first, data_window.settled).months().collect();
        published.work_out(&months[months.len().saturating_sub(13)..], histories)
    }

    pub fn update_health(&self, update: impl FnOnce(&mut Health)) {
        // Only the worker writes, so it can work on a copy, and log, without making a scrape wait.
        let mut health = self.health();
        update(&mut health);
        *locked(&self.health) = health;
    }

    /// Logs, counts and shows a failure that is no job's, or takes it down again.
    pub fn set_standing_error(&self, stage: Stage, error: Option<&Error>) {
        let Some(error) = error else { return drop(locked(&self.standing_errors).remove(&stage)) };
        locked(&self.standing_errors).insert(stage, error.with_advice());
        self.update_health(|health| health.fail(stage, error));
    }

    pub(super) fn standing_errors(&self) -> BTreeMap<Stage, String> {
        locked(&self.standing_errors).clone()
    }

    /// Waits for the figures that have all that the store has now. False if the worker is busy for too long.
    pub(super) fn catch_up(&self) -> bool {
        let (wanted, started) = (self.store.revision().unwrap_or(i64::MAX), Instant::now());
        while self.published().is_ok_and(|published| published.revision < wanted) {
            if started.elapsed() > LONGEST_WAIT {
                return false;
            }
            std::thread::sleep(Duration::from_millis(25));
        }
        true
    }

    pub fn set_access(&self, access: ServerAccess) {
        *locked(&self.access) = access;
    }

    pub(super) fn published(&self) -> Result<Arc<Published>, HttpError> {
        locked(&self.published).clone().ok_or_else(HttpError::not_ready)
    }

    pub(super) fn health(&self) -> Health {
        locked(&self.health).clone()
    }

    pub(super) fn access(&self) -> ServerAccess {
        locked(&self.access).clone()
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
