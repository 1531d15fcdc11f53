//! Each job as one call of a use case, with the stage under which its failure is counted.

use std::sync::Arc;

use chrono::NaiveDate;

use crate::analysis::{Analysis, Notice, Snapshot, Warning};
use crate::app::collect::{self, CollectionResult};
use crate::app::context::App;
use crate::app::job::Job;
use crate::app::outbox::Refusals;
use crate::app::{self, notify, publish};
use crate::metrics::Stage;
use crate::report::Data;
use crate::roster::Roster;
use crate::snowflake::Usage;
use crate::support::clock;
use crate::support::error::{Error, Result};
use crate::support::unix_signals::UnixSignals;
use crate::web::{Published, ServerState};

pub(super) fn collect(app: &App, signals: &UnixSignals, state: &ServerState) -> Result<(), JobFailure> {
    let CollectionResult { usage, result, loss } = collect::run(app, None, false, &signals.stop);
    usage.inspect(|usage| count(usage, state));
    let stage = if usage.is_some() { Stage::Collect } else { Stage::SignIn };
    // Whoever watches the job must hear that nothing new was covered.
    result.and(loss.map_or(Ok(()), Err)).map_err(failed_in(stage))
}

pub(super) fn publish(app: &App, signals: &UnixSignals, state: &ServerState) -> Result<(), JobFailure> {
    let mut session = publish::sign_in(app, &signals.stop).map_err(failed_in(Stage::SignIn))?;
    let result = publish::run(app, &mut session);
    count(&session.usage(), state);
    result.map_err(failed_in(Stage::Publish))
}

fn count(usage: &Usage, state: &ServerState) {
    state.update_health(|health| {
        health.statements += usage.statements;
        health.rows += usage.rows;
    });
}

/// Hands the server a new snapshot, with its report and its metrics ready to send. If the roster has gone
/// bad, the last good one stands in for it, so that the figures stay fresh; that is still a failure.
pub(super) fn snapshot(
    app: &App,
    data: Data,
    state: &ServerState,
    last_roster: &mut Option<Roster>,
) -> Result<(), JobFailure> {
    let mut show = || {
        let revision = app.store.revision()?;
        let history = app.store.read()?;
        let (given, bad_roster) = match app.given_roster(&history) {
            Ok(given) => (last_roster.insert(given).clone(), None),
            Err(error) => (last_roster.clone().ok_or_else(|| error.clone())?, Some(error)),
        };
        let mut roster = app.linked(given, &history)?;
        // Pages read notes long after this, so those must not move to other ids in the meantime.
        match app.store.journal().and_then(|journal| journal.remember(&roster, app.today())) {
            Ok(()) => roster.reused.clear(),
            Err(error) => tracing::warn!("the roster is not on record: {error}"),
        }
        let inputs = Arc::new(app.inputs_with(&history, roster)?);
        let analysis = Analysis::new(&history, &inputs, app.today());
        let mut snapshot = Snapshot::of(&analysis)?;
        if let Some(error) = &bad_roster {
            snapshot.notices.insert(0, Notice::Warning(Warning::BadRoster(error.to_string())));
        }
        state.publish(Published::new(snapshot, &analysis, inputs.clone(), data, revision)?);
        state.prepare(analysis.histories()?)?;
        bad_roster.map_or(Ok(()), Err)
    };
    show().map_err(failed_in(Stage::Snapshot))
}

/// Today in the schedule's time zone.
pub(super) fn local_today(app: &App) -> NaiveDate {
    app.as_of.unwrap_or_else(|| clock::now().with_timezone(&app.config.schedule.timezone()).date_naive())
}

pub(super) fn report(job: Job, app: &App, data: Data, signals: &UnixSignals) -> Result<(), JobFailure> {
    let _only_sender = app.store.lock_for_sending(&signals.stop).map_err(failed_in(Stage::Report))?;
    let issued_on = local_today(app);
    match job {
        Job::MonthReport => app::report::send_last_month(app, data, issued_on),
        _ => app.sources().and_then(|sources| app::report::issue_report(app, &sources.analysis(), data, issued_on)),
    }
    .map_err(failed_in(Stage::Report))
}

pub(super) fn notify(app: &App, signals: &UnixSignals) -> Result<(), JobFailure> {
    notify::run(app, Refusals::Keep, &signals.stop).map(drop).map_err(failed_in(Stage::Notify))
}

/// An error, and the stage that it is counted under.
pub(super) struct JobFailure {
    pub stage: Stage,
    pub error: Error,
}

fn failed_in(stage: Stage) -> impl FnOnce(Error) -> JobFailure {
    move |error| JobFailure { stage, error }
}
