//! `provider rename` and `provider drop`.

use std::io::Write;

use super::args::ProviderCommand;
use crate::app::context::App;
use crate::config::ProviderName;
use crate::support::error::{Context, Error, Result};
use crate::support::format;
use crate::support::stdout::stdout;
use crate::support::unix_signals::UnixSignals;

pub fn run(app: &App, command: ProviderCommand) -> Result<()> {
    match command {
        ProviderCommand::Rename { old, new } => rename(app, &old, &new).context(|| format!("cannot rename {old}")),
        ProviderCommand::Drop { name, yes } => drop(app, &name, yes).context(|| format!("cannot drop {name}")),
    }
}

fn is_listed(app: &App, name: &str) -> bool {
    app.config.provider(name).is_ok()
}

fn rename(app: &App, old: &str, new: &str) -> Result<()> {
    ProviderName::try_from(new.to_owned()).map_err(|why| Error::usage(why).within(format!("{new:?} is no name")))?;
    match app.store.rename_provider(old, new, &UnixSignals::listen()?.stop)? {
        Some(copy) => tracing::info!(
            "{new} now has the days that only {old} had; `sharepulse restore --replace {}` undoes this",
            copy.display()
        ),
        None => tracing::info!("the history of {old} is now that of {new}"),
    }
    if !is_listed(app, new) && !app.config.providers.is_empty() {
        tracing::warn!("the config does not list {new} yet; change the `name` there too, and restart the daemon");
    }
    Ok(())
}

fn drop(app: &App, name: &str, is_confirmed: bool) -> Result<()> {
    let days = app.store.days_of_provider(name)?;
    let mut out = stdout();
    writeln!(out, "Dropping provider {name} removes:")?;
    for (view, days) in days {
        writeln!(out, "  {} for {}", view.subject(), format::list(days.runs().iter().map(ToString::to_string), 4))?;
    }
    writeln!(out, "Notes, snoozes and archived reports stay.")?;
    if !is_confirmed {
        return Ok(writeln!(out, "Nothing was changed. Add --yes to do it.")?);
    }
    let copy = app.store.drop_provider(name, &UnixSignals::listen()?.stop)?;
    tracing::info!("{name} is dropped; `sharepulse restore --replace {}` undoes this", copy.display());
    if is_listed(app, name) {
        tracing::warn!("the config still lists {name}, so consumer alerts wait until it is read again or taken out");
    }
    Ok(())
}
