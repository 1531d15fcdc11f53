//! Keeps what the server answers from up to date with the store, the date, the roster and the config.

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use chrono::NaiveDate;

use super::jobs::{catching_panics, failed_in};
use crate::analysis::{Notice, ResidentAnalysis, Warning};
use crate::app::context::{App, ServedAnalysis};
use crate::app::open_signals;
use crate::domain::Month;
use crate::metrics::Stage;
use crate::report::Data;
use crate::roster::Roster;
use crate::store::{Fingerprint, MonthBudgets, Reader, Revision, ServedFacts};
use crate::support::error::{Error, Result};
use crate::support::memory;
use crate::web::{Published, ServerState};

/// How long a snapshot that failed waits, if the store does not change first.
const RETRY: Duration = Duration::from_secs(60);

/// What is cheap enough to look at several times a second. A change in any of it calls for a new snapshot.
#[derive(Clone, Copy, PartialEq)]
struct Observed {
    /// Only those of the facts and of the records.
    revision: Option<Revision>,
    today: NaiveDate,
    roster_changed: [Option<SystemTime>; 2],
}

impl Observed {
    fn of(app: &App, revision: Option<Revision>) -> Self {
        Self {
            revision: revision.map(|revision| Revision { notes: 0, sent: 0, rosters: 0, ..revision }),
            today: app.today(),
            roster_changed: app.config.lists().map(|list| list.file.as_ref()?.metadata().ok()?.modified().ok()),
        }
    }

    fn without_facts(self) -> Self {
        Self { revision: self.revision.map(|revision| Revision { facts: 0, ..revision }), ..self }
    }
}

pub(super) struct Snapshots {
    state: Arc<ServerState>,
    data: Data,
    facts: ServedFacts,
    /// What the last one was made from, and when to try again if it failed.
    last: Option<(Observed, Option<Instant>)>,
    /// What the store's copy of the last good roster was made from.
    kept: Option<Observed>,
    /// The last good roster, while the store cannot keep it.
    unkept: Option<Roster>,
    served: Option<ServedAnalysis>,
}

impl Snapshots {
    pub fn new(app: &App, state: Arc<ServerState>, data: Data) -> Result<Self> {
        Ok(Self {
            state,
            data,
            facts: ServedFacts::of(&app.store)?,
            last: None,
            kept: None,
            unkept: None,
            served: None,
        })
    }

    pub fn served(&self) -> Option<ServedAnalysis> {
        self.served.clone()
    }

    /// The next refresh makes a new one, whatever has changed.
    pub fn invalidate(&mut self) {
        self.last = None;
        self.kept = None;
    }

    /// For the time in which a job runs. A collection commits many times, so new facts wait for its end.
    pub fn follow_people(&mut self, app: &App) {
        let revision = app.store.revision().ok();
        match self.last {
            Some((seen, _)) if seen.without_facts() != Observed::of(app, revision).without_facts() => {
                drop(self.refresh(app))
            }
            _ => revision.into_iter().for_each(|revision| self.state.follow(revision)),
        }
    }

    pub fn refresh(&mut self, app: &App) -> Result<()> {
        let revision = app.store.revision().ok();
        let observed = Observed::of(app, revision);
        if self.last.is_some_and(|(seen, retry)| seen == observed && retry.is_none_or(|retry| Instant::now() < retry)) {
            revision.into_iter().for_each(|revision| self.state.follow(revision));
            return Ok(());
        }
        let result =
            catching_panics(Stage::Snapshot, || self.publish(app, observed).map_err(failed_in(Stage::Snapshot)));
        let result = result.map_err(|failure| failure.error);
        self.last = Some((observed, result.is_err().then(|| Instant::now() + RETRY)));
        self.state.set_standing_error(Stage::Snapshot, result.as_ref().err());
        self.tidy();
        result
    }

    /// Gives back the memory and the files that are no longer needed.
    pub fn tidy(&self) {
        memory::release();
        if let Err(error) = self.facts.sweep() {
            tracing::debug!("old files stay for now: {error}");
        }
    }

    /// If the roster has gone bad, the figures stay fresh with the last good one. That is still a failure.
    fn publish(&mut self, app: &App, observed: Observed) -> Result<()> {
        self.state.stop_preparing();
        let revision = app.store.revision()?;
        let history = self.facts.read()?;
        let (given, bad_roster) = self.given_roster(app, &history, observed)?;
        let digest = app.digest(&given)?;
        let mut roster = app.linked(given, &history)?;
        // Pages read notes long after this, so those must not move to other ids in the meantime.
        match app.store.journal().and_then(|journal| journal.remember(&roster, app.today())) {
            Ok(()) => roster.reused.clear(),
            Err(error) => tracing::warn!("the roster is not on record: {error}"),
        }
        let fingerprint = Fingerprint::new(Revision { rosters: app.store.revision()?.rosters, ..revision }, digest);
        let inputs = app.inputs_with(&history, roster)?;
        if !inputs.looks_back
            && let Err(error) = note_budgets(app)
        {
            tracing::warn!("this month's budgets are not on record: {error}");
        }
        let analysis = Arc::new(ResidentAnalysis::load(history, inputs, app.today())?);
        let notice = bad_roster.as_ref().map(|error| Notice::Warning(Warning::BadRoster(error.to_string())));
        self.state.publish(Published::new(Arc::clone(&analysis), notice, self.data, revision)?);
        self.served = Some(ServedAnalysis { fingerprint, analysis: Arc::downgrade(&analysis) });
        open_signals::keep(&app.store, fingerprint, &analysis.with(analysis.inputs()));
        // What follows needs the memory that the analysis took for a moment.
        memory::release();
        self.state.prepare();
        bad_roster.map_or(Ok(()), Err)
    }

    /// Or the last good one, with what is wrong with today's.
    fn given_roster(&mut self, app: &App, history: &Reader, observed: Observed) -> Result<(Roster, Option<Error>)> {
        let given = match app.given_roster(history) {
            Ok(given) => given,
            Err(error) => {
                let last = self.unkept.clone().or_else(|| app.store.last_roster());
                return Ok((last.ok_or_else(|| error.clone())?, Some(error)));
            }
        };
        // A query's result and those who were forgotten change with the facts.
        let observed =
            Observed { revision: observed.revision.map(|revision| Revision { records: 0, ..revision }), ..observed };
        if self.kept != Some(observed) {
            let kept = app.store.keep_last_roster(given.clone());
            self.kept =
                kept.inspect_err(|error| tracing::warn!("the roster is not kept: {error}")).ok().map(|()| observed);
            self.unkept = self.kept.is_none().then(|| given.clone());
        }
        Ok((given, None))
    }
}

fn note_budgets(app: &App) -> Result<()> {
    app.store.journal()?.note_budgets(Month::of(app.today()), &MonthBudgets::of(&app.config))
}
