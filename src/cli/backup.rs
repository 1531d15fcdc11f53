//! `backup`, `restore` and `merge`.

use std::path::Path;

use crate::app::context::App;
use crate::app::merge::{self, MergeOutcome};
use crate::app::restore;
use crate::store::{Merged, Restored, Undo};
use crate::support::error::{Context, Error, Result};
use crate::support::format;
use crate::support::format::counted;
use crate::support::unix_signals::UnixSignals;

pub fn backup(app: &App, file: &Path, replace: bool) -> Result<()> {
    if file.as_os_str() == "-" {
        return Err(Error::usage("a backup goes to a file, which is kept only once it is whole").hint("name a file"));
    }
    let files = app.store.back_up(file, replace).context(|| format!("cannot back up to {}", file.display()))?;
    tracing::info!("wrote {}: the manifest and {}, each verified", file.display(), counted(files, "file"));
    Ok(())
}

pub fn restore(app: &App, file: &Path, replace: bool, older: bool) -> Result<()> {
    let undo = match (replace, older) {
        (true, _) => Undo::Everything,
        (_, true) => Undo::DamagedMonths,
        _ => Undo::Nothing,
    };
    let restored = restore::restore(app, file, undo, &UnixSignals::listen()?.stop);
    let Restored { mended, set_aside, dropped } = restored.context(|| format!("cannot restore {}", file.display()))?;
    match mended {
        Some(count) => tracing::info!("put back {}", counted(count, "damaged file")),
        None => tracing::info!(
            "restored {}; the next `collect` reads the days since the backup",
            app.store.folder().display()
        ),
    }
    if !dropped.is_empty() {
        let days = format::list(dropped, 10);
        tracing::warn!("no longer in the store: {days}. `collect` reads again what Snowflake still has");
    }
    set_aside.inspect(|folder| {
        tracing::info!(
            "the store as it was is in {0}; `sharepulse restore --replace {0}` undoes this",
            folder.display()
        )
    });
    Ok(())
}

pub fn merge(app: &App, path: &Path, provider: Option<&str>) -> Result<()> {
    let MergeOutcome { merged: Merged { taken, clashing_reports, copy }, unmatched, to_forget } =
        merge::merge(app, path, provider, &UnixSignals::listen()?.stop)
            .context(|| format!("cannot merge {}", path.display()))?;
    for (view, days) in &taken {
        tracing::info!("{view}: took {}", format::list(days.runs().iter().map(ToString::to_string), 4));
    }
    let days = if taken.is_empty() { "It had no day that this store lacks. " } else { "" };
    tracing::info!(
        "{days}Its notes, snoozes, alerts and waiting messages are here now, so start no daemon on it again"
    );
    if let Some(copy) = copy {
        tracing::info!("the store as it was is in {}", copy.display());
    }
    if !clashing_reports.is_empty() {
        let reports = format::list(clashing_reports, 5);
        tracing::warn!(
            "both stores issued a report for {reports}, and the archive has room for one; keep the other store for its own"
        );
    }
    for id in unmatched {
        let id = format::one_line(&id, 120);
        tracing::warn!(
            "no account is known of one of its customers, so their notes are kept under {id}, which `export notes` shows"
        );
    }
    for (id, name) in to_forget {
        let (id, name) = (format::one_line(&id, 120), format::one_line(&name, 120));
        tracing::warn!(
            "it had forgotten an account of {name}, who is not erased here; `sharepulse forget {id:?}` shows what would go"
        );
    }
    Ok(())
}
