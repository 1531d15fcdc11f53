//! `collect` and `import`.

use super::args;
use crate::app::context::App;
use crate::app::job::Job;
use crate::app::{collect, import};
use crate::source::files::ImportOptions;
use crate::support::clock;
use crate::support::error::Result;
use crate::support::unix_signals::UnixSignals;

pub fn collect(app: &App, args: &args::CollectArgs) -> Result<()> {
    if app.config.accounts().next().is_none() {
        app.config.snowflake()?;
    }
    collect::check_sign_in(&app.config)?;
    app.store.check_writable()?;
    warn_of_a_future_date(app);
    let collection = collect::run(app, args.since, args.replace, &UnixSignals::listen()?.stop);
    collection.result?;
    if collection.loss.is_some() {
        return Ok(());
    }
    Job::Collect.record_manual_success(app)
}

pub fn import(app: &App, args: args::ImportArgs) -> Result<()> {
    warn_of_a_future_date(app);
    let options = ImportOptions {
        today: app.today(),
        through_today: app.as_of.is_some(),
        replace: args.replace,
        assume_quiet: args.assume_quiet,
        columns: args.columns,
        date_order: args.date_order,
        decimal_mark: args.decimal_mark,
        accept_rounded: args.accept_rounded,
        accept_truncated: args.accept_truncated,
        timezone: args.timezone,
        encoding: args.encoding,
    };
    for (store, paths) in import::by_provider(app, args.provider.as_deref(), args.paths)? {
        import::import(&store, &paths, &options)?;
    }
    app.remember_roster();
    Ok(())
}

fn warn_of_a_future_date(app: &App) {
    if app.today() > clock::today() {
        tracing::warn!(
            "--as-of {} is in the future: the days up to it will count as read, and so as silent",
            app.today()
        );
    }
}
