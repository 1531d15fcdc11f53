//! `publish`: the results into a Snowflake schema.

use tokio_util::sync::CancellationToken;

use super::context::App;
use crate::config::SnowflakeSettings;
use crate::publish::{self, Content};
use crate::snowflake::{self, Session, SignIn, WAITS};
use crate::store::Store;
use crate::support::error::{Context, Error, ErrorKind, Result};

pub const SET_UP: &str = "`sharepulse publish --setup` prints the role and the grants that it needs";

/// Under the role and on the warehouse of `[publish]`, where those are set.
pub fn sign_in(app: &App, stop: &CancellationToken) -> Result<Session> {
    let settings = &app.config.publish;
    settings.schema()?;
    let mut sign_in = SignIn::resolve(app.config.publishing_account()?)?;
    sign_in.role = settings.role.as_ref().map(|role| role.0.clone()).or(sign_in.role);
    sign_in.warehouse = settings.warehouse.as_ref().map(|warehouse| warehouse.0.clone()).or(sign_in.warehouse);
    Session::open(sign_in, stop.clone())
}

/// The part of the store that belongs to the account that holds the schema.
pub fn store_written_to(app: &App) -> Result<Store> {
    let name = (!app.config.providers.is_empty()).then(|| app.config.publishing_account()).transpose()?;
    Ok(app.store.of_provider(name.and_then(SnowflakeSettings::provider_name)))
}

pub fn run(app: &App, session: &mut Session) -> Result<()> {
    let schema = app.config.publish.schema()?;
    app.config.publishing_account()?.provider_name().inspect(|name| tracing::info!("publishing to provider {name}"));
    let mut publish = || {
        let _only_one = app.store.lock_for_publishing(session.stop())?;
        let sources = app.sources()?;
        let analysis = sources.analysis();
        if analysis.consumers()?.data_window.is_none() && analysis.costs()?.data_window.is_none() {
            return Err(Error::new("there is nothing to publish yet")
                .hint("run `sharepulse collect` or `sharepulse import` first"));
        }
        let identity = snowflake::identity(session)?;
        identity.check_clock()?;
        identity.provider.check_against(store_written_to(app)?.read()?.provider())?;
        let content = Content::of(&analysis, app.store.journal()?.collections()?)?;
        publish::create_tables(session, schema)?;
        publish::remove_forgotten(session, schema, sources.history.forgotten(), analysis.consumers()?)?;
        let mut waits = WAITS.into_iter();
        loop {
            match (publish::load(session, schema, &content), waits.next()) {
                (Err(error), Some(wait)) if error.kind() == ErrorKind::Interrupted => session.pause(&error, wait)?,
                (result, _) => return result,
            }
        }
    };
    publish().map_err(|error| error.if_denied(SET_UP)).context(|| format!("cannot publish to {schema}"))
}
