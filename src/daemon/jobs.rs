//! Each job as one call of a use case, with the stage under which its failure is counted.

use std::panic::{AssertUnwindSafe, catch_unwind};

use chrono::NaiveDate;

use crate::app::collect::{self, CollectionResult};
use crate::app::context::App;
use crate::app::job::Job;
use crate::app::outbox::Refusals;
use crate::app::{self, notify, publish};
use crate::metrics::Stage;
use crate::report::Data;
use crate::snowflake::Usage;
use crate::support::clock;
use crate::support::error::{Error, Result};
use crate::support::unix_signals::UnixSignals;
use crate::web::ServerState;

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

pub(super) fn failed_in(stage: Stage) -> impl FnOnce(Error) -> JobFailure {
    move |error| JobFailure { stage, error }
}

/// A bug in one job must not take the server down with it.
pub(super) fn catching_panics(stage: Stage, work: impl FnOnce() -> Result<(), JobFailure>) -> Result<(), JobFailure> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(JobFailure { stage, error: Error::new("sharepulse panicked, which is a bug") }))
}
