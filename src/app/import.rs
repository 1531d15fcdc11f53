//! `import`: exported files into the store. Nothing is stored until every file has been read whole.

use std::collections::BTreeSet;
use std::path::PathBuf;

use chrono::NaiveDate;

use super::context::App;
use super::import_coverage;
use super::read_summary::Summary;
use crate::domain::{Coverage, RETAINED_DAYS, View, Window};
use crate::facts::{FactTable, Facts, History, column, frames};
use crate::source::files::{self, FilesRead, ImportOptions};
use crate::store::{Origin, Store};
use crate::support::error::{Error, Result};
use crate::support::progress::Progress;
use crate::support::{clock, format, memory};

/// Which provider each path is for. Without `--provider`, a folder may hold one folder for each, under its name.
pub(crate) fn by_provider(
    app: &App,
    provider: Option<&str>,
    paths: Vec<PathBuf>,
) -> Result<Vec<(Store, Vec<PathBuf>)>> {
    let named = |entry: std::io::Result<std::fs::DirEntry>| {
        let path = entry.ok()?.path();
        let store = app.store_of(Some(path.file_name()?.to_str()?)).ok().filter(|_| path.is_dir())?;
        Some((store, vec![path]))
    };
    let folders: Option<Vec<_>> = match (provider, &paths[..]) {
        (None, [only]) => std::fs::read_dir(only).ok().and_then(|entries| entries.map(named).collect()),
        _ => None,
    };
    folders.filter(|folders| !folders.is_empty()).map_or_else(|| Ok(vec![(app.store_of(provider)?, paths)]), Ok)
}

pub fn import(store: &Store, paths: &[PathBuf], options: &ImportOptions) -> Result<Vec<Summary>> {
    let files = files::files_under(paths)?;
    store.check_writable()?;
    let scratch = store.clone();
    let mut read = FilesRead::new(Box::new(move || scratch.scratch_file()), options);
    {
        let progress = Progress::bytes("reading", files.iter().map(|file| file.size).sum());
        let empty: Vec<String> = read.files(&files, &progress)?.iter().map(|path| path.display().to_string()).collect();
        if empty.len() == files.len() {
            return Err(Error::new(format!("there is nothing to import: {} is empty", format::list(&empty, 3)))
                .hint("`snow sql` writes nothing, not even a header, when a query has no rows"));
        }
        empty.iter().for_each(|path| tracing::warn!("{path} is empty"));
    }

    // The threads that read the files have freed much that no other thread would use.
    memory::release();
    let mut reads = Vec::new();
    for (&view, seen) in &read.seen() {
        warn_of_oddities(view, seen, options.today);
        let stored = if options.replace { stored_row_days(store, view)? } else { Coverage::default() };
        let covered = import_coverage::covered(view, seen, &stored, options, clock::today())?;
        warn_of_gaps(view, &covered);
        reads.extend(covered.days.first().map(|_| (view, covered, seen.clone())));
    }
    if reads.is_empty() {
        return Ok(Vec::new());
    }

    let mut commit = store.begin(options.replace, &Default::default())?;
    let mut summaries = Vec::new();
    for (view, covered, seen) in reads {
        let newest_row = seen.days.range(..=options.today).last().copied();
        let mut summary = Summary::new(view);
        (summary.rows, summary.newest_row, summary.rows_without_token) =
            (seen.rows, newest_row, seen.rows_without_token);
        let strays = covered.strays.iter().map(|&day| (Window::new(day, day), false));
        for (window, replace) in covered.days.runs().iter().map(|&run| (run, options.replace)).chain(strays) {
            commit.set_replace(replace);
            let is_stray = covered.strays.contains(&window.first);
            let origin = if is_stray { Origin::StrayRows } else { Origin::Files };
            summary.record(window, &commit.put(view, window, origin, |days| facts_of(&mut read, view, days))?);
        }
        summaries.push(summary);
    }
    commit.finish()?;
    summaries.iter().for_each(Summary::log);
    Ok(summaries)
}

/// What large months have freed would add up, as each thread keeps its own. For small ones, giving it back only costs time.
fn facts_of(read: &mut FilesRead<'_>, view: View, days: Window) -> Result<Facts> {
    const LARGE_MONTH_ROWS: usize = 200_000;
    let facts = read.facts(view, days)?;
    if facts.leading().height() > LARGE_MONTH_ROWS {
        memory::release();
    }
    Ok(facts)
}

fn stored_row_days(store: &Store, view: View) -> Result<Coverage> {
    let (stored, table, mut days) = (store.read()?, FactTable::of(view)[0], BTreeSet::new());
    for month in stored.months(table, Window::through(NaiveDate::MAX)) {
        // A damaged month has nothing to lose, and may be the one that is being mended.
        if let Ok(rows) = stored.rows(table, month.window()) {
            days.extend(frames::dates(&rows, column::DATE)?);
        }
    }
    Ok(days.into_iter().collect())
}

fn warn_of_oddities(view: View, seen: &files::ViewTotals, today: NaiveDate) {
    if seen.future_rows > 0 {
        tracing::warn!("{view}: ignored {} dated after {today}", format::counted(seen.future_rows, "row"));
    }
    if seen.lacks_locator {
        tracing::warn!("{view}: some rows have no CONSUMER_ACCOUNT_LOCATOR, and count for no consumer");
    }
    if seen.lacks_region {
        tracing::warn!(
            "{view}: some rows have no SNOWFLAKE_REGION, so their accounts stand apart, in the region UNKNOWN"
        );
    }
    if seen.rows == 0 {
        tracing::warn!("{view}: the files hold no rows to import, so they cover no days");
    }
}

fn warn_of_gaps(view: View, covered: &import_coverage::Covered) {
    if !covered.strays.is_empty() {
        tracing::warn!(
            "{view}: the rows of {} lie far from all others, so the days between do not count as read; check those dates",
            format::list(covered.strays.iter().map(NaiveDate::to_string), 6),
        );
    }
    if !covered.spared.is_empty() {
        tracing::warn!(
            "{view}: the files have no row for {}, so the stored rows of those days stay. If they were truly silent, add --assume-quiet",
            format::list(covered.spared.iter().map(Window::to_string), 4),
        );
    }
    if !covered.skipped.is_empty() {
        tracing::warn!(
            "{view}: no file covers {}, so those days do not count as read. If they were truly silent, add --assume-quiet",
            format::list(covered.skipped.iter().map(Window::to_string), 4),
        );
    }
    if covered.days.runs().iter().any(|run| run.len() as i64 > RETAINED_DAYS + 31) {
        tracing::warn!(
            "{view}: the rows span more than Snowflake's year, and every day between counts as read; check that no date was misread"
        );
    }
}
