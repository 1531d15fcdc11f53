//! Takes in a second store in one commit: the days that this one lacks, and all that people recorded there.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rusqlite::Connection;
use tokio_util::sync::CancellationToken;

use super::database;
use super::facts::naming::shown;
use super::facts::reader::Reader;
use super::folder::Store;
use super::locks::Lock;
use super::state::alert_tables;
use super::state::carry::{self, Rename};
use crate::domain::{Coverage, View};
use crate::facts::{Forgotten, History};
use crate::support::error::{Error, Result};
use crate::support::format;

/// A copy of the store that is to be merged, which may be changed first. It is removed when this is dropped.
pub(crate) struct Incoming {
    pub store: Store,
    _folder: tempfile::TempDir,
    _locks: (Lock, Option<Lock>),
}

/// What only the caller can say in a merge.
pub(crate) struct MergeSteps<'a> {
    pub rename: Rename<'a>,
    /// Gives a waiting message of the other store the ids of this one.
    pub message: &'a dyn Fn(&str) -> Result<String>,
    /// Those whom later reads leave out from now on.
    pub forgotten: Forgotten,
}

pub(crate) struct Merged {
    pub taken: Vec<(View, Coverage)>,
    /// The days and periods of which both stores have a report. The other's stays only there.
    pub clashing_reports: Vec<String>,
    /// Where the store is as it was, unless it was empty.
    pub copy: Option<PathBuf>,
}

impl Store {
    pub(crate) fn unpack_to_merge(&self, path: &Path, stop: &CancellationToken) -> Result<Incoming> {
        if path.canonicalize().is_ok_and(|other| self.folder.canonicalize().is_ok_and(|own| own == other)) {
            return Err(Error::usage("that is this store itself"));
        }
        let no_daemon = Self::at(path).keep_daemon_out()?;
        let only_sender = self.lock_for_sending(stop)?;
        let folder = self.folder_to_unpack_into()?;
        let store = Self::at(folder.path());
        store.unpack(path)?;
        Ok(Incoming { store, _folder: folder, _locks: (only_sender, no_daemon) })
    }

    /// A settled day on which this store has rows stays as it is.
    pub(crate) fn merge(&self, other: &Incoming, steps: &MergeSteps<'_>, stop: &CancellationToken) -> Result<Merged> {
        let theirs = other.store.of_provider(Some(&self.provider_to_take(&other.store)?)).read()?;
        let mut commit = self.begin(false, stop)?;
        let was_empty = commit.manifest.generation == 0;
        theirs.provider().map(|identity| commit.claim_for(identity)).transpose()?;
        check_is_same_account(&commit.reader(), &theirs)?;
        let taken = commit.take_lacking_days(&theirs)?;
        commit.manifest.forgotten.digests.extend(steps.forgotten.digests.iter().cloned());

        let copy = (!was_empty).then(|| self.set_aside(true)).transpose()?.map(|copy| copy.folder);
        let their_db = database::open_or_create(&other.store)?;
        let clashing_reports = clashing_reports(&their_db, &database::open_or_create(self)?)?;
        commit.finish_with(&mut None, |db| take_records(&their_db, db, steps))?;
        Ok(Merged { taken, clashing_reports, copy })
    }

    fn provider_to_take(&self, other: &Self) -> Result<String> {
        let names = other.read()?.manifest.providers.into_keys().collect_vec();
        let is_selected =
            |name: &&String| self.selected.as_ref().is_some_and(|own| own.to_lowercase() == name.to_lowercase());
        names.iter().exactly_one().ok().or(names.iter().find(is_selected)).cloned().ok_or_else(|| {
            let names = format::list(names.iter().map(|name| shown(name)), 20);
            Error::usage(format!("it has the providers {names}, and --provider names none of them"))
        })
    }
}

/// Two accounts cannot share one history, which has each day only once.
fn check_is_same_account(ours: &Reader, theirs: &Reader) -> Result<()> {
    let (own, offered) = (ours.listings()?, theirs.listings()?);
    let common_days = ours.coverage(View::Access).and(&theirs.coverage(View::Access));
    if own.is_empty() || offered.is_empty() || !own.is_disjoint(&offered) || common_days.first().is_none() {
        return Ok(());
    }
    Err(Error::new("it has none of this provider's listings for the same days, so it is another account's history")
        .hint("list that account under [[providers]], and name it with --provider"))
}

fn clashing_reports(from: &Connection, to: &Connection) -> Result<Vec<String>> {
    let reports = |db: &Connection| -> Result<BTreeMap<String, Vec<u8>>> {
        let mut statement =
            db.prepare("SELECT issued_on, html FROM reports UNION ALL SELECT period, html FROM period_reports")?;
        Ok(statement.query_map([], |row| row.try_into())?.try_collect()?)
    };
    let ours = reports(to)?;
    Ok(reports(from)?
        .into_iter()
        .filter(|(key, html)| ours.get(key).is_some_and(|own| own != html))
        .map(|(key, _)| key)
        .collect())
}

fn consumers_with_values(db: &Connection) -> Result<HashSet<String>> {
    Ok(db.prepare("SELECT consumer FROM roster_values")?.query_map([], |row| row.get(0))?.try_collect()?)
}

fn take_records(from: &Connection, to: &Connection, steps: &MergeSteps<'_>) -> Result<()> {
    take_alert_state(from, to, steps.rename)?;
    // Two histories of one customer's value would overwrite each other, and this store's months must stay as they are.
    let ours = consumers_with_values(to)?;
    for id in consumers_with_values(from)?.iter().filter(|id| ours.contains(&(steps.rename)(id))) {
        from.execute("DELETE FROM roster_values WHERE consumer = ?1", [id])?;
    }
    carry::records(from, to, steps.rename)?;
    let mut waiting = from.prepare("SELECT id, CAST(message AS BLOB) FROM outbox WHERE outcome IS NULL")?;
    let waiting: Vec<(String, Vec<u8>)> = waiting.query_map([], |row| row.try_into())?.try_collect()?;
    for (id, json) in waiting {
        let message = (steps.message)(&String::from_utf8_lossy(&json))?;
        from.execute("UPDATE outbox SET message = ?2 WHERE id = ?1", [id, message])?;
    }
    carry::rows("outbox", "TRUE", from, to, steps.rename)
}

fn take_alert_state(from: &Connection, to: &Connection, rename: Rename<'_>) -> Result<()> {
    let theirs = alert_tables::load(from)?.renamed(rename);
    let mut ours = alert_tables::load(to)?;
    if ours.last_run.is_none() {
        return alert_tables::save(to, &theirs);
    }
    // If one store is a copy of the other, or they were merged before, an older state has nothing to add.
    if ours.last_run < theirs.last_run || !have_a_common_event(from, to)? {
        ours.absorb(&theirs);
    }
    alert_tables::save(to, &ours)
}

/// An event's time has nanoseconds, so two stores do not have one by chance.
fn have_a_common_event(one: &Connection, other: &Connection) -> Result<bool> {
    let times = |db: &Connection| -> Result<std::collections::HashSet<String>> {
        let mut statement = db.prepare("SELECT at FROM events WHERE at NOT LIKE '%T00:00:00Z'")?;
        Ok(statement.query_map([], |row| row.get(0))?.try_collect()?)
    };
    Ok(!times(one)?.is_disjoint(&times(other)?))
}
