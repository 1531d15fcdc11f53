//! What the server answers from: one analysis, with the latest notes, snoozes and alerts.

use std::sync::Arc;

use axum::body::Bytes;
use chrono::{DateTime, Utc};
use once_cell::sync::OnceCell;

use super::caches::Caches;
use super::index::ConsumerIndex;
use crate::analysis::{Analysis, Inputs, KnownObject, Notice, ResidentAnalysis, Snapshot, Year};
use crate::app::records;
use crate::metrics;
use crate::report::{self, Data};
use crate::store::{Revision, Store};
use crate::support::error::Result;
use crate::support::memory::{self, ReleaseOnDrop};
use crate::support::{clock, threads};

/// With more, memory counts for more than time.
const MANY_CONSUMERS: usize = 20_000;

/// A note or an alert replaces it with one that shares its figures.
pub(crate) struct Published {
    pub(super) snapshot: Snapshot,
    pub(super) inputs: Inputs,
    pub(super) figures: Arc<Figures>,
    /// That of the store, just before it was read.
    pub(super) revision: Revision,
    /// The weekly report as a file, and with links into the console.
    reports: [OnceCell<Bytes>; 2],
}

/// All that no note, snooze or alert changes.
pub(crate) struct Figures {
    analysis: Arc<ResidentAnalysis>,
    pub(super) year: Arc<Year>,
    pub(super) objects: Arc<Vec<KnownObject>>,
    pub(super) never_read: Vec<(String, String)>,
    pub(super) index: ConsumerIndex,
    pub(super) metrics: String,
    pub(super) caches: Caches,
    pub(super) at: DateTime<Utc>,
    pub(super) data: Data,
    /// It is last, so that it acts once the others have gone, whichever page let go of them last.
    _release: ReleaseOnDrop,
}

impl std::ops::Deref for Published {
    type Target = Figures;

    fn deref(&self) -> &Figures {
        &self.figures
    }
}

impl Published {
    /// `notice` comes before those of the analysis.
    pub fn new(
        resident: Arc<ResidentAnalysis>,
        notice: Option<Notice>,
        data: Data,
        revision: Revision,
    ) -> Result<Self> {
        let inputs = resident.inputs().clone();
        let analysis = resident.with(&inputs);
        // None of these waits for the signals. The first need much memory for a moment.
        let heavy = || {
            analysis.costs()?;
            analysis.year()?;
            analysis.recent_columns()?;
            analysis.objects()?;
            analysis.query_types().map(drop)
        };
        let all = || {
            heavy()?;
            analysis.cohorts()?;
            analysis.segments()?;
            analysis.periods()?;
            analysis.products()?;
            analysis.funnels().map(drop)
        };
        // The consumers are then made only once the parts that need much memory are done.
        if analysis.histories()?.entities.consumers.count() > MANY_CONSUMERS {
            beside(heavy, || analysis.alert_input())?;
            memory::release();
        }
        let mut snapshot = beside(all, || Snapshot::of(&analysis))?;
        let year = analysis.year()?.clone();
        let objects = analysis.objects()?.clone();
        snapshot.notices.splice(..0, notice);
        let never_read = analysis.never_read()?;
        drop(analysis);
        let (index, metrics) = rayon::join(
            || ConsumerIndex::of(&snapshot, &inputs),
            || metrics::figures(&snapshot, &inputs.config.metrics),
        );
        let figures = Figures {
            index,
            metrics,
            caches: Caches::default(),
            at: clock::now(),
            analysis: resident,
            year,
            objects,
            never_read,
            data,
            _release: ReleaseOnDrop,
        };
        Ok(Self { snapshot, inputs, figures: figures.into(), revision, reports: Default::default() })
    }

    /// The same figures with the notes and the alerts of `latest`, which is from before they are read.
    pub(super) fn following(&self, store: &Store, latest: Revision) -> Result<Self> {
        let Revision { notes, sent, .. } = latest;
        let mut inputs = records::with_notes(store, self.inputs.clone(), self.snapshot.today)?;
        if sent != self.revision.sent {
            inputs = records::with_alerts(store, inputs, self.snapshot.today)?;
        }
        let progress = self.analysis.with(&inputs).progress().into();
        Ok(Self {
            snapshot: Snapshot { progress, ..self.snapshot.clone() },
            inputs,
            figures: Arc::clone(&self.figures),
            revision: Revision { notes, sent, ..self.revision },
            reports: Default::default(),
        })
    }

    /// New figures are about to be made beside these. A large provider's need the memory that the periods take.
    pub(super) fn make_room(&self) {
        if self.snapshot.consumers.len() > MANY_CONSUMERS {
            self.caches.drop_periods();
        }
    }

    /// It has every part that has been worked out, and reads the store as it then was for any other.
    pub(super) fn analysis(&self) -> Analysis<'_> {
        self.analysis.with(&self.inputs)
    }

    pub(super) fn report(&self) -> Result<&Bytes> {
        self.reports[0].get_or_try_init(|| report::render(&self.snapshot, self.data).map(Bytes::from))
    }

    /// For a page at the console's root.
    pub(super) fn linked_report(&self) -> Result<&Bytes> {
        self.reports[1].get_or_try_init(|| {
            let linked = Snapshot { console_url: Some("./".to_owned()), ..self.snapshot.clone() };
            report::render(&linked, self.data).map(Bytes::from)
        })
    }
}

/// Works out some parts of an analysis on a second thread meanwhile. One that fails there fails again when it is used.
fn beside<T>(parts: impl FnOnce() -> Result<()> + Send, work: impl FnOnce() -> Result<T>) -> Result<T> {
    std::thread::scope(|scope| {
        threads::with_large_stack().spawn_scoped(scope, parts)?;
        work()
    })
}
