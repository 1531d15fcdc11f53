//! Takes in a second store: the days that this one lacks, and all that people recorded there.

use std::path::Path;

use itertools::Itertools;
use tokio_util::sync::CancellationToken;

use super::database;
use super::folder::Store;
use super::restore::{SCRATCH, copy_rows};
use crate::domain::{Coverage, View};
use crate::support::error::{Error, Result};

/// What only the caller can do in a merge.
pub(crate) struct MergeSteps<'a> {
    /// Has the unpacked copy of the other store to itself first.
    pub prepare: &'a dyn Fn(&Store) -> Result<()>,
    /// Makes one alert state of this store's, if it has one, and the other's.
    pub alert_state: &'a dyn Fn(Option<&str>, &str) -> Result<String>,
}

impl Store {
    /// One commit, which gives the days that were taken. A day on which this store has rows stays as it is.
    pub(crate) fn merge(
        &self,
        path: &Path,
        steps: &MergeSteps<'_>,
        stop: &CancellationToken,
    ) -> Result<Vec<(View, Coverage)>> {
        if path.canonicalize().is_ok_and(|other| self.folder.canonicalize().is_ok_and(|own| own == other)) {
            return Err(Error::usage("that is this store itself"));
        }
        let _only_sender = self.lock_for_sending(stop)?;
        let scratch = tempfile::Builder::new().prefix(SCRATCH).tempdir_in(&self.folder)?;
        let other = Self::at(scratch.path());
        let names = other.unpack(path)?.manifest.providers.keys().cloned().collect_vec();
        (steps.prepare)(&other)?;
        let name = names.iter().exactly_one().ok().or(self.selected.as_ref().filter(|name| names.contains(name)));
        let name = name.ok_or_else(|| {
            Error::usage(format!("it has {} providers, and --provider names none of them", names.len()))
        })?;
        let theirs = other.of_provider(Some(name)).read()?;

        let mut commit = self.begin(false, stop)?;
        theirs.provider().map(|identity| commit.claim_for(identity)).transpose()?;
        let taken = commit.take_lacking_days(&theirs)?;
        commit.add_forgotten(theirs.forgotten());
        let their_db = database::open_or_create(&other)?;
        commit.finish_with(&mut None, |db| {
            for table in ["notes", "timeline", "snoozes", "reports", "period_reports", "outbox"] {
                copy_rows(table, &their_db, db)?;
            }
            if let Some(theirs) = database::meta(&their_db, "alert_state")? {
                let merged = (steps.alert_state)(database::meta(db, "alert_state")?.as_deref(), &theirs)?;
                db.execute("REPLACE INTO meta VALUES ('alert_state', ?1)", [merged])?;
            }
            Ok(())
        })?;
        Ok(taken)
    }
}
