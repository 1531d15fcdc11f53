//! What the worker hands to the server. No lock that a scrape needs is held for longer than a copy takes.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicI64, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::downloads::Downloads;
use super::error::HttpError;
use super::published::Published;
use crate::config::ServerAccess;
use crate::metrics::{Health, Stage};
use crate::store::{Revision, Store};
use crate::support::error::{Error, Result};
use crate::support::threads::locked;
use crate::support::{memory, threads};

/// How long a form waits for the figures that show its change.
const LONGEST_WAIT: Duration = Duration::from_secs(5);
/// So many pages are made at once, which bounds the memory that they take.
const TURNS: usize = 6;

pub(crate) struct ServerState {
    pub(super) store: Store,
    pub(super) downloads: Arc<Downloads>,
    published: Mutex<Option<Arc<Published>>>,
    /// Held while `published` is being replaced.
    replacing: Mutex<()>,
    /// A thread that prepares pages stops once this has risen.
    stops: AtomicU64,
    /// The count of what was sent at the last call of [`Self::prepare`].
    prepared_for: AtomicI64,
    turns: Arc<Semaphore>,
    health: Mutex<Health>,
    updating_health: Mutex<()>,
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
            replacing: Mutex::default(),
            stops: AtomicU64::new(0),
            prepared_for: AtomicI64::new(0),
            turns: Arc::new(Semaphore::new(TURNS)),
            health: Mutex::default(),
            updating_health: Mutex::default(),
            access: Mutex::default(),
            standing_errors: Mutex::default(),
        }
    }

    pub fn publish(&self, published: Published) {
        let published = Arc::new(published);
        let old = {
            let _turn = locked(&self.replacing);
            locked(&self.published).replace(Arc::clone(&published))
        };
        self.update_health(|health| health.snapshot_at = Some(published.at));
        // Notes may have been added while it was worked out.
        self.latest().ok();
        drop(old);
    }

    /// Works out what the usual pages need, on a thread of its own. Any earlier one stops.
    pub fn prepare(self: &Arc<Self>) {
        let Ok(published) = self.published() else { return };
        self.prepared_for.store(published.revision.sent, Ordering::Relaxed);
        let (state, stops) = (Arc::clone(self), self.stops.fetch_add(1, Ordering::Relaxed) + 1);
        let work = move || {
            if let Err(error) = published.prepare(|| state.stops.load(Ordering::Relaxed) == stops) {
                tracing::debug!("a page will have to work out its own figures: {error}");
            }
            drop(published);
            memory::release();
        };
        // Without the thread, the pages work out their own.
        threads::with_large_stack().spawn(work).ok();
    }

    /// New figures are being made, which need the cores and the memory more.
    pub fn stop_preparing(&self) {
        self.stops.fetch_add(1, Ordering::Relaxed);
        if let Ok(published) = self.published() {
            published.make_room();
        }
        memory::release();
    }

    /// Serves the notes, snoozes and alerts of this revision. If they cannot be read, the next page that shows them says so.
    pub fn follow(self: &Arc<Self>, revision: Revision) {
        let Ok(published) = self.followed_to(revision) else { return };
        // An alert changes the warnings of the renewals.
        if self.prepared_for.load(Ordering::Relaxed) != published.revision.sent {
            self.prepare();
        }
    }

    pub(super) fn latest(&self) -> Result<Arc<Published>, HttpError> {
        self.followed_to(self.store.revision().map_err(HttpError::unlogged)?)
    }

    fn followed_to(&self, revision: Revision) -> Result<Arc<Published>, HttpError> {
        let _turn = locked(&self.replacing);
        let current = self.published()?;
        if current.revision.notes >= revision.notes && current.revision.sent >= revision.sent {
            return Ok(current);
        }
        let next = Arc::new(current.following(&self.store, revision).map_err(HttpError::unlogged)?);
        *locked(&self.published) = Some(Arc::clone(&next));
        Ok(next)
    }

    pub(super) async fn turn(&self) -> Option<OwnedSemaphorePermit> {
        Arc::clone(&self.turns).acquire_owned().await.ok()
    }

    pub fn update_health(&self, update: impl FnOnce(&mut Health)) {
        // It works on a copy, so that it can log without making a scrape wait.
        let _turn = locked(&self.updating_health);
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
        let (wanted, started) = (self.store.revision().map_or(i64::MAX, |revision| revision.records), Instant::now());
        while self.published().is_ok_and(|published| published.revision.records < wanted) {
            if started.elapsed() > LONGEST_WAIT {
                return false;
            }
            std::thread::sleep(Duration::from_millis(10));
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
