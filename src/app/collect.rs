//! One collection and its record, for the command and for the daemon alike.

use chrono::NaiveDate;
use tokio_util::sync::CancellationToken;

use super::collect_plan::CollectOptions;
use super::collect_views;
use super::context::App;
use crate::config::{Config, SnowflakeSettings};
use crate::snowflake::{Organization, Session, SignIn, Usage};
use crate::store::CollectionRecord;
use crate::support::clock;
use crate::support::error::{Error, ErrorKind, Result};

pub struct CollectionResult {
    /// Nothing if it could sign in nowhere.
    pub usage: Option<Usage>,
    pub result: Result<()>,
    /// Set if a view came back empty where the store has rows, so that nothing new was covered.
    pub loss: Option<Error>,
}

/// Fails if the config could never collect. One of several providers that cannot sign in holds up no other.
pub fn check_sign_in(config: &Config) -> Result<()> {
    let resolved = config
        .accounts()
        .map(|settings| SignIn::resolve(settings).map(drop).map_err(|error| of_provider(error, settings)));
    resolved.reduce(Result::or).unwrap_or(Ok(()))
}

fn of_provider(error: Error, settings: &SnowflakeSettings) -> Error {
    match settings.provider_name() {
        Some(name) => error.within(format!("provider {name}")),
        None => error,
    }
}

/// Each provider in turn. `since` and `replace` are as the command's flags.
pub fn run(app: &App, since: Option<NaiveDate>, replace: bool, stop: &CancellationToken) -> CollectionResult {
    let (started_at, today, mut usages) = (clock::now(), app.today(), Vec::new());
    let options = CollectOptions { config: &app.config, today, replace, since };
    let (mut failures, mut loss) = (Vec::new(), None);
    let mut organization = Organization::new(&app.config, stop);
    for settings in app.config.accounts().take_while(|_| !stop.is_cancelled()) {
        let name = settings.provider_name();
        name.inspect(|name| tracing::info!("collecting provider {name}"));
        let summaries = SignIn::resolve(settings).and_then(|sign_in| Session::open(sign_in, stop.clone())).and_then(
            |mut session| {
                let store = app.store.of_provider(name);
                let summaries =
                    collect_views::collect_account(&mut session, &mut organization, &store, settings, options);
                usages.push(session.usage());
                summaries
            },
        );
        let emptied = summaries.iter().flatten().find(|summary| summary.is_a_loss());
        let emptied = emptied
            .map(|summary| Error::new(format!("{} came back empty, although rows of it are stored", summary.view)));
        loss = loss.or(emptied.map(|error| of_provider(error, settings)));
        // The others were collected, so a provider's bad key is a failure of the run and not a wrong call.
        let kind = |error: &Error| {
            if name.is_some() && error.kind() == ErrorKind::Usage { ErrorKind::Failure } else { error.kind() }
        };
        failures.extend(summaries.err().map(|error| of_provider(error.clone().of_kind(kind(&error)), settings)));
    }
    failures.iter().skip(1).for_each(|error| tracing::error!("{error}"));
    let is_cut_short = stop.is_cancelled() && app.config.accounts().count() > 1;
    let result = failures.into_iter().next().or(is_cut_short.then(Error::stopped)).map_or(Ok(()), Err);

    let usage = usages
        .into_iter()
        .chain(organization.usage())
        .reduce(|one, other| Usage { statements: one.statements + other.statements, rows: one.rows + other.rows });
    let Usage { statements, rows } = usage.unwrap_or_default();
    let error = result.as_ref().err().or(loss.as_ref()).map(Error::to_string);
    let record = CollectionRecord {
        started_at,
        finished_at: clock::now(),
        as_of: today,
        statements: statements as i64,
        rows: rows as i64,
        error,
    };
    let record_it = || match app.store.existing_journal()? {
        Some(_) => app.store.journal()?.note_collection(&record),
        None => Ok(()),
    };
    if let Err(error) = record_it() {
        tracing::debug!("the collection is not on record: {error}");
    }
    app.remember_roster();
    CollectionResult { usage, result, loss }
}
