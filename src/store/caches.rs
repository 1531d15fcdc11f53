//! Files that only hold what can be had again: the last good roster, and the signals that were last found open.
//!
//! No backup has them, and one that cannot be read is as good as none.

use std::collections::BTreeMap;
use std::fs;
use std::fs::Permissions;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use super::database;
use super::folder::{FILE_MODE, Store};
use super::locks::Role;
use super::state::journal::Revision;
use crate::domain::DescribedSignal;
use crate::facts::Forgotten;
use crate::roster::Roster;
use crate::support::error::{Context, Result};

#[derive(Clone, Copy)]
struct CacheFile {
    name: &'static str,
    /// The name under which it is written. A kill may leave that one behind.
    unfinished: &'static str,
}

const LAST_ROSTER: CacheFile = CacheFile { name: "last-roster.json", unfinished: "last-roster.unfinished" };
const OPEN_SIGNALS: CacheFile = CacheFile { name: "open-signals.json", unfinished: "open-signals.unfinished" };

pub(super) fn is_cache(name: &str) -> bool {
    [LAST_ROSTER, OPEN_SIGNALS].iter().any(|file| name == file.name || name == file.unfinished)
}

/// By consumer, for those who have any.
pub(crate) type OpenSignals = BTreeMap<String, Vec<DescribedSignal>>;

/// Two analyses that have the same one find the same, whatever their notes, snoozes and alerts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Fingerprint {
    /// All of the store's [`Revision`] but that of its notes and of what was sent.
    revisions: [i64; 3],
    /// Of all that the analysis takes from outside the store.
    digest: u128,
}

impl Fingerprint {
    pub fn new(revision: Revision, digest: u128) -> Self {
        Self { revisions: [revision.facts, revision.records, revision.rosters], digest }
    }
}

impl Store {
    /// It is for a start at which the roster's file has gone bad.
    pub(crate) fn last_roster(&self) -> Option<Roster> {
        self.read_cache(LAST_ROSTER)
    }

    /// `roster` is as its source gave it.
    pub(crate) fn keep_last_roster(&self, roster: Roster) -> Result<()> {
        let _turn = self.wait_for_lock(Role::Cache, &CancellationToken::new())?;
        self.write_last_roster(roster, self.read()?.forgotten())
    }

    /// `None` unless they come from an analysis with this fingerprint.
    pub(crate) fn open_signals(&self, wanted: Fingerprint) -> Option<OpenSignals> {
        let (fingerprint, signals): (Fingerprint, _) = self.read_cache(OPEN_SIGNALS)?;
        (fingerprint == wanted).then_some(signals)
    }

    /// They are not kept if the store has changed since, as someone may have been forgotten. A command that only
    /// reads calls this too, so it waits for nobody, and adds no file that an older release's `forget` would overlook.
    pub(crate) fn keep_open_signals(&self, fingerprint: Fingerprint, signals: &OpenSignals) -> Result<()> {
        if !database::has_present_format(self)? {
            return Ok(());
        }
        let Some(_turn) = self.try_lock(Role::Cache.into())? else { return Ok(()) };
        match Fingerprint::new(self.revision()?, fingerprint.digest) == fingerprint {
            true => self.write_cache(OPEN_SIGNALS, &(fingerprint, signals)),
            false => Ok(()),
        }
    }

    pub(super) fn erase_from_caches(&self, forgotten: &Forgotten) -> Result<()> {
        let _turn = self.wait_for_lock(Role::Cache, &CancellationToken::new())?;
        self.remove_open_signals()?;
        self.write_last_roster(self.last_roster().unwrap_or_default(), forgotten)
    }

    pub(super) fn remove_open_signals(&self) -> Result<()> {
        self.remove_cache(OPEN_SIGNALS)
    }

    fn write_last_roster(&self, roster: Roster, forgotten: &Forgotten) -> Result<()> {
        match roster.is_given() || !roster.contracts.by_customer.is_empty() {
            true => self.write_cache(LAST_ROSTER, &roster.without(forgotten)),
            false => self.remove_cache(LAST_ROSTER),
        }
    }

    fn read_cache<T: DeserializeOwned>(&self, CacheFile { name, .. }: CacheFile) -> Option<T> {
        serde_json::from_slice(&fs::read(self.folder.join(name)).ok()?).ok()
    }

    fn write_cache(&self, CacheFile { name, unfinished }: CacheFile, value: &impl Serialize) -> Result<()> {
        let write = || -> Result<()> {
            self.remove(unfinished)?;
            let mut builder = tempfile::Builder::new();
            builder.prefix(unfinished).rand_bytes(0).permissions(Permissions::from_mode(FILE_MODE));
            let mut file = builder.tempfile_in(&self.folder)?;
            file.write_all(&serde_json::to_vec(value)?)?;
            Ok(file.persist(self.folder.join(name)).map(drop)?)
        };
        write().context(|| self.cannot_write())
    }

    fn remove_cache(&self, file: CacheFile) -> Result<()> {
        self.remove(file.name).and_then(|()| self.remove(file.unfinished))
    }

    fn remove(&self, name: &str) -> Result<()> {
        let path = self.folder.join(name);
        Ok(path.exists().then(|| fs::remove_file(path)).transpose().map(drop)?)
    }
}
